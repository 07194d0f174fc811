//! The kinds of step: one file for each, in one folder for each family.

pub mod arithmetic;
pub mod constants;
pub mod control_flow;
pub mod declarations;
pub mod donation;
pub mod functions;
pub mod hints;
pub mod instructions;
pub mod loops;
pub mod memory;
pub mod module;
pub mod ordering;
pub mod substitution;
pub mod switches;
pub mod synonyms;
pub mod types;
pub mod values;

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

pub(crate) const FAMILIES: [&Family; 17] = [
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
    &constants::FAMILY,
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
    pub(crate) use crate::outcome::{OrRefuse, require};
    pub(crate) use crate::rules::Relevance::{Irrelevant, Relevant};
    pub(crate) use crate::rules::{FreshIds, NewVariable, Pointer, lookup};
    pub(crate) use crate::wire::{Fresh, IdUseDescriptor, InstructionDescriptor, Opcode, Pair, message};
    pub(crate) use crate::{Check, Context, Hazards, Kind, Refusal, Transformation};
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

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
