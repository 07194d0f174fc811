//! Casts between floats and their bits. The sign of a zero is open, so no zero is cast.

use pipeline::scalar::to_f64;
use spirv::GlslStd450Op as Glsl;

use super::estimate::digits;
use super::leaves::Domain;
use crate::prelude::*;
use crate::value::{Lanes, at};

/// A type of this class with as many bits as `num`.
fn as_large(g: &mut Generator, num: Num, class: Class) -> Option<Num> {
    let (bits, taken) = (u32::from(num.width) * num.lanes, g.constructs.len());
    (0..4).find_map(|_| {
        g.constructs.truncate(taken);
        let width = if class == Class::Float { g.float_width() } else { g.int_width() };
        let lanes = bits / u32::from(width);
        (bits.is_multiple_of(width.into()) && lanes <= 4).then_some(Num { class, width, lanes })
    })
}

/// The same bits in lanes of another width. They must be exact.
fn regrouped(lanes: &[Track], from: Width, to: Num) -> Lanes {
    let all = Vec::from_iter(lanes.iter().filter_map(Track::exact));
    let count = all.iter().map(|points| points.len()).max().unwrap_or(1);
    let (from, size) = (usize::from(from / 8), usize::from(to.width / 8));
    let byte = |point, index: usize| at(all[index / from], point) >> (8 * (index % from)) & 0xFF;
    let bits = |lane: usize, point| (0..size).map(|index| byte(point, lane * size + index) << (8 * index)).sum();
    (0..to.lanes as usize).map(|lane| Track::Exact((0..count).map(|point| bits(lane, point)).collect())).collect()
}

fn cast(g: &mut Generator, val: &Val, num: Num) -> Val {
    let lanes = regrouped(&val.lanes, val.num.width, num);
    let (double, words) = (Num::FLOAT.with_width(64), Num::UINT.with_lanes(2));
    if (val.num, num) == (words, double) && g.sometimes("PackDouble2x32", 60) {
        g.glsl(Glsl::PackDouble2x32, num, val, lanes)
    } else if (val.num, num) == (double, words) && g.sometimes("UnpackDouble2x32", 60) {
        g.glsl(Glsl::UnpackDouble2x32, num, val, lanes)
    } else {
        g.emit(Op::Bitcast, num, val, lanes)
    }
}

/// Floats whose bits are the same on every driver.
fn castable(g: &mut Generator, num: Num) -> Val {
    if g.depth > 0 && g.chance(50) {
        let val = g.expr(num);
        let is_ordinary = |bits| (0.001..4096.0).contains(&to_f64(bits, num.width).abs());
        if val.lanes.iter().all(|lane| lane.exact().is_some()) && g.holds(&val, is_ordinary) {
            return val;
        }
        g.output(&val);
    }
    let reach = g.chance(50).then_some(8);
    g.leaf_in(Domain::NotZero, num, reach)
}

pub(super) fn to_integers(g: &mut Generator, num: Num) -> Option<Val> {
    let floats = as_large(g, num, Class::Float)?;
    let val = castable(g, floats);
    Some(cast(g, &val, num))
}

pub(super) fn to_floats(g: &mut Generator, num: Num) -> Option<Val> {
    let class = (num.class == Class::Float).then(|| g.any(&[Class::Unsigned, Class::Signed]))?;
    let integers = as_large(g, num, class)?;
    let bits = if g.chance(50) {
        let (source, reach) = (g.any_source(), g.chance(50).then_some(8));
        let lanes = g.draw_lanes(source, num, Domain::NotZero, reach);
        g.place(source, integers, regrouped(&lanes, num.width, integers))
    } else {
        let val = castable(g, num);
        let bits = cast(g, &val, integers);
        if integers.width == num.width { changed(g, bits) } else { bits }
    };
    Some(cast(g, &bits, num))
}

/// Changes the sign, the exponent or the last digits, as code does that works on a float's bits.
fn changed(g: &mut Generator, bits: Val) -> Val {
    let (sign, unit) = (1 << (bits.num.width - 1), 1 << (digits(bits.num.width) - 1));
    let changes = [
        (Op::BitwiseXor, sign),
        (Op::BitwiseOr, sign),
        (Op::BitwiseAnd, sign - 1),
        (Op::BitwiseAnd, !(unit - 1)),
        (Op::IAdd, unit),
        (Op::ISub, unit),
        (Op::IAdd, 1),
    ];
    let Some((op, operand)) = g.first_that(&changes, |_, &change| Some(change)) else { return bits };
    let operand = g.splat(bits.num, operand & mask(bits.num.width));
    g.int(op, &bits, &operand)
}
