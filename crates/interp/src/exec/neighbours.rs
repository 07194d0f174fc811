//! What a fragment may take from the others of its quad.
//!
//! A driver may cut a triangle up, and run a quad once for each piece with helpers for the pixels of the other pieces.
//! Such a helper has its fragment's values unless it can tell that it is one. So derivatives and quad operations are
//! unknown in a shader that can ask, and once the quad has read memory that the shader may write.

use super::Machine;
use crate::code::Step;
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, ExecutionModel};

#[derive(Default)]
pub struct Neighbours {
    /// Whether the shader has a way to ask if it is a helper. A scene judges that by the triangle instead.
    ask: bool,
    /// Whether this quad has read memory that the shader may write.
    have_read_back: bool,
    /// [`Machine::may_write`] of each store that has been read.
    written: FxHashMap<usize, bool>,
}

impl Neighbours {
    pub fn start_group(&mut self) {
        self.have_read_back = false;
    }

    /// Whether a helper may have other values by now than the fragment that it stands for.
    pub fn may_differ(&self) -> bool {
        self.ask || self.have_read_back
    }
}

impl Machine<'_> {
    pub(super) fn note_asking_for_helpers(&mut self) {
        let tells = |built_in| matches!(built_in, BuiltIn::HelperInvocation | BuiltIn::SampleMask);
        let asks = self.code.built_in_inputs.iter().any(|each| tells(each.built_in))
            || self.code.steps.iter().any(|step| matches!(step, Step::IsHelper { .. }));
        self.neighbours.ask = self.tracks() && asks;
    }

    /// A helper stores nothing, gets nothing defined from an atomic, and may run before or after its fragment's stores.
    pub(super) fn note_reading(&mut self, store: usize) {
        if self.interface.stage != ExecutionModel::Fragment || !self.tracks() || self.code.collectives.is_empty() {
            return;
        }
        let is_written = self.neighbours.written.get(&store).copied().unwrap_or_else(|| self.may_write(store));
        self.neighbours.written.insert(store, is_written);
        self.neighbours.have_read_back |= is_written;
    }
}
