use super::locals::recompute;
use super::parent::Parent;
use crate::steps::prelude::*;

message! {
    pub struct StoreThroughParent {
        1 => store: InstructionDescriptor,
        /// How many indices at the end of the access chain become those of the insertion.
        2 => levels: u32,
        3 => fresh_pointer_id: Fresh,
        4 => fresh_old_parent_id: Fresh,
        5 => fresh_new_parent_id: Fresh,
    }
}

impl Transformation for StoreThroughParent {
    const KIND: Kind = Kind::new::<Self>(
        1029,
        "store_through_parent",
        "Loads a whole composite, inserts a part and stores it all, instead of storing the part.",
    );

    type Plan = Parent;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Parent> {
        cx.all_fresh([self.fresh_pointer_id, self.fresh_old_parent_id, self.fresh_new_parent_id])?;
        let parent = Parent::of(cx, cx.locate_op(self.store, &[Op::Store])?, self.levels)?;
        require(parent.base.is_invocation_private(), "another invocation may use the other parts")?;
        cx.require_unrounded(cx.stored_value(parent.access))?;
        parent.pointer_type(cx)?;
        Ok(parent)
    }

    fn apply(&self, parent: Parent, cx: &mut Context) {
        let (Fresh(old), Fresh(new)) = (self.fresh_old_parent_id, self.fresh_new_parent_id);
        let (pointer, part) = (parent.load(cx, self.fresh_pointer_id.0, old), cx.stored_value(parent.access));
        let insertion = Instruction::value(Op::CompositeInsert, parent.ty, new, (part, old, &parent.path));
        cx.module.insert_before(parent.access, insertion);
        recompute(cx, parent.access, Op::Store, [pointer, new]);
        parent.drop_unused_chain(cx);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "store-through-parents",
    makes: &[&StoreThroughParent::KIND],
    rate: 20..=100,
    follow_ups: &["load-through-parents", "promote-variables", "dynamic-vector-operations"],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| op == Op::Store,
            |fz, store| {
                let levels = Parent::choose(fz, store, |_, parent| parent.base.is_invocation_private())?;
                let [fresh_pointer_id, fresh_old_parent_id, fresh_new_parent_id] = [(); 3].map(|()| fz.fresh_id());
                let store = fz.describe(store);
                fz.apply(StoreThroughParent {
                    store,
                    levels,
                    fresh_pointer_id,
                    fresh_old_parent_id,
                    fresh_new_parent_id,
                })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn store(after: u32) -> StoreThroughParent {
        StoreThroughParent {
            store: at(after, Op::Store),
            levels: 1,
            fresh_pointer_id: fresh(50),
            fresh_old_parent_id: fresh(51),
            fresh_new_parent_id: fresh(52),
        }
    }

    example!(StoreThroughParent, Case::new(STRUCT).example(store(24)));

    #[test]
    fn the_other_parts_are_written_back() {
        let diff = "
            - %24 = OpAccessChain %13 %21 %10
            - OpStore %24 %23
            + %51 = OpLoad %41 %21
            + %52 = OpCompositeInsert %41 %23 %51 0
            + OpStore %21 %52";
        Case::new(STRUCT).applies(store(24), diff);
    }

    #[test]
    fn refusals() {
        Case::new(STRUCT).refuses(store(25), "not a plain access chain");
        Case::new(STRUCT).refuses(store(27), "not plain data");
        let shared = Case::new(
            "%40 = OpTypeVector %5 2
             %41 = OpTypePointer Workgroup %40
             %42 = OpTypePointer Workgroup %5
             %43 = OpVariable %41 Workgroup
             %20 = OpLabel
             %21 = OpAccessChain %42 %43 %10
                   OpStore %21 %11
                   OpReturn",
        );
        shared.refuses(store(21), "another invocation");
    }

    #[test]
    fn pass() {
        Case::new(STRUCT).is_fuzzed_by(&PASS);
    }
}
