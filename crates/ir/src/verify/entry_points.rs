//! Entry points: their modes, their interfaces, and what their call trees may hold.

use super::{Error, ErrorKind, Site, Verdict, Verifier};
use crate::grammar::OperandKind;
use crate::{EntryPoint, Function, Id, Op, Section, Type, Version, literal_string};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, ExecutionMode, ExecutionModel, MemoryModel, StorageClass};

impl Site<'_> {
    pub fn check_mode(&self) -> Verdict {
        let module = self.module;
        match self.op {
            Op::MemoryModel => {
                let is_first = module.previous(self.inst).is_none();
                require!(is_first, "a module has only one memory model");
                let [_, Id(model)] = self.operands()?;
                let is_vulkan = model == MemoryModel::Vulkan as u32;
                require!(
                    is_vulkan || !self.has(Capability::VulkanMemoryModel),
                    "the capability VulkanMemoryModel needs the Vulkan model"
                );
            }
            Op::EntryPoint => {
                let entry = module.entry_point(self.inst);
                let def = self.defined_by(entry.function, Op::Function)?;
                require!(module.ty(self.type_of(entry.function)) == Type::Void, "the function must return void");
                let is_kernel = entry.model == Some(ExecutionModel::Kernel);
                require!(is_kernel || module.next(def).is_none(), "the function must have no parameters");
                for &id in entry.interface {
                    require!(module.is_global_variable(id), "{id} is in the interface, but is not a global variable");
                    require!(
                        self.verifier.belongs_in_interface(id),
                        "{id} is no input or output, so listing it needs SPIR-V 1.4"
                    );
                }
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                let ([function, Id(mode)], arguments) = self.operands_and_rest()?;
                let is_conditional = |user| module.op(user) == Op::ConditionalEntryPointINTEL;
                let is_entry = self.verifier.is_entry_point(function) || module.users(function).any(is_conditional);
                require!(is_entry || self.is_lifted(), "{function} is not an entry point");
                let has_ids = module.id_operands(self.inst).nth(1).is_some();
                let is_known = OperandKind::ExecutionMode.enumerant(mode).is_some();
                let suits = has_ids == (self.op == Op::ExecutionModeId) || !is_known;
                require!(suits, "OpExecutionModeId is for modes that take ids");
                if mode == ExecutionMode::LocalSizeId as u32 {
                    arguments.iter().try_for_each(|&side| self.constant(side))?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Verifier<'_> {
    fn belongs_in_interface(&self, variable: Id) -> bool {
        let class =
            self.module.def(variable).and_then(|inst| StorageClass::from_u32(*self.module.operands(inst).first()?));
        self.module.version() >= Version::V1_4 || matches!(class, Some(StorageClass::Input | StorageClass::Output))
    }

    pub fn entry_points(&self) -> Result<(), Error> {
        let module = self.module;
        let lacks = |what| {
            Err(Error {
                instruction: None,
                inst: None,
                cause: format!("the module has no {what}"),
                kind: ErrorKind::Invalid,
            })
        };
        if !module.section(Section::MemoryModel).any(|inst| module.op(inst) == Op::MemoryModel) {
            return lacks("OpMemoryModel");
        }
        let is_library = module.has_capability(Capability::Linkage) || module.has_capability(Capability::GraphARM);
        if !is_library && !self.is_lenient && module.section(Section::EntryPoints).next().is_none() {
            return lacks("OpEntryPoint, and lacks the capability Linkage");
        }
        self.modes()?;
        self.interfaces()?;
        self.reconvergence()?;
        if module.has_capability(Capability::Shader) {
            self.no_recursion()?;
        }
        self.stage_bound.borrow().iter().try_for_each(|&(function, inst)| {
            let suits =
                |entry: EntryPoint| entry.model.is_none_or(|model| suits_stage(module.op(inst), model) != Some(false));
            let suits_all = module.entry_points_reaching(function).all(suits);
            self.unless_lifted(inst, self.require(suits_all, inst, "an entry point of the wrong stage reaches it"))
        })
    }

    fn modes(&self) -> Result<(), Error> {
        let module = self.module;
        let mut modes = FxHashMap::<Id, Vec<_>>::default();
        for inst in module.section(Section::ExecutionModes).filter(|&inst| module.op(inst).is_known()) {
            let &[function, Id(mode), ..] = module.ids(inst) else { continue };
            modes.entry(function).or_default().extend(ExecutionMode::from_u32(mode).map(|mode| (inst, mode)));
        }
        let mut names = FxHashSet::default();
        for entry in module.entry_points() {
            let &[model, _, ref name @ ..] = module.operands(entry.inst) else { continue };
            let is_new = names.insert((model, literal_string(name).0));
            self.require(is_new, entry.inst, "another entry point has the same stage and name")?;
            let modes = modes.get(&entry.function).map_or(&[][..], Vec::as_slice);
            for &(inst, mode) in modes {
                let suits = entry.model.is_none_or(|model| mode_suits_stage(mode, model));
                self.unless_lifted(inst, self.require(suits, inst, "it is a mode of another stage"))?;
            }
            let has = |wanted| modes.iter().any(|&(_, mode)| mode == wanted);
            let has_origin = has(ExecutionMode::OriginUpperLeft) != has(ExecutionMode::OriginLowerLeft);
            let is_fragment = entry.model == Some(ExecutionModel::Fragment);
            self.require(has_origin || !is_fragment, entry.inst, "it needs either OriginUpperLeft or OriginLowerLeft")?;
        }
        Ok(())
    }

    fn interfaces(&self) -> Result<(), Error> {
        let module = self.module;
        let mut listed = FxHashSet::default();
        for entry in module.entry_points() {
            let repeats = entry.interface.iter().filter(|&&id| !listed.insert((entry.inst, id))).count();
            self.require(
                repeats == 0 || module.version() < Version::V1_4,
                entry.inst,
                "its interface lists a variable twice",
            )?;
        }
        let mut last_checked = vec![Id::NONE; module.functions.len()];
        let variables = module.globals().filter(|&inst| module.op(inst).is_variable());
        for variable in variables.filter_map(|inst| module.result(inst)).filter(|&id| self.belongs_in_interface(id)) {
            for function in module.users(variable).filter_map(|user| module.function_of(user)) {
                if std::mem::replace(&mut last_checked[function.index()], variable) != variable
                    && let Some(entry) =
                        module.entry_points_reaching(function).find(|entry| !listed.contains(&(entry.inst, variable)))
                {
                    return Err(
                        self.error(entry.inst, &format!("it uses {variable}, which its interface does not list"))
                    );
                }
            }
        }
        Ok(())
    }

    /// Strikes out functions that nothing left calls. Those that remain are on or below a cycle.
    fn no_recursion(&self) -> Result<(), Error> {
        let module = self.module;
        let is_reached = |function: &Function| module.entry_points_reaching(*function).next().is_some();
        let (mut calls, mut callers) = (Vec::new(), vec![0; module.functions.len()]);
        for &callee in module.functions() {
            for caller in module.callers(callee).filter_map(|call| module.function_of(call)).filter(is_reached) {
                calls.push((caller, callee));
                callers[callee.index()] += 1;
            }
        }
        calls.sort_unstable();
        let mut uncalled: Vec<_> =
            module.functions().iter().copied().filter(|function| callers[function.index()] == 0).collect();
        while let Some(function) = uncalled.pop() {
            let own =
                calls[calls.partition_point(|call| call.0 < function)..].iter().take_while(|call| call.0 == function);
            for &(_, callee) in own {
                callers[callee.index()] -= 1;
                uncalled.extend((callers[callee.index()] == 0).then_some(callee));
            }
        }
        module.functions().iter().try_for_each(|&function| {
            self.require(
                callers[function.index()] == 0,
                module.function_def(function),
                "an entry point reaches it by recursion",
            )
        })
    }
}

/// Whether a stage may execute an opcode, or `None` if every stage may.
#[inline]
pub fn suits_stage(op: Op, model: ExecutionModel) -> Option<bool> {
    use ExecutionModel::*;
    let has_derivatives = matches!(model, Fragment | GLCompute | MeshEXT | TaskEXT | MeshNV | TaskNV);
    Some(match op {
        Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation | Op::IsHelperInvocationEXT => {
            model == Fragment
        }
        Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => model == Fragment,
        Op::ImageSampleImplicitLod
        | Op::ImageSampleDrefImplicitLod
        | Op::ImageSampleProjImplicitLod
        | Op::ImageSampleProjDrefImplicitLod
        | Op::ImageSparseSampleImplicitLod
        | Op::ImageSparseSampleDrefImplicitLod
        | Op::ImageQueryLod => has_derivatives,
        _ if (Op::DPdx..=Op::FwidthCoarse).contains(&op) => has_derivatives,
        Op::EmitVertex | Op::EndPrimitive | Op::EmitStreamVertex | Op::EndStreamPrimitive => model == Geometry,
        Op::EmitMeshTasksEXT => model == TaskEXT,
        Op::SetMeshOutputsEXT => model == MeshEXT,
        Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => model == AnyHitKHR,
        Op::ReportIntersectionKHR => model == IntersectionKHR,
        Op::TraceRayKHR => matches!(model, RayGenerationKHR | ClosestHitKHR | MissKHR),
        Op::ExecuteCallableKHR => matches!(model, RayGenerationKHR | ClosestHitKHR | MissKHR | CallableKHR),
        _ => return None,
    })
}

fn mode_suits_stage(mode: ExecutionMode, model: ExecutionModel) -> bool {
    use ExecutionMode::*;
    use ExecutionModel::*;
    let (is_tessellation, is_mesh) =
        (matches!(model, TessellationControl | TessellationEvaluation), matches!(model, MeshEXT | MeshNV));
    match mode {
        PixelCenterInteger | OriginUpperLeft | OriginLowerLeft | EarlyFragmentTests | DepthReplacing | DepthGreater
        | DepthLess | DepthUnchanged => model == Fragment,
        Invocations
        | InputPoints
        | InputLines
        | InputLinesAdjacency
        | InputTrianglesAdjacency
        | OutputLineStrip
        | OutputTriangleStrip => model == Geometry,
        SpacingEqual
        | SpacingFractionalEven
        | SpacingFractionalOdd
        | VertexOrderCw
        | VertexOrderCcw
        | PointMode
        | Quads
        | Isolines => is_tessellation,
        Triangles => model == Geometry || is_tessellation,
        OutputPoints => model == Geometry || is_mesh,
        OutputVertices => model == Geometry || is_tessellation || is_mesh,
        LocalSize | LocalSizeId => is_mesh || matches!(model, GLCompute | Kernel | TaskEXT | TaskNV),
        _ => true,
    }
}
