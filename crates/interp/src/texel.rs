//! The conversions between a shader's values and the channels of texels and vertices.

use crate::Mode;
use crate::value::float::FloatOp;
use crate::value::tracked::{integer_bounds, near};
use crate::value::{Approx, Cell, Know, Operation, signed};
use pipeline::interface::{Encoding, Format, StageComponent};
use pipeline::scalar::IntOp;
use pipeline::{Number, Scalar};

/// How many levels a conversion to or from sRGB may be off. Vulkan gives no bound, and drivers use tables and
/// polynomials.
const SRGB_ERROR: f64 = 0.5;
/// Past this, a float of 10 or 11 bits may become infinite.
const LARGEST_SMALL_FLOAT: f64 = 64512.0;

/// A scalar of up to 32 bits, as one of 32.
pub fn widened(cell: Cell, scalar: Scalar, mode: Mode) -> Cell {
    resized(cell, scalar, 32, mode)
}

pub fn resized(cell: Cell, Scalar { number, bits }: Scalar, out: u8, mode: Mode) -> Cell {
    let width = bits as u8;
    let int = |op| Operation { out, ..Operation::<IntOp>::new(op, width) }.apply(cell, cell, mode).unwrap_or(cell);
    match number {
        _ if width == out => cell,
        Number::Float => Operation { out, ..Operation::new(FloatOp::Convert, width) }.apply_total(cell, cell, mode),
        Number::Signed => int(IntOp::SConvert),
        _ => int(IntOp::UConvert),
    }
}

/// The four words of one location of outputs. Those that the shader does not declare are undefined. A narrow scalar is
/// extended with zeros, unless it `converts` to 32 bits as it does for a colour target.
pub fn location_words(
    outputs: &[StageComponent],
    converts: bool,
    mode: Mode,
    value: impl Fn(&StageComponent) -> Cell,
) -> [Cell; 4] {
    let mut cells = [Cell::UNDEFINED; 4];
    for output in outputs {
        let (cell, at) = (value(output), output.component as usize);
        let number = if converts { output.scalar.number } else { Number::Unsigned };
        match output.scalar.bits {
            64 => [cells[at], cells[at | 1]] = cell.halves(),
            bits => cells[at] = widened(cell, Scalar { number, bits }, mode),
        }
    }
    cells
}

/// What one [`Format::channel`] stores for a shader's value.
pub fn encode(format: Format, cell: Cell, mode: Mode) -> Cell {
    if cell.is_undefined() {
        return Cell::UNDEFINED;
    }
    let bits = u64::from(format.encode(cell.bits as u32));
    let width = format.bits as u8;
    match format.encoding {
        Encoding::Signed | Encoding::Unsigned if width == 32 => cell,
        Encoding::Signed | Encoding::Unsigned if u64::from(format.decode(bits as u32)) != cell.bits => Cell::UNDEFINED,
        _ if mode == Mode::Strict => Cell::exact(bits),
        Encoding::Signed | Encoding::Unsigned if cell.as_integer().is_exact() => Cell::exact(bits),
        Encoding::Signed | Encoding::Unsigned => Cell::unknown(bits),
        // Denormals, NaNs and the sign of zero need not survive.
        Encoding::Float | Encoding::Depth if width == 32 => Approx::cell(Approx::of(cell, 32), bits, 32),
        Encoding::Float if width == 16 => {
            let half = resized(cell, Scalar { number: Number::Float, bits: 32 }, 16, mode);
            let is_around_zero = half.as_integer().know == Know::Unknown && Approx::of(half, 16).is_some();
            if is_around_zero { Cell::exact(0).with_bytes(0, 2, half) } else { half.as_integer() }
        }
        _ => {
            let is_signed = format.encoding == Encoding::Snorm;
            let level = if is_signed { signed(bits, width) as f64 } else { bits as f64 };
            match Approx::of(cell, 32).and_then(|approx| levels(format, approx.bounds())) {
                // A range of signed levels may wrap within the channel, which a range of words cannot say.
                Some((low, high)) if low >= 0.0 || high < 0.0 => {
                    near(bits, (level - low) as u64, (high - level) as u64, width)
                }
                _ => Cell::unknown(bits),
            }
        }
    }
}

/// The levels that values within bounds may be stored as. Vulkan recommends the nearest, and allows either neighbour.
fn levels(format: Format, (low, high): (f64, f64)) -> Option<(f64, f64)> {
    let is_signed = format.encoding == Encoding::Snorm;
    let top = f64::from(format.mask() >> u32::from(is_signed));
    let (low, high) = match format.encoding {
        Encoding::Srgb => {
            let level = |light: f64, error: f64| match light {
                ..=0.0 => 0.0,
                1.0.. => top,
                ..=0.0031308 => top * 12.92 * light + error,
                _ => top * (1.055 * libm::pow(light, 1.0 / 2.4) - 0.055) + error,
            };
            (level(low, -SRGB_ERROR), level(high, SRGB_ERROR))
        }
        Encoding::Float if high > LARGEST_SMALL_FLOAT => return None,
        Encoding::Float => {
            let level = |value: f64, step: f64| {
                let stored = format.encode((value as f32).to_bits());
                let fits = value <= 0.0 || f64::from(f32::from_bits(format.decode(stored))) == value;
                f64::from(stored) + if fits { 0.0 } else { step }
            };
            // A denormal may be flushed.
            (if low < libm::ldexp(1.0, -14) { 0.0 } else { level(low, -1.0) }, level(high, 1.0))
        }
        _ => (low * top, high * top),
    };
    let bottom = if is_signed { -top } else { 0.0 };
    Some((low.clamp(bottom, top).floor(), high.clamp(bottom, top).ceil()))
}

/// What a shader reads from one stored [`Format::channel`]. Of a normalised one, only -1, 0 and 1 are exact.
pub fn decode(format: Format, cell: Cell, mode: Mode) -> Cell {
    let bits = u64::from(format.decode(cell.bits as u32));
    let is_float = format.number() == Number::Float;
    match format.encoding {
        _ if cell.is_undefined() => cell,
        _ if mode == Mode::Strict => Cell::exact(bits),
        _ if format.bits == 32 && !is_float => cell,
        _ if format.bits == 32 => Approx::cell(Approx::of(cell, 32), bits, 32),
        _ if !is_float && cell.as_integer().is_exact() => Cell::exact(bits),
        _ if !is_float => Cell::unknown(bits),
        Encoding::Unorm | Encoding::Snorm if cell.is_exact() && f32::from_bits(bits as u32).fract() == 0.0 => {
            Cell::exact(bits)
        }
        Encoding::Srgb if cell == Cell::exact(0) => cell,
        _ => Approx::cell(between_levels(format, cell.as_integer()), bits, 32),
    }
}

/// The value of a narrow channel that is read as a float.
fn between_levels(format: Format, cell: Cell) -> Option<Approx> {
    let is_signed = format.encoding == Encoding::Snorm || (format.encoding, format.bits) == (Encoding::Float, 16);
    let (low, high) = integer_bounds(cell, format.bits as u8, is_signed)?;
    let value = |level: i128| {
        let value = Cell::exact(format.decode(level as u32 & format.mask()).into());
        let approx = Approx::of(value, 32)?;
        let is_denormal = format.encoding == Encoding::Float && approx.value.abs() < libm::ldexp(1.0, -14);
        if is_denormal { approx.or(Approx::of(Cell::exact(0), 32)?) } else { Some(approx) }
    };
    let own = value(cell.bits.into())?;
    let range = if low == high { own } else { own.or(value(low)?)?.or(value(high)?)? };
    match format.encoding {
        // The bits of a half rise with its size, on either side of zero.
        Encoding::Float => ((low < 0) == (high < 0)).then_some(range),
        Encoding::Srgb => {
            let step = value((high + 1).min(255))?.value - value((high + 1).min(255) - 1)?.value;
            range.widened(2.0, SRGB_ERROR * step)
        }
        // Hardware converts with little more precision than the format has.
        _ => range.widened(2.0, 0.125 / f64::from(format.mask())),
    }
}

/// What a shader reads from a channel that a format lacks.
pub fn absent(format: Format, channel: u32, mode: Mode) -> Cell {
    let one = if format.number() == Number::Float { 1f32.to_bits() } else { 1 };
    let bits = if channel == 3 { one.into() } else { 0 };
    // Drivers differ on what a depth format has in its other channels.
    if format.encoding == Encoding::Depth && mode == Mode::Tracked { Cell::unknown(bits) } else { Cell::exact(bits) }
}
