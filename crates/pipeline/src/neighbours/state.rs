//! The fixed state that suits a pipeline's stages.

use spirv::{ExecutionMode, ExecutionModel};

use super::{StageResult, find, has_mode, patch_size};
use crate::interface::{Format, StageComponent};
use crate::scene::{Attribute, Colour, Compare, Depth, Graphics, Topology};
use crate::{Interface, Scene, Stage, StageError};

/// Where no inputs give one.
pub(crate) const FRAMEBUFFER: [u32; 2] = [16, 16];
/// The largest attribute has four 64-bit components.
const VERTEX_BYTES: u32 = 32;

impl Graphics {
    /// Whether Vulkan takes this state with the stages of a whole pipeline.
    pub fn suits(&self, stages: &[Stage]) -> bool {
        let Some(vertex) = find(stages, ExecutionModel::Vertex) else { return true };
        let is_fed = attributes(vertex.interface()).all(|(needed, scalars)| {
            let given = self.attributes.iter().find(|each| each.location == scalars[0].location);
            given.is_some_and(|Attribute { format, .. }| {
                format.number() == needed.number()
                    && (format.bits == 64) == (needed.bits == 64)
                    && (format.bits < 64 || format.channels >= needed.channels)
            })
        });
        is_fed
            && topology(stages).is_ok_and(|needed| match (needed, self.topology) {
                (Topology::PatchList(_), given) => matches!(given, Topology::PatchList(1..)),
                (_, Topology::PatchList(_)) => false,
                (_, given) => find(stages, ExecutionModel::Geometry).is_none() || given.vertices() == needed.vertices(),
            })
    }
}

/// With attributes that are all zero, and a target for each output.
pub(super) fn made_up(scene: &mut Scene, stages: &[Stage]) -> StageResult<Graphics> {
    let topology = topology(stages)?;
    let mut graphics = Graphics { framebuffer: FRAMEBUFFER, topology, clockwise: true, ..Graphics::default() };
    let vertex = find(stages, ExecutionModel::Vertex).map(Stage::interface);
    if let Some(vertex) = vertex.filter(|vertex| !vertex.inputs.is_empty()) {
        // No device has larger patches.
        let words = vec![0; (topology.vertices().clamp(1, 64) * VERTEX_BYTES / 4) as usize];
        let resource = scene.add_buffer("vertices".into(), words);
        let attribute = |(format, scalars): (Format, &[StageComponent])| {
            let location = scalars[0].location;
            Attribute { location, resource, format, offset: 0, stride: VERTEX_BYTES, per_instance: false }
        };
        graphics.attributes = attributes(vertex).map(attribute).collect();
    }
    if let Some(fragment) = find(stages, ExecutionModel::Fragment).map(Stage::interface) {
        graphics.colours = colours(scene, fragment, FRAMEBUFFER);
        graphics.depth = fragment.replaces_depth().then(|| depth(scene, FRAMEBUFFER));
    }
    Ok(graphics)
}

pub(super) fn topology(stages: &[Stage]) -> StageResult<Topology> {
    if let Some(control) = find(stages, ExecutionModel::TessellationControl) {
        return Ok(Topology::PatchList(patch_size(control.interface())));
    }
    let Some(geometry) = find(stages, ExecutionModel::Geometry) else { return Ok(Topology::TriangleList) };
    let by_mode = [
        (ExecutionMode::InputPoints, Topology::PointList),
        (ExecutionMode::InputLines, Topology::LineList),
        (ExecutionMode::InputLinesAdjacency, Topology::LineListWithAdjacency),
        (ExecutionMode::Triangles, Topology::TriangleList),
        (ExecutionMode::InputTrianglesAdjacency, Topology::TriangleListWithAdjacency),
    ];
    let taken = by_mode.into_iter().find_map(|(mode, topology)| has_mode(geometry, mode).then_some(topology));
    taken.ok_or_else(|| StageError::Unsupported("a geometry shader that names no input primitive".into()))
}

/// For each attribute of a vertex shader, a format that holds its scalars bit for bit, and those scalars.
pub(crate) fn attributes(vertex: &Interface) -> impl Iterator<Item = (Format, &[StageComponent])> {
    vertex.inputs.chunk_by(|a, b| a.location == b.location || b.overflows).map(|scalars| {
        let (first, last) = (scalars[0], scalars[scalars.len() - 1]);
        let wide = Format::wide(first.scalar.number);
        let format = match first.scalar.bits {
            64 => Format { bits: 64, channels: (channel(&first, &last) + 1).min(4), ..wide },
            16 => Format { bits: 16, ..wide },
            _ => wide,
        };
        (format, scalars)
    })
}

/// The channel of an attribute that a scalar reads.
pub(crate) fn channel(first: &StageComponent, scalar: &StageComponent) -> u32 {
    (4 * (scalar.location - first.location) + scalar.component) / first.scalar.bits.div_ceil(32)
}

/// New targets, full of zeros, for a fragment shader's outputs.
pub(crate) fn colours(scene: &mut Scene, fragment: &Interface, framebuffer: [u32; 2]) -> Vec<Colour> {
    let mut colours = Vec::new();
    for output in fragment.colour_targets() {
        let format = if output.is_pixels() { Format::RGBA8 } else { Format::wide(output.number) };
        let resource = scene.add_target(format!("target_{}", output.location), format, framebuffer, 0);
        colours.push(Colour { location: output.location, resource });
    }
    colours
}

/// A new depth target, which every fragment passes and writes.
pub(crate) fn depth(scene: &mut Scene, framebuffer: [u32; 2]) -> Depth {
    let resource = scene.add_target("depth".into(), Format::DEPTH, framebuffer, 0);
    Depth { resource, compare: Compare::Always, write: true }
}
