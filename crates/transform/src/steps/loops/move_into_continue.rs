use super::shape::{for_each_loop, only_continue};
use crate::rules::cuts::{cut, random_cut};
use crate::rules::stretch::Stretch;
use crate::steps::prelude::*;

message! {
    pub struct MoveIntoContinue {
        1 => header: Id,
        /// Where the continue construct is to start.
        2 => from: InstructionDescriptor,
        3 => continue_label: Fresh,
    }
}

impl Transformation for MoveIntoContinue {
    const KIND: Kind =
        Kind::new::<Self>(1017, "move_into_continue", "Makes the end of a loop's body part of its continue construct.");

    type Plan = (Block, Inst);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        cx.fresh(self.continue_label)?;
        let last = only_continue(cx, self.header)?;
        let stretch = Stretch::find(cx, cx.locate(self.from)?, cx.terminator(last))?;
        let is_dead_end = |op: Op| op.is_terminator() && !matches!(op, Op::Branch | Op::BranchConditional | Op::Switch);
        require(
            cx.branch_target(last).is_some()
                && !stretch.escapes()
                && !stretch.body(cx).any(|inst| is_dead_end(cx.op(inst))),
            "the code has a way out of the loop",
        )?;
        Ok((cx.labelled(self.header)?, stretch.from))
    }

    fn apply(&self, (header, from): Self::Plan, cx: &mut Context) {
        cut(cx, from, self.continue_label.0);
        cx.set_continue_target(header, self.continue_label.0);
    }
}

fn move_tail(fz: &mut Fuzzer, header: Id) -> Option<()> {
    let last = only_continue(fz, header).ok()?;
    let in_body = fz.dominator_chain(last).take(8).take_while(|&block| fz.label(block) != header);
    let starts: Vec<Block> = in_body.filter(|&block| fz.nesting(block) == fz.nesting(last)).collect();
    let (start, continue_label) = (fz.pick(&starts)?, fz.fresh_id());
    [start, last].into_iter().find_map(|block| {
        let from = random_cut(fz, block).filter(|&from| from != fz.terminator(last))?;
        fz.apply(MoveIntoContinue { header, from: fz.describe(from), continue_label })
    })
}

pub(super) const PASS: Pass = Pass {
    name: "move-into-continues",
    makes: &[&MoveIntoContinue::KIND],
    rate: 20..=80,
    follow_ups: &["merge-blocks", "inline-functions", "ifs-to-switches"],
    run: |fz, chance| for_each_loop(fz, chance, move_tail),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn start_at(from: InstructionDescriptor) -> MoveIntoContinue {
        MoveIntoContinue { header: Id(21), from, continue_label: fresh(50) }
    }

    example!(MoveIntoContinue, Case::new(IF_IN_LOOP).example(start_at(at(32, Op::IEqual))));

    #[test]
    fn a_selection_moves_but_no_way_out() {
        let diff = "
            - OpLoopMerge %25 %24 None
            + OpLoopMerge %25 %50 None
            ...
              %22 = OpLabel
            + OpBranch %50
            + %50 = OpLabel";
        let case = Case::new(IF_IN_LOOP);
        case.applies(start_at(at(32, Op::IEqual)), diff);
        case.refuses(start_at(at(31, Op::SLessThan)), "way out");
        case.refuses(start_at(at(27, Op::Store)), "in one construct");
        let returning = IF_IN_LOOP.replace("%30\n          OpBranch %23", "%30\nOpReturn");
        Case::new(&returning).refuses(start_at(at(32, Op::IEqual)), "way out");
        case.is_fuzzed_by(&PASS);
    }
}
