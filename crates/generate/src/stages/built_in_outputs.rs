//! Built-in outputs. Several parts may write one, and the last counts.

use ir::grammar::OperandKind;
use pipeline::scalar::from_f64;
use spirv::BuiltIn::{self, *};
use spirv::ExecutionMode;
use spirv::ExecutionModel::{self, *};

use super::outputs::{clear, own};
use super::ports::{Aggregate, FLOAT, INT, Port, VEC4, arrayed};
use crate::Construct;
use crate::choice::Named;
use crate::prelude::*;

#[derive(Default)]
pub(super) struct State {
    /// Whether those of a vertex are members of `gl_PerVertex`.
    has_block: bool,
    block: Option<Pointer>,
    /// With the member, for one of the block.
    written: Vec<(BuiltIn, Pointer, Option<u32>)>,
}

/// What may be written.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Anything,
    Positive,
    Depth,
    /// Any other layer, viewport or rate would need more of the pipeline.
    Zero,
}
use Takes::*;

struct Row(BuiltIn, &'static [ExecutionModel], Port, Takes, &'static [Capability]);

impl Named for Row {
    fn name(&self) -> Construct {
        super::name_of(OperandKind::BuiltIn, self.0 as u32)
    }
}

const VERTICES: &[ExecutionModel] = &[Vertex, TessellationControl, TessellationEvaluation, Geometry, MeshEXT];
const TWO_FLOATS: Port = Port::new(Num::FLOAT, Aggregate::Array(2));

/// The first rows, which are in the order of `gl_PerVertex`.
const PER_VERTEX: usize = 4;

#[rustfmt::skip]
const ROWS: &[Row] = &[
    Row(Position, VERTICES, Port::plain(VEC4), Anything, &[]),
    Row(PointSize, &[Vertex, MeshEXT], FLOAT, Positive, &[]),
    Row(ClipDistance, VERTICES, TWO_FLOATS, Anything, &[Capability::ClipDistance]),
    Row(CullDistance, VERTICES, TWO_FLOATS, Anything, &[Capability::CullDistance]),
    Row(PointSize, &[TessellationEvaluation], FLOAT, Positive, &[Capability::TessellationPointSize]),
    Row(PointSize, &[Geometry], FLOAT, Positive, &[Capability::GeometryPointSize]),
    Row(Layer, &[Vertex, TessellationEvaluation], INT, Zero, &[Capability::ShaderViewportIndexLayerEXT]),
    Row(ViewportIndex, &[Vertex, TessellationEvaluation], INT, Zero, &[Capability::ShaderViewportIndexLayerEXT]),
    Row(Layer, &[Geometry, MeshEXT], INT, Zero, &[]),
    Row(ViewportIndex, &[Geometry, MeshEXT], INT, Zero, &[Capability::MultiViewport]),
    Row(PrimitiveId, &[Geometry, MeshEXT], INT, Anything, &[]),
    Row(PrimitiveShadingRateKHR, &[Vertex, Geometry, MeshEXT], INT, Zero, &[Capability::FragmentShadingRateKHR]),
    Row(CullPrimitiveEXT, &[MeshEXT], Port::plain(Num::BOOL), Anything, &[]),
    Row(TessLevelOuter, &[TessellationControl], Port::new(Num::FLOAT, Aggregate::Array(4)), Positive, &[]),
    Row(TessLevelInner, &[TessellationControl], TWO_FLOATS, Positive, &[]),
    Row(FragDepth, &[Fragment], FLOAT, Depth, &[]),
    Row(SampleMask, &[Fragment], Port::new(Num::INT, Aggregate::Array(1)), Anything, &[]),
    Row(FragStencilRefEXT, &[Fragment], INT, Zero, &[Capability::StencilExportEXT]),
];

pub(super) fn open(g: &mut Generator) {
    g.stage.built_in_outputs.has_block = VERTICES.contains(&g.stage.model) && g.sometimes("gl_PerVertex", 60);
}

/// A variable of the block `gl_PerVertex`.
pub(super) fn per_vertex(g: &mut Generator, class: StorageClass, vertices: Option<u32>) -> Pointer {
    let members = ROWS[..PER_VERTEX].iter().map(|Row(_, _, port, ..)| port.ty(g)).collect();
    let ty = g.ty(Shape::Struct(members));
    g.decorate(ty, Decoration::Block, ());
    (0..).zip(&ROWS[..PER_VERTEX]).for_each(|(member, row)| g.decorate_member(ty, member, Decoration::BuiltIn, row.0));
    let whole = arrayed(g, ty, vertices);
    g.variable(class, whole)
}

pub(super) fn is_written(g: &Generator, built_in: BuiltIn) -> bool {
    g.stage.built_in_outputs.written.iter().any(|known| known.0 == built_in)
}

fn declare(g: &mut Generator, built_in: BuiltIn, port: Port, vertices: Option<u32>) -> (Pointer, Option<u32>) {
    let member = ROWS[..PER_VERTEX].iter().position(|row| row.0 == built_in).map(|member| member as u32);
    if member.is_some() && g.stage.built_in_outputs.has_block {
        let block = g.stage.built_in_outputs.block.unwrap_or_else(|| per_vertex(g, StorageClass::Output, vertices));
        return (*g.stage.built_in_outputs.block.insert(block), member);
    }
    let ty = port.ty(g);
    let whole = arrayed(g, ty, vertices);
    let variable = g.variable(StorageClass::Output, whole);
    g.decorate(variable, Decoration::BuiltIn, built_in);
    match built_in {
        TessLevelOuter | TessLevelInner => g.decorate(variable, Decoration::Patch, ()),
        FragDepth => super::fragment::replace_depth(g),
        FragStencilRefEXT => g.set_mode(ExecutionMode::StencilRefReplacingEXT, ()),
        _ if g.stage.model == MeshEXT && member.is_none() => g.decorate(variable, Decoration::PerPrimitiveEXT, ()),
        _ => {}
    }
    (variable, None)
}

/// What the invocation may write of it.
pub(super) fn place(g: &mut Generator, built_in: BuiltIn, port: Port) -> Pointer {
    let vertices = g.stage.output_vertices.filter(|_| !matches!(built_in, TessLevelOuter | TessLevelInner));
    let known = g.stage.built_in_outputs.written.iter().find(|known| known.0 == built_in).map(|it| (it.1, it.2));
    let (variable, member) = known.unwrap_or_else(|| {
        let (variable, member) = declare(g, built_in, port, vertices);
        g.stage.built_in_outputs.written.push((built_in, variable, member));
        clear(g, variable, member);
        (variable, member)
    });
    let whole = if vertices.is_some() { own(g, variable) } else { variable };
    member.map_or(whole, |member| g.part(whole, member))
}

fn write(g: &mut Generator, &Row(built_in, stages, port, takes, needs): &Row) -> Option<()> {
    let is_ignored = built_in == FragDepth && g.stage.modes.contains(&ExecutionMode::EarlyFragmentTests);
    (stages.contains(&g.stage.model) && !(takes == Zero && g.is_judged) && !is_ignored).then(|| g.require(needs))??;
    let sixteenths = |g: &mut Generator, least: u32, most: u32| {
        g.leaf_with(port.num, |rng| from_f64(f64::from(rng.random_range(least..=most)) / 16.0, 32))
    };
    let val = match takes {
        Anything => g.expr(port.num),
        Positive => sixteenths(g, 16, 64),
        Depth if super::fragment::may_deepen(g) => sixteenths(g, 0, 16),
        Depth | Zero => g.leaf_with(port.num, |_| 0),
    };
    let (element, whole) = (port.draw_element(g), place(g, built_in, port));
    let to = element.of(g, whole);
    g.store(to, val.value);
    // Another part may write over it.
    g.output(&val);
    Some(())
}

pub(super) fn statement(g: &mut Generator) -> Option<()> {
    (0..if g.is_judged { 1 } else { 4 }).try_for_each(|_| g.first_that(ROWS, write))
}
