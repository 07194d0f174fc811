//! Variants of the shaders of scripts and captures. Each is opened only when its turn comes.

use std::path::Path;

use anyhow::{Error, Result, anyhow, ensure};
use files::{Bundle, Given, Output, Search, VariantFiles};
use rayon::prelude::*;
use spirv_morph::{Member, Pipeline, Shader};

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
            let pipeline = Pipeline::from_bundle(bundle, validity.target_env)?;
            let turn = (self.seed / count).checked_rem(pipeline.members().len() as u64);
            let Some(member) = turn.and_then(|turn| pipeline.members().nth(turn as usize)) else { continue };
            let (shader, judge) = validity.judge(member.shader()?, validator.as_ref())?;
            pipeline.warnings().iter().chain(&shader.warnings()).for_each(console::warning);
            console::note(format_args!("fuzzing {} with seed {}", shader.path().display(), self.seed));
            let is_script = files::amber::is_script(output);
            let module = if is_script { output.with_extension("spv") } else { output.clone() };
            let member = Varied { pipeline: &pipeline, member, shader: &shader, judge: &judge, given: &given };
            return self.variant_of(&member, self.seed, &module, is_script.then_some(output));
        }
        Err(anyhow!("{}: it has no shader", input.display()))
    }

    /// What cannot be read is passed over with a warning, unless it is a script that was named, or nothing is left.
    pub(super) fn members(&self, bundles: &[Bundle], count: u64, given: &Given) -> Result<(Made, Option<Error>)> {
        let (output, validity) = (&self.arguments.output, &self.arguments.validity);
        let (validator, progress) = (validity.named_validator()?, console::progress(bundles.len() as u64, "pipelines"));
        let pass_over = |error: Error| {
            progress.suspend(|| console::warning(format_args!("{error}; it is left out")));
            (Made::default(), Some(error))
        };
        let of_member = |bundle: &Bundle, pipeline: &Pipeline, member: Member| {
            let read = || anyhow::Ok(validity.judge(member.shader()?, validator.as_ref())?);
            let (shader, judge) = match read() {
                Ok(read) => read,
                Err(error) => return Ok(pass_over(error)),
            };
            progress.suspend(|| shader.warnings().iter().for_each(console::warning));
            let varied = Varied { pipeline, member, shader: &shader, judge: &judge, given };
            let make = |seed| {
                let module = output.join(member.variant_name(seed));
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
            let pipeline = match Pipeline::from_bundle(bundle, validity.target_env) {
                Ok(pipeline) => pipeline,
                Err(error) if bundle.is_script() && !bundle.source.is_in_folder => return Err(error.into()),
                Err(error) => return Ok(pass_over(error.into())),
            };
            progress.suspend(|| pipeline.warnings().iter().for_each(console::warning));
            let mut members = pipeline.members().map(|member| of_member(bundle, &pipeline, member));
            members.try_fold(Default::default(), |all, one: Result<_>| Ok(join(all, one?)))
        };
        bundles.par_iter().map(of_bundle).try_reduce(Default::default, |a, b| Ok(join(a, b)))
    }

    /// Beside the module and its steps go its inputs, which hold the rest of the pipeline, and perhaps the script.
    fn variant_of(&self, varied: &Varied, seed: u64, path: &Path, script: Option<&Path>) -> Result<Made> {
        let Varied { pipeline, member, shader, judge, given } = *varied;
        let variant = self.fuzz(shader, judge, seed)?;
        let mut outputs = VariantFiles::at(path)?.holding(variant.words(), variant.sequence().as_inner())?;
        if !files::is_stream(path) {
            let json = shader.inputs().to_json().into_bytes();
            outputs.push(Output::file(path.with_extension("inputs.json"), "the variant's inputs").holding(json));
        }
        if let Some(path) = script
            && let Some(text) = member.script_with(variant.words())?
        {
            outputs.push(Output::file(path, "the variant's script").holding(text.into_bytes()));
        }
        let outputs = Given::default().files("the script's data", pipeline.data_files()).protect_from(outputs)?;
        files::write_together(&given.protect_from(outputs)?)?;
        judge.check(path, variant.words()).map(|()| Made::of(&variant))
    }
}

/// A member that is being fuzzed.
struct Varied<'a> {
    pipeline: &'a Pipeline,
    member: Member<'a>,
    shader: &'a Shader,
    judge: &'a Judge<'a>,
    given: &'a Given,
}
