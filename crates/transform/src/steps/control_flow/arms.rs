//! The two straight arms of an if/else, and whether they can run one after the other.

use crate::rules::effects::is_pure;
use crate::steps::prelude::*;

pub struct Arms {
    pub header: Block,
    pub condition: Id,
    /// The blocks of the true arm and of the false arm, in the order in which they run. Either may have none.
    pub blocks: [Vec<Block>; 2],
    /// The first block that both arms reach. It may come before the merge block.
    pub join: Block,
}

/// Whether an instruction of an arm keeps a test of the condition to itself.
pub(super) fn is_guarded(op: Op) -> bool {
    !is_pure(op) && op != Op::Phi && !op.is_terminator()
}

impl Arms {
    pub(super) fn find(cx: &Context, header: Block, hazards: &mut Hazards) -> Check<Arms> {
        let branch = cx.terminator(header);
        let selection = cx.selection_merge(header).filter(|_| cx.op(branch) == Op::BranchConditional);
        let selection = selection.or_refuse("the block heads no if/else")?;
        let (condition, [on_true, on_false]) = (cx.condition(branch), cx.choices(branch));
        require(!cx.is_irrelevant(condition), "the condition is irrelevant")?;
        let merge = cx.merge_block(selection).filter(|&merge| cx.dominates(header, merge));
        let merge = merge.or_refuse("the merge block is unreachable")?;

        // Following both sides first spares most refusals the post-dominators.
        let [mut true_arm, mut false_arm] =
            [cx.labelled(on_true)?, cx.labelled(on_false)?].map(|first| straight_run(cx, selection, first));
        let shared = true_arm.iter().rev().zip(false_arm.iter().rev()).take_while(|(a, b)| a == b).count();
        require(shared > 0, "an arm does not lead straight to the other's end")?;
        let join = true_arm[true_arm.len() - shared];
        true_arm.truncate(true_arm.len() - shared);
        false_arm.truncate(false_arm.len() - shared);
        let arms = Arms { header, condition, blocks: [true_arm, false_arm], join };

        for &block in arms.blocks.iter().flatten() {
            require(!cx.is_dead(block) || cx.is_dead(header), "an arm is dead")?;
            cx.body(block).try_for_each(|inst| check_instruction(cx, inst, cx.may_run(header), hazards))?;
        }
        require(cx.post_dominates(merge, header), "the merge block does not post-dominate the header")?;
        if join != merge {
            require(cx.nesting(join).construct == Some(selection), "the arms leave the selection")?;
            let needs_no_selection = |source| {
                let is_fine = |target| target == merge || cx.is_break_or_continue(source, target);
                !cx.is_structurally_reachable(source)
                    || cx.merge_inst(source).is_none() && cx.successors(source).all(is_fine)
            };
            require(cx.incoming(merge).all(needs_no_selection), "a break would lose its selection")?;
        }
        require(
            arms.are_empty() || cx.phis(join).all(|phi| cx.phi_pairs(phi).len() == 2),
            "a phi has parents other than the two arms",
        )?;
        require(
            cx.incoming(merge).all(|source| cx.is_reachable(source)) || !cx.reconverges_maximally(),
            "maximal reconvergence forbids a plain block with several predecessors",
        )?;
        Ok(arms)
    }

    /// Whether the header names one block twice.
    pub(super) fn are_empty(&self) -> bool {
        self.blocks.iter().all(Vec::is_empty)
    }

    pub(super) fn guarded<'a>(&'a self, cx: &'a Context) -> impl Iterator<Item = Inst> + 'a {
        self.blocks.iter().flatten().flat_map(|&block| cx.body(block)).filter(|&inst| is_guarded(cx.op(inst)))
    }
}

/// `first` and the blocks that follow it, up to the first that is outside the selection or does more than branch.
fn straight_run(cx: &Context, selection: Inst, first: Block) -> Vec<Block> {
    let next = |&block: &Block| {
        cx.branch_target(block)
            .filter(|_| cx.merge_inst(block).is_none() && cx.nesting(block).construct == Some(selection))
    };
    std::iter::successors(Some(first), next).collect()
}

fn check_instruction(cx: &Context, inst: Inst, may_run: bool, hazards: &mut Hazards) -> Check {
    let (op, result) = (cx.op(inst), cx.result(inst).unwrap_or_default());
    require(!cx.facts.has_registered_part(result), "a result of an arm has a synonym")?;
    if !is_guarded(op) {
        cx.check_may_run_apart(is_pure(op).then_some(inst), hazards);
        // A clamp keeps an index in range only if that is defined, which a placeholder need not be.
        let is_clamped = matches!(
            op,
            Op::AccessChain | Op::InBoundsAccessChain | Op::VectorExtractDynamic | Op::VectorInsertDynamic
        ) && cx.ids(inst)[1..].iter().any(|&index| cx.op_of(index) == Op::Select);
        hazards.when(
            may_run && is_pure(op) && (is_clamped || cx.may_trap(inst)),
            "an instruction that can have undefined behaviour runs where it did not",
        );
        return Ok(());
    }
    require(
        !matches!(op, Op::ControlBarrier | Op::MemoryBarrier | Op::NamedBarrierInitialize | Op::MemoryNamedBarrier),
        "an arm holds a barrier",
    )?;
    match cx.value_type(result) {
        Some(ty) => {
            require(cx.op_of(ty) != Op::TypeSampledImage, "an arm makes a sampled image")?;
            cx.check_phi_type(ty, hazards)?;
            cx.require_decorations_suit_any_opcode(result)?;
            hazards
                .when(may_run && cx.needs_decorations(result, true), "an instruction loses decorations that it needs");
            Ok(())
        }
        None => require(result == Id::NONE || !cx.is_mentioned(result), "something refers to a void result"),
    }
}
