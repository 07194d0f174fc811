//! Pointers, the regions that they lead into, and accesses through them.

use super::{Reg, RegionIndex};
use crate::value::{Cell, Width};
use pipeline::interface::Slot;

/// A region and an offset: in bytes for a buffer, and in scalars for other memory. An image or a sampler is a
/// pointer to its region, and zero is the null pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer(pub u64);

impl Pointer {
    pub const VOLATILE: u64 = 1 << 63;
    /// Correct drivers may differ on the offset.
    pub const UNCERTAIN: u64 = 1 << 62;
    /// The bits that say where it points.
    pub const PLACE: u64 = Pointer::UNCERTAIN - 1;

    pub fn to(region: RegionIndex) -> Pointer {
        Pointer(u64::from(region) << 32)
    }

    pub fn region(self) -> RegionIndex {
        ((self.0 & Pointer::PLACE) >> 32) as u32
    }

    pub fn offset(self) -> u32 {
        self.0 as u32
    }

    pub fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    /// An offset that does not fit becomes one that no region has.
    #[inline]
    pub fn moved(self, distance: i64) -> Pointer {
        let offset = u32::try_from(distance.saturating_add(self.offset().into())).unwrap_or(u32::MAX);
        Pointer(self.0 >> 32 << 32 | u64::from(offset))
    }
}

/// Where a variable lives. Each element of an array of descriptors is a region of its own.
#[derive(Clone, Copy, Debug)]
pub enum Region {
    Null,
    Private {
        base: Reg,
        len: u32,
    },
    Workgroup {
        len: u32,
        zeroed: bool,
    },
    /// Workgroup memory with an explicit layout. Blocks that alias are one region.
    Block {
        words: u32,
    },
    Payload {
        len: u32,
    },
    /// It has room for as many vertices or primitives as the workgroup has announced.
    MeshOutput,
    /// Stands for all that addresses lead to. At run time, each of those is a region after the code's own.
    Addressed,
    Buffer(Slot),
    /// An image, a sampler, or both.
    Handle(Slot),
    PushConstants,
}

/// Which indices an element step may take.
#[derive(Clone, Copy, Debug)]
pub enum Extent {
    Below(u32),
    /// Likewise, where each element is the next region.
    Descriptors(u32),
    /// Any that is not negative. The end of the buffer is checked on access.
    Runtime,
    Any,
}

impl Extent {
    /// A pointer that is out of bounds when it is used.
    pub fn nowhere(self, base: Pointer) -> Pointer {
        if let Extent::Descriptors(_) = self { Pointer::to(0) } else { base.moved(i64::MAX) }
    }

    /// The pointer to an element, if there is one.
    #[inline]
    pub fn element(self, base: Pointer, index: i64, stride: u32) -> Option<Pointer> {
        let distance = index.saturating_mul(stride.into());
        match self {
            Extent::Below(count) | Extent::Descriptors(count) if index as u64 >= count.into() => None,
            Extent::Runtime if index < 0 => None,
            Extent::Descriptors(_) => Some(Pointer(base.0.wrapping_add((distance as u64) << 32))),
            _ => Some(base.moved(distance)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub pointer: Reg,
    pub value: Reg,
    pub len: u32,
    /// For a buffer, where the value's [`Field`]s start.
    pub fields: u32,
    /// The region, or the first of an array of them, if it is known before running. Else 0.
    pub root: RegionIndex,
    pub volatile: bool,
}

impl Access {
    /// `pointer` is what the register of that name holds.
    #[inline]
    pub fn is_volatile(&self, pointer: Cell) -> bool {
        self.volatile || Pointer(pointer.bits).has(Pointer::VOLATILE)
    }
}

/// One scalar in a buffer, relative to the value that holds it.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub offset: u32,
    pub width: Width,
    /// False for a float that need not stay a NaN, an infinity or -0.
    pub keeps_every_bit: bool,
}

impl Field {
    pub fn plain(offset: u32, width: Width) -> Field {
        Field { offset, width, keeps_every_bit: true }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct CopyBytes {
    /// The value of each is the number of bytes.
    pub target: Access,
    pub source: Access,
}
