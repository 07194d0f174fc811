//! The needs that only an instruction shows.

use ir::binary::RawInstruction;
use ir::grammar::Class;
use ir::{Id, Op, Version};
use pipeline::interface::DescriptorKind;
use spirv::{Capability, Decoration, ImageFormat, Scope, StorageClass};

use crate::driver::code::{Code, TexelOffset};
use crate::driver::registry::Feature;
use crate::driver::{Result, unsupported};

/// The capabilities that the module should have declared, and the features that have none.
pub(super) fn needs(code: &Code) -> Result<(Vec<Capability>, Vec<Feature>)> {
    let (mut capabilities, mut features) = (Vec::new(), Vec::new());
    for inst in &code.all {
        capabilities.extend(for_narrow_storage(code, inst));
        capabilities.extend(for_unknown_format(code, inst));
        features.extend(for_instruction(code, inst)?);
    }
    features.sort();
    features.dedup();
    Ok((capabilities, features))
}

fn for_instruction(code: &Code, inst: &RawInstruction) -> Result<Option<Feature>> {
    let is_constant = |id| code.definition(id).is_none_or(|source| source.op.is_constant());
    Ok(Some(match (inst.op, inst.operands) {
        (Op::TerminateInvocation, _) => feature!(shaderTerminateInvocation),
        (Op::ExtInstWithForwardRefsKHR, _) => feature!(shaderRelaxedExtendedInstruction),
        (Op::GroupNonUniformRotateKHR, [_, _, _, _cluster]) => feature!(shaderSubgroupRotateClustered),
        (Op::Variable, &[class, _initialiser]) | (Op::UntypedVariableKHR, &[class, _, _initialiser])
            if class == StorageClass::Workgroup as u32 =>
        {
            feature!(shaderZeroInitializeWorkgroupMemory)
        }
        (Op::Variable, _) if is_unsized_uniform(code, inst.result) => feature!(shaderUniformBufferUnsizedArray),
        (Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast, &[_, _, source]) if !is_constant(source) => {
            if code.stage.interface().version < Version::V1_5 {
                return unsupported("a broadcast from an invocation that is not a constant, before SPIR-V 1.5");
            }
            feature!(subgroupBroadcastDynamicId)
        }
        (Op::ReadClockKHR, &[scope]) if code.number(scope) == Some(Scope::Device as u32) => feature!(shaderDeviceClock),
        (Op::ReadClockKHR, _) => feature!(shaderSubgroupClock),
        (Op::FmaKHR, _) => return named(format!("shaderFmaFloat{}", code.widths(inst.ty).floats)),
        (
            Op::BitCount | Op::BitReverse | Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract,
            &[base, ..],
        ) if !code.widths_of_value(base).has(32) => feature!(maintenance9),
        (op, _) if op.class() == Class::Atomic => return for_atomic(code, inst),
        _ if TexelOffset::of(inst).is_some_and(|offset| !offset.is_constant && !offset.is_gather) => {
            feature!(maintenance8)
        }
        _ => return Ok(None),
    }))
}

fn named(name: String) -> Result<Option<Feature>> {
    Feature::named(&name)
        .map_or_else(|| unsupported(format!("{name}, which is no feature of Vulkan")), |found| Ok(Some(found)))
}

fn is_unsized_uniform(code: &Code, variable: Id) -> bool {
    let descriptor = code.stage.interface().descriptors.iter().find(|each| each.variable == variable);
    let uniform = descriptor.filter(|each| each.kind == Some(DescriptorKind::UniformBuffer));
    uniform.and_then(|each| each.buffer()).is_some_and(|layout| layout.ty.holds.runtime_array)
}

/// Each kind of memory, of scalar and of operation has a feature of its own, but for 32-bit integers.
fn for_atomic(code: &Code, inst: &RawInstruction) -> Result<Option<Feature>> {
    // A store has no result, and its value comes last.
    let ty = inst.ty.given().and_then(|ty| code.definition(ty.0)).or_else(|| code.type_of(*inst.operands.last()?));
    let Some((ty, &pointer)) = ty.zip(inst.operands.first()) else { return Ok(None) };
    let memory = match code.class_of(pointer) {
        Some(StorageClass::Image) => "Image",
        Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT) => "Shared",
        _ => "Buffer",
    };
    let operation = match inst.op {
        Op::AtomicFAddEXT => "AtomicAdd",
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => "AtomicMinMax",
        _ => "Atomics",
    };
    match (ty.op, ty.operands) {
        (Op::TypeInt, [32, _]) => Ok(None),
        (Op::TypeInt, [width, _]) => named(format!("shader{memory}Int{width}{operation}")),
        (Op::TypeFloat, [width]) => named(format!("shader{memory}Float{width}{operation}")),
        (Op::TypeVector, _) => Ok(Some(feature!(shaderFloat16VectorAtomics))),
        _ => unsupported(format!("{} on the type {}", inst.op, ty.result)),
    }
}

/// Scalars of 8 and 16 bits need a capability for each storage class that they are in.
fn for_narrow_storage(code: &Code, inst: &RawInstruction) -> Vec<Capability> {
    use {Capability::*, StorageClass::*};
    let (class, pointee) = match (inst.op, inst.operands, code.definition(inst.ty.0).map(|ty| ty.operands)) {
        (Op::Variable, _, Some(&[class, pointee])) => (class, pointee),
        (Op::TypePointer, &[class, pointee], _) if class == PhysicalStorageBuffer as u32 => (class, pointee),
        _ => return Vec::new(),
    };
    let interface = code.stage.interface();
    let kind = || interface.descriptors.iter().find(|each| each.variable == inst.result)?.kind;
    let by_width = match StorageClass::from_u32(class) {
        Some(Uniform) if kind() == Some(DescriptorKind::UniformBuffer) => {
            [Some(UniformAndStorageBuffer8BitAccess), Some(UniformAndStorageBuffer16BitAccess)]
        }
        Some(Uniform | StorageBuffer | PhysicalStorageBuffer | ShaderRecordBufferKHR) => {
            [Some(StorageBuffer8BitAccess), Some(StorageBuffer16BitAccess)]
        }
        Some(PushConstant) => [Some(StoragePushConstant8), Some(StoragePushConstant16)],
        Some(Input | Output) => [None, Some(StorageInputOutput16)],
        Some(Workgroup) if code.stage.declarations().decorations.has(Id(pointee), Decoration::Block) => {
            [Some(WorkgroupMemoryExplicitLayout8BitAccessKHR), Some(WorkgroupMemoryExplicitLayout16BitAccessKHR)]
        }
        _ => return Vec::new(),
    };
    let widths = code.widths(Id(pointee));
    [8, 16].into_iter().zip(by_width).filter_map(|(width, needed)| needed.filter(|_| widths.has(width))).collect()
}

/// A storage image of no stated format counts as read and written unless its variable says otherwise.
fn for_unknown_format(code: &Code, inst: &RawInstruction) -> Vec<Capability> {
    let is_storage = |kind| matches!(kind, DescriptorKind::StorageImage | DescriptorKind::StorageTexelBuffer);
    let descriptors = &code.stage.interface().descriptors;
    if inst.op != Op::Variable
        || !descriptors.iter().any(|each| each.variable == inst.result && each.kind.is_some_and(is_storage))
    {
        return Vec::new();
    }
    // From the pointer through any arrays. Reflection has found that they end in an image.
    let inner = |ty: &&RawInstruction| match (ty.op, ty.operands) {
        (Op::TypePointer, &[_, inner]) | (Op::TypeArray | Op::TypeRuntimeArray, &[inner, ..]) => code.definition(inner),
        _ => None,
    };
    let image = std::iter::successors(code.definition(inst.ty.0), inner).last();
    match image.map(|image| image.operands) {
        Some(&[_texel, _dim, _depth, _arrayed, _samples, _sampled, format, ..])
            if format == ImageFormat::Unknown as u32 => {}
        _ => return Vec::new(),
    }
    let unless = [
        (Decoration::NonReadable, Capability::StorageImageReadWithoutFormat),
        (Decoration::NonWritable, Capability::StorageImageWriteWithoutFormat),
    ];
    let is_needed = |decoration| !code.stage.declarations().decorations.has(inst.result, decoration);
    unless.into_iter().filter_map(|(decoration, capability)| is_needed(decoration).then_some(capability)).collect()
}
