//! Samples, gathers, fetches, reads and queries.

use spirv::{Dim, ImageOperands};

use super::coordinates::{self, directions, float};
use super::instruction::{Instruction, Operand};
use super::kinds::{Image, Sampler, Usage};
use crate::prelude::*;

pub(super) const TEXEL_READS: [Op; 12] = [
    Op::ImageFetch,
    Op::ImageRead,
    Op::ImageSampleImplicitLod,
    Op::ImageSampleExplicitLod,
    Op::ImageSampleProjImplicitLod,
    Op::ImageSampleProjExplicitLod,
    Op::ImageSampleDrefImplicitLod,
    Op::ImageSampleDrefExplicitLod,
    Op::ImageSampleProjDrefImplicitLod,
    Op::ImageSampleProjDrefExplicitLod,
    Op::ImageGather,
    Op::ImageDrefGather,
];

pub(super) const QUERIES: [Op; 4] =
    [Op::ImageQuerySize, Op::ImageQuerySizeLod, Op::ImageQueryLevels, Op::ImageQuerySamples];

/// Those with a projection have sparse opcodes too, but they are reserved.
const SPARSE: [(Op, Op); 8] = [
    (Op::ImageFetch, Op::ImageSparseFetch),
    (Op::ImageRead, Op::ImageSparseRead),
    (Op::ImageSampleImplicitLod, Op::ImageSparseSampleImplicitLod),
    (Op::ImageSampleExplicitLod, Op::ImageSparseSampleExplicitLod),
    (Op::ImageSampleDrefImplicitLod, Op::ImageSparseSampleDrefImplicitLod),
    (Op::ImageSampleDrefExplicitLod, Op::ImageSparseSampleDrefExplicitLod),
    (Op::ImageGather, Op::ImageSparseGather),
    (Op::ImageDrefGather, Op::ImageSparseDrefGather),
];

/// `None` if the instruction does not suit the image, or the place in the code.
pub(super) fn read(g: &mut Generator, image: &Image, op: Op) -> Option<Val> {
    let instruction = Instruction::new(op, image);
    match op {
        Op::ImageFetch => fetch(g, instruction),
        Op::ImageRead => read_stored(g, instruction),
        Op::ImageGather | Op::ImageDrefGather => gather(g, instruction),
        Op::ImageQueryLod => level_of_detail(g, instruction),
        _ if QUERIES.contains(&op) => query(g, instruction),
        _ => sample(g, instruction),
    }
}

fn is_filtered(image: &Image) -> bool {
    image.sampler != Sampler::Absent && !image.is_multisampled
}

/// Emits it, or its sparse form. No image is sparse, so each texel is resident.
fn texels(g: &mut Generator, mut instruction: Instruction, num: Num, is_sampled: bool, is_implicit: bool) -> Val {
    instruction.add_common(g);
    let may_be_sparse = !g.is_judged
        && matches!(instruction.image.dim, Dim::Dim2D | Dim::Dim3D | Dim::DimCube)
        && g.allows(Capability::SparseResidency);
    let (sparse, ty) = (SPARSE.iter().find(|(plain, _)| may_be_sparse && *plain == instruction.op), g.ty_of(num));
    let Some(&(_, op)) = sparse.filter(|_| g.sometimes("sparse images", 40)) else {
        return Val::opaque(instruction.emit(g, ty, is_sampled, is_implicit), num);
    };
    g.require(&[Capability::SparseResidency]);
    let (int, boolean) = (g.ty_of(Num::INT), g.ty_of(Num::BOOL));
    let pair = g.ty(Shape::Struct(vec![int, ty]));
    instruction.op = op;
    let both = instruction.emit(g, pair, is_sampled, is_implicit);
    let code = g.value(Op::CompositeExtract, int, (both, 0));
    let is_resident = Val::opaque(g.value(Op::ImageSparseTexelsResident, boolean, code), Num::BOOL);
    g.output(&is_resident);
    Val::opaque(g.value(Op::CompositeExtract, ty, (both, 1)), num)
}

/// Adds one where the image takes it, at times, and gives its lanes.
fn constant_offset(g: &mut Generator, instruction: &mut Instruction) -> Vec<u64> {
    let image = instruction.image;
    if matches!(image.dim, Dim::DimCube | Dim::DimBuffer) || image.is_multisampled || !g.sometimes("ConstOffset", 35) {
        return Vec::new();
    }
    let offsets: Vec<u64> = (0..image.axes()).map(|_| coordinates::offset(&mut g.rng)).collect();
    let constant = g.spelt_constant(Num::INT.with_lanes(image.axes()), &offsets);
    instruction.add_constant(ImageOperands::CONST_OFFSET, constant.value);
    offsets
}

fn fetch(g: &mut Generator, mut instruction: Instruction) -> Option<Val> {
    let image = instruction.image;
    (image.usage == Usage::Sampled && !image.is_cube()).then_some(())?;
    let offsets = constant_offset(g, &mut instruction);
    instruction.push(&coordinates::of_texel(g, image, &offsets));
    if image.dim != Dim::DimBuffer && !image.is_multisampled && !g.sometimes("fetches without a level", 15) {
        instruction.add(ImageOperands::LOD, &g.leaf_with(Num::INT, |_| 0));
    }
    Some(texels(g, instruction, image.texel(), false, false))
}

fn read_stored(g: &mut Generator, mut instruction: Instruction) -> Option<Val> {
    let image = instruction.image;
    instruction.required.push(match image.usage {
        Usage::Read => Operand::Value(coordinates::of_texel(g, image, &[]).value),
        Usage::Attachment => Operand::Fixed(g.spelt_constant(Num::INT.with_lanes(2), &[0, 0]).value.id.0),
        _ => return None,
    });
    Some(texels(g, instruction, image.texel(), false, false))
}

/// Between the sixteenths that depths are in.
fn reference(g: &mut Generator, divisor: f64) -> Val {
    g.leaf_with(Num::FLOAT, |rng| float(f64::from(2 * rng.random_range(0..16u32) + 1) / 32.0 * divisor))
}

/// Within the least `maxSamplerLodBias`. An image has one level, so it changes nothing.
fn level(g: &mut Generator, lanes: u32) -> Val {
    g.leaf_with(Num::FLOAT.with_lanes(lanes), |rng| float(one_of(rng, &[0.0, 0.0, 0.25, 1.0, -1.0])))
}

fn sample(g: &mut Generator, mut instruction: Instruction) -> Option<Val> {
    let (image, name) = (instruction.image, instruction.op.entry()?.name());
    let [is_implicit, compares, projects] = ["Implicit", "Dref", "Proj"].map(|word| name.contains(word));
    let fits = is_filtered(image) && compares == image.compares() && (!is_implicit || g.has_derivatives());
    (fits && !(projects && (image.is_arrayed || image.is_cube()))).then_some(())?;

    let divisor = projects.then(|| g.any(&[0.5, 1.0, 2.0, 3.0, -2.0]));
    let needed = directions(image) + u32::from(projects || image.is_arrayed);
    let lanes = if needed < 4 && g.sometimes("spare coordinates", 15) { needed + 1 } else { needed };
    instruction.push(&coordinates::of_sample(g, image, lanes, divisor));
    if compares {
        instruction.push(&reference(g, divisor.unwrap_or(1.0)));
    }
    let has_gradients = !is_implicit && g.sometimes("Grad", 35);
    if has_gradients {
        (0..2).for_each(|_| instruction.add(ImageOperands::GRAD, &level(g, directions(image))));
    } else if !is_implicit {
        instruction.add(ImageOperands::LOD, &level(g, 1));
    } else if g.sometimes("Bias", 50) {
        instruction.add(ImageOperands::BIAS, &level(g, 1));
    }
    // A sampler's greatest level is 0, and the least may not be above that.
    if (is_implicit || has_gradients) && g.sometimes_with(Capability::MinLod, "MinLod", 15) {
        instruction.add(ImageOperands::MIN_LOD, &g.leaf_with(Num::FLOAT, |_| 0));
    }
    constant_offset(g, &mut instruction);
    Some(texels(g, instruction, if compares { Num::FLOAT } else { image.texel() }, true, is_implicit))
}

fn gather(g: &mut Generator, mut instruction: Instruction) -> Option<Val> {
    let (image, compares) = (instruction.image, instruction.op == Op::ImageDrefGather);
    (is_filtered(image) && compares == image.compares() && image.axes() == 2).then_some(())?;
    instruction.push(&coordinates::of_sample(g, image, directions(image) + u32::from(image.is_arrayed), None));
    if compares {
        instruction.push(&reference(g, 1.0));
    } else {
        let channel = g.below(4);
        instruction.required.push(Operand::Fixed(g.splat(Num::INT, channel.into()).value.id.0));
    }
    // Without this feature, a device need take no offset in a gather.
    if !image.is_cube() && g.chance(60) && g.require(&[Capability::ImageGatherExtended]).is_some() {
        let pair = Num::INT.with_lanes(2);
        if g.sometimes("gathers with a dynamic offset", 35) {
            instruction.add(ImageOperands::OFFSET, &g.leaf_with(pair, coordinates::offset));
        } else if g.sometimes("ConstOffsets", 50) {
            let offsets = [(); 4].map(|()| {
                let lanes = [(); 2].map(|()| coordinates::offset(&mut g.rng));
                g.constant(pair, &lanes).value
            });
            let ty = g.ty(Shape::Array(offsets[0].ty, 4));
            instruction.add_constant(ImageOperands::CONST_OFFSETS, g.composite(ty, &offsets));
        } else {
            constant_offset(g, &mut instruction);
        }
    }
    Some(texels(g, instruction, image.texel(), true, false))
}

fn level_of_detail(g: &mut Generator, mut instruction: Instruction) -> Option<Val> {
    let (image, num) = (instruction.image, Num::FLOAT.with_lanes(2));
    (is_filtered(image) && g.has_derivatives()).then(|| g.require(&[Capability::ImageQuery]))??;
    instruction.push(&coordinates::of_sample(g, image, directions(image), None));
    let ty = g.ty_of(num);
    Some(Val::opaque(instruction.emit(g, ty, true, true), num))
}

fn query(g: &mut Generator, mut instruction: Instruction) -> Option<Val> {
    let image = instruction.image;
    let has_levels = !image.is_storage() && !image.is_multisampled && image.dim != Dim::DimBuffer;
    let sides = image.axes() + u32::from(image.is_arrayed);
    let (fits, lanes) = match instruction.op {
        Op::ImageQuerySize => (!has_levels, sides),
        Op::ImageQuerySizeLod => (has_levels, sides),
        Op::ImageQueryLevels => (has_levels, 1),
        _ => (image.is_multisampled, 1),
    };
    (fits && image.usage != Usage::Attachment).then(|| g.require(&[Capability::ImageQuery]))??;
    if instruction.op == Op::ImageQuerySizeLod {
        instruction.push(&g.leaf_with(Num::INT, |_| 0));
    }
    let num = g.any(&[Num::INT, Num::UINT]).with_lanes(lanes);
    let ty = g.ty_of(num);
    Some(Val::opaque(instruction.emit(g, ty, false, false), num))
}
