//! Running a shader, and judging others against that run.

use std::fmt;

use interp::{InterfaceError, Mode, Outcome, Program};

use crate::{Error, ErrorKind, Inputs, Outputs, Result, Shader};

/// The reference interpreter, for compute, fragment and vertex shaders.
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
        let given = shader.loaded.giving(interp::Inputs::clone(&shader.inputs.0));
        let (inputs, run) = given.best(&program, self.seed, self.fuel).map_err(Error::bad_file)?;
        let kind = match &run.outcome {
            Outcome::Finished(results) => {
                let outputs = Outputs(results.outputs.clone());
                return Ok(Run {
                    inputs: Inputs::new(inputs),
                    outputs,
                    seed: self.seed,
                    words: shader.to_words().len(),
                    tracked: run,
                });
            }
            Outcome::UndefinedBehaviour(_) => ErrorKind::UndefinedBehaviour,
            Outcome::OutOfFuel => ErrorKind::OutOfFuel,
            Outcome::Unsupported(_) => ErrorKind::Unsupported,
        };
        Err(Error::new(kind, run.outcome))
    }
}

impl Default for Interpreter {
    fn default() -> Interpreter {
        Interpreter::new()
    }
}

fn decode(shader: &Shader) -> Result<Program> {
    Program::new(&shader.to_words()).map_err(|error| match error {
        InterfaceError::Unsupported(_) => Error::new(ErrorKind::Unsupported, error),
        _ => Error::bad_input(error),
    })
}

/// A clean run of a shader. It knows how far correct drivers may differ from it, so it can judge them.
#[derive(Clone)]
pub struct Run {
    inputs: Inputs,
    outputs: Outputs,
    seed: u64,
    /// The size of the module.
    words: usize,
    tracked: interp::Run,
}

impl Run {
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
    /// The module is a variant, or what a compiler made of one. It is an error if the module is not valid, or if the
    /// inputs do not fit it.
    pub fn compare(&self, words: &[u32]) -> Result<Verdict> {
        let program = match decode(&Shader::from_words(words)?) {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                return Ok(Verdict::Inconclusive(error.to_string()));
            }
            decoded => decoded?,
        };
        // It may still declare a binding that a compiler has removed from this shader.
        let inputs = interp::Inputs::clone(&self.inputs.0).completed(program.interface(), self.seed, &[]);
        let fuel = self.tracked.fuel_for_grown_variant(self.words, words.len());
        let run = inputs.and_then(|inputs| program.run(&inputs, Mode::Tracked, fuel));
        Ok(public_verdict(self.tracked.judge(&run.map_err(Error::bad_input)?)))
    }

    /// Says whether a driver may give these outputs for [`Run::inputs`], with this shader or with a variant of it.
    /// Words that `outputs` does not have are skipped.
    pub fn compare_outputs(&self, outputs: &Outputs) -> Verdict {
        // The interpreter takes a missing place for one that a compiler has dropped, and an empty one for unknown.
        let given = |place| outputs.0.words.get(place).cloned().unwrap_or_default();
        let outputs = self.outputs.0.words.keys().map(|place| (*place, given(place))).collect();
        public_verdict(self.tracked.judge_outputs(&outputs))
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
        /// The output words that were compared; at least one.
        compared: u64,
        /// Those that Vulkan leaves open, or that were not given.
        skipped: u64,
    },
    /// It is not: words differ, or there is a race, undefined behaviour or an endless loop that the original has not.
    Differs(String),
    /// Nothing can be said: a feature is not supported, or no word is known.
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
