//! `RelaxedPrecision` and `NoContraction`.

use super::{Decoder, Result, Value};
use crate::code::{Num, Reg};
use crate::value::Order;
use crate::value::float::FloatOp;
use ir::binary::RawInstruction;
use ir::{Id, Op};
use pipeline::Stage;
use pipeline::scalar::IntOp;
use pipeline::types::{Kind, Type};
use spirv::{Decoration, ExecutionMode, FPFastMathMode};

/// How a module's decorations are taken. All but the first are experiments, which tell whether a word hangs on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    AsWritten,
    /// Each relaxed value is really cut to 16 bits, as a driver may do.
    Narrowed,
    /// Nothing has `NoContraction`.
    AllFree,
    /// Everything has `NoContraction`.
    AllFixed,
}

/// With `FPFastMathDefault`, arithmetic is rearranged only where a flag allows it. Such a flag reaches into the
/// instruction's operands too, so the order counts as fixed only in a module that has none at all.
pub(super) fn usual_order(globals: &[RawInstruction], stage: &Stage) -> Order {
    let rearranging = FPFastMathMode::FAST
        | FPFastMathMode::ALLOW_CONTRACT
        | FPFastMathMode::ALLOW_REASSOC
        | FPFastMathMode::ALLOW_TRANSFORM;
    let rearranges = |inst: &RawInstruction| match (inst.op, inst.operands) {
        (Op::Decorate, &[_, kind, flags]) if kind == Decoration::FPFastMathMode as u32 => {
            flags & rearranging.bits() != 0
        }
        (Op::ExecutionModeId, &[_, mode, _, flags]) if mode == ExecutionMode::FPFastMathDefault as u32 => {
            !stage.declarations().number(Id(flags)).is_ok_and(|flags| flags & rearranging.bits() == 0)
        }
        _ => false,
    };
    let has_default = stage.interface().modes.contains(&ExecutionMode::FPFastMathDefault);
    if has_default && !globals.iter().any(rearranges) { Order::Fixed } else { Order::Free }
}

impl Decoder<'_> {
    /// An instruction that is defined by a formula, such as `OpDot`, may have its terms in any order whatever it says.
    pub(super) fn order_of(&self, inst: RawInstruction) -> Order {
        let rounds_once = matches!(
            inst.op,
            Op::FAdd | Op::FSub | Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar | Op::OuterProduct
        );
        match self.reading {
            _ if !rounds_once => Order::Free,
            Reading::AllFree => Order::Free,
            Reading::AllFixed => Order::Fixed,
            _ if self.decorations.has(inst.result, Decoration::NoContraction) => Order::Fixed,
            _ => self.usual_order,
        }
    }

    /// An operand of an instruction that does no arithmetic of its own here. A relaxed one may cut its operands.
    pub(super) fn relaxed_operand(&mut self, position: usize) -> Result<Value> {
        let value = self.operand(position)?;
        Ok(if self.relaxed {
            Value { reg: self.relax(value.reg, &value.ty)?, constant: false, ..value }
        } else {
            value
        })
    }

    pub(super) fn relaxed_nums(&mut self, position: usize) -> Result<super::emit::Nums> {
        let value = self.relaxed_operand(position)?;
        self.nums_of(&value)
    }

    /// A copy of a value that a driver may have cut to 16 bits.
    pub(super) fn relax(&mut self, reg: Reg, ty: &Type) -> Result<Reg> {
        let scalars = self.unrolled(reg, ty)?;
        if scalars.iter().all(|(_, num)| num.width != 32) {
            return Ok(reg);
        }
        self.code.has_relaxed = true;
        let outer = std::mem::replace(&mut self.relaxed, true);
        let relaxed = |(kind, num): (Kind, Num)| if num.width == 32 { self.relax_scalar(kind, num) } else { num };
        let nums: Vec<Num> = scalars.into_iter().map(relaxed).collect();
        self.relaxed = outer;
        self.gathered(&nums)
    }

    fn relax_scalar(&mut self, kind: Kind, num: Num) -> Num {
        match (kind, self.reading) {
            (Kind::Float, Reading::Narrowed) => self.unary(FloatOp::Quantize, num),
            (Kind::Signed, Reading::Narrowed) => {
                let low = self.resized(num, 16);
                self.int_to(IntOp::SConvert, low, low, 32)
            }
            (_, Reading::Narrowed) => self.int_with(IntOp::And, num, 0xFFFF),
            (Kind::Float, _) => self.unary(FloatOp::Relax, num),
            (Kind::Signed, _) => self.int(IntOp::SMax, num, num),
            _ => self.int(IntOp::UMax, num, num),
        }
    }
}
