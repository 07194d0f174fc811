//! Keeps undefined behaviour and unknown results out of the candidates.

use interp::{DEFAULT_FUEL, Inputs, Mode, Place, Program, Results, Run};
use ir::{Module, Op};
use rustc_hash::FxHashSet;

use super::StartError;
use super::passes::writes_output;

/// What the start does in the interpreter, as a standard for the candidates.
pub(super) struct Defined {
    inputs: Inputs,
    fuel: u64,
    is_doubtful: bool,
    has_output: bool,
    unknown: FxHashSet<(Place, usize)>,
}

impl Defined {
    pub fn new(module: &Module, inputs: &Inputs) -> Result<Defined, StartError> {
        let run = interpret(module, inputs, DEFAULT_FUEL).map_err(StartError::NotDefined)?;
        let results = run.results().ok_or_else(|| StartError::NotDefined(run.outcome.to_string()))?;
        let unknown = unknown_words(results).collect();
        // Many cuts make a loop endless, so a candidate gets little more fuel than the start used.
        Ok(Defined {
            inputs: inputs.clone(),
            fuel: 2 * run.fuel_used + 10_000,
            is_doubtful: run.doubtful,
            has_output: has_output(module, &run),
            unknown,
        })
    }

    pub fn unknown_words(&self) -> usize {
        self.unknown.len()
    }

    pub fn admits(&self, module: &Module) -> bool {
        interpret(module, &self.inputs, self.fuel).is_ok_and(|run| {
            (self.is_doubtful || !run.doubtful)
                && (!self.has_output || has_output(module, &run))
                && run.results().is_some_and(|results| unknown_words(results).all(|word| self.unknown.contains(&word)))
        })
    }
}

/// A module that stores no result has no wrong result to show.
fn has_output(module: &Module, run: &Run) -> bool {
    let mut code = run.reached.iter().filter_map(|&label| module.block(label)).flat_map(|block| module.body(block));
    code.any(|inst| writes_output(module, inst) || module.op(inst) == Op::ImageWrite)
}

fn interpret(module: &Module, inputs: &Inputs, fuel: u64) -> Result<Run, String> {
    let program = Program::new(&module.to_words()).map_err(|error| error.to_string())?;
    program.run(inputs, Mode::Tracked, fuel).map_err(|error| error.to_string())
}

fn unknown_words(results: &Results) -> impl Iterator<Item = (Place, usize)> {
    results.allowed.words.iter().flat_map(|(&place, words)| {
        words.iter().enumerate().filter(|(_, word)| !word.is_known()).map(move |(index, _)| (place, index))
    })
}
