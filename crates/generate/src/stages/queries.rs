//! Ray queries, which any stage may make.

use ir::grammar::OperandKind;
use ir::{Instruction, Section};

use super::ports::{Aggregate, DIRECTION, FLOAT, INT, Port, TRANSFORM, UINT, VEC2};
use super::rays::{distance, ray, scene};
use crate::choice::Named;
use crate::prelude::*;

const OF_THE_RAY: [(Op, Port); 4] = [
    (Op::RayQueryGetRayFlagsKHR, UINT),
    (Op::RayQueryGetRayTMinKHR, FLOAT),
    (Op::RayQueryGetWorldRayOriginKHR, DIRECTION),
    (Op::RayQueryGetWorldRayDirectionKHR, DIRECTION),
];

/// Of a candidate that is a triangle, or of one that is committed.
const OF_A_TRIANGLE: [(Op, Port); 12] = [
    (Op::RayQueryGetIntersectionTKHR, FLOAT),
    (Op::RayQueryGetIntersectionInstanceCustomIndexKHR, INT),
    (Op::RayQueryGetIntersectionInstanceIdKHR, INT),
    (Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, UINT),
    (Op::RayQueryGetIntersectionGeometryIndexKHR, INT),
    (Op::RayQueryGetIntersectionPrimitiveIndexKHR, INT),
    (Op::RayQueryGetIntersectionBarycentricsKHR, Port::plain(VEC2)),
    (Op::RayQueryGetIntersectionFrontFaceKHR, Port::plain(Num::BOOL)),
    (Op::RayQueryGetIntersectionObjectRayOriginKHR, DIRECTION),
    (Op::RayQueryGetIntersectionObjectRayDirectionKHR, DIRECTION),
    (Op::RayQueryGetIntersectionObjectToWorldKHR, TRANSFORM),
    (Op::RayQueryGetIntersectionWorldToObjectKHR, TRANSFORM),
];

/// Which intersection is asked about.
const CANDIDATE: u32 = 0;
const COMMITTED: u32 = 1;

/// Says whether the shader makes queries.
pub(super) fn open(g: &mut Generator) -> bool {
    let is_wanted = !g.is_judged && g.allows(Capability::RayQueryKHR) && g.sometimes("ray queries", 15);
    if !is_wanted || g.version() < Version::V1_4 {
        return false;
    }
    g.require(&[Capability::RayQueryKHR]);
    if g.sometimes("OpacityMicromapIdKHR", 25) && g.require_extension("SPV_KHR_opacity_micromap").is_some() {
        // The crate `spirv` does not have these yet.
        let number = |kind: OperandKind, name| kind.enumerant_named(name).expect("the grammar has it").value();
        let capability = number(OperandKind::Capability, "RayTracingOpacityMicromapExecutionModeKHR");
        let mode = number(OperandKind::ExecutionMode, "OpacityMicromapIdKHR");
        let is_enabled = g.below(2);
        let operands = (g.stage.entry, mode, g.splat(Num::BOOL, is_enabled.into()).value);
        g.append(Section::Capabilities, Instruction::new(Op::Capability, capability));
        g.append(Section::ExecutionModes, Instruction::new(Op::ExecutionModeId, operands));
    }
    true
}

fn ask(g: &mut Generator, query: Pointer, intersection: Option<u32>, questions: &[(Op, Port)]) {
    for &(op, port) in questions {
        if !g.sometimes(op.name(), 30) {
            continue;
        }
        let (ty, intersection) = (port.ty(g), intersection.map(|which| g.uint(which)));
        let mut answer = g.value(op, ty, (query, intersection));
        if port.aggregate != Aggregate::Plain {
            let (column, at) = (g.ty_of(port.num), g.below(port.count()));
            answer = g.value(Op::CompositeExtract, column, (answer, at));
        }
        g.output(&Val::opaque(answer, port.num));
    }
}

fn if_it_is(g: &mut Generator, query: Pointer, intersection: u32, kind: u32, write: impl FnOnce(&mut Generator)) {
    let (intersection, kind, boolean) = (g.uint(intersection), g.uint(kind), g.ty_of(Num::BOOL));
    let found = g.value(Op::RayQueryGetIntersectionTypeKHR, kind.ty, (query, intersection));
    let condition = g.value(Op::IEqual, boolean, (found, kind));
    g.only_if(condition, write);
}

fn consider(g: &mut Generator, query: Pointer) {
    if_it_is(g, query, CANDIDATE, 0, |g| {
        ask(g, query, Some(CANDIDATE), &OF_A_TRIANGLE);
        g.effect(Op::RayQueryConfirmIntersectionKHR, query);
    });
    if g.sometimes("queries of boxes", 60) {
        if_it_is(g, query, CANDIDATE, 1, |g| {
            let boolean = g.ty_of(Num::BOOL);
            let is_opaque = g.value(Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR, boolean, query);
            g.only_if(is_opaque, |g| {
                let hit = distance(g, 10);
                g.effect(Op::RayQueryGenerateIntersectionKHR, (query, &hit));
            });
        });
    }
    if g.sometimes("OpRayQueryTerminateKHR", 50) {
        let condition = g.leaf(Num::BOOL);
        g.only_if(condition.value, |g| g.effect(Op::RayQueryTerminateKHR, query));
    }
}

pub(super) fn statement(g: &mut Generator) -> Option<()> {
    (g.stage.has_queries && g.flow.nesting == 0).then_some(())?;
    let (ty, boolean) = (g.ty(Shape::Other(Op::TypeRayQueryKHR, Default::default())), g.ty_of(Num::BOOL));
    let query = if g.chance(50) { g.local(ty) } else { g.variable(StorageClass::Private, ty) };
    let ((filter, path), scene) = (ray(g), scene(g));
    g.effect(Op::RayQueryInitializeKHR, (query, scene, filter, path));

    let [header, body, next, merge] = [(); 4].map(|()| g.label());
    g.begin(header);
    let goes_on = g.value(Op::RayQueryProceedKHR, boolean, query);
    g.effect(Op::LoopMerge, (merge, next, 0));
    g.effect(Op::BranchConditional, (goes_on, body, merge));
    g.begin(body);
    g.scope(|g| consider(g, query));
    g.begin(next);
    g.effect(Op::Branch, header);
    g.begin(merge);

    if_it_is(g, query, COMMITTED, 1, |g| ask(g, query, Some(COMMITTED), &OF_A_TRIANGLE));
    ask(g, query, None, &OF_THE_RAY);
    g.trace();
    Some(())
}
