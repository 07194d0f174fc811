//! Instructions in the form that messages carry.

use ir::grammar::{Hints, OperandKind, walk_operands};
use ir::{Function, Id, Instruction, Module, Op, Words};

use crate::Check;
use crate::outcome::require;
use crate::wire::{self, Fresh, InstructionOperand};

/// A function of the module, from `OpFunction` to `OpFunctionEnd`, as [`super::AddFunction`] lists it.
pub fn function_instructions(module: &Module, function: Function) -> Vec<wire::Instruction> {
    let head = module.onwards(module.function_def(function));
    let blocks =
        module.blocks(function).flat_map(|block| [module.label_inst(block)].into_iter().chain(module.body(block)));
    let instructions = head.chain(blocks).map(|inst| module.instruction(inst));
    instructions
        .chain([Instruction::new(Op::FunctionEnd, ())])
        .map(|new| encode(&new, module.hints(new.op, new.ty, &new.operands)))
        .collect()
}

/// The instruction must be well formed.
pub(super) fn encode(new: &Instruction, hints: Hints) -> wire::Instruction {
    let mut input_operand = Vec::with_capacity(new.operands.len());
    let walked = walk_operands(new.op, &new.operands, hints, |kind, words| {
        input_operand.push(InstructionOperand { operand_type: tag(kind), operand_data: new.operands[words].into() });
    });
    debug_assert!(walked.is_ok(), "{new:?} is malformed: {walked:?}");
    wire::Instruction { opcode: new.op.into(), result_type_id: new.ty, result_id: Fresh(new.result), input_operand }
}

/// The number of a kind of operand in SPIRV-Tools. What matters to a reader is that only ids have 1 to 5.
fn tag(kind: OperandKind) -> u32 {
    match kind {
        OperandKind::IdMemorySemantics => 4,
        OperandKind::IdScope => 5,
        _ if kind.is_id() => 1,
        OperandKind::LiteralExtInstInteger => 7,
        OperandKind::LiteralContextDependentNumber => 9,
        OperandKind::LiteralString => 11,
        OperandKind::StorageClass => 17,
        OperandKind::GroupOperation => 30,
        OperandKind::ImageOperands => 35,
        OperandKind::SelectionControl => 37,
        OperandKind::LoopControl => 38,
        OperandKind::FunctionControl => 39,
        OperandKind::MemoryAccess => 40,
        _ => 6,
    }
}

/// The words of some operands. Their tags are not trusted: the grammar says which words are ids.
pub(crate) fn operand_words(operands: &[InstructionOperand]) -> impl Iterator<Item = u32> {
    operands.iter().flat_map(|operand| &operand.operand_data).copied()
}

/// Refuses an instruction that the module cannot even hold for the verifier to judge. Visits its id operands.
pub(crate) fn check_form(module: &Module, new: &Instruction, mut visit: impl FnMut(Id)) -> Check {
    require(new.op.is_known(), "an opcode is unknown")?;
    let has_fitting_type = if new.op.has_type() { module.op_of(new.ty).is_type() } else { new.ty == Id::NONE };
    require(has_fitting_type, "a result type is missing, surplus or not a type")?;
    require(new.op.has_result() == (new.result != Id::NONE), "a result id is missing or surplus")?;
    require(new.operands.len() <= Instruction::MAX_OPERANDS, "an instruction is too long")?;
    let (mut ids_are_in_range, mut is_known) = (true, true);
    let walked = walk_operands(new.op, &new.operands, module.hints(new.op, new.ty, &new.operands), |kind, words| {
        if kind.is_id() {
            let id = Id(new.operands[words.start]);
            ids_are_in_range &= (1..Id::MAX_BOUND).contains(&id.0);
            visit(id);
        } else {
            is_known &= !kind.has_unknown_value(new.operands[words.start]);
        }
    });
    require(walked.is_ok() && is_known, "some operands do not fit their opcode")?;
    require(ids_are_in_range, "an id operand is 0 or past the limit")
}

pub(super) fn decode(given: &wire::Instruction) -> Instruction {
    let operands: Words = operand_words(&given.input_operand).collect();
    Instruction { op: given.opcode.op(), ty: given.result_type_id, result: given.result_id.0, operands }
}
