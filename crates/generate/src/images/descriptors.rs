//! The variables of images and samplers, the way from those to an operand, and what the inputs bind to them.

use pipeline::inputs;
use pipeline::interface::{Encoding, Format, Slot};
use spirv::Dim;

use super::kinds::{Count, Image, Sampler, Usage};
use crate::choice::stream;
use crate::operands::{Source, interesting};
use crate::prelude::*;

const CLASS: StorageClass = StorageClass::UniformConstant;

/// How many texels in a row each invocation has to itself, for each claim.
pub(super) const OWN_TEXELS: u32 = 2;

pub(super) struct Declared {
    image: Image,
    variable: (Pointer, Slot),
    sampler: Option<(Pointer, Slot)>,
    /// How many statements have been given texels to write.
    claims: u32,
}

/// One image or combined sampler, and the separate sampler if that is wanted: as pointers, or loaded.
pub(super) struct Handles<T> {
    pub image: T,
    pub sampler: Option<T>,
    pub is_non_uniform: bool,
}

fn image_type(g: &mut Generator, image: &Image) -> Ty {
    let (scalar, sampled) = (g.ty_of(image.texel().scalar()), image.is_storage() || image.usage == Usage::Attachment);
    let flags = [image.depth, image.is_arrayed.into(), image.is_multisampled.into(), 1 + u32::from(sampled)];
    g.ty(Shape::Other(Op::TypeImage, (scalar, image.dim, flags, image.stated).into_words()))
}

fn combined_type(g: &mut Generator, image: &Image) -> Ty {
    let bare = image_type(g, image);
    g.ty(Shape::Other(Op::TypeSampledImage, bare.into_words()))
}

fn bound(g: &mut Generator, ty: Ty) -> (Pointer, Slot) {
    let variable = g.variable(CLASS, ty);
    (variable, g.bind(variable))
}

fn declared<'g>(g: &'g mut Generator, image: &Image) -> &'g mut Declared {
    let at = g.images.declared.iter().position(|known| known.image.stream == image.stream).unwrap_or_else(|| {
        g.require(&image.needs);
        let one = if image.sampler == Sampler::Combined { combined_type(g, image) } else { image_type(g, image) };
        let ty = match image.count {
            Count::One => one,
            Count::Array(length) => g.ty(Shape::Array(one, length)),
            Count::RuntimeArray => g.ty(Shape::RuntimeArray(one)),
        };
        let variable = bound(g, ty);
        let sampler = (image.sampler == Sampler::Separate).then(|| {
            let ty = g.ty(Shape::Other(Op::TypeSampler, ().into_words()));
            bound(g, ty)
        });
        g.images.declared.push(Declared { image: image.clone(), variable, sampler, claims: 0 });
        g.images.declared.len() - 1
    });
    &mut g.images.declared[at]
}

/// The number of a stretch of texels that no other statement has: a row, or a part of the only one.
pub(super) fn claim(g: &mut Generator, image: &Image) -> u32 {
    let claims = &mut declared(g, image).claims;
    std::mem::replace(claims, *claims + 1)
}

impl<T> Handles<T> {
    /// Vulkan wants the decoration on the very operand, and compilers put it on each step there.
    pub fn marked<I: Into<Id> + Copy>(&self, g: &mut Generator, id: I) -> I {
        if self.is_non_uniform {
            g.decorate(id, Decoration::NonUniform, ());
        }
        id
    }
}

impl Handles<Pointer> {
    /// Of an array, any element. With `may_vary`, invocations may take different ones.
    pub fn of(g: &mut Generator, image: &Image, with_sampler: bool, may_vary: bool) -> Handles<Pointer> {
        let Declared { variable: (variable, _), sampler, .. } = *declared(g, image);
        let sampler = sampler.filter(|_| with_sampler).map(|(sampler, _)| sampler);
        let mut handles = Handles { image: variable, sampler, is_non_uniform: false };
        if image.count == Count::One {
            return handles;
        }
        let sources = [
            ("constant indices of images", 3, Source::Constant),
            ("specialised indices of images", 1, Source::Specialised),
            ("dynamic indices of images", 3, Source::Uniform),
            ("non-uniform indices of images", 6, Source::Varying),
        ];
        let (dynamic, non_uniform) = image.indexing();
        let source = g.first_that(&sources, |g, &(.., source)| match source {
            Source::Uniform => g.require(&[dynamic]).map(|()| source),
            Source::Varying if !may_vary => None,
            Source::Varying => g.require(&[Capability::ShaderNonUniform, dynamic, non_uniform]).map(|()| source),
            _ => Some(source),
        });
        handles.is_non_uniform = source == Some(Source::Varying);
        let (source, num) = (source.unwrap_or(Source::Constant), g.any(&[Num::UINT, Num::INT]));
        let index = g.leaf_from(source, num, |rng| rng.random_range(0..image.elements()).into());
        let index = handles.marked(g, index.value);
        let element = g.element(variable, index);
        handles.image = handles.marked(g, element);
        handles
    }

    pub fn load(&self, g: &mut Generator) -> Handles<Value> {
        let loaded = g.load(self.image);
        let mut image = self.marked(g, loaded);
        if g.sometimes("copies of images", 8) {
            let copy = g.value(Op::CopyObject, image.ty, image);
            image = self.marked(g, copy);
        }
        Handles { image, sampler: self.sampler.map(|sampler| g.load(sampler)), is_non_uniform: self.is_non_uniform }
    }
}

impl Handles<Value> {
    /// A sampled image or a bare one, for an instruction that must follow in the same block.
    pub fn operand(&self, g: &mut Generator, image: &Image, is_sampled: bool) -> Value {
        let mut operand = self.image;
        if let Some(sampler) = self.sampler {
            let ty = combined_type(g, image);
            let combined = g.value(Op::SampledImage, ty, (operand, sampler));
            operand = self.marked(g, combined);
        }
        let bare = image_type(g, image);
        if !is_sampled && operand.ty != bare {
            let taken = g.value(Op::Image, bare, operand);
            operand = self.marked(g, taken);
        }
        operand
    }
}

/// Decorates each variable, and puts what it is bound to in the inputs.
pub(super) fn give_contents(g: &mut Generator) {
    let outer = g.rng.clone();
    for Declared { image, variable: (variable, slot), sampler, claims } in std::mem::take(&mut g.images.declared) {
        g.rng = stream(g.settings.seed, !image.stream);
        decorate(g, &image, variable);
        let (Slot { set, binding, .. }, format, size) = (slot, image.format, final_size(g, &image, claims));
        let (filter, address) = (image.filter, image.address);
        for element in 0..image.elements() {
            let count = size.iter().product::<u32>() * format.channels;
            let words = (0..count).map(|_| stored_channel(&mut g.rng, format)).collect();
            g.inputs.images.push(inputs::Image { set, binding, element, size, format: Some(format), words });
            if image.sampler == Sampler::Combined {
                g.inputs.samplers.push(inputs::Sampler { set, binding, element, filter, address });
            }
        }
        if let Some((_, Slot { set, binding, element })) = sampler {
            g.inputs.samplers.push(inputs::Sampler { set, binding, element, filter, address });
        }
    }
    g.rng = outer;
}

fn decorate(g: &mut Generator, image: &Image, variable: Pointer) {
    match image.usage {
        Usage::Sampled | Usage::Compared => {}
        Usage::Attachment => g.decorate(variable, Decoration::InputAttachmentIndex, 0),
        Usage::Read => g.decorate(variable, Decoration::NonWritable, ()),
        Usage::Written | Usage::Atomic => {
            let decorations = [
                ("restricted images", Decoration::Restrict),
                ("coherent images", Decoration::Coherent),
                ("volatile images", Decoration::Volatile),
            ];
            let allowed = if g.has_vulkan_model() { 1 } else { decorations.len() };
            for &(name, decoration) in &decorations[..allowed] {
                if g.sometimes(name, 15) {
                    g.decorate(variable, decoration, ());
                }
            }
        }
    }
}

fn final_size(g: &Generator, image: &Image, claims: u32) -> [u32; 3] {
    let (row, layers) = (OWN_TEXELS * g.stage.invocations, image.size[2]);
    match image.dim {
        Dim::DimSubpassData => {
            let [width, height] = g.inputs.framebuffer.unwrap_or([g.stage.invocations; 2]);
            [width, height, 1]
        }
        _ if claims == 0 => image.size,
        Dim::Dim1D | Dim::DimBuffer => [row * claims, 1, layers],
        Dim::DimCube => [row.max(claims), row.max(claims), layers],
        _ => [row, claims, layers],
    }
}

/// A depth is in sixteenths. Other numbers are mostly unlike their neighbours, so that a wrong texel shows.
fn stored_channel(rng: &mut Rng, format: Format) -> u32 {
    match format.encoding {
        Encoding::Depth => (f32::from(rng.random_range(0..=16u8)) / 16.0).to_bits(),
        Encoding::Float => interesting(rng, Num::FLOAT.with_width(format.bits as Width)) as u32,
        _ => interesting(rng, Num::UINT.with_width(format.bits as Width)) as u32,
    }
}
