//! The selectors that steps give to new switches.

use crate::rules::extent::require_live_and_structured;
use crate::steps::prelude::*;

/// The value of a 32-bit integer constant that can be relied on.
pub(super) fn constant_selector(cx: &Context, id: Id) -> Check<u32> {
    let suits = matches!(cx.ty_of(id), Type::Int { width: 32, .. }) && !cx.is_decorated(id);
    let bits = cx.reliable_bits(id).filter(|_| suits);
    bits.map(|bits| bits as u32).or_refuse("the id is not a relevant 32-bit integer constant")
}

/// Small values, which constants mostly exist for, and those that are awkward to write as a literal.
pub(super) fn random_value(fz: &mut Fuzzer) -> u32 {
    [0, 0, 1, 1, 2, 3, u32::MAX, 1 << 31, i32::MAX as u32][fz.below(9)]
}

pub(super) fn random_constant(fz: &mut Fuzzer) -> Option<Id> {
    let (value, is_signed) = (random_value(fz), fz.coin());
    fz.need_int(value, is_signed)
}

message! {
    /// A selector that is one of two constants, by the condition of a branch. Invocations part
    /// at the switch exactly as they did at the branch.
    pub struct TwoWaySelector {
        1 => fresh_id: Fresh,
        2 => if_true: Id,
        3 => if_false: Id,
        /// Which of the two is left to the default.
        4 => default_is_true: bool,
    }
}

impl TwoWaySelector {
    pub(super) fn random(fz: &mut Fuzzer) -> Option<TwoWaySelector> {
        let (a, b, is_signed) = (random_value(fz), random_value(fz), fz.coin());
        let (if_true, if_false) = (fz.need_int(a, is_signed)?, fz.need_int(if a == b { a ^ 1 } else { b }, is_signed)?);
        Some(TwoWaySelector { fresh_id: fz.fresh_id(), if_true, if_false, default_is_true: fz.coin() })
    }

    /// Gives the literal of the one case.
    pub(super) fn check(&self, cx: &Context) -> Check<u32> {
        let (if_true, if_false) = (constant_selector(cx, self.if_true)?, constant_selector(cx, self.if_false)?);
        let suit = if_true != if_false && cx.type_of(self.if_true) == cx.type_of(self.if_false);
        require(suit, "the constants are not two values of one type")?;
        Ok(if self.default_is_true { if_false } else { if_true })
    }

    /// Computes the selector from the conditional branch of `block`, and gives the operands of a switch on it.
    pub(super) fn compute(
        &self,
        cx: &mut Context,
        block: Block,
        literal: u32,
        [on_true, on_false]: [Id; 2],
    ) -> (Id, Id, u32, Id) {
        let (ty, condition) = (cx.type_of(self.if_true).unwrap_or_default(), cx.condition(cx.terminator(block)));
        let select = Instruction::value(Op::Select, ty, self.fresh_id.0, [condition, self.if_true, self.if_false]);
        cx.module.insert_before(cx.block_exit(block), select);
        let [default, case] = if self.default_is_true { [on_true, on_false] } else { [on_false, on_true] };
        (self.fresh_id.0, default, literal, case)
    }
}

/// The true and false targets of a block's conditional branch, which differ.
pub(super) fn two_targets(cx: &Context, block: Block) -> Check<[Block; 2]> {
    let branch = cx.terminator(block);
    require(cx.op(branch) == Op::BranchConditional, "the block does not end in a conditional branch")?;
    require_live_and_structured(cx, block)?;
    let [if_true, if_false] = cx.choices(branch);
    let targets = [cx.labelled(if_true)?, cx.labelled(if_false)?];
    require(if_true != if_false, "the targets are the same")?;
    Ok(targets)
}
