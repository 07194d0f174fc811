//! Finds out whether a driver cuts long loops short on purpose, as some that run on the CPU do.

use interp::Oracle;
use pipeline::{Inputs, Stage, TestCase};
use process::Limits;
use vulkan::{Outcome, Runner};

/// A driver that stops sooner than this has a bug, not a guard against endless loops.
pub(super) const LEAST: u64 = 10_000;
const TRIED: u32 = 2_000_000;
/// Such a driver counts the turns of all loops together, for a batch of up to this many invocations.
const BATCH: u64 = 16;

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

/// The most turns that a driver may count for this run.
pub(super) fn turns_counted(oracle: &Oracle) -> u64 {
    BATCH * oracle.run().most_loop_turns
}

/// The turns after which the driver leaves a loop, if it does.
pub(super) fn measure(runner: &mut Runner, limits: &Limits) -> Option<u64> {
    let Outcome::Finished(outputs) = runner.run(&counter(TRIED), limits).ok()? else { return None };
    let count = u64::from(*outputs.words.values().next()?.get(1)?);
    (LEAST..TRIED.into()).contains(&count).then_some(count)
}

fn counter(turns: u32) -> TestCase {
    let words = ir::text::assemble(COUNTER, ir::Version::V1_3).expect("the shader is well formed");
    let inputs =
        format!(r#"{{"dispatch": [1, 1, 1], "buffers": [{{"set": 0, "binding": 0, "words": [{turns}, 0, 0]}}]}}"#);
    let inputs = Inputs::from_json(inputs.as_bytes()).expect("the inputs are well formed");
    TestCase::new(Stage::new(&words).expect("the shader is well formed"), inputs).expect("the inputs fit")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counter_counts() {
        let oracle = Oracle::new(counter(1000), 100_000).unwrap();
        assert_eq!(oracle.results().outputs.words.values().next().unwrap()[1], 1000);
        assert_eq!(turns_counted(&oracle), BATCH * 999);
    }
}
