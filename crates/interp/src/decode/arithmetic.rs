//! Arithmetic, bit, relational and conversion instructions.

use super::emit::Nums;
use super::{Decoder, Result};
use crate::Cause;
use crate::code::{Num, Step};
use crate::value::float::{EQUAL, FloatOp, GREATER, LESS, UNORDERED};
use crate::value::{Width, mask};
use ir::{Id, Op};
use pipeline::scalar::IntOp;
use pipeline::types::Kind;
use spirv::Decoration;

fn binary_float(op: Op) -> Option<FloatOp> {
    Some(match op {
        Op::FAdd => FloatOp::Add,
        Op::FSub => FloatOp::Sub,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => FloatOp::Mul,
        Op::FDiv => FloatOp::Div,
        Op::FRem => FloatOp::Rem,
        Op::FMod => FloatOp::Mod,
        Op::FOrdEqual => FloatOp::Compare(EQUAL),
        Op::FOrdNotEqual => FloatOp::Compare(LESS | GREATER),
        Op::FOrdLessThan => FloatOp::Compare(LESS),
        Op::FOrdGreaterThan => FloatOp::Compare(GREATER),
        Op::FOrdLessThanEqual => FloatOp::Compare(LESS | EQUAL),
        Op::FOrdGreaterThanEqual => FloatOp::Compare(GREATER | EQUAL),
        Op::FUnordEqual => FloatOp::Compare(UNORDERED | EQUAL),
        Op::FUnordNotEqual => FloatOp::Compare(UNORDERED | LESS | GREATER),
        Op::FUnordLessThan => FloatOp::Compare(UNORDERED | LESS),
        Op::FUnordGreaterThan => FloatOp::Compare(UNORDERED | GREATER),
        Op::FUnordLessThanEqual => FloatOp::Compare(UNORDERED | LESS | EQUAL),
        Op::FUnordGreaterThanEqual => FloatOp::Compare(UNORDERED | GREATER | EQUAL),
        _ => return None,
    })
}

fn unary_float(op: Op) -> Option<FloatOp> {
    Some(match op {
        Op::FNegate => FloatOp::Negate,
        Op::IsNan => FloatOp::IsNan,
        Op::IsInf => FloatOp::IsInf,
        Op::QuantizeToF16 => FloatOp::Quantize,
        Op::FConvert => FloatOp::Convert,
        Op::ConvertFToS => FloatOp::ToSigned,
        Op::ConvertFToU => FloatOp::ToUnsigned,
        Op::ConvertSToF => FloatOp::FromSigned,
        Op::ConvertUToF => FloatOp::FromUnsigned,
        _ => return None,
    })
}

impl Decoder<'_> {
    pub(super) fn arithmetic(&mut self) -> Result<()> {
        let op = match self.inst.op {
            // Only a cooperative matrix holds integers.
            Op::MatrixTimesScalar if self.result_type()?.float().is_none() => Op::IMul,
            op => op,
        };
        if let Some((op, swapped)) = IntOp::of(op) {
            if matches!(op, IntOp::UConvert | IntOp::SConvert | IntOp::BitCount | IntOp::BitReverse) {
                let (_, out) = self.result_scalar()?;
                return self.each(|this, [a]| this.int_to(op, a, a, out));
            }
            return self.each(|this, [a, b]| {
                // Before a run, only constants are exact.
                if op.divides() && !this.code.frame[b.reg.index()].is_exact() {
                    this.emit(Step::Risk(b.reg));
                }
                if swapped { this.int(op, b, a) } else { this.without_wrap(op, a, b) }
            });
        }
        if let Some(op) = binary_float(op) {
            let (_, out) = self.result_scalar()?;
            return self.each(|this, [a, b]| this.float_to(op, a, b, out));
        }
        if let Some(op) = unary_float(op) {
            let (_, out) = self.result_scalar()?;
            return self.each(|this, [a]| {
                let result = this.float_to(op, a, a, out);
                if matches!(op, FloatOp::ToSigned | FloatOp::ToUnsigned) {
                    this.emit(Step::Risk(result.reg));
                }
                result
            });
        }
        match op {
            Op::SNegate => self.each(|this, [a]| {
                let minus_one = this.literal(u64::MAX, a.width);
                this.without_wrap(IntOp::Mul, a, minus_one)
            }),
            Op::Not | Op::LogicalNot => self.each(|this, [a]| this.int_with(IntOp::Xor, a, u64::MAX)),
            Op::Any | Op::All => {
                let [vector] = self.operands()?;
                let nums = self.nums(vector)?;
                let result = self.reduced(if op == Op::Any { IntOp::Or } else { IntOp::And }, &nums);
                self.define_nums(&[result])
            }
            Op::Bitcast => self.bitcast(),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let pairs = self.map(|this, [a, b]| this.two_halves(a, b))?;
                self.define_pairs(&pairs)
            }
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => self.bit_field(),
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => self.integer_dot(),
            Op::Dot | Op::OuterProduct | Op::MatrixTimesVector | Op::VectorTimesMatrix | Op::MatrixTimesMatrix => {
                self.product()
            }
            Op::AssumeTrueKHR => {
                let [condition] = self.operands()?;
                let condition = self.num(condition)?.reg;
                self.emit(Step::Require { condition, cause: Cause::FalseAssumption });
                Ok(())
            }
            _ => Err(self.unsupported()),
        }
    }

    /// A float that is cast, either way, need not keep the bits of a NaN, an infinity or -0.
    fn bitcast(&mut self) -> Result<()> {
        let [operand] = self.operands()?;
        let operand = self.relaxed_value(operand)?;
        let (kind, width) = self.bits_of(&*self.result_type()?)?;
        let moved = |this: &mut Self, nums: Nums, is_float: bool| -> Nums {
            nums.into_iter().map(|num| if is_float { this.unary(FloatOp::Move, num) } else { num }).collect()
        };
        let nums = self.bits_in(&operand)?;
        let nums = moved(self, nums, operand.ty.float().is_some());
        let packs_halves = (operand.ty.float(), width) == (Some(16), 32);
        let nums = if packs_halves { self.packed_halves(&nums) } else { self.repacked(&nums, width) };
        let nums = moved(self, nums, kind == Kind::Float);
        self.define_nums(&nums)
    }

    /// Behaviour is undefined if it wraps although a decoration says that it does not.
    pub(super) fn without_wrap(&mut self, op: IntOp, a: Num, b: Num) -> Num {
        let result = self.int(op, a, b);
        if matches!(op, IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::ShiftLeft | IntOp::SAbs) {
            for (decoration, signed) in [(Decoration::NoSignedWrap, true), (Decoration::NoUnsignedWrap, false)] {
                if self.decorations.has(self.inst.result, decoration) {
                    let wraps = self.wraps(op, [a, b, result], signed);
                    let condition = self.int_with(IntOp::Xor, wraps, 1).reg;
                    self.emit(Step::Require { condition, cause: Cause::Wrap });
                }
            }
        }
        result
    }

    fn wraps(&mut self, op: IntOp, [a, b, result]: [Num; 3], signed: bool) -> Num {
        use IntOp::*;
        let (found, expected) = match (op, signed) {
            (SAbs, _) => return self.int_with(SLess, result, 0),
            (Add, false) => return self.int(ULess, result, a),
            (Sub, false) => return self.int(ULess, a, b),
            (Add, true) => (self.int(SLess, result, a), self.int_with(SLess, b, 0)),
            (Sub, true) => (self.int(SLess, a, result), self.int_with(SLess, b, 0)),
            (Mul, false) => (self.int(UMulHigh, a, b), self.literal(0, a.width)),
            (Mul, true) => (self.int(SMulHigh, a, b), self.int_with(ShiftRightSigned, result, u64::from(a.width) - 1)),
            (_, false) => (self.int(ShiftRight, result, b), a),
            (_, true) => (self.int(ShiftRightSigned, result, b), a),
        };
        self.int(NotEqual, found, expected)
    }

    pub(super) fn reduced(&mut self, op: IntOp, nums: &[Num]) -> Num {
        nums[1..].iter().fold(nums[0], |so_far, &next| self.int(op, so_far, next))
    }

    /// Defines a struct of two vectors, given their components in pairs.
    pub(super) fn define_pairs(&mut self, pairs: &[(Num, Num)]) -> Result<()> {
        let nums: Nums = pairs.iter().map(|pair| pair.0).chain(pairs.iter().map(|pair| pair.1)).collect();
        self.define_nums(&nums)
    }

    fn two_halves(&mut self, a: Num, b: Num) -> (Num, Num) {
        match self.inst.op {
            Op::IAddCarry => {
                let sum = self.int(IntOp::Add, a, b);
                (sum, self.int_to(IntOp::ULess, sum, a, a.width))
            }
            Op::ISubBorrow => (self.int(IntOp::Sub, a, b), self.int_to(IntOp::ULess, a, b, a.width)),
            Op::UMulExtended => (self.int(IntOp::Mul, a, b), self.int(IntOp::UMulHigh, a, b)),
            _ => (self.int(IntOp::Mul, a, b), self.int(IntOp::SMulHigh, a, b)),
        }
    }

    fn bit_field(&mut self) -> Result<()> {
        let (op, (_, width)) = (self.inst.op, self.result_scalar()?);
        let (offset, count) = match op {
            Op::BitFieldInsert => self.operands().map(|[_base, _insert, offset, count]| (offset, count))?,
            _ => self.operands().map(|[_base, offset, count]| (offset, count))?,
        };
        let (offset, count) = (self.num(offset)?, self.num(count)?);
        let (offset, count, bits) = (self.resized(offset, 64), self.resized(count, 64), self.literal(width.into(), 64));
        let end = self.int(IntOp::Add, offset, count);
        let (outside, empty) = (self.int(IntOp::ULess, bits, end), self.int_with(IntOp::Equal, count, 0));
        let (above, spare) = (self.int(IntOp::Sub, bits, end), self.int(IntOp::Sub, bits, count));
        // An empty field would shift by the whole width, which is undefined.
        let finish = |this: &mut Self, if_empty: Num, result: Num| {
            let result = this.select(empty, if_empty, result, Kind::Unsigned);
            this.poison_if(outside, result)
        };
        if op != Op::BitFieldInsert {
            let shift = if op == Op::BitFieldSExtract { IntOp::ShiftRightSigned } else { IntOp::ShiftRight };
            let zero = self.literal(0, width);
            return self.each(|this, [base]| {
                let raised = this.int(IntOp::ShiftLeft, base, above);
                let field = this.int(shift, raised, spare);
                finish(this, zero, field)
            });
        }
        let ones = self.literal(u64::MAX, width);
        let low = self.int(IntOp::ShiftRight, ones, spare);
        let field = self.int(IntOp::ShiftLeft, low, offset);
        let rest = self.int(IntOp::Xor, field, ones);
        self.each(|this, [base, insert]| {
            let moved = this.int(IntOp::ShiftLeft, insert, offset);
            let (new, kept) = (this.int(IntOp::And, moved, field), this.int(IntOp::And, base, rest));
            let merged = this.int(IntOp::Or, new, kept);
            finish(this, base, merged)
        })
    }

    fn integer_dot(&mut self) -> Result<()> {
        let (op, (_, width)) = (self.inst.op, self.result_scalar()?);
        let first_signed = !matches!(op, Op::UDot | Op::UDotAccSat);
        let [a, b] = self.operands()?;
        let a = self.widened_factors(a, first_signed, width)?;
        let b = self.widened_factors(b, matches!(op, Op::SDot | Op::SDotAccSat), width)?;
        let products: Nums = a.iter().zip(&b).map(|(&a, &b)| self.int(IntOp::Mul, a, b)).collect();
        let dot = self.reduced(IntOp::Add, &products);
        if matches!(op, Op::SDot | Op::UDot | Op::SUDot) {
            return self.define_nums(&[dot]);
        }
        let [_, _, accumulator] = self.operands()?;
        let accumulator = self.num(accumulator)?;
        let sum = self.int(IntOp::Add, accumulator, dot);
        let (overflowed, limit) = if first_signed {
            let (negative, fell) = (self.int_with(IntOp::SLess, dot, 0), self.int(IntOp::SLess, sum, accumulator));
            let (most, least) = (self.literal(mask(width) >> 1, width), self.literal(!(mask(width) >> 1), width));
            (self.int(IntOp::NotEqual, negative, fell), self.select(negative, least, most, Kind::Signed))
        } else {
            (self.int(IntOp::ULess, sum, accumulator), self.literal(u64::MAX, width))
        };
        let mut result = self.select(overflowed, limit, sum, Kind::Signed);
        // Only the last addition may overflow. The others come in any order, so the sum of the sizes must fit.
        let mut sizes = self.literal(0, width);
        for ((a, b), product) in a.into_iter().zip(b).zip(products) {
            let size = if first_signed { self.int(IntOp::SAbs, product, product) } else { product };
            let more = self.int(IntOp::Add, sizes, size);
            for (op, nums) in [(IntOp::Mul, [a, b, product]), (IntOp::Add, [sizes, size, more])] {
                let wraps = self.wraps(op, nums, first_signed);
                result = self.poison_if(wraps, result);
            }
            // These pass for negative numbers when they are too large.
            for num in [first_signed.then_some(size), (op == Op::SUDotAccSat).then_some(b)].into_iter().flatten() {
                let is_too_large = self.int_with(IntOp::SLess, num, 0);
                result = self.poison_if(is_too_large, result);
            }
            sizes = more;
        }
        self.define_nums(&[result])
    }

    fn widened_factors(&mut self, vector: Id, signed: bool, width: Width) -> Result<Nums> {
        let nums = self.nums(vector)?;
        let nums = if nums.len() == 1 { self.repacked(&nums, 8) } else { nums };
        let convert = if signed { IntOp::SConvert } else { IntOp::UConvert };
        Ok(nums.into_iter().map(|num| self.int_to(convert, num, num, width)).collect())
    }

    /// Every product is one of two matrices, where a vector is one row or one column.
    fn product(&mut self) -> Result<()> {
        let (op, [left, right]) = (self.inst.op, self.operands()?);
        let one_each = |nums: Nums| nums.chunks(1).map(Nums::from_slice).collect::<Vec<_>>();
        let left = match op {
            Op::Dot | Op::VectorTimesMatrix => one_each(self.nums(left)?),
            Op::OuterProduct => vec![self.nums(left)?],
            _ => self.columns(left)?,
        };
        let right = match op {
            Op::Dot | Op::MatrixTimesVector => vec![self.nums(right)?],
            Op::OuterProduct => one_each(self.nums(right)?),
            _ => self.columns(right)?,
        };
        let mut nums = Nums::new();
        for column in &right {
            for row in 0..left[0].len() {
                nums.push(self.dot(left.iter().map(|left| left[row]).zip(column.iter().copied()))?);
            }
        }
        self.define_nums(&nums)
    }
}
