//! One bug of one target: its record, and the smallest case that shows it.

use std::collections::BTreeSet;
use std::sync::Arc;

use ir::TargetEnv;
use serde::{Deserialize, Serialize};
use transform::{Context, OnHazard, Step};

use crate::operations::Operations;
use crate::originals::Original;
use crate::target::{Target, Tool, spirv_opt};
use crate::verdict::{Failure, FailureKind};
use crate::{Validity, signature};

/// Of `finding.json` and `summary.json`.
pub const FORMAT_VERSION: u32 = 1;

/// In the signature of a wrong result.
pub(crate) const BEFORE_OPERATIONS: &str = ", in ";

/// The content of `finding.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub version: u32,
    /// The name of its folder. It depends only on the target's name, the kind and the signature.
    pub id: String,
    pub target: String,
    pub target_env: String,
    pub kind: FailureKind,
    pub signature: String,
    /// How many shaders and variants have shown it.
    pub count: u64,
    pub shader: String,
    /// The kinds of the steps that are left, in order.
    pub steps: Vec<String>,
    /// Those among them that the failure is put down to.
    pub key_kinds: Vec<String>,
    /// Whether the steps rest on `original.facts`, so that the variant is like the original only on its inputs.
    #[serde(default)]
    pub rests_on_facts: bool,
    /// For a wrong result, the opcodes that the compiler added and removed, if it changed next to nothing else.
    pub rewrite: Option<Vec<String>>,
    /// What its reduced module computes, or else what the steps of a wrong result bring in, if that is little.
    #[serde(default)]
    pub operations: Option<Operations>,
    /// Whether it is a wrong result that goes away when null constants are written as zeros.
    #[serde(default)]
    pub needs_nulls: bool,
    /// The ids that other cases of it had, before they were found to be the same bug.
    #[serde(default)]
    pub aliases: BTreeSet<String>,
    pub instructions: Sizes,
    pub progress: Progress,
    /// The version of the validator that accepted the variant, if there was one.
    pub validator: Option<String>,
    pub validator_program: Option<String>,
    pub confirmed_by_current_validator: bool,
    /// How long the hunt had run when it first showed.
    pub found_after_seconds: f64,
    /// The limit under which it showed.
    pub time_limit_seconds: f64,
    /// With `{in}` and `{out}` for the files.
    pub command: Vec<String>,
    pub options: Vec<String>,
    pub definition: Target,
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

impl Finding {
    /// The number of instructions in its smallest module.
    pub fn size(&self) -> usize {
        self.instructions.reduced.unwrap_or(self.instructions.variant)
    }

    /// The file that holds that module.
    pub fn smallest_file(&self) -> &'static str {
        if self.instructions.reduced.is_some() { "reduced.spv" } else { "variant.spv" }
    }

    pub(crate) fn culprit(&self) -> Option<&str> {
        culprit(&self.definition, &self.options)
    }

    /// Any kind of step may happen to use a null constant.
    pub(crate) fn blamed_kinds(&self) -> &[String] {
        if self.needs_nulls { &[] } else { &self.key_kinds }
    }

    pub(crate) fn goes_by(&self, id: &str) -> bool {
        self.id == id || self.aliases.contains(id)
    }

    pub(crate) fn is_better_than(&self, other: &Finding) -> bool {
        // A wrong result is the graver symptom of a bug that has several.
        let merit = |finding: &Finding| (finding.kind != FailureKind::WrongResult, finding.size(), finding.steps.len());
        merit(self) < merit(other)
    }
}

/// A failure with all that leads to it.
#[derive(Clone)]
pub(crate) struct Case {
    pub original: Arc<Original>,
    pub target: Arc<Target>,
    pub options: Vec<String>,
    pub env: TargetEnv,
    pub steps: Vec<Step>,
    pub variant: Vec<u32>,
    pub is_shrunk: bool,
    pub reduced: Option<Vec<u32>>,
    /// See [`Finding::needs_nulls`]. It is found out after reducing.
    pub needs_nulls: bool,
    /// Of the smallest module.
    pub failure: Failure,
    pub time: std::time::Duration,
}

impl Case {
    pub fn smallest(&self) -> &[u32] {
        self.reduced.as_deref().unwrap_or(&self.variant)
    }

    pub fn signature(&self) -> String {
        let operations = || self.operations().map_or(String::new(), |names| format!("{BEFORE_OPERATIONS}{names}"));
        let symptom = match self.failure.kind {
            FailureKind::WrongResult if self.steps.is_empty() => format!("the unchanged shader{}", operations()),
            FailureKind::WrongResult => signature::key_kinds(&self.steps).join(" + ") + &operations(),
            _ => self.failure.symptom.clone(),
        };
        culprit(&self.target, &self.options).map_or(symptom.clone(), |pass| format!("{pass}: {symptom}"))
    }

    pub fn id(&self) -> String {
        id_of(&self.target.name, self.failure.kind, &self.signature())
    }

    pub fn rewrite(&self) -> Option<Vec<String>> {
        let compiled = self.failure.compiled.as_deref().filter(|_| self.failure.kind == FailureKind::WrongResult)?;
        signature::small_rewrite(self.smallest(), compiled)
    }

    fn operations(&self) -> Option<Operations> {
        match &self.reduced {
            Some(reduced) => Operations::of(reduced).if_few(),
            None if self.failure.kind == FailureKind::WrongResult && self.is_shrunk => {
                Operations::added(&self.original.words, &self.variant).if_few()
            }
            None => None,
        }
    }

    fn rests_on_facts(&self) -> bool {
        let original = &self.original.shader.context;
        let mut without_facts = Context::new(original.module.clone(), original.env);
        transform::replay(&mut without_facts, &self.steps, OnHazard::Skip);
        without_facts.words() != self.variant
    }

    /// With a count of one, found at the start.
    pub fn record(&self, progress: Progress, validity: &Validity) -> Finding {
        Finding {
            version: FORMAT_VERSION,
            id: self.id(),
            target: self.target.name.clone(),
            target_env: self.env.to_string(),
            kind: self.failure.kind,
            signature: self.signature(),
            count: 1,
            shader: self.original.shader.path.to_string_lossy().into(),
            steps: self.steps.iter().map(|step| step.kind().name().into()).collect(),
            key_kinds: signature::key_kinds(&self.steps),
            rests_on_facts: self.rests_on_facts(),
            rewrite: self.rewrite(),
            operations: self.operations(),
            needs_nulls: self.needs_nulls,
            aliases: BTreeSet::new(),
            instructions: Sizes {
                original: instruction_count(&self.original.words),
                variant: instruction_count(&self.variant),
                reduced: self.reduced.as_deref().map(instruction_count),
            },
            progress,
            validator: validity.0.as_ref().map(|validator| validator.version.clone()),
            validator_program: validity.0.as_ref().map(|validator| {
                which::which(&validator.program).unwrap_or_else(|_| validator.program.clone()).to_string_lossy().into()
            }),
            confirmed_by_current_validator: validity.is_current(),
            found_after_seconds: 0.0,
            time_limit_seconds: self.time.as_secs_f64(),
            command: self.target.command_line(&self.options, self.env),
            options: self.options.clone(),
            definition: Target::clone(&self.target),
        }
    }
}

pub(crate) fn id_of(target: &str, kind: FailureKind, signature: &str) -> String {
    let program = target.split_whitespace().next().unwrap_or_default().rsplit(['/', '\\']).next();
    let is_plain = |letter: &char| letter.is_ascii_alphanumeric() || *letter == '-';
    let slug: String = program.unwrap_or_default().chars().filter(is_plain).take(24).collect();
    let slug = Some(slug.trim_matches('-')).filter(|slug| !slug.is_empty()).unwrap_or("command");
    // FNV-1a, which no release of a library can change.
    let text = format!("{target}\n{signature}");
    let hash =
        text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    format!("{slug}-{kind}-{:010x}", hash >> 24)
}

/// The pass at which a list of them first fails.
pub(crate) fn culprit<'a>(target: &Target, options: &'a [String]) -> Option<&'a str> {
    matches!(target.tool, Tool::SpirvOpt { .. }).then(|| spirv_opt::last_pass(options)).flatten()
}

fn instruction_count(words: &[u32]) -> usize {
    ir::binary::instructions(words).count()
}
