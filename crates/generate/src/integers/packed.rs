//! Operations whose result has other lanes or another width than their operands.

use pipeline::scalar::signed;

use super::leaves::{self, Leaves};
use super::operand;
use super::operation::Operation::Core;
use crate::choice::Named;
use crate::operands::interesting;
use crate::prelude::*;
use crate::value::{Lanes, integer};

/// `PackedVectorFormat4x8Bit`.
const FOUR_BYTES: u32 = 0;

pub(super) fn bitcast(g: &mut Generator, num: Num) -> Option<Val> {
    (num.is_int() && g.integers.leaves != Leaves::Specialised).then_some(())?;
    let bits = u32::from(num.width) * num.lanes;
    let divides =
        |width: Width| width != num.width && matches!((bits / u32::from(width), bits % u32::from(width)), (1..=4, 0));
    let width = (0..3).map(|_| g.int_width()).find(|&width| divides(width));
    let from = match width.filter(|_| g.take("bit casts between lane counts").is_some()) {
        Some(width) => Num { class: g.any(&[Class::Unsigned, Class::Signed]), width, lanes: bits / u32::from(width) },
        None => num.with_class(if num.class == Class::Signed { Class::Unsigned } else { Class::Signed }),
    };
    // There and back, as where a wide integer is worked on by its halves.
    let val = if g.chance(25) {
        let there = operand(g, num);
        let there = g.emit(Op::Bitcast, from, &there, repacked(g, &there, from));
        if g.chance(50) {
            let (other, op) = (operand(g, from), g.pick(&[Op::IAdd, Op::BitwiseXor, Op::BitwiseAnd, Op::BitwiseOr]));
            g.int(op, &there, &other)
        } else {
            there
        }
    } else {
        operand(g, from)
    };
    Some(g.emit(Op::Bitcast, num, &val, repacked(g, &val, num)))
}

/// The first lane holds the lowest bits.
fn repacked(g: &Generator, val: &Val, num: Num) -> Lanes {
    let (from, to) = (usize::from(val.num.width), usize::from(num.width));
    let lane = |lane: usize| {
        let (first, count) = (lane * to / from, to.div_ceil(from));
        let parts = std::array::from_fn::<_, 4, _>(|at| &val.lanes[first + at % count]);
        let joined = |bits: [u64; 4]| (0..count).map(|at| bits[at] << (at * from)).sum::<u64>();
        g.evaluate(parts, |bits| Some(joined(bits) >> (lane * to % from) & mask(num.width))).expect("it has no domain")
    };
    (0..num.lanes as usize).map(lane).collect()
}

/// Only the operand must have 32 bits.
pub(super) fn bit_count(g: &mut Generator, num: Num) -> Option<Val> {
    (num.is_int() && num.width != 32).then(|| g.take("OpBitCount"))??;
    let val = g.expr(num.with_width(32));
    Some(super::emit::operate(g, Core(Op::BitCount), num, &mut [val]))
}

pub(super) fn dot_product(g: &mut Generator, num: Num) -> Option<Val> {
    (num.is_int() && num.lanes == 1).then_some(())?;
    let kinds = [
        (Op::SDot, (Op::SDotAccSat, [Class::Signed, Class::Signed])),
        (Op::UDot, (Op::UDotAccSat, [Class::Unsigned, Class::Unsigned])),
        (Op::SUDot, (Op::SUDotAccSat, [Class::Signed, Class::Unsigned])),
    ];
    let (op, (saturating, classes)) =
        g.first_that(&kinds, |_, &kind| (kind.0 != Op::UDot || num.class == Class::Unsigned).then_some(kind))?;
    let (is_packed, width) = (g.chance(45), g.int_width().min(num.width));
    let factor = Num { width: if is_packed { 8 } else { width }, lanes: 4, ..num };
    let factor =
        if is_packed || factor.width == 8 && g.chance(70) { factor } else { factor.with_lanes(2 + g.below(3)) };
    let input = match (factor.width, factor.lanes) {
        _ if is_packed => Capability::DotProductInput4x8BitPacked,
        (8, 4) => Capability::DotProductInput4x8Bit,
        _ => Capability::DotProductInputAll,
    };
    g.require(&[Capability::DotProduct, input])?;

    let saturates = g.chance(50) && !g.is_avoided(saturating.name());
    // So few bits in a lane that no sum of products overflows.
    let room = (num.width / 2 - 2).min(factor.width);
    let [a, b] = classes.map(|class| {
        let typed = if is_packed { Num::UINT } else { factor.with_class(class) };
        let lane = |rng: &mut Rng| match interesting(rng, factor) & mask(room) {
            bits if class == Class::Signed => signed(bits, room) as u64 & mask(factor.width),
            bits => bits,
        };
        match saturates && room < factor.width {
            true if is_packed => leaves::drawn(g, typed, |rng| (0..4).map(|at| lane(rng) << (8 * at)).sum()),
            true => g.leaf_with(typed, lane),
            false => g.expr(typed),
        }
    });
    let [a_lanes, b_lanes] = [&a, &b].map(|val| repacked(g, val, factor));
    let number = |bits, class, width| integer(bits, width, class == Class::Signed);
    let mut sum = Track::of(0);
    for (a, b) in a_lanes.iter().zip(&b_lanes) {
        let add = |[sum, a, b]: [u64; 3]| {
            let product = number(a, classes[0], factor.width).wrapping_mul(number(b, classes[1], factor.width));
            Some(sum.wrapping_add(product as u64) & mask(num.width))
        };
        sum = g.evaluate([&sum, a, b], add).expect("it has no domain");
    }
    let format = is_packed.then_some(FOUR_BYTES);
    if !saturates {
        return Some(g.emit(op, num, (&a, &b, format), Lanes::from_elem(sum, 1)));
    }

    let (class, least) = (classes[0], if classes[0] == Class::Signed { -1 << (num.width - 1) } else { 0 });
    let most = least + i128::from(mask(num.width));
    let start = g.leaf_with(num, |rng| match rng.random_range(0..3u32) {
        0 => interesting(rng, num),
        1 => (least + rng.random_range(0..100)) as u64,
        _ => (most - rng.random_range(0..100)) as u64,
    });
    let saturate = |[start, sum]: [u64; 2]| {
        Some(
            (number(start, class, num.width) + number(sum, class, num.width)).clamp(least, most) as u64
                & mask(num.width),
        )
    };
    let total = g.evaluate([&start.lanes[0], &sum], saturate).expect("it has no domain");
    g.take(saturating.name());
    Some(g.emit(saturating, num, (&a, &b, &start, format), Lanes::from_elem(total, 1)))
}
