//! Shrinks a sequence of steps. Every candidate is a replay, so it is as equivalent to the original as the start is.

mod bodies;
mod isolate;
mod needs;
mod simplify;
mod singly;
mod suspects;
mod timeline;

use std::rc::Rc;

use transform::{Context, Hazards, OnHazard, Outcome, Step};

use crate::driver::{self, Search};
use crate::{Report, Test};
use bodies::CutBodies;
use isolate::Isolate;
use simplify::Simplify;
use singly::DropSingly;
use timeline::{Candidate, Entry};

#[derive(Clone, Copy, Debug)]
pub struct ShrinkOptions {
    /// With [`OnHazard::Apply`], a candidate applies a hazardous step only with hazards that the step had at the
    /// start. With [`OnHazard::Skip`], none is ever applied.
    pub on_hazard: OnHazard,
    /// Whether steps may get plainer operands and smaller numbers. The bodies of added functions are cut regardless.
    pub change_parameters: bool,
    /// Whether the original is tested right after the start. If not, it is a candidate like any other.
    pub tests_original: bool,
}

impl Default for ShrinkOptions {
    fn default() -> ShrinkOptions {
        ShrinkOptions { on_hazard: OnHazard::Skip, change_parameters: true, tests_original: true }
    }
}

/// Steps that all apply, and the words of the module that a replay of them makes.
#[derive(Clone, Debug)]
pub struct Variant {
    pub steps: Vec<Step>,
    pub words: Vec<u32>,
}

impl AsRef<[u32]> for Variant {
    fn as_ref(&self) -> &[u32] {
        &self.words
    }
}

#[derive(Clone)]
pub struct Shrinker {
    options: ShrinkOptions,
    progress: Progress,
    /// Those still to run, the current one last.
    phases: Vec<Box<dyn Phase>>,
    pending: Candidate,
}

#[derive(Clone)]
struct Progress {
    origin: Rc<Context>,
    best: Candidate,
}

/// One way to make the best sequence smaller. As in a [`Search`], its course depends on nothing but the answers.
trait Phase: ClonePhase {
    /// The next candidate, or `None` when the phase is over.
    fn propose(&mut self, progress: &mut Progress) -> Option<Candidate>;
    fn learn(&mut self, is_interesting: bool);
}

trait ClonePhase {
    fn boxed_clone(&self) -> Box<dyn Phase>;
}

impl<P: Phase + Clone + 'static> ClonePhase for P {
    fn boxed_clone(&self) -> Box<dyn Phase> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn Phase> {
    fn clone(&self) -> Self {
        (**self).boxed_clone()
    }
}

impl Shrinker {
    /// Replays `sequence` on `original`, which holds the module and its initial facts.
    pub fn new(original: &Context, sequence: &[Step], options: ShrinkOptions) -> Shrinker {
        let outcomes = transform::replay(&mut original.clone(), sequence, options.on_hazard);
        let entry = |step: &Step, tolerated: Hazards| Entry { step: step.clone(), tolerated, is_culprit: false };
        let entries = sequence.iter().zip(outcomes).filter_map(|(step, outcome)| match outcome {
            Outcome::Applied(hazards) => Some(entry(step, hazards)),
            Outcome::Withheld(_) | Outcome::Refused(_) => None,
        });
        let best = Candidate::replay(original, entries.collect());

        // A function that is cut needs fewer steps, and isolating again drops them all with one test.
        let mut phases: Vec<Box<dyn Phase>> =
            vec![Box::<Isolate>::default(), Box::<CutBodies>::default(), Box::<Isolate>::default()];
        if options.change_parameters {
            phases.extend([Box::<Simplify>::default() as Box<dyn Phase>, Box::<Isolate>::default()]);
        }
        phases.push(Box::<DropSingly>::default());
        phases.reverse();
        Shrinker {
            options,
            pending: best.clone(),
            progress: Progress { origin: Rc::new(original.clone()), best },
            phases,
        }
    }

    /// The outer error is one that the test gives before the search begins.
    pub fn run<E>(
        self,
        test: &mut dyn Test<Variant, Error = E>,
        max_tests: Option<usize>,
    ) -> Result<Report<Variant, E>, E> {
        driver::run(self, test, max_tests)
    }
}

impl Search for Shrinker {
    type Best = Variant;

    fn best(&self) -> Variant {
        let Candidate { entries, words } = &self.progress.best;
        Variant { steps: timeline::steps(entries), words: words.to_vec() }
    }

    fn original(&self) -> Option<Variant> {
        self.options.tests_original.then(|| Variant { steps: Vec::new(), words: self.progress.origin.words() })
    }

    fn propose(&mut self) -> Option<Rc<[u32]>> {
        loop {
            if let Some(candidate) = self.phases.last_mut()?.propose(&mut self.progress) {
                self.pending = candidate;
                return Some(self.pending.words.clone());
            }
            self.phases.pop();
        }
    }

    fn learn(&mut self, is_interesting: bool) {
        if let Some(phase) = self.phases.last_mut() {
            phase.learn(is_interesting);
        }
        if is_interesting {
            self.progress.best = self.pending.clone();
        }
    }
}
