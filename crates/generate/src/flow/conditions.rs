//! What a routine branches on. Each is an exact scalar, since a branch in doubt would spoil every output.

use super::locals::{Slot, constant};
use super::routine::Routine;
use crate::Construct;
use crate::operands::Source;
use crate::operations::COMPARISONS;
use crate::prelude::*;
use crate::value::at;

type Condition = (Construct, u32, fn(&mut Routine, &mut Generator) -> Option<Val>);

const CONDITIONS: [Condition; 8] = [
    ("tests of integers", 24, |routine, g| {
        let val = routine.known_integer(g)?;
        Some(test(g, &val))
    }),
    ("tests of flags", 16, |routine, g| {
        let flag = routine.any_fixed(g, |num| num == Num::BOOL)?;
        Some(routine.read(g, flag))
    }),
    ("repeated conditions", 5, |_, g| g.earlier(|val| val.num == Num::BOOL && is_exact(val))),
    ("computed conditions", 6, |routine, g| routine.may_call_out(g).then(|| exact_expr(g, Num::BOOL))),
    ("conditions from inputs", 4, |routine, g| {
        (!routine.is_sealed).then_some(())?;
        let source = g.any(&[Source::Varying, Source::Varying, Source::Uniform]);
        Some(g.new_leaf_from(source, Num::BOOL))
    }),
    ("constant conditions", 1, |routine, g| Some(if routine.is_sealed { constant(g, Num::BOOL) } else { flag(g) })),
    ("short circuits", 3, |routine, g| {
        routine.may_call_out(g).then_some(())?;
        deeper(g, |g| routine.short_circuit(g))
    }),
    ("combined conditions", 3, |routine, g| {
        deeper(g, |g| {
            let op = g.any(&[Op::LogicalAnd, Op::LogicalOr, Op::LogicalNotEqual]);
            let (a, b) = (routine.condition(g), routine.condition(g));
            g.int(op, &a, &b)
        })
    }),
];

/// A condition that is made of others takes a level of the expression, if one is left.
fn deeper(g: &mut Generator, write: impl FnOnce(&mut Generator) -> Val) -> Option<Val> {
    g.depth = g.depth.checked_sub(1)?;
    let val = write(g);
    g.depth += 1;
    Some(val)
}

fn is_exact(val: &Val) -> bool {
    matches!(val.lanes[..], [Track::Exact(_)])
}

/// What an exact scalar is at each point that runs.
pub(super) fn running(g: &Generator, val: &Val) -> Vec<u64> {
    let points = val.lanes[0].exact().expect("a routine branches only on what is exact");
    (0..g.flow.runs.len()).filter(|&point| g.flow.runs[point]).map(|point| at(points, point)).collect()
}

pub(super) fn negated(g: &mut Generator, condition: &Val) -> Val {
    let lanes = g.evaluate_lanes([condition], |[bits]| Some(bits ^ 1)).expect("it has no domain");
    g.emit(Op::LogicalNot, Num::BOOL, condition, lanes)
}

fn flag(g: &mut Generator) -> Val {
    let source = if g.sometimes("specialisation constants", 50) { Source::Specialised } else { Source::Constant };
    let bits = g.below(2).into();
    g.leaf_from(source, Num::BOOL, |_| bits)
}

/// A scalar expression. If that is not exact, it becomes an output, and a leaf stands in for it.
pub(super) fn exact_expr(g: &mut Generator, num: Num) -> Val {
    let val = g.expr(num);
    if is_exact(&val) {
        return val;
    }
    g.output(&val);
    g.new_leaf(num)
}

/// Compares with one of its own values, so that some points go each way if they can, and `<` differs from `<=`.
fn test(g: &mut Generator, val: &Val) -> Val {
    let mut val = val.clone();
    if g.sometimes("tests of low bits", 12) {
        let low = g.any(&[1, 1, 2, 3]);
        let low = g.splat(val.num, low);
        val = g.int(Op::BitwiseAnd, &val, &low);
    }
    let values = running(g, &val);
    let pivot = if values.is_empty() { 0 } else { g.any(&values) };
    let pivot = g.splat(val.num, pivot);
    let (a, b) = if g.chance(75) { (&val, &pivot) } else { (&pivot, &val) };
    let splits = |g: &mut Generator, &op: &Op| {
        let outcomes = running(g, &Val { lanes: g.int_lanes(op, a, b)?, ..val.clone() });
        (outcomes.contains(&0) && outcomes.contains(&1)).then_some(op)
    };
    let can_split = values.iter().any(|&bits| bits != values[0]);
    let op = can_split.then(|| g.first_that(&COMPARISONS, splits)).flatten().unwrap_or_else(|| g.pick(&COMPARISONS));
    g.int(op, a, b)
}

impl Routine {
    pub fn condition(&mut self, g: &mut Generator) -> Val {
        let made = g.first_that(&CONDITIONS, |g, condition| condition.2(self, g));
        let mut condition = made.unwrap_or_else(|| constant(g, Num::BOOL));
        if g.sometimes("OpLogicalNot", 8) {
            condition = negated(g, &condition);
        }
        if g.sometimes("OpExpectKHR", 2) && g.require(&[Capability::ExpectAssumeKHR]).is_some() {
            let expected = constant(g, Num::BOOL);
            condition = g.emit(Op::ExpectKHR, Num::BOOL, (&condition, &expected), condition.lanes.clone());
        }
        condition
    }

    /// An exact scalar: a counter if there is one, an earlier value, or one that differs between invocations.
    pub fn known_integer(&mut self, g: &mut Generator) -> Option<Val> {
        if let Some(counter) = self.any_fixed(g, Num::is_int).filter(|_| self.is_sealed || g.chance(75)) {
            return Some(self.read(g, counter));
        }
        let varies = |val: &Val| val.num.is_int() && is_exact(val) && val.lanes[0].constant().is_none();
        let earlier = g.chance(35).then(|| g.earlier(varies)).flatten();
        if earlier.is_some() || self.is_sealed {
            return earlier;
        }
        if g.sometimes("tests of the invocation", 15) {
            return Some(g.invocation());
        }
        let num = g.int_num().scalar();
        let source = g.any(&[Source::Varying, Source::Varying, Source::Varying, Source::Uniform]);
        Some(g.new_leaf_from(source, num))
    }

    /// `a && b` or `a || b`, where `b` is worked out only if it matters.
    pub fn short_circuit(&mut self, g: &mut Generator) -> Val {
        let (first, is_and) = (self.condition(g), g.chance(50));
        // What the first is where it decides may be spelt as a constant.
        let decided = if g.chance(40) { g.splat(Num::BOOL, (!is_and).into()) } else { first.clone() };
        let result = Slot::first_of(self.declare(g, &[decided], false));
        self.construct(g, |routine, g, merge| {
            routine.guarded(g, (&first, is_and), merge, |routine, g| {
                let second = routine.condition(g);
                routine.write(g, result, &second);
            });
        });
        let val = self.read(g, result);
        self.locals.pop();
        val
    }
}
