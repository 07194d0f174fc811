use ir::DominatorTree;
use spirv::ExecutionModel;

use crate::steps::prelude::*;

message! {
    pub struct ReplaceBranchFromDeadBlockWithExit {
        /// The block's label, or any id that it defines.
        1 => block_id: Id,
        2 => opcode: Opcode,
        /// Only for `OpReturnValue`.
        3 => return_value_id: Id,
    }
}

/// The successor that a dead block could do without.
fn dispensable_successor(cx: &Context, block: Block) -> Check<Block> {
    require(cx.is_dead(block), "the block is not dead")?;
    let successor = cx.branch_target(block).or_refuse("the block does not end in OpBranch")?;
    require(!cx.is_loop_header(block), "the block is a loop header")?;
    require(cx.only_incoming(successor).is_none(), "the successor has no other incoming edge")?;
    require(!cx.is_in_any_continue_construct(block), "the block is in a continue construct")?;
    Ok(successor)
}

/// The reachable predecessors of `successor` other than `block`, without back edges.
fn other_ways_in(cx: &Context, block: Block, successor: Block) -> impl Iterator<Item = Block> {
    let is_way_in = move |&source: &Block| cx.is_reachable(source) && !cx.dominates(successor, source);
    cx.incoming(successor).filter(move |&source| source != block).filter(is_way_in)
}

/// Refuses if, without the edge that leaves `block`, some block would stand ahead of its dominator or
/// some phi would take a value from a block that has become unreachable. Blocks may otherwise become unreachable.
fn check_dominance_without_edge(cx: &Context, block: Block, successor: Block) -> Check {
    let function = cx.block_function(block);
    cx.require_no_phi_of_unreachable_value(function)?;
    let dominator = cx.immediate_dominator(successor);
    if !cx.is_reachable(block) || other_ways_in(cx, block, successor).any(|source| Some(source) == dominator) {
        return Ok(());
    }
    let blocks: Vec<Block> = cx.blocks(function).collect();
    let place = |block| blocks.partition_point(|&other| cx.block_rank(other) < cx.block_rank(block)) as u32;
    let tree = DominatorTree::new(blocks.len(), 0, |source, targets| {
        let source = blocks[source as usize];
        targets.extend(cx.successors(source).filter(|_| source != block).map(place));
    });
    let feeds_reachable_phi = |at: Use| {
        cx.op(at.inst) == Op::Phi
            && cx.block_of(at.inst).is_some_and(|home| tree.is_reachable(place(home)))
            && cx.defining_block(cx.paired_value(at)).is_some()
    };
    (0..).zip(&blocks).try_for_each(|(node, &block)| match tree.immediate_dominator(node) {
        Some(dominator) => require(dominator < node, "a block would stand ahead of its dominator"),
        None => require(
            node == 0 || !cx.uses(cx.label(block)).any(feeds_reachable_phi),
            "a phi would take a value from an unreachable block",
        ),
    })
}

impl Transformation for ReplaceBranchFromDeadBlockWithExit {
    const KIND: Kind = Kind::new::<Self>(
        82,
        "replace_branch_from_dead_block_with_exit",
        "Makes a dead block leave the function instead of branching on.",
    );

    type Plan = (Block, Block, Instruction);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let block = cx.defining_block(self.block_id).or_refuse("the id is not in a block")?;
        let successor = dispensable_successor(cx, block)?;
        let (op, function) = (self.opcode.op(), cx.block_function(block));
        let returns = cx.return_type(function);
        match op {
            Op::Unreachable => {}
            Op::Kill => {
                require(cx.all_stages_are(ExecutionModel::Fragment), "only a fragment shader may hold OpKill")?;
                hazards.when(!cx.has_capability(Capability::Shader), "OpKill needs the capability Shader");
            }
            Op::Return => require(cx.ty(returns) == Type::Void, "the function returns a value")?,
            Op::ReturnValue => {
                let ty = cx.operand_type(self.return_value_id, cx.terminator(block))?;
                require(ty == returns, "the value does not have the function's return type")?;
                cx.check_static_use(self.return_value_id, function, hazards)?;
            }
            _ => return Err(Refusal("the opcode is not an exit")),
        }
        check_dominance_without_edge(cx, block, successor)?;
        Ok((block, successor, Instruction::new(op, (op == Op::ReturnValue).then_some(self.return_value_id))))
    }

    fn apply(&self, (block, successor, exit): Self::Plan, cx: &mut Context) {
        cx.module.replace(cx.terminator(block), exit);
        cx.remove_phi_parent(successor, cx.label(block));
    }
}

fn try_block(fz: &mut Fuzzer, block: Block) -> Option<()> {
    let successor = dispensable_successor(fz, block).ok()?;
    // Hardly any step applies to unreachable code, so none is made.
    other_ways_in(fz, block, successor).next()?;
    let returns = fz.return_type(fz.block_function(block));
    let (op, return_value_id) = match fz.below(3) {
        0 => (Op::Unreachable, Id::NONE),
        1 if fz.all_stages_are(ExecutionModel::Fragment) => (Op::Kill, Id::NONE),
        _ if fz.ty(returns) == Type::Void => (Op::Return, Id::NONE),
        _ => (Op::ReturnValue, fz.need_zero(returns, Irrelevant)?),
    };
    fz.apply(ReplaceBranchFromDeadBlockWithExit { block_id: fz.label(block), opcode: op.into(), return_value_id })
}

pub(super) const PASS: Pass = Pass {
    name: "dead-block-exits",
    makes: &[&ReplaceBranchFromDeadBlockWithExit::KIND],
    rate: 35..=90,
    follow_ups: &["replace-irrelevant-ids"],
    run: |fz, chance| fz.for_each_block(chance, try_block),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn dead_else() -> String {
        DIAMOND.replace("Conditional %32", "Conditional %8")
    }

    fn exit(block: u32, op: Op, value: u32) -> ReplaceBranchFromDeadBlockWithExit {
        ReplaceBranchFromDeadBlockWithExit { block_id: Id(block), opcode: op.into(), return_value_id: Id(value) }
    }

    example!(ReplaceBranchFromDeadBlockWithExit, Case::new(&dead_else()).dead(&[22]).example(exit(22, Op::Return, 0)));

    #[test]
    fn the_successor_loses_a_parent() {
        let diff = "
            - OpBranch %23
            + OpReturn
              %23 = OpLabel
            - %35 = OpPhi %5 %33 %21 %34 %22
            + %35 = OpPhi %5 %33 %21";
        let case = Case::new(&dead_else()).dead(&[22]);
        case.applies(exit(22, Op::Return, 0), diff);
        case.applies(exit(34, Op::Unreachable, 99), &diff.replace("OpReturn", "OpUnreachable"));
        case.refuses(exit(21, Op::Return, 0), "not dead");
        case.refuses(exit(22, Op::Kill, 0), "fragment shader");
        case.refuses(exit(22, Op::ReturnValue, 10), "return type");
        case.refuses(exit(22, Op::ReturnValue, 1), "not an available value");
        case.refuses(exit(22, Op::Nop, 0), "not an exit");
        let without_race =
            dead_else().replace("OpLoad %5 %30", "OpCopyObject %5 %12").replace("OpStore %30 %35", "Keep %35");
        Case::with(Stage::Fragment, Version::V1_3, &without_race).dead(&[22]).then(exit(22, Op::Kill, 0));
    }

    #[test]
    fn a_function_with_a_result_returns_one() {
        let callee = "%40 = OpTypeFunction %5\n%41 = OpLabel\n%43 = OpFunctionCall %5 %42\nKeep %43\nOpReturn\n%42 = OpFunction %5 None %40";
        let case = Case::new(&format!("{callee}{}Value %35", dead_else())).dead(&[22]);
        case.then(exit(22, Op::ReturnValue, 34));
        case.refuses(exit(22, Op::ReturnValue, 33), "not an available value");
        case.refuses(exit(22, Op::Return, 0), "returns a value");
        case.is_fuzzed_by(&PASS);
    }

    #[test]
    fn loops_keep_their_shape() {
        let case = Case::new(&LOOP.replace("%31 %22 %25", "%9 %22 %25")).dead(&[22, 23, 24]);
        case.refuses(exit(22, Op::Return, 0), "no other incoming edge");
        case.refuses(exit(24, Op::Return, 0), "continue construct");
        let endless = LOOP.replace("OpBranchConditional %31 %22 %25", "OpBranch %22").replace("%35 %30", "%35 %10");
        Case::new(&endless).dead(&[21]).refuses(exit(21, Op::Return, 0), "loop header");
    }

    #[test]
    fn no_block_comes_to_stand_ahead_of_its_dominator() {
        let merge_first = "
            %20 = OpLabel
                  OpSelectionMerge %23 None
                  OpBranchConditional %8 %21 %22
            %23 = OpLabel
                  OpReturn
            %21 = OpLabel
                  OpBranch %23
            %22 = OpLabel
                  OpBranch %23";
        Case::new(merge_first).dead(&[22]).refuses(exit(22, Op::Return, 0), "ahead of its dominator");
    }
}
