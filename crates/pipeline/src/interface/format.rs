//! Texel formats.

use half::f16;
use spirv::ImageFormat;

use crate::Number;

/// A format of texels or vertices.
///
/// Inputs and outputs hold one word for each channel of each texel, in the order RGBA, with the stored bits at its low
/// end. Channels need not be alike, so conversions are for the format of one [`Format::channel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// From 1 to 4. Reading a channel that is not there gives zero, or one for alpha.
    pub channels: u32,
    /// Those of the first channel. Only vertices have 64.
    pub bits: u32,
    pub encoding: Encoding,
    pub order: Order,
}

/// How the channels lie in a device's memory: one after another, or packed into a word from its highest bit down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Rgba,
    Bgra,
    A8b8g8r8,
    A2r10g10b10,
    A2b10g10r10,
    B10g11r11,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// One of 10 or 11 bits is a half without its sign and its lowest bits.
    Float,
    Unorm,
    /// Alpha is [`Encoding::Unorm`].
    Srgb,
    Snorm,
    Signed,
    Unsigned,
    /// From 0 to 1, in a depth format: a 32-bit float, or 16 bits of UNORM.
    Depth,
}

impl Format {
    pub const DEPTH: Format = Format::new(1, 32, Encoding::Depth);
    pub const RGBA8: Format = Format::new(4, 8, Encoding::Unorm);

    pub const fn new(channels: u32, bits: u32, encoding: Encoding) -> Format {
        Format { channels, bits, encoding, order: Order::Rgba }
    }

    /// One channel, as a format by itself.
    pub fn channel(self, channel: u32) -> Format {
        let bits = match (self.order, channel) {
            (Order::A2r10g10b10 | Order::A2b10g10r10, 3) => 2,
            (Order::B10g11r11, 2) => 10,
            _ => self.bits,
        };
        let encoding = match self.encoding {
            Encoding::Srgb if channel == 3 => Encoding::Unorm,
            Encoding::Depth if bits == 16 => Encoding::Unorm,
            other => other,
        };
        Format::new(1, bits, encoding)
    }

    /// Where a channel starts in a texel, in bits.
    pub fn offset(self, channel: u32) -> u32 {
        let is_reversed = matches!(self.order, Order::Bgra | Order::A2r10g10b10) && channel < 3;
        self.bits * if is_reversed { 2 - channel } else { channel }
    }

    /// Whether its channels share one word.
    pub fn is_packed(self) -> bool {
        !matches!(self.order, Order::Rgba | Order::Bgra)
    }

    /// That of a vertex attribute, in bytes.
    pub fn alignment(self) -> u32 {
        if self.is_packed() { self.texel_bytes() } else { self.bits / 8 }
    }

    pub fn texel_bytes(self) -> u32 {
        (0..self.channels).map(|channel| self.channel(channel).bits).sum::<u32>() / 8
    }

    /// What a shader takes it for.
    pub fn number(self) -> Number {
        match self.encoding {
            Encoding::Signed => Number::Signed,
            Encoding::Unsigned => Number::Unsigned,
            _ => Number::Float,
        }
    }

    /// Texels as they lie in a device's memory, from a word for each channel.
    pub fn pack(self, words: &[u32]) -> Vec<u8> {
        let texel = |channels: &[u32]| {
            let bits = (0..).zip(channels).fold(0, |bits, (at, &word)| bits | u128::from(word) << self.offset(at));
            u128::to_le_bytes(bits).into_iter().take(self.texel_bytes() as usize)
        };
        words.chunks(self.channels as usize).flat_map(texel).collect()
    }

    /// The reverse of [`Format::pack`]. Neither takes channels of 64 bits.
    pub fn unpack(self, bytes: &[u8]) -> Vec<u32> {
        let texel = |bytes: &[u8]| {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
            (0..self.channels).map(move |at| (bits >> self.offset(at)) as u32 & self.channel(at).mask())
        };
        bytes.chunks_exact(self.texel_bytes() as usize).flat_map(texel).collect()
    }

    /// Four 32-bit channels, which keep every value of a shader as it is.
    pub fn wide(number: Number) -> Format {
        let encoding = match number {
            Number::Float => Encoding::Float,
            Number::Signed => Encoding::Signed,
            Number::Unsigned | Number::Address => Encoding::Unsigned,
        };
        Format::new(4, 32, encoding)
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
        Some(Format::new(channels, bits, encoding))
    }

    /// The bits of a word that a channel stores.
    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    /// The low bits of a half that a float of up to 16 bits lacks.
    fn dropped(self) -> u32 {
        15u32.saturating_sub(self.bits)
    }

    /// The 32-bit value that a shader reads from a stored channel.
    pub fn decode(self, stored: u32) -> u32 {
        let signed = (stored << (32 - self.bits)) as i32 >> (32 - self.bits);
        match self.encoding {
            Encoding::Float if self.bits <= 16 => f16::from_bits((stored << self.dropped()) as u16).to_f32().to_bits(),
            Encoding::Srgb => match f64::from(stored) / 255.0 {
                level @ ..=0.04045 => ((level / 12.92) as f32).to_bits(),
                level => (((level + 0.055) / 1.055).powf(2.4) as f32).to_bits(),
            },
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
            Encoding::Float if self.bits < 16 => u32::from(f16::from_f32(float.max(0.0)).to_bits()) >> self.dropped(),
            Encoding::Srgb => match f64::from(float.clamp(0.0, 1.0)) {
                light @ ..=0.0031308 => (255.0 * 12.92 * light).round_ties_even() as u32,
                light => (255.0 * (1.055 * light.powf(1.0 / 2.4) - 0.055)).round_ties_even() as u32,
            },
            Encoding::Float | Encoding::Depth | Encoding::Signed | Encoding::Unsigned => value,
            Encoding::Unorm => (float.clamp(0.0, 1.0) * self.mask() as f32).round_ties_even() as u32,
            Encoding::Snorm => (float.clamp(-1.0, 1.0) * (self.mask() >> 1) as f32).round_ties_even() as i32 as u32,
        };
        stored & self.mask()
    }
}
