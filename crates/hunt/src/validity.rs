//! Who says that a module is valid.

use files::{Validator, Verdict};
use ir::{Module, TargetEnv};

use crate::Result;

/// Ends an objection that `spirv-val` does not share.
pub(crate) const OWN_VERIFIER: &str = "(by spirv-morph's own verifier)";

/// `spirv-val`, and our own verifier where that is missing or old.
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
        Ok(if self.is_current() { None } else { own_objection(words).map(|why| format!("{why} {OWN_VERIFIER}")) })
    }
}

fn own_objection(words: &[u32]) -> Option<String> {
    match Module::from_words(words) {
        Ok(module) => ir::verify::module(&module).err().map(|error| error.to_string()),
        Err(error) => Some(error.to_string()),
    }
}
