//! What a shader runs on. The interpreter and the Vulkan runner both do exactly what these comments say.
//!
//! **Compute.** One dispatch of [`Inputs::dispatch`] workgroups.
//!
//! **Fragment.** One triangle, with corners (-1, -1), (3, -1) and (-1, 3) at z = 0 and w = 1, covers the
//! single-sampled [`Inputs::framebuffer`]. So `FragCoord` is (x + 0.5, y + 0.5, 0, 1) with y counting from the top,
//! `FrontFacing` is true, `SamplePosition` is (0.5, 0.5), `SampleMask` is 1, and `SampleId`, `PrimitiveId`, `Layer`,
//! `ViewportIndex` and `ViewIndex` are 0. `PointCoord` and the clip and cull distances are undefined. Other inputs
//! come from [`StageInput`]. The targets are [`Interface::colour_targets`] and, if [`Interface::replaces_depth`], a
//! 32-bit float depth target that is cleared to zero and always passes; a depth outside 0 to 1 is undefined. A
//! discarded fragment, or one that clears bit 0 of `SampleMask`, leaves every target as it was.
//!
//! **Vertex.** One instance of [`Inputs::vertices`] vertices. `VertexIndex` counts from 0, and the other built-in
//! inputs are 0.
//!
//! **Task and mesh.** One draw of [`Inputs::dispatch`] workgroups.
//!
//! Buffers are bound whole, so the number of their words sets the length of a runtime array. Robust access is off.
//! Memory that only addresses reach is an output too. With an [`Inputs::scene`], that alone says what is run, and
//! nothing is made up.

mod addressed;
mod complete;
pub(crate) mod fit;
mod made_up;
mod made_up_memory;
mod wide;

use serde::{Deserialize, Serialize};

#[cfg(doc)]
use crate::interface::Interface;
use crate::interface::{Format, Slot, StageComponent};
use crate::{EntryPoint, Number, Scene, Selection, Specialised, Stage, Subgroups};

pub use addressed::{Holder, Memory, Pointer};
pub use complete::KnownUniform;
pub use wide::{MadeUpScalar, Sign};

/// The most words in all buffers and images together: 64 MiB.
pub const MAX_WORDS: u64 = 1 << 24;
/// The most workgroups in one dimension, which every Vulkan device takes.
pub(crate) const MAX_DISPATCH: u32 = 65_535;
/// The longest side of a framebuffer or image, which every Vulkan device takes for a 2D image.
pub(crate) const MAX_EXTENT: u32 = 4096;
pub const MAX_VERTICES: u32 = 65_536;
const MAX_MEMORIES: usize = 4096;
const MAX_POINTERS: usize = 16_384;

/// The content of an inputs file. [`Inputs::completed`] makes up whatever is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with keys such as \"dispatch\" and \"buffers\"")]
pub struct Inputs {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dispatch: Option<[u32; 3]>,
    /// Width and height.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub framebuffer: Option<[u32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vertices: Option<u32>,
    pub buffers: Vec<Buffer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub push_constants: Vec<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub samplers: Vec<Sampler>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stage_inputs: Vec<StageInput>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub memory: Vec<Memory>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pointers: Vec<Pointer>,
    /// These three are a [`Selection`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry_point: Option<EntryPoint>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub specialisation: Vec<Specialised>,
    #[serde(skip_serializing_if = "Subgroups::is_any")]
    pub subgroups: Subgroups,
    /// In place of all the rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scene: Option<Scene>,
}

/// Names the key or the binding at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InputsError(pub(crate) String);

impl Inputs {
    pub fn from_json(bytes: &[u8]) -> Result<Inputs, InputsError> {
        // Serde would take an array as the fields in order.
        if !bytes.trim_ascii_start().starts_with(b"{") {
            return Err(InputsError("expected a JSON object with keys such as \"dispatch\" and \"buffers\"".into()));
        }
        let mut json = serde_json::Deserializer::from_slice(bytes);
        let inputs: Inputs = serde_path_to_error::deserialize(&mut json).map_err(|e| InputsError(e.to_string()))?;
        json.end().map_err(|error| InputsError(error.to_string()))?;
        inputs.check_limits()?;
        Ok(inputs)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("inputs are plain data")
    }

    pub fn of_scene(scene: Scene) -> Inputs {
        Inputs { scene: Some(scene), ..Inputs::default() }
    }

    /// How the shader under test is taken: in a scene, by the first pipeline that has it.
    pub fn selection(&self) -> Selection {
        self.scene.as_ref().and_then(Scene::subject_selection).cloned().unwrap_or_else(|| Selection {
            entry_point: self.entry_point.clone(),
            specialisation: self.specialisation.clone(),
            subgroups: self.subgroups,
        })
    }

    /// The stage's module, taken as these inputs say.
    pub fn select(&self, stage: &Stage) -> Result<Stage, InputsError> {
        stage
            .selected(&self.selection())
            .map_err(|why| InputsError(format!("with this entry point and specialisation: {why}")))
    }

    pub fn buffer(&self, slot: Slot) -> Option<&Buffer> {
        self.buffers.iter().find(|buffer| buffer.slot() == slot)
    }

    pub fn image(&self, slot: Slot) -> Option<&Image> {
        self.images.iter().find(|image| image.slot() == slot)
    }

    pub fn sampler(&self, slot: Slot) -> Option<&Sampler> {
        self.samplers.iter().find(|sampler| sampler.slot() == slot)
    }

    pub fn stage_input(&self, location: u32) -> Option<&StageInput> {
        self.stage_inputs.iter().find(|input| input.location == location)
    }
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

/// A uniform or storage buffer. Words are little-endian.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Buffer {
    pub set: u32,
    pub binding: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub element: u32,
    pub words: Vec<u32>,
}

/// An image, texel buffer or input attachment. It has one mip level, so the level of detail never picks a texel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Image {
    pub set: u32,
    pub binding: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub element: u32,
    /// Width, height, and the depth or the number of layers. A cube takes six layers: +X, -X, +Y, -Y, +Z, -Z. What
    /// the type has no use for is 1.
    pub size: [u32; 3],
    /// In place of the one that the interface gives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    /// One for each channel of the format, texel by texel, row by row, layer by layer.
    pub words: Vec<u32>,
}

/// A sampler with normalised coordinates, no anisotropy, no bias, and the level of detail clamped to 0. If it
/// compares depth, the result is 1 where the reference is less than or equal to the texel, else 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sampler {
    pub set: u32,
    pub binding: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub element: u32,
    #[serde(default)]
    pub filter: Filter,
    #[serde(default)]
    pub address: Address,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    #[default]
    Nearest,
    Linear,
}

/// What a coordinate outside the image means, on every axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Address {
    #[default]
    ClampToEdge,
    Repeat,
}

/// The four components of one input location.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StageInput {
    pub location: u32,
    /// A 16-bit scalar is the low half of its word, and a 64-bit one is two words, the low one first.
    pub words: [u32; 4],
    /// What a 32-bit float that is not `Flat` gains from one pixel, or one vertex, to the next.
    #[serde(default)]
    pub step_x: [f32; 4],
    /// What it gains from one row of pixels to the next.
    #[serde(default)]
    pub step_y: [f32; 4],
}

impl StageInput {
    /// The bits of `input` at a point: `FragCoord.xy` for a fragment, and (`VertexIndex`, 0) for a vertex.
    ///
    /// A driver interpolates the values at the triangle's corners, (0, 0), (2 width, 0) and (0, 2 height). So for a
    /// float that is not `Flat`, its result may be off by rounding errors of the size of those three.
    pub fn value(&self, input: &StageComponent, x: f32, y: f32) -> u64 {
        let component = input.component as usize;
        let word = self.words[component];
        match input.scalar.bits {
            64 => u64::from(word) | u64::from(self.words[component | 1]) << 32,
            32 if input.scalar.number == Number::Float && !input.flat => {
                let gain =
                    f64::from(self.step_x[component]) * f64::from(x) + f64::from(self.step_y[component]) * f64::from(y);
                ((f64::from(f32::from_bits(word)) + gain) as f32).to_bits().into()
            }
            bits => (word & u32::MAX >> (32 - bits)).into(),
        }
    }
}

impl Buffer {
    pub fn slot(&self) -> Slot {
        Slot { set: self.set, binding: self.binding, element: self.element }
    }
}

impl Image {
    pub fn slot(&self) -> Slot {
        Slot { set: self.set, binding: self.binding, element: self.element }
    }
}

impl Sampler {
    pub fn slot(&self) -> Slot {
        Slot { set: self.set, binding: self.binding, element: self.element }
    }
}
