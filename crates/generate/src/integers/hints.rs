//! What a shader may tell a compiler about its values without changing them.

use super::leaves;
use crate::operations::ORDERS;
use crate::prelude::*;

/// It is not offered to later code.
pub(super) fn undefined(g: &mut Generator, num: Num) -> Val {
    let ty = g.ty_of(num);
    Val::opaque(if g.chance(50) { g.declare_once(Op::Undef, ty, ()) } else { g.value(Op::Undef, ty, ()) }, num)
}

pub(super) fn beside_undefined(g: &mut Generator, num: Num) -> Option<Val> {
    (num.class != Class::Float).then(|| g.take("OpUndef"))??;
    let (val, other, is_first) = (g.expr(num), undefined(g, num), g.chance(50));
    let condition = g.leaf_with(num.bools(), |_| is_first.into());
    let (yes, no) = if is_first { (&val, &other) } else { (&other, &val) };
    Some(g.emit(Op::Select, num, (&condition, yes, no), val.lanes.clone()))
}

pub(super) fn hinted(g: &mut Generator, num: Num) -> Option<Val> {
    (num.class != Class::Float).then(|| g.require(&[Capability::ExpectAssumeKHR]))??;
    let val = g.expr(num);
    if num.is_int() && num.lanes == 1 && g.sometimes("OpAssumeTrueKHR", 50) && assume(g, &val).is_some() {
        return Some(val);
    }
    // It need not be right.
    let expected = g.leaf(num);
    Some(g.emit(Op::ExpectKHR, num, (&val, &expected), val.lanes.clone()))
}

/// States a bound that the value only just keeps.
fn assume(g: &mut Generator, val: &Val) -> Option<()> {
    let points = val.lanes[0].exact()?;
    let (op, bound) = g.first_that(ORDERS, |g, &op| {
        (0..4).find_map(|_| {
            let met = g.any(points);
            let bound = leaves::close_to(&mut g.rng, met) & mask(val.num.width);
            let bound = g.splat(val.num, bound);
            let truth = Val { lanes: g.int_lanes(op, val, &bound)?, ..val.clone() };
            g.holds(&truth, |bits| bits == 1).then_some((op, bound))
        })
    })?;
    let condition = g.int(op, val, &bound);
    g.effect(Op::AssumeTrueKHR, &condition);
    Some(())
}
