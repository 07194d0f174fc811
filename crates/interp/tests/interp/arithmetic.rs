//! The strict value of each operation. Operands come from the buffer, so that glslang folds nothing.

use crate::harness::*;
use pipeline::Allowed;
use std::f32::consts::{E, FRAC_PI_2, FRAC_PI_3, FRAC_PI_4, FRAC_PI_6, LN_2, PI};

/// Evaluates each expression into a word of its own. `n` is 1 and `x` is 1.0.
fn evaluate(wrapper: &str, expressions: impl Iterator<Item = &'static str>) -> Shader {
    let stores: Vec<_> = expressions.enumerate().map(|(at, text)| format!("w[{at}] = {wrapper}({text});")).collect();
    let body =
        format!("int n = I(0); uint u = n, spare, low; int whole, rest; float x = n, part;\n{}", stores.join("\n"));
    compute("", &body).buffer(&vec![1; stores.len()])
}

#[track_caller]
fn assert_integers(cases: &[(&'static str, i64)]) {
    let shader = evaluate("uint", cases.iter().map(|case| case.0));
    for ((text, expected), word) in cases.iter().zip(shader.words()) {
        assert_eq!(word, *expected as u32, "{text}");
    }
}

/// Tracking must also bound each result, to within a few hundredths.
#[track_caller]
fn assert_floats(cases: &[(&'static str, f32)]) {
    let shader = evaluate("BITS", cases.iter().map(|case| case.0));
    for (((text, expected), word), allowed) in cases.iter().zip(shader.words()).zip(shader.allowed()) {
        let (value, scale) = (f32::from_bits(word), expected.abs().max(1.0));
        assert!((value - expected).abs() <= 1e-6 * scale, "{text} is {value}");
        assert!(!allowed.admits((value + 0.02 * scale).to_bits()), "{text} may be {allowed}");
    }
}

#[test]
fn integers() {
    assert_integers(&[
        ("0xFFFFFFFFu + 3 * u", 2),
        ("n - 3", -2),
        ("-n * 0x10000 * 0x10001", -0x10000),
        ("-7 * n / 2", -3),
        ("-7 * u / 2", 0x7FFF_FFFC),
        ("7 * n % 4", 3),
        ("-u % 10", 5),
        ("-8 * n >> 1", -4),
        ("-8 * u >> 28", 15),
        ("3 * u << 31", 1 << 31),
        ("~u & 7 | 16 ^ 20 * u", 6),
        ("abs(-5 * n)", 5),
        ("sign(-5 * n)", -1),
        ("min(-n, 1)", -1),
        ("min(-u, 1u)", 1),
        ("max(-n, 1)", 1),
        ("max(-u, 1u)", -1),
        ("clamp(-n, 2, 4)", 2),
        ("clamp(-u, 2u, 4u)", 4),
    ]);
}

#[test]
fn comparisons() {
    assert_integers(&[
        ("-n < 1 && -n <= 1 && n > -1 && n >= -1", 1),
        ("-u > 1 && -u >= 1 && u < -1u && u <= -1u", 1),
        ("n < 1 || n > 1 || u < 1 || u > 1 || n != 1", 0),
        ("n <= 1 && n >= 1 && u <= 1 && u >= 1 && n == 1", 1),
        ("x < 2 && x <= 1 && x > 0 && x >= 1 && x == 1 && x != 2", 1),
        ("x < 1 || x > 1 || x != 1 || x <= 0 || x >= 2", 0),
        ("(x - x) / (x - x) != x", 1),
        ("(x - x) / (x - x) >= x", 0),
        ("isnan((x - x) / (x - x)) && isinf(x / (x - x)) && !isnan(x) && !isinf(x)", 1),
        ("any(equal(ivec2(n, 2), ivec2(1))) ^^ all(equal(ivec2(n, 2), ivec2(1)))", 1),
    ]);
}

#[test]
fn bits() {
    assert_integers(&[
        ("bitCount(0xF1 * u)", 5),
        ("bitfieldReverse(6 * u)", 0x6000_0000),
        ("findLSB(12 * u)", 2),
        ("findLSB(u - 1)", -1),
        ("findMSB(-u)", 31),
        ("findMSB(-5 * n)", 2),
        ("findMSB(-n)", -1),
        ("bitfieldExtract(0xABCD * u, 4, 8)", 0xBC),
        ("bitfieldExtract(0xABCD * n, 4, 8)", -0x44),
        ("bitfieldExtract(-n, 32, 0)", 0),
        ("bitfieldInsert(0xABCD * u, 0x112, 4, 8)", 0xA12D),
        ("bitfieldInsert(u, 7, 0, 32)", 7),
        ("(uaddCarry(-u, 3, spare), spare)", 1),
        ("(usubBorrow(u, 1, spare), spare)", 0),
        ("usubBorrow(u, 2, spare) + spare", 0),
        ("(umulExtended(-u, 6, spare, low), spare)", 5),
        ("(imulExtended(-n, 6, whole, rest), whole)", -1),
    ]);
}

#[test]
fn every_width() {
    assert_integers(&[
        ("uint8_t(200 * u) + uint8_t(100)", 44),
        ("int(int8_t(200 * n))", -56),
        ("int(int16_t(-9 * n) / int16_t(2))", -4),
        ("uint16_t(-n) >> uint16_t(12)", 15),
        ("uint64_t(-u) * uint64_t(-u) >> 32", -2),
        ("(int64_t(-n) << 40) / 0x100000000l", -256),
        ("pack32(u8vec4(u, 2, 3, 4))", 0x0403_0201),
        ("unpack16(0x20001 * u).y", 2),
        ("unpackUint2x32(packUint2x32(uvec2(-u, 5)) + 1).y", 6),
        ("float16BitsToUint16(float16_t(2048 * x) + float16_t(x))", 0x6800),
        ("unpackDouble2x32(double(x) / 3).x", 0x5555_5555),
        ("int(double(16777217 * n)) - int(float(16777217 * n))", 1),
    ]);
}

#[test]
fn packing() {
    assert_integers(&[
        ("packUnorm4x8(vec4(x, 0.2, -1, 2))", 0xFF00_33FF),
        ("packSnorm4x8(vec4(x, -1, -2, 0.25))", 0x2081_817F),
        ("packUnorm2x16(vec2(x, 0.2))", 0x3333_FFFF),
        ("packSnorm2x16(vec2(-x, 0.25))", 0x2000_8001),
        ("packHalf2x16(vec2(x, -2))", 0xC000_3C00),
        ("(frexp(12 * x, whole), whole)", 4),
    ]);
    assert_floats(&[
        ("unpackUnorm4x8(0x3300 * u).y", 0.2),
        ("unpackSnorm4x8(0x80 * u).x", -1.0),
        ("unpackUnorm2x16(0x3333 * u).x", 0.2),
        ("unpackSnorm2x16(0x7FFF0000 * u).y", 1.0),
        ("unpackHalf2x16(0xC0000000u * u).y", -2.0),
        ("frexp(12 * x, whole)", 0.75),
        ("ldexp(3 * x, -2)", 0.75),
        ("modf(-2.25 * x, part) * part", 0.5),
    ]);
}

#[test]
fn common_functions() {
    assert_floats(&[
        ("(x + 2 - 0.5) * 3 / -4", -1.875),
        ("mod(-x, 0.75)", 0.5),
        ("abs(-2 * x) * sign(-3 * x)", -2.0),
        ("floor(-1.5 * x)", -2.0),
        ("ceil(-1.5 * x)", -1.0),
        ("trunc(-1.75 * x)", -1.0),
        ("round(1.75 * x)", 2.0),
        ("roundEven(2.5 * x)", 2.0),
        ("fract(-1.25 * x)", 0.75),
        ("min(x, 2) - max(x, 3)", -2.0),
        ("clamp(x, 2, 3)", 2.0),
        ("mix(2, 6, x / 4)", 3.0),
        ("step(1, x) - step(2, x)", 1.0),
        ("smoothstep(0, 4, x)", 0.15625),
        ("fma(2 * x, 3, 4)", 10.0),
        ("float(-n) + float(-u) / 4294967296.0", 0.0),
    ]);
}

#[test]
fn transcendental_functions() {
    assert_floats(&[
        ("radians(180 * x)", PI),
        ("degrees(x)", 180.0 / PI),
        ("sin(radians(30 * x))", 0.5),
        ("cos(radians(120 * x))", -0.5),
        ("tan(radians(45 * x))", 1.0),
        ("asin(x / 2)", FRAC_PI_6),
        ("acos(x / 2)", FRAC_PI_3),
        ("atan(x)", FRAC_PI_4),
        ("atan(x, -x)", FRAC_PI_2 + FRAC_PI_4),
        ("sinh(log(2 * x))", 0.75),
        ("cosh(log(2 * x))", 1.25),
        ("tanh(log(2 * x))", 0.6),
        ("asinh(0.75 * x)", LN_2),
        ("acosh(1.25 * x)", LN_2),
        ("atanh(0.6 * x)", LN_2),
        ("exp(x)", E),
        ("exp2(3 * x)", 8.0),
        ("log2(8 * x)", 3.0),
        ("pow(4 * x, 1.5)", 8.0),
        ("sqrt(9 * x)", 3.0),
        ("inversesqrt(4 * x)", 0.5),
    ]);
}

#[test]
fn geometry_and_matrices() {
    assert_floats(&[
        ("dot(vec3(x, 2, 3), vec3(4, 5, 6))", 32.0),
        ("length(vec2(3 * x, 4))", 5.0),
        ("distance(vec2(x, 1), vec2(4, 5))", 5.0),
        ("normalize(vec2(3 * x, 4)).y", 0.8),
        ("dot(cross(vec3(x, 2, 3), vec3(4, 5, 7)), vec3(100, 10, 1))", -53.0),
        ("faceforward(vec2(x, 2), vec2(1, 0), vec2(1, 1)).y", -2.0),
        ("reflect(vec2(x, -2), vec2(0, 1)).y", 2.0),
        ("refract(vec2(0.3, -sqrt(0.91)), vec2(0, x), 2).y", -0.8),
        ("refract(vec2(0.6, -0.8), vec2(0, x), 2).x", 0.0),
        ("(mat2x3(x, 2, 3, 4, 5, 6) * vec2(1, 10)).z", 63.0),
        ("(vec3(1, 10, 100) * mat2x3(x, 2, 3, 4, 5, 6)).y", 654.0),
        ("(mat2(x, 2, 3, 4) * mat2(5, 6, 7, 8) * 2)[1][0]", 62.0),
        ("outerProduct(vec3(x, 2, 3), vec2(4, 5))[1][2]", 15.0),
        ("transpose(mat2x3(x, 2, 3, 4, 5, 6))[2][0]", 3.0),
        ("determinant(mat3(2 * x, 0, 1, 1, 3, 2, 1, 1, 4))", 18.0),
        ("inverse(mat2(x, 2, 3, 4))[1][0]", 1.5),
        ("inverse(mat4(2 * x, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 4, 6, 8, 1))[3][1]", -3.0),
    ]);
}

#[test]
fn instructions_that_glsl_lacks() {
    let declarations = "%pair = OpTypeVector %uint 2\n%ones = OpConstantComposite %pair %one %one";
    let body = "%x = OpBitcast %float %a
        %y = OpBitcast %float %b
        %rest = OpFRem %float %x %y
        %rest_bits = OpBitcast %uint %rest
        OpStore %w0 %rest_bits
        %coarse = OpQuantizeToF16 %float %y
        %coarse_bits = OpBitcast %uint %coarse
        OpStore %w1 %coarse_bits
        %index = OpLoad %uint %w2
        %changed = OpVectorInsertDynamic %pair %ones %three %index
        %swapped = OpVectorShuffle %pair %ones %changed 3 2
        %first = OpCompositeExtract %uint %swapped 0
        OpStore %w2 %first
        %second = OpVectorExtractDynamic %uint %swapped %index
        OpStore %w3 %second";
    let words = assembly("", declarations, body).buffer(&[(-5000f32).to_bits(), 4097f32.to_bits(), 1, 0]).words();
    assert_eq!(words, [(-903f32).to_bits(), 4096f32.to_bits(), 3, 1]);
}

#[test]
fn packed_dot_products_extend_and_saturate() {
    let body = "%unsigned = OpUDot %uint %a %b PackedVectorFormat4x8Bit
        %signed = OpSDot %uint %a %b PackedVectorFormat4x8Bit
        %mixed = OpSUDot %uint %a %b PackedVectorFormat4x8Bit
        %accumulator = OpLoad %uint %w3
        %full = OpSDotAccSat %uint %a %b %accumulator PackedVectorFormat4x8Bit
        OpStore %w0 %unsigned\nOpStore %w1 %signed\nOpStore %w2 %mixed\nOpStore %w3 %full";
    let words = unchecked("", "", body).buffer(&[0x02FF, 0x03FE, 0, 0x7FFF_FFFE]).words();
    assert_eq!(words, [255 * 254 + 6, 8, -248i32 as u32, 0x7FFF_FFFF]);
}

#[test]
fn a_saturating_dot_product_may_overflow_only_in_its_last_addition() {
    let body = "%pair = OpCompositeConstruct %Pair %a %b
        %unsigned = OpUDotAccSat %uint %pair %pair %one
        %signed = OpSDotAccSat %uint %pair %pair %one
        OpStore %w0 %unsigned\nOpStore %w1 %signed";
    let known = |a, b| {
        let allowed = unchecked("", "%Pair = OpTypeVector %uint 2", body).buffer(&[a, b, 0, 0]).allowed();
        [0, 1].map(|word| allowed[word].is_known())
    };
    assert_eq!([known(3, 4), known(40_000, 40_000), known(1 << 16, 0)], [[true, true], [true, false], [false, false]]);
}

#[test]
fn phis_change_all_at_once() {
    let body = "OpBranch %loop
        %loop = OpLabel
        %x = OpPhi %uint %a %entry %y %loop
        %y = OpPhi %uint %b %entry %x %loop
        %count = OpPhi %uint %one %entry %next %loop
        %next = OpIAdd %uint %count %one
        %again = OpULessThan %bool %count %two
        OpLoopMerge %end %loop None
        OpBranchConditional %again %loop %end
        %end = OpLabel
        OpStore %w0 %x\nOpStore %w1 %y\nOpStore %w2 %count";
    assert_eq!(assembly("", "", body).buffer(&[5, 6, 0, 0]).words(), [6, 5, 2, 0]);
}

#[test]
fn a_result_that_wraps_against_its_decoration_is_undefined_behaviour() {
    let samples = [0, 1, 2, 31, 0x4000_0000, 0x7FFF_FFFF, 0x8000_0000, 0xC000_0000, u32::MAX];
    for (decoration, signed) in [("NoSignedWrap", true), ("NoUnsignedWrap", false)] {
        let value = |word: u32| if signed { i128::from(word as i32) } else { word.into() };
        for op in ["IAdd", "ISub", "IMul", "ShiftLeftLogical"] {
            let body = format!("%r = Op{op} %uint %a %b\nOpStore %w2 %r");
            let shader = unchecked(&format!("OpDecorate %r {decoration}"), "", &body);
            for (a, b) in samples.into_iter().flat_map(|a| samples.map(|b| (a, b))) {
                let whole = match op {
                    "IAdd" => value(a) + value(b),
                    "ISub" => value(a) - value(b),
                    "IMul" => value(a) * value(b),
                    _ => value(a) << b.min(31),
                };
                let is_defined = value(whole as u32) == whole && (op != "ShiftLeftLogical" || b < 32);
                let shader = shader.buffer(&[a, b, 0, 0]);
                if is_defined {
                    assert_eq!(shader.allowed()[2], Allowed::Exact(whole as u32), "{decoration} {op} {a} {b}");
                } else {
                    assert_eq!(shader.cause(), spirv_morph_interp::Cause::Wrap, "{decoration} {op} {a} {b}");
                }
            }
        }
    }
}
