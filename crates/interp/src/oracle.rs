//! The one judge of compilers and drivers.
//!
//! A module differs if it is malformed by our verifier, even where `spirv-val` accepts it; if its strict value of a
//! word is outside the bounds, or undefined where the original's is known; if it has undefined behaviour, loses a
//! volatile access or far outruns the original; or for a reason in `opened`. Wider bounds alone are no fault.
//!
//! It does not see a stage output that only the second module writes, nor a word that this leaves open only through the
//! order of its atomics.

mod opened;

use crate::decode::Reading;
use crate::{Cause, Difference, Language, Mode, Program, Results, Run, Stop, Verdict};
use ir::Module;
use ir::grammar::Class;
use pipeline::{Inputs, InputsError, Outputs, Refusal, Stage, StageError, TestCase, miscounted_array};
use std::sync::{Arc, OnceLock};

/// A test case that finishes cleanly, and so can accuse whatever does otherwise with it.
///
/// Make it from the very module that the compiler is given. A variant may leave open a word that its original fixes,
/// as far as the interpreter can tell, and then no one is held to that word.
pub struct Oracle {
    case: TestCase,
    run: Run,
    has_fixed_order: bool,
    /// The run as if nothing had `NoContraction`.
    regrouped: OnceLock<Option<Run>>,
}

#[derive(Clone, Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    /// What the module gave, if that is what the verdict rests on.
    pub outputs: Option<Outputs>,
}

/// Why there is no verdict on a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum JudgeError {
    /// It is too large or too deep for us, and may be valid.
    #[error("{0}")]
    PastLimit(String),
    #[error("the inputs of the original do not fit it: {0}")]
    Misfit(InputsError),
}

impl From<Verdict> for Judgement {
    fn from(verdict: Verdict) -> Judgement {
        Judgement { verdict, outputs: None }
    }
}

impl Oracle {
    /// Runs the case for about `fuel` instructions at most. The error is how it ends, if it does not finish.
    pub fn new(case: TestCase, fuel: u64) -> Result<Oracle, Stop> {
        let program = Program::of(case.stage()).map_err(|refusal| Stop::Unsupported(refusal.0))?;
        let run = program.run_fitting(case.inputs(), Mode::Tracked, fuel);
        Oracle::of_run(&program, case, run)
    }

    /// The same for a module and its complete inputs.
    pub fn of_words(words: &[u32], inputs: impl Into<Arc<Inputs>>, fuel: u64) -> Result<Oracle, Stop> {
        let inputs = inputs.into();
        let stage = Stage::with(words, inputs.selection()).map_err(cannot_run)?;
        Oracle::new(TestCase::new(stage, inputs).map_err(cannot_run)?, fuel)
    }

    /// For a tracked run of the case that is already at hand.
    pub fn of_run(program: &Program, case: TestCase, run: Run) -> Result<Oracle, Stop> {
        run.outcome.stop().map_or(Ok(()), Err)?;
        Ok(Oracle { case, run, has_fixed_order: program.code.has_fixed_order, regrouped: OnceLock::new() })
    }

    pub fn case(&self) -> &TestCase {
        &self.case
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn results(&self) -> &Results {
        self.run.results().expect("an oracle's run has finished")
    }

    /// The oracle for another module on the same inputs, if that finishes cleanly within `fuel`.
    pub fn for_module(&self, words: &[u32], fuel: u64) -> Result<Oracle, Stop> {
        Oracle::new(self.case.with_stage(self.stage_of(words).map_err(cannot_run)?).map_err(cannot_run)?, fuel)
    }

    /// Whether a driver may give these outputs for the case.
    pub fn judge_outputs(&self, outputs: &Outputs) -> Verdict {
        self.run.judge_outputs(outputs)
    }

    /// The same for a driver that was given another module. Where that module does only what the case allows, and yet
    /// leaves the wrong words open, the driver is not held to them.
    pub fn judge_outputs_of(&self, words: &[u32], outputs: &Outputs, through: Language) -> Verdict {
        let verdict = self.standard(through).map_or_else(|verdict| verdict, |run| run.judge_outputs(outputs));
        let fuel = self.run.fuel_for_variant();
        if verdict.differs()
            && self.for_module(words, fuel).is_ok_and(|own| !own.judge_outputs(outputs).differs())
            && self.judge(words, through).is_ok_and(|judgement| !judgement.verdict.differs())
        {
            return Verdict::NothingComparable("words differ, but only ones that the module itself leaves open".into());
        }
        verdict
    }

    /// Whether a module, such as a compiler's output, does only what the case allows.
    pub fn judge(&self, words: &[u32], through: Language) -> Result<Judgement, JudgeError> {
        self.judge_within(words, through, self.fuel_for(words))
    }

    /// The same, but a module is taken to be endless some twenty times sooner. It is for a search, whose result must
    /// then be judged in full.
    pub fn judge_hastily(&self, words: &[u32], through: Language) -> Result<Judgement, JudgeError> {
        self.judge_within(words, through, 10 * self.run.fuel_used + 300_000)
    }

    fn judge_within(&self, words: &[u32], through: Language, fuel: u64) -> Result<Judgement, JudgeError> {
        let case = match self.admit(words)? {
            Ok(case) => case,
            Err(verdict) => return Ok(verdict.into()),
        };
        let program = match self.program_of(&case, Reading::AsWritten) {
            Ok(program) => program,
            Err(refusal) => return Ok(Verdict::NothingComparable(StageError::from(refusal).to_string()).into()),
        };
        let standard = match self.standard(through) {
            Ok(standard) => standard,
            Err(verdict) => return Ok(verdict.into()),
        };
        let run = program.run_fitting(case.inputs(), Mode::Tracked, fuel);
        let endless = fuel.min(standard.fuel_for_variant());
        let verdict = match standard.judge_minding(&run, through == Language::SpirV, endless) {
            // Such a language's only atomic load also writes, which may make a race.
            Verdict::Differs(Difference::UndefinedBehaviour(fault))
                if !through.has_atomic_loads() && fault.cause == Cause::DataRace =>
            {
                Verdict::NothingComparable(format!("the module has {}, which is excused", run.outcome))
            }
            verdict => verdict,
        };
        let Some(results) = run.results() else { return Ok(verdict.into()) };
        if !verdict.differs()
            && let Some(judgement) = self.opened(standard, &case, results, through)
        {
            return Ok(judgement);
        }
        Ok(Judgement { verdict, outputs: Some(results.outputs.clone()) })
    }

    /// The case with another module in it, if that may be run at all, by the interpreter or by a driver. Otherwise the
    /// verdict on it.
    pub fn admit(&self, words: &[u32]) -> Result<Result<TestCase, Verdict>, JudgeError> {
        let cannot_tell = |why: String| Ok(Err(Verdict::NothingComparable(why)));
        let module = match well_formed(words)? {
            Ok(module) => module,
            Err(_) if let Some(why) = miscounted_array(self.case.stage().words()) => {
                return cannot_tell(format!("the original is malformed: {why}"));
            }
            Err(why) => return Ok(Err(Verdict::Differs(Difference::Malformed(why)))),
        };
        let excused = ir::verify::excused(&module).into_iter().map(|inst| module.op(inst));
        // What is newer than our tables may mean anything, so it is neither malformed nor passed.
        if let Some(op) = { excused }.find(|op| op.class() != Class::Debug) {
            return cannot_tell(format!("not supported: an {op} that is newer than our tables"));
        }
        match self.stage_of(words).and_then(|stage| Ok(Program::supports(&stage).map(|()| stage)?)) {
            Ok(stage) => Ok(Ok(self.case.with_stage(stage).map_err(JudgeError::Misfit)?)),
            Err(lack) => cannot_tell(lack.to_string()),
        }
    }

    /// Another module, taken as the case takes its own.
    fn stage_of(&self, words: &[u32]) -> Result<Stage, StageError> {
        Stage::with(words, self.case.stage().selection().clone())
    }

    /// For a module or inputs that are of use only if they take about as long as the case.
    pub fn fuel_for_like_run(&self) -> u64 {
        4 * self.run.fuel_used + 1_000_000
    }

    pub(crate) fn fuel_for(&self, module: &[u32]) -> u64 {
        self.run.fuel_for_grown_variant(self.case.stage().words().len(), module.len())
    }

    fn program_of(&self, case: &TestCase, reading: Reading) -> Result<Program, Refusal> {
        Ok(Program::decode(case.stage(), reading, None)?.in_place_of(self.case.stage()))
    }

    fn rerun(&self, case: &TestCase, reading: Reading, mode: Mode) -> Option<Run> {
        Some(self.program_of(case, reading).ok()?.run_fitting(case.inputs(), mode, self.fuel_for(case.stage().words())))
    }

    /// The run that says what is allowed. The error is the verdict if there is none.
    fn standard(&self, through: Language) -> Result<&Run, Verdict> {
        let run =
            if !through.has_no_contraction() && self.has_fixed_order { self.regrouped() } else { Some(&self.run) };
        run.ok_or_else(|| Verdict::NothingComparable("without NoContraction, the original does not finish".into()))
    }

    fn regrouped(&self) -> Option<&Run> {
        let run = || self.rerun(&self.case, Reading::AllFree, Mode::Tracked).filter(|run| run.results().is_some());
        self.regrouped.get_or_init(run).as_ref()
    }

    /// Whether another case, cut down from this one, is as fit to accuse: it is no more in doubt, it leaves no word
    /// open that this one does not, and it still has a result if this one has.
    pub fn is_matched_by(&self, other: &Oracle) -> bool {
        let (ours, theirs) = (self.results(), other.results());
        let was_open = |place, index| ours.word(place, index).is_some_and(|word| !word.is_known());
        other.run.doubtful <= self.run.doubtful
            && (theirs.known_written() > 0 || ours.known_written() == 0)
            && theirs.words().all(|(place, index, word)| word.is_known() || was_open(place, index))
    }
}

/// The module, or else the rule that it breaks.
pub fn well_formed(words: &[u32]) -> Result<Result<Module, String>, JudgeError> {
    let refuse = |is_limit, why: String| if is_limit { Err(JudgeError::PastLimit(why)) } else { Ok(Err(why)) };
    let module = match Module::from_words(words) {
        Ok(module) => module,
        Err(error) => return refuse(error.is_limit(), error.to_string()),
    };
    match ir::verify::module(&module) {
        Ok(()) => Ok(miscounted_array(words).map_or(Ok(module), Err)),
        Err(error) => refuse(error.is_limit(), error.to_string()),
    }
}

fn cannot_run(cause: impl ToString) -> Stop {
    Stop::Unsupported(cause.to_string())
}
