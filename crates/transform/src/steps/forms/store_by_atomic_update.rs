use crate::recipe::*;
use crate::steps::prelude::*;
use crate::steps::values::atomic_scope;

message! {
    pub struct StoreByAtomicUpdate {
        1 => store: InstructionDescriptor,
        2 => opcode: Opcode,
        3 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    StoreByAtomicUpdate,
    draft,
    1132,
    "store_by_atomic_update",
    "Replaces a store to shared memory by a store of another value, and an atomic operation that makes it right."
);

/// Each with what it leaves its operand unchanged against, or else the other number that it works with.
const UPDATES: [(Op, u32); 12] = [
    (Op::AtomicIAdd, 0),
    (Op::AtomicOr, 0),
    (Op::AtomicXor, 0),
    (Op::AtomicAnd, u32::MAX),
    (Op::AtomicUMin, u32::MAX),
    (Op::AtomicUMax, 0),
    (Op::AtomicSMin, i32::MAX as u32),
    (Op::AtomicSMax, i32::MIN as u32),
    (Op::AtomicCompareExchange, 77),
    (Op::AtomicISub, 77),
    (Op::AtomicIDecrement, 1),
    (Op::AtomicIIncrement, u32::MAX),
];

// A plain store has no race, so no other invocation can see what the memory holds in between.
fn draft(step: &StoreByAtomicUpdate, d: &mut Draft) -> Check<Goal> {
    let (cx, op) = (d.cx, step.opcode.op());
    let store = cx.locate_op(step.store, &[Op::Store])?;
    let (pointer, value) = (cx.accessed_pointer(store), d.typed(cx.stored_value(store)));
    let (scope, ty) = (atomic_scope(cx, store)?, value.ty);
    let (_, word) = UPDATES.into_iter().find(|update| update.0 == op).or_refuse("the opcode is no atomic update")?;
    let (scope, relaxed, constant) = (d.uint(scope as u32), d.uint(0), d.scalar(ty, word.into()));
    let (first, operands) = match op {
        Op::AtomicCompareExchange => (constant, vec![relaxed, value, constant]),
        Op::AtomicISub => (d.value(Op::IAdd, ty, [value, constant]), vec![constant]),
        Op::AtomicIDecrement | Op::AtomicIIncrement => (d.value(Op::IAdd, ty, [value, constant]), vec![]),
        _ => (constant, vec![value]),
    };
    d.effect(Op::Store, (pointer, first));
    Ok(Goal::Replaces(store, Instruction::value(op, ty.0, d.fresh(), (pointer, scope, relaxed, &operands))))
}

pub(super) const PASS: Pass = Pass {
    name: "atomic-updates",
    makes: &[&StoreByAtomicUpdate::KIND],
    rate: 10..=60,
    follow_ups: &["split-access-chains", "empty-access-chains"],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| op == Op::Store,
            |fz, store| {
                atomic_scope(fz, store).ok()?;
                let opcode = fz.pick(&UPDATES)?.0.into();
                complete(fz, StoreByAtomicUpdate { store: fz.describe(store), opcode, fresh_ids: Vec::new() })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn by(op: Op) -> StoreByAtomicUpdate {
        StoreByAtomicUpdate { store: at(26, Op::Store), opcode: op.into(), fresh_ids: Vec::new() }
    }

    example!(StoreByAtomicUpdate, shader().completed_example(by(Op::AtomicISub)));

    #[test]
    fn each_update_leaves_the_value() {
        let case = shader();
        for (op, _) in UPDATES {
            case.keeps_result(by(op), &[&op.to_string()]);
        }
        case.refuses(by(Op::AtomicLoad), "no atomic update");
        case.is_fuzzed_by(&PASS);
        Case::with(Stage::Fragment, Version::V1_3, SHADER).refuses(by(Op::AtomicOr), "device feature");
    }
}
