//! What a task workgroup hands on, and what a mesh workgroup takes and gives.

use super::{Lane, Machine};
use crate::Cause;
use crate::code::{Field, MeshOutput, Reg};
use crate::value::Cell;
use pipeline::interface::StageComponent;
use spirv::{BuiltIn, ExecutionMode};

/// The most mesh workgroups that every device can launch at once: in one dimension, and in all.
const MAX_GROUPS: (u64, u64) = (65_535, 1 << 22);

impl Machine<'_> {
    /// Takes the counts of a workgroup's first invocation. `lanes` are those that are there.
    fn announce(&mut self, lanes: &[Lane], is_whole: bool, counts: &[Reg]) -> Result<[u64; 3], Cause> {
        let first = lanes.iter().min_by_key(|lane| lane.serial).filter(|_| is_whole && self.counts.is_none());
        let (first, mut cells) = (first.ok_or(Cause::MeshCounts)?, [Cell::exact(0); 3]);
        for (cell, reg) in cells.iter_mut().zip(counts) {
            *cell = first.frame[reg.index()].as_integer();
            self.address_part(*cell).map_err(|_| Cause::MeshCounts)?;
        }
        self.counts = Some(cells);
        Ok(cells.map(|cell| cell.bits))
    }

    pub(super) fn set_mesh_counts(&mut self, lanes: &[Lane], is_whole: bool, counts: [Reg; 2]) -> Result<(), Cause> {
        let [vertices, primitives, _] = self.announce(lanes, is_whole, &counts)?;
        let most = |mode| self.interface.mode_number(mode).map_or(0, u64::from);
        if vertices > most(ExecutionMode::OutputVertices) || primitives > most(ExecutionMode::OutputPrimitivesEXT) {
            return Err(Cause::MeshCounts);
        }
        // So a write before this, or past the counts, is out of bounds.
        for output in &self.code.mesh_outputs {
            let count = if output.is_per_primitive { primitives } else { vertices };
            let (store, len) =
                (self.memory.store_of(output.region)?, count.min(output.count.into()) * u64::from(output.each));
            self.memory.stores[store].cells.resize(len as usize, Cell::UNDEFINED);
            self.fuel_left = self.fuel_left.saturating_sub(len / 32);
        }
        Ok(())
    }

    pub(super) fn set_launch(&mut self, lanes: &[Lane], is_whole: bool, groups: [Reg; 3]) -> Result<(), Cause> {
        let groups = self.announce(lanes, is_whole, &groups)?;
        let fits = groups.iter().all(|&count| count <= MAX_GROUPS.0) && groups.iter().product::<u64>() <= MAX_GROUPS.1;
        if fits { Ok(()) } else { Err(Cause::MeshCounts) }
    }

    fn payload_store(&self) -> Option<usize> {
        self.memory.store_of(self.code.payload?).ok()
    }

    /// The counts and the payload of the task workgroup that has just run.
    pub fn emitted(&self) -> ([Cell; 3], Vec<Cell>) {
        let store = self.payload_store().map(|store| &self.memory.stores[store]);
        let payload = store.map(|store| (0..store.cells.len()).map(|at| store.read(&(4 * at..4 * at + 4))).collect());
        (self.counts.unwrap_or([Cell::exact(0); 3]), payload.unwrap_or_default())
    }

    /// For the mesh workgroups from now on.
    pub(super) fn give_payload(&mut self, payload: &[Cell]) {
        if let Some(store) = self.payload_store() {
            let given = payload.iter().chain(std::iter::repeat(&Cell::UNDEFINED));
            self.memory.stores[store].cells.iter_mut().zip(given).for_each(|(cell, given)| *cell = *given);
        }
    }

    /// The numbers of vertices and primitives of the mesh workgroup that has just run.
    pub(super) fn mesh_counts(&self) -> [Cell; 2] {
        let [vertices, primitives, _] = self.counts.unwrap_or([Cell::exact(0); 3]);
        [vertices, primitives]
    }

    fn mesh_scalar(&self, output: &MeshOutput, element: u32, index: u32) -> Cell {
        let read = self.memory.store_of(output.region).map(|store| &self.memory.stores[store]).and_then(|store| {
            Ok(store.read(&store.bytes(element.saturating_mul(output.each), Field::plain(index, 32))?))
        });
        read.unwrap_or(Cell::UNDEFINED)
    }

    /// One of its outputs, for a vertex or a primitive.
    pub(super) fn mesh_output(&self, component: &StageComponent, element: u32) -> Cell {
        let output = self.code.mesh_outputs.iter().find(|output| output.variable == component.variable);
        output.map_or(Cell::UNDEFINED, |output| self.mesh_scalar(output, element, component.index))
    }

    pub(super) fn mesh_built_in(&self, built_in: BuiltIn, element: u32, index: u32) -> Option<Cell> {
        self.code.mesh_outputs.iter().find_map(|output| {
            let (_, scalars) = output.built_ins.iter().find(|(each, _)| *each == built_in)?;
            Some(scalars.clone().nth(index as usize).map(|index| self.mesh_scalar(output, element, index)))
        })?
    }
}
