//! The `[test]` section.

use pipeline::scene::Topology;

use super::{Parser, TARGET};
use crate::amber::expect::{Check, Tolerance};
use crate::amber::names::{PATCHES, STAGES, TOPOLOGIES, meaning, stage_index};
use crate::amber::plan::{DeclaredId, Kind, Step, Vertices};
use crate::amber::tokens::{Parsed, unexpected};

impl Parser<'_> {
    pub(super) fn command(&mut self, word: &str) -> Parsed {
        let line = self.tokens.line;
        let step = match word {
            "compute" if self.tokens.peek() != Some("entrypoint") => {
                let mut count = || self.tokens.integer("a number of workgroups");
                Step::Dispatch { groups: [count()?, count()?, count()?], pipeline: self.runnable(Kind::Compute)? }
            }
            "draw" => match self.tokens.one_of(&[("rect", true), ("arrays", false)])? {
                true => self.draw_rectangle()?,
                false => self.draw_arrays()?,
            },
            "clear" if self.tokens.peek().is_some() => return self.clear_value(),
            "clear" => Step::Clear { pipeline: self.pipeline(Kind::Graphics)?, values: self.clear_values },
            "probe" if self.tokens.takes("ssbo") => self.probe_buffer()?,
            "probe" => self.probe_pixels(false)?,
            "relative" => self.tokens.keyword("probe").and_then(|()| self.probe_pixels(true))?,
            "ssbo" => return self.storage_buffer(),
            "uniform" => return self.uniform(),
            "tolerance" => return Tolerance::list(&mut self.tokens).map(|list| self.tolerances = list),
            "patch" => {
                ["parameter", "vertices"].iter().try_for_each(|keyword| self.tokens.keyword(keyword))?;
                (self.graphics.patch_points, self.current) = (self.tokens.count("a number of points")?, [None; 2]);
                return Ok(());
            }
            "vertex" | "tessellation" | "geometry" | "fragment" | "compute" => return self.entry_point(word),
            _ => return self.set_state(word),
        };
        self.plan.add_step(line, step)
    }

    /// The pipeline as it now stands.
    fn pipeline(&mut self, kind: Kind) -> Parsed<DeclaredId> {
        if let Some(current) = self.current[kind as usize] {
            return Ok(current);
        }
        let mut pipeline = if kind == Kind::Compute { self.compute.clone() } else { self.graphics.clone() };
        pipeline.push_constants = self.push_constants()?;
        Ok(*self.current[kind as usize].insert(self.plan.add_pipeline(pipeline)?))
    }

    fn runnable(&mut self, kind: Kind) -> Parsed<DeclaredId> {
        let (pipeline, name) = (self.pipeline(kind)?, if kind == Kind::Compute { "compute" } else { "vertex" });
        let first = meaning(&STAGES, name).and_then(stage_index);
        let has_it = first.is_some_and(|first| self.plan[pipeline].stages.contains_key(&first));
        if has_it { Ok(pipeline) } else { Err(format!("the script has no {name} shader")) }
    }

    pub(super) fn finish(&mut self) -> Parsed {
        for kind in [Kind::Compute, Kind::Graphics] {
            if self.plan.pipelines.iter().all(|pipeline| pipeline.kind != kind) {
                self.pipeline(kind)?;
            }
        }
        self.bind_buffers()
    }

    fn entry_point(&mut self, word: &str) -> Parsed {
        let kind =
            if word == "tessellation" { format!("{word}_{}", self.tokens.name("a stage")?) } else { word.into() };
        let stage = meaning(&STAGES, &kind).ok_or("expected control or evaluation after tessellation")?;
        self.tokens.keyword("entrypoint")?;
        let name = self.tokens.name("a name")?;
        let pipeline = self.pipeline_for(stage);
        let attached = stage_index(stage).and_then(|index| pipeline.stages.get(&index));
        let shader = attached.ok_or_else(|| format!("the script has no {kind} shader"))?.shader;
        pipeline.attach(shader, stage, name);
        self.current = [None; 2];
        Ok(())
    }

    /// Numbers that may have commas between them and brackets around them.
    fn tuple(&mut self, count: usize) -> Parsed<Vec<f32>> {
        let has_brackets = self.tokens.takes("(");
        let mut numbers = Vec::new();
        for index in 0..count {
            if index > 0 {
                self.tokens.takes(",");
            }
            numbers.push(self.tokens.float("a number")?);
        }
        if has_brackets { self.tokens.keyword(")").map(|()| numbers) } else { Ok(numbers) }
    }

    fn four(&mut self) -> Parsed<[f32; 4]> {
        self.tuple(4).map(|numbers| std::array::from_fn(|index| numbers[index]))
    }

    fn clear_value(&mut self) -> Parsed {
        match self.tokens.word() {
            Some("color") => self.clear_values.colour = self.four()?,
            Some("depth") => self.clear_values.depth = self.tokens.float("a depth")?,
            Some("stencil") => _ = self.tokens.integer::<u32>("a value")?,
            other => return Err(unexpected("color, depth or stencil", other)),
        }
        Ok(())
    }

    /// Which of two words come next, in either order.
    fn options(&mut self, first: &str, second: &str) -> [bool; 2] {
        let (early, other) = (self.tokens.takes(first), self.tokens.takes(second));
        [early || self.tokens.takes(first), other]
    }

    fn draw_rectangle(&mut self) -> Parsed<Step> {
        let ([is_in_pixels, is_patch], area) = (self.options("ortho", "patch"), self.four()?);
        let area = if is_in_pixels { self.graphics.area(area) } else { area };
        let topology = if is_patch { PATCHES } else { Topology::TriangleStrip };
        let vertices = Vertices::Rectangle { area, cells: None };
        Ok(Step::Draw { pipeline: self.runnable(Kind::Graphics)?, topology, vertices })
    }

    fn draw_arrays(&mut self) -> Parsed<Step> {
        let [is_indexed, is_instanced] = self.options("indexed", "instanced");
        let topology = self.tokens.one_of(&TOPOLOGIES)?;
        let (first, count) = (self.tokens.integer("the first vertex")?, self.tokens.integer("a number of vertices")?);
        let instances = if is_instanced && self.tokens.has_number() { self.tokens.integer("a count")? } else { 1 };
        let vertices = Vertices::Arrays { is_indexed, first, count, first_instance: 0, instances };
        Ok(Step::Draw { pipeline: self.runnable(Kind::Graphics)?, topology, vertices })
    }

    fn probe_pixels(&mut self, is_relative: bool) -> Parsed<Step> {
        let (is_all, size @ [width, height]) = (self.tokens.takes("all"), self.graphics.framebuffer);
        let is_rectangle = !is_all && self.tokens.takes("rect");
        let channels = self.tokens.one_of(&[("rgb", 3), ("rgba", 4)])?;
        let mut area = if is_all { [0, 0, width, height] } else { [1; 4] };
        if !is_all {
            for (index, number) in self.tuple(if is_rectangle { 4 } else { 2 })?.into_iter().enumerate() {
                if number.is_nan() || number < 0.0 {
                    return Err(format!("a probe's place and size cannot be {number}"));
                }
                area[index] = (number * if is_relative { size[index % 2] as f32 } else { 1.0 }) as u32;
            }
        }
        let check = Check::pixels(area, self.tuple(channels)?, &self.tolerances);
        Ok(Step::Expect { buffers: vec![TARGET], layout: self.plan[TARGET].layout.clone(), check })
    }
}
