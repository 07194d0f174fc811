//! The operands of instructions, by name.
//!
//! The caller knows the opcode. An operand that is not there reads as 0, which names nothing.

use ir::{Block, Function, Id, Inst, Op, Use};
use spirv::{ExecutionMode, FunctionControl, LoopControl};

use crate::Context;

impl Context {
    #[inline]
    fn nth_id(&self, inst: Inst, index: usize) -> Id {
        self.ids(inst).get(index).copied().unwrap_or_default()
    }

    #[inline]
    fn ids_from(&self, inst: Inst, first: usize) -> &[Id] {
        self.ids(inst).get(first..).unwrap_or_default()
    }

    fn set_literal(&mut self, inst: Inst, index: usize, word: u32) {
        self.module.edit(inst, |inst| inst.operands.get_mut(index).into_iter().for_each(|old| *old = word));
    }

    #[inline]
    pub(crate) fn id_at(&self, at: Use) -> Id {
        self.nth_id(at.inst, at.index)
    }

    /// What a load, store, atomic or access chain goes through, or the target of `OpCopyMemory`.
    #[inline]
    pub(crate) fn accessed_pointer(&self, access: Inst) -> Id {
        self.nth_id(access, 0)
    }

    #[inline]
    pub(crate) fn stored_value(&self, store: Inst) -> Id {
        self.nth_id(store, 1)
    }

    /// The pointer that `OpCopyMemory` reads through.
    pub(crate) fn copy_source(&self, copy: Inst) -> Id {
        self.nth_id(copy, 1)
    }

    /// The operand of `OpCopyObject`.
    #[inline]
    pub(crate) fn copied_value(&self, copy: Inst) -> Id {
        self.nth_id(copy, 0)
    }

    /// That of an `OpVariable`.
    #[inline]
    pub(crate) fn initializer(&self, variable: Inst) -> Option<Id> {
        self.ids(variable).get(1).copied()
    }

    /// Whether the id is an `OpVariable` that has one.
    pub(crate) fn has_initializer(&self, id: Id) -> bool {
        self.def_if(id, Op::Variable).is_some_and(|variable| self.initializer(variable).is_some())
    }

    #[inline]
    pub(crate) fn chain_base(&self, chain: Inst) -> Id {
        self.nth_id(chain, 0)
    }

    #[inline]
    pub(crate) fn chain_indices(&self, chain: Inst) -> &[Id] {
        self.ids_from(chain, 1)
    }

    /// The image or sampled image that an instruction reads.
    pub(crate) fn accessed_image(&self, access: Inst) -> Id {
        self.nth_id(access, 0)
    }

    pub(crate) fn image_coordinate(&self, access: Inst) -> Id {
        self.nth_id(access, 1)
    }

    /// The function that an instruction calls, if it is a call.
    #[inline]
    pub(crate) fn callee(&self, inst: Inst) -> Option<Function> {
        (self.op(inst) == Op::FunctionCall).then(|| self.function(self.callee_id(inst)))?
    }

    #[inline]
    pub(crate) fn callee_id(&self, call: Inst) -> Id {
        self.nth_id(call, 0)
    }

    #[inline]
    pub(crate) fn arguments(&self, call: Inst) -> &[Id] {
        self.ids_from(call, 1)
    }

    /// The operand in which a call passes the parameter at this position.
    #[inline]
    pub(crate) fn argument_use(&self, call: Inst, position: usize) -> Use {
        Use { inst: call, index: 1 + position }
    }

    #[inline]
    pub(crate) fn argument(&self, call: Inst, position: usize) -> Id {
        self.id_at(self.argument_use(call, position))
    }

    pub(crate) fn parameter_position(&self, function: Function, parameter: Inst) -> usize {
        self.parameters(function).take_while(|&other| other != parameter).count()
    }

    #[inline]
    pub(crate) fn function_control(&self, function: Function) -> FunctionControl {
        FunctionControl::from_bits_retain(self.nth_id(self.function_def(function), 0).0)
    }

    pub(crate) fn function_type(&self, function: Function) -> Id {
        self.nth_id(self.function_def(function), 1)
    }

    /// The operands of `OpExtInst` that follow its set and number.
    #[inline]
    pub(crate) fn ext_operands(&self, inst: Inst) -> &[Id] {
        self.ids_from(inst, 2)
    }

    /// That of a conditional branch or a select.
    pub(crate) fn condition(&self, inst: Inst) -> Id {
        self.nth_id(inst, 0)
    }

    /// The labels of a conditional branch or the values of a select: for true, then for false.
    pub(crate) fn choices(&self, inst: Inst) -> [Id; 2] {
        [self.nth_id(inst, 1), self.nth_id(inst, 2)]
    }

    pub(crate) fn first_phi_value(&self, phi: Inst) -> Id {
        self.nth_id(phi, 0)
    }

    /// The value in the pair of a phi to which the operand belongs.
    pub(crate) fn paired_value(&self, at: Use) -> Id {
        self.nth_id(at.inst, at.index & !1)
    }

    /// The `OpLoopMerge` of a loop header.
    #[inline]
    pub(crate) fn loop_merge(&self, block: Block) -> Option<Inst> {
        self.merge_inst(block).filter(|&merge| self.op(merge) == Op::LoopMerge)
    }

    /// The `OpSelectionMerge` of the header of an if or a switch.
    #[inline]
    pub(crate) fn selection_merge(&self, block: Block) -> Option<Inst> {
        self.merge_inst(block).filter(|&merge| self.op(merge) == Op::SelectionMerge)
    }

    pub(crate) fn loop_control(&self, merge: Inst) -> LoopControl {
        LoopControl::from_bits_retain(self.nth_id(merge, 2).0)
    }

    pub(crate) fn set_function_control(&mut self, function: Function, control: u32) {
        self.set_literal(self.function_def(function), 0, control);
    }

    pub(crate) fn set_selection_control(&mut self, merge: Inst, control: u32) {
        self.set_literal(merge, 1, control);
    }

    pub(crate) fn set_merge_block(&mut self, header: Block, label: Id) {
        self.module.set_use(Use { inst: self.block_exit(header), index: 0 }, label);
    }

    pub(crate) fn set_continue_target(&mut self, header: Block, label: Id) {
        self.module.set_use(Use { inst: self.block_exit(header), index: 1 }, label);
    }

    /// Whether an `OpExecutionMode` or `OpExecutionModeId` declares this mode.
    pub(crate) fn declares_mode(&self, inst: Inst, mode: ExecutionMode) -> bool {
        self.operands(inst).get(1) == Some(&(mode as u32))
    }
}
