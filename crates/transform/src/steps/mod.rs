//! The kinds of step: one file for each, in one folder for each family.

pub(crate) mod arithmetic;
pub(crate) mod constants;
pub mod control_flow;
pub(crate) mod declarations;
pub mod donation;
#[cfg(test)]
mod feature_tests;
pub(crate) mod folding;
pub(crate) mod forms;
pub(crate) mod functions;
pub(crate) mod hints;
pub(crate) mod instructions;
pub(crate) mod loops;
pub(crate) mod memory;
pub(crate) mod module;
pub(crate) mod ordering;
pub(crate) mod substitution;
pub(crate) mod switches;
pub(crate) mod synonyms;
pub(crate) mod types;
pub(crate) mod values;

use std::sync::LazyLock;

use crate::Kind;
use crate::fuzzer::Pass;

/// The registry of one folder.
pub(crate) struct Family {
    pub kinds: &'static [&'static Kind],
    /// The passes that may run again and again.
    pub passes: &'static [&'static Pass],
    /// The passes that run at most once, at the end, in this order.
    pub final_passes: &'static [&'static Pass],
}

pub(crate) const FAMILIES: [&Family; 19] = [
    &declarations::FAMILY,
    &control_flow::FAMILY,
    &memory::FAMILY,
    &synonyms::FAMILY,
    &arithmetic::FAMILY,
    &functions::FAMILY,
    &donation::FAMILY,
    &hints::FAMILY,
    &substitution::FAMILY,
    &ordering::FAMILY,
    &types::FAMILY,
    &instructions::FAMILY,
    &module::FAMILY,
    &switches::FAMILY,
    &loops::FAMILY,
    &values::FAMILY,
    &forms::FAMILY,
    &constants::FAMILY,
    &folding::FAMILY,
];

pub(crate) fn numbered(number: u32) -> Option<&'static Kind> {
    static BY_NUMBER: LazyLock<Vec<Option<&Kind>>> = LazyLock::new(|| {
        let mut table = vec![None; Kind::all().map(|kind| kind.number() as usize + 1).max().unwrap_or(0)];
        Kind::all().for_each(|kind| table[kind.number() as usize] = Some(kind));
        table
    });
    *BY_NUMBER.get(number as usize)?
}

/// What nearly every kind's file needs.
pub(crate) mod prelude {
    pub(crate) use ir::{Block, BlockPlace, Contains, Function, Id, Inst, Instruction, Op, Place, Type, Use, Version};
    pub(crate) use spirv::{Capability, Decoration, StorageClass};

    pub(crate) use crate::fuzzer::{Chance, Fuzzer, Pass};
    pub(crate) use crate::outcome::{OrRefuse, is_sound, require, without_hazards};
    pub(crate) use crate::rules::Relevance::{Irrelevant, Relevant};
    pub(crate) use crate::rules::{FreshIds, NewVariable, Pointer, hashed, lookup};
    pub(crate) use crate::wire::{Fresh, IdUseDescriptor, InstructionDescriptor, Opcode, Pair, message};
    pub(crate) use crate::{Check, Context, Hazards, Kind, Refusal, Transformation};
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_kind_takes_a_module_for_a_shader() {
        let kernel = crate::testing::flow::kernel().cannot_run("the Kernel stage");
        for seed in 0..12 {
            let settings = crate::Settings { seed, all_passes: true, steps: Some(400), ..Default::default() };
            kernel.allows_edit(|cx| *cx = crate::fuzz(cx.clone(), &settings).context);
        }
    }

    #[test]
    fn no_kind_trusts_a_capability_that_the_rest_of_the_module_belies() {
        let kernel = ir::text::disassemble(&crate::testing::flow::kernel().cx.words()).unwrap();
        let library = kernel
            .replace("OpEntryPoint Kernel %1 \"main\"", "")
            .replace("Addresses", "Addresses OpCapability Linkage");
        let logical =
            library.replace("Linkage", "Linkage OpCapability Shader").replace("Physical32 OpenCL", "Logical GLSL450");
        let structured = logical
            .replace("OpBranchConditional %9 %25 %26", "OpBranch %25")
            .replace("%25 = OpLabel\n               OpBranch %22", "%25 = OpLabel OpBranch %26");
        for text in [library, structured] {
            let case = crate::testing::Case::module(ir::Version::V1_3, &text).cannot_run("without an entry point");
            for seed in 0..12 {
                let settings = crate::Settings { seed, all_passes: true, steps: Some(400), ..Default::default() };
                case.allows_edit(|cx| *cx = crate::fuzz(cx.clone(), &settings).context);
            }
        }
    }

    #[test]
    fn no_kind_runs_away_with_its_own_output() {
        let small = crate::testing::recipes::updating("%23 = OpBitwiseXor %5 %22 %12");
        for (kind, seed) in Kind::all().zip(0..) {
            let settings = crate::Settings { seed, only: vec![kind], ..crate::testing::recipes::with_features() };
            let size = 4 * crate::fuzz(small.cx.clone(), &settings).context.words().len();
            assert!(size < 64_000, "{kind:?} makes {size} bytes of one operation");
        }
    }

    #[test]
    fn the_registry_is_whole() {
        let numbers: HashSet<u32> = Kind::all().map(Kind::number).collect();
        assert_eq!(numbers.len(), Kind::all().count());
        assert!((1..=88).all(|number| numbers.contains(&number)));

        let passes = || FAMILIES.iter().flat_map(|family| family.passes.iter().chain(family.final_passes));
        let names: HashSet<&str> = passes().map(|pass| pass.name).collect();
        assert_eq!(names.len(), passes().count());
        let unknown: Vec<_> = passes().flat_map(|pass| pass.follow_ups).filter(|name| !names.contains(*name)).collect();
        assert!(unknown.is_empty(), "no pass is named {unknown:?}");
    }
}
