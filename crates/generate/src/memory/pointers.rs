//! Pointers that are chosen, kept, moved and compared while the shader runs.

use super::addresses::{LONG, PAIR, through_variable};
use super::control::{by_phi, condition};
use super::model::Model;
use super::objects::Object;
use super::places::{Place, index, index_type};
use super::plan::Plan;
use super::spaces::{Home, Space};
use super::types::Type;
use crate::Construct;
use crate::operands::Source;
use crate::prelude::*;

/// Gives the first pointer where the condition holds, and else the second.
type Choice = fn(&mut Generator, &Val, [Value; 2], Space) -> Value;

const CHOICES: [(Construct, u32, Choice); 3] = [
    ("selects of pointers", 3, |g, condition, both, _| g.value(Op::Select, both[0].ty, (condition, both))),
    ("phis of pointers", 2, |g, condition, both, _| by_phi(g, condition, both)),
    ("returned pointers", 1, by_call),
];

/// The capabilities that let such a pointer vary. `None` if none would.
fn needs(g: &Generator, space: Space) -> Option<&'static [Capability]> {
    match space.class {
        _ if space.is_pinned => None,
        StorageClass::Workgroup => Some(&[Capability::VariablePointers]),
        // `Coherent` is on the members of the block, and a pointer that varies need not keep it.
        _ if space.is_shared && !g.has_vulkan_model() => None,
        StorageClass::StorageBuffer => Some(&[Capability::VariablePointersStorageBuffer]),
        StorageClass::PhysicalStorageBuffer => Some(&[]),
        _ => None,
    }
}

/// A variable pointer may lead neither to a matrix nor into one.
fn may_be_pointee(of: &Type) -> bool {
    of.cells > 0 && !of.is_in_matrix && !of.plan.has_matrix()
}

/// One that has a wanted part, and whose pointers may vary.
fn root(g: &mut Generator, model: &Model, is_wanted: &dyn Fn(&Type) -> bool) -> Option<Place> {
    (g.version() >= Version::V1_3).then_some(())?;
    // `spirv-val` takes what is stored through a variable pointer for one too, and refuses it if it came from a matrix.
    let has_matrix = model.roots.iter().any(|root| root.of.plan.has_matrix());
    let may_vary = |space| needs(g, space).is_some_and(|needs| needs.is_empty() || !has_matrix);
    let root = model.roots.iter().find(|root| may_vary(root.space) && root.of.holds(is_wanted))?;
    g.require(needs(g, root.space)?).map(|()| root.clone())
}

fn value_of(g: &mut Generator, place: &Place) -> Value {
    Value { id: place.pointer(g), ty: place.pointer_ty(g) }
}

/// Loads or stores through a new pointer, which later steps may use too.
fn follow(g: &mut Generator, model: &mut Model, place: Place) {
    if place.space.is_writable && g.chance(60) {
        let object = Object::draw(g, &place.of);
        model.store(g, &place, &object);
    } else {
        model.held.push(model.load(g, &place));
    }
    model.visited.push(place);
}

/// Chooses between two pointers into one variable.
pub fn step(g: &mut Generator, model: &mut Model) -> Option<()> {
    let root = root(g, model, &may_be_pointee)?;
    let (yes, is_physical) = (root.walk(g, &may_be_pointee), root.space.home == Home::Physical);
    let first = value_of(g, &yes);
    let (condition, second, no) = if !is_physical && g.sometimes("null pointers", 20) {
        (g.leaf_from(Source::Uniform, Num::BOOL, |_| 1), g.declare_once(Op::ConstantNull, first.ty, ()), yes.clone())
    } else {
        let no = root.walk(g, &|of| of.ty == yes.of.ty && may_be_pointee(of));
        (condition(g), value_of(g, &no), no)
    };
    let mut pointer = g.pick(&CHOICES).2(g, &condition, [first, second], root.space);
    if g.sometimes("pointers in variables", 25) {
        pointer = through_variable(g, pointer, is_physical.then_some(Decoration::AliasedPointer));
    }
    let first = Track::chosen(&condition.lanes[0], &[&no.first, &yes.first]);
    follow(g, model, Place { first, alignment: yes.alignment.min(no.alignment), ..yes.through(pointer.id) });
    Some(())
}

fn by_call(g: &mut Generator, condition: &Val, [yes, no]: [Value; 2], space: Space) -> Value {
    g.call_new(yes.ty, &[condition.value, yes, no], |g, parameters| {
        if space.class != StorageClass::Workgroup {
            parameters[1..].iter().for_each(|&parameter| g.decorate(parameter, Decoration::Aliased, ()));
        }
        g.value(Op::Select, yes.ty, parameters)
    })
}

/// Moves from one element of an array to another, and may compare the two pointers.
pub fn arithmetic(g: &mut Generator, model: &mut Model) -> Option<()> {
    let is_array = |of: &Type| matches!(of.plan, Plan::Array(_, 2.., _)) && may_be_pointee(of);
    let array = root(g, model, &is_array).filter(|root| !root.space.is_untyped)?.walk(g, &is_array);
    let (count, space) = (array.of.parts.len() as u32, array.space);
    let from = g.below(count);
    let start = array.part(g, from);
    let shape = Shape::Pointer(space.class, start.of.ty);
    let ty = if space.is_laid_out { g.new_ty(shape) } else { g.ty(shape) };
    if space.is_laid_out {
        g.decorate(ty, Decoration::ArrayStride, array.of.stride);
    }
    let base = Value { id: start.chain(g, ty), ty };
    let num = index_type(g).with_class(Class::Signed);
    let distance = g.leaf_with(num, |rng| u64::from(rng.random_range(0..count)).wrapping_sub(from.into()));
    let arrive = |[distance]: [u64; 1]| Some(distance.wrapping_add(from.into()) & mask(num.width));
    let end = array.element(g, &Val { lanes: g.evaluate_lanes([&distance], arrive)?, ..distance.clone() });
    let plain = end.pointer_ty(g);
    let moved = if space.home == Home::Physical && g.allows(Capability::Int64) && g.sometimes("sums of addresses", 50) {
        by_integers(g, base, &distance, array.of.stride, plain)
    } else {
        g.value(Op::PtrAccessChain, plain, (base, &distance))
    };
    if space.home != Home::Physical && g.version() >= Version::V1_4 && g.chance(60) {
        let at = index(g, count);
        let other = array.element(g, &at).chain(g, ty);
        let op = g.pick(&[Op::PtrEqual, Op::PtrNotEqual, Op::PtrDiff]);
        let num = if op == Op::PtrDiff { Num::INT } else { Num::BOOL };
        let result = g.emit(op, num, (base, other), num.opaque_lanes());
        g.output(&result);
    }
    follow(g, model, end.through(moved.id));
    Some(())
}

fn by_integers(g: &mut Generator, base: Value, distance: &Val, stride: u32, ty: Ty) -> Value {
    let long = g.ty_of(LONG);
    let address = if g.chance(70) {
        g.value(Op::ConvertPtrToU, long, base)
    } else {
        let pair = g.ty_of(PAIR);
        let words = g.value(Op::Bitcast, pair, base);
        g.value(Op::Bitcast, long, words)
    };
    let wide = LONG.with_class(Class::Signed);
    let (distance, stride) = (g.convert(distance, wide), g.splat(wide, stride.into()));
    let offset = g.int(Op::IMul, &distance, &stride);
    let sum = g.value(Op::IAdd, long, (address, &offset));
    g.value(Op::ConvertUToPtr, ty, sum)
}
