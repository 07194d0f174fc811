//! Loops over small arrays, with and without dependences between turns. They invite fission and fusion.

use super::locals::{Storage, constant};
use super::loops::{Counter, Loop};
use super::routine::{Routine, combine};
use crate::prelude::*;

const LENGTH: u32 = 8;

/// How an index follows from the counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Index {
    Plus(u32),
    Minus(u32),
    Reversed,
    Doubled,
    Fixed(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Element {
    array: usize,
    index: Index,
}

struct Assignment {
    to: Element,
    from: Element,
}

impl Element {
    /// One that is within bounds while the counter goes from `start` to below `end`.
    fn any(g: &mut Generator, arrays: u32, start: u32, end: u32) -> Element {
        let indices = [
            ("indices that are the counter", 6, Index::Plus(0)),
            ("indices after the counter", 3, Index::Plus(g.below(LENGTH - end + 1))),
            ("indices before the counter", 3, Index::Minus(g.below(start + 1))),
            ("reversed indices", 1, Index::Reversed),
            ("doubled indices", 1, if 2 * end <= LENGTH { Index::Doubled } else { Index::Plus(0) }),
            ("fixed indices", 1, Index::Fixed(g.below(LENGTH))),
        ];
        Element { array: g.below(arrays) as usize, index: g.pick(&indices).2 }
    }

    fn pointer(self, g: &mut Generator, arrays: &[Pointer], counter: &Val) -> Pointer {
        let (op, number) = match self.index {
            Index::Plus(0) | Index::Minus(0) => return g.element(arrays[self.array], counter.value),
            Index::Fixed(index) => return g.part(arrays[self.array], index),
            Index::Plus(offset) => (Op::IAdd, offset),
            Index::Minus(offset) => (Op::ISub, offset),
            Index::Reversed => (Op::ISub, LENGTH - 1),
            Index::Doubled => (Op::IMul, 2),
        };
        let number = g.splat(counter.num, number.into());
        let index =
            if self.index == Index::Reversed { g.int(op, &number, counter) } else { g.int(op, counter, &number) };
        g.element(arrays[self.array], index.value)
    }
}

/// Whether each turn keeps to its own elements of the arrays that are written.
fn are_independent(body: &[Assignment]) -> bool {
    let elements = || body.iter().flat_map(|it| [it.to, it.from]);
    let is_private = |to: Element| elements().all(|other| other.array != to.array || other == to);
    body.iter().all(|it| !matches!(it.to.index, Index::Fixed(_)) && is_private(it.to))
}

fn array(g: &mut Generator, num: Num) -> Pointer {
    let mut elements = Vec::from_iter((0..LENGTH).map(|_| constant(g, num).value));
    let (leaf, at) = (g.leaf(num).value, g.below(LENGTH));
    elements[at as usize] = leaf;
    let ty = g.ty(Shape::Array(leaf.ty, LENGTH));
    let (variable, whole) = (g.local(ty), g.value(Op::CompositeConstruct, ty, &elements));
    g.store(variable, whole);
    variable
}

pub(super) fn statement(g: &mut Generator) -> Option<()> {
    let mut routine = Routine::new(g, 0);
    let (counted, num) = (g.any(&[Num::INT, Num::INT, Num::UINT]), g.any(&[Num::INT, Num::UINT]));
    let (start, end, loop_count) = (g.below(3), 4 + g.below(4), g.any(&[1, 2, 2, 3]));
    routine.has_room(g).then_some(())?;
    // A loop with one turn less is a near miss for fusion.
    let ends = Vec::from_iter((0..loop_count).map(|_| end - u32::from(g.chance(10))));
    let counters = ends.iter().map(|&end| Counter::plain(g, counted, start.into(), end.into()));
    let counters: Vec<Counter> = counters.collect::<Option<_>>()?;

    let arrays = Vec::from_iter((0..2 + g.below(2)).map(|_| array(g, num)));
    let mut is_written = vec![false; arrays.len()];
    for counter in counters {
        let element = |g: &mut Generator| Element::any(g, arrays.len() as u32, start, end);
        let size = if loop_count == 1 { 2 + g.below(2) } else { 1 };
        let body = Vec::from_iter((0..size).map(|_| Assignment { to: element(g), from: element(g) }));
        body.iter().for_each(|it| is_written[it.to.array] = true);
        routine.construct(g, |routine, g, merge| {
            let mut it = Loop::plain(routine, g, counter);
            it.is_independent = routine.storage == Storage::Values && are_independent(&body);
            let slot = it.slot;
            it.write(routine, g, merge, |routine, g| {
                let counter = routine.read(g, slot);
                for Assignment { to, from } in body {
                    let (from, to) = (from.pointer(g, &arrays, &counter), to.pointer(g, &arrays, &counter));
                    let (read, other) = (Val::opaque(g.load(from), num), g.chance(50).then(|| g.load(to)));
                    let other = other.map_or_else(|| g.leaf(num), |old| Val::opaque(old, num));
                    let new = combine(g, &other, &read);
                    g.store(to, new.value);
                }
            });
        });
    }
    for (&array, _) in arrays.iter().zip(is_written).filter(|&(_, is_written)| is_written) {
        let (whole, ty) = (g.load(array), g.ty_of(num));
        let elements =
            Vec::from_iter((0..LENGTH).map(|at| Val::opaque(g.value(Op::CompositeExtract, ty, (whole, at)), num)));
        for four in elements.chunks(4) {
            let vector = g.construct(four);
            g.output(&vector);
        }
    }
    Some(())
}
