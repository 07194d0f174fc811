//! `spirv-morph compare`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use files::Shader;
use interp::{Difference, Language, Oracle, Panel, Program, Verdict};
use pipeline::StageError;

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
    #[arg(long, value_name = "LANGUAGE", default_value = Language::SpirV.name(), value_parser = languages())]
    through: Language,

    #[command(flatten)]
    running: Running,
}

fn languages() -> impl TypedValueParser<Value = Language> {
    let named =
        |name: String| Language::ALL.into_iter().find(|language| language.name() == name).expect("it is listed");
    PossibleValuesParser::new(Language::ALL.map(Language::name)).map(named)
}

pub(super) fn main(Arguments { original, variant, through, running }: &Arguments) -> Result<ExitCode> {
    let (original, env) = running.load(original, On::Interpreter)?;
    let words = running.read_words(variant)?;
    let objection = running.objection(variant, &words, env)?;
    let (verdict, framebuffer) = match objection {
        _ if let Some(why) = pipeline::miscounted_array(&original.context.words()) => {
            (Verdict::NothingComparable(format!("{}: it is malformed: {why}", original.path.display())), None)
        }
        Some(why) => (Verdict::Differs(Difference::Malformed(why)), None),
        None => match panel_of(&original, running)? {
            Ok(panel) => {
                let verdict = panel.judge(|oracle| compare(oracle, variant, &words, *through, running))?;
                (verdict, panel.first().case().inputs().framebuffer)
            }
            Err(why) => (Verdict::NothingComparable(format!("{}: {why}", original.path.display())), None),
        },
    };
    console::result(match &verdict {
        Verdict::Differs(difference) => format!("differs: {}", difference.describe(framebuffer)),
        other => other.to_string(),
    })?;
    Ok(match verdict {
        Verdict::Allowed { .. } => ExitCode::SUCCESS,
        Verdict::Differs(_) => NOT_ALLOWED.into(),
        Verdict::NothingComparable(_) => NOT_COMPARABLE.into(),
    })
}

/// The inner error says why the shader can accuse no one.
fn panel_of(shader: &Shader, running: &Running) -> Result<Result<Panel, String>> {
    let decoded = running.stage_and_inputs(shader)?.and_then(|(stage, given)| Ok((Program::of(&stage)?, given)));
    let (program, given) = match decoded {
        Err(lack @ StageError::Unsupported(_)) => return Ok(Err(lack.to_string())),
        decoded => decoded.with_context(|| shader.path.display().to_string())?,
    };
    Ok(given.panel(&program, running.seed, running.fuel)?.map_err(|outcome| outcome.to_string()))
}

fn compare(oracle: &Oracle, path: &Path, words: &[u32], through: Language, running: &Running) -> Result<Verdict> {
    let name = || path.display().to_string();
    if running.on == On::Interpreter {
        return Ok(oracle.judge(words, through).with_context(name)?.verdict);
    }
    let case = match oracle.admit(words).with_context(name)? {
        Ok(case) => case,
        Err(verdict) => return Ok(verdict),
    };
    Ok(match running.on_driver(path, &case)? {
        vulkan::Outcome::Finished(outputs) => oracle.judge_outputs_of(words, &outputs, through),
        lack @ vulkan::Outcome::Unsupported(_) => Verdict::NothingComparable(lack.to_string()),
        // A correct driver may take another path through such a run, and come to grief on it.
        _ if oracle.run().doubtful && running.builds(path, case.stage())? => {
            Verdict::NothingComparable("the driver fails, on a path that Vulkan leaves open".into())
        }
        failure => Verdict::Differs(Difference::NoOutputs(driver_failure(&failure))),
    })
}
