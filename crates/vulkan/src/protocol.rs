//! The messages between a runner and the driver's process: JSON, and then any long runs of words as they are.

use std::borrow::Cow;
use std::fmt;

use pipeline::{Inputs, Place, Scene, Selection};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Follows what a driver has printed for a shader that it has finished, since the answer may overtake that.
pub(crate) const END_OF_PRINTING: char = '\0';

#[derive(Serialize, Deserialize)]
pub(crate) enum Request<'a> {
    ListDevices,
    /// Picks the device for the requests that follow.
    Open(Option<String>),
    /// Asks for the first of these names that the device lacks.
    Lacks(Cow<'a, [String]>),
    /// The module's words follow.
    Execute(Cow<'a, Selection>, Work<'a>),
}

/// How far to go with a shader.
#[derive(Serialize, Deserialize)]
pub(crate) enum Work<'a> {
    Compile(Option<Scene>),
    Rehearse(Option<Scene>),
    Run(Box<Cow<'a, Inputs>>),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Answer {
    Devices(Vec<DeviceInfo>),
    Lack(Option<String>),
    /// With how many of the words that follow are each one's.
    Outputs(Vec<(Place, usize)>),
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

/// Both processes are on one machine, so words keep its order of bytes.
pub(crate) fn encode<'a>(head: &impl Serialize, runs: impl IntoIterator<Item = &'a [u32]>) -> Vec<u8> {
    let mut message = serde_json::to_vec(head).expect("plain data");
    runs.into_iter().for_each(|words| message.extend_from_slice(bytemuck::cast_slice(words)));
    message
}

/// The head of a message, and the bytes of the words that follow.
pub(crate) fn decode<T: DeserializeOwned>(message: &[u8]) -> Result<(T, &[u8]), String> {
    let mut values = serde_json::Deserializer::from_slice(message).into_iter();
    let head = values.next().ok_or("a message is empty")?.map_err(|error| error.to_string())?;
    Ok((head, &message[values.byte_offset()..]))
}

/// The whole words of some bytes, which need not be aligned.
pub(crate) fn words(bytes: &[u8]) -> Vec<u32> {
    let mut words = vec![0; bytes.len() / 4];
    bytemuck::cast_slice_mut(&mut words).copy_from_slice(&bytes[..bytes.len() / 4 * 4]);
    words
}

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
