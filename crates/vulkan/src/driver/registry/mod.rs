//! What the Vulkan registry says of features and extensions. It is newer than our bindings, so it has its own numbers.
//!
//! `scripts/generate-registry` writes the tables.

#[rustfmt::skip]
mod generated;

use std::ffi::CStr;
use std::fmt;

use ir::grammar::OperandKind;

use generated::{CAPABILITIES, EXTENSIONS, SPIRV_EXTENSIONS, STRUCTURES};

/// One way for a device to have something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Enable {
    /// The minor version of Vulkan 1.
    Version(u32),
    Extension(&'static CStr),
    Feature(Feature),
    /// Bits of `subgroupSupportedOperations`.
    Subgroups(u32),
}

/// A `VkBool32` in a structure of features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Feature {
    structure: usize,
    pub member: usize,
}

/// A header, and then nothing but `VkBool32`s.
pub(super) struct Structure {
    /// Without `VkPhysicalDevice`.
    pub name: &'static str,
    pub s_type: i32,
    /// The structure of a whole version that has the same members, and cannot be chained with this one.
    merged_into: Option<usize>,
    /// Any one of these brings it.
    pub sources: &'static [Enable],
    pub members: &'static [&'static str],
}

struct Extension {
    name: &'static CStr,
    /// The minor version that it became part of.
    core: Option<u32>,
    /// Any one of the lists, and all of that list.
    depends: &'static [&'static [Enable]],
}

const fn feature_at(structure: usize, member: usize) -> Enable {
    Enable::Feature(Feature { structure, member })
}

/// A feature by its name in the specification, which is looked up as the program is compiled.
macro_rules! feature {
    ($name:ident) => {
        const { $crate::driver::registry::Feature::named(stringify!($name)).expect("the registry has the feature") }
    };
}

impl Feature {
    /// Of several with that name, the core's or else Khronos's.
    pub(super) const fn named(name: &str) -> Option<Feature> {
        let mut at = Feature { structure: 0, member: 0 };
        while at.structure < STRUCTURES.len() {
            match STRUCTURES[at.structure].members {
                members if at.member == members.len() => at = Feature { structure: at.structure + 1, member: 0 },
                members if members[at.member].eq_ignore_ascii_case(name) => return Some(at),
                _ => at.member += 1,
            }
        }
        None
    }

    pub(super) fn structure(self) -> &'static Structure {
        &STRUCTURES[self.structure]
    }

    pub(super) fn name(self) -> &'static str {
        self.structure().members[self.member]
    }

    /// Those of its structure, itself included.
    pub(super) fn siblings(self) -> impl Iterator<Item = Feature> {
        (0..self.structure().members.len()).map(move |member| Feature { member, ..self })
    }

    /// Where it is set in Vulkan 1.`minor`. A few features are only in the structure of a whole version, so that one is
    /// used wherever it exists.
    pub(super) fn placed(self, minor: u32) -> Feature {
        let exists =
            |merged: &usize| matches!(STRUCTURES[*merged].sources, [Enable::Version(first), ..] if *first <= minor);
        let merged = self.structure().merged_into.filter(exists).and_then(|structure| {
            Some(Feature {
                structure,
                member: STRUCTURES[structure].members.iter().position(|each| *each == self.name())?,
            })
        });
        merged.unwrap_or(self)
    }
}

/// The names of those that Vulkan allows.
pub(super) fn capabilities() -> impl Iterator<Item = &'static str> {
    CAPABILITIES.iter().map(|(name, _)| *name)
}

pub(super) fn spirv_extensions() -> impl Iterator<Item = &'static str> {
    SPIRV_EXTENSIONS.iter().map(|(name, _)| *name)
}

/// Those for each capability and extension of SPIR-V.
pub(super) fn ways_for_spirv() -> impl Iterator<Item = &'static [Enable]> {
    CAPABILITIES.iter().chain(SPIRV_EXTENSIONS).map(|(_, ways)| *ways)
}

/// The ways to have a capability of SPIR-V. There are none if Vulkan does not allow it.
pub(super) fn for_capability(number: u32) -> &'static [Enable] {
    let is_it = |name| OperandKind::Capability.enumerant_named(name).is_some_and(|entry| entry.value() == number);
    CAPABILITIES.iter().find(|(name, _)| is_it(name)).map_or(&[], |(_, ways)| ways)
}

pub(super) fn for_extension(name: &str) -> &'static [Enable] {
    SPIRV_EXTENSIONS.iter().find(|(each, _)| *each == name).map_or(&[], |(_, ways)| ways)
}

/// A version of Vulkan, and the extensions that it lists.
pub(super) struct Platform<'a> {
    pub minor: u32,
    pub lists: &'a dyn Fn(&CStr) -> bool,
}

impl Platform<'_> {
    /// The extensions to enable for `wanted`, with all that they depend on. `None` if it cannot be had. Whether a
    /// feature or a subgroup operation is supported is still the device's to say.
    pub(super) fn extensions_for(&self, wanted: Enable) -> Option<Vec<&'static CStr>> {
        match wanted {
            Enable::Version(minor) => (minor <= self.minor).then(Vec::new),
            Enable::Subgroups(_) => Some(Vec::new()),
            Enable::Feature(feature) => feature.structure().sources.iter().find_map(|&each| self.extensions_for(each)),
            Enable::Extension(name) => {
                let depends = extension(name).filter(|_| (self.lists)(name))?.depends;
                let all_of =
                    |list: &&[Enable]| list.iter().map(|&each| self.dependency(each)).collect::<Option<Vec<_>>>();
                let fewest = depends.iter().filter_map(all_of).map(|lists| lists.concat()).min_by_key(Vec::len)?;
                Some([fewest, vec![name]].concat())
            }
        }
    }

    /// For another extension's purposes, the core stands in for one that was promoted.
    fn dependency(&self, wanted: Enable) -> Option<Vec<&'static CStr>> {
        match wanted {
            Enable::Extension(name) if is_core(name, self.minor) => Some(Vec::new()),
            _ => self.extensions_for(wanted),
        }
    }
}

/// Whether an extension is part of Vulkan 1.`minor`.
pub(super) fn is_core(name: &CStr, minor: u32) -> bool {
    extension(name).and_then(|extension| extension.core).is_some_and(|core| core <= minor)
}

fn extension(name: &CStr) -> Option<&'static Extension> {
    EXTENSIONS.binary_search_by_key(&name, |each| each.name).ok().map(|index| &EXTENSIONS[index])
}

impl fmt::Display for Enable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Enable::Version(minor) => write!(f, "Vulkan 1.{minor}"),
            Enable::Extension(name) => write!(f, "the extension {}", name.to_string_lossy()),
            Enable::Feature(feature) => write!(f, "the feature {}", feature.name()),
            Enable::Subgroups(bits) => {
                write!(f, "{:?} subgroup operations", ash::vk::SubgroupFeatureFlags::from_raw(*bits))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use ash::vk::{self, TaggedStructure};

    use super::*;

    #[test]
    fn the_grammar_knows_every_capability_of_the_registry() {
        // The public grammar lacks this one.
        for (name, ways) in CAPABILITIES.iter().filter(|(name, _)| *name != "ClusterCullingShadingHUAWEI") {
            let entry = OperandKind::Capability.enumerant_named(name).unwrap_or_else(|| panic!("{name}"));
            assert_eq!(for_capability(entry.value()), *ways, "{name}");
        }
    }

    #[test]
    fn features_lie_where_the_bindings_have_them() {
        type Mesh<'a> = vk::PhysicalDeviceMeshShaderFeaturesEXT<'a>;
        type Merged<'a> = vk::PhysicalDeviceVulkan12Features<'a>;
        type Own<'a> = vk::PhysicalDeviceShaderFloat16Int8Features<'a>;
        type Head<'a> = vk::PhysicalDeviceFeatures2<'a>;
        for (feature, s_type, offset) in [
            (feature!(meshShader), Mesh::STRUCTURE_TYPE, offset_of!(Mesh, mesh_shader)),
            (feature!(shaderInt8).placed(1), Own::STRUCTURE_TYPE, offset_of!(Own, shader_int8)),
            (feature!(shaderInt8).placed(2), Merged::STRUCTURE_TYPE, offset_of!(Merged, shader_int8)),
            (feature!(shaderInt64).placed(3), Head::STRUCTURE_TYPE, offset_of!(Head, features.shader_int64)),
        ] {
            assert_eq!(feature.structure().s_type, s_type.as_raw());
            assert_eq!(size_of::<vk::BaseOutStructure>() + 4 * feature.member, offset, "{}", feature.name());
        }
    }

    #[test]
    fn an_extension_comes_with_those_dependencies_that_the_version_lacks() {
        let query = Enable::Feature(feature!(rayQuery));
        let needed = |minor, lists: &dyn Fn(&CStr) -> bool| Platform { minor, lists }.extensions_for(query);
        let on_new = [c"VK_KHR_deferred_host_operations", c"VK_KHR_acceleration_structure", c"VK_KHR_ray_query"];
        assert_eq!(needed(2, &|_| true).unwrap(), on_new);
        assert!(needed(1, &|_| true).unwrap().contains(&c"VK_KHR_shader_float_controls"));
        assert_eq!(needed(3, &|name| name != on_new[0]), None);
    }
}
