//! Finds a module whose own words are right, but that lets a driver do what the original does not.

use super::{Judgement, Oracle};
use crate::decode::Reading;
use crate::{Difference, Language, Latitude, Mismatch, Mode, Results, Run, Verdict};
use ir::Op;
use pipeline::{Allowed, TestCase};
use spirv::{Capability, Decoration, ExecutionMode};

impl Oracle {
    /// `results` are those of `other`, and `standard` allows them.
    pub(super) fn opened(
        &self,
        standard: &Run,
        other: &TestCase,
        results: &Results,
        through: Language,
    ) -> Option<Judgement> {
        let is_relaxed = other.stage().declarations().decorations.any(Decoration::RelaxedPrecision);
        let is_right_uncut = || !standard.judge_outputs(&results.outputs).differs();
        wrong_in_other_subgroups(standard, results)
            .or_else(|| (is_relaxed && is_right_uncut()).then(|| self.cut_by_relaxation(standard, other))?)
            .or_else(|| through.has_no_contraction().then(|| self.opened_by_regrouping(other, results))?)
            .or_else(|| (through == Language::SpirV).then(|| self.opened_by_divergence(other, results))?)
    }

    /// Runs the other module as a driver may, with each relaxed value cut to 16 bits. What comes of that must be
    /// allowed too, so wider bounds alone accuse no one.
    fn cut_by_relaxation(&self, standard: &Run, other: &TestCase) -> Option<Judgement> {
        let run = self.rerun(other, Reading::Narrowed, Mode::Strict)?;
        let Verdict::Differs(shown) = standard.judge_minding(&run, false, standard.fuel_for_variant()) else {
            return None;
        };
        let difference = Difference::Opened { by: Latitude::RelaxedPrecision, shown: Box::new(shown) };
        Some(Judgement { verdict: Verdict::Differs(difference), outputs: run.results().map(|it| it.outputs.clone()) })
    }

    /// Finds the words that the case fixes only through `NoContraction`, that the other module leaves open, and that it
    /// would fix again if all its arithmetic had the decoration. That shows only on inputs where another order would
    /// round. A module with `FloatControls2` may say the same with its own flags, and is not checked.
    fn opened_by_regrouping(&self, other: &TestCase, results: &Results) -> Option<Judgement> {
        let has_own_flags = other.stage().interface().capabilities.contains(&Capability::FloatControls2);
        if !self.has_fixed_order || has_own_flags {
            return None;
        }
        let mut words = self.opened_words(results);
        words.retain(|word| self.regrouped().and_then(Run::results).is_none_or(|free| !is_fixed(free, word)));
        self.fixed_again(words, Latitude::NoContraction, || self.rerun(other, Reading::AllFixed, Mode::Tracked))
    }

    /// Finds the words that the other module leaves open, and would fix again with the case's mode of reconvergence.
    /// Only SPIR-V is held to this.
    fn opened_by_divergence(&self, other: &TestCase, results: &Results) -> Option<Judgement> {
        use ExecutionMode::{MaximallyReconvergesKHR, SubgroupUniformControlFlowKHR};
        let (ours, theirs) = (self.case.stage().interface(), other.stage().interface());
        let mut modes = [MaximallyReconvergesKHR, SubgroupUniformControlFlowKHR].into_iter();
        let lost = modes.find(|mode| ours.modes.contains(mode) && !theirs.modes.contains(mode))?;
        self.fixed_again(self.opened_words(results), Latitude::Reconvergence, || {
            let mut words = other.stage().words().to_vec();
            let after = ir::binary::instructions(&words).filter(|inst| inst.op == Op::EntryPoint).last()?;
            let at = after.offset + 1 + after.operands.len();
            words.splice(at..at, [3 << 16 | spirv::Op::ExecutionMode as u32, theirs.entry.0, lost as u32]);
            self.rerun(&other.with_stage(self.stage_of(&words).ok()?).ok()?, Reading::AsWritten, Mode::Tracked)
        })
    }

    /// The words that the case fixes and other results do not.
    fn opened_words(&self, results: &Results) -> Vec<Mismatch> {
        let words = self.results().words().filter_map(|(place, index, expected)| {
            Some(Mismatch { place, index, expected, actual: results.word(place, index)?, name: None })
        });
        words.filter(|word| word.expected.is_fixed() && !word.actual.is_fixed()).collect()
    }

    fn fixed_again(
        &self,
        mut words: Vec<Mismatch>,
        by: Latitude,
        run: impl FnOnce() -> Option<Run>,
    ) -> Option<Judgement> {
        let mended = (!words.is_empty()).then(run)??;
        words.retain(|word| mended.results().is_some_and(|mended| is_fixed(mended, word)));
        let shown = Box::new(Difference::of_words(self.results(), words, self.results().known_written() as u64, 0)?);
        Some(Verdict::Differs(Difference::Opened { by, shown }).into())
    }
}

/// A word that hangs on the split of the workgroup is open, and yet each split gives a value that a driver may give.
fn wrong_in_other_subgroups(standard: &Run, other: &Results) -> Option<Judgement> {
    other.with_other_subgroups.iter().find_map(|(split, outputs)| {
        let Verdict::Differs(shown) = standard.results()?.judge_words(outputs, Some(&other.allowed)) else {
            return None;
        };
        let difference = Difference::Opened { by: Latitude::Subgroups(*split), shown: Box::new(shown) };
        Some(Judgement { verdict: Verdict::Differs(difference), outputs: Some(outputs.clone()) })
    })
}

fn is_fixed(results: &Results, word: &Mismatch) -> bool {
    results.word(word.place, word.index).is_some_and(Allowed::is_fixed)
}
