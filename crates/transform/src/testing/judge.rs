//! The independent judges of a test's result: the audit, the validators and the interpreter.

use std::io::Write;
use std::process::{Command, Stdio};

use interp::{Mode, Outcome, Program, Run, Verdict};
use ir::TargetEnv;
use pipeline::inputs::Buffer;
use pipeline::{Allowed, Inputs, KnownUniform, Place};

use super::BUFFER;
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
    assert_eq!(pipeline::miscounted_array(&cx.words()), None);
}

/// The first word of the prelude's buffer in each of a test's runs, so that branches on it go both ways.
const FIRST_WORDS: [u32; 3] = [0, 1, 5];
const FUEL: u64 = 10_000_000;

fn program(cx: &Context) -> Result<Program, String> {
    Program::new(&cx.words()).map_err(|error| error.to_string())
}

/// The prelude's buffer holds small numbers of our choosing, so no test depends on how inputs are made up.
fn inputs(cx: &Context, programs: &[&Program], first_word: u32) -> Inputs {
    let known = cx.facts.uniforms().iter().map(|uniform| KnownUniform {
        set: uniform.descriptor.descriptor_set,
        binding: uniform.descriptor.binding,
        path: uniform.descriptor.index.clone(),
        words: uniform.words.clone(),
    });
    let known: Vec<_> = known.collect();
    let words = (0..64).map(|index| (first_word + 3 * index) % 8).collect();
    let buffer = cx.is_global_variable(BUFFER).then_some(Buffer { set: 0, binding: 0, element: 0, words });
    let given = Inputs { buffers: buffer.into_iter().collect(), ..Inputs::default() };
    // The variant of a hazardous step may use more bindings.
    let complete = |inputs: Inputs, program: &&Program| inputs.completed(program.interface(), 0, &known);
    programs.iter().try_fold(given, complete).expect("inputs can be made up")
}

fn run(program: &Program, inputs: &Inputs) -> Run {
    program.run(inputs, Mode::Strict, FUEL).expect("the inputs fit")
}

/// Whether some output word is defined, and is not what it was before the run. Targets start as zeros.
fn writes_something(run: &Run, inputs: &Inputs) -> bool {
    run.results().into_iter().flat_map(|results| &results.allowed.words).any(|(&place, words)| {
        let before = match place {
            Place::Buffer(slot) => inputs.buffer(slot).map(|buffer| &buffer.words),
            Place::Image(slot) => inputs.image(slot).map(|image| &image.words),
            _ => None,
        };
        let is_new = |index: usize, word| word != before.map_or(0, |words| words[index]);
        words.iter().enumerate().any(|(index, word)| matches!(*word, Allowed::Exact(word) if is_new(index, word)))
    })
}

/// What the strict runs of the original say of the variant's, on each set of inputs. A shader that does not finish, or
/// leaves no trace, would allow anything, so it fails the test.
#[track_caller]
fn verdicts(before: &Context, after: &Context) -> [Verdict; FIRST_WORDS.len()] {
    let original = program(before).unwrap_or_else(|error| panic!("the test shader cannot run: {error}"));
    let variant = program(after).expect("the variant can be decoded like its original");
    let runs = FIRST_WORDS.map(|first_word| {
        let inputs = inputs(before, &[&original, &variant], first_word);
        (run(&original, &inputs), inputs)
    });
    for (expected, _) in &runs {
        assert!(expected.results().is_some(), "the test shader does not finish: {}", expected.outcome);
    }
    let leaves_trace = runs.iter().any(|(expected, inputs)| writes_something(expected, inputs));
    assert!(leaves_trace, "the test shader writes nothing\n{}", listing(before).join("\n"));
    runs.map(|(expected, inputs)| {
        expected.judge(&variant.run(&inputs, Mode::Strict, expected.fuel_for_variant()).expect("the inputs fit"))
    })
}

#[track_caller]
fn assert_verdicts(before: &Context, after: &Context, is_right: fn(&Verdict) -> bool) {
    let verdicts = verdicts(before, after);
    let differs = verdicts.iter().any(Verdict::differs);
    let shown = || verdicts.iter().map(|verdict| format!("{verdict}\n")).collect::<String>();
    // With some inputs the original may write nothing, which leaves nothing to compare.
    assert!(!differs && verdicts.iter().any(is_right), "{}{}", shown(), listing(after).join("\n"));
}

#[track_caller]
pub(super) fn assert_same_result(before: &Context, after: &Context) {
    assert_verdicts(before, after, |verdict| matches!(verdict, Verdict::Allowed { .. }));
}

/// The same, and every word is defined.
#[track_caller]
pub(super) fn assert_same_defined_result(before: &Context, after: &Context) {
    assert_verdicts(before, after, |verdict| matches!(verdict, Verdict::Allowed { skipped: 0, .. }));
}

#[track_caller]
pub(super) fn assert_other_result(before: &Context, after: &Context) {
    let verdicts = verdicts(before, after);
    let differs = verdicts.iter().any(Verdict::differs);
    assert!(differs, "the interpreter sees no danger: {}", verdicts[0]);
}

/// The interpreter turns the shader down, for a reason that holds these words.
#[track_caller]
pub(super) fn assert_cannot_run(cx: &Context, reason: &str) {
    let why = match program(cx).map(|program| run(&program, &inputs(cx, &[&program], FIRST_WORDS[0])).outcome) {
        Err(why) | Ok(Outcome::Unsupported(why)) => why,
        Ok(outcome) => panic!("the test shader can run, so its result must be checked: {outcome}"),
    };
    assert!(why.contains(reason), "the test shader cannot run, but not for {reason:?}: {why}");
}

/// The shader finishes. Gives its pixels, if it has any.
#[track_caller]
pub(crate) fn assert_finishes(cx: &Context) -> Vec<u32> {
    let program = program(cx).expect("the shader can be decoded");
    let run = run(&program, &inputs(cx, &[&program], FIRST_WORDS[0]));
    let results = run.results().unwrap_or_else(|| panic!("{}\n{}", run.outcome, listing(cx).join("\n")));
    results.outputs.words.get(&Place::Pixels).cloned().unwrap_or_default()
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
