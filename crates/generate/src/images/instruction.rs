//! An instruction on an image, which is put together first, so that it can be emitted here or in a new function.

use ir::Words;
use pipeline::interface::ImageType;
use spirv::{ImageOperands, Scope};

use super::coordinates;
use super::descriptors::Handles;
use super::kinds::{Count, Image, Sampler};
use crate::prelude::*;

#[derive(Clone, Copy)]
pub(super) enum Operand {
    /// A literal, or the id of what must be a constant.
    Fixed(u32),
    Value(Value),
}

impl Operand {
    fn value_mut(&mut self) -> Option<&mut Value> {
        if let Operand::Value(value) = self { Some(value) } else { None }
    }
}

impl Operands for Operand {
    fn append_to(self, words: &mut Words) {
        words.push(match self {
            Operand::Fixed(word) => word,
            Operand::Value(value) => value.id.0,
        });
    }
}

pub(super) struct Instruction<'a> {
    pub op: Op,
    pub image: &'a Image,
    /// Those between the image and the mask.
    pub required: Vec<Operand>,
    optional: Vec<(ImageOperands, Option<Operand>)>,
}

/// The narrowest scope that has all invocations, in the shader's memory model.
pub(super) fn widest_scope(g: &mut Generator) -> Value {
    let scope = if g.has_vulkan_model() { Scope::QueueFamily } else { Scope::Device };
    g.uint(scope as u32)
}

impl<'a> Instruction<'a> {
    pub fn new(op: Op, image: &'a Image) -> Instruction<'a> {
        Instruction { op, image, required: Vec::new(), optional: Vec::new() }
    }

    pub fn push(&mut self, val: &Val) {
        self.required.push(Operand::Value(val.value));
    }

    pub fn add(&mut self, bit: ImageOperands, val: &Val) {
        self.optional.push((bit, Some(Operand::Value(val.value))));
    }

    pub fn add_constant(&mut self, bit: ImageOperands, constant: Value) {
        self.optional.push((bit, Some(Operand::Fixed(constant.id.0))));
    }

    /// The sample, if the image needs one, and operands that change no result.
    pub fn add_common(&mut self, g: &mut Generator) {
        if self.image.is_multisampled {
            let sample = coordinates::index(g, Num::INT, ImageType::SAMPLES);
            self.add(ImageOperands::SAMPLE, &sample);
        }
        let extension = match self.image.texel().class {
            Class::Signed => Some(("SignExtend", ImageOperands::SIGN_EXTEND)),
            Class::Unsigned => Some(("ZeroExtend", ImageOperands::ZERO_EXTEND)),
            _ => None,
        };
        let extension = extension.filter(|(name, _)| g.version() >= Version::V1_4 && g.sometimes(name, 50));
        self.optional.extend(extension.map(|(_, bit)| (bit, None)));
        if g.version() >= Version::V1_6 && g.sometimes("nontemporal texels", 8) {
            self.optional.push((ImageOperands::NONTEMPORAL, None));
        }
        if !g.has_vulkan_model() || !self.image.is_storage() {
            return;
        }
        if g.sometimes("NonPrivateTexel", 50) {
            self.optional.push((ImageOperands::NON_PRIVATE_TEXEL, None));
            let (name, bit) = match self.op {
                Op::ImageWrite => ("MakeTexelAvailable", ImageOperands::MAKE_TEXEL_AVAILABLE),
                _ => ("MakeTexelVisible", ImageOperands::MAKE_TEXEL_VISIBLE),
            };
            if g.sometimes(name, 60) {
                self.add_constant(bit, widest_scope(g));
            }
        }
        if g.sometimes("VolatileTexel", 15) {
            self.optional.push((ImageOperands::VOLATILE_TEXEL, None));
        }
    }

    /// All that follow the image.
    pub fn operands(&mut self) -> Vec<Operand> {
        self.optional.sort_by_key(|(bit, _)| bit.bits());
        let mask = self.optional.iter().fold(0, |mask, (bit, _)| mask | bit.bits());
        let mask = (mask != 0).then_some(Operand::Fixed(mask));
        self.required.iter().copied().chain(mask).chain(self.optional.iter().filter_map(|each| each.1)).collect()
    }

    /// For one that only reads. A level of detail that is implicit needs one image for the whole quad.
    pub fn emit(mut self, g: &mut Generator, result: Ty, is_sampled: bool, is_implicit: bool) -> Value {
        let (op, image, operands) = (self.op, self.image, self.operands());
        let with_sampler = is_sampled || (image.sampler == Sampler::Separate && g.sometimes("needless samplers", 20));
        let pointers = Handles::of(g, image, with_sampler, !is_implicit);
        let finish = |g: &mut Generator, loaded: Handles<Value>, operands: &[Operand]| {
            let first = loaded.operand(g, image, is_sampled);
            g.value(op, result, (first, operands))
        };
        let may_pass = !pointers.is_non_uniform;
        if may_pass && image.count == Count::One && g.sometimes("pointers to images as arguments", 10) {
            let mut argument = |it: Pointer| Value { id: it.id, ty: g.ty(Shape::Pointer(it.class, it.pointee)) };
            let arguments = [Some(pointers.image), pointers.sampler].into_iter().flatten().map(&mut argument).collect();
            return call(g, result, arguments, operands, |g, passed, operands| {
                let (image, sampler) = (pointers.image, pointers.sampler);
                let sampler = sampler.map(|sampler| Pointer { id: passed[1].id, ..sampler });
                let loaded = Handles { image: Pointer { id: passed[0].id, ..image }, sampler, ..pointers }.load(g);
                finish(g, loaded, operands)
            });
        }
        let loaded = pointers.load(g);
        if may_pass && g.sometimes("images as arguments", 6) {
            let arguments = [Some(loaded.image), loaded.sampler].into_iter().flatten().collect();
            return call(g, result, arguments, operands, |g, passed, operands| {
                finish(g, Handles { image: passed[0], sampler: loaded.sampler.map(|_| passed[1]), ..loaded }, operands)
            });
        }
        finish(g, loaded, &operands)
    }
}

/// Calls a new function with `arguments`, and then the values among `operands`. `write` gets both as it sees them.
fn call(
    g: &mut Generator,
    result: Ty,
    mut arguments: Vec<Value>,
    mut operands: Vec<Operand>,
    write: impl FnOnce(&mut Generator, &[Value], &[Operand]) -> Value,
) -> Value {
    let handles = arguments.len();
    arguments.extend(operands.iter_mut().filter_map(Operand::value_mut).map(|value| *value));
    g.call_new(result, &arguments, |g, parameters| {
        let values = operands.iter_mut().filter_map(Operand::value_mut);
        values.zip(&parameters[handles..]).for_each(|(value, &parameter)| *value = parameter);
        write(g, parameters, &operands)
    })
}
