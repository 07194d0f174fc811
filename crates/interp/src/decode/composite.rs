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
                let [value] = self.operands()?;
                let value = self.value(value)?;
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
                let ([whole], path) = self.operands_and_rest()?;
                let whole = self.value(whole)?;
                let Some((part, first)) = whole.ty.part(path) else { return self.out_of_bounds() };
                self.ensure(part.cells == ty.cells)?;
                self.define(whole.reg + first)
            }
            Op::CompositeInsert => {
                let ([part, whole], path) = self.operands_and_rest()?;
                let (part, whole) = (self.value(part)?, self.value(whole)?);
                let Some((place, first)) = whole.ty.part(path) else { return self.out_of_bounds() };
                let reg = self.copied(whole.reg, whole.ty.cells)?;
                self.escape(&part);
                self.copy_value(reg + first, place.cells, &part)?;
                self.define(reg)
            }
            Op::VectorShuffle => {
                let ([first, second], components) = self.operands_and_rest()?;
                let mut both = self.nums(first)?;
                both.extend(self.nums(second)?);
                let pick = |&index: &u32| match index {
                    u32::MAX => Some(Num { reg: Decoder::UNDEFINED, ..both[0] }),
                    _ => both.get(index as usize).copied(),
                };
                let picked: Option<Nums> = components.iter().map(pick).collect();
                self.define_nums(&picked.ok_or_else(|| self.odd())?)
            }
            Op::VectorExtractDynamic => {
                let [vector, index] = self.operands()?;
                let (vector, (kind, _)) = (self.nums(vector)?, self.result_scalar()?);
                let is_at = self.component_tests(index, vector.len())?;
                let tests = is_at.into_iter().zip(vector.iter().copied()).skip(1);
                let picked =
                    tests.fold(vector[0], |other, (here, component)| self.select(here, component, other, kind));
                self.define_nums(&[picked])
            }
            Op::VectorInsertDynamic => {
                let [vector, new, index] = self.operands()?;
                let (vector, new, (kind, _)) = (self.nums(vector)?, self.num(new)?, self.result_scalar()?);
                let is_at = self.component_tests(index, vector.len())?;
                let nums: Nums =
                    is_at.into_iter().zip(vector).map(|(here, old)| self.select(here, new, old, kind)).collect();
                self.define_nums(&nums)
            }
            Op::Transpose => {
                let [matrix] = self.operands()?;
                let columns = self.columns(matrix)?;
                let rows = (0..columns[0].len()).flat_map(|row| columns.iter().map(move |column| column[row]));
                self.define_nums(&rows.collect::<Nums>())
            }
            Op::Select => {
                let [condition, a, b] = self.operands()?;
                if self.definition(condition)?.ty.cells > 1 {
                    let (kind, _) = self.result_scalar()?;
                    return self.each(|this, [condition, a, b]| this.select(condition, a, b, kind));
                }
                let (condition, a, b, len) = (self.num(condition)?.reg, self.value(a)?, self.value(b)?, ty.cells);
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
        let [part] = self.operands()?;
        let (part, cells) = (self.value(part)?, self.result_type()?.cells);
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

    /// For each component of a vector, whether the index names it.
    fn component_tests(&mut self, index: Id, count: usize) -> Result<Nums> {
        let index = self.num(index)?;
        let condition = self.int_with(IntOp::ULess, index, count as u64).reg;
        self.emit(Step::Require { condition, cause: Cause::OutOfBounds });
        Ok((0..count as u64).map(|component| self.int_with(IntOp::Equal, index, component)).collect())
    }

    pub(super) fn columns(&mut self, matrix: Id) -> Result<Vec<Nums>> {
        let matrix = self.value(matrix)?;
        let (column, _) = matrix.ty.elements().ok_or_else(|| self.odd())?;
        Ok(self.nums_of(&matrix)?.chunks(column.cells as usize).map(Nums::from_slice).collect())
    }
}
