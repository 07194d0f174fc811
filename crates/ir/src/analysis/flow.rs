//! Edges, reachability and dominance. Only terminators make edges: merge and continue
//! declarations do not.

use smallvec::SmallVec;

use super::DominatorTree;
use crate::{Block, Function, Id, Inst, Module, Op};

impl Module {
    /// One entry for each label of the terminator, in operand order.
    #[inline]
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        let function = self.block_function(block);
        let (labels, stride): (&[Id], usize) = match self.last_inst(block).map(|inst| (inst, self.op(inst))) {
            Some((inst, Op::Branch)) => (self.ids(inst), 1),
            Some((inst, Op::BranchConditional)) => (&self.ids(inst)[1..3], 1),
            // The default and the cases alternate with literals of one or two words.
            Some((inst, Op::Switch)) => {
                let second_label = self.id_operands(inst).nth(2).map_or(3, |(index, _)| index);
                (&self.ids(inst)[1..], second_label - 1)
            }
            _ => (&[], 1),
        };
        let targets = labels.iter().step_by(stride).filter_map(|&label| self.block(label));
        targets.filter(move |&target| self.block_function(target) == function)
    }

    /// The source of each incoming edge, in no particular order. Unreachable blocks count.
    #[inline]
    pub fn incoming(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        let branches = self.users(self.label(block)).filter(|&inst| self.op(inst).is_terminator());
        branches.filter_map(|inst| self.block_of(inst))
    }

    /// The distinct sources of the incoming edges, in layout order.
    pub fn predecessors(&self, block: Block) -> SmallVec<[Block; 4]> {
        let mut predecessors: SmallVec<[Block; 4]> = self.incoming(block).collect();
        predecessors.sort_unstable_by_key(|&source| (self.block_rank(source), source));
        predecessors.dedup();
        predecessors
    }

    /// The source of the block's incoming edge, if it has exactly one.
    pub fn only_incoming(&self, block: Block) -> Option<Block> {
        let mut incoming = self.incoming(block);
        incoming.next().filter(|_| incoming.next().is_none())
    }

    /// The target of the block's terminator, if that is an `OpBranch`.
    pub fn branch_target(&self, block: Block) -> Option<Block> {
        let branch = self.last_inst(block).filter(|&inst| self.op(inst) == Op::Branch)?;
        self.block(self.ids(branch)[0])
    }

    #[inline(always)]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.dominators(self.block_function(block)).is_reachable(self.node(block))
    }

    /// In no particular order.
    pub fn unreachable_blocks(&self, function: Function) -> impl Iterator<Item = Block> {
        let nodes = self.entry_block(function).into_iter().flat_map(move |_| self.dominators(function).unreachable());
        nodes.filter_map(move |node| {
            let block = self.functions[function.index()].nodes[node as usize];
            let is_current =
                self.block_exists(block) && self.block_function(block) == function && self.node(block) == node;
            is_current.then_some(block)
        })
    }

    /// Reflexive, but holds only between reachable blocks of one function.
    #[inline(always)]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let function = self.block_function(a);
        function == self.block_function(b) && self.dominators(function).dominates(self.node(a), self.node(b))
    }

    #[inline]
    pub fn strictly_dominates(&self, a: Block, b: Block) -> bool {
        a != b && self.dominates(a, b)
    }

    /// Within a block this goes by position, reachable or not. An instruction dominates itself.
    pub fn inst_dominates(&self, a: Inst, b: Inst) -> bool {
        match (self.block_of(a), self.block_of(b)) {
            (Some(first), Some(second)) if first == second => !self.precedes(b, a),
            (Some(first), Some(second)) => self.dominates(first, second),
            _ => false,
        }
    }

    #[inline]
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        let function = self.block_function(block);
        let node = self.dominators(function).immediate_dominator(self.node(block))?;
        Some(self.functions[function.index()].nodes[node as usize])
    }

    /// The block, and then its dominators from the nearest to the entry block.
    pub fn dominator_chain(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        std::iter::successors(Some(block), |&block| self.immediate_dominator(block))
    }

    /// Whether every path from `b` to a block without successors passes through `a`. Reflexive,
    /// except that a block with no such path takes no part.
    pub fn post_dominates(&self, a: Block, b: Block) -> bool {
        let function = self.block_function(a);
        function == self.block_function(b) && self.post_dominators(function).dominates(self.node(a), self.node(b))
    }

    pub fn immediate_post_dominator(&self, block: Block) -> Option<Block> {
        let function = self.block_function(block);
        let node = self.post_dominators(function).immediate_dominator(self.node(block))?;
        self.functions[function.index()].nodes.get(node as usize).copied()
    }

    /// The predecessor that a loop header dominates. There is none if it is unreachable.
    pub fn back_edge_block(&self, header: Block) -> Option<Block> {
        self.incoming(header).find(|&source| self.dominates(header, source))
    }

    #[inline(always)]
    fn dominators(&self, function: Function) -> &DominatorTree {
        self.analyses(function).dominators.get_or_init(|| {
            let nodes = &self.functions[function.index()].nodes;
            let entry = self.entry_block(function).expect("a function with a block has a first one");
            DominatorTree::new(nodes.len(), self.node(entry), |node, targets| {
                self.successors(nodes[node as usize]).for_each(|target| targets.push(self.node(target)));
            })
        })
    }

    fn post_dominators(&self, function: Function) -> &DominatorTree {
        self.analyses(function).post_dominators.get_or_init(|| {
            let nodes = &self.functions[function.index()].nodes;
            // One more node stands for the exit that follows every block without successors.
            DominatorTree::new(nodes.len() + 1, nodes.len() as u32, |node, sources| match nodes.get(node as usize) {
                Some(&block) => {
                    let incoming = self.incoming(block).filter(|&source| self.block_function(source) == function);
                    incoming.for_each(|source| sources.push(self.node(source)));
                }
                None => {
                    let exits = self.blocks(function).filter(|&block| self.successors(block).next().is_none());
                    sources.extend(exits.map(|block| self.node(block)));
                }
            })
        })
    }
}
