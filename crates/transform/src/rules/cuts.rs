//! Starting a new block in the middle of one.

use ir::{Block, Id, Inst, Op};

use super::extent::require_live_and_structured;
use crate::fuzzer::Fuzzer;
use crate::outcome::{require, without_hazards};
use crate::{Check, Context, Hazards};

impl Context {
    /// Whether this is a `DebugFunctionDefinition`.
    pub(crate) fn must_stay_in_entry_block(&self, inst: Inst) -> bool {
        self.ext_inst(inst) == Some((ir::grammar::ExtSet::ShaderDebugInfo, 101))
    }

    /// Refuses a block boundary directly before `site` that would take such an instruction out of the first block.
    pub(crate) fn require_debug_info_stays(&self, block: Block, site: Inst) -> Check {
        let is_anchored =
            self.is_entry_block(block) && self.onwards(site).any(|inst| self.must_stay_in_entry_block(inst));
        require(!is_anchored, "debug information must stay in the first block")
    }

    /// The rules for putting a block boundary directly before `site`: images and samplers have to be
    /// used in the block that loads or combines them.
    pub(crate) fn check_handles_stay_with_uses(&self, site: Inst, hazards: &mut Hazards) -> Check {
        let is_handle = |id| self.type_of(id).is_some_and(|ty| self.is_handle_type(ty));
        let is_beyond = |user| self.block_of(user) == self.block_of(site) && !self.precedes(user, site);
        for earlier in std::iter::successors(self.previous(site), |&inst| self.previous(inst)) {
            let op = self.op(earlier);
            let Some(handle) =
                self.result(earlier).filter(|&id| matches!(op, Op::SampledImage | Op::Load) && is_handle(id))
            else {
                continue;
            };
            if self.users(handle).any(is_beyond) {
                require(op != Op::SampledImage, "it would part an OpSampledImage from its use")?;
                hazards.note("it parts a loaded image or sampler from its use");
            }
        }
        Ok(())
    }
}

/// The rules for starting a new block at `site`. Gives the block that holds it now.
pub(crate) fn check_cut(cx: &Context, site: Inst) -> Check<Block> {
    let block = cx.block_around(site)?;
    require_live_and_structured(cx, block)?;
    require(!cx.is_loop_header(block) && cx.can_insert_before(site), "the block cannot be cut there")?;
    cx.require_debug_info_stays(block, site)?;
    without_hazards(|hazards| cx.check_handles_stay_with_uses(site, hazards))?;
    Ok(block)
}

/// Starts a block at `site`, and gives the one that now ends before it.
pub(crate) fn cut(cx: &mut Context, site: Inst, label: Id) -> Block {
    let before = cx.block_of(site).expect("the check found the instruction in a block");
    cx.module.split_block(site, label);
    before
}

pub(crate) fn random_cut(fz: &mut Fuzzer, block: Block) -> Option<Inst> {
    let start = fz.block_start(block);
    let position = fz.below(fz.onwards(start).count());
    let site = fz.onwards(start).nth(position)?;
    Some(if fz.can_insert_before(site) { site } else { fz.block_exit(block) })
}
