use super::shape::require_room_for_loop;
use crate::rules::cuts::{cut, random_cut};
use crate::rules::stretch::{Stretch, random_stretch};
use crate::steps::prelude::*;

message! {
    pub struct WrapInLoop {
        1 => from: InstructionDescriptor,
        /// The first instruction after the loop.
        2 => until: InstructionDescriptor,
        /// The boolean constant on which the loop ends.
        3 => exit_value: bool,
        4 => header_label: Fresh,
        5 => merge_label: Fresh,
        /// Both are 0 for a loop of one block.
        6 => body_label: Fresh,
        7 => continue_label: Fresh,
    }
}

impl WrapInLoop {
    fn is_one_block(&self) -> bool {
        [self.body_label, self.continue_label] == [Fresh::default(); 2]
    }
}

fn require_fits(cx: &Context, stretch: &Stretch) -> Check {
    require(!stretch.escapes(), "the code breaks or continues another loop")?;
    require_room_for_loop(cx, stretch.first)
}

impl Transformation for WrapInLoop {
    const KIND: Kind = Kind::new::<Self>(1015, "wrap_in_loop", "Encloses a stretch of code in a loop that runs once.");

    type Plan = (Stretch, Id);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let labels = [self.header_label, self.merge_label, self.body_label, self.continue_label];
        cx.fresh_ids().claim_all(labels.into_iter().take(if self.is_one_block() { 2 } else { 4 }))?;
        let stretch = Stretch::find(cx, cx.locate(self.from)?, cx.locate(self.until)?)?;
        require_fits(cx, &stretch)?;
        require(!self.is_one_block() || stretch.first == stretch.last, "the code does not fit in one block")?;
        let condition = cx.find_bool(self.exit_value, Relevant).or_refuse("the module lacks the boolean constant")?;
        Ok((stretch, condition))
    }

    fn apply(&self, (stretch, condition): Self::Plan, cx: &mut Context) {
        let (label, merge) = (self.header_label.0, self.merge_label.0);
        cut(cx, stretch.from, label);
        let header = cx.block_of(stretch.from).expect("the header starts with it");
        if !self.is_one_block() {
            cut(cx, stretch.from, self.body_label.0);
            cut(cx, stretch.until, self.continue_label.0);
        }
        let latch = cut(cx, stretch.until, merge);
        let targets = if self.exit_value { [merge, label] } else { [label, merge] };
        cx.module.replace(cx.terminator(latch), Instruction::new(Op::BranchConditional, (condition, targets)));
        cx.declare_merge(header, Instruction::new(Op::LoopMerge, (merge, cx.label(latch), 0)));
    }
}

fn wrap_from(fz: &mut Fuzzer, block: Block) -> Option<()> {
    let from = random_cut(fz, block)?;
    let stretch = random_stretch(fz, from).filter(|stretch| require_fits(fz, stretch).is_ok())?;
    let exit_value = fz.coin();
    fz.need_bool(exit_value, Relevant)?;
    let (header_label, merge_label) = (fz.fresh_id(), fz.fresh_id());
    let is_one_block = stretch.first == stretch.last && fz.coin();
    let (body_label, continue_label) = if is_one_block { Default::default() } else { (fz.fresh_id(), fz.fresh_id()) };
    let (from, until) = (fz.describe(from), fz.describe(stretch.until));
    fz.apply(WrapInLoop { from, until, exit_value, header_label, merge_label, body_label, continue_label })
}

pub(super) const PASS: Pass = Pass {
    name: "wrap-in-loops",
    makes: &[&WrapInLoop::KIND],
    rate: 5..=25,
    follow_ups: &["strand-continues", "close-loops", "direct-breaks", "dead-continues", "obfuscate-constants"],
    run: |fz, chance| fz.for_each_block(chance, wrap_from),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn wrap(from: InstructionDescriptor, until: InstructionDescriptor) -> WrapInLoop {
        let [header_label, merge_label, body_label, continue_label] = [50, 51, 52, 53].map(fresh);
        WrapInLoop { from, until, exit_value: false, header_label, merge_label, body_label, continue_label }
    }

    fn in_one_block(step: WrapInLoop) -> WrapInLoop {
        WrapInLoop { body_label: fresh(0), continue_label: fresh(0), exit_value: true, ..step }
    }

    example!(WrapInLoop, Case::new(CHAIN).example(wrap(at(22, Op::Store), at(22, Op::Return))));

    #[test]
    fn a_selection_goes_inside() {
        let diff = "
            + OpBranch %50
            + %50 = OpLabel
            + OpLoopMerge %51 %53 None
            + OpBranch %52
            + %52 = OpLabel
              %32 = OpIEqual %4 %31 %10
            ...
            + OpBranch %53
            + %53 = OpLabel
            + OpBranchConditional %9 %50 %51
            + %51 = OpLabel
              OpStore %30 %35";
        let (case, step) = (Case::new(DIAMOND), wrap(at(32, Op::IEqual), at(23, Op::Store)));
        case.applies(step.clone(), diff);
        case.refuses(in_one_block(step), "one block");
        case.is_fuzzed_by(&PASS);
    }

    #[test]
    fn a_loop_of_one_block() {
        let diff = "
            + OpBranch %50
            + %50 = OpLabel
              OpStore %30 %33
            + OpLoopMerge %51 %50 None
            + OpBranchConditional %8 %51 %50
            + %51 = OpLabel";
        Case::new(CHAIN).applies(in_one_block(wrap(at(22, Op::Store), at(22, Op::Return))), diff);
    }

    #[test]
    fn it_takes_over_no_break() {
        Case::new(IF_IN_LOOP).refuses(wrap(at(31, Op::SLessThan), at(32, Op::IEqual)), "another loop");
    }
}
