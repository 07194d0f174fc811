//! The form of a function: its blocks, their order, and their phis.

use super::entry_points::suits_stage;
use super::{Error, Verifier};
use crate::{Block, Function, Id, Inst, Op};
use spirv::{Capability, Decoration, ExecutionModel, LinkageType};

const MAX_LOCAL_VARIABLES: usize = 524_287;

impl Verifier<'_> {
    pub fn function(&self, function: Function) -> Result<(), Error> {
        let module = self.module;
        let def = module.function_def(function);
        module.onwards(def).try_for_each(|inst| self.marked_instruction(inst))?;
        let linkage = module.decoration(module.function_id(function), Decoration::LinkageAttributes);
        let is_imported = linkage.is_some_and(|words| words.last() == Some(&(LinkageType::Import as u32)));
        let has_body = module.entry_block(function).is_some();
        self.require(has_body != is_imported, def, "a function has a body unless it is imported, and only then")?;
        for block in module.blocks(function) {
            self.block(block)?;
        }
        module.function_tail(function).try_for_each(|inst| self.marked_instruction(inst))?;

        if module.has_unknown_edges(function) {
            return Ok(());
        }
        // Each branch is now known to name a block of this function.
        let mut marks = Vec::new();
        for block in module.blocks(function) {
            let follows_dominator = module
                .immediate_dominator(block)
                .is_none_or(|dominator| module.block_rank(dominator) < module.block_rank(block));
            self.require(follows_dominator, module.label_inst(block), "the block comes before its dominator")?;
            self.phi_parents(block, &mut marks)?;
            let merge = module.merge_inst(block);
            let is_shared = merge
                .and_then(|merge| module.merge_block(merge))
                .is_some_and(|target| module.merged_by(target) != merge);
            self.require(!is_shared, module.block_exit(block), "its merge block is that of another header too")?;
        }
        if has_body && module.has_capability(Capability::Shader) {
            self.structure(function)?;
        }
        Ok(())
    }

    /// The number of a block within its function.
    #[inline]
    pub fn node(&self, block: Block) -> usize {
        self.module.blocks[block.index()].node as usize
    }

    pub fn node_count(&self, function: Function) -> usize {
        self.module.functions[function.index()].nodes.len()
    }

    fn block(&self, block: Block) -> Result<(), Error> {
        let module = self.module;
        let (label, last) = (module.label_inst(block), module.last_inst(block));
        module.markers(label).try_for_each(|marker| self.instruction(marker))?;
        let may_end = |op: Op| op.is_terminator() || !op.is_known();
        self.require(last.is_some_and(|last| may_end(module.op(last))), label, "the block has no terminator")?;
        let is_first = module.is_entry_block(block);
        let (mut is_leading, mut variables) = (true, 0);
        for inst in module.body(block) {
            self.marked_instruction(inst)?;
            if suits_stage(module.op(inst), ExecutionModel::Vertex).is_some() {
                self.stage_bound.borrow_mut().push((module.block_function(block), inst));
            }
            let merges = |suits: fn(Op) -> bool| {
                module.next(inst) == last
                    && last.is_some_and(|last| suits(module.op(last)) || !module.op(last).is_known())
            };
            match module.op(inst) {
                Op::Phi => {
                    self.require(is_leading && !is_first, inst, "phis must lead a block other than the first")?
                }
                Op::Variable | Op::UntypedVariableKHR => {
                    variables += 1;
                    self.require(is_leading && is_first, inst, "variables must lead the first block")?;
                    self.limit(variables <= MAX_LOCAL_VARIABLES, inst, "there are more than 524287 local variables")?;
                }
                Op::SelectionMerge => {
                    let is_placed = merges(|op| matches!(op, Op::BranchConditional | Op::Switch));
                    self.require(is_placed, inst, "it must directly precede an OpBranchConditional or OpSwitch")?;
                }
                Op::LoopMerge => {
                    let is_placed = merges(|op| matches!(op, Op::BranchConditional | Op::Branch));
                    self.require(is_placed, inst, "it must directly precede an OpBranch or OpBranchConditional")?;
                }
                Op::FunctionCall => {
                    is_leading = false;
                    let calls_entry_point = module.ids(inst).first().is_some_and(|&callee| self.is_entry_point(callee));
                    self.require(!calls_entry_point, inst, "an entry point cannot be called")?;
                }
                op if op.is_terminator() => {
                    self.require(Some(inst) == last, inst, "a terminator must end its block")?
                }
                op => is_leading = is_leading && (module.is_non_semantic(inst) || !op.is_known()),
            }
        }
        Ok(())
    }

    /// `marks` holds, for each block, the last phi or label that has counted it as a predecessor.
    fn phi_parents(&self, block: Block, marks: &mut Vec<Option<Inst>>) -> Result<(), Error> {
        let module = self.module;
        let leading = module.body(block).take_while(|&inst| module.op(inst) == Op::Phi || module.is_non_semantic(inst));
        let mut phis = leading.filter(|&inst| module.op(inst) == Op::Phi).peekable();
        if phis.peek().is_none() {
            return Ok(());
        }
        let function = module.block_function(block);
        marks.resize(self.node_count(function), None);
        let mut mark = Some(module.label_inst(block));
        let sources = module.incoming(block).filter(|&source| module.block_function(source) == function);
        let predecessors =
            sources.filter(|&source| std::mem::replace(&mut marks[self.node(source)], mark) != mark).count();
        for phi in phis {
            let pairs = module.phi_pairs(phi);
            let is_unused_predecessor = |&[_, parent]: &[Id; 2]| {
                module.block(parent).is_some_and(|parent| marks[self.node(parent)].replace(phi) == mark)
            };
            let matches = pairs.len() == predecessors && pairs.iter().all(is_unused_predecessor);
            self.require(matches, phi, "its parents must be the predecessors of its block, each once")?;
            mark = Some(phi);
        }
        Ok(())
    }
}
