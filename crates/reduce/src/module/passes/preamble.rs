//! Cuts to what precedes the declarations, and to the numbering.
//!
//! The verifier knows the rules that hold everywhere, not Vulkan's, so only what no environment requires is offered.

use ir::{Id, Inst, Module, Op, Parent, Section};
use spirv::{Capability, Decoration, ExecutionMode};

use super::{Pass, Scope, Site, text};

pub(super) const DEBUG_INFO: Pass = Pass {
    list: |module, _| {
        let mut found = Vec::new();
        module.for_each_inst(|inst| {
            let is_debug = matches!(
                module.parent(inst),
                Parent::MarkerOf(_) | Parent::Section(Section::Sources | Section::Names | Section::Processes)
            );
            if (is_debug || module.is_non_semantic(inst)) && !text::is_continuation(module, inst) {
                found.push(inst);
            }
        });
        Site::all(found.into_iter().rev())
    },
    cut: |editor, site| {
        // Debug instructions may refer to later ones, so some can only go together.
        let is_free = |id| editor.is_non_semantic(site.inst) || editor.users(id).next().is_none();
        editor.result(site.inst).is_none_or(is_free).then(|| {
            text::remove_continuations(editor, site.inst);
            editor.delete(site.inst);
        })
    },
    mostly_succeeds: true,
};

pub(super) const ENTRY_POINTS: Pass = Pass {
    list: |module, _| Site::all(module.entry_points().map(|entry| entry.inst)),
    cut: |editor, site| {
        editor.entry_points().nth(1)?;
        let function = editor.entry_point(site.inst).function;
        editor.remove(site.inst);
        if !editor.is_entry_point(function) {
            let modes =
                editor.section(Section::ExecutionModes).filter(|&mode| editor.ids(mode).first() == Some(&function));
            modes.collect::<Vec<_>>().into_iter().for_each(|mode| editor.remove(mode));
        }
        Some(())
    },
    mostly_succeeds: false,
};

/// A decoration, execution mode, capability or extension goes, or the workgroup shrinks to one invocation.
pub(super) const OPTIONS: Pass = Pass {
    list: |module, scope| {
        let sections = [Section::Annotations, Section::ExecutionModes, Section::Capabilities, Section::Extensions];
        // Much of what memory and its types need of the capabilities is left to the environments.
        let has_memory = module
            .globals()
            .any(|inst| matches!(module.op(inst), Op::Variable | Op::UntypedVariableKHR | Op::TypeImage));
        let all = sections.into_iter().flat_map(|section| module.section(section));
        Site::all(all.filter(|&inst| is_large_workgroup(module, inst) || is_optional(module, inst, scope, has_memory)))
    },
    cut: |editor, site| {
        if is_large_workgroup(editor, site.inst) {
            editor.edit(site.inst, |mode| mode.operands[2..].fill(1));
            // A constant that still overrode it would make a case of another bug, in a compiler that ignores those.
            let overrides: Vec<_> =
                editor.section(Section::Annotations).filter(|&inst| states_workgroup_size(editor, inst)).collect();
            overrides.into_iter().for_each(|inst| editor.remove(inst));
        } else {
            editor.remove(site.inst);
        }
        Some(())
    },
    mostly_succeeds: true,
};

/// Numbers the ids from 1 in order of definition.
pub(super) const COMPACT_IDS: Pass = Pass {
    list: |module, _| Site::all(module.section(Section::MemoryModel).take(1)),
    cut: |editor, _| {
        let mut all = Vec::new();
        editor.for_each_inst(|inst| all.push(inst));
        let may_hide_ids = |inst| editor.possible_ids(inst).next().is_some();
        (!ir::verify::excused(editor).into_iter().any(may_hide_ids)).then_some(())?;
        let results = all.iter().filter_map(|&inst| editor.result(inst));
        let numbers: rustc_hash::FxHashMap<Id, u32> = results.zip(1..).collect();
        let mut words = ir::Header { bound: numbers.len() as u32 + 1, ..editor.header() }.to_words().to_vec();
        for inst in all {
            let copy = editor.renamed(inst, |id| numbers.get(&id).map_or(id, |&number| Id(number)));
            let head = numbers.get(&copy.ty).copied().into_iter().chain(copy.result.given().map(|id| id.0));
            let body: Vec<u32> = head.chain(copy.operands).collect();
            ir::binary::append(&mut words, copy.op, &body);
        }
        **editor = Module::from_words(&words).ok()?;
        Some(())
    },
    mostly_succeeds: true,
};

fn is_large_workgroup(module: &Module, inst: Inst) -> bool {
    module.op(inst) == Op::ExecutionMode
        && matches!(module.operands(inst), [_, mode, extent @ ..] if *mode == ExecutionMode::LocalSize as u32 && extent != [1; 3])
        && !module.section(Section::ExecutionModes).any(|mode| is_derivative_group(module, mode))
        // A cooperative matrix needs whole subgroups.
        && !module.globals().any(|inst| module.op(inst) == Op::TypeCooperativeMatrixKHR)
}

fn states_workgroup_size(module: &Module, inst: Inst) -> bool {
    module.op(inst) == Op::Decorate
        && module.operands(inst)[1..] == [Decoration::BuiltIn as u32, spirv::BuiltIn::WorkgroupSize as u32]
}

/// These modes need a workgroup of whole quads.
fn is_derivative_group(module: &Module, inst: Inst) -> bool {
    let mode = module.operands(inst).get(1).and_then(|&mode| ExecutionMode::from_u32(mode));
    matches!(mode, Some(ExecutionMode::DerivativeGroupQuadsKHR | ExecutionMode::DerivativeGroupLinearKHR))
}

fn is_optional(module: &Module, inst: Inst, scope: Scope, has_memory: bool) -> bool {
    match (module.op(inst), module.operands(inst)) {
        (Op::Decorate | Op::DecorateId | Op::DecorateString, &[_, decoration, ..])
        | (Op::MemberDecorate | Op::MemberDecorateString, &[_, _, decoration, ..]) => {
            Decoration::from_u32(decoration).is_some_and(|kind| is_optional_decoration(kind, scope))
        }
        (Op::ExecutionMode, &[_, mode, ..]) => {
            ExecutionMode::from_u32(mode).is_some_and(|mode| is_optional_mode(mode, scope))
        }
        (Op::Capability, &[capability, ..]) => {
            Capability::from_u32(capability).map_or(!has_memory, |it| is_optional_capability(it, has_memory))
        }
        (Op::Extension, _) => true,
        _ => false,
    }
}

fn is_optional_decoration(kind: Decoration, scope: Scope) -> bool {
    use Decoration::*;
    match kind {
        RelaxedPrecision | NoContraction | SpecId | NoSignedWrap | NoUnsignedWrap | Restrict | Invariant | Uniform
        | UniformId | UserSemantic | UserTypeGOOGLE | CounterBuffer | FPFastMathMode => true,
        // A driver may rely on these where the interpreter does not.
        NonWritable | NonReadable | Coherent | NonUniform | NoPerspective | Centroid | Sample => scope == Scope::Module,
        _ => false,
    }
}

fn is_optional_mode(mode: ExecutionMode, scope: Scope) -> bool {
    use ExecutionMode::*;
    match mode {
        DepthGreater | DepthLess | DepthUnchanged | LocalSizeHint | VecTypeHint => true,
        EarlyFragmentTests
        | PostDepthCoverage
        | ContractionOff
        | DenormPreserve
        | DenormFlushToZero
        | SignedZeroInfNanPreserve
        | RoundingModeRTE
        | RoundingModeRTZ
        | SubgroupUniformControlFlowKHR
        | MaximallyReconvergesKHR => scope == Scope::Module,
        _ => false,
    }
}

fn is_optional_capability(capability: Capability, has_memory: bool) -> bool {
    use Capability::*;
    match capability {
        Shader | Kernel | Linkage | Addresses => false,
        Float16
        | Float64
        | Int8
        | Int16
        | Int64
        | DerivativeControl
        | ImageQuery
        | InterpolationFunction
        | Matrix
        | GroupNonUniform
        | GroupNonUniformVote
        | GroupNonUniformArithmetic
        | GroupNonUniformBallot
        | GroupNonUniformShuffle
        | GroupNonUniformShuffleRelative
        | GroupNonUniformClustered
        | GroupNonUniformQuad
        | DemoteToHelperInvocation
        | DenormPreserve
        | DenormFlushToZero
        | SignedZeroInfNanPreserve
        | RoundingModeRTE
        | RoundingModeRTZ => true,
        _ => !has_memory,
    }
}
