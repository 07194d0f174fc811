//! Subgroup operations.

use super::{Lane, Machine};
use crate::code::{Num, Reg, Scan, Source, SubgroupOp};
use crate::value::{Cell, Know};
use smallvec::{SmallVec, smallvec};
use spirv::{ExecutionMode, ExecutionModel};
use std::ops::Range;

type Cells = SmallVec<[Cell; 4]>;

/// A value that depends on all of `parts`, and is known only as well as the least known of them.
pub(super) fn derived(bits: u64, parts: impl IntoIterator<Item = Cell>) -> Cell {
    let worse = |know, part: Cell| match (know, part.as_integer().know) {
        (Know::Undefined(_), _) | (_, Know::Undefined(_)) => Cell::UNDEFINED.know,
        (Know::Exact, Know::Exact) => Know::Exact,
        _ => Know::Unknown,
    };
    Cell { bits, know: parts.into_iter().fold(Know::Exact, worse) }
}

impl Scan {
    fn includes(self, own: u32, other: u32) -> bool {
        match self {
            Scan::All => true,
            Scan::Inclusive => other <= own,
            Scan::Exclusive => other < own,
            Scan::Clustered(size) => other / size == own / size,
        }
    }
}

impl Source {
    fn lane_id(self, own: u32, operand: u32, size: u32) -> Option<u32> {
        match self {
            Source::Index => Some(operand),
            Source::Xor => Some(own ^ operand),
            Source::Up => own.checked_sub(operand),
            Source::Down => own.checked_add(operand),
            Source::Rotate { cluster } => {
                let size = cluster.unwrap_or(size);
                Some(own / size * size + own.wrapping_add(operand) % size)
            }
            Source::QuadIndex => (operand < 4).then_some(own & !3 | operand),
            Source::QuadSwap => (operand < 3).then(|| own ^ (operand + 1)),
        }
    }
}

impl Machine<'_> {
    /// Executes an operation for the invocations of one subgroup that are there, in order of lane.
    #[allow(clippy::too_many_arguments)]
    pub(super) fn subgroup(
        &mut self,
        lanes: &mut [Lane],
        count: u32,
        collective: u32,
        op: SubgroupOp,
        to: Range<usize>,
        from: Num,
        len: u32,
        operand: Reg,
    ) {
        let in_known_quad = self.interface.stage == ExecutionModel::Fragment
            && matches!(op, SubgroupOp::Read(Source::QuadIndex | Source::QuadSwap))
            && !self.neighbours.may_differ();
        // Vulkan does not say how other stages fill a subgroup.
        let sure = !self.tracks()
            || (self.interface.has_workgroups() || in_known_quad) && self.is_tangle(lanes, count, collective);
        let results: Vec<Cells> =
            lanes.iter().map(|lane| self.subgroup_result(lanes, lane, op, from, len, operand)).collect();
        self.fuel_left = self.fuel_left.saturating_sub((lanes.len() * lanes.len() / 16) as u64);
        for (lane, result) in lanes.iter_mut().zip(results) {
            for (place, cell) in lane.frame[to.clone()].iter_mut().zip(result) {
                *place = if sure { cell } else { Cell::unknown(cell.bits) };
            }
        }
    }

    /// Whether just these invocations of a subgroup execute a collective together, on every driver.
    ///
    /// They are those that are there under maximal reconvergence. With less than that, it must be all of them, and they
    /// must never have parted since their workgroup last met, unless control flow is uniform by subgroups and they
    /// have met again at a merge block.
    pub(super) fn is_tangle(&self, lanes: &[Lane], count: u32, collective: u32) -> bool {
        if self.code.trusts_tangles {
            return true;
        }
        let (interface, has) = (self.interface, |mode| self.interface.modes.contains(&mode));
        let members =
            if interface.has_workgroups() { self.choices.split.members(lanes[0].subgroup, count) } else { count };
        let is_settled = match (lanes.len() == members as usize, has(ExecutionMode::MaximallyReconvergesKHR)) {
            (true, true) => true,
            (true, false) => {
                let merges = has(ExecutionMode::SubgroupUniformControlFlowKHR);
                lanes
                    .iter()
                    .all(|lane| lane.early_exits == lanes[0].early_exits && (merges || lane.path == lanes[0].path))
            }
            (false, is_maximal) => is_maximal && interface.has_workgroups() && !self.doubts.may_join(collective),
        };
        // Those that enter a switch by different values may or may not be together in it.
        let agrees = |lane: &Lane| {
            let mut both = lane.selectors(self.code).zip(lanes[0].selectors(self.code));
            both.all(|(own, first)| own.as_integer().is_exact() && own.bits == first.bits)
        };
        is_settled && !self.doubts.shift_iterations && lanes.iter().all(|lane| !lane.is_in_doubt() && agrees(lane))
    }

    fn subgroup_result(&self, lanes: &[Lane], own: &Lane, op: SubgroupOp, from: Num, len: u32, operand: Reg) -> Cells {
        let value = |lane: &Lane| Cells::from_slice(&lane.frame[from.reg.span(len)]);
        let (size, operand) = (self.subgroup_size(), own.frame[operand.index()]);
        // The set bits of a ballot that is the operand.
        let words = value(own);
        let is_set = |lane_id: &u32| {
            *lane_id < size
                && words.get(*lane_id as usize / 32).is_some_and(|word| word.bits >> (lane_id % 32) & 1 != 0)
        };
        let of_ballot = |bits: Option<u32>| {
            let used = words.iter().copied().take(size.div_ceil(32) as usize);
            smallvec![bits.map_or(Cell::UNDEFINED, |bits| derived(bits.into(), used))]
        };
        match op {
            SubgroupOp::Elect => smallvec![Cell::exact((own.lane_id == lanes[0].lane_id).into())],
            SubgroupOp::First => value(&lanes[0]),
            SubgroupOp::Ballot => {
                let word = |word: u32| {
                    let voters = lanes.iter().filter(|lane| lane.lane_id / 32 == word);
                    let votes = voters.map(|lane| (lane.lane_id % 32, lane.frame[from.reg.index()]));
                    derived(
                        votes.clone().fold(0, |bits, (bit, vote)| bits | (vote.bits & 1) << bit),
                        votes.map(|vote| vote.1),
                    )
                };
                (0..4).map(word).collect()
            }
            SubgroupOp::InverseBallot => of_ballot(Some(is_set(&own.lane_id).into())),
            SubgroupOp::BallotBit => {
                let bit: Cells = of_ballot((operand.bits < size.into()).then(|| is_set(&(operand.bits as u32)).into()));
                smallvec![derived(bit[0].bits, [bit[0], operand])]
            }
            SubgroupOp::BallotCount(scan) => of_ballot(Some(
                (0..size).filter(is_set).filter(|&lane_id| scan.includes(own.lane_id, lane_id)).count() as u32,
            )),
            SubgroupOp::BallotLowest => of_ballot((0..size).find(is_set)),
            SubgroupOp::BallotHighest => of_ballot((0..size).rfind(is_set)),
            SubgroupOp::Read(source) => {
                let lane_id = source.lane_id(own.lane_id, operand.bits as u32, size);
                let read = lanes.iter().find(|lane| Some(lane.lane_id) == lane_id).map(value);
                let read = read.unwrap_or_else(|| smallvec![Cell::UNDEFINED; len as usize]);
                let chosen = derived(0, [operand]);
                read.into_iter()
                    .map(|cell| if chosen.is_exact() { cell } else { Cell { bits: cell.bits, ..chosen } })
                    .collect()
            }
            SubgroupOp::Combine { op, identity, scan, relaxed } => {
                let component = |index| {
                    let parts = lanes.iter().filter(|lane| scan.includes(own.lane_id, lane.lane_id));
                    let parts = parts.map(|lane| lane.frame[(from.reg + index).index()]);
                    parts
                        .reduce(|a, b| op.apply(a, b, from.width, relaxed, self.choices.mode))
                        .unwrap_or(Cell::exact(identity))
                };
                (0..len).map(component).collect()
            }
        }
    }
}
