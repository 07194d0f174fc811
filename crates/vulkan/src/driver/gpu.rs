//! A physical device, and the logical ones that are kept for it.

use std::ffi::{CStr, CString};

use ash::vk;

use super::device::Device;
use super::features::Enabled;
use super::instance::API_VERSION;
use super::{Instance, Result};
use crate::protocol::DeviceInfo;

/// How many logical devices are kept, each for one set of features.
const KEPT_DEVICES: usize = 8;

pub(crate) struct Gpu {
    pub(crate) info: DeviceInfo,
    pub(super) instance: &'static Instance,
    pub(super) handle: vk::PhysicalDevice,
    /// The minor version of Vulkan 1: the lower of the device's and the instance's.
    pub(super) minor: u32,
    pub(super) limits: vk::PhysicalDeviceLimits,
    pub(super) is_discrete: bool,
    extensions: Vec<CString>,
    /// The most recently used comes last.
    devices: Vec<Device>,
}

impl Gpu {
    pub(super) fn new(instance: &'static Instance, index: usize, handle: vk::PhysicalDevice) -> Result<Gpu> {
        // SAFETY: the handle came from this instance.
        let (properties, extensions) = unsafe {
            (
                instance.vk.get_physical_device_properties(handle),
                instance.vk.enumerate_device_extension_properties(handle)?,
            )
        };
        let text = |name: Result<&CStr, _>| name.unwrap_or_default().to_string_lossy().into_owned();
        let version = properties.api_version;
        let (major, minor) = (vk::api_version_major(version), vk::api_version_minor(version));
        let mut gpu = Gpu {
            info: DeviceInfo {
                index,
                name: text(properties.device_name_as_c_str()),
                driver: format!("driver version {:#x}", properties.driver_version),
                driver_name: String::new(),
                is_cpu: properties.device_type == vk::PhysicalDeviceType::CPU,
                api_version: format!("{major}.{minor}.{}", vk::api_version_patch(version)),
                spirv_features: Vec::new(),
            },
            instance,
            handle,
            minor: vk::api_version_minor(version.min(API_VERSION)),
            limits: properties.limits,
            is_discrete: properties.device_type == vk::PhysicalDeviceType::DISCRETE_GPU,
            extensions: extensions.iter().flat_map(|each| each.extension_name_as_c_str()).map(CString::from).collect(),
            devices: Vec::new(),
        };
        let can_ask = gpu.minor >= 1 && gpu.has_extension(ash::khr::driver_properties::NAME);
        if can_ask || gpu.minor >= 2 {
            let driver: vk::PhysicalDeviceDriverProperties = gpu.properties();
            gpu.info.driver_name = text(driver.driver_name_as_c_str());
            let release = Some(text(driver.driver_info_as_c_str())).filter(|release| !release.is_empty());
            gpu.info.driver = format!("{} {}", gpu.info.driver_name, release.as_ref().unwrap_or(&gpu.info.driver));
        }
        if gpu.minor >= 1 {
            gpu.info.spirv_features = super::support::offered(&gpu);
        }
        Ok(gpu)
    }

    pub(super) fn has_extension(&self, name: &CStr) -> bool {
        self.extensions.iter().any(|extension| **extension == *name)
    }

    /// The caller has checked that the device knows this structure.
    pub(super) fn properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut part = T::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut part);
        // SAFETY: the chain is two live structures.
        unsafe { self.instance.vk.get_physical_device_properties2(self.handle, &mut all) };
        part
    }

    pub(super) fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: the handle came from this instance.
        unsafe { self.instance.vk.get_physical_device_format_properties(self.handle, format) }
    }

    /// Makes [`Gpu::device`] one with just these features and extensions.
    pub(super) fn enable(&mut self, enabled: Enabled) -> Result<()> {
        let device = match self.devices.iter().position(|device| device.enabled == enabled) {
            Some(index) => self.devices.remove(index),
            None => Device::new(self, enabled)?,
        };
        if self.devices.len() == KEPT_DEVICES {
            self.devices.remove(0);
        }
        self.devices.push(device);
        Ok(())
    }

    pub(super) fn device(&self) -> &Device {
        self.devices.last().expect("`enable` comes first")
    }
}
