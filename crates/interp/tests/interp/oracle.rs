//! The judge of compilers: what it must not pass, and whom it must not accuse.

use crate::harness::*;
use pipeline::TestCase;
use serde_json::json;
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
fn assert_differs(verdict: Verdict) {
    assert!(matches!(verdict, Verdict::Differs(_)), "{verdict}");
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
    assert_differs(judge(&idle, &compute("", "w[3] = 1;")));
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
    assert_differs(judge(&precise, &regrouped));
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
fn other_languages_are_not_blamed_for_volatile_accesses() {
    let [plain, volatile] = ["", "Volatile"].map(|mask| assembly("", "", &format!("OpCopyMemory %w2 %w3 {mask}")));
    assert!(matches!(judge(&volatile, &plain), Verdict::Differs(Difference::Volatile { .. })));
    assert_allowed(judge_through(Language::Glsl, &volatile, &plain));
    assert_allowed(judge_through(Language::Wgsl, &volatile, &plain));
}

#[test]
fn a_pointer_out_of_bounds_accuses_a_compiler_only_if_it_is_used() {
    let declarations = "%List = OpTypeArray %uint %one\n%to_list = OpTypePointer Private %List
        %to_word = OpTypePointer Private %uint\n%list = OpVariable %to_list Private";
    let module = |code: &str| assembly("", declarations, &format!("{code}\nOpStore %w0 %one"));
    let past = "%past = OpAccessChain %to_word %list %one";
    assert_allowed(judge(&module(""), &module(past)));
    assert_differs(judge(&module(""), &module(&format!("{past}\nOpStore %w1 %one"))));
    let verdict = judge(&module(""), &module(&format!("{past}\nOpStore %past %one")));
    assert!(matches!(verdict, Verdict::Differs(Difference::UndefinedBehaviour(f)) if f.cause == Cause::OutOfBounds));

    let wild = "%any = OpUndef %uint\n%wild = OpAccessChain %to_word %list %any";
    assert_allowed(judge(&module(""), &module(wild)));
    let verdict = judge(&module(""), &module(&format!("{wild}\nOpStore %wild %one")));
    assert!(
        matches!(verdict, Verdict::Differs(Difference::UndefinedBehaviour(f)) if f.cause == Cause::UndefinedAddress)
    );
}

#[test]
fn a_literal_index_past_a_specialised_length_is_undefined_behaviour() {
    let module = |code: &str| {
        let declarations = "%length = OpSpecConstant %uint 2\n%List = OpTypeArray %uint %length";
        unchecked("", declarations, &format!("%list = OpUndef %List\n{code}\nOpStore %w0 %one"))
    };
    for code in ["%x = OpCompositeExtract %uint %list 7", "%x = OpCompositeInsert %List %a %list 7"] {
        let verdict = judge(&module(""), &module(code));
        assert!(matches!(verdict, Verdict::Differs(Difference::UndefinedBehaviour(_))), "{verdict}");
        assert_allowed(judge(&module(""), &module(&code.replace('7', "1"))));
    }
}

#[test]
fn a_relaxed_operation_may_cut_its_operands_before_it_works() {
    let near = floats(&[2049.0, 2048.0, 0.0]);
    for (code, op, words) in [
        ("w[2] = BITS(F(0) - F(1));", "OpFSub", &near[..]),
        ("w[2] = uint(F(0) > F(1));", "OpFOrdGreaterThan", &near),
        ("w[2] = w[0] >> 16;", "OpShiftRightLogical", &[0x12_0000, 0, 0]),
    ] {
        let original = compute("", code).buffer(words);
        assert_opened(judge(&original, &original.relaxing(op)), Latitude::RelaxedPrecision);
    }
}

#[test]
fn a_relaxed_member_leaves_its_neighbours_whole() {
    let direct = compute("", "w[2] = w[0]; w[3] = w[1];").buffer(&[1023.1f32.to_bits(), 70_000, 0, 0]);
    let through = |member: &str| {
        let body =
            format!("S s; s.low = F(0); s.high = F(0); s.n = w[1]; S t = s; w[2] = BITS(t.{member}); w[3] = t.n;");
        compute("struct S { mediump float low; highp float high; highp uint n; };", &body)
    };
    assert_allowed(judge(&direct, &through("high")));
    assert_opened(judge(&direct, &through("low")), Latitude::RelaxedPrecision);
}

#[test]
fn an_image_stays_relaxed_in_a_function_that_takes_it() {
    let declarations = "layout(binding = 1) uniform mediump usampler2D t;
        uint get(highp usampler2D s) { return texelFetch(s, ivec2(0), 0).x; }";
    let (called, inlined) =
        (compute(declarations, "w[0] = get(t);"), compute(declarations, "w[0] = texelFetch(t, ivec2(0), 0).x;"));
    let image = json!([{"set": 0, "binding": 1, "size": [1, 1, 1], "words": [70_000, 0, 0, 0]}]);
    assert_cannot_tell(judge(&called.given("images", image), &inlined));
}

#[test]
fn a_block_with_another_layout_differs_though_it_outgrows_its_buffer() {
    let [packed, padded] = ["std430", "std140"].map(|layout| {
        compute(&format!("layout(binding = 1, {layout}) buffer B {{ uint a[4], o; }};"), "o = a[1] + a[3];")
    });
    let buffers = json!([{"set": 0, "binding": 1, "words": [1, 2, 3, 4, 0]}]);
    assert_differs(judge(&packed.given("buffers", buffers), &padded));
}

#[test]
fn a_module_must_be_right_for_every_subgroup_size() {
    let original = workgroup(16, "", "atomicAdd(w[0], 1);");
    let summed =
        |amount: &str| workgroup(16, "", &format!("uint n = {amount}; if (subgroupElect()) atomicAdd(w[0], n);"));
    let verdict = judge(&original, &summed("gl_SubgroupSize"));
    assert!(matches!(verdict, Verdict::Differs(Difference::Opened { by: Latitude::Subgroups(_), .. })), "{verdict}");
    let verdict = judge(&original, &summed("subgroupAdd(1)"));
    assert!(!matches!(verdict, Verdict::Differs(_)), "{verdict}");
}

#[test]
fn a_stage_output_that_is_dropped_differs_though_it_was_zero() {
    assert_differs(judge(&fragment("", "colour = vec4(1); gl_FragDepth = 0;"), &fragment("", "colour = vec4(1);")));
    let written = vertex("layout(location = 1) out float o;", "gl_Position = vec4(1); o = 0;");
    assert_differs(judge(&written, &vertex("", "gl_Position = vec4(1);")));
}

#[test]
fn narrow_results_are_still_compared() {
    let stored = |value| {
        compute(
            "layout(binding = 1, rgba8_snorm) uniform image2D t;",
            &format!("imageStore(t, ivec2(0), vec4({value}));"),
        )
    };
    assert_allowed(judge(&stored("-1"), &stored("-2")));
    assert_differs(judge(&stored("-1"), &stored("0.5")));
    let [third, hundredfold] = ["/ 3.0hf", "* 100.0hf"]
        .map(|rest| compute("layout(binding = 1) buffer H { f16vec2 x, r; };", &format!("r = x {rest};")));
    assert_allowed(judge(&third, &third));
    assert_differs(judge(&third, &hundredfold));
}

#[test]
fn a_compare_exchange_does_not_commute_with_an_exchange() {
    let body = "if (ID == 1) atomicExchange(w[0], 5); else { atomicCompSwap(w[0], 5, 9); atomicCompSwap(w[0], 0, 5); }";
    assert!(!workgroup(2, "", body).allowed()[0].is_known());
}

#[test]
fn only_a_hasty_judge_takes_a_far_slower_module_for_endless() {
    let oracle = oracle(&compute("", "w[1] = 0;").buffer(&[100_000, 7]));
    let counting = |turns| compute("", &format!("uint i = {turns}; while (i > 0) i--; w[1] = i;")).words;
    let hasty = |words: &[u32]| oracle.judge_hastily(words, Language::SpirV).unwrap().verdict;
    assert!(!hasty(&counting("w[1]")).differs());
    assert!(matches!(hasty(&counting("w[0]")), Verdict::Differs(Difference::OutOfFuel { .. })));
    assert!(matches!(oracle.judge(&counting("w[0]"), Language::SpirV).unwrap().verdict, Verdict::Allowed { .. }));
}
