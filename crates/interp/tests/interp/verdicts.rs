//! Judging one run against another.

use crate::harness::*;
use pipeline::Allowed;
use spirv_morph_interp::{Cause, Difference, Mode, Program, Verdict};

fn judge(original: &Shader, variant: &Shader, mode: Mode) -> Verdict {
    let (run, program) = (original.run(mode), Program::new(&variant.words).unwrap());
    let inputs = original.inputs(&Program::new(&original.words).unwrap());
    run.judge(&program.run(&inputs, mode, run.fuel_for_variant()).unwrap())
}

fn judge_bodies(original: &str, variant: &str, words: &[u32], mode: Mode) -> Verdict {
    judge(&compute("", original).buffer(words), &compute("", variant), mode)
}

#[test]
fn a_wrong_word_is_shown_and_unknown_words_are_skipped() {
    let verdict = judge_bodies("uint u; w[0] = u; w[2] = 1;", "w[0] = 5; w[2] = 2;", &[0; 3], Mode::Tracked);
    let Verdict::Differs(Difference::Words { first, differing: 1, compared: 1, skipped: 1 }) = verdict else {
        panic!("{verdict}")
    };
    assert_eq!((first[0].index, first[0].expected, first[0].actual), (2, Allowed::Exact(1), Allowed::Exact(2)));
}

#[test]
fn an_output_may_become_defined_but_not_undefined() {
    let (undefined, defined) = (compute("", "uint u; w[0] = u; w[1] = 1;"), compute("", "w[0] = 0; w[1] = 1;"));
    for mode in MODES {
        assert_eq!(judge(&undefined, &defined, mode), Verdict::Allowed { compared: 1, skipped: 1 });
        assert!(matches!(judge(&defined, &undefined, mode), Verdict::Differs(Difference::Words { .. })));
    }
}

#[test]
fn only_strict_mode_minds_another_rounding() {
    let (left, right) = ("w[0] = BITS(F(0) + F(1) + F(2));", "w[0] = BITS(F(0) + (F(1) + F(2)));");
    let words = floats(&[1e8, -1e8, 1.0]);
    assert!(matches!(judge_bodies(left, right, &words, Mode::Strict), Verdict::Differs(_)));
    assert_eq!(judge_bodies(left, right, &words, Mode::Tracked), Verdict::Allowed { compared: 1, skipped: 0 });
}

#[test]
fn new_undefined_behaviour_or_an_endless_loop_differs() {
    let verdict = judge_bodies("", "w[0] = w[0] * (1 / w[0]);", &[0], Mode::Tracked);
    assert!(matches!(verdict, Verdict::Differs(Difference::UndefinedBehaviour(f)) if f.cause == Cause::DivisionByZero));
    let verdict = judge_bodies("", "while (true);", &[0], Mode::Tracked);
    assert!(matches!(verdict, Verdict::Differs(Difference::OutOfFuel { .. })), "{verdict}");
}

#[test]
fn nothing_accuses_unless_it_is_sure() {
    let cases = [
        ("uint x = 1 / (w[0] - w[0]);", "w[0] = 1;"),
        ("uint u; w[0] = u;", "w[0] = 1;"),
        ("", "if (F(0) / 2 >= 3) w[9] = 1;"),
        ("", "uint x = 1 / (3 - int(F(0) / 2));"),
    ];
    for (original, variant) in cases {
        let verdict = judge_bodies(original, variant, &floats(&[6.0]), Mode::Tracked);
        assert!(matches!(verdict, Verdict::NothingComparable(_)), "{variant}: {verdict}");
    }
}

#[test]
fn a_value_that_may_be_undefined_accuses_nobody() {
    // The original's divisor is only about zero. A compiler that folds it makes the result plainly undefined.
    for use_of_x in ["w[0] = BITS(step(x, 1));", "w[0] = 1 / (BITS(x) | 1);"] {
        let [original, variant] = ["F(0) - F(0)", "0"].map(|zero| format!("float x = mod(F(1), {zero}); {use_of_x}"));
        let verdict = judge_bodies(&original, &variant, &floats(&[0.1, 1.0]), Mode::Tracked);
        assert!(!matches!(verdict, Verdict::Differs(_)), "{use_of_x}: {verdict}");
    }
}

#[test]
fn volatile_accesses_keep_their_number_and_order() {
    let volatile = |body| compute("layout(binding = 0) volatile buffer V { uint x, y; };", body);
    let original = volatile("uint a = x; y = 0;");
    assert!(matches!(judge(&original, &original, Mode::Strict), Verdict::Allowed { .. }));
    for body in ["y = 0;", "y = 0; uint a = x;", "uint a = x, b = x; y = 0;", "uint a = w[0]; y = 0;"] {
        let verdict = judge(&original, &volatile(body), Mode::Strict);
        assert!(matches!(verdict, Verdict::Differs(Difference::Volatile { .. })), "{body}: {verdict}");
    }
}

#[test]
fn an_access_may_become_volatile_but_not_plain() {
    let [plain, volatile] = ["", "Volatile"].map(|mask| assembly("", "", &format!("OpCopyMemory %w2 %w3 {mask}")));
    assert!(matches!(judge(&plain, &volatile, Mode::Tracked), Verdict::Allowed { .. }));
    assert_eq!(
        judge(&volatile, &plain, Mode::Tracked),
        Verdict::Differs(Difference::Volatile { original: 2, variant: 0 })
    );
}

#[test]
fn a_pointer_to_volatile_memory_is_not_itself_volatile() {
    let declarations = "%cell = OpTypePointer Private %buffer_pointer\n%kept = OpVariable %cell Private";
    let [kept, dropped] = ["OpStore %kept %buffer\nOpStore %w0 %one", "OpStore %w0 %one"]
        .map(|body| assembly("OpMemberDecorate %Buffer 0 Volatile", declarations, body));
    assert!(matches!(judge(&kept, &dropped, Mode::Tracked), Verdict::Allowed { .. }));
}

#[test]
fn a_buffer_may_vanish_unless_it_was_written() {
    let (second, without) = ("layout(binding = 1) buffer Second { uint x; };", compute("", "w[0] = 0;"));
    assert!(matches!(judge(&compute(second, "w[0] = x * 0;"), &without, Mode::Tracked), Verdict::Allowed { .. }));
    assert!(matches!(judge(&compute(second, "x++;"), &without, Mode::Tracked), Verdict::Differs(_)));
}

#[test]
fn a_driver_is_held_to_the_bounds() {
    let run = compute("", "w[0] = BITS(F(0) / 3);").buffer(&floats(&[1.0])).run(Mode::Tracked);
    let off_by = |ulps: u32| run.judge_outputs(&[(BUFFER, vec![(1f32 / 3.0).to_bits() + ulps])].into_iter().collect());
    assert!(matches!((off_by(2), off_by(50)), (Verdict::Allowed { .. }, Verdict::Differs(_))));
}
