//! Cuts to control flow.

use ir::{Block, Id, Inst, Instruction, Module, Op, Use};

use super::{Editor, Pass, Scope, Site};

/// A header branches straight to its merge block.
pub(super) const SKIP_CONSTRUCT: Pass = Pass {
    list: |module, scope| Site::all(blocks(module, scope).filter_map(|block| module.merge_inst(block))),
    cut: |editor, site| {
        let (header, target) = (editor.header_of(site.inst), editor.label(editor.merge_block(site.inst)?));
        editor.remove(site.inst);
        rewire(editor, header, Instruction::new(Op::Branch, target))
    },
    mostly_succeeds: false,
};

/// A loop's body runs exactly once, and what follows gets the values that a second iteration would have got.
pub(super) const RUN_ONCE: Pass = Pass {
    list: loops,
    cut: |editor, site| {
        let (header, merge) = (editor.header_of(site.inst), editor.merge_block(site.inst)?);
        let latch = editor.back_edge_block(header)?;
        let mut carried = Vec::new();
        for phi in editor.phis(header) {
            let &[next, _] = editor.phi_pairs(phi).iter().find(|[_, parent]| *parent == editor.label(latch))?;
            let is_after = |at: &Use| editor.block_of(at.inst).is_some_and(|block| editor.dominates(merge, block));
            carried.extend(editor.uses(editor.result(phi)?).filter(is_after).map(|at| (at, next)));
        }
        // A break that is not one arm of a conditional branch stays, for the verifier to judge.
        let stay = |exit: Block| Some((exit, editor.successors(exit).find(|&target| target != merge)?));
        let exits =
            editor.incoming(merge).filter(|&exit| exit != latch && editor.op(editor.terminator(exit)) != Op::Switch);
        let edges: Vec<(Block, Block)> = exits.filter_map(stay).chain([(latch, merge)]).collect();
        carried.into_iter().for_each(|(at, next)| editor.set_use(at, next));
        for (block, target) in
            edges.into_iter().map(|(block, target)| (block, editor.label(target))).collect::<Vec<_>>()
        {
            if let Some(merge) = editor.merge_inst(block).filter(|&inst| inst != site.inst) {
                editor.remove(merge);
            }
            rewire(editor, block, Instruction::new(Op::Branch, target));
        }
        editor.remove(site.inst);
        Some(())
    },
    mostly_succeeds: false,
};

/// The back edge goes to the merge block, so that the body runs at most once.
pub(super) const LOOP_TO_SELECTION: Pass = Pass {
    list: loops,
    cut: |editor, site| {
        let header = editor.header_of(site.inst);
        let merge = editor.label(editor.merge_block(site.inst)?);
        let latches: Vec<Block> = editor
            .incoming(header)
            .filter(|&source| editor.dominates(header, source) || !editor.is_reachable(source))
            .collect();
        if latches.contains(&header) {
            editor.remove(site.inst);
            return rewire(editor, header, Instruction::new(Op::Branch, merge));
        }
        if let Some(body) = editor.branch_target(header).map(|body| editor.label(body)) {
            let bool_type = editor.global(Op::TypeBool, Id::NONE, ())?;
            let never = editor.global(Op::ConstantFalse, bool_type, ())?;
            rewire(editor, header, Instruction::new(Op::BranchConditional, (never, merge, body)));
        }
        editor.replace(site.inst, Instruction::new(Op::SelectionMerge, (merge, 0)));
        latches.into_iter().try_for_each(|latch| rewire(editor, latch, Instruction::new(Op::Branch, merge)))
    },
    mostly_succeeds: false,
};

/// A conditional branch or a switch always takes one of its edges. The choice is the label.
pub(super) const FOLD_BRANCH: Pass = Pass {
    list: |module, scope| {
        let mut sites = Vec::new();
        for inst in scope.code_backwards(module).filter(|&inst| has_choice(module, inst)) {
            let block = module.block_of(inst).expect("a terminator is in a block");
            let mut targets: Vec<Block> = module.successors(block).collect();
            // What is in an arm is the likeliest reason why the construct could not be skipped.
            targets.sort_by_key(|&target| (module.merged_by(target).is_some(), target));
            targets.dedup();
            sites.extend(targets.into_iter().map(|target| Site { inst, choice: module.label(target).0 }));
        }
        sites
    },
    cut: |editor, site| {
        let block = editor.block_of(site.inst).filter(|_| has_choice(editor, site.inst))?;
        editor.successors(block).find(|&target| editor.label(target) == Id(site.choice))?;
        if let Some(merge) = editor.merge_inst(block).filter(|&merge| editor.op(merge) == Op::SelectionMerge) {
            editor.remove(merge);
        }
        rewire(editor, block, Instruction::new(Op::Branch, site.choice))
    },
    mostly_succeeds: false,
};

/// A switch loses the cases that go to one label, which is the choice.
pub(super) const DROP_CASE: Pass = Pass {
    list: |module, scope| {
        let switches = scope.code_backwards(module).filter(|&inst| module.op(inst) == Op::Switch);
        let cases = |inst| module.id_operands(inst).skip(2).map(move |(_, label)| Site { inst, choice: label.0 });
        switches.flat_map(cases).collect()
    },
    cut: |editor, site| {
        let mut switch = editor.instruction(site.inst);
        let case_words = editor.id_operands(site.inst).nth(2)?.0 - 1;
        let cases = editor.operands(site.inst)[2..].chunks(case_words).filter(|case| case.last() != Some(&site.choice));
        switch.operands.truncate(2);
        switch.operands.extend(cases.flatten().copied());
        let block = editor.block_of(site.inst)?;
        rewire(editor, block, switch)
    },
    mostly_succeeds: false,
};

pub(super) const DROP_UNREACHABLE: Pass = Pass {
    list: |module, scope| {
        let functions =
            scope.functions(module).filter(|&function| module.unreachable_blocks(function).next().is_some());
        Site::all(functions.map(|function| module.function_def(function)))
    },
    cut: |editor, site| {
        let function = editor.function_of(site.inst)?;
        editor.note_rewired(function);
        Some(())
    },
    mostly_succeeds: true,
};

/// A block is appended to its only predecessor.
pub(super) const JOIN_BLOCKS: Pass = Pass {
    list: |module, scope| {
        let joinable = blocks(module, scope).filter(|&block| block_to_join(module, block).is_some());
        Site::all(joinable.map(|block| module.label_inst(block)))
    },
    cut: |editor, site| {
        let second = editor.block_of(site.inst)?;
        let first = block_to_join(editor, second)?;
        for phi in editor.phis(second).collect::<Vec<_>>() {
            let (result, &[value, _parent]) = (editor.result(phi)?, editor.phi_pairs(phi).first()?);
            editor.replace_uses(result, value);
            editor.delete(phi);
        }
        let (label, loop_merge) = (editor.label(second), editor.merge_inst(first));
        editor.remove_annotations(label);
        editor.join_blocks(first, second);
        if let Some(merge) = loop_merge {
            let terminator = editor.terminator(first);
            editor.move_to(merge, ir::Place::Before(terminator));
        }
        Some(())
    },
    mostly_succeeds: true,
};

fn block_to_join(module: &Module, second: Block) -> Option<Block> {
    let first = module.only_incoming(second).filter(|&first| first != second && module.is_reachable(first))?;
    module.branch_target(first)?;
    let is_named = module.is_merge_or_continue(second);
    let clashes = match module.merge_inst(first) {
        Some(_) => is_named || module.merge_inst(second).is_some() || module.successors(second).next().is_none(),
        None => is_named && module.is_merge_or_continue(first),
    };
    (!clashes).then_some(first)
}

fn loops(module: &Module, scope: Scope) -> Vec<Site> {
    Site::all(scope.code_backwards(module).filter(|&inst| module.op(inst) == Op::LoopMerge))
}

fn has_choice(module: &Module, inst: Inst) -> bool {
    matches!(module.op(inst), Op::BranchConditional | Op::Switch)
}

fn blocks(module: &Module, scope: Scope) -> impl Iterator<Item = Block> {
    scope.functions(module).flat_map(|function| module.blocks(function))
}

fn rewire(editor: &mut Editor, block: Block, terminator: Instruction) -> Option<()> {
    let (old, function) = (editor.terminator(block), editor.block_function(block));
    // A new edge must not lead to a block that says it is never reached.
    if terminator.op == Op::Branch
        && let Some(target) = editor.block(Id(terminator.operands[0]))
        && let exit = editor.terminator(target)
        && editor.op(exit) == Op::Unreachable
        && !editor.is_reachable(target)
    {
        let ty = editor.return_type(function);
        let value = editor.plain_value(ty);
        editor.replace(exit, Instruction::new(if value.is_some() { Op::ReturnValue } else { Op::Return }, value));
    }
    editor.replace(old, terminator);
    editor.note_rewired(function);
    Some(())
}
