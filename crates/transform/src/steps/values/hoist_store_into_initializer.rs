use super::locals::{Local, local, recompute};
use crate::steps::prelude::*;

message! {
    pub struct HoistStoreIntoInitializer {
        1 => store: InstructionDescriptor,
    }
}

impl Transformation for HoistStoreIntoInitializer {
    const KIND: Kind = Kind::new::<Self>(
        1024,
        "hoist_store_into_initializer",
        "Makes the constant that is first stored in a local variable its initializer.",
    );

    type Plan = (Inst, Local);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let store = cx.locate_op(self.store, &[Op::Store])?;
        let (variable, value) = (local(cx, cx.accessed_pointer(store))?, cx.stored_value(store));
        require(cx.op_of(value).is_constant() && !cx.is_decorated(value), "the value is not a plain constant")?;
        require(!cx.has_binding_memory_operands(store), "the store has memory operands")?;
        let mut others = cx.users(variable.id).filter(|&user| user != store);
        require(others.clone().all(|user| cx.inst_dominates(store, user)), "the store is not the first access")?;
        let runs_once = cx.block_of(store).is_some_and(|block| {
            cx.is_structurally_reachable(block)
                && !cx.is_loop_header(block)
                && cx.enclosing_loops(block).next().is_none()
        });
        require(runs_once || others.all(|user| cx.op(user) == Op::Load), "the store may reset the variable in a loop")?;
        Ok((store, variable))
    }

    fn apply(&self, (store, variable): Self::Plan, cx: &mut Context) {
        recompute(cx, variable.def, Op::Variable, (StorageClass::Function, cx.stored_value(store)));
        cx.module.remove(store);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "hoist-initializers",
    makes: &[&HoistStoreIntoInitializer::KIND],
    rate: 30..=90,
    follow_ups: &["inline-functions", "private-variables"],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| op == Op::Store,
            |fz, store| {
                let store = fz.op_of(fz.stored_value(store)).is_constant().then(|| fz.describe(store))?;
                fz.apply(HoistStoreIntoInitializer { store })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn hoist(after: u32) -> HoistStoreIntoInitializer {
        HoistStoreIntoInitializer { store: at(after, Op::Store) }
    }

    example!(HoistStoreIntoInitializer, Case::new(LOOP).example(hoist(20)));

    #[test]
    fn the_store_goes() {
        let diff = "
            - %21 = OpVariable %13 Function
            + %21 = OpVariable %13 Function %10
              %22 = OpVariable %13 Function %12
            - OpStore %21 %10";
        Case::new(LOOP).applies(hoist(20), diff);
    }

    #[test]
    fn in_a_loop_nothing_else_may_write() {
        let with = |code: &str| {
            let shader = LOOP.replace("%22 = ", "%35 = OpVariable %13 Function\n%22 = ");
            Case::new(&shader.replace("%28 = ", &format!("OpStore %35 %11\n%36 = OpLoad %5 %35\n{code}\n%28 = ")))
        };
        with("").then(hoist(26));
        with("OpStore %35 %12").refuses(hoist(26), "in a loop");
    }

    #[test]
    fn refusals() {
        Case::new(LOOP).refuses(hoist(31), "not a plain constant");
        Case::new(LOOP).refuses(hoist(33), "not a local variable");
        Case::new(&LOOP.replace("%22 %30", "%22 %11")).refuses(hoist(30), "not the first");
        Case::new(&LOOP.replace("%21 %10", "%21 %10 Volatile")).refuses(hoist(20), "memory operands");
    }

    #[test]
    fn pass() {
        Case::new(LOOP).is_fuzzed_by(&PASS);
    }
}
