//! What the tests of several kinds start from.

use super::selectors::TwoWaySelector;
use crate::testing::fresh;

/// Switches on the low bits of the first word. Case 1 falls into the default, and that into case 2.
pub(super) const SWITCH: &str = "
    %20 = OpLabel
    %30 = OpAccessChain %18 %17 %10 %10
    %31 = OpLoad %5 %30
    %32 = OpBitwiseAnd %5 %31 %11
          OpSelectionMerge %25 None
          OpSwitch %32 %23 0 %21 1 %22 2 %24 -1 %25
    %21 = OpLabel
    %33 = OpPhi %5 %12 %20
          OpBranch %25
    %22 = OpLabel
          OpBranch %23
    %23 = OpLabel
          OpBranch %24
    %24 = OpLabel
    %34 = OpIAdd %5 %31 %12
          OpBranch %25
    %25 = OpLabel
    %35 = OpPhi %5 %33 %21 %34 %24 %10 %20
          OpStore %30 %35
          OpReturn";

/// `%50 = condition ? 1 : 2`, with a case for 1.
pub(super) fn one_or_two() -> TwoWaySelector {
    TwoWaySelector { fresh_id: fresh(50), if_true: ir::Id(11), if_false: ir::Id(12), default_is_true: false }
}
