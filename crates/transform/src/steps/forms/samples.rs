//! A test shader for routes, and operands of it.

use super::nest::{Layer, LayerForm};
use crate::steps::prelude::*;
use crate::testing::*;

/// Stores the sum of a word of the buffer and a lane of a float vector.
pub(super) const SHADER: &str = "
    %40 = OpTypeVector %7 2
    %41 = OpConstant %7 3
    %42 = OpConstant %7 5
    %43 = OpConstantComposite %40 %41 %42
    %44 = OpUndef %5
    %20 = OpLabel
    %21 = OpAccessChain %18 %17 %10 %10
    %22 = OpLoad %5 %21
    %23 = OpCompositeExtract %7 %43 1
    %24 = OpConvertFToS %5 %23
    %25 = OpCopyObject %5 %44
    %26 = OpIAdd %5 %22 %24
          OpStore %21 %26
          OpReturn";

/// The integer constant 1, which is surely defined, and an integer that is not.
pub(super) const WITNESS: Id = Id(11);
pub(super) const UNDEFINED: Id = Id(25);

pub(super) fn shader() -> Case {
    Case::new(SHADER)
}

pub(super) fn word() -> IdUseDescriptor {
    use_of(22, at(26, Op::IAdd), 0)
}

pub(super) fn constant_vector() -> IdUseDescriptor {
    use_of(43, at(23, Op::CompositeExtract), 0)
}

/// A struct, of an array, of a vector or matrix.
pub(super) fn layers() -> Vec<Layer> {
    let layers = [(LayerForm::MIXED_STRUCT, 4, 3), (LayerForm::ARRAY, 2, 1), (LayerForm::LANES, 3, 2)];
    layers.map(|(form, count, index)| Layer { form, count, index }).into()
}

/// One layer, which keeps an example short.
pub(super) fn pair(form: LayerForm) -> Vec<Layer> {
    vec![Layer { form, count: 2, index: 1 }]
}
