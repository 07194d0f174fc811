//! Atomics whose results do not depend on their order.

use pipeline::scalar::signed;
use spirv::{MemorySemantics, Scope};

use super::barriers::{semantics, wide_scope};
use super::model::Model;
use super::objects::Object;
use super::places::Place;
use super::plan::Plan;
use super::spaces::{Home, Space};
use super::types::Type;
use super::{steps, variables};
use crate::prelude::*;

/// What an integer becomes, from its old bits, the operand, the comparator and the width.
type Update = fn(u64, u64, u64, Width) -> u64;

/// Any number of one of these gives the same in every order.
const COMMUTING: [(Op, Update); 14] = [
    (Op::AtomicIAdd, |old, new, _, _| old.wrapping_add(new)),
    (Op::AtomicISub, |old, new, _, _| old.wrapping_sub(new)),
    (Op::AtomicIIncrement, |old, _, _, _| old.wrapping_add(1)),
    (Op::AtomicIDecrement, |old, _, _, _| old.wrapping_sub(1)),
    (Op::AtomicAnd, |old, new, _, _| old & new),
    (Op::AtomicOr, |old, new, _, _| old | new),
    (Op::AtomicXor, |old, new, _, _| old ^ new),
    (Op::AtomicUMin, |old, new, _, _| old.min(new)),
    (Op::AtomicUMax, |old, new, _, _| old.max(new)),
    (Op::AtomicSMin, |old, new, _, width| signed(old, width).min(signed(new, width)) as u64),
    (Op::AtomicSMax, |old, new, _, width| signed(old, width).max(signed(new, width)) as u64),
    // The results of floats are not tracked.
    (Op::AtomicFAddEXT, |_, _, _, _| 0),
    (Op::AtomicFMinEXT, |_, _, _, _| 0),
    (Op::AtomicFMaxEXT, |_, _, _, _| 0),
];

const MOVES: [(Op, Update); 4] = [
    (Op::AtomicLoad, |old, _, _, _| old),
    (Op::AtomicStore, |_, new, _, _| new),
    (Op::AtomicExchange, |_, new, _, _| new),
    (Op::AtomicCompareExchange, |old, new, expected, _| if old == expected { new } else { old }),
];

/// The capabilities for an operation on such a scalar. `None` if there is no such atomic.
fn needs(op: Op, num: Num) -> Option<&'static [Capability]> {
    use Capability::*;
    let is_move = matches!(op, Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange);
    let (is_sum, is_extreme) = (op == Op::AtomicFAddEXT, matches!(op, Op::AtomicFMinEXT | Op::AtomicFMaxEXT));
    Some(match (num.class == Class::Float, num.width) {
        (false, 32) if !is_sum && !is_extreme => &[],
        (false, 64) if !is_sum && !is_extreme => &[Int64Atomics],
        // Moves of floats have a feature and no capability. A device that can add them has it.
        (true, 32) if is_sum || is_move => &[AtomicFloat32AddEXT],
        (true, 64) if is_sum || is_move => &[AtomicFloat64AddEXT],
        (true, 32) if is_extreme => &[AtomicFloat32MinMaxEXT],
        (true, 64) if is_extreme => &[AtomicFloat64MinMaxEXT],
        _ => return None,
    })
}

/// One of these operations that the target has for a scalar in one of the places, and the type of that scalar.
fn choose(g: &mut Generator, options: &[(Op, Update)], places: &[&Place]) -> Option<(Op, Update, Num)> {
    let nums = Vec::from_iter(places.iter().flat_map(|place| place.of.scalars(0)).map(|(num, _)| num));
    let num = (!nums.is_empty()).then(|| g.any(&nums))?;
    places.iter().any(|place| place.of.holds(&is_target(num))).then_some(())?;
    (num.class != Class::Float || g.sometimes("atomics on floats", 30)).then_some(())?;
    g.first_that(options, |g, &(op, update)| g.require(needs(op, num)?).map(|()| (op, update, num)))
}

fn is_target(num: Num) -> impl Fn(&Type) -> bool {
    move |of| of.num() == Some(num) && !of.is_in_matrix
}

fn takes_operand(op: Op) -> bool {
    !matches!(op, Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement)
}

/// Gives its result, if it has one.
fn emit(g: &mut Generator, op: Op, place: &Place, operands: [Option<&Val>; 2]) -> Option<Value> {
    let orders: &[_] = match op {
        Op::AtomicLoad => &[MemorySemantics::ACQUIRE],
        Op::AtomicStore => &[MemorySemantics::RELEASE],
        _ => &[MemorySemantics::ACQUIRE, MemorySemantics::RELEASE, MemorySemantics::ACQUIRE_RELEASE],
    };
    let order = g.sometimes("ordered atomics", 30).then(|| g.any(orders));
    let is_alone = order.is_none() && !place.space.is_shared && g.sometimes("atomics of one invocation", 10);
    let scope = if is_alone { g.uint(Scope::Invocation as u32) } else { wide_scope(g, place.space) };
    let mut relaxed = MemorySemantics::RELAXED;
    relaxed.set(MemorySemantics::VOLATILE, g.has_vulkan_model() && g.sometimes("volatile atomics", 10));
    let ordered = order.map_or(relaxed, |order| relaxed | semantics(g, place.space, order));
    let unequal = (op == Op::AtomicCompareExchange).then(|| g.uint(relaxed.bits()));
    let operands = (place.pointer(g), scope, g.uint(ordered.bits()), unequal, operands);
    if op == Op::AtomicStore {
        g.effect(op, operands);
        return None;
    }
    Some(g.value(op, place.of.ty, operands))
}

/// On a scalar that the invocation owns, among its plain loads and stores.
pub fn step(g: &mut Generator, model: &mut Model) -> Option<()> {
    let places = Vec::from_iter(model.roots.iter().filter(|root| root.space.is_visible()));
    let options = if g.chance(60) { &COMMUTING[..] } else { &MOVES };
    let (op, update, num) = choose(g, options, &places)?;
    let place = model.find(g, |place| place.space.is_visible(), &is_target(num))?;
    let old = model.read(g, place.space, &place.first, 1);
    let operand = takes_operand(op).then(|| g.leaf(num));
    let expected = (op == Op::AtomicCompareExchange).then(|| {
        let likely = old[0].points().unwrap_or(&[0]);
        g.leaf_with(num, |rng| one_of(rng, likely) ^ u64::from(rng.random_ratio(1, 4)))
    });
    let result = emit(g, op, &place, [operand.as_ref(), expected.as_ref()]);
    let [operand, expected] = [operand, expected].map(|val| val.map_or(Track::of(0), |val| val.lanes[0].clone()));
    let updated = |[old, new, expected]: [u64; 3]| Some(update(old, new, expected, num.width) & mask(num.width));
    let new = g.evaluate([&old[0], &operand, &expected], updated).filter(|_| num.is_int());
    model.note_store(g, &place, &[new.unwrap_or(Track::Opaque)]);
    // A compiler may treat one whose result is unused in another way.
    let used = result.filter(|_| op == Op::AtomicLoad || g.chance(75));
    model.held.extend(used.map(|value| Object { value, of: place.of, cells: old }));
    Some(())
}

/// Every invocation updates scalars of any row, all by one operation. Nothing else may touch them meanwhile.
pub fn contend_for(g: &mut Generator, rows: &Place) -> Option<()> {
    let (op, _, num) = choose(g, &COMMUTING, &[rows])?;
    for _ in 0..1 + g.below(2) {
        let place = rows.walk(g, &is_target(num));
        // Floats of few bits have the same sum in every order.
        let draw = |g: &mut Generator| if num.is_int() { g.expr(num) } else { g.new_leaf(num) };
        let operand = takes_operand(op).then(|| draw(g));
        emit(g, op, &place, [operand.as_ref(), None]);
    }
    Some(())
}

/// A few integers, or floats, for which the target has atomics.
fn counters(g: &mut Generator) -> Plan {
    let integer = g.any(&[Num::UINT, Num::INT]);
    let types = [
        ("32-bit atomics", 8, (integer, Op::AtomicIAdd)),
        ("64-bit atomics", 2, (integer.with_width(64), Op::AtomicIAdd)),
        ("atomics on floats", 1, (Num::FLOAT, Op::AtomicFAddEXT)),
    ];
    let num = g.first_that(&types, |g, &(.., (num, op))| needs(op, num)?.iter().all(|&it| g.allows(it)).then_some(num));
    let num = num.unwrap_or(integer);
    if g.chance(40) { Plan::Num(num) } else { Plan::draw(g, &[num], 3) }
}

/// Atomics among other steps, with no contention.
pub fn sequence(g: &mut Generator) -> Option<()> {
    g.may_store().then_some(())?;
    let space = Space::draw(g, &[Home::Workgroup, Home::Storage, Home::Physical])?;
    let (plan, model) = (counters(g), &mut Model::default());
    variables::add(g, model, &plan, space);
    for _ in 0..2 + g.below(4) {
        if g.chance(30) || step(g, model).is_none() {
            steps::run(g, model, 1);
        }
    }
    model.finish(g);
    Some(())
}

/// In a buffer, whose last words the judge sees. So it needs no barrier, and fits in any flow.
pub fn contention(g: &mut Generator) -> Option<()> {
    g.may_store().then_some(())?;
    let space = Space { is_shared: true, ..Space::draw(g, &[Home::Storage, Home::Physical])? };
    let (plan, model) = (counters(g), &mut Model::default());
    let rows = variables::add(g, model, &plan, space).expect("shared memory has rows");
    if contend_for(g, &rows).is_none() {
        model.output(g, &model.roots[0]);
    }
    Some(())
}
