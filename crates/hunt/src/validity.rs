//! Who says that a module is valid.

use files::{Validator, Verdict};
use ir::TargetEnv;

use crate::Result;

/// Ends an objection that `spirv-val` does not share.
pub(crate) const OWN_VERIFIER: &str = "(by spirv-morph's own verifier)";

/// `spirv-val`, and our own verifier for what that misses.
#[derive(Clone, Default)]
pub struct Validity(pub Option<Validator>);

pub(crate) enum Opinion {
    Valid,
    Invalid(String),
    /// The validator has bugs too, and has crashed or hung on it.
    Unknown(String),
}

impl Validity {
    pub fn is_current(&self) -> bool {
        self.0.as_ref().is_some_and(Validator::is_current)
    }

    pub(crate) fn opinion(&self, words: &[u32], env: TargetEnv) -> Result<Opinion> {
        let verdict = self.0.as_ref().map(|validator| validator.try_to_judge(words, env)).transpose()?;
        if let Some(Ok(Verdict::Invalid(message))) = verdict {
            return Ok(Opinion::Invalid(message));
        }
        // A module that is past our limits is left to the validator.
        Ok(match (interp::well_formed(words).ok().and_then(|module| module.err()), verdict) {
            (Some(why), _) => Opinion::Invalid(format!("{why} {OWN_VERIFIER}")),
            (None, Some(Err(end))) => Opinion::Unknown(format!("the validator {end}")),
            (None, _) => Opinion::Valid,
        })
    }

    /// Why the module may not accuse a target, if it is not known to be valid.
    pub(crate) fn objection(&self, words: &[u32], env: TargetEnv) -> Result<Option<String>> {
        Ok(match self.opinion(words, env)? {
            Opinion::Valid => None,
            Opinion::Invalid(why) | Opinion::Unknown(why) => Some(why),
        })
    }
}

/// A compiler may write a newer SPIR-V than it was given.
pub fn env_for(compiled: &[u32], env: TargetEnv) -> TargetEnv {
    let Ok((header, _)) = ir::binary::parse(compiled) else { return env };
    let newer = if env.is_vulkan() {
        [TargetEnv::Vulkan1_1, TargetEnv::Vulkan1_2, TargetEnv::Vulkan1_3]
    } else {
        [TargetEnv::Universal(header.version); 3]
    };
    [env].into_iter().chain(newer).find(|env| env.version() >= header.version).unwrap_or(env)
}
