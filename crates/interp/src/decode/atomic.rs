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
        let ([pointer_id, _scope, semantics], rest) = self.operands_and_rest()?;
        let seen = match (self.inst.op, rest) {
            (Op::AtomicStore, &[value, ..]) => self.definition(Id(value))?.ty.clone(),
            _ => self.result_type()?,
        };
        let pointer = self.typed_pointer(pointer_id, &seen, 1)?;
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
            Op::AtomicCompareExchange => {
                let &[_unequal_semantics, _value, comparator, ..] = rest else { return Err(self.odd()) };
                AtomicOp::CompareExchange { expected: self.relaxed_num(Id(comparator))?.reg }
            }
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
        let operand = match (self.inst.op, rest) {
            (Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement, _) => self.literal(1, width),
            (Op::AtomicCompareExchange, &[_, value, ..]) | (_, &[value, ..]) => self.relaxed_num(Id(value))?,
            _ => return Err(self.odd()),
        };
        let volatile =
            self.declarations.number(semantics).is_ok_and(|bits| bits & MemorySemantics::VOLATILE.bits() != 0);
        let (access, reg) = (self.access(&pointer, operand.reg, volatile)?, self.allocate(1)?);
        let index =
            push(&mut self.code.atomics, Atomic { op, access, result: Num { reg, width }, relaxed: self.relaxed });
        self.emit(Step::Atomic(index));
        if self.inst.op == Op::AtomicStore {
            return Ok(());
        }
        let reg = self.probe_load(pointer_id, reg, &ty)?;
        self.define(reg)
    }
}
