//! The verifier, one rule at a time. `spirv-val` judges every case too, so a rule cannot be an invention of ours.

use crate::{SHADERS, common};

use spirv_morph_ir::text::{assemble, disassemble};
use spirv_morph_ir::verify::ErrorKind;
use spirv_morph_ir::{Id, Instruction, Module, Op, Place, Version, binary, verify};
use std::fmt::Write;

/// A valid fragment shader. A case replaces one of its comments, or any other part of it.
const BASE: &str = r#"
OpCapability Shader ;capabilities
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %input
OpExecutionMode %main OriginUpperLeft
;decorations
%void = OpTypeVoid %bool = OpTypeBool %int = OpTypeInt 32 1 %uint = OpTypeInt 32 0 %float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2 %vec4 = OpTypeVector %float 4 %mat4x2 = OpTypeMatrix %vec2 4
%true = OpConstantTrue %bool %i0 = OpConstant %int 0 %u2 = OpConstant %uint 2 %f1 = OpConstant %float 1
%v2 = OpConstantNull %vec2 %v4 = OpConstantNull %vec4 %m = OpConstantNull %mat4x2
%array = OpTypeArray %int %u2 %pair = OpTypeStruct %int %float
%image = OpTypeImage %float 2D 0 0 0 1 Unknown %sampled = OpTypeSampledImage %image
%p_int = OpTypePointer Function %int %p_pair = OpTypePointer Function %pair %p_input = OpTypePointer Input %float
%p_sampled = OpTypePointer UniformConstant %sampled %p_shared = OpTypePointer Workgroup %int
%input = OpVariable %p_input Input %texture = OpVariable %p_sampled UniformConstant
%shared = OpVariable %p_shared Workgroup
%fn_main = OpTypeFunction %void %fn_get = OpTypeFunction %int %p_int
;globals
%main = OpFunction %void None %fn_main
%entry = OpLabel
%x = OpVariable %p_int Function %s = OpVariable %p_pair Function
%in = OpLoad %float %input %t = OpLoad %sampled %texture
;code
OpReturn OpFunctionEnd
%get = OpFunction %int None %fn_get %p = OpFunctionParameter %p_int
%start = OpLabel %got = OpLoad %int %p OpReturnValue %got OpFunctionEnd
"#;

fn ours(words: &[u32]) -> Result<(), String> {
    let module = Module::from_words(words).map_err(|error| error.to_string())?;
    verify::module(&module).map_err(|error| error.to_string())
}

fn spirv_val(words: &[u32]) -> Result<(), String> {
    let env = format!("spv1.{}", words[1] >> 8 & 0xFF);
    common::tool("spirv-val", &["--target-env", &env, "-"], &binary::bytes(words)).map(drop)
}

fn edited(part: &str, new: &str) -> Vec<u32> {
    assert!(BASE.contains(part), "{part}");
    assemble(&BASE.replacen(part, new, 1), Version::V1_3).unwrap_or_else(|error| panic!("{new}: {error}"))
}

/// Each case is a replacement for `part`, and a piece of the error that it must give, or "" if it is valid.
fn check(part: &str, cases: &[(&str, &str)]) {
    for &(new, cause) in cases {
        let words = edited(part, new);
        let (ours, theirs) = (ours(&words), spirv_val(&words));
        let shown = &new[..new.len().min(300)];
        assert_eq!(theirs.is_ok(), cause.is_empty(), "{shown}\n{theirs:?}");
        assert!(
            ours.as_ref().map_or_else(|error| !cause.is_empty() && error.contains(cause), |()| cause.is_empty()),
            "{shown}\n{ours:?}"
        );
    }
}

/// Control flow in short: `a:` starts a block, and `if`, `loop`, `go`, `fork`, `switch` and `ret` end one.
fn flow(short: &str) -> String {
    let word = |word: &str| match word {
        "if" => "OpSelectionMerge".into(),
        "loop" => "OpLoopMerge".into(),
        "," => "None".into(),
        "go" => "OpBranch".into(),
        "fork" => "OpBranchConditional %true".into(),
        "switch" => "OpSwitch %i0".into(),
        "ret" => "OpReturn".into(),
        _ if word.starts_with(|first: char| !first.is_lowercase()) => word.into(),
        _ => word.strip_suffix(':').map_or_else(|| format!("%{word}"), |label| format!("%{label} = OpLabel")),
    };
    short.replace(',', " ,").split_whitespace().map(word).collect::<Vec<String>>().join(" ")
}

fn check_flow(cases: &[(&str, &str)]) {
    cases.iter().for_each(|(short, cause)| check(";code", &[(&flow(short), cause)]));
}

#[test]
fn placement_and_references() {
    check(
        ";globals",
        &[
            ("", ""),
            ("%a = OpIAdd %int %i0 %i0", "must stand in a block"),
            ("%a = OpTypeStruct %b %b = OpTypeVector %int 2", "used before it is defined"),
            ("%a = OpConstantNull %b %b = OpTypeVector %int 2", "used before it is defined"),
        ],
    );
    check(
        ";code",
        &[
            ("%a = OpConstant %int 1", "cannot stand in a block"),
            ("%a = OpIAdd %int %i0 %nothing", "is not defined"),
            ("%a = OpIAdd %int %a %i0", "used before it is defined"),
            ("%a = OpIAdd %int %got %i0", "local to another function"),
            ("%a = OpIAdd %int %get %i0", "is a function"),
            ("%a = OpUndef %i0", "is not a type"),
            ("%a = OpVariable %p_int Function", "must lead the first block"),
        ],
    );
}

#[test]
fn types_and_constants() {
    check(
        ";globals",
        &[
            ("%a = OpTypeStruct %int %float", ""),
            ("%a = OpTypeVector %float 4", "the same type as"),
            ("%a = OpTypeVector %float 5", "no vector of 5"),
            ("%a = OpTypeMatrix %float 2", "column type"),
            ("%a = OpTypeArray %int %i0", "at least 1"),
            ("%a = OpTypeStruct %void", "no value has the type"),
            ("%a = OpConstantTrue %int", "Boolean"),
            ("%a = OpConstantComposite %array %i0", "has 2 parts, not 1"),
            ("%a = OpConstantComposite %pair %i0 %i0", "must be a value of type"),
            ("%a = OpConstantNull %image", "no null value"),
            ("%a = OpSpecConstantOp %int IAdd %i0 %u2", ""),
            ("%a = OpSpecConstantOp %int IAdd %i0 %f1", "32-bit integer"),
            ("%a = OpSpecConstantOp %float FAdd %f1 %f1", "cannot be a specialisation constant"),
        ],
    );
}

#[test]
fn operand_types() {
    check(
        ";code",
        &[
            ("%a = OpIMul %uint %i0 %u2 %b = OpMatrixTimesVector %vec2 %m %v4 %c = OpBitcast %int %f1", ""),
            ("%a = OpUDiv %int %i0 %i0", "unsigned"),
            ("%a = OpFAdd %vec2 %v2 %v4", "must be a value of type"),
            ("%a = OpMatrixTimesVector %vec4 %m %v2", "do not fit"),
            ("%a = OpShiftLeftLogical %int %i0 %f1", "integer"),
            ("%a = OpFOrdEqual %bool %v2 %v2", "a scalar of float type"),
            ("%a = OpSelect %vec2 %true %v2 %v2", "2-component vector of Boolean"),
            ("%a = OpSConvert %int %u2", "differ in width"),
            ("%a = OpBitcast %vec2 %f1", "has 32 bits"),
            ("%a = OpCompositeExtract %float %m 4 0", "no part 4"),
            ("%a = OpCompositeConstruct %vec4 %v2 %f1", "4 components, not 3"),
            ("%a = OpVectorShuffle %vec2 %v2 %v4 0 6", "no component 6"),
            ("%a = OpExtInst %float %glsl Length %v4", ""),
            ("%a = OpExtInst %vec4 %glsl Cross %v4 %v4", "3-component"),
            ("%a = OpExtInst %float %glsl Modf %f1 %x", "whole part or exponent"),
            ("%a = OpImageSampleImplicitLod %vec4 %t %v2 Bias %f1", ""),
            ("%a = OpImageSampleImplicitLod %vec4 %t %f1", "a vector of float"),
            ("%a = OpImageSampleImplicitLod %vec4 %t %v2 Lod %f1", "Lod does not suit"),
            ("%a = OpAtomicIAdd %int %shared %u2 %i0 %i0", ""),
            ("%a = OpAtomicIAdd %int %x %u2 %i0 %i0", "has no atomics"),
            ("OpAtomicStore %shared %u2 %u2 %i0", "nor a store acquire"),
            ("OpMemoryBarrier %f1 %i0", "32-bit integer"),
        ],
    );
}

#[test]
fn memory_and_calls() {
    check(
        ";code",
        &[
            ("%a = OpAccessChain %p_int %s %i0 OpCopyMemory %a %x %b = OpFunctionCall %int %get %x", ""),
            ("%a = OpLoad %uint %x", "result type must be"),
            ("OpStore %input %f1", "read-only"),
            ("OpStore %x %i0 Aligned 3", "power of two"),
            ("OpCopyMemory %x %s", "same type"),
            ("%a = OpAccessChain %p_int %s %u2", "selects no part"),
            ("%a = OpSelect %p_int %true %x %x", "variable pointers"),
            ("%a = OpAccessChain %p_int %s %i0 %b = OpFunctionCall %int %get %a", "a variable or a parameter"),
            ("%a = OpFunctionCall %int %get", "takes 1 arguments, not 0"),
            ("%a = OpFunctionCall %void %main", "entry point cannot be called"),
        ],
    );
    check("OpReturnValue %got", &[("OpReturn", "must return a value"), ("OpReturnValue %u2", "value of type")]);
    check("OpFunctionParameter %p_int", &[("OpFunctionParameter %p_pair", "do not match")]);
}

/// `spirv-val` looks for recursion only when it validates for Vulkan.
#[test]
fn recursion_from_an_entry_point() {
    let recursive = BASE.replace("%got = OpLoad %int %p", "%got = OpFunctionCall %int %get %p");
    assert_eq!(ours(&assemble(&recursive, Version::V1_3).unwrap()), Ok(()));
    let called = recursive.replace(";code", "%a = OpFunctionCall %int %get %x");
    assert!(ours(&assemble(&called, Version::V1_3).unwrap()).unwrap_err().contains("recursion"));
}

#[test]
fn enablement_and_entry_points() {
    check(";globals", &[("%a = OpTypeFloat 64", "no such 64-bit float")]);
    check(
        ";code",
        &[
            ("%a = OpDPdxFine %float %f1", "needs the capability DerivativeControl"),
            ("%a = OpPtrEqual %bool %x %x", "needs SPIR-V 1.4"),
        ],
    );
    check(
        ";capabilities",
        &[
            ("OpCapability ShaderNonUniform", "SPIR-V 1.5 or SPV_EXT_descriptor_indexing"),
            ("OpCapability ShaderNonUniform OpExtension \"SPV_EXT_descriptor_indexing\"", ""),
        ],
    );
    check(
        ";decorations",
        &[
            ("OpMemberDecorate %pair 2 Offset 0", "no member 2"),
            ("OpDecorate %int Block", "cannot decorate"),
            ("OpExecutionMode %main LocalSize 1 1 1", "another stage"),
            ("OpExecutionMode %get DepthLess", "not an entry point"),
        ],
    );
    check("\"main\" %input", &[("\"main\"", "does not list"), ("\"main\" %input %texture", "needs SPIR-V 1.4")]);
    check("OpExecutionMode %main OriginUpperLeft", &[("", "OriginUpperLeft")]);
    check("OpMemoryModel Logical GLSL450", &[("", "no OpMemoryModel")]);
    let vertex = BASE.replace("Fragment", "Vertex").replace("OpExecutionMode %main OriginUpperLeft", "");
    let words = assemble(&vertex.replace("OpReturn ", "OpKill "), Version::V1_3).unwrap();
    assert!(ours(&words).unwrap_err().contains("wrong stage") && spirv_val(&words).is_err());
}

#[test]
fn blocks_dominance_and_phis() {
    let diamond = "if e, fork a b a: %v = OpIAdd int i0 i0 go e b: go e e:";
    for (tail, cause) in [
        ("%r = OpPhi int v a i0 b", ""),
        ("%r = OpIAdd int v v", "does not dominate this use"),
        ("%r = OpPhi int v a v b", "does not dominate its parent"),
        ("%r = OpPhi int v a", "must be the predecessors"),
        ("%r = OpPhi int v a v a", "must be the predecessors"),
        ("OpNop %r = OpPhi int v a i0 b", "phis must lead"),
    ] {
        check_flow(&[(&format!("{diamond} {tail}"), cause)]);
    }
    check_flow(&[
        ("go a b: ret a: go b c:", "before its dominator"),
        ("go entry a:", "first block"),
        ("go i0 a:", "must be a label"),
        ("if a, go a a:", "directly precede"),
    ]);
}

#[test]
fn structured_control_flow() {
    check_flow(&[
        ("go h h: loop e c, go b b: if j, fork e j j: fork c e c: fork h e e:", ""),
        ("go h h: loop e h, fork h e e:", ""),
        ("fork a b a: ret b:", "no OpSelectionMerge"),
        ("if e, fork a e a: if e, fork b e b: go e e:", "another header too"),
        ("if e, fork a e a: if j, fork b j b: go e j: go e e:", "not a structured way out"),
        ("if e, fork a j a: if j, fork b j b: go j j: go e e:", "strictly dominate its merge"),
        ("go a a: go a e:", "back edge"),
        ("ret a: go a e:", "back edge"),
        ("go h h: loop e c, go b b: go h c: go h e:", "outside the continue construct"),
        ("go h h: loop e c, go c c: go e e:", "way out"),
        ("go h h: loop e c, go c c: if j, fork k j k: ret j: go h e:", "ends before its back edge"),
        ("go h h: loop e c, go i i: loop f d, go b b: go e d: go i f: go c c: go h e:", "way out"),
        ("if e, switch d 1 a 2 b a: go b b: if j, fork e j j: go d d: go e e:", ""),
        ("if e, switch e 1 b 2 a a: go b b: go e e:", "does not follow it"),
        ("if e, switch e 1 a 2 b 3 c a: go c b: go c c: go e e:", "the same one"),
        ("if e, switch e 1 a 2 b a: go j b: go j j: go e e:", "way out"),
    ]);
}

#[test]
fn maximal_reconvergence() {
    for (short, cause) in [
        ("if z, fork a b a: go z b: go z z:", ""),
        ("if z, switch a 1 b a: go b b: go z z:", ""),
        ("if z, fork a a a: go z z:", "must differ"),
        ("if z, fork a b a: go c b: go c c: go z z:", "paths may join only"),
    ] {
        let plain = BASE.replace(";code", &flow(short));
        let maximal = (plain.replace(";capabilities", "OpExtension \"SPV_KHR_maximal_reconvergence\""))
            .replace(";decorations", "OpExecutionMode %main MaximallyReconvergesKHR");
        check(BASE, &[(&plain, ""), (&maximal, cause)]);
    }
}

fn repeated(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[test]
fn limits() {
    let structs = |depth: usize| {
        "%s0 = OpTypeStruct %int ".to_owned()
            + &repeated(depth - 1, |at| format!("%s{} = OpTypeStruct %s{at} ", at + 1))
    };
    let list = |start: &str, count| format!("%a = {start}{}", " %int".repeat(count));
    check(
        ";globals",
        &[
            (&structs(255), ""),
            (&structs(256), "more than 255 deep"),
            (&list("OpTypeStruct", 16_384), "16383 members"),
            (&list("OpTypeFunction %void", 255), ""),
            (&list("OpTypeFunction %void", 256), "255 parameters"),
        ],
    );
    let nested = |depth: usize| {
        let way_out = repeated(depth, |at| format!("go e{0} e{0}: ", depth - 1 - at));
        edited(";code", &flow(&(repeated(depth, |at| format!("if e{at}, fork a{at} e{at} a{at}: ")) + &way_out)))
    };
    assert_eq!(ours(&nested(1023)), Ok(()));
    assert!(ours(&nested(1024)).unwrap_err().contains("1023 deep"));
    assert_eq!(kind_of_error(&nested(1024)), ErrorKind::Limit);
}

#[test]
fn a_long_function_needs_no_deep_stack() {
    let mut code = String::new();
    for at in 0..20_000 {
        write!(code, "if e{at}, fork a{at} e{at} a{at}: go e{at} e{at}: ").unwrap();
    }
    assert_eq!(ours(&edited(";code", &flow(&code))), Ok(()));
}

#[test]
fn unknown_instructions_and_their_results_are_accepted() {
    assert_eq!(ours(&edited(";code", "OpUnknown(60000, 3) %int %a %b = OpIAdd %int %a %a")), Ok(()));
    for place in ["OpMemoryModel", "OpEntryPoint", "OpExecutionMode", "%void ="] {
        assert_eq!(ours(&edited(place, &format!("OpUnknown(60000, 1) {place}"))), Ok(()));
    }
}

/// It loads, is valid, comes back word for word in both forms, and the verifier owns up to what it could not judge.
#[track_caller]
fn assert_taken_as_newer(words: &[u32]) {
    let text = disassemble(words).unwrap();
    let module = Module::from_words(words).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(verify::module(&module), Ok(()), "{text}");
    assert_eq!(module.to_words(), words, "{text}");
    assert_eq!(assemble(&text, Version::V1_0).unwrap(), words, "{text}");
    assert!(!verify::excused(&module).is_empty(), "{text}");
}

#[test]
fn what_is_newer_than_the_tables_is_taken() {
    for (part, new) in [
        (";capabilities", "OpCapability !60000"),
        ("Logical GLSL450", "Logical !77"),
        ("Fragment %main", "!60000 %main"),
        (";decorations", "OpExecutionMode %main !60000 0 4000000000"),
        (";decorations", "OpExecutionModeId %main !60000 %true 0"),
        (";decorations", "OpSource !300 1"),
        (";decorations", "OpDecorate %input !60000 \"text\" 0"),
        (";decorations", "OpDecorateId %input !60000 %u2"),
        (";decorations", "OpDecorate %input BuiltIn !60000"),
        (";decorations", "OpMemberDecorate %pair 1 !60000 0"),
        (";globals", "%a = OpTypeFloat 5 !60000 %b = OpConstant %a !3"),
        (";globals", "%a = OpTypeImage %float !60 0 0 0 1 !600"),
        (";globals", "%a = OpTypePointer !60000 %int %b = OpVariable %a !60000"),
        (";globals", "%a = OpSpecConstantOp %int !60000 %i0 0"),
        (";globals", "OpUnknown(60000, 3) %a 128 %b = OpConstant %a !1 2 3 4"),
        (
            ";globals",
            "OpUnknown(60000, 2) %a %b = OpTypeStruct %a %c = OpTypePointer Private %b %d = OpVariable %c Private",
        ),
        (";code", "%a = OpLoad %int %x !0x8000002 4 %i0 0"),
        (";code", "OpCopyMemory %x %x !0x8000000 0 0"),
        (";code", "%a = OpImageSampleImplicitLod %vec4 %t %v2 !0x18001 %f1 0 %i0"),
        (";code", "%a = OpExtInst %float %glsl 200 !0 %f1"),
        (";code", "OpBranch %a %a = OpLabel OpLoopMerge %b %a !0x8000 0 OpBranchConditional %true %a %b %b = OpLabel"),
        (";code", "OpSelectionMerge %a !0x100 0 OpBranchConditional %true %a %a %a = OpLabel"),
        (";code", "OpUnknown(60000, 1) %a = OpLabel"),
        (";code", "OpUnknown(60000, 2) %a %a = OpLabel %b = OpPhi %int %i0 %entry"),
        ("%entry = OpLabel", "%entry = OpLabel OpUnknown(60000, 3) %p_int %a"),
        ("%start = OpLabel", "OpUnknown(60000, 1) %start = OpLabel"),
    ] {
        assert_taken_as_newer(&edited(part, new));
    }
    let with = |edits: [(&str, &str); 2]| {
        assemble(&edits.iter().fold(BASE.to_owned(), |text, (part, new)| text.replacen(part, new, 1)), Version::V1_3)
            .unwrap()
    };
    let set = (";capabilities", "%set = OpExtInstImport \"Next.Year\"");
    assert_taken_as_newer(&with([set, (";code", "%a = OpExtInst %int %set 1 !0 %got 4000000000 %i0")]));
    let wide = (";globals", "%long = OpTypeInt 64 0");
    let switch = "OpUnknown(60000, 3) %long %a OpSelectionMerge %b None OpSwitch %a %b !0 1 %b %b = OpLabel";
    let mut words = with([wide, (";code", switch)]);
    words.splice(5..5, [2 << 16 | u32::from(Op::Capability.0), spirv::Capability::Int64 as u32]);
    assert_taken_as_newer(&words);
}

#[test]
fn a_newer_capability_or_extension_may_lift_a_rule_but_not_break_the_shape() {
    for declaration in ["OpCapability !60000", "OpExtension \"SPV_EXT_next_year\""] {
        let edited = |part, new| {
            let text = BASE.replacen(part, new, 1).replace(";capabilities", declaration);
            assemble(&text, Version::V1_3).unwrap()
        };
        for (part, new) in [
            (";globals", "%a = OpTypeInt 128 0"),
            (";globals", "%a = OpTypeMatrix %vec2 8"),
            (";globals", "%a = OpSpecConstantOp %float FAdd %f1 %f1"),
            (";decorations", "OpDecorate %int Block"),
            (";code", "%a = OpDPdxFine %float %f1"),
            (";code", "%a = OpIAdd %array %i0 %i0"),
            (";code", "OpUnknown(126, 5) %int %a %i0 7"),
        ] {
            assert!(ours(&self::edited(part, new)).is_err(), "{new}");
            assert_taken_as_newer(&edited(part, new));
        }
        for new in ["%a = OpIAdd %int %i0 %nothing", "OpBranch %i0 %a = OpLabel", "%a = OpFunctionCall %int %get"] {
            assert!(ours(&edited(";code", new)).is_err(), "{new}");
        }
    }
}

fn kind_of_error(words: &[u32]) -> ErrorKind {
    verify::module(&Module::from_words(words).unwrap()).unwrap_err().kind
}

#[test]
fn a_limit_is_told_from_a_broken_rule() {
    let members = format!("%a = OpTypeStruct{}", " %int".repeat(16_384));
    assert_eq!(kind_of_error(&edited(";globals", &members)), ErrorKind::Limit);
    assert_eq!(kind_of_error(&edited(";globals", "%a = OpTypeStruct %void")), ErrorKind::Invalid);
    let is_limit = |index: usize, word| {
        let mut words = edited(";code", "");
        words[index] = word;
        Module::from_words(&words).err().unwrap().is_limit()
    };
    assert!(is_limit(1, 0x10700) && is_limit(3, u32::MAX));
    assert!(!is_limit(1, 7) && !is_limit(3, 2) && !is_limit(5, 0));
}

#[test]
fn an_edit_can_be_checked_by_itself() {
    let mut module = Module::from_words(&edited(";code", "%90 = OpIAdd %int %i0 %i0")).unwrap();
    let add = module.def(Id(90)).unwrap();
    let (function, int) = (module.function_of(add).unwrap(), module.type_of(Id(90)).unwrap());
    assert_eq!(verify::function(&module, function), Ok(()));
    let bad = module.insert(Place::After(add), Instruction::value(Op::FNegate, int, Id(91), Id(90)));
    let error = verify::instruction(&module, bad).unwrap_err();
    let expected = format!("`%91 = OpFNegate {int} %90`: the result must be a scalar or vector of float type");
    assert_eq!(error.to_string(), expected);
    assert_eq!(verify::instruction(&module, add), Ok(()));
    assert_eq!(verify::function(&module, function), Err(error));
}

/// Damages one word of a shader at a time. Nothing may panic, and a sample must be judged as `spirv-val` judges it.
#[test]
fn damaged_shaders() {
    let mut state = 1u64;
    let mut random = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    };
    let mut refused = 0;
    for file in common::files(SHADERS, &["spv"]) {
        let original = binary::words(&std::fs::read(&file).unwrap()).unwrap();
        for _ in 0..300 {
            let mut words = original.clone();
            words[random(original.len())] ^= 1 << random(32);
            _ = ours(&words);
        }
        let instructions = binary::parse(&original).unwrap().1.map(Result::unwrap);
        let code = instructions.skip_while(|raw| raw.op != Op::Label).filter(|raw| !raw.operands.is_empty());
        let last_words: Vec<_> = code.map(|raw| raw.offset + (original[raw.offset] >> 16) as usize - 1).collect();
        for _ in 0..4 {
            let mut words = original.clone();
            words[last_words[random(last_words.len())]] = original[last_words[random(last_words.len())]];
            let (ours, theirs) = (ours(&words), spirv_val(&words));
            // Damage to an enumerant looks like a newer one.
            let is_vouched_for = ours.is_ok() && verify::excused(&Module::from_words(&words).unwrap()).is_empty();
            assert_eq!(is_vouched_for, theirs.is_ok(), "{}: {ours:?} {theirs:?}", file.display());
            refused += usize::from(ours.is_err());
        }
    }
    assert!(refused > 50);
}
