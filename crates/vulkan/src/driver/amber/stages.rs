//! A script's shaders, its pipeline, and the command that builds and runs that.

use pipeline::interface::Format;
use pipeline::{Inputs, Interface, Number, Place, Primitive, Stage, Stages};
use spirv::ExecutionModel;

use super::expect::Output;
use super::{Script, resources};
use crate::driver::pipelines::{Attribute, attributes};
use crate::driver::{Result, unsupported};

const RUNS_NOTHING: &str = "# This builds the pipeline, and runs no invocation of the shader.";

impl Script {
    /// Unless it `is_run`, the command does as little work as Amber allows.
    pub(super) fn set_up(&mut self, stages: &Stages, inputs: &Inputs, is_run: bool) -> Result<()> {
        let names = stages.all().iter().map(|stage| self.declare_shader(stage)).collect::<Result<Vec<_>>>()?;
        let attached =
            names.iter().zip(stages.all()).map(|(name, stage)| match entry_point(stage.interface()).as_deref() {
                Some("main") | None => format!("  ATTACH {name}"),
                Some(entry) => format!("  ATTACH {name} ENTRY_POINT {entry}"),
            });
        let (first, last) = (stages.all()[0].interface(), stages.all()[names.len() - 1].interface());
        let is_ray = first.stage == ExecutionModel::RayGenerationKHR;
        let subject = stages.subject().interface();
        if entry_point(subject).is_none_or(|entry| is_ray && entry != "main") {
            self.gaps.insert(format!("the name of the entry point, {:?}", subject.entry_name));
        }
        let Some(primitive) = stages.primitive else {
            self.commands.extend((!is_run).then(|| RUNS_NOTHING.into()));
            if is_ray {
                self.trace(&names);
            } else {
                let [x, y, z] = if is_run { inputs.dispatch.unwrap_or([1; 3]) } else { [0; 3] };
                self.pipeline.extend(["PIPELINE compute pipeline".into()].into_iter().chain(attached));
                self.commands.push(format!("RUN pipeline {x} {y} {z}"));
            }
            return Ok(());
        };
        self.pipeline.extend(["PIPELINE graphics pipeline".into()].into_iter().chain(attached));
        self.feed_vertices(first);
        let draw = self.draw(primitive, subject.stage == ExecutionModel::Fragment, is_run);
        self.add_targets(last, inputs.framebuffer.unwrap_or([1; 2]));
        self.commands.push(draw);
        Ok(())
    }

    /// Gives its name in the script.
    fn declare_shader(&mut self, stage: &Stage) -> Result<String> {
        use ExecutionModel::*;
        let kind = match stage.interface().stage {
            GLCompute => "compute",
            Vertex => "vertex",
            TessellationControl => "tessellation_control",
            TessellationEvaluation => "tessellation_evaluation",
            Geometry => "geometry",
            Fragment => "fragment",
            RayGenerationKHR => "ray_generation",
            IntersectionKHR => "intersection",
            AnyHitKHR => "any_hit",
            ClosestHitKHR => "closest_hit",
            MissKHR => "miss",
            CallableKHR => "callable",
            _ => return unsupported("task and mesh shaders"),
        };
        self.require(stage);
        let assembly = harmless(&ir::text::disassemble(stage.words()).or_else(unsupported)?);
        let version = stage.interface().version;
        self.shaders.push(format!("SHADER {kind} {kind}_shader SPIRV-ASM TARGET_ENV spv{version}\n{assembly}END"));
        Ok(format!("{kind}_shader"))
    }

    fn trace(&mut self, names: &[String]) {
        // Amber finds its tables by their addresses.
        self.meet(&feature!(bufferDeviceAddress).into());
        self.pipeline.push("PIPELINE raytracing pipeline".into());
        self.pipeline
            .extend(names.iter().enumerate().map(|(index, name)| format!("  SHADER_GROUP group_{index} {name}")));
        self.pipeline.push("  SHADER_BINDING_TABLE generation\n    group_0\n  END".into());
        self.commands.push("RUN pipeline RAYGEN generation 0 0 0".into());
    }

    fn feed_vertices(&mut self, vertex: &Interface) {
        let attributes = attributes(vertex);
        if attributes.is_empty() {
            self.data.push("# The vertex shader goes by the vertex's index alone.".into());
            self.data.push("BUFFER vertices DATA_TYPE float SIZE 3 FILL 0.0".into());
            self.pipeline.push("  VERTEX_DATA vertices LOCATION 0".into());
        }
        for Attribute { location, number, wide_components } in attributes {
            let (narrow, wide, zero) = match number {
                Number::Float => ("float", "double", "0.0"),
                Number::Signed => ("int32", "int64", "0"),
                _ => ("uint32", "uint64", "0"),
            };
            let ty = match wide_components {
                None => format!("vec4<{narrow}>"),
                Some(1) => wide.into(),
                Some(count) => format!("vec{count}<{wide}>"),
            };
            self.data.push(format!("BUFFER attribute_{location} DATA_TYPE {ty} SIZE 3 FILL {zero}"));
            self.pipeline.push(format!("  VERTEX_DATA attribute_{location} LOCATION {location}"));
        }
    }

    /// Gives the command.
    fn draw(&mut self, primitive: Primitive, is_for_fragments: bool, is_run: bool) -> String {
        if is_for_fragments {
            // Amber's front face is the anticlockwise one.
            self.data.push("BUFFER indices DATA_TYPE uint32 DATA 0 2 1 END".into());
            self.pipeline.push("  INDEX_DATA indices".into());
            self.commands.extend((!is_run).then(|| RUNS_NOTHING.into()));
            return "RUN pipeline DRAW_ARRAY AS TRIANGLE_LIST INDEXED START_IDX 0 COUNT 3".into();
        }
        let topology = match primitive {
            Primitive::Point => "POINT_LIST",
            Primitive::Line => "LINE_LIST",
            Primitive::LineWithAdjacency => "LINE_LIST_WITH_ADJACENCY",
            Primitive::Triangle => "TRIANGLE_LIST",
            Primitive::TriangleWithAdjacency => "TRIANGLE_LIST_WITH_ADJACENCY",
            Primitive::Patch(points) => {
                self.pipeline.push(format!("  PATCH_CONTROL_POINTS {points}"));
                "PATCH_LIST"
            }
        };
        self.commands.push("# Amber builds the pipeline at a draw, and takes no fewer vertices than one.".into());
        self.commands.push("# A driver may run the shader for it, on data that is made up.".into());
        format!("RUN pipeline DRAW_ARRAY AS {topology} START_IDX 0 COUNT 1")
    }

    fn add_targets(&mut self, interface: &Interface, [width, height]: [u32; 2]) {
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
    }
}

/// Amber ends a shader at these three letters, even inside a string.
fn harmless(text: &str) -> String {
    text.replace("END", "End")
}

/// Its name, if a script can hold that.
fn entry_point(interface: &Interface) -> Option<String> {
    let name = harmless(&interface.entry_name);
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    is_name.then_some(name)
}
