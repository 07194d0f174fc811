//! From a plan to a scene and its expectations.

mod draws;
mod pipelines;
mod resources;
mod stages;

use std::sync::Arc;

use pipeline::Scene;
use pipeline::interface::Encoding;
use pipeline::scene::{Command, MAX_COMMANDS, PipelineId, ResourceId, Shader};

use super::ScriptShader;
use super::expect::{Check, Expectation, View};
use super::layout::Layout;
use super::plan::{BufferId, ClearValues, Declared, DeclaredId, Fault, Kind, Plan, Step, limit};
use pipelines::{Built, PipelineKey, stages_of};
use resources::Form;

enum Stop {
    Beyond(String),
    Malformed(String),
}

impl From<String> for Stop {
    fn from(cause: String) -> Stop {
        Stop::Malformed(cause)
    }
}

type Lowered<T = ()> = Result<T, Stop>;

fn beyond<T>(what: impl Into<String>) -> Lowered<T> {
    Err(Stop::Beyond(what.into()))
}

/// A script that is beyond us still gives its pipelines, so that a hunt can have them compiled.
pub(super) fn lower(plan: &mut Plan, shaders: &[ScriptShader]) -> Result<(Scene, Vec<Expectation>), Fault> {
    let shader =
        |each: &ScriptShader| Shader { name: each.name.clone(), words: Some(each.words.clone().unwrap_or_default()) };
    let empty = Scene { shaders: shaders.iter().map(shader).collect(), ..Scene::default() };
    if plan.beyond.is_none() {
        let mut lowering = Lowering {
            plan: &mut *plan,
            scene: empty.clone(),
            line: 1,
            forms: Vec::new(),
            resources: Vec::new(),
            changeable: Vec::new(),
            made: Vec::new(),
            built: Vec::new(),
            expectations: Vec::new(),
            watchers: Vec::new(),
            from_shaders: Vec::new(),
            words: 0,
        };
        let (ended, line) = (lowering.steps(), lowering.line);
        match ended {
            Ok(()) if lowering.scene.pipelines.is_empty() => {}
            Ok(()) => return Ok((lowering.scene, lowering.expectations)),
            Err(Stop::Malformed(cause)) => return Err(Fault { line, cause }),
            Err(Stop::Beyond(what)) => plan.lacks(line, what),
        }
    }
    let can_be_built = |declared: &&Declared| {
        let has_words = declared.stages.values().all(|stage| shaders[stage.shader.0].words.is_ok());
        declared.kind != Kind::RayTracing && !declared.stages.is_empty() && has_words
    };
    let mut pipelines: Vec<_> = plan.pipelines.iter().filter(can_be_built).map(stages_of).collect();
    pipelines.dedup_by(|a, b| a.stages == b.stages);
    Ok((Scene { pipelines, ..empty }, Vec::new()))
}

struct Lowering<'a> {
    plan: &'a mut Plan,
    scene: Scene,
    /// Of what is being lowered.
    line: usize,
    /// These three are by buffer.
    forms: Vec<Option<Form>>,
    resources: Vec<Option<ResourceId>>,
    changeable: Vec<bool>,
    /// Vertices and indices that draws have needed.
    made: Vec<(draws::Made, ResourceId)>,
    /// For each of the scene's pipelines.
    built: Vec<Built>,
    expectations: Vec<Expectation>,
    /// By resource, the expectations that look at it as it now is.
    watchers: Vec<Vec<usize>>,
    /// By resource, whether it may now hold something that a shader wrote.
    from_shaders: Vec<bool>,
    words: u64,
}

impl Lowering<'_> {
    fn steps(&mut self) -> Lowered {
        let steps = std::mem::take(&mut self.plan.steps);
        self.settle_buffers(&steps)?;
        self.find_changeable(&steps);
        for (line, step) in steps {
            self.line = line;
            match step {
                Step::Dispatch { groups, .. } if groups.contains(&0) => {}
                Step::Dispatch { pipeline, groups } => {
                    let pipeline = self.pipeline(PipelineKey { declared: pipeline, topology: None, corners: None })?;
                    self.command(Command::Dispatch { pipeline, groups })?;
                }
                Step::Draw { pipeline, topology, vertices } => self.draw(pipeline, topology, vertices)?,
                Step::Clear { pipeline, values } => self.clear(pipeline, values)?,
                Step::Copy { from, to } => {
                    let (from, to) = (self.resource(from)?, self.resource(to)?);
                    self.command(Command::Copy { from, to })?;
                }
                Step::Write { buffer, offset, bytes } => {
                    let resource = self.resource(buffer)?;
                    self.command(Command::Write { resource, offset: offset as u32, bytes })?;
                }
                Step::Expect { buffers, layout, check } => self.expect(&buffers, &layout, check)?,
            }
        }
        if let Err(error) = self.scene.check() {
            return beyond(error.to_string());
        }
        (0..self.scene.pipelines.len()).try_for_each(|index| self.check_runnable(PipelineId(index)))
    }

    /// Adds a command, after a copy of whatever it would change under an expectation.
    fn command(&mut self, command: Command) -> Lowered {
        let written = match command {
            Command::Clear { resource, .. } | Command::Write { resource, .. } | Command::Copy { to: resource, .. } => {
                vec![resource]
            }
            _ => command.pipeline().map(|id| self.built[id.0].written.clone()).unwrap_or_default(),
        };
        self.plan.spend(written.len())?;
        let is_from_shader = match command {
            Command::Copy { from, .. } => self.from_shaders[from.0],
            Command::Write { resource, .. } => self.from_shaders[resource.0],
            _ => command.pipeline().is_some(),
        };
        for from in written {
            self.from_shaders[from.0] = is_from_shader;
            let watchers = std::mem::take(&mut self.watchers[from.0]);
            let Some(&first) = watchers.first() else { continue };
            let to = self.snapshot(from, self.expectations[first].line)?;
            self.scene.commands.push(Command::Copy { from, to });
            for index in watchers {
                let views = self.expectations[index].views.iter_mut();
                views.filter(|view| view.resource == from).for_each(|view| view.resource = to);
            }
        }
        self.scene.commands.push(command);
        Ok(limit(self.scene.commands.len(), MAX_COMMANDS, "commands")?)
    }

    fn clear(&mut self, pipeline: DeclaredId, ClearValues { colour, depth }: ClearValues) -> Lowered {
        let declared = &self.plan[pipeline];
        let colours = declared.colours.values().map(|&buffer| (buffer, colour));
        let targets: Vec<_> = colours.chain(declared.depth.map(|buffer| (buffer, [depth; 4]))).collect();
        for (buffer, values) in targets {
            let resource = self.resource(buffer)?;
            let Some(format) = self.scene[resource].texels.map(|texels| texels.format) else { continue };
            let mut texel = [0; 4];
            for (channel, value) in (0..format.channels).zip(values) {
                // Amber passes floats whatever the format, so an integer gets their bits.
                let is_integer = matches!(format.encoding, Encoding::Signed | Encoding::Unsigned);
                let is_depth = format.encoding == Encoding::Depth;
                if (is_integer && format.bits < 32 && value != 0.0) || (is_depth && !(0.0..=1.0).contains(&value)) {
                    return beyond(format!("clearing {format} to {value}"));
                }
                if format.bits > 32 {
                    return beyond(format!("a target of {format}"));
                }
                texel[channel as usize] = format.channel(channel).encode(value.to_bits());
            }
            self.command(Command::Clear { resource, texel })?;
        }
        Ok(())
    }

    fn expect(&mut self, buffers: &[BufferId], layout: &Arc<Layout>, check: Check) -> Lowered {
        let mut views = Vec::new();
        for &id in buffers {
            let resource = self.resource(id)?;
            let buffer = &self.plan[id];
            if buffer.has_stencil {
                return beyond("an expectation on a buffer with a stencil");
            }
            if buffers.len() > 1 && buffer.layout != *layout {
                return Err("the two buffers differ in type".to_owned().into());
            }
            let ([width, height, _], name) =
                (buffer.extent.map_or([1; 3], |(_, size)| size), buffer.name.as_str().into());
            views.push(View { name, resource, layout: layout.clone(), bytes: buffer.bytes.len(), width, height });
            self.watchers[resource.0].push(self.expectations.len());
        }
        if matches!(check, Check::Pixels { .. }) && layout.format.is_none_or(|it| it.encoding == Encoding::Depth) {
            return beyond("a probe of colours in a buffer that has none");
        }
        self.plan.spend(16 + check.fit(&views)?)?;
        let is_with_itself = matches!(buffers, [first, second] if first == second);
        let sees_shader = !is_with_itself && views.iter().any(|view| self.from_shaders[view.resource.0]);
        self.expectations.push(Expectation { line: self.line, sees_shader, views, check });
        Ok(())
    }
}
