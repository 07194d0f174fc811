//! Outputs at locations. A stage that may not store has no other way to the judge.
//!
//! How much room is left depends on the other parts, so nothing here draws once it has asked.

use spirv::ExecutionModel::*;
use spirv::{BuiltIn, ExecutionMode};

use super::ports::{Aggregate, Element, Port, VEC4};
use crate::block::UNWRITTEN;
use crate::prelude::*;

/// With the built-ins and the sums, these fill the 64 components that every device has between two stages.
const LOCATIONS: u32 = 10;
const ATTACHMENTS: u32 = 4;

#[derive(Default)]
pub(super) struct State {
    locations: u32,
    /// Whether small values share a location.
    packs: bool,
    /// For a type of scalars, a location and its first free component.
    shared: Vec<(Num, u32, u32)>,
    has_initializers: bool,
    /// What the entry point stores before all else: to which variable, and which member.
    starts: Vec<(Pointer, Option<u32>, Value)>,
    /// Private variables for which there was no location. They are summed at the end.
    surplus: Vec<(Pointer, Num)>,
    /// Outputs that transform feedback can capture, if the shader has that.
    captured: Option<Vec<Pointer>>,
}

pub(super) fn open(g: &mut Generator) {
    if g.stage.model == Vertex {
        g.stage.outputs.packs = g.sometimes("packed outputs", 70);
        g.stage.outputs.has_initializers = g.sometimes("outputs with initializers", 30);
    }
    let is_last = matches!(g.stage.model, Vertex | TessellationEvaluation | Geometry);
    if is_last && !g.is_judged && g.allows(Capability::TransformFeedback) && g.sometimes("Xfb", 30) {
        g.stage.outputs.captured = Some(Vec::new());
    }
}

fn take_locations(g: &mut Generator, count: u32) -> Option<u32> {
    let (first, limit) = (g.stage.outputs.locations, if g.stage.model == Fragment { ATTACHMENTS } else { LOCATIONS });
    (first + count <= limit).then(|| g.stage.outputs.locations += count)?;
    Some(first)
}

/// A location and a component.
fn room_for(g: &mut Generator, num: Num) -> Option<(u32, u32)> {
    let is_free = |&&mut (scalar, _, free): &&mut (Num, u32, u32)| scalar == num.scalar() && free + num.lanes <= 4;
    if let Some((_, location, free)) = g.stage.outputs.shared.iter_mut().find(is_free) {
        *free += num.lanes;
        return Some((*location, *free - num.lanes));
    }
    let location = take_locations(g, 1)?;
    if g.stage.outputs.packs {
        g.stage.outputs.shared.push((num.scalar(), location, num.lanes));
    }
    Some((location, 0))
}

pub(super) fn place(g: &mut Generator, num: Num) -> Pointer {
    let (first, pointee) = (g.splat(num, u64::from(UNWRITTEN) << (num.width - 32)).value, g.ty_of(num));
    let room = (num.width == 32).then(|| room_for(g, num)).flatten();
    let class = if room.is_some() { StorageClass::Output } else { StorageClass::Private };
    let (variable, initializer) = (Pointer { id: g.fresh(), class, pointee }, g.stage.outputs.has_initializers);
    g.define_variable(variable, initializer.then_some(first));
    g.stage.outputs.starts.extend((!initializer).then_some((variable, None, first)));
    match room {
        Some((location, component)) => {
            g.decorate(variable, Decoration::Location, location);
            if component > 0 {
                g.decorate(variable, Decoration::Component, component);
            }
            g.stage.outputs.captured.iter_mut().for_each(|captured| captured.push(variable));
        }
        None => g.stage.outputs.surplus.push((variable, num)),
    }
    variable
}

/// Has an output, or a member of one, start at zero, so that it is known where no part writes it.
pub(super) fn clear(g: &mut Generator, variable: Pointer, member: Option<u32>) {
    if matches!(g.stage.model, Vertex | TessellationEvaluation | Fragment) {
        let ty = member.map_or(variable.pointee, |member| g.parts(variable.pointee)[member as usize]);
        let null = g.declare_once(Op::ConstantNull, ty, ());
        g.stage.outputs.starts.push((variable, member, null));
    }
}

/// What the invocation may write of an output that has a value for each vertex or primitive.
pub(super) fn own(g: &mut Generator, array: Pointer) -> Pointer {
    let index = match g.stage.model {
        TessellationControl => super::built_ins::load(g, BuiltIn::InvocationId, Num::INT),
        _ => g.invocation().value,
    };
    g.element(array, index)
}

fn draw_decoration(g: &mut Generator, port: Port) -> Option<Decoration> {
    let options: &[_] = match g.stage.model {
        Fragment => return None,
        // A block would need these on both its variable and its members.
        TessellationControl | MeshEXT if matches!(port.aggregate, Aggregate::Block(_)) => return None,
        TessellationControl => &[("Patch", Decoration::Patch)],
        MeshEXT => &[("PerPrimitiveEXT", Decoration::PerPrimitiveEXT)],
        _ => &[
            ("Invariant", Decoration::Invariant),
            ("Flat", Decoration::Flat),
            ("NoPerspective", Decoration::NoPerspective),
            ("Centroid", Decoration::Centroid),
        ],
    };
    g.chance(45).then(|| g.first_that(options, |_, option| Some(option.1)))?
}

/// Writes an output of its own, whole or by elements. One element may then be written again, and read back.
pub(super) fn statement(g: &mut Generator) -> Option<()> {
    let model = g.stage.model;
    let has_outputs =
        matches!(model, Vertex | TessellationControl | TessellationEvaluation | Geometry | Fragment | MeshEXT);
    (has_outputs && !g.flow.repeats).then_some(())?;
    let port = Port::draw(g, model == Fragment, model != Fragment);
    let (num, component, decoration) = (port.num, port.draw_component(g), draw_decoration(g, port));
    let values = Vec::from_iter((0..port.count()).map(|_| g.expr(num)));
    let again = (values.len() > 1 && g.chance(40)).then(|| (port.draw_element(g), g.leaf(num)));
    let is_whole = g.chance(40);
    // A mesh shader may not, and the first attachment would clamp a float.
    let reads_back = model != MeshEXT && (g.sometimes("loads from outputs", 25) || model == Fragment);

    let Some(location) = take_locations(g, port.count()) else {
        values.iter().chain(again.iter().map(|again| &again.1)).for_each(|val| g.output(val));
        return Some(());
    };
    let vertices = g.stage.output_vertices.filter(|_| decoration != Some(Decoration::Patch));
    let variable = port.declare(g, StorageClass::Output, vertices, (location, component), decoration.as_slice());
    if port.aggregate == Aggregate::Plain && num.width == 32 {
        g.stage.outputs.captured.iter_mut().for_each(|captured| captured.push(variable));
    }
    if g.flow.nesting > 0 {
        clear(g, variable, None);
    }
    let whole = if vertices.is_some() { own(g, variable) } else { variable };
    let element = |index| if port.aggregate == Aggregate::Plain { Element::Whole } else { Element::Member(index) };
    if is_whole && values.len() > 1 {
        let built = g.value(Op::CompositeConstruct, whole.pointee, &Vec::from_iter(&values));
        g.store(whole, built);
    } else {
        for (index, val) in (0..).zip(&values) {
            let to = element(index).of(g, whole);
            g.store(to, val.value);
        }
    }
    if let Some((element, val)) = again {
        let to = element.of(g, whole);
        g.store(to, val.value);
    }
    if reads_back {
        let from = element(0).of(g, whole);
        let val = Val::opaque(g.load(from), num);
        g.output(&val);
    }
    Some(())
}

pub(super) fn close(g: &mut Generator) {
    let State { starts, surplus, captured, .. } = std::mem::take(&mut g.stage.outputs);
    g.in_prologue(|g| {
        for (variable, member, value) in starts {
            let to = member.map_or(variable, |member| g.part(variable, member));
            g.store(to, value);
        }
    });
    sum(g, &surplus);
    for (index, variable) in (0u32..).zip(captured.into_iter().flatten().take(16)) {
        g.require(&[Capability::TransformFeedback]);
        g.set_mode(ExecutionMode::Xfb, ());
        g.decorate(variable, Decoration::XfbBuffer, 0);
        g.decorate(variable, Decoration::XfbStride, 256);
        g.decorate(variable, Decoration::Offset, 16 * index);
    }
}

/// Adds up what had no location, in two vectors of integers and one of floats, whose bits need not be known.
fn sum(g: &mut Generator, surplus: &[(Pointer, Num)]) {
    let (uint, float, pair) = (g.ty_of(Num::UINT), g.ty_of(Num::FLOAT), g.ty_of(Num::UINT.with_lanes(2)));
    let (mut words, mut floats) = (Vec::new(), Vec::new());
    for &(variable, num) in surplus {
        let whole = Val::opaque(g.load(variable), num);
        for lane in 0..num.lanes {
            let scalar = g.extract(&whole, lane).value;
            match (num.class, num.width) {
                (Class::Float, 32) => floats.push(scalar),
                (Class::Float, _) => floats.push(g.value(Op::FConvert, float, scalar)),
                (Class::Unsigned, 32) => words.push(scalar),
                (_, 32) => words.push(g.value(Op::Bitcast, uint, scalar)),
                _ => {
                    let halves = g.value(Op::Bitcast, pair, scalar);
                    words.extend([0, 1].map(|half| g.value(Op::CompositeExtract, uint, (halves, half))));
                }
            }
        }
    }
    let (first, second) = words.split_at(words.len() / 2);
    let uvec4 = Num::UINT.with_lanes(4);
    let sums = [(first, uvec4, Op::IAdd), (second, uvec4, Op::IAdd), (&floats[..], VEC4, Op::FAdd)];
    for (location, (terms, num, op)) in (LOCATIONS..).zip(sums).filter(|(_, sum)| !sum.0.is_empty()) {
        let (ty, zero) = (g.ty_of(num), g.splat(num.scalar(), 0).value);
        let vector = |four: &[Value]| [0, 1, 2, 3].map(|lane| four.get(lane).copied().unwrap_or(zero));
        let vectors = Vec::from_iter(terms.chunks(4).map(|four| g.value(Op::CompositeConstruct, ty, vector(four))));
        let total = vectors[1..].iter().fold(vectors[0], |total, &term| g.value(op, ty, (total, term)));
        let variable = Port::plain(num).declare(g, StorageClass::Output, None, (location, 0), &[]);
        g.store(variable, total);
    }
}
