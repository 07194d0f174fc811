//! Tells a known wrong result from a new one at less cost than reducing it, though it has no message to go by.

use std::cell::LazyCell;

use transform::{OnHazard, Step};

use super::quarry::Quarry;
use super::worker::Worker;
use crate::finding::{Case, culprit};
use crate::lab::Experiment;
use crate::operations::Operations;
use crate::verdict::Verdict;
use crate::{FailureKind, Finding, Progress, Result, nulls};

/// One kind of step may set off several bugs. So this many repeats are shrunk to find out, and then ever fewer.
const SHRUNK_REPEATS: u64 = 8;

impl Worker<'_> {
    /// Counts the case if it is a repeat. If not, it may have been made smaller.
    pub fn is_known_wrong_result(&mut self, quarry: &Quarry, case: &mut Case) -> Result<bool> {
        if let Some(same) = self.shown_by_nulls(case)? {
            return Ok(self.count_repeat(quarry, &same));
        }
        let is_alike = |finding: &&Finding| {
            !finding.needs_nulls
                && (finding.kind, &finding.target, finding.culprit())
                    == (FailureKind::WrongResult, &case.target.name, culprit(&case.target, &case.options))
        };
        let known: Vec<Finding> = self.hunt.ledger().findings.values().filter(is_alike).cloned().collect();
        let (id, rewrite) = (case.id(), case.rewrite());
        let mut same = known.iter().find(|it| it.goes_by(&id) || rewrite.is_some() && it.rewrite == rewrite);
        if same.is_none() {
            same = self.shown_by_original(case, &known)?;
        }
        if same.is_none() {
            same = match self.shown_by_kinds(case, &known)? {
                Some(suspect) => self.second_look(case, suspect, &known)?,
                None => None,
            };
        }
        Ok(same.is_some_and(|same| self.count_repeat(quarry, &same.id)))
    }

    /// The id of a finding that needs null constants, if this case does too.
    fn shown_by_nulls(&mut self, case: &Case) -> Result<Option<String>> {
        let fits = |it: &&Finding| it.needs_nulls && it.target == case.target.name && it.may_share_code(&case.options);
        let Some(id) = self.hunt.ledger().findings.values().find(fits).map(|it| it.id.clone()) else { return Ok(None) };
        Ok(self.passes_without_nulls(case.experiment(), &case.variant)?.then_some(id))
    }

    pub fn passes_without_nulls(&mut self, experiment: Experiment, words: &[u32]) -> Result<bool> {
        let Some(spelled) = nulls::spelled_out(words) else { return Ok(false) };
        let experiment = Experiment { sought: Some(FailureKind::WrongResult), ..experiment };
        Ok(matches!(self.lab.judge(experiment, &spelled)?, Verdict::Passed(_)))
    }

    /// A finding that needs no step, if this case's shader could show it and fails too.
    fn shown_by_original<'k>(&mut self, case: &Case, known: &'k [Finding]) -> Result<Option<&'k Finding>> {
        let operations = LazyCell::new(|| Operations::of(&case.original.words));
        let fits = |it: &&Finding| it.steps.is_empty() && it.operations.iter().all(|its| its.is_within(&operations));
        let Some(same) = known.iter().find(fits) else { return Ok(None) };
        let failure = self.lab.judge(case.experiment(), &case.original.words)?.failure();
        Ok(failure.filter(|failure| failure.is_like(&case.failure)).map(|_| same))
    }

    /// Tries the variant without the kinds of step that the findings are put down to. If it still fails, the case
    /// goes on without them.
    fn shown_by_kinds<'k>(&mut self, case: &mut Case, known: &'k [Finding]) -> Result<Option<&'k Finding>> {
        let Some(suspect) = case.steps.iter().find_map(|step| explaining(known, step)) else { return Ok(None) };
        let rest: Vec<Step> = case.steps.iter().filter(|step| explaining(known, step).is_none()).cloned().collect();
        let outcomes = transform::replay(&mut case.original.shader.context.clone(), &rest, OnHazard::Skip);
        // Dropping steps moves the ids that a replay draws, so the module is that of the steps which are kept.
        let steps = transform::applied_steps(&rest, &outcomes);
        let variant = case.words_after(&steps);
        match self.lab.judge(case.experiment(), &variant)? {
            Verdict::Failed(failure) if failure.is_like(&case.failure) => {
                (case.steps, case.variant, case.failure) = (steps, variant, *failure);
                Ok(None)
            }
            _ => Ok(Some(suspect)),
        }
    }

    /// Shrinks the case, and goes by the operations that its steps then bring in.
    fn second_look<'k>(
        &mut self,
        case: &mut Case,
        suspect: &'k Finding,
        known: &'k [Finding],
    ) -> Result<Option<&'k Finding>> {
        if suspect.operations.is_none() || suspect.count > SHRUNK_REPEATS && !suspect.count.is_power_of_two() {
            return Ok(Some(suspect));
        }
        self.shrink(case)?;
        let added = Operations::added(&case.original.words, &case.variant);
        let is_added = |it: &&Finding| it.operations.as_ref().is_some_and(|its| its.is_within(&added));
        if let Some(same) = known.iter().find(is_added) {
            return Ok(Some(same));
        }
        // The steps may have set it off in the shader's own code. Only reducing tells for sure.
        let all = Operations::of(&case.variant);
        let is_possible = |it: &&Finding| it.operations.iter().all(|its| its.is_within(&all));
        let suspect = case.steps.iter().filter_map(|step| explaining(known, step)).find(is_possible);
        Ok(suspect.filter(|suspect| !suspect.count.is_power_of_two() || self.lab.cancel.is_cancelled()))
    }
}

fn explaining<'k>(known: &'k [Finding], step: &Step) -> Option<&'k Finding> {
    let explains = |finding: &&Finding| finding.blamed_kinds().iter().any(|kind| kind == step.kind().name());
    known.iter().filter(|finding| finding.progress == Progress::Finished).find(explains)
}
