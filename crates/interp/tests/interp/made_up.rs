//! The inputs that are made up for a shader, and the bugs that they must show.

use crate::harness::*;
use pipeline::{Inputs, KnownUniform};
use spirv_morph_interp::{Language, OracleSet, Program, Verdict};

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

/// `shader` makes a shader of an expression. The right one must pass, and each of the others must be caught.
#[track_caller]
fn assert_shown(shader: impl Fn(&str) -> Shader, right: &str, wrongs: &[&str]) {
    let program = Program::new(&shader(right).words).unwrap();
    let oracles = OracleSet::new(&program, &Inputs::default(), 0, &[], FUEL).unwrap().unwrap();
    let judge = |code| {
        let words = shader(code).words;
        oracles.judge(|oracle| oracle.judge(&words, Language::SpirV).map(|judgement| judgement.verdict)).unwrap()
    };
    assert!(matches!(judge(right), Verdict::Allowed { .. }), "{right}: {}", judge(right));
    for wrong in wrongs {
        assert!(matches!(judge(wrong), Verdict::Differs(_)), "{right} as {wrong}: {}", judge(wrong));
    }
}

#[test]
fn a_dropped_byte_or_sign_shows_wherever_the_integer_comes_from() {
    for (declaration, value) in [
        ("layout(binding = 1) buffer B { int other, b; };", "b"),
        ("layout(binding = 1) uniform U { int u; };", "u"),
        ("layout(push_constant) uniform P { int p; };", "p"),
        ("layout(binding = 1, r32i) uniform iimage2D t;", "imageLoad(t, ivec2(0)).x"),
        ("layout(location = 0) flat in int v;", "v"),
    ] {
        let shader = |result: &str| {
            // One word is a count, beside the data.
            let body = format!(
                "int x = {value}; second = 0; for (uint i = 0; i < w[0]; i++) second += {result}; colour = vec4(0);"
            );
            fragment(&format!("{declaration} layout(location = 1) out int second;"), &body)
        };
        assert_shown(shader, "x >> 1", &["(x & 0xFFFFFF) >> 1", "int(uint(x) >> 1)"]);
    }
}

#[test]
fn small_values_still_show_a_wrong_comparison() {
    let declarations = "layout(binding = 1) buffer B { int a[16], b[16], o[16]; };";
    let shader = |test: &str| workgroup(16, declarations, &format!("o[ID] = int({test});"));
    assert_shown(shader, "a[ID] < b[ID]", &["a[ID] <= b[ID]", "uint(a[ID]) < uint(b[ID])"]);
    assert_shown(shader, "a[ID] == b[ID]", &["false"]);
}

#[test]
fn floats_show_lost_precision_and_a_lost_sign() {
    let shader = |ty: &'static str| {
        move |code: &str| {
            compute(&format!("layout(binding = 1) buffer B {{ {ty} a, b, o; }};"), &format!("o = {code};"))
        }
    };
    assert_shown(shader("double"), "a + b", &["double(float(a) + float(b))"]);
    assert_shown(shader("float"), "a * b", &["float(float16_t(a) * float16_t(b))"]);
    let each = |code: &str| workgroup(4, "layout(binding = 1) buffer B { float a[4]; };", &format!("a[ID] = {code};"));
    assert_shown(each, "abs(a[ID])", &["a[ID]", "-a[ID]"]);
}
