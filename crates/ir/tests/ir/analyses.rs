//! Dominance and availability against their definitions, on random graphs and after random edits.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use spirv_morph_ir::{Block, BlockPlace, Id, Instruction, Module, Op, Use, Version, text};

/// For each block, the positions of its successors. The graph need be neither structured nor connected.
fn graphs() -> impl Strategy<Value = Vec<Vec<usize>>> {
    (2..12usize).prop_flat_map(|count| prop::collection::vec(prop::collection::vec(1..count, 0..4), count))
}

/// Most edges are short, as in real code, so that an edit leaves most of each tree alone.
fn long_graphs() -> impl Strategy<Value = Vec<Vec<usize>>> {
    const COUNT: usize = 90;
    let hop = prop_oneof![12 => 1..4isize, 1 => -3..1isize];
    let hops = prop_oneof![60 => prop::collection::vec(hop, 1..3), 1 => Just(Vec::new())];
    prop::collection::vec(hops, COUNT).prop_map(|blocks| {
        let targets = |(from, hops): (usize, Vec<isize>)| {
            let targets = hops.into_iter().map(|hop| from.saturating_add_signed(hop).max(1));
            targets.filter(|&to| to < COUNT).collect()
        };
        blocks.into_iter().enumerate().map(targets).collect()
    })
}

/// Makes one of six edits to the block at `position`, with targets near it.
fn edit_near(module: &mut Module, position: usize, (kind, a, b): (u8, usize, usize), fresh: Id) {
    let blocks: Vec<Block> = module.all_blocks().collect();
    let block = blocks[position.min(blocks.len() - 1)];
    let [a, b] = [a, b].map(|hop| module.label(blocks[(position + hop).saturating_sub(1).clamp(1, blocks.len() - 1)]));
    let exit = module.terminator(block);
    let fork = |first: Id, second: Id| Instruction::new(Op::Switch, (Id(4), first, 1u32, second));
    match kind {
        0 => _ = module.split_block(exit, fresh),
        1 => {
            let is_joinable = |&next: &Block| next != block && module.only_incoming(next).is_some();
            if let Some(next) = module.branch_target(block).filter(is_joinable) {
                module.join_blocks(block, next);
            }
        }
        2 => module.replace(exit, Instruction::new(Op::Branch, a)),
        3 => module.replace(exit, fork(a, b)),
        4 => {
            module.replace(exit, fork(a, fresh));
            let new = module.add_block(BlockPlace::After(block), fresh);
            module.append(new, Instruction::new(Op::Branch, b));
        }
        _ => {
            module.remove(exit);
            module.append(block, if a == b { Instruction::new(Op::Return, ()) } else { fork(a, b) });
        }
    }
}

/// Each block defines two values.
fn module_of(graph: &[Vec<usize>]) -> Module {
    let mut source = String::from(
        "OpCapability Linkage\nOpMemoryModel Logical GLSL450\n%1 = OpTypeVoid\n%2 = OpTypeFunction %1\n\
         %3 = OpTypeInt 32 0\n%4 = OpConstant %3 0\n%5 = OpFunction %1 None %2\n",
    );
    for (position, successors) in graph.iter().enumerate() {
        let label = 100 + 3 * position;
        writeln!(
            source,
            "%{label} = OpLabel\n%{} = OpCopyObject %3 %4\n%{} = OpCopyObject %3 %4",
            label + 1,
            label + 2
        )
        .unwrap();
        let targets: Vec<_> = successors.iter().map(|successor| format!("%{}", 100 + 3 * successor)).collect();
        match &targets[..] {
            [] => writeln!(source, "OpReturn"),
            [only] => writeln!(source, "OpBranch {only}"),
            [first, second] => writeln!(source, "OpSwitch %4 {first} 1 {second}"),
            [first, second, third, ..] => writeln!(source, "OpSwitch %4 {first} 1 {second} 2 {third}"),
        }
        .unwrap();
    }
    Module::from_words(&text::assemble(&(source + "OpFunctionEnd"), Version::V1_3).unwrap()).unwrap()
}

/// Whether some path from the entry leads to `goal` without passing `avoided`.
fn reaches(module: &Module, goal: Block, avoided: Option<Block>) -> bool {
    let (mut seen, mut pending) = (Vec::new(), vec![module.all_blocks().next().unwrap()]);
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && !seen.contains(&block) {
            seen.push(block);
            pending.extend(module.successors(block));
        }
    }
    seen.contains(&goal)
}

fn assert_definitions_hold(module: &Module) {
    let dominates = |a, b| reaches(module, b, None) && !reaches(module, b, Some(a));
    for b in module.all_blocks() {
        assert_eq!(module.is_reachable(b), reaches(module, b, None));
        for a in module.all_blocks().filter(|&a| a != b || module.is_reachable(b)) {
            assert_eq!(module.dominates(a, b), dominates(a, b), "{} over {}", module.label(a), module.label(b));
            for (defined_at, value) in module.body(a).filter_map(|inst| module.result(inst)).enumerate() {
                for (used_at, site) in module.body(b).enumerate() {
                    let is_available = dominates(a, b) && (a != b || defined_at < used_at);
                    assert_eq!(module.is_available_before(value, site), is_available, "{value} in {}", module.label(b));
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn repaired_trees_match_fresh_ones(
        graph in long_graphs(),
        rounds in prop::collection::vec((0..90usize, prop::collection::vec((0..6u8, 0..5usize, 0..5usize), 1..4)), 12),
    ) {
        let mut module = module_of(&graph);
        prop_assert_eq!(module.audit(), Ok(()));
        for (position, edits) in rounds {
            for (offset, edit) in edits.into_iter().enumerate() {
                let fresh = Id(module.bound());
                edit_near(&mut module, position + offset, edit, fresh);
            }
            prop_assert_eq!(module.audit(), Ok(()));
        }
    }

    #[test]
    fn dominance_and_availability_match_their_definitions(graph in graphs(), edits in any::<[(bool, u8, u8); 4]>()) {
        let mut module = module_of(&graph);
        assert_definitions_hold(&module);
        for ((splits, first, second), fresh) in edits.into_iter().zip(200..) {
            let blocks: Vec<Block> = module.all_blocks().collect();
            let block = blocks[usize::from(first) % blocks.len()];
            let exit = module.terminator(block);
            if splits {
                let site = module.body(block).nth(usize::from(second) % 3).unwrap_or(exit);
                module.split_block(site, Id(fresh));
            } else if module.op(exit) != Op::Return {
                let target = module.label(blocks[1 + usize::from(second) % (blocks.len() - 1)]);
                module.set_use(Use { inst: exit, index: usize::from(module.op(exit) == Op::Switch) }, target);
            }
            assert_definitions_hold(&module);
        }
    }
}
