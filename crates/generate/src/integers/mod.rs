//! Operations on integers and Booleans.

use crate::prelude::*;

#[derive(Default)]
pub(crate) struct State {
    /// How many `SpecId`s have been given out.
    pub spec_ids: u32,
}

const FORMS: [Form; 2] = [("binary operations", 10, binary), ("comparisons", 10, comparison)];
const STATEMENTS: [Statement; 1] = [("integer expressions", 1, expression)];

pub(crate) const AREA: Area =
    Area { name: "integers", open: |_| {}, forms: &FORMS, statements: &STATEMENTS, close: |_| {} };

fn expression(g: &mut Generator) -> Option<()> {
    let (num, depth) = (g.int_num(), 1 + g.below(3));
    let val = g.expr_of_depth(num, depth);
    g.output(&val);
    Some(())
}

fn binary(g: &mut Generator, num: Num) -> Option<Val> {
    const OPS: [Op; 8] =
        [Op::IAdd, Op::ISub, Op::IMul, Op::UDiv, Op::SDiv, Op::BitwiseAnd, Op::BitwiseXor, Op::ShiftLeftLogical];
    num.is_int().then_some(())?;
    let (a, b) = (g.expr(num), g.expr(num));
    let made =
        g.first_that(&OPS, |g, &op| (op != Op::UDiv || num.class == Class::Unsigned).then(|| g.try_int(op, &a, &b))?);
    Some(made.unwrap_or_else(|| g.int(Op::IAdd, &a, &b)))
}

fn comparison(g: &mut Generator, num: Num) -> Option<Val> {
    (num.class == Class::Bool).then_some(())?;
    let compared = g.int_num().with_lanes(num.lanes);
    let (a, b, op) = (g.expr(compared), g.expr(compared), g.pick(&[Op::ULessThan, Op::SLessThan]));
    Some(g.int(op, &a, &b))
}
