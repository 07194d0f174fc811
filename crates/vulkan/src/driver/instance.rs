//! The loader, and the choice among the physical devices that it finds.

use std::ffi::c_void;
use std::sync::OnceLock;

use ash::ext::debug_utils;
use ash::vk;

use super::{Gpu, Result};
use crate::LOADER_VARIABLE;
use crate::protocol::Failure;

/// The newest version that the runner asks for. What later ones add, it takes as extensions.
pub(super) const API_VERSION: u32 = vk::API_VERSION_1_3;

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
