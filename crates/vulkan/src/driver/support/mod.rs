//! Whether a stage is within a device's properties and limits, and what shaders may use on it.

mod descriptors;
mod floats;
mod limits;
mod matrices;
mod meshes;
mod named;
mod subgroups;

use ash::vk;
use ir::Version;
use ir::grammar::{OperandKind, implied_capabilities};
use pipeline::Interface;
use spirv::{BuiltIn, Capability, ExecutionMode};

use super::code::Code;
use super::needs::{Need, least_minor_version};
use super::registry::{self, Enable, Feature};
use super::{Gpu, Result, unsupported};

pub(super) use descriptors::check_descriptors;
pub(super) use floats::float_properties;
pub(super) use meshes::check_mesh_workgroups;

/// The device meets the stage's [needs](super::needs), and so knows the structures that are asked for here.
pub(super) fn check(gpu: &Gpu, code: &Code) -> Result<()> {
    let interface = code.stage.interface();
    let minor = least_minor_version(interface.version);
    if gpu.minor < minor {
        return unsupported(format!("SPIR-V {}, which needs Vulkan 1.{minor}", interface.version));
    }
    limits::check(gpu, code)?;
    meshes::check(gpu, interface)?;
    floats::check(gpu, code)?;
    subgroups::check(gpu, code)?;
    matrices::check(gpu, code)?;
    check_portability(gpu, interface)?;
    if interface.built_in_inputs.contains(&BuiltIn::FullyCoveredEXT) {
        let has: vk::PhysicalDeviceConservativeRasterizationPropertiesEXT = gpu.properties();
        let follows_depth = interface.modes.contains(&ExecutionMode::PostDepthCoverage);
        if has.fully_covered_fragment_shader_input_variable == vk::FALSE
            || (follows_depth && has.conservative_rasterization_post_depth_coverage == vk::FALSE)
        {
            return unsupported("this use of the built-in FullyCoveredEXT");
        }
    }
    Ok(())
}

/// The capabilities, extensions and newest version of SPIR-V that the device takes.
pub(super) fn offered(gpu: &Gpu) -> Vec<String> {
    let is_met = |need: Result<Need>| need.is_ok_and(|need| need.ways.iter().any(|&way| gpu.offers(way)));
    let has = |number| is_met(Need::of_capability(number));
    let capabilities = registry::capabilities().filter_map(|name| OperandKind::Capability.enumerant_named(name));
    let capabilities =
        capabilities.filter(|it| has(it.value()) && implied_capabilities(it.value()).iter().copied().all(has));
    let extensions = registry::spirv_extensions().filter(|name| is_met(Need::of_extension(name)));
    let mut names = Vec::from_iter(capabilities.map(|entry| entry.name()).chain(extensions).map(String::from));
    let newest = match gpu.minor {
        ..=1 => Version::V1_3,
        2 => Version::V1_5,
        _ => Version::V1_6,
    };
    names.push(format!("spv{newest}"));
    names
}

/// A device of the portability subset may lack these parts of the core.
fn check_portability(gpu: &Gpu, interface: &Interface) -> Result<()> {
    let interpolates = interface.capabilities.contains(&Capability::InterpolationFunction);
    let parts = [
        (interpolates, feature!(shaderSampleRateInterpolationFunctions)),
        (interface.modes.contains(&ExecutionMode::Isolines), feature!(tessellationIsolines)),
        (interface.modes.contains(&ExecutionMode::PointMode), feature!(tessellationPointMode)),
    ];
    parts.into_iter().filter(|(is_used, _)| *is_used).try_for_each(|(_, part)| gpu.check_portable(part))
}

impl Gpu {
    /// Fails if the device is of the portability subset, and lacks that feature of it.
    pub(super) fn check_portable(&self, part: Feature) -> Result<()> {
        match self.has_extension(ash::khr::portability_subset::NAME) && !self.offers(Enable::Feature(part)) {
            true => unsupported(Enable::Feature(part)),
            false => Ok(()),
        }
    }
}
