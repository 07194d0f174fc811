//! What a device has, by the names that scripts ask for it by.

use std::ffi::CString;

use ash::vk;
use pipeline::STAGES;

use super::floats;
use crate::driver::Gpu;
use crate::driver::amber::SUBGROUP_OPERATIONS;
use crate::driver::registry::{self, Enable, Feature};

impl Gpu {
    /// What we have no name for counts as lacking, since nothing shows that the device has it.
    pub(crate) fn lacks(&self, name: &str) -> bool {
        match name.rsplit_once('.').unwrap_or(("", name)) {
            _ if name.starts_with("VK_") => !self.has_any_extension(name),
            ("SubgroupSupportedOperations", operation) => {
                let bit = SUBGROUP_OPERATIONS.iter().position(|each| *each == operation);
                bit.is_none_or(|bit| !self.offers(Enable::Subgroups(1 << bit)))
            }
            ("SubgroupSupportedStages", stage) => {
                let has = self.properties::<vk::PhysicalDeviceSubgroupProperties>().supported_stages.as_raw();
                !STAGES.iter().any(|(_, each, bit)| each.replace('_', "").eq_ignore_ascii_case(stage) && has & bit != 0)
            }
            ("FloatControlsProperties", property) => !floats::has(self, property),
            (_, feature) => Feature::named(feature).is_none_or(|feature| !self.offers(Enable::Feature(feature))),
        }
    }

    /// Of the device, of its version of Vulkan, or of the instance.
    fn has_any_extension(&self, name: &str) -> bool {
        let Ok(name) = CString::new(name) else { return false };
        // SAFETY: the loader is live.
        let of_instance = || unsafe { self.instance.loader.enumerate_instance_extension_properties(None) };
        self.has_extension(&name)
            || registry::is_core(&name, self.minor)
            || of_instance().unwrap_or_default().iter().any(|each| each.extension_name_as_c_str() == Ok(&name))
    }
}
