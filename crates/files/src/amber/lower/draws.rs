//! The scene's pipelines, and the vertices that Amber makes for a draw.

use pipeline::inputs::MAX_VERTICES;
use pipeline::interface::{Encoding, Format};
use pipeline::scene::{
    Attribute, Binding, Colour, Command, Depth, Draw, Graphics, PipelineId, Resource, ResourceId, Sampling, Shape,
    Topology,
};

use super::resources::words_of;
use super::{Lowered, Lowering, Variety, beyond, stages_of};
use crate::amber::names::{PATCHES, Usage};
use crate::amber::plan::{Bound, BufferId, Declared, DeclaredId, Sampler, Step, Vertices};

/// A buffer that the script does not declare.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Made {
    Rectangle([f32; 4], Option<[u32; 2]>),
    /// Indices with a number added to each.
    Shifted(BufferId, u32),
}

/// The corners of a strip, or those of two triangles for each cell.
fn corners([x, y, width, height]: [f32; 4], cells: Option<[u32; 2]>) -> Vec<[f32; 2]> {
    let Some([columns, rows]) = cells else {
        return vec![[x, y + height], [x, y], [x + width, y + height], [x + width, y]];
    };
    let at =
        |column: u32, row: u32| [x + width / columns as f32 * column as f32, y + height / rows as f32 * row as f32];
    let cell = |index: u32| {
        let (column, row) = (index % columns, index / columns);
        [(1, 1), (0, 1), (0, 0), (1, 1), (0, 0), (1, 0)].map(|(right, down)| at(column + right, row + down))
    };
    (0..columns * rows).flat_map(cell).collect()
}

impl Lowering<'_> {
    pub(super) fn draw(&mut self, id: DeclaredId, topology: Topology, vertices: Vertices) -> Lowered {
        let topology = if topology == PATCHES { Topology::PatchList(self.plan[id].patch_points) } else { topology };
        let draw = match vertices {
            Vertices::Rectangle { area, cells } => {
                let count = cells.map_or(4, |[columns, rows]| columns.saturating_mul(rows).saturating_mul(6));
                if count > MAX_VERTICES {
                    return beyond(format!("a draw of more than {MAX_VERTICES} vertices"));
                }
                let corners = self.made(Made::Rectangle(area, cells))?;
                let pipeline = self.pipeline((id, Some((topology, Some(corners)))))?;
                Draw { pipeline, first: 0, count, first_instance: 0, instances: 1, indices: None }
            }
            Vertices::Arrays { count: 0, .. } => return Ok(()),
            Vertices::Arrays { is_indexed, first, count, first_instance, instances } => {
                let indices = is_indexed.then(|| self.indices(id, first)).transpose()?;
                let (pipeline, first) =
                    (self.pipeline((id, Some((topology, None))))?, if is_indexed { 0 } else { first });
                Draw { pipeline, first, count, first_instance, instances: instances.max(1), indices }
            }
        };
        self.command(Command::Draw(draw))
    }

    fn indices(&mut self, id: DeclaredId, shift: u32) -> Lowered<ResourceId> {
        let buffer = self.plan[id].indices.ok_or_else(|| "the draw has no indices".to_owned())?;
        if self.plan[buffer].layout.fields.iter().any(|field| field.scalar.bits() != 32) {
            return beyond("indices of other than 32 bits");
        }
        if shift == 0 {
            return self.resource(buffer);
        }
        self.require_unchanged(buffer, "a vertex offset with indices that a command has written")?;
        self.made(Made::Shifted(buffer, shift))
    }

    /// For a buffer whose first content is about to be built into the scene.
    fn require_unchanged(&self, buffer: BufferId, otherwise: &str) -> Lowered {
        if self.changeable[buffer.0] { beyond(otherwise) } else { Ok(()) }
    }

    /// Notes the buffers that a step or a shader may write.
    pub(super) fn find_changeable(&mut self, steps: &[(usize, Step)]) {
        let bound = self.plan.pipelines.iter().flat_map(|declared| declared.bindings.values());
        let stored = bound.filter_map(|bound| bound.buffer).filter(|&(_, usage)| is_storage(usage)).map(|(id, _)| id);
        let targets =
            self.plan.pipelines.iter().flat_map(|declared| declared.colours.values().copied().chain(declared.depth));
        let transferred = steps.iter().filter_map(|(_, step)| match *step {
            Step::Copy { to: buffer, .. } | Step::Write { buffer, .. } => Some(buffer),
            _ => None,
        });
        self.changeable = vec![false; self.plan.buffers.len()];
        stored.chain(targets).chain(transferred).for_each(|id| self.changeable[id.0] = true);
    }

    fn made(&mut self, made: Made) -> Lowered<ResourceId> {
        if let Some(&(_, resource)) = self.made.iter().find(|(each, _)| *each == made) {
            return Ok(resource);
        }
        let (name, words) = match made {
            Made::Rectangle(area, cells) => {
                ("corners", corners(area, cells).concat().into_iter().map(f32::to_bits).collect())
            }
            Made::Shifted(buffer, shift) => (
                "indices",
                words_of(&self.plan[buffer].bytes).into_iter().map(|index| index.wrapping_add(shift)).collect(),
            ),
        };
        let resource =
            self.add(Resource { name: format!("{name} of line {}", self.line), words, ..Resource::default() })?;
        self.made.push((made, resource));
        Ok(resource)
    }

    pub(super) fn pipeline(&mut self, variety @ (id, draw): Variety) -> Lowered<PipelineId> {
        if let Some(index) = self.built.iter().position(|(each, _)| *each == variety) {
            return Ok(PipelineId(index));
        }
        let declared = self.plan[id].clone();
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
            written.extend(resource.filter(|_| bound.buffer.is_some_and(|(_, usage)| is_storage(usage))));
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
        pipeline.graphics = draw.map(|(topology, corners)| self.graphics(&declared, topology, corners)).transpose()?;
        written.extend(pipeline.graphics.iter().flat_map(Graphics::targets));
        self.built.push((variety, written));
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

fn is_storage(usage: Usage) -> bool {
    matches!(usage, Usage::Storage | Usage::StorageTexels | Usage::StorageImage)
}

fn sampling(Sampler { filter, addresses }: Sampler, axes: usize) -> Lowered<Sampling> {
    match addresses[0] {
        _ if addresses[..axes].iter().any(|&each| each != addresses[0]) => beyond("a sampler with two address modes"),
        Some(address) => Ok(Sampling { filter, address }),
        None => beyond("a sampler that mirrors or has a border"),
    }
}
