//! `spirv-morph reduce`

use std::cell::Cell;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use files::{Output, Validator};
use pipeline::Stage;
use spirv_morph::{ErrorKind, Interpreter, Shader};

use super::console::{self, counted};
use super::interestingness::{Goal, Session, Testing, instructions_in};
use super::options::Validity;

/// Cut a module down to what a bug needs
///
/// Parts of the module are removed for as long as TEST finds it interesting. Every candidate is valid, but it need
/// not behave like IN. It is checked by the built-in verifier, and by --validator or a spirv-val from 2025 or later
/// on PATH. The smallest module so far is always in OUT.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    spirv-morph reduce crash.spv -o small.spv -- sh -c '! spirv-opt -O \"$0\" -o /dev/null'")]
pub(super) struct Arguments {
    /// The module
    #[arg(value_name = "IN")]
    input: PathBuf,

    /// The reduced module, as assembly if it ends in .spvasm
    #[arg(short, long, alias = "out", value_name = "OUT")]
    output: PathBuf,

    /// Offer only candidates that finish cleanly in the interpreter with a known output, as a wrong result needs
    ///
    /// The inputs are written beside each candidate and beside OUT, where `run` and `compare` pick them up.
    #[arg(long)]
    keep_defined: bool,

    /// The inputs for --keep-defined; what it leaves out is made up [default: NAME.inputs.json, if it is there]
    #[arg(long, value_name = "FILE", requires = "keep_defined")]
    inputs: Option<PathBuf>,

    #[command(flatten)]
    testing: Testing,

    #[command(flatten)]
    validity: Validity,
}

pub(super) fn main(arguments: &Arguments) -> Result<()> {
    let Arguments { input, output, testing, validity, .. } = arguments;
    let given = validity.given().shader(input).files("the inputs", &arguments.inputs).and(testing.given());
    let reduced = || Output::file(output, "the reduced module");
    given.protect_from([reduced()])?;
    let validator = validity.named_validator()?.or_else(|| Validator::on_path().filter(Validator::is_current));
    let (shader, judge) = validity.load(input, validator.as_ref())?;
    if validator.is_none() {
        console::note(
            "there is no spirv-val from 2025 or later on PATH, so only the built-in verifier checks the candidates",
        );
    }
    let shader = if arguments.keep_defined { on_complete_inputs(shader, arguments.inputs.as_deref())? } else { shader };
    let inputs_json = arguments.keep_defined.then(|| shader.inputs().to_json());
    let inputs_file = inputs_json.as_ref().filter(|_| !files::is_stream(output)).map(|json| {
        let what = format_args!("the complete inputs of {}", output.display());
        Output::file(files::inputs_beside(output), what).holding(json.as_bytes())
    });
    let outputs = given.protect_from([reduced()].into_iter().chain(inputs_file))?;
    files::check_writable(&outputs)?;
    let mut search = testing.search();
    if arguments.keep_defined {
        search = search.keep_defined();
    }

    // The inputs are written once, with the first result.
    let unwritten = Cell::new(outputs);
    let goal = Goal {
        start: input.display().to_string(),
        output,
        size: |best: &Vec<u32>| instructions_in(best),
        save: &|best| Ok(files::write_together(&unwritten.take()).and_then(|()| files::write_module(output, best))?),
    };
    let mut session = Session::new(testing, &judge, inputs_json.as_deref(), goal)?;
    let report = search.reduce(&shader, &mut session)?;
    session.finish(report)?;
    let from = instructions_in(&shader.loaded().context.to_words());
    console::result_beside(output, format_args!("{}: {}, from {from}", output.display(), session.status()))
}

/// Facts help to make up the inputs, but the given ones need not agree with them.
fn on_complete_inputs(shader: Shader, named: Option<&Path>) -> Result<Shader> {
    let mut given = shader.loaded().given_inputs(named)?;
    let stage = Stage::with(&shader.to_words(), given.inputs.selection());
    let stage = stage.with_context(|| format!("{}: the interpreter cannot run it", shader.path().display()))?;
    given.drop_contradicted_facts(stage.interface());
    let (are_complete, shader) = (given.are_complete(stage.interface()), shader.with_given_inputs(given));
    let inputs = Interpreter::new().inputs_for(&shader)?;
    let shader = shader.without_facts().with_inputs(inputs);
    check_defined(&shader)?;
    if !are_complete {
        console::note("inputs that are not given are made up, with seed 0");
    }
    Ok(shader)
}

fn check_defined(shader: &Shader) -> Result<()> {
    let name = shader.path().display();
    match Interpreter::new().run(shader).map(|run| run.unknown_words()) {
        Ok(0) => {}
        Ok(unknown) => {
            let words = counted(unknown, "word");
            console::warning(format_args!(
                "{name}: its output has {words} of unknown value, which the test must ignore"
            ));
        }
        Err(error) => match error.kind() {
            ErrorKind::BadInput => return Err(error.into()),
            ErrorKind::Unsupported => bail!("{name}: the interpreter cannot run it: {error}"),
            _ => bail!("{name}: it does not finish cleanly in the interpreter: {error}"),
        },
    }
    Ok(())
}
