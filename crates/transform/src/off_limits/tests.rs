//! Parts of a known shader are disguised as newer ones. With the disguise off again, its variants can be judged.

use ir::{Instruction, Version};

use super::*;
use crate::steps::control_flow::SplitBlock;
use crate::testing::*;
use crate::{Context, OnHazard, Outcome, Step};

/// The entry point calls %40, which uses a private variable, and %60, which calls %70.
const SHADER: &str = "
          OpDecorate %33 Volatile
    %30 = OpExtInstImport \"GLSL.std.450\"
    %31 = OpTypeFunction %5 %5
    %32 = OpTypePointer Private %5
    %33 = OpVariable %32 Private %12
    %34 = OpTypeStruct %5 %5
    %35 = OpConstantComposite %34 %11 %12
    %36 = OpTypePointer Workgroup %5
    %37 = OpVariable %36 Workgroup
    %20 = OpLabel
    %21 = OpAccessChain %18 %17 %10 %10
    %22 = OpLoad %5 %21
    %23 = OpFunctionCall %5 %40 %22
    %24 = OpFunctionCall %5 %60 %23
    %25 = OpLoad %5 %33
          Keep %24 %25
          OpReturn
    %40 = OpFunction %5 None %31
    %41 = OpFunctionParameter %5
    %42 = OpLabel
    %43 = OpVariable %13 Function %11
    %44 = OpIMul %5 %41 %12
          OpStore %33 %44
          OpStore %37 %44
          OpBranch %45
    %45 = OpLabel
    %46 = OpLoad %5 %43
    %47 = OpExtInst %5 %30 SMax %44 %46
    %48 = OpCompositeExtract %5 %35 1
    %49 = OpIAdd %5 %47 %48
          OpReturnValue %49
    %60 = OpFunction %5 None %31
    %61 = OpFunctionParameter %5
    %62 = OpLabel
    %63 = OpFunctionCall %5 %70 %61
          OpReturnValue %63
    %70 = OpFunction %5 None %31
    %71 = OpFunctionParameter %5
    %72 = OpLabel
    %73 = OpISub %5 %71 %11
          OpReturnValue %73";

const NEWER: u32 = 40_000;
const NEW_BIT: u32 = 1 << 27;

/// The module with each instruction's words changed. The first of them is its opcode.
fn rewritten(cx: &Context, change: impl Fn(&mut Vec<u32>)) -> Context {
    let old = cx.words();
    let mut words = old[..ir::Header::WORDS].to_vec();
    for raw in ir::binary::instructions(&old) {
        let mut copy = old[raw.offset..][..(old[raw.offset] >> 16) as usize].to_vec();
        copy[0] &= 0xFFFF;
        change(&mut copy);
        ir::binary::append(&mut words, Op(copy[0] as u16), &copy[1..]);
    }
    Context::new(Module::from_words(&words).unwrap(), cx.env)
}

/// Adds to the word at `index` of the instruction that starts so.
fn with_newer_word(case: &Case, op: Op, start: &[u32], index: usize) -> Context {
    let newer = rewritten(&case.cx, |words| {
        if words[0] == u32::from(op.0) && words[1..].starts_with(start) {
            words[index] += NEWER;
        }
    });
    assert!(newer.off_limits.is_some(), "{op} {start:?} is not there");
    newer
}

fn case() -> Case {
    Case::with(Stage::Compute, Version::V1_4, SHADER)
}

#[track_caller]
fn assert_soundly_fuzzed(newer: &Context, undisguise: impl Fn(&mut Vec<u32>)) {
    let kinds = case().is_fuzzed_as(newer, |variant| rewritten(variant, &undisguise));
    assert!(kinds.iter().filter(|kind| !kind.is_declaration()).count() > 400, "the rest is left alone too");
}

#[test]
fn newer_opcodes() {
    for (op, start) in [
        (Op::IMul, &[5, 44][..]),
        (Op::Store, &[37]),
        (Op::Variable, &[13, 43]),
        (Op::Branch, &[45]),
        (Op::ReturnValue, &[49]),
        (Op::FunctionCall, &[5, 63]),
        (Op::TypeStruct, &[34]),
        (Op::ConstantComposite, &[34, 35]),
        (Op::Store, &[33]),
    ] {
        assert_soundly_fuzzed(&with_newer_word(&case(), op, start, 0), |words| words[0] %= NEWER);
    }
}

#[test]
fn newer_enumerants_and_extended_instructions() {
    for (op, start, index) in [(Op::Decorate, &[33][..], 2), (Op::ExtInst, &[5, 47], 4)] {
        assert_soundly_fuzzed(&with_newer_word(&case(), op, start, index), |words| {
            if words[0] == u32::from(op.0) {
                words[index] %= NEWER;
            }
        });
    }
}

#[test]
fn a_newer_bit_with_an_id_after_it() {
    let is_the_load = |words: &[u32]| words.starts_with(&[Op::Load.0.into(), 5, 46]);
    let newer = rewritten(&case().cx, |words| {
        if is_the_load(words) {
            words.extend([NEW_BIT, 44]);
        }
    });
    // As a use of %44 that the judges can see.
    assert_soundly_fuzzed(&newer, |words| {
        if is_the_load(words) {
            assert_eq!(words[3..], [43, NEW_BIT, 44]);
            *words = vec![Op::Select.0.into(), 5, 46, 9, 44, 11];
        }
    });
}

#[test]
fn a_newer_capability_alone_closes_nothing() {
    let mut module = case().cx.module;
    module.insert(ir::Place::SectionEnd(ir::Section::Capabilities), Instruction::new(Op::Capability, NEWER));
    let newer = Context::new(module, case().cx.env);
    assert!(newer.functions().iter().all(|&function| !newer.is_closed(function)));
}

#[test]
fn a_recorded_step_that_comes_near_is_a_hazard() {
    let newer = with_newer_word(&case(), Op::IMul, &[5, 44], 0);
    let split = [Step::new(SplitBlock { instruction_to_split_before: at(46, Op::Load), fresh_id: fresh(200) })];
    let outcome = |on_hazard| crate::replay(&mut newer.clone(), &split, on_hazard).remove(0);
    assert!(matches!(outcome(OnHazard::Skip), Outcome::Withheld(hazards) if hazards.to_string().contains("newer")));
    assert!(outcome(OnHazard::Apply).is_applied());
}
