use crate::rules::branches::declared_by;
use crate::steps::prelude::*;

message! {
    pub struct MoveBlockDown {
        1 => block_id: Id,
    }
}

impl Transformation for MoveBlockDown {
    const KIND: Kind = Kind::new::<Self>(1, "move_block_down", "Exchanges a block with the one laid out after it.");

    type Plan = [Block; 2];

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let block = cx.labelled(self.block_id)?;
        require(cx.is_reachable(block), "the block is unreachable")?;
        let next =
            cx.next_block(block).filter(|_| !cx.is_entry_block(block)).or_refuse("the block is first or last")?;
        require(!cx.dominates(block, next), "the block dominates the next")?;
        if !cx.is_reachable(next) {
            let is_result = |id: Id| id != self.block_id && cx.defining_block(id) == Some(block);
            let mut operands =
                cx.body(next).filter(|&inst| cx.op(inst) != Op::Phi).flat_map(|inst| cx.id_operands(inst));
            require(!operands.any(|(_, id)| is_result(id)), "the next block uses a result of the block")?;
            hazards.when(
                declared_by(cx, cx.merge_inst(block)).contains(&Some(next)),
                "a header comes after its own merge block or continue target",
            );
        }
        Ok([block, next])
    }

    fn apply(&self, [block, next]: Self::Plan, cx: &mut Context) {
        cx.module.move_block(block, BlockPlace::After(next));
    }
}

/// Keeps one block from taking a whole sweep's steps.
const MAX_MOVES: usize = 12;

pub(super) const PASS: Pass = Pass {
    name: "permute-blocks",
    makes: &[&MoveBlockDown::KIND],
    rate: 20..=50,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_block(chance, |fz, block| {
            (0..MAX_MOVES).try_for_each(|_| fz.apply(MoveBlockDown { block_id: fz.label(block) }))
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    /// %27 and %29 are unreachable.
    const SHADER: &str = "
        %20 = OpLabel
              OpSelectionMerge %23 None
              OpBranchConditional %8 %21 %22
        %21 = OpLabel
              OpBranch %23
        %22 = OpLabel
              OpBranch %23
        %23 = OpLabel
        %28 = OpPhi %5 %11 %21 %12 %22
              OpBranch %24
        %24 = OpLabel
              OpSelectionMerge %27 None
              OpBranchConditional %8 %25 %25
        %27 = OpLabel
              OpUnreachable
        %25 = OpLabel
        %26 = OpIAdd %5 %11 %11
              Keep %26 %28
              OpReturn
        %29 = OpLabel
        %30 = OpIAdd %5 %26 %11
              OpReturn";

    fn sink(block: u32) -> MoveBlockDown {
        MoveBlockDown { block_id: Id(block) }
    }

    example!(MoveBlockDown, Case::new(crate::testing::flow::DIAMOND).example(sink(21)));

    #[test]
    fn a_block_sinks_past_what_it_does_not_dominate() {
        let diff = "- %21 = OpLabel\n- OpBranch %23\n%22 = OpLabel\nOpBranch %23\n+ %21 = OpLabel\n+ OpBranch %23";
        Case::new(SHADER).applies(sink(21), diff).then(sink(21));
        Case::new(&SHADER.replace("%5 %26", "%5 %11")).then(sink(25)).refuses(sink(25), "first or last");
    }

    #[test]
    fn refusals() {
        let case = Case::new(SHADER);
        case.refuses(sink(26), "not a block");
        case.refuses(sink(20), "first or last");
        case.refuses(sink(23), "dominates");
        case.refuses(sink(27), "unreachable");
        case.refuses(sink(25), "uses a result");
    }

    #[test]
    fn a_header_stays_ahead_of_its_unreachable_merge_block() {
        Case::new(SHADER).warns(sink(24), "its own merge block");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
