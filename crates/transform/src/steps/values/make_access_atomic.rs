use spirv::{ExecutionModel, Scope};

use super::locals::recompute;
use crate::steps::prelude::*;

message! {
    pub struct MakeAccessAtomic {
        1 => access: InstructionDescriptor,
        /// If given, a store becomes an exchange with this result.
        2 => fresh_exchange_id: Fresh,
    }
}

/// The scope of all invocations that can reach the memory, if the load or store may be atomic.
pub(crate) fn atomic_scope(cx: &Context, access: Inst) -> Check<Scope> {
    require(!cx.has_binding_memory_operands(access), "the access has memory operands")?;
    let pointer = cx.pointer(cx.accessed_pointer(access)).or_refuse("the id is not a usable pointer")?;
    require(matches!(cx.ty(pointer.pointee), Type::Int { width: 32, .. }), "the pointee is not a 32-bit integer")?;
    let scope = match pointer.class {
        StorageClass::Workgroup => Scope::Workgroup,
        StorageClass::StorageBuffer => Scope::Device,
        StorageClass::Uniform if cx.root_of(pointer.id).is_some_and(|root| cx.is_buffer_block(root)) => Scope::Device,
        _ => return Err(Refusal("the storage class allows no atomic access")),
    };
    let limits = [Decoration::NonWritable, Decoration::NonReadable, Decoration::Volatile, Decoration::RelaxedPrecision];
    require(
        cx.root_of(pointer.id).is_some()
            && !limits.into_iter().any(|kind| cx.memory_is_decorated(pointer.id, kind))
            && cx.result(access).is_none_or(|id| !cx.is_decorated(id)),
        "a decoration limits the access",
    )?;
    require(
        cx.all_stages_are(ExecutionModel::GLCompute) && !cx.has_capability(Capability::VulkanMemoryModel),
        "an atomic access may need a device feature",
    )?;
    Ok(scope)
}

impl Transformation for MakeAccessAtomic {
    const KIND: Kind = Kind::new::<Self>(
        1030,
        "make_access_atomic",
        "Makes a load or store of shared memory a relaxed atomic load, store or exchange.",
    );

    /// The access, its scope and its semantics.
    type Plan = (Inst, [Id; 2]);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let access = cx.locate_op(self.access, &[Op::Load, Op::Store])?;
        let scope = atomic_scope(cx, access)?;
        if self.fresh_exchange_id.0 != Id::NONE {
            // Writing back what was read would race with other readers.
            require(cx.op(access) == Op::Store, "only a store can become an exchange")?;
            cx.fresh(self.fresh_exchange_id)?;
        }
        let constant = |value| {
            let found = cx.find_int(value, false);
            found.or_refuse("the scope or the semantics is not declared as an unsigned constant")
        };
        Ok((access, [constant(scope as u32)?, constant(0)?]))
    }

    fn apply(&self, (access, ordering): Self::Plan, cx: &mut Context) {
        let pointer = cx.accessed_pointer(access);
        if cx.op(access) == Op::Load {
            return recompute(cx, access, Op::AtomicLoad, (pointer, ordering));
        }
        let value = cx.stored_value(access);
        let (ty, operands) = (cx.type_of(value).unwrap_or_default(), (pointer, ordering, value));
        let atomic = match self.fresh_exchange_id.0.given() {
            Some(id) => Instruction::value(Op::AtomicExchange, ty, id, operands),
            None => Instruction::new(Op::AtomicStore, operands),
        };
        cx.module.replace(access, atomic);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "atomic-accesses",
    makes: &[&MakeAccessAtomic::KIND],
    rate: 5..=50,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| matches!(op, Op::Load | Op::Store),
            |fz, access| {
                let scope = atomic_scope(fz, access).ok()?;
                fz.need_int(scope as u32, false)?;
                fz.need_int(0, false)?;
                let is_exchange = fz.op(access) == Op::Store && fz.coin();
                let fresh_exchange_id = if is_exchange { fz.fresh_id() } else { Fresh::default() };
                fz.apply(MakeAccessAtomic { access: fz.describe(access), fresh_exchange_id })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    const INCREMENT: &str = "
        %40 = OpConstant %6 0
        %41 = OpConstant %6 1
        %20 = OpLabel
        %21 = OpAccessChain %18 %17 %10 %10
        %22 = OpLoad %5 %21
        %23 = OpIAdd %5 %22 %11
              OpStore %21 %23
              OpReturn";

    fn atomic(op: Op, exchange: u32) -> MakeAccessAtomic {
        MakeAccessAtomic { access: at(20, op), fresh_exchange_id: fresh(exchange) }
    }

    example!(MakeAccessAtomic, Case::new(INCREMENT).example(atomic(Op::Store, 50)));

    #[test]
    fn the_three_forms() {
        let case = Case::new(INCREMENT);
        case.applies(atomic(Op::Load, 0), "- %22 = OpLoad %5 %21\n+ %22 = OpAtomicLoad %5 %21 %41 %40");
        case.applies(atomic(Op::Store, 0), "- OpStore %21 %23\n+ OpAtomicStore %21 %41 %40 %23");
        case.applies(atomic(Op::Store, 50), "- OpStore %21 %23\n+ %50 = OpAtomicExchange %5 %21 %41 %40 %23");
    }

    #[test]
    fn refusals() {
        Case::new(INCREMENT).refuses(atomic(Op::Load, 50), "only a store");
        Case::new(INCREMENT).irrelevant(&[41]).refuses(atomic(Op::Load, 0), "not declared");
        Case::new(LOOP).refuses(atomic(Op::Store, 0), "storage class");
        Case::with(Stage::Fragment, Version::V1_3, INCREMENT).refuses(atomic(Op::Load, 0), "device feature");
        Case::new(&format!("OpMemberDecorate %15 0 Volatile\n{INCREMENT}")).refuses(atomic(Op::Load, 0), "decoration");
    }

    #[test]
    fn pass() {
        Case::new(LOOP).is_fuzzed_by(&PASS);
    }
}
