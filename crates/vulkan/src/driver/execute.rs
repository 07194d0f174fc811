//! One request, from a module's words to its outputs.

use std::collections::{BTreeMap, BTreeSet};

use ash::vk;
use pipeline::scene::{Attached, Command, PipelineId, ResourceId};
use pipeline::{Outputs, Scene, Stage, TestCase};
use spirv::ExecutionModel;

use super::commands::{Player, Ready};
use super::descriptors::Writer;
use super::device::{Job, Queue};
use super::needs::Need;
use super::pipelines::{Layout, Pipeline};
use super::plan::Plan;
use super::rehearsal::Rehearsal;
use super::resources::Resources;
use super::{Gpu, Result, runnable, unsupported};

impl Gpu {
    /// Builds each pipeline of the scene that has the stage, or else one around it. Unless it `rehearses`, it allocates
    /// no memory and records no command.
    pub(crate) fn build(&mut self, stage: &Stage, given: Option<&Scene>, rehearses: bool) -> Result<()> {
        let scene = given.map_or_else(|| Scene::around(stage), |scene| scene.for_building(stage))?;
        let ids = (0..scene.pipelines.len()).map(PipelineId);
        let plans = ids.map(|id| Plan::new(&scene, id, scene.stages(id, stage)?)).collect::<Result<Vec<_>>>()?;
        if plans.is_empty() {
            return unsupported("a scene in which no pipeline has the shader");
        }
        let is_generated = |stage: &Attached| stage.shader.0 >= given.map_or(1, |scene| scene.shaders.len());
        for plan in distinct(&plans).0 {
            let is_idle = matches!(&plan.pipeline.stages[..], [before, _] if is_generated(before));
            let rehearsal = Rehearsal::plan(self, plan, is_idle).filter(|_| rehearses);
            self.prepare(&[plan], rehearsal.into_iter().flat_map(Rehearsal::features).map(Need::from))?;
            let job = Job::new(self);
            let flags = rehearsal.map(|_| vk::DescriptorBindingFlags::PARTIALLY_BOUND).unwrap_or_default();
            let pipeline = Pipeline::new(&job, plan, Layout::new(&job, plan, flags)?)?;
            rehearsal.map_or(Ok(()), |rehearsal| rehearsal.perform(&job, plan, &pipeline))?;
        }
        Ok(())
    }

    pub(crate) fn run(&mut self, case: &TestCase) -> Result<Outputs> {
        let lowered = case.scene()?;
        let scene = &lowered.scene;
        let ids: BTreeSet<PipelineId> = scene.commands.iter().filter_map(Command::pipeline).collect();
        if scene.commands.is_empty() {
            return unsupported("running a scene without commands");
        }
        let plan = |&id: &PipelineId| {
            let stages = scene.stages(id, case.stage())?;
            // The geometry stage that shows a lone vertex shader's outputs is the only one that is run.
            let is_shown = case.inputs().scene.is_none() && case.stage().interface().stage == ExecutionModel::Vertex;
            runnable::check_stages(scene, id, if is_shown { &stages[..1] } else { &stages })?;
            Plan::new(scene, id, stages)
        };
        let plans = ids.iter().map(plan).collect::<Result<Vec<_>>>()?;
        let wanted: BTreeSet<ResourceId> = lowered.places().map(|(_, id)| id).collect();
        Ok(lowered.to_case(&self.carry_out(scene, &ids, &plans, &Vec::from_iter(wanted))?))
    }

    /// There is a plan for each of `ids`.
    fn carry_out(
        &mut self,
        scene: &Scene,
        ids: &BTreeSet<PipelineId>,
        plans: &[Plan],
        wanted: &[ResourceId],
    ) -> Result<Outputs> {
        let (built, served_by) = distinct(plans);
        self.prepare(&built, runnable::needs(scene, &built).into_iter())?;
        let job = &Job::new(self);
        let mut queue = Queue::new(job);
        let resources = &Resources::new(job, &mut queue, scene, plans)?;
        let layouts =
            built.iter().map(|plan| Layout::new(job, plan, Default::default())).collect::<Result<Vec<_>>>()?;
        let sets = |(plan, &index): (_, &usize)| Writer { job, scene, plan, resources }.sets(&layouts[index]);
        let sets = plans.iter().zip(&served_by).map(sets).collect::<Result<Vec<_>>>()?;
        // The pipelines come last, so that the driver does not see a shader whose resources it lacks.
        let pipelines = built.iter().zip(layouts).map(|(plan, layout)| Pipeline::new(job, plan, layout));
        let pipelines = pipelines.collect::<Result<Vec<_>>>()?;
        let ready = |((plan, sets), index): (_, usize)| Ready { plan, pipeline: &pipelines[index], sets };
        let ready = ids.iter().copied().zip(plans.iter().zip(sets).zip(served_by).map(ready));
        let player = Player { job, scene, resources, pipelines: BTreeMap::from_iter(ready) };
        scene.commands.iter().try_for_each(|command| player.play(&mut queue, command))?;
        resources.outputs(&mut queue, wanted)
    }
}

/// The plans that are not like an earlier one, and for each plan the index of its like among those.
fn distinct<'p, 'a>(plans: &'p [Plan<'a>]) -> (Vec<&'p Plan<'a>>, Vec<usize>) {
    let (mut distinct, mut likes) = (Vec::<&Plan>::new(), Vec::new());
    for plan in plans {
        let like = distinct.iter().position(|other| other.is_like(plan));
        likes.push(like.unwrap_or(distinct.len()));
        distinct.extend(like.is_none().then_some(plan));
    }
    (distinct, likes)
}
