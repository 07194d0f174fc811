//! The ways in which a driver may split a workgroup into subgroups.
//!
//! These are a sample: a word is taken as known if all of them agree.

use ir::Version;
use pipeline::Interface;
use spirv::{Capability, ExecutionMode};
use std::fmt;

/// How a workgroup is split into subgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SubgroupSplit {
    size: u8,
    /// How many lanes of a subgroup are used, at most.
    used: u8,
    /// The first of those.
    first: u8,
    order: Order,
}

/// Which invocation takes which of those lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Order {
    /// Each subgroup in turn, as most drivers do.
    Filled,
    /// Deals the invocations out in turn, from the last.
    Dealt,
    /// Moves each on by so many lanes, and about as many subgroups.
    Turned(u8),
    Shuffled(u8),
    /// Tile by tile, of a workgroup whose rows are this long.
    Tiled {
        row: u16,
        width: u8,
        height: u8,
    },
}

const USUAL_SIZE: u8 = 8;
const LARGEST: u8 = 128;
const SHUFFLES: u8 = 8;

/// For a pipeline that asks for no size.
const OTHERS: [SubgroupSplit; 12] = [
    SubgroupSplit::full(1),
    SubgroupSplit::full(2),
    SubgroupSplit::full(4),
    SubgroupSplit::full(16),
    SubgroupSplit::full(32),
    SubgroupSplit::full(64),
    SubgroupSplit::full(128),
    SubgroupSplit { order: Order::Dealt, ..SubgroupSplit::full(4) },
    SubgroupSplit { order: Order::Dealt, ..SubgroupSplit::full(32) },
    SubgroupSplit { used: 3, ..SubgroupSplit::full(4) },
    SubgroupSplit { used: 11, first: 5, ..SubgroupSplit::full(16) },
    SubgroupSplit { used: 32, ..SubgroupSplit::full(64) },
];

impl SubgroupSplit {
    const fn full(size: u8) -> SubgroupSplit {
        SubgroupSplit { size, used: size, first: 0, order: Order::Filled }
    }

    /// The one that strict mode takes.
    pub(crate) fn strict(interface: &Interface) -> SubgroupSplit {
        let dividing = 1 << interface.workgroup_size[0].trailing_zeros().min(USUAL_SIZE.ilog2());
        SubgroupSplit::full(match interface.subgroups.size {
            Some(size) => size.clamp(1, LARGEST.into()) as u8,
            None if interface.needs_full_subgroups() && interface.has_workgroups() => dividing,
            None => USUAL_SIZE,
        })
    }

    /// Those beside the strict one that Vulkan allows for this shader, and for what its pipeline asks.
    pub(crate) fn others(interface: &Interface) -> impl Iterator<Item = SubgroupSplit> {
        let (strict, is_full) = (SubgroupSplit::strict(interface), interface.needs_full_subgroups());
        let divides = |split: &SubgroupSplit| interface.workgroup_size[0].is_multiple_of(split.size());
        let reordered = [Order::Dealt].into_iter().chain((0..SHUFFLES).map(Order::Shuffled));
        let mut others: Vec<_> = reordered.map(|order| SubgroupSplit { order, ..strict }).collect();
        if interface.subgroups.size.is_some() {
            others.extend(strict.of_same_size(interface.workgroup_size.into_iter().fold(1, u32::saturating_mul)));
            others.extend(strict.tiled(interface.workgroup_size));
        } else {
            // A device that has either of these has subgroups of 4 or more.
            let has_quads = interface.capabilities.contains(&Capability::GroupNonUniformQuad)
                || interface.modes.contains(&ExecutionMode::SubgroupUniformControlFlowKHR);
            others.truncate(if is_full { 2 } else { 0 });
            others.extend(OTHERS.iter().filter(|each| (each.size >= 4 || !has_quads) && (!is_full || divides(each))));
        }
        // SPIR-V 1.6 promises full subgroups where their size divides the workgroup's width.
        let must_be_full = |each: &SubgroupSplit| is_full || (interface.version >= Version::V1_6 && divides(each));
        others.retain(|each| *each != strict && (each.used == each.size || !must_be_full(each)));
        others.into_iter()
    }

    /// With one size, no subgroup of 1 or of all shows what hangs on who shares a subgroup. So each of `count`
    /// invocations takes each lane in turn.
    fn of_same_size(self, count: u32) -> impl Iterator<Item = SubgroupSplit> {
        let (size, turns) = (self.size, self.size().max(self.subgroups(count)).min(count).min(LARGEST.into()) as u8);
        let turned = (1..turns).map(move |turn| SubgroupSplit { order: Order::Turned(turn), ..self });
        let lone_lanes = if count.is_multiple_of(self.size()) { size - 1..size } else { 0..size };
        let partial = lone_lanes.map(|first| (1, first)).chain([(size / 2, 0), (size - 1, 1)]);
        let partial = partial.filter(move |(used, _)| (1..size).contains(used));
        turned.chain(partial.map(move |(used, first)| SubgroupSplit { used, first, ..self }))
    }

    /// Quads, and each shape of tile that is a subgroup, where they divide the workgroup.
    fn tiled(self, [x, y, z]: [u32; 3]) -> impl Iterator<Item = SubgroupSplit> {
        let shapes = (0..self.size.ilog2()).map(move |bits| (1 << bits, self.size >> bits)).chain([(2, 2)]);
        let fits = move |&(width, height): &(u8, u8)| {
            x > width.into() && x.is_multiple_of(width.into()) && y.saturating_mul(z).is_multiple_of(height.into())
        };
        shapes.filter(fits).filter_map(move |(width, height)| {
            Some(SubgroupSplit { order: Order::Tiled { row: x.try_into().ok()?, width, height }, ..self })
        })
    }

    pub(super) fn size(self) -> u32 {
        self.size.into()
    }

    /// How many subgroups `count` invocations make.
    pub(super) fn subgroups(self, count: u32) -> u32 {
        count.div_ceil(self.used.into())
    }

    /// The subgroup and the lane of one of `count` invocations.
    pub(super) fn place(self, number: u32, count: u32) -> (u32, u32) {
        let (subgroups, used) = (self.subgroups(count), u32::from(self.used));
        let turn = match self.order {
            Order::Filled => number,
            Order::Dealt => {
                let turn = count - 1 - number;
                turn % subgroups * used + turn / subgroups
            }
            Order::Turned(turn) => {
                (number + u32::from(turn) * if count.is_multiple_of(used) { used + 1 } else { 1 }) % count
            }
            Order::Shuffled(key) => shuffled(number, count, key),
            Order::Tiled { row, width, height } => {
                let (row, width, height) = (u32::from(row), u32::from(width), u32::from(height));
                let (x, y) = (number % row, number / row);
                let turn = (y / height * (row / width) + x / width) * width * height + y % height * width + x % width;
                // A compiler may have changed the size of the workgroup.
                if count.is_multiple_of(row * height) { turn } else { number }
            }
        };
        (turn / used, turn % used + u32::from(self.first))
    }

    pub(super) fn members(self, subgroup: u32, count: u32) -> u32 {
        let used = u32::from(self.used);
        match self.order {
            Order::Dealt => (count - subgroup).div_ceil(self.subgroups(count)),
            _ => (count - subgroup * used).min(used),
        }
    }
}

/// A permutation of the numbers below `count`. Each step permutes those below the next power of two.
fn shuffled(mut number: u32, count: u32, key: u8) -> u32 {
    let all = count.next_power_of_two() - 1;
    loop {
        for round in 0..3 {
            let secret = (4 * u32::from(key) + round + 1).wrapping_mul(0x9E37_79B9);
            number = number.wrapping_mul(secret >> 20 | 1).wrapping_add(secret >> 8) & all;
            number ^= number >> all.count_ones().div_ceil(2).max(1);
        }
        if number < count {
            return number;
        }
    }
}

impl fmt::Display for SubgroupSplit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let filled = if self.used < self.size { "partly filled " } else { "" };
        let order = if self.order != Order::Filled { " that are not filled in order" } else { "" };
        write!(f, "{filled}subgroups of size {}{order}", self.size)
    }
}
