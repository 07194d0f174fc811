//! Makes a confirmed case small: first its passes, then its steps, then the module itself.

use std::time::{Duration, Instant};

use reduce::{Reducer, ShrinkOptions, Shrinker};

use super::quarry::Patience;
use super::worker::Worker;
use crate::finding::Case;
use crate::lab::Experiment;
use crate::target::Tool;
use crate::verdict::{Failure, Verdict};
use crate::{FailureKind, Result};

/// Past these, more bugs are worth more than a smaller case. `shrink` and `reduce` can go on from the files.
const SHRINKING_TIME: Duration = Duration::from_secs(60);
const REDUCING_TIME: Duration = Duration::from_secs(10);

impl Worker<'_> {
    /// When cancelled, gives the smallest case so far.
    pub fn minimise(&mut self, confirmed: Case, patience: Patience) -> Result<Case> {
        let is_hang = confirmed.failure.kind == FailureKind::Hang;
        let mut case = Case { time: if is_hang { patience.shrinking } else { patience.first }, ..confirmed.clone() };
        self.drop_passes(&mut case)?;
        self.shrink(&mut case)?;
        let is_changed = case.variant != confirmed.variant || case.options != confirmed.options;
        (case.time, case.is_shrunk) = (confirmed.time, !self.lab.cancel.is_cancelled());
        // Shrinking under a short limit may have ended at a module that is merely slow.
        if is_changed
            && (!self.vouch_for(&case)?
                || is_hang && self.fails_alike(case.experiment(), &case, &case.variant)?.is_none())
        {
            return Ok(confirmed);
        }
        if !is_hang {
            self.drop_passes(&mut case)?;
            self.reduce(&mut case, patience)?;
        }
        Ok(case)
    }

    fn fails_alike(&mut self, experiment: Experiment, case: &Case, words: &[u32]) -> Result<Option<Failure>> {
        let experiment = Experiment { sought: Some(case.failure.kind), ..experiment };
        match self.lab.judge(experiment, words).map(Verdict::failure)?.filter(|failure| failure.is_like(&case.failure))
        {
            Some(failure) if !self.lab.may_blame_glslang(experiment, words, &failure)? => Ok(Some(failure)),
            _ => Ok(None),
        }
    }

    /// The last pass is the one at fault, and stays.
    fn drop_passes(&mut self, case: &mut Case) -> Result<()> {
        let mut run =
            if matches!(case.target.tool, Tool::SpirvOpt { .. }) { case.options.len().saturating_sub(1) } else { 0 };
        while run > 0 {
            let mut end = case.options.len() - 1;
            while end > 0 {
                let start = end.saturating_sub(run);
                let options = [&case.options[..start], &case.options[end..]].concat();
                if let Some(failure) =
                    self.fails_alike(Experiment { options: &options, ..case.experiment() }, case, &case.variant)?
                {
                    (case.options, case.failure) = (options, failure);
                }
                end = start;
            }
            run = (run / 2).min(case.options.len() - 1);
        }
        Ok(())
    }

    pub fn shrink(&mut self, case: &mut Case) -> Result<()> {
        if case.steps.is_empty() {
            return Ok(());
        }
        // The unchanged shader has not met these very passes.
        if let Some(failure) = self.fails_alike(case.experiment(), case, &case.original.words)? {
            (case.steps, case.variant, case.failure) = (Vec::new(), case.original.words.clone(), failure);
            return Ok(());
        }
        let shrinker = Shrinker::new(&case.original.shader.context, &case.steps, ShrinkOptions::default());
        let (best, failure) = self.search(
            SHRINKING_TIME,
            |test| shrinker.run(test, None, |_| ()).best,
            |worker, words| worker.fails_alike(case.experiment(), case, words),
        )?;
        (case.steps, case.variant) = (best.steps, best.words);
        if let Some((_, failure)) = failure {
            case.failure = failure;
        }
        Ok(())
    }

    /// Where a result is judged or a driver runs the module, every candidate must be as well defined as the start.
    fn reduce(&mut self, case: &mut Case, patience: Patience) -> Result<()> {
        let is_run = case.failure.kind == FailureKind::WrongResult || case.target.is_driver();
        let inputs = case.original.oracle.as_ref().filter(|_| is_run).map(|oracle| &**oracle.case().inputs());
        let Ok(reducer) = Reducer::new(&case.variant, inputs) else { return Ok(()) };
        let (_, last) = self.search(
            REDUCING_TIME,
            |test| reducer.run(test, None, |_| ()),
            |worker, words| {
                let own = inputs.map(|_| case.original.oracle_of(words));
                if let Some(None) = own {
                    return Ok(None);
                }
                let experiment = Experiment {
                    oracle: own.as_ref().and_then(Option::as_ref),
                    time: patience.first,
                    ..case.experiment()
                };
                let Some(failure) = worker.fails_alike(experiment, case, words)? else { return Ok(None) };
                Ok(worker.lab.validity.objection(words, case.env)?.is_none().then_some(failure))
            },
        )?;
        let Some((words, failure)) = last else { return Ok(()) };
        if failure.kind == FailureKind::WrongResult {
            let own = case.original.oracle_of(&words);
            case.needs_nulls =
                self.passes_without_nulls(Experiment { oracle: own.as_ref(), ..case.experiment() }, &words)?;
        }
        (case.reduced, case.failure) = (Some(words), failure);
        Ok(())
    }

    /// Runs a search for at most this long. Also gives the last module that failed alike, with its failure.
    fn search<T>(
        &mut self,
        time: Duration,
        run: impl FnOnce(&mut dyn reduce::Test) -> T,
        mut fails: impl FnMut(&mut Self, &[u32]) -> Result<Option<Failure>>,
    ) -> Result<(T, Option<Failing>)> {
        let (start, mut last) = (Instant::now(), Ok(None));
        let best = run(&mut |words: &[u32]| match fails(self, words) {
            Ok(Some(failure)) => {
                last = Ok(Some((words.to_vec(), failure)));
                reduce::Verdict::Interesting
            }
            Ok(None) if self.lab.cancel.is_cancelled() || start.elapsed() > time => reduce::Verdict::Stop,
            Ok(None) => reduce::Verdict::Boring,
            Err(error) => {
                last = Err(error);
                reduce::Verdict::Stop
            }
        });
        last.map(|last| (best, last))
    }
}

type Failing = (Vec<u32>, Failure);
