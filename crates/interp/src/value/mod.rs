//! Scalars, what is known about them, and the operations on them.

mod address;
mod allowed;
mod chance;
pub mod float;
mod functions;
mod precision;
mod rounding;
pub mod tracked;
mod words;

use crate::Cause;
pub use address::{Address, Allocation};
pub use chance::Chance;
pub use pipeline::scalar::{Width, mask, signed};
pub use rounding::{Approx, Rounding};

/// One scalar: the value that strict mode gives it, and how far a correct driver may be from that.
///
/// An undefined one is undefined behaviour only in a branch, an address or an integer divisor. In an output it leaves
/// the word open, and where `OpSelect` does not choose it, it does no harm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    /// Zero-extended.
    pub bits: u64,
    pub know: Know,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Know {
    Exact,
    Undefined(UndefKind),
    /// Correct drivers differ on it, and for some it may be undefined. So nothing that depends on it has bounds.
    Unknown,
    /// An integer within this distance of the strict value, wrapping, or a Boolean that may be either.
    Near {
        below: u32,
        above: u32,
    },
    /// The result of float arithmetic.
    Float(Rounding),
    /// A word of a buffer that was written in parts: the bounds of each byte, and a bit for each that is undefined.
    Bytes {
        low: [u8; 4],
        high: [u8; 4],
        undefined: u8,
    },
    /// It hangs on where a driver has put a buffer.
    Address(Address),
}

// Frames are copied a lot.
const _: () = assert!(size_of::<Cell>() == 24);

/// How a value comes to be undefined, from the mildest. It decides what is left after `& 0` and the like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UndefKind {
    /// From `OpUndef`: some value, perhaps another at each use. Nothing is left.
    Undef,
    /// Such as an unwritten variable, which has been the one and the other in revisions of SPIR-V. What is left is
    /// unknown, so it neither holds a driver to a value nor accuses a compiler.
    Either,
    /// From operands outside a domain. It spreads through every instruction but a choice of something else.
    Poison,
}

/// Why an operation has no result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoValue {
    Poison,
    UndefinedBehaviour(Cause),
}

impl Cell {
    pub const UNDEF: Cell = Cell::undefined(UndefKind::Undef);
    pub const UNDEFINED: Cell = Cell::undefined(UndefKind::Either);
    pub const POISON: Cell = Cell::undefined(UndefKind::Poison);

    pub const fn undefined(undef_kind: UndefKind) -> Cell {
        Cell { bits: 0, know: Know::Undefined(undef_kind) }
    }

    #[inline]
    pub const fn exact(bits: u64) -> Cell {
        Cell { bits, know: Know::Exact }
    }

    pub const fn unknown(bits: u64) -> Cell {
        Cell { bits, know: Know::Unknown }
    }

    #[inline]
    pub fn is_exact(self) -> bool {
        matches!(self.know, Know::Exact)
    }

    #[inline]
    pub fn is_undefined(self) -> bool {
        matches!(self.know, Know::Undefined(_))
    }

    pub fn undef_kind(self) -> Option<UndefKind> {
        if let Know::Undefined(undef_kind) = self.know { Some(undef_kind) } else { None }
    }

    /// The cell as an integer: exact, near, unknown or undefined.
    pub fn as_integer(self) -> Cell {
        let know = match self.know {
            Know::Float(rounding) => rounding.as_integer(self.bits),
            Know::Bytes { undefined: 0, .. } => Know::Unknown,
            Know::Bytes { .. } => Know::Undefined(UndefKind::Either),
            Know::Address(Address::Test { .. }) => Know::Near { below: 1, above: 0 },
            Know::Address(_) => Know::Unknown,
            know => know,
        };
        Cell { know, ..self }
    }

    /// The cell with nothing known about it, unless it is undefined.
    pub fn to_unknown(self) -> Cell {
        if self.is_undefined() { self } else { Cell::unknown(self.bits) }
    }
}

/// Whether float arithmetic may be fused and regrouped with its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Free,
    /// As `NoContraction` says.
    Fixed,
}

/// An operation on one or two scalars. One with a single operand is given it twice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operation<Op> {
    pub op: Op,
    /// The width of the first operand.
    pub width: Width,
    /// The width of the result.
    pub out: Width,
    /// Whether `RelaxedPrecision` lets a driver work in 16 bits.
    pub relaxed: bool,
    pub order: Order,
}

impl<Op> Operation<Op> {
    pub fn new(op: Op, width: Width) -> Self {
        Operation { op, width, out: width, relaxed: false, order: Order::Free }
    }
}
