//! Judges the GLSL that `spirv-cross` writes, by compiling it back.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;
use std::process::Command;

use process::Outcome;

use super::unfoldable::unfoldable;
use super::{Experiment, Lab, env_for, read_module, results};
use crate::target::{Tool, spirv_cross};
use crate::verdict::{Failure, FailureKind};
use crate::{Result, signature};

const REMEMBERED: usize = 16;

const MAY_BE_GLSLANG: &str = "The GLSL was compiled back by glslang. If it is right, the fault is glslang's.";

/// The last few compilations. `glslang` takes a tenth of a second to start, and many of the cuts that reduce a module
/// leave its GLSL as it was.
#[derive(Default)]
pub(super) struct Recent(VecDeque<(Source, Compiled)>);

#[derive(PartialEq)]
struct Source {
    flags: [String; 5],
    text: Vec<u8>,
}

#[derive(Clone)]
enum Compiled {
    Module(Vec<u32>),
    /// With what it printed.
    Rejected(String),
}

impl Lab<'_> {
    /// `glslang` is the validator of GLSL. What else goes wrong in it is not the target's fault.
    pub(super) fn judge_glsl(
        &mut self,
        experiment: Experiment,
        words: &[u32],
        glslang: &str,
        glsl: &Path,
    ) -> Result<Option<Failure>> {
        let is_glsl = experiment.options.iter().any(|option| option == spirv_cross::VULKAN_GLSL);
        let Some(flags) = is_glsl.then(|| spirv_cross::glslang_flags(words, experiment.env)).flatten() else {
            return Ok(None);
        };
        let Ok(text) = fs::read(glsl) else { return Ok(None) };
        match (self.compile_back(experiment, glslang, Source { flags, text }, glsl)?, experiment.oracle) {
            (Some(Compiled::Rejected(printed)), _) if !experiment.target.calls_unsupported(&printed) => {
                let output = format!("glslang rejects its output:\n{}", printed.trim_end());
                Ok(Some(Failure::new(FailureKind::InvalidOutput, signature::of_message(&printed), output)))
            }
            (Some(Compiled::Module(compiled)), Some(oracle)) if experiment.seeks(FailureKind::WrongResult) => {
                let Some(failure) = results::judge_compiled(oracle, words, &compiled, experiment.target.language())
                else {
                    return Ok(None);
                };
                let is_valid = self.validity.objection(&compiled, env_for(&compiled, experiment.env))?.is_none();
                let output = format!("{}\n{MAY_BE_GLSLANG}", failure.output);
                Ok(is_valid.then_some(Failure { compiled: Some(compiled), output, ..failure }))
            }
            _ => Ok(None),
        }
    }

    /// Whether a failure goes away when `glslang` has no constants to fold, so that it may be no fault of the target's.
    pub fn may_blame_glslang(&mut self, experiment: Experiment, words: &[u32], failure: &Failure) -> Result<bool> {
        let is_of_a_value = failure.kind == FailureKind::WrongResult || failure.symptom.contains("index out of range");
        let is_suspect = is_of_a_value && matches!(experiment.target.tool, Tool::SpirvCross { .. });
        let Some(words) = is_suspect.then(|| unfoldable(words)).flatten() else { return Ok(false) };
        Ok(self.judge(experiment, &words)?.failure().is_none_or(|again| !again.is_like(failure)))
    }

    fn compile_back(
        &mut self,
        experiment: Experiment,
        glslang: &str,
        source: Source,
        glsl: &Path,
    ) -> Result<Option<Compiled>> {
        let known = self.glsl.0.iter().position(|(known, _)| *known == source);
        let compiled = match known.and_then(|at| self.glsl.0.remove(at)) {
            Some((_, compiled)) => Some(compiled),
            None => {
                let back = self.path("back.spv");
                match self.run(Command::new(glslang).args(&source.flags).arg(glsl).arg("-o").arg(&back), experiment)? {
                    (Outcome::Exited(0), ..) => read_module(&back).map(Compiled::Module),
                    (Outcome::Exited(2 | 3), printed, _) => Some(Compiled::Rejected(printed)),
                    _ => None,
                }
            }
        };
        if let Some(compiled) = &compiled {
            self.glsl.0.truncate(REMEMBERED - 1);
            self.glsl.0.push_front((source, compiled.clone()));
        }
        Ok(compiled)
    }
}
