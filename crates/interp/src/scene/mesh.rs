//! Runs task and mesh workgroups, and collects their primitives.

use super::geometry::{Geometry, Primitive};
use super::link::Link;
use super::mesh_outputs::MeshOutputs;
use super::runner::Product;
use crate::exec::{Machine, Source};
use crate::value::Cell;
use crate::{Cause, Fault, Invocation, Mode, Program, Stop};
use spirv::{BuiltIn, ExecutionMode};

/// The most scalars in all payloads, and in all that is shown of meshes.
const MAX_CELLS: usize = 1 << 22;

/// The mesh workgroups that are started, task by task.
pub struct Launches {
    groups: Vec<[u32; 3]>,
    payloads: Vec<Vec<Cell>>,
    /// Whether the tasks lie in one row, and so have an order.
    is_ordered: bool,
    /// Whether a driver may start others.
    is_open: bool,
}

/// Vulkan orders workgroups from lower to higher, and does not say what that is in a grid.
fn is_row(groups: [u32; 3]) -> bool {
    groups.iter().filter(|&&count| count > 1).count() <= 1
}

impl Launches {
    pub fn direct(groups: [u32; 3]) -> Launches {
        Launches { groups: vec![groups], payloads: vec![Vec::new()], is_ordered: true, is_open: false }
    }
}

impl Product for Launches {
    fn merge(&mut self, other: Launches) -> bool {
        self.is_open |= other.is_open || self.groups != other.groups;
        self.payloads.merge(other.payloads) || self.groups != other.groups
    }
}

pub fn run_tasks(machine: &mut Machine, groups: [u32; 3]) -> Result<Launches, Stop> {
    let mut all = Launches { groups: Vec::new(), payloads: Vec::new(), is_ordered: is_row(groups), is_open: false };
    let mut size = 0;
    machine.run_workgroups(groups, |machine| {
        let (groups, payload) = machine.emitted();
        size += 4 + payload.len();
        machine.charge(payload.len() as u64 / 4)?;
        all.is_open |= groups.iter().any(|count| !count.is_exact());
        all.groups.push(groups.map(|count| count.bits as u32));
        all.payloads.push(payload);
        within_limit(size, "payloads")
    })?;
    all.is_open |= machine.is_all_unknown();
    Ok(all)
}

pub fn within_limit(size: usize, what: &str) -> Result<(), Stop> {
    if size > MAX_CELLS { Err(Stop::Unsupported(format!("more than {MAX_CELLS} scalars of {what}"))) } else { Ok(()) }
}

pub struct Job<'a> {
    pub launches: &'a Launches,
    pub link: &'a Link,
    /// Whether the outputs themselves are wanted.
    pub wants_outputs: bool,
    pub mode: Mode,
}

pub struct Assembled {
    pub geometry: Geometry,
    pub outputs: Option<MeshOutputs>,
}

impl Product for Assembled {
    fn merge(&mut self, other: Assembled) -> bool {
        let differs = self.outputs.as_mut().zip(other.outputs).is_some_and(|(ours, theirs)| ours.merge(theirs));
        self.geometry.merge(other.geometry) | differs
    }
}

impl Job<'_> {
    pub fn run(&self, machine: &mut Machine, program: &Program) -> Result<Assembled, Stop> {
        let has = |mode| program.interface().modes.contains(&mode);
        let (corners, indices) = match () {
            _ if has(ExecutionMode::OutputPoints) => (1, BuiltIn::PrimitivePointIndicesEXT),
            _ if has(ExecutionMode::OutputLinesEXT) => (2, BuiltIn::PrimitiveLineIndicesEXT),
            _ => (3, BuiltIn::PrimitiveTriangleIndicesEXT),
        };
        let (mut geometry, mut outputs) =
            (Geometry::new(self.link, corners), self.wants_outputs.then(MeshOutputs::default));
        let is_ordered = self.launches.is_ordered && self.launches.groups.iter().all(|&groups| is_row(groups));
        let mut batch = 0;
        for (&groups, payload) in self.launches.groups.iter().zip(&self.launches.payloads) {
            machine.charge(1 + payload.len() as u64 / 4)?;
            machine.run_meshes(groups, payload, |machine, counts| {
                batch += u32::from(!is_ordered);
                outputs.iter_mut().try_for_each(|outputs| outputs.add(machine, counts, program, self.mode))?;
                self.collect(machine, counts, &mut geometry, indices, batch)
            })?;
        }
        if self.launches.is_open {
            machine.doubt();
            machine.doubt_stores(&machine.written_stores());
        }
        if self.launches.is_open || machine.is_all_unknown() {
            geometry.is_open = true;
            outputs.iter_mut().for_each(MeshOutputs::forget);
        }
        Ok(Assembled { geometry, outputs })
    }

    /// Takes the primitives of the workgroup that has just run.
    fn collect(
        &self,
        machine: &mut Machine,
        counts: [Cell; 2],
        geometry: &mut Geometry,
        indices: BuiltIn,
        batch: u32,
    ) -> Result<(), Stop> {
        let (link, base) = (self.link, geometry.vertex_count());
        let [vertices, primitives] = counts.map(|count| count.bits as u32);
        machine.charge(
            u64::from(vertices) * link.per_vertex.len() as u64
                + u64::from(primitives) * (4 + link.per_primitive.len() as u64),
        )?;
        geometry.is_open |= counts.iter().any(|count| !count.is_exact());
        let read = |source: &Source, element| machine.mesh_source(source, element);
        for vertex in 0..vertices {
            geometry.add_vertex(link.per_vertex.iter().map(|source| read(source, vertex)), base + vertex)?;
        }
        let mut missing = None;
        for id in 0..primitives {
            let last = geometry.corners as u32 - 1;
            let cells = [0, 1, 2].map(|corner| read(&Source::BuiltIn(indices, corner.min(last)), id).as_integer());
            let is_open = cells.iter().any(|cell| !cell.is_exact() && !cell.is_undefined());
            geometry.is_open |= is_open;
            if cells.iter().any(|cell| cell.is_undefined() || cell.bits >= vertices.into()) {
                // The indices of a primitive that is culled need not be written.
                let culled = link.culled.map(|_| read(&Source::BuiltIn(BuiltIn::CullPrimitiveEXT, 0), id).as_integer());
                if culled == Some(Cell::exact(1)) {
                    continue;
                }
                geometry.is_open |= culled.is_some_and(|culled| !culled.is_exact() && !culled.is_undefined());
                missing = Some(id);
                break;
            }
            let primitive = Primitive { vertices: cells.map(|cell| base + cell.bits as u32), id, batch };
            geometry.add_primitive(primitive, link.per_primitive.iter().map(|source| read(source, id)))?;
        }
        if geometry.is_open {
            machine.doubt();
        }
        let fault = |id| Fault::between_stages(Invocation::Primitive(id), Cause::MissingVertex);
        missing.map_or(Ok(()), |id| Err(Stop::UndefinedBehaviour(fault(id))))
    }
}
