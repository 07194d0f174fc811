//! What a target has beyond that which a module already declares.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use spirv::Capability;

use crate::grammar::{OperandKind, implied_capabilities};
use crate::{TargetEnv, Version};

/// The name for every capability, extension and version.
const ALL: &str = "all";

/// The capabilities, extensions and SPIR-V version that may be added to a module. By default, none.
/// A capability brings the extension that it needs, and the capabilities that it implies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Features {
    has_all: bool,
    capabilities: BTreeSet<u32>,
    extensions: BTreeSet<String>,
    version: Option<Version>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a capability such as Int64, an extension such as SPV_KHR_non_semantic_info, \
     a version from spv1.0 to spv1.6, or `all`"
)]
pub struct UnknownFeature(String);

impl Features {
    pub fn from_names(names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Features, UnknownFeature> {
        let mut features = Features::default();
        names.into_iter().try_for_each(|name| features.add(name.as_ref().trim()))?;
        Ok(features)
    }

    pub fn has_capability(&self, capability: Capability) -> bool {
        self.has_all || self.capabilities.contains(&(capability as u32))
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.has_all || self.extensions.contains(name)
    }

    /// The newest version to which a module may be raised.
    pub fn version(&self) -> Option<Version> {
        self.version
    }

    /// The same, with no version that the environment does not accept.
    pub fn within(self, env: TargetEnv) -> Features {
        Features { version: self.version.map(|version| version.min(env.version())), ..self }
    }

    fn add(&mut self, name: &str) -> Result<(), UnknownFeature> {
        let is_word = || name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if name == ALL {
            (self.has_all, self.version) = (true, Some(Version::V1_6));
        } else if let Some(capability) = OperandKind::Capability.enumerant_named(name) {
            self.add_capability(capability.value());
        } else if let Ok(TargetEnv::Universal(version)) = name.parse() {
            self.version = self.version.max(Some(version));
        } else if name.starts_with("SPV_") && is_word() {
            self.extensions.insert(name.into());
        } else {
            return Err(UnknownFeature(name.into()));
        }
        Ok(())
    }

    fn add_capability(&mut self, capability: u32) {
        if self.capabilities.insert(capability) {
            implied_capabilities(capability).iter().for_each(|&implied| self.add_capability(implied));
        }
    }
}

/// Names separated by commas, such as `Int64,Float16,spv1.5`.
impl FromStr for Features {
    type Err = UnknownFeature;

    fn from_str(list: &str) -> Result<Features, UnknownFeature> {
        Features::from_names(list.split(',').filter(|name| !name.trim().is_empty()))
    }
}

impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.has_all {
            return f.write_str(ALL);
        }
        let capabilities = self.capabilities.iter().filter_map(|&number| OperandKind::Capability.enumerant(number));
        let mut names: Vec<String> = capabilities.map(|entry| entry.name().into()).collect();
        names.extend(self.extensions.iter().cloned().chain(self.version.map(|version| format!("spv{version}"))));
        f.write_str(&names.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_holds_capabilities_extensions_and_a_version() {
        let features: Features = "Int64Atomics, spv1.5,SPV_KHR_non_semantic_info,spv1.2,".parse().unwrap();
        assert!(features.has_capability(Capability::Int64) && !features.has_capability(Capability::Int16));
        assert!(features.has_extension("SPV_KHR_non_semantic_info"));
        assert_eq!(features.version(), Some(Version::V1_5));
        assert_eq!(features.to_string(), "Int64,Int64Atomics,SPV_KHR_non_semantic_info,spv1.5");
        assert_eq!(features.within(TargetEnv::Vulkan1_1).version(), Some(Version::V1_3));
        assert_eq!("".parse(), Ok(Features::default()));
        let all: Features = "all".parse().unwrap();
        assert!(all.has_capability(Capability::RayQueryKHR) && all.has_extension("SPV_KHR_maximal_reconvergence"));
    }

    #[test]
    fn an_unknown_name_is_named() {
        for name in ["int64", "spv1.7", "vulkan1.2", "SPV_a b"] {
            assert_eq!(format!("Int8,{name}").parse::<Features>(), Err(UnknownFeature(name.into())));
        }
    }
}
