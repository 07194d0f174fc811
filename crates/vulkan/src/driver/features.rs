//! Which of the optional parts of Vulkan a device has, and the set of them that is switched on.
//!
//! Robust buffer access is never among them. The interpreter counts an access out of bounds as undefined behaviour, so
//! no run that is judged needs it.

use std::collections::BTreeSet;
use std::ffi::CStr;

use ash::vk;

use super::needs::Need;
use super::registry::{Enable, Feature, Platform};
use super::{Gpu, Result, unsupported};

const SHADING_RATES: &[Enable] = &[
    Enable::Feature(feature!(pipelineFragmentShadingRate)),
    Enable::Feature(feature!(primitiveFragmentShadingRate)),
    Enable::Feature(feature!(attachmentFragmentShadingRate)),
];

/// No device may have the first enabled beside one of the others.
const EXCLUSIVE: [(Enable, &[Enable]); 3] = [
    (
        Enable::Extension(ash::ext::buffer_device_address::NAME),
        &[Enable::Extension(ash::khr::buffer_device_address::NAME), Enable::Feature(feature!(bufferDeviceAddress))],
    ),
    (Enable::Feature(feature!(shadingRateImage)), SHADING_RATES),
    (Enable::Feature(feature!(fragmentDensityMap)), SHADING_RATES),
];

/// What a logical device is made with. The physical one has all of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Enabled {
    features: BTreeSet<Feature>,
    pub extensions: BTreeSet<&'static CStr>,
}

impl Enabled {
    pub(super) fn meeting(gpu: &Gpu, needs: &[Need]) -> Result<Enabled> {
        let mut enabled = Enabled::default();
        for need in needs {
            if !need.ways.iter().any(|&way| enabled.add(gpu, way)) && !need.is_optional {
                return unsupported(need);
            }
        }
        // Vulkan demands that this be enabled wherever it is offered. Without its features, some of the core is missing.
        if enabled.add(gpu, Enable::Extension(ash::khr::portability_subset::NAME)) {
            feature!(mutableComparisonSamplers).siblings().for_each(|each| _ = enabled.add(gpu, Enable::Feature(each)));
        }
        // From Vulkan 1.2 on, this extension must come with the features that replaced it.
        if enabled.extensions.contains(ash::ext::shader_viewport_index_layer::NAME) && gpu.minor >= 2 {
            for feature in [feature!(shaderOutputLayer), feature!(shaderOutputViewportIndex)].map(Enable::Feature) {
                if !enabled.add(gpu, feature) {
                    return unsupported(feature);
                }
            }
        }
        let has = |way: Enable| match way {
            Enable::Feature(feature) => enabled.features.contains(&feature.placed(gpu.minor)),
            Enable::Extension(name) => enabled.extensions.contains(name),
            _ => false,
        };
        for (one, others) in EXCLUSIVE {
            if let Some(other) = others.iter().find(|&&other| has(one) && has(other)) {
                return unsupported(format!("{one} together with {other}"));
            }
        }
        Ok(enabled)
    }

    /// Says whether the device has it.
    fn add(&mut self, gpu: &Gpu, wanted: Enable) -> bool {
        let Some(extensions) = gpu.extensions_for(wanted) else { return false };
        self.extensions.extend(extensions);
        if let Enable::Feature(feature) = wanted {
            self.features.insert(feature.placed(gpu.minor));
        }
        true
    }

    pub(super) fn chain(&self) -> Chain {
        let mut chain = Chain::default();
        self.features.iter().for_each(|&feature| *chain.flag(feature) = vk::TRUE);
        chain
    }
}

impl Gpu {
    pub(super) fn offers(&self, wanted: Enable) -> bool {
        self.extensions_for(wanted).is_some()
    }

    /// The extensions to enable for `wanted`, if the device has it.
    fn extensions_for(&self, wanted: Enable) -> Option<Vec<&'static CStr>> {
        let extensions =
            Platform { minor: self.minor, lists: &|name| self.has_extension(name) }.extensions_for(wanted)?;
        let is_supported = match wanted {
            Enable::Version(_) | Enable::Extension(_) => true,
            Enable::Subgroups(bits) => {
                self.properties::<vk::PhysicalDeviceSubgroupProperties>().supported_operations.as_raw() & bits == bits
            }
            Enable::Feature(feature) => {
                let (mut chain, feature) = (Chain::default(), feature.placed(self.minor));
                *chain.flag(feature) = vk::FALSE;
                // SAFETY: the device knows each structure of the chain, since it has a source of it.
                unsafe { self.instance.vk.get_physical_device_features2(self.handle, &mut *chain.link()) };
                *chain.flag(feature) == vk::TRUE
            }
        };
        is_supported.then_some(extensions)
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
    fn flag(&mut self, feature: Feature) -> &mut vk::Bool32 {
        let offset = |member| size_of::<vk::BaseOutStructure>() + member * size_of::<vk::Bool32>();
        let s_type = vk::StructureType::from_raw(feature.structure().s_type);
        let index = self.0.iter().position(|(each, _)| *each == s_type).unwrap_or_else(|| {
            self.0.push((s_type, vec![0; offset(feature.structure().members.len()).div_ceil(8)]));
            self.0.len() - 1
        });
        // SAFETY: the member is one of those that the memory has room for, and `u64` is aligned enough.
        unsafe { &mut *self.0[index].1.as_mut_ptr().byte_add(offset(feature.member)).cast() }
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
