//! Whether a scene is well formed and within the limits, and whether its pipelines can be run.
//!
//! Invalid use of Vulkan would make a driver's crash our fault, so what is refused here never reaches one. What a
//! shader does with its own indices and addresses is for the interpreter to find.

use spirv::{Dim, ExecutionModel};

use super::{Command, Draw, Graphics, Pipeline, PipelineId, Pointer, Resource, ResourceId, Scene, Shape, Texels};
use crate::inputs::fit::{check_distinct, check_range, check_selection, ensure};
use crate::inputs::{MAX_DISPATCH, MAX_EXTENT, MAX_VERTICES, MAX_WORDS};
use crate::interface::{self, Descriptor, DescriptorKind, Encoding, ImageType, Interface, MAX_LOCATIONS, Slot};
use crate::{InputsError, Number, Refusal, Stage};

pub const MAX_COMMANDS: usize = 4096;
const MAX_INSTANCES: u32 = 4096;
/// Every Vulkan device takes a texel buffer of this length.
const MAX_TEXEL_BUFFER: u32 = 65_536;

type Checked<T = ()> = Result<T, InputsError>;

impl Scene {
    /// Checks all that does not depend on a module.
    pub fn check(&self) -> Checked {
        let most = [self.commands.len(), self.pipelines.len(), self.resources.len(), self.shaders.len()];
        ensure!(
            most.iter().all(|&count| count <= MAX_COMMANDS),
            "over the limit of {MAX_COMMANDS} commands, pipelines, resources or shaders"
        );
        ensure!(self.word_count() <= MAX_WORDS, "the resources are over the limit of {MAX_WORDS} words in all");
        let within = |what: &str, name: &str| {
            let place = format!("{what} {name:?}");
            move |InputsError(cause)| InputsError(format!("{place}: {cause}"))
        };
        for resource in &self.resources {
            self.check_resource(resource).map_err(within("resource", &resource.name))?;
        }
        for pipeline in &self.pipelines {
            self.check_pipeline(pipeline).map_err(within("pipeline", &pipeline.name))?;
        }
        for (command, number) in self.commands.iter().zip(1..) {
            self.check_command(command).map_err(|cause| InputsError(format!("command {number}: {cause}")))?;
        }
        Ok(())
    }

    pub fn word_count(&self) -> u64 {
        self.resources.iter().map(Resource::word_count).fold(0, u64::saturating_add)
    }

    fn resource(&self, id: ResourceId) -> Checked<&Resource> {
        self.resources.get(id.0).ok_or_else(|| InputsError(format!("there is no resource {}", id.0)))
    }

    fn plain_buffer(&self, id: ResourceId) -> Checked<&Resource> {
        let resource = self.resource(id)?;
        ensure!(resource.texels.is_none(), "{:?} holds texels, and is used as a plain buffer", resource.name);
        Ok(resource)
    }

    fn check_resource(&self, Resource { words, texels, pointers, .. }: &Resource) -> Checked {
        ensure!(!words.is_empty(), "it has no words");
        let Some(texels @ Texels { shape, format, size }) = *texels else {
            return self.check_pointers(pointers, words);
        };
        ensure!(pointers.is_empty(), "texels cannot hold pointers");
        check_range("size", &size, if shape == Shape::Buffer { MAX_TEXEL_BUFFER } else { MAX_EXTENT })?;
        let is_flat = match shape {
            Shape::Buffer => size[1..] == [1, 1],
            Shape::D1 => size[1] == 1,
            _ => true,
        };
        ensure!(is_flat, "the size {size:?} has a dimension that its shape lacks");
        ensure!(format.bits <= 32, "{format} is only for vertices");
        let (given, needed) = (words.len() as u64, texels.word_count());
        let repeats = given <= needed && given.is_multiple_of(format.channels.into());
        ensure!(repeats, "{given} words are given for {needed}, {} a texel", format.channels);
        words.chunks(format.channels as usize).try_for_each(|texel| check_texel(texels, texel))
    }

    fn check_pointers(&self, pointers: &[Pointer], holder: &[u32]) -> Checked {
        for &Pointer { word, to, offset } in pointers {
            ensure!((word as usize) < holder.len().saturating_sub(1), "the pointer at word {word} is past the end");
            ensure!(offset as usize <= 4 * self.plain_buffer(to)?.words.len(), "a pointer leads past a buffer's end");
        }
        check_distinct("a pointer's word", pointers.iter().flat_map(|pointer| [pointer.word, pointer.word + 1]))
    }

    fn check_pipeline(&self, pipeline: &Pipeline) -> Checked {
        ensure!(!pipeline.stages.is_empty(), "it has no stages");
        for stage in &pipeline.stages {
            ensure!(stage.shader.0 < self.shaders.len(), "there is no shader {}", stage.shader.0);
            check_selection(&stage.selection.specialisation, stage.selection.subgroups)?;
        }
        check_distinct("the binding at", pipeline.bindings.iter().map(|binding| binding.slot))?;
        pipeline
            .bindings
            .iter()
            .filter_map(|binding| binding.resource)
            .try_for_each(|id| self.resource(id).map(drop))?;
        self.check_pointers(&pipeline.push_pointers, &pipeline.push_constants)?;
        pipeline.graphics.iter().try_for_each(|graphics| self.check_graphics(graphics))
    }

    fn check_graphics(&self, graphics: &Graphics) -> Checked {
        let [width, height] = graphics.framebuffer;
        check_range("framebuffer", &graphics.framebuffer, MAX_EXTENT)?;
        check_distinct("the target at location", graphics.colours.iter().map(|colour| colour.location))?;
        check_distinct("the attribute at location", graphics.attributes.iter().map(|each| each.location))?;
        check_distinct("as a target, resource", graphics.targets().map(|id| id.0))?;
        let locations = graphics.colours.iter().map(|each| each.location);
        let mut locations = locations.chain(graphics.attributes.iter().map(|each| each.location));
        ensure!(locations.all(|location| location < MAX_LOCATIONS), "locations go up to {}", MAX_LOCATIONS - 1);
        for id in graphics.targets() {
            let Resource { name, texels, .. } = self.resource(id)?;
            let is_depth = graphics.depth.is_some_and(|depth| depth.resource == id);
            let fits = |texels: Texels| {
                (texels.shape, texels.size) == (Shape::D2, [width, height, 1])
                    && (texels.format.encoding == Encoding::Depth) == is_depth
            };
            let kind = if is_depth { "depth" } else { "colour" };
            ensure!(texels.is_some_and(fits), "the target {name:?} is no {kind} image of {width} by {height}");
        }
        graphics.attributes.iter().try_for_each(|attribute| self.plain_buffer(attribute.resource).map(drop))
    }

    fn check_command(&self, command: &Command) -> Checked {
        if let Some(PipelineId(index)) = command.pipeline() {
            ensure!(index < self.pipelines.len(), "there is no pipeline {index}");
        }
        match *command {
            Command::Dispatch { groups, .. } => check_range("groups", &groups, MAX_DISPATCH),
            Command::Draw(draw) => self.check_draw(draw),
            Command::Clear { resource, texel } => {
                let Resource { name, texels, .. } = self.resource(resource)?;
                check_texel(texels.ok_or_else(|| InputsError(format!("{name:?} has no texels to clear")))?, &texel)
            }
            Command::Copy { from, to } => {
                let (source, target) = (self.resource(from)?, self.resource(to)?);
                let is_alike = (source.texels, source.word_count()) == (target.texels, target.word_count());
                ensure!(from != to && is_alike, "{:?} cannot be copied to {:?}", source.name, target.name);
                Ok(())
            }
            Command::Write { resource, offset, ref bytes } => {
                let Resource { name, words, .. } = self.plain_buffer(resource)?;
                ensure!(offset as usize + bytes.len() <= 4 * words.len(), "it writes past the end of {name:?}");
                Ok(())
            }
        }
    }

    fn check_draw(&self, Draw { pipeline, first, count, first_instance, instances, indices }: Draw) -> Checked {
        ensure!(self[pipeline].graphics.is_some(), "the pipeline {:?} cannot draw", self[pipeline].name);
        check_range("count", [&count], MAX_VERTICES)?;
        check_range("instances", [&instances], MAX_INSTANCES)?;
        let ends = first.checked_add(count).zip(first_instance.checked_add(instances));
        let (end, _) = ends.ok_or_else(|| InputsError("the vertices or instances pass 32 bits".into()))?;
        if let Some(Resource { name, words, .. }) = indices.map(|id| self.plain_buffer(id)).transpose()? {
            ensure!(end as usize <= words.len(), "it takes {end} indices, and {name:?} has {}", words.len());
        }
        Ok(())
    }

    /// Checks that Vulkan allows a pipeline's commands with these stages, and that they stay among those that are run.
    /// Whether vertices lie inside their buffers depends on the indices, and so is for the interpreter to find.
    pub fn check_runnable(&self, id: PipelineId, stages: &[Stage]) -> Result<(), Refusal> {
        use ExecutionModel::*;
        let models: Vec<_> = stages.iter().map(|stage| stage.interface().stage).collect();
        let is_run = |model: &&ExecutionModel| matches!(model, GLCompute | Vertex | TaskEXT | MeshEXT | Fragment);
        if let Some(&other) = models.iter().find(|model| !is_run(model)) {
            return Err(Refusal::of_running(other));
        }
        let pipeline = &self[id];
        let (draws, is_graphics) = match models.strip_suffix(&[Fragment]).unwrap_or(&models) {
            [GLCompute] if models.len() == 1 => (false, false),
            [Vertex] => (true, true),
            [MeshEXT] | [TaskEXT, MeshEXT] => (false, true),
            _ => return Err(Refusal(format!("a pipeline of the stages {models:?}"))),
        };
        let mut commands = self.commands.iter().filter(|command| command.pipeline() == Some(id));
        if is_graphics != pipeline.graphics.is_some() || commands.any(|it| matches!(it, Command::Draw(_)) != draws) {
            return Err(Refusal(format!("this command or state for the stages {models:?}")));
        }
        for interface in stages.iter().map(Stage::interface) {
            for descriptor in interface.descriptors.iter().filter(|descriptor| descriptor.used) {
                descriptor.slots().try_for_each(|slot| self.check_bound(pipeline, descriptor, slot))?;
            }
            pipeline.graphics.iter().try_for_each(|graphics| self.check_ends(graphics, interface))?;
        }
        match stages {
            [.., before, fragment] if models.ends_with(&[Fragment]) => fragment.interface().follows(before.interface()),
            _ => Ok(()),
        }
    }

    fn check_bound(&self, pipeline: &Pipeline, descriptor: &Descriptor, slot: Slot) -> Result<(), Refusal> {
        let refuse = |what: &str| Err(Refusal(format!("{what} at {slot}")));
        if let interface::Resource::Unsupported(feature) = &descriptor.resource {
            return Err(Refusal(feature.clone()));
        }
        let Some(binding) = pipeline.binding(slot) else {
            return refuse("a shader that uses a descriptor with nothing");
        };
        if descriptor.has_sampler() && binding.sampler.is_none() {
            return refuse("a shader that samples with no sampler");
        }
        if descriptor.resource == interface::Resource::Sampler {
            return Ok(());
        }
        let Some(id) = binding.resource else { return refuse("a shader that uses a descriptor with no resource") };
        let framebuffer = pipeline.graphics.as_ref().map_or([0; 2], |graphics| graphics.framebuffer);
        if pipeline.graphics.iter().flat_map(Graphics::targets).any(|target| target == id) {
            return refuse("a target that is also bound");
        }
        match (descriptor.image(), self[id].texels) {
            (None, None) => Ok(()),
            (Some(ty), _) if ty.multisampled => refuse("a multisampled image"),
            (Some(ty), Some(texels)) if is_view_of(ty, descriptor, texels, framebuffer) => Ok(()),
            _ => refuse("a resource of another type than the shader's"),
        }
    }

    /// A vertex shader's attributes, and a fragment shader's targets.
    fn check_ends(&self, graphics: &Graphics, interface: &Interface) -> Result<(), Refusal> {
        for input in
            interface.inputs.iter().filter(|input| interface.stage == ExecutionModel::Vertex && !input.overflows)
        {
            let attribute = graphics.attributes.iter().find(|each| each.location == input.location);
            let fits = |format: interface::Format| {
                format.number() == input.scalar.number && (format.bits == 64) == (input.scalar.bits == 64)
            };
            if !attribute.is_some_and(|attribute| fits(attribute.format)) {
                return Err(Refusal(format!("no attribute of the input's type at location {}", input.location)));
            }
        }
        for output in interface.outputs.iter().filter(|_| interface.stage == ExecutionModel::Fragment) {
            let target = graphics.colours.iter().find(|each| each.location == output.location);
            let texels = target.and_then(|target| self[target.resource].texels);
            if texels.is_some_and(|texels| texels.format.number() != output.scalar.number) {
                return Err(Refusal(format!("a target of another type than the output at {}", output.location)));
            }
        }
        Ok(())
    }
}

fn is_view_of(ty: &ImageType, descriptor: &Descriptor, texels: Texels, framebuffer: [u32; 2]) -> bool {
    let Texels { shape, format, size: [width, height, layers] } = texels;
    let has_shape = match (ty.dim, shape) {
        (Dim::DimBuffer, Shape::Buffer) | (Dim::Dim3D, Shape::D3) => true,
        (Dim::Dim1D, Shape::D1) | (Dim::Dim2D, Shape::D2) => ty.arrayed || layers == 1,
        (Dim::DimCube, Shape::D2) => width == height && layers.is_multiple_of(6) && (ty.arrayed || layers == 6),
        (Dim::DimSubpassData, Shape::D2) => layers == 1 && width >= framebuffer[0] && height >= framebuffer[1],
        _ => false,
    };
    let is_storage = matches!(descriptor.kind, Some(DescriptorKind::StorageImage | DescriptorKind::StorageTexelBuffer));
    let is_depth = format.encoding == Encoding::Depth;
    has_shape
        && (ty.format.number() == Number::Float) == (format.number() == Number::Float)
        && (is_depth || !descriptor.compares_depth)
        && (!is_storage || (!is_depth && (!ty.states_format || ty.format == format)))
}

fn check_texel(Texels { format, .. }: Texels, texel: &[u32]) -> Checked {
    for (channel, &word) in (0..format.channels).zip(texel) {
        let is_depth = format.encoding != Encoding::Depth || word <= 1f32.to_bits();
        ensure!(word <= format.channel(channel).mask() && is_depth, "{word} does not fit a channel of {format}");
    }
    Ok(())
}
