//! `spirv-morph reduce`

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use files::{Output, Shader, Validator};
use interp::Program;
use pipeline::{Inputs, Stage};
use reduce::Reducer;

use super::console::{self, counted};
use super::interestingness::{Session, Testing, instructions_in};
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
    let start = shader.context.to_words();
    let name = || input.display().to_string();
    let inputs = arguments.keep_defined.then(|| inputs_of(&shader, arguments)).transpose()?;
    let inputs_json = inputs.as_ref().map(Inputs::to_json);
    let inputs_file = inputs_json.as_ref().filter(|_| !files::is_stream(output)).map(|json| {
        let what = format_args!("the complete inputs of {}", output.display());
        Output::file(files::inputs_beside(output), what).holding(json.as_bytes())
    });
    let outputs = given.protect_from([reduced()].into_iter().chain(inputs_file))?;
    files::check_writable(&outputs)?;
    let reducer = Reducer::new(&start, inputs.as_ref()).with_context(name)?;
    if reducer.unknown_words() > 0 {
        let words = counted(reducer.unknown_words(), "word");
        console::warning(format_args!(
            "{}: its output has {words} of unknown value, which the test must ignore",
            name()
        ));
    }

    let mut session = Session::new(testing, &judge, inputs_json.clone())?;
    session.check_start(&start, &name())?;
    let save_early = |best: &[u32]| if files::is_stream(output) { Ok(()) } else { files::write_module(output, best) };
    files::write_together(&outputs)?;
    save_early(&start)?;
    session.improved(instructions_in(&start), Ok(()));
    let report =
        reducer.run(&mut &session, testing.max_tests, |best| session.improved(instructions_in(best), save_early(best)));
    files::write_module(output, &report.best)?;
    session.finish(report.ending, &report.best, output)?;
    console::result_beside(
        output,
        format_args!("{}: {}, from {}", output.display(), session.status(), instructions_in(&start)),
    )
}

fn inputs_of(shader: &Shader, arguments: &Arguments) -> Result<Inputs> {
    let mut given = shader.given_inputs(arguments.inputs.as_deref())?;
    let stage = Stage::with(&shader.context.to_words(), given.inputs.selection());
    let program = stage.and_then(|stage| Ok(Program::of(&stage)?));
    let program = program.with_context(|| format!("{}: the interpreter cannot run it", shader.path.display()))?;
    given.drop_contradicted_facts(program.interface());
    let (case, _) = given.best(&program, 0, interp::DEFAULT_FUEL)?;
    if !given.are_complete(program.interface()) {
        console::note("inputs that are not given are made up, with seed 0");
    }
    Ok(Inputs::clone(case.inputs()))
}
