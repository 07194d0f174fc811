//! Structured constructs. A construct is named by its merge instruction, whose handle stays the
//! same when the header is split or joined.

use spirv::Capability;

use crate::{Block, Function, Inst, Module, Op};

/// The constructs around a block. A header and its merge block belong to the construct around the
/// one that they delimit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Nesting {
    /// The innermost selection, switch or loop.
    pub construct: Option<Inst>,
    pub innermost_loop: Option<Inst>,
    /// The innermost switch, unless a loop lies between.
    pub switch: Option<Inst>,
    /// In the continue construct of the innermost loop, or a header that is its own continue target.
    pub in_continue: bool,
    /// The number of constructs around the block.
    pub depth: u32,
}

impl Module {
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.merge_inst(block).is_some_and(|merge| self.op(merge) == Op::LoopMerge)
    }

    /// The block that holds a merge instruction.
    pub fn header_of(&self, merge: Inst) -> Block {
        self.block_of(merge).expect("a merge instruction is in a block")
    }

    /// The merge block that a merge instruction names.
    pub fn merge_block(&self, merge: Inst) -> Option<Block> {
        self.block(self.ids(merge)[0])
    }

    /// The continue target that a merge instruction names, if it is a loop's.
    pub fn continue_target(&self, merge: Inst) -> Option<Block> {
        (self.op(merge) == Op::LoopMerge).then(|| self.block(self.ids(merge)[1]))?
    }

    /// The merge instruction that names this block as its merge block.
    pub fn merged_by(&self, block: Block) -> Option<Inst> {
        let mut uses = self.uses(self.label(block));
        uses.find(|at| at.index == 0 && matches!(self.op(at.inst), Op::SelectionMerge | Op::LoopMerge))
            .map(|at| at.inst)
    }

    /// The `OpLoopMerge` that names this block as its continue target.
    pub fn continued_by(&self, block: Block) -> Option<Inst> {
        self.uses(self.label(block)).find(|at| at.index == 1 && self.op(at.inst) == Op::LoopMerge).map(|at| at.inst)
    }

    pub fn is_merge_or_continue(&self, block: Block) -> bool {
        self.users(self.label(block)).any(|inst| matches!(self.op(inst), Op::SelectionMerge | Op::LoopMerge))
    }

    /// Whether the block is the merge block of a header that has a place in the nesting.
    pub fn is_active_merge(&self, block: Block) -> bool {
        self.merged_by(block).is_some_and(|merge| self.is_structurally_reachable(self.header_of(merge)))
    }

    /// Whether edges and merge and continue declarations lead to the block, in a shader.
    pub fn is_structurally_reachable(&self, block: Block) -> bool {
        self.place_in_nesting(block).is_some()
    }

    /// A block that is not structurally reachable is in no construct.
    #[inline]
    pub fn nesting(&self, block: Block) -> Nesting {
        self.place_in_nesting(block).unwrap_or_default()
    }

    /// The merge instructions of the loops around a block, from the innermost outwards.
    pub fn enclosing_loops(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        let outer = |&merge: &Inst| self.nesting(self.header_of(merge)).innermost_loop;
        std::iter::successors(self.nesting(block).innermost_loop, outer)
    }

    /// Whether the block is in the continue construct of any loop around it.
    pub fn is_in_any_continue_construct(&self, block: Block) -> bool {
        self.nesting(block).in_continue
            || self.enclosing_loops(block).any(|merge| self.nesting(self.header_of(merge)).in_continue)
    }

    /// Whether a construct around `from` already declares `to`, so that an edge changes no nesting.
    pub(super) fn is_declared_exit(&self, from: Block, to: Block) -> bool {
        let Some(nesting) = self.place_in_nesting(from) else { return true };
        let merges = [self.merge_inst(from), nesting.construct, nesting.innermost_loop, nesting.switch];
        merges
            .into_iter()
            .flatten()
            .any(|merge| [self.merge_block(merge), self.continue_target(merge)].contains(&Some(to)))
    }

    #[inline]
    fn place_in_nesting(&self, block: Block) -> Option<Nesting> {
        let function = self.block_function(block);
        self.analyses(function).nesting.get_or_init(|| self.find_nesting(function))[self.node(block) as usize]
    }

    /// A header's merge block and continue target are placed when the header is, so breaks and
    /// continues find them placed, and every other edge stays at the level of its source.
    fn find_nesting(&self, function: Function) -> Vec<Option<Nesting>> {
        let mut places = vec![None; self.functions[function.index()].nodes.len()];
        let mut pending = Vec::new();
        let mut reach = |block: Option<Block>, nesting: Nesting, pending: &mut Vec<(Block, Nesting)>| {
            let Some(block) = block.filter(|&block| self.block_function(block) == function) else { return };
            if let place @ None = &mut places[self.node(block) as usize] {
                let continues_itself =
                    self.merge_inst(block).and_then(|merge| self.continue_target(merge)) == Some(block);
                *place = Some(Nesting { in_continue: nesting.in_continue || continues_itself, ..nesting });
                pending.push((block, nesting));
            }
        };
        if self.has_capability(Capability::Shader) {
            reach(self.entry_block(function), Nesting::default(), &mut pending);
        }
        while let Some((block, around)) = pending.pop() {
            let mut inside = around;
            if let Some(merge) = self.merge_inst(block) {
                reach(self.merge_block(merge), around, &mut pending);
                (inside.construct, inside.depth) = (Some(merge), around.depth + 1);
                if let Some(target) = self.continue_target(merge) {
                    (inside.innermost_loop, inside.switch, inside.in_continue) = (Some(merge), None, target == block);
                    reach(Some(target), Nesting { in_continue: true, ..inside }, &mut pending);
                } else if self.op(self.terminator(block)) == Op::Switch {
                    inside.switch = Some(merge);
                }
            }
            self.successors(block).for_each(|target| reach(Some(target), inside, &mut pending));
        }
        places
    }
}
