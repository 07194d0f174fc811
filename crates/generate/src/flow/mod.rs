//! Control flow: selections, loops and functions.

mod conditional;

use crate::prelude::*;

#[derive(Default)]
pub(crate) struct State {
    /// Whether a conditional branch may name one block twice, which `MaximallyReconvergesKHR` forbids.
    pub may_repeat_targets: bool,
}

pub(crate) const AREA: Area = Area { name: "flow", open: |_| {}, forms: &[], statements: &[], close: |_| {} };
