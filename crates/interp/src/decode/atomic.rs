//! Atomic instructions.

use super::{Decoder, Refusal, Result, push};
use crate::code::{Atomic, AtomicOp, Combine, Num, Step};
use crate::value::float::FloatOp;
use ir::{Id, Op};
use pipeline::scalar::IntOp;
use pipeline::types::Shape;
use spirv::MemorySemantics;

impl Decoder<'_> {
    pub(super) fn atomic(&mut self) -> Result<()> {
        let seen = match self.inst.op {
            Op::AtomicStore => self.definition(Id(self.word(3)?))?.ty.clone(),
            _ => self.result_type()?,
        };
        let pointer = self.typed_operand(0, &seen, 1)?;
        let (_, ty) = self.pointee_type(&pointer)?;
        let Shape::Scalar(_, width) = ty.shape else {
            return Err(Refusal(format!("{} on anything but a scalar", self.inst.op)));
        };
        // What it stores may have been cut, like anything else that goes into relaxed memory.
        self.relaxed |= pointer.pointee.relaxed;
        let int = |op| AtomicOp::Combine(Combine::Int(op));
        let float = |op| AtomicOp::Combine(Combine::Float(op));
        let op = match self.inst.op {
            Op::AtomicLoad => AtomicOp::Load,
            Op::AtomicStore | Op::AtomicExchange => AtomicOp::Exchange,
            Op::AtomicCompareExchange => AtomicOp::CompareExchange { expected: self.relaxed_nums(5)?[0].reg },
            Op::AtomicIAdd | Op::AtomicIIncrement => int(IntOp::Add),
            Op::AtomicISub | Op::AtomicIDecrement => int(IntOp::Sub),
            Op::AtomicSMin => int(IntOp::SMin),
            Op::AtomicUMin => int(IntOp::UMin),
            Op::AtomicSMax => int(IntOp::SMax),
            Op::AtomicUMax => int(IntOp::UMax),
            Op::AtomicAnd => int(IntOp::And),
            Op::AtomicOr => int(IntOp::Or),
            Op::AtomicXor => int(IntOp::Xor),
            Op::AtomicFAddEXT => float(FloatOp::Add),
            Op::AtomicFMinEXT => float(FloatOp::Min),
            Op::AtomicFMaxEXT => float(FloatOp::Max),
            _ => return Err(self.unsupported()),
        };
        let operand = match self.inst.op {
            Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement => self.literal(1, width),
            Op::AtomicCompareExchange => self.relaxed_nums(4)?[0],
            _ => self.relaxed_nums(3)?[0],
        };
        let volatile = self.constant_operand(2).is_ok_and(|bits| bits & MemorySemantics::VOLATILE.bits() != 0);
        let (access, reg) = (self.access(&pointer, operand.reg, volatile)?, self.allocate(1)?);
        let index =
            push(&mut self.code.atomics, Atomic { op, access, result: Num { reg, width }, relaxed: self.relaxed });
        self.emit(Step::Atomic(index));
        if self.inst.op == Op::AtomicStore {
            return Ok(());
        }
        let reg = self.probe_load(Id(self.word(0)?), reg, &ty)?;
        self.define(reg)
    }
}
