//! The stages that feed the subject.

use ir::Op;
use ir::build::{Builder, Emit, Pointer, Shape, Ty, Value};
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};

use super::mirror::{Mirror, Neighbour};
use super::{StageResult, scalars};
use crate::interface::{Rate, StageComponent};
use crate::scalar::from_f64;
use crate::{Inputs, Stage, StageError};

/// The triangle that covers the framebuffer, in units of its size.
const CORNERS: [[f32; 2]; 3] = [[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]];

/// It goes by the vertex's index alone. Without a subject it gives only positions.
pub(super) fn vertex(subject: Option<&Stage>, inputs: Option<&Inputs>) -> StageResult {
    let mut stage = Neighbour::new(ExecutionModel::Vertex);
    let mirrors = match subject {
        Some(subject) => stage.mirror(subject, &subject.interface().input_variables, StorageClass::Output, |_| None)?,
        None => Vec::new(),
    };
    let (int, vector) = (stage.builder.ty(Shape::INT), stage.builder.vector(Shape::FLOAT, 4));
    let index = stage.built_in(StorageClass::Input, int, BuiltIn::VertexIndex);
    let has_built_ins = mirrors.iter().any(|mirror| !mirror.of.built_ins.is_empty());
    let position = (!has_built_ins).then(|| stage.built_in(StorageClass::Output, vector, BuiltIn::Position));
    let is_fragment = subject.is_some_and(|subject| subject.interface().stage == ExecutionModel::Fragment);
    stage.finish(|body| {
        let index = body.load(index);
        body.switch(index, 3, |body, corner| {
            if let Some(position) = position {
                let value = corner_position(body, if is_fragment && inputs.is_none() { 0 } else { corner });
                body.store(position, value);
            }
            for mirror in &mirrors {
                match subject.zip(inputs) {
                    Some((subject, inputs)) => store_given(body, mirror, subject, inputs, corner),
                    None => store_made_up(body, mirror, mirror.variable, corner),
                }
            }
        });
    })
}

pub(super) fn control(subject: &Stage) -> StageResult {
    let (mut stage, interface) = (Neighbour::new(ExecutionModel::TessellationControl), subject.interface());
    let size = interface.mode_number(ExecutionMode::OutputVertices).unwrap_or_else(|| super::patch_size(interface));
    if size == 0 {
        return Err(StageError::Unsupported("a patch of no vertices".into()));
    }
    stage.mode(ExecutionMode::OutputVertices, &[size]);
    super::after::complete_tessellation_modes(&mut stage, &interface.modes, &[]);
    let count = |rate| (rate != Rate::Patch).then_some(size);
    let mirrors = stage.mirror(subject, &interface.input_variables, StorageClass::Output, count)?;
    let (int, float) = (stage.builder.ty(Shape::INT), stage.builder.ty(Shape::FLOAT));
    let invocation = stage.built_in(StorageClass::Input, int, BuiltIn::InvocationId);
    let patch = stage.built_in(StorageClass::Input, int, BuiltIn::PrimitiveId);
    let levels = [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)].map(|(built_in, length)| {
        let ty = stage.builder.ty(Shape::Array(float, length));
        let variable = stage.built_in(StorageClass::Output, ty, built_in);
        stage.builder.decorate(variable, Decoration::Patch, ());
        variable
    });
    stage.finish(|body| {
        let (invocation, patch) = (body.load(invocation), body.load(patch));
        body.switch(invocation, 2, |body, case| {
            for mirror in mirrors.iter().filter(|mirror| mirror.of.rate != Rate::Patch) {
                let own = body.element(mirror.variable, invocation);
                store_made_up(body, mirror, own, case);
            }
        });
        // All invocations of a patch write the same.
        body.switch(patch, 2, |body, case| {
            for mirror in mirrors.iter().filter(|mirror| mirror.of.rate == Rate::Patch) {
                store_made_up(body, mirror, mirror.variable, case);
            }
            for level in levels {
                let value = made_up(body, level.pointee, case);
                body.store(level, value);
            }
        });
    })
}

/// One triangle of no area, for a fragment shader.
pub(super) fn mesh(subject: &Stage) -> StageResult {
    let (mut stage, interface) = (Neighbour::new(ExecutionModel::MeshEXT), subject.interface());
    let count = |rate| Some(if rate == Rate::Primitive { 1 } else { 3 });
    let mirrors = stage.mirror(subject, &interface.input_variables, StorageClass::Output, count)?;
    let (int, triple) = (stage.builder.ty(Shape::INT), stage.builder.vector(Shape::UINT, 3));
    let workgroup = stage.built_in(StorageClass::Input, triple, BuiltIn::WorkgroupId);
    // After a mesh shader, nothing else supplies it.
    let primitive_id = interface.built_in_inputs.contains(&BuiltIn::PrimitiveId).then(|| {
        let ty = stage.builder.ty(Shape::Array(int, 1));
        let variable = stage.built_in(StorageClass::Output, ty, BuiltIn::PrimitiveId);
        stage.builder.decorate(variable, Decoration::PerPrimitiveEXT, ());
        variable
    });
    one_triangle(stage, |body| {
        let workgroup = body.part(workgroup, 0);
        let workgroup = body.load(workgroup);
        body.switch(workgroup, 2, |body, case| {
            for mirror in &mirrors {
                for index in 0..body.parts(mirror.variable.pointee).len() as u32 {
                    let element = body.part(mirror.variable, index);
                    store_made_up(body, mirror, element, case + index);
                }
            }
            if let Some(variable) = primitive_id {
                let (element, value) = (body.part(variable, 0), made_up(body, int, case));
                body.store(element, value);
            }
        });
    })
}

/// Finishes a mesh shader. `write` stores whatever it has beside the triangle, which has no area.
pub(super) fn one_triangle(mut stage: Neighbour, write: impl FnOnce(&mut Builder)) -> StageResult {
    stage.make_room_for_a_triangle();
    let (vector, triple) = (stage.builder.vector(Shape::FLOAT, 4), stage.builder.vector(Shape::UINT, 3));
    let [positions, indices] = [(vector, 3, BuiltIn::Position), (triple, 1, BuiltIn::PrimitiveTriangleIndicesEXT)].map(
        |(element, length, built_in)| {
            let ty = stage.builder.ty(Shape::Array(element, length));
            stage.built_in(StorageClass::Output, ty, built_in)
        },
    );
    stage.finish(|body| {
        let counts = [3, 1].map(|count| body.uint(count));
        body.effect(Op::SetMeshOutputsEXT, counts);
        for corner in 0..3 {
            let (position, value) = (body.part(positions, corner), corner_position(body, 0));
            body.store(position, value);
        }
        let (first, corners) = (body.part(indices, 0), [0, 1, 2].map(|corner| body.uint(corner)));
        let corners = body.composite(triple, &corners);
        body.store(first, corners);
        write(body);
    })
}

/// Starts workgroups of a mesh shader, with the payload that it expects. Its integers are small enough for indices.
pub(super) fn task(subject: &Stage, groups: [u32; 3]) -> StageResult {
    if subject.interface().built_in_inputs.contains(&BuiltIn::DrawIndex) {
        return Err(StageError::Unsupported("DrawIndex in a mesh shader that follows a task shader".into()));
    }
    let mut stage = Neighbour::new(ExecutionModel::TaskEXT);
    stage.mode(ExecutionMode::LocalSize, &[1, 1, 1]);
    let payload = stage.payload(subject)?;
    stage.finish(|body| {
        if let Some(payload) = payload {
            let first = body.uint(1);
            scalars::each(body, payload, first, &mut |body, scalar, number| {
                let value = tame(body, scalar.pointee, number);
                body.store(scalar, value);
            });
        }
        let groups = groups.map(|count| body.uint(count));
        body.effect(Op::EmitMeshTasksEXT, (groups, payload));
    })
}

/// A scalar that varies with `number`: an integer up to 2, or an exact float from an eighth to one.
fn tame(body: &mut Builder, ty: Ty, number: Value) -> Value {
    let shape = body.shape(ty).clone();
    let [one, period] = [1, if let Shape::Float { .. } = shape { 8 } else { 3 }].map(|each| body.uint(each));
    let small = body.value(Op::UMod, number.ty, (number, period));
    match shape {
        Shape::UINT => small,
        Shape::INT => body.value(Op::Bitcast, ty, small),
        Shape::Int { .. } => body.value(Op::SConvert, ty, small),
        Shape::Float { width } => {
            let positive = body.value(Op::IAdd, number.ty, (small, one));
            let eighths = body.value(Op::ConvertUToF, ty, positive);
            let eighth = body.scalar(ty, from_f64(0.125, width as u8));
            body.value(Op::FMul, ty, (eighths, eighth))
        }
        _ => body.value(Op::IEqual, ty, (small, one)),
    }
}

fn corner_position(body: &mut Builder, corner: u32) -> Value {
    let [x, y] = CORNERS[corner as usize];
    let (ty, parts) =
        (body.vector(Shape::FLOAT, 4), [2.0 * x - 1.0, 2.0 * y - 1.0, 0.0, 1.0].map(|part| body.float(part)));
    body.composite(ty, &parts)
}

/// Stores what `inputs` give a fragment shader's variable at a corner.
fn store_given(body: &mut Builder, mirror: &Mirror, subject: &Stage, inputs: &Inputs, corner: u32) {
    let ([x, y], [width, height]) = (CORNERS[corner as usize], inputs.framebuffer.unwrap_or([1; 2]));
    let mut scalars: Vec<&StageComponent> =
        subject.interface().inputs.iter().filter(|input| input.variable == mirror.of.variable).collect();
    scalars.sort_by_key(|scalar| scalar.index);
    let mut bits = scalars.into_iter().map(|scalar| {
        inputs.stage_input(scalar.location).map_or(0, |given| given.value(scalar, x * width as f32, y * height as f32))
    });
    let value = constant(body, mirror.variable.pointee, &mut |_| bits.next().unwrap_or(0));
    body.store(mirror.variable, value);
}

/// Stores one vertex's value, which differs from that of another `case`.
fn store_made_up(body: &mut Builder, mirror: &Mirror, to: Pointer, case: u32) {
    // Two variables that are alike would be merged.
    let first = case + 3 * (mirror.of.variable.0 % 256);
    for (part, built_in) in mirror.parts(body, to).into_iter().zip(mirror.built_ins()) {
        let value = made_up(body, part.pointee, if built_in.is_some() { case } else { first });
        body.store(part, value);
    }
}

/// A constant whose scalars count up from `first + 1`.
fn made_up(body: &mut Builder, ty: Ty, first: u32) -> Value {
    let mut number = u64::from(first);
    constant(body, ty, &mut |shape| {
        number += 1;
        if let Shape::Float { width } = *shape { from_f64(number as f64, width as u8) } else { number }
    })
}

/// A constant, from the bits of each of its scalars in turn.
fn constant(body: &mut Builder, ty: Ty, bits: &mut dyn FnMut(&Shape) -> u64) -> Value {
    if let scalar @ (Shape::Int { .. } | Shape::Float { .. }) = body.shape(ty) {
        let bits = bits(scalar);
        return body.scalar(ty, bits);
    }
    let parts: Vec<Value> = body.parts(ty).into_iter().map(|part| constant(body, part, bits)).collect();
    body.composite(ty, &parts)
}
