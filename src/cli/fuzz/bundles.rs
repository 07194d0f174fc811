//! Variants of the shaders of scripts and captures. Each is opened only when its turn comes.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use files::{Bundle, Given, Member, Opened, Output, Search, Shader, VariantFiles};
use rayon::prelude::*;

use super::{Fuzzing, Made};
use crate::cli::console;
use crate::cli::options::{Judge, collect};

/// Whether an output is named as one variant, and not as a folder of them.
pub(super) fn is_one_file(output: &Path) -> bool {
    files::is_stream(output) || !output.is_dir() && (files::is_named_as_module(output) || files::holds_several(output))
}

impl Fuzzing<'_> {
    /// The seed picks the shader.
    pub(super) fn one_member(&self, input: &Path, given: Given) -> Result<Made> {
        let (output, validity) = (&self.arguments.output, &self.arguments.validity);
        let found = collect(Search { env: validity.target_env, ..Search::default() }, &[input.into()])?;
        let (given, count, validator) =
            (found.given().and(given), found.bundles.len() as u64, validity.named_validator()?);
        for bundle in found.bundles.iter().cycle().skip((self.seed % count) as usize).take(count as usize) {
            ensure!(
                bundle.is_script() || !files::amber::is_script(output),
                "{}: only a script's variant can be written as a script",
                output.display()
            );
            let opened = bundle.open(validity.target_env)?;
            let Some(turn) = (self.seed / count).checked_rem(opened.members.len() as u64) else { continue };
            let member = &opened.members[turn as usize];
            let (shader, judge) = validity.judge(opened.settings(member)?.swap_remove(0), validator.as_ref())?;
            opened.warnings.iter().chain(&shader.warnings).for_each(console::warning);
            console::note(format_args!("fuzzing {} with seed {}", shader.path.display(), self.seed));
            let is_script = files::amber::is_script(output);
            let module = if is_script { output.with_extension("spv") } else { output.clone() };
            let member = Varied { opened: &opened, member, shader: &shader, judge: &judge, given: &given };
            return self.variant_of(&member, self.seed, &module, is_script.then_some(output));
        }
        Err(anyhow!("{}: it has no shader", input.display()))
    }

    /// What cannot be read is passed over with a warning, unless it is a script that was named, or nothing is left.
    pub(super) fn members(
        &self,
        bundles: &[Bundle],
        count: u64,
        given: &Given,
    ) -> Result<(Made, Option<files::Error>)> {
        let (output, validity) = (&self.arguments.output, &self.arguments.validity);
        let (validator, progress) = (validity.named_validator()?, console::progress(bundles.len() as u64, "pipelines"));
        let pass_over = |error: files::Error| {
            progress.suspend(|| console::warning(format_args!("{error}; it is left out")));
            (Made::default(), Some(error))
        };
        let of_member = |bundle: &Bundle, opened: &Opened, member: &Member| {
            let read =
                opened.settings(member).and_then(|mut all| validity.judge(all.swap_remove(0), validator.as_ref()));
            let (shader, judge) = match read {
                Ok(read) => read,
                Err(error) => return Ok(pass_over(error)),
            };
            progress.suspend(|| shader.warnings.iter().for_each(console::warning));
            let varied = Varied { opened, member, shader: &shader, judge: &judge, given };
            let make = |seed| {
                let module = output.join(bundle.variant_name(member, seed));
                let script =
                    bundle.source.path.extension().filter(|_| bundle.is_script()).map(|end| module.with_extension(end));
                self.variant_of(&varied, seed, &module, script.as_deref())
            };
            let seeds = (0..count).into_par_iter().map(|index| self.seed.wrapping_add(index));
            Ok((seeds.map(make).try_reduce(Made::default, |a, b| Ok(a.and(b)))?, None))
        };
        let join = |(a, first): (Made, Option<_>), (b, second): (Made, Option<_>)| (a.and(b), first.or(second));
        let of_bundle = |bundle: &Bundle| {
            progress.inc(1);
            let opened = match bundle.open(validity.target_env) {
                Ok(opened) => opened,
                Err(error) if bundle.is_script() && !bundle.source.is_in_folder => return Err(error.into()),
                Err(error) => return Ok(pass_over(error)),
            };
            progress.suspend(|| opened.warnings.iter().for_each(console::warning));
            let mut members = opened.members.iter().map(|member| of_member(bundle, &opened, member));
            members.try_fold(Default::default(), |all, one: Result<_>| Ok(join(all, one?)))
        };
        bundles.par_iter().map(of_bundle).try_reduce(Default::default, |a, b| Ok(join(a, b)))
    }

    /// Beside the module and its steps go its inputs, which hold the rest of the pipeline, and perhaps the script.
    fn variant_of(&self, varied: &Varied, seed: u64, path: &Path, script: Option<&Path>) -> Result<Made> {
        let Varied { opened, member, shader, judge, given } = *varied;
        let (words, steps) = self.fuzz(shader, judge, seed)?;
        let mut outputs = VariantFiles::at(path)?.holding(&words, &steps)?;
        if !files::is_stream(path) {
            let json = shader.given_inputs(None)?.inputs.to_json().into_bytes();
            outputs.push(Output::file(path.with_extension("inputs.json"), "the variant's inputs").holding(json));
        }
        if let Some((path, text)) = script.zip(opened.script_with(member, &words)) {
            outputs.push(Output::file(path, "the variant's script").holding(text?.into_bytes()));
        }
        let outputs = Given::default().files("the script's data", opened.data_files()).protect_from(outputs)?;
        files::write_together(&given.protect_from(outputs)?)?;
        judge.check(path, &words).map(|()| Made::of(&steps))
    }
}

/// A member that is being fuzzed.
struct Varied<'a> {
    opened: &'a Opened,
    member: &'a Member,
    shader: &'a Shader,
    judge: &'a Judge<'a>,
    given: &'a Given,
}
