//! Control flow: selections, loops and functions.
//!
//! Each statement or form here is a [`Routine`]: a few locals, and constructs whose steps change them. A routine
//! branches only on exact values, so it knows which points take each edge, and what each phi holds.

mod arrays;
mod conditional;
mod conditions;
mod functions;
mod joins;
mod locals;
mod loops;
mod order;
mod routine;
mod selections;
mod switches;

pub(crate) use order::reorder;
use routine::{Build, Routine};

use crate::prelude::*;

/// Loops and calls multiply the points, which every track and the interpreter pay for.
const MOST_POINTS: usize = 320;

#[derive(Default)]
pub(crate) struct State {
    /// Whether a conditional branch may name one block twice, which `MaximallyReconvergesKHR` forbids.
    pub may_repeat_targets: bool,
    /// Whether this is within a continue construct, where every path must lead to the back edge.
    is_continuing: bool,
    order: Option<order::Order>,
}

const FORMS: [Form; 7] = [
    ("chosen values", 6, selections::chosen_value),
    ("short circuits", 12, |g, num| (num == Num::BOOL).then(|| Routine::new(g, 0).short_circuit(g))),
    ("values on one path", 1, selections::value_on_one_path),
    ("selections", 2, |g, num| value(g, num, Routine::selection)),
    ("switches", 2, |g, num| value(g, num, Routine::switch)),
    ("loops", 3, |g, num| value(g, num, Routine::looped)),
    ("functions", 4, functions::value),
];

const STATEMENTS: [Statement; 8] = [
    ("conditional statements", 2, conditional_statement),
    ("selections", 5, |g| statement(g, Routine::selection)),
    ("switches", 4, |g| statement(g, Routine::switch)),
    ("single-case switches", 1, |g| statement(g, Routine::single_case)),
    ("loops", 12, |g| statement(g, Routine::looped)),
    ("counting loops", 6, loops::counting),
    ("loops over arrays", 2, arrays::statement),
    ("functions", 5, functions::statement),
];

pub(crate) const AREA: Area = Area { name: "flow", open, forms: &FORMS, statements: &STATEMENTS, close: |_| {} };

fn open(g: &mut Generator) {
    g.control.may_repeat_targets = g.version() < Version::V1_6 && g.chance(12);
    g.control.order = g.sometimes("unusual block orders", 10).then(|| g.pick(&order::ORDERS).1);
}

fn statement(g: &mut Generator, build: Build) -> Option<()> {
    let inner = g.any(&[0, 1, 1, 2, 2, 3, 4]);
    let mut routine = Routine::new(g, inner);
    routine.has_room(g).then_some(())?;
    let first = routine.carried_num(g);
    routine.declare_free(g, first);
    for _ in 0..g.any(&[0, 0, 1, 1, 2]) {
        let num = if g.chance(60) { first } else { routine.carried_num(g) };
        routine.declare_free(g, num);
    }
    routine.construct(g, build);
    if g.chance(25) {
        routine.nested(g);
    }
    routine.results(g).iter().for_each(|val| g.output(val));
    Some(())
}

/// Puts any statement where only some invocations come, while the part still has room for it.
fn conditional_statement(g: &mut Generator) -> Option<()> {
    let mut routine = Routine::new(g, 0);
    routine.has_room(g).then_some(())?;
    let mut condition = routine.condition(g);
    if !conditions::running(g, &condition).contains(&1) {
        condition = conditions::negated(g, &condition);
    }
    g.when(&condition, Generator::statement);
    Some(())
}

fn value(g: &mut Generator, num: Num, build: Build) -> Option<Val> {
    let inner = g.below(2);
    let mut routine = Routine::new(g, inner);
    routine.has_room(g).then_some(())?;
    routine.declare_free(g, num);
    routine.construct(g, build);
    let results = routine.results(g);
    Some(gather(g, &results))
}

/// One value that depends on all those of the first one's type. The others become outputs.
fn gather(g: &mut Generator, vals: &[Val]) -> Val {
    vals[1..].iter().fold(vals[0].clone(), |sum, val| {
        if val.num == sum.num && val.num.class != Class::Float {
            return routine::combine(g, &sum, val);
        }
        g.output(val);
        sum
    })
}
