//! The volatile accesses of a run.

use pipeline::interface::Slot;
use rustc_hash::FxHashSet;

/// The most accesses that are kept. Longer traces are not compared.
const MAX_ACCESSES: usize = 1 << 19;

/// A read or write of one scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Touch {
    /// The descriptor and the word. `None` for other memory, whose variables a compiler may renumber.
    pub place: Option<(Slot, u32)>,
    pub write: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// Each with its invocation.
    accesses: Vec<(u32, Touch)>,
    /// The accesses that are volatile each time they happen.
    always_volatile: FxHashSet<Touch>,
}

impl Trace {
    pub fn record(&mut self, invocation: u32, touch: Touch) {
        if self.accesses.len() < MAX_ACCESSES {
            self.accesses.push((invocation, touch));
        }
    }

    /// Drops the order between invocations, which means nothing.
    pub fn finish(&mut self, also_plain: impl Fn(Touch) -> bool) {
        self.accesses.sort_by_key(|(invocation, _)| *invocation);
        let touches = self.accesses.iter().map(|(_, touch)| *touch);
        self.always_volatile = touches.filter(|touch| touch.place.is_some() && !also_plain(*touch)).collect();
    }

    pub fn len(&self) -> usize {
        self.accesses.len()
    }

    /// Whether a variant makes all these accesses, in order, and repeats none. It may make others volatile too, since
    /// that only narrows what a driver may do.
    pub fn is_kept_by(&self, variant: &Trace) -> bool {
        if self.len().max(variant.len()) == MAX_ACCESSES {
            return true;
        }
        let mut rest = variant.accesses.iter();
        let count =
            |trace: &Trace| trace.accesses.iter().filter(|(_, touch)| self.always_volatile.contains(touch)).count();
        self.accesses.iter().all(|access| rest.any(|other| other == access)) && count(self) == count(variant)
    }
}
