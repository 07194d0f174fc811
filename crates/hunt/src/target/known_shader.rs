//! A shader that any device must get right.

use interp::{Oracle, Verdict};
use pipeline::{Inputs, Stage, TestCase};
use process::Limits;
use vulkan::{Outcome, Runner};

/// Counts up to word 0, and writes the count to word 1. Word 2 keeps a compiler from solving the loop.
const COUNTER: &str = r#"OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %Data Block
    OpMemberDecorate %Data 0 Offset 0
    OpDecorate %data DescriptorSet 0
    OpDecorate %data Binding 0
    %void = OpTypeVoid
    %function = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %words = OpTypeVector %uint 3
    %Data = OpTypeStruct %words
    %to_data = OpTypePointer StorageBuffer %Data
    %to_words = OpTypePointer StorageBuffer %words
    %data = OpVariable %to_data StorageBuffer
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %main = OpFunction %void None %function
    %entry = OpLabel
    %place = OpAccessChain %to_words %data %zero
    %given = OpLoad %words %place
    %end = OpCompositeExtract %uint %given 0
    OpBranch %loop
    %loop = OpLabel
    %count = OpPhi %uint %zero %entry %next %loop
    %hash = OpPhi %uint %end %entry %mixed %loop
    %next = OpIAdd %uint %count %one
    %square = OpIMul %uint %hash %hash
    %mixed = OpBitwiseXor %uint %square %next
    %goes_on = OpULessThan %bool %next %end
    OpLoopMerge %exit %loop None
    OpBranchConditional %goes_on %loop %exit
    %exit = OpLabel
    %result = OpCompositeConstruct %words %end %next %mixed
    OpStore %place %result
    OpReturn
    OpFunctionEnd"#;

pub(crate) fn counter(turns: u32) -> TestCase {
    let words = ir::text::assemble(COUNTER, ir::Version::V1_3).expect("the shader is well formed");
    let inputs =
        format!(r#"{{"dispatch": [1, 1, 1], "buffers": [{{"set": 0, "binding": 0, "words": [{turns}, 0, 0]}}]}}"#);
    let inputs = Inputs::from_json(inputs.as_bytes()).expect("the inputs are well formed");
    TestCase::new(Stage::new(&words).expect("the shader is well formed"), inputs).expect("the inputs fit")
}

/// What became of it, unless the device ran it rightly.
pub(super) fn failure_to_run(runner: &mut Runner, limits: &Limits) -> Option<String> {
    let oracle = Oracle::new(counter(10), 10_000).expect("the shader ends");
    match runner.run(oracle.case(), limits) {
        Ok(Outcome::Finished(outputs)) => match oracle.judge_outputs(&outputs) {
            Verdict::Allowed { .. } => None,
            _ => Some("it did not write the result".into()),
        },
        Ok(other) => Some(other.to_string()),
        Err(error) => Some(error.to_string()),
    }
}
