//! A decoded shader, and the runs that make up one result.

use crate::code::Code;
use crate::decode::{self, Reading};
use crate::exec::{Choices, Machine, Seating};
use crate::{Outcome, Probes, Run};
use pipeline::{Inputs, InputsError, Interface, Refusal, Stage, StageError};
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

/// A compute, fragment or vertex stage, ready to run.
#[derive(Clone, Debug)]
pub struct Program {
    stage: Stage,
    pub(crate) code: Code,
    seed: u64,
    pub(crate) strict: Seating,
    /// The splits of a workgroup that a tracked run tries beside the strict one.
    pub(crate) seatings: Vec<Seating>,
    /// Whether a pointer may be out of bounds so long as it is not used.
    pub(crate) forgives_idle_pointers: bool,
}

impl Program {
    pub fn new(words: &[u32]) -> Result<Program, StageError> {
        Ok(Program::of(&Stage::new(words)?)?)
    }

    pub fn with_probes(words: &[u32], probes: &Probes) -> Result<Program, StageError> {
        Ok(Program::decode(&Stage::new(words)?, Reading::AsWritten, Some(probes))?)
    }

    pub fn of(stage: &Stage) -> Result<Program, Refusal> {
        Program::decode(stage, Reading::AsWritten, None)
    }

    pub(crate) fn decode(stage: &Stage, reading: Reading, probes: Option<&Probes>) -> Result<Program, Refusal> {
        Program::supports(stage)?;
        let code = decode::decode(stage, reading, probes)?;
        let (seed, seatings) = (probes.map_or(0, |probes| probes.seed), Seating::others(stage.interface()).collect());
        let strict = Seating::strict(stage.interface());
        Ok(Program { stage: stage.clone(), code, seed, strict, seatings, forgives_idle_pointers: false })
    }

    /// Refuses what would make any run meaningless.
    pub(crate) fn supports(stage: &Stage) -> Result<(), Refusal> {
        let model = stage.interface().stage;
        if !matches!(model, ExecutionModel::GLCompute | ExecutionModel::Fragment | ExecutionModel::Vertex) {
            return Err(Refusal(format!("the {model:?} stage")));
        }
        if let Some(kind) = stage.declarations().decorations.unknown {
            return Err(Refusal(format!("decoration {kind}")));
        }
        Ok(())
    }

    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    pub fn interface(&self) -> &Interface {
        self.stage.interface()
    }

    /// Runs every invocation, until about `fuel` instructions have been executed.
    pub fn run(&self, inputs: &Inputs, mode: Mode, fuel: u64) -> Result<Run, InputsError> {
        inputs.check(self.interface())?;
        Ok(self.run_fitting(inputs, mode, fuel))
    }

    /// For inputs that have been checked.
    pub(crate) fn run_fitting(&self, inputs: &Inputs, mode: Mode, fuel: u64) -> Run {
        let mut run = self.run_seated(inputs, mode, fuel, self.strict);
        if mode == Mode::Strict || !run.used_subgroups {
            return run;
        }
        // A word is known only if it is the same however the workgroup is split into subgroups.
        for &seating in &self.seatings {
            let Outcome::Finished(results) = &mut run.outcome else { break };
            let other = self.run_seated(inputs, mode, fuel, seating);
            let Some(theirs) = other.results() else { return Run { doubtful: true, ..other } };
            for (ours, theirs) in results.allowed.words.values_mut().zip(theirs.allowed.words.values()) {
                ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| *ours = ours.or(*theirs));
            }
            if theirs.outputs != results.outputs {
                results.with_other_subgroups.push((seating, theirs.outputs.clone()));
            }
            run.doubtful |= other.doubtful;
        }
        run
    }

    fn run_seated(&self, inputs: &Inputs, mode: Mode, fuel: u64, seating: Seating) -> Run {
        let mut choices = Choices {
            mode,
            fuel,
            seating,
            seed: self.seed,
            forgives_idle_pointers: self.forgives_idle_pointers,
            contended: Default::default(),
        };
        // What an atomic returns depends on accesses that come later in our schedule, so a second run takes them into
        // account. That can put more branches in doubt, and so more memory, until nothing is new.
        loop {
            let (run, findings) = Machine::run(&self.code, self.interface(), inputs, &choices);
            if findings.contended.is_subset(&choices.contended) {
                return run;
            }
            choices.contended.extend(findings.contended);
        }
    }
}
