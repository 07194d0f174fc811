//! A run as an AmberScript test, the form in which the Vulkan conformance suite takes one.

mod expect;
mod requirements;
mod resources;

use std::collections::BTreeSet;

use pipeline::interface::Format;
use pipeline::{Allowed, Inputs, Interface, Outputs, Place, Stage};
use spirv::ExecutionModel;

use super::{Result, unsupported, vertex};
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

/// Without an expectation the script builds the pipeline, and runs no invocation. Whatever Amber cannot express is
/// listed in a comment at the top.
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
        let inputs = match expectation {
            Some(expectation) => expectation.inputs.clone(),
            None => Inputs::made_up(interface, 0, &[]).or_else(unsupported)?,
        };
        let is_run = expectation.is_some();
        match interface.stage {
            ExecutionModel::GLCompute => {
                let [x, y, z] = if is_run { inputs.dispatch.unwrap_or([1; 3]) } else { [0; 3] };
                self.pipeline.push("PIPELINE compute pipeline".into());
                self.attach("compute", words, interface)?;
                self.commands.push(format!("RUN pipeline {x} {y} {z}"));
            }
            ExecutionModel::Fragment => self.draw(&stage, &inputs, is_run)?,
            stage => return unsupported(format!("the {stage:?} stage")),
        }
        self.bind(interface, &inputs);
        self.pipeline.push("END".into());
        match expectation {
            Some(expectation) => self.expect(expectation),
            None => self.commands.insert(0, "# This builds the pipeline, and runs no invocation of the shader.".into()),
        }
        Ok(())
    }

    fn attach(&mut self, stage: &str, words: &[u32], interface: &Interface) -> Result<()> {
        self.require(interface, words);
        // Amber ends a shader at these three letters, even inside a string.
        let harmless = |text: &str| text.replace("END", "End");
        let assembly = harmless(&ir::text::disassemble(words).or_else(unsupported)?);
        let (version, entry) = (interface.version, harmless(&interface.entry_name));
        self.shaders.push(format!("SHADER {stage} {stage}_shader SPIRV-ASM TARGET_ENV spv{version}\n{assembly}END"));
        let is_name = entry.starts_with(|first: char| !first.is_ascii_digit())
            && entry.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if !is_name {
            self.gaps.insert(format!("the name of the entry point, {entry:?}"));
        }
        let entry = if is_name && entry != "main" { format!(" ENTRY_POINT {entry}") } else { String::new() };
        self.pipeline.push(format!("  ATTACH {stage}_shader{entry}"));
        Ok(())
    }

    fn draw(&mut self, stage: &Stage, inputs: &Inputs, is_run: bool) -> Result<()> {
        let (words, interface) = (stage.words(), stage.interface());
        let size @ [width, height] = inputs.framebuffer.unwrap_or([1; 2]);
        let vertex = vertex::shader(stage, Some(inputs), size)?;
        self.pipeline.push("PIPELINE graphics pipeline".into());
        self.attach("vertex", &vertex, Stage::new(&vertex)?.interface())?;
        self.attach("fragment", words, interface)?;
        // Amber's front face is the anticlockwise one.
        let corners = if is_run { "0 2 1" } else { "0 0 0" };
        self.data.extend([
            "# The vertex shader goes by the vertex's index alone.".into(),
            "BUFFER vertices DATA_TYPE float SIZE 3 FILL 0.0".into(),
            format!("BUFFER indices DATA_TYPE uint32 DATA {corners} END"),
        ]);
        self.pipeline.extend(["  VERTEX_DATA vertices LOCATION 0".into(), "  INDEX_DATA indices".into()]);
        self.pipeline.push(format!("  FRAMEBUFFER_SIZE {width} {height}"));

        // Amber allows no gap between locations, and has no write mask.
        let targets = interface.colour_targets();
        for location in targets.last().into_iter().flat_map(|last| 0..=last.location) {
            let target = targets.iter().find(|target| target.location == location);
            let (place, format) = match target {
                Some(target) if !target.is_pixels() => (Place::Target(location), Format::wide(target.number)),
                _ => (Place::Pixels, Format::RGBA8),
            };
            let name = if location == 0 { "framebuffer".into() } else { format!("target_{location}") };
            self.data.push(format!("BUFFER {name} FORMAT {}", resources::format_name(format)));
            self.pipeline.push(format!("  BIND BUFFER {name} AS color LOCATION {location}"));
            self.outputs.extend(target.map(|target| Output { name, place, format, written: target.components }));
        }
        self.commands.push("CLEAR_COLOR pipeline 0 0 0 0".into());
        if interface.replaces_depth() {
            self.data.push("BUFFER depth FORMAT D32_SFLOAT".into());
            self.pipeline.push("  BIND BUFFER depth AS depth_stencil".into());
            self.pipeline.push("  DEPTH\n    TEST on\n    WRITE on\n    COMPARE_OP always\n  END".into());
            self.commands.push("CLEAR_DEPTH pipeline 0.0".into());
            self.outputs.push(Output::whole("depth", Place::Depth, Format::DEPTH));
        }
        self.commands.push("CLEAR pipeline".into());
        self.commands.push("RUN pipeline DRAW_ARRAY AS TRIANGLE_LIST INDEXED START_IDX 0 COUNT 3".into());
        Ok(())
    }
}
