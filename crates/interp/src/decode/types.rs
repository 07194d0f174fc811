//! Types and decorations.

use super::{Decoder, Refusal, Result};
use crate::code::Field;
use crate::value::Width;
use ir::{Id, Op};
use spirv::{Decoration, StorageClass};
use std::rc::Rc;

const MAX_DEPTH: u32 = 255;

#[derive(Debug)]
pub struct Type {
    pub shape: Shape,
    /// How many scalars a value has, saturating.
    pub cells: u32,
    /// How many steps [`Type::walk`] takes, saturating.
    pub nodes: u32,
    depth: u32,
    /// Whether some member, at any depth, has the decoration.
    pub holds_relaxed: bool,
    pub holds_volatile: bool,
    /// Whether it is a block, or an array of them.
    pub is_block: bool,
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

#[derive(Debug)]
pub enum Shape {
    Scalar(Kind, Width),
    Vector(Rc<Type>, u32),
    Matrix(Rc<Type>, u32),
    Array {
        element: Rc<Type>,
        count: Option<u32>,
        stride: u32,
    },
    /// `void` is a struct with no members.
    Struct(Vec<Member>),
    Pointer {
        class: StorageClass,
        pointee: Rc<Type>,
        stride: u32,
    },
    Image,
    Sampler,
    SampledImage,
}

#[derive(Debug)]
pub struct Member {
    pub ty: Rc<Type>,
    /// How many scalars come before it.
    pub first_cell: u32,
    pub offset: u32,
    pub matrix: MatrixLayout,
    pub relaxed: bool,
    pub volatile: bool,
    pub built_in: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct MatrixLayout {
    pub stride: u32,
    pub row_major: bool,
}

impl Type {
    pub fn pointer(&self) -> Option<(StorageClass, &Rc<Type>)> {
        match &self.shape {
            Shape::Pointer { class, pointee, .. } => Some((*class, pointee)),
            _ => None,
        }
    }

    /// The scalar of a scalar, vector or matrix.
    pub fn scalar(&self) -> Option<(Kind, Width)> {
        match &self.shape {
            Shape::Scalar(kind, width) => Some((*kind, *width)),
            Shape::Vector(part, _) | Shape::Matrix(part, _) => part.scalar(),
            _ => None,
        }
    }

    /// The width, if it is made of floats alone.
    pub fn float(&self) -> Option<Width> {
        self.scalar().filter(|(kind, _)| *kind == Kind::Float).map(|(_, width)| width)
    }

    /// The element and, unless it is a runtime array, their number.
    pub fn elements(&self) -> Option<(&Rc<Type>, Option<u32>)> {
        match &self.shape {
            Shape::Vector(element, count) | Shape::Matrix(element, count) => Some((element, Some(*count))),
            Shape::Array { element, count, .. } => Some((element, *count)),
            _ => None,
        }
    }

    /// The bytes from one element to the next, in a buffer.
    pub fn stride(&self, matrix: MatrixLayout) -> u32 {
        let scalar = self.scalar().map_or(0, |(_, width)| u32::from(width / 8));
        match self.shape {
            Shape::Array { stride, .. } => stride,
            Shape::Matrix(..) if !matrix.row_major => matrix.stride,
            Shape::Vector(..) if matrix.row_major => matrix.stride,
            _ => scalar,
        }
    }

    /// The part that literal indices lead to, and how many scalars come before it.
    pub fn part(self: &Rc<Type>, path: &[u32]) -> Option<(Rc<Type>, u32)> {
        let (mut ty, mut first) = (self, 0u32);
        for &index in path {
            let (part, before) = match &ty.shape {
                Shape::Struct(members) => members.get(index as usize).map(|member| (&member.ty, member.first_cell))?,
                _ => {
                    let (element, _) = ty.elements().filter(|(_, count)| count.is_some_and(|count| index < count))?;
                    (element, element.cells.checked_mul(index)?)
                }
            };
            (ty, first) = (part, first.checked_add(before)?);
        }
        Some((ty.clone(), first))
    }

    /// Visits each scalar of a value, with where it would lie in a buffer.
    pub fn walk(&self, offset: u32, matrix: MatrixLayout, visit: &mut impl FnMut(Kind, Field)) {
        match &self.shape {
            _ if self.cells == 0 => {}
            Shape::Scalar(kind, width) => visit(*kind, Field { offset, width: *width }),
            Shape::Struct(members) => {
                members
                    .iter()
                    .for_each(|member| member.ty.walk(offset.saturating_add(member.offset), member.matrix, visit));
            }
            _ => match self.elements() {
                Some((element, count)) => {
                    let place = |index: u32| offset.saturating_add(index.saturating_mul(self.stride(matrix)));
                    (0..count.unwrap_or(0)).for_each(|index| element.walk(place(index), matrix, visit));
                }
                None => (0..self.cells).for_each(|_| visit(Kind::Handle, Field { offset, width: 64 })),
            },
        }
    }

    pub fn scalars(&self) -> Vec<(Kind, Width)> {
        let mut scalars = Vec::new();
        self.walk(0, MatrixLayout::default(), &mut |kind, field| scalars.push((kind, field.width)));
        scalars
    }
}

impl Decoder<'_> {
    pub(super) fn declare_type(&mut self) -> Result<()> {
        let shape = self.shape()?;
        let (cells, parts): (u32, Vec<&Rc<Type>>) = match &shape {
            Shape::Vector(part, count) | Shape::Matrix(part, count) => (part.cells * count, vec![part]),
            Shape::Array { element, count, .. } => {
                (count.map_or(u32::MAX, |count| element.cells.saturating_mul(count)), vec![element])
            }
            Shape::Struct(members) => (
                members.last().map_or(0, |last| last.first_cell.saturating_add(last.ty.cells)),
                members.iter().map(|member| &member.ty).collect(),
            ),
            Shape::Pointer { pointee, .. } => (1, vec![pointee]),
            Shape::SampledImage => (2, Vec::new()),
            _ => (1, Vec::new()),
        };
        let depth = parts.iter().map(|part| part.depth + 1).max().unwrap_or(0);
        if depth > MAX_DEPTH {
            return Err(Refusal(format!("types over {MAX_DEPTH} deep")));
        }
        let members = if let Shape::Struct(members) = &shape { &members[..] } else { &[] };
        let held = if let Shape::Pointer { .. } = shape { &[] } else { &parts[..] };
        let holds_relaxed = members.iter().any(|m| m.relaxed) || held.iter().any(|part| part.holds_relaxed);
        let holds_volatile = members.iter().any(|m| m.volatile) || held.iter().any(|part| part.holds_volatile);
        let repeats = match shape {
            _ if cells == 0 => 0,
            Shape::Vector(_, count) | Shape::Matrix(_, count) | Shape::Array { count: Some(count), .. } => count,
            _ => 1,
        };
        let nodes = held.iter().map(|part| part.nodes.saturating_mul(repeats)).fold(1, u32::saturating_add);
        self.code.has_volatile |= holds_volatile;
        let has = |decoration| self.decorations.get(self.inst.result, None, decoration).is_some();
        let is_block = match &shape {
            Shape::Array { element, .. } => element.is_block,
            _ => has(Decoration::Block) || has(Decoration::BufferBlock),
        };
        let ty = Type { shape, cells, nodes, depth, holds_relaxed, holds_volatile, is_block };
        self.types.insert(self.inst.result, Rc::new(ty));
        Ok(())
    }

    fn shape(&self) -> Result<Shape> {
        let stride = || self.decorations.get(self.inst.result, None, Decoration::ArrayStride).unwrap_or(0);
        Ok(match (self.inst.op, self.inst.operands) {
            (Op::TypeVoid, _) => Shape::Struct(Vec::new()),
            (Op::TypeBool, _) => Shape::Scalar(Kind::Bool, 1),
            (Op::TypeInt, &[width @ (8 | 16 | 32 | 64), 0]) => Shape::Scalar(Kind::Unsigned, width as u8),
            (Op::TypeInt, &[width @ (8 | 16 | 32 | 64), _]) => Shape::Scalar(Kind::Signed, width as u8),
            (Op::TypeFloat, &[width @ (16 | 32 | 64)]) => Shape::Scalar(Kind::Float, width as u8),
            (Op::TypeFloat, _) => return Err(Refusal("floats that are not of 16, 32 or 64 IEEE bits".into())),
            (Op::TypeVector, &[component, count @ 2..=16]) => {
                let component = self.ty(Id(component))?;
                self.ensure(matches!(component.shape, Shape::Scalar(..)))?;
                Shape::Vector(component, count)
            }
            (Op::TypeMatrix, &[column, count @ 2..=4]) => {
                let column = self.ty(Id(column))?;
                self.ensure(matches!(column.shape, Shape::Vector(_, ..=4)))?;
                Shape::Matrix(column, count)
            }
            (Op::TypeArray | Op::TypeRuntimeArray, [element, length @ ..]) => {
                let count = length.first().map(|_| self.constant_operand(1)).transpose()?;
                Shape::Array { element: self.ty(Id(*element))?, count, stride: stride() }
            }
            (Op::TypeStruct, types) => Shape::Struct(self.members(types)?),
            (Op::TypePointer, &[class, pointee]) => match StorageClass::from_u32(class) {
                Some(StorageClass::PhysicalStorageBuffer) | None => return Err(physical_pointers()),
                Some(class) => Shape::Pointer { class, pointee: self.ty(Id(pointee))?, stride: stride() },
            },
            (Op::TypeImage, _) => Shape::Image,
            (Op::TypeSampler, _) => Shape::Sampler,
            (Op::TypeSampledImage, _) => Shape::SampledImage,
            _ => return Err(self.unsupported()),
        })
    }

    fn members(&self, types: &[u32]) -> Result<Vec<Member>> {
        let (mut members, mut first_cell) = (Vec::new(), 0);
        for (index, &ty) in (0..).zip(types) {
            let decoration = |decoration| self.decorations.get(self.inst.result, Some(index), decoration);
            let ty = self.ty(Id(ty))?;
            let mut innermost = &ty;
            while let Shape::Array { element, .. } = &innermost.shape {
                innermost = element;
            }
            let row_major = decoration(Decoration::RowMajor).is_some() && matches!(innermost.shape, Shape::Matrix(..));
            let cells = ty.cells;
            members.push(Member {
                first_cell,
                offset: decoration(Decoration::Offset).unwrap_or(0),
                matrix: MatrixLayout { stride: decoration(Decoration::MatrixStride).unwrap_or(0), row_major },
                relaxed: decoration(Decoration::RelaxedPrecision).is_some(),
                volatile: decoration(Decoration::Volatile).is_some(),
                built_in: decoration(Decoration::BuiltIn),
                ty,
            });
            first_cell = first_cell.saturating_add(cells);
        }
        Ok(members)
    }
}

pub(super) fn physical_pointers() -> Refusal {
    Refusal("physical storage buffer pointers".into())
}
