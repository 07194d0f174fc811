//! An `OpSwitch` as a value, and the selectors that steps give to new ones.

use crate::rules::extent::require_live_and_structured;
use crate::steps::prelude::*;

/// Steps neither read nor make a switch with more labels.
pub(super) const MAX_CASES: usize = 256;

#[derive(Clone, Copy)]
pub struct Label {
    /// Zero-extended.
    pub literal: u64,
    pub target: Id,
}

#[derive(Clone)]
pub struct Switch {
    pub header: Block,
    pub merge: Block,
    pub selector: Id,
    /// Whether the selector has 64 bits, not 32.
    pub is_wide: bool,
    pub default: Id,
    pub labels: Vec<Label>,
}

impl Switch {
    pub fn ending(cx: &Context, block: Id) -> Check<Switch> {
        let header = cx.labelled(block)?;
        let branch = cx.terminator(header);
        let merge = cx.merge_inst(header).filter(|_| cx.op(branch) == Op::Switch);
        let merge = merge.and_then(|merge| cx.merge_block(merge)).or_refuse("the block does not head a switch")?;
        require_live_and_structured(cx, header)?;
        let &[selector, default, ref labels @ ..] = cx.operands(branch) else {
            return Err(Refusal("the block does not head a switch"));
        };
        let (selector, default) = (Id(selector), Id(default));
        let width = cx.ty_of(selector).width().filter(|width| matches!(width, 32 | 64));
        let words = width.or_refuse("the selector has neither 32 nor 64 bits")? as usize / 32;
        let labels = labels.chunks_exact(words + 1);
        require(labels.len() <= MAX_CASES, "the switch has too many labels")?;
        let labels = labels.map(|label| Label { literal: from_words(&label[..words]), target: Id(label[words]) });
        Ok(Switch { header, merge, selector, is_wide: words == 2, default, labels: labels.collect() })
    }

    /// Puts it in place of the header's terminator.
    pub fn write(&self, cx: &mut Context) {
        let mut branch = Instruction::new(Op::Switch, [self.selector, self.default]);
        for label in &self.labels {
            branch.operands.extend(self.words_of(label.literal).chain([label.target.0]));
        }
        cx.module.replace(cx.terminator(self.header), branch);
    }

    pub fn words_of(&self, literal: u64) -> impl Iterator<Item = u32> + use<> {
        [literal as u32, (literal >> 32) as u32].into_iter().take(1 + usize::from(self.is_wide))
    }

    /// The literal that a message gives for one more label.
    pub fn unused_literal(&self, words: &[u32]) -> Check<u64> {
        require(words.len() == 1 + usize::from(self.is_wide), "the literal is not as wide as the selector")?;
        require(self.labels.len() < MAX_CASES, "the switch has too many labels")?;
        let literal = from_words(words);
        require(self.labels.iter().all(|label| label.literal != literal), "the switch has that literal")?;
        Ok(literal)
    }

    pub fn targets(&self) -> impl Iterator<Item = Id> + '_ {
        self.labels.iter().map(|label| label.target).chain([self.default])
    }

    /// Mostly a neighbour of a present literal, or one that differs from it only in high bits.
    pub(super) fn random_literal(&self, fz: &mut Fuzzer) -> Vec<u32> {
        let near = fz.pick(&self.labels).map_or(0, |label| label.literal);
        let literal = match fz.below(4) {
            0 => near.wrapping_add(1),
            1 => near.wrapping_sub(1),
            2 => near ^ (1 << if self.is_wide { 32 } else { 31 }),
            _ => random_value(fz).into(),
        };
        self.words_of(literal).collect()
    }
}

fn from_words(words: &[u32]) -> u64 {
    words.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word))
}

/// Whether only the header, and the back edge of a loop that starts there, lead to a case.
pub(super) fn is_entered_only_from(cx: &Context, case: Block, header: Block) -> bool {
    !cx.is_merge_or_continue(case) && cx.incoming(case).all(|source| source == header || cx.dominates(case, source))
}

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

/// Makes a block that has no merge instruction the header of a switch on a 32-bit selector.
pub(super) fn end_with_switch(cx: &mut Context, header: Block, merge: Id, operands: impl ir::Operands) {
    cx.module.replace(cx.terminator(header), Instruction::new(Op::Switch, operands));
    cx.declare_merge(header, Instruction::new(Op::SelectionMerge, (merge, 0)));
}

pub(super) fn for_each_switch(
    fz: &mut Fuzzer,
    chance: Chance,
    mut visit: impl FnMut(&mut Fuzzer, Switch) -> Option<()>,
) {
    fz.for_each_instruction(
        chance,
        |op| op == Op::Switch,
        |fz, branch| {
            let switch = Switch::ending(fz, fz.label(fz.block_of(branch)?)).ok()?;
            visit(fz, switch)
        },
    );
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
