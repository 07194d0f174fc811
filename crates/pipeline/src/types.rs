//! Types, with the decorations that are on them.

mod read;

use std::ops::BitOr;
use std::sync::Arc;

use ir::Id;
use spirv::{Dim, ImageFormat, StorageClass};

use crate::scalar::Width;
use crate::{Layout, MatrixLayout};

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub id: Id,
    pub shape: Shape,
    /// How many scalars a value has, saturating.
    pub cells: u32,
    /// How many steps a walk over a value takes, saturating.
    pub nodes: u32,
    pub holds: Holds,
    /// Whether it is a block, or an array of them.
    pub is_block: bool,
    /// How many steps a walk takes that visits one element of each array, saturating.
    pub(crate) parts: u32,
    /// Its size in a buffer, if no struct around it says how matrices lie and runtime arrays are empty.
    pub(crate) bytes: u64,
    depth: u32,
}

/// What a value is or has inside it, at any depth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Holds {
    /// A member with that decoration.
    pub relaxed: bool,
    pub volatile: bool,
    /// An image or a sampler.
    pub opaque: bool,
    pub runtime_array: bool,
}

impl BitOr for Holds {
    type Output = Holds;

    fn bitor(self, other: Holds) -> Holds {
        Holds {
            relaxed: self.relaxed || other.relaxed,
            volatile: self.volatile || other.volatile,
            opaque: self.opaque || other.opaque,
            runtime_array: self.runtime_array || other.runtime_array,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
    /// A pointer, an image or a sampler.
    Handle,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Scalar(Kind, Width),
    Vector(Arc<Type>, u32),
    Matrix(Arc<Type>, u32),
    Array {
        element: Arc<Type>,
        count: Option<u32>,
        stride: Option<u32>,
    },
    /// `void` is a struct with no members.
    Struct(Vec<Member>),
    Pointer {
        class: StorageClass,
        pointee: Arc<Type>,
        stride: Option<u32>,
    },
    /// A pointer that leaves it to each instruction what it leads to.
    Untyped {
        class: StorageClass,
        stride: Option<u32>,
    },
    /// A pointer into physical storage. Such types may be recursive, so
    /// [`Declarations::pointee`](crate::Declarations::pointee) has the rest.
    Address,
    /// A matrix that a subgroup holds. Its scalars count row by row.
    Cooperative {
        component: Arc<Type>,
        rows: u32,
        columns: u32,
    },
    Image(DeclaredImage),
    Sampler,
    SampledImage(DeclaredImage),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub layout: Layout,
    /// How many scalars come before it.
    pub first_cell: u32,
    /// In a buffer.
    pub offset: u32,
    pub relaxed: bool,
    pub volatile: bool,
    pub built_in: Option<u32>,
}

/// The operands of an `OpTypeImage`.
#[derive(Clone, Debug, PartialEq)]
pub struct DeclaredImage {
    pub texel: Arc<Type>,
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    /// Whether it is used without a sampler.
    pub unsampled: bool,
    pub format: ImageFormat,
}

impl Type {
    pub(crate) fn address(id: Id) -> Type {
        Type::new(id, Shape::Address, false)
    }

    /// A pointer type that no instruction declares.
    pub fn pointer_to(class: StorageClass, pointee: Arc<Type>) -> Type {
        Type::new(Id::NONE, Shape::Pointer { class, pointee, stride: None }, false)
    }

    /// The same for a runtime array.
    pub(crate) fn run_of(element: Arc<Type>, stride: u32) -> Type {
        Type::new(Id::NONE, Shape::Array { element, count: None, stride: Some(stride) }, false)
    }

    fn new(id: Id, shape: Shape, is_block: bool) -> Type {
        let mut holds = Holds::default();
        let (cells, held, repeats): (u32, Vec<&Type>, u32) = match &shape {
            Shape::Vector(part, count)
            | Shape::Matrix(part, count)
            | Shape::Array { element: part, count: Some(count), .. } => {
                (part.cells.saturating_mul(*count), vec![part], *count)
            }
            Shape::Cooperative { component, rows, columns } => (rows * columns, vec![component], rows * columns),
            Shape::Array { element, .. } => {
                holds.runtime_array = true;
                (u32::MAX, vec![element], 1)
            }
            Shape::Struct(members) => {
                holds.relaxed = members.iter().any(|member| member.relaxed);
                holds.volatile = members.iter().any(|member| member.volatile);
                let cells = members.last().map_or(0, |last| last.first_cell.saturating_add(last.layout.ty.cells));
                (cells, members.iter().map(|member| &*member.layout.ty).collect(), 1)
            }
            leaf => {
                holds.opaque = matches!(leaf, Shape::Image(_) | Shape::Sampler | Shape::SampledImage(_));
                (1 + u32::from(matches!(leaf, Shape::SampledImage(_))), Vec::new(), 1)
            }
        };
        let repeats = if cells == 0 { 0 } else { repeats };
        let pointee = if let Shape::Pointer { pointee, .. } = &shape { Some(&**pointee) } else { None };
        let ty = Type {
            id,
            cells,
            nodes: held.iter().map(|part| part.nodes.saturating_mul(repeats)).fold(1, u32::saturating_add),
            holds: held.iter().map(|part| part.holds).fold(holds, Holds::bitor),
            is_block: if let Shape::Array { element, .. } = &shape { element.is_block } else { is_block },
            parts: held.iter().map(|part| part.parts).fold(1, u32::saturating_add),
            bytes: 0,
            depth: held.iter().copied().chain(pointee).map(|part| part.depth + 1).max().unwrap_or(0),
            shape,
        };
        let layout = Layout { ty: Arc::new(ty), matrix: MatrixLayout::default() };
        Type { bytes: layout.measure(0), ..Arc::unwrap_or_clone(layout.ty) }
    }

    pub fn pointer(&self) -> Option<(StorageClass, &Arc<Type>)> {
        match &self.shape {
            Shape::Pointer { class, pointee, .. } => Some((*class, pointee)),
            _ => None,
        }
    }

    pub fn is_address(&self) -> bool {
        matches!(self.shape, Shape::Address)
    }

    /// The storage class of any kind of pointer.
    pub fn class(&self) -> Option<StorageClass> {
        match self.shape {
            Shape::Pointer { class, .. } | Shape::Untyped { class, .. } => Some(class),
            Shape::Address => Some(StorageClass::PhysicalStorageBuffer),
            _ => None,
        }
    }

    /// The rows and columns of a cooperative matrix.
    pub fn cooperative(&self) -> Option<[u32; 2]> {
        if let Shape::Cooperative { rows, columns, .. } = self.shape { Some([rows, columns]) } else { None }
    }

    /// The scalar of a scalar, vector or matrix.
    pub fn scalar(&self) -> Option<(Kind, Width)> {
        match &self.shape {
            Shape::Scalar(kind, width) => Some((*kind, *width)),
            Shape::Vector(part, _) | Shape::Matrix(part, _) | Shape::Cooperative { component: part, .. } => {
                part.scalar()
            }
            _ => None,
        }
    }

    /// The width, if it is made of floats alone.
    pub fn float(&self) -> Option<Width> {
        self.scalar().filter(|(kind, _)| *kind == Kind::Float).map(|(_, width)| width)
    }

    /// The element and, unless it is a runtime array, their number.
    pub fn elements(&self) -> Option<(&Arc<Type>, Option<u32>)> {
        match &self.shape {
            Shape::Vector(element, count) | Shape::Matrix(element, count) => Some((element, Some(*count))),
            Shape::Array { element, count, .. } => Some((element, *count)),
            _ => None,
        }
    }

    /// The type itself, or for an array the first element type that is no array.
    pub fn innermost(&self) -> &Type {
        if let Shape::Array { element, .. } = &self.shape { element.innermost() } else { self }
    }

    pub fn members(&self) -> &[Member] {
        if let Shape::Struct(members) = &self.shape { members } else { &[] }
    }

    /// The part that literal indices lead to, and how many scalars come before it.
    pub fn part(self: &Arc<Type>, path: &[u32]) -> Option<(Arc<Type>, u32)> {
        let (mut ty, mut first) = (self, 0u32);
        for &index in path {
            let (part, before) = match ty.elements() {
                Some((element, count)) => (element, element.cells.checked_mul(index).filter(|_| Some(index) < count)?),
                None => ty.members().get(index as usize).map(|member| (&member.layout.ty, member.first_cell))?,
            };
            (ty, first) = (part, first.checked_add(before)?);
        }
        Some((ty.clone(), first))
    }

    /// For each of [`Type::scalars`], whether it lies in a member with `RelaxedPrecision`.
    pub fn relaxed_scalars(&self) -> Vec<bool> {
        let of_member = |member: &Member| match member.relaxed {
            true => vec![true; member.layout.ty.cells as usize],
            false => member.layout.ty.relaxed_scalars(),
        };
        match self.elements() {
            _ if !self.holds.relaxed || self.cells == 0 => vec![false; self.cells as usize],
            Some((element, count)) => element.relaxed_scalars().repeat(count.unwrap_or(0) as usize),
            None => self.members().iter().flat_map(of_member).collect(),
        }
    }

    /// The scalars of a value, in order. That takes [`Type::nodes`] steps.
    pub fn scalars(&self) -> Vec<(Kind, Width)> {
        match (&self.shape, self.elements()) {
            _ if self.cells == 0 => Vec::new(),
            (Shape::Scalar(kind, width), _) => vec![(*kind, *width)],
            (Shape::Cooperative { component, .. }, _) => component.scalars().repeat(self.cells as usize),
            (Shape::Struct(members), _) => members.iter().flat_map(|member| member.layout.ty.scalars()).collect(),
            (_, Some((element, count))) => element.scalars().repeat(count.unwrap_or(0) as usize),
            _ => vec![(Kind::Handle, 64); self.cells as usize],
        }
    }
}
