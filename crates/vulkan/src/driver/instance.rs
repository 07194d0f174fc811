//! The loader, and the physical devices that it finds.

use std::ffi::{CStr, CString, c_void};
use std::sync::OnceLock;

use ash::ext::debug_utils;
use ash::vk;

use super::Result;
use super::device::Device;
use super::features::Enabled;
use crate::LOADER_VARIABLE;
use crate::protocol::{DeviceInfo, Failure};

/// The newest version that the runner asks for. What later ones add, it takes as extensions.
const API_VERSION: u32 = vk::API_VERSION_1_3;
/// How many logical devices are kept, each for one set of features.
const KEPT_DEVICES: usize = 8;

/// It lives as long as the process.
pub(crate) struct Instance {
    pub(super) loader: ash::Entry,
    pub(super) vk: ash::Instance,
}

impl Instance {
    pub(crate) fn get() -> Result<&'static Instance> {
        static INSTANCE: OnceLock<Result<Instance, String>> = OnceLock::new();
        INSTANCE.get_or_init(Instance::new).as_ref().map_err(|why| Failure::Unavailable(why.clone()))
    }

    fn new() -> Result<Instance, String> {
        // SAFETY: loading runs the library's initialisers, which is what this process is for.
        let loader = unsafe {
            match std::env::var_os(LOADER_VARIABLE).filter(|path| !path.is_empty()) {
                Some(path) => ash::Entry::load_from(path),
                None => ash::Entry::load(),
            }
        };
        let loader = loader.map_err(|error| {
            format!("there is no Vulkan loader ({error}); install one, or set {LOADER_VARIABLE} to its path")
        })?;
        // SAFETY: every pointer in `info` outlives the calls.
        let vk = unsafe {
            // A driver that is not fully conformant, such as MoltenVK, is listed only on request.
            let portability = ash::khr::portability_enumeration::NAME;
            let offered = loader.enumerate_instance_extension_properties(None).unwrap_or_default();
            let application = vk::ApplicationInfo::default().application_name(c"spirv-morph").api_version(API_VERSION);
            // The loader itself offers the first, whatever the driver.
            let (mut extensions, mut info) = (vec![debug_utils::NAME.as_ptr()], vk::InstanceCreateInfo::default());
            if offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(portability)) {
                extensions.push(portability.as_ptr());
                info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
            }
            loader.create_instance(&info.enabled_extension_names(&extensions).application_info(&application), None)
        };
        let vk = vk.map_err(|error| format!("the loader found no usable driver (VK_{error:?}); {NO_DRIVER_ADVICE}"))?;
        let errors = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::GENERAL)
            .pfn_user_callback(Some(print_error));
        // SAFETY: the instance has the extension, and the messenger lives as long as it does.
        unsafe { debug_utils::Instance::new(&loader, &vk).create_debug_utils_messenger(&errors, None) }
            .map_err(|error| format!("the loader gave no debug messenger (VK_{error:?})"))?;
        Ok(Instance { loader, vk })
    }

    pub(crate) fn gpus(&'static self) -> Result<Vec<Gpu>> {
        // SAFETY: the instance is live.
        let handles = unsafe { self.vk.enumerate_physical_devices() }.unwrap_or_default();
        if handles.is_empty() {
            return Err(Failure::Unavailable(format!("no driver has a device; {NO_DRIVER_ADVICE}")));
        }
        handles.into_iter().enumerate().map(|(index, handle)| Gpu::new(self, index, handle)).collect()
    }

    pub(crate) fn choose(&'static self, choice: Option<&str>) -> Result<Gpu> {
        let mut gpus = self.gpus()?;
        let index = match choice.map(|choice| (choice.to_lowercase(), choice.parse::<usize>())) {
            None => Some(gpus.iter().position(|gpu| gpu.is_discrete).unwrap_or(0)),
            Some((_, Ok(index))) => Some(index).filter(|index| *index < gpus.len()),
            Some((part, Err(_))) => gpus.iter().position(|gpu| {
                [&gpu.info.name, &gpu.info.driver].iter().any(|name| name.to_lowercase().contains(&part))
            }),
        };
        let Some(index) = index else {
            let list: String = gpus.iter().map(|gpu| format!("\n  {}", gpu.info)).collect();
            let choice = choice.unwrap_or_default();
            return Err(Failure::Unavailable(format!("no device matches {choice:?}; the devices are:{list}")));
        };
        match gpus.swap_remove(index) {
            gpu if gpu.minor >= 1 => Ok(gpu),
            gpu => Err(Failure::Unavailable(format!("{} is older than Vulkan 1.1", gpu.info.name))),
        }
    }
}

/// Mesa says why it rejects a module only to a messenger.
unsafe extern "system" fn print_error(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes a valid structure, whose message is a C string.
    if let Some(message) = unsafe { (*data).message_as_c_str() } {
        eprintln!("error: {}", message.to_string_lossy().split_whitespace().collect::<Vec<_>>().join(" "));
    }
    vk::FALSE
}

const NO_DRIVER_ADVICE: &str = "install one, such as Mesa's lavapipe, or set VK_DRIVER_FILES to its manifest";

/// A physical device.
pub(crate) struct Gpu {
    pub(crate) info: DeviceInfo,
    pub(super) instance: &'static Instance,
    pub(super) handle: vk::PhysicalDevice,
    /// The minor version of Vulkan 1: the lower of the device's and the instance's.
    pub(super) minor: u32,
    pub(super) limits: vk::PhysicalDeviceLimits,
    is_discrete: bool,
    extensions: Vec<CString>,
    /// The most recently used comes last.
    devices: Vec<Device>,
}

impl Gpu {
    fn new(instance: &'static Instance, index: usize, handle: vk::PhysicalDevice) -> Result<Gpu> {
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
