use crate::rules::branches::UNFIT_CONDITION;
use crate::steps::prelude::*;

message! {
    pub struct ReplaceOpSelectWithConditionalBranch {
        1 => select_id: Id,
        /// One of the two may be 0, for a side that goes straight to the select's block.
        2 => true_block_id: Fresh,
        3 => false_block_id: Fresh,
    }
}

/// The predecessor that can become the header of a selection which merges at the select, and the select's block.
fn header_and_merge(cx: &Context, select: Inst) -> Check<(Block, Block)> {
    let merge = cx.block_of(select).filter(|_| cx.previous(select).is_none());
    let merge = merge.or_refuse("the select is not first in its block")?;
    require(!cx.is_merge_or_continue(merge), "the block is a merge block or continue target")?;
    let header = cx.only_incoming(merge).or_refuse("the block does not have exactly one incoming edge")?;
    require(
        cx.branch_target(header).is_some() && !cx.is_loop_header(header),
        "the predecessor does not end in a plain OpBranch",
    )?;
    Ok((header, merge))
}

impl Transformation for ReplaceOpSelectWithConditionalBranch {
    const KIND: Kind =
        Kind::new::<Self>(74, "replace_opselect_with_conditional_branch", "Turns a select into a branch and a phi.");

    type Plan = (Inst, Block, Block);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let sides = [self.true_block_id, self.false_block_id];
        require(sides != [Fresh::default(); 2], "neither side has a block")?;
        cx.fresh_ids().claim_all(sides.into_iter().filter(|side| side.0 != Id::NONE))?;
        let select = cx.def_if(self.select_id, Op::Select).or_refuse("the id is not an OpSelect")?;
        let condition = cx.condition(select);
        require(cx.ty_of(condition) == Type::Bool, "the condition is not a scalar")?;
        let (header, merge) = header_and_merge(cx, select)?;
        require(!cx.is_laid_out_after(condition, header), "the condition is defined after the predecessor")?;
        hazards.when(cx.may_run(merge) && cx.may_run(header) && cx.is_unfit_to_branch_on(condition), UNFIT_CONDITION);
        if !cx.op_of(condition).is_constant() {
            cx.check_may_part(select, hazards);
        }
        Ok((select, header, merge))
    }

    fn apply(&self, (select, header, merge): Self::Plan, cx: &mut Context) {
        let (merge_label, sides) = (cx.label(merge), [self.true_block_id.0.given(), self.false_block_id.0.given()]);
        for label in sides.into_iter().flatten() {
            let side = cx.module.add_block(BlockPlace::Before(merge), label);
            cx.append_branch(side, merge_label);
        }
        let (condition, [if_true, if_false]) = (cx.condition(select), cx.choices(select));
        cx.end_with_selection(header, merge_label, condition, sides.map(|side| side.unwrap_or(merge_label)));
        let [on_true, on_false] = sides.map(|side| side.unwrap_or(cx.label(header)));
        let ty = cx.result_type(select).unwrap_or_default();
        cx.module
            .replace(select, Instruction::value(Op::Phi, ty, self.select_id, [if_true, on_true, if_false, on_false]));
    }
}

fn try_select(fz: &mut Fuzzer, select: Inst) -> Option<()> {
    let condition = fz.condition(select);
    (fz.ty_of(condition) == Type::Bool && !(fz.inst_may_run(select) && fz.is_unfit_to_branch_on(condition)))
        .then_some(())?;
    if header_and_merge(fz, select).is_err() {
        fz.split_before(select)?;
    }
    let (true_block_id, false_block_id) = match fz.below(4) {
        0 => (fz.fresh_id(), Fresh::default()),
        1 => (Fresh::default(), fz.fresh_id()),
        _ => (fz.fresh_id(), fz.fresh_id()),
    };
    fz.apply(ReplaceOpSelectWithConditionalBranch { select_id: fz.result(select)?, true_block_id, false_block_id })
}

pub(super) const PASS: Pass = Pass {
    name: "select-to-branch",
    makes: &[&ReplaceOpSelectWithConditionalBranch::KIND],
    rate: 20..=90,
    follow_ups: &[],
    run: |fz, chance| fz.for_each_instruction(chance, |op| op == Op::Select, try_select),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn selecting(condition: &str) -> String {
        CHAIN.replace("OpIAdd %5 %31 %11", &format!("OpSelect %5 {condition} %12 %31"))
    }

    fn branch(select: u32, on_true: u32, on_false: u32) -> ReplaceOpSelectWithConditionalBranch {
        let (true_block_id, false_block_id) = (fresh(on_true), fresh(on_false));
        ReplaceOpSelectWithConditionalBranch { select_id: Id(select), true_block_id, false_block_id }
    }

    example!(ReplaceOpSelectWithConditionalBranch, Case::new(&selecting("%8")).example(branch(32, 50, 51)));

    #[test]
    fn either_side_may_be_left_out() {
        let case = Case::new(&selecting("%8"));
        let both = "
            + OpSelectionMerge %21 None
            + OpBranchConditional %8 %50 %51
            + %50 = OpLabel
            + OpBranch %21
            + %51 = OpLabel
              OpBranch %21
              %21 = OpLabel
            - %32 = OpSelect %5 %8 %12 %31
            + %32 = OpPhi %5 %12 %50 %31 %51";
        case.applies(branch(32, 50, 51), both);
        let only_false = "
            + OpSelectionMerge %21 None
            + OpBranchConditional %8 %21 %51
            + %51 = OpLabel
              OpBranch %21
              %21 = OpLabel
            - %32 = OpSelect %5 %8 %12 %31
            + %32 = OpPhi %5 %12 %20 %31 %51";
        case.applies(branch(32, 0, 51), only_false);
        case.refuses(branch(32, 0, 0), "neither side");
        case.refuses(branch(32, 50, 50), "given twice");
        case.refuses(branch(31, 50, 51), "not an OpSelect");
    }

    #[test]
    fn a_continue_target_does_not_become_a_merge_block() {
        let case = Case::new(&LOOP.replace("OpPhi %5 %34 %23", "OpSelect %5 %31 %34 %12"));
        case.refuses(branch(32, 50, 51), "continue target");
        case.is_fuzzed_by(&PASS);
        Case::new(&LOOP.replace("OpCopyObject %5 %32", "OpSelect %5 %8 %32 %12"))
            .refuses(branch(33, 50, 51), "not first");
    }

    #[test]
    fn a_select_may_have_a_condition_that_a_branch_may_not() {
        Case::new(&selecting("%8")).irrelevant(&[8]).warns(branch(32, 50, 51), "irrelevant");
        let undefined = format!("%40 = OpUndef %4{}", selecting("%40").replace("%12 %31", "%11 %11"));
        Case::new(&undefined).warns(branch(32, 50, 51), "may be undefined");
    }
}
