//! The independent judges of a test's result: the audit, the validators and the interpreter.

use std::io::Write;
use std::process::{Command, Stdio};

use interp::{Inputs, KnownUniform, Mode, Program, Run, Verdict};
use ir::TargetEnv;

use crate::Context;

pub(super) fn listing(cx: &Context) -> Vec<String> {
    let text = ir::text::disassemble(&cx.words()).expect("the module can be read back");
    text.lines().filter(|line| !line.starts_with(';')).map(tidy).collect()
}

fn tidy(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(super) fn validate(cx: &Context, env: TargetEnv) -> Result<(), String> {
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", &env.to_string(), "-"]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("spirv-val is not on PATH: run the tests with scripts/test");
    child.stdin.take().unwrap().write_all(&ir::binary::bytes(&cx.words())).unwrap();
    let output = child.wait_with_output().unwrap();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

#[track_caller]
pub(super) fn assert_valid(cx: &Context, env: TargetEnv) {
    let verified = || ir::verify::module(cx).map_err(|error| format!("only our verifier objects: {error}"));
    if let Err(fault) = validate(cx, env).and_then(|()| cx.audit()).and_then(|()| verified()) {
        panic!("{fault}\n{}", listing(cx).join("\n"));
    }
}

/// Strict runs of both modules on the same made-up inputs. There are none for a module that is no
/// runnable shader, or that needs a feature which the interpreter lacks.
#[track_caller]
fn run_both(before: &Context, after: &Context) -> Option<(Run, Run)> {
    let original = Program::new(&before.words()).ok()?;
    let known = before.facts.uniforms().iter().map(|uniform| KnownUniform {
        set: uniform.descriptor.descriptor_set,
        binding: uniform.descriptor.binding,
        path: uniform.descriptor.index.clone(),
        words: uniform.words.clone(),
    });
    let known: Vec<_> = known.collect();
    let variant = Program::new(&after.words()).expect("the variant can be decoded like its original");
    // The variant of a hazardous step may use more bindings.
    let inputs = Inputs::made_up(original.interface(), 0, &known)
        .and_then(|inputs| inputs.completed(variant.interface(), 0, &known));
    let inputs = inputs.expect("inputs can be made up");
    let expected = original.run(&inputs, Mode::Strict, 1_000_000).expect("the inputs fit");
    let actual = variant.run(&inputs, Mode::Strict, expected.fuel_for_variant()).expect("the inputs fit");
    (!matches!(expected.outcome, interp::Outcome::Unsupported(_))).then_some((expected, actual))
}

#[track_caller]
pub(super) fn assert_same_result(before: &Context, after: &Context) {
    let Some((expected, actual)) = run_both(before, after) else { return };
    assert!(expected.results().is_some(), "the test shader does not finish: {}", expected.outcome);
    let verdict = expected.judge(&actual);
    assert!(!matches!(verdict, Verdict::Differs(_)), "{verdict}\n{}", listing(after).join("\n"));
}

#[track_caller]
pub(super) fn assert_other_result(before: &Context, after: &Context) {
    let (expected, actual) = run_both(before, after).expect("the interpreter can run the test shader");
    let verdict = expected.judge(&actual);
    assert!(matches!(verdict, Verdict::Differs(_)), "the interpreter sees no danger: {verdict}");
}

#[track_caller]
pub(super) fn assert_diff(before: &Context, after: &Context, diff: &str) {
    let (old, actual) = (listing(before), listing(after));
    let (mut expected, mut copied) = (Vec::new(), 0);
    let lines: Vec<String> = diff.lines().map(tidy).filter(|line| !line.is_empty()).collect();
    for hunk in lines.split(|line| line == "...").filter(|hunk| !hunk.is_empty()) {
        let side = |without: char| {
            hunk.iter()
                .filter(|line| !line.starts_with(without))
                .map(|line| tidy(line.trim_start_matches(['+', '-'])))
                .collect()
        };
        let (from, to): (Vec<String>, Vec<String>) = (side('+'), side('-'));
        let is_place = |&at: &usize| {
            if from.is_empty() { old[at].contains("= OpFunction ") } else { old[at..].starts_with(&from) }
        };
        let at = (copied..old.len()).find(is_place).unwrap_or_else(|| panic!("the module has no\n{}", from.join("\n")));
        expected.extend_from_slice(&old[copied..at]);
        expected.extend(to);
        copied = at + from.len();
    }
    expected.extend_from_slice(&old[copied..]);
    if expected != actual {
        let (old, actual) = (old.join("\n") + "\n", actual.join("\n") + "\n");
        panic!("the effect differs; it was\n{}", similar::TextDiff::from_lines(&old, &actual).unified_diff());
    }
}
