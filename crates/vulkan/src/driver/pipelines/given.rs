//! A pipeline layout as a program made it, where that is valid here too.
//!
//! A driver compiles against the layout, so its dynamic buffers, unused bindings and ranges of push constants are kept.

use ash::vk::{DescriptorType as Type, PushConstantRange, ShaderStageFlags};
use pipeline::scene::{self, LayoutBinding};
use pipeline::{Interface, Stage};

use super::stage_flag;
use crate::driver::bindings::{Binding, MAX_BINDING};
use crate::driver::plan::Plan;
use crate::driver::{Gpu, support};

/// A program's table of all its textures would cost more to set up than the rest of a request.
const MAX_DESCRIPTORS: u64 = 1 << 16;

/// `None` if there is none, or it lacks what the stages use, or has what the device or this runner cannot take.
pub(super) fn layout(gpu: &Gpu, plan: &Plan) -> Option<(Vec<Binding>, Vec<PushConstantRange>)> {
    let given = plan.pipeline.layout.as_ref()?;
    // The flag of any other stage needs an extension that may be off.
    let known = (plan.stages.iter().map(|stage| stage_flag(stage.interface().stage)))
        .fold(ShaderStageFlags::ALL_GRAPHICS | ShaderStageFlags::COMPUTE, |all, each| all | each);
    let present = given.bindings.iter().filter(|each| each.count > 0);
    let mut bindings: Vec<Binding> = present.map(|each| binding(each, plan, known)).collect::<Option<_>>()?;
    bindings.sort_by_key(|binding| binding.slot(0));
    let ranges = ranges(gpu, given, known)?;
    let is_sound = bindings.iter().map(|binding| u64::from(binding.count)).sum::<u64>() <= MAX_DESCRIPTORS
        && bindings.array_windows().all(|[one, next]| one.slot(0) != next.slot(0))
        && bindings.iter().filter(|binding| binding.is_used).count() == plan.bindings.len()
        && plan.stages.iter().map(Stage::interface).all(|interface| has_push_constants(&ranges, interface))
        && support::check_descriptors(gpu, &bindings, plan.colour_targets()).is_ok();
    is_sound.then_some((bindings, ranges))
}

fn binding(given: &LayoutBinding, plan: &Plan, known: ShaderStageFlags) -> Option<Binding> {
    let &LayoutBinding { set, binding, descriptor_type, count, stages } = given;
    let (ty, stages) = (Type::from_raw(descriptor_type as i32), ShaderStageFlags::from_raw(stages) & known);
    let is_valid = match ty {
        Type::INPUT_ATTACHMENT => stages == ShaderStageFlags::FRAGMENT,
        // Only then is the extension on.
        Type::ACCELERATION_STRUCTURE_KHR => plan.bindings.iter().any(|used| used.ty() == ty),
        // This leaves out inline uniform blocks and mutable descriptors.
        _ => (Type::SAMPLER..Type::INPUT_ATTACHMENT).contains(&ty),
    };
    let types = (is_valid && binding <= MAX_BINDING && !stages.is_empty()).then(|| vec![ty])?;
    let Some(used) = plan.bindings.iter().find(|used| (used.set, used.binding) == (set, binding)) else {
        let (is_used, image, has_other_images, compares_depth) = (false, None, false, false);
        return Some(Binding { set, binding, count, types, stages, is_used, image, has_other_images, compares_depth });
    };
    let serves = ty == used.ty()
        || matches!(
            (ty, used.ty()),
            (Type::UNIFORM_BUFFER_DYNAMIC, Type::UNIFORM_BUFFER)
                | (Type::STORAGE_BUFFER_DYNAMIC, Type::STORAGE_BUFFER)
                | (Type::COMBINED_IMAGE_SAMPLER, Type::SAMPLED_IMAGE)
        );
    (serves && count >= used.count && stages.contains(used.stages)).then_some(Binding { count, types, stages, ..*used })
}

fn ranges(gpu: &Gpu, given: &scene::Layout, known: ShaderStageFlags) -> Option<Vec<PushConstantRange>> {
    let mut ranges = Vec::<PushConstantRange>::new();
    for &scene::PushConstantRange { stages, offset, size } in &given.push_constant_ranges {
        let stage_flags = ShaderStageFlags::from_raw(stages) & known;
        let is_valid = size > 0
            && (offset | size).is_multiple_of(4)
            && offset.checked_add(size)? <= gpu.limits.max_push_constants_size
            && ranges.iter().all(|other| !other.stage_flags.intersects(stage_flags));
        is_valid.then_some(())?;
        ranges.extend((!stage_flags.is_empty()).then_some(PushConstantRange { stage_flags, offset, size }));
    }
    Some(ranges)
}

fn has_push_constants(ranges: &[PushConstantRange], interface: &Interface) -> bool {
    interface.push_constants.as_ref().is_none_or(|block| {
        let start = block.ty.members().iter().map(|member| member.offset).min().unwrap_or(0);
        let mut own = ranges.iter().filter(|range| range.stage_flags.contains(stage_flag(interface.stage)));
        own.any(|range| range.offset <= start && block.size(0) <= u64::from(range.offset + range.size))
    })
}
