//! What Vulkan leaves open. Each bound must admit another correct evaluation, and still rule out a wrong one.

use crate::harness::*;
use pipeline::Allowed;
use spirv_morph_interp::Mode;

/// What is known of an expression of `a`, `b` and `c`.
fn known(expression: &str, operands: [f32; 3]) -> Allowed {
    let body = format!("float a = F(0), b = F(1), c = F(2); w[0] = BITS({expression});");
    compute("", &body).buffer(&floats(&operands)).allowed()[0]
}

#[track_caller]
fn assert_bounded(allowed: Allowed, right: f32, wrong: f32) {
    assert!(allowed.admits(right.to_bits()) && !allowed.admits(wrong.to_bits()), "{allowed}");
}

#[test]
fn arithmetic_that_never_rounds_is_exact() {
    assert_eq!(known("a * b - c", [1.5, 2.25, 8.0]), Allowed::Exact((-4.625f32).to_bits()));
}

#[test]
fn operations_may_be_fused_reordered_and_distributed() {
    let (a, b) = (1.0f32 / 3.0, 3.0f32);
    assert_bounded(known("a * b - c", [a, b, 1.0]), a.mul_add(b, -1.0), 1e-5);
    assert_bounded(known("a - b + c", [1e8, 1e8, 1.0]), (1e8 + 1.0) - 1e8, 100.0);
    let (a, b, c) = (1000.1f32, 1000.0f32, 0.7f32);
    assert_bounded(known("(a - b) * c", [a, b, c]), a * c - b * c, 0.08);
}

#[test]
fn the_terms_of_a_formula_may_be_reordered_with_their_neighbours() {
    assert_bounded(known("step(a, b) + c", [2.0, 1.0, 0.001]), (1.0 + 0.001) - 1.0, 0.00101);
    assert_bounded(known("mod(a, b) + c", [1001.0, 10.0, 0.001]), (1001.0 + 0.001) - 1000.0, 1.01);
}

#[test]
fn functions_have_the_error_that_vulkan_allows() {
    assert_bounded(known("a / b", [6.0, 2.0, 0.0]), f32::from_bits(3f32.to_bits() - 2), 2.9999);
    assert_bounded(known("sin(a)", [0.0; 3]), 0.0004, 0.002);
    assert_eq!(known("sin(a)", [4.0; 3]), Allowed::Unknown);
    assert_bounded(known("round(a)", [2.5; 3]), 3.0, 4.0);
    assert_bounded(known("mod(a, b)", [6.0, 3.0, 0.0]), 3.0, 7.0);
}

#[test]
fn nans_infinities_denormals_and_the_sign_of_zero_need_not_survive_arithmetic() {
    assert_eq!(known("a * b", [f32::INFINITY, 1.0, 0.0]), Allowed::Unknown);
    assert_eq!(known("min(a, b)", [f32::NAN, 1.0, 0.0]), Allowed::Unknown);
    assert_eq!(known("a * b * c", [1e30, 1e30, 1e-30]), Allowed::Unknown);
    assert_bounded(known("a * b", [1e-40, 1e30, 0.0]), 0.0, 1e-5);
    assert_bounded(known("a * b", [0.0, -1.0, 0.0]), 0.0, 1e-30);
    assert_eq!(known("a", [1e-40; 3]), Allowed::Exact(1e-40f32.to_bits()));
}

#[test]
fn a_float_that_is_only_moved_keeps_its_bits_unless_vulkan_may_ignore_them() {
    let copied = |head: &str, value: f32| {
        let declarations = format!("layout(binding = 0) buffer Floats {{ float from, to; }};\n{head}");
        compute(&declarations, "to = from;").buffer(&floats(&[value, 0.0])).allowed()[1]
    };
    assert_eq!([0.0, 1e-40].map(|value| copied("", value))[..], exact(&floats(&[0.0, 1e-40])));
    assert_eq!([f32::NAN, f32::INFINITY].map(|value| copied("", value)), [Allowed::Unknown; 2]);
    assert_bounded(copied("", -0.0), 0.0, 1e-30);
    let preserving = "#extension GL_EXT_spirv_intrinsics : require
        spirv_execution_mode(capabilities = [4466], 4461, 32);";
    assert_eq!(copied(preserving, -0.0), Allowed::Exact(1 << 31));
    assert_eq!(known("a", [f32::NAN; 3]), Allowed::Unknown);
}

#[test]
fn factors_may_overflow_or_vanish_in_another_order() {
    assert_eq!(known("a * b * c", [1e30, 1e-30, 1e30]), Allowed::Unknown);
    let (small, large) = (2f32.powi(-100), 2f32.powi(100));
    assert_bounded(known("a * b * c", [small, large, small]), 0.0, 1e-20);
}

#[test]
fn what_cannot_be_negative_has_a_root() {
    let near_zero = "(a * b - c)";
    for root in ["abs(X)", "max(X, 0)", "clamp(X, 0, 1)", "length(vec2(X, 0))", "distance(a * b, c)", "abs(X) * abs(X)"]
    {
        let expression = format!("sqrt({}) < 0.1 ? 1.0 : 2.0", root.replace('X', near_zero));
        assert_eq!(known(&expression, [0.1, 3.0, 0.3]), Allowed::Exact(1f32.to_bits()), "{root}");
    }
    assert_eq!(known(&format!("sqrt({near_zero})"), [0.1, 3.0, 0.3]), Allowed::Unknown);
}

#[test]
fn doubles_are_correctly_rounded_at_their_own_width_and_otherwise_as_good_as_singles() {
    let known = |expression: &str| {
        compute("", &format!("double x = w[0]; w[0] = uint({expression});")).buffer(&[2_000_000_001]).allowed()[0]
    };
    assert_eq!(known("x"), Allowed::Exact(2_000_000_001));
    assert_eq!(known("floor((x * 1024 + 0.25) * 0.0009765625lf) + 1"), Allowed::Exact(2_000_000_002));
    assert!(known("x / 3").admits(666_666_624) && !known("x / 3").admits(666_000_000));
    // 2^53 + 1 is no double.
    assert!(known("9007199254740992.0lf + (x - 2000000000) - 9007199254740000.0lf").admits(994));
}

#[test]
fn a_conversion_in_a_specialisation_constant_may_round_either_way() {
    let converted = |value: &str| {
        let declarations =
            format!("%x = OpSpecConstant %float {value}\n%cut = OpSpecConstantOp %float QuantizeToF16 %x");
        assembly("", &declarations, "%r = OpBitcast %uint %cut\nOpStore %w0 %r").allowed()[0]
    };
    assert_eq!([converted("0.5"), converted("0.1")], [Allowed::Exact(0.5f32.to_bits()), Allowed::Unknown]);
}

#[test]
fn relaxed_precision_allows_sixteen_bits() {
    let shader =
        compute("", "mediump float x = F(0); w[0] = BITS(x); mediump int n = I(1), m = I(2); w[1] = n; w[2] = m;");
    let allowed = shader.buffer(&[0.1f32.to_bits(), 30_000, 40_000]).allowed();
    assert_bounded(allowed[0], 0.099_975_586, 0.101);
    assert_eq!(allowed[1..], [Allowed::Exact(30_000), Allowed::Unknown]);
}

#[test]
fn an_integer_from_an_inexact_float_has_a_range() {
    let shader = compute("", "w[0] = int(F(0) / F(1)) * 10 + 1;");
    assert_eq!(shader.buffer(&floats(&[6.0, 2.0])).allowed()[0], Allowed::Between { low: 21, high: 31 });
    assert_eq!(shader.buffer(&floats(&[7.0, 2.0])).allowed()[0], Allowed::Exact(31));
}

#[test]
fn a_branch_in_doubt_spoils_what_either_side_writes_and_no_more() {
    let shader = compute(
        "uint global = 1; void set(out uint x) { x = 2; } void nested() { global = 2; }",
        "uint taken = 1, other = 1, passed = 1, steps = 0, apart = 1;
         if (F(0) / 2 >= 3) taken = 2; else { other = 2; set(passed); nested(); }
         for (float x = F(0) / 2; x > 0; x--) steps++;
         apart++;
         w[0] = taken; w[1] = other; w[2] = passed; w[3] = global; w[4] = steps; w[5] = apart;",
    );
    let (clear, close) = (shader.buffer(&floats(&[7.0; 6])), shader.buffer(&floats(&[6.0; 6])));
    assert_eq!(clear.allowed(), exact(&[2, 1, 1, 1, 4, 2]));
    assert_eq!(close.allowed(), [&[Allowed::Unknown; 5][..], &exact(&[2])].concat());
    assert_eq!(close.words(), [2, 1, 1, 1, 3, 2]);
    assert!(
        close.run(Mode::Tracked).doubtful && !clear.run(Mode::Tracked).doubtful && !close.run(Mode::Strict).doubtful
    );
}

#[test]
fn a_store_or_a_return_in_doubt_spoils_the_buffer() {
    for body in ["if (F(0) / 2 < 3) w[1] = 1;", "if (F(0) / 2 >= 3) return; w[1] = 1;", "w[int(F(0) / 2)] = 1;"] {
        assert_eq!(compute("", body).buffer(&floats(&[6.0; 4])).allowed(), [Allowed::Unknown; 4], "{body}");
    }
}

#[test]
fn an_index_in_doubt_spoils_what_it_reads_and_the_array_that_it_writes() {
    let shader = compute(
        "",
        "int i = int(F(0) / 2); uint a[4] = {1, 2, 3, 4}; w[0] = a[i]; w[1] = a[2]; a[i] = 0; w[2] = a[2];",
    );
    assert_eq!(shader.buffer(&floats(&[6.0; 3])).allowed(), [Allowed::Unknown, Allowed::Exact(3), Allowed::Unknown]);
}

#[test]
fn a_choice_in_doubt_covers_both_values() {
    assert_bounded(known("mix(b, c, a / 2 < 3)", [6.0, 1.0, 2.0]), 2.0, 3.0);
}

#[test]
fn a_result_of_a_very_negative_exponent_may_be_zero() {
    let scaled = known("ldexp(a, int(b))", [1e30, -130.0, 0.0]);
    assert_bounded(scaled, 1e30 * 2f32.powi(-65) * 2f32.powi(-65), 1e-8);
    assert!(scaled.admits(0), "{scaled}");
}

#[test]
fn halves_and_doubles_keep_their_bounds_in_a_buffer() {
    let views =
        "layout(binding = 0) buffer Halves { float16_t h[]; }; layout(binding = 0) buffer Doubles { double d[]; };";
    let body = "float a = F(0), b = F(1);
        h[0] = float16_t(a / b); h[1] = float16_t(a) - float16_t(a); d[1] = double(a) / b - double(a) / b;";
    let allowed = compute(views, body).buffer(&floats(&[1.0, 3.0, 0.0, 0.0])).allowed();
    // A third is 0x3555 as a half, and the difference is either zero.
    assert_eq!(
        [0x3555, 0x8000_3556, 0x3655, 0x0001_3555].map(|word| allowed[0].admits(word)),
        [true, true, false, false]
    );
    let high = |value: f64| allowed[3].admits((value.to_bits() >> 32) as u32);
    assert_eq!([0.0, -1e-8, 1e-8, 0.5].map(high), [true, true, true, false]);
}

#[test]
fn a_wide_integer_that_a_float_holds_is_converted_exactly() {
    let converted = |low: u32| {
        compute("", "w[0] = BITS(float(pack64(uvec2(w[0], w[1]))));").buffer(&[low, 0xFF00_0000]).allowed()[0]
    };
    assert_eq!(converted(0), Allowed::Exact((0xFF00_0000_0000_0000u64 as f32).to_bits()));
    assert!(!converted(1).is_fixed());
}

#[test]
fn a_zero_that_is_packed_leaves_only_its_sign_open() {
    for pack in ["packHalf2x16(vec2(F(0) - F(0), F(0)))", "packFloat2x16(f16vec2(F(0) - F(0), F(0)))"] {
        let packed = compute("", &format!("w[0] = {pack};")).buffer(&floats(&[1.0])).allowed()[0];
        let admitted = [0x3C00_0000, 0x3C00_8000, 0x3C00_0001, 0x3C01_0000].map(|word| packed.admits(word));
        assert_eq!(admitted, [true, true, false, false], "{pack}: {packed}");
    }
}
