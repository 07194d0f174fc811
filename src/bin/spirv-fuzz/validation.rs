//! `--fuzzer-pass-validation` and `--replay-validation`

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use files::{Validator, Verdict};
use ir::verify::Relaxations;
use ir::{Module, TargetEnv};
use spirv_morph::{Replay, Replayer, Sequence, Shader};

use super::Options;

/// Our verifier, and `spirv-val` if there is one, each as the flags relax it.
pub(super) struct Validation {
    relaxations: Relaxations,
    validator: Option<Validator>,
}

impl Validation {
    /// `None` unless it is asked for. Checks the input too, so that its faults are not blamed on a step.
    pub fn start(is_asked: bool, input: &Shader, options: &Options) -> Result<Option<Validation>> {
        if !is_asked {
            return Ok(None);
        }
        let validation = Validation {
            relaxations: files::relaxations_of(&options.layout_flags),
            validator: Validator::on_path().map(|it| Validator { layout_flags: options.layout_flags.clone(), ..it }),
        };
        let checked = validation.check(&input.to_words());
        checked.with_context(|| format!("{}: the module is invalid", options.input.display()))?;
        Ok(Some(validation))
    }

    pub fn check(&self, words: &[u32]) -> Result<()> {
        let mut module = Module::from_words(words)?;
        module.relaxations = self.relaxations;
        ir::verify::module(&module)?;
        if let Some(validator) = &self.validator
            && let Verdict::Invalid(message) = validator.judge(words, TargetEnv::Universal(module.version()))?
        {
            bail!("spirv-val: {message}");
        }
        Ok(())
    }

    /// Checks the module after each step of the sequence, which is from the file at `path`.
    pub fn replay(&self, replayer: Replayer, shader: Shader, sequence: &Sequence, path: &Path) -> Result<Replay> {
        replayer.replay_checked(shader, sequence, |place, kind, words| {
            let failure = || format!("{}: the module is invalid after step {place} ({kind})", path.display());
            self.check(words).with_context(failure)
        })
    }
}
