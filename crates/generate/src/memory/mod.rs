//! Aggregates, variables, buffers, pointers, atomics and barriers.
//!
//! A part draws a [`Plan`], declares variables of it, and runs random steps on them. A [`Model`] follows what they
//! hold, so loads give tracked values. Memory that several invocations can reach has a row for each, which rules out
//! races. Rows change hands only at barriers.

mod addresses;
mod atomics;
mod barriers;
mod buffers;
mod control;
mod edits;
mod heaps;
mod model;
mod objects;
mod places;
mod plan;
mod pointers;
mod spaces;
mod steps;
mod tables;
mod types;
mod variables;
mod views;

use model::Model;
use objects::Object;
use plan::Plan;
use spaces::{Home, Space};

use crate::prelude::*;

#[derive(Default)]
pub(crate) struct State {
    /// If so, every variable of workgroup memory must be a block, and they all start at one address.
    pub has_workgroup_blocks: bool,
    /// How much of those blocks has been given out.
    workgroup_bytes: u32,
    /// The variable for the heap of resources, and how many of its descriptors have been given out.
    heap: Option<Id>,
    descriptors: u32,
}

const FORMS: [Form; 4] = [
    ("values through aggregates", 3, edits::through_aggregate),
    ("values through variables", 3, through_variable),
    ("look-ups in aggregates", 2, look_up),
    ("look-ups in tables", 1, tables::look_up),
];

const STATEMENTS: [Statement; 10] = [
    ("edits of aggregates", 5, edits::series),
    ("sequences of accesses", 14, sequence),
    ("matrices in buffers", 3, with_matrices),
    ("arrays of overridden length", 1, overridden),
    ("sequences with pointers", 2, with_pointers),
    ("sequences of atomics", 3, atomics::sequence),
    ("contended atomics", 2, atomics::contention),
    ("exchanges at barriers", 4, barriers::exchange),
    ("views of the same bytes", 3, views::punning),
    ("descriptor heaps", 2, heaps::sequence),
];

pub(crate) const AREA: Area = Area { name: "memory", open, forms: &FORMS, statements: &STATEMENTS, close: |_| {} };

const LOCAL: [Home; 2] = [Home::Function, Home::Private];
const ANYWHERE: [Home; 8] = [
    Home::Function,
    Home::Private,
    Home::Workgroup,
    Home::Uniform,
    Home::Pushed,
    Home::ReadOnly,
    Home::Storage,
    Home::Physical,
];

fn open(g: &mut Generator) {
    let model = Capability::VulkanMemoryModel;
    if g.version() >= Version::V1_3 && g.sometimes_with(model, "the Vulkan memory model", 12) {
        g.memory_model = spirv::MemoryModel::Vulkan;
    }
    g.memory.has_workgroup_blocks = g.version() >= Version::V1_4
        && g.has_workgroup()
        && g.allows(Capability::WorkgroupMemoryExplicitLayoutKHR)
        && g.sometimes("workgroup blocks", 15);
}

/// Declares a variable of the plan in each space, and runs random steps on them.
fn access(g: &mut Generator, plan: &Plan, spaces: &[Space]) {
    let (model, count) = (&mut Model::default(), 2 + g.below(6));
    for &space in spaces {
        variables::add(g, model, plan, space);
    }
    steps::run(g, model, count);
    steps::load(g, model);
    model.finish(g);
}

fn sequence(g: &mut Generator) -> Option<()> {
    let mut spaces = vec![Space::draw(g, &ANYWHERE)?];
    if g.chance(if spaces[0].is_writable { 35 } else { 60 }) {
        spaces.extend(Space::draw(g, &ANYWHERE));
    }
    let (palette, leaves) = (spaces::palette(g, &spaces), 2 + g.below(if spaces.len() == 1 { 7 } else { 4 }));
    let plan = Plan::draw(g, &palette, leaves);
    access(g, &plan, &spaces);
    Some(())
}

fn with_matrices(g: &mut Generator) -> Option<()> {
    let mut spaces =
        vec![Space::draw(g, &[Home::Uniform, Home::Pushed, Home::ReadOnly, Home::Storage, Home::Physical])?];
    if g.chance(40) {
        spaces.extend(Space::draw(g, &ANYWHERE));
    }
    let scalar = Num::FLOAT.with_width(g.float_width());
    let scalar = if spaces.iter().all(|space| space.admit(g, scalar).is_some()) { scalar } else { Num::FLOAT };
    let mut plan = Plan::matrix(g, scalar);
    if g.chance(35) {
        plan = plan.array(2);
    }
    if g.chance(50) {
        plan = Plan::Struct([Plan::Num(scalar), plan].into());
    }
    access(g, &plan, &spaces);
    Some(())
}

fn overridden(g: &mut Generator) -> Option<()> {
    let (space, palette) = (Space::draw(g, &LOCAL)?, spaces::palette(g, &[]));
    let element = if g.chance(60) { Plan::Num(palette[0]) } else { Plan::draw(g, &palette, 2) };
    let (plan, count) = (element.overridden(g), 1 + g.below(2) as usize);
    access(g, &plan, &[space; 2][..count]);
    Some(())
}

fn with_pointers(g: &mut Generator) -> Option<()> {
    (g.version() >= Version::V1_3 && g.allows(Capability::VariablePointersStorageBuffer)).then_some(())?;
    let space = Space::draw(g, &[Home::Workgroup, Home::ReadOnly, Home::Storage, Home::Physical])?;
    let (palette, model) = (spaces::palette(g, &[space]), &mut Model::default());
    let element = if g.chance(60) { Plan::Num(palette[0]) } else { Plan::draw(g, &palette, 2) };
    let plan = element.array(2 + g.below(3));
    variables::add(g, model, &plan, space);
    let ways: [(_, steps::Step); 2] =
        [("variable pointers", pointers::step), ("pointer arithmetic", pointers::arithmetic)];
    for _ in 0..1 + g.below(3) {
        g.first_that(&ways, |g, way| way.1(g, model));
        steps::run(g, model, 1);
    }
    steps::load(g, model);
    model.finish(g);
    Some(())
}

/// A new variable that holds such a number somewhere, and one place where it does.
fn holder(g: &mut Generator, num: Num, homes: &[Home], leaves: u32) -> Option<(Model, places::Place)> {
    let space = Space::draw(g, homes)?;
    space.admit(g, num)?;
    let (plan, mut model) = (Plan::draw(g, &[num], leaves), Model::default());
    variables::add(g, &mut model, &plan, space);
    let place = model.find(g, |_| true, &|of| of.num() == Some(num)).expect("the plan has the type");
    Some((model, place))
}

/// An expression is stored and loaded again, after a store that may alias it came first or last.
fn through_variable(g: &mut Generator, num: Num) -> Option<Val> {
    let (mut model, place) = holder(g, num, &LOCAL, 3)?;
    let val = g.expr(num);
    model.store(g, &place, &Object::new(&val, &place.of));
    if g.chance(50) {
        let other = model.roots[0].walk(g, &|of| of.num() == Some(num));
        let same = g.evaluate([&place.first, &other.first], |[a, b]| Some((a == b).into()));
        // The expression must be seen at some point.
        if same.and_then(|same| same.constant()) != Some(1) {
            let object = Object::draw(g, &other.of);
            model.store(g, &other, &object);
        }
    }
    model.load(g, &place).val()
}

fn look_up(g: &mut Generator, num: Num) -> Option<Val> {
    let homes: &[_] = if g.chance(15) { &[Home::Uniform, Home::Pushed, Home::ReadOnly] } else { &LOCAL };
    let (model, place) = holder(g, num, homes, 6)?;
    model.load(g, &place).val()
}
