//! Reads the instructions that declare types.

use ir::binary::RawInstruction;
use ir::{Id, Op};
use spirv::{Decoration, Dim, ImageFormat, Scope, StorageClass};

use super::{DeclaredImage, Kind, Member, Shape, Type};
use crate::declarations::{Declarations, Refusal, Result};
use crate::{Layout, MatrixLayout};

/// The specification's limit on the nesting of structs.
const MAX_DEPTH: u32 = 255;
/// The most rows, and the most columns, of a cooperative matrix.
const MAX_MATRIX_SIDE: u32 = 64;

impl Declarations {
    pub(crate) fn read_type(&self, inst: &RawInstruction) -> Result<Type> {
        let has = |decoration| self.decorations.has(inst.result, decoration);
        let ty = Type::new(inst.result, self.shape(inst)?, has(Decoration::Block) || has(Decoration::BufferBlock));
        if ty.depth > MAX_DEPTH { Err(Refusal(format!("types over {MAX_DEPTH} deep"))) } else { Ok(ty) }
    }

    fn shape(&self, inst: &RawInstruction) -> Result<Shape> {
        let (part, odd) = (|id: u32| self.ty(Id(id)).cloned(), || Refusal::of_form(inst.op));
        let stride = || self.decorations.get(inst.result, None, Decoration::ArrayStride);
        Ok(match (inst.op, inst.operands) {
            (Op::TypeVoid, _) => Shape::Struct(Vec::new()),
            (Op::TypeBool, _) => Shape::Scalar(Kind::Bool, 1),
            (Op::TypeInt, &[width @ (8 | 16 | 32 | 64), 0]) => Shape::Scalar(Kind::Unsigned, width as u8),
            (Op::TypeInt, &[width @ (8 | 16 | 32 | 64), _]) => Shape::Scalar(Kind::Signed, width as u8),
            (Op::TypeFloat, &[width @ (16 | 32 | 64)]) => Shape::Scalar(Kind::Float, width as u8),
            (Op::TypeFloat, _) => return Err(Refusal("floats that are not of 16, 32 or 64 IEEE bits".into())),
            // Vectors may be longer under an extension, but 16 components are our limit.
            (Op::TypeVector | Op::TypeVectorIdEXT, &[component, count]) => {
                match (part(component)?, if inst.op == Op::TypeVector { count } else { self.number(Id(count))? }) {
                    (component, count @ 2..=16) if matches!(component.shape, Shape::Scalar(..)) => {
                        Shape::Vector(component, count)
                    }
                    _ => return Err(odd()),
                }
            }
            (Op::TypeMatrix, &[column, count @ 2..=4]) => match part(column)? {
                column if matches!(column.shape, Shape::Vector(_, ..=4)) => Shape::Matrix(column, count),
                _ => return Err(odd()),
            },
            (Op::TypeArray | Op::TypeRuntimeArray, [element, length @ ..]) => {
                let count = length.first().map(|&length| self.number(Id(length))).transpose()?;
                Shape::Array { element: part(*element)?, count, stride: stride() }
            }
            (Op::TypeStruct, types) => Shape::Struct(self.members(inst.result, types)?),
            (Op::TypePointer, &[class, pointee]) => match StorageClass::from_u32(class) {
                Some(StorageClass::PhysicalStorageBuffer) => Shape::Address,
                Some(class) => Shape::Pointer { class, pointee: part(pointee)?, stride: stride() },
                None => return Err(Refusal(format!("the storage class {class}"))),
            },
            (Op::TypeUntypedPointerKHR, &[class]) => match StorageClass::from_u32(class).ok_or_else(odd)? {
                StorageClass::PhysicalStorageBuffer => Shape::Address,
                class => Shape::Untyped { class, stride: stride() },
            },
            (Op::TypeCooperativeMatrixKHR, &[component, scope, rows, columns, _]) => {
                let (component, rows, columns) = (part(component)?, self.number(Id(rows))?, self.number(Id(columns))?);
                if self.number(Id(scope))? != Scope::Subgroup as u32 || rows.max(columns) > MAX_MATRIX_SIDE {
                    let what = "cooperative matrices that no subgroup holds, or with sides";
                    return Err(Refusal(format!("{what} over {MAX_MATRIX_SIDE}")));
                }
                match component.shape {
                    Shape::Scalar(_, 8..) if rows.min(columns) > 0 => Shape::Cooperative { component, rows, columns },
                    _ => return Err(odd()),
                }
            }
            (Op::TypeImage, &[texel, dim, _, arrayed, multisampled, sampled, format, ..]) => {
                Shape::Image(DeclaredImage {
                    texel: part(texel)?,
                    dim: Dim::from_u32(dim).ok_or_else(odd)?,
                    arrayed: arrayed != 0,
                    multisampled: multisampled != 0,
                    unsampled: sampled == 2,
                    format: ImageFormat::from_u32(format).ok_or_else(odd)?,
                })
            }
            (Op::TypeSampler, _) => Shape::Sampler,
            (Op::TypeSampledImage, &[image]) => match &part(image)?.shape {
                Shape::Image(image) => Shape::SampledImage(image.clone()),
                _ => return Err(odd()),
            },
            (Op::TypeInt | Op::TypeVector | Op::TypeMatrix, _) => return Err(odd()),
            (op, _) => return Err(Refusal(op.to_string())),
        })
    }

    fn members(&self, id: Id, types: &[u32]) -> Result<Vec<Member>> {
        let (mut members, mut first_cell, mut end) = (Vec::new(), 0u32, 0);
        for (index, &ty) in (0..).zip(types) {
            let decoration = |decoration| self.decorations.get(id, Some(index), decoration);
            let ty = self.ty(Id(ty))?.clone();
            let is_matrix = matches!(ty.innermost().shape, Shape::Matrix(..));
            let row_major = is_matrix && decoration(Decoration::RowMajor).is_some();
            let layout =
                Layout { ty, matrix: MatrixLayout { stride: decoration(Decoration::MatrixStride), row_major } };
            let (offset, cells) = (decoration(Decoration::Offset).unwrap_or(end), layout.ty.cells);
            end = offset.saturating_add(layout.size(0).try_into().unwrap_or(u32::MAX));
            members.push(Member {
                layout,
                first_cell,
                offset,
                relaxed: decoration(Decoration::RelaxedPrecision).is_some(),
                volatile: decoration(Decoration::Volatile).is_some(),
                built_in: decoration(Decoration::BuiltIn),
            });
            first_cell = first_cell.saturating_add(cells);
        }
        Ok(members)
    }
}
