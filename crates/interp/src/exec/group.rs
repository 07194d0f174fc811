//! Schedules a workgroup or a quad, and executes barriers and derivatives.

use super::{Lane, MAX_CELLS, Machine, Pause, Stop};
use crate::Cause;
use crate::code::{Code, Fenced, Gathering, Num, Pc, Reg, Scan, Source, Step, SubgroupOp};
use crate::value::float::FloatOp;
use crate::value::tracked::either;
use crate::value::{Cell, Operation};
use smallvec::SmallVec;

/// Where an invocation waits: for each call in progress, the start and iteration of each loop around it, and then the
/// step. Invocations that execute an instruction together have equal positions, and one that is behind has a lesser.
type Position = SmallVec<[u64; 8]>;

struct Waiting {
    lane: Lane,
    position: Position,
    gathering: Gathering,
}

impl Waiting {
    fn new(code: &Code, lane: Lane) -> Waiting {
        let (mut position, mut found) = (Position::new(), 0);
        for &next in lane.calls.iter().chain([&lane.pc]) {
            let pc: Pc = next - 1;
            let within = match code.steps[pc as usize] {
                Step::Gather { gathering, within } => {
                    found = gathering;
                    within
                }
                Step::Call { within, .. } => within,
                _ => None,
            };
            let outer = position.len();
            for each in std::iter::successors(within, |&index| code.loops[index as usize].parent) {
                let each = code.loops[each as usize];
                position.extend([lane.frame[each.counter.index()].bits, each.start.into()]);
            }
            position[outer..].reverse();
            position.push(pc.into());
        }
        Waiting { lane, position, gathering: code.gatherings[found as usize] }
    }
}

impl Machine<'_> {
    /// Runs `count` invocations that may meet. `start` makes each, given its number.
    pub(super) fn run_group(&mut self, count: u32, start: impl Fn(&mut Self, u32) -> Option<Lane>) -> Result<(), Stop> {
        let cleared = self.memory.start_group();
        self.spend((cleared / 32) as u32)?;
        let mut waiting = Vec::new();
        for number in 0..count {
            self.spend(self.code.start_cost)?;
            if (waiting.len() + 1) * self.code.frame.len() > MAX_CELLS {
                return Err(Stop::Unsupported(format!(
                    "more than {MAX_CELLS} scalars in the invocations of a workgroup"
                )));
            }
            if let Some(lane) = start(self, number) {
                self.resume(lane, &mut waiting)?;
            }
        }
        while !waiting.is_empty() {
            for lane in self.release(count, &mut waiting)? {
                self.resume(lane, &mut waiting)?;
            }
        }
        Ok(())
    }

    fn resume(&mut self, mut lane: Lane, waiting: &mut Vec<Waiting>) -> Result<(), Stop> {
        match self.advance(&mut lane)? {
            Pause::Waiting => waiting.push(Waiting::new(self.code, lane)),
            Pause::Ended => {
                self.collect_outputs(&lane);
                self.spare_frames.push(lane.frame);
            }
        }
        Ok(())
    }

    /// Executes what the invocations that are furthest behind wait for, and takes them off the list.
    fn release(&mut self, count: u32, waiting: &mut Vec<Waiting>) -> Result<Vec<Lane>, Stop> {
        let Some(first) = waiting.iter().min_by(|a, b| a.position.cmp(&b.position)) else { return Ok(Vec::new()) };
        let (position, gathering) = (first.position.clone(), first.gathering);
        let mut lanes: Vec<Lane> =
            waiting.extract_if(.., |each| each.position == position).map(|each| each.lane).collect();
        // Looking through those that stay behind takes time too.
        self.spend(waiting.len() as u32 / 8)?;
        lanes.sort_by_key(|lane| (lane.subgroup, lane.seat));
        let whole = lanes.len() == count as usize;
        if whole {
            lanes.iter_mut().for_each(|lane| lane.path = 0);
        }
        match gathering {
            Gathering::Barrier { workgroup_wide: true, .. } if !whole => {
                return Err(self.fault(&lanes[0], Cause::DivergentBarrier));
            }
            Gathering::Barrier { workgroup_wide: true, fenced } => {
                let fenced = Fenced {
                    workgroup: fenced.workgroup || lanes.iter().any(|lane| lane.fenced.workgroup),
                    device: fenced.device || lanes.iter().any(|lane| lane.fenced.device),
                };
                lanes.iter_mut().for_each(|lane| lane.fenced = Fenced::default());
                self.memory.clock.pass_barrier(fenced);
            }
            Gathering::Barrier { .. } => self.subgroups_ordered = true,
            Gathering::Derivative { .. } if !whole => return Err(self.fault(&lanes[0], Cause::DivergentDerivative)),
            Gathering::Derivative { to, from, len, bit, fine } => {
                (0..len).for_each(|index| {
                    self.derive(&mut lanes, to + index, Num { reg: from.reg + index, ..from }, bit, fine)
                });
            }
            Gathering::Subgroup { op, to, to_len, from, len, operand } => {
                self.findings.used_subgroups |= self.interface.stage == spirv::ExecutionModel::GLCompute;
                if let SubgroupOp::Combine { scan: Scan::Clustered(size), .. }
                | SubgroupOp::Read(Source::Rotate { cluster: Some(size) }) = op
                    && size > self.subgroup_size()
                {
                    return Err(self.fault(&lanes[0], Cause::WideCluster));
                }
                for subgroup in lanes.chunk_by_mut(|a, b| a.subgroup == b.subgroup) {
                    self.subgroup(subgroup, count, op, to.span(to_len), from, len, operand);
                }
            }
        }
        Ok(lanes)
    }

    fn derive(&self, quad: &mut [Lane], to: Reg, from: Num, bit: usize, fine: bool) {
        let values: SmallVec<[Cell; 4]> = quad.iter().map(|lane| lane.frame[from.reg.index()]).collect();
        let subtract = Operation::new(FloatOp::Sub, from.width);
        let along = |seat: usize| subtract.apply_total(values[seat | bit], values[seat & !bit], self.choices.mode);
        let in_doubt = quad.iter().any(Lane::is_in_doubt);
        for (seat, lane) in quad.iter_mut().enumerate() {
            // Unless it is fine, a driver may use either row or column of the quad.
            let slope = match fine {
                true => along(seat),
                false if self.tracks() && !along(0).is_undefined() => either(along(0), along(3), Some(from.width)),
                false => along(0),
            };
            lane.frame[to.index()] = if in_doubt { slope.blurred() } else { slope };
        }
    }
}
