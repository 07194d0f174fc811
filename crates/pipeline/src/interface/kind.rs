//! The kind and number of a variable's descriptors. They are read from the instructions, because a pipeline can be
//! built even where the types inside a block are not understood.

use ir::binary::RawInstruction;
use ir::{Id, Op};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Dim, StorageClass};

use super::Descriptor;
use crate::Declarations;

/// Deeper arrays of arrays are not looked into.
const MAX_DEPTH: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorKind {
    UniformBuffer,
    StorageBuffer,
    Sampler,
    SampledImage,
    CombinedImageSampler,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    /// With the `InputAttachmentIndex` of its first element.
    InputAttachment(Option<u32>),
    AccelerationStructure,
}

/// The instructions that declare types.
pub(super) struct TypeInstructions<'a>(FxHashMap<Id, &'a RawInstruction<'a>>);

impl<'a> TypeInstructions<'a> {
    pub(super) fn new(globals: &'a [RawInstruction<'a>]) -> TypeInstructions<'a> {
        TypeInstructions(globals.iter().filter(|inst| inst.op.is_type()).map(|inst| (inst.result, inst)).collect())
    }

    pub(super) fn pointee(&self, pointer: Id) -> Option<Id> {
        let ty = self.0.get(&pointer)?;
        if let (Op::TypePointer, &[_class, pointee, ..]) = (ty.op, ty.operands) { Some(Id(pointee)) } else { None }
    }

    /// The kind of a variable that holds a `data`, and its [`Descriptor::array_length`].
    pub(super) fn describe(
        &self,
        declarations: &Declarations,
        variable: Id,
        class: StorageClass,
        data: Id,
    ) -> Option<(DescriptorKind, Option<u32>)> {
        use DescriptorKind::*;
        let (mut ty, mut array_length) = (*self.0.get(&data)?, None::<u32>);
        for _ in 0..MAX_DEPTH {
            let (element, length) = match (ty.op, ty.operands) {
                (Op::TypeArray, &[element, length]) => (element, declarations.number(Id(length)).ok()?),
                (Op::TypeRuntimeArray, &[element]) => (element, Descriptor::RUNTIME_LENGTH),
                _ => break,
            };
            (ty, array_length) = (self.0.get(&Id(element))?, Some(array_length.unwrap_or(1).saturating_mul(length)));
        }
        let has_sampler = ty.op == Op::TypeSampledImage;
        if has_sampler {
            ty = self.0.get(&Id(*ty.operands.first()?))?;
        }
        let decorations = &declarations.decorations;
        let kind = match (class, ty.op, ty.operands) {
            (StorageClass::StorageBuffer, ..) => StorageBuffer,
            (StorageClass::Uniform, ..) if decorations.has(ty.result, Decoration::BufferBlock) => StorageBuffer,
            (StorageClass::Uniform, ..) => UniformBuffer,
            (_, Op::TypeSampler, _) => Sampler,
            (_, Op::TypeAccelerationStructureKHR, _) => AccelerationStructure,
            (_, Op::TypeImage, &[_, dim, _, _, _, sampled, ..]) => match (Dim::from_u32(dim)?, sampled == 2) {
                (Dim::DimSubpassData, _) => {
                    InputAttachment(decorations.get(variable, None, Decoration::InputAttachmentIndex))
                }
                (Dim::DimBuffer, true) => StorageTexelBuffer,
                (Dim::DimBuffer, false) => UniformTexelBuffer,
                (_, true) => StorageImage,
                (_, false) if has_sampler => CombinedImageSampler,
                (_, false) => SampledImage,
            },
            _ => return None,
        };
        Some((kind, array_length))
    }
}
