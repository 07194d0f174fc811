//! The ray generation shader that reaches the subject. Some drivers compile only what can be reached.

use ir::Op;
use ir::build::{Emit, Shape};
use spirv::{BuiltIn, ExecutionModel, StorageClass};

use super::mirror::Neighbour;
use crate::{Stage, StageError};

/// It traces into an address that is made up, so it is only for building: it must never run.
pub(super) fn generation(subject: &Stage) -> Result<Stage, StageError> {
    let (mut stage, interface) = (Neighbour::new(ExecutionModel::RayGenerationKHR), subject.interface());
    let (uint, triple) = (stage.builder.ty(Shape::UINT), stage.builder.vector(Shape::UINT, 3));
    let ty = match interface.payload.clone().map(|ty| stage.copy_type(subject, &*ty?, false)) {
        None => uint,
        Some(Ok(ty)) => ty,
        // The payloads would not match, as with one that holds an address. A pipeline is whole without the call.
        Some(Err(_)) => return Neighbour::new(ExecutionModel::RayGenerationKHR).finish(|_| {}),
    };
    let is_called = interface.stage == ExecutionModel::CallableKHR;
    let class = if is_called { StorageClass::CallableDataKHR } else { StorageClass::RayPayloadKHR };
    let payload = stage.builder.variable(class, ty);
    let launch = stage.built_in(StorageClass::Input, triple, BuiltIn::LaunchIdKHR);
    stage.finish(|body| {
        let (launch, zero) = (body.load(launch), body.uint(0));
        if is_called {
            return body.effect(Op::ExecuteCallableKHR, (zero, payload));
        }
        let (pair, scene) =
            (body.vector(Shape::UINT, 2), body.ty(Shape::Other(Op::TypeAccelerationStructureKHR, Default::default())));
        let address = body.value(Op::VectorShuffle, pair, (launch, launch, [0, 1]));
        let scene = body.value(Op::ConvertUToAccelerationStructureKHR, scene, address);
        let (vector, mask) = (body.vector(Shape::FLOAT, 3), body.uint(0xFF));
        let (origin, near, far) = (body.value(Op::ConvertUToF, vector, launch), body.float(0.0), body.float(1.0));
        let direction = body.composite(vector, &[far; 3]);
        let (flags, record, stride, miss) = (zero, zero, zero, zero);
        body.effect(
            Op::TraceRayKHR,
            ([scene, flags, mask, record, stride, miss, origin, near, direction, far], payload),
        );
    })
}
