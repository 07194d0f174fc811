//! Who says that a module is valid.

use files::{Validator, Verdict};
use ir::TargetEnv;

use crate::Result;

/// Ends an objection that `spirv-val` does not share.
pub(crate) const OWN_VERIFIER: &str = "(by spirv-morph's own verifier)";

/// `spirv-val`, and our own verifier for what that misses.
#[derive(Clone, Default)]
pub struct Validity(pub Option<Validator>);

impl Validity {
    pub fn is_current(&self) -> bool {
        self.0.as_ref().is_some_and(Validator::is_current)
    }

    /// Why the module is invalid, if it is.
    pub(crate) fn objection(&self, words: &[u32], env: TargetEnv) -> Result<Option<String>> {
        if let Some(validator) = &self.0
            && let Verdict::Invalid(message) = validator.judge(words, env)?
        {
            return Ok(Some(message));
        }
        // A module that is past our limits is left to the validator.
        let own = interp::well_formed(words).ok().and_then(|module| module.err());
        Ok(own.map(|why| format!("{why} {OWN_VERIFIER}")))
    }
}
