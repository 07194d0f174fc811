//! Whether something happens, where drivers need not agree on that.

use super::Cell;
use crate::Mode;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Chance {
    /// Whether it happens in strict mode.
    pub strict: bool,
    certainty: Certainty,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    #[default]
    Sure,
    /// An undefined value decides.
    Undefined,
    Open,
}

impl Chance {
    pub const NEVER: Chance = Chance::new(false, true);
    pub const ALWAYS: Chance = Chance::new(true, true);
    /// Not in strict mode, but perhaps on a driver.
    pub const POSSIBLY: Chance = Chance::new(false, false);
    pub const UNDEFINED: Chance = Chance { strict: false, certainty: Certainty::Undefined };

    pub const fn new(strict: bool, is_sure: bool) -> Chance {
        Chance { strict, certainty: if is_sure { Certainty::Sure } else { Certainty::Open } }
    }

    /// Whether a cell, as an integer, passes a test.
    pub fn of(cell: Cell, test: impl Fn(u64) -> bool) -> Chance {
        match cell.as_integer() {
            cell if cell.is_undefined() => Chance::UNDEFINED,
            cell => Chance::new(test(cell.bits), cell.is_exact()),
        }
    }

    /// Whether a number within `radius` of `value` is zero or more.
    pub fn not_negative(value: f64, radius: f64) -> Chance {
        Chance::new(value >= 0.0, value >= radius || value < -radius)
    }

    pub fn is_sure(self) -> bool {
        self.certainty == Certainty::Sure
    }

    pub fn and(self, other: Chance) -> Chance {
        if self == Chance::NEVER || other == Chance::NEVER {
            return Chance::NEVER;
        }
        Chance { strict: self.strict && other.strict, certainty: self.certainty.max(other.certainty) }
    }

    pub fn negated(self) -> Chance {
        Chance { strict: !self.strict && self.certainty != Certainty::Undefined, ..self }
    }

    pub fn opened(self) -> Chance {
        Chance::new(self.strict, false)
    }

    /// In strict mode nothing is open.
    pub fn in_mode(self, mode: Mode) -> Chance {
        if mode == Mode::Strict && self.certainty == Certainty::Open { Chance::new(self.strict, true) } else { self }
    }

    /// What a word holds if `new` is written over `old` by this chance.
    #[inline]
    pub fn choose(self, new: Cell, old: Cell) -> Cell {
        let strict = if self.strict { new } else { old };
        match self.certainty {
            Certainty::Sure => strict,
            Certainty::Undefined => Cell { bits: strict.bits, ..Cell::UNDEFINED },
            Certainty::Open => Cell::unknown(strict.bits),
        }
    }
}
