//! The stage: its entry point, which invocation runs, and what it takes from other stages and hands on.

mod built_in_outputs;
mod built_ins;
mod fragment;
mod inputs;
mod outputs;
mod ports;
mod primitives;
mod queries;
mod rays;
mod workgroup;

use ir::build::Function;
use ir::grammar::OperandKind;
use spirv::ExecutionModel::{self, *};
use spirv::{BuiltIn, ExecutionMode, FunctionControl};

use crate::Construct;
use crate::block::Role;
use crate::operands::Source;
use crate::prelude::*;

pub(crate) struct State {
    pub model: ExecutionModel,
    /// How many run. In a stage with workgroups they are all in one. In a fragment shader they are whole quads, one
    /// below the other: the number of an invocation is `x + 2 * y`.
    pub invocations: u32,
    pub entry: Id,
    built_ins: Vec<(BuiltIn, Pointer)>,
    modes: Vec<ExecutionMode>,
    /// How many vertices the inputs have a value for, where those are arrays.
    input_vertices: Option<u32>,
    output_vertices: Option<u32>,
    workgroup: workgroup::State,
    fragment: fragment::State,
    primitives: primitives::State,
    rays: rays::State,
    has_queries: bool,
    /// Whether inputs and outputs may have 16 bits, which many devices lack.
    has_narrow_ports: bool,
    inputs: Vec<inputs::Input>,
    outputs: outputs::State,
    built_in_outputs: built_in_outputs::State,
}

impl Default for State {
    fn default() -> State {
        State {
            model: GLCompute,
            invocations: 1,
            entry: Id::NONE,
            built_ins: Vec::new(),
            modes: Vec::new(),
            input_vertices: None,
            output_vertices: None,
            workgroup: Default::default(),
            fragment: Default::default(),
            primitives: Default::default(),
            rays: Default::default(),
            has_queries: false,
            has_narrow_ports: false,
            inputs: Vec::new(),
            outputs: Default::default(),
            built_in_outputs: Default::default(),
        }
    }
}

/// With their weights where the shader is judged and where it is not, and what they need.
const MODELS: [(Construct, [u32; 2], ExecutionModel, &[Capability]); 14] = [
    ("compute shaders", [72, 34], GLCompute, &[]),
    ("fragment shaders", [19, 15], Fragment, &[]),
    ("vertex shaders", [9, 4], Vertex, &[]),
    ("tessellation control shaders", [0, 5], TessellationControl, &[Capability::Tessellation]),
    ("tessellation evaluation shaders", [0, 7], TessellationEvaluation, &[Capability::Tessellation]),
    ("geometry shaders", [0, 8], Geometry, &[Capability::Geometry]),
    ("task shaders", [0, 3], TaskEXT, &[Capability::MeshShadingEXT]),
    ("mesh shaders", [0, 8], MeshEXT, &[Capability::MeshShadingEXT]),
    ("ray generation shaders", [0, 4], RayGenerationKHR, &[Capability::RayTracingKHR]),
    ("intersection shaders", [0, 4], IntersectionKHR, &[Capability::RayTracingKHR]),
    ("any-hit shaders", [0, 4], AnyHitKHR, &[Capability::RayTracingKHR]),
    ("closest-hit shaders", [0, 5], ClosestHitKHR, &[Capability::RayTracingKHR]),
    ("miss shaders", [0, 3], MissKHR, &[Capability::RayTracingKHR]),
    ("callable shaders", [0, 1], CallableKHR, &[Capability::RayTracingKHR]),
];

const FORMS: [Form; 3] = [
    ("built-ins", 4, built_ins::form),
    ("stage inputs", 8, inputs::form),
    ("the size of the workgroup", 1, workgroup::size),
];

const STATEMENTS: [Statement; 14] = [
    ("built-ins", 6, built_ins::statement),
    ("stage inputs", 6, inputs::statement),
    ("stage outputs", 5, outputs::statement),
    ("built-in outputs", 6, built_in_outputs::statement),
    ("discards", 4, fragment::discard),
    ("helper invocations", 1, fragment::is_helper),
    ("UniformId", 1, uniform_value),
    ("vertices that are handed on", 4, primitives::vertex),
    ("task payloads", 6, primitives::payload),
    ("records of rays", 6, rays::given),
    ("OpTraceRayKHR", 4, rays::trace),
    ("OpExecuteCallableKHR", 2, rays::call),
    ("OpReportIntersectionKHR", 8, rays::report),
    ("OpRayQueryInitializeKHR", 6, queries::statement),
];

pub(crate) const AREA: Area = Area { name: "stages", open, forms: &FORMS, statements: &STATEMENTS, close };

/// The share of parts that are about the stage, in any but a plain compute shader: if it is judged, and if not.
const PERCENT_OWN_PARTS: [u32; 2] = [22, 45];

fn open(g: &mut Generator) {
    let column = usize::from(!g.is_judged);
    let models = MODELS.map(|(name, weights, model, needs)| (name, weights[column], (model, needs)));
    let model = g.first_that(&models, |g, &(.., (model, needs))| {
        let is_recent = matches!(model, TaskEXT | MeshEXT) || rays::STAGES.contains(&model);
        (!is_recent || g.version() >= Version::V1_4).then(|| g.require(needs))?.map(|()| model)
    });
    g.stage.model = model.unwrap_or(GLCompute);
    g.stage.entry = g.fresh();
    g.stage.invocations = match g.stage.model {
        _ if g.has_workgroup() => workgroup::open(g),
        Fragment => fragment::open(g),
        Vertex => {
            let vertices = g.any(&[2, 3, 4, 4]);
            *g.inputs.vertices.insert(vertices)
        }
        _ => 2,
    };
    g.flow.runs = vec![true; g.stage.invocations as usize].into();
    let main = Function { id: g.stage.entry, result: g.ty(Shape::Void) };
    g.begin_function(main, FunctionControl::NONE, &[]);
    primitives::open(g);
    g.stage.has_queries = queries::open(g);
    g.stage.has_narrow_ports = g.stage.model != GLCompute
        && g.allows(Capability::StorageInputOutput16)
        && g.sometimes("StorageInputOutput16", 8);
    inputs::open(g);
    outputs::open(g);
    built_in_outputs::open(g);
}

/// Writes a part, which is often the stage's own where that has much to offer.
pub(crate) fn part(g: &mut Generator) {
    let depth = std::mem::replace(&mut g.depth, 1);
    let percent = PERCENT_OWN_PARTS[usize::from(!g.is_judged)];
    let is_own = (g.stage.model != GLCompute || g.stage.has_queries) && g.chance(percent) && !g.is_avoided(AREA.name);
    let written = is_own.then(|| g.first_statement(&STATEMENTS)).flatten();
    g.depth = depth;
    written.unwrap_or_else(|| g.statement());
}

fn close(g: &mut Generator) {
    outputs::close(g);
    if g.stage.model == Fragment {
        fragment::close(g);
    }
    rays::close(g);
    primitives::close(g);
    if !g.has_vulkan_model() {
        for (built_in, variable) in g.stage.built_ins.clone() {
            if g.is_volatile(built_in) {
                g.decorate(variable, Decoration::Volatile, ());
            }
        }
    }
    let (main, model) = (g.end_function(), g.stage.model);
    g.entry_point(model, main, "main");
    if model == GLCompute && !g.is_judged && g.sometimes("several entry points", 15) {
        add_entry_point(g);
    }
}

/// One that does nothing, so that all that it lists is unused there. It is never the one that runs.
fn add_entry_point(g: &mut Generator) {
    let other = g.function(Shape::Void, &[], |_, _| {});
    g.entry_point(GLCompute, other, "other");
    g.mode(other, ExecutionMode::LocalSize, [1; 3]);
}

/// A value that is said to be the same across the subgroup, as it is.
fn uniform_value(g: &mut Generator) -> Option<()> {
    (g.version() >= Version::V1_4).then_some(())?;
    let (said, other) = (g.leaf_from(Source::Uniform, Num::UINT, |rng| rng.random()), g.expr(Num::UINT));
    if g.chance(75) {
        let (scope, at) = (g.uint(spirv::Scope::Subgroup as u32), ir::Section::Annotations);
        g.append(at, ir::Instruction::new(Op::DecorateId, (&said, Decoration::UniformId, scope)));
    } else {
        g.decorate(&said, Decoration::Uniform, ());
    }
    let sum = g.int(Op::IAdd, &said, &other);
    g.output(&sum);
    Some(())
}

fn name_of(kind: OperandKind, value: u32) -> Construct {
    kind.enumerant(value).expect("the generator's enumerants are in the grammar").name()
}

impl Generator<'_> {
    pub fn has_workgroup(&self) -> bool {
        matches!(self.stage.model, GLCompute | TaskEXT | MeshEXT)
    }

    pub fn has_derivatives(&self) -> bool {
        self.stage.model == Fragment && self.flow.is_uniform
    }

    /// Whether the stage may write to buffers and images, and the interpreter then knows what they hold.
    pub fn may_store(&self) -> bool {
        self.stage.model != Vertex
    }

    /// The one input variable for a built-in.
    pub fn built_in(&mut self, built_in: BuiltIn, ty: Ty) -> Pointer {
        self.stage.built_ins.iter().find(|(known, _)| *known == built_in).map(|known| known.1).unwrap_or_else(|| {
            let variable = self.variable(StorageClass::Input, ty);
            self.decorate(variable, Decoration::BuiltIn, built_in);
            let scalar = self.parts(ty).first().copied().unwrap_or(ty);
            if self.stage.model == Fragment && matches!(self.shape(scalar), Shape::Int { .. }) {
                self.decorate(variable, Decoration::Flat, ());
            }
            self.stage.built_ins.push((built_in, variable));
            variable
        })
    }

    /// Whether a built-in may change while the invocation runs. Its variable is decorated so, unless the module has the
    /// Vulkan memory model: then each load must be volatile.
    pub fn is_volatile(&self, built_in: BuiltIn) -> bool {
        use BuiltIn::*;
        match built_in {
            HelperInvocation => self.version() >= Version::V1_6,
            RayTmaxKHR => self.stage.model == IntersectionKHR,
            SubgroupSize
            | SubgroupLocalInvocationId
            | SubgroupEqMask
            | SubgroupGeMask
            | SubgroupGtMask
            | SubgroupLeMask
            | SubgroupLtMask => {
                matches!(self.stage.model, RayGenerationKHR | ClosestHitKHR | MissKHR | IntersectionKHR | CallableKHR)
            }
            _ => false,
        }
    }

    /// The number of the invocation, from 0, as an unsigned 32-bit integer.
    pub fn invocation(&mut self) -> Val {
        if let Some(known) = &self.flow.invocation {
            return known.clone();
        }
        let value = self.in_prologue(built_ins::invocation);
        let lanes = [Track::Exact((0..self.stage.invocations.into()).collect())].into_iter().collect();
        self.flow.invocation.insert(Val { value, num: Num::UINT, lanes }).clone()
    }

    /// A new output for this invocation, of 32- or 64-bit lanes. It holds a known value, and may be loaded.
    pub fn output_place(&mut self, num: Num) -> Pointer {
        if self.may_store() { self.member(Role::Outputs, num, &[]) } else { outputs::place(self, num) }
    }

    /// Gives the entry point a mode, unless it has that.
    fn set_mode(&mut self, mode: ExecutionMode, literals: impl Operands) {
        if !self.stage.modes.contains(&mode) {
            self.stage.modes.push(mode);
            let entry = self.stage.entry;
            self.mode(entry, mode, literals);
        }
    }

    fn pick_mode<const N: usize>(&mut self, modes: [ExecutionMode; N]) -> ExecutionMode {
        self.pick(&modes.map(|mode| (name_of(OperandKind::ExecutionMode, mode as u32), mode))).1
    }
}
