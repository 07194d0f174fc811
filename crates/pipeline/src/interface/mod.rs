//! What a shader takes from its pipeline and what it gives back, found by reflection.

mod address_flow;
mod addresses;
mod format;
mod format_names;
mod kind;
mod reflect;
mod usage;
mod variables;

use std::fmt;
use std::sync::Arc;

use ir::{Id, Version};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use spirv::{BuiltIn, Capability, Dim, ExecutionMode, ExecutionModel};

use crate::types::Type;
use crate::{Layout, Number, Refusal, Scalar, Subgroups};
pub(crate) use addresses::Addresses;
pub use format::{Encoding, Format, Order};
pub use kind::DescriptorKind;
pub use variables::{Rate, StageVariable};

/// The most descriptors that a module may declare, counting each element of an array.
pub const MAX_DESCRIPTORS: u32 = 4096;
/// Stage inputs and outputs lie below this location.
pub(crate) const MAX_LOCATIONS: u32 = 128;

/// The interface of a [`Stage`](crate::Stage).
#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    pub version: Version,
    pub stage: ExecutionModel,
    pub entry: Id,
    pub entry_name: String,
    /// What the pipeline asks of a driver.
    pub subgroups: Subgroups,
    pub modes: Vec<ExecutionMode>,
    /// The operands of each of `modes`.
    mode_operands: Vec<Vec<u32>>,
    /// The widths of the floats that `SignedZeroInfNanPreserve` is declared for.
    pub preserved_widths: Vec<u32>,
    /// One in each dimension for a stage that has no workgroups.
    pub workgroup_size: [u32; 3],
    /// How many bytes a driver may give to the `Workgroup` variables in use.
    pub workgroup_bytes: u64,
    /// Whether those are blocks, with an explicit layout.
    pub has_workgroup_blocks: bool,
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<String>,
    /// One for each variable, used or not, in order of set and binding. Several may share a binding: they then
    /// see the same buffer, image or sampler.
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Option<Layout>,
    /// The other layouts that access chains see an untyped variable in.
    pub(crate) views: FxHashMap<Id, Vec<Layout>>,
    pub(crate) addresses: Addresses,
    /// The pointers and images that may come from one with `RelaxedPrecision`.
    pub may_be_relaxed: FxHashSet<Id>,
    /// The entry point's inputs other than built-ins, in order of location and component. Of a variable that has an
    /// element for each vertex or primitive, they are those of one element.
    pub inputs: Vec<StageComponent>,
    pub outputs: Vec<StageComponent>,
    /// The built-ins that the entry point lists, members of blocks included.
    pub built_in_inputs: Vec<BuiltIn>,
    pub built_in_outputs: Vec<BuiltIn>,
    /// The variables that hold all of those, in order of id.
    pub input_variables: Vec<StageVariable>,
    pub output_variables: Vec<StageVariable>,
    /// What a task shader hands to a mesh shader, or what a ray or a call brings to this shader.
    pub payload: Option<Result<Arc<Type>, Refusal>>,
    /// The variable of a task's payload.
    pub payload_variable: Option<Id>,
    /// The std430 sizes of a task payload and of the attributes of a hit.
    pub task_payload_bytes: u64,
    pub hit_attribute_bytes: u64,
}

impl Interface {
    pub fn has_workgroups(&self) -> bool {
        matches!(self.stage, ExecutionModel::GLCompute | ExecutionModel::TaskEXT | ExecutionModel::MeshEXT)
    }

    /// Whether a pipeline must have full subgroups, whose size then divides the width of a workgroup.
    pub fn needs_full_subgroups(&self) -> bool {
        self.subgroups.full || self.capabilities.contains(&Capability::CooperativeMatrixKHR)
    }

    /// The entry point's execution modes with their operands. Some may be there once for each width of float.
    pub fn modes_with_operands(&self) -> impl Iterator<Item = (ExecutionMode, &[u32])> {
        self.modes.iter().copied().zip(self.mode_operands.iter().map(Vec::as_slice))
    }

    /// The number that an execution mode such as `OutputVertices` gives.
    pub fn mode_number(&self, mode: ExecutionMode) -> Option<u32> {
        self.modes_with_operands().find(|(each, _)| *each == mode)?.1.first().copied()
    }

    /// The variables that see a slot.
    pub fn descriptors_at(&self, slot: Slot) -> impl Iterator<Item = &Descriptor> {
        let sees = move |each: &&Descriptor| each.slot(slot.element) == slot;
        self.descriptors.iter().filter(sees).filter(move |each| slot.element < each.array_length.unwrap_or(1))
    }

    /// The type of the image in a slot. Of several variables, the first one in use decides, and an access through
    /// one of another type is undefined.
    pub fn image_at(&self, slot: Slot) -> Option<&ImageType> {
        self.descriptors_at(slot).filter(|each| each.image().is_some()).min_by_key(|each| !each.used)?.image()
    }

    /// Each location of the inputs, with its scalars.
    pub fn inputs_by_location(&self) -> impl Iterator<Item = (u32, &[StageComponent])> {
        by_location(&self.inputs)
    }

    pub fn outputs_by_location(&self) -> impl Iterator<Item = (u32, &[StageComponent])> {
        by_location(&self.outputs)
    }

    /// The colour targets of a fragment shader, in order: one for each location that it has an output at.
    pub fn colour_targets(&self) -> Vec<ColourTarget> {
        let target = |(location, outputs): (u32, &[StageComponent])| ColourTarget {
            location,
            number: outputs[0].scalar.number,
            components: outputs.iter().fold(0, |mask, output| mask | 1 << output.component),
        };
        self.outputs_by_location().map(target).collect()
    }

    /// Whether a fragment shader has a depth target.
    pub fn replaces_depth(&self) -> bool {
        self.modes.contains(&ExecutionMode::DepthReplacing)
    }
}

fn by_location(scalars: &[StageComponent]) -> impl Iterator<Item = (u32, &[StageComponent])> {
    scalars.chunk_by(|a, b| a.location == b.location).map(|scalars| (scalars[0].location, scalars))
}

/// One descriptor: a binding, and an element of it where it is an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
    #[serde(default)]
    pub element: u32,
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "set {}, binding {}", self.set, self.binding)?;
        if self.element != 0 {
            write!(f, ", element {}", self.element)?;
        }
        Ok(())
    }
}

/// A variable that is backed by a descriptor, or by an array of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Descriptor {
    pub variable: Id,
    pub set: u32,
    /// A variable with no `Binding`, which Vulkan cannot use, gets [`Descriptor::UNBOUND`] plus its id.
    pub binding: u32,
    /// `None` if the variable is no array. Arrays of arrays are flattened, and a runtime array has
    /// [`Descriptor::RUNTIME_LENGTH`] elements.
    pub array_length: Option<u32>,
    /// Whether some function mentions the variable.
    pub used: bool,
    /// Whether it reaches a depth comparison (an `OpImage*Dref*` instruction). Such an image has the format
    /// [`Format::DEPTH`] and such a sampler has comparison on, so other samples through that sampler are undefined.
    pub compares_depth: bool,
    /// What a pipeline must know of it, which is known even for some resources that no inputs can describe.
    pub kind: Option<DescriptorKind>,
    pub resource: Resource,
}

impl Descriptor {
    pub const UNBOUND: u32 = 1_000_000_000;
    pub const RUNTIME_LENGTH: u32 = 8;

    pub fn slot(&self, element: u32) -> Slot {
        Slot { set: self.set, binding: self.binding, element }
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        (0..self.array_length.unwrap_or(1)).map(|element| self.slot(element))
    }

    pub fn buffer(&self) -> Option<&Layout> {
        match &self.resource {
            Resource::UniformBuffer(layout) | Resource::StorageBuffer(layout) => Some(layout),
            _ => None,
        }
    }

    pub fn image(&self) -> Option<&ImageType> {
        match &self.resource {
            Resource::Image(image) | Resource::SampledImage(image) => Some(image),
            _ => None,
        }
    }

    pub fn has_sampler(&self) -> bool {
        matches!(self.resource, Resource::Sampler | Resource::SampledImage(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Resource {
    UniformBuffer(Layout),
    StorageBuffer(Layout),
    Image(ImageType),
    /// An image with its sampler.
    SampledImage(ImageType),
    Sampler,
    /// Something that no inputs can describe, by name: an acceleration structure, say.
    Unsupported(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageType {
    pub dim: Dim,
    pub arrayed: bool,
    /// A multisampled image has [`ImageType::SAMPLES`] samples, which all start with their texel's value.
    pub multisampled: bool,
    /// A storage image or storage texel buffer, which is an output too.
    pub storage: bool,
    /// The declared format. Where there is none, it is four 32-bit channels of the sampled type.
    pub format: Format,
    pub states_format: bool,
}

impl ImageType {
    pub const SAMPLES: u32 = 4;
}

/// One scalar of a stage input or output.
///
/// The scalars of a variable come in the order of a depth-first walk of its type, which is also their order in
/// [`Interface::inputs`] unless members have locations of their own: `index` counts along that walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StageComponent {
    pub variable: Id,
    pub index: u32,
    pub location: u32,
    /// From 0 to 3. A 64-bit scalar takes the next component too.
    pub component: u32,
    pub scalar: Scalar,
    pub flat: bool,
    /// Whether it is in the second location of a vector of three or four 64-bit scalars.
    pub overflows: bool,
}

/// A single-sampled colour attachment that is cleared to zero and written without blending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColourTarget {
    pub location: u32,
    pub number: Number,
    /// The write mask, with R in the low bit. Components that the shader does not declare stay zero.
    pub components: u8,
}

impl ColourTarget {
    /// Whether this is the RGBA8 UNORM target. Every other has four 32-bit channels of its `number`.
    pub fn is_pixels(&self) -> bool {
        self.location == 0 && self.number == Number::Float
    }
}
