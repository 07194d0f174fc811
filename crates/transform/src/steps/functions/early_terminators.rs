//! The terminators that leave a function without returning, and the functions that wrap them.

use crate::steps::prelude::*;

pub(super) const EARLY_TERMINATORS: [Op; 3] = [Op::Kill, Op::Unreachable, Op::TerminateInvocation];

/// `void`, and the type of a function that takes and returns nothing.
pub(super) fn wrapper_types(cx: &Context) -> Option<(Id, Id)> {
    let void = cx.find_type(Op::TypeVoid, ())?;
    Some((void, cx.find_type(Op::TypeFunction, void)?))
}

/// The first callable function that does nothing but execute `terminator`.
pub(super) fn wrapper_of(cx: &Context, terminator: Op) -> Option<Function> {
    let (_, function_type) = wrapper_types(cx)?;
    cx.functions().iter().copied().find(|&function| {
        let first = cx.entry_block(function).and_then(|block| cx.body(block).next());
        first.is_some_and(|inst| cx.op(inst) == terminator)
            && cx.function_type(function) == function_type
            && !cx.is_entry_point(cx.function_id(function))
    })
}

pub(super) fn returns(cx: &Context, block: Block) -> bool {
    matches!(cx.op(cx.terminator(block)), Op::Return | Op::ReturnValue)
}
