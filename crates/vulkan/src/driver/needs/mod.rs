//! What a pipeline needs of a device, after the appendix "Vulkan Environment for SPIR-V" of the specification.
//!
//! The registry has the needs of capabilities and extensions. Here are only those that it cannot say.

mod instructions;

use std::collections::BTreeSet;
use std::fmt;

use ir::Version;
use ir::grammar::{OperandKind, implied_capabilities};
use pipeline::Interface;
use pipeline::interface::DescriptorKind;
use spirv::{BuiltIn, Capability, Dim, ExecutionMode, ExecutionModel};

use super::code::Code;
use super::registry::{self, Enable, Feature};
use super::{Result, unsupported};

/// These bring rules of their own for layouts, passes or pipelines, which the runner does not follow.
const NOT_SET_UP: [Capability; 18] = {
    use Capability::*;
    [
        CooperativeMatrixNV,
        CooperativeVectorNV,
        CooperativeVectorTrainingNV,
        GeometryShaderPassthroughNV,
        GraphARM,
        PerViewAttributesNV,
        PushConstantBanksNV,
        RayTracingMotionBlurNV,
        RayTracingNV,
        ShaderEnqueueAMDX,
        TensorsARM,
        TextureBlockMatchQCOM,
        TextureBlockMatch2QCOM,
        TextureSampleWeightedQCOM,
        TileImageColorReadAccessEXT,
        TileImageDepthReadAccessEXT,
        TileImageStencilReadAccessEXT,
        TileShadingQCOM,
    ]
};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Need {
    /// Any one will do, and the first that a device has is taken. Never empty.
    pub ways: Vec<Enable>,
    /// It only makes more modules valid, and is on wherever the device has it.
    pub is_optional: bool,
}

impl Need {
    fn any(ways: impl Into<Vec<Enable>>) -> Need {
        Need { ways: ways.into(), is_optional: false }
    }

    pub(super) fn optional(feature: Feature) -> Need {
        Need { is_optional: true, ..feature.into() }
    }

    pub(super) fn of_capability(number: u32) -> Result<Need> {
        let is_set_up = !NOT_SET_UP.iter().any(|each| *each as u32 == number);
        match (registry::for_capability(number), OperandKind::Capability.enumerant(number)) {
            (ways @ [_, ..], _) if is_set_up => Ok(Need::any(ways)),
            (_, Some(entry)) => unsupported(format!("the capability {}", entry.name())),
            (_, None) => unsupported(format!("the capability {number}")),
        }
    }

    pub(super) fn of_extension(name: &str) -> Result<Need> {
        match registry::for_extension(name) {
            [] => unsupported(format!("the extension {name}")),
            ways => Ok(Need::any(ways)),
        }
    }
}

impl From<Feature> for Need {
    fn from(feature: Feature) -> Need {
        Need::any([Enable::Feature(feature)])
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.ways.iter().find(|way| !matches!(way, Enable::Version(_))).unwrap_or(&self.ways[0]).fmt(f)
    }
}

/// The oldest Vulkan 1.x on which the runner takes this version of SPIR-V.
pub fn least_minor_version(version: Version) -> u32 {
    [Version::V1_3, Version::V1_5].iter().filter(|last| version > **last).count() as u32 + 1
}

/// Features that only allow more, and that one shader or variant needs and the next does not. They are on wherever a
/// device has them, so that few logical devices serve a hunt: lavapipe takes a tenth of a second to make one.
pub(super) fn commonplace() -> impl Iterator<Item = Need> {
    let features = [
        feature!(shaderSubgroupExtendedTypes),
        feature!(shaderTerminateInvocation),
        feature!(shaderZeroInitializeWorkgroupMemory),
        feature!(shaderMaximalReconvergence),
        feature!(descriptorBindingPartiallyBound),
        feature!(runtimeDescriptorArray),
        feature!(fragmentStoresAndAtomics),
        feature!(vertexPipelineStoresAndAtomics),
        feature!(imageCubeArray),
        feature!(independentBlend),
        feature!(sampleRateShading),
        feature!(tessellationShader),
        feature!(geometryShader),
        feature!(maintenance4),
    ];
    let first_ways = |ways: &[Enable]| Vec::from_iter(ways.iter().copied().take_while(only_allows_more_code));
    let for_code = registry::ways_for_spirv().map(first_ways).filter(|ways| !ways.is_empty());
    features.into_iter().map(Need::optional).chain(for_code.map(|ways| Need { ways, is_optional: true }))
}

/// Those of one vendor are left out, and so are those that bring duties.
fn only_allows_more_code(way: &Enable) -> bool {
    let starts_with = |name: &str, starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let is_common = |source: &Enable| match source {
        Enable::Extension(name) => starts_with(&name.to_string_lossy(), &["VK_KHR_", "VK_EXT_"]),
        _ => true,
    };
    match *way {
        Enable::Version(_) | Enable::Subgroups(_) => true,
        Enable::Extension(name) => {
            name != ash::ext::shader_viewport_index_layer::NAME
                && starts_with(&name.to_string_lossy(), &["VK_KHR_shader_", "VK_EXT_shader_", "VK_GOOGLE_"])
        }
        Enable::Feature(feature) => {
            let starts = ["shader", "storage", "uniformAndStorage", "variablePointers", "workgroupMemory"];
            starts_with(feature.name(), &starts) && feature.structure().sources.iter().any(is_common)
        }
    }
}

pub(super) fn of_stage(code: &Code) -> Result<Vec<Need>> {
    let interface = code.stage.interface();
    let (undeclared, features) = instructions::needs(code)?;
    let mut pending: Vec<u32> = [&interface.capabilities, &of_descriptors(interface), &undeclared]
        .into_iter()
        .flatten()
        .map(|&each| each as u32)
        .collect();
    let mut capabilities = BTreeSet::new();
    while let Some(number) = pending.pop() {
        if capabilities.insert(number) {
            pending.extend(implied_capabilities(number));
        }
    }
    let mut needs = capabilities.iter().copied().map(Need::of_capability).collect::<Result<Vec<_>>>()?;
    // The validation layer asks for it even where the block in `Uniform` is a storage buffer.
    if capabilities.contains(&(Capability::StorageBuffer16BitAccess as u32)) {
        needs.push(Need::optional(feature!(uniformAndStorageBuffer16BitAccess)));
    }
    for extension in &interface.extensions {
        needs.push(Need::of_extension(extension)?);
    }
    needs.extend(features.into_iter().chain(of_interface(interface)).map(Need::from));
    needs.extend(of_layers_and_viewports(interface));
    needs.extend([feature!(scalarBlockLayout), feature!(uniformBufferStandardLayout)].map(Need::optional));
    if interface.capabilities.contains(&Capability::WorkgroupMemoryExplicitLayoutKHR) {
        needs.push(Need::optional(feature!(workgroupMemoryExplicitLayoutScalarBlockLayout)));
    }
    Ok(needs)
}

/// Vulkan ties these to what a shader does, and compilers often leave out the capability.
fn of_descriptors(interface: &Interface) -> Vec<Capability> {
    use {Capability::*, DescriptorKind::*};
    let mut capabilities = Vec::new();
    for descriptor in interface.descriptors.iter().filter(|descriptor| descriptor.used) {
        if descriptor.image().is_some_and(|ty| ty.dim == Dim::DimCube && ty.arrayed) {
            capabilities.push(SampledCubeArray);
        }
        capabilities.extend(match descriptor.kind.filter(|_| descriptor.array_length.is_some()) {
            Some(UniformBuffer) => Some(UniformBufferArrayDynamicIndexing),
            Some(StorageBuffer) => Some(StorageBufferArrayDynamicIndexing),
            Some(UniformTexelBuffer) => Some(UniformTexelBufferArrayDynamicIndexing),
            Some(StorageTexelBuffer) => Some(StorageTexelBufferArrayDynamicIndexing),
            Some(StorageImage) => Some(StorageImageArrayDynamicIndexing),
            Some(Sampler | SampledImage | CombinedImageSampler) => Some(SampledImageArrayDynamicIndexing),
            Some(DescriptorKind::InputAttachment(_)) => Some(InputAttachmentArrayDynamicIndexing),
            Some(AccelerationStructure) | None => None,
        });
    }
    capabilities
}

/// Whether a module has operations across a subgroup.
pub(super) fn uses_subgroups(interface: &Interface) -> bool {
    interface.capabilities.iter().any(|&capability| {
        let is_basic = |number: &u32| *number == Capability::GroupNonUniform as u32;
        let is_other = matches!(capability, Capability::SubgroupBallotKHR | Capability::SubgroupVoteKHR);
        is_other
            || implied_capabilities(capability as u32).iter().chain([&(capability as u32)]).any(is_basic)
            || capability == Capability::GroupNonUniformPartitionedEXT
    })
}

/// Whether the stage must be built with full subgroups. For cooperative matrices, SPIR-V 1.6 has them without asking.
pub(super) fn wants_full_subgroups(interface: &Interface) -> bool {
    interface.needs_full_subgroups() && (interface.subgroups.full || interface.version < Version::V1_6)
}

/// Features that no capability announces.
fn of_interface(interface: &Interface) -> impl Iterator<Item = Feature> {
    use {Capability::*, DescriptorKind::*, ExecutionMode::*, ExecutionModel as Model};
    let declares = |any: &[Capability]| interface.capabilities.iter().any(|each| any.contains(each));
    let has_mode = |any: &[ExecutionMode]| interface.modes.iter().any(|each| any.contains(each));
    let has_kind = |any: &[DescriptorKind]| {
        interface.descriptors.iter().any(|each| each.kind.is_some_and(|kind| any.contains(&kind)))
    };
    let is = |model| interface.stage == model;
    let may_store = has_kind(&[StorageBuffer, StorageImage, StorageTexelBuffer])
        || declares(&[PhysicalStorageBufferAddresses, DescriptorHeapEXT]);
    let is_tessellation = is(Model::TessellationControl) || is(Model::TessellationEvaluation);
    // Without the feature, a stage that may write the size of its points must always do so.
    let sizes_points = declares(&[TessellationPointSize, GeometryPointSize]) && has_mode(&[PointMode, OutputPoints]);
    let sets_rate = interface.built_in_outputs.contains(&BuiltIn::PrimitiveShadingRateKHR);
    let early_and_late = [
        EarlyAndLateFragmentTestsAMD,
        StencilRefUnchangedFrontAMD,
        StencilRefGreaterFrontAMD,
        StencilRefLessFrontAMD,
        StencilRefUnchangedBackAMD,
        StencilRefGreaterBackAMD,
        StencilRefLessBackAMD,
    ];
    let needs = [
        (may_store && is(Model::Fragment), feature!(fragmentStoresAndAtomics)),
        (
            may_store && (is(Model::Vertex) || is_tessellation || is(Model::Geometry)),
            feature!(vertexPipelineStoresAndAtomics),
        ),
        (is(Model::Fragment) && interface.colour_targets().len() > 1, feature!(independentBlend)),
        (is(Model::MeshEXT), feature!(meshShader)),
        (is(Model::TaskEXT), feature!(taskShader)),
        (sets_rate, feature!(primitiveFragmentShadingRate)),
        (sets_rate && is(Model::MeshEXT), feature!(primitiveFragmentShadingRateMeshShader)),
        (sizes_points, feature!(maintenance5)),
        (declares(&[DescriptorHeapEXT]), feature!(maintenance5)),
        (declares(&[RayTracingKHR, RayQueryKHR]), feature!(accelerationStructure)),
        (uses_subgroups(interface) && declares(&[Int8, Int16, Int64, Float16]), feature!(shaderSubgroupExtendedTypes)),
        (wants_full_subgroups(interface), feature!(computeFullSubgroups)),
        (interface.subgroups.size.is_some(), feature!(subgroupSizeControl)),
        (has_mode(&[LocalSizeId]), feature!(maintenance4)),
        (has_mode(&[MaximallyReconvergesKHR]), feature!(shaderMaximalReconvergence)),
        (has_mode(&[SubgroupUniformControlFlowKHR]), feature!(shaderSubgroupUniformControlFlow)),
        (has_mode(&early_and_late), feature!(shaderEarlyAndLateFragmentTests)),
    ];
    needs.into_iter().filter_map(|(needed, feature)| needed.then_some(feature))
}

/// Only a geometry shader may write these as it is.
fn of_layers_and_viewports(interface: &Interface) -> impl Iterator<Item = Need> {
    let older = Enable::Extension(ash::ext::shader_viewport_index_layer::NAME);
    [(BuiltIn::Layer, feature!(shaderOutputLayer)), (BuiltIn::ViewportIndex, feature!(shaderOutputViewportIndex))]
        .into_iter()
        .filter(|(built_in, _)| {
            interface.stage != ExecutionModel::Geometry && interface.built_in_outputs.contains(built_in)
        })
        .map(move |(_, feature)| Need::any([Enable::Feature(feature), older]))
}
