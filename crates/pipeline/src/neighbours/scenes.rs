//! Makes the pipelines of a scene whole.

use super::{StageResult, after, fed, is_graphics, state, with_fragment};
use crate::scene::{Attached, Pipeline, PipelineId, Resource, Shader};
use crate::{Scene, Stage, stage_name};

impl Scene {
    /// A scene without commands, whose one pipeline has the stage among others that are made for it. A fragment shader
    /// gets a triangle of no area, and so never runs.
    pub fn around(subject: &Stage) -> StageResult<Scene> {
        Scene::of_subject(subject).for_building(subject)
    }

    /// The start of a scene for a stage: one pipeline, with that stage alone.
    pub(crate) fn of_subject(subject: &Stage) -> Scene {
        let mut scene = Scene::default();
        let shader = scene.add_shader(Shader { name: shader_name(subject), words: None });
        let stages = vec![Attached { shader, selection: subject.selection().clone() }];
        scene.add_pipeline(Pipeline { name: "pipeline".into(), stages, ..Pipeline::default() });
        scene
    }

    /// The pipelines that have the shader under test, and no more of the rest than building them takes: no commands, no
    /// bindings, and resources of zeros.
    pub fn outline(&self) -> Scene {
        let has_subject = |pipeline: &&Pipeline| pipeline.stages.iter().any(|each| self[each.shader].words.is_none());
        let pipeline = |Pipeline { name, stages, layout, graphics, .. }: &Pipeline| Pipeline {
            name: name.clone(),
            stages: stages.clone(),
            layout: layout.clone(),
            graphics: graphics.clone(),
            ..Pipeline::default()
        };
        let resource = |Resource { name, texels, .. }: &Resource| {
            let words = vec![0; texels.map_or(1, |texels| texels.format.channels as usize)];
            Resource { name: name.clone(), words, texels: *texels, pointers: Vec::new() }
        };
        Scene {
            shaders: self.shaders.clone(),
            resources: self.resources.iter().map(resource).collect(),
            pipelines: self.pipelines.iter().filter(has_subject).map(pipeline).collect(),
            commands: Vec::new(),
        }
    }

    /// The [`Scene::outline`], with the stages that each pipeline lacks. One whose state does not suit its stages gets
    /// a state that does, and a fragment shader.
    pub fn for_building(&self, subject: &Stage) -> StageResult<Scene> {
        let mut scene = self.outline();
        for id in (0..scene.pipelines.len()).map(PipelineId) {
            let real = scene.stages(id, subject)?;
            let mut all = fed(&real, None)?;
            if !is_graphics(&all[0]) {
                scene[id].graphics = None;
            } else if !scene[id].graphics.as_ref().is_some_and(|graphics| graphics.suits(&all)) {
                all = with_fragment(all, after::fragment)?;
                scene[id].graphics = Some(state::made_up(&mut scene, &all)?);
            }
            scene.attach(id, &real, &all);
        }
        Ok(scene)
    }

    /// Gives a pipeline `all` its stages, of which it has the `real` ones.
    pub(crate) fn attach(&mut self, id: PipelineId, real: &[Stage], all: &[Stage]) {
        let mut own: Vec<_> = real.iter().zip(std::mem::take(&mut self[id].stages)).collect();
        for stage in all {
            let attached = match own.iter().position(|(each, _)| each.interface().stage == stage.interface().stage) {
                Some(index) => own.remove(index).1,
                None => {
                    let shader = Shader { name: shader_name(stage), words: Some(stage.words().to_vec()) };
                    Attached { shader: self.add_shader(shader), selection: stage.selection().clone() }
                }
            };
            self[id].stages.push(attached);
        }
    }
}

fn shader_name(stage: &Stage) -> String {
    format!("{}_shader", stage_name(stage.interface().stage))
}
