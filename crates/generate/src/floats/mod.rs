//! Floats: their operations, matrices, conversions and controls.
//!
//! Most code comes from a table of [`shapes`]. A shape is first [planned](plan), with an [`estimate`] of each scalar
//! that holds on any driver. It is written only if each operation stays in its domain, its floats are tightly bounded,
//! and its integers and Booleans are certain.

mod bits;
mod controls;
mod estimate;
mod extensions;
mod formulas;
mod leaves;
mod matrices;
mod operations;
mod plan;
mod shapes;
mod sheet;
mod write;

use pipeline::scalar::{from_f64, to_f64};

use crate::operands::Source;
use crate::prelude::*;
use write::Use;

#[derive(Default)]
pub(crate) struct State {
    origins: sheet::Origins,
    modes: controls::Modes,
    halves: Option<controls::Halves>,
}

impl State {
    pub fn begin_part(&mut self) {
        self.origins = sheet::Origins::default();
    }
}

const FORMS: [Form; 7] = [
    ("specialised operations on floats", 1, specialised),
    ("operations on floats", 40, floats),
    ("matrices", 3, matrices::form),
    ("floats from bits", 2, bits::to_floats),
    ("derivatives", 3, derivative),
    ("Booleans from floats", 10, booleans),
    ("integers from floats", 10, integers),
];

const STATEMENTS: [Statement; 8] = [
    ("float expressions", 24, |g| output(g, Class::Float)),
    ("tests of floats", 8, |g| output(g, Class::Bool)),
    ("conversions of floats", 5, |g| output(g, Class::Signed)),
    ("whole matrices", 4, matrices::statement),
    ("derivatives", 6, derivatives),
    ("FPRoundingMode", 1, controls::rounded_store),
    ("infinities and NaNs", 3, specials),
    ("extensions for floats", 5, extension),
];

pub(crate) const AREA: Area =
    Area { name: "floats", open: controls::open, forms: &FORMS, statements: &STATEMENTS, close: controls::close };

fn floats(g: &mut Generator, num: Num) -> Option<Val> {
    (num.class == Class::Float).then(|| g.shaped(shapes::FLOATS, num, Use::Operand))?
}

/// The two conversions that `OpSpecConstantOp` has for floats in a shader. Both are exact here.
fn specialised(g: &mut Generator, num: Num) -> Option<Val> {
    let from = (num.class == Class::Float).then(|| num.with_width(g.float_width()))?;
    let op = if from == num { (num.width == 32).then_some(Op::QuantizeToF16)? } else { Op::FConvert };
    g.take("specialisation constants")?;
    let (of, ty) = (g.new_leaf_from(Source::Specialised, from), g.ty_of(num));
    let lanes = g.evaluate_lanes([&of], |[bits]| Some(from_f64(to_f64(bits, from.width), num.width)))?;
    Some(Val { value: g.declare(Op::SpecConstantOp, ty, (u32::from(op.0), &of)), num, lanes })
}

/// This and the next often decline, so that most such values come from integers.
fn booleans(g: &mut Generator, num: Num) -> Option<Val> {
    (num.class == Class::Bool && g.chance(50)).then(|| g.shaped(shapes::BOOLEANS, num, Use::Operand))?
}

fn integers(g: &mut Generator, num: Num) -> Option<Val> {
    (num.is_int() && g.chance(15)).then(|| to_integers(g, num, Use::Operand))?
}

fn to_integers(g: &mut Generator, num: Num, used: Use) -> Option<Val> {
    let cast = g.sometimes("bits of floats", 20).then(|| bits::to_integers(g, num)).flatten();
    cast.or_else(|| g.shaped(shapes::INTEGERS, num, used))
}

fn output(g: &mut Generator, class: Class) -> Option<()> {
    let val = match class {
        Class::Float => {
            let (num, depth) = (g.float_num(), 1 + g.below(3));
            if g.chance(50) {
                g.expr_of_depth(num, depth)
            } else {
                g.scope(|g| g.shaped(shapes::FLOATS, num, Use::Output))?
            }
        }
        Class::Bool => {
            let num = Num::BOOL.with_lanes(g.lane_count());
            g.shaped(shapes::BOOLEANS, num, Use::Output)?
        }
        Class::Signed | Class::Unsigned => {
            let num = g.int_num();
            to_integers(g, num, Use::Output)?
        }
    };
    g.output(&val);
    Some(())
}

fn derivative(g: &mut Generator, num: Num) -> Option<Val> {
    const PLAIN: [Op; 3] = [Op::DPdx, Op::DPdy, Op::Fwidth];
    const CONTROLLED: [Op; 6] =
        [Op::DPdxFine, Op::DPdyFine, Op::FwidthFine, Op::DPdxCoarse, Op::DPdyCoarse, Op::FwidthCoarse];
    (g.has_derivatives() && num.scalar() == Num::FLOAT).then_some(())?;
    let is_controlled = g.allows(Capability::DerivativeControl) && g.sometimes("DerivativeControl", 60);
    let op = g.first_that(if is_controlled { &CONTROLLED[..] } else { &PLAIN }, |_, &op| Some(op))?;
    if is_controlled {
        g.require(&[Capability::DerivativeControl]);
    }
    let of = g.expr(num);
    Some(g.emit(op, num, &of, num.opaque_lanes()))
}

fn derivatives(g: &mut Generator) -> Option<()> {
    let num = Num::FLOAT.with_lanes(g.lane_count());
    let val = derivative(g, num)?;
    g.output(&val);
    Some(())
}

/// The judge knows no result of these, but a constant folder must bear them.
fn specials(g: &mut Generator) -> Option<()> {
    let num = (!g.is_judged).then(|| g.float_num())?;
    let val = g.scope(|g| g.shaped_from_specials(shapes::FLOATS, num))?;
    g.output(&val);
    Some(())
}

fn extension(g: &mut Generator) -> Option<()> {
    (!g.is_judged).then(|| g.first_statement(&extensions::STATEMENTS))?
}
