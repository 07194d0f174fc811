//! Structured constructs. A construct is named by its merge instruction, whose handle stays the
//! same when the header is split or joined.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use spirv::Capability;

use super::kept::repair_limit;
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

/// Where a structurally reachable block stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Standing {
    around: Nesting,
    continues_itself: bool,
}

/// By node number.
pub(super) type Standings = Vec<Option<Standing>>;

/// What a block with a merge instruction hands on to the blocks that it names.
struct Levels {
    inside: Nesting,
    merge: Option<(Block, Nesting)>,
    continue_target: Option<(Block, Nesting)>,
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
        self.block(*self.ids(merge).first()?)
    }

    /// The continue target that a merge instruction names, if it is a loop's.
    pub fn continue_target(&self, merge: Inst) -> Option<Block> {
        let (Op::LoopMerge, &[_, target, ..]) = (self.op(merge), self.ids(merge)) else { return None };
        self.block(target)
    }

    /// The merge instruction that names this block as its merge block.
    pub fn merged_by(&self, block: Block) -> Option<Inst> {
        let mut uses = self.uses(self.label(block));
        uses.find(|at| at.index == 0 && self.op(at.inst).is_merge()).map(|at| at.inst)
    }

    /// The `OpLoopMerge` that names this block as its continue target.
    pub fn continued_by(&self, block: Block) -> Option<Inst> {
        self.uses(self.label(block)).find(|at| at.index == 1 && self.op(at.inst) == Op::LoopMerge).map(|at| at.inst)
    }

    pub fn is_merge_or_continue(&self, block: Block) -> bool {
        self.users(self.label(block)).any(|inst| self.op(inst).is_merge())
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

    /// How many loops of its function repeat a block. Unlike in its nesting, a header counts as inside its own.
    pub fn loop_depth(&self, block: Block) -> usize {
        self.enclosing_loops(block).count() + usize::from(self.is_loop_header(block))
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
        let standings = self.analyses(function).nesting.get(move |stale, touched| {
            let repaired = stale.and_then(|standings| self.repair_nesting(function, standings, touched));
            repaired.unwrap_or_else(|| self.find_nesting(function))
        });
        let Standing { around, continues_itself } = standings[self.node(block) as usize]?;
        Some(Nesting { in_continue: around.in_continue || continues_itself, ..around })
    }

    #[inline]
    fn standing(&self, block: Block, around: Nesting) -> Standing {
        let continues_itself = self.merge_inst(block).and_then(|merge| self.continue_target(merge)) == Some(block);
        Standing { around, continues_itself }
    }

    #[inline]
    fn levels(&self, block: Block, around: Nesting) -> Levels {
        let mut levels = Levels { inside: around, merge: None, continue_target: None };
        let Some(merge) = self.merge_inst(block) else { return levels };
        let inside = &mut levels.inside;
        levels.merge = self.merge_block(merge).map(|target| (target, around));
        (inside.construct, inside.depth) = (Some(merge), around.depth + 1);
        if let Some(target) = self.continue_target(merge) {
            (inside.innermost_loop, inside.switch, inside.in_continue) = (Some(merge), None, target == block);
            levels.continue_target = Some((target, Nesting { in_continue: true, ..*inside }));
        } else if self.op(self.terminator(block)) == Op::Switch {
            inside.switch = Some(merge);
        }
        levels
    }

    /// A header's merge block and continue target are placed when the header is, so breaks and
    /// continues find them placed, and every other edge stays at the level of its source.
    #[inline(never)]
    fn find_nesting(&self, function: Function) -> Standings {
        let mut standings = vec![None; self.functions[function.index()].nodes.len()];
        let mut pending = Vec::new();
        let mut reach = |block: Block, around: Nesting, pending: &mut Vec<(Block, Nesting)>| {
            if self.block_function(block) == function
                && let standing @ None = &mut standings[self.node(block) as usize]
            {
                *standing = Some(self.standing(block, around));
                pending.push((block, around));
            }
        };
        if let Some(entry) = self.entry_block(function).filter(|_| self.has_capability(Capability::Shader)) {
            reach(entry, Nesting::default(), &mut pending);
        }
        while let Some((block, around)) = pending.pop() {
            let Levels { inside, merge, continue_target } = self.levels(block, around);
            merge.into_iter().chain(continue_target).for_each(|(target, level)| reach(target, level, &mut pending));
            self.successors(block).for_each(|target| reach(target, inside, &mut pending));
        }
        standings
    }

    /// Places the touched blocks anew, and then those that depend on one that moved. Going in layout order, and by
    /// earlier blocks alone, keeps a loop that nothing enters from holding itself in place. `None` if that is not enough.
    #[inline(never)]
    fn repair_nesting(&self, function: Function, mut standings: Standings, touched: &[u32]) -> Option<Standings> {
        standings.resize(self.functions[function.index()].nodes.len(), None);
        // Of the entries for one block, a touched one comes first.
        let entry = |block: Block, is_touched: bool| (Reverse(self.block_rank(block)), is_touched, block);
        let touched = touched.iter().filter_map(|&node| self.block_at(function, node));
        let mut pending: BinaryHeap<_> = touched.map(|block| entry(block, true)).collect();
        let (mut previous, mut left) = (None, repair_limit(standings.len()));
        while let Some((_, is_touched, block)) = pending.pop() {
            if previous.replace(block) == Some(block) {
                continue;
            }
            left = left.checked_sub(1)?;
            let standing = self.level_from_earlier_blocks(block, &standings)?.map(|level| self.standing(block, level));
            if std::mem::replace(&mut standings[self.node(block) as usize], standing) != standing || is_touched {
                let Levels { merge, continue_target, .. } = self.levels(block, Nesting::default());
                let declared = merge.into_iter().chain(continue_target).map(|(target, _)| target);
                let named =
                    declared.filter(|&target| self.block_function(target) == function).chain(self.successors(block));
                pending.extend(named.map(|target| entry(target, false)));
            }
        }
        Some(standings)
    }

    /// `Some(None)` if the block is not structurally reachable, and `None` if the blocks before it cannot tell.
    fn level_from_earlier_blocks(&self, block: Block, standings: &Standings) -> Option<Option<Nesting>> {
        if self.is_entry_block(block) {
            return Some(self.has_capability(Capability::Shader).then(Nesting::default));
        }
        let (mut declared, mut entered) = (None, None);
        let (mut is_disputed, mut has_later_source) = (false, false);
        for at in self.uses(self.label(block)).filter(|at| self.op(at.inst) != Op::Phi) {
            let is_beside = |source: &Block| self.block_function(*source) == self.block_function(block);
            let Some(source) = self.block_of(at.inst).filter(is_beside) else { continue };
            let is_declaration = self.merge_inst(source) == Some(at.inst);
            if !is_declaration && self.last_inst(source) != Some(at.inst) {
                continue;
            }
            if self.block_rank(source) >= self.block_rank(block) {
                (!is_declaration || source == block).then_some(())?;
                has_later_source = true;
            } else if let Some(Standing { around, .. }) = standings[self.node(source) as usize] {
                let levels = self.levels(source, around);
                if is_declaration {
                    let (_, level) = if at.index == 0 { levels.merge } else { levels.continue_target }?;
                    declared.replace(level).is_none().then_some(())?;
                } else {
                    is_disputed |= entered.replace(levels.inside).is_some_and(|other| other != levels.inside);
                }
            }
        }
        let is_clear = match (declared, entered) {
            (Some(_), _) => true,
            // A back edge from an earlier block would pass for a way in.
            (None, Some(_)) => !is_disputed && (has_later_source || !self.is_loop_header(block)),
            (None, None) => !has_later_source,
        };
        is_clear.then_some(declared.or(entered))
    }
}
