//! One variant and a random subsequence of it, and the small case that a failure leaves.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use rand::{RngExt, SeedableRng};
use transform::{Context, OnHazard, Outcome, Settings, Step, applied_steps, replay, wire};

use crate::{Fault, Subject};

pub struct Trial<'a> {
    pub subject: &'a Subject<'a>,
    pub seed: u64,
    /// [`OnHazard::Apply`] lets a test plant a step that is known to be unsound.
    pub on_hazard: OnHazard,
}

pub struct Failure {
    pub fault: Fault,
    pub steps: Vec<Step>,
}

impl Trial<'_> {
    /// Fuzzes, and checks the variant and that its recorded steps lead to it. Gives those, and the number of words that
    /// were compared.
    pub fn variant(&self, settings: &Settings) -> Result<(Vec<Step>, u64), Failure> {
        let features = settings.features.clone().within(self.subject.env);
        let settings = Settings { seed: self.seed, features, ..settings.clone() };
        let variant = without_panic(|| Ok(transform::fuzz(self.subject.shader.context.clone(), &settings)));
        let variant = variant.map_err(|fault| Failure { fault, steps: Vec::new() })?;
        let checked = without_panic(|| {
            let recorded = wire::decode_list(&wire::encode_list(&variant.steps))
                .map_err(|error| Fault::new("unreadable sequence", error))?;
            let (replayed, outcomes) = self.replay(&recorded);
            if let Some(position) = outcomes.iter().position(|outcome| !outcome.is_applied()) {
                return Err(Fault::new("does not replay", format!("{}: {:?}", recorded[position], outcomes[position])));
            }
            if replayed.words() != variant.context.words() {
                return Err(Fault::new("does not replay", "the module differs"));
            }
            self.judge_variant(&replayed, &recorded)
        });
        match checked {
            Ok(compared) => Ok((variant.steps, compared)),
            Err(fault) => Err(Failure { fault, steps: variant.steps }),
        }
    }

    /// Checks what is left after dropping steps at random, as a shrinker would.
    pub fn subsequence(&self, steps: &[Step]) -> Result<(), Failure> {
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(self.seed);
        let (share_kept, run_length) = (rng.random_range(0.6..0.98), rng.random_range(1..=8u32) as usize);
        self.sequence(steps.chunks(run_length).filter(|_| rng.random_bool(share_kept)).flatten().cloned().collect())
    }

    pub fn sequence(&self, steps: Vec<Step>) -> Result<(), Failure> {
        self.judge(&steps).map_err(|fault| Failure { fault, steps })
    }

    /// Ends the failing sequence at its first bad step.
    pub fn cut_at_first_bad_step(&self, mut failure: Failure) -> Failure {
        let mut good = 0;
        while failure.steps.len() - good > 1 {
            let middle = good.midpoint(failure.steps.len());
            match self.sequence(failure.steps[..middle].to_vec()) {
                Ok(()) => good = middle,
                Err(earlier) => failure = earlier,
            }
        }
        failure
    }

    /// Drops the steps that the last one does not need in order to fail.
    pub fn minimise(&self, mut failure: Failure) -> Failure {
        let mut size = failure.steps.len();
        while size > 1 {
            size = size.div_ceil(2);
            let mut end = failure.steps.len() - 1;
            while end > 0 {
                let start = end.saturating_sub(size);
                let candidate = [&failure.steps[..start], &failure.steps[end..]].concat();
                // Most candidates lose something that the last step needs, and a replay is much quicker than a verdict.
                let last_applies =
                    without_panic(|| Ok(self.replay(&candidate).1.last().is_some_and(Outcome::is_applied)))
                        .unwrap_or(true);
                match last_applies.then(|| self.sequence(candidate)) {
                    Some(Err(smaller)) if smaller.fault.class == failure.fault.class => failure = smaller,
                    _ => {}
                }
                end = start;
            }
        }
        failure
    }

    /// Leaves the original with its facts and inputs, the sequence, and the module before and after its last step.
    pub fn write(&self, failure: &Failure, folder: &Path) -> Result<(), files::Error> {
        std::fs::create_dir_all(folder).map_err(|error| files::Error::new(folder, error))?;
        let shader = &self.subject.shader;
        files::write(&folder.join("fault.txt"), format!("{}\n{:#?}\n", failure.fault, failure.steps).as_bytes())?;
        files::write_module(&folder.join("original.spv"), &shader.context.words())?;
        files::write(&folder.join("original.facts"), &transform::facts::to_json(&shader.facts))?;
        files::write(&folder.join("steps.transformations"), &wire::encode_list(&failure.steps))?;
        if let Ok((inputs, _)) = &self.subject.baseline {
            files::write(&folder.join("original.inputs.json"), inputs.to_json().as_bytes())?;
        }
        for (name, dropped) in [("before.spvasm", 1), ("after.spvasm", 0)] {
            let steps = &failure.steps[..failure.steps.len().saturating_sub(dropped)];
            if let Ok((cx, outcomes)) = without_panic(|| Ok(self.replay(steps))) {
                files::write_variant(&folder.join(name), &cx.words(), &applied_steps(steps, &outcomes))?;
            }
        }
        Ok(())
    }

    fn judge(&self, steps: &[Step]) -> Result<(), Fault> {
        without_panic(|| self.judge_variant(&self.replay(steps).0, steps).map(drop))
    }

    fn judge_variant(&self, variant: &Context, steps: &[Step]) -> Result<u64, Fault> {
        let compared = self.subject.judge(variant, self.seed)?;
        // Its operation needs no company, which the interpreter cannot see once the constant operand is disguised.
        if steps.iter().all(|step| step.kind().name() != "detour_through_subgroup") {
            self.subject.check_guarantees(variant, compared)?;
        }
        Ok(compared)
    }

    fn replay(&self, steps: &[Step]) -> (Context, Vec<Outcome>) {
        let mut cx = self.subject.shader.context.clone();
        let outcomes = replay(&mut cx, steps, self.on_hazard);
        (cx, outcomes)
    }
}

/// Turns a panic into a fault.
pub fn without_panic<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(Fault::new("panic", message.unwrap_or_default()))
    })
}
