//! The inputs of a member: its script's, or ones that are made up for its pipeline.

use interp::{Mode, Program};
use pipeline::scene::{Attempt, Layout, ShaderId};
use pipeline::{Inputs, Scene, Stage, is_ray};
use spirv::ExecutionModel;

use super::open::{Linked, Member, Opened, Whole};
use crate::{Error, Shader};

/// For each run that chooses among made-up inputs.
const FUEL: u64 = 2_000_000;

impl Opened {
    /// The member with each of its inputs, and never with none. The first has it among the other stages.
    ///
    /// A captured stage is also taken alone, since a made-up draw may show little of it, or be one that is not run.
    pub fn settings(&self, member: &Member) -> Result<Vec<Shader>, Error> {
        let shader = member.shader.clone()?;
        let all = match &self.whole {
            Whole::Script(script) => vec![in_script(script.scene.clone(), member.id, &shader, script.beyond.is_some())],
            Whole::Stages { name, stages, layout, is_captured } => {
                let own = stages[member.id.0].stage.as_ref().map(|(stage, _)| stage);
                let alone = own.filter(|stage| *is_captured && Program::of(stage).is_ok());
                let alone = alone.map(|stage| Inputs::selecting(stage.selection().clone()));
                [Inputs::of_scene(in_pipeline(name, stages, member.id, layout))].into_iter().chain(alone).collect()
            }
        };
        let words = shader.context.words();
        Ok(all.into_iter().map(|inputs| shader.clone().with_inputs(inputs.specialising_only(&words))).collect())
    }
}

/// A shader that no pipeline has is taken alone.
fn in_script(scene: Scene, id: ShaderId, shader: &Shader, is_beyond: bool) -> Inputs {
    let scene = scene.with_subject(id).1.tidied();
    if scene.subject_selection().is_some() {
        return Inputs::of_scene(scene);
    }
    let stage = is_beyond.then(|| Stage::new(&shader.context.words()).ok()).flatten();
    let built = |stage| Scene::of_stages("pipeline", [("shader", &stage)], None).with_subject(ShaderId(0)).1;
    stage.map(built).map_or_else(Inputs::default, Inputs::of_scene)
}

fn in_pipeline(name: &str, stages: &[Linked], subject: ShaderId, layout: &Option<Layout>) -> Scene {
    // Ray stages are not linked to each other, and a pipeline may have thousands.
    let present =
        stages.iter().enumerate().filter_map(|(index, each)| Some((index, &*each.name, each.stage.as_ref()?)));
    let present = Vec::from_iter(
        present.filter(|(index, _, (stage, _))| *index == subject.0 || !is_ray(stage.interface().stage)),
    );
    let place = present.iter().position(|(index, ..)| *index == subject.0).unwrap_or_default();
    let built = Scene::of_stages(name, present.iter().map(|(_, name, (stage, _))| (*name, stage)), layout.clone());
    let built = built.with_subject(ShaderId(place)).1;
    let stages = Vec::from_iter(present.iter().map(|(.., stage)| *stage));
    best_run_of(&built, &stages, place).unwrap_or(built)
}

/// The attempt that shows most of the shader under test, if any finishes.
fn best_run_of(built: &Scene, stages: &[&(Stage, Shader)], subject: usize) -> Option<Scene> {
    let programs = stages.iter().map(|(stage, _)| Program::of(stage).ok()).collect::<Option<Vec<_>>>()?;
    let alone = |(program, (stage, shader)): (&Program, &&(Stage, Shader))| {
        let best = |given: crate::GivenInputs| given.best(program, 0, FUEL).ok();
        let own =
            shader.given_inputs(None).ok().filter(|own| own.inputs.scene.is_none() && own.inputs != Inputs::default());
        let made_up = || best(shader.giving(Inputs::selecting(stage.selection().clone())));
        own.and_then(best).or_else(made_up).map(|(case, _)| case)
    };
    let cases = programs.iter().zip(stages).map(alone).collect::<Option<Vec<_>>>()?;
    let parts = Vec::from_iter(cases.iter().map(|case| (case.stage().interface(), &**case.inputs())));
    let mut built = built.clone();
    built.pipelines[0]
        .stages
        .iter_mut()
        .zip(&cases)
        .for_each(|(it, case)| it.selection = case.stage().selection().clone());
    let attempts = &Attempt::ALL[..if parts[0].0.stage == ExecutionModel::GLCompute { 1 } else { Attempt::ALL.len() }];
    let merit = |&attempt: &Attempt| {
        let inputs = Inputs::of_scene(built.clone().made_up(&parts, attempt));
        let run = programs[subject].run(&inputs, Mode::Tracked, 4 * FUEL).ok()?;
        Some((run.results()?.known_written(), inputs.scene?))
    };
    attempts.iter().rev().filter_map(merit).max_by_key(|(known, _)| *known).map(|(_, scene)| scene)
}
