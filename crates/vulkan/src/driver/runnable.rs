//! What a run takes beyond what a build does.
//!
//! Only the scene is checked here. What a shader does with its own indices and addresses is for the interpreter to
//! find, before a driver is given it.

use ir::Op;
use pipeline::scene::PipelineId;
use pipeline::{Scene, Stage};
use spirv::{Capability, StorageClass};

use super::needs::Need;
use super::plan::Plan;
use super::{Result, bindings, unsupported};

/// No scene has what these read.
const UNFED: [Capability; 3] =
    [Capability::RayQueryKHR, Capability::DescriptorHeapEXT, Capability::FragmentBarycentricKHR];

fn refuse(what: impl std::fmt::Display) -> Result<()> {
    unsupported(format!("running a shader with {what}"))
}

/// Fails if these stages of a pipeline take something that the scene does not give them.
pub(super) fn check_stages(scene: &Scene, id: PipelineId, stages: &[Stage]) -> Result<()> {
    for stage in stages {
        if let Some(capability) = stage.interface().capabilities.iter().find(|each| UNFED.contains(each)) {
            return refuse(format_args!("the capability {capability:?}"));
        }
        if !has_pointers(scene) && makes_addresses(stage) {
            return refuse("buffer addresses, on inputs that hold no pointer");
        }
    }
    let bindings = bindings::of_stages(stages)?;
    if let Some(binding) = bindings.iter().find(|binding| binding.is_mixed() || binding.has_other_images) {
        return refuse(binding.mismatch());
    }
    scene.check_runnable(id, stages)?;
    if scene[id].graphics.as_ref().is_some_and(|graphics| !graphics.suits(stages)) {
        return refuse("a topology or an attribute that does not suit it");
    }
    for descriptor in stages.iter().flat_map(|stage| &stage.interface().descriptors).filter(|each| each.used) {
        let Some(needed) = descriptor.buffer().map(|block| block.size(0)) else { continue };
        for slot in descriptor.slots() {
            let Some(buffer) = scene[id].binding(slot).and_then(|binding| binding.resource) else { continue };
            let (name, bytes) = (&scene[buffer].name, 4 * scene[buffer].word_count());
            if bytes < needed {
                return refuse(format_args!("a block of {needed} bytes at {slot}, where {name:?} has {bytes}"));
            }
        }
    }
    Ok(())
}

pub(super) fn needs(scene: &Scene, plans: &[&Plan]) -> Vec<Need> {
    let capabilities = plans.iter().flat_map(|plan| &plan.stages).flat_map(|stage| &stage.interface().capabilities);
    // Vulkan 1.3 has these for some formats even without the feature, but only the feature promises the common ones.
    let for_formats = capabilities.filter_map(|capability| match capability {
        Capability::StorageImageReadWithoutFormat => Some(feature!(shaderStorageImageReadWithoutFormat)),
        Capability::StorageImageWriteWithoutFormat => Some(feature!(shaderStorageImageWriteWithoutFormat)),
        _ => None,
    });
    for_formats.chain(has_pointers(scene).then_some(feature!(bufferDeviceAddress))).map(Need::from).collect()
}

fn has_pointers(scene: &Scene) -> bool {
    scene.resources.iter().any(|resource| !resource.pointers.is_empty())
        || scene.pipelines.iter().any(|pipeline| !pipeline.push_pointers.is_empty())
}

/// Whether an instruction gives a pointer into physical storage.
fn makes_addresses(stage: &Stage) -> bool {
    if !stage.interface().capabilities.contains(&Capability::PhysicalStorageBufferAddresses) {
        return false;
    }
    let mut types = std::collections::BTreeSet::new();
    ir::binary::instructions(stage.words()).any(|inst| {
        if let (Op::TypePointer | Op::TypeUntypedPointerKHR, &[class, ..]) = (inst.op, inst.operands)
            && class == StorageClass::PhysicalStorageBuffer as u32
        {
            types.insert(inst.result);
        }
        types.contains(&inst.ty)
    })
}
