//! How a value is compared with the one that a script expects.

use std::cmp::Ordering;
use std::fmt;

use crate::amber::number::Number;
use crate::amber::tokens::{Parsed, Tokens};

#[derive(Clone, Copy, Debug)]
pub(in crate::amber) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Near(Tolerance),
}

#[derive(Clone, Copy, Debug)]
pub(in crate::amber) struct Tolerance {
    pub size: f64,
    pub is_percent: bool,
}

impl Tolerance {
    /// What Amber allows between two floats that are to be equal.
    pub const LEAST: Tolerance = Tolerance { size: 1e-6, is_percent: true };
    pub const OF_PIXELS: Tolerance = Tolerance { size: 0.002, is_percent: false };

    /// From one to four.
    pub fn list(tokens: &mut Tokens) -> Parsed<Vec<Tolerance>> {
        let mut list = Vec::new();
        while list.is_empty() || (list.len() < 4 && (tokens.takes(",") || tokens.has_number())) {
            let size =
                tokens.parsed("a tolerance", |word| Some(Number::parse(word)?.to_f64()).filter(|it| *it >= 0.0))?;
            list.push(Tolerance { size, is_percent: tokens.takes("%") });
        }
        Ok(list)
    }

    pub fn admits(self, value: f64, reference: f64) -> bool {
        let most = if self.is_percent { self.size / 100.0 * reference.abs() } else { self.size };
        let is_same = value == reference || (value.is_nan() && reference.is_nan());
        is_same || (reference.is_finite() && (value - reference).abs() <= most)
    }
}

impl Comparison {
    /// A NaN meets only a check for a NaN. In Amber it passes all but `NE`, which would hide a wrong result.
    pub fn holds(self, got: Number, expected: Number) -> bool {
        let is_equal = || match got {
            Number::Integer(_) => got == expected,
            Number::Float(got) => Tolerance::LEAST.admits(got, expected.to_f64()),
        };
        match self {
            Comparison::Equal => is_equal(),
            Comparison::NotEqual => !is_equal() && !got.to_f64().is_nan(),
            Comparison::Near(tolerance) => tolerance.admits(got.to_f64(), expected.to_f64()),
            Comparison::Less => got.order(expected).is_some_and(Ordering::is_lt),
            Comparison::LessOrEqual => got.order(expected).is_some_and(Ordering::is_le),
            Comparison::Greater => got.order(expected).is_some_and(Ordering::is_gt),
            Comparison::GreaterOrEqual => got.order(expected).is_some_and(Ordering::is_ge),
        }
    }
}

/// What comes before the expected value.
impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Comparison::Equal => Ok(()),
            Comparison::NotEqual => write!(f, "other than "),
            Comparison::Less => write!(f, "less than "),
            Comparison::LessOrEqual => write!(f, "at most "),
            Comparison::Greater => write!(f, "more than "),
            Comparison::GreaterOrEqual => write!(f, "at least "),
            Comparison::Near(Tolerance { size, is_percent }) => {
                write!(f, "within {size}{} of ", if is_percent { "%" } else { "" })
            }
        }
    }
}
