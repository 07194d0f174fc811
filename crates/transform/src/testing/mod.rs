//! The harness for the tests of every kind. Whatever it applies it also audits, validates and runs.

mod catalogue;
mod example;
pub(crate) mod flow;
mod judge;
mod prelude_shader;
pub(crate) mod recipes;
pub(crate) mod synonyms;
mod tests;

use ir::{Id, Module, Op, TargetEnv, Version};

use crate::fuzzer::{Fuzzer, Pass};
use crate::wire::{self, Fresh, IdUseDescriptor, InstructionDescriptor, Pair};
use crate::{Context, Kind, OnHazard, Outcome, Settings, Step, Strategy, Transformation};
pub(crate) use example::{Example, HasExample, example};
pub(crate) use judge::assert_finishes;
pub(crate) use prelude_shader::*;

pub(crate) fn fresh(id: u32) -> Fresh {
    Fresh(Id(id))
}

pub(crate) fn ids(ids: &[u32]) -> Vec<Id> {
    ids.iter().map(|&id| Id(id)).collect()
}

pub(crate) fn fresh_list(ids: impl IntoIterator<Item = u32>) -> Vec<Fresh> {
    ids.into_iter().map(fresh).collect()
}

/// A map from ids to ids, or to fresh ids: `pairs(&[(20, 50)], fresh)`.
pub(crate) fn pairs<V>(pairs: &[(u32, u32)], value: impl Fn(u32) -> V) -> Vec<Pair<Id, V>> {
    pairs.iter().map(|&(key, second)| Pair { first: Id(key), second: value(second) }).collect()
}

/// The first `op` at or after `base`.
pub(crate) fn at(base: u32, op: Op) -> InstructionDescriptor {
    at_nth(base, op, 0)
}

pub(crate) fn at_nth(base: u32, op: Op, num_opcodes_to_ignore: u32) -> InstructionDescriptor {
    InstructionDescriptor {
        base_instruction_result_id: Id(base),
        target_instruction_opcode: op.into(),
        num_opcodes_to_ignore,
    }
}

pub(crate) fn use_of(id: u32, enclosing_instruction: InstructionDescriptor, in_operand_index: u32) -> IdUseDescriptor {
    IdUseDescriptor { id_of_interest: Id(id), enclosing_instruction, in_operand_index }
}

/// A module under test. No method changes it: those that apply a step return the result as a new case.
#[derive(Clone)]
pub(crate) struct Case {
    pub cx: Context,
    /// Cleared by [`Case::cannot_run`] alone.
    is_run: bool,
}

impl Case {
    /// A SPIR-V 1.3 compute shader: see [`around`].
    #[track_caller]
    pub fn new(text: &str) -> Case {
        Case::with(Stage::Compute, Version::V1_3, text)
    }

    #[track_caller]
    pub fn with(stage: Stage, version: Version, text: &str) -> Case {
        Case::module(version, &around(stage, version, text))
    }

    /// A compute shader that has these further declarations, and only stores a constant.
    #[track_caller]
    pub fn declaring(text: &str) -> Case {
        Case::new(&format!("{text}\n{STORE}"))
    }

    /// A compute shader that declares no more than it must to store an unsigned word.
    pub fn bare() -> Case {
        Case::module(Version::V1_3, BARE)
    }

    /// A whole module, for what the prelude is in the way of.
    #[track_caller]
    pub fn module(version: Version, text: &str) -> Case {
        let words = ir::text::assemble(text, version).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let module = Module::from_words(&words).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let env = TargetEnv::of(&module);
        let case = Case { cx: Context::new(module, env), is_run: true };
        judge::assert_valid(&case.cx, env);
        case
    }

    /// Leaves results unchecked, for a shader that the interpreter turns down with a reason that holds these words.
    #[track_caller]
    pub fn cannot_run(self, reason: &str) -> Case {
        judge::assert_cannot_run(&self.cx, reason);
        Case { is_run: false, ..self }
    }

    pub fn dead(self, labels: &[u32]) -> Case {
        self.knowing(|cx| labels.iter().for_each(|&label| cx.mark_dead(Id(label))))
    }

    pub fn irrelevant(self, ids: &[u32]) -> Case {
        self.knowing(|cx| ids.iter().for_each(|&id| cx.mark_irrelevant(Id(id))))
    }

    pub fn irrelevant_pointees(self, ids: &[u32]) -> Case {
        self.knowing(|cx| ids.iter().for_each(|&id| cx.mark_pointee_irrelevant(Id(id))))
    }

    pub fn synonyms(self, a: u32, b: u32) -> Case {
        self.knowing(|cx| cx.record_synonym(Id(a), Id(b)))
    }

    /// Makes overflow ids available, from one past `last_declared`.
    pub fn overflowing_after(self, last_declared: u32) -> Case {
        let declaring = crate::steps::declarations::AddTypeBoolean { fresh_id: fresh(last_declared) };
        self.knowing(|cx| cx.reserve_ids_of(&[Step::new(declaring)]))
    }

    /// Records any other facts.
    pub fn knowing(mut self, record: impl FnOnce(&mut Context)) -> Case {
        record(&mut self.cx);
        self
    }

    /// The step is sound and has exactly this effect.
    ///
    /// Lines that start with `+` are added and those with `-` removed; the others say where. A line
    /// `...` parts one place from a later one. A place with only `+` lines is the end of the globals.
    #[track_caller]
    pub fn applies(&self, step: impl Transformation, diff: &str) -> Case {
        let after = self.then(step);
        judge::assert_diff(&self.cx, &after.cx, diff);
        after
    }

    /// The step is sound.
    #[track_caller]
    pub fn then(&self, step: impl Transformation) -> Case {
        let (outcome, after) = self.attempt(step, OnHazard::Skip);
        assert!(outcome.is_applied(), "the step was not applied: {outcome:?}");
        self.allows(&after.cx);
        after
    }

    /// Fuzzes `fuzzed`, a disguise of this module, with every pass. `judged_as` takes the disguise off each variant.
    /// Gives the kind of each step that was made.
    #[track_caller]
    pub fn is_fuzzed_as(&self, fuzzed: &Context, judged_as: impl Fn(&Context) -> Context) -> Vec<&'static Kind> {
        let mut kinds = Vec::new();
        for seed in 0..4 {
            let settings = Settings {
                seed,
                all_passes: true,
                steps: Some(300),
                strategy: Strategy::Simple,
                ..recipes::with_features()
            };
            let variant = crate::fuzz(fuzzed.clone(), &settings);
            assert_eq!(ir::verify::module(&variant.context), Ok(()));
            self.allows(&judged_as(&variant.context));
            kinds.extend(variant.steps.iter().map(Step::kind));
        }
        kinds
    }

    /// The edit keeps the module valid and its result the same.
    #[track_caller]
    pub fn allows_edit(&self, edit: impl FnOnce(&mut Context)) {
        self.allows(&self.clone().knowing(edit).cx);
    }

    #[track_caller]
    fn allows(&self, after: &Context) {
        judge::assert_valid(after, after.env);
        if self.is_run {
            judge::assert_same_result(&self.cx, after);
        }
    }

    /// The step is refused, for a reason that holds these words.
    #[track_caller]
    pub fn refuses(&self, step: impl Transformation, reason: &str) {
        let (outcome, _) = self.attempt(step, OnHazard::Apply);
        assert!(
            matches!(outcome, Outcome::Refused(refusal) if refusal.0.contains(reason)),
            "not refused for {reason:?}: {outcome:?}"
        );
    }

    /// The step has a hazard whose reason holds these words. Returns the result of applying it anyway.
    #[track_caller]
    pub fn warns(&self, step: impl Transformation, reason: &str) -> Case {
        let after = self.despite(step, reason);
        judge::assert_valid(&after.cx, TargetEnv::Universal(after.cx.version()));
        after
    }

    /// The same, for a hazard that `spirv-val` objects to, perhaps in every environment.
    #[track_caller]
    pub fn invalidates(&self, step: impl Transformation, reason: &str) {
        let after = self.despite(step, reason);
        assert!(judge::validate(&after.cx, after.cx.env).is_err(), "the validator sees no danger");
    }

    #[track_caller]
    fn despite(&self, step: impl Transformation, reason: &str) -> Case {
        let (outcome, _) = self.attempt(step.clone(), OnHazard::Skip);
        assert!(
            matches!(&outcome, Outcome::Withheld(hazards) if hazards.to_string().contains(reason)),
            "no hazard {reason:?}: {outcome:?}"
        );
        let (outcome, after) = self.attempt(step, OnHazard::Apply);
        assert!(outcome.is_applied(), "a replay does not apply the step: {outcome:?}");
        after
    }

    /// The same, for a hazard that makes the module invalid for Vulkan alone.
    #[track_caller]
    pub fn warns_of_invalid(&self, step: impl Transformation, reason: &str) {
        self.warns(step.clone(), reason);
        self.invalidates(step, reason);
    }

    /// The same, for a hazard whose danger the interpreter sees in this very module.
    #[track_caller]
    pub fn warns_of_other_result(&self, step: impl Transformation, reason: &str) {
        judge::assert_other_result(&self.cx, &self.warns(step, reason).cx);
    }

    /// With some seed the pass makes a step of each kind that it claims, and with every seed it does
    /// no harm and its steps replay to the same module.
    #[track_caller]
    pub fn is_fuzzed_by(&self, pass: &Pass) {
        self.is_fuzzed_with(pass, &Settings::default());
    }

    #[track_caller]
    pub fn is_fuzzed_with(&self, pass: &Pass, settings: &Settings) {
        let mut missing: Vec<&Kind> = pass.makes.to_vec();
        for seed in 0..200 {
            let settings = Settings { seed, ..settings.clone() };
            let mut fz = Fuzzer::new(self.cx.clone(), &settings);
            (0..2).for_each(|_| fz.run_pass(pass, 100));
            let variant = fz.finish();
            if variant.steps.is_empty() {
                continue;
            }
            let mut replayed = self.cx.clone();
            let outcomes = crate::replay(&mut replayed, &variant.steps, OnHazard::Skip);
            assert!(
                outcomes.iter().all(Outcome::is_applied) && replayed.words() == variant.context.words(),
                "seed {seed} does not replay"
            );
            self.allows(&variant.context);
            missing.retain(|&kind| variant.steps.iter().all(|step| step.kind() != kind));
            if missing.is_empty() && seed >= 2 {
                return;
            }
        }
        panic!("{} never made {missing:?}", pass.name);
    }

    /// Sends the step through its wire form, as a replay would see it.
    #[track_caller]
    fn attempt(&self, step: impl Transformation, on_hazard: OnHazard) -> (Outcome, Case) {
        let steps: Vec<Step> =
            wire::decode_list(&wire::encode_list(&[Step::new(step)])).expect("the kind is in its family's registry");
        let mut after = self.clone();
        let outcome = steps[0].attempt(&mut after.cx, |_| on_hazard == OnHazard::Apply);
        assert!(
            outcome.is_applied() || after.cx.words() == self.cx.words(),
            "a step that was not applied changed the module"
        );
        (outcome, after)
    }
}
