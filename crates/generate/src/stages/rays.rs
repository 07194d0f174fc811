//! The stages of a ray tracing pipeline: what they hand to each other, and how they do.

use pipeline::scalar::from_f64;
use spirv::ExecutionModel::{self, *};
use spirv::StorageClass::*;

use super::ports::{VEC3, VEC4};
use crate::Construct;
use crate::prelude::*;

#[derive(Default)]
pub(super) struct State {
    /// One variable for each storage class.
    records: Vec<Pointer>,
    scene: Option<Pointer>,
}

/// Of every record.
const MEMBERS: [Num; 2] = [VEC4, Num::UINT];

const TRACERS: &[ExecutionModel] = &[RayGenerationKHR, ClosestHitKHR, MissKHR];
const CALLERS: &[ExecutionModel] = &[RayGenerationKHR, ClosestHitKHR, MissKHR, CallableKHR];
pub(super) const STAGES: &[ExecutionModel] =
    &[RayGenerationKHR, IntersectionKHR, AnyHitKHR, ClosestHitKHR, MissKHR, CallableKHR];

/// A record, the stages that are given it, and whether they may write it.
type Given = (StorageClass, &'static [ExecutionModel], bool);

const GIVEN: [(Construct, Given); 4] = [
    ("IncomingRayPayloadKHR", (IncomingRayPayloadKHR, &[AnyHitKHR, ClosestHitKHR, MissKHR], true)),
    ("IncomingCallableDataKHR", (IncomingCallableDataKHR, &[CallableKHR], true)),
    ("HitAttributeKHR", (HitAttributeKHR, &[AnyHitKHR, ClosestHitKHR], false)),
    ("ShaderRecordBufferKHR", (ShaderRecordBufferKHR, STAGES, false)),
];

fn record(g: &mut Generator, class: StorageClass) -> Pointer {
    g.stage.rays.records.iter().copied().find(|record| record.class == class).unwrap_or_else(|| {
        let members = MEMBERS.map(|num| g.ty_of(num));
        let ty = g.ty(Shape::Struct(members.into()));
        if class == ShaderRecordBufferKHR {
            g.decorate(ty, Decoration::Block, ());
            (0..2).for_each(|member| g.decorate_member(ty, member, Decoration::Offset, 16 * member));
        }
        let variable = g.variable(class, ty);
        g.stage.rays.records.push(variable);
        variable
    })
}

fn filled(g: &mut Generator, class: StorageClass) -> Pointer {
    let record = record(g, class);
    for (member, num) in (0..).zip(MEMBERS) {
        let (val, to) = (g.leaf(num), g.part(record, member));
        g.store(to, val.value);
    }
    record
}

fn show(g: &mut Generator, record: Pointer) {
    let member = g.below(2);
    let from = g.part(record, member);
    let val = Val::opaque(g.load(from), MEMBERS[member as usize]);
    g.output(&val);
}

pub(super) fn given(g: &mut Generator) -> Option<()> {
    g.first_that(&GIVEN, |g, &(_, (class, stages, is_writable))| {
        let record = stages.contains(&g.stage.model).then(|| record(g, class))?;
        show(g, record);
        if is_writable {
            let member = g.below(2);
            let (val, to) = (g.expr(MEMBERS[member as usize]), g.part(record, member));
            g.store(to, val.value);
        }
        Some(())
    })
}

/// An acceleration structure, from a descriptor or from an address.
pub(super) fn scene(g: &mut Generator) -> Value {
    let ty = g.ty(Shape::Other(Op::TypeAccelerationStructureKHR, Default::default()));
    if g.sometimes("OpConvertUToAccelerationStructureKHR", 25) {
        let address = g.leaf_from(crate::operands::Source::Uniform, Num::UINT.with_lanes(2), |_| 0);
        return g.value(Op::ConvertUToAccelerationStructureKHR, ty, &address);
    }
    let variable = g.stage.rays.scene.unwrap_or_else(|| {
        let variable = g.variable(UniformConstant, ty);
        g.bind(variable);
        variable
    });
    g.stage.rays.scene = Some(variable);
    g.load(variable)
}

pub(super) fn distance(g: &mut Generator, least: u32) -> Val {
    g.leaf_with(Num::FLOAT, |rng| from_f64(f64::from(rng.random_range(least..least + 8)), 32))
}

/// Its flags and mask; and its origin, least distance, direction and greatest distance.
pub(super) fn ray(g: &mut Generator) -> ([Value; 2], [Value; 4]) {
    // Some flags rule each other out, so there is at most one.
    let flags = g.leaf_with(Num::UINT, |rng| 1 << rng.random_range(0..9u32) & 0xFF);
    let mask = g.leaf_with(Num::UINT, |rng| rng.random_range(1..=0xFF));
    let origin = g.leaf_with(VEC3, |rng| from_f64(rng.random_range(-4..4).into(), 32));
    let direction = g.leaf_with(VEC3, |rng| from_f64(rng.random_range(1..4).into(), 32));
    ([flags.value, mask.value], [origin, distance(g, 0), direction, distance(g, 100)].map(|val| val.value))
}

pub(super) fn trace(g: &mut Generator) -> Option<()> {
    let payload = TRACERS.contains(&g.stage.model).then(|| filled(g, RayPayloadKHR))?;
    let ((filter, path), table) = (ray(g), [(); 3].map(|()| g.index_below(2).value));
    let scene = scene(g);
    g.effect(Op::TraceRayKHR, (scene, filter, table, path, payload));
    show(g, payload);
    Some(())
}

pub(super) fn call(g: &mut Generator) -> Option<()> {
    let data = CALLERS.contains(&g.stage.model).then(|| filled(g, CallableDataKHR))?;
    let index = g.leaf_with(Num::UINT, |rng| rng.random_range(0..2));
    g.effect(Op::ExecuteCallableKHR, (&index, data));
    show(g, data);
    Some(())
}

pub(super) fn report(g: &mut Generator) -> Option<()> {
    (g.stage.model == IntersectionKHR).then(|| filled(g, HitAttributeKHR))?;
    let (hit, kind) = (distance(g, 10), g.leaf_with(Num::UINT, |rng| rng.random_range(0..128)));
    let is_accepted = g.emit(Op::ReportIntersectionKHR, Num::BOOL, (&hit, &kind), Num::BOOL.opaque_lanes());
    g.output(&is_accepted);
    Some(())
}

pub(super) fn close(g: &mut Generator) {
    if g.stage.model != AnyHitKHR {
        return;
    }
    for (name, op) in
        [("OpIgnoreIntersectionKHR", Op::IgnoreIntersectionKHR), ("OpTerminateRayKHR", Op::TerminateRayKHR)]
    {
        if g.sometimes(name, 70) {
            let condition = g.leaf(Num::BOOL);
            g.only_if(condition.value, |g| g.effect(op, ()));
            g.trace();
        }
    }
}
