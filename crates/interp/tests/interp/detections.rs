//! Undefined behaviour, undefined values and fuel. Each shader also runs on inputs that make it clean.

use crate::harness::*;
use ir::{Id, Op};
use pipeline::Allowed;
use spirv_morph_interp::{Cause, Invocation, Mode, Outcome};

#[test]
fn an_index_must_be_inside_its_array_vector_or_buffer() {
    let shader = compute(
        "shared uint s[2]; layout(binding = 1) buffer Pair { uint x[2]; uint after; } pairs[2];",
        "uint a[2] = {1, 2}; uvec2 v = uvec2(3, 4); s[w[0]] = a[w[1]] + v[w[2]] + (v + v)[w[3]];
         pairs[w[4]].x[w[5]] = 1; w[w[6]] = 2;",
    );
    let inside = [1, 1, 1, 1, 1, 1, 6];
    assert_eq!(shader.buffer(&inside).words()[6], 2);
    for (at, outside) in (0..7).flat_map(|at| [(at, inside[at] + 1), (at, u32::MAX)]) {
        let mut words = inside;
        words[at] = outside;
        assert_eq!(shader.buffer(&words).cause(), Cause::OutOfBounds, "{words:?}");
    }
}

#[test]
fn an_undefined_value_must_not_reach_a_branch_an_address_or_a_divisor() {
    let shader = compute(
        "shared uint s;",
        "uint u; if (w[1] == 1) u = 1; else if (w[1] == 2) u = s;
         uint v = u * 2 + 1;
         switch (w[0]) {
         case 0: if (v > 1) w[2] = 1; break;
         case 1: switch (v) { case 3: w[2] = 1; } break;
         case 2: w[v - 1] = 1; break;
         case 3: w[2] = 3 / v;
         }",
    );
    let causes = [Cause::UndefinedBranch, Cause::UndefinedBranch, Cause::UndefinedAddress, Cause::UndefinedDivisor];
    for (case, cause) in (0..).zip(causes) {
        assert_eq!(shader.buffer(&[case, 1, 0]).words()[2], 1);
        assert_eq!([0, 2].map(|source| shader.buffer(&[case, source, 0]).cause()), [cause; 2]);
    }
}

#[test]
fn a_variable_is_undefined_again_in_each_call_and_invocation() {
    let calls = compute("uint f(bool set) { uint u; if (set) u = 7; return u; }", "w[0] = f(true); w[1] = f(false);");
    assert_eq!(calls.allowed()[..2], [Allowed::Exact(7), Allowed::Undefined]);
    let invocations = workgroup(2, "uint u;", "if (ID == 0) u = 7; w[ID] = u;");
    assert_eq!(invocations.allowed(), [Allowed::Exact(7), Allowed::Undefined]);
    let groups = compute("shared uint s;", "if (gl_WorkGroupID.x == 0) s = 7; w[gl_WorkGroupID.x] = s;");
    assert_eq!(groups.given("dispatch", [2, 1, 1].into()).allowed()[..2], [Allowed::Exact(7), Allowed::Undefined]);
}

#[test]
fn an_undefined_value_spoils_only_what_depends_on_it() {
    let shader = compute(
        "",
        "uvec2 v; v.x = 5; uint zero = w[0];
         w[0] = (v + 1).x; w[1] = (v + 1).y; w[2] = v.y & zero; w[3] = mix(v.y, 9u, zero == 0);",
    );
    assert_eq!(shader.allowed(), [Allowed::Exact(6), Allowed::Undefined, Allowed::Unknown, Allowed::Exact(9)]);
}

#[test]
fn poison_survives_a_mask_of_zero_and_an_undef_does_not() {
    let masked = |value: &str| {
        let body = format!("{value}\n%r = OpBitwiseAnd %uint %x %b\nOpStore %w0 %r");
        assembly("", "%undef = OpUndef %uint", &body).buffer(&[32, 0, 0, 0]).allowed()[0]
    };
    assert_eq!(masked("%x = OpShiftLeftLogical %uint %one %a"), Allowed::Undefined);
    assert_eq!(masked("%x = OpBitFieldUExtract %uint %one %a %one"), Allowed::Undefined);
    assert_eq!(masked("%x = OpIAdd %uint %undef %a"), Allowed::Exact(0));
    assert_eq!(masked("%x = OpShiftLeftLogical %uint %one %undef"), Allowed::Unknown);
}

#[test]
fn what_is_not_supported_is_named_and_not_called_a_fault_of_the_module() {
    let strideless = "%bare = OpTypePointer StorageBuffer %uint";
    let body = "%p = OpAccessChain %bare %buffer %zero %two\n%next = OpPtrAccessChain %bare %p %one";
    assert_eq!(unchecked("", strideless, body).unsupported(), "OpPtrAccessChain on a pointer with no ArrayStride");
    let pair = "%pair = OpTypeVector %float 2\n%to_pair = OpTypePointer Workgroup %pair
        %shared = OpVariable %to_pair Workgroup\n%none = OpConstantNull %pair";
    let atomic = unchecked("", pair, "%old = OpAtomicFAddEXT %pair %shared %one %zero %none");
    assert_eq!(atomic.unsupported(), "OpAtomicFAddEXT on anything but a scalar");
}

#[test]
fn operands_outside_a_domain_give_an_undefined_value() {
    let shader = compute(
        "",
        "uint n = w[0]; int m = I(1); float x = F(2);
         w[0] = 1u << n; w[1] = m % 3; w[2] = BITS(sqrt(x)); w[3] = BITS(pow(x, 2)); w[4] = bitfieldExtract(n, 1, int(n));
         w[5] = clamp(3u, n, 31u); w[6] = BITS(asin(x)); w[7] = BITS(smoothstep(0, x, 1)); w[8] = BITS(log(x));",
    );
    let with = |n, m: i32, x: f32| shader.buffer(&[n, m as u32, x.to_bits(), 0, 0, 0, 0, 0, 0]).allowed();
    assert_eq!(with(32, -1, -2.0), [Allowed::Undefined; 9]);
    assert!(with(31, 1, 0.5).into_iter().all(Allowed::is_known));
}

#[test]
fn a_bad_division_counts_even_if_nobody_uses_it() {
    for op in ["UDiv", "SDiv", "UMod", "SRem", "SMod"] {
        let shader = assembly("", "", &format!("%unused = Op{op} %uint %a %b"));
        assert_eq!(shader.buffer(&[1, 1, 0, 0]).words(), [1, 1, 0, 0]);
        assert_eq!(shader.buffer(&[1, 0, 0, 0]).cause(), Cause::DivisionByZero);
        let overflowing = shader.buffer(&[1 << 31, u32::MAX, 0, 0]);
        if op.starts_with('S') {
            assert_eq!(overflowing.cause(), Cause::DivisionOverflow);
        } else {
            assert_eq!(overflowing.words()[0], 1 << 31);
        }
    }
}

#[test]
fn a_float_must_fit_the_integer_that_it_becomes() {
    let shader = compute("", "w[0] = uint(F(0)); w[1] = int(F(1));");
    assert_eq!(shader.buffer(&floats(&[-0.9, -2147483648.0])).words(), [0, 1 << 31]);
    for outside in [[-1.0, 0.0], [4294967296.0, 0.0], [0.0, 2147483648.0], [0.0, f32::NAN]] {
        assert_eq!(shader.buffer(&floats(&outside)).cause(), Cause::ConversionOutOfRange);
    }
}

#[test]
fn unreachable_code_must_not_be_reached() {
    let body = "OpSelectionMerge %end None\nOpSwitch %a %end 1 %never\n%never = OpLabel\nOpUnreachable\n%end = OpLabel";
    let shader = assembly("", "", body);
    assert_eq!(shader.words(), [0; 4]);
    assert_eq!(shader.buffer(&[1, 0, 0, 0]).cause(), Cause::Unreachable);
}

#[test]
fn an_assumption_must_hold() {
    let shader = unchecked("", "", "%equal = OpIEqual %bool %a %b\nOpAssumeTrueKHR %equal");
    assert_eq!(shader.words(), [0; 4]);
    assert_eq!(shader.buffer(&[1, 0, 0, 0]).cause(), Cause::FalseAssumption);
}

#[test]
fn a_null_pointer_must_not_be_followed() {
    let body = "%equal = OpIEqual %bool %a %b\n%chosen = OpSelect %word_pointer %equal %w2 %null\nOpStore %chosen %one";
    let shader = assembly("", "%null = OpConstantNull %word_pointer", body);
    assert_eq!(shader.words(), [0, 0, 1, 0]);
    assert_eq!(shader.buffer(&[1, 0, 0, 0]).cause(), Cause::BadPointer);
}

#[test]
fn a_fault_names_its_instruction_and_invocation() {
    let named = assembly("", "", "%500 = OpUDiv %uint %a %b");
    let instruction = named.fault().instruction;
    assert_eq!((instruction.op, instruction.result), (Op::UDiv, Id(500)));
    assert_eq!(named.words[instruction.offset as usize + 2], 500);
    let late = workgroup(4, "", "uint unused = 1 / (gl_GlobalInvocationID.x - 6);").given("dispatch", [2, 1, 1].into());
    assert_eq!(late.fault().invocation, Invocation::Compute { workgroup: [1, 0, 0], local: [2, 0, 0] });
    let lower = fragment("", "colour = vec4(1 / (int(gl_FragCoord.y) - 1));");
    assert_eq!(lower.fault().invocation, Invocation::Fragment { x: 0, y: 1 });
}

#[test]
fn an_endless_loop_runs_out_of_fuel() {
    let shader = compute("", "while (w[0] == 0) w[1]++;");
    let run = shader.run(Mode::Strict);
    assert!(matches!(run.outcome, Outcome::OutOfFuel) && run.fuel_used == FUEL);
    assert!(shader.buffer(&[1, 0]).run(Mode::Strict).fuel_used < 20);
}

#[test]
fn an_unsupported_instruction_is_named_if_it_runs() {
    let shader = compute("#extension GL_ARB_shader_clock : require", "if (w[0] == 1) w[1] = clock2x32ARB().x;");
    assert_eq!(shader.words(), [0; 4]);
    assert_eq!(shader.buffer(&[1, 0]).unsupported(), "OpReadClockKHR");
}
