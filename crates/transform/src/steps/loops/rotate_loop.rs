use super::copies::{Copies, close, entered_once, require_closed, require_modest};
use super::shape::{Loop, for_each_loop};
use crate::rules::branches::retarget;
use crate::rules::inner_merge::InnerMerge;
use crate::rules::phis::require_phi_can_carry;
use crate::steps::prelude::*;

message! {
    pub struct RotateLoop {
        1 => header: Id,
        /// Makes the first test, and heads a selection around the loop.
        2 => guard_label: Fresh,
        /// For each result of the test, in the guard and at the back edge.
        3 => first_copies: Vec<Pair<Id, Fresh>>,
        4 => next_copies: Vec<Pair<Id, Fresh>>,
        5 => loop_merge: InnerMerge,
    }
}

/// The code at the top of a loop, up to a branch that may leave it.
pub struct Test {
    /// The header, or the block after it.
    block: Block,
    body: Block,
    insts: Vec<Inst>,
    /// Its results that other code uses. They become phis, so facts about them stay true.
    carried: Vec<Id>,
}

impl Test {
    fn of(cx: &Context, looped: &Loop) -> Check<Test> {
        let Loop { header, latch, merge, .. } = *looped;
        require(cx.branch_target(latch).is_some() && cx.merge_inst(latch).is_none(), "the back edge has a test")?;
        let block = cx.branch_target(header).unwrap_or(header);
        let is_plain = block == header
            || cx.only_incoming(block).is_some() && cx.merge_inst(block).is_none() && cx.phis(block).next().is_none();
        let is_test =
            is_plain && cx.op(cx.terminator(block)) == Op::BranchConditional && looped.breaks.contains(&block);
        let body = cx.successors(block).find(|&target| is_test && target != merge);
        let body = body.or_refuse("the loop does not start with a test")?;
        let comes_first = |&inner: &Block| cx.block_rank(inner) < cx.block_rank(merge);
        require(looped.extent.blocks.iter().all(comes_first), "the merge block is laid out within the loop")?;

        let code = |block| cx.onwards(cx.block_start(block)).take_while(move |&inst| inst != cx.block_exit(block));
        let insts: Vec<Inst> = code(header).chain(code(block).filter(|_| block != header)).collect();
        require_modest(cx, insts.iter().copied())?;
        require(!insts.iter().any(|&inst| cx.is_or_calls_convergent(inst)), "the test has a convergent operation")?;
        let is_elsewhere = |user| user != cx.terminator(block) && !insts.contains(&user);
        let results = insts.iter().filter_map(|&inst| cx.result(inst));
        let carried: Vec<Id> = results.filter(|&id| cx.users(id).any(is_elsewhere)).collect();
        // The copies take the operands of the header's phis, which would not be decorated as those are.
        let phis = cx.phis(header).filter_map(|phi| cx.result(phi));
        phis.chain(carried.iter().copied()).try_for_each(|id| require_phi_can_carry(cx, id))?;
        Ok(Test { block, body, insts, carried })
    }

    fn results(&self, cx: &Context) -> Vec<Id> {
        self.insts.iter().filter_map(|&inst| cx.result(inst)).collect()
    }

    /// Makes the test at the end of a block that branches to the header.
    fn repeat(&self, cx: &mut Context, looped: &Loop, copies: &Copies, at: Block) {
        let (end, header, body) = (cx.terminator(at), cx.label(looped.header), cx.label(self.body));
        self.insts.iter().for_each(|&inst| copies.insert(cx, inst, Place::Before(end)));
        let branch = cx.renamed(cx.terminator(self.block), |id| if id == body { header } else { copies.of(id) });
        cx.module.replace(end, branch);
        for phi in cx.phis(looped.merge).collect::<Vec<_>>() {
            let value = copies.of(cx.phi_value_from(phi, self.block).unwrap_or_default());
            cx.module.append_operands(phi, [value, cx.label(at)]);
        }
    }

    /// Leaves only phis in place of the test.
    fn retire(&self, cx: &mut Context, looped: &Loop, arrivals: [(&Copies, Id); 2]) {
        cx.module.replace(cx.terminator(self.block), Instruction::new(Op::Branch, cx.label(self.body)));
        cx.remove_phi_parent(looped.merge, cx.label(self.block));
        for &inst in self.insts.iter().rev() {
            let Instruction { ty, result, .. } = cx.instruction(inst);
            cx.module.remove_annotations(result);
            cx.module.remove(inst);
            if self.carried.contains(&result) {
                let pairs = arrivals.map(|(copies, parent)| [copies.of(result), parent]);
                cx.module.insert(Place::BlockFront(looped.header), Instruction::value(Op::Phi, ty, result, pairs));
            }
        }
    }
}

impl Transformation for RotateLoop {
    const KIND: Kind = Kind::new::<Self>(
        1014,
        "rotate_loop",
        "Moves the test of a loop to its back edge, and guards the loop with a copy of it.",
    );

    type Plan = (Loop, Test, [Copies; 2]);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let looped = Loop::headed_by(cx, self.header)?;
        let test = Test::of(cx, &looped)?;
        let (results, mut fresh_ids) = (test.results(cx), cx.fresh_ids());
        fresh_ids.claim(self.guard_label)?;
        let mut first = Copies::claim(&results, &self.first_copies, &mut fresh_ids)?;
        let mut next = Copies::claim(&results, &self.next_copies, &mut fresh_ids)?;
        self.loop_merge.check(cx, looped.merge, &mut fresh_ids)?;
        require_closed(cx, &looped)?;
        cx.check_may_return_apart(test.insts.iter().filter_map(|&inst| cx.live_callee(inst)), hazards);
        for phi in cx.phis(looped.header) {
            let (id, [on_entry, on_back_edge]) = (cx.result(phi).unwrap_or_default(), looped.values_of(cx, phi));
            first.0.insert(id, on_entry);
            next.0.insert(id, on_back_edge);
        }
        Ok((looped, test, [first, next]))
    }

    fn apply(&self, (looped, test, [first, next]): Self::Plan, cx: &mut Context) {
        let guard_label = self.guard_label.0;
        looped.forget_promises(cx);
        let guard = cx.module.add_block(BlockPlace::Before(looped.header), guard_label);
        cx.append_branch(guard, self.header);
        retarget(cx, looped.entry, self.header, guard_label);
        cx.replace_phi_parent(looped.header, cx.label(looped.entry), guard_label);
        test.repeat(cx, &looped, &first, guard);
        test.repeat(cx, &looped, &next, looped.latch);
        test.retire(cx, &looped, [(&first, guard_label), (&next, cx.label(looped.latch))]);

        let others = looped.breaks.iter().copied().filter(|&from| from != test.block);
        self.loop_merge.apply(cx, looped.header, looped.merge, &others.chain([looped.latch]).collect::<Vec<_>>());
        cx.declare_merge(guard, Instruction::new(Op::SelectionMerge, (cx.label(looped.merge), 0)));
    }
}

fn rotate(fz: &mut Fuzzer, header: Id) -> Option<()> {
    let looped = entered_once(fz, header)?;
    let results = Test::of(fz, &looped).ok()?.results(fz);
    close(fz, &looped)?;
    let step = RotateLoop {
        header,
        guard_label: fz.fresh_id(),
        first_copies: fz.fresh_id_map(results.clone()),
        next_copies: fz.fresh_id_map(results),
        loop_merge: InnerMerge::new(fz, looped.merge),
    };
    fz.apply(step)
}

pub(super) const PASS: Pass = Pass {
    name: "rotate-loops",
    makes: &[&RotateLoop::KIND],
    rate: 15..=70,
    follow_ups: &["merge-blocks", "move-into-continues", "move-out-of-continues", "peel-loops"],
    run: |fz, chance| for_each_loop(fz, chance, rotate),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn rotate() -> RotateLoop {
        RotateLoop {
            header: Id(21),
            guard_label: fresh(50),
            first_copies: shifted_by(100),
            next_copies: shifted_by(200),
            loop_merge: InnerMerge { label: fresh(51), phis: fresh_list([52]) },
        }
    }

    example!(RotateLoop, Case::new(SUM).example(rotate()));

    #[test]
    fn the_test_is_made_before_the_loop_and_at_its_end() {
        let diff = "
            - OpBranch %21
            + OpBranch %50
            + %50 = OpLabel
            + %132 = OpSLessThan %4 %10 %40
            + OpSelectionMerge %24 None
            + OpBranchConditional %132 %21 %24
              %21 = OpLabel
            - %30 = OpPhi %5 %10 %20 %34 %23
            - %31 = OpPhi %5 %10 %20 %33 %23
            - %32 = OpSLessThan %4 %30 %40
            - OpLoopMerge %24 %23 None
            - OpBranchConditional %32 %22 %24
            + %30 = OpPhi %5 %10 %50 %34 %23
            + %31 = OpPhi %5 %10 %50 %33 %23
            + OpLoopMerge %51 %23 None
            + OpBranch %22
            ...
            - OpBranch %21
            + %232 = OpSLessThan %4 %34 %40
            + OpBranchConditional %232 %21 %51
            + %51 = OpLabel
            + %52 = OpPhi %5 %33 %23
            + OpBranch %24
              %24 = OpLabel
            - %35 = OpPhi %5 %31 %21
            + %35 = OpPhi %5 %10 %50 %52 %51";
        Case::new(SUM).applies(rotate(), diff).refuses(rotate(), "the back edge has a test");
    }

    #[test]
    fn a_result_of_the_test_that_the_next_turn_needs_becomes_a_phi() {
        let early = with_after(&SUM.replace("%34 = OpIAdd %5 %30 %11", ""), "%32 =", "%34 = OpIAdd %5 %30 %11");
        assert_eq!(Case::new(&early).then(rotate()).cx.op_of(Id(34)), Op::Phi);
    }

    #[test]
    fn refusals() {
        Case::new(LOOP).refuses(rotate(), "used after it");
        Case::new(&format!("{SUBGROUPS}{}", with_after(SUM, "%32 =", VOTE))).refuses(rotate(), "convergent");
    }

    #[test]
    fn pass() {
        Case::new(IF_IN_LOOP).is_fuzzed_by(&PASS);
    }
}
