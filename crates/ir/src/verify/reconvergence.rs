//! What maximal reconvergence asks of the control flow in an entry point's call tree.

use spirv::ExecutionMode;

use super::{Error, Verifier};
use crate::{Block, Id, Op, Section};

impl Verifier<'_> {
    pub fn reconvergence(&self) -> Result<(), Error> {
        let module = self.module;
        let root = |inst| match (module.op(inst), module.ids(inst)) {
            (Op::ExecutionMode, &[function, Id(mode), ..]) => {
                (mode == ExecutionMode::MaximallyReconvergesKHR as u32).then_some(function)
            }
            _ => None,
        };
        let mut roots: Vec<_> = module.section(Section::ExecutionModes).filter_map(root).collect();
        roots.sort_unstable();
        let is_bound = |&&function: &&_| {
            module.entry_points_reaching(function).any(|entry| roots.binary_search(&entry.function).is_ok())
                && !module.has_unknown_edges(function)
        };
        let functions = module.functions().iter().filter(|_| !roots.is_empty()).filter(is_bound);
        functions.flat_map(|&function| module.blocks(function)).try_for_each(|block| self.maximal_block(block))
    }

    fn maximal_block(&self, block: Block) -> Result<(), Error> {
        let module = self.module;
        let (label, branch) = (module.label_inst(block), module.terminator(block));
        let repeats =
            module.op(branch) == Op::BranchConditional && matches!(module.ids(branch), [_, yes, no, ..] if yes == no);
        self.require(!repeats, branch, "the two targets must differ under maximal reconvergence")?;
        let declares_join = |user| matches!(module.op(user), Op::SelectionMerge | Op::LoopMerge | Op::Switch);
        let may_join = module.predecessors(block).len() < 2
            || module.is_loop_header(block)
            || module.users(module.label(block)).any(declares_join);
        self.require(may_join, label, "under maximal reconvergence, paths may join only where a header says so")
    }
}
