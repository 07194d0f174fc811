//! Formats by their names in Vulkan, without `VK_FORMAT_`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::{Encoding, Format, Order};

impl Format {
    /// Every format there is a name for.
    pub fn all() -> impl Iterator<Item = Format> {
        use Encoding::*;
        let of = |order, channels: &'static [u32], bits, encodings: &'static [Encoding]| {
            let each =
                move |&channels| encodings.iter().map(move |&encoding| Format { channels, bits, encoding, order });
            channels.iter().flat_map(each)
        };
        let (any, bytes) = (&[1, 2, 3, 4], &[Unorm, Snorm, Unsigned, Signed, Srgb]);
        let families = [
            of(Order::Rgba, any, 8, bytes),
            of(Order::Bgra, &[3, 4], 8, bytes),
            of(Order::A8b8g8r8, &[4], 8, bytes),
            of(Order::A2r10g10b10, &[4], 10, &[Unorm, Snorm, Unsigned, Signed]),
            of(Order::A2b10g10r10, &[4], 10, &[Unorm, Snorm, Unsigned, Signed]),
            of(Order::Rgba, any, 16, &[Unorm, Snorm, Unsigned, Signed, Float]),
            of(Order::Rgba, any, 32, &[Unsigned, Signed, Float]),
            of(Order::Rgba, any, 64, &[Unsigned, Signed, Float]),
            of(Order::B10g11r11, &[3], 11, &[Float]),
            of(Order::Rgba, &[1], 16, &[Depth]),
            of(Order::Rgba, &[1], 32, &[Depth]),
        ];
        families.into_iter().flatten()
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let encoding = match self.encoding {
            Encoding::Depth => return f.write_str(if self.bits == 16 { "D16_UNORM" } else { "D32_SFLOAT" }),
            Encoding::Float if self.bits < 16 => "UFLOAT",
            Encoding::Float => "SFLOAT",
            Encoding::Unorm => "UNORM",
            Encoding::Snorm => "SNORM",
            Encoding::Signed => "SINT",
            Encoding::Unsigned => "UINT",
            Encoding::Srgb => "SRGB",
        };
        // A name goes from the first byte on, but from the highest bit of a packed word.
        let is_packed = self.is_packed();
        let mut channels: Vec<u32> = (0..self.channels).collect();
        channels.sort_by_key(|&channel| if is_packed { !self.offset(channel) } else { self.offset(channel) });
        for channel in channels {
            write!(f, "{}{}", ["R", "G", "B", "A"][channel as usize], self.channel(channel).bits)?;
        }
        write!(f, "_{encoding}{}", if is_packed { "_PACK32" } else { "" })
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Format, String> {
        let unknown = || format!("`{name}` is not among the formats, such as R8G8B8A8_UNORM");
        Format::all().find(|format| format.to_string() == name).ok_or_else(unknown)
    }
}

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Format {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Format, D::Error> {
        String::deserialize(from)?.parse().map_err(D::Error::custom)
    }
}
