//! Analyses of control flow and calls. Each is computed for one function when first asked for, and
//! the editor's notices below keep it current, or mark the blocks around which it is to be repaired.

mod audit;
mod availability;
mod calls;
mod dominator_tree;
mod flow;
mod graphs;
mod kept;
mod nesting;

use std::sync::OnceLock;

use smallvec::SmallVec;

use crate::{Block, Function, Inst, Module, Op};
pub(crate) use calls::CallGraphCache;
pub use calls::FunctionSummary;
pub use dominator_tree::DominatorTree;
use kept::Kept;
pub use nesting::Nesting;
use nesting::Standings;

#[derive(Clone, Default)]
pub(crate) struct FunctionAnalyses {
    dominators: Kept<DominatorTree>,
    post_dominators: Kept<DominatorTree>,
    nesting: Kept<Standings>,
    summary: OnceLock<FunctionSummary>,
}

/// Which analyses an edit has not kept current by itself.
#[derive(Clone, Copy)]
struct Stale {
    dominators: bool,
    post_dominators: bool,
    nesting: bool,
}

impl Stale {
    const ALL: Stale = Stale { dominators: true, post_dominators: true, nesting: true };
    const NESTING: Stale = Stale { dominators: false, post_dominators: false, nesting: true };
}

type Blocks = SmallVec<[Block; 8]>;

impl Module {
    #[inline]
    fn analyses(&self, function: Function) -> &FunctionAnalyses {
        &self.functions[function.index()].analyses
    }

    #[inline]
    fn analyses_mut(&mut self, function: Function) -> &mut FunctionAnalyses {
        &mut self.functions[function.index()].analyses
    }

    #[inline]
    fn node(&self, block: Block) -> u32 {
        self.blocks[block.index()].node
    }

    #[inline]
    pub(crate) fn note_content_changed(&mut self, function: Function) {
        self.analyses_mut(function).summary.take();
    }

    #[inline(always)]
    pub(crate) fn note_content_added(&mut self, function: Function, inst: Inst) {
        if self.analyses_mut(function).summary.get_mut().is_some() {
            self.extend_summary(function, inst);
        }
    }

    /// The block that has this node number now, if any does.
    #[inline]
    fn block_at(&self, function: Function, node: u32) -> Option<Block> {
        let block = self.functions[function.index()].nodes[node as usize];
        let is_current = self.block_exists(block) && self.block_function(block) == function && self.node(block) == node;
        is_current.then_some(block)
    }

    /// Marks these blocks, as far as they are the function's. They are listed only if an analysis needs them.
    #[inline]
    fn touch(&mut self, function: Function, stale: Stale, list: impl FnOnce(&Module) -> Blocks) {
        let analyses = self.analyses_mut(function);
        let stale = Stale {
            dominators: stale.dominators && analyses.dominators.is_kept(),
            post_dominators: stale.post_dominators && analyses.post_dominators.is_kept(),
            nesting: stale.nesting && analyses.nesting.is_kept(),
        };
        if stale.dominators || stale.post_dominators || stale.nesting {
            self.touch_listed(function, stale, &list(self));
        }
    }

    fn touch_listed(&mut self, function: Function, stale: Stale, blocks: &[Block]) {
        let own = blocks.iter().filter(|&&block| self.block_function(block) == function);
        let nodes: SmallVec<[u32; 8]> = own.map(|&block| self.node(block)).collect();
        let count = self.functions[function.index()].nodes.len();
        let analyses = self.analyses_mut(function);
        if stale.dominators {
            analyses.dominators.touch(&nodes, count);
        }
        if stale.post_dominators {
            analyses.post_dominators.touch(&nodes, count);
        }
        if stale.nesting {
            analyses.nesting.touch(&nodes, count);
        }
    }

    /// The blocks that a terminator or a merge instruction names.
    fn named_blocks(&self, inst: Inst) -> impl Iterator<Item = Block> {
        self.id_operands(inst).filter_map(|(_, id)| self.block(id))
    }

    /// The blocks whose terminator or merge instruction names this one.
    fn naming_blocks(&self, block: Block) -> impl Iterator<Item = Block> {
        self.users(self.label(block)).filter(|&inst| self.op(inst) != Op::Phi).filter_map(|inst| self.block_of(inst))
    }

    /// A merge instruction has come to the block, or is leaving it.
    pub(crate) fn note_merge_changed(&mut self, block: Block, merge: Inst) {
        self.touch(self.block_function(block), Stale::NESTING, |module| {
            module.named_blocks(merge).chain([block]).collect()
        });
    }

    /// A terminator is leaving the block, or has come to stand beside another.
    pub(crate) fn note_edges_changed(&mut self, block: Block, terminator: Inst) {
        let function = self.block_function(block);
        self.note_content_changed(function);
        self.touch(function, Stale::ALL, |module| module.named_blocks(terminator).chain([block]).collect());
    }

    /// One label of the block's terminator has been exchanged for another.
    pub(crate) fn note_edge_moved(&mut self, block: Block, targets: [Option<Block>; 2]) {
        self.touch(self.block_function(block), Stale::ALL, |_| targets.into_iter().flatten().chain([block]).collect());
    }

    /// The block has come to its function with edges, or is leaving it.
    pub(crate) fn note_block_changed(&mut self, block: Block) {
        let function = self.block_function(block);
        self.note_content_changed(function);
        self.touch(function, Stale::ALL, |module| {
            let ends = module.last_inst(block).into_iter().chain(module.merge_inst(block));
            ends.flat_map(|inst| module.named_blocks(inst)).chain(module.naming_blocks(block)).chain([block]).collect()
        });
    }

    pub(crate) fn note_entry_changed(&mut self, function: Function) {
        *self.analyses_mut(function) = FunctionAnalyses::default();
    }

    /// A block that nothing branches to has been given the next node number.
    pub(crate) fn note_new_block(&mut self, block: Block) {
        let function = self.block_function(block);
        let analyses = self.analyses_mut(function);
        if let Some(dominators) = analyses.dominators.current_mut() {
            dominators.push_unreachable();
        }
        if let Some(nesting) = analyses.nesting.current_mut() {
            nesting.push(None);
        }
        let stale = Stale { dominators: false, post_dominators: true, nesting: false };
        self.touch(function, stale, |_| Blocks::from_slice(&[block]));
    }

    /// The block has a new terminator, in place of one with these targets.
    pub(crate) fn note_new_terminator(&mut self, block: Block, old_targets: &[Block]) {
        let function = self.block_function(block);
        self.note_content_changed(function);
        let analyses = self.analyses_mut(function);
        if !(analyses.dominators.is_kept() || analyses.nesting.is_kept() || analyses.post_dominators.is_kept()) {
            return;
        }
        let mut targets: Blocks = self.successors(block).collect();
        let mut stale = Stale::ALL;
        if targets.len() <= 4 && old_targets.iter().all(|old| targets.contains(old)) {
            targets.retain(|target| !old_targets.contains(target));
            stale.dominators = !targets.iter().all(|&target| self.keeps_dominators(block, target));
            // A header's terminator also says whether it heads a switch.
            stale.nesting = self.merge_inst(block).is_some()
                || self.analyses_mut(function).nesting.current_mut().is_none()
                || !targets.iter().all(|&target| self.is_declared_exit(block, target));
        } else {
            // Most of a wide switch stays as it was.
            let same = targets.iter().zip(old_targets).take_while(|(new, old)| new == old).count();
            targets.drain(..same);
            targets.extend_from_slice(&old_targets[same..]);
        }
        targets.push(block);
        self.touch(function, stale, |_| targets);
    }

    /// Whether the dominators are current once they have taken in a new edge.
    fn keeps_dominators(&mut self, from: Block, to: Block) -> bool {
        let function = self.block_function(from);
        let (is_dead_end, from, to) = (self.successors(to).next().is_none(), self.node(from), self.node(to));
        self.analyses_mut(function)
            .dominators
            .current_mut()
            .is_some_and(|tree| tree.try_add_edge(from, to, is_dead_end))
    }

    /// `second` has been cut off `first`. It takes over the node of `first`, and so its children.
    pub(crate) fn note_split(&mut self, first: Block, second: Block) {
        let function = self.block_function(first);
        self.swap_nodes(first, second);
        self.note_content_changed(function);
        let (splits_loop_header, above, below) = (self.is_loop_header(second), self.node(first), self.node(second));
        let (analyses, mut stale) = (self.analyses_mut(function), Stale::ALL);
        stale.dominators = !analyses.dominators.current_mut().is_some_and(|tree| tree.try_insert_above(below, above));
        if let Some(nesting) = analyses.nesting.current_mut().filter(|_| !splits_loop_header) {
            (nesting[above as usize], stale.nesting) = (nesting[below as usize], false);
        }
        self.touch_swapped(first, second, stale);
    }

    /// `second` is being joined to `first`, which takes over its node.
    pub(crate) fn note_join(&mut self, first: Block, second: Block) {
        let function = self.block_function(first);
        let (above, below) = (self.node(first), self.node(second));
        self.swap_nodes(first, second);
        self.note_content_changed(function);
        let (analyses, mut stale) = (self.analyses_mut(function), Stale::ALL);
        if let Some(tree) = analyses.dominators.current_mut() {
            tree.replace_with_only_child(above, below);
            stale.dominators = false;
        }
        if let Some(nesting) = analyses.nesting.current_mut() {
            (nesting[below as usize], stale.nesting) = (nesting[above as usize], false);
        }
        self.touch_swapped(first, second, stale);
    }

    /// The edges into `first` now lead to another node.
    #[inline]
    fn touch_swapped(&mut self, first: Block, second: Block, stale: Stale) {
        let function = self.block_function(first);
        // No repair changes the root.
        if stale.dominators && self.is_entry_block(first) {
            self.analyses_mut(function).dominators.forget();
        }
        self.touch(function, stale, |module| module.naming_blocks(first).chain([first, second]).collect());
    }

    fn swap_nodes(&mut self, a: Block, b: Block) {
        let (function, node_a, node_b) = (self.block_function(a), self.node(a), self.node(b));
        self.functions[function.index()].nodes.swap(node_a as usize, node_b as usize);
        (self.blocks[a.index()].node, self.blocks[b.index()].node) = (node_b, node_a);
    }
}
