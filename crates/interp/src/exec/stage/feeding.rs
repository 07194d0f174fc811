//! Invocations whose inputs come from a scene, and whose outputs go back to it.

use crate::code::{BuiltInVariable, Code, Reg};
use crate::exec::built_ins::depends_on_subgroups;
use crate::exec::{Lane, Machine};
use crate::value::{Cell, Chance};
use crate::{Invocation, Stop};
use pipeline::interface::StageComponent;
use spirv::BuiltIn;

/// An invocation that is to be started.
pub struct Feed<'a> {
    pub invocation: Invocation,
    pub helper: bool,
    /// Whether what it shares with its quad may be otherwise on a driver.
    pub in_doubt: bool,
    /// One for each port.
    pub cells: &'a [Cell],
}

/// One scalar of an output.
#[derive(Clone, Copy)]
pub enum Source {
    BuiltIn(BuiltIn, u32),
    Output(StageComponent),
}

/// The registers that outputs are taken from, and what was last taken for each lane of a quad.
#[derive(Default)]
pub struct OutputCapture {
    registers: Vec<Option<Reg>>,
    cells: Vec<Cell>,
    kept: [Chance; 4],
}

impl OutputCapture {
    pub fn take(&mut self, lane: &Lane) {
        let lane_id =
            if let Invocation::Fragment { x, y } = lane.invocation { x % 2 + 2 * (y % 2) } else { 0 } as usize;
        for (cell, register) in self.cells[lane_id * self.registers.len()..].iter_mut().zip(&self.registers) {
            *cell = register.map_or(Cell::UNDEFINED, |register| lane.frame[register.index()]);
        }
        self.kept[lane_id] = Chance::new(!lane.helper, !lane.may_discard);
    }
}

impl Machine<'_> {
    /// Says where the outputs lie. One that the code lacks is undefined.
    pub fn capture_outputs(&mut self, registers: Vec<Option<Reg>>) {
        let cells = vec![Cell::UNDEFINED; 4 * registers.len()];
        self.targets.capture = Some(OutputCapture { registers, cells, ..OutputCapture::default() });
    }

    /// Runs a vertex or a quad, with its inputs put in `ports`.
    pub fn run_fed(&mut self, ports: &[Reg], feeds: &[Option<Feed>]) -> Result<(), Stop> {
        self.run_group(feeds.len() as u32, |this, lane_id| {
            let feed = feeds[lane_id as usize].as_ref()?;
            let mut lane = this.new_lane(feed.invocation, (0, lane_id), feed.helper);
            lane.may_discard = feed.in_doubt;
            for (port, &cell) in ports.iter().zip(feed.cells) {
                lane.frame[port.index()] = cell;
            }
            let built_ins = this.code.built_in_inputs.iter();
            built_ins.filter(|each| depends_on_subgroups(each.built_in)).for_each(|each| this.supply(&mut lane, each));
            Some(lane)
        })
    }

    /// The built-in inputs that a scene has to give.
    pub fn fed_built_ins(code: &Code) -> impl Iterator<Item = &BuiltInVariable> {
        code.built_in_inputs.iter().filter(|each| !depends_on_subgroups(each.built_in))
    }

    /// Runs the mesh workgroups of one task, and calls `then` after each with its numbers of vertices and primitives.
    pub fn run_meshes(
        &mut self,
        groups: [u32; 3],
        payload: &[Cell],
        mut then: impl FnMut(&mut Self, [Cell; 2]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        self.give_payload(payload);
        self.run_workgroups(groups, |this| then(this, this.mesh_counts()))
    }

    /// A scalar of a vertex or a primitive of the mesh workgroup that has just run.
    pub fn mesh_source(&self, source: &Source, element: u32) -> Cell {
        match *source {
            Source::Output(ref output) => self.mesh_output(output, element),
            Source::BuiltIn(built_in, index) => self.mesh_built_in(built_in, element, index).unwrap_or(Cell::UNDEFINED),
        }
    }

    /// The outputs of a lane, and whether its invocation was still no helper at its end.
    pub fn captured(&self, lane_id: usize) -> (&[Cell], Chance) {
        let capture = self.targets.capture.as_ref().expect("outputs are captured before anything runs");
        (&capture.cells[lane_id * capture.registers.len()..][..capture.registers.len()], capture.kept[lane_id])
    }
}
