//! `PIPELINE` and `DERIVE_PIPELINE`.

use pipeline::Specialised;
use pipeline::interface::Slot;
use spirv::ExecutionModel;

use super::Parser;
use crate::amber::names::{COMPARES, SCALARS, STAGES, SWITCH, USAGES, Usage, meaning, stage_index};
use crate::amber::plan::{Bound, BufferId, ClearValues, Declared, Kind, VertexData};
use crate::amber::tokens::{Parsed, unexpected};

const KINDS: [(&str, Kind); 4] = [
    ("compute", Kind::Compute),
    ("graphics", Kind::Graphics),
    ("raytracing", Kind::RayTracing),
    ("ray_tracing", Kind::RayTracing),
];

impl<'a> Parser<'a> {
    pub(super) fn pipeline(&mut self) -> Parsed {
        let kind = self.tokens.one_of(&KINDS)?;
        let name = self.pipelines.fresh(&mut self.tokens)?;
        if kind == Kind::RayTracing {
            self.lacks("a ray tracing pipeline");
        }
        self.body(name, Declared::new(name, self.tokens.line, kind))
    }

    pub(super) fn derived_pipeline(&mut self) -> Parsed {
        let name = self.pipelines.fresh(&mut self.tokens)?;
        self.tokens.keyword("FROM")?;
        let parent = self.pipelines.named(&mut self.tokens)?;
        self.body(name, Declared { name: name.into(), line: self.tokens.line, ..self.plan[parent].clone() })
    }

    fn body(&mut self, name: &'a str, mut pipeline: Declared) -> Parsed {
        self.tokens.end()?;
        while let Some(word) = self.tokens.word_in("PIPELINE", pipeline.line)? {
            self.setting(word, &mut pipeline)?;
            self.tokens.end()?;
        }
        let needed = match pipeline.kind {
            Kind::Compute => pipeline.stages.is_empty().then_some("compute"),
            Kind::Graphics => {
                (pipeline.stages.keys().next().copied() != stage_index(ExecutionModel::Vertex)).then_some("vertex")
            }
            Kind::RayTracing => None,
        };
        if let Some(stage) = needed {
            return Err(format!("the pipeline of line {} has no {stage} shader", pipeline.line));
        }
        self.pipelines.known.insert(name, self.plan.add_pipeline(pipeline)?);
        self.clear_values.push(ClearValues::default());
        Ok(())
    }

    fn setting(&mut self, word: &str, pipeline: &mut Declared) -> Parsed {
        match word {
            "ATTACH" => self.attach(pipeline)?,
            "SUBGROUP" => self.subgroup(pipeline)?,
            "BIND" => self.bind(pipeline)?,
            "VERTEX_DATA" => self.vertex_data(pipeline)?,
            "INDEX_DATA" => pipeline.indices = Some(self.buffers.named(&mut self.tokens)?),
            "FRAMEBUFFER_SIZE" => {
                pipeline.framebuffer = [self.tokens.count("a width")?, self.tokens.count("a height")?]
            }
            "PATCH_CONTROL_POINTS" => pipeline.patch_points = self.tokens.count("a number of points")?,
            "VIEWPORT" => pipeline.viewport = Some(self.viewport()?),
            "DEPTH" => self.depth(pipeline)?,
            "STENCIL" => self.stencil()?,
            "POLYGON_MODE" => {
                if !self.tokens.one_of(&[("fill", true), ("line", false), ("point", false)])? {
                    self.lacks("polygons that are not filled");
                }
            }
            "BLEND" | "SHADER_OPTIMIZATION" | "COMPILE_OPTIONS" => {
                self.lacks(if word == "BLEND" { "blending" } else { word });
                self.skip_block(word)?;
            }
            "SET" => {
                self.tokens.keyword("KERNEL")?;
                self.kernel_argument();
            }
            "SHADER_BINDING_TABLE" if pipeline.kind == Kind::RayTracing => self.skip_block(word)?,
            "FLAGS" if pipeline.kind == Kind::RayTracing && self.tokens.peek().is_none() => self.skip_block(word)?,
            "SHADER_GROUP"
            | "FLAGS"
            | "USE_LIBRARY"
            | "MAX_RAY_PAYLOAD_SIZE"
            | "MAX_RAY_HIT_ATTRIBUTE_SIZE"
            | "MAX_RAY_RECURSION_DEPTH"
                if pipeline.kind == Kind::RayTracing =>
            {
                self.tokens.skip_line()
            }
            _ => return Err(unexpected("a setting of this pipeline, such as ATTACH or BIND, or END", Some(word))),
        }
        Ok(())
    }

    fn kernel_argument(&mut self) {
        self.lacks("an argument of an OpenCL kernel");
        self.tokens.skip_line();
    }

    fn attach(&mut self, pipeline: &mut Declared) -> Parsed {
        let shader = self.shaders.named(&mut self.tokens)?;
        let stage = match self.tokens.takes("TYPE") {
            true => self.tokens.one_of(&STAGES)?,
            false => self.plan.shaders[shader.0].stage.ok_or("a `multi` shader needs a TYPE")?,
        };
        let kind = match stage {
            ExecutionModel::GLCompute => Kind::Compute,
            _ if pipeline::is_ray(stage) => Kind::RayTracing,
            _ => Kind::Graphics,
        };
        if kind != pipeline.kind {
            return Err(format!("a {} shader does not belong in this pipeline", pipeline::stage_name(stage)));
        }
        let entry_point = if self.tokens.takes("ENTRY_POINT") { self.tokens.name("a name")? } else { "main" };
        let specialisation = &mut pipeline.attach(shader, stage, entry_point).specialisation;
        let mut values = std::collections::BTreeMap::new();
        while self.tokens.takes("SPECIALIZE") {
            let id = self.tokens.integer("the constant's id")?;
            self.tokens.keyword("AS")?;
            let is_word = |word| meaning(&SCALARS, word).filter(|scalar| scalar.bits() == 32);
            let scalar = self.tokens.parsed("int32, uint32 or float", is_word)?;
            values.insert(id, scalar.encode(self.tokens.number("a value")?)?);
        }
        specialisation.extend(values.into_iter().map(|(id, bits)| Specialised { id, bits }));
        Ok(())
    }

    fn subgroup(&mut self, pipeline: &mut Declared) -> Parsed {
        let (line, shader) = (self.tokens.line, self.shaders.named(&mut self.tokens)?);
        let attached = pipeline.stages.values_mut().find(|each| each.shader == shader);
        let subgroups = &mut attached.ok_or("that shader is not attached")?.selection.subgroups;
        while let Some(word) = self.tokens.word_in("SUBGROUP", line)? {
            match word {
                "FULLY_POPULATED" => subgroups.full = self.tokens.one_of(&SWITCH)?,
                // It lets a driver choose, which nothing here assumes that it does not.
                "VARYING_SIZE" => _ = self.tokens.one_of(&SWITCH)?,
                "REQUIRED_SIZE" if self.tokens.takes("MIN") || self.tokens.takes("MAX") => {
                    let what = format!("line {}: asking for the least or greatest subgroup size", self.tokens.line);
                    self.plan.beyond_drivers.get_or_insert(what);
                    subgroups.size = None;
                }
                "REQUIRED_SIZE" => match self.tokens.count("MIN, MAX or a size")? {
                    size if size.is_power_of_two() && size <= 128 => subgroups.size = Some(size),
                    size => return Err(format!("{size} is no power of two up to 128")),
                },
                _ => return Err(unexpected("FULLY_POPULATED, VARYING_SIZE, REQUIRED_SIZE or END", Some(word))),
            }
        }
        Ok(())
    }

    fn bind(&mut self, pipeline: &mut Declared) -> Parsed {
        let word = self.tokens.word();
        let is_array = word.is_some_and(|word| word.ends_with("_ARRAY"));
        let has_more = |parser: &Parser| {
            is_array && parser.tokens.peek().is_some_and(|word| !["AS", "KERNEL", "DESCRIPTOR_SET"].contains(&word))
        };
        match word {
            Some("BUFFER" | "BUFFER_ARRAY") => {
                let mut buffers = vec![self.buffers.named(&mut self.tokens)?];
                while has_more(self) {
                    buffers.push(self.buffers.named(&mut self.tokens)?);
                }
                self.bind_buffers(pipeline, &buffers)
            }
            Some("SAMPLER" | "SAMPLER_ARRAY") => {
                let mut samplers = vec![self.samplers.named(&mut self.tokens)?];
                while has_more(self) {
                    samplers.push(self.samplers.named(&mut self.tokens)?);
                }
                self.place(pipeline, samplers.into_iter().map(|each| Bound { buffer: None, sampler: Some(each) }))
            }
            Some("ACCELERATION_STRUCTURE") => {
                self.lacks("an acceleration structure");
                self.tokens.skip_line();
                Ok(())
            }
            _ => Err(unexpected("BUFFER, BUFFER_ARRAY, SAMPLER, SAMPLER_ARRAY or ACCELERATION_STRUCTURE", word)),
        }
    }

    fn bind_buffers(&mut self, pipeline: &mut Declared, buffers: &[BufferId]) -> Parsed {
        if self.tokens.peek() == Some("KERNEL") {
            return self.place(pipeline, []);
        }
        self.tokens.keyword("AS")?;
        match self.tokens.name("a use, such as storage")? {
            "color" => {
                self.tokens.keyword("LOCATION")?;
                pipeline.colours.insert(self.tokens.integer("a location")?, buffers[0]);
            }
            "depth_stencil" => pipeline.depth = Some(buffers[0]),
            "push_constant" => pipeline.push_constants = Some(buffers[0]),
            "resolve" => self.lacks("multisampling"),
            word => {
                let usage = meaning(&USAGES, word).ok_or_else(|| unexpected("a use, such as storage", Some(word)))?;
                let sampler = (usage == Usage::Combined)
                    .then(|| self.tokens.keyword("SAMPLER").and_then(|()| self.samplers.named(&mut self.tokens)))
                    .transpose()?;
                self.place(pipeline, buffers.iter().map(|&buffer| Bound { buffer: Some((buffer, usage)), sampler }))?;
            }
        }
        while let Some(word) = self.tokens.word() {
            if !["OFFSET", "DESCRIPTOR_OFFSET", "DESCRIPTOR_RANGE", "BASE_MIP_LEVEL"].contains(&word) {
                return Err(unexpected("an offset, a range, a mip level or the end of the line", Some(word)));
            }
            let is_level = word == "BASE_MIP_LEVEL";
            for &buffer in &buffers[..if is_level { 1 } else { buffers.len() }] {
                let whole = [-1, u64::MAX.into(), self.plan[buffer].bytes.len() as i128];
                let number: i128 = self.tokens.integer("a number")?;
                if if word == "DESCRIPTOR_RANGE" { !whole.contains(&number) } else { number != 0 } {
                    self.lacks(if is_level { "mip levels" } else { "a descriptor of part of a buffer" });
                }
            }
        }
        Ok(())
    }

    /// Reads the set and the binding, and puts these there in place of any others.
    fn place(&mut self, pipeline: &mut Declared, elements: impl IntoIterator<Item = Bound>) -> Parsed {
        if self.tokens.takes("KERNEL") {
            self.kernel_argument();
            return Ok(());
        }
        self.tokens.keyword("DESCRIPTOR_SET")?;
        let set = self.tokens.integer("a set")?;
        self.tokens.keyword("BINDING")?;
        let binding = self.tokens.integer("a binding")?;
        let slot = |element| Slot { set, binding, element };
        (0..).map_while(|element| pipeline.bindings.remove(&slot(element))).for_each(drop);
        for (element, bound) in (0..).zip(elements) {
            self.plan.spend(32)?;
            pipeline.bindings.insert(slot(element), bound);
        }
        Ok(())
    }

    fn vertex_data(&mut self, pipeline: &mut Declared) -> Parsed {
        let buffer = self.buffers.named(&mut self.tokens)?;
        self.tokens.keyword("LOCATION")?;
        let location = self.tokens.integer("a location")?;
        let (mut layout, mut offset, mut stride, mut per_instance) = (self.plan[buffer].layout.clone(), 0, None, false);
        while let Some(word) = self.tokens.word() {
            match word {
                "RATE" => per_instance = self.tokens.one_of(&[("vertex", false), ("instance", true)])?,
                "OFFSET" => offset = self.tokens.integer("a number of bytes")?,
                "STRIDE" => stride = Some(self.tokens.count("a number of bytes")?),
                "FORMAT" => layout = self.typed("")?.0.layout,
                _ => return Err(unexpected("RATE, FORMAT, OFFSET or STRIDE", Some(word))),
            }
        }
        let stride = stride.unwrap_or(layout.size as u32);
        pipeline
            .attributes
            .insert(location, VertexData { buffer, format: layout.format, offset, stride, per_instance });
        Ok(())
    }

    fn viewport(&mut self) -> Parsed<[f32; 6]> {
        let [x, y] = [self.tokens.float("an x")?, self.tokens.float("a y")?];
        self.tokens.keyword("SIZE")?;
        let mut viewport = [x, y, self.tokens.float("a width")?, self.tokens.float("a height")?, 0.0, 1.0];
        while self.tokens.peek().is_some() {
            let index = self.tokens.one_of(&[("MIN_DEPTH", 4), ("MAX_DEPTH", 5)])?;
            viewport[index] = self.tokens.float("a depth")?;
        }
        Ok(viewport)
    }

    fn depth(&mut self, pipeline: &mut Declared) -> Parsed {
        let line = self.tokens.line;
        while let Some(word) = self.tokens.word_in("DEPTH", line)? {
            match word {
                "TEST" => pipeline.tests_depth = self.tokens.one_of(&SWITCH)?,
                "WRITE" => pipeline.writes_depth = self.tokens.one_of(&SWITCH)?,
                "COMPARE_OP" => pipeline.depth_compare = self.tokens.one_of(&COMPARES)?,
                "CLAMP" if self.tokens.one_of(&SWITCH)? => self.lacks("clamping depth"),
                "CLAMP" => {}
                "BOUNDS" => self.only("bounds on depth", &[("min", 0.0), ("max", 1.0)])?,
                "BIAS" => self.only("a bias of depth", &[("constant", 0.0), ("clamp", 0.0), ("slope", 0.0)])?,
                _ => return Err(unexpected("TEST, WRITE, COMPARE_OP, CLAMP, BOUNDS, BIAS or END", Some(word))),
            }
        }
        Ok(())
    }

    /// Reads named values, of which a scene has only those that change nothing.
    fn only(&mut self, what: &str, neutral: &[(&str, f32)]) -> Parsed {
        for &(keyword, value) in neutral {
            self.tokens.keyword(keyword)?;
            if self.tokens.float("a number")? != value {
                self.lacks(what);
            }
        }
        Ok(())
    }

    fn stencil(&mut self) -> Parsed {
        let line = self.tokens.line;
        while let Some(word) = self.tokens.word_in("STENCIL", line)? {
            if word == "TEST" && self.tokens.one_of(&SWITCH)? {
                self.lacks("a stencil test");
            }
        }
        Ok(())
    }
}
