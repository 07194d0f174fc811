//! Aggregates as values.

use std::rc::Rc;

use rand::seq::SliceRandom;

use super::plan::Plan;
use super::types::Type;
use crate::operands::{Source, interesting};
use crate::prelude::*;

/// A value of any type, with the track of each scalar.
#[derive(Clone)]
pub struct Object {
    pub value: Value,
    pub of: Rc<Type>,
    pub cells: Vec<Track>,
}

type Edit = fn(&mut Generator, &Object) -> Option<Object>;

const EDITS: [(crate::Construct, u32, Edit); 5] = [
    ("inserts into aggregates", 6, overwritten),
    ("copies of aggregates", 1, |g, it| Some(it.alike(g, Op::CopyObject, it.value, it.cells.clone()))),
    ("selects of aggregates", 2, selected),
    ("reassembled aggregates", 2, reassembled),
    ("aggregates of twin types", 2, |g, it| {
        let twin = Type::declare(g, &it.of.plan, None);
        (twin.ty != it.of.ty).then(|| it.adapted(g, &twin))
    }),
];

impl Object {
    pub fn new(val: &Val, of: &Rc<Type>) -> Object {
        Object { value: val.value, of: of.clone(), cells: val.lanes.to_vec() }
    }

    /// If it is a scalar or a vector.
    pub fn val(&self) -> Option<Val> {
        Some(Val { value: self.value, num: self.of.num()?, lanes: self.cells[..].into() })
    }

    /// Emits an instruction. Later code may use a scalar or a vector again.
    pub fn emit(g: &mut Generator, op: Op, of: &Rc<Type>, operands: impl Operands, cells: Vec<Track>) -> Object {
        let object = Object { value: g.value(op, of.ty, operands), of: of.clone(), cells };
        g.pool.extend(object.val());
        object
    }

    fn alike(&self, g: &mut Generator, op: Op, operands: impl Operands, cells: Vec<Track>) -> Object {
        Object::emit(g, op, &self.of, operands, cells)
    }

    /// Any value of the type. It has no operation on numbers, so no part of it needs to be used.
    pub fn draw(g: &mut Generator, of: &Rc<Type>) -> Object {
        if let Some(num) = of.num() {
            return Object::new(&g.leaf(num), of);
        }
        let ways: [(_, _, fn(&mut Generator, &Rc<Type>) -> Object); 3] = [
            ("constant aggregates", 3, Object::constant),
            ("constructed aggregates", 4, constructed),
            ("chains of inserts", 2, inserted),
        ];
        if g.is_spent() || of.plan.is_overridden() { Object::constant(g, of) } else { g.pick(&ways).2(g, of) }
    }

    pub fn null(g: &mut Generator, of: &Rc<Type>) -> Object {
        let value = g.declare_once(Op::ConstantNull, of.ty, ());
        Object { value, of: of.clone(), cells: vec![Track::of(0); of.cells] }
    }

    pub fn constant(g: &mut Generator, of: &Rc<Type>) -> Object {
        let is_specialised = g.sometimes("specialised aggregates", 8);
        constant(g, of, is_specialised)
    }

    pub fn extract(&self, g: &mut Generator, path: &[u32]) -> Object {
        if path.len() > 1 && g.chance(30) {
            let (outer, inner) = path.split_at(1 + g.below(path.len() as u32 - 1) as usize);
            return self.extract(g, outer).extract(g, inner);
        }
        let (of, first) = follow(&self.of, path);
        match path {
            [] => self.clone(),
            _ => {
                Object::emit(g, Op::CompositeExtract, of, (self.value, path), self.cells[first..][..of.cells].to_vec())
            }
        }
    }

    pub fn insert(&self, g: &mut Generator, path: &[u32], part: &Object) -> Object {
        if path.len() > 1 && g.chance(20) {
            let changed = self.extract(g, &path[..1]).insert(g, &path[1..], part);
            return self.insert(g, &path[..1], &changed);
        }
        let mut cells = self.cells.clone();
        cells[follow(&self.of, path).1..][..part.cells.len()].clone_from_slice(&part.cells);
        self.alike(g, Op::CompositeInsert, (part.value, self.value, path), cells)
    }

    /// The same contents in a type of the same plan.
    pub fn adapted(&self, g: &mut Generator, to: &Rc<Type>) -> Object {
        if self.of.ty == to.ty {
            return Object { of: to.clone(), ..self.clone() };
        }
        if g.version() >= Version::V1_4 && g.sometimes("OpCopyLogical", 70) {
            return Object::emit(g, Op::CopyLogical, to, self.value, self.cells.clone());
        }
        let adapt = |(at, part): (u32, &super::types::Part)| self.extract(g, &[at]).adapted(g, &part.of);
        let parts = Vec::from_iter((0..).zip(&to.parts).map(adapt));
        construct(g, to, &parts)
    }

    /// After one random operation, which may give it another type of the same plan.
    pub fn edited(&self, g: &mut Generator) -> Object {
        g.first_that(&EDITS, |g, edit| edit.2(g, self)).unwrap_or_else(|| self.clone())
    }

    /// Each of its scalars and vectors.
    pub fn output(&self, g: &mut Generator) {
        self.output_from(g, &mut Vec::new());
    }

    fn output_from(&self, g: &mut Generator, path: &mut Vec<u32>) {
        let of = follow(&self.of, path).0;
        if of.num().is_some() {
            return self.extract(g, path).val().iter().for_each(|val| g.output(val));
        }
        for at in 0..of.parts.len() as u32 {
            path.push(at);
            self.output_from(g, path);
            path.pop();
        }
    }
}

/// The type at the end of a path, and the number of its first scalar.
pub fn follow<'a>(of: &'a Rc<Type>, path: &[u32]) -> (&'a Rc<Type>, usize) {
    path.iter().fold((of, 0), |(of, first), &at| (&of.parts[at as usize].of, first + of.parts[at as usize].cell))
}

/// To a random part that is wanted, of which there must be one. It may be the whole.
pub fn path_to(g: &mut Generator, mut of: &Type, is_wanted: &dyn Fn(&Type) -> bool) -> Vec<u32> {
    let mut path = Vec::new();
    loop {
        let ways = Vec::from_iter((0..of.parts.len() as u32).filter(|&at| of.parts[at as usize].of.holds(is_wanted)));
        if ways.is_empty() || (is_wanted(of) && g.chance(if of.num().is_some() { 65 } else { 22 })) {
            return path;
        }
        let at = g.any(&ways);
        path.push(at);
        of = &of.parts[at as usize].of;
    }
}

/// An exact condition, which may differ between invocations.
pub fn condition(g: &mut Generator) -> Val {
    g.leaf_with(Num::BOOL, |rng| rng.random_range(0..2))
}

fn may_replicate(g: &mut Generator, of: &Type) -> bool {
    !of.is_struct()
        && g.allows(Capability::ReplicatedCompositesEXT)
        && g.sometimes("replicated aggregates", 2)
        && g.require(&[Capability::ReplicatedCompositesEXT]).is_some()
}

fn joined(parts: &[Object]) -> (Vec<Value>, Vec<Track>) {
    (parts.iter().map(|part| part.value).collect(), parts.iter().flat_map(|part| part.cells.iter().cloned()).collect())
}

fn constant(g: &mut Generator, of: &Rc<Type>, is_specialised: bool) -> Object {
    if let Some(num) = of.num() {
        let source = if is_specialised && g.chance(40) { Source::Specialised } else { Source::Constant };
        return Object::new(&g.leaf_from(source, num, |rng| interesting(rng, num)), of);
    }
    if of.plan.is_overridden() || g.sometimes("null aggregates", 12) {
        return Object::null(g, of);
    }
    if !is_specialised && may_replicate(g, of) {
        let part = constant(g, &of.parts[0].of, false);
        let value = g.declare_once(Op::ConstantCompositeReplicateEXT, of.ty, part.value);
        return Object { value, of: of.clone(), cells: joined(&vec![part; of.parts.len()]).1 };
    }
    let (values, cells) = joined(&Vec::from_iter(of.parts.iter().map(|part| constant(g, &part.of, is_specialised))));
    let op = if is_specialised { Op::SpecConstantComposite } else { Op::ConstantComposite };
    Object { value: g.declare_once(op, of.ty, &values), of: of.clone(), cells }
}

fn construct(g: &mut Generator, of: &Rc<Type>, parts: &[Object]) -> Object {
    if parts.is_empty() && !g.sometimes("constructed empty structs", 20) {
        return Object::null(g, of);
    }
    let (values, cells) = joined(parts);
    Object::emit(g, Op::CompositeConstruct, of, &values, cells)
}

fn constructed(g: &mut Generator, of: &Rc<Type>) -> Object {
    if may_replicate(g, of) {
        let part = Object::draw(g, &of.parts[0].of);
        let (values, cells) = joined(&vec![part; of.parts.len()]);
        return Object::emit(g, Op::CompositeConstructReplicateEXT, of, values[0], cells);
    }
    let parts = Vec::from_iter(of.parts.iter().map(|part| Object::draw(g, &part.of)));
    construct(g, of, &parts)
}

/// Every part in turn, or all but one.
fn inserted(g: &mut Generator, of: &Rc<Type>) -> Object {
    let mut order = Vec::from_iter(0..of.parts.len() as u32);
    if g.chance(50) {
        order.shuffle(&mut g.rng);
    }
    let mut object = if g.sometimes("inserts into undefined aggregates", 40) {
        Object { value: g.declare_once(Op::Undef, of.ty, ()), of: of.clone(), cells: vec![Track::Opaque; of.cells] }
    } else {
        order.truncate(order.len().saturating_sub(g.below(2) as usize));
        Object::constant(g, of)
    };
    for at in order {
        let part = Object::draw(g, &of.parts[at as usize].of);
        object = object.insert(g, &[at], &part);
    }
    object
}

/// One part is replaced, by a new value or by another part.
fn overwritten(g: &mut Generator, object: &Object) -> Option<Object> {
    let path = path_to(g, &object.of, &|_| true);
    let of = (!path.is_empty()).then(|| follow(&object.of, &path).0)?;
    let other = path_to(g, &object.of, &|other| other.ty == of.ty);
    let part = if other != path && g.chance(40) { object.extract(g, &other) } else { Object::draw(g, of) };
    Some(object.insert(g, &path, &part))
}

fn selected(g: &mut Generator, object: &Object) -> Option<Object> {
    (g.version() >= Version::V1_4).then_some(())?;
    let other = overwritten(g, object).unwrap_or_else(|| Object::constant(g, &object.of));
    let condition = condition(g);
    let choose = |(yes, no)| Track::chosen(&condition.lanes[0], &[no, yes]);
    let cells = object.cells.iter().zip(&other.cells).map(choose).collect();
    Some(object.alike(g, Op::Select, (&condition, object.value, other.value), cells))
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
    let (of, is_wanted) = (Type::declare(g, &plan, None), |of: &Type| of.num() == Some(num));
    let (path, val) = (path_to(g, &of, &is_wanted), g.expr(num));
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

/// A series of edits, of which the last result is output, and sometimes an earlier one.
pub fn edits(g: &mut Generator) -> Option<()> {
    let (palette, leaves) = (super::spaces::palette(g, &[]), 2 + g.below(5));
    let plan = Plan::draw(g, &palette, leaves);
    let of = Type::declare(g, &plan, None);
    let mut versions = vec![Object::draw(g, &of)];
    for _ in 0..1 + g.below(5) {
        let next = versions[versions.len() - 1].edited(g);
        versions.push(next);
    }
    versions.pop()?.output(g);
    if g.chance(50) {
        let earlier = g.any(&versions);
        let path = path_to(g, &earlier.of, &|of| of.num().is_some());
        earlier.extract(g, &path).output(g);
    }
    Some(())
}
