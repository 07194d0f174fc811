//! Operations on integers and Booleans, and the moves of lanes for every class.
//!
//! Most expressions come from a table of [`shapes`], written in the notation of [`template`]. A [`writer`] gives a
//! shape its operations, constants and variables, and may miss it slightly.

mod beyond;
mod emit;
mod hints;
mod lanes;
mod leaves;
mod operation;
mod packed;
mod shapes;
mod template;
mod writer;

use crate::prelude::*;
use leaves::Leaves;
use template::{FAMILIES, SINGLE};
use writer::Writer;

#[derive(Default)]
pub(crate) struct State {
    /// How many `SpecId`s have been given out.
    pub spec_ids: u32,
    leaves: Leaves,
}

/// These keep to the kind of [`Leaves`] that is asked for.
const CLOSED_FORMS: [Form; 7] = [
    ("single operations", 30, |g, num| Writer::shape_of(g, &SINGLE, num)),
    ("shapes", 60, shape),
    ("moves of lanes", 9, lanes::chain),
    ("selections", 2, lanes::selection),
    ("reductions of Booleans", 10, lanes::reduction),
    ("OpBitcast", 4, packed::bitcast),
    ("replicated composites", 1, lanes::replicated),
];

const FORMS: [Form; 8] = [
    ("integer operations", 170, closed_form),
    ("constant expressions", 12, |g, num| with_leaves(g, Leaves::Constant, num)),
    ("OpSpecConstantOp", 9, |g, num| with_leaves(g, Leaves::Specialised, num)),
    ("integer dot products", 5, packed::dot_product),
    ("narrow and wide bit counts", 1, packed::bit_count),
    ("expectations and assumptions", 3, hints::hinted),
    ("undefined values that are not selected", 1, hints::beside_undefined),
    ("vendors' integer instructions", 8, beyond::vendor_operation),
];

const STATEMENTS: [Statement; 4] = [
    ("integer expressions", 30, |g| expression(g, |num| num)),
    ("Boolean expressions", 7, |g| expression(g, Num::bools)),
    ("repeated expressions", 4, repeated),
    ("long vectors", 2, beyond::long_vector),
];

pub(crate) const AREA: Area =
    Area { name: "integers", open: |_| {}, forms: &FORMS, statements: &STATEMENTS, close: |_| {} };

/// A float is only moved here, which must not crowd out its arithmetic.
const PERCENT_OF_FLOATS: u32 = 14;

fn closed_form(g: &mut Generator, num: Num) -> Option<Val> {
    (num.class != Class::Float || g.chance(PERCENT_OF_FLOATS)).then_some(())?;
    g.first_that(&CLOSED_FORMS, |g, form| form.2(g, num))
}

fn shape(g: &mut Generator, num: Num) -> Option<Val> {
    (num.class != Class::Float).then_some(())?;
    g.first_that(&FAMILIES, |g, family| Writer::shape_of(g, family.2, num))
}

fn with_leaves(g: &mut Generator, leaves: Leaves, num: Num) -> Option<Val> {
    // Code that never runs may leave an operation's domain, but a constant is worked out all the same.
    (num.class != Class::Float && g.flow.runs.contains(&true)).then_some(())?;
    g.integers.leaves = leaves;
    let made = closed_form(g, num);
    g.integers.leaves = Leaves::Any;
    made
}

/// Like [`Generator::expr`], within the kind of leaves that is asked for.
fn operand(g: &mut Generator, num: Num) -> Val {
    if g.integers.leaves == Leaves::Any {
        return g.expr(num);
    }
    let depth = g.depth;
    g.depth = depth.saturating_sub(1);
    let made = (depth > 0 && !g.is_spent()).then(|| closed_form(g, num)).flatten();
    g.depth = depth;
    made.unwrap_or_else(|| leaves::plain(g, num))
}

fn expression(g: &mut Generator, of: fn(Num) -> Num) -> Option<()> {
    let (num, depth, known) = (of(g.int_num()), g.any(&[1, 1, 1, 2, 2, 3]), g.pool.len());
    let val = g.expr_of_depth(num, depth);
    g.output(&val);
    // Many rewrites ask whether an inner value has another use.
    let inner = |it: &&Val| it.value != val.value && it.lanes.iter().all(|lane| lane.exact().is_some());
    let inner = Vec::from_iter(g.pool[known..].iter().filter(inner).cloned());
    if inner.len() > 2 && g.sometimes("inner values with two uses", 25) {
        let val = g.any(&inner);
        g.output(&val);
    }
    Some(())
}

/// One shape several times on the same leaves, for passes that must tell the same from the nearly same.
fn repeated(g: &mut Generator) -> Option<()> {
    let num = g.int_num();
    let num = if g.chance(20) { num.bools() } else { num };
    let (mut writer, tree) = g.first_that(&FAMILIES, |g, family| Writer::choose(g, family.2, num))?;
    g.depth -= 1;
    for _ in 0..2 + g.below(2) {
        let val = writer.write_root(g, tree, num);
        g.output(&val);
        writer.start_again();
    }
    Some(())
}
