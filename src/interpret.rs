//! Running a shader, and judging others against that run.

use std::fmt;
use std::sync::Arc;

use interp::{OracleSet, Program, Stop};
use pipeline::{Stage, StageError};

use crate::{Error, ErrorKind, Inputs, Outputs, Result, Shader};

/// The reference interpreter, for compute, vertex, task, mesh and fragment shaders.
#[derive(Clone, Debug)]
#[must_use]
pub struct Interpreter {
    seed: u64,
    fuel: u64,
}

impl Interpreter {
    /// An interpreter with the defaults of `spirv-morph run`.
    pub fn new() -> Interpreter {
        Interpreter { seed: 0, fuel: interp::DEFAULT_FUEL }
    }

    /// Sets the seed of the inputs that are made up. The default is 0.
    pub fn seed(self, seed: u64) -> Interpreter {
        Interpreter { seed, ..self }
    }

    /// Sets about how many instructions a run may execute. The default is 100 million.
    pub fn fuel(self, fuel: u64) -> Interpreter {
        Interpreter { fuel, ..self }
    }

    /// Runs the shader on its inputs. What they leave out is made up, in agreement with its facts.
    ///
    /// Only a clean run can accuse a compiler, so any other is an error: [`ErrorKind::UndefinedBehaviour`],
    /// [`ErrorKind::OutOfFuel`] or [`ErrorKind::Unsupported`]. Inputs that do not fit the module or its facts give
    /// [`ErrorKind::BadInput`].
    pub fn run(&self, shader: &Shader) -> Result<Run> {
        let program = Program::of(&stage_of(shader)?).map_err(|lack| stage_error(lack.into()))?;
        Run::new(shader.given.oracles(&program, self.seed, self.fuel).map_err(Error::bad_file)?)
    }

    /// The complete inputs of [`Interpreter::run`], even for a shader that it does not finish or cannot run. On them a
    /// driver can still show a crash.
    pub fn inputs_for(&self, shader: &Shader) -> Result<Inputs> {
        let (stage, given) = (stage_of(shader)?, &shader.given);
        let completed = given.completed(stage.interface(), self.seed).map_err(Error::bad_file)?;
        let is_all_given = given.are_complete(stage.interface()) && completed == given.inputs;
        // Where it can, the interpreter chooses among several ways to make up the rest.
        let Some(Ok(program)) = (!is_all_given).then(|| Program::of(&stage)) else { return Ok(Inputs::new(completed)) };
        let (case, _) = given.best(&program, self.seed, self.fuel).map_err(Error::bad_file)?;
        Ok(Inputs(case.inputs().clone()))
    }
}

impl Default for Interpreter {
    fn default() -> Interpreter {
        Interpreter::new()
    }
}

/// The shader as its inputs select it.
fn stage_of(shader: &Shader) -> Result<Stage> {
    Stage::with(&shader.loaded.context.to_words(), shader.given.inputs.selection()).map_err(stage_error)
}

fn stage_error(error: StageError) -> Error {
    match error {
        StageError::Unsupported(_) => Error::new(ErrorKind::Unsupported, error),
        StageError::Invalid(_) => Error::bad_input(error),
    }
}

/// A clean run of a shader. It knows how far correct drivers may differ from it, so it can judge them.
#[derive(Clone)]
pub struct Run {
    inputs: Inputs,
    outputs: Outputs,
    pub(crate) oracles: Arc<OracleSet>,
}

/// What a compiler takes a shader through on its way back to SPIR-V. It is not blamed for what that cannot say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// No other language.
    SpirV,
    /// It has no volatile access to plain memory, and its only atomic load also writes.
    Glsl,
    /// It has no `NoContraction`.
    Wgsl,
    /// It lacks what either of those does.
    Hlsl,
}

impl Language {
    pub(crate) fn inner(self) -> interp::Language {
        match self {
            Language::SpirV => interp::Language::SpirV,
            Language::Glsl => interp::Language::Glsl,
            Language::Wgsl => interp::Language::Wgsl,
            Language::Hlsl => interp::Language::Hlsl,
        }
    }
}

impl Run {
    fn new(oracles: std::result::Result<OracleSet, Stop>) -> Result<Run> {
        let oracles = oracles.map_err(|stop| match stop {
            Stop::UndefinedBehaviour(_) => Error::new(ErrorKind::UndefinedBehaviour, stop),
            Stop::OutOfFuel => Error::new(ErrorKind::OutOfFuel, stop),
            Stop::Unsupported(_) => Error::new(ErrorKind::Unsupported, stop),
        })?;
        let oracle = oracles.first();
        let (inputs, outputs) = (Inputs(oracle.case().inputs().clone()), Outputs(oracle.results().outputs.clone()));
        Ok(Run { inputs, outputs, oracles: Arc::new(oracles) })
    }

    /// The run of a variant on the same inputs, with the errors of [`Interpreter::run`].
    ///
    /// Judge what a compiler or a driver makes of a variant by this. A variant may leave open a word that its original
    /// fixes, as far as the interpreter can tell, and then no one should be held to it.
    pub fn of_variant(&self, words: &[u32]) -> Result<Run> {
        Shader::from_words(words)?;
        Run::new(self.oracles.for_variant(words))
    }

    /// Everything that the shader ran on, given or made up.
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// One result that Vulkan allows. There may be others, so judge a driver with [`Run::compare_outputs`], not `==`.
    pub fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    /// How many words of the outputs Vulkan leaves wholly open, so that no verdict rests on them.
    pub fn unknown_words(&self) -> usize {
        self.oracles.first().results().tally().unknown as usize
    }

    /// The outputs as `spirv-morph run` prints them, with how far correct drivers may differ under `knowledge`.
    pub fn to_json(&self) -> String {
        self.oracles.first().results().to_json().to_string()
    }

    /// Interprets another module on the same inputs, and says whether what it does is allowed for this shader.
    ///
    /// Where inputs are made up, those of the next two seeds are tried too, and a verdict that rests on one names it.
    ///
    /// The module is a variant, or what a compiler made of this shader. One that is malformed differs. It is an error
    /// if the inputs do not fit it, or if it is past our limits.
    pub fn compare(&self, words: &[u32]) -> Result<Verdict> {
        self.compare_through(Language::SpirV, words)
    }

    /// The same for a compiler that goes through another language.
    pub fn compare_through(&self, language: Language, words: &[u32]) -> Result<Verdict> {
        let verdict = self.oracles.judge(|oracle| oracle.judge(words, language.inner()).map(|judged| judged.verdict));
        verdict.map(|verdict| self.public_verdict(verdict)).map_err(Error::bad_input)
    }

    /// Says whether a driver may give these outputs for [`Run::inputs`]. Words that `outputs` does not have are
    /// skipped. For a driver that ran a variant, see [`Run::of_variant`].
    pub fn compare_outputs(&self, outputs: &Outputs) -> Verdict {
        // The interpreter takes a missing place for one that a compiler has dropped, and an empty one for unknown.
        let given = |place| outputs.0.words.get(place).cloned().unwrap_or_default();
        let outputs = self.outputs.0.words.keys().map(|place| (*place, given(place))).collect();
        self.public_verdict(self.oracles.first().judge_outputs(&outputs))
    }

    pub(crate) fn public_verdict(&self, verdict: interp::Verdict) -> Verdict {
        match verdict {
            interp::Verdict::Allowed { compared, skipped } => Verdict::Allowed { compared, skipped },
            interp::Verdict::Differs(difference) => Verdict::Differs(difference.describe(self.inputs.framebuffer())),
            interp::Verdict::NothingComparable(why) => Verdict::Inconclusive(why),
        }
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Run").field("inputs", &self.inputs).field("outputs", &self.outputs).finish_non_exhaustive()
    }
}

/// Whether a result is one that the original allows. Each text is for people.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub enum Verdict {
    /// It is.
    #[non_exhaustive]
    Allowed {
        /// The words that the shader wrote and that were compared; at least one.
        compared: u64,
        /// Those that Vulkan leaves open, or that were not given.
        skipped: u64,
    },
    /// It is not: words differ, the module is malformed, or it has a race, undefined behaviour, an endless loop or a
    /// latitude in precision that the original has not.
    Differs(String),
    /// Nothing can be said: a feature is not supported, or no word that the shader writes is known.
    Inconclusive(String),
}

impl Verdict {
    /// Whether it is [`Verdict::Differs`], the only verdict that shows a bug.
    pub fn differs(&self) -> bool {
        matches!(self, Verdict::Differs(_))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            &Verdict::Allowed { compared, skipped } => interp::Verdict::Allowed { compared, skipped }.fmt(f),
            Verdict::Differs(how) => write!(f, "differs: {how}"),
            Verdict::Inconclusive(why) => write!(f, "nothing to compare: {why}"),
        }
    }
}
