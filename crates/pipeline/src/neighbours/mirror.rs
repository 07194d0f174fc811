//! Declares, in a new module, the counterparts of another stage's types and variables.
//!
//! Vulkan matches two stages by type and decoration as well as by location, so those are copied.

use ir::build::{Builder, Emit, Pointer, Shape, Ty};
use ir::{Id, Version};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, StorageClass};

use crate::declarations::{Refusal, Result};
use crate::interface::{Rate, StageVariable};
use crate::types::{self, Kind, Type};
use crate::{Stage, StageError};

const MAX_PARTS: u32 = 1 << 12;
/// No device has room for a payload of more scalars and composites.
const MAX_PAYLOAD: u32 = 1 << 17;

/// Those that must match, and whether each has a literal.
const MATCHED: [(Decoration, bool); 7] = [
    (Decoration::Location, true),
    (Decoration::Component, true),
    (Decoration::BuiltIn, true),
    (Decoration::Block, false),
    (Decoration::Patch, false),
    (Decoration::PerPrimitiveEXT, false),
    (Decoration::Invariant, false),
];

/// A stage in the making.
pub(super) struct Neighbour {
    pub builder: Builder,
    model: ExecutionModel,
    modes: Vec<(ExecutionMode, Vec<u32>)>,
    copies: FxHashMap<Id, Ty>,
}

/// The counterpart of one of the subject's variables.
pub(super) struct Mirror<'a> {
    pub of: &'a StageVariable,
    pub variable: Pointer,
    /// The members that may be touched, where that is not the whole: a block may hold built-ins whose capability the
    /// subject lacks.
    members: Option<Vec<u32>>,
}

impl Mirror<'_> {
    /// The parts of one vertex's value that are to be written or read.
    pub fn parts(&self, body: &mut Builder, value: Pointer) -> Vec<Pointer> {
        match &self.members {
            Some(members) => members.iter().map(|&member| body.part(value, member)).collect(),
            None => vec![value],
        }
    }

    /// The built-in of each of [`Mirror::parts`].
    pub fn built_ins(&self) -> Vec<Option<BuiltIn>> {
        let of_member = |&member: &u32| self.of.ty.members()[member as usize].built_in.and_then(BuiltIn::from_u32);
        match &self.members {
            Some(members) => members.iter().map(of_member).collect(),
            None => vec![self.of.built_ins.first().map(|(built_in, _)| *built_in)],
        }
    }
}

impl Neighbour {
    pub fn new(model: ExecutionModel) -> Neighbour {
        use ExecutionModel::*;
        let mut builder = Builder::new(match model {
            MeshEXT | TaskEXT | RayGenerationKHR => Version::V1_4,
            _ => Version::V1_3,
        });
        match model {
            TessellationControl | TessellationEvaluation => builder.capability(Capability::Tessellation),
            Geometry => builder.capability(Capability::Geometry),
            MeshEXT | TaskEXT => enable_meshes(&mut builder),
            RayGenerationKHR => {
                builder.capability(Capability::RayTracingKHR);
                builder.extension("SPV_KHR_ray_tracing");
            }
            _ => {}
        }
        Neighbour { builder, model, modes: Vec::new(), copies: FxHashMap::default() }
    }

    pub fn mode(&mut self, mode: ExecutionMode, literals: &[u32]) {
        self.modes.push((mode, literals.to_vec()));
    }

    pub fn built_in(&mut self, class: StorageClass, ty: Ty, built_in: BuiltIn) -> Pointer {
        let variable = self.builder.variable(class, ty);
        self.builder.decorate(variable, Decoration::BuiltIn, built_in as u32);
        variable
    }

    /// The modes of a mesh shader of one invocation.
    pub fn make_room_for_a_triangle(&mut self) {
        self.mode(ExecutionMode::LocalSize, &[1, 1, 1]);
        self.mode(ExecutionMode::OutputVertices, &[3]);
        self.mode(ExecutionMode::OutputPrimitivesEXT, &[1]);
        self.mode(ExecutionMode::OutputTrianglesEXT, &[]);
    }

    /// The counterpart of a task or mesh shader's payload, if it has one.
    pub fn payload(&mut self, subject: &Stage) -> Result<Option<Pointer>> {
        let Some(ty) = subject.interface().payload.clone().transpose()? else { return Ok(None) };
        if ty.parts > MAX_PARTS || ty.nodes > MAX_PAYLOAD {
            return Err(Refusal(format!("a payload of over {MAX_PARTS} members or {MAX_PAYLOAD} parts")));
        }
        let ty = self.copy_type(subject, &ty, false)?;
        Ok(Some(self.builder.variable(StorageClass::TaskPayloadWorkgroupEXT, ty)))
    }

    /// Counterparts in the storage class `class` of those `variables` that pass from one stage to the other. `count`
    /// says how many vertices, patches or primitives this stage sees at once, if it has an array of them.
    pub fn mirror<'a>(
        &mut self,
        subject: &Stage,
        variables: &'a [StageVariable],
        class: StorageClass,
        count: impl Fn(Rate) -> Option<u32>,
    ) -> Result<Vec<Mirror<'a>>> {
        let mut mirrors = Vec::new();
        for of in variables.iter().filter(|each| each.ty.cells > 0 && !is_in_other_stream(subject, each)) {
            let mut passes = |built_in: Option<BuiltIn>| built_in.is_some_and(|each| self.passes(subject, each));
            let members = match (&of.built_ins[..], of.ty.members()) {
                ([], _) => None,
                (&[(built_in, _)], []) if passes(Some(built_in)) => None,
                (_, members) => {
                    let passing =
                        (0..).zip(members).filter(|(_, each)| passes(each.built_in.and_then(BuiltIn::from_u32)));
                    Some(passing.map(|(index, _)| index).collect::<Vec<u32>>())
                }
            };
            if members.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            let one = self.copy_type(subject, &of.ty, true)?;
            let ty = count(of.rate).map_or(one, |count| self.builder.ty(Shape::Array(one, count)));
            let variable = self.builder.variable(class, ty);
            self.copy_decorations(subject, (of.variable, None), |builder, decoration, literal| {
                builder.decorate(variable, decoration, literal);
            });
            mirrors.push(Mirror { of, variable, members });
        }
        Ok(mirrors)
    }

    /// Whether a built-in goes between this stage and the subject. If so, this stage gets the capability for it.
    fn passes(&mut self, subject: &Stage, built_in: BuiltIn) -> bool {
        let interface = subject.interface();
        let capability = match built_in {
            // A fragment shader's built-ins come from the rasteriser.
            _ if [self.model, interface.stage].contains(&ExecutionModel::Fragment) => return false,
            BuiltIn::Position => return true,
            BuiltIn::PointSize if self.model == ExecutionModel::Vertex => return true,
            BuiltIn::PointSize if self.model == ExecutionModel::Geometry => {
                self.builder.capability(Capability::GeometryPointSize);
                return true;
            }
            BuiltIn::PointSize => Capability::TessellationPointSize,
            BuiltIn::ClipDistance => Capability::ClipDistance,
            BuiltIn::CullDistance => Capability::CullDistance,
            _ => return false,
        };
        let passes = interface.capabilities.contains(&capability);
        if passes {
            self.builder.capability(capability);
        }
        passes
    }

    /// Reflection has bounded the depth of the type.
    pub fn copy_type(&mut self, subject: &Stage, ty: &Type, is_stage_variable: bool) -> Result<Ty> {
        if let Some(copy) = self.copies.get(&ty.id) {
            return Ok(*copy);
        }
        let mut copy_of = |part: &Type| self.copy_type(subject, part, is_stage_variable);
        let shape = match &ty.shape {
            types::Shape::Scalar(_, 1 | 8) if is_stage_variable => {
                return Err(Refusal("an input or output of Booleans or of 8-bit scalars".into()));
            }
            // A value of it is spelled out, and reflection bounds neither built-ins nor parts without scalars.
            _ if is_stage_variable && (ty.nodes > MAX_PARTS || (ty.cells == 0 && ty.parts > 1)) => {
                return Err(Refusal(format!("an input or output of over {MAX_PARTS} parts, or with empty ones")));
            }
            types::Shape::Scalar(Kind::Bool, _) => Shape::Bool,
            &types::Shape::Scalar(Kind::Float, width) => Shape::Float { width: width.into() },
            &types::Shape::Scalar(kind, width) => Shape::Int { width: width.into(), signed: kind == Kind::Signed },
            types::Shape::Vector(part, count @ ..=4) => Shape::Vector(copy_of(part)?, *count),
            types::Shape::Matrix(part, count) => Shape::Matrix(copy_of(part)?, *count),
            types::Shape::Array { element, count: Some(count @ 1..), .. } => Shape::Array(copy_of(element)?, *count),
            types::Shape::Struct(members) => {
                Shape::Struct(members.iter().map(|member| copy_of(&member.layout.ty)).collect::<Result<_>>()?)
            }
            _ => return Err(Refusal(format!("the type {} between stages", ty.id))),
        };
        let copy = self.builder.ty(shape);
        self.copies.insert(ty.id, copy);
        if is_stage_variable {
            if matches!(ty.shape, types::Shape::Scalar(_, 16)) {
                self.builder.capability(Capability::StorageInputOutput16);
            }
            self.copy_decorations(subject, (ty.id, None), |builder, decoration, literal| {
                builder.decorate(copy, decoration, literal);
            });
            for member in 0..ty.members().len() as u32 {
                self.copy_decorations(subject, (ty.id, Some(member)), |builder, decoration, literal| {
                    builder.decorate_member(copy, member, decoration, literal);
                });
            }
        }
        Ok(copy)
    }

    fn copy_decorations(
        &mut self,
        subject: &Stage,
        (id, member): (Id, Option<u32>),
        apply: impl Fn(&mut Builder, Decoration, Option<u32>),
    ) {
        for (decoration, has_literal) in MATCHED {
            let Some(literal) = subject.declarations().decorations.get(id, member, decoration) else { continue };
            if decoration == Decoration::PerPrimitiveEXT {
                enable_meshes(&mut self.builder);
            }
            apply(&mut self.builder, decoration, has_literal.then_some(literal));
        }
    }

    pub fn finish(mut self, write: impl FnOnce(&mut Builder)) -> std::result::Result<Stage, StageError> {
        let main = self.builder.function(Shape::Void, &[], |body, _| write(body));
        self.builder.entry_point(self.model, main, "main");
        self.modes.iter().for_each(|(mode, literals)| self.builder.mode(main, *mode, literals));
        Stage::new(&self.builder.finish())
    }
}

fn enable_meshes(builder: &mut Builder) {
    builder.require_version(Version::V1_4);
    builder.capability(Capability::MeshShadingEXT);
    builder.extension("SPV_EXT_mesh_shader");
}

/// Only a geometry shader's first stream reaches the rasteriser.
fn is_in_other_stream(subject: &Stage, output: &StageVariable) -> bool {
    let stream = |id, member| subject.declarations().decorations.get(id, member, Decoration::Stream);
    stream(output.variable, None).or(stream(output.ty.id, Some(0))).is_some_and(|stream| stream != 0)
}
