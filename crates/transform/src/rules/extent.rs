//! A set of blocks that is entered only at its first and holds whole constructs, and edits to its edges.

use crate::steps::prelude::*;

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

/// The merge block and the continue target of a merge instruction.
pub(crate) fn declared_by(cx: &Context, merge: Option<Inst>) -> [Option<Block>; 2] {
    merge.map_or([None; 2], |merge| [cx.merge_block(merge), cx.continue_target(merge)])
}

/// The rules for any block whose constructs a step rebuilds.
pub(crate) fn require_live_and_structured(cx: &Context, block: Block) -> Check {
    require(cx.may_run(block) && cx.is_structurally_reachable(block), "the block is not live code of a shader")?;
    require(cx.nesting(block).depth < MAX_DEPTH, "it would nest too deeply")?;
    require(!cx.reconverges_maximally(), "the module relies on maximal reconvergence")
}

/// Whether it matters that invocations which ran this instruction together now run it apart. They
/// are sure to meet again only at a merge block, which a return from a call passes by.
pub(crate) fn needs_company(cx: &Context, inst: Inst) -> bool {
    let is_called = |function| cx.callers(function).next().is_some();
    cx.is_or_calls_convergent(inst)
        || matches!(cx.op(inst), Op::Return | Op::ReturnValue) && cx.function_of(inst).is_some_and(is_called)
}

/// Refuses a value that a phi cannot stand in for.
pub(crate) fn require_phi_can_carry(cx: &Context, value: Id) -> Check {
    let is_plain = cx.value_type(value).is_some_and(|ty| cx.is_basic_type(ty) && !cx.is_storage_only(ty));
    require(is_plain && !cx.has_decoration(value, Decoration::NonUniform), "no phi can carry one of the values")
}

/// Makes the terminator of `from` name `new` in place of `old`. Phis are the caller's to deal with.
pub(crate) fn retarget(cx: &mut Context, from: Block, old: Id, new: Id) {
    let branch = cx.terminator(from);
    let redirected = cx.renamed(branch, |id| if id == old { new } else { id });
    cx.module.replace(branch, redirected);
}

/// Gives a phi the pairs that `change` leaves.
pub(crate) fn edit_phi(cx: &mut Context, phi: Inst, change: impl FnOnce(&mut Vec<[Id; 2]>)) {
    let mut pairs = cx.phi_pairs(phi).to_vec();
    change(&mut pairs);
    let Instruction { ty, result, .. } = cx.instruction(phi);
    cx.module.replace(phi, Instruction::value(Op::Phi, ty, result, &pairs));
}

message! {
    /// A new merge block for a construct, which leads to its old one.
    pub struct InnerMerge {
        1 => label: Fresh,
        /// One for each phi of the old merge block.
        2 => phis: Vec<Fresh>,
    }
}

impl InnerMerge {
    pub(crate) fn new(fz: &mut Fuzzer, old: Block) -> InnerMerge {
        InnerMerge { label: fz.fresh_id(), phis: fz.fresh_id_list(fz.phis(old).count()) }
    }

    pub(crate) fn check(&self, cx: &Context, old: Block, fresh_ids: &mut FreshIds) -> Check {
        require(cx.phis(old).count() <= self.phis.len(), "a phi has no fresh id")?;
        fresh_ids.claim_all(self.phis.iter().copied().chain([self.label]))
    }

    /// Becomes the merge block of `header`, and takes over the edges from `sources`, of which there are some.
    pub(crate) fn apply(&self, cx: &mut Context, header: Block, old: Block, sources: &[Block]) {
        let (label, old_label) = (self.label.0, cx.label(old));
        let block = cx.module.add_block(BlockPlace::Before(old), label);
        for (phi, &Fresh(joined)) in cx.phis(old).zip(&self.phis).collect::<Vec<_>>() {
            let is_routed = |pair: &&[Id; 2]| sources.iter().any(|&source| cx.label(source) == pair[1]);
            let (routed, mut others): (Vec<[Id; 2]>, _) = cx.phi_pairs(phi).iter().partition(is_routed);
            let ty = cx.result_type(phi).unwrap_or_default();
            cx.module.append(block, Instruction::value(Op::Phi, ty, joined, &routed));
            others.push([joined, label]);
            edit_phi(cx, phi, |pairs| *pairs = others);
        }
        cx.append_branch(block, old_label);
        sources.iter().for_each(|&source| retarget(cx, source, old_label, label));
        cx.module.set_use(Use { inst: cx.block_exit(header), index: 0 }, label);
        if cx.is_dead(old) {
            cx.mark_dead(label);
        }
    }
}
