//! What may be passed to a function.

use crate::steps::prelude::*;

pub(super) const RELEVANT_POINTEE: &str = "the callee may overwrite memory that matters";

/// The rules for a new argument of type `ty` in a call at `site`. Gives the pointer, if it is one.
pub(super) fn check_argument(
    cx: &Context,
    (argument, ty): (Id, Id),
    site: Inst,
    hazards: &mut Hazards,
) -> Check<Option<Pointer>> {
    require(cx.operand_type(argument, site)? == ty, "an argument has the wrong type")?;
    cx.require_full_support(ty)?;
    let Type::Pointer { class, pointee } = cx.ty(ty) else {
        require(cx.op_of(ty) != Op::TypeUntypedPointerKHR, "a pointer argument is untyped")?;
        return Ok(None);
    };
    let may_vary = cx.has_capability(Capability::Addresses)
        || class == StorageClass::PhysicalStorageBuffer
        || class == StorageClass::StorageBuffer && cx.has_capability(Capability::VariablePointersStorageBuffer)
        || class == StorageClass::Workgroup && cx.has_capability(Capability::VariablePointers);
    hazards.when(cx.has_addresses_in_vain(), "a logical pointer may not be fit to pass");
    if !may_vary {
        use StorageClass::{AtomicCounter, Function, Private, UniformConstant, Workgroup};
        let is_passable = matches!(class, Function | Private | Workgroup | UniformConstant | AtomicCounter);
        require(is_passable, "a pointer of that storage class cannot be an argument")?;
        require_declaration(cx, argument)?;
    }
    let caller = cx.function_around(site)?;
    cx.check_static_use(argument, caller, hazards)?;
    Ok(Some(Pointer { id: argument, class, pointee }))
}

pub(super) fn require_declaration(cx: &Context, pointer: Id) -> Check {
    require(
        matches!(cx.op_of(pointer), Op::Variable | Op::FunctionParameter),
        "a pointer argument is not a variable or a parameter",
    )
}

/// Whether the callee would reach the memory by another name too, which it may assume that it does not.
pub(super) fn would_alias(cx: &Context, pointer: Id, other_arguments: &[Id], callee: Function) -> bool {
    let is_named_within = || {
        let tree = cx.call_tree(callee);
        cx.users(pointer).any(|user| cx.function_of(user).is_some_and(|function| tree.contains(&function)))
    };
    other_arguments.contains(&pointer) || cx.is_global(pointer) && is_named_within()
}

pub(super) const ALIASING: &str = "the callee would reach one variable by two names";

impl Fuzzer<'_> {
    /// An argument whose value does not matter, for a call at `site`. A pointer leads to an irrelevant
    /// variable: one that passes the test, or else a new one.
    pub(super) fn need_argument(&mut self, ty: Id, site: Inst, test: impl Fn(&Context, Id) -> bool) -> Option<Id> {
        if self.op_of(ty) != Op::TypePointer {
            return self.need_placeholder(ty);
        }
        let is_spare =
            |cx: &Context, id| cx.facts.is_pointee_irrelevant(id) && cx.op_of(id) == Op::Variable && test(cx, id);
        self.sample_of_type(site, ty, is_spare).or_else(|| self.new_irrelevant_variable(ty, self.function_of(site)?))
    }
}

/// Whether [`Fuzzer::need_argument`] can supply the type without a further resource.
pub(super) fn is_easily_supplied(cx: &Context, ty: Id) -> bool {
    match cx.ty(ty) {
        Type::Pointer { class: StorageClass::Function | StorageClass::Private, pointee } => {
            cx.is_variable_type(pointee)
        }
        _ => cx.is_handy_type(ty),
    }
}
