//! What the tests of several kinds start from.

use ir::Id;

use crate::testing::pairs;
use crate::wire::{Fresh, Pair};

/// Sums the numbers below 4, and stores the sum. The store has it from a phi.
pub(super) const SUM: &str = "
    %40 = OpConstant %5 4
    %20 = OpLabel
    %36 = OpAccessChain %18 %17 %10 %10
          OpBranch %21
    %21 = OpLabel
    %30 = OpPhi %5 %10 %20 %34 %23
    %31 = OpPhi %5 %10 %20 %33 %23
    %32 = OpSLessThan %4 %30 %40
          OpLoopMerge %24 %23 None
          OpBranchConditional %32 %22 %24
    %22 = OpLabel
    %33 = OpIAdd %5 %31 %30
          OpBranch %23
    %23 = OpLabel
    %34 = OpIAdd %5 %30 %11
          OpBranch %21
    %24 = OpLabel
    %35 = OpPhi %5 %31 %21
          OpStore %36 %35
          OpReturn";

/// Maps each id from 21 to 39 to the one that is `offset` higher.
pub(super) fn shifted_by(offset: u32) -> Vec<Pair<Id, Fresh>> {
    pairs(&(21..40).map(|id| (id, id + offset)).collect::<Vec<_>>(), crate::testing::fresh)
}
