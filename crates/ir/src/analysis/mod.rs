//! Analyses of control flow and calls. Each is computed for one function when first asked for, and
//! the editor's notices below either repair it or forget it.

mod audit;
mod availability;
mod calls;
mod dominator_tree;
mod flow;
mod nesting;

use std::sync::OnceLock;

use crate::{Block, Function, Module};
pub(crate) use calls::CallGraphCache;
pub use calls::FunctionSummary;
pub use dominator_tree::DominatorTree;
pub use nesting::Nesting;

#[derive(Clone, Default)]
pub(crate) struct FunctionAnalyses {
    dominators: OnceLock<DominatorTree>,
    post_dominators: OnceLock<DominatorTree>,
    /// By node number.
    nesting: OnceLock<Vec<Option<Nesting>>>,
    summary: OnceLock<FunctionSummary>,
}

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

    #[inline(always)]
    pub(crate) fn note_content_changed(&mut self, function: Function) {
        if self.analyses_mut(function).summary.get_mut().is_some() {
            self.forget_summary(function);
        }
    }

    #[cold]
    fn forget_summary(&mut self, function: Function) {
        self.analyses_mut(function).summary.take();
    }

    pub(crate) fn note_nesting_changed(&mut self, function: Function) {
        self.analyses_mut(function).nesting.take();
    }

    pub(crate) fn note_flow_changed(&mut self, function: Function) {
        *self.analyses_mut(function) = FunctionAnalyses::default();
    }

    /// A block that nothing branches to has been given the next node number.
    pub(crate) fn note_new_block(&mut self, function: Function) {
        let analyses = self.analyses_mut(function);
        analyses.post_dominators.take();
        if let Some(dominators) = analyses.dominators.get_mut() {
            dominators.push_unreachable();
        }
        if let Some(nesting) = analyses.nesting.get_mut() {
            nesting.push(None);
        }
    }

    /// The block has a new terminator, in place of one with these targets.
    pub(crate) fn note_new_terminator(&mut self, block: Block, old_targets: &[Block]) {
        let function = self.block_function(block);
        let analyses = self.analyses_mut(function);
        analyses.summary.take();
        analyses.post_dominators.take();
        if analyses.dominators.get().is_none() && analyses.nesting.get().is_none() {
            return;
        }
        let targets: smallvec::SmallVec<[Block; 4]> = self.successors(block).collect();
        if targets.len() > 4 || old_targets.iter().any(|old| !targets.contains(old)) {
            return self.note_flow_changed(function);
        }
        for target in targets.into_iter().filter(|target| !old_targets.contains(target)) {
            self.note_new_edge(block, target);
        }
    }

    fn note_new_edge(&mut self, from: Block, to: Block) {
        let function = self.block_function(from);
        if self.analyses(function).nesting.get().is_some() && !self.is_declared_exit(from, to) {
            self.note_nesting_changed(function);
        }
        let (is_dead_end, from, to) = (self.successors(to).next().is_none(), self.node(from), self.node(to));
        let dominators = &mut self.analyses_mut(function).dominators;
        if dominators.get_mut().is_some_and(|tree| !tree.try_add_edge(from, to, is_dead_end)) {
            dominators.take();
        }
    }

    /// `second` has been cut off `first`. It takes over the node of `first`, and so its children.
    pub(crate) fn note_split(&mut self, first: Block, second: Block) {
        let function = self.block_function(first);
        self.swap_nodes(first, second);
        let (splits_loop_header, above, below) = (self.is_loop_header(second), self.node(first), self.node(second));
        let analyses = self.analyses_mut(function);
        analyses.summary.take();
        if analyses.dominators.get_mut().is_some_and(|tree| !tree.try_insert_above(below, above)) {
            analyses.dominators.take();
        }
        if splits_loop_header {
            analyses.nesting.take();
        } else if let Some(nesting) = analyses.nesting.get_mut() {
            nesting[above as usize] = nesting[below as usize];
        }
    }

    /// `second` is being joined to `first`, which takes over its node.
    pub(crate) fn note_join(&mut self, first: Block, second: Block) {
        let function = self.block_function(first);
        let (above, below) = (self.node(first), self.node(second));
        self.swap_nodes(first, second);
        let analyses = self.analyses_mut(function);
        analyses.summary.take();
        analyses.post_dominators.take();
        if let Some(tree) = analyses.dominators.get_mut() {
            tree.replace_with_only_child(above, below);
        }
        if let Some(nesting) = analyses.nesting.get_mut() {
            nesting[below as usize] = nesting[above as usize];
        }
    }

    fn swap_nodes(&mut self, a: Block, b: Block) {
        let (function, node_a, node_b) = (self.block_function(a), self.node(a), self.node(b));
        self.functions[function.index()].nodes.swap(node_a as usize, node_b as usize);
        (self.blocks[a.index()].node, self.blocks[b.index()].node) = (node_b, node_a);
    }
}
