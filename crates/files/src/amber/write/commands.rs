//! A script's commands.
//!
//! Amber clears only all the targets of a pipeline, and to one colour. So a clear waits for the next use of its
//! resource. If that is not a draw that suits it, an image with its texel is copied instead.

use pipeline::interface::Encoding;
use pipeline::is_ray;
use pipeline::scene::{Command, Draw, Graphics, PipelineId, Resource, ResourceId, Topology};
use spirv::{BuiltIn, ExecutionModel};

use super::Writer;
use crate::amber::names::{PATCHES, TOPOLOGIES, name};
use crate::amber::number::Number;

const RUNS_NOTHING: &str = "# This builds the pipeline, and runs no invocation of the shader.";

impl Writer<'_> {
    pub(super) fn commands(&mut self) {
        self.start_targets();
        for command in &self.scene.commands {
            match *command {
                Command::Dispatch { pipeline, groups: [x, y, z] } => {
                    self.flush_bound(pipeline);
                    let name = self.pipeline(pipeline, None);
                    self.text.commands.push(format!("RUN {name} {x} {y} {z}"));
                }
                Command::Draw(draw) => self.draw(draw),
                Command::Clear { resource, texel } => {
                    let channels = self.scene[resource].texels.map_or(1, |texels| texels.format.channels);
                    self.clears.insert(resource, texel[..channels as usize].to_vec());
                }
                Command::Copy { from, to } => {
                    self.flush(from);
                    self.clears.remove(&to);
                    if let Some((from, to)) = self.needed(from).zip(self.needed(to)) {
                        self.text.commands.push(format!("COPY {from} TO {to}"));
                    }
                }
                Command::Write { .. } => self.cannot_run("a write to part of a buffer between commands"),
            }
        }
        Vec::from_iter(self.clears.keys().copied()).into_iter().for_each(|id| self.flush(id));
    }

    /// Gives each pipeline a command that does as little work as Amber allows. `has_no_area` says that its first three
    /// vertices are known to make such a triangle.
    pub(super) fn build(&mut self, has_no_area: bool) {
        self.start_targets();
        for pipeline in (0..self.scene.pipelines.len()).map(PipelineId) {
            if self.scene[pipeline].graphics.is_some() {
                let notes = match has_no_area {
                    true => RUNS_NOTHING,
                    false => {
                        "# Amber builds the pipeline at a draw, and takes no fewer vertices than one.\n\
                         # A driver may run the shader for it, on data that is made up."
                    }
                };
                self.text.commands.push(notes.into());
                let count = if has_no_area { 3 } else { 1 };
                self.draw(Draw { pipeline, first: 0, count, first_instance: 0, instances: 1, indices: None });
            } else {
                let table =
                    if is_ray(self.stages[pipeline.0][0].interface().stage) { " RAYGEN generation" } else { "" };
                let name = self.pipeline(pipeline, None);
                self.text.commands.extend([RUNS_NOTHING.into(), format!("RUN {name}{table} 0 0 0")]);
            }
        }
    }

    /// A target that is the same throughout starts with a clear.
    fn start_targets(&mut self) {
        for id in self.scene.pipelines.iter().flat_map(|pipeline| &pipeline.graphics).flat_map(Graphics::targets) {
            let Resource { words, texels, .. } = &self.scene[id];
            if texels.is_some_and(|texels| words.len() == texels.format.channels as usize) {
                self.clears.insert(id, words.clone());
            }
        }
    }

    fn flush(&mut self, id: ResourceId) {
        let is_new = !self.resources.contains_key(&id);
        let Some(texel) = self.clears.get(&id).cloned() else { return };
        let name = self.needed(id);
        self.clears.remove(&id);
        if is_new && texel.iter().all(|&word| word == 0) {
            return;
        }
        match self.declare(&Resource { name: "cleared".into(), words: texel, ..self.scene[id].clone() }) {
            Ok(cleared) => self.text.commands.extend(name.map(|name| format!("COPY {cleared} TO {name}"))),
            Err(what) => self.cannot_run(what),
        }
    }

    fn flush_bound(&mut self, pipeline: PipelineId) {
        self.scene[pipeline].bindings.iter().filter_map(|binding| binding.resource).for_each(|id| self.flush(id));
    }

    /// The arguments of `CLEAR_COLOR` and `CLEAR_DEPTH` that do the clears of all its targets, if there are any.
    fn clear_values(&self, graphics: &Graphics) -> Option<([u8; 4], Option<f32>)> {
        let texel = |id: ResourceId| self.scene[id].texels.map(|texels| texels.format).zip(self.clears.get(&id));
        let mut colour = [None; 4];
        for target in &graphics.colours {
            let (format, texel) = texel(target.resource)?;
            for (channel, &stored) in (0..).zip(texel) {
                let is_integer = matches!(format.encoding, Encoding::Signed | Encoding::Unsigned);
                let gives =
                    |level: &u8| format.channel(channel).encode((f32::from(*level) / 255.0).to_bits()) == stored;
                let level = if is_integer { (stored == 0).then_some(0) } else { (0..=255).find(gives) }?;
                (*colour[channel as usize].get_or_insert(level) == level).then_some(())?;
            }
        }
        let depth = match graphics.depth {
            Some(depth) => texel(depth.resource).map(|(format, texel)| Some(format.channel(0).decode(texel[0])))?,
            None => None,
        };
        Some((colour.map(Option::unwrap_or_default), depth.map(f32::from_bits)))
    }

    fn draw(&mut self, draw @ Draw { pipeline, count, first_instance, instances, .. }: Draw) {
        let Some(graphics) = &self.scene[pipeline].graphics else { return };
        self.flush_bound(pipeline);
        let clear_values = self.clear_values(graphics).filter(|_| graphics.targets().next().is_some());
        if clear_values.is_none() {
            graphics.targets().for_each(|id| self.flush(id));
        }
        let indices = self.indices(draw, graphics);
        let start = if indices.is_some() { "INDEXED START_IDX 0".into() } else { format!("START_IDX {}", draw.first) };
        let pipeline = self.pipeline(pipeline, indices);
        if let Some(([red, green, blue, alpha], depth)) = clear_values {
            graphics.targets().for_each(|id| _ = self.clears.remove(&id));
            self.text.commands.push(format!("CLEAR_COLOR {pipeline} {red} {green} {blue} {alpha}"));
            self.text.commands.extend(depth.map(|it| format!("CLEAR_DEPTH {pipeline} {}", Number::Float(it.into()))));
            self.text.commands.push(format!("CLEAR {pipeline}"));
        }
        let topology = if let Topology::PatchList(_) = graphics.topology { PATCHES } else { graphics.topology };
        let topology = name(&TOPOLOGIES, topology).unwrap_or_default();
        let mut line = format!("RUN {pipeline} DRAW_ARRAY AS {topology} {start} COUNT {count}");
        if (first_instance, instances) != (0, 1) {
            line += &format!(" START_INSTANCE {first_instance} INSTANCE_COUNT {instances}");
        }
        self.text.commands.push(line);
    }

    /// Amber starts at the first index, and its front face is the anticlockwise one. Other indices make up for both.
    fn indices(&mut self, Draw { pipeline, first, count, indices, .. }: Draw, graphics: &Graphics) -> Option<String> {
        let interfaces = || self.stages[pipeline.0].iter().map(|stage| stage.interface());
        let is_plain = interfaces().all(|it| matches!(it.stage, ExecutionModel::Vertex | ExecutionModel::Fragment));
        let shows_face = interfaces().any(|it| it.built_in_inputs.contains(&BuiltIn::FrontFacing));
        let turns = graphics.clockwise && count >= 3 && graphics.topology == Topology::TriangleList && is_plain;
        if graphics.clockwise && shows_face && !turns && !self.scene.commands.is_empty() {
            self.cannot_run("a clockwise front face");
        }
        let mut words = match indices {
            None if !turns => return None,
            None => Vec::from_iter(first..first.saturating_add(count)),
            Some(id) if first == 0 && !turns => return self.needed(id),
            Some(id) => {
                if self.scene.outputs().any(|output| output == id) {
                    self.cannot_run("a draw from part of the indices that a command writes");
                }
                self.scene[id].words.iter().copied().skip(first as usize).take(count as usize).collect()
            }
        };
        words.chunks_exact_mut(3).filter(|_| turns).for_each(|triangle| triangle.swap(1, 2));
        Some(self.words("indices", words))
    }
}
