//! The outputs of a mesh shader that runs by itself. A compiler is judged on them too, and a driver cannot show them.

use super::link::rate_of;
use super::mesh::within_limit;
use super::runner::Product;
use crate::exec::{Machine, Source};
use crate::texel::location_words;
use crate::value::Cell;
use crate::{Mode, Program, Results, Stop};
use pipeline::interface::Rate;
use pipeline::{Allowed, Place};
use spirv::{BuiltIn, ExecutionMode};
use std::collections::BTreeMap;

#[derive(Default)]
struct Words {
    cells: Vec<Cell>,
    written: Vec<bool>,
}

/// The outputs of a mesh shader, workgroup by workgroup. What lies past the counts is zero.
#[derive(Default)]
pub struct MeshOutputs {
    words: BTreeMap<Place, Words>,
}

impl MeshOutputs {
    pub fn add(&mut self, machine: &mut Machine, counts: [Cell; 2], program: &Program, mode: Mode) -> Result<(), Stop> {
        let interface = program.interface();
        let before: usize = self.words.values().map(|words| words.cells.len()).sum();
        let is_open = counts.iter().any(|count| !count.is_exact());
        let mut size = before;
        let mut put = |place, is_per_primitive: bool, len: usize, cells: &dyn Fn(u32) -> Vec<Cell>| {
            let most =
                if is_per_primitive { ExecutionMode::OutputPrimitivesEXT } else { ExecutionMode::OutputVertices };
            let (most, words) = (interface.mode_number(most).unwrap_or(0), self.words.entry(place).or_default());
            size = size.saturating_add(most as usize * len);
            within_limit(size, "mesh outputs")?;
            let (start, count) =
                (words.cells.len(), counts[usize::from(is_per_primitive)].bits.min(most.into()) as u32);
            words.cells.extend((0..count).flat_map(cells));
            words.written.resize(words.cells.len(), true);
            words.cells.resize(start + most as usize * len, Cell::exact(0));
            words.written.resize(words.cells.len(), false);
            if is_open {
                words.cells[start..].iter_mut().for_each(|cell| *cell = Cell::unknown(cell.bits));
            }
            Ok(())
        };
        for (location, outputs) in interface.outputs_by_location() {
            let cells = |element| {
                location_words(outputs, false, mode, |output| machine.mesh_source(&Source::Output(*output), element))
                    .to_vec()
            };
            let is_per_primitive = rate_of(program.stage(), outputs[0].variable) == Rate::Primitive;
            put(Place::MeshOutput(location), is_per_primitive, 4, &cells)?;
        }
        for &(built_in, len) in interface.output_variables.iter().flat_map(|variable| &variable.built_ins) {
            use BuiltIn::{ClipDistance, CullDistance, PointSize, Position};
            let is_per_primitive = !matches!(built_in, Position | PointSize | ClipDistance | CullDistance);
            let cells =
                |element| (0..len).map(|at| machine.mesh_source(&Source::BuiltIn(built_in, at), element)).collect();
            put(Place::MeshBuiltIn(built_in as u32), is_per_primitive, len as usize, &cells)?;
        }
        let words = self.words.entry(Place::MeshCounts).or_default();
        words.cells.extend(counts);
        words.written.extend([true; 2]);
        machine.charge((size - before) as u64 / 4)
    }

    pub fn forget(&mut self) {
        self.words.values_mut().flat_map(|words| &mut words.cells).for_each(|cell| *cell = Cell::unknown(cell.bits));
    }

    pub fn add_to(self, results: &mut Results) {
        for (place, Words { cells, written }) in self.words {
            let allowed: Vec<Allowed> = cells.iter().map(|cell| cell.allowed()).collect();
            if allowed.iter().zip(&written).any(|(allowed, &written)| written && allowed.is_known()) {
                results.changed.insert(place);
            }
            results.outputs.words.insert(place, cells.iter().map(|cell| cell.bits as u32).collect());
            results.allowed.words.insert(place, allowed);
            results.written.words.insert(place, written);
        }
    }
}

impl Product for MeshOutputs {
    fn merge(&mut self, other: MeshOutputs) -> bool {
        let places = self.words.values_mut().zip(other.words.into_values());
        places.fold(false, |differs, (ours, theirs)| ours.cells.merge(theirs.cells) | differs)
    }
}
