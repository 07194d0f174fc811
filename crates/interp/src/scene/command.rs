//! The stages of one dispatch or draw, in order.

use super::geometry::Geometry;
use super::link::Link;
use super::mesh;
use super::mesh_outputs::MeshOutputs;
use super::raster::{Rasteriser, Shader};
use super::resources::Resources;
use super::runner::{BoundStage, Runner};
use super::vertices;
use crate::exec::{Machine, Work, WorkingCopy};
use crate::{Mode, Stop};
use pipeline::Scene;
use pipeline::scene::{Command, Graphics, Pipeline};
use spirv::ExecutionModel;

pub struct CommandRun<'a> {
    scene: &'a Scene,
    pipeline: &'a Pipeline,
    resources: &'a mut Resources,
    runner: &'a mut Runner,
    /// What the stages so far have done with resources.
    earlier: Vec<WorkingCopy>,
    /// Whether what they hand on rests on the shader under test.
    is_influenced: bool,
}

impl<'a> CommandRun<'a> {
    pub fn new(scene: &'a Scene, pipeline: &'a Pipeline, resources: &'a mut Resources, runner: &'a mut Runner) -> Self {
        CommandRun { scene, pipeline, resources, runner, earlier: Vec::new(), is_influenced: false }
    }

    /// For stages that [`Scene::check_runnable`] accepts.
    pub fn execute(
        mut self,
        command: &Command,
        stages: &[BoundStage],
        wants_outputs: bool,
    ) -> Result<Option<MeshOutputs>, Stop> {
        let groups = if let Command::Dispatch { groups, .. } = *command { groups } else { [0; 3] };
        let mode = self.runner.mode;
        let Some(graphics) = &self.pipeline.graphics else {
            let job = |machine: &mut Machine| machine.run_workgroups(groups, |_| Ok(()));
            let work = self.runner.run(&stages[0], self.resources, job)?;
            return self.accept(&stages[0], work, |_| Vec::new()).map(|()| None);
        };
        let fragment = stages.last().filter(|last| last.program.interface().stage == ExecutionModel::Fragment);
        let before = &stages[stages.len() - 1 - usize::from(fragment.is_some())];
        let after = fragment.map(|fragment| &fragment.program);
        self.runner.charge(Link::cost(&before.program, after))?;
        let link = Link::new(&before.program, after)?;
        let (geometry, outputs) = match command {
            Command::Draw(draw) => {
                let job = vertices::Job { graphics, draw, link: &link, resources: self.resources, mode };
                let work = self.runner.run(before, self.resources, |machine| job.run(machine, &before.program))?;
                (self.accept(before, work, |assembled| std::mem::take(&mut assembled.fetched))?.geometry, None)
            }
            _ => {
                let first = &stages[0];
                let launches = if first.program.interface().stage == ExecutionModel::TaskEXT {
                    let work = self.runner.run(first, self.resources, |machine| mesh::run_tasks(machine, groups))?;
                    self.accept(first, work, |_| Vec::new())?
                } else {
                    mesh::Launches::direct(groups)
                };
                let job = mesh::Job {
                    launches: &launches,
                    link: &link,
                    wants_outputs: wants_outputs && before.is_subject,
                    mode,
                };
                let work = self.runner.run(before, self.resources, |machine| job.run(machine, &before.program))?;
                let assembled = self.accept(before, work, |_| Vec::new())?;
                (assembled.geometry, assembled.outputs)
            }
        };
        if fragment.is_some() || graphics.depth.is_some() {
            self.rasterise(graphics, &link, &geometry, fragment)?;
        }
        // A write that not every driver makes may come after those of later stages.
        self.earlier.iter().filter(|copy| copy.tainted).for_each(|copy| self.resources.forget(copy.resource));
        Ok(outputs)
    }

    fn rasterise(
        &mut self,
        graphics: &Graphics,
        link: &Link,
        geometry: &Geometry,
        fragment: Option<&BoundStage>,
    ) -> Result<(), Stop> {
        let (scene, mode, resources) = (self.scene, self.runner.mode, &*self.resources);
        let draw = |shader: Shader| Rasteriser::new(scene, graphics, link, geometry, resources, shader, mode)?.draw();
        let was_influenced = self.is_influenced;
        let mut targets = match fragment {
            Some(stage) => {
                let job = |machine: &mut Machine| draw(Shader::Fragment(machine, &stage.program));
                let work = self.runner.run(stage, resources, job)?;
                self.accept(stage, work, |_| Vec::new())?
            }
            None => draw(Shader::None(self.runner))?,
        };
        let is_tested = targets.iter().any(|target| self.resources.influence(target));
        let replaces_depth = fragment.is_some_and(|stage| stage.program.interface().replaces_depth());
        for target in &mut targets {
            let is_depth = graphics.depth.is_some_and(|depth| depth.resource == target.resource);
            let is_influenced = if is_depth && !replaces_depth { was_influenced } else { self.is_influenced };
            self.resources.write_back(target, is_influenced || is_tested);
        }
        Ok(())
    }

    /// Takes over what a stage has written. `fetched` gives what was read for it. Vulkan does not order the stages of
    /// a draw, so a word that one writes and another uses is unsupported, as is a texel under two bindings of a stage.
    fn accept<T>(
        &mut self,
        stage: &BoundStage,
        work: Work<T>,
        fetched: impl Fn(&mut T) -> Vec<WorkingCopy>,
    ) -> Result<T, Stop> {
        let Work { mut product, copies, ran, .. } = work;
        let mut copies: Vec<WorkingCopy> =
            fetched(&mut product).into_iter().chain(copies).filter(WorkingCopy::is_touched).collect();
        self.is_influenced |= (stage.is_subject && ran) || copies.iter().any(|copy| self.resources.influence(copy));
        copies.sort_by_key(|copy| copy.resource);
        for alike in copies.chunk_by(|a, b| a.resource == b.resource) {
            let (id, name) = (alike[0].resource, &self.scene[alike[0].resource].name);
            let earlier: Vec<&WorkingCopy> = self.earlier.iter().filter(|copy| copy.resource == id).collect();
            let pairs = alike.len() * (alike.len() - 1 + earlier.len());
            self.runner.charge(pairs as u64 * self.scene[id].word_count() / 16)?;
            let mut pairs = (0..alike.len()).flat_map(|a| (0..alike.len()).map(move |b| (a, b)));
            if pairs.any(|(a, b)| a != b && alike[a].conflicts_with(&alike[b])) {
                return Err(Stop::Unsupported(format!(
                    "a stage that has {name:?} twice, and writes what it also uses"
                )));
            }
            // Strict mode runs the stages one after the other.
            let races = |copy: &WorkingCopy| earlier.iter().any(|earlier| earlier.conflicts_with(copy));
            if self.runner.mode == Mode::Tracked && alike.iter().any(races) {
                return Err(Stop::Unsupported(format!("stages of one draw that may race on {name:?}")));
            }
        }
        copies.iter_mut().for_each(|copy| self.resources.write_back(copy, self.is_influenced));
        copies.iter().filter(|copy| copy.tainted).for_each(|copy| self.resources.forget(copy.resource));
        self.earlier.append(&mut copies);
        Ok(product)
    }
}
