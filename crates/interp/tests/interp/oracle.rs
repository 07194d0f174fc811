//! The judge of compilers: what it must not pass, and whom it must not accuse.

use crate::harness::*;
use pipeline::{Inputs, KnownUniform, TestCase};
use spirv_morph_interp::{Cause, Difference, Language, Latitude, Oracle, Program, Verdict};

fn oracle(shader: &Shader) -> Oracle {
    let program = Program::new(&shader.words).unwrap();
    Oracle::new(TestCase::new(program.stage().clone(), shader.inputs(&program)).unwrap(), FUEL).unwrap()
}

fn judge_through(language: Language, original: &Shader, compiled: &Shader) -> Verdict {
    oracle(original).judge(&compiled.words, language).unwrap().verdict
}

fn judge(original: &Shader, compiled: &Shader) -> Verdict {
    judge_through(Language::SpirV, original, compiled)
}

#[track_caller]
fn assert_allowed(verdict: Verdict) {
    assert!(matches!(verdict, Verdict::Allowed { .. }), "{verdict}");
}

#[track_caller]
fn assert_opened(verdict: Verdict, latitude: Latitude) {
    assert!(matches!(verdict, Verdict::Differs(Difference::Opened { by, .. }) if by == latitude), "{verdict}");
}

#[track_caller]
fn assert_cannot_tell(verdict: Verdict) {
    assert!(matches!(verdict, Verdict::NothingComparable(_)), "{verdict}");
}

#[test]
fn words_that_are_never_written_are_checked_but_not_counted() {
    let (idle, unknown) = (compute("", ""), compute("", "w[0] = BITS(sin(F(0) + 100));"));
    assert_cannot_tell(judge(&idle, &idle));
    assert_cannot_tell(judge(&unknown, &unknown));
    assert!(matches!(judge(&idle, &compute("", "w[3] = 1;")), Verdict::Differs(_)));
    let rewritten = compute("", "w[1] = w[1];");
    assert_eq!(judge(&rewritten, &rewritten), Verdict::Allowed { compared: 1, skipped: 0 });
    let half = fragment("", "if (gl_FragCoord.x < 1) discard; colour = vec4(1);");
    assert_eq!(judge(&half, &half), Verdict::Allowed { compared: 2, skipped: 0 });
}

#[test]
fn a_malformed_module_is_wrong_though_spirv_val_takes_it() {
    let built = |parts: &str| {
        let declarations = "%n = OpSpecConstant %uint 1\n%length = OpSpecConstantOp %uint IAdd %n %n\n%List = OpTypeArray %uint %length";
        assembly("", declarations, &format!("%list = OpCompositeConstruct %List {parts}\nOpStore %w0 %one"))
    };
    let verdict = judge(&built("%a %b"), &built("%a"));
    assert!(matches!(verdict, Verdict::Differs(Difference::Malformed(_))), "{verdict}");
    let (whole, cut) = (built("%a %b"), built("%a %b").words.len() - 1);
    let verdict = oracle(&whole).judge(&whole.words[..cut], Language::SpirV).unwrap().verdict;
    assert!(matches!(verdict, Verdict::Differs(Difference::Malformed(_))), "{verdict}");
}

#[test]
fn what_is_newer_than_the_tables_is_neither_malformed_nor_passed() {
    let plain = assembly("", "", "OpStore %w0 %one");
    for (decorations, body) in [("OpDecorate %a !60000", "OpStore %w0 %one"), ("", "OpStore %w0 %one !0x40000000")] {
        assert_cannot_tell(judge(&plain, &unchecked(decorations, "", body)));
    }
}

#[test]
fn losing_no_contraction_is_wrong_where_the_language_can_say_it() {
    let sum = |qualifier| compute("", &format!("{qualifier} float x = F(0) - F(1) + F(2); w[3] = BITS(x);"));
    let (precise, free) = (sum("precise").buffer(&floats(&[1e9, 1e9, 1.0, 0.0])), sum(""));
    assert_eq!(precise.allowed()[3], exact(&floats(&[1.0]))[0]);
    assert_allowed(judge(&precise, &precise));
    assert_opened(judge(&precise, &free), Latitude::NoContraction);
    assert_opened(judge_through(Language::Glsl, &precise, &free), Latitude::NoContraction);
    assert_allowed(judge_through(Language::Wgsl, &precise, &free));
    let regrouped = compute("", "w[3] = BITS(F(0) + F(2) - F(1));");
    assert!(matches!(judge(&precise, &regrouped), Verdict::Differs(_)));
    assert_allowed(judge_through(Language::Wgsl, &precise, &regrouped));
    // No order of these rounds, so the decoration fixes nothing.
    assert_allowed(judge(&precise.buffer(&floats(&[3.0, 2.0, 1.0, 0.0])), &free));
}

#[test]
fn a_default_without_fast_math_flags_fixes_the_order_too() {
    let sum = |flags: u32| {
        let body = "%x = OpBitcast %float %a\n%y = OpBitcast %float %b\n%d = OpFSub %float %x %x
            %s = OpFAdd %float %d %y\n%r = OpBitcast %uint %s\nOpStore %w2 %r";
        let mode = "OpExecutionModeId %main FPFastMathDefault %float %flags";
        unchecked(mode, &format!("%flags = OpConstant %uint {flags}"), body).buffer(&floats(&[1e9, 1.0, 0.0, 0.0]))
    };
    assert!(sum(0).allowed()[2].is_fixed() && !sum(0x20000).allowed()[2].is_fixed());
}

#[test]
fn gaining_relaxed_precision_is_wrong_where_sixteen_bits_would_show() {
    for (ty, code, large, small) in [
        ("float", "x = F(0); w[1] = BITS(x * 3);", 1023.1f32.to_bits(), 2f32.to_bits()),
        ("int", "x = I(0); w[1] = x * 3;", 40_000, 2),
        ("uint", "x = w[0]; w[1] = x / 3;", 70_000, 2),
    ] {
        let [full, relaxed] = ["highp", "mediump"].map(|precision| compute("", &format!("{precision} {ty} {code}")));
        assert_opened(judge(&full.buffer(&[large, 0]), &relaxed), Latitude::RelaxedPrecision);
        assert_allowed(judge(&full.buffer(&[small, 0]), &relaxed));
        for compiled in [&full, &relaxed] {
            let verdict = judge(&relaxed.buffer(&[large, 0]), compiled);
            assert!(!matches!(verdict, Verdict::Differs(_)), "{ty}: {verdict}");
        }
    }
}

#[test]
fn an_open_word_is_skipped_unless_a_driver_may_well_get_it_wrong() {
    let original = compute("", "w[0] = BITS(F(0) * 2); w[1] = 1;").buffer(&floats(&[3.0, 0.0]));
    let infinite = judge(&original, &compute("", "w[0] = BITS(F(0) / F(1)); w[1] = 1;"));
    assert!(matches!(infinite, Verdict::Differs(Difference::Words { .. })), "{infinite}");
    let open = compute("", "w[0] = BITS(F(0) * 2 + floor(abs(sin(F(0) + 100)))); w[1] = 1;");
    assert_eq!(judge(&original, &open), Verdict::Allowed { compared: 1, skipped: 1 });
}

#[test]
fn glsl_is_not_blamed_for_volatile_accesses() {
    let [plain, volatile] = ["", "Volatile"].map(|mask| assembly("", "", &format!("OpCopyMemory %w2 %w3 {mask}")));
    assert!(matches!(judge(&volatile, &plain), Verdict::Differs(Difference::Volatile { .. })));
    assert_allowed(judge_through(Language::Glsl, &volatile, &plain));
}

#[test]
fn a_pointer_out_of_bounds_accuses_a_compiler_only_if_it_is_used() {
    let declarations = "%List = OpTypeArray %uint %one\n%to_list = OpTypePointer Private %List
        %to_word = OpTypePointer Private %uint\n%list = OpVariable %to_list Private";
    let module = |code: &str| assembly("", declarations, &format!("{code}\nOpStore %w0 %one"));
    let past = "%past = OpAccessChain %to_word %list %one";
    assert_cannot_tell(judge(&module(""), &module(past)));
    let verdict = judge(&module(""), &module(&format!("{past}\nOpStore %past %one")));
    assert!(matches!(verdict, Verdict::Differs(Difference::UndefinedBehaviour(f)) if f.cause == Cause::OutOfBounds));
}

fn made_up(shader: &Shader, known: &[KnownUniform]) -> Inputs {
    let (inputs, run) = Program::new(&shader.words).unwrap().best_inputs(&Inputs::default(), 0, known, FUEL).unwrap();
    assert_eq!(run.results().unwrap().tally().unknown, 0);
    inputs
}

#[test]
fn made_up_integers_are_wide_but_for_indices_and_counts() {
    let shader = compute(
        "struct Item { uint index; int value; };
         layout(binding = 1) buffer Items { uint count; int16_t narrow; int dividend; Item items[16]; };
         layout(binding = 2) uniform Known { uint known, free; };",
        "for (uint i = 0; i < count; i++) w[i] = items[items[i].index].value;
         w[20] = narrow; w[21] = dividend % 7; w[22] = known + free;",
    );
    let inputs = made_up(&shader, &[KnownUniform { set: 0, binding: 2, path: vec![0], words: vec![5] }]);
    let [count, narrow, dividend, items @ ..] = &inputs.buffers[1].words[..] else { panic!() };
    assert!((1..=16).contains(count) && items[0] < 16, "{count} {items:?}");
    assert!(narrow >> 8 != 0 && *dividend as i32 >= 0, "{narrow} {dividend}");
    let values: Vec<i32> = items.iter().skip(1).step_by(2).map(|&value| value as i32).collect();
    assert!(values.iter().any(|&value| value < -1 << 24) && values.iter().any(|&value| value > 1 << 24));
    assert!(matches!(inputs.buffers[2].words[..], [5, free] if free > 1 << 24));
    let edges = [0x7F, 0x80, 0xFF, 0x7FFF, 0x8000, 0xFFFF, 0x7FFF_FFFF, 0x8000_0000, u32::MAX];
    assert!(edges.iter().filter(|edge| inputs.buffers[0].words.contains(edge)).count() >= 6);
}

#[test]
fn made_up_inputs_show_a_dropped_byte_or_sign_wherever_the_integer_comes_from() {
    let sources = [
        ("", "I(1)"),
        ("layout(push_constant) uniform P { int p; };", "p"),
        ("layout(binding = 1, r32i) uniform iimage2D t;", "imageLoad(t, ivec2(0)).x"),
        ("layout(location = 0) flat in int v;", "v"),
    ];
    for (declaration, value) in sources {
        let shader = |result: &str| {
            // One word is a count, beside the data.
            let body = format!(
                "int x = {value}; second = 0; for (uint i = 0; i < w[0]; i++) second += {result}; colour = vec4(0);"
            );
            fragment(&format!("{declaration} layout(location = 1) out int second;"), &body)
        };
        let (original, program) = (shader("x >> 1"), Program::new(&shader("x >> 1").words).unwrap());
        let (inputs, _) = program.best_inputs(&Inputs::default(), 0, &[], FUEL).unwrap();
        let oracle = Oracle::new(TestCase::new(program.stage().clone(), inputs).unwrap(), FUEL).unwrap();
        assert_allowed(oracle.judge(&original.words, Language::SpirV).unwrap().verdict);
        let wrongs = ["(x & 0xFFFFFF) >> 1", "int(uint(x) >> 1)"];
        for wrong in &wrongs[..if declaration.is_empty() { 1 } else { 2 }] {
            let verdict = oracle.judge(&shader(wrong).words, Language::SpirV).unwrap().verdict;
            assert!(matches!(verdict, Verdict::Differs(_)), "{value} as {wrong}: {verdict}");
        }
    }
}
