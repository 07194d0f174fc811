//! Fetches the vertices of a draw, runs the vertex shader on them, and assembles primitives.

use super::geometry::{Geometry, Primitive};
use super::link::Link;
use super::resources::Resources;
use super::runner::Product;
use crate::code::Reg;
use crate::exec::{Feed, Machine, Source, WorkingCopy};
use crate::value::{Cell, mask};
use crate::{Cause, Fault, Invocation, Mode, Program, Stop, texel};
use pipeline::interface::{Format, StageComponent};
use pipeline::scene::{Attribute, Draw, Graphics, ResourceId, Topology};
use pipeline::{Number, Scalar};
use rustc_hash::FxHashMap;
use spirv::BuiltIn;

/// Every device takes an index below this.
const INDEX_LIMIT: u64 = 1 << 24;

pub struct Job<'a> {
    pub graphics: &'a Graphics,
    pub draw: &'a Draw,
    pub link: &'a Link,
    pub resources: &'a Resources,
    pub mode: Mode,
}

pub struct Assembled {
    pub geometry: Geometry,
    /// What was read of the buffers of vertices and indices.
    pub fetched: Vec<WorkingCopy>,
}

impl Product for Assembled {
    fn merge(&mut self, other: Assembled) -> bool {
        self.geometry.merge(other.geometry)
    }
}

enum Input<'a> {
    Fixed(Cell),
    VertexIndex,
    InstanceIndex,
    /// With the index of its buffer's working copy.
    Channel(&'a Attribute, u32, Scalar, usize),
}

impl<'a> Job<'a> {
    pub fn run(&self, machine: &mut Machine, program: &Program) -> Result<Assembled, Stop> {
        let Draw { count, first_instance, instances, .. } = *self.draw;
        let (corners, assembled) = assembly(self.graphics.topology, count)?;
        let (mut geometry, mut fetched) = (Geometry::new(self.link, corners), Vec::new());
        let (ports, inputs) = self.inputs(program, &mut fetched)?;
        let (indices, distinct) = self.indices(&assembled, &mut geometry, &mut fetched)?;
        let words: usize = fetched.iter().map(|copy| copy.read.len()).sum();
        machine.charge(u64::from(count) + words as u64 / 16)?;
        machine.capture_outputs(self.link.per_vertex.iter().map(|source| register(program, source)).collect());
        let (mut cells, mut origins) = (Vec::new(), FxHashMap::default());
        for instance in first_instance..first_instance + instances {
            let base = geometry.vertex_count();
            for &index in &distinct {
                machine.charge((inputs.len() + self.link.per_vertex.len()) as u64)?;
                let (invocation, mut is_repeatable) = (Invocation::Vertex(index), true);
                cells.clear();
                for input in &inputs {
                    cells.push(match *input {
                        Input::Fixed(cell) => cell,
                        Input::VertexIndex => Cell::exact(index.into()),
                        Input::InstanceIndex => Cell::exact(instance.into()),
                        Input::Channel(attribute, channel, scalar, copy) => {
                            let element = if attribute.per_instance { instance } else { index };
                            let stored = self.fetch(attribute, channel, element, &mut fetched[copy]);
                            let stored = stored.ok_or_else(|| fault(invocation, Cause::AttributeOutOfBounds))?;
                            is_repeatable &= stored.is_none_or(Cell::is_exact);
                            self.converted(attribute.format, channel, stored, scalar)
                        }
                    });
                }
                machine.run_fed(&ports, &[Some(Feed { invocation, helper: false, in_doubt: false, cells: &cells })])?;
                let (outputs, mut origin) = (machine.captured(0).0, geometry.vertex_count());
                if is_repeatable && self.mode == Mode::Tracked && origins.len() * cells.len() < 1 << 22 {
                    origin = *origins.entry(cells.iter().map(|cell| cell.bits).collect::<Vec<_>>()).or_insert(origin);
                }
                geometry.add_vertex(outputs.iter().copied(), origin)?;
            }
            machine.charge(assembled.len() as u64)?;
            for (id, positions) in (0..).zip(&assembled) {
                let vertices = positions.map(|position| base + indices[position as usize]);
                geometry.add_primitive(Primitive { vertices, id, batch: 0 }, [])?;
            }
        }
        // A driver may also run the vertices that make no whole primitive.
        if geometry.is_open || indices.len() < count as usize {
            machine.doubt();
            machine.doubt_stores(&machine.written_stores());
        }
        geometry.is_open |= machine.is_all_unknown();
        Ok(Assembled { geometry, fetched })
    }

    /// The distinct indices that primitives use, and before them which of those each position in the draw has.
    fn indices(
        &self,
        assembled: &[[u32; 3]],
        geometry: &mut Geometry,
        fetched: &mut Vec<WorkingCopy>,
    ) -> Result<(Vec<u32>, Vec<u32>), Stop> {
        let used = assembled.iter().flatten().max().map_or(0, |last| last + 1);
        let positions = self.draw.first..self.draw.first + used;
        let Some(buffer) = self.draw.indices else { return Ok(((0..used).collect(), positions.collect())) };
        let (copy, mut seen, mut distinct) = (self.copy_index(buffer, fetched), FxHashMap::default(), Vec::new());
        let number = |position: u32| {
            fetched[copy].read[position as usize] = true;
            let cell = self.resources.cells(buffer)[position as usize].as_integer();
            if cell.is_undefined() {
                return Err(fault(Invocation::Vertex(position), Cause::UndefinedVertexIndex));
            }
            if cell.bits >= INDEX_LIMIT {
                return Err(Stop::Unsupported(format!("the index {}, which not every device takes", cell.bits)));
            }
            geometry.is_open |= !cell.is_exact();
            Ok(*seen.entry(cell.bits).or_insert_with(|| {
                distinct.push(cell.bits as u32);
                distinct.len() as u32 - 1
            }))
        };
        Ok((positions.map(number).collect::<Result<_, _>>()?, distinct))
    }

    fn copy_index(&self, buffer: ResourceId, fetched: &mut Vec<WorkingCopy>) -> usize {
        fetched.iter().position(|copy| copy.resource == buffer).unwrap_or_else(|| {
            fetched.push(self.resources.working_copy(buffer, false));
            fetched.len() - 1
        })
    }

    fn inputs(&self, program: &Program, fetched: &mut Vec<WorkingCopy>) -> Result<(Vec<Reg>, Vec<Input<'a>>), Stop> {
        let (mut all, draw) = (Vec::new(), self.draw);
        for variable in Machine::fed_built_ins(&program.code) {
            let input = |index| match variable.built_in {
                _ if index > 0 => Input::Fixed(Cell::UNDEFINED),
                BuiltIn::VertexIndex | BuiltIn::VertexId => Input::VertexIndex,
                BuiltIn::InstanceIndex | BuiltIn::InstanceId => Input::InstanceIndex,
                BuiltIn::BaseVertex if draw.indices.is_none() => Input::Fixed(Cell::exact(draw.first.into())),
                BuiltIn::BaseInstance => Input::Fixed(Cell::exact(draw.first_instance.into())),
                _ => Input::Fixed(Cell::exact(0)),
            };
            all.extend((0..variable.len).map(|index| (variable.base + index, input(index))));
        }
        for &StageComponent { variable, index, location, component, scalar, overflows, .. } in
            &program.interface().inputs
        {
            let Some(&base) = program.code.stage_variables.get(&variable) else { continue };
            let location = location - u32::from(overflows);
            let Some(attribute) = self.graphics.attributes.iter().find(|each| each.location == location) else {
                return Err(Stop::Unsupported(format!("no attribute at location {location}")));
            };
            let format = attribute.format;
            if !(attribute.offset | attribute.stride).is_multiple_of(format.alignment()) {
                return Err(Stop::Unsupported(format!("an attribute at location {location} that is not aligned")));
            }
            let channel = (component + 4 * u32::from(overflows)) / scalar.bits.div_ceil(32);
            all.push((
                base + index,
                Input::Channel(attribute, channel, scalar, self.copy_index(attribute.resource, fetched)),
            ));
        }
        Ok(all.into_iter().unzip())
    }

    /// The stored bits of a channel, if the format has it. `None` if the attribute is not inside its buffer.
    fn fetch(&self, attribute: &Attribute, channel: u32, element: u32, copy: &mut WorkingCopy) -> Option<Option<Cell>> {
        let (format, cells) = (attribute.format, self.resources.cells(attribute.resource));
        let start = u64::from(attribute.offset) + u64::from(attribute.stride) * u64::from(element);
        if start + u64::from(format.texel_bytes()) > 4 * cells.len() as u64 {
            return None;
        }
        if channel >= format.channels {
            return Some(None);
        }
        let (bit, width) = (8 * start + u64::from(format.offset(channel)), format.channel(channel).bits);
        let words = bit as usize / 32..(bit as usize + width as usize).div_ceil(32);
        copy.read[words.clone()].fill(true);
        if width == 32 {
            return Some(Some(cells[words.start]));
        }
        let words = cells[words].iter().map(|cell| cell.as_integer());
        let bits = words.clone().rev().fold(0, |bits, word| bits << 32 | word.bits) >> (bit % 32) & mask(width as u8);
        Some(Some(match () {
            _ if words.clone().all(Cell::is_exact) => Cell::exact(bits),
            _ if self.mode == Mode::Strict => Cell::UNDEFINED,
            _ => Cell::unknown(bits),
        }))
    }

    fn converted(&self, format: Format, channel: u32, stored: Option<Cell>, scalar: Scalar) -> Cell {
        let is_plain = |cell: Cell| cell.is_exact() && (cell.bits == 0 || f32::from_bits(cell.bits as u32).is_normal());
        let wide = match stored {
            _ if scalar.bits == 64 => return stored.unwrap_or(Cell::UNDEFINED),
            None => texel::absent(format, channel, self.mode),
            Some(cell) if format.bits == 32 && is_plain(cell) => cell,
            Some(cell) => texel::decode(format.channel(channel), cell, self.mode),
        };
        let narrow = texel::resized(wide, Scalar { bits: 32, ..scalar }, scalar.bits as u8, self.mode);
        let fits = scalar.number == Number::Float || texel::widened(narrow, scalar, self.mode).bits == wide.bits;
        if fits || self.mode == Mode::Strict { narrow } else { narrow.to_unknown() }
    }
}

fn fault(invocation: Invocation, cause: Cause) -> Stop {
    Stop::UndefinedBehaviour(Fault::between_stages(invocation, cause))
}

fn register(program: &Program, source: &Source) -> Option<Reg> {
    match *source {
        Source::Output(output) => Some(*program.code.stage_variables.get(&output.variable)? + output.index),
        Source::BuiltIn(built_in, index) => program.built_in_output(built_in, index),
    }
}

/// How many vertices a primitive has, and their positions in the draw for each.
fn assembly(topology: Topology, count: u32) -> Result<(usize, Vec<[u32; 3]>), Stop> {
    let of = |corners, count: u32, each: fn(u32) -> [u32; 3]| Ok((corners, (0..count).map(each).collect()));
    match topology {
        Topology::PointList => of(1, count, |i| [i; 3]),
        Topology::LineList => of(2, count / 2, |i| [2 * i, 2 * i + 1, 2 * i + 1]),
        Topology::LineStrip => of(2, count.saturating_sub(1), |i| [i, i + 1, i + 1]),
        Topology::TriangleList => of(3, count / 3, |i| [3 * i, 3 * i + 1, 3 * i + 2]),
        Topology::TriangleStrip => of(3, count.saturating_sub(2), |i| [i, i + 1 + i % 2, i + 2 - i % 2]),
        Topology::TriangleFan => of(3, count.saturating_sub(2), |i| [i + 1, i + 2, 0]),
        other => Err(Stop::Unsupported(format!("the topology {other:?}"))),
    }
}
