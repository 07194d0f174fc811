//! Emits scalar steps, in the style of expressions.

use super::{Decoder, Refusal, Result, Value};
use crate::code::{Num, Reg, Step};
use crate::value::float::{FloatOp, Relations, from_f64};
use crate::value::{Cell, Operation, Order, Width, mask};
use ir::Id;
use pipeline::scalar::IntOp;
use pipeline::types::{Kind, Type};
use smallvec::SmallVec;

/// The scalars of a scalar, vector or matrix; a matrix's column by column. Never empty.
pub type Nums = SmallVec<[Num; 4]>;

/// The most scalars in a value that takes a step for each.
const MAX_UNROLLED: u32 = 4096;

impl Decoder<'_> {
    pub(super) fn fresh(&mut self, cell: Cell, width: Width) -> Num {
        Num { reg: Reg(super::push(&mut self.code.frame, cell)), width }
    }

    pub(super) fn literal(&mut self, bits: u64, width: Width) -> Num {
        let bits = bits & mask(width);
        if let Some(&reg) = self.literals.get(&bits) {
            return Num { reg, width };
        }
        let num = self.fresh(Cell::exact(bits), width);
        self.literals.insert(bits, num.reg);
        num
    }

    /// A float constant of the same width as `like`.
    pub(super) fn real(&mut self, value: f64, like: Num) -> Num {
        self.literal(from_f64(value, like.width), like.width)
    }

    pub(super) fn int_to(&mut self, op: IntOp, a: Num, b: Num, out: Width) -> Num {
        let to = self.fresh(Cell::UNDEFINED, out);
        let operation = Operation { out, relaxed: self.relaxed, ..Operation::new(op, a.width) };
        self.emit(Step::Int { operation, to: to.reg, a: a.reg, b: b.reg });
        to
    }

    pub(super) fn int(&mut self, op: IntOp, a: Num, b: Num) -> Num {
        self.int_to(op, a, b, if op.is_comparison() { 1 } else { a.width })
    }

    pub(super) fn int_with(&mut self, op: IntOp, a: Num, bits: u64) -> Num {
        let b = self.literal(bits, a.width);
        self.int(op, a, b)
    }

    /// Zero-extends or cuts.
    pub(super) fn resized(&mut self, a: Num, width: Width) -> Num {
        if a.width == width { a } else { self.int_to(IntOp::UConvert, a, a, width) }
    }

    pub(super) fn float_to(&mut self, op: FloatOp, a: Num, b: Num, out: Width) -> Num {
        let op = if op == FloatOp::Mul && a.reg == b.reg { FloatOp::Square } else { op };
        let to = self.fresh(Cell::UNDEFINED, out);
        self.code.has_fixed_order |= self.order == Order::Fixed;
        let operation = Operation { op, width: a.width, out, relaxed: self.relaxed, order: self.order };
        self.emit(Step::Float { operation, to: to.reg, a: a.reg, b: b.reg });
        to
    }

    pub(super) fn float(&mut self, op: FloatOp, a: Num, b: Num) -> Num {
        self.float_to(op, a, b, a.width)
    }

    pub(super) fn float_with(&mut self, op: FloatOp, a: Num, value: f64) -> Num {
        let b = self.real(value, a);
        self.float(op, a, b)
    }

    pub(super) fn unary(&mut self, op: FloatOp, a: Num) -> Num {
        self.float(op, a, a)
    }

    pub(super) fn compare(&mut self, relations: Relations, a: Num, b: Num) -> Num {
        self.float_to(FloatOp::Compare(relations), a, b, 1)
    }

    pub(super) fn select(&mut self, condition: Num, a: Num, b: Num, kind: Kind) -> Num {
        let (to, scalar) = (self.fresh(Cell::UNDEFINED, a.width), Some((kind, a.width)));
        self.emit(Step::Select { to: to.reg, condition: condition.reg, a: a.reg, b: b.reg, len: 1, scalar });
        to
    }

    pub(super) fn poison_if(&mut self, condition: Num, value: Num) -> Num {
        self.select(condition, Num { reg: Decoder::POISON, ..value }, value, Kind::Unsigned)
    }

    /// The products, each rounded, added from left to right.
    pub(super) fn dot(&mut self, pairs: impl Iterator<Item = (Num, Num)>) -> Result<Num> {
        let mut sum = None;
        for (a, b) in pairs {
            let product = self.float(FloatOp::Mul, a, b);
            sum = Some(sum.map_or(product, |sum| self.float(FloatOp::Add, sum, product)));
        }
        sum.ok_or_else(|| self.odd())
    }

    pub(super) fn copy(&mut self, to: Reg, from: Reg, len: u32) {
        self.moved = self.moved.saturating_add(len);
        if len > 0 {
            self.emit(Step::Copy { to, from, len });
        }
    }

    pub(super) fn copy_value(&mut self, to: Reg, len: u32, value: &Value) -> Result<()> {
        self.ensure(len == value.ty.cells)?;
        self.copy(to, value.reg, len);
        Ok(())
    }

    pub(super) fn copied(&mut self, from: Reg, len: u32) -> Result<Reg> {
        let to = self.allocate(len)?;
        self.copy(to, from, len);
        Ok(to)
    }

    /// Puts runs of registers side by side, unless they already are.
    pub(super) fn joined(&mut self, runs: impl Iterator<Item = (Reg, u32)> + Clone) -> Result<Reg> {
        let first = runs.clone().next().map_or(Decoder::UNDEFINED, |(reg, _)| reg);
        if runs.clone().try_fold(first, |next, (reg, len)| (reg == next).then(|| reg + len)).is_some() {
            return Ok(first);
        }
        let start = self.allocate(runs.clone().fold(0, |total, (_, len)| total.saturating_add(len)))?;
        runs.fold(start, |to, (from, len)| {
            self.copy(to, from, len);
            to + len
        });
        Ok(start)
    }

    pub(super) fn gathered(&mut self, nums: &[Num]) -> Result<Reg> {
        self.joined(nums.iter().map(|num| (num.reg, 1)))
    }

    pub(super) fn define_nums(&mut self, nums: &[Num]) -> Result<()> {
        self.ensure(nums.len() == self.result_type()?.cells as usize)?;
        let reg = self.gathered(nums)?;
        self.define(reg)
    }

    pub(super) fn nums_of(&self, value: &Value) -> Result<Nums> {
        let (_, width) = value.ty.scalar().ok_or_else(|| self.odd())?;
        self.ensure(value.ty.cooperative().is_none() || super::matrix::takes_matrices(self.inst.op))?;
        Ok((0..value.ty.cells).map(|index| Num { reg: value.reg + index, width }).collect())
    }

    pub(super) fn nums(&mut self, id: Id) -> Result<Nums> {
        let value = self.value(id)?;
        let (nums, (kind, _)) = (self.nums_of(&value)?, value.ty.scalar().ok_or_else(|| self.odd())?);
        Ok(self.narrowed(nums, kind))
    }

    pub(super) fn num(&mut self, id: Id) -> Result<Num> {
        Ok(self.nums(id)?[0])
    }

    pub(super) fn result_scalar(&self) -> Result<(Kind, Width)> {
        self.result_type()?.scalar().ok_or_else(|| self.odd())
    }

    /// Applies a function to the first operands, component by component. A scalar stands for each.
    pub(super) fn map<const N: usize, T>(
        &mut self,

        mut function: impl FnMut(&mut Self, [Num; N]) -> T,
    ) -> Result<SmallVec<[T; 4]>> {
        let mut operands: [Nums; N] = std::array::from_fn(|_| Nums::new());
        for (id, operand) in self.operands::<N>()?.into_iter().zip(&mut operands) {
            *operand = self.nums(id)?;
        }
        let count = operands.iter().map(Nums::len).max().unwrap_or(0);
        Ok((0..count).map(|i| function(self, operands.each_ref().map(|nums| nums[i.min(nums.len() - 1)]))).collect())
    }

    /// Defines the result as [`Decoder::map`] gives it.
    pub(super) fn each<const N: usize>(&mut self, function: impl FnMut(&mut Self, [Num; N]) -> Num) -> Result<()> {
        let nums = self.map(function)?;
        self.define_nums(&nums)
    }

    /// The scalars of a value of any type.
    pub(super) fn unrolled(&mut self, reg: Reg, ty: &Type) -> Result<Vec<(Kind, Num)>> {
        if ty.cells > MAX_UNROLLED {
            return Err(Refusal(format!("a relaxed or scrambled value of over {MAX_UNROLLED} scalars")));
        }
        self.visit(ty)?;
        Ok((0..).zip(ty.scalars()).map(|(index, (kind, width))| (kind, Num { reg: reg + index, width })).collect())
    }

    /// Floats of 16 bits, two to a word.
    pub(super) fn packed_halves(&mut self, halves: &[Num]) -> Nums {
        halves.as_chunks().0.iter().map(|&[low, high]| self.float_to(FloatOp::Pack, low, high, 32)).collect()
    }

    /// The same bits as scalars of another width, the low ones first.
    pub(super) fn repacked(&mut self, nums: &[Num], width: Width) -> Nums {
        let from = nums[0].width;
        let mut packed = Nums::new();
        if from >= width {
            for (&num, shift) in nums.iter().flat_map(|num| (0..from).step_by(width.into()).map(move |at| (num, at))) {
                let shifted = if shift == 0 { num } else { self.int_with(IntOp::ShiftRight, num, shift.into()) };
                packed.push(self.resized(shifted, width));
            }
            return packed;
        }
        for parts in nums.chunks((width / from).into()) {
            let mut whole = self.resized(parts[0], width);
            for (index, &part) in (1..).zip(&parts[1..]) {
                let wide = self.resized(part, width);
                let shifted = self.int_with(IntOp::ShiftLeft, wide, index * u64::from(from));
                whole = self.int(IntOp::Add, whole, shifted);
            }
            packed.push(whole);
        }
        packed
    }
}
