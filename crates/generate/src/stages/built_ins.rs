//! Built-in inputs, with what they hold.

use ir::grammar::OperandKind;
use spirv::BuiltIn::{self, *};
use spirv::ExecutionModel::{self, *};
use spirv::MemoryAccess;

use super::ports::{Aggregate, DIRECTION, FLOAT, INT, Port, TRANSFORM, UINT, UVEC3, VEC2, VEC4};
use super::rays::STAGES as LAUNCHED;
use crate::Construct;
use crate::choice::Named;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    /// These bits, in each lane.
    Always(u32),
    /// The number of the invocation.
    Number,
    /// Its place in the workgroup.
    Coordinates,
    /// What the interpreter knows, but a helper invocation has otherwise. No index, divisor or branch may rest on it.
    OtherInHelpers,
    /// What the interpreter does not know.
    Anything,
}
use Holds::*;

struct Row(BuiltIn, &'static [ExecutionModel], Port, Holds, &'static [Capability]);

impl Named for Row {
    fn name(&self) -> Construct {
        super::name_of(OperandKind::BuiltIn, self.0 as u32)
    }
}

const WORKGROUPS: &[ExecutionModel] = &[GLCompute, TaskEXT, MeshEXT];
const TESSELLATION: &[ExecutionModel] = &[TessellationControl, TessellationEvaluation];
const GRAPHICS: &[ExecutionModel] = &[Vertex, TessellationControl, TessellationEvaluation, Geometry, Fragment];
const TRACED: &[ExecutionModel] = &[IntersectionKHR, AnyHitKHR, ClosestHitKHR, MissKHR];
const HITS: &[ExecutionModel] = &[IntersectionKHR, AnyHitKHR, ClosestHitKHR];

const TRIPLE: Port = Port::plain(UVEC3);

#[rustfmt::skip]
const ROWS: &[Row] = &[
    Row(LocalInvocationIndex, WORKGROUPS, UINT, Number, &[]),
    Row(LocalInvocationId, WORKGROUPS, TRIPLE, Coordinates, &[]),
    Row(GlobalInvocationId, WORKGROUPS, TRIPLE, Coordinates, &[]),
    Row(WorkgroupId, WORKGROUPS, TRIPLE, Always(0), &[]),
    Row(NumWorkgroups, WORKGROUPS, TRIPLE, Always(1), &[]),
    Row(DeviceIndex, &[Vertex, Fragment], INT, Always(0), &[Capability::DeviceGroup]),
    Row(ViewIndex, GRAPHICS, INT, Always(0), &[Capability::MultiView]),
    Row(VertexIndex, &[Vertex], INT, Number, &[]),
    Row(InstanceIndex, &[Vertex], INT, Always(0), &[]),
    Row(BaseVertex, &[Vertex], INT, Always(0), &[Capability::DrawParameters]),
    Row(BaseInstance, &[Vertex], INT, Always(0), &[Capability::DrawParameters]),
    Row(DrawIndex, &[Vertex, TaskEXT], INT, Always(0), &[Capability::DrawParameters]),
    Row(FragCoord, &[Fragment], Port::plain(VEC4), OtherInHelpers, &[]),
    Row(FrontFacing, &[Fragment], Port::plain(Num::BOOL), Always(1), &[]),
    Row(HelperInvocation, &[Fragment], Port::plain(Num::BOOL), OtherInHelpers, &[]),
    Row(SampleId, &[Fragment], INT, Always(0), &[Capability::SampleRateShading]),
    Row(SamplePosition, &[Fragment], Port::plain(VEC2), Always(0.5f32.to_bits()), &[Capability::SampleRateShading]),
    Row(SampleMask, &[Fragment], Port::new(Num::INT, Aggregate::Array(1)), OtherInHelpers, &[]),
    Row(PrimitiveId, &[Fragment], INT, Always(0), &[Capability::Geometry]),
    Row(Layer, &[Fragment], INT, Always(0), &[Capability::Geometry]),
    Row(ViewportIndex, &[Fragment], INT, Always(0), &[Capability::MultiViewport]),
    Row(ShadingRateKHR, &[Fragment], INT, Anything, &[Capability::FragmentShadingRateKHR]),
    Row(BaryCoordKHR, &[Fragment], DIRECTION, Anything, &[Capability::FragmentBarycentricKHR]),
    Row(BaryCoordNoPerspKHR, &[Fragment], DIRECTION, Anything, &[Capability::FragmentBarycentricKHR]),
    Row(InvocationId, &[TessellationControl, Geometry], INT, Anything, &[]),
    Row(PrimitiveId, &[TessellationControl, TessellationEvaluation, Geometry], INT, Anything, &[]),
    Row(PatchVertices, TESSELLATION, INT, Anything, &[]),
    Row(TessCoord, &[TessellationEvaluation], DIRECTION, Anything, &[]),
    Row(TessLevelOuter, &[TessellationEvaluation], Port::new(Num::FLOAT, Aggregate::Array(4)), Anything, &[]),
    Row(TessLevelInner, &[TessellationEvaluation], Port::new(Num::FLOAT, Aggregate::Array(2)), Anything, &[]),
    Row(LaunchIdKHR, LAUNCHED, TRIPLE, Anything, &[]),
    Row(LaunchSizeKHR, LAUNCHED, TRIPLE, Anything, &[]),
    Row(WorldRayOriginKHR, TRACED, DIRECTION, Anything, &[]),
    Row(WorldRayDirectionKHR, TRACED, DIRECTION, Anything, &[]),
    Row(RayTminKHR, TRACED, FLOAT, Anything, &[]),
    Row(RayTmaxKHR, TRACED, FLOAT, Anything, &[]),
    Row(IncomingRayFlagsKHR, TRACED, UINT, Anything, &[]),
    Row(CullMaskKHR, TRACED, UINT, Anything, &[Capability::RayCullMaskKHR]),
    Row(ObjectRayOriginKHR, HITS, DIRECTION, Anything, &[]),
    Row(ObjectRayDirectionKHR, HITS, DIRECTION, Anything, &[]),
    Row(ObjectToWorldKHR, HITS, TRANSFORM, Anything, &[]),
    Row(WorldToObjectKHR, HITS, TRANSFORM, Anything, &[]),
    Row(InstanceCustomIndexKHR, HITS, INT, Anything, &[]),
    Row(InstanceId, HITS, INT, Anything, &[]),
    Row(PrimitiveId, HITS, INT, Anything, &[]),
    Row(RayGeometryIndexKHR, HITS, INT, Anything, &[]),
    Row(HitKindKHR, &[AnyHitKHR, ClosestHitKHR], UINT, Anything, &[]),
];

fn track(g: &Generator, holds: Holds, lane: usize) -> Track {
    let each = |bits: &dyn Fn(u32) -> u32| Track::Exact((0..g.stage.invocations).map(|it| bits(it).into()).collect());
    let size = g.stage.workgroup.size;
    match holds {
        Always(bits) => Track::of(bits.into()),
        Number => each(&|number| number),
        Coordinates => each(&|number| number / size[..lane].iter().product::<u32>() % size[lane]),
        OtherInHelpers | Anything => Track::Opaque,
    }
}

/// An element of it, if the stage has it.
fn read(g: &mut Generator, &Row(built_in, stages, port, holds, needs): &Row) -> Option<Val> {
    (stages.contains(&g.stage.model) && (holds != Anything || !g.is_judged)).then(|| g.require(needs))??;
    let (ty, is_new) = (port.ty(g), g.stage.built_ins.iter().all(|known| known.0 != built_in));
    let variable = g.built_in(built_in, ty);
    if is_new && matches!(built_in, TessLevelOuter | TessLevelInner) {
        g.decorate(variable, Decoration::Patch, ());
    }
    let mut pointer = port.draw_element(g).of(g, variable);
    let (mut num, mut lanes) = (port.num, (0..port.num.lanes as usize).map(|lane| track(g, holds, lane)).collect());
    if num.lanes > 1 && g.sometimes("pointers into built-ins", 30) {
        let index = g.index_below(num.lanes);
        let whole = Val { value: index.value, num, lanes };
        lanes = [Track::chosen(&index.lanes[0], &Vec::from_iter(&whole.lanes))].into_iter().collect();
        (pointer, num) = (g.element(pointer, index.value), num.scalar());
    }
    let is_volatile = g.is_volatile(built_in) && g.has_vulkan_model();
    Some(g.emit(Op::Load, num, (pointer, is_volatile.then_some(MemoryAccess::VOLATILE.bits())), lanes))
}

/// Whether [`fitted`] can make the one type of the other.
pub(super) fn fits(from: Num, to: Num) -> bool {
    (from.is_int() && to.is_int()) || from.scalar() == to.scalar()
}

pub(super) fn fitted(g: &mut Generator, val: &Val, num: Num) -> Val {
    let mut val = val.clone();
    if val.num.lanes != num.lanes {
        let first = g.below(val.num.lanes);
        let parts = Vec::from_iter((0..num.lanes).map(|lane| g.extract(&val, (first + lane) % val.num.lanes)));
        val = g.construct(&parts);
    }
    g.convert(&val, num)
}

pub(super) fn form(g: &mut Generator, num: Num) -> Option<Val> {
    let val = g.first_that(ROWS, |g, row @ Row(_, _, port, ..)| fits(port.num, num).then(|| read(g, row))?)?;
    Some(fitted(g, &val, num))
}

/// Compilers know the range of a built-in, and fold on that.
pub(super) fn statement(g: &mut Generator) -> Option<()> {
    const OPS: [Op; 10] = [
        Op::ULessThan,
        Op::UGreaterThanEqual,
        Op::SLessThanEqual,
        Op::IEqual,
        Op::UMod,
        Op::UDiv,
        Op::BitwiseAnd,
        Op::ShiftRightLogical,
        Op::ISub,
        Op::IMul,
    ];
    for _ in 0..if g.is_judged { 1 + g.below(2) } else { 6 } {
        let mut val = g.first_that(ROWS, read)?;
        if val.num.is_int() && g.chance(60) {
            let bound = g.stage.invocations.saturating_sub(g.below(3)).max(1);
            let (bound, is_unsigned) = (g.splat(val.num, bound.into()), val.num.class == Class::Unsigned);
            let made = g.first_that(&OPS, |g, &op| {
                (is_unsigned || !matches!(op, Op::UMod | Op::UDiv)).then(|| g.try_int(op, &val, &bound))?
            });
            val = made.unwrap_or(val);
        }
        g.output(&val);
    }
    Some(())
}

pub(super) fn load(g: &mut Generator, built_in: BuiltIn, num: Num) -> Value {
    let ty = g.ty_of(num);
    let variable = g.built_in(built_in, ty);
    g.load(variable)
}

/// Works out the number of the invocation. It draws nothing, since only the first part of a function to ask gets here.
pub(super) fn invocation(g: &mut Generator) -> Value {
    let uint = g.ty_of(Num::UINT);
    let linear = |g: &mut Generator, coordinates: Value, sides: &[u32]| {
        let (mut number, mut step) = (g.value(Op::CompositeExtract, uint, (coordinates, 0)), 1);
        for (axis, side) in (1u32..).zip(sides) {
            step *= side;
            let (coordinate, step) = (g.value(Op::CompositeExtract, uint, (coordinates, axis)), g.uint(step));
            let scaled = g.value(Op::IMul, uint, (coordinate, step));
            number = g.value(Op::IAdd, uint, (number, scaled));
        }
        number
    };
    let (built_in, num) = match g.stage.model {
        GLCompute | TaskEXT | MeshEXT if g.stage.workgroup.counts_by_id => {
            let (id, size) = (load(g, LocalInvocationId, UVEC3), g.stage.workgroup.size);
            return linear(g, id, &size[..size.iter().rposition(|&side| side > 1).unwrap_or(0)]);
        }
        GLCompute | TaskEXT | MeshEXT => return load(g, LocalInvocationIndex, Num::UINT),
        Fragment => {
            let (point, pair, words) = (load(g, FragCoord, VEC4), g.ty_of(VEC2), g.ty_of(Num::UINT.with_lanes(2)));
            let point = g.value(Op::VectorShuffle, pair, (point, point, 0, 1));
            let pixel = g.value(Op::ConvertFToU, words, point);
            // A driver may run helper invocations outside the framebuffer, and their loads must stay in bounds too.
            let (number, count) = (linear(g, pixel, &[2]), g.stage.invocations);
            let count = g.uint(count);
            return g.value(Op::UMod, uint, (number, count));
        }
        Vertex => (VertexIndex, Num::INT),
        TessellationControl => (InvocationId, Num::INT),
        TessellationEvaluation | Geometry => (PrimitiveId, Num::INT),
        _ => (LaunchIdKHR, UVEC3),
    };
    let loaded = load(g, built_in, num);
    let number = if num == UVEC3 { linear(g, loaded, &[]) } else { g.value(Op::Bitcast, uint, loaded) };
    // Only for a vertex shader do the inputs say how many run.
    let count = g.stage.invocations;
    if built_in == VertexIndex {
        return number;
    }
    let count = g.uint(count);
    g.value(Op::UMod, uint, (number, count))
}
