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
    leaves: Leaves,
    /// Results in the statement that hardly affect the operation that takes them.
    masked: Vec<Value>,
}

/// These keep to the kind of [`Leaves`] that is asked for.
const CLOSED_FORMS: [Form; 5] = [
    ("moves of lanes", 10, lanes::chain),
    ("selections", 2, lanes::selection),
    ("reductions of Booleans", 10, lanes::reduction),
    ("OpBitcast", 4, packed::bitcast),
    ("replicated composites", 1, lanes::replicated),
];

const OTHER_FORMS: [Form; 7] = [
    ("constant expressions", 14, |g, num| with_leaves(g, Leaves::Constant, num)),
    ("OpSpecConstantOp", 10, |g, num| with_leaves(g, Leaves::Specialised, num)),
    ("integer dot products", 10, packed::dot_product),
    ("narrow and wide bit counts", 1, packed::bit_count),
    ("expectations and assumptions", 2, hints::hinted),
    ("undefined values that are not selected", 1, hints::beside_undefined),
    ("vendors' integer instructions", 8, beyond::vendor_operation),
];

/// The shares of the main forms and statements are fixed, so that no shader's skew leaves only the rare ones.
pub(crate) const AREA: Area = Area {
    name: "integers",
    open: |_| {},
    forms: &[("integer operations", 1, form)],
    statements: &[("integer expressions", 1, statement)],
    close: |_| {},
};

/// A float is only moved here, which must not crowd out its arithmetic.
const PERCENT_OF_FLOATS: u32 = 14;

fn form(g: &mut Generator, num: Num) -> Option<Val> {
    let other = g.chance(13).then(|| g.first_form(&OTHER_FORMS, num)).flatten();
    other.or_else(|| closed_form(g, num))
}

fn closed_form(g: &mut Generator, num: Num) -> Option<Val> {
    let is_float = num.class == Class::Float;
    let made = if g.chance(if is_float { PERCENT_OF_FLOATS } else { 15 }) {
        g.first_form(&CLOSED_FORMS, num)
    } else if !is_float && g.chance(72) {
        g.first_that(&FAMILIES, |g, family| Writer::shape_of(g, family.2, num))
    } else {
        None
    };
    made.or_else(|| Writer::shape_of(g, &SINGLE, num))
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

fn statement(g: &mut Generator) -> Option<()> {
    if !g.is_judged && g.sometimes("long vectors", 4) && beyond::long_vector(g).is_some() {
        return Some(());
    }
    let (num, known) = (g.int_num(), g.pool.len());
    let num = if g.chance(18) { num.bools() } else { num };
    g.integers.masked.clear();
    if !g.sometimes("repeated expressions", 9) || repeated(g, num).is_none() {
        let depth = g.any(&[1, 1, 1, 1, 2, 2, 3]);
        let val = g.expr_of_depth(num, depth);
        g.output(&val);
    }
    // Many rewrites ask whether an inner value has another use, so some get one even though they show.
    let (shows_masked, shares) = (g.chance(90), g.sometimes("inner values with two uses", 12));
    for val in Vec::from(&g.pool[known..]) {
        let is_known = val.lanes.iter().all(|lane| lane.exact().is_some());
        if shows_masked && g.integers.masked.contains(&val.value) || shares && is_known && g.chance(25) {
            g.output(&val);
        }
    }
    Some(())
}

/// One shape several times on the same leaves, for passes that must tell the same from the nearly same.
fn repeated(g: &mut Generator, num: Num) -> Option<()> {
    let (mut writer, tree) = g.first_that(&FAMILIES, |g, family| Writer::choose(g, family.2, num))?;
    g.depth = g.depth.saturating_sub(1);
    for _ in 0..2 + g.below(2) {
        let val = writer.write_root(g, tree, num);
        g.output(&val);
        writer.start_again();
    }
    Some(())
}
