//! Carries out a [`Scene`]: its commands in order, and between the stages of a draw all that is not a shader.

mod alone;
mod built_ins;
mod command;
mod framebuffer;
mod geometry;
mod interpolation;
mod link;
mod mesh;
mod mesh_outputs;
mod raster;
mod resources;
mod runner;
mod shape;
mod triangle;
mod vertices;

pub use alone::run_alone;

use crate::exec::{SubgroupSplit, View, WorkingCopy};
use crate::{Mode, Outcome, Program, Results, Run, Stop};
use command::CommandRun;
use pipeline::scene::{Attached, Command, PipelineId};
use pipeline::{Scene, Stage, StageError};
use resources::Resources;
use runner::{BoundStage, Runner};

/// How many decoded stages are kept for later commands.
const MOST_PROGRAMS: usize = 16;

/// For a scene that has been checked.
pub fn run(subject: &Program, scene: &Scene, mode: Mode, fuel: u64) -> Run {
    run_with(subject, scene, mode, fuel, false)
}

/// With `wants_mesh_outputs`, the outputs of a mesh shader are among the results.
fn run_with(subject: &Program, scene: &Scene, mode: Mode, fuel: u64, wants_mesh_outputs: bool) -> Run {
    let execute = |mode, split: Option<SubgroupSplit>| {
        let mut executor = Executor { subject, scene, wants_mesh_outputs, programs: Vec::new() };
        let mut runner = Runner::new(mode, fuel, split);
        let results = executor.execute(&mut runner);
        (std::mem::take(&mut runner.differing_splits), runner.finish(results))
    };
    let (differing_splits, mut run) = execute(mode, None);
    if let Outcome::Finished(results) = &mut run.outcome {
        for split in differing_splits {
            if let Outcome::Finished(other) = execute(Mode::Strict, Some(split)).1.outcome {
                results.with_other_subgroups.push((split, other.outputs));
            }
        }
    }
    run
}

struct Executor<'a> {
    subject: &'a Program,
    scene: &'a Scene,
    wants_mesh_outputs: bool,
    programs: Vec<(&'a Attached, Program)>,
}

impl<'a> Executor<'a> {
    fn execute(&mut self, runner: &mut Runner) -> Result<Results, Stop> {
        let scene = self.scene;
        if scene.commands.is_empty() {
            return Err(Stop::Unsupported("a scene without commands, whose pipelines can only be built".into()));
        }
        let (mut resources, mut meshes) = (Resources::new(scene, runner.mode)?, None);
        runner.charge(scene.word_count() / WorkingCopy::WORDS_A_UNIT)?;
        let (mut is_checked, mut last) = (vec![false; scene.pipelines.len()], None);
        for (command, number) in scene.commands.iter().zip(1..) {
            let words = match *command {
                Command::Clear { resource, texel } => {
                    let channels = scene[resource].texels.map_or(1, |texels| texels.format.channels);
                    resources.clear(resource, &texel[..channels as usize]);
                    scene[resource].word_count()
                }
                Command::Copy { from, to } => {
                    resources.copy(from, to);
                    scene[to].word_count()
                }
                Command::Write { resource, offset, ref bytes } => {
                    resources.write(resource, offset, bytes);
                    bytes.len() as u64
                }
                Command::Dispatch { pipeline, .. } | Command::Draw(pipeline::scene::Draw { pipeline, .. }) => {
                    let stages = match last.take() {
                        Some((id, stages)) if id == pipeline => stages,
                        _ => self.bind_stages(pipeline, &mut is_checked[pipeline.0], runner)?,
                    };
                    let stages = &last.insert((pipeline, stages)).1;
                    let command_run = CommandRun::new(scene, &scene[pipeline], &mut resources, runner);
                    let outputs = command_run.execute(command, stages, self.wants_mesh_outputs);
                    let site = || format!("the pipeline {:?}, at command {number}", scene[pipeline].name);
                    meshes = outputs.map_err(|stop| stop.within(site))?;
                    0
                }
            };
            runner.charge(1 + words / WorkingCopy::WORDS_A_UNIT)?;
        }
        let mut results = resources.into_results(scene);
        meshes.into_iter().for_each(|meshes| meshes.add_to(&mut results));
        Ok(results)
    }

    fn bind_stages(
        &mut self,
        id: PipelineId,
        is_checked: &mut bool,
        runner: &mut Runner,
    ) -> Result<Vec<BoundStage>, Stop> {
        let (scene, mut stages) = (self.scene, Vec::new());
        let unsupported = |error| match error {
            StageError::Unsupported(feature) => Stop::Unsupported(feature),
            invalid => Stop::Unsupported(format!("the pipeline {:?} has an {invalid}", scene[id].name)),
        };
        for attached in &scene[id].stages {
            let kept = self.programs.iter().find(|(each, _)| *each == attached).map(|(_, program)| program.clone());
            let stage = match (&kept, &scene[attached.shader].words) {
                (Some(program), _) => Ok(program.stage().clone()),
                (None, Some(words)) => Stage::with(words, attached.selection.clone()),
                (None, None) => self.subject.stage().selected(&attached.selection),
            };
            let stage = stage.map_err(unsupported)?;
            runner.charge(if kept.is_some() { 0 } else { stage.words().len() as u64 })?;
            stages.push((stage, kept));
        }
        if !std::mem::replace(is_checked, true) {
            let stages: Vec<Stage> = stages.iter().map(|(stage, _)| stage.clone()).collect();
            runner.charge((scene[id].bindings.len().pow(2) + scene.commands.len()) as u64 / 16)?;
            scene.check_runnable(id, &stages).map_err(|refusal| Stop::Unsupported(refusal.0))?;
        }
        let mut bound = Vec::new();
        for (attached, (stage, kept)) in scene[id].stages.iter().zip(stages) {
            let shader = &scene[attached.shader];
            let is_subject = shader.words.is_none();
            let program = match kept {
                Some(program) => program,
                None => {
                    let program = if is_subject { self.subject.of_selected(&stage) } else { Program::of(&stage) };
                    let program = program.map_err(|refusal| Stop::Unsupported(refusal.0))?;
                    self.programs.truncate(MOST_PROGRAMS - 1);
                    self.programs.insert(0, (attached, program.clone()));
                    program
                }
            };
            let view = View::new(scene, &scene[id], program.interface());
            let pointers: usize = scene.resources.iter().map(|resource| 1 + resource.pointers.len()).sum();
            runner.charge((pointers as u64 + view.inputs.word_count()) / 16)?;
            bound.push(BoundStage { program, view, is_subject, name: shader.name.clone() });
        }
        Ok(bound)
    }
}
