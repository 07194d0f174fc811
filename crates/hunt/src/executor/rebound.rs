//! Whether a module that has been through a text still takes its inputs from the same places.

use pipeline::Stage;
use pipeline::interface::{Descriptor, Resource, StageComponent};

/// HLSL and OpenGL's GLSL do not say all that SPIR-V does of bindings, so whoever compiles them chooses the rest.
pub(super) fn is_rebound(given: &[u32], compiled: &[u32]) -> bool {
    let (Ok(given), Ok(compiled)) = (Stage::new(given), Stage::new(compiled)) else { return true };
    let (given, compiled) = (given.interface(), compiled.interface());
    let is_alike = |old: &Descriptor, new: &Descriptor| match (&old.resource, &new.resource) {
        (Resource::UniformBuffer(_), Resource::UniformBuffer(_)) => true,
        (Resource::StorageBuffer(_), Resource::StorageBuffer(_)) => true,
        (_, Resource::Sampler) => old.has_sampler(),
        (_, Resource::SampledImage(_)) => old.image() == new.image() && old.has_sampler(),
        _ => old.image().is_some() && old.image() == new.image(),
    };
    let was_there = |new: &Descriptor| given.descriptors_at(new.slot(0)).any(|old| old.used && is_alike(old, new));
    let places = |all: &[StageComponent]| Vec::from_iter(all.iter().map(|it| (it.location, it.component, it.scalar)));
    !compiled.descriptors.iter().filter(|new| new.used).all(was_there)
        || given.push_constants.is_some() != compiled.push_constants.is_some()
        || places(&given.inputs) != places(&compiled.inputs)
        || places(&given.outputs) != places(&compiled.outputs)
}
