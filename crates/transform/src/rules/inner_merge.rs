//! Gives a construct a merge block of its own, so that another construct can enclose it.

use ir::{Block, BlockPlace, Id, Instruction, Op};

use super::FreshIds;
use super::branches::retarget;
use super::phis::edit_phi;
use crate::fuzzer::Fuzzer;
use crate::outcome::require;
use crate::wire::{Fresh, message};
use crate::{Check, Context};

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
            let is_routed = |&&[_, parent]: &&[Id; 2]| sources.iter().any(|&source| cx.label(source) == parent);
            let (routed, mut others): (Vec<[Id; 2]>, _) = cx.phi_pairs(phi).iter().partition(is_routed);
            let ty = cx.result_type(phi).unwrap_or_default();
            cx.module.append(block, Instruction::value(Op::Phi, ty, joined, &routed));
            others.push([joined, label]);
            edit_phi(cx, phi, |pairs| *pairs = others);
        }
        cx.append_branch(block, old_label);
        sources.iter().for_each(|&source| retarget(cx, source, old_label, label));
        cx.set_merge_block(header, label);
        if cx.is_dead(old) {
            cx.mark_dead(label);
        }
    }
}
