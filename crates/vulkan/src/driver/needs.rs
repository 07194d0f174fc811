//! What a module needs of a device, after the appendix "Vulkan Environment for SPIR-V" of the specification.

use std::collections::HashMap;

use ash::{amd, ext, google, khr, vk};
use ir::binary::{RawInstruction, instructions};
use ir::grammar::Class;
use ir::{Id, Op};
use pipeline::interface::Resource;
use pipeline::{Interface, Layout};
use spirv::{Capability, Dim, ExecutionMode, ExecutionModel, StorageClass};

use super::features::{Feature, Source};
use super::{Result, unsupported};

const CORE: Source = Source::CORE;
const INDEXING: Source = Source::promoted(ext::descriptor_indexing::NAME, 2);
const FLOAT16_INT8: Source = Source::promoted(khr::shader_float16_int8::NAME, 2);
const STORAGE_8: Source = Source::promoted(khr::_8bit_storage::NAME, 2);
const ATOMIC_64: Source = Source::promoted(khr::shader_atomic_int64::NAME, 2);
const MEMORY_MODEL: Source = Source::promoted(khr::vulkan_memory_model::NAME, 2);
pub(super) const FLOAT_CONTROLS: Source = Source::promoted(khr::shader_float_controls::NAME, 2);
const ATOMIC_FLOAT: Source = Source::extension(ext::shader_atomic_float::NAME);
const INTERLOCK: Source = Source::extension(ext::fragment_shader_interlock::NAME);
const EXPLICIT_LAYOUT: Source = Source::extension(khr::workgroup_memory_explicit_layout::NAME);
const ROTATE: Source = Source::extension(khr::shader_subgroup_rotate::NAME);

pub(super) fn of_module(interface: &Interface, words: &[u32]) -> Result<Vec<Feature>> {
    let mut features = Vec::new();
    let capabilities = interface.capabilities.iter().copied().chain(undeclared_capabilities(interface));
    for capability in capabilities.filter(|capability| subgroup_operations(*capability).is_none()) {
        features.extend(for_capability(capability)?);
    }
    for extension in &interface.extensions {
        features.extend(for_extension(extension)?);
    }
    features.extend(for_interface(interface));
    features.extend(for_instructions(words)?);
    Ok(features)
}

pub(super) fn for_width(capability: Capability) -> Option<Feature> {
    Some(match capability {
        Capability::Int8 => feature!(FLOAT16_INT8, PhysicalDeviceShaderFloat16Int8Features.shader_int8),
        Capability::Int16 => feature!(shader_int16),
        Capability::Int64 => feature!(shader_int64),
        Capability::Float16 => feature!(FLOAT16_INT8, PhysicalDeviceShaderFloat16Int8Features.shader_float16),
        Capability::Float64 => feature!(shader_float64),
        _ => return None,
    })
}

/// Vulkan ties these features to what a shader does, and compilers often leave out the matching capability.
fn undeclared_capabilities(interface: &Interface) -> Vec<Capability> {
    use Capability::*;
    let mut capabilities = Vec::new();
    let mut narrow = |layout: &Layout, by_width: [Capability; 2]| {
        let present = [8, 16].into_iter().zip(by_width).filter(|(bits, _)| layout.has_scalar_of(*bits));
        capabilities.extend(present.map(|(_, capability)| capability));
    };
    for descriptor in &interface.descriptors {
        match &descriptor.resource {
            Resource::StorageBuffer(layout) => narrow(layout, [StorageBuffer8BitAccess, StorageBuffer16BitAccess]),
            Resource::UniformBuffer(layout) => {
                narrow(layout, [UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess]);
            }
            _ => {}
        }
    }
    interface.push_constants.iter().for_each(|layout| narrow(layout, [StoragePushConstant8, StoragePushConstant16]));
    if interface.inputs.iter().chain(&interface.outputs).any(|each| each.scalar.bits == 16) {
        capabilities.push(StorageInputOutput16);
    }
    for descriptor in interface.descriptors.iter().filter(|descriptor| descriptor.used) {
        let image = descriptor.image();
        if image.is_some_and(|ty| ty.dim == Dim::DimCube && ty.arrayed) {
            capabilities.push(SampledCubeArray);
        }
        if descriptor.array_length.is_some() {
            capabilities.push(match (&descriptor.resource, image.map(|ty| (ty.dim, ty.storage))) {
                (Resource::UniformBuffer(_), _) => UniformBufferArrayDynamicIndexing,
                (Resource::StorageBuffer(_), _) => StorageBufferArrayDynamicIndexing,
                (_, Some((Dim::DimBuffer, false))) => UniformTexelBufferArrayDynamicIndexing,
                (_, Some((Dim::DimBuffer, true))) => StorageTexelBufferArrayDynamicIndexing,
                (_, Some((_, true))) => StorageImageArrayDynamicIndexing,
                _ => SampledImageArrayDynamicIndexing,
            });
        }
    }
    capabilities
}

pub(super) fn subgroup_operations(capability: Capability) -> Option<vk::SubgroupFeatureFlags> {
    Some(match capability {
        Capability::GroupNonUniform => vk::SubgroupFeatureFlags::BASIC,
        Capability::GroupNonUniformVote => vk::SubgroupFeatureFlags::VOTE,
        Capability::GroupNonUniformArithmetic => vk::SubgroupFeatureFlags::ARITHMETIC,
        Capability::GroupNonUniformBallot => vk::SubgroupFeatureFlags::BALLOT,
        Capability::GroupNonUniformShuffle => vk::SubgroupFeatureFlags::SHUFFLE,
        Capability::GroupNonUniformShuffleRelative => vk::SubgroupFeatureFlags::SHUFFLE_RELATIVE,
        Capability::GroupNonUniformClustered => vk::SubgroupFeatureFlags::CLUSTERED,
        Capability::GroupNonUniformQuad => vk::SubgroupFeatureFlags::QUAD,
        _ => return None,
    })
}

#[rustfmt::skip]
fn for_capability(capability: Capability) -> Result<Vec<Feature>> {
    use Capability::*;
    let dot_product = Source::promoted(khr::shader_integer_dot_product::NAME, 3);
    let demote = Source::promoted(ext::shader_demote_to_helper_invocation::NAME, 3);
    Ok(vec![match capability {
        Matrix | Shader | InputAttachment | Sampled1D | Image1D | SampledBuffer | ImageBuffer | ImageQuery
        | DerivativeControl | StorageImageExtendedFormats | DeviceGroup | UniformDecoration => return Ok(Vec::new()),
        Geometry => feature!(geometry_shader),
        Tessellation => feature!(tessellation_shader),
        Int8 | Int16 | Int64 | Float16 | Float64 => return Ok(for_width(capability).into_iter().collect()),
        ImageGatherExtended => feature!(shader_image_gather_extended),
        StorageImageMultisample | ImageMSArray => feature!(shader_storage_image_multisample),
        UniformBufferArrayDynamicIndexing => feature!(shader_uniform_buffer_array_dynamic_indexing),
        SampledImageArrayDynamicIndexing => feature!(shader_sampled_image_array_dynamic_indexing),
        StorageBufferArrayDynamicIndexing => feature!(shader_storage_buffer_array_dynamic_indexing),
        StorageImageArrayDynamicIndexing => feature!(shader_storage_image_array_dynamic_indexing),
        ClipDistance => feature!(shader_clip_distance),
        CullDistance => feature!(shader_cull_distance),
        ImageCubeArray | SampledCubeArray => feature!(image_cube_array),
        SampleRateShading | InterpolationFunction => feature!(sample_rate_shading),
        SparseResidency => feature!(shader_resource_residency),
        MinLod => feature!(shader_resource_min_lod),
        StorageImageReadWithoutFormat => feature!(shader_storage_image_read_without_format),
        StorageImageWriteWithoutFormat => feature!(shader_storage_image_write_without_format),
        MultiViewport => feature!(multi_viewport),
        DrawParameters => feature!(CORE, PhysicalDeviceShaderDrawParametersFeatures.shader_draw_parameters),
        MultiView => feature!(CORE, PhysicalDeviceMultiviewFeatures.multiview),
        VariablePointersStorageBuffer =>
            feature!(CORE, PhysicalDeviceVariablePointersFeatures.variable_pointers_storage_buffer),
        VariablePointers => return Ok(vec![
            feature!(CORE, PhysicalDeviceVariablePointersFeatures.variable_pointers_storage_buffer),
            feature!(CORE, PhysicalDeviceVariablePointersFeatures.variable_pointers),
        ]),
        StorageBuffer16BitAccess => feature!(CORE, PhysicalDevice16BitStorageFeatures.storage_buffer16_bit_access),
        UniformAndStorageBuffer16BitAccess => return Ok(vec![
            feature!(CORE, PhysicalDevice16BitStorageFeatures.storage_buffer16_bit_access),
            feature!(CORE, PhysicalDevice16BitStorageFeatures.uniform_and_storage_buffer16_bit_access),
        ]),
        StoragePushConstant16 => feature!(CORE, PhysicalDevice16BitStorageFeatures.storage_push_constant16),
        StorageInputOutput16 => feature!(CORE, PhysicalDevice16BitStorageFeatures.storage_input_output16),
        StorageBuffer8BitAccess => feature!(STORAGE_8, PhysicalDevice8BitStorageFeatures.storage_buffer8_bit_access),
        UniformAndStorageBuffer8BitAccess => return Ok(vec![
            feature!(STORAGE_8, PhysicalDevice8BitStorageFeatures.storage_buffer8_bit_access),
            feature!(STORAGE_8, PhysicalDevice8BitStorageFeatures.uniform_and_storage_buffer8_bit_access),
        ]),
        StoragePushConstant8 => feature!(STORAGE_8, PhysicalDevice8BitStorageFeatures.storage_push_constant8),
        Int64Atomics => feature!(ATOMIC_64, PhysicalDeviceShaderAtomicInt64Features.shader_buffer_int64_atomics),
        AtomicFloat32AddEXT =>
            feature!(ATOMIC_FLOAT, PhysicalDeviceShaderAtomicFloatFeaturesEXT.shader_buffer_float32_atomic_add),
        VulkanMemoryModel => feature!(MEMORY_MODEL, PhysicalDeviceVulkanMemoryModelFeatures.vulkan_memory_model),
        VulkanMemoryModelDeviceScope =>
            feature!(MEMORY_MODEL, PhysicalDeviceVulkanMemoryModelFeatures.vulkan_memory_model_device_scope),
        DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ =>
            FLOAT_CONTROLS.into(),
        ShaderNonUniform | RuntimeDescriptorArray =>
            feature!(INDEXING, PhysicalDeviceDescriptorIndexingFeatures.runtime_descriptor_array),
        UniformTexelBufferArrayDynamicIndexing => feature!(INDEXING,
            PhysicalDeviceDescriptorIndexingFeatures.shader_uniform_texel_buffer_array_dynamic_indexing),
        StorageTexelBufferArrayDynamicIndexing => feature!(INDEXING,
            PhysicalDeviceDescriptorIndexingFeatures.shader_storage_texel_buffer_array_dynamic_indexing),
        UniformBufferArrayNonUniformIndexing => feature!(INDEXING,
            PhysicalDeviceDescriptorIndexingFeatures.shader_uniform_buffer_array_non_uniform_indexing),
        SampledImageArrayNonUniformIndexing => feature!(INDEXING,
            PhysicalDeviceDescriptorIndexingFeatures.shader_sampled_image_array_non_uniform_indexing),
        StorageBufferArrayNonUniformIndexing => feature!(INDEXING,
            PhysicalDeviceDescriptorIndexingFeatures.shader_storage_buffer_array_non_uniform_indexing),
        StorageImageArrayNonUniformIndexing => feature!(INDEXING,
            PhysicalDeviceDescriptorIndexingFeatures.shader_storage_image_array_non_uniform_indexing),
        UniformTexelBufferArrayNonUniformIndexing => feature!(INDEXING,
            PhysicalDeviceDescriptorIndexingFeatures.shader_uniform_texel_buffer_array_non_uniform_indexing),
        StorageTexelBufferArrayNonUniformIndexing => feature!(INDEXING,
            PhysicalDeviceDescriptorIndexingFeatures.shader_storage_texel_buffer_array_non_uniform_indexing),
        DemoteToHelperInvocation => feature!(demote,
            PhysicalDeviceShaderDemoteToHelperInvocationFeatures.shader_demote_to_helper_invocation),
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked =>
            feature!(dot_product, PhysicalDeviceShaderIntegerDotProductFeatures.shader_integer_dot_product),
        WorkgroupMemoryExplicitLayoutKHR => feature!(EXPLICIT_LAYOUT,
            PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR.workgroup_memory_explicit_layout),
        WorkgroupMemoryExplicitLayout8BitAccessKHR => feature!(EXPLICIT_LAYOUT,
            PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR.workgroup_memory_explicit_layout8_bit_access),
        WorkgroupMemoryExplicitLayout16BitAccessKHR => feature!(EXPLICIT_LAYOUT,
            PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR.workgroup_memory_explicit_layout16_bit_access),
        FragmentShaderSampleInterlockEXT =>
            feature!(INTERLOCK, PhysicalDeviceFragmentShaderInterlockFeaturesEXT.fragment_shader_sample_interlock),
        FragmentShaderPixelInterlockEXT =>
            feature!(INTERLOCK, PhysicalDeviceFragmentShaderInterlockFeaturesEXT.fragment_shader_pixel_interlock),
        GroupNonUniformRotateKHR => return Ok(vec![
            feature!(ROTATE, PhysicalDeviceShaderSubgroupRotateFeaturesKHR.shader_subgroup_rotate),
            feature!(ROTATE, PhysicalDeviceShaderSubgroupRotateFeaturesKHR.shader_subgroup_rotate_clustered),
        ]),
        ExpectAssumeKHR => feature!(Source::extension(khr::shader_expect_assume::NAME),
            PhysicalDeviceShaderExpectAssumeFeaturesKHR.shader_expect_assume),
        FloatControls2 => feature!(Source::extension(khr::shader_float_controls2::NAME),
            PhysicalDeviceShaderFloatControls2FeaturesKHR.shader_float_controls2),
        StencilExportEXT => Source::extension(ext::shader_stencil_export::NAME).into(),
        SubgroupBallotKHR => Source::extension(ext::shader_subgroup_ballot::NAME).into(),
        SubgroupVoteKHR => Source::extension(ext::shader_subgroup_vote::NAME).into(),
        ShaderViewportIndexLayerEXT => Source::extension(ext::shader_viewport_index_layer::NAME).into(),
        _ => return unsupported(format!("the capability {capability:?}")),
    }])
}

#[rustfmt::skip]
pub(super) fn for_extension(name: &str) -> Result<Option<Feature>> {
    Ok(Some(match name {
        "SPV_KHR_storage_buffer_storage_class" | "SPV_KHR_variable_pointers" | "SPV_KHR_16bit_storage"
        | "SPV_KHR_shader_draw_parameters" | "SPV_KHR_multiview" | "SPV_KHR_device_group" => return Ok(None),
        "SPV_KHR_8bit_storage" => STORAGE_8.into(),
        "SPV_KHR_float_controls" => FLOAT_CONTROLS.into(),
        "SPV_KHR_vulkan_memory_model" => MEMORY_MODEL.into(),
        "SPV_EXT_descriptor_indexing" => INDEXING.into(),
        "SPV_EXT_shader_atomic_float_add" => ATOMIC_FLOAT.into(),
        "SPV_EXT_fragment_shader_interlock" => INTERLOCK.into(),
        "SPV_KHR_workgroup_memory_explicit_layout" => EXPLICIT_LAYOUT.into(),
        "SPV_KHR_subgroup_rotate" => ROTATE.into(),
        "SPV_KHR_non_semantic_info" => Source::promoted(khr::shader_non_semantic_info::NAME, 3).into(),
        "SPV_KHR_terminate_invocation" => Source::promoted(khr::shader_terminate_invocation::NAME, 3).into(),
        "SPV_KHR_integer_dot_product" => Source::promoted(khr::shader_integer_dot_product::NAME, 3).into(),
        "SPV_EXT_demote_to_helper_invocation" =>
            Source::promoted(ext::shader_demote_to_helper_invocation::NAME, 3).into(),
        "SPV_KHR_expect_assume" => Source::extension(khr::shader_expect_assume::NAME).into(),
        "SPV_KHR_float_controls2" => Source::extension(khr::shader_float_controls2::NAME).into(),
        "SPV_KHR_shader_ballot" => Source::extension(ext::shader_subgroup_ballot::NAME).into(),
        "SPV_KHR_subgroup_vote" => Source::extension(ext::shader_subgroup_vote::NAME).into(),
        "SPV_EXT_shader_stencil_export" => Source::extension(ext::shader_stencil_export::NAME).into(),
        "SPV_EXT_shader_viewport_index_layer" => Source::extension(ext::shader_viewport_index_layer::NAME).into(),
        "SPV_GOOGLE_decorate_string" => Source::extension(google::decorate_string::NAME).into(),
        "SPV_GOOGLE_hlsl_functionality1" => Source::extension(google::hlsl_functionality1::NAME).into(),
        "SPV_GOOGLE_user_type" => Source::extension(google::user_type::NAME).into(),
        "SPV_AMD_shader_trinary_minmax" => Source::extension(amd::shader_trinary_minmax::NAME).into(),
        "SPV_KHR_maximal_reconvergence" => feature!(Source::extension(khr::shader_maximal_reconvergence::NAME),
            PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR.shader_maximal_reconvergence),
        "SPV_KHR_subgroup_uniform_control_flow" => feature!(
            Source::extension(khr::shader_subgroup_uniform_control_flow::NAME),
            PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR.shader_subgroup_uniform_control_flow),
        _ => return unsupported(format!("the extension {name}")),
    }))
}

/// Features that no capability announces.
fn for_interface(interface: &Interface) -> impl Iterator<Item = Feature> {
    use Capability::{Float16, Int8, Int16, Int64};
    let fragment = interface.stage == ExecutionModel::Fragment;
    let stores = interface.descriptors.iter().any(|descriptor| {
        matches!(descriptor.resource, Resource::StorageBuffer(_)) || descriptor.image().is_some_and(|ty| ty.storage)
    });
    let masks_differ = interface.colour_targets().len() > 1;
    let subgroups = interface.capabilities.iter().any(|capability| subgroup_operations(*capability).is_some());
    let other_widths = interface.capabilities.iter().any(|each| matches!(each, Int8 | Int16 | Int64 | Float16));
    let extended_types = Source::promoted(khr::shader_subgroup_extended_types::NAME, 2);
    let needs = [
        (fragment && stores, feature!(fragment_stores_and_atomics)),
        (fragment && masks_differ, feature!(independent_blend)),
        (
            subgroups && other_widths,
            feature!(extended_types, PhysicalDeviceShaderSubgroupExtendedTypesFeatures.shader_subgroup_extended_types),
        ),
        (
            interface.modes.contains(&ExecutionMode::LocalSizeId),
            feature!(Source::promoted(khr::maintenance4::NAME, 3), PhysicalDeviceMaintenance4Features.maintenance4),
        ),
    ];
    needs.into_iter().filter_map(|(needed, feature)| needed.then_some(feature))
}

/// Features that only an instruction shows the need for.
fn for_instructions(words: &[u32]) -> Result<Vec<Feature>> {
    let definitions: HashMap<Id, RawInstruction> = instructions(words).map(|inst| (inst.result, inst)).collect();
    let pointee = |pointer: u32| match *definitions.get(&definitions.get(&Id(pointer))?.ty)?.operands {
        [class, ty] => StorageClass::from_u32(class).zip(definitions.get(&Id(ty))),
        _ => None,
    };
    let mut features = Vec::new();
    for inst in instructions(words) {
        match (inst.op, inst.operands) {
            (Op::TerminateInvocation, _) => features.push(feature!(
                Source::promoted(khr::shader_terminate_invocation::NAME, 3),
                PhysicalDeviceShaderTerminateInvocationFeatures.shader_terminate_invocation
            )),
            (Op::Variable, &[class, _initialiser]) if class == StorageClass::Workgroup as u32 => {
                features.push(feature!(
                    Source::promoted(khr::zero_initialize_workgroup_memory::NAME, 3),
                    PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures.shader_zero_initialize_workgroup_memory
                ))
            }
            // Its feature is only in a structure that cannot be chained with those of the others.
            (Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast, &[_, _, source])
                if definitions.get(&Id(source)).is_some_and(|source| !source.op.is_constant()) =>
            {
                return unsupported("the feature subgroupBroadcastDynamicId");
            }
            (op, &[pointer, ..]) if op.class() == Class::Atomic => {
                features.extend(pointee(pointer).map_or(Ok(None), |(class, ty)| for_atomic(op, class, ty))?);
            }
            _ => {}
        }
    }
    Ok(features)
}

/// Each kind of memory and of scalar has a feature of its own, but for 32-bit integers.
#[rustfmt::skip]
fn for_atomic(op: Op, class: StorageClass, ty: &RawInstruction) -> Result<Option<Feature>> {
    use StorageClass::{Image, StorageBuffer, Uniform, Workgroup};
    macro_rules! float {
        ($field:ident) => { feature!(ATOMIC_FLOAT, PhysicalDeviceShaderAtomicFloatFeaturesEXT.$field) };
    }
    Ok(Some(match (ty.op, ty.operands, class, op == Op::AtomicFAddEXT) {
        (Op::TypeInt, [32, _], ..) => return Ok(None),
        (Op::TypeInt, [64, _], Uniform | StorageBuffer, _) =>
            feature!(ATOMIC_64, PhysicalDeviceShaderAtomicInt64Features.shader_buffer_int64_atomics),
        (Op::TypeInt, [64, _], Workgroup, _) =>
            feature!(ATOMIC_64, PhysicalDeviceShaderAtomicInt64Features.shader_shared_int64_atomics),
        (Op::TypeFloat, [32], Uniform | StorageBuffer, false) => float!(shader_buffer_float32_atomics),
        (Op::TypeFloat, [32], Uniform | StorageBuffer, true) => float!(shader_buffer_float32_atomic_add),
        (Op::TypeFloat, [32], Workgroup, false) => float!(shader_shared_float32_atomics),
        (Op::TypeFloat, [32], Workgroup, true) => float!(shader_shared_float32_atomic_add),
        (Op::TypeFloat, [32], Image, false) => float!(shader_image_float32_atomics),
        (Op::TypeFloat, [32], Image, true) => float!(shader_image_float32_atomic_add),
        (Op::TypeFloat, [64], Uniform | StorageBuffer, false) => float!(shader_buffer_float64_atomics),
        (Op::TypeFloat, [64], Workgroup, false) => float!(shader_shared_float64_atomics),
        _ => return unsupported(format!("{op} on {} in the storage class {class:?}", ty.result)),
    }))
}
