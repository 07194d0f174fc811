use crate::rules::branches::{declared_by, retarget};
use crate::rules::extent::{Extent, needs_company, require_live_and_structured};
use crate::rules::phis::edit_phi;
use crate::steps::prelude::*;

message! {
    pub struct BreakDirectly {
        /// Branches to a merge block that does nothing but break or continue.
        1 => block: Id,
    }
}

/// Invocations that continue apart are not sure to meet again before the loop ends.
fn check_continue(cx: &Context, looping: Inst, target: Block, hazards: &mut Hazards) -> Check {
    require(cx.merged_by(target).is_none(), "the continue target is also a merge block")?;
    let merge = cx.merge_block(looping).or_refuse("the id is not a block's label")?;
    let extent = Extent::before(cx, cx.header_of(looping), merge)?;
    cx.check_may_run_apart(extent.body(cx), hazards);
    require(!extent.body(cx).any(|inst| needs_company(cx, inst)), "invocations could diverge where that matters")
}

impl Transformation for BreakDirectly {
    const KIND: Kind = Kind::new::<Self>(
        1010,
        "break_directly",
        "Breaks or continues from inside a selection, past its empty merge block, which may become unreachable.",
    );

    /// The block, the merge block that it passes, and where that leads.
    type Plan = (Block, Block, Block);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let block = cx.labelled(self.block)?;
        let nesting = cx.nesting(block);
        let passed = cx.branch_target(block).filter(|&passed| cx.merged_by(passed).is_some());
        let passed =
            passed.filter(|_| cx.merge_inst(block).is_none()).or_refuse("it does not branch to a merge block")?;
        let is_empty = cx.previous(cx.terminator(passed)).is_none() && cx.continued_by(passed).is_none();
        let target =
            cx.branch_target(passed).filter(|_| is_empty).or_refuse("the merge block does more than branch")?;
        require_live_and_structured(cx, block)?;
        require(!cx.is_in_any_continue_construct(block), "the block is in a continue construct")?;
        // Any of these may become the dominator of the merge block or of the target.
        let limit = cx.block_rank(passed).min(cx.block_rank(target));
        require(cx.incoming(passed).all(|from| cx.block_rank(from) < limit), "a block would precede its dominator")?;
        let [breaking, continuing] = declared_by(cx, nesting.innermost_loop);
        match nesting.innermost_loop.filter(|_| continuing == Some(target)) {
            Some(looping) => check_continue(cx, looping, target, hazards)?,
            None => {
                let is_break =
                    [breaking, nesting.switch.and_then(|merge| cx.merge_block(merge))].contains(&Some(target));
                require(is_break, "the block cannot break to where the merge block leads")?;
            }
        }
        Ok((block, passed, target))
    }

    fn apply(&self, (block, passed, target): Self::Plan, cx: &mut Context) {
        let passed_label = cx.label(passed);
        retarget(cx, block, passed_label, cx.label(target));
        let is_stranded = cx.incoming(passed).next().is_none();
        for phi in cx.phis(target).collect::<Vec<_>>() {
            let value = cx.phi_value_from(phi, passed).unwrap_or_default();
            edit_phi(cx, phi, |pairs| {
                pairs.retain(|&[_, parent]| !is_stranded || parent != passed_label);
                pairs.push([value, self.block]);
            });
        }
        if is_stranded {
            cx.module.replace(cx.terminator(passed), Instruction::new(Op::Unreachable, ()));
        }
    }
}

pub(super) const PASS: Pass = Pass {
    name: "direct-breaks",
    makes: &[&BreakDirectly::KIND],
    rate: 30..=100,
    follow_ups: &["ifs-to-switches", "merge-returns", "inline-functions"],
    run: |fz, chance| fz.for_each_block(chance, |fz, block| fz.apply(BreakDirectly { block: fz.label(block) })),
};

#[cfg(test)]
mod tests {

    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn from(block: u32) -> BreakDirectly {
        BreakDirectly { block: Id(block) }
    }

    example!(BreakDirectly, Case::new(IF_IN_LOOP).example(from(27)));

    #[test]
    fn the_last_break_leaves_the_merge_block_unreachable() {
        let shader = "
            %20 = OpLabel
            %30 = OpAccessChain %18 %17 %10 %10
                  OpSelectionMerge %25 None
                  OpSwitch %10 %21
            %21 = OpLabel
                  OpSelectionMerge %24 None
                  OpBranchConditional %8 %22 %23
            %22 = OpLabel
                  OpBranch %24
            %23 = OpLabel
                  OpBranch %24
            %24 = OpLabel
                  OpBranch %25
            %25 = OpLabel
            %31 = OpPhi %5 %12 %24
                  OpStore %30 %31
                  OpReturn";
        let diff = "
              %23 = OpLabel
            - OpBranch %24
            + OpBranch %25
              %24 = OpLabel
            - OpBranch %25
            + OpUnreachable
              %25 = OpLabel
            - %31 = OpPhi %5 %12 %24 %12 %22
            + %31 = OpPhi %5 %12 %22 %12 %23";
        let case = Case::new(shader);
        case.then(from(22)).applies(from(23), diff);
        case.refuses(from(24), "does more than branch");
        let late_arm = case.then(crate::steps::ordering::MoveBlockDown { block_id: Id(23) });
        late_arm.refuses(from(22), "precede its dominator");
    }

    #[test]
    fn a_loop_with_a_convergent_operation_gains_no_continue() {
        let case = Case::new(IF_IN_LOOP);
        case.applies(from(27), "OpStore %35 %30\n- OpBranch %23\n+ OpBranch %24");
        case.is_fuzzed_by(&PASS);
        Case::new(&format!("{SUBGROUPS}{}", with_after(IF_IN_LOOP, "%31 =", VOTE))).refuses(from(27), "diverge");
    }
}
