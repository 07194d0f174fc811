//! An `OpSwitch` as a value.

use super::selectors::random_value;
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
