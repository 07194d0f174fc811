//! Texel formats.

use half::f16;
use spirv::ImageFormat;

use crate::Number;

/// A texel format whose channels, in the order RGBA, are all alike.
///
/// Inputs and outputs hold one word for each channel of each texel, with the stored bits at its low end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// 1, 2 or 4. Reading a channel that is not there gives zero, or one for alpha.
    pub channels: u32,
    /// 8, 16 or 32.
    pub bits: u32,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Float,
    Unorm,
    Snorm,
    Signed,
    Unsigned,
    /// A float from 0 to 1, in a depth format.
    Depth,
}

impl Format {
    pub const DEPTH: Format = Format { channels: 1, bits: 32, encoding: Encoding::Depth };
    pub const RGBA8: Format = Format { channels: 4, bits: 8, encoding: Encoding::Unorm };

    /// Four 32-bit channels, which keep every value of a shader as it is.
    pub fn wide(number: Number) -> Format {
        let encoding = match number {
            Number::Float => Encoding::Float,
            Number::Signed => Encoding::Signed,
            Number::Unsigned | Number::Address => Encoding::Unsigned,
        };
        Format { channels: 4, bits: 32, encoding }
    }

    /// `None` for the packed and the 64-bit formats.
    pub(super) fn declared(format: ImageFormat, sampled: Number) -> Option<Format> {
        use ImageFormat::*;
        let encoding = match format {
            Unknown => return Some(Format::wide(sampled)),
            Rgba32f | Rgba16f | Rg32f | Rg16f | R32f | R16f => Encoding::Float,
            Rgba16 | Rgba8 | Rg16 | Rg8 | R16 | R8 => Encoding::Unorm,
            Rgba16Snorm | Rgba8Snorm | Rg16Snorm | Rg8Snorm | R16Snorm | R8Snorm => Encoding::Snorm,
            Rgba32i | Rgba16i | Rgba8i | Rg32i | Rg16i | Rg8i | R32i | R16i | R8i => Encoding::Signed,
            Rgba32ui | Rgba16ui | Rgba8ui | Rg32ui | Rg16ui | Rg8ui | R32ui | R16ui | R8ui => Encoding::Unsigned,
            _ => return None,
        };
        let (channels, bits) = match format {
            Rgba32f | Rgba32i | Rgba32ui => (4, 32),
            Rgba16f | Rgba16 | Rgba16Snorm | Rgba16i | Rgba16ui => (4, 16),
            Rgba8 | Rgba8Snorm | Rgba8i | Rgba8ui => (4, 8),
            Rg32f | Rg32i | Rg32ui => (2, 32),
            Rg16f | Rg16 | Rg16Snorm | Rg16i | Rg16ui => (2, 16),
            Rg8 | Rg8Snorm | Rg8i | Rg8ui => (2, 8),
            R32f | R32i | R32ui => (1, 32),
            R16f | R16 | R16Snorm | R16i | R16ui => (1, 16),
            _ => (1, 8),
        };
        Some(Format { channels, bits, encoding })
    }

    /// The bits of a word that a channel stores.
    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    /// The 32-bit value that a shader reads from a stored channel.
    pub fn decode(self, stored: u32) -> u32 {
        let signed = (stored << (32 - self.bits)) as i32 >> (32 - self.bits);
        match self.encoding {
            Encoding::Float if self.bits == 16 => f16::from_bits(stored as u16).to_f32().to_bits(),
            Encoding::Float | Encoding::Depth | Encoding::Unsigned => stored,
            Encoding::Signed => signed as u32,
            Encoding::Unorm => (stored as f32 / self.mask() as f32).to_bits(),
            Encoding::Snorm => (signed as f32 / (self.mask() >> 1) as f32).max(-1.0).to_bits(),
        }
    }

    /// What a channel stores for a shader's 32-bit value, rounding to nearest. Vulkan also allows the other
    /// neighbour, and leaves open what becomes of an integer that does not fit.
    pub fn encode(self, value: u32) -> u32 {
        let float = f32::from_bits(value);
        let stored = match self.encoding {
            Encoding::Float if self.bits == 16 => f16::from_f32(float).to_bits().into(),
            Encoding::Float | Encoding::Depth | Encoding::Signed | Encoding::Unsigned => value,
            Encoding::Unorm => (float.clamp(0.0, 1.0) * self.mask() as f32).round_ties_even() as u32,
            Encoding::Snorm => (float.clamp(-1.0, 1.0) * (self.mask() >> 1) as f32).round_ties_even() as i32 as u32,
        };
        stored & self.mask()
    }
}
