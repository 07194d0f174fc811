//! The set of rules that a module has to meet.

use std::fmt;
use std::str::FromStr;

use spirv::{AddressingModel, Capability};

use crate::{Module, Section, Version};

/// Written and parsed as the `--target-env` of SPIRV-Tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetEnv {
    /// The SPIR-V specification alone, up to this version.
    Universal(Version),
    Vulkan1_0,
    Vulkan1_1,
    Vulkan1_1Spirv1_4,
    Vulkan1_2,
    Vulkan1_3,
    Vulkan1_4,
}

const NAMED: [(&str, TargetEnv); 13] = [
    ("vulkan1.0", TargetEnv::Vulkan1_0),
    ("vulkan1.1", TargetEnv::Vulkan1_1),
    ("vulkan1.1spv1.4", TargetEnv::Vulkan1_1Spirv1_4),
    ("vulkan1.2", TargetEnv::Vulkan1_2),
    ("vulkan1.3", TargetEnv::Vulkan1_3),
    ("vulkan1.4", TargetEnv::Vulkan1_4),
    ("spv1.0", TargetEnv::Universal(Version::V1_0)),
    ("spv1.1", TargetEnv::Universal(Version::V1_1)),
    ("spv1.2", TargetEnv::Universal(Version::V1_2)),
    ("spv1.3", TargetEnv::Universal(Version::V1_3)),
    ("spv1.4", TargetEnv::Universal(Version::V1_4)),
    ("spv1.5", TargetEnv::Universal(Version::V1_5)),
    ("spv1.6", TargetEnv::Universal(Version::V1_6)),
];

#[derive(Debug, thiserror::Error)]
#[error("expected one of {}", NAMED.map(|(name, _)| name).join(", "))]
pub struct UnknownTargetEnv;

impl TargetEnv {
    /// The environment that the module's header and capabilities imply.
    pub fn of(module: &Module) -> TargetEnv {
        let addressing =
            module.section(Section::MemoryModel).next().and_then(|inst| module.operands(inst).first().copied());
        let vulkan_addressing = [AddressingModel::Logical, AddressingModel::PhysicalStorageBuffer64];
        let is_vulkan = module.has_capability(Capability::Shader)
            && ![Capability::Kernel, Capability::Linkage].iter().any(|&other| module.has_capability(other))
            && vulkan_addressing.iter().any(|&model| Some(model as u32) == addressing);
        match module.version() {
            version if !is_vulkan => TargetEnv::Universal(version),
            version if version <= Version::V1_3 => TargetEnv::Vulkan1_1,
            version if version <= Version::V1_5 => TargetEnv::Vulkan1_2,
            _ => TargetEnv::Vulkan1_3,
        }
    }

    pub fn is_vulkan(self) -> bool {
        !matches!(self, TargetEnv::Universal(_))
    }

    /// The newest SPIR-V that it accepts.
    pub fn version(self) -> Version {
        match self {
            TargetEnv::Universal(version) => version,
            TargetEnv::Vulkan1_0 => Version::V1_0,
            TargetEnv::Vulkan1_1 => Version::V1_3,
            TargetEnv::Vulkan1_1Spirv1_4 => Version::V1_4,
            TargetEnv::Vulkan1_2 => Version::V1_5,
            TargetEnv::Vulkan1_3 | TargetEnv::Vulkan1_4 => Version::V1_6,
        }
    }
}

impl FromStr for TargetEnv {
    type Err = UnknownTargetEnv;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        NAMED.iter().find(|(name, _)| *name == text).map(|&(_, env)| env).ok_or(UnknownTargetEnv)
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match NAMED.iter().find(|(_, env)| env == self) {
            Some((name, _)) => f.write_str(name),
            None => write!(f, "spv{}", self.version()),
        }
    }
}
