//! Flags and values that several commands take.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use files::{Collection, Given, Search, Validator, Verdict};
use ir::{Features, TargetEnv, UnknownFeature};
use spirv_morph::{Kind, Shader};

use super::console;

#[derive(clap::Args)]
#[command(next_help_heading = "Validity")]
pub(super) struct Validity {
    /// The rules that modules must meet, such as vulkan1.2 or spv1.6 [default: implied by each module]
    #[arg(long, value_name = "ENV")]
    pub target_env: Option<TargetEnv>,

    /// A spirv-val that checks the modules [default: for hunt, recheck and reduce, the one on PATH; else none]
    #[arg(long, value_name = "PROGRAM")]
    pub validator: Option<PathBuf>,
}

impl Validity {
    pub fn named_validator(&self) -> Result<Option<Validator>> {
        Ok(self.validator.as_deref().map(Validator::named).transpose()?)
    }

    /// The validator that these flags name or imply.
    pub fn given(&self) -> Given {
        Given::default().validator(self.validator.as_deref())
    }

    /// Reads a shader, and has the named validator check it. What the user should know is in its warnings.
    pub fn read<'a>(&self, path: &Path, validator: Option<&'a Validator>) -> Result<(Shader, Judge<'a>), files::Error> {
        self.judge(Shader::from_loaded(files::Shader::load(path, self.target_env)?), validator)
    }

    /// The same for a shader that is at hand.
    pub fn judge<'a>(
        &self,
        mut shader: Shader,
        validator: Option<&'a Validator>,
    ) -> Result<(Shader, Judge<'a>), files::Error> {
        let (loaded, may_fall_back) = (shader.loaded(), self.target_env.is_none());
        let env = validator.map_or(Ok(loaded.context.env), |it| it.environment_for(loaded, may_fall_back))?;
        shader.warn_if_judged_for(env);
        Ok((shader, Judge { validator, env }))
    }

    /// The same, printing the warnings.
    pub fn load<'a>(&self, path: &Path, validator: Option<&'a Validator>) -> Result<(Shader, Judge<'a>)> {
        Ok(self.read(path, validator).inspect(|(shader, _)| shader.warnings().iter().for_each(console::warning))?)
    }
}

/// Checks the variants of one shader, if there is a validator.
pub(super) struct Judge<'a> {
    validator: Option<&'a Validator>,
    pub env: TargetEnv,
}

impl Judge<'_> {
    pub fn accepts(&self, words: &[u32]) -> Result<bool> {
        self.validator.map_or(Ok(true), |validator| Ok(validator.judge(words, self.env)? == Verdict::Valid))
    }

    pub fn check(&self, path: &Path, words: &[u32]) -> Result<()> {
        if let Some(validator) = self.validator
            && let Verdict::Invalid(message) = validator.judge(words, self.env)?
        {
            bail!(
                "{}: the variant is written, but the validator rejects it for {}: {message}",
                path.display(),
                self.env
            );
        }
        Ok(())
    }
}

/// Looks for shaders, and says what became of the files of each folder.
pub(super) fn collect(search: Search, paths: &[PathBuf]) -> Result<Collection> {
    Ok(search.collect(paths).inspect(describe)?)
}

pub(super) fn describe(found: &Collection) {
    found.warnings.iter().for_each(console::warning);
    found.notes.iter().for_each(console::note);
}

pub(super) fn parse_kind(name: &str) -> Result<Kind, String> {
    name.trim().parse().map_err(|_| {
        let likeness = |kind: &Kind| strsim::jaro_winkler(&name.to_lowercase().replace('-', "_"), kind.name());
        let nearest = Kind::all().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        match nearest.filter(|kind| likeness(kind) > 0.75) {
            Some(kind) => format!("no such kind of step; did you mean {}?", kind.name()),
            None => "no such kind of step; `spirv-morph list` names them".into(),
        }
    })
}

/// The library takes the text. This is so that a slip is reported as one in the flag.
pub(super) fn check_features(list: &str) -> Result<String, UnknownFeature> {
    list.parse::<Features>().map(|_| list.into())
}

/// `90s`, `10m`, `1h 30m`, or a number of seconds.
pub(super) fn parse_duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(text).ok()).filter(|duration| !duration.is_zero());
    duration.ok_or_else(|| "expected a time above zero, such as 30s, 10m or 2h".into())
}
