//! Carries out a scene's commands.

use std::collections::BTreeMap;

use ash::vk;
use pipeline::Scene;
use pipeline::scene::{Command, Draw, PipelineId};

use super::device::{Job, Queue};
use super::pipelines::Pipeline;
use super::plan::Plan;
use super::resources::Resources;
use super::{Result, support, within};
use crate::protocol::words;

/// Larger ones need `fullDrawIndexUint32`.
const MAX_INDEX: u32 = (1 << 24) - 1;

/// A pipeline of the scene, with all that it binds.
pub(super) struct Ready<'a> {
    pub plan: &'a Plan<'a>,
    pub pipeline: &'a Pipeline,
    pub sets: Vec<vk::DescriptorSet>,
}

pub(super) struct Player<'a> {
    pub job: &'a Job<'a>,
    pub scene: &'a Scene,
    pub resources: &'a Resources<'a>,
    pub pipelines: BTreeMap<PipelineId, Ready<'a>>,
}

impl Player<'_> {
    pub fn play(&self, queue: &mut Queue, command: &Command) -> Result<()> {
        let resources = self.resources;
        match *command {
            Command::Dispatch { pipeline, groups } => self.dispatch(queue, &self.pipelines[&pipeline], groups),
            Command::Draw(draw) => self.draw(queue, &self.pipelines[&draw.pipeline], draw),
            Command::Clear { resource, texel } => resources.clear(queue, resource, texel),
            Command::Copy { from, to } => {
                let bytes = resources.read(queue, from)?;
                resources.write(queue, to, 0, &bytes)
            }
            Command::Write { resource, offset, ref bytes } => resources.write(queue, resource, offset as usize, bytes),
        }
    }

    fn dispatch(&self, queue: &mut Queue, ready: &Ready, groups @ [x, y, z]: [u32; 3]) -> Result<()> {
        let job = self.job;
        if ready.plan.state.is_none() {
            // SAFETY: see `Job`.
            return self.record(queue, ready, |commands| unsafe { job.cmd_dispatch(commands, x, y, z) });
        }
        support::check_mesh_workgroups(job.gpu, ready.plan.first_stage(), groups)?;
        let functions = ash::ext::mesh_shader::Device::new(&job.gpu.instance.vk, job);
        // SAFETY: see `Job`. The device has the extension.
        self.record(queue, ready, |commands| unsafe { functions.cmd_draw_mesh_tasks(commands, x, y, z) })
    }

    fn draw(&self, queue: &mut Queue, ready: &Ready, draw: Draw) -> Result<()> {
        let (job, Draw { first, count, first_instance, instances, indices, .. }) = (self.job, draw);
        let mut last = first + count - 1;
        if let Some(id) = indices {
            // An earlier command may have written them.
            let indices = words(&self.resources.read(queue, id)?[4 * first as usize..][..4 * count as usize]);
            last = indices.into_iter().max().unwrap_or(0);
            within("maxDrawIndexedIndexValue", last, MAX_INDEX)?;
        }
        let vertices = ready.plan.vertices();
        vertices.iter().try_for_each(|input| input.check_reach(self.scene, last, first_instance + instances - 1))?;
        // SAFETY: see `Job`. All that the draw fetches is inside its buffers.
        self.record(queue, ready, |commands| unsafe {
            vertices.iter().for_each(|input| input.bind(job, commands, |id| self.resources.buffer(id)));
            match indices.map(|id| self.resources.buffer(id)) {
                None => job.cmd_draw(commands, count, instances, first, first_instance),
                Some(buffer) => {
                    job.cmd_bind_index_buffer(commands, buffer.handle, buffer.start, vk::IndexType::UINT32);
                    job.cmd_draw_indexed(commands, count, instances, first, 0, first_instance);
                }
            }
        })
    }

    /// Binds the pipeline for what `work` records, within a pass if it has one.
    fn record(&self, queue: &mut Queue, ready: &Ready, work: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        let (Ready { plan, pipeline, sets }, commands) = (ready, queue.next()?);
        let mut constants = plan.pipeline.push_constants.clone();
        for pointer in &plan.pipeline.push_pointers {
            let address = self.resources.address(pointer);
            constants[pointer.word as usize..][..2].copy_from_slice(&[address as u32, (address >> 32) as u32]);
        }
        pipeline.bind(self.job, commands, sets, &constants);
        let Some((pass, state)) = pipeline.pass.as_ref().zip(plan.state.as_ref()) else {
            work(commands);
            return Ok(());
        };
        let images = state.attachments.all.iter().filter_map(|attachment| attachment.resource);
        let views = images.map(|id| self.resources.view(id, vk::ImageViewType::TYPE_2D)).collect::<Result<Vec<_>>>()?;
        pass.record(self.job, commands, &views, || work(commands))
    }
}
