//! A scene as an AmberScript test, the form in which the Vulkan conformance suite takes one.
//!
//! The script has the scene's stages, specialisation, subgroup request and commands, and checks every word that is
//! known. It never passes for more than it is: what Amber cannot express is listed at its top, and if a resource is
//! among that, it has no `RUN`. A vertex shader by itself is followed by the geometry stage that stores its outputs, so
//! Amber runs that script and we do not.

mod building;
mod commands;
mod expect;
mod pipelines;
mod resources;

use std::collections::{BTreeMap, BTreeSet};

use ir::Version;
use pipeline::scene::{PipelineId, ResourceId};
use pipeline::{Allowed, Inputs, Outputs, Scene, Stage, StageError, TestCase};

/// A case that is to be written as a script.
#[derive(Clone, Copy)]
pub struct Export<'a> {
    pub title: &'a str,
    /// The module under test.
    pub words: &'a [u32],
    pub inputs: &'a Inputs,
    /// Without it, the script builds the pipelines and checks nothing.
    pub expected: Option<Expected<'a>>,
    /// The lines that ask for what a stage needs of a device. An error is a need that Amber has no word for.
    pub requirements: fn(&Stage) -> Vec<Result<String, String>>,
}

#[derive(Clone, Copy)]
pub struct Expected<'a> {
    pub allowed: &'a Outputs<Allowed>,
    /// What a driver gave instead.
    pub wrong: Option<&'a Outputs>,
}

/// The error is what Amber cannot express.
type Expressed<T = ()> = Result<T, String>;

fn reason(error: StageError) -> String {
    let (StageError::Unsupported(why) | StageError::Invalid(why)) = error;
    why
}

impl Export<'_> {
    /// Whatever Amber cannot express is listed in a comment at the top.
    pub fn script(&self) -> String {
        let text = self
            .text()
            .unwrap_or_else(|why| Text { gaps: [format!("any of it, because of {why}")].into(), ..Text::default() });
        let comment = |text: &str| format!("# {}", text.replace(char::is_control, " "));
        let mut head = vec!["#!amber".into(), comment(self.title)];
        if let Some(version) = text.version.filter(|&version| version > Version::V1_3) {
            let minor = if version > Version::V1_5 { 3 } else { 2 };
            head.push(format!("# Run it with `amber -v 1.{minor}`: Amber's default is Vulkan 1.1."));
        }
        if !text.gaps.is_empty() {
            head.push("#\n# INCOMPLETE. This script does not express:".into());
            head.extend(text.gaps.iter().map(|gap| comment(&format!("  - {gap}"))));
        }
        let Text { requirements, shaders, data, pipelines, commands, .. } = text;
        let sections = [head, requirements.into_iter().collect(), shaders, data, pipelines, commands];
        let sections = sections.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n") + "\n");
        sections.collect::<Vec<_>>().join("\n")
    }

    fn text(&self) -> Expressed<Text> {
        let subject = Stage::with(self.words, self.inputs.selection()).map_err(reason)?;
        let mut gaps = BTreeSet::new();
        if let Some(Expected { allowed, wrong }) = self.expected {
            let inputs = self.inputs.clone().completed(subject.interface(), 0, &[]);
            let case = inputs.and_then(|inputs| TestCase::new(subject.clone(), inputs)).map_err(|it| it.to_string());
            match case.and_then(|case| case.scene().map_err(reason)) {
                Ok(lowered) => {
                    let mut writer = Writer::new(&lowered.scene, &subject, self)?;
                    writer.commands();
                    // A word that no place of the case has is left unchecked, whatever stands for it.
                    let wrong = wrong.map(|wrong| lowered.to_scene(wrong, 0));
                    writer.expect(&lowered.to_scene(allowed, Allowed::Unknown), wrong.as_ref());
                    return Ok(writer.finish());
                }
                Err(why) => _ = gaps.insert(format!("the run, because of {why}")),
            }
        }
        let scene = building::scene(&subject, self.inputs)?;
        let mut writer = Writer::new(&scene, &subject, self)?;
        writer.build(self.inputs.scene.is_none() && subject.interface().stage == spirv::ExecutionModel::Fragment);
        writer.text.gaps.extend(gaps);
        Ok(writer.finish())
    }
}

/// The lines of each section.
#[derive(Default)]
struct Text {
    /// The newest of its shaders.
    version: Option<Version>,
    gaps: BTreeSet<String>,
    requirements: BTreeSet<String>,
    shaders: Vec<String>,
    data: Vec<String>,
    pipelines: Vec<String>,
    commands: Vec<String>,
}

struct Writer<'a> {
    scene: &'a Scene,
    /// Those of each pipeline.
    stages: Vec<Vec<Stage>>,
    text: Text,
    /// Whether its commands would be valid, and do what the scene's do.
    can_run: bool,
    names: BTreeSet<String>,
    /// The name of each that has been declared.
    resources: BTreeMap<ResourceId, String>,
    /// The texel of each clear that has not been written yet.
    clears: BTreeMap<ResourceId, Vec<u32>>,
    /// A pipeline is declared for each buffer of indices that it is used with.
    pipelines: BTreeMap<(PipelineId, Option<String>), String>,
    shaders: Vec<Option<String>>,
}

impl<'a> Writer<'a> {
    fn new(scene: &'a Scene, subject: &Stage, export: &Export) -> Expressed<Writer<'a>> {
        let stages = (0..scene.pipelines.len()).map(|index| scene.stages(PipelineId(index), subject).map_err(reason));
        let mut writer = Writer {
            scene,
            stages: stages.collect::<Expressed<_>>()?,
            text: Text::default(),
            can_run: true,
            names: BTreeSet::new(),
            resources: BTreeMap::new(),
            clears: BTreeMap::new(),
            pipelines: BTreeMap::new(),
            shaders: vec![None; scene.shaders.len()],
        };
        writer.declare_shaders(export.requirements)?;
        Ok(writer)
    }

    /// Notes something without which no command may be given.
    fn cannot_run(&mut self, gap: impl Into<String>) {
        self.text.gaps.insert(gap.into());
        self.can_run = false;
    }

    /// A name like `wish` that a script can hold, and that nothing else has.
    fn name(&mut self, wish: &str) -> String {
        let plain: String =
            wish.chars().take(100).map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }).collect();
        // Keywords are in capitals, and `nan` is a number.
        let is_name = plain.starts_with(|it: char| it.is_ascii_lowercase()) && !plain.eq_ignore_ascii_case("nan");
        let plain = if is_name { plain } else { format!("the_{plain}") };
        let numbered = (2..).map(|number| format!("{plain}_{number}"));
        let mut names = [plain.clone()].into_iter().chain(numbered);
        names.find(|name| self.names.insert(name.clone())).unwrap_or_default()
    }

    fn finish(mut self) -> Text {
        if !self.can_run {
            // It would be invalid, and Amber itself crashes on it.
            self.text.commands.clear();
            let gap = "a RUN, which needs every resource; so as it stands, this builds and checks nothing";
            self.text.gaps.insert(gap.into());
        }
        self.text
    }
}
