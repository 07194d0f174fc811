//! The stages that put what the subject hands on into a buffer or into targets, where it can be judged.

use std::ops::Range;

use ir::Op;
use ir::build::{Builder, Emit, Pointer, Shape, Value};
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Scope, StorageClass};

use super::mirror::{Mirror, Neighbour};
use super::{StageResult, after, scalars};
use crate::inputs::MAX_WORDS;
use crate::interface::{Slot, StageComponent};
use crate::{Number, Place, Stage, StageError};

/// With the one that shows coverage, that makes the eight targets of nearly every device.
const MAX_SHOWN_LOCATIONS: usize = 7;

type Ranges = Vec<(Place, Range<u32>)>;

/// A stage that stores to a buffer of `words`.
pub(crate) struct Storing {
    pub stage: Stage,
    pub slot: Slot,
    pub words: u32,
}

/// The outputs that [`fragment`] shows in its targets from location 1 up, location by location.
pub(crate) fn shown_locations(subject: &Stage) -> impl Iterator<Item = (u32, &[StageComponent])> {
    subject.interface().outputs_by_location().take(MAX_SHOWN_LOCATIONS)
}

/// At location 0, red says that a pixel is covered and green that the primitive faces the front. The other targets get
/// the values of the provoking vertex, so they are exact.
pub(super) fn fragment(subject: &Stage) -> StageResult {
    let (mut stage, mirrors) = after::fragment_taking(subject)?;
    let boolean = stage.builder.ty(Shape::Bool);
    let facing = stage.built_in(StorageClass::Input, boolean, BuiltIn::FrontFacing);
    let mut target = |location: u32, component| {
        let ty = stage.builder.vector(component, 4);
        let variable = stage.builder.variable(StorageClass::Output, ty);
        stage.builder.decorate(variable, Decoration::Location, location);
        variable
    };
    let coverage = target(0, Shape::FLOAT);
    let is_float = |output: &StageComponent| output.scalar.number == Number::Float && output.scalar.bits <= 32;
    let targets: Vec<_> = (1..)
        .zip(shown_locations(subject))
        .map(|(location, (_, outputs))| {
            let shape = if outputs.iter().all(is_float) { Shape::FLOAT } else { Shape::UINT };
            (target(location, shape), outputs)
        })
        .collect();
    stage.finish(|body| {
        let (facing, zero, one) = (body.load(facing), body.float(0.0), body.float(1.0));
        let green = body.value(Op::Select, one.ty, (facing, one, zero));
        let colour = body.value(Op::CompositeConstruct, coverage.pointee, [one, green, zero, one]);
        body.store(coverage, colour);
        let taken = LoadedInputs::load(body, mirrors.iter().map(|mirror| (mirror, mirror.variable)));
        for (target, outputs) in targets {
            let ty = body.parts(target.pointee)[0];
            let mut channels = [body.scalar(ty, 0); 4];
            for (output, scalar) in outputs.iter().filter_map(|output| Some((output, taken.get(output)?))) {
                let values = match scalar.ty {
                    _ if ty != one.ty => scalars::words(body, scalar),
                    own if own == ty => vec![scalar],
                    _ => vec![body.value(Op::FConvert, ty, scalar)],
                };
                channels[output.component as usize..].iter_mut().zip(values).for_each(|(to, value)| *to = value);
            }
            let colour = body.value(Op::CompositeConstruct, target.pointee, channels);
            body.store(target, colour);
        }
    })
}

/// Takes a vertex shader's outputs as points, and stores them where the ranges say. A built-in that no geometry shader
/// can read has an empty range.
pub(crate) fn geometry(subject: &Stage, vertices: u32) -> StageResult<(Storing, Ranges)> {
    let (mut stage, interface) = (Neighbour::new(ExecutionModel::Geometry), subject.interface());
    if interface.modes.contains(&ExecutionMode::Xfb) {
        return Err(StageError::Unsupported("running a vertex shader with transform feedback by itself".into()));
    }
    stage.mode(ExecutionMode::InputPoints, &[]);
    stage.mode(ExecutionMode::Invocations, &[1]);
    stage.mode(ExecutionMode::OutputLineStrip, &[]);
    stage.mode(ExecutionMode::OutputVertices, &[1]);
    let mirrors = stage.mirror(subject, &interface.output_variables, StorageClass::Input, |_| Some(1))?;
    let readable: Vec<BuiltIn> = mirrors.iter().flat_map(Mirror::built_ins).flatten().collect();
    let locations = interface.outputs_by_location();
    let built_ins = interface.output_variables.iter().flat_map(|output| &output.built_ins);
    let mut widths: Vec<(Place, u32)> = locations.map(|(at, _)| (Place::VertexOutput(at), 4)).collect();
    widths.extend(built_ins.map(|&(built_in, scalars)| {
        (Place::VertexBuiltIn(built_in as u32), if readable.contains(&built_in) { scalars } else { 0 })
    }));
    if widths.iter().map(|&(_, width)| u64::from(width) * u64::from(vertices)).sum::<u64>() > MAX_WORDS {
        return Err(StageError::Unsupported(format!("more than {MAX_WORDS} words of stage outputs")));
    }
    let (mut ranges, mut end) = (Vec::new(), 0);
    for (place, width) in widths {
        ranges.push((place, end..end + width * vertices));
        end += width * vertices;
    }
    let (slot, words) = (free_slot(subject), end.max(1));
    let (buffer, uint) = (Words::new(&mut stage.builder, slot, words), stage.builder.ty(Shape::UINT));
    let vertex = stage.built_in(StorageClass::Input, uint, BuiltIn::PrimitiveId);
    let stage = stage.finish(|body| {
        let vertex = body.load(vertex);
        let store = |body: &mut Builder, place: Place, first: u32, scalar: Value| {
            let Some((_, range)) = ranges.iter().find(|(each, _)| *each == place) else { return };
            let width = body.uint(range.len() as u32 / vertices);
            let before = body.value(Op::IMul, uint, (vertex, width));
            let start = scalars::plus(body, before, range.start + first);
            buffer.put(body, start, scalar, false);
        };
        let points: Vec<_> = mirrors.iter().map(|mirror| (mirror, body.part(mirror.variable, 0))).collect();
        let taken = LoadedInputs::load(body, points.iter().copied());
        for (output, scalar) in interface.outputs.iter().filter_map(|output| Some((output, taken.get(output)?))) {
            store(body, Place::VertexOutput(output.location), output.component, scalar);
        }
        for (mirror, point) in points {
            for (part, built_in) in mirror.parts(body, point).into_iter().zip(mirror.built_ins()) {
                let Some(built_in) = built_in else { continue };
                let value = body.load(part);
                for (index, scalar) in (0..).zip(scalars::of(body, value)) {
                    store(body, Place::VertexBuiltIn(built_in as u32), index, scalar);
                }
            }
        }
    })?;
    Ok((Storing { stage, slot, words }, ranges))
}

/// Counts the workgroups that a task shader starts. The first of them then stores `NumWorkgroups` and the payload.
/// Nothing tells it which task workgroup it comes from, so for `several` it adds them up.
pub(crate) fn mesh(subject: &Stage, several: bool) -> StageResult<Storing> {
    let mut stage = Neighbour::new(ExecutionModel::MeshEXT);
    stage.make_room_for_a_triangle();
    let withholds = |inst: ir::binary::RawInstruction| {
        inst.op == Op::EmitMeshTasksEXT && !matches!(inst.operands, [_x, _y, _z, _payload, ..])
    };
    let payload =
        if ir::binary::instructions(subject.words()).any(withholds) { None } else { stage.payload(subject)? };
    let slot = free_slot(subject);
    let words = 4 + payload.map_or(0, |payload| scalars::word_count(&stage.builder, payload.pointee));
    let (buffer, triple) = (Words::new(&mut stage.builder, slot, words), stage.builder.vector(Shape::UINT, 3));
    let [own, all] = [BuiltIn::WorkgroupId, BuiltIn::NumWorkgroups]
        .map(|built_in| stage.built_in(StorageClass::Input, triple, built_in));
    let stage = stage.finish(|body| {
        let [zero, one, four] = [0, 1, 4].map(|number| body.uint(number));
        body.effect(Op::SetMeshOutputsEXT, [zero; 2]);
        buffer.put(body, zero, one, true);
        let own = body.load(own);
        let axes = scalars::of(body, own);
        let any = axes.into_iter().fold(zero, |any, axis| body.value(Op::BitwiseOr, zero.ty, (any, axis)));
        let is_later = body.ty(Shape::Bool);
        let is_later = body.value(Op::INotEqual, is_later, (any, zero));
        let (first, merge) = (body.label(), body.label());
        body.effect(Op::SelectionMerge, (merge, 0));
        body.effect(Op::BranchConditional, (is_later, merge, first));
        body.begin(first);
        for (variable, start) in [(all, one)].into_iter().chain(payload.map(|payload| (payload, four))) {
            scalars::each(body, variable, start, &mut |body, scalar, at| {
                let scalar = body.load(scalar);
                buffer.put(body, at, scalar, several);
            });
        }
        body.begin(merge);
    })?;
    Ok(Storing { stage, slot, words })
}

/// The scalars of the inputs that are no built-ins, by the subject's variable.
struct LoadedInputs(Vec<(ir::Id, Vec<Value>)>);

impl LoadedInputs {
    fn load<'a>(body: &mut Builder, inputs: impl Iterator<Item = (&'a Mirror<'a>, Pointer)>) -> LoadedInputs {
        let load = |(mirror, input): (&Mirror, Pointer)| {
            let value = body.load(input);
            (mirror.of.variable, scalars::of(body, value))
        };
        LoadedInputs(inputs.filter(|(mirror, _)| mirror.of.built_ins.is_empty()).map(load).collect())
    }

    fn get(&self, output: &StageComponent) -> Option<Value> {
        self.0.iter().find(|(variable, _)| *variable == output.variable)?.1.get(output.index as usize).copied()
    }
}

/// A storage buffer of words.
struct Words(Pointer);

impl Words {
    fn new(builder: &mut Builder, slot: Slot, count: u32) -> Words {
        // A plain array of words might be the type of an input too, which must have no stride.
        let uint = builder.ty(Shape::UINT);
        let word = builder.ty(Shape::Struct(vec![uint]));
        let array = builder.ty(Shape::Array(word, count));
        let block = builder.ty(Shape::Struct(vec![array]));
        builder.decorate_member(word, 0, Decoration::Offset, 0);
        builder.decorate(array, Decoration::ArrayStride, 4);
        builder.decorate_member(block, 0, Decoration::Offset, 0);
        builder.decorate(block, Decoration::Block, ());
        let variable = builder.variable(StorageClass::StorageBuffer, block);
        builder.decorate(variable, Decoration::DescriptorSet, slot.set);
        builder.decorate(variable, Decoration::Binding, slot.binding);
        Words(variable)
    }

    /// Stores a scalar's words from `start`, or `adds` them atomically.
    fn put(&self, body: &mut Builder, start: Value, scalar: Value, adds: bool) {
        for (half, word) in (0..).zip(scalars::words(body, scalar)) {
            let (array, index) = (body.part(self.0, 0), scalars::plus(body, start, half));
            let element = body.element(array, index);
            let to = body.part(element, 0);
            if adds {
                let [scope, relaxed] = [Scope::Device as u32, 0].map(|number| body.uint(number));
                body.value(Op::AtomicIAdd, word.ty, (to, scope, relaxed, word));
            } else {
                body.store(to, word);
            }
        }
    }
}

fn free_slot(subject: &Stage) -> Slot {
    // They come in order.
    let taken = subject.interface().descriptors.iter().filter(|descriptor| descriptor.set == 0);
    let binding = taken.fold(0, |free, descriptor| free + u32::from(descriptor.binding == free));
    Slot { set: 0, binding, element: 0 }
}
