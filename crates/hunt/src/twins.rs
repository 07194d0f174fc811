//! When two findings with different signatures are one bug.

use crate::FailureKind::{Crash, InvalidOutput, Rejected, WrongResult};
use crate::finding::culprit;
use crate::operations::Operations;
use crate::target::{Tool, spirv_opt};
use crate::{Finding, Progress};

/// A reduced module with more instructions than this says too little to tell its bug from another.
const TANGLED: usize = 100;

impl Finding {
    pub(crate) fn is_same_bug(&self, other: &Finding) -> bool {
        let pair = Pair([self, other]);
        let has_one_cause = || match [self.needs_nulls, other.needs_nulls] {
            [true, true] => self.may_share_code(&other.options),
            [false, false] => {
                pair.is_one_folding_rule()
                    || pair.is_one_bad_fold()
                    || pair.is_one_abort()
                    || pair.is_one_clash_of_names()
                    || pair.is_one_bad_rewrite()
                    || pair.is_one_refusal()
                    || pair.is_one_bad_switch()
                    || pair.is_one_wrong_result()
            }
            _ => false,
        };
        self.goes_by(&other.id) || other.goes_by(&self.id) || self.target == other.target && has_one_cause()
    }

    /// Whether its target, given these options instead, may go through the code that is at fault.
    pub(crate) fn may_share_code(&self, options: &[String]) -> bool {
        self.culprit() == culprit(&self.definition, options)
            || spirv_opt::folds(&self.options) && spirv_opt::folds(options)
    }
}

struct Pair<'a>([&'a Finding; 2]);

impl Pair<'_> {
    /// Several passes share the rules for folding, and the wrong value that one makes may or may not be valid.
    fn is_one_folding_rule(&self) -> bool {
        self.both(is_of_a_folding_pass)
            && (self.both(|finding| finding.kind == Crash)
                || self.both(|finding| matches!(finding.kind, InvalidOutput | WrongResult)))
            && self.computes_alike()
    }

    /// When a value is folded to one of another type, the validator names whichever instruction happens to use it.
    /// Arithmetic does that by dropping a change of sign, and moves by confusing two composite types.
    fn is_one_bad_fold(&self) -> bool {
        let [first, second] = self.messages();
        let computes = self.0.map(|finding| finding.operations.is_some());
        self.both(|finding| finding.kind == InvalidOutput && finding.instructions.reduced.is_some())
            && self.both(is_of_a_folding_pass)
            && computes[0] == computes[1]
            && ([first, second].into_iter().all(|message| message.is_some_and(is_about_a_mistyped_operand))
                || first == second && !computes[0])
    }

    /// The validator names the first thing that a pass has broken, and several passes share their helpers.
    fn is_one_bad_rewrite(&self) -> bool {
        let [first, second] = self.messages();
        self.both(|finding| finding.kind == InvalidOutput && finding.progress == Progress::Finished)
            && self.both(is_of_a_structural_pass)
            && (self.has_one_culprit() || first == second)
            && (self.shares_a_kind() || first == second && self.computes_alike())
    }

    /// Several passes can trip over one stale analysis. A bare signal says too little to go by.
    fn is_one_abort(&self) -> bool {
        let [first, second] = self.messages();
        self.both(|finding| finding.kind == Crash && finding.culprit().is_some())
            && first == second
            && first.is_some_and(|message| message.contains(": "))
            && self.computes_alike()
    }

    /// What `glslang` says of a name that GLSL already has depends on where it stands.
    fn is_one_clash_of_names(&self) -> bool {
        self.both(|finding| matches!(finding.definition.tool, Tool::SpirvCross { .. }) && finding.kind == InvalidOutput)
            && self.both(|finding| {
                finding.progress == Progress::Finished && finding.key_kinds.iter().any(|kind| kind == "set_name")
            })
    }

    /// naga validates what it has read, so one misreading can stop it with several errors.
    fn is_one_refusal(&self) -> bool {
        self.both(|finding| finding.definition.tool == Tool::Naga && matches!(finding.kind, Crash | Rejected))
            && match self.0.map(|finding| &finding.operations) {
                [Some(first), Some(second)] => first.is_like(second) && (first.is_expression() || self.shares_a_kind()),
                [None, None] => {
                    self.both(|finding| finding.instructions.reduced.is_some() && !finding.steps.is_empty())
                        && self.0[0].key_kinds == self.0[1].key_kinds
                }
                _ => false,
            }
    }

    /// Which rule of structure a misplaced case breaks depends on what lies around the switch.
    fn is_one_bad_switch(&self) -> bool {
        self.both(|finding| finding.definition.tool == Tool::Naga && finding.kind == InvalidOutput)
            && self.both(|finding| finding.operations.as_ref().is_some_and(Operations::has_switch))
    }

    /// Wrong results have no message to go by, so any sign of a common cause will do.
    fn is_one_wrong_result(&self) -> bool {
        let [first, second] = self.0;
        let has_same_steps = (self.shares_a_kind() || self.both(|finding| finding.steps.is_empty()))
            && self.both(|finding| finding.progress == Progress::Finished);
        let may_overlap = first.operations.as_ref().zip(second.operations.as_ref()).is_none_or(|(a, b)| a.overlaps(b));
        // A pass that folds nothing is not likely to care what is computed.
        let is_structural = self.both(is_of_a_structural_pass);
        let is_tangled = self.both(|finding| finding.instructions.reduced.is_some())
            && self.0.iter().any(|finding| finding.instructions.reduced > Some(TANGLED));
        let has_same_rewrite = first.rewrite.is_some() && first.rewrite == second.rewrite;
        self.both(|finding| finding.kind == WrongResult)
            && self.has_one_culprit()
            && (self.computes_alike()
                || self.has_one_switch_shape()
                || has_same_rewrite
                || has_same_steps && (may_overlap || is_structural)
                || is_structural && is_tangled)
    }

    fn both(&self, holds: impl Fn(&Finding) -> bool) -> bool {
        self.0.into_iter().all(holds)
    }

    /// Their signatures, without the passes at fault.
    fn messages(&self) -> [Option<&str>; 2] {
        self.0.map(|finding| finding.signature.split_once(": ").map(|(_, message)| message))
    }

    fn has_one_culprit(&self) -> bool {
        self.0[0].culprit() == self.0[1].culprit()
    }

    fn computes_alike(&self) -> bool {
        matches!(self.0.map(|finding| &finding.operations), [Some(first), Some(second)] if first.is_like(second))
    }

    /// What else such a module computes only picks the case, or counts the turns.
    fn has_one_switch_shape(&self) -> bool {
        matches!(self.0.map(|finding| &finding.operations), [Some(first), Some(second)] if first.switches_like(second))
    }

    fn shares_a_kind(&self) -> bool {
        self.0[0].key_kinds.iter().any(|kind| self.0[1].key_kinds.contains(kind))
    }
}

fn is_of_a_folding_pass(finding: &Finding) -> bool {
    finding.culprit().is_some() && spirv_opt::folds(&finding.options)
}

fn is_of_a_structural_pass(finding: &Finding) -> bool {
    finding.culprit().is_some() && !spirv_opt::folds(&finding.options)
}

/// A constant whose own parts are mistyped is another matter.
fn is_about_a_mistyped_operand(message: &str) -> bool {
    let says = |words: &str| message.to_lowercase().contains(words);
    says("type") && ["match", "same", "expected"].into_iter().any(says) && !says("constant")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::{FailureKind, Finding, Known};

    use super::*;

    fn finding(kind: FailureKind, pass: &str, key_kind: &str, operations: &[&str]) -> Finding {
        let signature = format!("{pass}: {key_kind}, in {}", operations.join(" + "));
        let record = json!({
            "version": 1, "id": crate::finding::id_of("opt", kind, &signature), "target": "opt",
            "target_env": "vulkan1.1", "kind": kind, "signature": signature, "count": 1, "shader": "a.spv",
            "steps": [key_kind], "key_kinds": [key_kind], "operations": operations,
            "instructions": {"original": 9, "variant": 9}, "progress": "finished",
            "confirmed_by_current_validator": true, "found_after_seconds": 0, "time_limit_seconds": 1,
            "command": [], "options": [format!("--{pass}")],
            "definition": {
                "name": "opt", "tool": {"type": "spirv-opt", "program": "spirv-opt", "passes": {}}, "version": "",
                "memory_mb": 1, "env": {}, "unsupported": [],
            },
        });
        serde_json::from_value(record).unwrap()
    }

    #[test]
    fn a_folding_rule_is_one_bug_whatever_feeds_it_and_whatever_it_leads_to() {
        let first = finding(WrongResult, "ccp", "load", &["UMin"]);
        assert!(first.is_same_bug(&finding(WrongResult, "simplify-instructions", "store", &["SMax", "OpIAdd"])));
        assert!(first.is_same_bug(&finding(InvalidOutput, "ccp", "store", &["UMin"])));
        assert!(!first.is_same_bug(&finding(Crash, "ccp", "store", &["UMin"])));
        assert!(!first.is_same_bug(&finding(WrongResult, "loop-unroll", "load", &["UMin"])));
        assert!(!first.is_same_bug(&Finding { target: "other".into(), id: "other".into(), ..first.clone() }));
    }

    #[test]
    fn a_switch_in_a_loop_is_one_bug_and_a_switch_alone_another() {
        let wrong = |kind, operations| finding(WrongResult, "merge-return", kind, operations);
        let first = wrong("load", &["OpLoopMerge", "OpSwitch"]);
        assert!(first.is_same_bug(&wrong("store", &["OpLoopMerge", "OpSLessThan", "OpSwitch"])));
        assert!(!first.is_same_bug(&wrong("store", &["OpSwitch"])));
    }

    #[test]
    fn null_constants_are_one_bug_in_any_operation() {
        let plain = finding(WrongResult, "ccp", "load", &["OpBitwiseOr"]);
        let null = |pass, name| Finding { needs_nulls: true, ..finding(WrongResult, pass, "store", &[name]) };
        assert!(null("ccp", "OpBitwiseOr").is_same_bug(&null("simplify-instructions", "OpLogicalNot")));
        assert!(!null("ccp", "OpBitwiseOr").is_same_bug(&plain));
        assert!(!null("ccp", "OpBitwiseOr").is_same_bug(&null("loop-unroll", "OpBitwiseOr")));
    }

    #[test]
    fn invalid_outputs_that_one_kind_of_step_leads_to_are_one_bug_in_one_pass_or_with_one_message() {
        let invalid = |pass: &str, message: &str, kind| Finding {
            signature: format!("{pass}: {message}"),
            id: format!("{pass} {message}"),
            ..finding(InvalidOutput, pass, kind, &[kind])
        };
        let first = invalid("loop-unroll", "bad phi", "load");
        assert!(first.is_same_bug(&invalid("loop-unroll", "bad use", "load")));
        assert!(first.is_same_bug(&invalid("loop-peeling", "bad phi", "load")));
        assert!(!first.is_same_bug(&invalid("loop-unroll", "bad use", "store")));
        assert!(!first.is_same_bug(&invalid("loop-peeling", "bad use", "load")));
    }

    fn reduced_to(instructions: usize, mut finding: Finding) -> Finding {
        finding.instructions.reduced = Some(instructions);
        finding
    }

    #[test]
    fn a_fold_to_another_type_is_one_bug_whatever_uses_the_value() {
        let invalid = |pass: &str, message: &str, operation: Option<&str>| {
            let mut invalid = reduced_to(20, finding(InvalidOutput, pass, "load", operation.as_slice()));
            invalid.operations = invalid.operations.filter(|_| operation.is_some());
            Finding { signature: format!("{pass}: {message}"), id: format!("{pass} {message}"), ..invalid }
        };
        let (store, select) = ("OpStore's type does not match", "Expected both objects to be of Result Type");
        let first = invalid("ccp", store, Some("OpIAdd"));
        assert!(first.is_same_bug(&invalid("ccp", select, Some("OpSNegate"))));
        assert!(!first.is_same_bug(&invalid("ccp", select, None)));
        assert!(!first.is_same_bug(&invalid("ccp", "OpConstantComposite's type does not match", Some("OpNot"))));
        assert!(!first.is_same_bug(&invalid("loop-unswitch", select, Some("OpSNegate"))));

        let moved = invalid("ccp", "bad operands", None);
        assert!(moved.is_same_bug(&invalid("simplify-instructions", "bad operands", None)));
        assert!(!moved.is_same_bug(&invalid("simplify-instructions", "bad literal", None)));
    }

    #[test]
    fn operations_do_not_tell_apart_the_wrong_results_of_a_pass_that_folds_nothing() {
        let wrong = |pass, kind, name, size| reduced_to(size, finding(WrongResult, pass, kind, &[name]));
        let are_one = |pass, kind, size| wrong(pass, "load", "UMin", 30).is_same_bug(&wrong(pass, kind, "OpNot", size));
        assert!(are_one("private-to-local", "load", 30) && !are_one("private-to-local", "store", 30));
        assert!(are_one("loop-fission", "store", 150) && !are_one("ccp", "store", 150));
    }

    #[test]
    fn invalid_outputs_of_naga_that_need_a_switch_are_one_bug() {
        let invalid = |operations| {
            let mut invalid = finding(InvalidOutput, "spv", "load", operations);
            invalid.definition.tool = Tool::Naga;
            invalid
        };
        let first = invalid(&["OpSwitch"]);
        assert!(first.is_same_bug(&invalid(&["OpLoopMerge", "OpSwitch"])));
        assert!(!first.is_same_bug(&invalid(&["OpLoopMerge"])));
    }

    #[test]
    fn crashes_in_two_passes_are_one_bug_only_with_a_message() {
        let crash = |pass, message| Finding {
            signature: format!("{pass}: {message}"),
            ..finding(Crash, pass, "load", &["OpLoopMerge"])
        };
        let are_one = |message| crash("loop-fission", message).is_same_bug(&crash("loop-peeling", message));
        assert!(are_one("SIGABRT: no such key") && !are_one("SIGSEGV"));
    }

    #[test]
    fn one_kind_of_step_may_show_two_bugs() {
        let [first, second] = ["UMin", "OpShiftLeftLogical"].map(|name| finding(WrongResult, "ccp", "load", &[name]));
        assert!(!first.is_same_bug(&second));
        assert!(first.is_same_bug(&Finding { operations: None, ..second }));
    }

    #[test]
    fn a_finding_is_known_by_its_earlier_ids_and_without_its_operations() {
        let aliases = ["opt-earlier".into()].into();
        let found = Finding { aliases, ..finding(WrongResult, "ccp", "load", &["UMin"]) };
        let lists = |line: &str| {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, line).unwrap();
            Known::read(file.path()).unwrap().lists(&found)
        };
        assert!(lists("opt-earlier  and a remark") && lists("ccp: load"));
        assert!(lists(&crate::finding::id_of("opt", WrongResult, "ccp: load")));
        assert!(!lists("ccp: load, in OpIAdd"));
    }
}
