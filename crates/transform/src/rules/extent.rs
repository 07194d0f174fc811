//! A set of blocks that is entered only at its first and holds whole constructs.

use ir::{Block, Inst, Op};

use super::branches::declared_by;
use crate::outcome::require;
use crate::{Check, Context};

/// These keep a check short, and a nest of new constructs shallow.
const MAX_BLOCKS: usize = 64;
const MAX_DEPTH: u32 = 32;

pub struct Extent {
    /// The first block comes first.
    pub blocks: Vec<Block>,
    /// Whether it breaks or continues the loop around it.
    pub escapes: bool,
}

impl Extent {
    /// From `first` up to, but without, the merge block `end`.
    pub fn before(cx: &Context, first: Block, end: Block) -> Check<Extent> {
        Extent::grow(cx, first, None, Some(end))
    }

    /// From `first` to `last`, whose terminator is not part of it.
    pub fn through(cx: &Context, first: Block, last: Block) -> Check<Extent> {
        let is_in_line = cx.dominates(first, last) && cx.nesting(first) == cx.nesting(last);
        require(is_in_line, "the end does not follow the start in one construct")?;
        let extent = Extent::grow(cx, first, Some(last), None)?;
        require(extent.holds(last), "the end does not follow the start in one construct")?;
        Ok(extent)
    }

    fn grow(cx: &Context, first: Block, last: Option<Block>, end: Option<Block>) -> Check<Extent> {
        let loop_exits = declared_by(cx, cx.nesting(first).innermost_loop);
        let (mut extent, mut done) = (Extent { blocks: vec![first], escapes: false }, 0);
        while let Some(&block) = extent.blocks.get(done) {
            done += 1;
            require(done <= MAX_BLOCKS, "it takes in too many blocks")?;
            require(cx.nesting(block).depth < MAX_DEPTH, "it would nest too deeply")?;
            if Some(block) == last {
                continue;
            }
            for target in cx.successors(block).chain(declared_by(cx, cx.merge_inst(block)).into_iter().flatten()) {
                if Some(target) == end || extent.holds(target) {
                    continue;
                }
                if loop_exits.contains(&Some(target)) {
                    extent.escapes = true;
                } else {
                    extent.blocks.push(target);
                }
            }
        }
        // Branches, and merge and continue declarations, all mention a label.
        let is_inside = |user| cx.block_of(user).is_none_or(|from| Some(from) != last && extent.holds(from));
        let is_sealed =
            |&block: &Block| cx.users(cx.label(block)).all(|user| cx.op(user) == Op::Phi || is_inside(user));
        require(extent.blocks[1..].iter().all(is_sealed), "the blocks have another way in or out")?;
        Ok(extent)
    }

    pub fn holds(&self, block: Block) -> bool {
        self.blocks.contains(&block)
    }

    pub fn body<'a>(&'a self, cx: &'a Context) -> impl Iterator<Item = Inst> + Clone + 'a {
        self.blocks.iter().flat_map(|&block| cx.body(block))
    }
}

/// The rules for any block whose constructs a step rebuilds.
pub(crate) fn require_live_and_structured(cx: &Context, block: Block) -> Check {
    require(cx.may_run(block) && cx.is_structurally_reachable(block), "the block is not live code of a shader")?;
    require(cx.nesting(block).depth < MAX_DEPTH, "it would nest too deeply")
}

/// Whether it matters that invocations which ran this instruction together now run it apart. They
/// are sure to meet again only at a merge block, which a return from a call passes by.
pub(crate) fn needs_company(cx: &Context, inst: Inst) -> bool {
    let is_called = |function| cx.callers(function).next().is_some();
    cx.is_or_calls_convergent(inst)
        || matches!(cx.op(inst), Op::Return | Op::ReturnValue) && cx.function_of(inst).is_some_and(is_called)
}
