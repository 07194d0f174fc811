//! `spirv-morph compare`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use interp::{Difference, Oracle};
use pipeline::StageError;
use spirv_morph::{ErrorKind, Language, Run, Shader, Verdict};

use super::console;
use super::running::{On, Running, driver_failure};

const NOT_ALLOWED: u8 = 1;
const NOT_COMPARABLE: u8 = 3;

/// Say whether what B does is allowed for A
///
/// A always runs on the interpreter, which knows how far correct drivers may differ; --on says what runs B. Both get
/// A's inputs; where those are made up, three sets of them. Words that Vulkan leaves open are skipped and counted.
#[derive(clap::Args)]
#[command(after_help = "Exit status:\n  \
    0  B's result is allowed\n  \
    1  it is not: B gives other words, is malformed, or has undefined behaviour or a latitude that A has not\n  \
    2  an error\n  \
    3  A does not finish cleanly, a feature is not supported, or no word that A writes can be compared")]
pub(super) struct Arguments {
    /// The original
    #[arg(value_name = "A")]
    original: PathBuf,

    /// A variant of it, or what a compiler made of it
    #[arg(value_name = "B")]
    variant: PathBuf,

    /// The language that a compiler took A through, so that it is not blamed for what that cannot say
    #[arg(long, value_name = "LANGUAGE", default_value = name_of(Language::SpirV), value_parser = languages())]
    through: Language,

    #[command(flatten)]
    running: Running,
}

fn name_of(language: Language) -> &'static str {
    language.to_inner().name()
}

fn languages() -> impl TypedValueParser<Value = Language> {
    const ALL: [Language; 4] = [Language::SpirV, Language::Glsl, Language::Wgsl, Language::Hlsl];
    let named = |name: String| ALL.into_iter().find(|&language| name_of(language) == name).expect("it is listed");
    PossibleValuesParser::new(ALL.map(name_of)).map(named)
}

pub(super) fn main(arguments: &Arguments) -> Result<ExitCode> {
    let verdict = compare(arguments)?;
    console::result(&verdict)?;
    Ok(match verdict {
        Verdict::Allowed { .. } => ExitCode::SUCCESS,
        Verdict::Differs(_) => NOT_ALLOWED.into(),
        _ => NOT_COMPARABLE.into(),
    })
}

fn compare(Arguments { original, variant, through, running }: &Arguments) -> Result<Verdict> {
    let (original, env) = running.load(original, On::Interpreter)?;
    let words = running.read_words(variant)?;
    let objection = running.objection(variant, &words, env)?;
    let name = original.path().display().to_string();
    if let Some(why) = pipeline::miscounted_array(&original.to_words()) {
        return Ok(Verdict::Inconclusive(format!("{name}: it is malformed: {why}")));
    }
    if let Some(why) = objection {
        return Ok(Verdict::Differs(Difference::Malformed(why).to_string()));
    }
    match (run_of(original, running)?, running.on) {
        (Err(why), _) => Ok(Verdict::Inconclusive(format!("{name}: {why}"))),
        (Ok(run), On::Interpreter) => run.compare_through(*through, &words).context(variant.display().to_string()),
        (Ok(run), On::Vulkan) => run.compare_by(|oracle| on_driver(oracle, variant, &words, *through, running)),
    }
}

/// The inner error says why the shader can accuse no one.
fn run_of(shader: Shader, running: &Running) -> Result<Result<Run, String>> {
    let name = shader.path().display().to_string();
    let (shader, _) = match running.with_inputs(shader)? {
        Err(lack @ StageError::Unsupported(_)) => return Ok(Err(lack.to_string())),
        selected => selected.context(name)?,
    };
    match running.interpreter().run(&shader) {
        Err(error) if error.kind() == ErrorKind::BadInput => Err(error.into()),
        run => Ok(run.map_err(|stop| stop.to_string())),
    }
}

fn on_driver(
    oracle: &Oracle,
    path: &Path,
    words: &[u32],
    through: Language,
    running: &Running,
) -> Result<interp::Verdict> {
    use interp::Verdict;
    let case = match oracle.admit(words).with_context(|| path.display().to_string())? {
        Ok(case) => case,
        Err(verdict) => return Ok(verdict),
    };
    Ok(match running.on_driver(path, &case)? {
        vulkan::Outcome::Finished(outputs) => oracle.judge_outputs_of(words, &outputs, through.to_inner()),
        lack @ vulkan::Outcome::Unsupported(_) => Verdict::NothingComparable(lack.to_string()),
        // A correct driver may take another path through such a run, and come to grief on it.
        _ if oracle.run().doubtful && running.builds(path, case.stage())? => {
            Verdict::NothingComparable("the driver fails, on a path that Vulkan leaves open".into())
        }
        failure => Verdict::Differs(Difference::NoOutputs(driver_failure(&failure))),
    })
}
