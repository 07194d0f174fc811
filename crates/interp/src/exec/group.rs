//! Schedules a workgroup or a quad, and executes barriers and derivatives.

use super::{Lane, MAX_CELLS, Machine, Pause, Stop};
use crate::Cause;
use crate::code::{Code, Collective, Construct, Fenced, Num, Pc, Reg, Scan, Source, Step, SubgroupOp};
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
    collective: u32,
}

impl Lane {
    /// For each call in progress and then for the collective that it waits at: the step, and the constructs around
    /// that from the inside out.
    fn call_sites<'c>(&self, code: &'c Code) -> impl Iterator<Item = (Pc, impl Iterator<Item = &'c Construct>)> {
        self.calls.iter().chain([&self.pc]).map(move |&next| {
            let within = match code.steps[next as usize - 1] {
                Step::Collective { within, .. } | Step::Call { within, .. } => within,
                _ => None,
            };
            let indices = std::iter::successors(within, |&index| code.constructs[index as usize].parent);
            (next - 1, indices.map(|index| &code.constructs[index as usize]))
        })
    }

    /// The values by which it has entered the switches that it waits in.
    pub(super) fn selectors(&self, code: &Code) -> impl Iterator<Item = Cell> {
        let constructs = self.call_sites(code).flat_map(|(_, constructs)| constructs);
        constructs.filter(|each| !each.is_loop).map(|switch| self.frame[switch.value.index()])
    }
}

impl Waiting {
    fn new(code: &Code, lane: Lane) -> Waiting {
        let mut position = Position::new();
        for (pc, constructs) in lane.call_sites(code) {
            let outer = position.len();
            for each in constructs.filter(|each| each.is_loop) {
                position.extend([lane.frame[each.value.index()].bits, each.start.into()]);
            }
            position[outer..].reverse();
            position.push(pc.into());
        }
        let collective =
            if let Step::Collective { collective, .. } = code.steps[lane.pc as usize - 1] { collective } else { 0 };
        Waiting { lane, position, collective }
    }
}

impl Machine<'_> {
    /// Runs `count` invocations that may meet. `start` makes each, given its number.
    pub(super) fn run_group(&mut self, count: u32, start: impl Fn(&mut Self, u32) -> Option<Lane>) -> Result<(), Stop> {
        let cleared = self.memory.start_group();
        self.spend((cleared / 32) as u32)?;
        self.counts = None;
        self.doubts.start_group();
        self.neighbours.start_group();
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
        let (position, collective) = (first.position.clone(), first.collective);
        let mut lanes: Vec<Lane> =
            waiting.extract_if(.., |each| each.position == position).map(|each| each.lane).collect();
        // Looking through those that stay behind takes time too.
        self.spend(waiting.len() as u32 / 8)?;
        lanes.sort_by_key(|lane| (lane.subgroup, lane.lane_id));
        let whole = lanes.len() == count as usize;
        // A barrier brings invocations together even if nothing else would.
        let is_barrier =
            matches!(self.code.collectives[collective as usize], Collective::Barrier { workgroup_wide: true, .. });
        if whole && (is_barrier || lanes.iter().all(|lane| lane.early_exits == lanes[0].early_exits)) {
            lanes.iter_mut().for_each(|lane| (lane.path, lane.early_exits) = (0, 0));
        }
        match self.code.collectives[collective as usize] {
            Collective::Barrier { workgroup_wide: true, .. } if !whole => {
                return Err(self.fault(&lanes[0], Cause::DivergentBarrier));
            }
            Collective::Barrier { workgroup_wide: true, fenced } => {
                let fenced = lanes.iter().fold(fenced, |fenced, lane| fenced | lane.fenced);
                lanes.iter_mut().for_each(|lane| lane.fenced = Fenced::default());
                self.memory.clock.pass_barrier(fenced);
            }
            Collective::Barrier { .. } => self.subgroups_ordered = true,
            Collective::Derivative { .. } if !whole => return Err(self.fault(&lanes[0], Cause::DivergentDerivative)),
            Collective::Derivative { to, from, len, bit, fine } => {
                (0..len).for_each(|index| {
                    self.derive(&mut lanes, to + index, Num { reg: from.reg + index, ..from }, bit, fine)
                });
            }
            Collective::Subgroup { op, to, to_len, from, len, operand } => {
                self.observations.used_subgroups |= self.interface.has_workgroups();
                if let SubgroupOp::Combine { scan: Scan::Clustered(size), .. }
                | SubgroupOp::Read(Source::Rotate { cluster: Some(size) }) = op
                    && size > self.subgroup_size()
                {
                    return Err(self.fault(&lanes[0], Cause::WideCluster));
                }
                for subgroup in lanes.chunk_by_mut(|a, b| a.subgroup == b.subgroup) {
                    self.subgroup(subgroup, count, collective, op, to.span(to_len), from, len, operand);
                }
            }
            Collective::MeshCounts(counts) => {
                self.set_mesh_counts(&lanes, whole, counts).map_err(|cause| self.fault(&lanes[0], cause))?;
            }
            Collective::Launch(groups) => {
                self.set_launch(&lanes, whole, groups).map_err(|cause| self.fault(&lanes[0], cause))?;
            }
            Collective::Matrix(op) => {
                self.observations.used_subgroups = true;
                for subgroup in lanes.chunk_by_mut(|a, b| a.subgroup == b.subgroup) {
                    self.matrix(subgroup, count, collective, op).map_err(|cause| self.fault(&subgroup[0], cause))?;
                }
            }
        }
        Ok(lanes)
    }

    fn derive(&self, quad: &mut [Lane], to: Reg, from: Num, bit: usize, fine: bool) {
        let values: SmallVec<[Cell; 4]> = quad.iter().map(|lane| lane.frame[from.reg.index()]).collect();
        let subtract = Operation::new(FloatOp::Sub, from.width);
        let along =
            |lane_id: usize| subtract.apply_total(values[lane_id | bit], values[lane_id & !bit], self.choices.mode);
        let in_doubt = self.neighbours.may_differ() || quad.iter().any(Lane::is_in_doubt);
        for (lane_id, lane) in quad.iter_mut().enumerate() {
            // Unless it is fine, a driver may use either row or column of the quad.
            let slope = match fine {
                true => along(lane_id),
                false if self.tracks() && !along(0).is_undefined() => either(along(0), along(3), Some(from.width)),
                false => along(0),
            };
            lane.frame[to.index()] = if in_doubt { slope.to_unknown() } else { slope };
        }
    }
}
