//! Numbers as a script spells them, and as a buffer stores them.

use std::cmp::Ordering;
use std::fmt;

use pipeline::interface::{Encoding, Format};

use super::tokens::Parsed;

/// The least normal 16-bit float. Amber reads and writes any smaller one as zero.
pub(super) const LEAST_HALF: f64 = 1.0 / 16384.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub fn parse(word: &str) -> Option<Number> {
        if let Some(digits) = word.strip_prefix("0x") {
            return u64::from_str_radix(digits, 16).ok().map(|value| Number::Integer(value.into()));
        }
        let digits = word.strip_prefix(['-', '+']).unwrap_or(word);
        match word.parse::<i128>() {
            Ok(value) if (i64::MIN.into()..=u64::MAX.into()).contains(&value) => Some(Number::Integer(value)),
            _ if digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') => {
                word.parse().ok().map(Number::Float)
            }
            _ => word.eq_ignore_ascii_case("nan").then_some(Number::Float(f64::NAN)),
        }
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Number::Integer(value) => value as f64,
            Number::Float(value) => value,
        }
    }

    pub fn to_integer<T: TryFrom<i128>>(self) -> Option<T> {
        if let Number::Integer(value) = self { value.try_into().ok() } else { None }
    }

    /// Two integers compare exactly.
    pub fn order(self, other: Number) -> Option<Ordering> {
        match (self, other) {
            (Number::Integer(a), Number::Integer(b)) => Some(a.cmp(&b)),
            _ => self.to_f64().partial_cmp(&other.to_f64()),
        }
    }
}

/// As a script must spell it: only a point makes a number a float.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Number::Integer(value) => write!(f, "{value}"),
            Number::Float(value) if value.fract() == 0.0 => write!(f, "{value:.1}"),
            Number::Float(value) => write!(f, "{value}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Float(u32),
    Signed(u32),
    Unsigned(u32),
}

impl Scalar {
    /// Amber takes the channels of a normalised format as the integers that are stored.
    pub fn of_channel(format: Format, channel: u32) -> Scalar {
        let Format { bits, encoding, .. } = format.channel(channel);
        match encoding {
            Encoding::Float | Encoding::Depth => Scalar::Float(bits),
            Encoding::Signed | Encoding::Snorm => Scalar::Signed(bits),
            Encoding::Unsigned | Encoding::Unorm | Encoding::Srgb => Scalar::Unsigned(bits),
        }
    }

    /// The format of a vector of these.
    pub fn format(self, channels: u32) -> Format {
        let encoding = match self {
            Scalar::Float(_) => Encoding::Float,
            Scalar::Signed(_) => Encoding::Signed,
            Scalar::Unsigned(_) => Encoding::Unsigned,
        };
        Format::new(channels, self.bits(), encoding)
    }

    pub fn bits(self) -> u32 {
        let (Scalar::Float(bits) | Scalar::Signed(bits) | Scalar::Unsigned(bits)) = self;
        bits
    }

    pub fn bytes(self) -> usize {
        self.bits() as usize / 8
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Float(_))
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// As in Amber, an integer keeps its low bits, and a 16-bit float is rounded towards zero. Unlike in Amber,
    /// whose `FILL` gives 0 for the spelling that does not suit the type, `1` and `1.0` are the same.
    pub fn encode(self, number: Number) -> Parsed<u64> {
        Ok(match (self, number) {
            (Scalar::Float(64), _) => number.to_f64().to_bits(),
            (Scalar::Float(32), _) => (number.to_f64() as f32).to_bits().into(),
            (Scalar::Float(_), _) => half_of(number.to_f64() as f32).into(),
            (_, Number::Integer(value)) => value as u64 & self.mask(),
            (_, Number::Float(value)) if value.fract() == 0.0 && value.abs() < 2f64.powi(53) => {
                value as i64 as u64 & self.mask()
            }
            _ => return Err(format!("expected an integer of up to 64 bits, found {:?}", number.to_f64())),
        })
    }

    pub fn decode(self, bits: u64) -> Number {
        match self {
            Scalar::Float(64) => Number::Float(f64::from_bits(bits)),
            Scalar::Float(_) => Number::Float(f32::from_bits(self.format(1).decode(bits as u32)).into()),
            Scalar::Signed(width) => Number::Integer(((bits << (64 - width)) as i64 >> (64 - width)).into()),
            Scalar::Unsigned(_) => Number::Integer(bits.into()),
        }
    }

    /// What an expectation compares a stored value with. Amber compares 16-bit floats as 32-bit ones.
    pub fn expected(self, number: Number) -> Parsed<Number> {
        let scalar = if self == Scalar::Float(16) { Scalar::Float(32) } else { self };
        Ok(scalar.decode(scalar.encode(number)?))
    }

    /// The word that stores these bits, if there is one.
    pub fn literal(self, bits: u64) -> Option<Number> {
        Some(self.decode(bits)).filter(|&number| !number.to_f64().is_infinite() && self.encode(number) == Ok(bits))
    }
}

/// Of up to eight bytes.
pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn half_of(value: f32) -> u32 {
    let magnitude = match value.abs() {
        size if size.is_nan() => 0x7E00,
        size if f64::from(size) < LEAST_HALF => 0,
        size if size >= 65536.0 => 0x7C00,
        size => (size.to_bits() >> 13) - ((127 - 15) << 10),
    };
    value.to_bits() >> 31 << 15 | magnitude
}
