//! The `[test]` section.

use std::collections::BTreeMap;
use std::sync::Arc;

use pipeline::interface::{Encoding, Format, Slot};
use pipeline::scene::Topology;

use super::{Parser, TARGET, types};
use crate::amber::expect::{Check, Comparison, Tolerance};
use crate::amber::layout::{Layout, Rules};
use crate::amber::names::{PATCHES, STAGES, TOPOLOGIES, Usage, meaning, stage_index};
use crate::amber::plan::{Bound, Buffer, BufferId, DeclaredId, Kind, Step, Vertices};
use crate::amber::tokens::{Parsed, unexpected};

const COMPARISONS: [(&str, Comparison); 7] = [
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::LessOrEqual),
    (">", Comparison::Greater),
    (">=", Comparison::GreaterOrEqual),
    ("~=", Comparison::Near(Tolerance::LEAST)),
];

/// Every pipeline has all the buffers that the section names, at their greatest size.
#[derive(Default)]
pub(super) struct Buffers {
    bound: BTreeMap<Slot, Described>,
    push_constants: Vec<u8>,
}

struct Described {
    buffer: BufferId,
    usage: Usage,
    /// Amber counts a size in elements of the first type that is used with the buffer.
    elements: usize,
    element_size: Option<usize>,
}

fn raw_buffer(name: &str) -> Buffer {
    Buffer::new(name, Layout::of_format(Format::new(1, 8, Encoding::Unsigned)))
}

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
        if !self.buffers.push_constants.is_empty() {
            self.plan.hold(self.buffers.push_constants.len())?;
            let buffer = Buffer { bytes: self.buffers.push_constants.clone(), ..raw_buffer("push_constants") };
            pipeline.push_constants = Some(self.plan.add_buffer(buffer)?);
        }
        Ok(*self.current[kind as usize].insert(self.plan.add_pipeline(pipeline)?))
    }

    fn runnable(&mut self, kind: Kind) -> Parsed<DeclaredId> {
        let (pipeline, name) = (self.pipeline(kind)?, if kind == Kind::Compute { "compute" } else { "vertex" });
        let first = meaning(&STAGES, name).and_then(|(stage, _)| stage_index(stage));
        let has_it = first.is_some_and(|first| self.plan[pipeline].stages.contains_key(&first));
        if has_it { Ok(pipeline) } else { Err(format!("the script has no {name} shader")) }
    }

    pub(super) fn finish(&mut self) -> Parsed {
        for kind in [Kind::Compute, Kind::Graphics] {
            if self.plan.pipelines.iter().all(|pipeline| pipeline.kind != kind) {
                self.pipeline(kind)?;
            }
        }
        let mut bindings = BTreeMap::new();
        for (&slot, &Described { buffer, usage, elements, element_size }) in &self.buffers.bound {
            let mut bytes = std::mem::take(&mut self.plan.buffers[buffer.0].bytes);
            self.plan.grow(&mut bytes, elements.saturating_mul(element_size.unwrap_or(1)))?;
            self.plan.buffers[buffer.0].bytes = bytes;
            bindings.insert(slot, Bound { buffer: Some((buffer, usage)), sampler: None });
        }
        self.plan.spend(32 * bindings.len() * self.plan.pipelines.len())?;
        self.plan.pipelines.iter_mut().for_each(|pipeline| pipeline.bindings = bindings.clone());
        Ok(())
    }

    fn entry_point(&mut self, word: &str) -> Parsed {
        let kind =
            if word == "tessellation" { format!("{word}_{}", self.tokens.name("a stage")?) } else { word.into() };
        let (stage, _) = meaning(&STAGES, &kind).ok_or("expected control or evaluation after tessellation")?;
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
        let (is_all, size) = (self.tokens.takes("all"), self.graphics.framebuffer);
        let is_rectangle = !is_all && self.tokens.takes("rect");
        let channels = self.tokens.one_of(&[("rgb", 3), ("rgba", 4)])?;
        let mut area = if is_all { [0, 0, size[0], size[1]] } else { [1; 4] };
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

    fn slot(&mut self) -> Parsed<Slot> {
        self.tokens.parsed("BINDING or SET:BINDING", |word| {
            let (set, binding) = word.split_once(':').unwrap_or(("0", word));
            Some(Slot { set: set.parse().ok()?, binding: binding.parse().ok()?, element: 0 })
        })
    }

    fn described(&mut self, slot @ Slot { set, binding, .. }: Slot, usage: Usage) -> Parsed<&mut Described> {
        if !self.buffers.bound.contains_key(&slot) {
            let buffer = self.plan.add_buffer(raw_buffer(&format!("{set}:{binding}")))?;
            self.buffers.bound.insert(slot, Described { buffer, usage, elements: 0, element_size: None });
        }
        Ok(self.buffers.bound.get_mut(&slot).expect("it has been added"))
    }

    fn layout(&mut self, rules: Rules) -> Parsed<Layout> {
        self.tokens.parsed("a type, such as int or vec4", types::named)?.layout(rules)
    }

    fn offset(&mut self, layout: &Layout) -> Parsed<usize> {
        let (offset, unit) = (self.tokens.integer::<u32>("an offset")? as usize, layout.fields[0].scalar.bytes());
        if offset.is_multiple_of(unit) { Ok(offset) } else { Err(format!("the offset is no multiple of {unit}")) }
    }

    /// An offset and the values to put there, as bytes.
    fn values(&mut self, layout: &Layout) -> Parsed<(usize, Vec<u8>)> {
        let (offset, mut bytes, mut count) = (self.offset(layout)?, Vec::new(), 0);
        while count == 0 || self.tokens.peek().is_some() {
            self.plan.append(&mut bytes, layout, count, self.tokens.number("a value")?)?;
            count += 1;
        }
        match layout.fields.len() {
            each if count.is_multiple_of(each) => Ok((offset, bytes)),
            each => Err(format!("{count} values do not fill elements of {each}")),
        }
    }

    fn storage_buffer(&mut self) -> Parsed {
        let slot = self.slot()?;
        let layout = self.tokens.takes("subdata").then(|| self.layout(Rules::Std430)).transpose()?;
        let elements = if layout.is_none() { self.tokens.integer::<u32>("subdata or a size")? } else { 0 };
        let described = self.described(slot, Usage::Storage)?;
        described.elements = described.elements.max(elements as usize);
        described.element_size = described.element_size.or(layout.as_ref().map(|layout| layout.size));
        let buffer = described.buffer;
        layout.map_or(Ok(()), |layout| self.write(buffer, &layout))
    }

    fn uniform(&mut self) -> Parsed {
        if self.tokens.takes("ubo") {
            let (slot, layout) = (self.slot()?, self.layout(Rules::Std140)?);
            let buffer = self.described(slot, Usage::Uniform)?.buffer;
            return self.write(buffer, &layout);
        }
        let layout = self.layout(Rules::Std430)?;
        let (offset, bytes) = self.values(&layout)?;
        self.plan.grow(&mut self.buffers.push_constants, offset + bytes.len())?;
        self.buffers.push_constants[offset..][..bytes.len()].copy_from_slice(&bytes);
        self.current = [None; 2];
        Ok(())
    }

    /// Before any step, it gives what the buffer starts as.
    fn write(&mut self, buffer: BufferId, layout: &Layout) -> Parsed {
        let (offset, bytes) = self.values(layout)?;
        let mut content = std::mem::take(&mut self.plan.buffers[buffer.0].bytes);
        self.plan.grow(&mut content, offset + bytes.len())?;
        if self.plan.steps.is_empty() {
            content[offset..][..bytes.len()].copy_from_slice(&bytes);
        } else {
            self.plan.add_step(self.tokens.line, Step::Write { buffer, offset, bytes })?;
        }
        self.plan.buffers[buffer.0].bytes = content;
        Ok(())
    }

    fn probe_buffer(&mut self) -> Parsed<Step> {
        let (layout, slot) = (Arc::new(self.layout(Rules::Std430)?), self.slot()?);
        let described = self.buffers.bound.get_mut(&slot).ok_or_else(|| format!("there is no buffer at {slot}"))?;
        described.element_size.get_or_insert(layout.size);
        let (buffer, offset) = (described.buffer, self.offset(&layout)?);
        let comparison = match (self.tokens.one_of(&COMPARISONS)?, self.tolerances.first()) {
            (Comparison::Near(_), Some(&tolerance)) => Comparison::Near(tolerance),
            (comparison, _) => comparison,
        };
        let check = Check::values(&mut self.tokens, &layout, offset, comparison)?;
        Ok(Step::Expect { buffers: vec![buffer], layout, check })
    }
}
