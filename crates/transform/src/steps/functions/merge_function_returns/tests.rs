use super::*;
use crate::testing::*;

/// %40 returns from %45, inside two loops, and from %51.
const NESTED: &str = "
    %30 = OpTypeFunction %5 %4
    %20 = OpLabel
    %21 = OpFunctionCall %5 %40 %8
    %22 = OpFunctionCall %5 %40 %9
    %23 = OpAccessChain %18 %17 %10 %10
    %24 = OpAccessChain %18 %17 %10 %11
          OpStore %23 %21
          OpStore %24 %22
          OpReturn
    %40 = OpFunction %5 None %30
    %41 = OpFunctionParameter %4
    %42 = OpLabel
          OpBranch %43
    %43 = OpLabel
    %53 = OpPhi %5 %10 %42 %11 %49
          OpLoopMerge %50 %49 None
          OpBranch %44
    %44 = OpLabel
          OpLoopMerge %48 %47 None
          OpBranch %56
    %56 = OpLabel
          OpSelectionMerge %46 None
          OpBranchConditional %41 %45 %46
    %45 = OpLabel
          OpReturnValue %12
    %46 = OpLabel
    %54 = OpIAdd %5 %53 %11
          OpBranch %47
    %47 = OpLabel
          OpBranchConditional %9 %44 %48
    %48 = OpLabel
    %52 = OpPhi %5 %54 %47
          OpBranch %49
    %49 = OpLabel
          OpBranchConditional %9 %43 %50
    %50 = OpLabel
          OpBranch %51
    %51 = OpLabel
          OpReturnValue %11";

const TWO_RETURNS: &str = "
    %30 = OpTypeFunction %5 %4
    %20 = OpLabel
    %21 = OpFunctionCall %5 %40 %8
%22 = OpFunctionCall %5 %40 %9
    Keep %21 %22
    OpReturn
    %40 = OpFunction %5 None %30
    %41 = OpFunctionParameter %4
    %42 = OpLabel
    OpBranch %43
    %43 = OpLabel
    OpSelectionMerge %45 None
    OpBranchConditional %41 %44 %45
    %44 = OpLabel
    OpReturnValue %11
    %45 = OpLabel
    OpReturnValue %12";

fn record(block: u32, placeholders: &[(u32, u32)]) -> ReturnMergingInfo {
    ReturnMergingInfo {
        merge_block_id: Id(block),
        is_returning_id: fresh(block + 100),
        maybe_return_val_id: fresh(block + 101),
        opphi_to_suitable_id: pairs(placeholders, Id),
    }
}

fn merge_with(return_merging_info: Vec<ReturnMergingInfo>) -> MergeFunctionReturns {
    MergeFunctionReturns {
        function_id: Id(40),
        outer_header_id: fresh(90),
        outer_return_id: fresh(91),
        return_val_id: fresh(92),
        any_returnable_val_id: Id(11),
        return_merging_info,
        unreachable_continue_id: fresh(93),
    }
}

fn merge(placeholder: u32) -> MergeFunctionReturns {
    merge_with(vec![record(48, &[(52, placeholder)]), record(50, &[])])
}

example!(MergeFunctionReturns, Case::new(TWO_RETURNS).example(merge_with(vec![])));

#[test]
fn a_return_breaks_out_of_one_loop_after_another() {
    let diff = "
          %42 = OpLabel
        + OpBranch %90
        + %90 = OpLabel
        + OpLoopMerge %91 %93 None
        ...
        - %53 = OpPhi %5 %10 %42 %11 %49
        + %53 = OpPhi %5 %10 %90 %11 %49
        ...
        - OpReturnValue %12
        + OpBranch %48
        ...
        - %52 = OpPhi %5 %54 %47
        - OpBranch %49
        + %148 = OpPhi %4 %8 %45 %9 %47
        + %149 = OpPhi %5 %12 %45 %11 %47
        + %52 = OpPhi %5 %54 %47 %53 %45
        + OpBranchConditional %148 %50 %49
        ...
        - OpBranch %51
        + %150 = OpPhi %4 %148 %48 %9 %49
        + %151 = OpPhi %5 %149 %48 %11 %49
        + OpBranchConditional %150 %91 %51
          %51 = OpLabel
        - OpReturnValue %11
        + OpBranch %91
        + %91 = OpLabel
        + %92 = OpPhi %5 %151 %50 %11 %51
        + OpReturnValue %92
        + %93 = OpLabel
        + OpBranch %90";
    Case::new(NESTED).applies(merge(53), diff);
}

#[test]
fn overflow_ids_go_to_the_deepest_block_first() {
    Case::new(NESTED).refuses(merge_with(vec![]), "no record");
    let after = Case::new(NESTED).overflowing_after(199).then(merge_with(vec![]));
    let place = |id| (after.cx.label(after.cx.defining_block(Id(id)).unwrap()).0, after.cx.type_of(Id(id)).unwrap());
    assert_eq!([200, 201, 202, 203].map(place), [(48, BOOL), (48, INT), (50, BOOL), (50, INT)]);
}

#[test]
fn a_missing_placeholder_gives_way_to_the_first_value_of_its_type() {
    let after = Case::new(NESTED).then(merge(77));
    assert_eq!(after.cx.ids(after.cx.def(Id(52)).unwrap()), ids(&[54, 47, 10, 45]));
}

#[test]
fn refusals() {
    let case = Case::new(NESTED);
    case.refuses(MergeFunctionReturns { function_id: MAIN, ..merge(10) }, "does not end in OpBranch");
    case.refuses(MergeFunctionReturns { return_val_id: fresh(148), ..merge(10) }, "twice");
    case.refuses(MergeFunctionReturns { any_returnable_val_id: Id(40), ..merge(10) }, "not an available value");
    case.refuses(merge(8), "wrong type");
    case.refuses(merge(54), "not available where the function returns");
    case.clone().irrelevant(&[8]).refuses(merge(10), "true and false");
    Case::new(&NESTED.replace("OpBranch %51", "OpNop\nOpBranch %51")).refuses(merge(10), "more than phis");
    Case::new(&NESTED.replace("OpBranchConditional %9 %43 %50", "OpBranch %43")).refuses(merge(10), "unreachable");
}

#[test]
fn every_use_stays_dominated() {
    Case::new(&NESTED.replace("OpReturnValue %11", "OpReturnValue %54")).refuses(merge(10), "bypass");
    let in_outer_loop = NESTED.replace("%49 = OpLabel", "%49 = OpLabel\n%55 = OpCopyObject %5 %54");
    Case::new(&in_outer_loop).refuses(merge(10), "bypass");
    Case::new(&format!("OpName %54 \"sum\"\n{NESTED}")).then(merge(10));
}

#[test]
fn facts_about_the_blocks_on_the_way_must_stay_true() {
    Case::new(NESTED).dead(&[50]).warns(merge(10), "recorded as dead");
    let known = Case::new(NESTED).synonyms(52, 11);
    known.warns(merge(10), "would be false");
    known.then(merge(11));
}

#[test]
fn pass() {
    let kills = NESTED.replace("OpReturnValue %12", "OpKill").replace("OpBranch %51", "OpNop\nOpBranch %51");
    let kills = kills.replace("OpStore %23 %21", "").replace("OpStore %24 %22", "");
    // The first call returns, and the second kills.
    let kills = kills.replace("%40 %9", "%40 %8").replacen("%40 %8", "%40 %9\nKeep %21", 1);
    Case::with(Stage::Fragment, Version::V1_3, &kills).is_fuzzed_by(&PASS);
}
