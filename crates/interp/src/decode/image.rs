//! Image instructions.

use super::emit::Nums;
use super::{Decoder, Refusal, Result, Value, push};
use crate::code::{ImageOp, ImageStep, Num, Reg, Step};
use ir::{Id, Op};
use pipeline::interface::ImageType;
use pipeline::types::{Kind, Shape};
use spirv::ImageOperands;

/// The corners of a gather, in the order of its result.
const CORNERS: [[i64; 2]; 4] = [[0, 1], [1, 1], [1, 0], [0, 0]];

impl Decoder<'_> {
    pub(super) fn image(&mut self) -> Result<()> {
        let [image] = self.operands()?;
        let (op, image) = (self.inst.op, self.value(image)?);
        self.ensure(image.ty.cells > 0)?;
        // If only the image is relaxed, a driver may treat the instruction as relaxed too.
        self.relaxed |= image.pointee.relaxed;
        match op {
            Op::Image => return self.define(image.reg),
            Op::SampledImage => {
                let [_, sampler] = self.operands()?;
                let sampler = self.value(sampler)?;
                self.ensure(sampler.ty.cells == 1)?;
                self.relaxed |= sampler.pointee.relaxed;
                let reg = self.joined([(image.reg, 1), (sampler.reg, 1)].into_iter())?;
                return self.define(reg);
            }
            Op::ImageQueryLevels | Op::ImageQuerySamples => {
                let count = if op == Op::ImageQueryLevels { 1 } else { ImageType::SAMPLES };
                let count = self.literal(count.into(), 32);
                return self.define_nums(&[count]);
            }
            _ => {}
        }
        let mut step = self.image_step(&image)?;
        match op {
            Op::ImageQuerySize => step.op = ImageOp::Size,
            Op::ImageQuerySizeLod => {
                let [_, level] = self.operands()?;
                (step.op, step.detail) = (ImageOp::Size, Some(self.num(level)?));
            }
            Op::ImageQueryLod => {
                step.op = ImageOp::Lod;
                self.implicit_derivative()?;
            }
            Op::ImageTexelPointer => {
                let [_, coordinates, sample] = self.operands()?;
                (step.op, step.coordinates) = (ImageOp::TexelPointer, self.relaxed_nums(coordinates)?.to_vec());
                step.detail = Some(self.num(sample)?);
            }
            Op::ImageFetch | Op::ImageRead | Op::ImageWrite => {
                let ([_, coordinates], rest) = self.operands_and_rest()?;
                step.coordinates = self.relaxed_nums(coordinates)?.to_vec();
                let ((Op::ImageWrite, [_, optional @ ..]) | (_, optional)) = (op, rest);
                self.image_operands(&mut step, optional)?;
            }
            Op::ImageGather | Op::ImageDrefGather => return self.gather_texels(step, &image),
            _ => self.sample(&mut step, &image)?,
        }
        let reg = step.value.reg;
        self.emit_image(step);
        if op == Op::ImageWrite { Ok(()) } else { self.define(reg) }
    }

    fn emit_image(&mut self, step: ImageStep) {
        let index = push(&mut self.code.images, step);
        self.emit(Step::Image(index));
    }

    fn image_step(&mut self, image: &Value) -> Result<ImageStep> {
        let (op, reg, ty) = if self.inst.op == Op::ImageWrite {
            let [_image, _coordinates, texel] = self.operands()?;
            let texel = self.relaxed_value(texel)?;
            (ImageOp::Write, texel.reg, texel.ty)
        } else {
            let ty = self.result_type()?;
            (ImageOp::Read, self.allocate(ty.cells)?, ty)
        };
        // A sparse instruction gives a struct.
        let scalar = ty.scalar().or(ty.pointer().map(|_| (Kind::Handle, 64)));
        let (kind, width) = scalar.ok_or_else(|| self.unsupported())?;
        if (width != 32 && self.inst.op != Op::ImageTexelPointer) || !(1..=4).contains(&ty.cells) {
            return Err(Refusal(format!("{} on anything but 32-bit scalars", self.inst.op)));
        }
        Ok(ImageStep {
            op,
            image: image.reg,
            value: Num { reg, width },
            len: ty.cells,
            float: kind == Kind::Float,
            coordinates: Vec::new(),
            offset: Vec::new(),
            detail: None,
            reference: None,
            volatile: false,
        })
    }

    fn sampler_of(&self, sampled_image: &Value) -> Result<Reg> {
        self.ensure(matches!(sampled_image.ty.shape, Shape::SampledImage(_)))?;
        Ok(sampled_image.reg + 1)
    }

    fn sample(&mut self, step: &mut ImageStep, image: &Value) -> Result<()> {
        let (implicit, compares, projects) = match self.inst.op {
            Op::ImageSampleImplicitLod => (true, false, false),
            Op::ImageSampleExplicitLod => (false, false, false),
            Op::ImageSampleDrefImplicitLod => (true, true, false),
            Op::ImageSampleDrefExplicitLod => (false, true, false),
            Op::ImageSampleProjImplicitLod => (true, false, true),
            Op::ImageSampleProjExplicitLod => (false, false, true),
            Op::ImageSampleProjDrefImplicitLod => (true, true, true),
            Op::ImageSampleProjDrefExplicitLod => (false, true, true),
            _ => return Err(self.unsupported()),
        };
        step.op = ImageOp::Sample { sampler: self.sampler_of(image)?, projects };
        let ([_, coordinates], mut optional) = self.operands_and_rest()?;
        step.coordinates = self.relaxed_nums(coordinates)?.to_vec();
        if compares {
            let &reference = optional.split_off_first().ok_or_else(|| self.odd())?;
            step.reference = Some(self.relaxed_num(Id(reference))?);
        }
        self.image_operands(step, optional)?;
        // With one level, the level of detail changes nothing.
        step.detail = None;
        if implicit { self.implicit_derivative() } else { Ok(()) }
    }

    fn gather_texels(&mut self, mut step: ImageStep, image: &Value) -> Result<()> {
        let (sampler, first) = (self.sampler_of(image)?, step.value.reg);
        self.ensure(step.len == 4)?;
        let ([_, coordinates, reference_or_channel], optional) = self.operands_and_rest()?;
        step.coordinates = self.relaxed_nums(coordinates)?.to_vec();
        let compares = self.inst.op == Op::ImageDrefGather;
        step.reference = compares.then(|| self.relaxed_num(reference_or_channel)).transpose()?;
        let channel = if compares { 0 } else { self.declarations.number(reference_or_channel)? };
        self.ensure(channel < 4)?;
        let offsets = self.image_operands(&mut step, optional)?;
        for (index, corner) in CORNERS.into_iter().enumerate() {
            let mut one = ImageStep { value: Num { reg: first + index as u32, ..step.value }, len: 1, ..step.clone() };
            let own = offsets.get(2 * index..2 * index + 2);
            one.op = ImageOp::Gather { sampler, channel, corner: if own.is_some() { [0, 0] } else { corner } };
            one.offset = own.map_or(one.offset, <[Num]>::to_vec);
            self.emit_image(one);
        }
        self.define(first)
    }

    /// Reads the optional operands into `step`, and gives the four offsets of a gather, if it has them.
    fn image_operands(&mut self, step: &mut ImageStep, optional: &[u32]) -> Result<Nums> {
        let (mut words, mut offsets) = (optional.iter().copied(), Nums::new());
        let mask = ImageOperands::from_bits_retain(words.next().unwrap_or(0));
        let op = self.inst.op;
        let mut next = || words.next().map(Id).ok_or_else(|| Refusal::of_form(op));
        for operand in mask.iter() {
            match operand {
                ImageOperands::LOD | ImageOperands::SAMPLE => step.detail = Some(self.num(next()?)?),
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    step.offset = self.relaxed_nums(next()?)?.to_vec()
                }
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS => {
                    let array = self.value(next()?)?;
                    offsets = self.unrolled(array.reg, &array.ty)?.into_iter().map(|(_, num)| num).collect();
                }
                ImageOperands::GRAD => _ = [next(), next()],
                ImageOperands::BIAS | ImageOperands::MIN_LOD => _ = next(),
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => _ = next(),
                _ => {}
            }
        }
        step.volatile = mask.contains(ImageOperands::VOLATILE_TEXEL);
        self.code.has_volatile |= step.volatile;
        Ok(offsets)
    }
}
