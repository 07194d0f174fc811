//! What the last stage before the rasteriser hands on, and how each input of the fragment shader comes of that.

use crate::code::Reg;
use crate::exec::{Machine, Source};
use crate::value::Cell;
use crate::{Program, Stop};
use ir::Id;
use pipeline::interface::{Rate, StageComponent, StageVariable};
use pipeline::{Number, Scalar, Stage};
use spirv::{BuiltIn, Decoration, ExecutionModel};

/// Where a scalar lies among those that are kept for each vertex, or for each primitive.
#[derive(Clone, Copy)]
pub enum OutputSlot {
    Vertex(usize),
    Primitive(usize),
}

#[derive(Clone, Copy)]
pub enum Input {
    Fixed(Cell),
    /// From the primitive, or its provoking vertex.
    Flat(OutputSlot, Scalar),
    Smooth(Smooth),
    /// A component of `FragCoord`.
    Coordinate(u32),
    PointCoordinate(u32),
    FrontFacing,
    /// The count of primitives in an instance.
    PrimitiveId,
    Helper,
    SampleMask,
}

#[derive(Clone, Copy)]
pub struct Smooth {
    pub at: usize,
    pub width: u8,
    pub perspective: bool,
    pub relaxed: bool,
}

#[derive(Default)]
pub struct Link {
    /// These start with the position.
    pub per_vertex: Vec<Source>,
    pub per_primitive: Vec<Source>,
    pub point_size: Option<usize>,
    pub clip_distances: Vec<usize>,
    pub cull_distances: Vec<usize>,
    /// The layer and the viewport, of which a scene has only number 0.
    pub routes: Vec<OutputSlot>,
    pub culled: Option<OutputSlot>,
    /// The register of each of `inputs`.
    pub ports: Vec<Reg>,
    pub inputs: Vec<Input>,
}

/// No device has more clip or cull distances.
const MAX_DISTANCES: u32 = 64;
const UINT: Scalar = Scalar { number: Number::Unsigned, bits: 32 };

impl Link {
    /// The fuel for making one.
    pub fn cost(before: &Program, fragment: Option<&Program>) -> u64 {
        let inputs = fragment.map_or(0, |fragment| fragment.interface().inputs.len() as u64);
        let pairs = inputs * (inputs + before.interface().outputs.len() as u64);
        (pairs + before.stage().words().len() as u64) / 16
    }

    pub fn new(before: &Program, fragment: Option<&Program>) -> Result<Link, Stop> {
        let (mut link, stage) = (Link::default(), before.stage());
        link.per_vertex.extend((0..4).map(|index| Source::BuiltIn(BuiltIn::Position, index)));
        let used = super::built_ins::used_outputs(stage);
        let length = |built_in| used.iter().find(|(each, _)| *each == built_in).map_or(0, |&(_, length)| length);
        let mut per_vertex = |built_in| {
            let start = link.per_vertex.len();
            link.per_vertex.extend((0..length(built_in).min(MAX_DISTANCES)).map(|at| Source::BuiltIn(built_in, at)));
            (start..link.per_vertex.len()).collect::<Vec<usize>>()
        };
        let [size, clips, culls] =
            [BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance].map(&mut per_vertex);
        (link.point_size, link.clip_distances, link.cull_distances) = (size.first().copied(), clips, culls);
        let is_mesh = stage.interface().stage == ExecutionModel::MeshEXT;
        let mut single =
            |built_in| (length(built_in) > 0).then(|| link.add_slot(Source::BuiltIn(built_in, 0), is_mesh));
        let [layer, viewport, culled, id] =
            [BuiltIn::Layer, BuiltIn::ViewportIndex, BuiltIn::CullPrimitiveEXT, BuiltIn::PrimitiveId].map(&mut single);
        (link.routes, link.culled) = (layer.into_iter().chain(viewport).collect(), culled);
        let Some(fragment) = fragment else { return Ok(link) };
        let id = match id {
            Some(slot) => Input::Flat(slot, UINT),
            None if is_mesh => Input::Fixed(Cell::UNDEFINED),
            None => Input::PrimitiveId,
        };
        for variable in Machine::fed_built_ins(&fragment.code) {
            for index in 0..variable.len {
                let input = if variable.built_in == BuiltIn::PrimitiveId {
                    id
                } else {
                    link.built_in(variable.built_in, index)
                };
                link.inputs.push(input);
                link.ports.push(variable.base + index);
            }
        }
        if fragment.interface().input_variables.iter().any(|variable| variable.count.is_some()) {
            return Err(Stop::Unsupported("a fragment shader with inputs that are per vertex".into()));
        }
        for input in &fragment.interface().inputs {
            let Some(&base) = fragment.code.stage_variables.get(&input.variable) else { continue };
            let varying = link.varying(stage, fragment.stage(), input);
            link.inputs.push(varying);
            link.ports.push(base + input.index);
        }
        Ok(link)
    }

    fn add_slot(&mut self, source: Source, is_per_primitive: bool) -> OutputSlot {
        let list = if is_per_primitive { &mut self.per_primitive } else { &mut self.per_vertex };
        list.push(source);
        if is_per_primitive { OutputSlot::Primitive(list.len() - 1) } else { OutputSlot::Vertex(list.len() - 1) }
    }

    fn built_in(&self, built_in: BuiltIn, index: u32) -> Input {
        let distance = |slots: &[usize]| match slots.get(index as usize) {
            Some(&at) => Input::Smooth(Smooth { at, width: 32, perspective: true, relaxed: false }),
            None => Input::Fixed(Cell::UNDEFINED),
        };
        match built_in {
            BuiltIn::FragCoord => Input::Coordinate(index),
            BuiltIn::PointCoord => Input::PointCoordinate(index),
            BuiltIn::FrontFacing => Input::FrontFacing,
            BuiltIn::HelperInvocation => Input::Helper,
            BuiltIn::SampleMask if index == 0 => Input::SampleMask,
            BuiltIn::SamplePosition => Input::Fixed(Cell::exact(0.5f32.to_bits().into())),
            BuiltIn::ClipDistance => distance(&self.clip_distances),
            BuiltIn::CullDistance => distance(&self.cull_distances),
            BuiltIn::SampleId | BuiltIn::Layer | BuiltIn::ViewportIndex | BuiltIn::ViewIndex | BuiltIn::DeviceIndex => {
                Input::Fixed(Cell::exact(0))
            }
            _ => Input::Fixed(Cell::UNDEFINED),
        }
    }

    fn varying(&mut self, before: &Stage, fragment: &Stage, input: &StageComponent) -> Input {
        let mut outputs = before.interface().outputs.iter();
        let Some(output) = outputs.find(|each| (each.location, each.component) == (input.location, input.component))
        else {
            return Input::Fixed(Cell::UNDEFINED);
        };
        let is_per_primitive = rate_of(before, output.variable) == Rate::Primitive;
        let has = |decoration| is_decorated(fragment, input, decoration);
        let is_smooth = !input.flat && input.scalar.number == Number::Float && input.scalar.bits < 64;
        match self.add_slot(Source::Output(*output), is_per_primitive) {
            OutputSlot::Vertex(at) if is_smooth => Input::Smooth(Smooth {
                at,
                width: input.scalar.bits as u8,
                perspective: !has(Decoration::NoPerspective),
                relaxed: has(Decoration::RelaxedPrecision),
            }),
            slot => Input::Flat(slot, input.scalar),
        }
    }
}

pub fn rate_of(stage: &Stage, output: Id) -> Rate {
    let variable = stage.interface().output_variables.iter().find(|each| each.variable == output);
    variable.map_or(Rate::Vertex, |variable| variable.rate)
}

/// Whether an input has a decoration, on its variable or on the member of a block that it lies in.
fn is_decorated(stage: &Stage, input: &StageComponent, decoration: Decoration) -> bool {
    let decorations = &stage.declarations().decorations;
    let on_member = |variable: &StageVariable| {
        let block = variable.ty.innermost();
        let member = block.members().iter().rposition(|member| member.first_cell <= input.index % block.cells.max(1));
        member.is_some_and(|member| decorations.get(block.id, Some(member as u32), decoration).is_some())
    };
    decorations.has(input.variable, decoration)
        || stage.interface().input_variables.iter().filter(|each| each.variable == input.variable).any(on_member)
}
