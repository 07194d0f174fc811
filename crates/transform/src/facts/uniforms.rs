//! Uniform values that are known ahead of time.

use ir::{Id, Module, Op, Type};
use spirv::{Decoration, StorageClass};

use super::{ConstantUniform, Rejected};
use crate::wire::UniformBufferElementDescriptor;

/// An accepted fact about a scalar in a uniform buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownUniform {
    pub descriptor: UniformBufferElementDescriptor,
    pub variable: Id,
    /// The type of the scalar.
    pub ty: Id,
    pub words: Vec<u32>,
}

impl KnownUniform {
    pub(super) fn new(module: &Module, fact: &ConstantUniform) -> Result<KnownUniform, Rejected> {
        let (descriptor, words) = (&fact.uniform_buffer_element_descriptor, &fact.constant_word);
        let (variable, pointee) = find_variable(module, descriptor.descriptor_set, descriptor.binding)?;
        let ty = module.walk_type(pointee, &descriptor.index).ok_or(Rejected::NoSuchPart(variable))?;
        let (width, is_float) = match module.ty(ty) {
            Type::Int { width, .. } => (width, false),
            Type::Float { width: width @ (32 | 64), .. } => (width, true),
            _ => return Err(Rejected::NotANumber(variable)),
        };
        let expected = (width as usize).div_ceil(32);
        if words.len() != expected {
            return Err(Rejected::WordCount { given: words.len(), expected });
        }
        if is_float && !is_finite(words) {
            return Err(Rejected::NotFinite);
        }
        Ok(KnownUniform { descriptor: descriptor.clone(), variable, ty, words: words.clone() })
    }
}

/// The one `Uniform` variable with this set and binding, and its pointee type.
fn find_variable(module: &Module, set: u32, binding: u32) -> Result<(Id, Id), Rejected> {
    let variables = module.globals().filter(|&inst| module.op(inst) == Op::Variable);
    let matching = variables.filter_map(|inst| {
        let variable = module.result(inst)?;
        let Type::Pointer { class: StorageClass::Uniform, pointee } = module.ty(module.type_of(variable)?) else {
            return None;
        };
        let fits = module.decoration(variable, Decoration::DescriptorSet)? == [set]
            && module.decoration(variable, Decoration::Binding)? == [binding];
        fits.then_some((variable, pointee))
    });
    match matching.collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        ref others => Err(Rejected::UniformCount { set, binding, found: others.len() }),
    }
}

fn is_finite(words: &[u32]) -> bool {
    match *words {
        [bits] => f32::from_bits(bits).is_finite(),
        [low, high] => f64::from_bits(u64::from(high) << 32 | u64::from(low)).is_finite(),
        _ => false,
    }
}
