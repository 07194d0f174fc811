//! How many routes a run makes. A route is a recipe that brings its own types, variables, blocks or function.

use std::cell::Cell;

use crate::recipe::{Recipe, complete, for_each_data_operand, is_simple};
use crate::steps::prelude::*;

/// A route adds dozens of instructions, each a site for more, and may be in the shader's busiest loop.
const ROUTES_PER_SWEEP: u32 = 5;
const IDS_PER_RUN: usize = 2000;

/// A check may look at all callers of a function or all uses of an output, so few are made.
const TRIES_PER_SWEEP: u32 = 60;

/// Makes a step for a random operand of some instructions. `suits` is given the operand's value and type.
pub(super) fn route_operands<R: Recipe>(
    fz: &mut Fuzzer,
    chance: Chance,
    suits: impl Fn(&Context, Id, Id) -> bool,
    make: impl Fn(&mut Fuzzer, IdUseDescriptor, Id) -> Option<R>,
) {
    let mut added = 0;
    let earlier = fz.steps().iter().filter(|step| super::FAMILY.kinds.contains(&step.kind()));
    earlier.for_each(|step| step.message().for_each_fresh(&mut |_| added += 1));
    if added >= IDS_PER_RUN {
        return;
    }
    let (routes, tries) = (Cell::new(0), Cell::new(0));
    let fits = |cx: &Context, value, ty| {
        routes.get() < ROUTES_PER_SWEEP && tries.get() < TRIES_PER_SWEEP && is_simple(cx, ty) && suits(cx, value, ty)
    };
    for_each_data_operand(fz, chance, fits, |fz, operand, ty| {
        tries.set(tries.get() + 1);
        let step = make(fz, operand, ty)?;
        complete(fz, step).map(|()| routes.set(routes.get() + 1))
    });
}
