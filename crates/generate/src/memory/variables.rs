//! Declares the variables of a part, and gives them their first contents.

use std::rc::Rc;

use super::model::Model;
use super::objects::Object;
use super::places::Place;
use super::plan::Plan;
use super::spaces::{Home, Space};
use super::types::{Layout, Type};
use super::{addresses, buffers};
use crate::prelude::*;

/// Adds one root or more to the model. Gives the array that has a row for each invocation, if there is one.
pub fn add(g: &mut Generator, model: &mut Model, plan: &Plan, space: Space) -> Option<Place> {
    match space.home {
        Home::Function | Home::Private => {
            // Older versions let a variable have the type of a buffer's member.
            let may_lay_out = g.version() < Version::V1_4 && !plan.is_overridden() && !has_booleans(plan);
            let layout = (may_lay_out && g.sometimes("layouts in variables", 10)).then(|| Layout::draw(g, false));
            let twin = model.roots.iter().find(|root| !root.space.is_laid_out && root.of.plan == *plan);
            let of = twin.map(|root| root.of.clone()).unwrap_or_else(|| Type::declare(g, plan, layout));
            let initialiser = g.sometimes("initialised aggregates", 40).then(|| Object::constant(g, &of));
            let variable = local(g, &of, space, initialiser.as_ref().map(|object| object.value));
            adopt(g, model, variable, initialiser.map(|object| object.cells));
            None
        }
        Home::Workgroup => Some(workgroup(g, model, plan, space)),
        Home::Physical => addresses::add(g, model, plan, space),
        Home::Pushed => buffers::push(g, model, plan, space),
        Home::Uniform | Home::ReadOnly | Home::Storage => buffers::add(g, model, plan, space),
    }
}

fn has_booleans(plan: &Plan) -> bool {
    plan.holds(&|plan| matches!(plan, Plan::Num(num) if num.class == Class::Bool))
}

/// In the function, or private.
pub fn local(g: &mut Generator, of: &Rc<Type>, space: Space, initialiser: Option<Value>) -> Place {
    let variable = if space.home == Home::Function {
        g.local_with(of.ty, initialiser)
    } else {
        let id = g.fresh();
        g.define_variable(Pointer { id, class: space.class, pointee: of.ty }, initialiser)
    };
    Place::variable(variable.id, of, space)
}

fn workgroup(g: &mut Generator, model: &mut Model, plan: &Plan, space: Space) -> Place {
    let layout = space.is_laid_out.then(|| Layout::draw(g, false));
    let of = Type::declare(g, &plan.clone().array(g.stage.invocations), layout);
    // Vulkan 1.3 promises the feature.
    let is_zeroed = layout.is_none() && g.version() >= Version::V1_6 && g.sometimes("zeroed workgroup memory", 25);
    let rows = if space.is_laid_out {
        let offset = reserve_in_workgroup(g, of.size);
        workgroup_block(g, &of, offset, space)
    } else {
        let (null, id) = (is_zeroed.then(|| Object::null(g, &of).value), g.fresh());
        g.define_variable(Pointer { id, class: space.class, pointee: of.ty }, null);
        Place::variable(id, &of, space)
    };
    let row = rows.row(g.invocation().value);
    let cells = is_zeroed.then(|| vec![Track::of(0); row.of.cells]);
    Place { first: adopt(g, model, row, cells), ..rows }
}

/// All blocks of workgroup memory start at one address, so each part takes offsets of its own.
pub fn reserve_in_workgroup(g: &mut Generator, size: u32) -> u32 {
    let offset = g.memory.workgroup_bytes;
    g.memory.workgroup_bytes += size.next_multiple_of(32);
    offset
}

/// The one member of a new block.
pub fn workgroup_block(g: &mut Generator, of: &Rc<Type>, offset: u32, space: Space) -> Place {
    g.require(&[Capability::WorkgroupMemoryExplicitLayoutKHR]).expect("it was allowed when the shader was opened");
    let block = of.block(g, offset, Decoration::Block);
    let variable = g.variable(space.class, block);
    g.decorate(variable, Decoration::Aliased, ());
    Place::member((variable.id, block), g.uint(0), of, space)
}

/// Makes a root of a place, and fills it unless it starts with contents. Gives the number of its first scalar.
fn adopt(g: &mut Generator, model: &mut Model, place: Place, cells: Option<Vec<Track>>) -> Track {
    let is_filled = cells.is_some();
    let first = model.allocate(g, cells.unwrap_or_else(|| vec![Track::Opaque; place.of.cells]), true);
    let root = Place { first: Track::of(first), ..place };
    if !is_filled {
        fill(g, model, &root);
        model.written.clear();
    }
    model.roots.push(root);
    Track::of(first)
}

/// With a copy of another variable, with a new value, or part by part.
fn fill(g: &mut Generator, model: &mut Model, place: &Place) {
    let is_root = model.roots.iter().any(|root| root.of.plan == place.of.plan);
    if is_root && g.sometimes("variables that start as copies", 60) {
        let source = model.find(g, |_| true, &|of| of.plan == place.of.plan).expect("a root has the plan");
        return super::steps::copy_between(g, model, place, &source);
    }
    if place.of.num().is_some() || g.chance(if place.of.plan.is_overridden() { 20 } else { 65 }) {
        let object = Object::draw(g, &place.of);
        return model.store(g, place, &object);
    }
    for at in 0..place.of.parts.len() as u32 {
        let part = place.part(g, at);
        fill(g, model, &part);
    }
}
