//! Edges, reachability and dominance. Only terminators make edges: merge and continue
//! declarations do not.

use smallvec::SmallVec;

use crate::{Block, Function, Id, Inst, Module, Op};

impl Module {
    /// One entry for each label of the terminator, in operand order.
    #[inline]
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        let function = self.block_function(block);
        let (labels, stride): (&[Id], usize) = match self
            .last_inst(block)
            .map(|inst| (inst, self.op(inst), self.ids(inst)))
        {
            Some((_, Op::Branch, target)) => (target, 1),
            Some((_, Op::BranchConditional, [_condition, targets_and_weights @ ..])) => (&targets_and_weights[..2], 1),
            // The default and the cases alternate with literals of one or two words.
            Some((inst, Op::Switch, [_selector, targets @ ..])) => {
                let second_label = self.id_operands(inst).nth(2).map_or(3, |(index, _)| index);
                (targets, second_label - 1)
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
        let last = self.last_inst(block)?;
        let (Op::Branch, &[target]) = (self.op(last), self.ids(last)) else { return None };
        self.block(target)
    }

    #[inline(always)]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.dominators(self.block_function(block)).is_reachable(self.node(block))
    }

    /// In no particular order.
    pub fn unreachable_blocks(&self, function: Function) -> impl Iterator<Item = Block> {
        let nodes = self.entry_block(function).into_iter().flat_map(move |_| self.dominators(function).unreachable());
        nodes.filter_map(move |node| self.block_at(function, node))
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

    /// [`Module::inst_dominates`] for many instructions over one `site`, which is looked up only once.
    #[inline]
    pub fn dominates_site(&self, site: Inst) -> impl Fn(Inst) -> bool {
        let home = self.block_of(site).map(|block| (block, self.block_function(block), self.node(block)));
        let tree = home.map(|(_, function, _)| self.dominators(function));
        move |inst| match (self.block_of(inst), home, tree) {
            (Some(block), Some((home, ..)), _) if block == home => !self.precedes(site, inst),
            (Some(block), Some((_, function, node)), Some(tree)) => {
                self.block_function(block) == function && tree.dominates(self.node(block), node)
            }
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
        function == self.block_function(b)
            && self.post_dominators(function).dominates(self.backward_node(a), self.backward_node(b))
    }

    pub fn immediate_post_dominator(&self, block: Block) -> Option<Block> {
        let function = self.block_function(block);
        let node = self.post_dominators(function).immediate_dominator(self.backward_node(block))?;
        self.block_at(function, node.checked_sub(1)?)
    }

    /// The predecessor that a loop header dominates. There is none if it is unreachable.
    pub fn back_edge_block(&self, header: Block) -> Option<Block> {
        self.incoming(header).find(|&source| self.dominates(header, source))
    }
}
