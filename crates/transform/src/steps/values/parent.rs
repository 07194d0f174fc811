//! Reaching a part of memory by way of the whole composite that holds it.

use super::locals::delete;
use crate::rules::effects::is_chain;
use crate::steps::prelude::*;

/// The composite that an access chain passes through some indices before its end.
pub struct Parent {
    /// A load or a store.
    pub(super) access: Inst,
    chain: Inst,
    pub(super) base: Pointer,
    pub(super) ty: Id,
    /// How many indices of the chain lead to the composite.
    kept: usize,
    /// The others, as literals.
    pub(super) path: Vec<u32>,
}

impl Parent {
    pub(super) fn of(cx: &Context, access: Inst, levels: u32) -> Check<Parent> {
        require(!cx.has_binding_memory_operands(access), "the access has memory operands")?;
        let pointer = cx.accessed_pointer(access);
        let chain = cx.def(pointer).filter(|&def| is_chain(cx.op(def)) && cx.is_at_most_relaxed(pointer));
        let chain = chain.or_refuse("the pointer is not a plain access chain")?;
        let base = cx.pointer(cx.chain_base(chain)).or_refuse("the base is not a usable pointer")?;
        let indices = cx.chain_indices(chain);
        let kept = indices.len().checked_sub(levels as usize).filter(|_| levels > 0);
        let kept = kept.or_refuse("the chain has no such parent")?;
        let ty = indices[..kept].iter().try_fold(base.pointee, |ty, &index| cx.indexed_type(ty, index));
        let ty = ty.filter(|&ty| is_loadable(cx, ty)).or_refuse("the parent is not plain data of modest size")?;
        let literal = |&index: &Id| u32::try_from(cx.constant_bits(index)?).ok();
        let path = indices[kept..].iter().map(literal).collect::<Option<Vec<u32>>>();
        let path = path.filter(|path| cx.walk_type(ty, path).is_some()).or_refuse("an index is not a known part")?;
        require(!cx.is_volatile(base), "the memory is volatile")?;
        Ok(Parent { access, chain, base, ty, kept, path })
    }

    /// A random parent that passes the test, with its pointer type declared, and how many levels up it is.
    pub(super) fn choose(fz: &mut Fuzzer, access: Inst, test: impl Fn(&Context, &Parent) -> bool) -> Option<u32> {
        let indices = fz
            .def(fz.accessed_pointer(access))
            .filter(|&def| is_chain(fz.op(def)))
            .map(|def| fz.chain_indices(def).len())?;
        let most = 1 + fz.below(indices.max(1)) as u32;
        let parent =
            (1..=most).rev().find_map(|levels| Parent::of(fz, access, levels).ok().filter(|it| test(fz, it)))?;
        fz.need_pointer_type(parent.base.class, parent.ty)?;
        Some(parent.path.len() as u32)
    }

    pub(super) fn pointer_type(&self, cx: &Context) -> Check<Id> {
        cx.pointer_type(self.base.class, self.ty).or_refuse("the parent's pointer type is not declared")
    }

    /// Loads the composite as `value`, and gives its pointer: `fresh_pointer`, unless the base serves.
    pub(super) fn load(&self, cx: &mut Context, fresh_pointer: Id, value: Id) -> Id {
        let pointer = if self.kept == 0 { self.base.id } else { fresh_pointer };
        if self.kept > 0 {
            let ty = self.pointer_type(cx).expect("the check found the type");
            let kept = &cx.chain_indices(self.chain)[..self.kept];
            let shorter = Instruction::value(cx.op(self.chain), ty, pointer, (self.base.id, kept));
            cx.module.insert_before(self.access, shorter);
        }
        cx.module.insert_before(self.access, Instruction::value(Op::Load, self.ty, value, pointer));
        pointer
    }

    /// A chain that nothing needs would keep the variable from being promoted.
    pub(super) fn drop_unused_chain(&self, cx: &mut Context) {
        if let Some(id) = cx.result(self.chain).filter(|&id| cx.uses(id).next().is_none() && !cx.facts.mentions(id)) {
            delete(cx, id);
        }
    }
}

/// A handy type, or a small block of such.
fn is_loadable(cx: &Context, ty: Id) -> bool {
    let is_small_block = || match cx.ty(ty) {
        Type::Struct { members } => {
            members.len() <= 16
                && members.iter().all(|&member| cx.is_handy_type(member))
                && !cx.type_contains(ty, Contains::BUILT_IN | Contains::VOLATILE | Contains::RELAXED_PRECISION)
        }
        _ => false,
    };
    cx.is_handy_type(ty) || cx.type_contains(ty, Contains::BLOCK) && is_small_block()
}
