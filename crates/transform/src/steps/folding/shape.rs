//! The types that an expression computes with, apart from any module.

use crate::rules::{float_capability, int_capability};
use crate::steps::declarations::{AddTypeArray, AddTypeStruct};
use crate::steps::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Bool,
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outer {
    Matrix,
    Array,
    Struct,
}

/// A scalar or a vector, or up to four of them, all alike, in a matrix, an array or a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub sort: Sort,
    /// A bool has one bit.
    pub width: u32,
    pub lanes: u32,
    pub outer: Option<(Outer, u32)>,
}

impl Shape {
    pub const BOOL: Shape = Shape::new(Sort::Bool, 1);
    pub const UINT: Shape = Shape::new(Sort::Unsigned, 32);
    pub const FLOAT: Shape = Shape::new(Sort::Float, 32);

    pub const fn new(sort: Sort, width: u32) -> Shape {
        Shape { sort, width, lanes: 1, outer: None }
    }

    /// A scalar or vector of the same scalars.
    pub const fn times(self, lanes: u32) -> Shape {
        Shape { lanes, outer: None, ..self }
    }

    pub fn scalar(self) -> Shape {
        self.times(1)
    }

    pub fn within(self, outer: Outer, count: u32) -> Shape {
        Shape { outer: Some((outer, count)), ..self }
    }

    pub fn is_int(self) -> bool {
        matches!(self.sort, Sort::Unsigned | Sort::Signed)
    }

    pub fn is_flat(self) -> bool {
        self.outer.is_none()
    }

    pub fn is_scalar(self) -> bool {
        self.part().is_none()
    }

    pub fn is_vector(self) -> bool {
        self.is_flat() && self.lanes > 1
    }

    pub fn is_matrix(self) -> bool {
        matches!(self.outer, Some((Outer::Matrix, _)))
    }

    pub fn equals_up_to_sign(self, other: Shape) -> bool {
        self == other || self.is_int() && other.is_int() && self == Shape { sort: self.sort, ..other }
    }

    /// The shape of a composite's parts, and how many it has.
    pub fn part(self) -> Option<(Shape, u32)> {
        match self.outer {
            Some((_, count)) => Some((self.times(self.lanes), count)),
            None => (self.lanes > 1).then_some((self.scalar(), self.lanes)),
        }
    }

    /// The part at the end of a path, and the position of its first scalar.
    pub fn walk(self, path: &[u32]) -> Option<(Shape, usize)> {
        path.iter().try_fold((self, 0), |(whole, start), &index| {
            let (part, _) = whole.part().filter(|&(_, count)| index < count)?;
            Some((part, start + index as usize * part.scalars()))
        })
    }

    pub fn scalars(self) -> usize {
        (self.lanes * self.outer.map_or(1, |(_, count)| count)) as usize
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    /// A scalar's bits as a two's complement number, whatever its sort.
    pub fn signed(self, bits: u64) -> i64 {
        (bits << (64 - self.width)) as i64 >> (64 - self.width)
    }

    /// What a module must declare to compute with such scalars.
    pub fn capability(self) -> Capability {
        let needed = if self.sort == Sort::Float { float_capability(self.width) } else { int_capability(self.width) };
        needed.unwrap_or(Capability::Shader)
    }

    /// Two arrays or structs may be alike and yet differ, so a shape stands only for the type that [`Shape::find`] gives.
    pub fn of(cx: &Context, ty: Id) -> Option<Shape> {
        let (outer, part) = match cx.ty(ty) {
            Type::Matrix { column, .. } => (Some(Outer::Matrix), column),
            Type::Array { element, .. } => (Some(Outer::Array), element),
            Type::Struct { members } => (Some(Outer::Struct), *members.first()?),
            _ => (None, ty),
        };
        let scalar = match cx.lane_ty(part) {
            Type::Bool => Shape::BOOL,
            Type::Int { width: width @ (8 | 16 | 32 | 64), signed: true } => Shape::new(Sort::Signed, width),
            Type::Int { width: width @ (8 | 16 | 32 | 64), signed: false } => Shape::new(Sort::Unsigned, width),
            Type::Float { width: width @ (16 | 32 | 64), encoded: false } => Shape::new(Sort::Float, width),
            _ => return None,
        };
        let flat = Some(scalar.times(cx.lanes(part).1)).filter(|flat| flat.lanes <= 4)?;
        let shape = match outer {
            Some(outer) => flat.within(outer, cx.part_count(ty).filter(|count| (1..=4).contains(count))?),
            None => flat,
        };
        (shape.find(cx) == Some(ty)).then_some(shape)
    }

    pub fn find(self, cx: &Context) -> Option<Id> {
        let Some((part, count)) = self.part() else {
            let found = match self.sort {
                Sort::Bool => cx.bool_type(),
                Sort::Float => cx.float_type(self.width),
                _ => cx.int_type(self.width, self.sort == Sort::Signed),
            };
            return found.filter(|&ty| !cx.is_storage_only(ty));
        };
        let (part, is_plain) = (part.find(cx)?, |ty: &Id| !cx.is_decorated(*ty));
        match self.outer {
            None => cx.vector_type(part, count),
            Some((Outer::Matrix, _)) => cx.find_type(Op::TypeMatrix, (part, count)),
            Some((Outer::Array, _)) => {
                let length = cx.find_int(count, false)?;
                cx.find_globals(Op::TypeArray, Id::NONE, (part, length)).find(is_plain)
            }
            Some((Outer::Struct, _)) => {
                cx.find_globals(Op::TypeStruct, Id::NONE, &[part; 4][..count as usize]).find(is_plain)
            }
        }
    }

    /// Finds the type, or declares it.
    pub fn need(self, fz: &mut Fuzzer) -> Option<Id> {
        if let Some(ty) = self.find(fz) {
            return Some(ty);
        }
        let Some((part, count)) = self.part() else {
            fz.need_capability(self.capability())?;
            return match self.sort {
                Sort::Bool => fz.need_bool_type(),
                Sort::Float => fz.need_float_type(self.width),
                _ => fz.need_int_type(self.width, self.sort == Sort::Signed),
            };
        };
        let part = part.need(fz)?;
        match self.outer {
            None => fz.need_vector_type(part, count),
            Some((Outer::Matrix, _)) => fz.need_matrix_type(part, count),
            Some((Outer::Array, _)) => {
                let size_id = fz.need_int(count, false)?;
                fz.declare(|fresh_id| AddTypeArray { fresh_id, element_type_id: part, size_id })
            }
            Some((Outer::Struct, _)) => {
                fz.declare(|fresh_id| AddTypeStruct { fresh_id, member_type_id: vec![part; count as usize] })
            }
        }
    }
}
