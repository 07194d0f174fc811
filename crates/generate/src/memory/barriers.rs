//! Scopes, semantics and barriers, and statements in which invocations hand memory to each other.

use rand::seq::SliceRandom;
use spirv::{MemorySemantics, Scope};

use super::model::Model;
use super::places::Place;
use super::plan::Plan;
use super::spaces::{Home, Space, palette};
use super::{atomics, steps, variables};
use crate::prelude::*;
use crate::value::at;

/// What follows a barrier, on these rows. It leaves each invocation with a row of its own.
type Phase = fn(&mut Generator, &mut Model, &Place) -> Option<()>;

/// One that takes in every invocation that can reach the space.
pub fn wide_scope(g: &mut Generator, space: Space) -> Value {
    let scope = match g.has_vulkan_model() {
        _ if g.has_workgroup() && g.chance(if space.home == Home::Workgroup { 70 } else { 30 }) => Scope::Workgroup,
        true => Scope::QueueFamily,
        false => Scope::Device,
    };
    g.uint(scope as u32)
}

/// This order for the space, and perhaps for other memory.
pub fn semantics(g: &mut Generator, space: Space, order: MemorySemantics) -> MemorySemantics {
    let mut bits = order;
    bits.set(MemorySemantics::WORKGROUP_MEMORY, space.home == Home::Workgroup || (g.has_workgroup() && g.chance(25)));
    bits.set(MemorySemantics::UNIFORM_MEMORY, space.home != Home::Workgroup || g.chance(25));
    bits.set(MemorySemantics::IMAGE_MEMORY, g.chance(10));
    if g.has_vulkan_model() && g.sometimes("MakeAvailable and MakeVisible", 50) {
        bits.set(MemorySemantics::MAKE_AVAILABLE, order != MemorySemantics::ACQUIRE);
        bits.set(MemorySemantics::MAKE_VISIBLE, order != MemorySemantics::RELEASE);
    }
    bits
}

pub fn memory_barrier(g: &mut Generator, space: Space, order: MemorySemantics) {
    let (scope, bits) = (wide_scope(g, space), semantics(g, space, order).bits());
    let semantics = g.uint(bits);
    g.effect(Op::MemoryBarrier, (scope, semantics));
}

/// After it, each invocation sees what the others have stored in the space.
pub fn barrier(g: &mut Generator, space: Space) {
    let workgroup = g.uint(Scope::Workgroup as u32);
    let is_split = g.sometimes("barriers between fences", 15);
    let bits = if is_split { 0 } else { semantics(g, space, MemorySemantics::ACQUIRE_RELEASE).bits() };
    let operands = (workgroup, wide_scope(g, space), g.uint(bits));
    if is_split {
        memory_barrier(g, space, MemorySemantics::ACQUIRE_RELEASE);
    }
    g.effect(Op::ControlBarrier, operands);
    if is_split {
        memory_barrier(g, space, MemorySemantics::ACQUIRE_RELEASE);
    }
}

/// Each invocation works on a row of its own. Between barriers they swap rows, read each other's, or contend for them.
pub fn exchange(g: &mut Generator) -> Option<()> {
    (g.has_workgroup() && g.flow.is_uniform).then_some(())?;
    let space = Space { is_shared: true, ..Space::draw(g, &[Home::Workgroup, Home::Storage, Home::Physical])? };
    let (palette, leaves, model) = (palette(g, &[space]), 1 + g.below(3), &mut Model::default());
    let plan = if leaves == 1 { Plan::Num(palette[0]) } else { Plan::draw(g, &palette, leaves) };
    let rows = variables::add(g, model, &plan, space).expect("shared memory has rows");
    let phases: [(_, _, Phase); 3] =
        [("swapped rows", 3, swap), ("reads of other rows", 3, peek), ("atomics between barriers", 2, contend)];
    for _ in 0..1 + g.below(2) {
        let count = g.below(3);
        steps::run(g, model, count);
        barrier(g, space);
        g.first_that(&phases, |g, phase| phase.2(g, model, &rows));
    }
    model.output(g, &model.roots[0]);
    std::mem::take(&mut model.held).iter().for_each(|object| object.output(g));
    if g.flow.repeats {
        barrier(g, space);
    }
    Some(())
}

/// The model as it is for invocations that each look at the row of another, by `owners`.
fn seen_from(g: &Generator, model: &Model, owners: &[u64]) -> Vec<Track> {
    let count = g.stage.invocations as usize;
    let moved = |points: &[u64]| {
        let seen = |point: usize| at(points, point - point % count + at(owners, point) as usize);
        (0..points.len().max(count)).map(seen).collect()
    };
    model.cells.iter().map(|cell| cell.rearranged(moved)).collect()
}

/// The number of a row, and for each invocation the one that owns that row now.
fn other_row(g: &mut Generator, model: &Model, is_exclusive: bool) -> (Val, Vec<u64>) {
    let (count, own) = (g.stage.invocations, g.invocation());
    let row = if count.is_power_of_two() && g.chance(50) {
        let bits = g.below(count).max(count.min(2) - 1);
        let bits = g.splat(Num::UINT, bits.into());
        g.int(Op::BitwiseXor, &own, &bits)
    } else if is_exclusive {
        let mut order = Vec::from_iter(0..u64::from(count));
        order.shuffle(&mut g.rng);
        g.input(Num::UINT, [Track::Exact(order.into())][..].into())
    } else {
        g.leaf_with(Num::UINT, |rng| rng.random_range(0..count).into())
    };
    let rows = row.lanes[0].exact().expect("it comes from exact values");
    let owner = |row| model.rows.iter().position(|&owned| owned == row).map_or(row, |owner| owner as u64);
    let owners = (0..count as usize).map(|invocation| owner(at(rows, invocation))).collect();
    (row, owners)
}

fn swap(g: &mut Generator, model: &mut Model, rows: &Place) -> Option<()> {
    let (row, owners) = other_row(g, model, true);
    let (cells, roots) = (seen_from(g, model, &owners), vec![rows.row(row.value)]);
    let owned = row.lanes[0].points().unwrap_or_default().to_vec();
    *model = Model { cells, roots, rows: owned, held: std::mem::take(&mut model.held), ..Model::default() };
    Some(())
}

fn peek(g: &mut Generator, model: &mut Model, rows: &Place) -> Option<()> {
    let (row, owners) = other_row(g, model, false);
    let view = Model { cells: seen_from(g, model, &owners), ..Model::default() };
    let place = rows.row(row.value).walk(g, &|_| true);
    model.held.push(view.load(g, &place));
    barrier(g, rows.space);
    Some(())
}

fn contend(g: &mut Generator, model: &mut Model, rows: &Place) -> Option<()> {
    atomics::contend_for(g, rows)?;
    model.cells.fill(Track::Opaque);
    barrier(g, rows.space);
    Some(())
}
