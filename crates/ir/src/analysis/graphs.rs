//! A function's control flow as a graph of node numbers, forwards for dominators and backwards for post-dominators.

use super::dominator_tree::{DominatorTree, Graph};
use crate::{Block, Function, Module};

#[derive(Clone, Copy)]
struct Forward<'a> {
    module: &'a Module,
    function: Function,
}

impl Graph for Forward<'_> {
    fn node_count(&self) -> usize {
        self.module.functions[self.function.index()].nodes.len()
    }

    fn successors(&self, node: u32, found: &mut Vec<u32>) {
        if let Some(block) = self.module.block_at(self.function, node) {
            self.module.successors(block).for_each(|target| found.push(self.module.node(target)));
        }
    }

    fn predecessors(&self, node: u32, found: &mut Vec<u32>) {
        if let Some(block) = self.module.block_at(self.function, node) {
            let sources =
                self.module.incoming(block).filter(|&source| self.module.block_function(source) == self.function);
            sources.for_each(|source| found.push(self.module.node(source)));
        }
    }
}

/// The node that follows every block without successors. A block's node is one more than it is forwards.
const EXIT: u32 = 0;

struct Backward<'a> {
    forward: Forward<'a>,
}

impl Backward<'_> {
    fn is_exit(&self, block: Block) -> bool {
        self.forward.module.successors(block).next().is_none()
    }

    fn leads_to_exit(&self, node: u32) -> bool {
        self.forward.module.block_at(self.forward.function, node - 1).is_some_and(|block| self.is_exit(block))
    }
}

impl Graph for Backward<'_> {
    fn node_count(&self) -> usize {
        self.forward.node_count() + 1
    }

    fn successors(&self, node: u32, found: &mut Vec<u32>) {
        let (Forward { module, function }, start) = (self.forward, found.len());
        match node {
            EXIT => found.extend(module.blocks(function).filter(|&it| self.is_exit(it)).map(|it| module.node(it))),
            _ => self.forward.predecessors(node - 1, found),
        }
        found[start..].iter_mut().for_each(|node| *node += 1);
    }

    fn predecessors(&self, node: u32, found: &mut Vec<u32>) {
        let start = found.len();
        if node != EXIT {
            self.forward.successors(node - 1, found);
            found[start..].iter_mut().for_each(|node| *node += 1);
            found.extend(self.leads_to_exit(node).then_some(EXIT));
        }
    }
}

impl Module {
    #[inline(always)]
    pub(super) fn dominators(&self, function: Function) -> &DominatorTree {
        self.analyses(function).dominators.get(move |stale, touched| self.find_dominators(function, stale, touched))
    }

    #[inline(never)]
    fn find_dominators(&self, function: Function, stale: Option<DominatorTree>, touched: &[u32]) -> DominatorTree {
        let graph = Forward { module: self, function };
        stale.and_then(|tree| tree.repaired(touched, &graph)).unwrap_or_else(|| {
            let entry = self.entry_block(function).expect("a function with a block has a first one");
            DominatorTree::new(graph.node_count(), self.node(entry), |node, found| graph.successors(node, found))
        })
    }

    pub(super) fn post_dominators(&self, function: Function) -> &DominatorTree {
        self.analyses(function).post_dominators.get(|stale, touched| {
            let graph = Backward { forward: Forward { module: self, function } };
            let repair = |tree: DominatorTree| {
                let mut touched: Vec<u32> = touched.iter().map(|node| node + 1).collect();
                // No edit tells of an edge to the exit. A block that had one hung directly from it.
                if touched.iter().any(|&node| graph.leads_to_exit(node) || tree.is_child_of(node, EXIT)) {
                    touched.push(EXIT);
                }
                tree.repaired(&touched, &graph)
            };
            let build = || DominatorTree::new(graph.node_count(), EXIT, |node, found| graph.successors(node, found));
            stale.and_then(repair).unwrap_or_else(build)
        })
    }

    /// The block's node among the post-dominators.
    pub(super) fn backward_node(&self, block: Block) -> u32 {
        self.node(block) + 1
    }
}
