//! What a reduced module still computes. Cases that come down to the same few operations come from one rule of the
//! compiler, whichever steps made them and whatever trips over the result.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use ir::grammar::Class;
use ir::{Inst, Module, Op, Type};
use serde::{Deserialize, Serialize};

/// More than this are what reducing has failed to remove, and say nothing.
const FEW: usize = 4;

/// Compilers handle the operations that match a line with the same code. The first match counts.
const FAMILIES: [&[&str]; 12] = [
    &["OpFOrd", "OpFUnord"],
    &["LessThan", "GreaterThan"],
    &["OpIEqual", "OpINotEqual"],
    &["SMin", "SMax", "SClamp", "UMin", "UMax", "UClamp"],
    &["FMin", "FMax", "FClamp", "NMin", "NMax", "NClamp"],
    &["OpConvertSToF", "OpConvertUToF"],
    &["OpConvertFTo"],
    &["OpSConvert", "OpUConvert"],
    &["OpShift"],
    &["OpBitField"],
    &["OpSDiv", "OpUDiv", "OpSRem", "OpSMod", "OpUMod"],
    &["FindSMsb", "FindUMsb"],
];

const COMMON: [&str; 6] = ["OpFOrd", "OpIAdd", "OpISub", "OpIMul", "OpBitwiseXor", "OpIEqual"];

/// The names of opcodes and extended instructions, without those that only move a value about.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Operations(BTreeSet<String>);

impl Operations {
    pub(crate) fn of(words: &[u32]) -> Operations {
        Operations(counts(words).into_keys().collect())
    }

    /// Those that a variant has more of than its original.
    pub(crate) fn added(original: &[u32], variant: &[u32]) -> Operations {
        let before = counts(original);
        let grown = counts(variant).into_iter().filter(|(name, count)| before.get(name) < Some(count));
        Operations(grown.map(|(name, _)| name).collect())
    }

    /// Whether they tell of a rule for rewriting expressions, and not of one for control flow.
    pub(crate) fn is_expression(&self) -> bool {
        !self.0.contains("OpLoopMerge") && !self.has_switch()
    }

    pub(crate) fn if_few(self) -> Option<Operations> {
        (1..=FEW).contains(&self.0.len()).then_some(self)
    }

    pub(crate) fn is_like(&self, other: &Operations) -> bool {
        // What is left over in one expression mostly just makes an operand that shows the fault.
        let [ours, theirs] = [self, other].map(|operations| {
            let rare = &operations.families() - &COMMON.into();
            if operations.is_expression() && !rare.is_empty() { rare } else { operations.families() }
        });
        ours == theirs || !ours.is_disjoint(&theirs) && self.is_expression() && other.is_expression()
    }

    pub(crate) fn has_switch(&self) -> bool {
        self.0.contains("OpSwitch")
    }

    /// Whether both have a switch, and both or neither a loop.
    pub(crate) fn switches_like(&self, other: &Operations) -> bool {
        let [ours, theirs] =
            [self, other].map(|operations| ["OpSwitch", "OpLoopMerge"].map(|name| operations.0.contains(name)));
        ours[0] && ours == theirs
    }

    pub(crate) fn overlaps(&self, other: &Operations) -> bool {
        !self.families().is_disjoint(&other.families())
    }

    pub(crate) fn is_within(&self, other: &Operations) -> bool {
        self.families().is_subset(&other.families())
    }

    fn families(&self) -> BTreeSet<&str> {
        let family = |name: &str| FAMILIES.iter().find(|family| family.iter().any(|part| name.contains(part)));
        self.0.iter().map(|name| family(name).map_or(&name[..], |family| family[0])).collect()
    }
}

impl fmt::Display for Operations {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(String::as_str)).join(" + "))
    }
}

fn counts(words: &[u32]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    if let Ok(module) = Module::from_words(words) {
        module.for_each_inst(|inst| {
            name(&module, inst).into_iter().for_each(|name| *counts.entry(name).or_default() += 1)
        });
    }
    counts
}

fn name(module: &Module, inst: Inst) -> Option<String> {
    if let Some((set, number)) = module.ext_inst(inst) {
        let name = set.instruction(number)?.name();
        return (name != "UnpackUnorm4x8").then(|| name.into());
    }
    let op = match module.op(inst) {
        Op::SpecConstantOp => Op(*module.operands(inst).first()? as u16),
        op => op,
    };
    let operand = || module.ids(inst).first().and_then(|&id| module.type_of(id)).map(|ty| module.lane_ty(ty));
    let is_telling = match op {
        Op::Bitcast | Op::Select | Op::All | Op::Any => false,
        // Like unpacking, these are how a number becomes a colour.
        Op::ConvertSToF => matches!(operand(), Some(Type::Int { signed: false, .. })),
        Op::ConvertUToF => matches!(operand(), Some(Type::Int { signed: true, .. })),
        Op::LoopMerge | Op::Switch | Op::CompositeInsert | Op::VectorShuffle => true,
        _ => matches!(op.class(), Class::Arithmetic | Class::Bit | Class::Conversion | Class::RelationalAndLogical),
    };
    is_telling.then(|| op.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn operations(code: &str) -> Operations {
        let text = format!(
            "OpCapability Shader
            %glsl = OpExtInstImport \"GLSL.std.450\"
            OpMemoryModel Logical GLSL450
            %int = OpTypeInt 32 1
            %uint = OpTypeInt 32 0
            %float = OpTypeFloat 32
            %one = OpConstant %int 1
            %function = OpTypeFunction %int
            %f = OpFunction %int None %function
            %entry = OpLabel
            {code}
            OpReturnValue %one
            OpFunctionEnd"
        );
        Operations::of(&ir::text::assemble(&text, ir::Version::V1_3).unwrap())
    }

    #[test]
    fn what_only_moves_a_value_is_left_out() {
        let found = operations("%a = OpIAdd %int %one %one\n%b = OpConvertSToF %float %a\n%c = OpBitcast %uint %b");
        assert_eq!(found.to_string(), "OpIAdd");
        assert_eq!(operations("%a = OpConvertUToF %float %one").to_string(), "OpConvertUToF");
        assert!(operations("%a = OpCopyObject %int %one").if_few().is_none());
    }

    #[test]
    fn operations_of_one_family_are_alike() {
        let minimum = operations("%a = OpExtInst %int %glsl UMin %one %one");
        assert!(minimum.is_like(&operations("%a = OpExtInst %int %glsl SClamp %one %one %one")));
        assert!(!minimum.overlaps(&operations("%a = OpExtInst %int %glsl SAbs %one")));
    }
}
