//! A run as an AmberScript test, the form in which the Vulkan conformance suite takes one.

mod expect;
mod requirements;
mod resources;
mod stages;

use std::collections::BTreeSet;

use pipeline::{Allowed, Inputs, Outputs, Stage, Stages};

use super::execute::check_runnable;
use super::{Result, least_minor_version, unsupported};
use crate::protocol::Failure;
use expect::Output;

/// A run that is to be repeated.
#[derive(Clone, Copy)]
pub struct Expectation<'a> {
    pub inputs: &'a Inputs,
    pub allowed: &'a Outputs<Allowed>,
    /// What a driver gave instead.
    pub wrong: Option<&'a Outputs>,
}

/// Without an expectation, or for a shader that the runner only builds, the script builds the pipeline and checks
/// nothing. Whatever Amber cannot express is listed in a comment at the top.
pub fn amber_script(title: &str, words: &[u32], expectation: Option<Expectation>) -> String {
    let mut script = Script::default();
    if let Err(failure) = script.write(words, expectation) {
        let why = match failure {
            Failure::Unsupported(why) | Failure::Runner(why) => why,
            other => format!("{other:?}"),
        };
        script = Script { gaps: [format!("any of it, because of {why}")].into(), ..Script::default() };
    }
    let comment = |text: &str| format!("# {}", text.replace(char::is_control, " "));
    let mut head = vec!["#!amber".into(), comment(title)];
    if script.minor_version > 1 {
        head.push(format!("# Run it with `amber -v 1.{}`: Amber's default is Vulkan 1.1.", script.minor_version));
    }
    if !script.gaps.is_empty() {
        head.push("#\n# INCOMPLETE. This script does not express:".into());
        head.extend(script.gaps.iter().map(|gap| comment(&format!("  - {gap}"))));
    }
    let Script { requirements, shaders, data, pipeline, commands, .. } = script;
    let sections = [head, requirements.into_iter().collect(), shaders, data, pipeline, commands];
    let sections = sections.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n") + "\n");
    sections.collect::<Vec<_>>().join("\n")
}

/// The lines of each section.
#[derive(Default)]
struct Script {
    /// Of Vulkan 1.
    minor_version: u32,
    gaps: BTreeSet<String>,
    requirements: BTreeSet<String>,
    shaders: Vec<String>,
    data: Vec<String>,
    pipeline: Vec<String>,
    commands: Vec<String>,
    outputs: Vec<Output>,
}

impl Script {
    fn write(&mut self, words: &[u32], expectation: Option<Expectation>) -> Result<()> {
        let stage = Stage::new(words)?;
        let interface = stage.interface();
        let expectation = expectation.filter(|_| check_runnable(interface).is_ok());
        let inputs = match expectation {
            Some(expectation) => expectation.inputs.clone(),
            None => Inputs::made_up(interface, 0, &[]).or_else(unsupported)?,
        };
        let stages = Stages::around(&stage, expectation.map(|expectation| expectation.inputs))?;
        let versions = stages.all().iter().map(|stage| least_minor_version(stage.interface().version));
        self.minor_version = versions.max().unwrap_or(1);
        self.set_up(&stages, &inputs, expectation.is_some())?;
        let is_bound = self.bind(interface, &inputs);
        self.pipeline.push("END".into());
        if !is_bound {
            // It would be invalid, and Amber itself crashes on it.
            self.commands.clear();
            self.gaps
                .insert("a RUN, which needs every resource; so as it stands, this builds and checks nothing".into());
        } else if let Some(expectation) = expectation {
            self.expect(expectation);
        }
        Ok(())
    }
}
