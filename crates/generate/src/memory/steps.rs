//! Sequences of loads and stores that may alias.

use rand::seq::SliceRandom;
use spirv::MemorySemantics;

use super::control::{condition, repeat};
use super::edits::edited;
use super::model::Model;
use super::objects::{Object, path_to};
use super::places::{Access, Place, unless_plain};
use super::plan::Plan;
use super::spaces::Home;
use super::types::Type;
use super::{atomics, barriers, pointers};
use crate::Construct;
use crate::prelude::*;

/// It gives `None`, with nothing emitted, if the model has no place for it.
pub type Step = fn(&mut Generator, &mut Model) -> Option<()>;

const STEPS: [(Construct, u32, Step); 14] = [
    ("stores into aggregates", 10, store),
    ("loads from aggregates", 8, load),
    ("copies in memory", 6, copy),
    ("copies part by part", 3, copy_parts),
    ("updates in memory", 5, update),
    ("stores of earlier loads", 3, store_held),
    ("conditional stores", 4, conditional_store),
    ("accesses to neighbours", 4, neighbours),
    ("loops over arrays", 3, shift),
    ("stores in callees", 2, store_in_callee),
    ("atomics among accesses", 2, atomics::step),
    ("OpMemoryBarrier", 1, fence),
    ("variable pointers", 2, pointers::step),
    ("pointer arithmetic", 1, pointers::arithmetic),
];

/// Fewer, once the part is large.
pub fn run(g: &mut Generator, model: &mut Model, count: u32) {
    for done in 0..count {
        if done < 2 || !g.is_spent() {
            g.first_that(&STEPS, |g, step| step.2(g, model));
        }
    }
}

/// Whether a value of it can be taken apart.
fn is_open(of: &Type) -> bool {
    !of.plan.is_overridden()
}

fn new_value(g: &mut Generator, place: &Place) -> Object {
    match place.of.num().filter(|_| g.chance(25)) {
        Some(num) => Object::new(&g.expr_of_depth(num, 1), &place.of),
        None => Object::draw(g, &place.of),
    }
}

fn store(g: &mut Generator, model: &mut Model) -> Option<()> {
    let place = model.find_writable(g, &is_open)?;
    let object = new_value(g, &place);
    model.store(g, &place, &object);
    Some(())
}

pub fn load(g: &mut Generator, model: &mut Model) -> Option<()> {
    let place = model.find(g, |_| true, &|of| is_open(of) && of.cells > 0)?;
    let object = model.load(g, &place);
    if g.chance(60) {
        model.held.push(object)
    } else {
        object.output(g)
    }
    Some(())
}

fn copy(g: &mut Generator, model: &mut Model) -> Option<()> {
    let target = model.find_writable(g, &|_| true)?;
    let source = model.find(g, |_| true, &|of| of.plan == target.of.plan).unwrap_or_else(|| target.clone());
    copy_between(g, model, &target, &source);
    Some(())
}

/// Nearly a copy of the whole, which a compiler may take it for: a part may be left out, or a store come between.
fn copy_parts(g: &mut Generator, model: &mut Model) -> Option<()> {
    let target = model.find_writable(g, &|of| of.num().is_none() && of.parts.len() > 1)?;
    let source = model.find(g, |_| true, &|of| of.plan == target.of.plan).unwrap_or_else(|| target.clone());
    for at in 0..target.of.parts.len() as u32 {
        if g.chance(90) {
            let (to, from) = (target.part(g, at), source.part(g, at));
            copy_between(g, model, &to, &from);
        }
        if g.chance(12) {
            store(g, model);
        }
    }
    Some(())
}

/// The two have one plan.
pub fn copy_between(g: &mut Generator, model: &mut Model, target: &Place, source: &Place) {
    let same = g.evaluate([&target.first, &source.first], |[a, b]| Some((a == b).into()));
    // `spirv-val` holds both ends to what either mask says: one that is not private, and below, one that is aligned.
    let may_be_private = g.has_vulkan_model() && !(target.space.is_visible() && source.space.is_visible());
    let has_two_masks = g.version() >= Version::V1_4 && !may_be_private;
    let may_copy = target.of.ty == source.of.ty
        && same.and_then(|same| same.constant()) == Some(0)
        && !(target.space.is_untyped && source.space.is_untyped)
        && (has_two_masks || !(target.needs_operands(g) || source.needs_operands(g)));
    if !may_copy || !g.sometimes("OpCopyMemory", 50) {
        let object = model.load(g, source);
        return model.store(g, target, &object);
    }
    let ends = (target.pointer(g), source.pointer(g));

    let must_align = target.space.home == Home::Physical || source.space.home == Home::Physical;
    let both = [(target, Access::Write), (source, Access::Read)];
    let masks = has_two_masks.then(|| both.map(|(end, access)| end.operands(g, access, must_align)).concat());
    g.effect(Op::CopyMemory, (ends, unless_plain(&masks.unwrap_or_default())));
    let cells = model.read(g, source.space, &source.first, source.of.cells);
    model.note_store(g, target, &cells);
}

fn update(g: &mut Generator, model: &mut Model) -> Option<()> {
    let place = model.find_writable(g, &|of| is_open(of) && of.num().is_none_or(Num::is_int))?;
    let old = model.load(g, &place);
    let new = match old.val() {
        Some(old) => {
            let (op, operand) = (g.any(&[Op::IAdd, Op::ISub, Op::BitwiseXor]), g.leaf(old.num));
            Object::new(&g.int(op, &old, &operand), &place.of)
        }
        None => edited(g, &old),
    };
    model.store(g, &place, &new);
    Some(())
}

/// It may put back what a place held, which looks needless and is not if a store came between.
fn store_held(g: &mut Generator, model: &mut Model) -> Option<()> {
    let object = (!model.held.is_empty()).then(|| g.any(&model.held))?;
    let place = model.find_writable(g, &|of| of.plan == object.of.plan)?;
    model.store(g, &place, &object);
    Some(())
}

fn conditional_store(g: &mut Generator, model: &mut Model) -> Option<()> {
    let place = model.find_writable(g, &is_open)?;
    let (object, condition) = (Object::draw(g, &place.of), condition(g));
    g.only_if(condition.value, |g| place.store(g, object.value));
    model.write(g, &place.first, &object.cells, &condition.lanes[0]);
    model.written.push(place);
    Some(())
}

/// Parts that lie side by side, which a compiler may merge into one access. Another access may come between them.
fn neighbours(g: &mut Generator, model: &mut Model) -> Option<()> {
    let is_flat = |of: &Type| of.parts.iter().filter(|part| part.of.num().is_some()).count() > 1;
    let whole = model.find(g, |_| true, &is_flat)?;
    let mut order = Vec::from_iter((0..).zip(&whole.of.parts).filter(|it| it.1.of.num().is_some()).map(|it| it.0));
    if g.chance(40) {
        order.shuffle(&mut g.rng);
    }
    let is_storing = whole.space.is_writable && g.chance(55);
    for at in order.into_iter().take(2 + g.below(3) as usize) {
        let place = whole.part(g, at);
        if is_storing {
            let object = Object::draw(g, &place.of);
            model.store(g, &place, &object);
        } else {
            model.held.push(model.load(g, &place));
        }
        if g.chance(25) {
            g.any(&[store as Step, load])(g, model);
        }
    }
    Some(())
}

/// A loop that moves each element to its neighbour. In one direction, each turn reads what the last one wrote.
fn shift(g: &mut Generator, model: &mut Model) -> Option<()> {
    let is_array = |of: &Type| matches!(of.plan, Plan::Array(_, 2.., _) | Plan::Matrix(..));
    let array = model.find_writable(g, &is_array)?;
    let (element, turns) = (array.of.parts[0].of.clone(), array.of.parts.len() as u32 - 1);
    let addend = element.num().filter(|num| num.is_int()).map(|num| g.leaf(num));
    let is_upward = g.chance(50);
    repeat(g, turns, None, |g, [turn, next], _| {
        let (from, to) = if is_upward { (turn, next) } else { (next, turn) };
        let moved = array.row(from).load(g);
        let moved = addend.as_ref().map_or(moved, |addend| g.value(Op::IAdd, moved.ty, (moved, addend)));
        array.row(to).store(g, moved);
        None
    });
    for turn in 0..turns {
        let (from, to) = if is_upward { (turn, turn + 1) } else { (turn + 1, turn) };
        let mut cells = model.read(g, array.space, &array.first_of(from), element.cells);
        if let Some(addend) = &addend {
            let moved = Val { lanes: cells.into(), ..addend.clone() };
            cells = g.int_lanes(Op::IAdd, &moved, addend).expect("a sum is defined").to_vec();
        }
        model.write(g, &array.first_of(to), &cells, &Track::of(1));
    }
    model.written.push(array);
    Some(())
}

/// The callee names a global itself, or is given a whole variable. It returns what was there before.
fn store_in_callee(g: &mut Generator, model: &mut Model) -> Option<()> {
    let suits =
        |root: &&Place| root.space.is_writable && root.is_variable && !root.space.is_pinned && is_open(&root.of);
    let root = model.roots.iter().find(suits)?.clone();
    let path = path_to(g, &root.of, &|_| true);
    let place = path.into_iter().fold(root.clone(), |place, at| place.part(g, at));
    let object = Object::draw(g, &place.of);
    // Of the indices, only that of a row is no constant. It follows that of the block's member, if there is a block.
    let row = root.indices.get(usize::from(root.space.is_laid_out)).copied();
    let is_passed = root.space.home == Home::Function || (root.space.home == Home::Private && g.chance(50));
    let pointer = is_passed.then(|| Value { id: root.base, ty: root.pointer_ty(g) });
    let arguments = Vec::from_iter([Some(object.value), pointer, row].into_iter().flatten());
    let value = g.call_new(place.of.ty, &arguments, |g, parameters| {
        let renamed = |id: Id| arguments[1..].iter().position(|it| it.id == id).map_or(id, |at| parameters[1 + at].id);
        let indices = place.indices.iter().map(|&index| Value { id: renamed(index.id), ..index }).collect();
        let inner = Place { base: renamed(place.base), indices, ..place.clone() }.settled(g);
        let old = inner.load(g);
        inner.store(g, parameters[0]);
        old
    });
    model.held.push(Object {
        value,
        of: place.of.clone(),
        cells: model.read(g, place.space, &place.first, place.of.cells),
    });
    model.note_store(g, &place, &object.cells);
    Some(())
}

/// It changes no result, but a compiler must keep track of memory across it.
fn fence(g: &mut Generator, model: &mut Model) -> Option<()> {
    let space = model.roots.iter().find(|root| root.space.is_visible())?.space;
    if g.has_workgroup() && g.flow.is_uniform && g.chance(40) {
        barriers::barrier(g, space);
    } else {
        let order = g.any(&[MemorySemantics::ACQUIRE, MemorySemantics::RELEASE, MemorySemantics::ACQUIRE_RELEASE]);
        barriers::memory_barrier(g, space, order);
    }
    Some(())
}
