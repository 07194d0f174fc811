//! Draws, and the vertices and indices that Amber makes for them.

use pipeline::inputs::MAX_VERTICES;
use pipeline::scene::{Command, Draw, Resource, ResourceId, Topology};

use super::pipelines::PipelineKey;
use super::resources::words_of;
use super::{Lowered, Lowering, beyond};
use crate::amber::names::PATCHES;
use crate::amber::plan::{BufferId, DeclaredId, Vertices};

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
        let key = PipelineKey { declared: id, topology: Some(topology), corners: None };
        let draw = match vertices {
            Vertices::Rectangle { area, cells } => {
                let count = cells.map_or(4, |[columns, rows]| columns.saturating_mul(rows).saturating_mul(6));
                if count > MAX_VERTICES {
                    return beyond(format!("a draw of more than {MAX_VERTICES} vertices"));
                }
                let corners = self.made(Made::Rectangle(area, cells))?;
                let pipeline = self.pipeline(PipelineKey { corners: Some(corners), ..key })?;
                Draw { pipeline, first: 0, count, first_instance: 0, instances: 1, indices: None }
            }
            Vertices::Arrays { count: 0, .. } => return Ok(()),
            Vertices::Arrays { is_indexed, first, count, first_instance, instances } => {
                let indices = is_indexed.then(|| self.indices(id, first)).transpose()?;
                let (pipeline, first) = (self.pipeline(key)?, if is_indexed { 0 } else { first });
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
}
