//! Instructions that build, take apart and choose values. Many only give a new name to registers.

use super::emit::Nums;
use super::{Decoder, Result, Value};
use crate::Cause;
use crate::code::{Num, Step};
use ir::{Id, Op};
use pipeline::scalar::IntOp;
use smallvec::SmallVec;

impl Decoder<'_> {
    pub(super) fn composite(&mut self) -> Result<()> {
        let ty = self.result_type()?;
        match self.inst.op {
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => {
                let value = self.operand(0)?;
                self.ensure(value.ty.cells == ty.cells)?;
                if ty.class().is_none() {
                    return self.define(value.reg);
                }
                self.values.insert(self.inst.result, Value { ty, ..value });
                Ok(())
            }
            Op::CompositeConstruct => {
                let mut runs = SmallVec::<[_; 4]>::new();
                for &id in self.inst.operands {
                    let part = self.value(Id(id))?;
                    self.escape(&part);
                    runs.push((part.reg, part.ty.cells));
                }
                self.ensure(runs.iter().map(|(_, len)| u64::from(*len)).sum::<u64>() == u64::from(ty.cells))?;
                let reg = self.joined(runs.iter().copied())?;
                self.define(reg)
            }
            Op::CompositeConstructReplicateEXT => self.replicate(),
            Op::CompositeExtract => {
                let whole = self.operand(0)?;
                let Some((part, first)) = whole.ty.part(self.words_from(1)) else { return self.out_of_bounds() };
                self.ensure(part.cells == ty.cells)?;
                self.define(whole.reg + first)
            }
            Op::CompositeInsert => {
                let (part, whole) = (self.operand(0)?, self.operand(1)?);
                let Some((place, first)) = whole.ty.part(self.words_from(2)) else { return self.out_of_bounds() };
                let reg = self.copied(whole.reg, whole.ty.cells)?;
                self.escape(&part);
                self.copy_value(reg + first, place.cells, &part)?;
                self.define(reg)
            }
            Op::VectorShuffle => {
                let mut both = self.nums(0)?;
                both.extend(self.nums(1)?);
                let pick = |&index: &u32| match index {
                    u32::MAX => Some(Num { reg: Decoder::UNDEFINED, ..both[0] }),
                    _ => both.get(index as usize).copied(),
                };
                let picked: Option<Nums> = self.words_from(2).iter().map(pick).collect();
                self.define_nums(&picked.ok_or_else(|| self.odd())?)
            }
            Op::VectorExtractDynamic => {
                let (vector, (kind, _)) = (self.nums(0)?, self.result_scalar()?);
                let is_at = self.component_tests(1, vector.len())?;
                let tests = is_at.into_iter().zip(vector.iter().copied()).skip(1);
                let picked =
                    tests.fold(vector[0], |other, (here, component)| self.select(here, component, other, kind));
                self.define_nums(&[picked])
            }
            Op::VectorInsertDynamic => {
                let (vector, new, (kind, _)) = (self.nums(0)?, self.num(1)?, self.result_scalar()?);
                let is_at = self.component_tests(2, vector.len())?;
                let nums: Nums =
                    is_at.into_iter().zip(vector).map(|(here, old)| self.select(here, new, old, kind)).collect();
                self.define_nums(&nums)
            }
            Op::Transpose => {
                let columns = self.columns(0)?;
                let rows = (0..columns[0].len()).flat_map(|row| columns.iter().map(move |column| column[row]));
                self.define_nums(&rows.collect::<Nums>())
            }
            Op::Select if self.definition(Id(self.word(0)?))?.ty.cells > 1 => {
                let (kind, _) = self.result_scalar()?;
                self.each(0, |this, [condition, a, b]| this.select(condition, a, b, kind))
            }
            Op::Select => {
                let (condition, a, b, len) = (self.num(0)?.reg, self.operand(1)?, self.operand(2)?, ty.cells);
                self.ensure(a.ty.cells == len && b.ty.cells == len)?;
                self.escape(&a);
                self.escape(&b);
                let to = self.allocate(len)?;
                self.moved = self.moved.saturating_add(len);
                self.emit(Step::Select { to, condition, a: a.reg, b: b.reg, len, scalar: ty.scalar() });
                self.define(to)
            }
            _ => Err(self.unsupported()),
        }
    }

    /// Fills the result with copies of the one operand.
    pub(super) fn replicate(&mut self) -> Result<()> {
        let (part, cells) = (self.operand(0)?, self.result_type()?.cells);
        self.ensure(cells.is_multiple_of(part.ty.cells))?;
        self.escape(&part);
        let (reg, mut filled) = (self.allocate(cells)?, part.ty.cells.min(cells));
        self.copy(reg, part.reg, filled);
        while filled < cells {
            let more = filled.min(cells - filled);
            self.copy(reg + filled, reg, more);
            filled += more;
        }
        self.define(reg)
    }

    /// A literal index may lie past the end of an array whose length is a specialisation constant.
    pub(super) fn out_of_bounds(&mut self) -> Result<()> {
        let (condition, cells) = (self.literal(0, 1).reg, self.result_type()?.cells);
        self.emit(Step::Require { condition, cause: Cause::OutOfBounds });
        let reg = self.allocate(cells)?;
        self.define(reg)
    }

    /// For each component of a vector, whether the index at `position` names it.
    fn component_tests(&mut self, position: usize, count: usize) -> Result<Nums> {
        let index = self.num(position)?;
        let condition = self.int_with(IntOp::ULess, index, count as u64).reg;
        self.emit(Step::Require { condition, cause: Cause::OutOfBounds });
        Ok((0..count as u64).map(|component| self.int_with(IntOp::Equal, index, component)).collect())
    }

    pub(super) fn columns(&mut self, position: usize) -> Result<Vec<Nums>> {
        let matrix = self.operand(position)?;
        let (column, _) = matrix.ty.elements().ok_or_else(|| self.odd())?;
        Ok(self.nums_of(&matrix)?.chunks(column.cells as usize).map(Nums::from_slice).collect())
    }
}
