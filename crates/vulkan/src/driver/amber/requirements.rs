//! The features and extensions that a script asks for.

use ash::vk::StructureType;
use pipeline::Interface;
use spirv::ExecutionModel;

use super::Script;
use crate::driver::needs;
use crate::protocol::Failure;

/// The structures of features that Amber knows, each with Amber's prefix and the extension that brought it.
const STRUCTURES: [(StructureType, &str, Option<&str>); 6] = [
    (StructureType::PHYSICAL_DEVICE_FEATURES_2, "", None),
    (
        StructureType::PHYSICAL_DEVICE_VARIABLE_POINTERS_FEATURES,
        "VariablePointerFeatures.",
        Some("VK_KHR_variable_pointers"),
    ),
    (StructureType::PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES, "Storage16BitFeatures.", Some("VK_KHR_16bit_storage")),
    (StructureType::PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES, "Storage8BitFeatures.", None),
    (StructureType::PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES, "Float16Int8Features.", None),
    (
        StructureType::PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES,
        "ShaderSubgroupExtendedTypesFeatures.",
        None,
    ),
];

impl Script {
    pub(super) fn require(&mut self, interface: &Interface, words: &[u32]) {
        let features = needs::of_module(interface, words).unwrap_or_else(|failure| {
            if let Failure::Unsupported(what) = failure {
                self.gaps.insert(format!("the features that it needs, because of {what}"));
            }
            Vec::new()
        });
        for feature in features {
            let mut extension = feature.source.extension.and_then(|name| name.to_str().ok());
            if let Some(flag) = feature.flag {
                match STRUCTURES.iter().find(|(structure, ..)| *structure == flag.structure) {
                    Some((_, prefix, own)) => {
                        self.requirements.insert(format!("DEVICE_FEATURE {prefix}{flag}"));
                        extension = extension.or(*own);
                    }
                    None => _ = self.gaps.insert(feature.to_string()),
                }
            }
            self.requirements.extend(extension.map(|name| format!("DEVICE_EXTENSION {name}")));
        }
        for capability in interface.capabilities.iter().filter(|each| needs::subgroup_operations(**each).is_some()) {
            let name = format!("{capability:?}").replace("GroupNonUniform", "");
            let operations = if name.is_empty() { "basic".into() } else { name[..1].to_lowercase() + &name[1..] };
            let stage = if interface.stage == ExecutionModel::Fragment { "fragment" } else { "compute" };
            self.requirements.insert(format!("DEVICE_FEATURE SubgroupSupportedOperations.{operations}"));
            self.requirements.insert(format!("DEVICE_FEATURE SubgroupSupportedStages.{stage}"));
        }
    }
}
