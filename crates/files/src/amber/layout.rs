//! The types of buffers, and where Amber puts their values.
//!
//! That is std430 or std140, but for Amber's own way with structs: each member is padded to the alignment of the
//! whole, and only a scalar moves up into such padding.

use std::rc::Rc;

use pipeline::interface::Format;

use super::names::{SCALARS, meaning};
use super::number::{Number, Scalar, little_endian};
use super::tokens::Parsed;

/// The most values in a struct, and the most bytes in one of its offsets or its stride.
pub(super) const MAX_STRUCT_SIZE: usize = 4096;
pub(super) const MAX_STRUCT_DEPTH: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rules {
    Std140,
    Std430,
}

#[derive(Clone)]
pub(super) enum Type {
    Numbers { scalar: Scalar, rows: u32, columns: u32, is_array: bool },
    Texel(Format),
    Struct(Rc<Struct>),
}

#[derive(Default)]
pub(super) struct Struct {
    /// Each with its offset, if that is given.
    pub members: Vec<(Type, Option<usize>)>,
    pub stride: Option<usize>,
    pub values: usize,
    pub depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Field {
    pub offset: usize,
    pub scalar: Scalar,
}

/// One element of a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    /// There is at least one.
    pub fields: Vec<Field>,
    pub size: usize,
    /// If it can be a texel or a vertex.
    pub format: Option<Format>,
}

impl Type {
    pub fn scalar(scalar: Scalar) -> Type {
        Type::Numbers { scalar, rows: 1, columns: 1, is_array: false }
    }

    /// Such as `vec2<float>[]` or `R8G8_UNORM`.
    pub fn named(word: &str) -> Option<Type> {
        let (name, is_array) = word.strip_suffix("[]").map_or((word, false), |name| (name, true));
        let (shape, scalar) = name.strip_suffix('>').and_then(|name| name.split_once('<')).unwrap_or(("", name));
        let Some(scalar) = meaning(&SCALARS, scalar) else { return word.parse().ok().map(Type::Texel) };
        let (columns, rows) = match *shape.as_bytes() {
            [] => (b'1', b'1'),
            [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (b'1', rows),
            [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => (columns, rows),
            _ => return None,
        };
        Some(Type::Numbers { scalar, rows: (rows - b'0').into(), columns: (columns - b'0').into(), is_array })
    }

    fn alignment(&self, rules: Rules) -> usize {
        let (natural, is_rounded) = match self {
            &Type::Numbers { scalar, rows, columns, is_array } => {
                (scalar.bytes() * rows.next_power_of_two() as usize, is_array || columns > 1)
            }
            Type::Texel(format) => (format.texel_bytes() as usize, false),
            Type::Struct(inner) => (inner.alignment(rules), true),
        };
        if is_rounded && rules == Rules::Std140 { natural.next_multiple_of(16) } else { natural }
    }

    pub fn layout(&self, rules: Rules) -> Parsed<Layout> {
        let mut placed = Placed::default();
        placed.add(self, rules)?;
        let format = match *self {
            Type::Numbers { scalar, rows, columns: 1, .. } => Some(scalar.format(rows)),
            Type::Texel(format) => Some(format),
            _ => None,
        };
        Ok(Layout { fields: placed.fields, size: placed.end, format })
    }
}

impl Struct {
    fn alignment(&self, rules: Rules) -> usize {
        self.members.iter().map(|(ty, _)| ty.alignment(rules)).max().unwrap_or(1)
    }
}

#[derive(Default)]
struct Placed {
    fields: Vec<Field>,
    end: usize,
    /// The bytes before the end that no field has, and whether a scalar may still go there.
    padding: usize,
    is_open: bool,
}

impl Placed {
    fn field(&mut self, scalar: Scalar) {
        if self.is_open && self.padding >= scalar.bytes() {
            self.fields.push(Field { offset: self.end - self.padding, scalar });
            self.padding -= scalar.bytes();
        } else {
            self.fields.push(Field { offset: self.end, scalar });
            (self.end, self.padding) = (self.end + scalar.bytes(), 0);
        }
    }

    fn pad(&mut self, bytes: usize, is_open: bool) {
        (self.end, self.padding, self.is_open) = (self.end + bytes, self.padding + bytes, is_open);
    }

    fn add(&mut self, ty: &Type, rules: Rules) -> Parsed {
        match ty {
            &Type::Numbers { scalar, rows, columns, is_array } => {
                self.is_open &= (rows, columns, is_array) == (1, 1, false);
                for _ in 0..columns {
                    (0..rows).for_each(|_| self.field(scalar));
                    if rows == 3 || (rules == Rules::Std140 && (is_array || columns > 1)) {
                        self.pad((4 - rows as usize) * scalar.bytes(), columns == 1);
                    }
                }
            }
            // A script gives such a texel as one number.
            &Type::Texel(format) if format.is_packed() => self.field(Scalar::Unsigned(32)),
            &Type::Texel(format) => {
                let (scalar, rows) = (Scalar::of_channel(format, 0), format.channels);
                self.add(&Type::Numbers { scalar, rows, columns: 1, is_array: false }, rules)?;
            }
            Type::Struct(inner) => self.add_struct(inner, rules)?,
        }
        Ok(())
    }

    fn add_struct(&mut self, inner: &Struct, rules: Rules) -> Parsed {
        let (start, alignment) = (self.end, inner.alignment(rules));
        let pad_to = |placed: &mut Placed, what: &str, offset: usize| -> Parsed {
            let taken = placed.end - start;
            let gap = offset.checked_sub(taken);
            placed
                .pad(gap.ok_or_else(|| format!("{what} of {offset} is less than the {taken} bytes before it"))?, false);
            Ok(())
        };
        self.is_open = false;
        for (ty, offset) in &inner.members {
            offset.map_or(Ok(()), |offset| pad_to(self, "an OFFSET", offset))?;
            let before = self.end;
            self.add(ty, rules)?;
            if (1..alignment).contains(&(self.end - before)) {
                self.pad(alignment - (self.end - before), true);
            }
        }
        match inner.stride {
            Some(stride) => pad_to(self, "a STRIDE", stride),
            None if rules == Rules::Std140 => pad_to(self, "a size", (self.end - start).next_multiple_of(16)),
            None => Ok(()),
        }
    }
}

impl Layout {
    pub fn of_format(format: Format) -> Layout {
        Type::Texel(format).layout(Rules::Std430).expect("only a struct can overlap itself")
    }

    /// Where a value lies, of all those in a row of elements.
    pub fn field(&self, index: usize) -> Field {
        let Field { offset, scalar } = self.fields[index % self.fields.len()];
        Field { offset: index / self.fields.len() * self.size + offset, scalar }
    }

    /// The bytes of the elements that hold so many values.
    pub fn bytes_for(&self, values: usize) -> usize {
        values.div_ceil(self.fields.len()).saturating_mul(self.size)
    }

    /// Fails unless so many values make whole elements.
    pub fn check_filled(&self, values: usize) -> Parsed {
        let each = self.fields.len();
        if values.is_multiple_of(each) {
            Ok(())
        } else {
            Err(format!("{values} values do not fill elements of {each}"))
        }
    }

    /// `bytes` reaches to the value's end.
    pub fn store(&self, bytes: &mut [u8], index: usize, number: Number) -> Parsed {
        let Field { offset, scalar } = self.field(index);
        bytes[offset..][..scalar.bytes()].copy_from_slice(&scalar.encode(number)?.to_le_bytes()[..scalar.bytes()]);
        Ok(())
    }

    /// The values that give these elements, unless their padding is used or Amber cannot spell one.
    pub fn literals(&self, bytes: &[u8]) -> Option<Vec<Number>> {
        let mut again = vec![0; bytes.len()];
        let literal = |index| {
            let Field { offset, scalar } = self.field(index);
            let bits = little_endian(&bytes[offset..][..scalar.bytes()]);
            scalar.literal(bits).filter(|&number| self.store(&mut again, index, number).is_ok())
        };
        let literals = (0..bytes.len() / self.size * self.fields.len()).map(literal).collect::<Option<_>>()?;
        (again == bytes).then_some(literals)
    }
}
