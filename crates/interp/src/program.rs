//! A decoded shader, and the runs that make up one result.

use crate::code::Code;
use crate::exec::{Choices, Machine, Seating};
use crate::{Inputs, InputsError, Interface, InterfaceError, KnownUniform, Outcome, Probes, Run, decode};
use spirv::ExecutionModel;

/// Fuel for an original: about a second's worth.
pub const DEFAULT_FUEL: u64 = 100_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// One fixed choice wherever Vulkan leaves one open. Only undefined values are tracked.
    Strict,
    /// The same values, each with how far a correct driver may be from it.
    Tracked,
}

/// The first compute, fragment or vertex entry point of a module.
#[derive(Clone, Debug)]
pub struct Program {
    interface: Interface,
    code: Code,
    seed: u64,
}

impl Program {
    pub fn new(words: &[u32]) -> Result<Program, InterfaceError> {
        Program::decode(words, None)
    }

    pub fn with_probes(words: &[u32], probes: &Probes) -> Result<Program, InterfaceError> {
        Program::decode(words, Some(probes))
    }

    fn decode(words: &[u32], probes: Option<&Probes>) -> Result<Program, InterfaceError> {
        let interface = Interface::new(words)?;
        if !matches!(interface.stage, ExecutionModel::GLCompute | ExecutionModel::Fragment | ExecutionModel::Vertex) {
            return Err(InterfaceError::Unsupported(format!("the {:?} stage", interface.stage)));
        }
        let code = decode::decode(words, &interface, probes)?;
        Ok(Program { interface, code, seed: probes.map_or(0, |probes| probes.seed) })
    }

    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// Runs every invocation, until about `fuel` instructions have been executed.
    pub fn run(&self, inputs: &Inputs, mode: Mode, fuel: u64) -> Result<Run, InputsError> {
        inputs.check(&self.interface)?;
        let mut run = self.run_seated(inputs, mode, fuel, Seating::STRICT);
        if mode == Mode::Strict || !run.used_subgroups {
            return Ok(run);
        }
        // A word is known only if it is the same however the workgroup is split into subgroups.
        for seating in Seating::OTHERS {
            let Outcome::Finished(results) = &mut run.outcome else { break };
            let other = self.run_seated(inputs, mode, fuel, seating);
            let Some(theirs) = other.results() else { return Ok(Run { doubtful: true, ..other }) };
            for (ours, theirs) in results.allowed.words.values_mut().zip(theirs.allowed.words.values()) {
                ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| *ours = ours.or(*theirs));
            }
            run.doubtful |= other.doubtful;
        }
        Ok(run)
    }

    fn run_seated(&self, inputs: &Inputs, mode: Mode, fuel: u64, seating: Seating) -> Run {
        let mut choices = Choices { mode, fuel, seating, seed: self.seed, contended: Default::default() };
        // What an atomic returns depends on accesses that come later in our schedule, so a second run takes them into
        // account. That can put more branches in doubt, and so more memory, until nothing is new.
        loop {
            let (run, findings) = Machine::run(&self.code, &self.interface, inputs, &choices);
            if findings.contended.is_subset(&choices.contended) {
                return run;
            }
            choices.contended.extend(findings.contended);
        }
    }

    /// Completes `given` in several ways, and keeps the best with its tracked run: one that finishes, then has
    /// something to compare, then reaches most blocks, then has the largest share of known words.
    pub fn best_inputs(
        &self,
        given: &Inputs,
        seed: u64,
        known: &[KnownUniform],
        fuel: u64,
    ) -> Result<(Inputs, Run), InputsError> {
        let merit = |run: &Run| {
            let tally = run.results().map(|results| results.tally());
            let known = tally.map(|tally| (tally.exact + tally.bounded, tally.unknown));
            let share = known.map(|(known, unknown)| 1000 * known / (known + unknown).max(1));
            (known.map(|(known, _)| known > 0), run.reached.len(), share)
        };
        let mut best: Option<(Inputs, Run)> = None;
        for style in 0..Inputs::STYLES {
            let inputs = given.clone().completed(&self.interface, seed.wrapping_add(style), known)?;
            if best.as_ref().is_some_and(|(best, _)| *best == inputs) {
                continue;
            }
            let run = self.run(&inputs, Mode::Tracked, fuel)?;
            let all_known = run.results().is_some_and(|results| results.tally().unknown == 0);
            if all_known && run.reached.len() == self.code.blocks.len() {
                return Ok((inputs, run));
            }
            if best.as_ref().is_none_or(|(_, best)| merit(&run) > merit(best)) {
                best = Some((inputs, run));
            }
        }
        Ok(best.expect("there is at least one style"))
    }
}
