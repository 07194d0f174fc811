//! The binary and text forms, on the inputs that real shaders lack.

use crate::common;

use spirv_morph_ir::binary::{self, Error};
use spirv_morph_ir::grammar::{ExtSet, Hints, Malformed, OperandKind, implied_capabilities, walk_operands};
use spirv_morph_ir::text::{assemble, disassemble};
use spirv_morph_ir::{Header, Id, Op, Version, literal_string, string_words};

fn ours(source: &str) -> Vec<u32> {
    assemble(source, Version::V1_6).unwrap_or_else(|error| panic!("{error}"))
}

/// Both assemblers agree on `source`, and on our disassembly of it.
fn check_with_spirv_as(source: &str) {
    let words = common::spirv_as(source).unwrap();
    assert_eq!(disassemble(&ours(source)), disassemble(&words));
    let text = disassemble(&words).unwrap();
    assert_eq!(ours(&text), words, "{text}");
    assert_eq!(common::spirv_as(&text).unwrap()[Header::WORDS..], words[Header::WORDS..], "{text}");
}

fn constants(ty: &str, values: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let lines = values.into_iter().enumerate().map(|(at, value)| format!("%c{at} = OpConstant %t {value}\n"));
    format!("%t = {ty}\n{}", lines.collect::<String>())
}

#[test]
fn numbers_are_read_as_spirv_as_reads_them() {
    for (ty, values) in [
        ("OpTypeInt 8 1", "0 -1 127 -128 0xFF -0x80"),
        ("OpTypeInt 16 0", "65535 0xabc 017"),
        ("OpTypeInt 32 1", "-2147483648 2147483647 0xFFFFFFFF +5"),
        ("OpTypeInt 48 1", "-2 0x7FFFFFFFFFFF"),
        ("OpTypeInt 64 1", "-9223372036854775808 0x8000000000000001 4294967296"),
        ("OpTypeInt 64 0", "18446744073709551615"),
        ("OpTypeFloat 16", "0 -0 0.1 0.3333 65504 1e-7 -2.5 0x1p+16 -0x1.8p+16 0x1p-24 0x1.fffp+0"),
        ("OpTypeFloat 16 BFloat16KHR", "1 0.1 -3e38 0x1p+128"),
        ("OpTypeFloat 8 Float8E4M3EXT", "1 0.1 448 -0x1.ep+8"),
        ("OpTypeFloat 8 Float8E5M2EXT", "1 0.1 57344 0x1p+16"),
        ("OpTypeFloat 4 Float4E2M1EXT", "0 -0 1 1.9 -3 6 0x1.8p+1"),
        ("OpTypeFloat 6 Float6E2M3EXT", "1 -1.5 7.5 0x1.cp+2"),
        ("OpTypeFloat 6 Float6E3M2EXT", "0.3 -1.99 28"),
        ("OpTypeFloat 8 Float8UnsignedE8M0EXT", "1 8 0.0078125 0x1p-127 0x1p+127"),
        ("OpTypeFloat 8 MXInt8EXT", "0 -0 1 -1 0.75 0x1p-6 -0x1.fcp+0"),
        ("OpTypeFloat 32", "0.1 -0.0 .5 5. 1e38 1e-40 16777217 0x1p+128 0x1.8p+128 -0x1.000002p+128 0x1p-149 0x0.8p1"),
        ("OpTypeFloat 64", "0.1 1e308 -1e-300 0x1p+1024 0x1.0000000000001p+1024 0x1p-1074"),
    ] {
        check_with_spirv_as(&constants(ty, values.split(' ')));
    }
}

#[test]
fn every_bit_pattern_of_a_float_survives_text() {
    let mixed = |seed: u64| seed.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(seed as u32) >> (seed % 3 * 7);
    let word = |bits: u64| format!("!{}", bits as u32);
    check_with_spirv_as(&constants("OpTypeFloat 16", (0..=0xFFFF).step_by(7).map(word)));
    let bytes = ["Float8E4M3EXT", "Float8E5M2EXT", "Float8UnsignedE8M0EXT", "MXInt8EXT"].map(|encoding| (8, encoding));
    for (width, encoding) in [(4, "Float4E2M1EXT"), (6, "Float6E2M3EXT"), (6, "Float6E3M2EXT")].into_iter().chain(bytes)
    {
        check_with_spirv_as(&constants(&format!("OpTypeFloat {width} {encoding}"), (0..1 << width).map(word)));
    }
    check_with_spirv_as(&constants("OpTypeFloat 32", (0..4000).map(mixed).map(word)));
    check_with_spirv_as(&constants(
        "OpTypeFloat 64",
        (0..4000).map(mixed).map(|bits| word(bits) + " " + &word(bits >> 32)),
    ));
}

#[test]
fn operands_of_every_shape() {
    check_with_spirv_as(
        r#"%cl = OpExtInstImport "OpenCL.std"
        %debug = OpExtInstImport "OpenCL.DebugInfo.100"
        %amd = OpExtInstImport "SPV_AMD_shader_trinary_minmax"
        %printf = OpExtInstImport "NonSemantic.DebugPrintf"
        %break = OpExtInstImport "NonSemantic.DebugBreak"
        %mine = OpExtInstImport "NonSemantic.Mine"
        OpName %3 "a \"b\" \\ ; é
c"      OpName %3 "" ; two instructions on a line
        OpDecorate %3 LinkageAttributes "name" Import
        OpDecorate %3 FPMaxErrorDecorationINTEL 0.25
        OpDecorateStringGOOGLE %3 HlslSemanticGOOGLE "alias"
        OpGroupMemberDecorate %3 %long 1 %long 2
        %long = OpTypeInt 64 1
        %3 = OpSpecConstantOp %long VectorShuffle %a %b 0 1 4294967295
        %a = OpLoad %long %3 MakePointerVisible|Aligned|Volatile 16 %b
        OpCopyMemory %a %b Aligned 4 None
        OpSwitch %a %b -1 %3 0x100000000 %b
        %b = OpPhi %long %a %3 %a %3
        %c = OpExtInst %long %cl vstore_half_r %a %a %a RTZ
        %d = OpExtInst %long %debug DebugOperation BitPiece 1 2
        %e = OpExtInst %long %debug DebugTypeFunction FlagIsLocal|FlagPrototyped %a
        %f = OpExtInst %long %amd FMid3AMD %a %a %a
        %g = OpExtInst %long %printf 1 %a %a
        %h = OpExtInst %long %break 1
        %i = OpExtInst %long %mine 77 %a"#,
    );
}

#[test]
fn words_without_a_spelling_are_kept() {
    check_with_spirv_as(
        r#"OpCapability !99999
        OpEntryPoint !777 %1 "main" %2
        OpName %1 !0xFF
        OpName %1 !0x01000061
        %2 = OpTypeInt 8 0
        %3 = OpConstant %2 !0x100
        OpUnknown(60000, 3) !1 %2
        OpDecorate %1 !60000 0 %2
        %4 = OpLoad %2 %1 !0x8000002 4 %3
        OpUnknown(62, 5) %1 %2 0 7
        OpNop !0x00020011 1"#,
    );
}

#[test]
fn the_header_comment_gives_the_header() {
    let header = |source| binary::parse(&assemble(source, Version::V1_3).unwrap()).unwrap().0;
    let plain = Header { version: Version::V1_3, generator: 7 << 16, bound: 6, schema: 0 };
    assert_eq!(header("; Version: the second\n; Bound: 2\n%5 = OpTypeVoid\n; Version: 1.0"), plain);
    for generator in (0..64).chain([0xFFFF]).map(|tool| tool << 16 | 9) {
        let words = Header { version: Version::V1_5, generator, bound: 90, schema: 1 }.to_words();
        assert_eq!(ours(&disassemble(&words).unwrap()), words);
    }
}

#[test]
fn no_break_spaces_are_spaces_outside_strings() {
    let clean = "; Version: 1.1\n; Generator: Khronos Glslang Reference Front End; 11\n  %1 = OpString \"a_b\" \nOpNop";
    let copied = ours(&clean.replace([' ', '_'], "\u{a0}"));
    assert_eq!((copied[2], &literal_string(&copied[7..]).0[..]), (8 << 16 | 11, "a\u{a0}b"));
    assert_eq!(copied, ours(&clean.replace('_', "\u{a0}")));
}

#[test]
fn text_errors_name_the_line_and_the_cause() {
    let long = format!("%s = OpString \"{}\"", "x".repeat(300_000));
    for (source, cause) in [
        ("OpLode", "unknown opcode `OpLode`"),
        ("OpNop extra", "expected the start of an instruction"),
        ("%a =", "no opcode follows"),
        ("OpTypeVoid", "needs a result id"),
        ("%a = OpNop", "has no result id"),
        ("%a = OpLoad %u\nOpNop", "OpLoad lacks an operand of kind IdRef"),
        ("%u = OpTypeVoid", "`%u` is defined a second time"),
        ("%0 = OpTypeVoid", "outside the range of ids"),
        ("%4194303 = OpTypeVoid", "outside the range of ids"),
        ("OpName %a.b \"\"", "expected an id"),
        ("OpName %a \"open\n", "no closing quote"),
        ("OpName %a bare", "expected a quoted string"),
        ("OpCapability Shadr", "expected a known Capability, found `Shadr`"),
        ("%a = OpConstant %u 256", "8-bit unsigned integer"),
        ("%a = OpConstant %u -1", "8-bit unsigned integer"),
        ("%h = OpTypeFloat 16 %a = OpConstant %h 70000", "16-bit float"),
        ("%f = OpTypeFloat 32 %a = OpConstant %f 1e39", "32-bit float"),
        ("%f = OpTypeFloat 32 %a = OpConstant %f nan", "32-bit float"),
        ("%a = OpConstant %later 1", "scalar numeric type"),
        ("%a = OpSpecConstantOp %u SpecConstantOp", "expected an operation"),
        ("%g = OpExtInstImport \"GLSL.std.450\" %a = OpExtInst %u %g Sin %a %a", "no more operands of Sin"),
        ("OpUnknown(9, 3) 1", "says it has 3"),
        (&long, "limit of 65535 words"),
    ] {
        let error = assemble(&format!("%u = OpTypeInt 8 0\n\n{source}"), Version::V1_3).unwrap_err();
        assert!(error.line == 3 && error.cause.contains(cause), "{cause}: {error}");
    }
    assert!(assemble("; Version: 1.7", Version::V1_3).unwrap_err().cause.contains("1.0 to 1.6"));
}

#[test]
fn damaged_text_never_panics() {
    let source = "; Bound: 9\n%t = OpTypeFloat 16 %c = OpConstant %t 0x1.8p+3 OpName %c \"é\\\"\" OpUnknown(9, 2) !1 \
                  %i = OpTypeInt 1 1 %n = OpConstant %i -1 OpSwitch %n %c 0 %c";
    let mut accepted = 0;
    for (at, letter) in source.char_indices() {
        for other in ["", " ", "\"", "\\", "!", "%", "=", "é", "0", "99999999999", "(", ";"] {
            let damaged = format!("{}{other}{}", &source[..at], &source[at + letter.len_utf8()..]);
            accepted += usize::from(assemble(&damaged, Version::V1_3).is_ok_and(|words| disassemble(&words).is_ok()));
        }
    }
    assert!(accepted > 0);
}

#[test]
fn damaged_binaries_are_refused() {
    let void = 2 << 16 | 19;
    let error = |version: u32, bound: u32, body: &[u32]| {
        disassemble(&[&[spirv::MAGIC_NUMBER, version, 0, bound, 0], body].concat()).unwrap_err()
    };
    let (offset, op) = (5, Op::TypeVoid);
    assert_eq!(error(0x10700, 9, &[]), Error::UnknownVersion(0x10700));
    assert_eq!(error(0x10000, u32::MAX, &[]), Error::BoundTooLarge(u32::MAX));
    assert_eq!(error(0x10000, 9, &[19]), Error::ZeroWordCount { offset, op });
    assert_eq!(error(0x10000, 9, &[void]), Error::Truncated { offset, op, count: 2, left: 1 });
    assert_eq!(error(0x10000, 9, &[1 << 16 | 19]), Error::NoResult { offset, op });
    assert_eq!(error(0x10000, 9, &[void, 0]), Error::ZeroId { offset, op });
    assert_eq!(error(0x10000, 9, &[void, 9]), Error::OutOfBound { offset, op, id: Id(9), bound: 9 });
    assert_eq!(
        error(0x10000, 9, &[3 << 16 | 21, 1, 32]),
        Error::Malformed { offset, op: Op::TypeInt, cause: Malformed::Missing(OperandKind::LiteralInteger) }
    );
    let bytes = binary::bytes(&ours(""));
    assert_eq!(binary::words(b"#version 450"), Err(Error::NoMagic));
    assert_eq!(binary::words(&bytes[..7]), Err(Error::PartialWord(7)));
    assert_eq!(disassemble(&binary::words(&bytes[..8]).unwrap()), Err(Error::ShortHeader(2)));
}

#[test]
fn the_walk_tells_ids_from_literals() {
    let ids = |op, operands: &[u32], hints| {
        let mut ids = Vec::new();
        walk_operands(op, operands, hints, |kind, range| ids.extend(kind.is_id().then_some(range.start))).map(|()| ids)
    };
    let plain = Hints::default();
    assert_eq!(ids(Op::Load, &[1, 0x12, 16, 2], plain), Ok(vec![0, 3]));
    assert_eq!(ids(Op::Switch, &[1, 2, 7, 0, 3], Hints { literal_words: 2, ..plain }), Ok(vec![0, 1, 4]));
    assert_eq!(ids(Op::SpecConstantOp, &[Op::CompositeExtract.0.into(), 1, 0], plain), Ok(vec![1]));
    assert_eq!(ids(Op::ExtInst, &[1, 171, 2, 3, 4], Hints { set: ExtSet::OpenClStd, ..plain }), Ok(vec![0, 2, 3]));
    assert_eq!(ids(Op(60000), &[1, 2], plain), Ok(vec![]));
    assert_eq!(ids(Op::Load, &[1, 2], plain), Err(Malformed::Missing(OperandKind::LiteralInteger)));
    assert_eq!(ids(Op::String, &[0x61616161], plain), Err(Malformed::UnterminatedString));
    assert_eq!(ids(Op::SpecConstantOp, &[52, 52], plain), Err(Malformed::NotAnOperation(52)));
    assert_eq!(ids(Op::Decorate, &[1, 9999], plain), Err(Malformed::UnknownEnumerant(OperandKind::Decoration, 9999)));
}

#[test]
fn the_tables_answer_as_the_specification_does() {
    assert!(Op::EmitMeshTasksEXT.is_terminator() && !Op::DemoteToHelperInvocation.is_terminator());
    assert!(Op::TypeInt.is_type() && !Op::TypeForwardPointer.is_type());
    assert!(Op::SpecConstantOp.is_constant() && !Op::ConstantNull.is_spec_constant());
    assert_eq!(Op::CopyLogical.entry().unwrap().first_version(), Some(Version::V1_4));
    assert_eq!(implied_capabilities(spirv::Capability::Shader as u32), [spirv::Capability::Matrix as u32]);
    assert_eq!(string_words("main"), [0x6E69_616D, 0]);
    assert_eq!(literal_string(&[0x6E69_616D, 0, 5]), ("main".into(), 2));
}
