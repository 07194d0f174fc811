//! The messages between a runner and the driver's process, as JSON.

use std::borrow::Cow;
use std::fmt;

use pipeline::{Inputs, Place};
use serde::{Deserialize, Serialize};

/// Follows what a driver has printed for a shader that it has finished, since the answer may overtake that.
pub(crate) const END_OF_PRINTING: char = '\0';

#[derive(Serialize, Deserialize)]
pub(crate) enum Request<'a> {
    ListDevices,
    /// Picks the device for the requests that follow.
    Open(Option<String>),
    Execute {
        words: Cow<'a, [u32]>,
        work: Work<'a>,
    },
}

/// How far to go with a shader.
#[derive(Serialize, Deserialize)]
pub(crate) enum Work<'a> {
    Compile,
    Rehearse,
    Run(Cow<'a, Inputs>),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Answer {
    Devices(Vec<DeviceInfo>),
    Outputs(Vec<(Place, Vec<u32>)>),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Failure {
    /// There is no loader, driver or matching device.
    Unavailable(String),
    Unsupported(String),
    /// The driver would not build the pipeline.
    Rejected(String),
    DeviceLost,
    /// Anything else, which is not the shader's doing.
    Runner(String),
}

pub(crate) type Response = Result<Answer, Failure>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceInfo {
    /// Its place in the loader's list, from 0.
    pub index: usize,
    pub name: String,
    /// The driver's name and version, such as `llvmpipe Mesa 26.2.3 (LLVM 23.1.1)`.
    pub driver: String,
    /// The driver's name alone, such as `radv` or `llvmpipe`. Empty if it does not tell.
    pub driver_name: String,
    /// Whether shaders run on the host's processor.
    pub is_cpu: bool,
    /// The version of Vulkan, such as `1.4.354`.
    pub api_version: String,
    /// Optional capabilities and extensions of SPIR-V that it takes in a compute shader, and its newest version, as `spv1.6`.
    pub spirv_features: Vec<String>,
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}; {}; Vulkan {}", self.index, self.name, self.driver, self.api_version)
    }
}
