//! Unusual orders of blocks.
//!
//! A block must only follow those that dominate it. Any search from the first block gives such an order, since it
//! comes to each along a path of blocks that it has placed.

use std::collections::VecDeque;
use std::ops::Range;

use ir::binary::{RawInstruction, instructions};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Construct;
use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    Breadth,
    FirstTarget,
    LastTarget,
}

pub(super) const ORDERS: [(Construct, Order); 3] = [
    ("blocks by breadth", Order::Breadth),
    ("blocks by their first targets", Order::FirstTarget),
    ("blocks by their last targets", Order::LastTarget),
];

struct Block {
    label: u32,
    words: Range<usize>,
    targets: Vec<u32>,
}

/// Gives the finished module the order that was chosen for it.
pub(crate) fn reorder(g: &Generator, words: Vec<u32>) -> Vec<u32> {
    let Some(order) = g.control.order else { return words };
    let (mut reordered, mut blocks) = (words.clone(), Vec::<Block>::new());
    // The 64-bit integer types, and their values.
    let mut wide = FxHashSet::default();
    for RawInstruction { op, ty, result, operands, offset } in instructions(&words) {
        if matches!((op, operands), (Op::TypeInt, [64, ..])) || wide.contains(&ty) {
            wide.insert(result);
        }
        if let Some(last) = blocks.last_mut() {
            last.words.end = offset;
            match (op, operands) {
                (Op::Branch, &[target]) => last.targets.push(target),
                (Op::BranchConditional, &[_, yes, no, ..]) => last.targets.extend([yes, no]),
                (Op::Switch, &[selector, ref targets @ ..]) => {
                    last.targets.extend(targets.iter().step_by(2 + usize::from(wide.contains(&Id(selector)))))
                }
                _ => {}
            }
        }
        if op == Op::Label {
            blocks.push(Block { label: result.0, words: offset..offset, targets: Vec::new() });
        } else if op == Op::FunctionEnd {
            let placed = search(&blocks, order).flat_map(|block| &words[block.words.clone()]);
            reordered.splice(blocks[0].words.start..offset, placed.copied());
            blocks.clear();
        }
    }
    reordered
}

/// Those that it does not reach come last.
fn search(blocks: &[Block], order: Order) -> impl Iterator<Item = &Block> {
    let mut unplaced: FxHashMap<u32, &Block> = blocks.iter().map(|block| (block.label, block)).collect();
    let (mut placed, mut next) = (Vec::new(), VecDeque::from([blocks[0].label]));
    while let Some(label) = next.pop_front() {
        let Some(block) = unplaced.remove(&label) else { continue };
        placed.push(block);
        match order {
            Order::Breadth => next.extend(&block.targets),
            Order::FirstTarget => block.targets.iter().rev().for_each(|&target| next.push_front(target)),
            Order::LastTarget => block.targets.iter().for_each(|&target| next.push_front(target)),
        }
    }
    placed.into_iter().chain(blocks.iter().filter(move |block| unplaced.contains_key(&block.label)))
}
