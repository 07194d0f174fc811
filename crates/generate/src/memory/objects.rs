//! Aggregates as values.

use std::rc::Rc;

use rand::seq::SliceRandom;

use super::types::{Part, Type};
use crate::operands::Source;
use crate::prelude::*;

/// A value of any type, with the track of each scalar.
#[derive(Clone)]
pub struct Object {
    pub value: Value,
    pub of: Rc<Type>,
    pub cells: Vec<Track>,
}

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

    /// Any value of the type. It has no operation on numbers, so no part of it needs to be used.
    pub fn draw(g: &mut Generator, of: &Rc<Type>) -> Object {
        if let Some(num) = of.num() {
            return Object::new(&g.leaf(num), of);
        }
        type Way = fn(&mut Generator, &Rc<Type>) -> Object;
        let ways: [(_, _, Way); 3] = [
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
        let mut object = constant(g, of, is_specialised);
        let path = if is_specialised && !of.plan.is_overridden() { path_to(g, of, &|_| true) } else { Vec::new() };
        if !path.is_empty() && g.sometimes("inserts into specialised aggregates", 40) {
            let (part, first) = follow(of, &path);
            let part = constant(g, part, true);
            let operands = (u32::from(Op::CompositeInsert.0), part.value, object.value, &path);
            object.value = g.declare(Op::SpecConstantOp, of.ty, operands);
            object.cells[first..][..part.cells.len()].clone_from_slice(&part.cells);
        }
        object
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
        Object::emit(g, Op::CompositeInsert, &self.of, (part.value, self.value, path), cells)
    }

    /// The same contents in a type of the same plan.
    pub fn adapted(&self, g: &mut Generator, to: &Rc<Type>) -> Object {
        if self.of.ty == to.ty {
            return Object { of: to.clone(), ..self.clone() };
        }
        if g.version() >= Version::V1_4 && g.sometimes("OpCopyLogical", 70) {
            return Object::emit(g, Op::CopyLogical, to, self.value, self.cells.clone());
        }
        let adapt = |(at, part): (u32, &Part)| self.extract(g, &[at]).adapted(g, &part.of);
        let parts = Vec::from_iter((0..).zip(&to.parts).map(adapt));
        construct(g, to, &parts)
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

fn may_replicate(g: &mut Generator, of: &Type) -> bool {
    !of.is_struct() && g.sometimes_with(Capability::ReplicatedCompositesEXT, "replicated aggregates", 2)
}

fn joined(parts: &[Object]) -> (Vec<Value>, Vec<Track>) {
    (parts.iter().map(|part| part.value).collect(), parts.iter().flat_map(|part| part.cells.iter().cloned()).collect())
}

fn constant(g: &mut Generator, of: &Rc<Type>, is_specialised: bool) -> Object {
    if let Some(num) = of.num() {
        let source = if is_specialised && g.chance(40) { Source::Specialised } else { Source::Constant };
        return Object::new(&g.new_leaf_from(source, num), of);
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

pub fn construct(g: &mut Generator, of: &Rc<Type>, parts: &[Object]) -> Object {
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
