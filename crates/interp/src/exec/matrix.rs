//! What a subgroup does with cooperative matrices.

use super::memory::Target;
use super::race::Use;
use super::subgroup::derived;
use super::{Lane, Machine};
use crate::code::{Field, MatrixOp, MulAdd, Num, Pointer, Reg, Transfer};
use crate::value::float::FloatOp;
use crate::value::tracked::moved;
use crate::value::{Cell, Operation, Width, mask, signed};
use crate::{Cause, Mode};
use spirv::CooperativeMatrixOperands as Flags;

/// Marks the number that a subgroup goes by when it touches memory as one.
const AS_ONE: u32 = 1 << 31;

impl Machine<'_> {
    /// `lanes` are those of one subgroup that are there.
    pub(super) fn matrix(
        &mut self,
        lanes: &mut [Lane],
        count: u32,
        collective: u32,
        op: MatrixOp,
    ) -> Result<(), Cause> {
        if lanes.len() != self.choices.split.members(lanes[0].subgroup, count) as usize {
            return Err(Cause::DivergentMatrix);
        }
        // On another driver, part of the subgroup might be missing.
        let may_be_apart = self.tracks() && !self.is_tangle(lanes, count, collective);
        (self.doubtful, self.all_unknown) = (self.doubtful || may_be_apart, self.all_unknown || may_be_apart);
        let (to, cells) = match op {
            MatrixOp::Meet => return Ok(()),
            MatrixOp::Transfer(transfer) => {
                let serial = lanes[0].serial;
                lanes[0].serial |= AS_ONE;
                let loaded = self.transfer(lanes, transfer);
                lanes[0].serial = serial;
                (transfer.value.reg, loaded?)
            }
            MatrixOp::MulAdd(product) => (product.to.reg, self.mul_add(lanes, product)),
        };
        lanes.iter_mut().for_each(|lane| lane.frame[to.span(cells.len() as u32)].copy_from_slice(&cells));
        Ok(())
    }

    /// A matrix as the subgroup holds it. Where its invocations differ, any of them may be the one that counts.
    fn agreed_matrix(&mut self, lanes: &[Lane], first: Reg, len: u32) -> Vec<Cell> {
        self.fuel_left = self.fuel_left.saturating_sub(lanes.len() as u64 * u64::from(len) / 8);
        let agreed = |at: usize| {
            let cell = lanes[0].frame[at];
            if self.tracks() && lanes.iter().any(|lane| lane.frame[at] != cell) {
                Cell::unknown(cell.bits)
            } else {
                cell
            }
        };
        first.span(len).map(agreed).collect()
    }

    /// Gives what it has loaded.
    fn transfer(&mut self, lanes: &mut [Lane], transfer: Transfer) -> Result<Vec<Cell>, Cause> {
        let Transfer { is_store, value: Num { reg, width }, lines, per_line, step, unit, alignment, .. } = transfer;
        let mut uncertain = false;
        for (lane, operand) in lanes.iter().flat_map(|lane| [(lane, transfer.pointer), (lane, transfer.stride)]) {
            let cell = lane.frame[operand.index()];
            uncertain |=
                self.address_part(cell)? || (operand == transfer.pointer && Pointer(cell.bits).has(Pointer::UNCERTAIN));
            if cell.bits != lanes[0].frame[operand.index()].bits {
                return Err(Cause::DivergentMatrix);
            }
        }
        let [pointer, stride] = [transfer.pointer, transfer.stride].map(|reg| lanes[0].frame[reg.index()]);
        let (Target::Shared { store, offset }, _) = self.follow(pointer, 0)? else { return Err(Cause::BadPointer) };
        let stride = stride.bits.saturating_mul(unit.into());
        if !(offset.is_multiple_of(alignment) && stride.is_multiple_of(alignment.into())) {
            return Err(Cause::Misaligned);
        }
        if is_store && stride == 0 {
            return Err(Cause::DataRace);
        }
        let volatile = transfer.volatile || Pointer(pointer.bits).has(Pointer::VOLATILE);
        let (usage, mut cells) =
            (if is_store { Use::SharedWrite } else { Use::Read }, self.agreed_matrix(lanes, reg, lines * per_line));
        self.fuel_left = self.fuel_left.saturating_sub(cells.len() as u64);
        for (index, cell) in (0..).zip(&mut cells) {
            let line = u32::try_from(stride.saturating_mul((index / per_line).into()).saturating_add(offset.into()));
            let field = Field::plain(index % per_line * step, width);
            let bytes = self.memory.stores[store].bytes(line.map_err(|_| Cause::OutOfBounds)?, field)?;
            self.touch(&lanes[0], store, &bytes, usage, volatile)?;
            if is_store {
                let cell = if !transfer.keeps_every_bit && self.tracks() { moved(*cell, width) } else { *cell };
                self.memory.stores[store].write(&bytes, cell);
            } else {
                let loaded = self.memory.stores[store].read(&bytes);
                *cell = if uncertain { Cell::unknown(loaded.bits) } else { loaded };
            }
        }
        if is_store && uncertain {
            self.spoil(&mut lanes[0], pointer);
        }
        Ok(if is_store { Vec::new() } else { cells })
    }

    fn mul_add(&mut self, lanes: &[Lane], product: MulAdd) -> Vec<Cell> {
        let ([m, n, k], [a, b, c]) = (product.sizes, product.operands);
        let (a, b, c) = (
            self.agreed_matrix(lanes, a.reg, m * k),
            self.agreed_matrix(lanes, b.reg, k * n),
            self.agreed_matrix(lanes, c.reg, m * n),
        );
        self.fuel_left = self.fuel_left.saturating_sub(u64::from(m * n * k) * 2);
        let component = |(index, addend): (usize, Cell)| {
            let (row, column) =
                (&a[index / n as usize * k as usize..], b[index % n as usize..].iter().step_by(n as usize));
            let pairs = row.iter().zip(column).map(|(a, b)| [*a, *b]);
            if product.is_float {
                product.of_floats(pairs, addend, self.choices.mode)
            } else {
                product.of_integers(pairs, addend)
            }
        };
        c.into_iter().enumerate().map(component).collect()
    }
}

impl MulAdd {
    /// Vulkan leaves the order and the precision to the driver. The bounds are those of any order in 16 bits.
    fn of_floats(self, pairs: impl Iterator<Item = [Cell; 2]>, addend: Cell, mode: Mode) -> Cell {
        let apply = |op, a, b, width, out| {
            Operation { out, relaxed: true, ..Operation::new(op, width) }.apply_total(a, b, mode)
        };
        let convert =
            |cell, from: Width, to| if from == to { cell } else { apply(FloatOp::Convert, cell, cell, from, to) };
        let ([a, b, c], single) = (self.operands, |cell, matrix: Num| convert(cell, matrix.width, 32));
        let products = pairs.map(|[x, y]| apply(FloatOp::Mul, single(x, a), single(y, b), 32, 32));
        convert(products.fold(single(addend, c), |sum, term| apply(FloatOp::Add, sum, term, 32, 32)), 32, self.to.width)
    }

    fn of_integers(self, pairs: impl Iterator<Item = [Cell; 2]> + Clone, addend: Cell) -> Cell {
        let [a, b, c] = self.operands;
        let value = |cell: Cell, matrix: Num, is_signed| match self.flags.contains(is_signed) {
            true => i128::from(signed(cell.bits, matrix.width)),
            false => i128::from(cell.bits),
        };
        let factors = |[x, y]: [Cell; 2]| {
            (value(x, a, Flags::MATRIX_A_SIGNED_COMPONENTS_KHR), value(y, b, Flags::MATRIX_B_SIGNED_COMPONENTS_KHR))
        };
        let (products, all) = (pairs.clone().map(factors), mask(self.to.width));
        let start = value(addend, c, Flags::MATRIX_C_SIGNED_COMPONENTS_KHR);
        let known = |sum: i128| derived(sum as u64 & all, pairs.clone().flatten().chain([addend]));
        if !self.flags.contains(Flags::SATURATING_ACCUMULATION_KHR) {
            return known(products.fold(start, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(b))));
        }
        let least =
            if self.flags.contains(Flags::MATRIX_RESULT_SIGNED_COMPONENTS_KHR) { -1 << (self.to.width - 1) } else { 0 };
        let most = least + i128::from(all);
        let (low, high) = products.map(|(a, b)| a.saturating_mul(b)).fold((0i128, 0i128), |(low, high), product| {
            (low.saturating_add(product.min(0)), high.saturating_add(product.max(0)))
        });
        let sum = known((low + high).saturating_add(start).clamp(least, most));
        // Only the last sum saturates. The result is undefined if the products overflow in a driver's order.
        match low < least || high > most {
            true if sum.is_exact() => Cell::UNDEFINED,
            _ => sum,
        }
    }
}
