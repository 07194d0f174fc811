//! Starts the invocations of each stage, with their inputs.

mod feeding;
mod working_copy;

pub use feeding::{Feed, OutputCapture, Source};
pub use working_copy::{Work, WorkingCopy};

use super::built_ins::depends_on_subgroups;
use super::{Choices, Lane, Machine, Observations, Stop};
use crate::code::Code;
use crate::value::{Approx, Cell};
use crate::{Invocation, Outcome, Run};
use pipeline::interface::StageComponent;
use pipeline::{Inputs, Interface, Number};

/// No device has larger workgroups.
const MAX_WORKGROUP: u64 = 1 << 16;
/// The error of interpolation, relative to the largest value at a corner. Vulkan gives no bound; this is 16 ULP.
const INTERPOLATION_ERROR: f64 = 16.0 * f32::EPSILON as f64;

/// The point with this number in a box, counting along x first.
fn point(number: u64, size: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = size.map(u64::from);
    [number % x, number / x % y, number / x / y].map(|coordinate| coordinate as u32)
}

pub(super) fn volume(size: [u32; 3]) -> u64 {
    size.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

impl Machine<'_> {
    pub fn run(code: &Code, interface: &Interface, inputs: &Inputs, choices: &Choices) -> (Run, Observations) {
        let mut machine = Machine::new(code, interface, inputs, choices);
        let outcome = match machine.run_stage() {
            Ok(()) => Outcome::Finished(machine.results()),
            Err(stop) => stop.into(),
        };
        machine.finish(outcome)
    }

    fn run_stage(&mut self) -> Result<(), Stop> {
        self.set_up_targets()?;
        if let Some(groups) = self.inputs.dispatch {
            self.set_up_memory(volume(groups) > 1 || volume(self.interface.workgroup_size) > 1)?;
            self.run_workgroups(groups, |_| Ok(()))?;
        } else if let Some([width, height]) = self.inputs.framebuffer {
            self.set_up_memory(width * height > 1)?;
            self.note_asking_for_helpers();
            for (left, top) in (0..height).step_by(2).flat_map(|y| (0..width).step_by(2).map(move |x| (x, y))) {
                self.run_group(4, |this, lane_id| {
                    let (x, y) = (left + lane_id % 2, top + lane_id / 2);
                    let helper = x >= width || y >= height;
                    (!helper || !this.code.collectives.is_empty())
                        .then(|| this.start(Invocation::Fragment { x, y }, (0, lane_id), helper))
                })?;
            }
        } else {
            let vertices = self.inputs.vertices.unwrap_or(0);
            self.set_up_memory(vertices > 1)?;
            for index in 0..vertices {
                self.run_group(1, |this, _| Some(this.start(Invocation::Vertex(index), (0, 0), false)))?;
            }
        }
        Ok(())
    }

    /// Calls `then` after each workgroup.
    pub fn run_workgroups(
        &mut self,
        groups: [u32; 3],
        mut then: impl FnMut(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let size = self.interface.workgroup_size;
        if !(1..=MAX_WORKGROUP).contains(&volume(size)) {
            return Err(Stop::Unsupported(format!("workgroups of {} invocations", volume(size))));
        }
        let count = volume(size) as u32;
        self.observations.used_subgroups |=
            self.code.built_in_inputs.iter().any(|each| depends_on_subgroups(each.built_in));
        self.targets.groups = groups;
        for workgroup in (0..volume(groups)).map(|number| point(number, groups)) {
            self.run_group(count, |this, number| {
                let invocation = Invocation::Compute { workgroup, local: point(number.into(), size) };
                Some(this.start(invocation, this.choices.split.place(number, count), false))
            })?;
            then(self)?;
        }
        Ok(())
    }

    pub(super) fn subgroup_size(&self) -> u32 {
        self.choices.split.size()
    }

    fn start(&mut self, invocation: Invocation, (subgroup, lane_id): (u32, u32), helper: bool) -> Lane {
        let mut lane = self.new_lane(invocation, (subgroup, lane_id), helper);
        self.code.built_in_inputs.iter().for_each(|variable| self.supply(&mut lane, variable));
        for input in &self.interface.inputs {
            if let Some(&base) = self.code.stage_variables.get(&input.variable) {
                lane.frame[(base + input.index).index()] = self.stage_input(invocation, input);
            }
        }
        lane
    }

    /// A float that the rasteriser works out from values of this size.
    pub(super) fn interpolated(&self, bits: u64, size: f64) -> Cell {
        let near = Approx::of(Cell::exact(bits), 32).and_then(|value| value.widened(0.0, INTERPOLATION_ERROR * size));
        if self.tracks() { Approx::cell(near, bits, 32) } else { Cell::exact(bits) }
    }

    fn stage_input(&self, invocation: Invocation, component: &StageComponent) -> Cell {
        let Some(input) = self.inputs.stage_input(component.location) else { return Cell::UNDEFINED };
        let (x, y) = match invocation {
            Invocation::Fragment { x, y } => (x as f32 + 0.5, y as f32 + 0.5),
            Invocation::Vertex(index) => return Cell::exact(input.value(component, index as f32, 0.0)),
            Invocation::Compute { .. } | Invocation::Primitive(_) => return Cell::UNDEFINED,
        };
        let (bits, [width, height]) = (input.value(component, x, y), self.inputs.framebuffer.unwrap_or_default());
        if component.flat || component.scalar.number != Number::Float || !self.tracks() {
            return Cell::exact(bits);
        }
        if component.scalar.bits != 32 {
            let width = component.scalar.bits as u8;
            return Approx::cell(
                Approx::of(Cell::exact(bits), width).and_then(|value| value.widened(4.0, 0.0)),
                bits,
                width,
            );
        }
        let corners =
            [(0, 0), (2 * width, 0), (0, 2 * height)].map(|(x, y)| input.value(component, x as f32, y as f32));
        self.interpolated(bits, corners.iter().map(|&bits| f64::from(f32::from_bits(bits as u32).abs())).sum())
    }
}
