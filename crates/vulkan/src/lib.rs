//! Builds the pipelines of a [`pipeline::Scene`] on a Vulkan driver, and carries out its commands. A case of one shader
//! is lowered to a scene first.
//!
//! A failure that it reports is the driver's own, provided that the modules are valid and have no undefined behaviour:
//! what the device lacks or Vulkan forbids is [`Outcome::Unsupported`] and never reaches the driver, and a fault of
//! this crate is an [`Error`]. Any device with Vulkan 1.1 will do. The loader is opened at run time, so all else works
//! without one.
//!
//! The driver lives in a child process, which calls [`serve`]. A [`Runner`] talks to it, and restarts it as needed.
//! That contains a crash or a hang of the driver, but not a reset of the GPU, which may take a desktop with it.

mod driver;
mod outcome;
mod protocol;
mod runner;
mod server;

pub use driver::{amber_requirements, least_minor_version};
pub use outcome::Outcome;
pub use protocol::DeviceInfo;
pub use runner::{Error, Runner, Subject};
pub use server::serve;

/// The environment variable that names the Vulkan loader's file, if the system's is not wanted.
pub const LOADER_VARIABLE: &str = "SPIRV_MORPH_VULKAN_LOADER";
