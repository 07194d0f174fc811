//! The little control flow that surrounds single accesses. The code inside is straight, and its values are not tracked.

use spirv::LoopControl;

use crate::prelude::*;

/// An exact condition, which may differ between invocations.
pub fn condition(g: &mut Generator) -> Val {
    g.leaf_with(Num::BOOL, |rng| rng.random_range(0..2))
}

/// The first where the condition holds, and else the second.
pub fn by_phi(g: &mut Generator, condition: &Val, [yes, no]: [Value; 2]) -> Value {
    let header = g.block();
    let then = g.only_if(condition.value, |g| g.block());
    g.value(Op::Phi, yes.ty, (yes, then, no, header))
}

/// The body gets the number of the turn and of the next. It also gets the value that is carried, and gives the next.
pub fn repeat(
    g: &mut Generator,
    turns: u32,
    first: Option<Value>,
    write: impl FnOnce(&mut Generator, [Value; 2], Option<Value>) -> Option<Value>,
) -> Option<Value> {
    let (num, boolean) = (g.any(&[Num::INT, Num::UINT]), g.ty_of(Num::BOOL));
    let [zero, one, limit] = [0, 1, turns].map(|bits| g.splat(num, bits.into()).value);
    let (before, [header, body, latch, merge]) = (g.block(), [(); 4].map(|()| g.label()));
    g.begin(header);
    let (counter, carried) = (g.phi(zero.ty), first.map(|first| g.phi(first.ty)));
    let goes_on = g.value(Op::SLessThan, boolean, (counter.value, limit));
    let control = g.any(&[LoopControl::NONE, LoopControl::UNROLL, LoopControl::DONT_UNROLL]);
    g.effect(Op::LoopMerge, (merge, latch, control.bits()));
    g.effect(Op::BranchConditional, (goes_on, body, merge));
    g.begin(body);
    let next = g.value(Op::IAdd, zero.ty, (counter.value, one));
    let changed = g.scope(|g| write(g, [counter.value, next], carried.map(|phi| phi.value)));
    g.begin(latch);
    g.effect(Op::Branch, header);
    for (phi, (first, later)) in [(counter, (zero, next))].into_iter().chain(carried.zip(first.zip(changed))) {
        g.incoming(phi, first, before);
        g.incoming(phi, later, latch);
    }
    g.begin(merge);
    carried.map(|phi| phi.value)
}
