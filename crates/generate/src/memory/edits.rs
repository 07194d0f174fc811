//! Operations that make one aggregate from another.

use super::control::{by_phi, condition, repeat};
use super::objects::{Object, construct, follow, path_to};
use super::plan::Plan;
use super::spaces::palette;
use super::types::Type;
use crate::Construct;
use crate::prelude::*;

type Edit = fn(&mut Generator, &Object) -> Option<Object>;

const EDITS: [(Construct, u32, Edit); 8] = [
    ("inserts into aggregates", 6, overwritten),
    ("copies of aggregates", 1, |g, it| Some(Object::emit(g, Op::CopyObject, &it.of, it.value, it.cells.clone()))),
    ("selects of aggregates", 2, |g, it| {
        let select = |g: &mut Generator, on: &Val, both: [Value; 2]| g.value(Op::Select, both[0].ty, (on, both));
        (g.version() >= Version::V1_4).then(|| chosen(g, it, select))
    }),
    ("phis of aggregates", 2, |g, it| Some(chosen(g, it, by_phi))),
    ("aggregates in loops", 2, carried),
    ("aggregates in calls", 1, passed),
    ("reassembled aggregates", 2, reassembled),
    ("aggregates of twin types", 2, |g, it| {
        let twin = Type::declare(g, &it.of.plan, None);
        (twin.ty != it.of.ty).then(|| it.adapted(g, &twin))
    }),
];

/// After one random operation, which may give it another type of the same plan.
pub fn edited(g: &mut Generator, object: &Object) -> Object {
    g.first_that(&EDITS, |g, edit| edit.2(g, object)).unwrap_or_else(|| object.clone())
}

/// Two paths to parts of one type, which is not the whole. They may be the same.
fn twins(g: &mut Generator, object: &Object) -> Option<[Vec<u32>; 2]> {
    let path = path_to(g, &object.of, &|of| of.ty != object.of.ty);
    let of = (!path.is_empty()).then(|| follow(&object.of, &path).0)?;
    Some([path_to(g, &object.of, &|other| other.ty == of.ty), path])
}

/// One part is replaced, by a new value or by another part.
fn overwritten(g: &mut Generator, object: &Object) -> Option<Object> {
    let [from, to] = twins(g, object)?;
    let is_moved = from != to && g.chance(40);
    let part = if is_moved { object.extract(g, &from) } else { Object::draw(g, follow(&object.of, &to).0) };
    Some(object.insert(g, &to, &part))
}

fn chosen(g: &mut Generator, object: &Object, choose: fn(&mut Generator, &Val, [Value; 2]) -> Value) -> Object {
    let other = overwritten(g, object).unwrap_or_else(|| Object::constant(g, &object.of));
    let condition = condition(g);
    let cell = |(yes, no)| Track::chosen(&condition.lanes[0], &[no, yes]);
    let cells = object.cells.iter().zip(&other.cells).map(cell).collect();
    Object { value: choose(g, &condition, [object.value, other.value]), cells, of: object.of.clone() }
}

/// Two parts change places. The second is read from the old value, after the new one is made.
fn swapped(g: &mut Generator, object: &Object, [a, b]: &[Vec<u32>; 2]) -> Object {
    let first = object.extract(g, a);
    let changed = object.insert(g, b, &first);
    let second = object.extract(g, b);
    changed.insert(g, a, &second)
}

/// An odd number of swaps, which gives what one does.
fn carried(g: &mut Generator, object: &Object) -> Option<Object> {
    let (paths, mut result) = (twins(g, object).filter(|[a, b]| a != b)?, object.clone());
    let value = repeat(g, 3, Some(object.value), |g, _, value| {
        result = swapped(g, &Object { value: value?, ..object.clone() }, &paths);
        Some(result.value)
    })?;
    Some(Object { value, ..result })
}

fn passed(g: &mut Generator, object: &Object) -> Option<Object> {
    let (paths, mut result) = (twins(g, object)?, object.clone());
    let value = g.call_new(object.of.ty, &[object.value], |g, parameters| {
        result = swapped(g, &Object { value: parameters[0], ..object.clone() }, &paths);
        result.value
    });
    Some(Object { value, ..result })
}

/// From its own parts, which makes a copy unless two have changed places.
fn reassembled(g: &mut Generator, object: &Object) -> Option<Object> {
    let count = Some(object.of.parts.len() as u32).filter(|&count| count > 0)?;
    let mut parts = Vec::from_iter((0..count).map(|at| object.extract(g, &[at])));
    let (a, b) = (g.below(count) as usize, g.below(count) as usize);
    if parts[a].of.ty == parts[b].of.ty {
        parts.swap(a, b);
    }
    Some(construct(g, &object.of, &parts))
}

/// An expression goes into an aggregate, and comes out again after other parts have changed.
pub fn through_aggregate(g: &mut Generator, num: Num) -> Option<Val> {
    let plan = Plan::draw(g, &[num], 4);
    let of = Type::declare(g, &plan, None);
    let (path, val) = (path_to(g, &of, &|of| of.num() == Some(num)), g.expr(num));
    let mut object = Object::draw(g, &of).insert(g, &path, &Object::new(&val, follow(&of, &path).0));
    for _ in 0..g.below(3) {
        let other = path_to(g, &of, &|_| true);
        if !path.starts_with(&other) && !other.starts_with(&path) {
            let part = Object::draw(g, follow(&of, &other).0);
            object = object.insert(g, &other, &part);
        }
    }
    object.extract(g, &path).val()
}

/// A series of edits, of which the last result is output, and sometimes a part of an earlier one.
pub fn series(g: &mut Generator) -> Option<()> {
    let (palette, leaves) = (palette(g, &[]), 2 + g.below(5));
    let plan = Plan::draw(g, &palette, leaves);
    let of = Type::declare(g, &plan, None);
    let mut versions = vec![Object::draw(g, &of)];
    for _ in 0..1 + g.below(5) {
        versions.push(edited(g, &versions[versions.len() - 1]));
    }
    versions.pop()?.output(g);
    if g.chance(50) {
        let earlier = g.any(&versions);
        let path = path_to(g, &earlier.of, &|of| of.num().is_some());
        earlier.extract(g, &path).output(g);
    }
    Some(())
}
