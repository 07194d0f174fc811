//! The parser of VkScript: sections, of which `[test]` changes one pipeline as it goes.
//!
//! It takes Amber's dialect, without the commands that VkRunner has added since.

mod buffers;
mod commands;
mod state;
mod types;

use std::ops::Range;
use std::sync::Arc;

use pipeline::interface::{Encoding, Format};
use spirv::ExecutionModel;

use super::expect::Tolerance;
use super::layout::{Layout, Rules};
use super::names::{STAGES, meaning};
use super::number::Number;
use super::plan::{Buffer, BufferId, ClearValues, Declared, DeclaredId, Fault, Kind, Plan, VertexData};
use super::rewrite::ShaderPlace;
use super::shaders::{Language, Origin, Source};
use super::tokens::{Parsed, Tokens, quoted, unexpected};

const TARGET: BufferId = BufferId(0);

const LANGUAGES: [(&str, Language); 4] = [
    ("", Language::Glsl),
    (" spirv", Language::Assembly),
    (" spirv hex", Language::Hex),
    (" passthrough", Language::Passthrough),
];

struct Section<'a> {
    name: &'a str,
    line: usize,
    /// With the heading, and without it.
    span: Range<usize>,
    body: Range<usize>,
}

fn sections(text: &str) -> Result<Vec<Section<'_>>, Fault> {
    let (mut sections, mut at) = (Vec::<Section>::new(), 0);
    for (content, line) in text.split_inclusive('\n').zip(1..) {
        let (end, trimmed) = (at + content.len(), content.trim());
        // Two brackets start an attribute of GLSL.
        if content.starts_with('[') && !content.starts_with("[[") {
            let cause = || Fault { line, cause: "the section's name has no closing bracket".into() };
            let (name, _) = content[1..].split_once(']').ok_or_else(cause)?;
            sections.push(Section { name: name.trim(), line, span: at..end, body: end..end });
        } else if let Some(section) = sections.last_mut() {
            (section.span.end, section.body.end) = (end, end);
        } else if trimmed.starts_with("#!amber") {
            return Err(Fault { line, cause: "`#!amber` must be the first line".into() });
        } else if !trimmed.is_empty() && !trimmed.starts_with('#') {
            return Err(Fault { line, cause: unexpected(EITHER_START, Some(trimmed)) });
        }
        at = end;
    }
    if sections.is_empty() {
        return Err(Fault { line: 1, cause: format!("expected {EITHER_START}, found neither") });
    }
    Ok(sections)
}

const EITHER_START: &str = "`#!amber` as the first line, or a section of VkScript such as [test]";

pub(super) fn parse(text: &str) -> Result<Plan, Fault> {
    let mut sections = sections(text)?;
    sections.sort_by_key(|section| section.name == "test");
    let mut parser = Parser {
        tokens: Tokens::new("", 1),
        plan: Plan::default(),
        compute: Declared::new("compute", 1, Kind::Compute),
        graphics: Declared::new("graphics", 1, Kind::Graphics),
        current: [None; 2],
        buffers: buffers::Buffers::default(),
        clear_values: ClearValues::default(),
        tolerances: Vec::new(),
    };
    parser.plan.buffers.push(Buffer::default_target());
    parser.graphics.colours.insert(0, TARGET);
    for section in &sections {
        parser.tokens = Tokens::new(&text[section.body.clone()], section.line + 1);
        match section.name {
            "comment" => Ok(()),
            "require" => parser.lines(Parser::requirement),
            "test" => parser.lines(Parser::command),
            "indices" => parser.indices(),
            "vertex data" => parser.vertex_data(),
            _ => {
                parser.tokens.line = section.line;
                parser.shader(section, text)
            }
        }
        .map_err(|cause| Fault { line: parser.tokens.line, cause })?;
    }
    parser.finish().map_err(|cause| Fault { line: parser.tokens.line, cause })?;
    Ok(parser.plan)
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    plan: Plan,
    compute: Declared,
    graphics: Declared,
    /// The plan's copies of those two, while they are up to date.
    current: [Option<DeclaredId>; 2],
    buffers: buffers::Buffers,
    clear_values: ClearValues,
    tolerances: Vec<Tolerance>,
}

impl<'a> Parser<'a> {
    fn lacks(&mut self, what: impl std::fmt::Display) {
        self.plan.lacks(self.tokens.line, what);
    }

    fn lines(&mut self, each: fn(&mut Self, &'a str) -> Parsed) -> Parsed {
        while let Some(word) = self.tokens.any_word() {
            each(self, word)?;
            self.tokens.end()?;
        }
        Ok(())
    }

    fn pipeline_for(&mut self, stage: ExecutionModel) -> &mut Declared {
        if stage == ExecutionModel::GLCompute { &mut self.compute } else { &mut self.graphics }
    }

    fn shader(&mut self, &Section { name, line, ref span, ref body }: &Section, text: &str) -> Parsed {
        let known = name.split_once(" shader").and_then(|(kind, language)| {
            Some((kind, meaning(&STAGES[..6], &kind.replace(' ', "_"))?, meaning(&LANGUAGES, language)?))
        });
        let (kind, stage, language) = known
            .filter(|&(_, stage, language)| language != Language::Passthrough || stage == ExecutionModel::Vertex)
            .ok_or_else(|| format!("{} is no section of VkScript", quoted(name)))?;
        if self.plan.shaders.iter().any(|other| other.stage == Some(stage)) {
            return Err(format!("there is already a {kind} shader"));
        }
        let shader = self.plan.add_shader(Source {
            name: kind.replace(' ', "_"),
            line,
            stage: Some(stage),
            language,
            env: None,
            content: text[body.clone()].as_bytes().into(),
            origin: Origin::Line(line + 1),
            place: ShaderPlace { span: span.clone(), head: format!("{kind} shader"), is_in_file: false },
        })?;
        let pipeline = self.pipeline_for(stage);
        pipeline.line = line;
        pipeline.attach(shader, stage, "main");
        Ok(())
    }

    fn buffer_of(&mut self, name: &str, format: &str) -> Parsed<Buffer> {
        let ty = types::of_vertices(format).map(|ty| (ty, false));
        let ty = ty.or_else(|| self.plan.type_named(self.tokens.line, format));
        let (ty, has_stencil) = ty.ok_or_else(|| unexpected("a format, such as R8G8B8A8_UNORM", Some(format)))?;
        Ok(Buffer { has_stencil, ..Buffer::new(name, ty.layout(Rules::Std430)?) })
    }

    fn requirement(&mut self, word: &str) -> Parsed {
        match word {
            "framebuffer" | "depthstencil" => {
                let format = self.tokens.name("a format")?;
                match self.buffer_of(word, format)? {
                    buffer if word == "framebuffer" => self.plan.buffers[TARGET.0] = buffer,
                    buffer => self.graphics.depth = Some(self.plan.add_buffer(buffer)?),
                }
            }
            "fbsize" => self.graphics.framebuffer = [self.tokens.count("a width")?, self.tokens.count("a height")?],
            "fence_timeout" => _ = self.tokens.integer::<u32>("a number of milliseconds")?,
            _ if word.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.".contains(letter)) => {
                self.plan.require(self.tokens.line, word)
            }
            _ => return Err(unexpected("a feature or an extension", Some(word))),
        }
        Ok(())
    }

    fn indices(&mut self) -> Parsed {
        let mut buffer = Buffer::new("indices", Layout::of_format(Format::new(1, 32, Encoding::Unsigned)));
        while let Some(word) = self.tokens.any_word() {
            let index = Number::parse(word).filter(|number| number.to_integer::<u32>().is_some());
            let (index, count) = (index.ok_or_else(|| unexpected("an index", Some(word)))?, buffer.elements());
            self.plan.append(&mut buffer.bytes, &buffer.layout, count, index)?;
        }
        self.graphics.indices = Some(self.plan.add_buffer(buffer)?);
        Ok(())
    }

    fn vertex_data(&mut self) -> Parsed {
        let (mut columns, mut heading) = (Vec::new(), self.tokens.any_word());
        while let Some(word) = heading {
            let parts = word.split_once('/').and_then(|(location, format)| Some((location.parse().ok()?, format)));
            let (location, format): (u32, _) = parts.ok_or_else(|| unexpected("LOCATION/FORMAT", Some(word)))?;
            let buffer = self.buffer_of(&format!("vertices_{location}"), format)?;
            columns.push((location, self.plan.add_buffer(buffer)?));
            heading = self.tokens.word();
        }
        // We may not know how many values a row takes.
        if self.plan.beyond.is_some() {
            return Ok(());
        }
        while let Some(first) = self.tokens.any_word() {
            let mut first = Some(first);
            for &(_, id) in &columns {
                let (layout, done) = (Arc::clone(&self.plan[id].layout), self.plan[id].elements());
                let mut bytes = std::mem::take(&mut self.plan.buffers[id.0].bytes);
                for field in 0..layout.fields.len() {
                    let word = first.take().or_else(|| self.tokens.word());
                    let number = word.and_then(Number::parse).ok_or_else(|| unexpected("a number", word))?;
                    self.plan.append(&mut bytes, &layout, done * layout.fields.len() + field, number)?;
                }
                self.plan.buffers[id.0].bytes = bytes;
            }
            self.tokens.end()?;
        }
        for (location, buffer) in columns {
            let Layout { format, size, .. } = *self.plan[buffer].layout;
            let data = VertexData { buffer, format, offset: 0, stride: size as u32, per_instance: false };
            self.graphics.attributes.insert(location, data);
        }
        Ok(())
    }
}
