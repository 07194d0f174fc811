//! A scene for stages that come with no commands and no data, as those of a capture do.
//!
//! Each stage brings the inputs that were made up for it alone, since those keep its indices and counts in range. What
//! a vertex shader makes of its attributes cannot be told, so there are several attempts to get something drawn.

use spirv::ExecutionModel;

use super::*;
use crate::inputs::{Holder, Inputs};
use crate::interface::Interface;
use crate::types::Shape as TypeShape;
use crate::{Number, Scalar};

const FRAMEBUFFER: [u32; 2] = [8, 8];
const PIPELINE: PipelineId = PipelineId(0);
/// The parts of a block that are looked through for matrices.
const MOST_PARTS: u64 = 1 << 14;

/// In clip space. The first triangle covers the framebuffer, and the others lie before and behind it. No edge passes
/// near the centre of one of 8 by 8 pixels.
const POSITIONS: [[f32; 3]; 9] = [
    [-1.5, -1.25, 0.5],
    [4.0, -1.25, 0.625],
    [-1.5, 4.25, 0.375],
    [-0.75, -0.75, 0.25],
    [0.75, -0.75, 0.125],
    [-0.75, 0.875, 0.1875],
    [1.0, 1.0, 0.875],
    [-0.25, 1.0, 0.75],
    [1.0, -0.375, 0.9375],
];

/// One way to draw.
#[derive(Clone, Copy)]
pub struct Attempt {
    triangles: u32,
    instances: u32,
    is_indexed: bool,
    /// Whether the matrices of uniforms are brought close to the identity, which keeps positions in view.
    tames_matrices: bool,
}

impl Attempt {
    /// The fullest come first.
    pub const ALL: [Attempt; 5] = [
        Attempt { triangles: 3, instances: 2, is_indexed: true, tames_matrices: false },
        Attempt { triangles: 3, instances: 2, is_indexed: true, tames_matrices: true },
        Attempt { triangles: 2, instances: 1, is_indexed: false, tames_matrices: true },
        Attempt { triangles: 1, instances: 1, is_indexed: false, tames_matrices: false },
        Attempt { triangles: 1, instances: 1, is_indexed: false, tames_matrices: true },
    ];
}

impl Scene {
    /// One pipeline, which can only be built. The stages are in its order.
    pub fn of_stages<'a>(
        name: &str,
        stages: impl IntoIterator<Item = (&'a str, &'a Stage)>,
        layout: Option<Layout>,
    ) -> Scene {
        let mut scene = Scene::default();
        let mut attach = |(name, stage): (&str, &Stage)| Attached {
            shader: scene.add_shader(Shader { name: name.into(), words: Some(stage.words().into()) }),
            selection: stage.selection().clone(),
        };
        let stages = stages.into_iter().map(&mut attach).collect();
        scene.add_pipeline(Pipeline { name: name.into(), stages, layout, ..Pipeline::default() });
        scene
    }

    /// Gives a scene from [`Scene::of_stages`] its resources and a command. Each stage comes with complete inputs.
    pub fn made_up(mut self, stages: &[(&Interface, &Inputs)], attempt: Attempt) -> Scene {
        for &(interface, inputs) in stages {
            self.bind_all(interface, inputs, attempt);
        }
        let Some(&(first, inputs)) = stages.first() else { return self };
        if first.stage != ExecutionModel::GLCompute {
            let fragment = stages.last().filter(|(last, _)| last.stage == ExecutionModel::Fragment);
            self[PIPELINE].graphics = Some(self.targets_for(fragment.copied()));
        }
        let command = match inputs.dispatch {
            Some(groups) => Command::Dispatch { pipeline: PIPELINE, groups },
            None => Command::Draw(self.feed(first, inputs, attempt)),
        };
        self.commands.push(command);
        self
    }

    /// The first stage that uses a slot fills it, and later ones add only what lies past its end.
    fn bind_all(&mut self, interface: &Interface, inputs: &Inputs, attempt: Attempt) {
        let tame = |words: &[u32], layout: &crate::Layout| match attempt.tames_matrices {
            true => with_tame_matrices(words, layout),
            false => words.to_vec(),
        };
        for descriptor in interface.descriptors.iter().filter(|descriptor| descriptor.used) {
            for slot in descriptor.slots() {
                let mut binding = self[PIPELINE].binding(slot).copied();
                let binding = binding.get_or_insert(Binding { slot, resource: None, sampler: None });
                if let Some((layout, buffer)) = descriptor.buffer().zip(inputs.buffer(slot)) {
                    let id = *binding.resource.get_or_insert_with(|| self.add_buffer(slot.to_string(), Vec::new()));
                    let known = self[id].words.len();
                    self[id].words.extend(tame(&buffer.words, layout).into_iter().skip(known));
                } else if let Some((ty, image)) = descriptor.image().zip(inputs.image(slot)) {
                    let (name, words) = (slot.to_string(), image.words.clone());
                    let image = Resource { name, words, texels: Some(Texels::of(image, ty)), pointers: Vec::new() };
                    binding.resource.get_or_insert_with(|| self.add_resource(image));
                }
                let sampler = inputs.sampler(slot).map(|it| Sampling { filter: it.filter, address: it.address });
                binding.sampler = binding.sampler.or(sampler);
                self[PIPELINE].bindings.retain(|other| other.slot != slot);
                self[PIPELINE].bindings.push(*binding);
            }
        }
        if let Some(layout) = &interface.push_constants {
            // Each stage often has a range of its own, and leaves the rest zero.
            let (ours, theirs) = (&mut self[PIPELINE].push_constants, tame(&inputs.push_constants, layout));
            ours.resize(ours.len().max(theirs.len()), 0);
            ours.iter_mut().zip(theirs).filter(|(ours, _)| **ours == 0).for_each(|(ours, theirs)| *ours = theirs);
        }
        self.add_memory(interface, inputs);
    }

    fn add_memory(&mut self, interface: &Interface, inputs: &Inputs) {
        let stage = crate::stage_name(interface.stage);
        let memory = inputs.memory.iter().enumerate();
        let ids =
            Vec::from_iter(memory.map(|(at, it)| self.add_buffer(format!("{stage} memory {at}"), it.words.clone())));
        for pointer in &inputs.pointers {
            let find = |holder| match holder {
                Holder::Buffer(slot) => self[PIPELINE].binding(slot)?.resource,
                Holder::Memory(index) => ids.get(index as usize).copied(),
                Holder::PushConstants => None,
            };
            let Some(to) = find(pointer.to) else { continue };
            let pointers = match (pointer.at, find(pointer.at)) {
                (Holder::PushConstants, _) => &mut self[PIPELINE].push_pointers,
                (_, Some(holder)) => &mut self[holder].pointers,
                (_, None) => continue,
            };
            if pointers.iter().all(|other| other.word.abs_diff(pointer.word) > 1) {
                pointers.push(Pointer { word: pointer.word, to, offset: pointer.offset });
            }
        }
    }

    fn targets_for(&mut self, fragment: Option<(&Interface, &Inputs)>) -> Graphics {
        let framebuffer = fragment.and_then(|(_, inputs)| inputs.framebuffer).unwrap_or(FRAMEBUFFER);
        let colours = fragment.into_iter().flat_map(|(interface, _)| interface.colour_targets()).map(|each| Colour {
            location: each.location,
            resource: self.add_target(format!("colour {}", each.location), Format::wide(each.number), framebuffer, 0),
        });
        let colours = colours.collect();
        let resource = self.add_target("depth".into(), Format::DEPTH, framebuffer, 1f32.to_bits());
        let depth = Some(Depth { resource, compare: Compare::LessOrEqual, write: true });
        Graphics { framebuffer, colours, depth, ..Graphics::default() }
    }

    /// The first float attribute is taken for the position. Other floats go on varying as they were made up to.
    fn feed(&mut self, vertex: &Interface, inputs: &Inputs, attempt: Attempt) -> Draw {
        let count = 3 * attempt.triangles;
        let position = vertex.inputs.iter().find(|input| input.scalar.number == Number::Float).map(|it| it.location);
        let mut attributes = Vec::new();
        for (location, components) in vertex.inputs_by_location() {
            let Scalar { number, bits } = components[0].scalar;
            let Some(given) = inputs.stage_input(location).filter(|_| bits <= 32) else { continue };
            let words_of = |index: u32| {
                let [x, y, z] = POSITIONS[index as usize];
                let mut words = [x, y, z, 1.0].map(f32::to_bits);
                for each in components.iter().filter(|_| Some(location) != position) {
                    let value = given.value(each, index as f32, 0.0);
                    let widened = |value| (crate::scalar::to_f64(value, 16) as f32).to_bits();
                    let is_half = (number, bits) == (Number::Float, 16);
                    words[each.component as usize] = if is_half { widened(value) } else { value as u32 };
                }
                words
            };
            let resource = self.add_buffer(format!("attribute {location}"), (0..count).flat_map(words_of).collect());
            let format = Format::wide(number);
            attributes.push(Attribute { location, resource, format, offset: 0, stride: 16, per_instance: false });
        }
        self[PIPELINE].graphics.get_or_insert_default().attributes = attributes;
        let indices = attempt.is_indexed.then(|| self.add_buffer("indices".into(), (0..count).rev().collect()));
        Draw { pipeline: PIPELINE, first: 0, count, first_instance: 0, instances: attempt.instances, indices }
    }
}

/// Ones on each diagonal, and a thirty-second of what there was elsewhere.
fn with_tame_matrices(words: &[u32], layout: &crate::Layout) -> Vec<u32> {
    let mut words = words.to_vec();
    layout.walk(0, MOST_PARTS, |path, offset, scalar| {
        let [outer @ .., column, row] = path else { return };
        let holder = outer.iter().try_fold(layout.clone(), |whole, &index| Some(whole.part(index)?.1));
        let is_matrix = holder.is_some_and(|holder| matches!(holder.ty.shape, TypeShape::Matrix(..)));
        if let Some(word) = words.get_mut((offset / 4) as usize).filter(|_| is_matrix && scalar.bits == 32) {
            *word = if column == row { 1.0 } else { f32::from_bits(*word) / 32.0 }.to_bits();
        }
    });
    words
}
