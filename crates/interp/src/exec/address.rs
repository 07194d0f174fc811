//! Memory that is reached by device addresses.

use super::{Lane, Machine};
use crate::Cause;
use crate::code::{Extent, Num, Pointer, Reg};
use crate::value::{Address, Allocation, Cell, Know, Operation, signed};
use pipeline::scalar::IntOp;

impl Machine<'_> {
    pub(super) fn offset(
        &mut self,
        lane: &Lane,
        base: Reg,
        index: Num,
        stride: u32,
        extent: Extent,
    ) -> Result<Cell, Cause> {
        let (base, cell, forgives) =
            (lane.frame[base.index()], lane.frame[index.reg.index()], self.choices.forgives_idle_pointers);
        if forgives && cell.as_integer().is_undefined() {
            return Ok(cell.as_integer());
        }
        let (uncertain, index) = (self.address_part(cell)?, signed(cell.bits, index.width));
        if extent.element(Pointer(0), index, stride).is_none() {
            return if forgives { Ok(Cell::exact(0)) } else { Err(Cause::OutOfBounds) };
        }
        let distance = Cell::exact(index.wrapping_mul(stride.into()) as u64);
        let moved = Operation::new(IntOp::Add, 64).apply(base, distance, self.choices.mode)?;
        Ok(if uncertain { moved.somewhere_near() } else { moved })
    }

    /// The pointer to where an address leads.
    pub(super) fn resolve(&mut self, address: Cell, alignment: u32) -> Result<Cell, Cause> {
        let (number, offset) = Allocation::locate(address.bits);
        let region = self.memory.addressed_region(self.code, number);
        let pointer = region.map(|region| Pointer::to(region).moved(offset.into()).0);
        let pointer = match address.know {
            // Arithmetic does not lead from one buffer into another.
            Know::Address(Address::Whole(of) | Address::Within(of)) if of.number() != number => Err(Cause::OutOfBounds),
            Know::Address(Address::Whole(_)) => pointer.map(Cell::exact),
            Know::Address(Address::Within(_)) => pointer.map(|bits| Cell::exact(bits | Pointer::UNCERTAIN)),
            // The strict addresses are ones that a driver may give, so there is no doubt about a piece of one.
            Know::Address(_) => pointer.map(Cell::unknown),
            _ if self.address_part(address)? => pointer.map(Cell::unknown),
            // No number is sure to be an address.
            _ if self.tracks() => Err(Cause::BadPointer),
            _ => pointer.map(Cell::exact),
        }?;
        // No driver promises more than the alignment of a buffer.
        let is_aligned = alignment <= pipeline::inputs::Pointer::ALIGNMENT && offset.is_multiple_of(alignment);
        if is_aligned { Ok(pointer) } else { Err(Cause::Misaligned) }
    }
}
