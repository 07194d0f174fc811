//! Where the scalars of a buffer lie.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Float,
    Signed,
    Unsigned,
    /// A pointer into physical storage.
    Address,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub number: Number,
    /// 8, 16, 32 or 64.
    pub bits: u32,
}

impl Scalar {
    pub fn bytes(self) -> u64 {
        u64::from(self.bits / 8)
    }
}

/// An explicitly laid out type, with offsets and strides in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout {
    Scalar(Scalar),
    /// An array, vector or matrix. Only a runtime array has no length.
    Array {
        element: Box<Layout>,
        stride: u32,
        length: Option<u32>,
    },
    /// The members, each with its offset.
    Struct(Vec<(u32, Layout)>),
}

impl Layout {
    /// The bytes up to the end of the last scalar, when a runtime array has `runtime_length` elements.
    pub fn size(&self, runtime_length: u32) -> u64 {
        match self {
            Layout::Scalar(scalar) => scalar.bytes(),
            Layout::Array { element, stride, length } => match length.unwrap_or(runtime_length) {
                0 => 0,
                // The padding of the last element counts in a runtime array, whose length comes from the size.
                count if length.is_none() => u64::from(*stride) * u64::from(count),
                count => (u64::from(*stride) * u64::from(count - 1)).saturating_add(element.size(runtime_length)),
            },
            Layout::Struct(members) => {
                let ends = members.iter().map(|(at, member)| member.size(runtime_length).saturating_add((*at).into()));
                ends.max().unwrap_or(0)
            }
        }
    }

    /// Its size and alignment under the std430 rules, whatever its own offsets. A short array counts as a vector.
    pub(crate) fn std430(&self) -> (u64, u64) {
        let aligned = |bytes: u64, alignment| bytes.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
        match self {
            Layout::Scalar(scalar) => (scalar.bytes(), scalar.bytes()),
            Layout::Array { element, length, .. } => match (&**element, length.unwrap_or(0)) {
                (Layout::Scalar(scalar), lanes @ 2..=4) => {
                    let bytes = scalar.bytes() * u64::from(lanes.next_power_of_two());
                    (bytes, bytes)
                }
                (_, count) => {
                    let (size, alignment) = element.std430();
                    (size.saturating_mul(count.into()), alignment)
                }
            },
            Layout::Struct(members) => {
                let parts = members.iter().map(|(_, member)| member.std430());
                let (end, alignment) = parts.fold((0, 1), |(end, widest), (size, alignment)| {
                    (aligned(end, alignment).saturating_add(size), alignment.max(widest))
                });
                (aligned(end, alignment), alignment)
            }
        }
    }

    pub fn has_scalar_of(&self, bits: u32) -> bool {
        match self {
            Layout::Scalar(scalar) => scalar.bits == bits,
            Layout::Array { element, .. } => element.has_scalar_of(bits),
            Layout::Struct(members) => members.iter().any(|(_, member)| member.has_scalar_of(bits)),
        }
    }

    /// The offset and type of the scalar that a path of indices leads to.
    pub(crate) fn locate(&self, path: &[u32]) -> Option<(u64, Scalar)> {
        let (mut layout, mut offset) = (self, 0u64);
        for &index in path {
            let (step, inner) = match layout {
                Layout::Scalar(_) => return None,
                Layout::Array { length: Some(length), .. } if index >= *length => return None,
                Layout::Array { element, stride, .. } => (u64::from(*stride) * u64::from(index), &**element),
                Layout::Struct(members) => members.get(index as usize).map(|(at, member)| ((*at).into(), member))?,
            };
            (layout, offset) = (inner, offset.checked_add(step)?);
        }
        match layout {
            Layout::Scalar(scalar) => Some((offset, *scalar)),
            _ => None,
        }
    }

    /// Visits scalars with their offsets. `budget` bounds the work, which overlapping elements could blow up.
    pub(crate) fn walk(&self, at: u64, runtime_length: u32, budget: &mut u64, visit: &mut impl FnMut(u64, Scalar)) {
        *budget = budget.saturating_sub(1);
        match self {
            Layout::Scalar(scalar) => visit(at, *scalar),
            Layout::Array { element, stride, length } => {
                for index in 0..u64::from(length.unwrap_or(runtime_length)) {
                    if *budget == 0 {
                        return;
                    }
                    element.walk(at + index * u64::from(*stride), runtime_length, budget, visit);
                }
            }
            Layout::Struct(members) => {
                for (offset, member) in members {
                    member.walk(at + u64::from(*offset), runtime_length, budget, visit);
                }
            }
        }
    }
}
