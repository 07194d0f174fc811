//! The stages that take what the subject gives.

use ir::Op;
use ir::build::{Builder, Emit, Pointer, Shape, Value};
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};

use super::StageResult;
use super::mirror::{Mirror, Neighbour};
use crate::interface::Rate;
use crate::{Stage, StageError};

/// The domain, the spacing and the order of vertices, each with its default first.
pub(super) const TESSELLATION_CHOICES: [&[ExecutionMode]; 3] = {
    use ExecutionMode::*;
    [
        &[Triangles, Quads, Isolines],
        &[SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd],
        &[VertexOrderCcw, VertexOrderCw],
    ]
};

/// The start of a fragment shader that takes all the subject's outputs.
pub(super) fn fragment_taking(subject: &Stage) -> StageResult<(Neighbour, Vec<Mirror<'_>>)> {
    let mut stage = Neighbour::new(ExecutionModel::Fragment);
    stage.mode(ExecutionMode::OriginUpperLeft, &[]);
    let mirrors = stage.mirror(subject, &subject.interface().output_variables, StorageClass::Input, |_| None)?;
    // Integers and doubles must be flat, and the stages need not agree on it.
    mirrors.iter().for_each(|mirror| stage.builder.decorate(mirror.variable, Decoration::Flat, ()));
    Ok((stage, mirrors))
}

/// Its colour is the sum of the subject's outputs.
pub(super) fn fragment(subject: &Stage) -> StageResult {
    let (mut stage, mirrors) = fragment_taking(subject)?;
    let vector = stage.builder.vector(Shape::FLOAT, 4);
    let colour = stage.builder.variable(StorageClass::Output, vector);
    stage.builder.decorate(colour, Decoration::Location, 0);
    stage.finish(|body| store_sum(body, colour, mirrors.iter().map(|mirror| (mirror, None))))
}

/// Its position is the sum of a tessellation control shader's outputs, for a vertex that the driver cannot foresee.
pub(super) fn evaluation(subject: &Stage) -> StageResult {
    let (mut stage, interface) = (Neighbour::new(ExecutionModel::TessellationEvaluation), subject.interface());
    let longest = interface.output_variables.iter().filter_map(|output| output.count).max();
    let size = interface.mode_number(ExecutionMode::OutputVertices).or(longest).unwrap_or(3);
    if size == 0 {
        return Err(StageError::Unsupported("a patch of no vertices".into()));
    }
    stage.mode(ExecutionMode::OutputVertices, &[size]);
    complete_tessellation_modes(&mut stage, &[], &interface.modes);
    let count = |rate| (rate != Rate::Patch).then_some(size);
    let mirrors = stage.mirror(subject, &interface.output_variables, StorageClass::Input, count)?;
    let (uint, vector) = (stage.builder.ty(Shape::UINT), stage.builder.vector(Shape::FLOAT, 4));
    let patch = stage.built_in(StorageClass::Input, uint, BuiltIn::PrimitiveId);
    let position = stage.built_in(StorageClass::Output, vector, BuiltIn::Position);
    stage.finish(|body| {
        let (patch, size) = (body.load(patch), body.uint(size));
        let vertex = body.value(Op::UMod, uint, (patch, size));
        let read = mirrors.iter().map(|mirror| (mirror, (mirror.of.rate != Rate::Patch).then_some(vertex)));
        store_sum(body, position, read);
    })
}

/// One of the two tessellation stages must make each of three choices, and they must not differ. This makes those
/// that are not `left` to the other stage, as it does in `followed` or else by default.
pub(super) fn complete_tessellation_modes(stage: &mut Neighbour, left: &[ExecutionMode], followed: &[ExecutionMode]) {
    for choice in TESSELLATION_CHOICES.into_iter().filter(|choice| !choice.iter().any(|mode| left.contains(mode))) {
        stage.mode(*choice.iter().find(|mode| followed.contains(mode)).unwrap_or(&choice[0]), &[]);
    }
}

/// It needs no payload: a driver keeps a task shader's stores whatever reads them.
pub(super) fn mesh() -> StageResult {
    super::before::one_triangle(Neighbour::new(ExecutionModel::MeshEXT), |_| {})
}

/// Fills a vector of four floats with the sum of variables, or of their elements for one vertex.
fn store_sum<'a>(body: &mut Builder, to: Pointer, read: impl Iterator<Item = (&'a Mirror<'a>, Option<Value>)>) {
    let mut sum = body.float(0.0);
    for (mirror, vertex) in read {
        let whole = vertex.map_or(mirror.variable, |vertex| body.element(mirror.variable, vertex));
        for part in mirror.parts(body, whole) {
            let value = body.load(part);
            sum = add(body, sum, value);
        }
    }
    let all = body.value(Op::CompositeConstruct, to.pointee, [sum; 4]);
    body.store(to, all);
}

fn add(body: &mut Builder, sum: Value, value: Value) -> Value {
    let term = match *body.shape(value.ty) {
        Shape::FLOAT => value,
        Shape::Float { .. } => body.value(Op::FConvert, sum.ty, value),
        Shape::Int { .. } => body.value(Op::ConvertUToF, sum.ty, value),
        _ => {
            return (0u32..).zip(body.parts(value.ty)).fold(sum, |sum, (index, ty)| {
                let part = body.value(Op::CompositeExtract, ty, (value, index));
                add(body, sum, part)
            });
        }
    };
    body.value(Op::FAdd, sum.ty, (sum, term))
}
