//! What the tests of the kinds that record synonyms share.

use ir::{Id, Op};

use crate::facts::Data;
use crate::testing::*;
use crate::wire::InstructionDescriptor;

/// Values of many types in a live block %20, then a dead block %27, and the end in %28.
pub(crate) const VALUES: &str = "
          OpDecorate %26 RelaxedPrecision
    %30 = OpTypeVector %5 2
    %31 = OpTypeVector %5 3
    %32 = OpTypeArray %30 %12
    %33 = OpTypeStruct %5 %32
    %34 = OpConstantComposite %30 %11 %12
    %35 = OpConstantComposite %32 %34 %34
    %36 = OpUndef %5
    %37 = OpUndef %30
    %38 = OpConstant %5 7
    %39 = OpSpecConstant %5 2
    %40 = OpTypeArray %5 %39
    %41 = OpConstantNull %40
    %42 = OpConstant %7 -0
    %20 = OpLabel
    %21 = OpVariable %13 Function %11
    %22 = OpLoad %5 %21
    %23 = OpCompositeConstruct %30 %22 %12
    %24 = OpCompositeConstruct %33 %22 %35
    %25 = OpAccessChain %18 %17 %10 %10
    %26 = OpIAdd %5 %22 %22
          OpStore %25 %22
          OpSelectionMerge %28 None
          OpBranchConditional %9 %27 %28
    %27 = OpLabel
          OpBranch %28
    %28 = OpLabel
          OpReturn";

/// A loaded value %22 and a vector %23, in the one block %28.
pub(crate) const VECTOR: &str = "
    %30 = OpTypeVector %5 2
    %31 = OpTypeVector %5 3
    %28 = OpLabel
    %21 = OpAccessChain %18 %17 %10 %10
    %22 = OpLoad %5 %21
    %23 = OpCompositeConstruct %30 %22 %12
          Keep %23.1 %23.0
          OpReturn";

/// A 16-bit vector %23 that may only be stored or converted, and its component %24.
pub(crate) const STORAGE_ONLY: &str = "
          OpCapability StorageBuffer16BitAccess
          OpMemberDecorate %32 0 Offset 0
          OpDecorate %32 Block
          OpDecorate %34 DescriptorSet 0
          OpDecorate %34 Binding 1
    %30 = OpTypeInt 16 1
    %31 = OpTypeVector %30 2
    %32 = OpTypeStruct %31
    %33 = OpTypePointer StorageBuffer %32
    %34 = OpVariable %33 StorageBuffer
    %35 = OpTypePointer StorageBuffer %31
    %20 = OpLabel
    %22 = OpAccessChain %35 %34 %10
    %23 = OpLoad %31 %22
    %24 = OpSConvert %30 %11
    %25 = OpSConvert %5 %24
          Keep %25
          OpBranch %28
    %28 = OpLabel
          OpReturn";

/// A loaded array of samplers %23, and its first element %24.
pub(crate) const SAMPLERS: &str = "
          OpDecorate %33 DescriptorSet 0
          OpDecorate %33 Binding 1
    %30 = OpTypeSampler
    %31 = OpTypeArray %30 %12
    %32 = OpTypePointer UniformConstant %31
    %33 = OpVariable %32 UniformConstant
    %34 = OpTypePointer UniformConstant %30
    %20 = OpLabel
    %22 = OpAccessChain %34 %33 %10
    %23 = OpLoad %31 %33
    %24 = OpLoad %30 %22
          OpBranch %28
    %28 = OpLabel
          OpReturn";

/// [`VALUES`], in which %38 is irrelevant.
pub(crate) fn values() -> Case {
    Case::new(VALUES).dead(&[27]).irrelevant(&[38])
}

pub(crate) fn end() -> InstructionDescriptor {
    at(28, Op::Return)
}

pub(crate) fn dead_end() -> InstructionDescriptor {
    at(27, Op::Branch)
}

#[derive(Debug, PartialEq)]
pub(crate) enum Known {
    Not,
    Doubtfully,
    Surely,
}

/// How far two values or parts, each given as an id followed by indices, are known to be equal.
pub(crate) fn equal(case: &Case, a: &[u32], b: &[u32]) -> Known {
    let [a, b] = [a, b].map(|data| Data::part(Id(data[0]), &data[1..]));
    match (case.cx.facts.are_synonyms(a, b), case.cx.facts.are_sound_synonyms(a, b)) {
        (_, true) => Known::Surely,
        (true, _) => Known::Doubtfully,
        _ => Known::Not,
    }
}

/// Has a store write the synonym in place of `old`, which puts the fact to the interpreter's test.
#[track_caller]
pub(crate) fn stores_the_same(case: &Case, old: u32, synonym: u32, store: InstructionDescriptor) {
    assert_eq!(equal(case, &[old], &[synonym]), Known::Surely);
    let stored = case.cx.locate_use(use_of(old, store, 1)).unwrap();
    case.allows_edit(|cx| cx.module.set_use(stored, Id(synonym)));
}
