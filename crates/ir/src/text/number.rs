//! Numeric literals: integers and floats of every width, to and from text.

use crate::Op;
use crate::grammar::OperandKind;
use std::fmt;

/// The type of a literal. Its value is held in 64 bits, laid out as in the one or two words of the binary.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NumberType {
    Int {
        width: u8,
        signed: bool,
    },
    Float(FloatFormat),
    /// Eight bits of exponent, with no sign and no zero.
    PowerOfTwo,
    /// A signed byte that counts 64ths.
    FixedPoint,
}

/// The number of bits in each field of a float.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FloatFormat {
    exponent: u8,
    fraction: u8,
}

const HALF: FloatFormat = FloatFormat { exponent: 5, fraction: 10 };
const SINGLE: FloatFormat = FloatFormat { exponent: 8, fraction: 23 };
const DOUBLE: FloatFormat = FloatFormat { exponent: 11, fraction: 52 };
const E4M3: FloatFormat = FloatFormat { exponent: 4, fraction: 3 };

fn low_bits(count: u8) -> u64 {
    u64::MAX >> (64 - count)
}

impl NumberType {
    pub(super) const U32: NumberType = NumberType::Int { width: 32, signed: false };
    pub(super) const I32: NumberType = NumberType::Int { width: 32, signed: true };
    pub(super) const F32: NumberType = NumberType::Float(SINGLE);

    pub(super) fn declared_by(op: Op, operands: &[u32]) -> Option<NumberType> {
        Some(match (op, operands) {
            (Op::TypeInt, &[width @ 1..=64, signed]) => NumberType::Int { width: width as u8, signed: signed != 0 },
            (Op::TypeFloat, [16]) => NumberType::Float(HALF),
            (Op::TypeFloat, [32]) => NumberType::Float(SINGLE),
            (Op::TypeFloat, [64]) => NumberType::Float(DOUBLE),
            (Op::TypeFloat, &[width, encoding]) => {
                NumberType::encoded(encoding).filter(|number| u32::from(number.width()) == width)?
            }
            _ => return None,
        })
    }

    /// The float that an `FPEncoding` stands for.
    pub(crate) fn encoded(encoding: u32) -> Option<NumberType> {
        let (exponent, fraction) = match OperandKind::FPEncoding.enumerant(encoding)?.name() {
            "BFloat16KHR" => (8, 7),
            "Float8E4M3EXT" => (4, 3),
            "Float8E5M2EXT" => (5, 2),
            "Float6E2M3EXT" => (2, 3),
            "Float6E3M2EXT" => (3, 2),
            "Float4E2M1EXT" => (2, 1),
            "Float8UnsignedE8M0EXT" => return Some(NumberType::PowerOfTwo),
            "MXInt8EXT" => return Some(NumberType::FixedPoint),
            _ => return None,
        };
        Some(NumberType::Float(FloatFormat { exponent, fraction }))
    }

    pub(crate) fn width(self) -> u8 {
        match self {
            NumberType::Int { width, .. } => width,
            NumberType::Float(format) => format.width(),
            NumberType::PowerOfTwo | NumberType::FixedPoint => 8,
        }
    }

    pub(super) fn words(self) -> u8 {
        self.width().div_ceil(32)
    }

    /// The low bits of `bits`, filled out to whole words: with the sign of a signed integer, and otherwise zeros.
    fn extend(self, bits: u64) -> i128 {
        let unused = 64 - self.width();
        match self {
            NumberType::Int { signed: true, .. } => ((bits << unused) as i64 >> unused).into(),
            _ => (bits << unused >> unused).into(),
        }
    }

    fn encode(self, bits: u64) -> u64 {
        self.extend(bits) as u64 & low_bits(32 * self.words())
    }

    /// Whether the bits above the type's width are as the specification demands, and `spirv-as` can read the value.
    pub(super) fn has_spelling(self, bits: u64) -> bool {
        let is_misread = match self {
            NumberType::Int { .. } => false,
            // It halves the subnormal numbers of the narrowest formats.
            NumberType::Float(format) => {
                format.width() < 8 && (1..1 << format.fraction).contains(&(bits & low_bits(format.width() - 1)))
            }
            NumberType::PowerOfTwo => bits == 0xFF,
            NumberType::FixedPoint => bits == 0x80,
        };
        self.encode(bits) == bits && !is_misread
    }

    pub(super) fn parse(self, text: &str) -> Option<u64> {
        let negative = text.starts_with('-');
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        if !digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return None;
        }
        let hex = digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X"));
        match self {
            NumberType::Int { width, signed } => {
                let magnitude = match hex {
                    Some(hex) if hex.starts_with('+') => return None,
                    Some(hex) => u64::from_str_radix(hex, 16).ok()?,
                    None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok()?,
                };
                let limit = match (negative, signed) {
                    (true, false) => return None,
                    (true, true) => 1 << (width - 1),
                    // Hexadecimal spells a bit pattern, so it may set the sign bit.
                    (false, true) if hex.is_none() => low_bits(width) >> 1,
                    (false, _) => low_bits(width),
                };
                (magnitude <= limit).then(|| self.encode(if negative { magnitude.wrapping_neg() } else { magnitude }))
            }
            NumberType::Float(format) => {
                let magnitude = hex.map_or_else(|| format.parse_decimal(digits), |hex| format.parse_hex(hex))?;
                Some(u64::from(negative) << (self.width() - 1) | magnitude)
            }
            NumberType::PowerOfTwo | NumberType::FixedPoint => {
                let value = f64::from_bits(NumberType::Float(DOUBLE).parse(text)?);
                (0..=0xFF).find(|&bits| self.value_of_byte(bits) == value)
            }
        }
    }

    /// For the two types that are not laid out as IEEE's are.
    fn value_of_byte(self, bits: u64) -> f64 {
        match self {
            NumberType::PowerOfTwo => f64::from_bits((bits + 1023 - 127) << DOUBLE.fraction),
            _ => f64::from(bits as i8) / 64.0,
        }
    }

    /// Text that parses back to `bits`, if they have a spelling.
    pub(super) fn display(self, bits: u64) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
            match self {
                NumberType::Int { .. } => write!(f, "{}", self.extend(bits)),
                NumberType::Float(SINGLE) if single.is_normal() || single == 0.0 => write_decimal(f, single),
                NumberType::Float(DOUBLE) if double.is_normal() || double == 0.0 => write_decimal(f, double),
                NumberType::Float(format) => format.write_hex(f, bits),
                NumberType::PowerOfTwo | NumberType::FixedPoint => {
                    DOUBLE.write_hex(f, self.value_of_byte(bits).to_bits())
                }
            }
        })
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self {
            NumberType::Int { signed: true, .. } => "signed integer",
            NumberType::Int { signed: false, .. } => "unsigned integer",
            _ => "float",
        };
        write!(f, "{}-bit {kind}", self.width())
    }
}

/// `Debug` gives the shortest digits that read back, with an exponent where that is shorter.
fn write_decimal(f: &mut fmt::Formatter, value: impl fmt::Debug) -> fmt::Result {
    let text = format!("{value:?}");
    f.write_str(text.strip_suffix(".0").unwrap_or(&text))
}

impl FloatFormat {
    fn width(self) -> u8 {
        1 + self.exponent + self.fraction
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent - 1)) - 1
    }

    /// The bits of `significand * 2^exponent`, rounded toward zero. As in `spirv-as`, the top exponent counts as an
    /// ordinary one, which is how infinities and NaNs are spelt.
    fn encode(self, significand: u64, exponent: i64) -> Option<u64> {
        let Some(top_bit) = significand.checked_ilog2() else { return Some(0) };
        let biased = exponent + i64::from(top_bit) + self.bias();
        if biased >= 1 << self.exponent {
            return None;
        }
        let dropped = 63 - i64::from(self.fraction) + (1 - biased).max(0);
        let kept = if dropped < 64 { significand << (63 - top_bit) >> dropped } else { 0 };
        Some((biased.max(0) as u64) << self.fraction | kept & low_bits(self.fraction))
    }

    /// The significand and exponent that [`FloatFormat::encode`] turns into `bits`, less their sign.
    fn decode(self, bits: u64) -> (u64, i64) {
        let biased = (bits >> self.fraction & low_bits(self.exponent)) as i64;
        let significand = u64::from(biased != 0) << self.fraction | bits & low_bits(self.fraction);
        (significand, biased.max(1) - self.bias() - i64::from(self.fraction))
    }

    fn parse_decimal(self, text: &str) -> Option<u64> {
        if self == DOUBLE {
            return text.parse::<f64>().ok().filter(|value| value.is_finite()).map(f64::to_bits);
        }
        // As in `spirv-as`, a narrower format is reached by truncating the nearest 32-bit float.
        let (significand, exponent) = SINGLE.decode(text.parse::<f32>().ok()?.to_bits().into());
        let first_not_finite = match self {
            E4M3 => 0x7F,
            _ if self.width() < 8 => u64::MAX,
            _ => low_bits(self.exponent) << self.fraction,
        };
        self.encode(significand, exponent).filter(|&bits| bits < first_not_finite)
    }

    fn parse_hex(self, text: &str) -> Option<u64> {
        let (digits, exponent) = text.split_once(['p', 'P'])?;
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
        let mut significand = 0u64;
        for digit in whole.chars().chain(fraction.chars()) {
            let digit = u64::from(digit.to_digit(16)?);
            if significand >> 60 == 0 {
                significand = significand << 4 | digit;
            } else {
                exponent += 4;
            }
        }
        self.encode(significand, exponent)
    }

    fn write_hex(self, f: &mut fmt::Formatter, bits: u64) -> fmt::Result {
        let sign = if bits >> (self.exponent + self.fraction) & 1 == 1 { "-" } else { "" };
        let (significand, exponent) = self.decode(bits);
        let Some(top_bit) = significand.checked_ilog2() else { return write!(f, "{sign}0x0p+0") };
        let fraction = format!(".{:016x}", significand << (63 - top_bit) << 1);
        let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
        write!(f, "{sign}0x1{fraction}p{:+}", exponent + i64::from(top_bit))
    }
}
