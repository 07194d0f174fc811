//! Everything that calls Vulkan, or sets up the same pipeline for another program.
//!
//! Invalid use of Vulkan would make a driver's crash our fault. So whatever a device lacks is found out first, and
//! is [`Failure::Unsupported`].

#![allow(unsafe_code)]

#[macro_use]
mod registry;

mod amber;
mod bindings;
mod code;
mod commands;
mod descriptors;
mod device;
mod execute;
mod features;
mod gpu;
mod instance;
mod memory;
mod needs;
mod pipelines;
mod plan;
mod rehearsal;
mod resources;
mod runnable;
mod support;

use ash::vk;

pub use amber::amber_requirements;
pub(crate) use gpu::Gpu;
pub(crate) use instance::Instance;
pub use needs::least_minor_version;

use crate::protocol::Failure;

type Result<T, E = Failure> = std::result::Result<T, E>;

impl From<vk::Result> for Failure {
    fn from(result: vk::Result) -> Failure {
        match result {
            vk::Result::ERROR_DEVICE_LOST => Failure::DeviceLost,
            _ => Failure::Runner(format!("a call gave VK_{result:?}")),
        }
    }
}

impl From<pipeline::StageError> for Failure {
    fn from(error: pipeline::StageError) -> Failure {
        match error {
            pipeline::StageError::Unsupported(feature) => Failure::Unsupported(feature),
            invalid => Failure::Runner(invalid.to_string()),
        }
    }
}

impl From<pipeline::Refusal> for Failure {
    fn from(pipeline::Refusal(feature): pipeline::Refusal) -> Failure {
        Failure::Unsupported(feature)
    }
}

/// Rust's own handler would turn a driver's stack overflow into an abort with Rust's message, as if it were ours.
pub(crate) fn leave_faults_unhandled() {
    #[cfg(unix)]
    for signal in [libc::SIGSEGV, libc::SIGBUS] {
        // SAFETY: the default action runs none of our code.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

fn unsupported<T>(feature: impl ToString) -> Result<T> {
    Err(Failure::Unsupported(feature.to_string()))
}

/// Checks an amount against the device's limit of that `name`.
fn within(name: impl std::fmt::Display, needed: impl Into<u64>, limit: u32) -> Result<()> {
    match needed.into() {
        needed if needed > limit.into() => unsupported(format!("{name} of {needed}; the device's is {limit}")),
        _ => Ok(()),
    }
}
