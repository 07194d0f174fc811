//! Where the scalars of a buffer lie.

use std::hash::Hasher;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHasher;

use crate::declarations::{Refusal, Result};
use crate::types::{Kind, Shape, Type};

/// Types that share members expand exponentially, so the expansion is bounded.
const MAX_PARTS: u32 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Float,
    Signed,
    Unsigned,
    /// A pointer into physical storage.
    Address,
}

/// A scalar as it lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub number: Number,
    /// 8, 16, 32 or 64.
    pub bits: u32,
}

impl Scalar {
    /// `None` unless the type is one scalar.
    pub fn of(ty: &Type) -> Option<Scalar> {
        let (number, bits) = match ty.shape {
            Shape::Scalar(Kind::Float, width) => (Number::Float, width.into()),
            Shape::Scalar(Kind::Signed, width) => (Number::Signed, width.into()),
            // Vulkan has no Booleans in buffers, but other environments give them a word.
            Shape::Scalar(Kind::Bool, _) => (Number::Unsigned, 32),
            Shape::Scalar(_, width) => (Number::Unsigned, width.into()),
            Shape::Address | Shape::Pointer { .. } | Shape::Untyped { .. } => (Number::Address, 64),
            _ => return None,
        };
        Some(Scalar { number, bits })
    }

    pub fn bytes(self) -> u64 {
        u64::from(self.bits / 8)
    }
}

/// How the matrices in a struct's member lie. SPIR-V writes that on the struct, not on the matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MatrixLayout {
    /// `None` where it is not said, and the columns are taken to be packed.
    pub stride: Option<u32>,
    pub row_major: bool,
}

/// A type in a buffer, with offsets and strides in bytes. Where decorations are missing, it is packed.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub ty: Arc<Type>,
    pub matrix: MatrixLayout,
}

impl Layout {
    /// For the type of a variable.
    pub(crate) fn of(ty: &Arc<Type>) -> Result<Layout> {
        if ty.parts > MAX_PARTS {
            return Err(Refusal(format!("types of over {MAX_PARTS} parts")));
        }
        if ty.holds.opaque {
            return Err(Refusal("an image or a sampler in a block".into()));
        }
        Ok(Layout { ty: ty.clone(), matrix: MatrixLayout::default() })
    }

    /// The bytes from one element of a vector, matrix or array to the next.
    pub fn stride(&self) -> u32 {
        let Some((element, _)) = self.ty.elements() else { return 0 };
        let packed = |ty: &Type| u32::try_from(ty.bytes).unwrap_or(u32::MAX);
        let stated = match &self.ty.shape {
            Shape::Array { stride, .. } => *stride,
            Shape::Matrix(column, _) if self.matrix.row_major => column.elements().map(|(scalar, _)| packed(scalar)),
            Shape::Matrix(..) => self.matrix.stride,
            _ => self.matrix.stride.filter(|_| self.matrix.row_major),
        };
        stated.unwrap_or_else(|| packed(element))
    }

    /// A member or an element, with its offset.
    pub fn part(&self, index: u32) -> Option<(u64, Layout)> {
        if let Shape::Struct(members) = &self.ty.shape {
            return members.get(index as usize).map(|member| (member.offset.into(), member.layout.clone()));
        }
        let (element, _) = self.ty.elements().filter(|(_, count)| count.is_none_or(|count| index < count))?;
        Some((u64::from(self.stride()) * u64::from(index), Layout { ty: element.clone(), matrix: self.matrix }))
    }

    fn part_count(&self, runtime_length: u32) -> u32 {
        match &self.ty.shape {
            Shape::Struct(members) => members.len() as u32,
            _ => self.ty.elements().map_or(0, |(_, count)| count.unwrap_or(runtime_length)),
        }
    }

    /// The bytes up to the end of the last scalar, when a runtime array has `runtime_length` elements.
    pub fn size(&self, runtime_length: u32) -> u64 {
        match self.ty.shape {
            Shape::Struct(_) if runtime_length == 0 || !self.ty.holds.runtime_array => self.ty.bytes,
            _ => self.measure(runtime_length),
        }
    }

    pub(crate) fn measure(&self, runtime_length: u32) -> u64 {
        let end = |index| self.part(index).map_or(0, |(at, part)| at.saturating_add(part.size(runtime_length)));
        match (&self.ty.shape, self.part_count(runtime_length)) {
            (Shape::Struct(_), count) => (0..count).map(end).max().unwrap_or(0),
            // The padding of the last element counts in a runtime array, whose length comes from the size.
            (Shape::Array { count: None, .. }, count) => u64::from(self.stride()) * u64::from(count),
            (_, 0) => Scalar::of(&self.ty).map_or(0, Scalar::bytes),
            (_, count) => end(count - 1),
        }
    }

    /// The offset and type of the scalar that a path of indices leads to.
    pub(crate) fn locate(&self, path: &[u32]) -> Option<(u64, Scalar)> {
        let (offset, layout) = path.iter().try_fold((0u64, self.clone()), |(offset, layout), &index| {
            layout.part(index).and_then(|(step, part)| Some((offset.checked_add(step)?, part)))
        })?;
        Some((offset, Scalar::of(&layout.ty)?))
    }

    /// A number that two paths share if they differ only in the elements of arrays.
    pub(crate) fn field(&self, path: &[u32]) -> u64 {
        let (mut ty, mut hasher) = (&self.ty, FxHasher::default());
        for &index in path {
            hasher.write_u32(if let Shape::Array { .. } = ty.shape { 0 } else { index });
            ty = ty.elements().map_or_else(|| &ty.members()[index as usize].layout.ty, |(element, _)| element);
        }
        hasher.finish()
    }

    /// Visits scalars in order, with the indices that lead to each and its offset. `budget` bounds the work, which
    /// overlapping or empty elements could blow up.
    pub fn walk(&self, runtime_length: u32, budget: u64, visit: impl FnMut(&[u32], u64, Scalar)) {
        self.walk_some(runtime_length, budget, u64::MAX, visit);
    }

    /// The same, but after `enough` scalars it keeps to the first elements of each array. It gives what it has left out,
    /// inner arrays before those that hold them.
    pub(crate) fn walk_some(
        &self,
        runtime_length: u32,
        budget: u64,
        enough: u64,
        mut visit: impl FnMut(&[u32], u64, Scalar),
    ) -> Vec<Tail> {
        let mut walk = Walk { runtime_length, budget, enough, path: Vec::new(), tails: Vec::new(), visit: &mut visit };
        walk.through(self, 0);
        walk.tails
    }
}

/// The elements of an array that a walk has left out.
pub(crate) struct Tail {
    pub bytes: Range<u64>,
    /// The bytes of the elements before them. It is a whole number of words.
    pub head: u64,
}

struct Walk<'a> {
    runtime_length: u32,
    budget: u64,
    enough: u64,
    path: Vec<u32>,
    tails: Vec<Tail>,
    visit: &'a mut dyn FnMut(&[u32], u64, Scalar),
}

impl Walk<'_> {
    /// An array is cut only after a multiple of this many elements.
    const RUN: u32 = 64;

    fn through(&mut self, layout: &Layout, at: u64) {
        if let Some(scalar) = Scalar::of(&layout.ty) {
            self.enough = self.enough.saturating_sub(1);
            return (self.visit)(&self.path, at, scalar);
        }
        let is_array = matches!(layout.ty.shape, Shape::Array { .. });
        for index in 0..if layout.ty.cells == 0 { 0 } else { layout.part_count(self.runtime_length) } {
            let Some((left, (offset, part))) = self.budget.checked_sub(1).zip(layout.part(index)) else { return };
            let start = at.saturating_add(offset);
            if self.enough == 0 && is_array && index > 0 && index.is_multiple_of(Self::RUN) {
                let end = at.saturating_add(layout.size(self.runtime_length));
                return self.tails.push(Tail { bytes: start..end, head: offset });
            }
            self.budget = left;
            self.path.push(index);
            self.through(&part, start);
            self.path.pop();
        }
    }
}

/// A type's size and alignment under the std430 rules, whatever its own offsets. A short array counts as a vector.
pub(crate) fn std430(ty: &Type) -> (u64, u64) {
    let aligned = |bytes: u64, alignment| bytes.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
    if let Shape::Struct(members) = &ty.shape {
        let parts = members.iter().map(|member| std430(&member.layout.ty));
        let (end, alignment) = parts.fold((0, 1), |(end, widest), (size, alignment)| {
            (aligned(end, alignment).saturating_add(size), alignment.max(widest))
        });
        return (aligned(end, alignment), alignment);
    }
    let Some((element, count)) = ty.elements() else { return (ty.bytes, ty.bytes.max(1)) };
    match (Scalar::of(element), count.unwrap_or(0)) {
        (Some(scalar), lanes @ 2..=4) => {
            let bytes = scalar.bytes() * u64::from(lanes.next_power_of_two());
            (bytes, bytes)
        }
        (_, count) => {
            let (size, alignment) = std430(element);
            (size.saturating_mul(count.into()), alignment)
        }
    }
}
