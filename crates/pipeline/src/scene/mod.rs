//! Whole pipelines, the resources that they share, and the commands that run them.
//!
//! This is the one description that Amber scripts are read into and written from, that captures are read into, and
//! that the interpreter and a driver carry out. Both do exactly what these comments say.
//!
//! The shader under test is left out of it, as a [`Shader`] without words. So a scene is part of that shader's
//! [`Inputs`](crate::Inputs), and serves each of its variants and compilations as it is.
//!
//! Each command sees all that the ones before it have written. The outputs are the resources that
//! [`Scene::outputs`] names, as [`Place::Resource`](crate::Place::Resource).

mod check;
mod cuts;
mod graphics;
mod made_up;
mod matching;

use serde::{Deserialize, Serialize};

use crate::inputs::{Address, Filter, Image};
use crate::interface::{Format, ImageType, Slot};
use crate::{Selection, Stage, StageError};
pub use check::MAX_COMMANDS;
pub use graphics::{Attribute, Colour, Compare, Cull, Depth, Graphics, Topology};
pub use made_up::Attempt;

macro_rules! index {
    ($(#[$doc:meta] $name:ident into $field:ident: $item:ty;)*) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub usize);

        impl std::ops::Index<$name> for Scene {
            type Output = $item;

            fn index(&self, id: $name) -> &$item {
                &self.$field[id.0]
            }
        }

        impl std::ops::IndexMut<$name> for Scene {
            fn index_mut(&mut self, id: $name) -> &mut $item {
                &mut self.$field[id.0]
            }
        }
    )*};
}

index! {
    /// An index into [`Scene::shaders`].
    ShaderId into shaders: Shader;
    /// An index into [`Scene::resources`].
    ResourceId into resources: Resource;
    /// An index into [`Scene::pipelines`].
    PipelineId into pipelines: Pipeline;
}

/// Indices are in range once it has passed [`Scene::check`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    pub shaders: Vec<Shader>,
    pub resources: Vec<Resource>,
    pub pipelines: Vec<Pipeline>,
    /// With none, the pipelines can only be built.
    pub commands: Vec<Command>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shader {
    pub name: String,
    /// `None` for the shader under test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<Vec<u32>>,
}

/// A buffer or an image, as it starts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Resource {
    pub name: String,
    /// A buffer's bytes, little-endian. Texels have a word for each channel, in the order RGBA whatever the format's,
    /// texel by texel, row by row, layer by layer. If there are too few for the texels, they repeat.
    pub words: Vec<u32>,
    /// `None` for a plain buffer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub texels: Option<Texels>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pointers: Vec<Pointer>,
}

/// An image with one level and one sample, or a texel buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Texels {
    pub shape: Shape,
    pub format: Format,
    /// Width, height, and the depth or the number of layers.
    pub size: [u32; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Buffer,
    #[serde(rename = "1d")]
    D1,
    /// Cubes too, at six layers each.
    #[serde(rename = "2d")]
    D2,
    #[serde(rename = "3d")]
    D3,
}

/// Two words that start as a buffer's device address, whatever they are given as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pointer {
    /// The first of the two.
    pub word: u32,
    pub to: ResourceId,
    /// In bytes from that buffer's start.
    #[serde(default)]
    pub offset: u32,
}

/// Stages with all the state that a command needs of them. Two commands that differ in any of it have one each.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pipeline {
    pub name: String,
    /// In the order of the pipeline.
    pub stages: Vec<Attached>,
    /// Without one, it is the least that the stages need.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layout: Option<Layout>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bindings: Vec<Binding>,
    /// From offset 0, for all stages. Words past the end are zero.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub push_constants: Vec<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub push_pointers: Vec<Pointer>,
    /// A graphics pipeline without it can only be built, with whatever state suits its stages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub graphics: Option<Graphics>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attached {
    pub shader: ShaderId,
    #[serde(default)]
    pub selection: Selection,
}

/// A pipeline layout as a program made it, in Vulkan's numbers. It may have more than the stages use, which moves
/// what they do use. Where it lacks something that they use, the least that they need is taken instead.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layout {
    pub bindings: Vec<LayoutBinding>,
    pub push_constant_ranges: Vec<PushConstantRange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LayoutBinding {
    pub set: u32,
    pub binding: u32,
    /// A `VkDescriptorType`. A dynamic buffer is bound at offset 0.
    pub descriptor_type: u32,
    pub count: u32,
    /// `VkShaderStageFlags`.
    pub stages: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PushConstantRange {
    pub stages: u32,
    pub offset: u32,
    pub size: u32,
}

/// One descriptor. Its type is what the shaders take it for, and a resource is bound whole. An input attachment is
/// an image that is at least as large as the framebuffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    pub slot: Slot,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource: Option<ResourceId>,
    /// As an [`inputs::Sampler`](crate::inputs::Sampler).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampler: Option<Sampling>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sampling {
    pub filter: Filter,
    pub address: Address,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Command {
    /// Workgroups of a compute shader, or of a graphics pipeline's task or mesh shader.
    Dispatch {
        pipeline: PipelineId,
        groups: [u32; 3],
    },
    Draw(Draw),
    /// Gives every texel these stored channels.
    Clear {
        resource: ResourceId,
        texel: [u32; 4],
    },
    /// All of one resource, to another of the same size and form.
    Copy {
        from: ResourceId,
        to: ResourceId,
    },
    /// Into a plain buffer, from a byte offset.
    Write {
        resource: ResourceId,
        offset: u32,
        bytes: Vec<u8>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draw {
    pub pipeline: PipelineId,
    /// Vertices, or positions in `indices`.
    pub first: u32,
    pub count: u32,
    pub first_instance: u32,
    pub instances: u32,
    /// A plain buffer of 32-bit indices. None of them restarts a strip.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub indices: Option<ResourceId>,
}

impl Command {
    pub fn pipeline(&self) -> Option<PipelineId> {
        match *self {
            Command::Dispatch { pipeline, .. } | Command::Draw(Draw { pipeline, .. }) => Some(pipeline),
            _ => None,
        }
    }
}

impl Texels {
    /// Those of an input that a shader takes as `ty`.
    pub fn of(image: &Image, ty: &ImageType) -> Texels {
        let shape = match ty.dim {
            spirv::Dim::DimBuffer => Shape::Buffer,
            spirv::Dim::Dim1D => Shape::D1,
            spirv::Dim::Dim3D => Shape::D3,
            _ => Shape::D2,
        };
        Texels { shape, format: image.format.unwrap_or(ty.format), size: image.size }
    }

    pub fn word_count(&self) -> u64 {
        self.size.into_iter().map(u64::from).fold(self.format.channels.into(), u64::saturating_mul)
    }
}

impl Resource {
    pub fn word_count(&self) -> u64 {
        self.texels.map_or(self.words.len() as u64, |texels| texels.word_count())
    }

    /// All its words, with those of texels repeated.
    pub fn content(&self) -> impl Iterator<Item = u32> {
        self.words.iter().copied().cycle().take(self.word_count() as usize)
    }
}

impl Pipeline {
    pub fn binding(&self, slot: Slot) -> Option<&Binding> {
        self.bindings.iter().find(|binding| binding.slot == slot)
    }
}

impl Scene {
    pub fn add_shader(&mut self, shader: Shader) -> ShaderId {
        self.shaders.push(shader);
        ShaderId(self.shaders.len() - 1)
    }

    pub fn add_resource(&mut self, resource: Resource) -> ResourceId {
        self.resources.push(resource);
        ResourceId(self.resources.len() - 1)
    }

    pub(crate) fn add_buffer(&mut self, name: String, words: Vec<u32>) -> ResourceId {
        self.add_resource(Resource { name, words, ..Resource::default() })
    }

    /// An image of a framebuffer's size, with `word` in each channel.
    pub(crate) fn add_target(
        &mut self,
        name: String,
        format: Format,
        [width, height]: [u32; 2],
        word: u32,
    ) -> ResourceId {
        let texels = Some(Texels { shape: Shape::D2, format, size: [width, height, 1] });
        self.add_resource(Resource { name, words: vec![word; format.channels as usize], texels, pointers: Vec::new() })
    }

    pub fn add_pipeline(&mut self, pipeline: Pipeline) -> PipelineId {
        self.pipelines.push(pipeline);
        PipelineId(self.pipelines.len() - 1)
    }

    /// The shader under test.
    pub fn subject(&self) -> Option<ShaderId> {
        self.shaders.iter().position(|shader| shader.words.is_none()).map(ShaderId)
    }

    /// Takes a shader's words out, which makes it the one under test.
    pub fn with_subject(mut self, shader: ShaderId) -> (Vec<u32>, Scene) {
        (self[shader].words.take().unwrap_or_default(), self)
    }

    /// How the first pipeline that has the shader under test takes it.
    pub fn subject_selection(&self) -> Option<&Selection> {
        let mut stages = self.pipelines.iter().flat_map(|pipeline| &pipeline.stages);
        stages.find(|stage| Some(stage.shader) == self.subject()).map(|stage| &stage.selection)
    }

    /// A pipeline's stages, with `subject` as the shader under test.
    pub fn stages(&self, pipeline: PipelineId, subject: &Stage) -> Result<Vec<Stage>, StageError> {
        let stage = |Attached { shader, selection }: &Attached| match &self[*shader].words {
            Some(words) => Stage::with(words, selection.clone()),
            None => subject.selected(selection),
        };
        self[pipeline].stages.iter().map(stage).collect()
    }

    /// The resources that a command may write, going by the scene alone: all but those that only give vertices
    /// and indices.
    pub fn outputs(&self) -> impl Iterator<Item = ResourceId> {
        let mut is_output = vec![false; self.resources.len()];
        let pointers = self.resources.iter().flat_map(|resource| &resource.pointers);
        let pointers = pointers.chain(self.pipelines.iter().flat_map(|pipeline| &pipeline.push_pointers));
        let bound = self.pipelines.iter().flat_map(|pipeline| &pipeline.bindings).filter_map(|each| each.resource);
        let targets = self.pipelines.iter().flat_map(|pipeline| &pipeline.graphics).flat_map(Graphics::targets);
        let transfers = self.commands.iter().filter_map(|command| match *command {
            Command::Clear { resource, .. } | Command::Write { resource, .. } => Some(resource),
            Command::Copy { to, .. } => Some(to),
            _ => None,
        });
        for id in pointers.map(|pointer| pointer.to).chain(bound).chain(targets).chain(transfers) {
            is_output[id.0] = true;
        }
        (0..self.resources.len()).filter(move |&index| is_output[index]).map(ResourceId)
    }
}
