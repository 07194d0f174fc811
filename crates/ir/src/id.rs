//! Result ids.

use std::fmt;

/// A SPIR-V `<id>`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Id(pub u32);

impl Id {
    /// Zero, which no instruction defines. Messages use it for "not given".
    pub const NONE: Id = Id(0);
    /// The largest id bound that the specification obliges a consumer to accept.
    pub const MAX_BOUND: u32 = 0x3F_FFFF;

    /// The id, unless it is [`Id::NONE`].
    #[inline]
    pub fn given(self) -> Option<Id> {
        (self != Id::NONE).then_some(self)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
