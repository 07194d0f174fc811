//! The same bytes, seen as arrays of several types of integers. Here the model's cells are bytes.

use std::rc::Rc;

use pipeline::inputs::Holder;
use pipeline::interface::Slot;

use super::model::Model;
use super::objects::Object;
use super::places::Place;
use super::plan::Plan;
use super::spaces::{Home, Space};
use super::types::{Layout, Type, bytes};
use super::{addresses, buffers, variables};
use crate::prelude::*;

/// The bytes that each invocation has.
const ROW: u32 = 32;
const WORDS: Num = Num { lanes: 4, ..Num::UINT };

/// What makes the views one memory.
#[derive(Clone, Copy)]
enum Backing {
    /// Variables with one binding.
    Binding(Slot),
    /// One untyped variable.
    Untyped(Id),
    Address(Holder),
    /// Blocks of workgroup memory, from this offset.
    Workgroup(u32),
}

pub fn punning(g: &mut Generator) -> Option<()> {
    let homes = [Home::Storage, Home::Physical, Home::Workgroup];
    let mut space = Space::draw(g, &homes[..2 + usize::from(g.memory.has_workgroup_blocks)])?;
    space.is_untyped = space.home == Home::Storage && buffers::may_be_untyped(g, 25);
    let model = &mut Model::default();
    let (backing, first) = back(g, model, space);
    let mut views = vec![first];
    for _ in 0..1 + g.below(2) {
        let num = g.int_num();
        let num = Num { lanes: num.lanes.next_power_of_two(), ..num };
        let num = if space.admit(g, num).is_some() { num } else { num.with_width(32) };
        let rows = rows_of(g, num);
        views.push(view(g, backing, &rows, space));
    }
    for _ in 0..3 + g.below(5) {
        let place = g.any(&views).walk(g, &|of| of.num().is_some());
        if space.is_writable && g.chance(55) {
            let object = Object::draw(g, &place.of);
            store(g, model, &place, &object);
        } else {
            model.held.push(load(g, model, &place));
        }
    }
    // The judge sees the words of a buffer, but each view must be used.
    for view in &views {
        let is_whole = space.home == Home::Workgroup && view.of.ty == views[0].of.ty;
        let place = if is_whole { view.clone() } else { view.walk(g, &|of| of.num().is_some()) };
        model.held.push(load(g, model, &place));
    }
    model.finish(g);
    Some(())
}

/// Tightly packed.
fn rows_of(g: &mut Generator, num: Num) -> Rc<Type> {
    let plan = Plan::Num(num).array(ROW / (bytes(num) * num.lanes)).array(g.stage.invocations);
    Type::declare(g, &plan, Some(Layout::default()))
}

/// New memory with its contents, and a first view of it.
fn back(g: &mut Generator, model: &mut Model, space: Space) -> (Backing, Place) {
    let rows = rows_of(g, WORDS);
    if space.home == Home::Workgroup {
        let backing = Backing::Workgroup(variables::reserve_in_workgroup(g, rows.size));
        let row = view(g, backing, &rows, space);
        model.allocate(g, vec![Track::Opaque; ROW as usize], true);
        let object = Object::draw(g, &row.of);
        store(g, model, &row, &object);
        return (backing, row);
    }
    let words = Vec::from_iter((0..rows.size / 4).map(|_| g.rng.random::<u32>()));
    let byte = |at: u32| u64::from(words[at as usize / 4].to_le_bytes()[at as usize % 4]);
    let cell = |at| Track::Exact((0..g.stage.invocations).map(|row| byte(row * ROW + at)).collect());
    model.allocate(g, (0..ROW).map(cell).collect(), space.is_writable);
    if space.home == Home::Physical {
        let backing = Backing::Address(addresses::add_memory(g, words));
        return (backing, view(g, backing, &rows, space));
    }
    let block = block_of(g, &rows, space);
    let variable = buffers::variable(g, block, space);
    let slot = g.bind_buffer(variable, words);
    if !space.is_untyped {
        g.decorate(variable, Decoration::Aliased, ());
    }
    let backing = if space.is_untyped { Backing::Untyped(variable) } else { Backing::Binding(slot) };
    (backing, own_row(g, (variable, block), &rows, space))
}

fn block_of(g: &mut Generator, rows: &Type, space: Space) -> Ty {
    let block = rows.block(g, 0, space.block_decoration(g));
    if !space.is_writable {
        g.decorate_member(block, 0, Decoration::NonWritable, ());
    }
    block
}

fn own_row(g: &mut Generator, base: (Id, Ty), rows: &Rc<Type>, space: Space) -> Place {
    Place::member(base, g.uint(0), rows, space).row(g.invocation().value)
}

fn view(g: &mut Generator, backing: Backing, rows: &Rc<Type>, space: Space) -> Place {
    let base = match backing {
        Backing::Workgroup(offset) => {
            return variables::workgroup_block(g, rows, offset, space).row(g.invocation().value);
        }
        Backing::Untyped(variable) => (variable, block_of(g, rows, space)),
        Backing::Address(memory) => {
            let block = block_of(g, rows, space);
            (addresses::address_of(g, memory, block).id, block)
        }
        Backing::Binding(slot) => {
            let block = block_of(g, rows, space);
            let variable = buffers::variable(g, block, space);
            g.bind_at(variable, slot);
            g.decorate(variable, Decoration::Aliased, ());
            (variable, block)
        }
    };
    own_row(g, base, rows, space)
}

/// The bytes of each scalar, and the number of the first byte.
fn measure(g: &Generator, place: &Place) -> (u64, Track) {
    let size = u64::from(bytes(place.of.scalars(0)[0].0));
    (size, g.evaluate([&place.first], |[first]| Some(first * size)).expect("it has no domain"))
}

fn store(g: &mut Generator, model: &mut Model, place: &Place, object: &Object) {
    place.store(g, object.value);
    let (size, first) = measure(g, place);
    let byte = |cell, at: u64| g.evaluate([cell], |[bits]| Some(bits >> (8 * at) & 0xFF));
    let cells = Vec::from_iter(object.cells.iter().flat_map(|cell| (0..size).filter_map(move |at| byte(cell, at))));
    model.write(g, &first, &cells, &Track::of(1));
}

fn load(g: &mut Generator, model: &Model, place: &Place) -> Object {
    let (size, first) = measure(g, place);
    let append = |high: Track, low| g.evaluate([&high, low], |[high, low]| Some(high << 8 | low));
    let bytes = model.read(g, place.space, &first, place.of.cells * size as usize);
    let cells = bytes.chunks(size as usize).filter_map(|bytes| bytes.iter().rev().try_fold(Track::of(0), append));
    let object = Object { cells: cells.collect(), of: place.of.clone(), value: place.load(g) };
    g.pool.extend(object.val());
    object
}
