//! Starts the invocations of each stage, with their inputs.

mod feeding;
mod lending;

pub use feeding::Taps;

use super::{Choices, Findings, Lane, Machine, Stop};
use crate::code::{BuiltInVariable, Code};
use crate::value::{Approx, Cell};
use crate::{Invocation, Outcome, Run};
use pipeline::interface::StageComponent;
use pipeline::{Inputs, Interface, Number};
use smallvec::SmallVec;
use spirv::BuiltIn;

/// No device has larger workgroups.
const MAX_WORKGROUP: u64 = 1 << 16;
/// The error of interpolation, relative to the largest value at a corner. Vulkan gives no bound; this is 16 ULP.
const INTERPOLATION_ERROR: f64 = 16.0 * f32::EPSILON as f64;

fn depends_on_subgroups(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(built_in, SubgroupSize | NumSubgroups | SubgroupId | SubgroupLocalInvocationId)
        || matches!(built_in, SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask)
}

fn is_always_zero(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(built_in, SampleId | PrimitiveId | Layer | ViewportIndex | ViewIndex | DeviceIndex)
        || matches!(built_in, InstanceIndex | BaseVertex | BaseInstance | DrawIndex | InstanceId)
}

pub fn supplies_built_in(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    depends_on_subgroups(built_in)
        || is_always_zero(built_in)
        || matches!(built_in, NumWorkgroups | WorkgroupSize | WorkgroupId | LocalInvocationId | GlobalInvocationId)
        || matches!(built_in, LocalInvocationIndex | FragCoord | FrontFacing | SamplePosition | SampleMask)
        || matches!(built_in, HelperInvocation | PointCoord | ClipDistance | CullDistance | VertexIndex | VertexId)
}

/// The point with this number in a box, counting along x first.
fn point(number: u64, size: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = size.map(u64::from);
    [number % x, number / x % y, number / x / y].map(|coordinate| coordinate as u32)
}

fn volume(size: [u32; 3]) -> u64 {
    size.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

impl Machine<'_> {
    pub fn run(code: &Code, interface: &Interface, inputs: &Inputs, choices: &Choices) -> (Run, Findings) {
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
                self.run_group(4, |this, seat| {
                    let (x, y) = (left + seat % 2, top + seat / 2);
                    let helper = x >= width || y >= height;
                    (!helper || !this.code.gatherings.is_empty())
                        .then(|| this.start(Invocation::Fragment { x, y }, (0, seat), helper))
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
        self.findings.used_subgroups |=
            self.code.built_in_inputs.iter().any(|each| depends_on_subgroups(each.built_in));
        self.targets.groups = groups;
        for workgroup in (0..volume(groups)).map(|number| point(number, groups)) {
            self.run_group(count, |this, number| {
                let invocation = Invocation::Compute { workgroup, local: point(number.into(), size) };
                Some(this.start(invocation, this.choices.seating.place(number, count), false))
            })?;
            then(self)?;
        }
        Ok(())
    }

    pub(super) fn subgroup_size(&self) -> u32 {
        self.choices.seating.size()
    }

    fn start(&mut self, invocation: Invocation, (subgroup, seat): (u32, u32), helper: bool) -> Lane {
        let mut lane = self.new_lane(invocation, (subgroup, seat), helper);
        self.code.built_in_inputs.iter().for_each(|variable| self.supply(&mut lane, variable));
        for input in &self.interface.inputs {
            if let Some(&base) = self.code.stage_variables.get(&input.variable) {
                lane.frame[(base + input.index).index()] = self.stage_input(invocation, input);
            }
        }
        lane
    }

    fn supply(&self, lane: &mut Lane, variable: &BuiltInVariable) {
        let cells = self.built_in(lane, variable.built_in).into_iter().chain(std::iter::repeat(Cell::UNDEFINED));
        lane.frame[variable.base.span(variable.len)].iter_mut().zip(cells).for_each(|(place, cell)| *place = cell);
    }

    pub(super) fn note_demotion(&self, lane: &mut Lane) {
        for variable in self.code.built_in_inputs.iter().filter(|each| each.built_in == BuiltIn::HelperInvocation) {
            // Unless the variable is volatile, a driver may still give the old value.
            let cell = if self.tracks() { Cell::unknown(1) } else { Cell::exact(1) };
            lane.frame[variable.base.span(variable.len)].fill(cell);
        }
    }

    /// A float that the rasteriser works out from values of this size.
    fn interpolated(&self, bits: u64, size: f64) -> Cell {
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

    fn built_in(&self, lane: &Lane, built_in: BuiltIn) -> SmallVec<[Cell; 4]> {
        let words = |words: &[u32]| words.iter().map(|&word| Cell::exact(word.into())).collect::<SmallVec<_>>();
        let size = self.interface.workgroup_size;
        match (built_in, lane.invocation) {
            _ if is_always_zero(built_in) => words(&[0]),
            _ if depends_on_subgroups(built_in) => {
                let sure = !self.tracks() || self.interface.has_workgroups();
                let cells = words(&self.subgroup_built_in(lane, built_in));
                cells.into_iter().map(|cell| if sure { cell } else { cell.blurred() }).collect()
            }
            (BuiltIn::NumWorkgroups, _) => words(&self.targets.groups),
            (BuiltIn::WorkgroupSize, _) => words(&size),
            (BuiltIn::WorkgroupId, Invocation::Compute { workgroup, .. }) => words(&workgroup),
            (BuiltIn::LocalInvocationId, Invocation::Compute { local, .. }) => words(&local),
            (BuiltIn::GlobalInvocationId, Invocation::Compute { workgroup, local }) => {
                words(&[0, 1, 2].map(|axis| workgroup[axis] * size[axis] + local[axis]))
            }
            (BuiltIn::LocalInvocationIndex, Invocation::Compute { local: [x, y, z], .. }) => {
                words(&[(z * size[1] + y) * size[0] + x])
            }
            (BuiltIn::FragCoord, Invocation::Fragment { x, y }) => {
                let mut cells = words(&[x as f32 + 0.5, y as f32 + 0.5].map(f32::to_bits));
                cells.extend([0f32, 1.0].map(|value| self.interpolated(value.to_bits().into(), value.into())));
                cells
            }
            (BuiltIn::SamplePosition, _) => words(&[0.5f32.to_bits(); 2]),
            (BuiltIn::FrontFacing, _) => words(&[1]),
            (BuiltIn::SampleMask, _) => words(&[(!lane.helper).into()]),
            (BuiltIn::HelperInvocation, _) => words(&[lane.helper.into()]),
            (BuiltIn::VertexIndex | BuiltIn::VertexId, Invocation::Vertex(index)) => words(&[index]),
            _ => SmallVec::new(),
        }
    }

    fn subgroup_built_in(&self, lane: &Lane, built_in: BuiltIn) -> [u32; 4] {
        let size = self.subgroup_size();
        let (all, own) = (u128::MAX >> (128 - size), 1u128 << lane.seat);
        let value = match built_in {
            BuiltIn::SubgroupSize => size.into(),
            BuiltIn::NumSubgroups => {
                self.choices.seating.subgroups(volume(self.interface.workgroup_size) as u32).into()
            }
            BuiltIn::SubgroupId => lane.subgroup.into(),
            BuiltIn::SubgroupEqMask => own,
            BuiltIn::SubgroupLtMask => own - 1,
            BuiltIn::SubgroupLeMask => own | (own - 1),
            BuiltIn::SubgroupGeMask => all & !(own - 1),
            BuiltIn::SubgroupGtMask => all & !(own | (own - 1)),
            _ => lane.seat.into(),
        };
        [0, 32, 64, 96].map(|shift| (value >> shift) as u32)
    }
}
