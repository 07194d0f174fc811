//! Whether a compiled module can still be taken as the pipeline takes the one that was given.

use interp::Language;
use ir::Op;
use pipeline::interface::{Descriptor, Resource, StageComponent};
use pipeline::{Specialised, Stage, TestCase};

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

/// A compiler is not told what the pipeline will choose, and may be meant to choose for itself: the default values, or
/// the first entry point. One that works on SPIR-V and keeps any `SpecId` has not set out to fix them.
pub(super) fn is_specialised(case: &TestCase, compiled: &[u32], through: Language) -> bool {
    let (given, kept) = (case.stage().words(), Specialised::ids_in(compiled));
    let (declared, inputs) = (Specialised::ids_in(given), case.inputs());
    let has_fixed = |value: &Specialised| {
        declared.contains(&value.id) && !kept.contains(&value.id) && (kept.is_empty() || through != Language::SpirV)
    };
    let selections = inputs.selections();
    selections.iter().flat_map(|selection| &selection.specialisation).any(has_fixed)
        || selections.iter().any(|selection| selection.entry_point.is_some())
            && entry_points(compiled) < entry_points(given)
}

fn entry_points(module: &[u32]) -> usize {
    ir::binary::instructions(module).filter(|inst| inst.op == Op::EntryPoint).count()
}
