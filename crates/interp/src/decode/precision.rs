//! `RelaxedPrecision` and `NoContraction`.
//!
//! A relaxed float gets 16-bit bounds at each operation, load and store. So do the operands, such as a sample's
//! coordinates, and what is read from or written to a relaxed image.

use super::emit::Nums;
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
    pub(super) fn relaxed_value(&mut self, id: Id) -> Result<Value> {
        let value = self.value(id)?;
        Ok(if self.relaxed {
            Value { reg: self.relax(value.reg, &value.ty)?, constant: false, ..value }
        } else {
            value
        })
    }

    pub(super) fn relaxed_nums(&mut self, id: Id) -> Result<Nums> {
        let value = self.relaxed_value(id)?;
        self.nums_of(&value)
    }

    pub(super) fn relaxed_num(&mut self, id: Id) -> Result<Num> {
        Ok(self.relaxed_nums(id)?[0])
    }

    /// A copy of a value that a driver may have cut to 16 bits.
    pub(super) fn relax(&mut self, reg: Reg, ty: &Type) -> Result<Reg> {
        self.relax_where(reg, ty, true)
    }

    /// The same for a value on its way to or from memory, of which only some members may be relaxed.
    pub(super) fn relax_in_memory(&mut self, pointer: &Value, reg: Reg, ty: &Type) -> Result<Reg> {
        let is_whole = pointer.pointee.relaxed;
        if is_whole || ty.holds.relaxed { self.relax_where(reg, ty, is_whole) } else { Ok(reg) }
    }

    fn relax_where(&mut self, reg: Reg, ty: &Type, is_whole: bool) -> Result<Reg> {
        let scalars = self.unrolled(reg, ty)?.into_iter().zip(ty.relaxed_scalars());
        let outer = std::mem::replace(&mut self.relaxed, true);
        let relaxed = |((kind, num), in_member): ((Kind, Num), bool)| match num.width {
            32 if is_whole || in_member => self.relax_scalar(kind, num),
            _ => num,
        };
        let nums: Vec<Num> = scalars.map(relaxed).collect();
        self.relaxed = outer;
        self.gathered(&nums)
    }

    /// Whether a pointer or an image that is passed around may come from a relaxed one. A driver that sees through
    /// the call or the phi may then cut what goes through it, but need not.
    pub(super) fn may_be_relaxed(&self, id: Id) -> bool {
        self.decorations.is_relaxed(id)
            || (self.reading != Reading::Narrowed && self.interface.may_be_relaxed.contains(&id))
    }

    /// The operands of arithmetic, as a driver that works in 16 bits sees them. Tracking allows for that by itself.
    pub(super) fn narrowed(&mut self, nums: Nums, kind: Kind) -> Nums {
        if self.reading != Reading::Narrowed || !self.relaxed || nums[0].width != 32 {
            return nums;
        }
        let cut = |num| match kind {
            Kind::Float => self.relax_scalar(kind, num),
            // The instruction, not the type, says whether an integer is signed. So one stays that fits either way.
            _ => {
                let (raised, cut) = (self.int_with(IntOp::Add, num, 0x8000), self.relax_scalar(Kind::Signed, num));
                let fits = self.int_with(IntOp::ULess, raised, 0x1_8000);
                self.select(fits, num, cut, kind)
            }
        };
        nums.into_iter().map(cut).collect()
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
