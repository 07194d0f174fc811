//! Running a shader, and judging others against that run.

use std::fmt;
use std::sync::Arc;

use interp::{Panel, Program, Stop};
use pipeline::StageError;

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
        let program = decode(shader)?;
        let given = shader.loaded.giving(pipeline::Inputs::clone(&shader.inputs.0));
        Run::new(given.panel(&program, self.seed, self.fuel).map_err(Error::bad_file)?)
    }
}

impl Default for Interpreter {
    fn default() -> Interpreter {
        Interpreter::new()
    }
}

fn decode(shader: &Shader) -> Result<Program> {
    Program::new(&shader.to_words()).map_err(|error| match error {
        StageError::Unsupported(_) => Error::new(ErrorKind::Unsupported, error),
        _ => Error::bad_input(error),
    })
}

/// A clean run of a shader. It knows how far correct drivers may differ from it, so it can judge them.
#[derive(Clone)]
pub struct Run {
    inputs: Inputs,
    outputs: Outputs,
    panel: Arc<Panel>,
}

/// What a compiler takes a shader through on its way back to SPIR-V. It is not blamed for what that cannot say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// It has no volatile access to plain memory, and its only atomic load also writes.
    Glsl,
    /// It has no `NoContraction`.
    Wgsl,
    /// It lacks what either of those does.
    Hlsl,
}

impl Run {
    fn new(panel: std::result::Result<Panel, Stop>) -> Result<Run> {
        let panel = panel.map_err(|stop| match stop {
            Stop::UndefinedBehaviour(_) => Error::new(ErrorKind::UndefinedBehaviour, stop),
            Stop::OutOfFuel => Error::new(ErrorKind::OutOfFuel, stop),
            Stop::Unsupported(_) => Error::new(ErrorKind::Unsupported, stop),
        })?;
        let oracle = panel.first();
        let (inputs, outputs) = (Inputs(oracle.case().inputs().clone()), Outputs(oracle.results().outputs.clone()));
        Ok(Run { inputs, outputs, panel: Arc::new(panel) })
    }

    /// The run of a variant on the same inputs, with the errors of [`Interpreter::run`].
    ///
    /// Judge what a compiler or a driver makes of a variant by this. A variant may leave open a word that its original
    /// fixes, as far as the interpreter can tell, and then no one should be held to it.
    pub fn of_variant(&self, words: &[u32]) -> Result<Run> {
        Shader::from_words(words)?;
        Run::new(self.panel.for_variant(words))
    }

    /// Everything that the shader ran on, given or made up.
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// One result that Vulkan allows. There may be others, so judge a driver with [`Run::compare_outputs`], not `==`.
    pub fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    /// Interprets another module on the same inputs, and says whether what it does is allowed for this shader.
    ///
    /// Where inputs are made up, those of the next two seeds are tried too, and a verdict that rests on one names it.
    ///
    /// The module is a variant, or what a compiler made of this shader. One that is malformed differs. It is an error
    /// if the inputs do not fit it, or if it is past our limits.
    pub fn compare(&self, words: &[u32]) -> Result<Verdict> {
        self.judge(words, interp::Language::SpirV)
    }

    /// The same for a compiler that goes through another language.
    pub fn compare_through(&self, language: Language, words: &[u32]) -> Result<Verdict> {
        match language {
            Language::Glsl => self.judge(words, interp::Language::Glsl),
            Language::Wgsl => self.judge(words, interp::Language::Wgsl),
            Language::Hlsl => self.judge(words, interp::Language::Hlsl),
        }
    }

    fn judge(&self, words: &[u32], through: interp::Language) -> Result<Verdict> {
        let verdict = self.panel.judge(|oracle| oracle.judge(words, through).map(|judgement| judgement.verdict));
        verdict.map(public_verdict).map_err(Error::bad_input)
    }

    /// Says whether a driver may give these outputs for [`Run::inputs`]. Words that `outputs` does not have are
    /// skipped. For a driver that ran a variant, see [`Run::of_variant`].
    pub fn compare_outputs(&self, outputs: &Outputs) -> Verdict {
        // The interpreter takes a missing place for one that a compiler has dropped, and an empty one for unknown.
        let given = |place| outputs.0.words.get(place).cloned().unwrap_or_default();
        let outputs = self.outputs.0.words.keys().map(|place| (*place, given(place))).collect();
        public_verdict(self.panel.first().judge_outputs(&outputs))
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

fn public_verdict(verdict: interp::Verdict) -> Verdict {
    match verdict {
        interp::Verdict::Allowed { compared, skipped } => Verdict::Allowed { compared, skipped },
        interp::Verdict::Differs(difference) => Verdict::Differs(difference.to_string()),
        interp::Verdict::NothingComparable(why) => Verdict::Inconclusive(why),
    }
}
