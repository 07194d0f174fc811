//! The scene's pipelines. One of the script's gives several if its draws differ in what Vulkan fixes in a pipeline.

use pipeline::interface::{Encoding, Format};
use pipeline::scene::{
    Attribute, Binding, Colour, Depth, Graphics, Pipeline, PipelineId, ResourceId, Sampling, Shape, Topology,
};

use super::resources::words_of;
use super::{Lowered, Lowering, beyond};
use crate::amber::names::Usage;
use crate::amber::plan::{Bound, Declared, DeclaredId, Sampler};

/// What tells the scene's pipelines apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct PipelineKey {
    pub declared: DeclaredId,
    /// `None` for a dispatch.
    pub topology: Option<Topology>,
    /// The vertices that are made for a rectangle or a grid.
    pub corners: Option<ResourceId>,
}

pub(super) struct Built {
    pub key: PipelineKey,
    /// The resources that it may write.
    pub written: Vec<ResourceId>,
}

pub(super) fn stages_of(declared: &Declared) -> Pipeline {
    Pipeline { name: declared.name.clone(), stages: declared.stages.values().cloned().collect(), ..Pipeline::default() }
}

impl Lowering<'_> {
    pub(super) fn pipeline(&mut self, key: PipelineKey) -> Lowered<PipelineId> {
        if let Some(index) = self.built.iter().position(|built| built.key == key) {
            return Ok(PipelineId(index));
        }
        let declared = self.plan[key.declared].clone();
        let line = std::mem::replace(&mut self.line, declared.line);
        self.plan.spend(declared.weight())?;
        let (mut pipeline, mut written) = (stages_of(&declared), Vec::new());
        let axes = |bound: &Bound| match bound.buffer.and_then(|(buffer, _)| self.plan[buffer].extent) {
            Some((Shape::D1, _)) => 1,
            Some((Shape::D3, _)) => 3,
            _ => 2,
        };
        // A sampler by itself may meet any image of the pipeline.
        let most_axes = declared.bindings.values().map(axes).max().unwrap_or(2);
        let axes: Vec<_> = declared.bindings.values().map(|it| it.buffer.map_or(most_axes, |_| axes(it))).collect();
        for ((&slot, bound), axes) in declared.bindings.iter().zip(axes) {
            let resource = bound.buffer.map(|(buffer, _)| self.resource(buffer)).transpose()?;
            written.extend(resource.filter(|_| bound.buffer.is_some_and(|(_, usage)| usage.is_storage())));
            let sampler = bound.sampler.map(|sampler| sampling(sampler, axes)).transpose()?;
            // A shader may declare a texel buffer with a sampler, which has no part in fetching from it.
            let has_texels = bound.buffer.is_some_and(|(_, usage)| usage == Usage::UniformTexels);
            let sampler = sampler.or(has_texels.then(Sampling::default));
            pipeline.bindings.push(Binding { slot, resource, sampler });
        }
        if let Some(buffer) = declared.push_constants {
            self.require_unchanged(buffer, "push constants that a command may write")?;
            self.plan.hold(self.plan[buffer].bytes.len())?;
            pipeline.push_constants = words_of(&self.plan[buffer].bytes);
        }
        pipeline.graphics = key.topology.map(|topology| self.graphics(&declared, topology, key.corners)).transpose()?;
        written.extend(pipeline.graphics.iter().flat_map(Graphics::targets));
        self.built.push(Built { key, written });
        self.line = line;
        Ok(self.scene.add_pipeline(pipeline))
    }

    fn graphics(&mut self, declared: &Declared, topology: Topology, corners: Option<ResourceId>) -> Lowered<Graphics> {
        let &Declared { framebuffer: framebuffer @ [width, height], clockwise, cull, .. } = declared;
        if declared.viewport.is_some_and(|given| given != [0.0, 0.0, width as f32, height as f32, 0.0, 1.0]) {
            return beyond("a viewport other than the whole framebuffer");
        }
        let mut graphics = Graphics { framebuffer, topology, clockwise, cull, ..Graphics::default() };
        for (&location, &buffer) in &declared.colours {
            graphics.colours.push(Colour { location, resource: self.resource(buffer)? });
        }
        // Without the test, Vulkan writes no depth either.
        if let Some(buffer) = declared.depth.filter(|_| declared.tests_depth) {
            let (compare, write) = (declared.depth_compare, declared.writes_depth);
            graphics.depth = Some(Depth { resource: self.resource(buffer)?, compare, write });
        }
        if let Some(resource) = corners {
            let format = Format::new(2, 32, Encoding::Float);
            graphics.attributes.push(Attribute {
                location: 0,
                resource,
                format,
                offset: 0,
                stride: 8,
                per_instance: false,
            });
            return Ok(graphics);
        }
        for (&location, data) in &declared.attributes {
            let Some(format) = data.format.filter(|format| format.encoding != Encoding::Depth) else {
                return beyond(format!("the type of the vertex data at location {location}"));
            };
            let (resource, offset, stride) = (self.resource(data.buffer)?, data.offset, data.stride);
            graphics.attributes.push(Attribute {
                location,
                resource,
                format,
                offset,
                stride,
                per_instance: data.per_instance,
            });
        }
        Ok(graphics)
    }
}

fn sampling(Sampler { filter, addresses }: Sampler, axes: usize) -> Lowered<Sampling> {
    match addresses[0] {
        _ if addresses[..axes].iter().any(|&each| each != addresses[0]) => beyond("a sampler with two address modes"),
        Some(address) => Ok(Sampling { filter, address }),
        None => beyond("a sampler that mirrors or has a border"),
    }
}
