//! Originals that no one gave: generated shaders, and mutants of given ones.

use generate::{Construct, Settings};
use interp::Oracle;
use ir::TargetEnv;
use serde::{Deserialize, Serialize};
use spirv::ExecutionModel;

use super::Original;
use crate::{Result, Validity};

/// Most mutants are fit, but some shaders have few that are.
const TRIES: u64 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// By the user, or built in.
    #[default]
    Given,
    Generated,
    Mutant,
}

/// A new original, with the choices that made it.
pub(crate) struct New {
    pub original: Original,
    pub constructs: Vec<Construct>,
    /// Each can be generated without the others. A mutant has none.
    pub parts: Vec<u32>,
}

impl New {
    /// Without `env`, the shader implies one.
    pub fn generated(settings: &Settings, env: Option<TargetEnv>) -> Option<New> {
        let generate::Shader { words, inputs, parts, constructs } = generate::generate(settings);
        let name = format!("generated shader {:x}", settings.seed);
        let original = Original::of_words(&name, &words, inputs, env).into_iter().next()?;
        Some(New { original: Original { origin: Origin::Generated, ..original }, constructs, parts })
    }

    /// One that is valid, and finishes as cleanly as its parent on the same inputs.
    pub fn mutant(
        parent: &Original,
        other: Option<&Original>,
        settings: &Settings,
        env: TargetEnv,
        validity: &Validity,
    ) -> Result<Option<New>> {
        let Some(theirs) = parent.oracle().ok().filter(|oracle| !may_steer_another(oracle)) else { return Ok(None) };
        for seed in (0..TRIES).map(|again| settings.seed.wrapping_add(again << 48)) {
            let other = other.map(|other| &other.words[..]);
            let Some(mutant) = generate::mutate(&parent.words, other, &Settings { seed, ..settings.clone() }) else {
                continue;
            };
            let own = theirs.for_module(&mutant.words, theirs.fuel_for_like_run()).ok();
            let Some(own) = own.filter(|own| own.run().doubtful <= theirs.run().doubtful) else { continue };
            if validity.objection(&mutant.words, env)?.is_none() {
                let name = format!("{} (mutant {seed:x})", parent.name());
                let new = |original| New {
                    original: Original { origin: Origin::Mutant, ..original },
                    constructs: mutant.constructs,
                    parts: Vec::new(),
                };
                return Ok(parent.on_its_inputs(&name, &mutant.words, Ok(own)).map(new));
            }
        }
        Ok(None)
    }
}

/// A mutant keeps only its own duties, and another shader's may rest on what it writes.
fn may_steer_another(oracle: &Oracle) -> bool {
    let is_last =
        matches!(oracle.case().stage().interface().stage, ExecutionModel::Fragment | ExecutionModel::GLCompute);
    oracle.case().inputs().scene.as_ref().is_some_and(|scene| scene.pipelines.len() > 1 || !is_last)
}
