//! All that one pipeline of a scene takes, worked out before the driver is given any of it.

use ash::vk;
use pipeline::scene::{Graphics, Pipeline, PipelineId, Topology};
use pipeline::{Interface, Scene, Stage};
use spirv::{BuiltIn, Capability, ExecutionMode, ExecutionModel};

use super::bindings::{self, Binding};
use super::code::Code;
use super::features::Enabled;
use super::needs::{self, Need};
use super::pipelines::{Attachments, VertexInput};
use super::registry::Enable;
use super::{Gpu, Result, support, unsupported, within};

pub(super) struct Plan<'a> {
    pub pipeline: &'a Pipeline,
    /// All that the pipeline must have, in its order.
    pub stages: Vec<Stage>,
    /// Which of them is the shader under test, if one is.
    subject: Option<usize>,
    pub bindings: Vec<Binding>,
    pub state: Option<State<'a>>,
}

/// That of a graphics pipeline.
pub(super) struct State<'a> {
    pub graphics: &'a Graphics,
    /// `None` with a mesh shader.
    pub vertices: Option<VertexInput>,
    pub attachments: Attachments,
}

impl State<'_> {
    pub fn topology(&self) -> Option<Topology> {
        self.vertices.as_ref().map(|_| self.graphics.topology)
    }
}

impl<'a> Plan<'a> {
    pub fn new(scene: &'a Scene, id: PipelineId, stages: Vec<Stage>) -> Result<Plan<'a>> {
        let (pipeline, bindings) = (&scene[id], bindings::of_stages(&stages)?);
        let find = |model| stages.iter().map(Stage::interface).find(|interface| interface.stage == model);
        let state = pipeline.graphics.as_ref().map(|graphics| -> Result<_> {
            let vertices = find(ExecutionModel::Vertex).map(|vertex| VertexInput::new(graphics, vertex));
            let attachments = Attachments::new(scene, pipeline, graphics, find(ExecutionModel::Fragment))?;
            Ok(State { graphics, vertices, attachments })
        });
        let subject = pipeline.stages.iter().position(|stage| scene[stage.shader].words.is_none());
        Ok(Plan { pipeline, state: state.transpose()?, stages, subject, bindings })
    }

    /// Whether one Vulkan pipeline serves both. Scripts change only what is bound or pushed between many commands.
    pub fn is_like(&self, other: &Plan) -> bool {
        let (own, theirs) = (self.pipeline, other.pipeline);
        (&own.stages, &own.layout, &own.graphics) == (&theirs.stages, &theirs.layout, &theirs.graphics)
            && self.state.as_ref().map(|it| &it.attachments) == other.state.as_ref().map(|it| &it.attachments)
    }

    pub fn first_stage(&self) -> ExecutionModel {
        self.stages[0].interface().stage
    }

    pub fn bind_point(&self) -> vk::PipelineBindPoint {
        use ExecutionModel::*;
        match self.first_stage() {
            GLCompute => vk::PipelineBindPoint::COMPUTE,
            Vertex | TaskEXT | MeshEXT => vk::PipelineBindPoint::GRAPHICS,
            _ => vk::PipelineBindPoint::RAY_TRACING_KHR,
        }
    }

    /// Whether a shader takes its descriptors from heaps. The pipeline then has no layout.
    pub fn uses_heaps(&self) -> bool {
        self.stages.iter().any(|stage| stage.interface().capabilities.contains(&Capability::DescriptorHeapEXT))
    }

    /// `None` unless it has a vertex shader.
    pub fn vertices(&self) -> Option<&VertexInput> {
        self.state.as_ref()?.vertices.as_ref()
    }

    pub fn colour_targets(&self) -> u64 {
        self.state.as_ref().map_or(0, |state| state.graphics.colours.len() as u64)
    }

    /// What the subject lacks says more than what another stage does, so it comes first.
    fn codes(&self) -> Vec<Code<'_>> {
        let mut codes: Vec<Code> = self.stages.iter().map(Code::new).collect();
        codes[..=self.subject.unwrap_or(0)].rotate_right(1);
        codes
    }

    /// Those that no one stage shows.
    fn needs(&self, gpu: &Gpu) -> Result<Vec<Need>> {
        let mut needs = Vec::new();
        if let Some(mixed) = self.bindings.iter().find(|binding| binding.is_mixed()) {
            if !gpu.offers(Enable::Feature(feature!(mutableDescriptorType))) {
                return unsupported(mixed.mismatch());
            }
            needs.push(feature!(mutableDescriptorType).into());
        }
        let Some(state) = &self.state else { return Ok(needs) };
        needs.extend((self.colour_targets() > 1).then(|| feature!(independentBlend).into()));
        let has_adjacency = |topology: Topology| !matches!(topology, Topology::PatchList(_)) && topology.vertices() > 3;
        needs.extend(state.topology().is_some_and(has_adjacency).then(|| feature!(geometryShader).into()));
        // With the feature, a point has a size even if the shader writes none.
        let draws_points = |last: &&Interface| match last.stage {
            ExecutionModel::Vertex => state.topology() == Some(Topology::PointList),
            model => model == ExecutionModel::MeshEXT && last.modes.contains(&ExecutionMode::OutputPoints),
        };
        let last = self.stages.iter().map(Stage::interface).rfind(|each| each.stage != ExecutionModel::Fragment);
        needs.extend(last.filter(draws_points).map(|last| match last.built_in_outputs.contains(&BuiltIn::PointSize) {
            true => Need::optional(feature!(maintenance5)),
            false => feature!(maintenance5).into(),
        }));
        Ok(needs)
    }

    fn check(&self, gpu: &Gpu) -> Result<()> {
        support::check_descriptors(gpu, &self.bindings, self.colour_targets())?;
        let Some(state) = &self.state else { return Ok(()) };
        match state.topology() {
            Some(Topology::PatchList(points)) => {
                within("maxTessellationPatchSize", points, gpu.limits.max_tessellation_patch_size)?;
            }
            Some(Topology::TriangleFan) => gpu.check_portable(feature!(triangleFans))?,
            _ => {}
        }
        state.vertices.iter().try_for_each(|vertices| vertices.check(gpu))?;
        state.attachments.check(gpu)
    }
}

impl Gpu {
    /// Makes [`Gpu::device`] one that takes these pipelines, and meets `further` needs.
    pub(super) fn prepare(&mut self, plans: &[&Plan], further: impl Iterator<Item = Need>) -> Result<()> {
        let codes: Vec<Code> = plans.iter().flat_map(|plan| plan.codes()).collect();
        let mut all = codes.iter().map(needs::of_stage).collect::<Result<Vec<_>>>()?.concat();
        all.extend(further.chain(needs::commonplace()));
        for plan in plans {
            all.extend(plan.needs(self)?);
        }
        let enabled = Enabled::meeting(self, &all)?;
        codes.iter().try_for_each(|code| support::check(self, code))?;
        plans.iter().try_for_each(|plan| plan.check(self))?;
        self.enable(enabled)?;
        if plans.iter().any(|plan| plan.state.is_some()) && !self.device().can_draw() {
            return unsupported("a queue for graphics work");
        }
        Ok(())
    }
}
