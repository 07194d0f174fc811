//! The flags of spirv-fuzz. They are parsed by hand, since scripts rely on its syntax and clap has another.

use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use transform::Strategy;

pub(super) enum Request {
    Help,
    Version,
    Work(Mode, Options),
}

pub(super) enum Mode {
    ForceRenderRed,
    Fuzz { donor_list: PathBuf },
    Replay { sequence: PathBuf },
    Shrink { sequence: PathBuf },
}

#[derive(Default)]
pub(super) struct Options {
    pub input: PathBuf,
    pub output: PathBuf,
    pub seed: Option<u32>,
    pub all_passes: bool,
    pub strategy: Strategy,
    pub wgsl: bool,
    pub pass_validation: bool,
    pub replay_range: i32,
    pub replay_validation: bool,
    pub shrinker_step_limit: Option<u32>,
    pub shrinker_prefix: Option<String>,
    pub layout_flags: Vec<&'static str>,
    /// The interestingness test and its arguments.
    pub test: Vec<OsString>,
}

/// The flags that choose the mode.
#[derive(Default)]
struct ModeFlags {
    donors: Option<PathBuf>,
    replay: Option<PathBuf>,
    shrink: Option<PathBuf>,
    force_render_red: bool,
}

pub(super) fn parse(mut arguments: impl Iterator<Item = OsString>) -> Result<Request> {
    let (mut options, mut modes) = (Options::default(), ModeFlags::default());
    let (mut positional, mut output) = (Vec::new(), None);
    while let Some(argument) = arguments.next() {
        if argument == files::STANDARD_STREAM || !argument.as_encoded_bytes().starts_with(b"-") {
            positional.push(argument);
            continue;
        }
        match argument.to_str().with_context(|| format!("the flag {} is not UTF-8", argument.display()))? {
            "--" => positional.extend(&mut arguments),
            "-h" | "--help" => return Ok(Request::Help),
            "--version" => return Ok(Request::Version),
            "-o" => {
                let file = arguments.next().filter(|file| !file.is_empty()).context("-o needs a file")?;
                ensure!(output.replace(file).is_none(), "-o is given twice");
            }
            flag => set(flag, &mut options, &mut modes)?,
        }
    }
    let mut positional = positional.into_iter();
    options.input = positional.next().context("no input module is given")?.into();
    options.output = output.context("no output is given; name one with -o")?.into();
    options.test = positional.collect();
    Ok(Request::Work(modes.choose(&options)?, options))
}

fn set(flag: &str, options: &mut Options, modes: &mut ModeFlags) -> Result<()> {
    let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
    let on = || value.is_none().then_some(true).with_context(|| format!("{name} takes no value"));
    let value = || value.with_context(|| format!("{name} needs a value, joined to it with `=`"));
    let file = || value().map(|path| (!path.is_empty()).then(|| PathBuf::from(path)));
    match name {
        "--donors" => modes.donors = file()?,
        "--replay" => modes.replay = file()?,
        "--shrink" => modes.shrink = file()?,
        "--force-render-red" => modes.force_render_red = on()?,
        "--seed" => options.seed = Some(number(flag, value()?, "an unsigned")?),
        "--enable-all-passes" => options.all_passes = on()?,
        "--repeated-pass-strategy" => {
            options.strategy = match value()? {
                "looped" => Strategy::Looped,
                "random" => Strategy::Random,
                "simple" => Strategy::Simple,
                _ => bail!("{flag}: expected looped, random or simple"),
            }
        }
        "--fuzzing-target" => {
            options.wgsl = match value()? {
                "spir-v" => false,
                "wgsl" => true,
                _ => bail!("{flag}: expected spir-v or wgsl"),
            }
        }
        "--fuzzer-pass-validation" => options.pass_validation = on()?,
        "--replay-range" => options.replay_range = number(flag, value()?, "a signed")?,
        "--replay-validation" => options.replay_validation = on()?,
        "--shrinker-step-limit" => options.shrinker_step_limit = Some(number(flag, value()?, "an unsigned")?),
        "--shrinker-temp-file-prefix" => options.shrinker_prefix = Some(value()?.to_owned()),
        _ => {
            let known = files::LAYOUT_FLAGS.into_iter().find(|&known| known == name);
            options.layout_flags.push(known.with_context(|| format!("unknown flag {flag}; see --help"))?);
            on()?;
        }
    }
    Ok(())
}

fn number<T: FromStr>(flag: &str, value: &str, signedness: &str) -> Result<T> {
    value.parse().ok().with_context(|| format!("{flag}: expected {signedness} decimal number of 32 bits"))
}

impl ModeFlags {
    fn choose(self, options: &Options) -> Result<Mode> {
        let has_sequence = self.replay.is_some() || self.shrink.is_some();
        if self.force_render_red {
            ensure!(
                !has_sequence && !options.replay_validation,
                "--force-render-red cannot be used with --replay, --shrink or --replay-validation"
            );
            return Ok(Mode::ForceRenderRed);
        }
        ensure!(has_sequence || !options.replay_validation, "--replay-validation needs --replay or --shrink");
        match (&self.shrink, options.test.first()) {
            (Some(_), None) => bail!("--shrink needs an interestingness test after the input"),
            (None, Some(extra)) => bail!("unexpected argument {}; only --shrink takes a test", extra.display()),
            _ => {}
        }
        match (self.donors, self.replay, self.shrink) {
            (Some(donor_list), None, None) => Ok(Mode::Fuzz { donor_list }),
            (None, Some(sequence), None) => Ok(Mode::Replay { sequence }),
            (None, None, Some(sequence)) => Ok(Mode::Shrink { sequence }),
            (None, None, None) => bail!("fuzzing needs --donors=LIST; the list may be an empty file"),
            (_, Some(_), Some(_)) => bail!("--replay cannot be used with --shrink"),
            (Some(_), ..) => bail!("--donors cannot be used with --replay or --shrink"),
        }
    }
}
