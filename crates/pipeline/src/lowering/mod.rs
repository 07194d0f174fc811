//! A case of one shader as a scene, which does what [`inputs`](crate::inputs) lays down.
//!
//! What a vertex, task or mesh shader hands on is shown by a stage that is made for it, so that the shader itself
//! reaches a driver unedited.

mod places;
mod resources;

use std::slice;

use spirv::ExecutionModel;

use crate::interface::Format;
use crate::neighbours::capture::{self, Storing};
use crate::neighbours::{around, state, takes_primitives};
use crate::scene::{Attribute, Binding, Command, Draw, Graphics, PipelineId, ResourceId, Topology};
use crate::{Inputs, Place, Refusal, Scene, Stage, StageError, TestCase};
use places::Source;
pub use places::{Lowered, Word};

type StageResult<T = ()> = Result<T, StageError>;

const PIPELINE: PipelineId = PipelineId(0);
/// Every device that has task shaders lets one start this many workgroups.
const MAX_MESH_WORKGROUPS: u64 = 1 << 22;

impl TestCase {
    /// The scene that runs the case, with the case's stage as the shader under test.
    pub fn scene(&self) -> Result<Lowered, StageError> {
        let (subject, inputs) = (self.stage(), &**self.inputs());
        if let Some(scene) = &inputs.scene {
            let places = scene.outputs().map(|id| (Place::Resource(id), id, Source::Whole)).collect();
            return Ok(Lowered { scene: scene.clone(), places });
        }
        let mut lowered = Lowered { scene: Scene::of_subject(subject), places: Vec::new() };
        let groups = inputs.dispatch.unwrap_or([1; 3]);
        let command = match subject.interface().stage {
            ExecutionModel::GLCompute => Command::Dispatch { pipeline: PIPELINE, groups },
            ExecutionModel::Fragment => lowered.fragment(subject, inputs)?,
            ExecutionModel::Vertex => lowered.vertex(subject, inputs)?,
            ExecutionModel::MeshEXT => lowered.mesh(subject, inputs, groups)?,
            ExecutionModel::TaskEXT => lowered.task(subject, groups)?,
            other => return Err(Refusal::of_running(other).into()),
        };
        lowered.scene.commands.push(command);
        lowered.add_resources(subject.interface(), inputs)?;
        Ok(lowered)
    }
}

impl Lowered {
    fn fragment(&mut self, subject: &Stage, inputs: &Inputs) -> StageResult<Command> {
        let interface = subject.interface();
        if takes_primitives(interface) {
            return Err(StageError::Unsupported(
                "running a shader with inputs that are per primitive by itself".into(),
            ));
        }
        let all = around(subject, inputs)?;
        let graphics =
            self.targets(subject, inputs.framebuffer.unwrap_or([1; 2]), interface.replaces_depth(), |own| own);
        self.set_up(subject, &all, graphics);
        Ok(draw(3))
    }

    fn vertex(&mut self, subject: &Stage, inputs: &Inputs) -> StageResult<Command> {
        let vertices = inputs.vertices.unwrap_or(1);
        let (geometry, ranges) = capture::geometry(subject, vertices)?;
        let buffer = self.buffer_of(&geometry, "vertex_outputs");
        self.places.extend(ranges.into_iter().map(|(place, range)| (place, buffer, Source::Range(range))));
        let mut graphics = Graphics { framebuffer: [1; 2], topology: Topology::PointList, ..Graphics::default() };
        for (format, scalars) in state::attributes(subject.interface()) {
            let (location, stride) = (scalars[0].location, format.channels * format.bits / 8);
            let mut bytes = vec![0; (stride * vertices) as usize];
            for scalar in scalars {
                let Some(given) = inputs.stage_input(scalar.location) else { continue };
                let (width, channel) = (format.bits as usize / 8, state::channel(&scalars[0], scalar) as usize);
                for (index, vertex) in bytes.chunks_mut(stride as usize).enumerate() {
                    let bits = given.value(scalar, index as f32, 0.0).to_le_bytes();
                    vertex.chunks_mut(width).nth(channel).into_iter().for_each(|to| to.copy_from_slice(&bits[..width]));
                }
            }
            let words = bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
            let resource = self.scene.add_buffer(format!("attribute_{location}"), words);
            graphics.attributes.push(Attribute { location, resource, format, offset: 0, stride, per_instance: false });
        }
        self.set_up(subject, &[subject.clone(), geometry.stage], graphics);
        Ok(draw(vertices))
    }

    fn mesh(&mut self, subject: &Stage, inputs: &Inputs, groups: [u32; 3]) -> StageResult<Command> {
        if groups.into_iter().map(u64::from).product::<u64>() > MAX_MESH_WORKGROUPS {
            return Err(StageError::Unsupported(format!("more than {MAX_MESH_WORKGROUPS} mesh workgroups")));
        }
        let all = around(subject, inputs)?;
        let shown: Vec<u32> = capture::shown_locations(subject).map(|(location, _)| location).collect();
        let graphics = self.targets(&all[all.len() - 1], state::FRAMEBUFFER, true, |own| shown[own as usize - 1]);
        self.set_up(subject, &all, graphics);
        // A task shader that is made for it starts the case's workgroups.
        let groups = if subject.interface().payload.is_some() { [1; 3] } else { groups };
        Ok(Command::Dispatch { pipeline: PIPELINE, groups })
    }

    fn task(&mut self, subject: &Stage, groups: [u32; 3]) -> StageResult<Command> {
        let mesh = capture::mesh(subject, groups != [1; 3])?;
        // It is the first resource, and so has one place whatever else a variant declares.
        let buffer = self.buffer_of(&mesh, "payload");
        self.places.push((Place::Resource(buffer), buffer, Source::Whole));
        self.set_up(subject, &[subject.clone(), mesh.stage], Graphics { framebuffer: [1; 2], ..Graphics::default() });
        Ok(Command::Dispatch { pipeline: PIPELINE, groups })
    }

    /// The state for a fragment shader's targets. `shown` gives the location that the case knows one of them by.
    fn targets(&mut self, fragment: &Stage, size: [u32; 2], has_depth: bool, shown: impl Fn(u32) -> u32) -> Graphics {
        let colours = state::colours(&mut self.scene, fragment.interface(), size);
        for colour in &colours {
            self.places.push(match self.scene[colour.resource].texels {
                Some(texels) if texels.format == Format::RGBA8 => (Place::Pixels, colour.resource, Source::Packed),
                _ => (Place::Target(shown(colour.location)), colour.resource, Source::Whole),
            });
        }
        let depth = has_depth.then(|| state::depth(&mut self.scene, size));
        self.places.extend(depth.map(|depth| (Place::Depth, depth.resource, Source::Whole)));
        Graphics { framebuffer: size, colours, depth, clockwise: true, ..Graphics::default() }
    }

    fn buffer_of(&mut self, Storing { slot, words, .. }: &Storing, name: &str) -> ResourceId {
        let id = self.scene.add_buffer(name.into(), vec![0; *words as usize]);
        self.scene[PIPELINE].bindings.push(Binding { slot: *slot, resource: Some(id), sampler: None });
        id
    }

    fn set_up(&mut self, subject: &Stage, all: &[Stage], graphics: Graphics) {
        self.scene.attach(PIPELINE, slice::from_ref(subject), all);
        self.scene[PIPELINE].graphics = Some(graphics);
    }
}

fn draw(count: u32) -> Command {
    Command::Draw(Draw { pipeline: PIPELINE, first: 0, count, first_instance: 0, instances: 1, indices: None })
}
