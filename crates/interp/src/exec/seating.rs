//! The ways in which a driver may split a workgroup into subgroups.

use ir::Version;
use pipeline::Interface;
use spirv::{Capability, ExecutionMode};
use std::fmt;

/// How a workgroup is split into subgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seating {
    size: u8,
    /// How many seats of a subgroup are used, at most.
    used: u8,
    /// The first of those.
    first: u8,
    order: Order,
}

/// Which invocation takes which of those seats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Order {
    /// Each subgroup in turn, as most drivers do.
    Filled,
    /// Deals the invocations out in turn, from the last.
    Dealt,
    /// Moves each on by so many seats, and about as many subgroups.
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

const OTHERS: [Seating; 12] = [
    Seating::full(1),
    Seating::full(2),
    Seating::full(4),
    Seating::full(16),
    Seating::full(32),
    Seating::full(64),
    Seating::full(128),
    Seating { order: Order::Dealt, ..Seating::full(4) },
    Seating { order: Order::Dealt, ..Seating::full(32) },
    Seating { used: 3, ..Seating::full(4) },
    Seating { used: 11, first: 5, ..Seating::full(16) },
    Seating { used: 32, ..Seating::full(64) },
];

impl Seating {
    const fn full(size: u8) -> Seating {
        Seating { size, used: size, first: 0, order: Order::Filled }
    }

    /// The one that strict mode takes.
    pub(crate) fn strict(interface: &Interface) -> Seating {
        let dividing = 1 << interface.workgroup_size[0].trailing_zeros().min(USUAL_SIZE.ilog2());
        Seating::full(match interface.subgroups.size {
            Some(size) => size.clamp(1, LARGEST.into()) as u8,
            None if interface.needs_full_subgroups() && interface.has_workgroups() => dividing,
            None => USUAL_SIZE,
        })
    }

    /// Those beside the strict one that Vulkan allows for this shader, and for what its pipeline asks.
    pub(crate) fn others(interface: &Interface) -> impl Iterator<Item = Seating> {
        let (strict, is_full) = (Seating::strict(interface), interface.needs_full_subgroups());
        let divides = |seating: &Seating| interface.workgroup_size[0].is_multiple_of(seating.size());
        let reordered = [Order::Dealt].into_iter().chain((0..SHUFFLES).map(Order::Shuffled));
        let mut others: Vec<_> = reordered.map(|order| Seating { order, ..strict }).collect();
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
        let must_be_full = |each: &Seating| is_full || (interface.version >= Version::V1_6 && divides(each));
        others.retain(|each| *each != strict && (each.used == each.size || !must_be_full(each)));
        others.into_iter()
    }

    /// With one size, no subgroup of 1 or of all shows what hangs on the company. So each of `count` invocations takes
    /// each seat in turn.
    fn of_same_size(self, count: u32) -> impl Iterator<Item = Seating> {
        let (size, turns) = (self.size, self.size().max(self.subgroups(count)).min(count).min(LARGEST.into()) as u8);
        let turned = (1..turns).map(move |turn| Seating { order: Order::Turned(turn), ..self });
        let lonely_seats = if count.is_multiple_of(self.size()) { size - 1..size } else { 0..size };
        let partial = lonely_seats.map(|first| (1, first)).chain([(size / 2, 0), (size - 1, 1)]);
        let partial = partial.filter(move |(used, _)| (1..size).contains(used));
        turned.chain(partial.map(move |(used, first)| Seating { used, first, ..self }))
    }

    /// Quads, and each shape of tile that is a subgroup, where they divide the workgroup.
    fn tiled(self, [x, y, z]: [u32; 3]) -> impl Iterator<Item = Seating> {
        let shapes = (0..self.size.ilog2()).map(move |bits| (1 << bits, self.size >> bits)).chain([(2, 2)]);
        let fits = move |&(width, height): &(u8, u8)| {
            x > width.into() && x.is_multiple_of(width.into()) && y.saturating_mul(z).is_multiple_of(height.into())
        };
        shapes.filter(fits).filter_map(move |(width, height)| {
            Some(Seating { order: Order::Tiled { row: x.try_into().ok()?, width, height }, ..self })
        })
    }

    pub(super) fn size(self) -> u32 {
        self.size.into()
    }

    /// How many subgroups `count` invocations make.
    pub(super) fn subgroups(self, count: u32) -> u32 {
        count.div_ceil(self.used.into())
    }

    /// The subgroup and the seat of one of `count` invocations.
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

impl fmt::Display for Seating {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let filled = if self.used < self.size { "partly filled " } else { "" };
        let order = if self.order != Order::Filled { " that are not filled in order" } else { "" };
        write!(f, "{filled}subgroups of size {}{order}", self.size)
    }
}
