//! Descriptors name an instruction or an operand in a way that survives dropping earlier steps.

use ir::{Inst, Op, Use};

use crate::outcome::{OrRefuse, require};
use crate::wire::{IdUseDescriptor, InstructionDescriptor};
use crate::{Check, Context};

impl Context {
    pub(crate) fn locate(&self, descriptor: InstructionDescriptor) -> Check<Inst> {
        let find = || {
            let base = self.def(descriptor.base_instruction_result_id)?;
            let block = self.block_of(base)?;
            let start = if self.op(base) == Op::Label { self.body(block).next()? } else { base };
            let op = descriptor.target_instruction_opcode.op();
            self.onwards(start).filter(|&inst| self.op(inst) == op).nth(descriptor.num_opcodes_to_ignore as usize)
        };
        find().filter(|&inst| self.op(inst).is_known()).or_refuse("no instruction fits the descriptor")
    }

    /// The instruction, which must have one of these opcodes.
    pub(crate) fn locate_op(&self, descriptor: InstructionDescriptor, ops: &[Op]) -> Check<Inst> {
        require(ops.contains(&descriptor.target_instruction_opcode.op()), "the instruction has the wrong opcode")?;
        self.locate(descriptor)
    }

    /// The instruction, which must allow an ordinary one directly before it.
    pub(crate) fn insertion_site(&self, descriptor: InstructionDescriptor) -> Check<Inst> {
        let site = self.locate(descriptor)?;
        require(self.can_insert_before(site), "nothing can be inserted before the instruction")?;
        Ok(site)
    }

    pub(crate) fn locate_use(&self, descriptor: IdUseDescriptor) -> Check<Use> {
        let (inst, index) = (self.locate(descriptor.enclosing_instruction)?, descriptor.in_operand_index as usize);
        require(self.id_operand(inst, index) == Some(descriptor.id_of_interest), "the operand is not that id")?;
        Ok(Use { inst, index })
    }

    /// The descriptor of an instruction in a block.
    pub(crate) fn describe(&self, inst: Inst) -> InstructionDescriptor {
        let op = self.op(inst);
        let (mut cursor, mut num_opcodes_to_ignore) = (inst, 0);
        let base_instruction_result_id = loop {
            if let Some(result) = self.result(cursor) {
                break result;
            }
            match self.previous(cursor) {
                Some(previous) => cursor = previous,
                None => break self.block_of(inst).map(|block| self.label(block)).unwrap_or_default(),
            }
            num_opcodes_to_ignore += u32::from(self.op(cursor) == op);
        };
        InstructionDescriptor {
            base_instruction_result_id,
            target_instruction_opcode: op.into(),
            num_opcodes_to_ignore,
        }
    }

    pub(crate) fn describe_use(&self, at: Use) -> IdUseDescriptor {
        let (id_of_interest, enclosing_instruction) = (self.id_at(at), self.describe(at.inst));
        IdUseDescriptor { id_of_interest, enclosing_instruction, in_operand_index: at.index as u32 }
    }
}
