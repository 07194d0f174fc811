//! Chooses, by trying them, the made-up inputs that show the most.

use crate::{Mode, Program, Run, Stop};
use pipeline::inputs::{MadeUpScalar, Sign};
use pipeline::{Inputs, InputsError, KnownUniform, Refusal};
use std::collections::VecDeque;

/// Seeds that differ modulo this number give different sorts of inputs.
pub(crate) const SORTS: u64 = 3;
/// The search for scalars that may be wide ends after this many runs, or this much work.
const MOST_TRIALS: usize = 64;
const MOST_WORK: u64 = 10_000_000;

impl Program {
    /// Makes up what `given` leaves out, and gives the tracked run on the result.
    ///
    /// Values start small, since they may be indices and counts. What comes next goes by the seed's remainder of 3:
    ///
    /// - 0: as many integers as possible get all their bits, which shows a dropped byte or sign;
    /// - 1: they stay small, and so are often equal, which shows `<` for `<=`;
    /// - 2: floats get all their bits too, which shows lost precision, and each sign is the other one.
    ///
    /// The result depends on the shader, so a variant must be run on its original's inputs and not on its own.
    pub fn best_inputs(
        &self,
        given: &Inputs,
        seed: u64,
        known: &[KnownUniform],
        fuel: u64,
    ) -> Result<(Inputs, Run), InputsError> {
        if given.scene.is_some() {
            return Ok((given.clone(), self.run(given, Mode::Tracked, fuel)?));
        }
        let stage = given.select(self.stage())?;
        match self.of_selected(&stage) {
            Ok(program) => Search { program: &program, given, seed, known, fuel }.best(),
            Err(Refusal(feature)) => {
                let inputs = given.clone().completed(stage.interface(), seed, known)?;
                Ok((inputs, Run::stopped(Stop::Unsupported(feature))))
            }
        }
    }
}

/// For a program that takes its module as the given inputs do.
#[derive(Clone, Copy)]
struct Search<'a> {
    program: &'a Program,
    given: &'a Inputs,
    seed: u64,
    known: &'a [KnownUniform],
    fuel: u64,
}

impl Search<'_> {
    fn best(self) -> Result<(Inputs, Run), InputsError> {
        let Search { program, given, seed, known, .. } = self;
        let (style, inputs, run) = self.best_small()?;
        if run.results().is_none() || inputs == *given || seed % SORTS == 1 {
            return Ok((inputs, run));
        }
        let mut scalars = given.scalars_to_make_up(program.interface(), style, known)?;
        let sign = if seed.is_multiple_of(SORTS) { Sign::Either } else { Sign::Flipped };
        scalars.retain(|scalar| !scalar.is_float || sign == Sign::Flipped);
        self.widen(inputs, run, &scalars, sign)
    }

    /// Of the styles, one that finishes, then has something to compare, then reaches most blocks, then has the largest
    /// share of known words.
    fn best_small(self) -> Result<(u64, Inputs, Run), InputsError> {
        let Search { program, given, seed, known, fuel } = self;
        let merit = |run: &Run| {
            let counts = run.results().map(|results| (results.known_written() as u64, results.tally().unknown));
            let share = counts.map(|(known, unknown)| 1000 * known / (known + unknown).max(1));
            (counts.map(|(known, _)| known > 0), run.reached.len(), share)
        };
        let mut best: Option<(u64, Inputs, Run)> = None;
        for style in (0..Inputs::STYLES).map(|step| seed.wrapping_add(step)) {
            let inputs = given.clone().completed(program.interface(), style, known)?;
            if best.as_ref().is_some_and(|(_, best, _)| *best == inputs) {
                continue;
            }
            let run = program.run(&inputs, Mode::Tracked, fuel)?;
            if merit(&run) == (Some(true), program.code.blocks.len(), Some(1000)) {
                return Ok((style, inputs, run));
            }
            if best.as_ref().is_none_or(|(.., best)| merit(&run) > merit(best)) {
                best = Some((style, inputs, run));
            }
        }
        Ok(best.expect("there is at least one style"))
    }

    /// Widens all the scalars at once and, where that costs the run anything, ever smaller groups of them: fewer
    /// fields, then values that are not negative, then fewer elements. So indices and counts stay small. It costs the
    /// run if that fails, takes eight times as long, reaches fewer blocks, knows fewer words or comes into doubt.
    fn widen(
        self,
        mut inputs: Inputs,
        mut run: Run,
        scalars: &[MadeUpScalar],
        either: Sign,
    ) -> Result<(Inputs, Run), InputsError> {
        let Search { program, seed, fuel, .. } = self;
        let known = |run: &Run| run.results().map(|results| results.known_written());
        let (least_known, least_reached, was_doubtful) = (known(&run), run.reached.len(), run.doubtful);
        let fuel = fuel.min(run.fuel_used.saturating_mul(8).saturating_add(100_000));
        let (mut groups, mut work) = (VecDeque::from([(scalars, either)]), 0);
        for _ in 0..MOST_TRIALS {
            let Some((group, sign)) = groups.pop_front().filter(|(group, _)| !group.is_empty() && work < MOST_WORK)
            else {
                break;
            };
            let wider = inputs.widened(group, sign, seed, seed / SORTS);
            let trial = program.run(&wider, Mode::Tracked, fuel)?;
            let splits = if trial.used_subgroups { program.splits.len() as u64 + 1 } else { 1 };
            work += splits * (trial.fuel_used + wider.word_count());
            if known(&trial) >= least_known && trial.reached.len() >= least_reached && trial.doubtful <= was_doubtful {
                (inputs, run) = (wider, trial);
            } else if let Some(fields) = MadeUpScalar::split_fields(group) {
                groups.extend(fields.map(|fields| (fields, either)));
            } else if sign == either {
                groups.push_back((group, Sign::NotNegative));
            } else if group.len() > 1 {
                groups.extend(group.chunks(group.len().div_ceil(2)).map(|half| (half, either)));
            }
        }
        Ok((inputs, run))
    }
}
