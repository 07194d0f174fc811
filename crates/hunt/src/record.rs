//! What is stored of a case beside its modules.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::case::{Case, Rate, Timeouts};
use crate::evidence::{Evidence, Frame, Symptom, title};
use crate::id::id_of;
use crate::target::{Stage, Target};
use crate::verdict::{Blame, Text};
use crate::{FailureKind, Origin, Validity};

/// Of the records and of `summary.json`.
pub(crate) const FORMAT_VERSION: u32 = 2;

/// The content of `case.json`. Users read it, so the names of its fields stay.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    /// The id that it gives a finding. Until its evidence is in, that is the case's own.
    pub id: String,
    /// The name of its folder, which never changes.
    pub case: String,
    /// Other ids that its finding goes by, or once did.
    pub aliases: BTreeSet<String>,
    pub title: String,
    pub target: String,
    pub target_env: String,
    pub kind: FailureKind,
    /// The pass and the symptom in a line or, for a wrong result, its cures or ingredients.
    pub signature: String,
    pub count: u64,
    /// By the id of the hunt, so that merging a hunt again counts nothing twice.
    pub counts: BTreeMap<String, u64>,
    pub rate: Option<Rate>,
    /// Whether the last build that could tell passes it.
    pub is_fixed: bool,
    /// Whether the baseline of the last hunt has it too.
    pub is_old: bool,
    pub shader: String,
    #[serde(default)]
    pub origin: Origin,
    pub steps: Vec<String>,
    /// Those of the steps that the failure is put down to.
    pub key_kinds: Vec<String>,
    /// If so, the variant is like its original only on the stored inputs.
    pub rests_on_facts: bool,
    pub instructions: Sizes,
    pub progress: Progress,
    /// What triage does with it next.
    pub next: Option<Task>,
    pub symptom: Symptom,
    pub stack: Vec<Frame>,
    /// The place in `stages` of the one that showed it.
    pub stage: usize,
    pub blame: Option<Blame>,
    /// The last text that was written.
    pub text: Option<Text>,
    pub evidence: Option<Evidence>,
    /// What each build that was tried makes of it; `None` if it passes.
    pub builds: BTreeMap<String, Option<Symptom>>,
    pub validator: Option<String>,
    pub validator_program: Option<String>,
    pub confirmed_by_current_validator: bool,
    pub found_after_seconds: f64,
    pub time_limit_seconds: f64,
    pub usual_seconds: f64,
    pub command: Vec<String>,
    pub options: Vec<String>,
    pub recipe: Option<String>,
    pub stages: Vec<Stage>,
    pub definition: Target,
    /// The files that we wrote beside it, each with a hash. No other is ever removed.
    pub files: BTreeMap<String, u64>,
    /// It rises whenever the record changes in more than its counts.
    pub revision: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sizes {
    pub original: usize,
    pub variant: usize,
    pub reduced: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Progress {
    /// The next hunt in its folder goes on with it.
    Unfinished,
    Finished,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    /// Find out whether it is new, and real. If it is a variant's, the summary has counted it as failed.
    Sift {
        is_variant: bool,
    },
    /// Make sure that it is a repeat of this case, as which it was counted.
    SecondLook {
        of: String,
    },
    Shrink,
    Reduce,
    Probe {
        is_minimal: bool,
    },
}

impl Record {
    /// Of a case that nothing has counted yet.
    pub(crate) fn new(case: &Case, next: Option<Task>, evidence: Option<Evidence>, validity: &Validity) -> Record {
        let (symptom, build) = (&case.failure.symptom, case.target.build());
        let stages = case.target.stages(&case.options, case.env, case.smallest());
        let own =
            id_of(&case.target.name, symptom.kind, &format!("{build} {symptom} {:?} {:?}", case.options, case.variant));
        let count = |words: &[u32]| ir::binary::instructions(words).count();
        let validator = validity.0.as_ref();
        let mut record = Record {
            version: FORMAT_VERSION,
            id: own.clone(),
            case: own,
            aliases: BTreeSet::new(),
            title: String::new(),
            target: case.target.name.clone(),
            target_env: case.env.to_string(),
            kind: symptom.kind,
            signature: String::new(),
            count: 0,
            counts: BTreeMap::new(),
            rate: case.rate,
            is_fixed: false,
            is_old: case.is_old,
            shader: case.original.name(),
            origin: case.original.origin,
            steps: case.steps.iter().map(|step| step.kind().name().into()).collect(),
            key_kinds: case.key_kinds(),
            rests_on_facts: false,
            instructions: Sizes {
                original: count(&case.original.words),
                variant: count(&case.variant),
                reduced: case.reduced.as_deref().map(count),
            },
            progress: if evidence.is_some() { Progress::Finished } else { Progress::Unfinished },
            next,
            symptom: symptom.clone(),
            stack: case.failure.stack.iter().take(64).cloned().collect(),
            stage: case.failure.stage,
            blame: case.failure.blame.clone(),
            text: case.failure.text.as_ref().map(|text| Text { bytes: Vec::new(), file: text.file.clone(), ..*text }),
            evidence,
            builds: [(build, Some(symptom.clone()))].into(),
            validator: validator.map(|validator| validator.version.clone()),
            validator_program: validator.map(|validator| {
                which::which(&validator.program).unwrap_or_else(|_| validator.program.clone()).to_string_lossy().into()
            }),
            confirmed_by_current_validator: validity.is_current(),
            found_after_seconds: 0.0,
            time_limit_seconds: case.timeouts.confirming.as_secs_f64(),
            usual_seconds: case.timeouts.usual.as_secs_f64(),
            command: stages[0].command.clone(),
            options: case.options.clone(),
            recipe: case.recipe.clone(),
            stages,
            definition: Target::clone(&case.target),
            files: BTreeMap::new(),
            revision: 0,
        };
        record.signature = record.in_pass(record.culprit(), &record.cause());
        record.title = record.in_pass(record.culprit(), &title(&record.symptom, record.evidence.as_ref()));
        record
    }

    fn in_pass(&self, pass: Option<&str>, text: &str) -> String {
        pass.map_or(text.into(), |pass| format!("{pass}: {text}"))
    }

    /// A wrong result has no symptom to speak of.
    fn cause(&self) -> String {
        let (said, triggers) = (self.symptom.to_string(), self.triggers());
        match self.kind {
            FailureKind::WrongResult if triggers.is_empty() && said.is_empty() => format!("in {}", self.shader),
            FailureKind::WrongResult => format!("{said} {triggers}").trim().into(),
            _ => said,
        }
    }

    fn triggers(&self) -> String {
        match &self.evidence {
            Some(Evidence { cures, .. }) if !cures.is_empty() => {
                format!("unless {}", Vec::from_iter(cures.iter().map(ToString::to_string)).join(", or "))
            }
            Some(Evidence { ingredients, .. }) => format!("in {ingredients}"),
            None => String::new(),
        }
    }

    /// The ids that its evidence gives it, the broadest first. Other hunts give the same bug the same ones. None is
    /// the id of its bare signature, which stands for more.
    pub(crate) fn names(&self) -> Vec<String> {
        let is_placed = self.symptom.is_located && !self.symptom.frames.is_empty();
        let pass = self.passes().first().copied().filter(|_| !is_placed);
        let is_cured = self.evidence.as_ref().is_some_and(|evidence| !evidence.cures.is_empty());
        let broad = self.in_pass(pass, &self.symptom.to_string());
        let narrow = if is_cured && !self.symptom.is_located { self.in_pass(pass, "") } else { broad.clone() };
        let all =
            self.symptom.is_located.then(|| format!("{broad} ")).into_iter().chain([narrow + " " + &self.triggers()]);
        all.map(|what| id_of(&self.target, self.kind, &what)).collect()
    }

    /// The number of instructions in its smallest module.
    pub fn size(&self) -> usize {
        self.instructions.reduced.unwrap_or(self.instructions.variant)
    }

    /// The file that holds that module.
    pub(crate) fn smallest_file(&self) -> &'static str {
        if self.instructions.reduced.is_some() { "reduced.spv" } else { "variant.spv" }
    }

    pub(crate) fn time_limit(&self) -> Duration {
        duration(self.time_limit_seconds)
    }

    pub(crate) fn timeouts(&self) -> Timeouts {
        let timeouts = Timeouts::new(&self.definition, duration(self.usual_seconds));
        Timeouts { confirming: self.time_limit().max(timeouts.first), ..timeouts }
    }

    pub(crate) fn culprit(&self) -> Option<&str> {
        self.definition.part_at_fault(&self.options, self.stage)
    }

    /// All that are known to show it. There are none unless the target has such parts.
    pub(crate) fn passes(&self) -> BTreeSet<&str> {
        let others = self.evidence.iter().flat_map(|evidence| &evidence.other_passes);
        others.map(String::as_str).chain(self.culprit()).collect()
    }

    /// Whether it takes no more than the way in which most people run the target.
    pub(crate) fn shows_by_default(&self) -> bool {
        self.recipe.is_some() || self.culprit().is_none() || !self.definition.has_passes()
    }

    /// Whether a further stage has refused its input.
    pub(crate) fn is_refusal(&self) -> bool {
        self.blame.as_ref().is_some_and(|blame| blame.is_refusal)
    }

    /// What experiments on a driver have shown, in sentences.
    pub(crate) fn driver_evidence(&self) -> Vec<String> {
        let Some((evidence, driver)) = self.evidence.as_ref().zip(self.definition.driver_profile()) else {
            return Vec::new();
        };
        let curing = driver.switches.iter().filter(|switch| evidence.switches.contains(&switch.set));
        let curing = curing.map(|it| format!("It goes away with {}, which turns off {}.", it.set, it.turns_off));
        let chips = Vec::from_iter(evidence.other_chips.iter().filter_map(|it| Some(it.split_once('=')?.1)));
        let own = self.options.iter().map(|option| format!("It was found with {option}."));
        own.chain((!chips.is_empty()).then(|| format!("It shows on {} too.", chips.join(", "))))
            .chain(curing)
            .chain(driver.advice.clone())
            .collect()
    }

    pub(crate) fn symptom_in(&self, build: &str) -> Option<&Symptom> {
        self.builds.get(build)?.as_ref()
    }

    pub fn goes_by(&self, id: &str) -> bool {
        self.id == id || self.case == id || self.aliases.contains(id)
    }

    /// Takes the higher of each hunt's counts.
    pub(crate) fn catch_up(&mut self, counts: &BTreeMap<String, u64>) {
        for (hunt, &count) in counts {
            let ours = self.counts.entry(hunt.clone()).or_default();
            *ours = count.max(*ours);
        }
        self.count = self.counts.values().fold(0, |sum, &count| sum.saturating_add(count));
    }
}

/// A stored number may be anything.
fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.min(1e6)).unwrap_or_default()
}
