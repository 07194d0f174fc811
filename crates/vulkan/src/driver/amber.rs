//! The features, properties and extensions that an Amber script asks for.

use std::collections::BTreeSet;

use pipeline::Stage;
use spirv::ExecutionModel;

use crate::driver::code::Code;
use crate::driver::needs::{self, Need};
use crate::driver::registry::{Enable, Feature, Platform};
use crate::driver::support::float_properties;
use crate::protocol::Failure;

const BASIC_FEATURES: &str = "Features2";

/// The structures of features that Amber knows, by the registry's name, with Amber's prefix.
const STRUCTURES: [(&str, &str); 11] = [
    (BASIC_FEATURES, ""),
    ("VariablePointersFeatures", "VariablePointerFeatures."),
    ("16BitStorageFeatures", "Storage16BitFeatures."),
    ("8BitStorageFeatures", "Storage8BitFeatures."),
    ("ShaderFloat16Int8Features", "Float16Int8Features."),
    ("ShaderSubgroupExtendedTypesFeatures", "ShaderSubgroupExtendedTypesFeatures."),
    ("VulkanMemoryModelFeatures", "VulkanMemoryModelFeatures."),
    ("ZeroInitializeWorkgroupMemoryFeatures", "ZeroInitializeWorkgroupMemoryFeatures."),
    ("BufferDeviceAddressFeatures", "BufferDeviceAddressFeatures."),
    ("AccelerationStructureFeaturesKHR", "AccelerationStructureFeaturesKHR."),
    ("RayTracingPipelineFeaturesKHR", "RayTracingPipelineFeaturesKHR."),
];

/// In the order of their bits.
pub(super) const SUBGROUP_OPERATIONS: [&str; 8] =
    ["basic", "vote", "arithmetic", "ballot", "shuffle", "shuffleRelative", "clustered", "quad"];

/// The lines that ask for what a stage needs. An error is a need that Amber has no word for.
pub fn amber_requirements(stage: &Stage) -> Vec<Result<String, String>> {
    let mut script = Script::default();
    script.require(stage);
    if stage.interface().stage == ExecutionModel::RayGenerationKHR {
        // Amber finds its tables by their addresses.
        script.meet(&feature!(bufferDeviceAddress).into());
    }
    script.requirements.into_iter().map(Ok).chain(script.gaps.into_iter().map(Err)).collect()
}

#[derive(Default)]
struct Script {
    requirements: BTreeSet<String>,
    gaps: BTreeSet<String>,
}

impl Script {
    fn require(&mut self, stage: &Stage) {
        let code = Code::new(stage);
        match needs::of_stage(&code) {
            Ok(needs) => needs.iter().filter(|need| !need.is_optional).for_each(|need| self.meet(need)),
            Err(Failure::Unsupported(what)) => {
                _ = self.gaps.insert(format!("the features that it needs, because of {what}"))
            }
            Err(_) => _ = self.gaps.insert("the features that it needs".into()),
        }
        for (mode, width) in float_properties(&code) {
            self.requirements.insert(format!("DEVICE_PROPERTY FloatControlsProperties.shader{mode:?}Float{width}"));
            self.require_extensions(Enable::Extension(ash::khr::shader_float_controls::NAME));
        }
        let name = match stage.interface().stage {
            _ if !needs::uses_subgroups(stage.interface()) => return,
            ExecutionModel::Vertex => "vertex",
            ExecutionModel::TessellationControl => "tessellationControl",
            ExecutionModel::TessellationEvaluation => "tessellationEvaluation",
            ExecutionModel::Geometry => "geometry",
            ExecutionModel::Fragment => "fragment",
            ExecutionModel::GLCompute => "compute",
            other => {
                self.gaps.insert(format!("subgroup operations in the {other:?} stage"));
                return;
            }
        };
        self.requirements.insert(format!("DEVICE_FEATURE SubgroupSupportedStages.{name}"));
    }

    fn meet(&mut self, need: &Need) {
        if need.ways.iter().any(|way| matches!(way, Enable::Version(..=1))) {
            return;
        }
        let mut ways = need.ways.iter().copied().filter(|way| !matches!(way, Enable::Version(_)));
        let Some(way) = ways.clone().find(|&way| is_extension(way) || feature_name(way).is_some()) else {
            self.gaps.insert(need.to_string());
            return ways.next().into_iter().for_each(|way| self.require_extensions(way));
        };
        self.requirements.extend(feature_name(way).map(|name| format!("DEVICE_FEATURE {name}")));
        self.require_extensions(way);
    }

    /// Amber enables a feature only with the extension that brought it, whatever the version.
    fn require_extensions(&mut self, way: Enable) {
        let extension = match way {
            Enable::Feature(feature) if feature.structure().name == BASIC_FEATURES => None,
            Enable::Feature(feature) => {
                feature.structure().sources.iter().copied().find(|&source| is_extension(source))
            }
            _ => Some(way),
        };
        let oldest = Platform { minor: 1, lists: &|_| true };
        let names = extension.and_then(|extension| oldest.extensions_for(extension)).unwrap_or_default();
        self.requirements.extend(names.iter().map(|name| format!("DEVICE_EXTENSION {}", name.to_string_lossy())));
    }
}

fn is_extension(way: Enable) -> bool {
    matches!(way, Enable::Extension(_))
}

/// Amber's name for it, if it has one.
fn feature_name(way: Enable) -> Option<String> {
    const UNKNOWN: Feature = feature!(rayTraversalPrimitiveCulling);
    match way {
        Enable::Feature(feature) if feature != UNKNOWN => {
            let (_, prefix) = STRUCTURES.iter().find(|(name, _)| *name == feature.structure().name)?;
            Some(format!("{prefix}{}", feature.name()))
        }
        Enable::Subgroups(bit) => {
            Some(format!("SubgroupSupportedOperations.{}", SUBGROUP_OPERATIONS.get(bit.trailing_zeros() as usize)?))
        }
        _ => None,
    }
}
