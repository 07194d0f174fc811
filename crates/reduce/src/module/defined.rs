//! Keeps undefined behaviour and unknown results out of the candidates.

use interp::{DEFAULT_FUEL, Oracle};
use pipeline::Inputs;

use super::StartError;

/// The oracle of the start. Each candidate must make as good a one.
pub(super) struct Defined(Oracle);

impl Defined {
    pub fn new(words: &[u32], inputs: &Inputs) -> Result<Defined, StartError> {
        let oracle = Oracle::of_words(words, inputs.clone(), DEFAULT_FUEL);
        oracle.map(Defined).map_err(|outcome| StartError::NotDefined(outcome.to_string()))
    }

    pub fn admits(&self, words: &[u32]) -> bool {
        // Many cuts make a loop endless, so the search passes over one that takes much longer than the start.
        let patience = 2 * self.0.run().fuel_used + 10_000;
        self.0.for_module(words, patience).is_ok_and(|candidate| self.0.is_matched_by(&candidate))
    }
}
