//! The module reducer, on modules that are recent, or newer than the tables.

use ir::{Id, Module, Op, Version};
use spirv_morph_reduce::{Answer, Reducer};

/// Opcode 60000 makes %31 from a struct and a value of an arm. The load has a new bit, which takes %29.
const SHADER: &str = r#"
          OpCapability Shader
          OpCapability Float64
          OpCapability !60000
          OpExtension "SPV_EXT_next_year"
          OpMemoryModel Logical GLSL450
          OpEntryPoint GLCompute %10 "main"
          OpUnknown(60001, 1)
          OpExecutionMode %10 LocalSize 1 1 1
    %11 = OpTypeVoid
    %12 = OpTypeFunction %11
    %13 = OpTypeInt 32 0
    %14 = OpTypeBool
    %15 = OpTypeStruct %13 %13
    %16 = OpConstant %13 3
    %17 = OpConstantComposite %15 %16 %16
    %18 = OpConstantTrue %14
    %19 = OpTypePointer Private %13
    %20 = OpVariable %19 Private
    %10 = OpFunction %11 None %12
    %21 = OpLabel
    %28 = OpIMul %13 %16 %16
    %29 = OpIAdd %13 %16 %16
          OpStore %20 %28
          OpSelectionMerge %23 None
          OpBranchConditional %18 %22 %23
    %22 = OpLabel
    %30 = OpNot %13 %16
          OpUnknown(60000, 5) %13 %31 %17 %30
    %32 = OpLoad %13 %20 !0x8000000 %29
          OpUnknown(60002, 2) %31
    %23 = OpLabel
          OpReturn
          OpFunctionEnd"#;

fn newer_instructions(words: &[u32]) -> Vec<Vec<u32>> {
    let is_newer = |op: Op| op == Op::Load || op == Op(60000) || op == Op(60002);
    ir::binary::instructions(words).filter(|raw| is_newer(raw.op)).map(|raw| raw.operands.to_vec()).collect()
}

#[test]
fn what_a_newer_instruction_may_need_stays_while_it_does() {
    let original = ir::text::assemble(SHADER, Version::V1_3).unwrap();
    let mut test = |words: &[u32]| {
        let module = Module::from_words(words).unwrap();
        ir::verify::module(&module).unwrap();
        let holds = |op| ir::binary::instructions(words).any(|raw| raw.op == op);
        let text = ir::text::disassemble(words).unwrap();
        if holds(Op(60000)) {
            assert!(text.contains("%15 = OpTypeStruct %13 %13") && module.def(Id(30)).is_some(), "{text}");
            assert!(text.contains("Float64") && text.contains("!60000") && text.contains("next_year"), "{text}");
        }
        assert!(holds(Op(60000)) || !holds(Op(60002)), "{text}");
        assert!(!text.contains("!134217728") || module.def(Id(29)).is_some(), "{text}");
        Answer::from(newer_instructions(words) == newer_instructions(&original))
    };
    let best = Reducer::new(&original, None).unwrap().run(&mut test, None).unwrap().best;
    assert!(ir::binary::instructions(&best).all(|raw| ![Op::IMul, Op::Store].contains(&raw.op)));
}

#[test]
fn newer_instructions_go_when_the_test_does_not_need_them() {
    let original = ir::text::assemble(SHADER, Version::V1_3).unwrap();
    let best = Reducer::new(&original, None).unwrap().run(&mut |_: &[u32]| Answer::Interesting, None).unwrap().best;
    assert_eq!(newer_instructions(&best), Vec::<Vec<u32>>::new());
}

#[test]
fn a_struct_keeps_the_members_that_an_untyped_chain_counts_on() {
    let text = include_str!("../../ir/tests/modern/untyped-pointers.spvasm")
        .replace("OpTypeStruct %uint", "OpTypeStruct %uint %uint")
        .replace("OpDecorate %Data Block", "OpDecorate %Data Block OpMemberDecorate %Data 1 Offset 4")
        .replace("%Data %data %u0", "%Data %data %u1");
    let holds =
        |words: &[u32], op| ir::binary::instructions(words).find(|raw| raw.op == op).map(|raw| raw.operands.len());
    let mut test = |words: &[u32]| Answer::from(holds(words, Op::UntypedAccessChainKHR).is_some());
    let original = ir::text::assemble(&text, Version::V1_6).unwrap();
    let best = Reducer::new(&original, None).unwrap().run(&mut test, None).unwrap().best;
    assert_eq!(holds(&best, Op::TypeStruct), Some(2));
}
