//! The stages of one dispatch or draw, in order.

use super::geometry::Geometry;
use super::link::Link;
use super::mesh;
use super::mesh_outputs::Shown;
use super::raster::{Rasteriser, Shader};
use super::resources::Resources;
use super::runner::{Member, Runner};
use super::vertices;
use crate::exec::{Loan, Machine, Work};
use crate::{Mode, Stop};
use pipeline::Scene;
use pipeline::scene::{Command, Graphics, Pipeline};
use spirv::ExecutionModel;

pub struct Progress<'a> {
    scene: &'a Scene,
    pipeline: &'a Pipeline,
    resources: &'a mut Resources,
    runner: &'a mut Runner,
    /// What the stages so far have done with resources.
    earlier: Vec<Loan>,
    /// Whether what they hand on rests on the shader under test.
    is_influenced: bool,
}

impl<'a> Progress<'a> {
    pub fn new(scene: &'a Scene, pipeline: &'a Pipeline, resources: &'a mut Resources, runner: &'a mut Runner) -> Self {
        Progress { scene, pipeline, resources, runner, earlier: Vec::new(), is_influenced: false }
    }

    /// For stages that [`Scene::check_runnable`] accepts.
    pub fn carry_out(mut self, command: &Command, members: &[Member], shows: bool) -> Result<Option<Shown>, Stop> {
        let groups = if let Command::Dispatch { groups, .. } = *command { groups } else { [0; 3] };
        let mode = self.runner.mode;
        let Some(graphics) = &self.pipeline.graphics else {
            let job = |machine: &mut Machine| machine.run_workgroups(groups, |_| Ok(()));
            let work = self.runner.run(&members[0], self.resources, job)?;
            return self.accept(&members[0], work, |_| Vec::new()).map(|()| None);
        };
        let fragment = members.last().filter(|last| last.program.interface().stage == ExecutionModel::Fragment);
        let before = &members[members.len() - 1 - usize::from(fragment.is_some())];
        let after = fragment.map(|fragment| &fragment.program);
        self.runner.charge(Link::cost(&before.program, after))?;
        let link = Link::new(&before.program, after)?;
        let (geometry, shown) = match command {
            Command::Draw(draw) => {
                let job = vertices::Job { graphics, draw, link: &link, resources: self.resources, mode };
                let work = self.runner.run(before, self.resources, |machine| job.run(machine, &before.program))?;
                (self.accept(before, work, |made| std::mem::take(&mut made.fetched))?.geometry, None)
            }
            _ => {
                let first = &members[0];
                let launches = if first.program.interface().stage == ExecutionModel::TaskEXT {
                    let work = self.runner.run(first, self.resources, |machine| mesh::run_tasks(machine, groups))?;
                    self.accept(first, work, |_| Vec::new())?
                } else {
                    mesh::Launches::direct(groups)
                };
                let job = mesh::Job { launches: &launches, link: &link, shows: shows && before.is_subject, mode };
                let work = self.runner.run(before, self.resources, |machine| job.run(machine, &before.program))?;
                let made = self.accept(before, work, |_| Vec::new())?;
                (made.geometry, made.shown)
            }
        };
        if fragment.is_some() || graphics.depth.is_some() {
            self.rasterise(graphics, &link, &geometry, fragment)?;
        }
        // A write that not every driver makes may come after those of later stages.
        self.earlier.iter().filter(|loan| loan.poisoned).for_each(|loan| self.resources.forget(loan.resource));
        Ok(shown)
    }

    fn rasterise(
        &mut self,
        graphics: &Graphics,
        link: &Link,
        geometry: &Geometry,
        fragment: Option<&Member>,
    ) -> Result<(), Stop> {
        let (scene, mode, resources) = (self.scene, self.runner.mode, &*self.resources);
        let draw = |shader: Shader| Rasteriser::new(scene, graphics, link, geometry, resources, shader, mode)?.draw();
        let was_influenced = self.is_influenced;
        let mut targets = match fragment {
            Some(member) => {
                let job = |machine: &mut Machine| draw(Shader::Fragment(machine, &member.program));
                let work = self.runner.run(member, resources, job)?;
                self.accept(member, work, |_| Vec::new())?
            }
            None => draw(Shader::None(self.runner))?,
        };
        let is_tested = targets.iter().any(|target| self.resources.influence(target));
        let replaces_depth = fragment.is_some_and(|member| member.program.interface().replaces_depth());
        for target in &mut targets {
            let is_depth = graphics.depth.is_some_and(|depth| depth.resource == target.resource);
            let is_influenced = if is_depth && !replaces_depth { was_influenced } else { self.is_influenced };
            self.resources.take_back(target, is_influenced || is_tested);
        }
        Ok(())
    }

    /// Takes over what a stage has written. `fetched` gives what was read for it.
    fn accept<T>(&mut self, member: &Member, work: Work<T>, fetched: impl Fn(&mut T) -> Vec<Loan>) -> Result<T, Stop> {
        let Work { mut product, loans, ran, .. } = work;
        let mut loans: Vec<Loan> = fetched(&mut product).into_iter().chain(loans).filter(Loan::is_touched).collect();
        self.is_influenced |= (member.is_subject && ran) || loans.iter().any(|loan| self.resources.influence(loan));
        loans.sort_by_key(|loan| loan.resource);
        for alike in loans.chunk_by(|a, b| a.resource == b.resource) {
            let (id, name) = (alike[0].resource, &self.scene[alike[0].resource].name);
            let earlier: Vec<&Loan> = self.earlier.iter().filter(|loan| loan.resource == id).collect();
            let pairs = alike.len() * (alike.len() - 1 + earlier.len());
            self.runner.charge(pairs as u64 * self.scene[id].word_count() / 16)?;
            let mut pairs = (0..alike.len()).flat_map(|a| (0..alike.len()).map(move |b| (a, b)));
            if pairs.any(|(a, b)| a != b && alike[a].conflicts_with(&alike[b])) {
                return Err(Stop::Unsupported(format!(
                    "a stage that has {name:?} twice, and writes what it also uses"
                )));
            }
            // Strict mode runs the stages one after the other.
            let races = |loan: &Loan| earlier.iter().any(|earlier| earlier.conflicts_with(loan));
            if self.runner.mode == Mode::Tracked && alike.iter().any(races) {
                return Err(Stop::Unsupported(format!("stages of one draw that may race on {name:?}")));
            }
        }
        loans.iter_mut().for_each(|loan| self.resources.take_back(loan, self.is_influenced));
        loans.iter().filter(|loan| loan.poisoned).for_each(|loan| self.resources.forget(loan.resource));
        self.earlier.append(&mut loans);
        Ok(product)
    }
}
