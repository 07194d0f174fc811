//! Tessellation, geometry, task and mesh shaders.

use spirv::ExecutionMode::{self, *};
use spirv::{BuiltIn, ExecutionModel, Scope};

use super::built_in_outputs::{is_written, per_vertex, place};
use super::outputs::own;
use super::ports::{Port, VEC4, arrayed};
use crate::prelude::*;

/// The inputs of a tessellation stage have room for the largest patch.
const MOST_PATCH_VERTICES: u32 = 32;
/// At 64 components each, these are as many as every device lets a geometry shader emit.
const MOST_EMITTED: u32 = 16;

#[derive(Default)]
pub(super) struct State {
    /// The input with the positions of the vertices, and whether those are in blocks.
    positions: Option<(Pointer, bool)>,
    emitted: u32,
    has_streams: bool,
    payload: Option<Pointer>,
}

fn set_one_of<const N: usize>(g: &mut Generator, modes: [ExecutionMode; N]) -> ExecutionMode {
    let mode = g.pick_mode(modes);
    g.set_mode(mode, ());
    mode
}

pub(super) fn open(g: &mut Generator) {
    match g.stage.model {
        ExecutionModel::TessellationControl => {
            let count = g.any(&[1, 3, 4, 16]);
            g.set_mode(OutputVertices, count);
            g.stage.input_vertices = Some(MOST_PATCH_VERTICES);
            g.stage.output_vertices = Some(count);
            // HLSL has these modes here, and GLSL in the next stage.
            if g.chance(50) {
                set_tessellation(g);
            }
        }
        ExecutionModel::TessellationEvaluation => {
            g.stage.input_vertices = Some(MOST_PATCH_VERTICES);
            set_tessellation(g);
        }
        ExecutionModel::Geometry => open_geometry(g),
        ExecutionModel::MeshEXT => {
            // Each invocation has a vertex and a primitive.
            let count = g.stage.invocations;
            g.set_mode(OutputVertices, count);
            g.set_mode(OutputPrimitivesEXT, count);
            set_one_of(g, [OutputTrianglesEXT, OutputTrianglesEXT, OutputLinesEXT, OutputPoints]);
            g.stage.output_vertices = Some(count);
            let count = g.uint(count);
            g.effect(Op::SetMeshOutputsEXT, [count; 2]);
        }
        _ => {}
    }
}

fn set_tessellation(g: &mut Generator) {
    set_one_of(g, [Triangles, Quads, Isolines]);
    set_one_of(g, [SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd]);
    set_one_of(g, [VertexOrderCw, VertexOrderCcw]);
    if g.sometimes("PointMode", 15) {
        g.set_mode(PointMode, ());
    }
}

fn open_geometry(g: &mut Generator) {
    let taken = set_one_of(g, [Triangles, InputPoints, InputLines, InputLinesAdjacency, InputTrianglesAdjacency]);
    g.stage.input_vertices = Some(match taken {
        InputPoints => 1,
        InputLines => 2,
        Triangles => 3,
        InputLinesAdjacency => 4,
        _ => 6,
    });
    let invocations = g.any(&[1u32, 1, 2, 5]);
    g.set_mode(Invocations, invocations);
    set_one_of(g, [OutputTriangleStrip, OutputTriangleStrip, OutputLineStrip, OutputPoints]);
    g.stage.primitives.has_streams = g.allows(Capability::GeometryStreams) && g.sometimes("GeometryStreams", 20);
}

/// The position of one of the vertices that the stage takes.
fn position(g: &mut Generator) -> Option<Val> {
    let count = g.stage.input_vertices?;
    let is_block = g.chance(60);
    let (variable, is_block) = g.stage.primitives.positions.unwrap_or_else(|| {
        if is_block {
            return (per_vertex(g, StorageClass::Input, Some(count)), true);
        }
        let ty = g.ty_of(VEC4);
        let ty = arrayed(g, ty, Some(count));
        (g.built_in(BuiltIn::Position, ty), false)
    });
    g.stage.primitives.positions = Some((variable, is_block));
    let index = g.index_below(count.min(3));
    let vertex = g.element(variable, index.value);
    let from = if is_block { g.part(vertex, 0) } else { vertex };
    Some(Val::opaque(g.load(from), VEC4))
}

fn set_position(g: &mut Generator, val: &Val) {
    let to = place(g, BuiltIn::Position, Port::plain(VEC4));
    g.store(to, val.value);
}

/// Hands on a position that the stage was given. A geometry shader then emits the vertex.
pub(super) fn vertex(g: &mut Generator) -> Option<()> {
    (!g.flow.repeats).then_some(())?;
    let (position, ends) = (position(g)?, g.chance(40));
    set_position(g, &position);
    g.output(&position);
    if g.stage.model == ExecutionModel::Geometry && g.stage.primitives.emitted + 1 < MOST_EMITTED {
        emit(g, ends);
    }
    Some(())
}

fn emit(g: &mut Generator, ends: bool) {
    let has_streams = g.stage.primitives.has_streams && g.require(&[Capability::GeometryStreams]).is_some();
    let stream = has_streams.then(|| g.uint(0));
    let ops =
        if has_streams { [Op::EmitStreamVertex, Op::EndStreamPrimitive] } else { [Op::EmitVertex, Op::EndPrimitive] };
    ops[..=usize::from(ends)].iter().for_each(|&op| g.effect(op, stream));
    g.stage.primitives.emitted += 1;
}

/// A task shader writes its invocation's element of the payload, and a mesh shader reads any.
pub(super) fn payload(g: &mut Generator) -> Option<()> {
    const MEMBERS: [Num; 2] = [Num::UINT, VEC4];
    matches!(g.stage.model, ExecutionModel::TaskEXT | ExecutionModel::MeshEXT).then_some(())?;
    let count = g.stage.invocations;
    let payload = g.stage.primitives.payload.unwrap_or_else(|| {
        let elements = MEMBERS.map(|num| g.ty_of(num));
        let arrays = elements.map(|ty| g.ty(Shape::Array(ty, count)));
        let ty = g.ty(Shape::Struct(arrays.into()));
        g.variable(StorageClass::TaskPayloadWorkgroupEXT, ty)
    });
    g.stage.primitives.payload = Some(payload);
    let member = g.below(2);
    let (num, array) = (MEMBERS[member as usize], g.part(payload, member));
    let val = if g.stage.model == ExecutionModel::TaskEXT {
        let (val, to) = (g.expr(num), own(g, array));
        g.store(to, val.value);
        val.renamed(g.load(to))
    } else {
        let index = g.index_below(count);
        let from = g.element(array, index.value);
        Val::opaque(g.load(from), num)
    };
    g.output(&val);
    Some(())
}

pub(super) fn close(g: &mut Generator) {
    let model = g.stage.model;
    let has_vertices = g.stage.input_vertices.is_some() || g.stage.output_vertices.is_some();
    if (has_vertices && !is_written(g, BuiltIn::Position)) || model == ExecutionModel::Geometry {
        let position = position(g).unwrap_or_else(|| g.leaf(VEC4));
        set_position(g, &position);
    }
    match model {
        ExecutionModel::TessellationControl if g.sometimes("barriers in a patch", 50) => {
            let operands = [Scope::Workgroup as u32, Scope::Invocation as u32, 0].map(|number| g.uint(number));
            g.effect(Op::ControlBarrier, operands);
        }
        ExecutionModel::Geometry => {
            emit(g, true);
            g.set_mode(OutputVertices, g.stage.primitives.emitted);
        }
        ExecutionModel::TaskEXT => {
            let (count, one) = (g.any(&[1, 2]), g.uint(1));
            let (count, payload) = (g.uint(count), g.stage.primitives.payload);
            g.effect(Op::EmitMeshTasksEXT, (count, one, one, payload));
        }
        ExecutionModel::MeshEXT => set_indices(g),
        _ => {}
    }
}

fn set_indices(g: &mut Generator) {
    let (built_in, lanes) = match &g.stage.modes {
        modes if modes.contains(&OutputTrianglesEXT) => (BuiltIn::PrimitiveTriangleIndicesEXT, 3),
        modes if modes.contains(&OutputLinesEXT) => (BuiltIn::PrimitiveLineIndicesEXT, 2),
        _ => (BuiltIn::PrimitivePointIndicesEXT, 1),
    };
    let count = g.stage.invocations;
    let corners = [g.invocation(), g.splat(Num::UINT, 0), g.splat(Num::UINT, (count - 1).into())];
    let indices = g.construct(&corners[..lanes]);
    let ty = g.ty(Shape::Array(indices.value.ty, count));
    let variable = g.variable(StorageClass::Output, ty);
    g.decorate(variable, Decoration::BuiltIn, built_in);
    let to = own(g, variable);
    g.store(to, indices.value);
}
