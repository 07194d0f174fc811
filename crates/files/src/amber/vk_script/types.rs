//! VkScript's names of types, which are those of GLSL and OpenGL.

use crate::amber::layout::Type;
use crate::amber::names::meaning;
use crate::amber::number::Scalar;

/// Each with its name as a scalar, and what comes before `vec` or `mat`.
const SCALARS: [(&str, &str, Scalar); 11] = [
    ("float", "", Scalar::Float(32)),
    ("double", "d", Scalar::Float(64)),
    ("float16_t", "f16", Scalar::Float(16)),
    ("int", "i", Scalar::Signed(32)),
    ("uint", "u", Scalar::Unsigned(32)),
    ("int8_t", "i8", Scalar::Signed(8)),
    ("uint8_t", "u8", Scalar::Unsigned(8)),
    ("int16_t", "i16", Scalar::Signed(16)),
    ("uint16_t", "u16", Scalar::Unsigned(16)),
    ("int64_t", "i64", Scalar::Signed(64)),
    ("uint64_t", "u64", Scalar::Unsigned(64)),
];

const STORED: [(&str, Scalar); 9] = [
    ("byte", Scalar::Signed(8)),
    ("ubyte", Scalar::Unsigned(8)),
    ("short", Scalar::Signed(16)),
    ("ushort", Scalar::Unsigned(16)),
    ("int", Scalar::Signed(32)),
    ("uint", Scalar::Unsigned(32)),
    ("half", Scalar::Float(16)),
    ("float", Scalar::Float(32)),
    ("double", Scalar::Float(64)),
];

/// Such as `uvec2` or `mat3x4`.
pub(super) fn named(word: &str) -> Option<Type> {
    SCALARS.iter().find_map(|&(name, prefix, scalar)| {
        let (columns, rows) = match *word.strip_prefix(prefix).unwrap_or_default().as_bytes() {
            _ if word == name => (b'1', b'1'),
            [b'v', b'e', b'c'] => (b'1', b'4'),
            [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (b'1', rows),
            [b'm', b'a', b't', side @ b'2'..=b'4'] => (side, side),
            [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => (columns, rows),
            _ => return None,
        };
        Some(Type::Numbers { scalar, rows: (rows - b'0').into(), columns: (columns - b'0').into(), is_array: false })
    })
}

/// Such as `ubyte/uvec4`: what is stored, and what the shader takes.
pub(super) fn of_vertices(word: &str) -> Option<Type> {
    let (stored, taken) = word.split_once('/')?;
    let Type::Numbers { rows, columns: 1, .. } = named(taken)? else { return None };
    Some(Type::Numbers { scalar: meaning(&STORED, stored)?, rows, columns: 1, is_array: false })
}
