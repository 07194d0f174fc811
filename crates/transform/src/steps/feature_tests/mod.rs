//! The rules that a feature of SPIR-V lays on steps of several families. Each hazard has a control that differs from
//! it in just that feature.

mod cooperative;
mod divergence;
mod memory;

use super::functions::FunctionCall;
use super::memory::Load;
use super::prelude::*;
use super::synonyms::{AddSynonym, SynonymType};
use crate::testing::flow::MAXIMAL_RECONVERGENCE;
use crate::testing::*;

/// A compute shader of SPIR-V 1.5 with another addressing and memory model.
fn under(model: &str, text: &str) -> Case {
    Case::module(Version::V1_5, &around(Stage::Compute, Version::V1_5, text).replace("Logical GLSL450", model))
}

/// For a module that gives no result to compare.
#[track_caller]
fn assert_no_hazard(case: &Case, step: impl Transformation) {
    let outcome = crate::Step::new(step).attempt(&mut case.cx.clone(), |_| false);
    assert!(outcome.is_applied(), "{outcome:?}");
}

fn load(pointer: u32, instruction_to_insert_before: InstructionDescriptor) -> Load {
    Load { fresh_id: fresh(90), pointer_id: Id(pointer), instruction_to_insert_before, ..Load::default() }
}

fn call(callee: u32, instruction_to_insert_before: InstructionDescriptor) -> FunctionCall {
    FunctionCall { fresh_id: fresh(90), callee_id: Id(callee), argument_id: Vec::new(), instruction_to_insert_before }
}

#[test]
fn maximal_reconvergence_forbids_equal_targets_in_a_new_callee() {
    let text = "
        %20 = OpLabel
              Keep %11
              OpSelectionMerge %22 None
              OpBranchConditional %9 %21 %22
        %21 = OpLabel
              OpBranch %22
        %22 = OpLabel
              OpReturn
        %23 = OpFunction %2 None %3
        %24 = OpLabel
              OpSelectionMerge %25 None
              OpBranchConditional %8 %25 %25
        %25 = OpLabel
              OpReturn";
    let step = call(23, at(21, Op::Branch));
    Case::new(text).dead(&[21]).then(step.clone());
    Case::new(&format!("{MAXIMAL_RECONVERGENCE}{text}")).dead(&[21]).invalidates(step, "equal targets");
}

#[test]
fn a_function_that_nothing_calls_yet_may_not_read_the_outputs_of_a_mesh() {
    let text = "
              OpDecorate %33 Location 0
        %30 = OpTypeArray %5 %12
        %31 = OpTypePointer Output %30
        %33 = OpVariable %31 Output
        %20 = OpLabel
              Keep %11
              OpReturn
        %23 = OpFunction %2 None %3
        %24 = OpLabel
              OpReturn";
    let fragment = around(Stage::Fragment, Version::V1_5, text);
    let modes = "LocalSize 1 1 1 OpExecutionMode %1 OutputPoints
        OpExecutionMode %1 OutputVertices 2 OpExecutionMode %1 OutputPrimitivesEXT 2";
    let mesh = (fragment.replace("Fragment", "MeshEXT").replace("OriginUpperLeft", modes))
        .replace("OpCapability Shader", "OpCapability MeshShadingEXT OpExtension \"SPV_EXT_mesh_shader\"");
    let step = load(33, at(24, Op::Return));
    Case::module(Version::V1_5, &fragment).then(step.clone());
    Case::module(Version::V1_5, &mesh).warns(step, "may not be read");
}

#[test]
fn a_pointer_to_a_block_of_built_ins_is_not_copied() {
    let vertex = |decoration: &str| {
        let text = format!(
            "      {decoration}
                   OpDecorate %30 Block
             %30 = OpTypeStruct %7
             %31 = OpTypePointer Output %30
             %33 = OpVariable %31 Output
             %34 = OpTypePointer Output %7
             %20 = OpLabel
             %21 = OpAccessChain %34 %33 %10
                   OpReturn"
        );
        let fragment = around(Stage::Fragment, Version::V1_3, &text);
        Case::module(
            Version::V1_3,
            &fragment.replace("Fragment", "Vertex").replace("OpExecutionMode %1 OriginUpperLeft", ""),
        )
    };
    let (synonym_type, insert_before) = (SynonymType::COPY_OBJECT, at(21, Op::Return));
    let step = AddSynonym { result_id: Id(33), synonym_type, synonym_fresh_id: fresh(90), insert_before };
    vertex("OpMemberDecorate %30 0 BuiltIn PointSize").warns(step.clone(), "every built-in");
    assert_no_hazard(&vertex("OpMemberDecorate %30 0 Location 0"), step);
}
