//! Device addresses, and what integer arithmetic keeps of them.
//!
//! A driver may put a buffer at any multiple of 256. So its addresses are the strict ones plus an unknown distance `d`,
//! which is such a multiple too. A cell says how its value hangs on `d`, and a result is exact where `d` drops out.
//! `carry(low)` below is what adding `d` to a low word brings into the high word.
//!
//! So the low 8 bits are known, as are differences and comparisons inside one buffer, and that an address in a buffer
//! is neither null nor in another. The distance and the order of two buffers are not, nor whether one word is zero.

use super::tracked::near;
use super::{Cell, Know, Operation, Width, mask};
use crate::Mode;
use pipeline::scalar::IntOp;

const ALIGNMENT: u64 = pipeline::inputs::Pointer::ALIGNMENT as u64;
/// The bits that no driver changes.
const FIXED: u64 = ALIGNMENT - 1;
/// The low word of each buffer's strict address, with room on either side.
const START: u32 = 1 << 28;

/// A buffer that has an address. Packing keeps a cell small.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(Rust, packed(2))]
pub struct Allocation {
    number: u16,
    bytes: u32,
}

/// A `block` is a strict low word without its fixed bits, which is all that a carry hangs on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Address {
    /// The strict bits plus `d`.
    Whole(Allocation),
    /// Some place in the buffer, on which drivers may differ.
    Within(Allocation),
    /// The low word of such a sum. As a 64-bit value, this and the next are extended with zeros.
    Low(Allocation),
    /// The strict bits plus `carry(block)`.
    High { of: Allocation, block: u32 },
    /// That, as the upper half of 64 bits.
    Raised { of: Allocation, block: u32 },
    /// The strict bits plus `carry(to) - carry(from)`: a 32-bit integer, or a Boolean.
    Carry { number: u16, from: u32, to: u32 },
    /// A Boolean that says whether one word of an address in a buffer is zero, or is not. Both words never are.
    Test { number: u16, block: u32, is_high: bool, for_zero: bool },
}

impl Allocation {
    /// One of [`Inputs::memory`](pipeline::Inputs::memory).
    pub fn of_memory(index: u32, words: usize) -> Allocation {
        Allocation::new(2 * u64::from(index), words)
    }

    /// A descriptor's buffer, by its place among those that pointers lead to.
    pub fn of_buffer(index: u32, words: usize) -> Allocation {
        Allocation::new(2 * u64::from(index) + 1, words)
    }

    fn new(number: u64, words: usize) -> Allocation {
        Allocation { number: number.try_into().unwrap_or(u16::MAX), bytes: (4 * words).try_into().unwrap_or(u32::MAX) }
    }

    pub fn number(self) -> u32 {
        self.number.into()
    }

    fn start(self) -> u64 {
        (u64::from(self.number) + 1) << 32 | u64::from(START)
    }

    /// The number of the buffer that a strict address may be in, and the offset.
    pub fn locate(address: u64) -> (u32, u32) {
        (((address >> 32) as u32).wrapping_sub(1), (address as u32).wrapping_sub(START))
    }

    fn holds(self, address: u64) -> bool {
        address.wrapping_sub(self.start()) < self.bytes.into()
    }

    /// Its end counts too.
    fn spans(self, address: u64) -> bool {
        address.wrapping_sub(self.start()) <= self.bytes.into()
    }
}

fn block(low: u64) -> u32 {
    (low & !FIXED) as u32
}

fn part(cell: Cell) -> Option<Address> {
    if let Know::Address(part) = cell.know { Some(part) } else { None }
}

fn carry(number: u16, from: u64, to: u64) -> Know {
    let (from, to) = (block(from), block(to));
    if from == to { Know::Exact } else { Know::Address(Address::Carry { number, from, to }) }
}

impl Cell {
    /// The two words of an address, the low one first.
    pub fn address(of: Allocation, offset: u32, mode: Mode) -> [Cell; 2] {
        let bits = of.start() + u64::from(offset);
        let know = if mode == Mode::Strict { Know::Exact } else { Know::Address(Address::Whole(of)) };
        Cell { bits, know }.halves()
    }

    /// The words of a whole address.
    pub(super) fn address_words(self) -> Option<[Cell; 2]> {
        let Address::Whole(of) = part(self)? else { return None };
        let high = Address::High { of, block: block(self.bits) };
        Some(
            [(self.bits & mask(32), Address::Low(of)), (self.bits >> 32, high)]
                .map(|(bits, part)| Cell { bits, know: Know::Address(part) }),
        )
    }

    /// The address that two words make, if they belong together.
    pub(super) fn joined_address(low: Cell, high: Cell) -> Option<Cell> {
        let (Address::Low(of), Address::High { of: other, block: expected }) = (part(low)?, part(high)?) else {
            return None;
        };
        let whole = Cell { bits: high.bits << 32 | low.bits, know: Know::Address(Address::Whole(of)) };
        (of == other && block(low.bits) == expected).then_some(whole)
    }

    /// An address that drivers may have moved by other distances.
    pub fn somewhere_near(self) -> Cell {
        match part(self) {
            Some(Address::Whole(of) | Address::Within(of)) => Cell { know: Know::Address(Address::Within(of)), ..self },
            _ => self.to_unknown(),
        }
    }

    /// A choice between 32-bit integers that differ by one is a sum with the condition.
    pub(super) fn chosen_by_carry(self, yes: Cell, no: Cell) -> Option<Cell> {
        let op = match yes.bits.wrapping_sub(no.bits) as i32 {
            _ if yes.know != no.know || !matches!(part(self)?, Address::Carry { .. }) => return None,
            1 => IntOp::Add,
            -1 => IntOp::Sub,
            _ => return None,
        };
        let is_plain = matches!(no.know, Know::Exact | Know::Address(Address::High { .. }));
        is_plain.then(|| Operation::new(op, 32).on_addresses(no, self))?
    }
}

impl Address {
    /// Whether a value of this width is its strict bits plus `d`.
    fn is_linear(self, width: Width) -> bool {
        matches!((self, width), (Address::Whole(_), 64) | (Address::Low(_), 32))
    }

    /// The same with the opposite dependence on `d`, as after `!` or `1 - x`.
    fn opposite(self) -> Option<Know> {
        Some(Know::Address(match self {
            Address::Carry { number, from, to } => Address::Carry { number, from: to, to: from },
            Address::Test { number, block, is_high, for_zero } => {
                Address::Test { number, block, is_high, for_zero: !for_zero }
            }
            _ => return None,
        }))
    }
}

impl Operation<IntOp> {
    /// For operands of which one at least is part of an address. `None` if nothing is known of the result.
    #[cold]
    pub(super) fn on_addresses(self, a: Cell, b: Cell) -> Option<Cell> {
        use IntOp::*;
        let is_plain = |cell: Cell| matches!(cell.know, Know::Exact | Know::Address(_));
        if self.relaxed || !is_plain(a) || !is_plain(b) {
            return None;
        }
        let bits = self.op.evaluate(a.bits, b.bits, self.width).ok()? & mask(self.out);
        let commutes = matches!(self.op, Add | Mul | And | Or | Xor | Equal | NotEqual);
        let (a, b) = if commutes && a.is_exact() { (b, a) } else { (a, b) };
        let know = match (part(a), part(b)) {
            _ if self.op.is_comparison() => {
                self.comparison(a, b).or(Some(near(bits, 1, 0, self.out).know).filter(|_| self.out == 1))
            }
            (Some(part), _) if matches!(self.op, UConvert | SConvert) => self.converted(part, a.bits),
            (Some(part), None) => self.with_number(part, a.bits, b.bits),
            (Some(_), Some(_)) => self.of_two(a, b).or_else(|| self.of_two(b, a).filter(|_| commutes)),
            (None, Some(part @ Address::Carry { .. })) if (self.op, self.width) == (Sub, 32) => part.opposite(),
            (None, _) => None,
        };
        Some(Cell { bits, know: know? })
    }

    fn converted(self, part: Address, bits: u64) -> Option<Know> {
        let extends_sign = self.op == IntOp::SConvert && self.out > self.width;
        match (part, self.out) {
            _ if self.out == self.width => Some(Know::Address(part)),
            (Address::Whole(_) | Address::Low(_), 8) => Some(Know::Exact),
            (Address::Whole(_), 32) => Some(Cell { bits, know: Know::Address(part) }.address_words()?[0].know),
            (Address::Low(_) | Address::High { .. }, 32 | 64) if !extends_sign => Some(Know::Address(part)),
            _ => None,
        }
    }

    fn with_number(self, part: Address, bits: u64, number: u64) -> Option<Know> {
        use {Address::*, IntOp::*};
        let (same, all, is_linear) = (Know::Address(part), mask(self.width), part.is_linear(self.width));
        Some(match (self.op, part, self.width) {
            (op, ..) if op.absorbing(self.width) == Some(number) => Know::Exact,
            (Add | Sub | Or | Xor | ShiftLeft | ShiftRight | ShiftRightSigned, ..) if number == 0 => same,
            (Mul | UDiv | SDiv, ..) if number == 1 => same,
            (And, ..) if number == all => same,
            (Add | Sub, Whole(_) | Within(_), 64) | (Add | Sub, Low(_) | High { .. } | Carry { .. }, 32) => same,
            (And, Whole(_) | Low(_), _) if number <= FIXED => Know::Exact,
            (UMod, Whole(_) | Low(_), _) if ALIGNMENT.is_multiple_of(number) => Know::Exact,
            (And, ..) if is_linear && number | FIXED == all => same,
            (Or | Xor, ..) if is_linear && number <= FIXED => same,
            (And, Whole(of) | Low(of), 64) if number == mask(32) => Know::Address(Low(of)),
            (And, High { .. }, 64) if number == mask(32) => same,
            (ShiftRight, Whole(of), 64) if number == 32 => Know::Address(High { of, block: block(bits) }),
            (ShiftLeft, High { of, block }, 64) if number == 32 => Know::Address(Raised { of, block }),
            (Xor, _, 1) => part.opposite()?,
            _ => return None,
        })
    }

    fn of_two(self, a: Cell, b: Cell) -> Option<Know> {
        use {Address::*, IntOp::*};
        Some(match (self.op, part(a)?, part(b)?, self.width) {
            (_, Within(_), ..) => return None,
            (And | Or | UMin | UMax | SMin | SMax, ..) if a == b => a.know,
            (Sub | Xor, ..) if a == b => Know::Exact,
            (Sub, Whole(_), _, 64) | (Sub, Low(_) | High { .. }, _, 32) if a.know == b.know => Know::Exact,
            (Add | Or | Xor, Raised { of, block }, Low(_), 64) => {
                Cell::joined_address(b, Cell { bits: a.bits >> 32, know: Know::Address(High { of, block }) })?.know
            }
            (Add | Sub, High { of, block }, Carry { number, from, to }, 32) => {
                let (from, to) = if self.op == Add { (from, to) } else { (to, from) };
                ((of.number, block) == (number, from)).then_some(Know::Address(High { of, block: to }))?
            }
            (And | Or, Test { number, block, is_high, for_zero }, other, 1) => {
                let is_pair = other == Test { number, block, is_high: !is_high, for_zero };
                (is_pair && for_zero == (self.op == And)).then_some(Know::Exact)?
            }
            _ => return None,
        })
    }

    fn comparison(self, a: Cell, b: Cell) -> Option<Know> {
        match self.op {
            _ if matches!(part(a), Some(Address::Within(_))) => None,
            _ if a == b => Some(Know::Exact),
            IntOp::Equal | IntOp::NotEqual => self.equality(a, b),
            IntOp::ULess => self.less(a, b),
            IntOp::ULessEqual => match self.less(b, a)? {
                Know::Address(part) => part.opposite(),
                know => Some(know),
            },
            _ => None,
        }
    }

    fn equality(self, a: Cell, b: Cell) -> Option<Know> {
        use Address::*;
        let has_fixed_bits = |cell: Cell| matches!(part(cell), None | Some(Whole(_) | Low(_)));
        let test = |of: Allocation, high: u64, low: u64, is_high| {
            let test = Test { number: of.number, block: block(low), is_high, for_zero: self.op == IntOp::Equal };
            (self.out == 1 && of.spans(high << 32 | low)).then_some(Know::Address(test))
        };
        match (part(a)?, part(b)) {
            _ if has_fixed_bits(a) && has_fixed_bits(b) && (a.bits ^ b.bits) & FIXED != 0 => Some(Know::Exact),
            (Whole(_) | Low(_) | High { .. }, _) if a.know == b.know => Some(Know::Exact),
            (Whole(of), Some(Whole(other))) => (of.holds(a.bits) && other.holds(b.bits)).then_some(Know::Exact),
            _ if b != Cell::exact(0) => None,
            (Whole(of), _) => of.spans(a.bits).then_some(Know::Exact),
            (Low(of), _) => test(of, of.start() >> 32, a.bits, false),
            (High { of, block }, _) => test(of, a.bits, block.into(), true),
            _ => None,
        }
    }

    /// One low word is less than another just where their difference borrows.
    fn less(self, a: Cell, b: Cell) -> Option<Know> {
        use Address::*;
        match (part(a), part(b), self.width) {
            (Some(Whole(of)), Some(Whole(other)), _) => {
                (of == other && of.spans(a.bits) && of.spans(b.bits)).then_some(Know::Exact)
            }
            (None, Some(Whole(of)), _) => (a.bits < ALIGNMENT && of.spans(b.bits)).then_some(Know::Exact),
            (Some(Low(of)), Some(Low(other)), 32) => (of == other).then(|| carry(of.number, b.bits, a.bits)),
            (Some(Low(of)), None, 32) => Some(carry(of.number, a.bits.wrapping_sub(b.bits), a.bits)),
            (None, Some(Low(of)), 32) => Some(carry(of.number, b.bits, b.bits.wrapping_sub(a.bits + 1))),
            _ => None,
        }
    }
}
