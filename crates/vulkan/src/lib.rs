//! Builds the pipelines of a [`pipeline::Scene`] on a Vulkan driver, and carries out its commands. A case of one shader
//! is lowered to a scene first.
//!
//! The driver lives in a child process, which calls [`serve`]. A [`Runner`] talks to it, and restarts it as needed.

mod driver;
mod protocol;
mod runner;
mod server;

pub use driver::{amber_requirements, least_minor_version};
pub use protocol::DeviceInfo;
pub use runner::{Error, Outcome, Runner, Subject};
pub use server::serve;

/// The environment variable that names the Vulkan loader's file, if the system's is not wanted.
pub const LOADER_VARIABLE: &str = "SPIRV_MORPH_VULKAN_LOADER";
