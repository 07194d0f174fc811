//! Which pointers may be derived by other access chains than they are.

use crate::steps::prelude::*;

/// Pointers to descriptors and to blocks of built-ins are left alone: how they are indexed says what is used.
pub(super) fn plain_pointer(cx: &Context, id: Id) -> Check<Pointer> {
    use StorageClass::*;
    let is_plain = |pointer: &Pointer| {
        matches!(
            pointer.class,
            Function | Private | Workgroup | Uniform | StorageBuffer | PushConstant | Input | Output
        ) && !cx.type_contains(pointer.pointee, Contains::BUILT_IN | Contains::OPAQUE | Contains::NON_DATA)
            && !cx.is_descriptor_array(*pointer)
            && (cx.op_of(id) == Op::Variable || !cx.is_decorated(id))
    };
    cx.pointer(id).filter(is_plain).or_refuse("the id is not an undecorated pointer to plain data")
}
