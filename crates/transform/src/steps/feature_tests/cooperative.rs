use super::*;
use crate::rules::cooperative::PARTS_MATRIX;
use crate::steps::control_flow::*;
use crate::steps::functions::{MergeFunctionReturns, OutlineFunction};
use crate::steps::memory::ReplaceCopyMemoryWithLoadStore;
use crate::steps::module::RaiseVersion;
use crate::steps::switches::{BreakDirectly, FallIntoMerge, WrapInSwitch};

const MATRIX: &str = "OpTypeCooperativeMatrixKHR %5 %41 %42 %42 %43";

/// %40 is the type, and %31 and %32 are values that invocations need not agree on.
fn holding(ty: &str, code: &str) -> Case {
    let text = format!(
        "     OpCapability VulkanMemoryModel
              OpCapability CooperativeMatrixKHR
              OpExtension \"SPV_KHR_cooperative_matrix\"
        %41 = OpConstant %6 3
        %42 = OpConstant %6 8
        %43 = OpConstant %6 2
        %40 = {ty}
        %44 = OpConstantNull %40
        %45 = OpTypePointer Function %40
        %48 = OpTypeFunction %40
        %20 = OpLabel
        %46 = OpVariable %45 Function %44
        %47 = OpVariable %45 Function
        %30 = OpAccessChain %18 %17 %10 %10
        %31 = OpLoad %5 %30
        %32 = OpIEqual %4 %31 %10
              Keep %12 %11
        {code}"
    );
    under("Logical Vulkan", &text).overflowing_after(199)
}

/// The step is a hazard for matrices, and sound for vectors in their place.
#[track_caller]
fn parts_matrices(code: &str, step: impl Transformation) {
    let known = |ty| holding(ty, code).knowing(|cx| cx.facts.mark_livesafe(&cx.module, Id(60)));
    known(MATRIX).warns(step.clone(), PARTS_MATRIX);
    known("OpTypeVector %5 2").then(step);
}

const BRANCH: &str = "
    %36 = OpIAdd %40 %44 %44
          OpSelectionMerge %23 None
          OpBranchConditional %32 %21 %22
    %21 = OpLabel
          OpBranch %24
    %24 = OpLabel
    %33 = OpIAdd %40 %36 %44
          OpBranch %23
    %22 = OpLabel
          OpBranch %23
    %23 = OpLabel
    %34 = OpIAdd %40 %44 %44
          OpCopyMemory %47 %46
          OpReturn
    %60 = OpFunction %2 None %3
    %61 = OpLabel
    %62 = OpIAdd %40 %44 %44
          OpReturn";

#[test]
fn arithmetic_stays_on_its_side_of_a_branch() {
    let copies = pairs(&[(21, 91), (22, 92), (24, 93)], fresh);
    parts_matrices(BRANCH, PropagateInstructionUp { block_id: Id(23), predecessor_id_to_fresh_id: copies.clone() });
    let sinking =
        PropagateInstructionDown { block_id: Id(20), phi_fresh_id: fresh(90), successor_id_to_fresh_id: copies };
    parts_matrices(BRANCH, sinking);
    parts_matrices(BRANCH, FlattenConditionalBranch { header_block_id: Id(20), ..Default::default() });
}

#[test]
fn no_new_branch_goes_around_a_matrix() {
    let duplication = DuplicateRegionWithSelection {
        new_entry_fresh_id: fresh(90),
        condition_id: Id(32),
        merge_label_fresh_id: fresh(91),
        entry_block_id: Id(21),
        exit_block_id: Id(24),
        ..Default::default()
    };
    parts_matrices(BRANCH, duplication);
    let (from, until) = (at(34, Op::IAdd), at(34, Op::CopyMemory));
    let wrapping = WrapInSwitch { from, until, selector: Id(31), default_label: fresh(90), merge_label: fresh(91) };
    parts_matrices(BRANCH, wrapping);
}

#[test]
fn no_new_instruction_takes_a_matrix_where_invocations_may_be_apart() {
    parts_matrices(BRANCH, load(46, at(22, Op::Branch)));
    parts_matrices(BRANCH, call(60, at(22, Op::Branch)));
    let copy_memory_instruction_descriptor = at(34, Op::CopyMemory);
    parts_matrices(BRANCH, ReplaceCopyMemoryWithLoadStore { fresh_id: fresh(90), copy_memory_instruction_descriptor });
    let outlining = OutlineFunction {
        entry_block: Id(21),
        exit_block: Id(24),
        new_function_struct_return_type_id: fresh(90),
        new_function_type_id: fresh(91),
        new_function_id: fresh(92),
        new_function_region_entry_block: fresh(93),
        new_caller_result_id: fresh(94),
        new_callee_result_id: fresh(95),
        ..Default::default()
    };
    parts_matrices(BRANCH, outlining);
}

#[test]
fn the_merge_ahead_of_a_matrix_stays() {
    let switch = "
              OpSelectionMerge %22 None
              OpSwitch %31 %22 1 %21
        %21 = OpLabel
              OpBranch %22
        %22 = OpLabel
        %33 = OpIAdd %40 %44 %44
              OpReturn";
    parts_matrices(switch, FallIntoMerge { header: Id(20), until: at(33, Op::Return), merge_label: fresh(90) });
    let looping = "
              OpBranch %21
        %21 = OpLabel
              OpLoopMerge %26 %25 None
              OpBranch %22
        %22 = OpLabel
              OpSelectionMerge %24 None
              OpBranchConditional %32 %23 %24
        %23 = OpLabel
              OpBranch %24
        %24 = OpLabel
              OpBranch %25
        %25 = OpLabel
        %33 = OpIAdd %40 %44 %44
              OpBranchConditional %9 %21 %26
        %26 = OpLabel
              OpReturn";
    parts_matrices(looping, BreakDirectly { block: Id(23) });
}

#[test]
fn no_phi_carries_a_returned_matrix_out_of_a_loop() {
    let code = "
        %33 = OpFunctionCall %40 %60
              OpReturn
        %60 = OpFunction %40 None %48
        %61 = OpLabel
              OpBranch %62
        %62 = OpLabel
              OpLoopMerge %65 %64 None
              OpBranchConditional %8 %63 %65
        %63 = OpLabel
              OpReturnValue %44
        %64 = OpLabel
              OpBranch %62
        %65 = OpLabel
              OpBranch %66
        %66 = OpLabel
              OpReturnValue %44";
    let merging = MergeFunctionReturns {
        function_id: Id(60),
        outer_header_id: fresh(90),
        outer_return_id: fresh(91),
        return_val_id: fresh(92),
        unreachable_continue_id: fresh(93),
        any_returnable_val_id: Id(44),
        return_merging_info: Vec::new(),
    };
    parts_matrices(code, merging);
}

#[test]
fn the_version_stays_below_that_of_varying_subgroups() {
    let case = holding(MATRIX, "OpReturn").knowing(|cx| cx.env = ir::TargetEnv::Vulkan1_3);
    case.warns(RaiseVersion { minor: 6 }, "another size");
}
