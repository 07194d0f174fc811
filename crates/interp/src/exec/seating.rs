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
    /// Deals the invocations out in turn, from the last, where most drivers fill each subgroup in order.
    dealt: bool,
}

const OTHERS: [Seating; 12] = [
    Seating::full(1),
    Seating::full(2),
    Seating::full(4),
    Seating::full(16),
    Seating::full(32),
    Seating::full(64),
    Seating::full(128),
    Seating { dealt: true, ..Seating::full(4) },
    Seating { dealt: true, ..Seating::full(32) },
    Seating { used: 3, ..Seating::full(4) },
    Seating { used: 11, first: 5, ..Seating::full(16) },
    Seating { used: 32, ..Seating::full(64) },
];

impl Seating {
    pub(crate) const STRICT: Seating = Seating::full(8);

    const fn full(size: u8) -> Seating {
        Seating { size, used: size, first: 0, dealt: false }
    }

    /// Those beside the strict one that Vulkan allows for this shader.
    pub(crate) fn others(interface: &Interface) -> impl Iterator<Item = Seating> {
        // A device that has either of these has subgroups of 4 or more.
        let has_quads = interface.capabilities.contains(&Capability::GroupNonUniformQuad)
            || interface.modes.contains(&ExecutionMode::SubgroupUniformControlFlowKHR);
        OTHERS.into_iter().filter(move |seating| {
            let must_be_full =
                interface.version >= Version::V1_6 && interface.workgroup_size[0].is_multiple_of(seating.size());
            (seating.size >= 4 || !has_quads) && (seating.used == seating.size || !must_be_full)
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
        let (turn, subgroups, used) = (count - 1 - number, self.subgroups(count), u32::from(self.used));
        let (subgroup, seat) =
            if self.dealt { (turn % subgroups, turn / subgroups) } else { (number / used, number % used) };
        (subgroup, seat + u32::from(self.first))
    }

    pub(super) fn members(self, subgroup: u32, count: u32) -> u32 {
        let used = u32::from(self.used);
        match self.dealt {
            true => (count - subgroup).div_ceil(self.subgroups(count)),
            false => (count - subgroup * used).min(used),
        }
    }
}

impl fmt::Display for Seating {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let filled = if self.used < self.size { "partly filled " } else { "" };
        let order = if self.dealt { " that are not filled in order" } else { "" };
        write!(f, "{filled}subgroups of size {}{order}", self.size)
    }
}
