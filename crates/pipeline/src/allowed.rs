//! What an output word may be.

use serde::Serialize;
use std::fmt;

/// It holds for every correct driver, so a word that it does not admit is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Allowed {
    /// An integer from `low` up to `high`, wrapping.
    Between {
        low: u32,
        high: u32,
    },
    /// The bits of a float in this range. Either zero counts as the other.
    Float {
        low: f32,
        high: f32,
    },
    /// Bounds on each byte, such as the channels of a pixel. `undefined` has a bit for each byte.
    Bytes {
        low: [u8; 4],
        high: [u8; 4],
        undefined: u8,
    },
    /// Correct drivers differ on it.
    Unknown,
    Undefined,
    #[serde(untagged)]
    Exact(u32),
}

/// How many words are known how well. Undefined words count as unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub exact: u64,
    pub bounded: u64,
    pub unknown: u64,
}

impl FromIterator<Allowed> for Tally {
    fn from_iter<I: IntoIterator<Item = Allowed>>(words: I) -> Tally {
        let mut tally = Tally::default();
        for word in words {
            match word {
                Allowed::Exact(_) => tally.exact += 1,
                _ if word.is_known() => tally.bounded += 1,
                _ => tally.unknown += 1,
            }
        }
        tally
    }
}

type ByteBounds = ([u8; 4], [u8; 4]);

impl Allowed {
    /// The simplest form of bounds on each byte.
    pub fn of_bytes(low: [u8; 4], high: [u8; 4], undefined: u8) -> Allowed {
        match undefined {
            0b1111 => Allowed::Undefined,
            0 if low == high => Allowed::Exact(u32::from_le_bytes(low)),
            0 if (low, high) == ([0; 4], [255; 4]) => Allowed::Unknown,
            _ => Allowed::Bytes { low, high, undefined },
        }
    }

    /// Whether any word is ruled out.
    pub fn is_known(self) -> bool {
        match self {
            Allowed::Unknown | Allowed::Undefined => false,
            Allowed::Bytes { low, high, .. } => (low, high) != ([0; 4], [255; 4]),
            _ => true,
        }
    }

    /// Whether it has one value, counting both zeros as one.
    pub fn is_fixed(self) -> bool {
        matches!(self, Allowed::Exact(_)) || matches!(self, Allowed::Float { low, high } if low == high)
    }

    pub fn admits(self, word: u32) -> bool {
        match self {
            Allowed::Exact(exact) => word == exact,
            Allowed::Between { low, high } => word.wrapping_sub(low) <= high.wrapping_sub(low),
            Allowed::Float { low, high } => (low..=high).contains(&f32::from_bits(word)),
            Allowed::Bytes { low, high, .. } => (0..4).all(|i| (low[i]..=high[i]).contains(&word.to_le_bytes()[i])),
            Allowed::Unknown | Allowed::Undefined => true,
        }
    }

    fn ends(self) -> [u32; 2] {
        match self {
            Allowed::Exact(word) => [word; 2],
            Allowed::Between { low, high } => [low, high],
            Allowed::Float { low, high } => [low.to_bits(), high.to_bits()],
            _ => [0, u32::MAX],
        }
    }

    fn byte_bounds(self) -> ByteBounds {
        match self {
            Allowed::Exact(word) => (word.to_le_bytes(), word.to_le_bytes()),
            Allowed::Bytes { low, high, .. } => (low, high),
            _ => ([0; 4], [255; 4]),
        }
    }

    fn undefined_bytes(self) -> u8 {
        match self {
            Allowed::Undefined => 0b1111,
            Allowed::Bytes { undefined, .. } => undefined,
            _ => 0,
        }
    }

    /// Whether a variant that may give `other` could be right: some word suits both, and nothing that this knows is
    /// undefined there.
    pub fn agrees_with(self, other: Allowed) -> bool {
        let ((low, high), (other_low, other_high)) = (self.byte_bounds(), other.byte_bounds());
        let by_bytes = matches!(self, Allowed::Bytes { .. });
        let knows = |byte: usize| if by_bytes { (low[byte], high[byte]) != (0, 255) } else { self.is_known() };
        if (0..4).any(|byte| other.undefined_bytes() >> byte & 1 != 0 && knows(byte)) {
            return false;
        }
        if by_bytes || matches!(other, Allowed::Bytes { .. }) {
            return (0..4).all(|byte| low[byte] <= other_high[byte] && other_low[byte] <= high[byte]);
        }
        other.ends().iter().any(|&end| self.admits(end)) || self.ends().iter().any(|&end| other.admits(end))
    }

    /// What covers both.
    pub fn or(self, other: Allowed) -> Allowed {
        match (self, other) {
            _ if self == other => self,
            (Allowed::Float { low, high }, Allowed::Float { low: other_low, high: other_high }) => {
                Allowed::Float { low: low.min(other_low), high: high.max(other_high) }
            }
            _ => Allowed::Unknown,
        }
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Allowed::Exact(word) => write!(f, "{word} ({word:#010x})"),
            Allowed::Between { low, high } => write!(f, "{low} to {high}"),
            Allowed::Float { low, high } => write!(f, "a float from {low:?} to {high:?}"),
            Allowed::Bytes { low, high, undefined } => {
                let byte = |i: usize| match undefined >> i & 1 {
                    0 if low[i] == high[i] => low[i].to_string(),
                    0 => format!("{} to {}", low[i], high[i]),
                    _ => "undefined".into(),
                };
                write!(f, "the bytes [{}]", [0, 1, 2, 3].map(byte).join(", "))
            }
            Allowed::Unknown => write!(f, "an unknown value"),
            Allowed::Undefined => write!(f, "an undefined value"),
        }
    }
}
