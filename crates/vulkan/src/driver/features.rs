//! Optional parts of Vulkan, as data that can be listed, queried and switched on.

use std::ffi::CStr;
use std::fmt;

use ash::vk;

use super::Gpu;

/// What brings a feature: an extension, or from some version on the core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Source {
    pub(super) extension: Option<&'static CStr>,
    pub(super) core_version: u32,
}

/// A `VkBool32` in a structure of features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Flag {
    pub(super) structure: vk::StructureType,
    pub(super) structure_size: usize,
    pub(super) offset: usize,
    /// In `snake_case`.
    pub(super) name: &'static str,
}

/// With no flag, the extension itself is the feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Feature {
    pub(super) flag: Option<Flag>,
    pub(super) source: Source,
}

/// `feature!(field)` is in `VkPhysicalDeviceFeatures`; any other is `feature!(source, Structure.field)`.
macro_rules! feature {
    ($field:ident) => {
        feature!(@ $crate::driver::features::Source::CORE, PhysicalDeviceFeatures2, $field, features.$field)
    };
    ($source:expr, $structure:ident . $field:ident) => {
        feature!(@ $source, $structure, $field, $field)
    };
    (@ $source:expr, $structure:ident, $field:ident, $($path:tt)+) => {
        $crate::driver::features::Feature {
            source: $source,
            flag: Some($crate::driver::features::Flag {
                structure: <ash::vk::$structure as ash::vk::TaggedStructure>::STRUCTURE_TYPE,
                structure_size: size_of::<ash::vk::$structure>(),
                offset: std::mem::offset_of!(ash::vk::$structure, $($path)+),
                name: stringify!($field),
            }),
        }
    };
}

impl Source {
    /// Vulkan 1.1, the oldest version that the runner takes.
    pub(super) const CORE: Source = Source { extension: None, core_version: vk::API_VERSION_1_1 };

    pub(super) const fn extension(name: &'static CStr) -> Source {
        Source { extension: Some(name), core_version: u32::MAX }
    }

    /// An extension that became part of Vulkan 1.`minor`.
    pub(super) const fn promoted(name: &'static CStr, minor: u32) -> Source {
        Source { extension: Some(name), core_version: vk::make_api_version(0, 1, minor, 0) }
    }

    pub(super) fn is_offered_by(self, gpu: &Gpu) -> bool {
        gpu.api_version >= self.core_version || self.extension.is_some_and(|name| gpu.has_extension(name))
    }

    pub(super) fn extension_to_enable(self, gpu: &Gpu) -> Option<&'static CStr> {
        self.extension.filter(|_| gpu.api_version < self.core_version)
    }
}

impl From<Source> for Feature {
    fn from(source: Source) -> Feature {
        Feature { flag: None, source }
    }
}

impl Feature {
    pub(super) fn is_offered_by(&self, gpu: &Gpu) -> bool {
        let is_set = |flag: Flag| {
            let mut chain = Chain::default();
            *chain.flag(flag) = vk::FALSE;
            // SAFETY: the device knows each structure of the chain, since it has the source.
            unsafe { gpu.instance.vk.get_physical_device_features2(gpu.handle, &mut *chain.link()) };
            *chain.flag(flag) == vk::TRUE
        };
        self.source.is_offered_by(gpu) && self.flag.is_none_or(is_set)
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.flag {
            Some(flag) => write!(f, "the feature {flag}"),
            None => write!(f, "the extension {}", self.source.extension.unwrap_or_default().to_string_lossy()),
        }
    }
}

/// As the specification spells it.
impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut words = self.name.split('_');
        f.write_str(words.next().unwrap_or_default())?;
        words.try_for_each(|word| write!(f, "{}{}", word[..1].to_uppercase(), &word[1..]))
    }
}

/// Structures of features as raw memory, with every flag off at first. `VkPhysicalDeviceFeatures2` leads.
pub(super) struct Chain(Vec<(vk::StructureType, Vec<u64>)>);

impl Default for Chain {
    fn default() -> Chain {
        let head = vec![0; size_of::<vk::PhysicalDeviceFeatures2>().div_ceil(8)];
        Chain(vec![(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2, head)])
    }
}

impl Chain {
    pub(super) fn flag(&mut self, flag: Flag) -> &mut vk::Bool32 {
        let index = self.0.iter().position(|(structure, _)| *structure == flag.structure).unwrap_or_else(|| {
            self.0.push((flag.structure, vec![0; flag.structure_size.div_ceil(8)]));
            self.0.len() - 1
        });
        // SAFETY: `feature!` took the size and the offset from the structure's type, and `u64` is aligned enough.
        unsafe { &mut *self.0[index].1.as_mut_ptr().byte_add(flag.offset).cast() }
    }

    /// The head of the linked structures, valid until the chain is next used.
    pub(super) fn link(&mut self) -> *mut vk::PhysicalDeviceFeatures2<'_> {
        let mut next = std::ptr::null_mut::<vk::BaseOutStructure>();
        for (structure, memory) in self.0.iter_mut().rev() {
            let header = memory.as_mut_ptr().cast::<vk::BaseOutStructure>();
            // SAFETY: every Vulkan structure starts with these two fields.
            unsafe { ((*header).s_type, (*header).p_next) = (*structure, next) };
            next = header;
        }
        next.cast()
    }
}
