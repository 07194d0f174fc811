//! Image instructions.

use super::shape::{BOOL, FLOAT, INT, INT32, NUMERIC, Pattern};
use super::{Site, Verdict};
use crate::grammar::OperandKind;
use crate::{Id, Op, Type};
use spirv::{Capability, Dim, ImageOperands, StorageClass};

/// An `OpTypeImage`, decoded.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Image {
    sampled_type: Id,
    pub dim: Option<Dim>,
    arrayed: u32,
    multisampled: bool,
    /// 1 with a sampler, 2 without, and 0 if that is not known.
    pub sampled: u32,
}

impl Image {
    /// The coordinates that select a texel within one layer.
    fn axes(self) -> u32 {
        match self.dim {
            Some(Dim::Dim1D | Dim::DimBuffer) => 1,
            Some(Dim::Dim3D | Dim::DimCube) => 3,
            _ => 2,
        }
    }

    fn is_cube(self) -> bool {
        self.dim == Some(Dim::DimCube)
    }

    fn has_levels(self) -> bool {
        matches!(self.dim, Some(Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::DimCube)) && !self.multisampled
    }

    /// The integer coordinates of a texel. A cube's face and layer share one.
    fn texel_axes(self) -> u32 {
        if self.is_cube() { 3 } else { self.axes() + self.arrayed }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    ImplicitLod,
    ExplicitLod,
    Gather,
    Fetch,
    Read,
    Write,
}

impl Site<'_> {
    pub fn image_type(&self, ty: Id) -> Verdict<Image> {
        let words = self.module.def_if(ty, Op::TypeImage).map(|inst| self.module.operands(inst));
        let Some(&[sampled_type, dim, _, arrayed, multisampled, sampled, ..]) = words else {
            refuse!("it needs an image, which {ty} is not the type of")
        };
        let (sampled_type, dim) = (Id(sampled_type), Dim::from_u32(dim));
        Ok(Image { sampled_type, dim, arrayed: arrayed.min(1), multisampled: multisampled != 0, sampled })
    }

    /// The image type within a sampled image type.
    fn image_within(&self, ty: Id) -> Verdict<Id> {
        let image = self.module.def_if(ty, Op::TypeSampledImage).and_then(|inst| self.module.id_operand(inst, 0));
        let Some(image) = image else { refuse!("it needs a sampled image, which {ty} is not the type of") };
        Ok(image)
    }

    pub fn check_image(&self) -> Verdict {
        use Access::*;
        let (access, has_reference, is_projective) = match self.op {
            Op::ImageSampleImplicitLod | Op::ImageSparseSampleImplicitLod => (ImplicitLod, false, false),
            Op::ImageSampleExplicitLod | Op::ImageSparseSampleExplicitLod => (ExplicitLod, false, false),
            Op::ImageSampleDrefImplicitLod | Op::ImageSparseSampleDrefImplicitLod => (ImplicitLod, true, false),
            Op::ImageSampleDrefExplicitLod | Op::ImageSparseSampleDrefExplicitLod => (ExplicitLod, true, false),
            Op::ImageSampleProjImplicitLod => (ImplicitLod, false, true),
            Op::ImageSampleProjExplicitLod => (ExplicitLod, false, true),
            Op::ImageSampleProjDrefImplicitLod => (ImplicitLod, true, true),
            Op::ImageSampleProjDrefExplicitLod => (ExplicitLod, true, true),
            Op::ImageGather | Op::ImageSparseGather => (Gather, false, false),
            Op::ImageDrefGather | Op::ImageSparseDrefGather => (Gather, true, false),
            Op::ImageFetch | Op::ImageSparseFetch => (Fetch, false, false),
            Op::ImageRead | Op::ImageSparseRead => (Read, false, false),
            Op::ImageWrite => (Write, false, false),
            Op::SampledImage => {
                let [image, sampler] = self.operands()?;
                let (expected, given) = (self.image_within(self.ty)?, self.type_of(image));
                require!(
                    self.image_type(expected)? == self.image_type(given)?,
                    "{image} must have the type {expected}"
                );
                require!(self.module.op_of(self.type_of(sampler)) == Op::TypeSampler, "{sampler} must be a sampler");
                return Ok(());
            }
            Op::Image => {
                let [sampled_image] = self.operands()?;
                return self.result_is(self.image_within(self.type_of(sampled_image))?);
            }
            Op::ImageSparseTexelsResident => {
                return self.result(BOOL.scalar()).and_then(|_| self.values(self.ids, INT.scalar()));
            }
            op if (Op::ImageQueryFormat..=Op::ImageQuerySamples).contains(&op) => return self.check_image_query(),
            _ => return Ok(()),
        };
        let ([handle, coordinate], rest) = self.operands_and_rest()?;
        let takes_sampler = matches!(access, ImplicitLod | ExplicitLod | Gather);
        let ty = self.type_of(handle);
        let image = self.image_type(if takes_sampler { self.image_within(ty)? } else { ty })?;
        let suits = match access {
            ImplicitLod | ExplicitLod => {
                !image.multisampled && !(is_projective && (image.is_cube() || image.arrayed == 1))
            }
            Gather => !image.multisampled && matches!(image.dim, Some(Dim::Dim2D | Dim::DimCube | Dim::DimRect)),
            Fetch => image.sampled == 1 && !image.is_cube(),
            Read => image.sampled != 1,
            Write => image.sampled != 1 && image.dim != Some(Dim::DimSubpassData),
        };
        require!(suits, "it cannot be applied to the kind of image that {handle} is");
        self.check_texel(access, has_reference, image)?;

        let coordinate_type = match access {
            _ if self.has(Capability::Kernel) => NUMERIC.at_least(image.axes()),
            Fetch => INT.at_least(image.texel_axes()),
            Read | Write => NUMERIC.at_least(image.texel_axes()),
            _ => FLOAT.at_least(image.axes() + image.arrayed + u32::from(is_projective)),
        };
        self.value(coordinate, coordinate_type)?;
        let optional = match *rest {
            [reference, ref rest @ ..] if has_reference => {
                self.value(reference, FLOAT.scalar().width(32)).map(|_| rest)?
            }
            [component, ref rest @ ..] if access == Gather => self.value(component, INT32).map(|_| rest)?,
            [_texel, ref rest @ ..] if access == Write => rest,
            _ => rest,
        };
        self.check_image_operands(optional, access, image)
    }

    fn check_texel(&self, access: Access, has_reference: bool, image: Image) -> Verdict {
        let is_sparse = (Op::ImageSparseSampleImplicitLod..=Op::ImageSparseRead).contains(&self.op);
        let texel = if is_sparse {
            let [residency, texel] = self.result_pair()?;
            require!(self.shape(residency).is(INT.scalar()), "the first member of the result must be an integer");
            texel
        } else if access == Access::Write {
            let [_, _, texel] = self.operands()?;
            self.type_of(texel)
        } else {
            self.ty
        };
        let pattern = match access {
            Access::Read | Access::Write => NUMERIC,
            Access::ImplicitLod | Access::ExplicitLod if has_reference => NUMERIC.scalar(),
            _ => NUMERIC.lanes(4),
        };
        let texel = self.shape(texel);
        require!(texel.is(pattern), "the texel must be {pattern}");
        let is_sampled_type = texel.component == image.sampled_type || self.module.ty(image.sampled_type) == Type::Void;
        require!(
            is_sampled_type,
            "the components of the texel must have the image's sampled type {}",
            image.sampled_type
        );
        Ok(())
    }

    fn check_image_operands(&self, operands: &[Id], access: Access, image: Image) -> Verdict {
        use ImageOperands as I;
        let mut words = operands.iter().copied();
        let mask = I::from_bits_retain(words.next().map_or(0, |Id(mask)| mask));
        let count = |group: I| (mask & group).bits().count_ones();
        require!(mask.contains(I::SAMPLE) == image.multisampled, "a Sample operand goes with a multisampled image");
        require!(count(I::OFFSET | I::CONST_OFFSET | I::CONST_OFFSETS | I::OFFSETS) <= 1, "it has two kinds of offset");
        require!(count(I::LOD | I::GRAD) <= 1, "Lod and Grad exclude each other");
        let has_amd_lod = match access {
            Access::Gather => self.has(Capability::ImageGatherBiasLodAMD),
            Access::Read | Access::Write => self.has(Capability::ImageReadWriteLodAMD),
            _ => false,
        };
        for entry in OperandKind::ImageOperands
            .values_in(mask.bits())
            .filter_map(|bit| OperandKind::ImageOperands.enumerant(bit))
        {
            let bit = I::from_bits_retain(entry.value());
            let (suits, pattern): (bool, Option<Pattern>) = match bit {
                I::BIAS => (image.has_levels() && (access == Access::ImplicitLod || has_amd_lod), Some(FLOAT.scalar())),
                I::LOD => (
                    image.has_levels() && (matches!(access, Access::ExplicitLod | Access::Fetch) || has_amd_lod),
                    Some(if matches!(access, Access::ExplicitLod | Access::Gather) { FLOAT } else { INT }.scalar()),
                ),
                I::GRAD => (access == Access::ExplicitLod, Some(FLOAT.lanes(image.axes()))),
                I::CONST_OFFSET | I::OFFSET => (!image.is_cube(), Some(INT.lanes(image.axes()))),
                I::CONST_OFFSETS => (access == Access::Gather && !image.is_cube(), None),
                I::SAMPLE => (true, Some(INT.scalar())),
                I::MIN_LOD => (
                    image.has_levels() && (access == Access::ImplicitLod || mask.contains(I::GRAD)),
                    Some(FLOAT.scalar()),
                ),
                _ => (true, None),
            };
            require!(suits, "the image operand {} does not suit this instruction or image", entry.name());
            for id in words.by_ref().take(entry.operands().len()) {
                if let Some(pattern) = pattern {
                    self.value(id, pattern)?;
                }
                if bit == I::CONST_OFFSET || bit == I::CONST_OFFSETS {
                    self.constant(id)?;
                }
                if bit == I::CONST_OFFSETS {
                    let ty = self.type_of(id);
                    let holds_pairs =
                        self.module.element_type(ty).is_some_and(|element| self.shape(element).is(INT.lanes(2)));
                    let has_four = self.module.part_count(ty) == Some(4);
                    require!(holds_pairs && has_four, "{id} must be an array of four offsets");
                }
            }
        }
        Ok(())
    }

    fn check_image_query(&self) -> Verdict {
        let ([handle], arguments) = self.operands_and_rest()?;
        let ty = self.type_of(handle);
        let image = self.image_type(if self.op == Op::ImageQueryLod { self.image_within(ty)? } else { ty })?;
        let size = INT.lanes(image.axes() - u32::from(image.is_cube()) + image.arrayed);
        let has_level_dim = Image { multisampled: false, ..image }.has_levels();
        let (suits, result, argument) = match self.op {
            Op::ImageQuerySizeLod => (image.has_levels(), size, INT.scalar()),
            Op::ImageQuerySize => (!image.has_levels() || image.sampled != 1, size, INT),
            Op::ImageQueryLod if self.has(Capability::Kernel) => (has_level_dim, FLOAT.lanes(2), NUMERIC),
            Op::ImageQueryLod => (has_level_dim, FLOAT.lanes(2), FLOAT.at_least(image.axes())),
            Op::ImageQueryLevels => (has_level_dim, INT.scalar(), INT),
            Op::ImageQuerySamples => (image.multisampled, INT.scalar(), INT),
            _ => (true, INT.scalar(), INT),
        };
        require!(suits, "it cannot be applied to the kind of image that {handle} is");
        self.result(result)?;
        self.values(arguments, argument)
    }

    pub fn check_texel_pointer(&self) -> Verdict {
        let Type::Pointer { class: StorageClass::Image, pointee } = self.module.ty(self.ty) else {
            refuse!("the result must be a pointer of the storage class Image")
        };
        let [image, coordinate, sample] = self.operands()?;
        let image = self.image_type(self.pointer(image)?.1)?;
        let is_sampled_type = pointee == image.sampled_type || self.has(Capability::AtomicFloat16VectorNV);
        require!(is_sampled_type, "the result must point to the image's sampled type {}", image.sampled_type);
        self.value(coordinate, INT.lanes(image.texel_axes()))?;
        self.value(sample, INT.scalar())?;
        let is_first_sample = self.integer(sample) == Some(0);
        require!(image.multisampled || is_first_sample, "the sample must be the constant 0, as the image has only one");
        Ok(())
    }
}
