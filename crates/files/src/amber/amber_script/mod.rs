//! The parser of AmberScript.

mod commands;
mod data;
mod pipelines;

use std::collections::HashMap;
use std::rc::Rc;

use ir::TargetEnv;
use pipeline::scene::ShaderId;

use super::data_files::DataFiles;
use super::layout::Type;
use super::names::{STAGES, meaning};
use super::plan::{BufferId, ClearValues, DeclaredId, Fault, Plan, Sampler};
use super::rewrite::ShaderPlace;
use super::shaders::{Language, Origin, Source};
use super::tokens::{Parsed, Tokens, quoted, unexpected};

const LANGUAGES: [(&str, Language); 7] = [
    ("GLSL", Language::Glsl),
    ("SPIRV-ASM", Language::Assembly),
    ("SPIRV-HEX", Language::Hex),
    ("SPIRV-BIN", Language::Binary),
    ("HLSL", Language::Other("HLSL")),
    ("OPENCL-C", Language::Other("OpenCL C")),
    ("PASSTHROUGH", Language::Passthrough),
];

pub(super) fn parse(text: &str, files: &mut DataFiles) -> Result<Plan, Fault> {
    let mut parser = Parser {
        tokens: Tokens::new(text, 1),
        start: 0,
        text_bytes: text.len(),
        files,
        plan: Plan::default(),
        shaders: Names::of("shader"),
        buffers: Names::of("buffer or image"),
        samplers: Names::of("sampler"),
        pipelines: Names::of("pipeline"),
        structs: Names::of("struct"),
        virtual_files: HashMap::new(),
        clear_values: Vec::new(),
    };
    while let Some(word) = parser.tokens.any_word() {
        parser.start = parser.tokens.at - word.len();
        let parsed = parser.statement(word).and_then(|()| parser.tokens.end());
        parsed.map_err(|cause| Fault { line: parser.tokens.line, cause })?;
    }
    Ok(parser.plan)
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    /// Where the statement starts.
    start: usize,
    /// With each `REPEAT` written out.
    text_bytes: usize,
    files: &'a mut DataFiles,
    plan: Plan,
    shaders: Names<'a, ShaderId>,
    buffers: Names<'a, BufferId>,
    samplers: Names<'a, Sampler>,
    pipelines: Names<'a, DeclaredId>,
    structs: Names<'a, Type>,
    virtual_files: HashMap<String, (Rc<[u8]>, Origin)>,
    /// For each pipeline.
    clear_values: Vec<ClearValues>,
}

/// The things of one kind that have been declared.
struct Names<'a, T> {
    noun: &'static str,
    known: HashMap<&'a str, T>,
}

impl<'a, T: Clone> Names<'a, T> {
    fn of(noun: &'static str) -> Self {
        Names { noun, known: HashMap::new() }
    }

    fn next_name(&self, tokens: &mut Tokens<'a>) -> Parsed<&'a str> {
        tokens.word().ok_or_else(|| unexpected(&format!("the name of a {}", self.noun), None))
    }

    /// The next word, as the name of a new one.
    fn fresh(&self, tokens: &mut Tokens<'a>) -> Parsed<&'a str> {
        match self.next_name(tokens)? {
            name if self.known.contains_key(name) => Err(format!("there is already a {} {}", self.noun, quoted(name))),
            name if name.len() > 256 => Err(format!("the name {} is over the limit of 256 bytes", quoted(name))),
            name => Ok(name),
        }
    }

    /// The one that the next word names.
    fn named(&self, tokens: &mut Tokens<'a>) -> Parsed<T> {
        let name = self.next_name(tokens)?;
        self.known.get(name).cloned().ok_or_else(|| format!("no {} {} has been declared", self.noun, quoted(name)))
    }
}

impl<'a> Parser<'a> {
    fn lacks(&mut self, what: impl std::fmt::Display) {
        self.plan.lacks(self.tokens.line, what);
    }

    fn statement(&mut self, word: &'a str) -> Parsed {
        match word {
            "DEVICE_FEATURE" | "DEVICE_PROPERTY" | "DEVICE_EXTENSION" => {
                let name = self.tokens.name("a name")?;
                self.plan.require(self.tokens.line, name);
                Ok(())
            }
            // These are about Amber's own instance and how long it waits, which change no result.
            "INSTANCE_EXTENSION" => self.tokens.name("a name").map(drop),
            "SET" => {
                ["ENGINE_DATA", "fence_timeout_ms"].iter().try_for_each(|keyword| self.tokens.keyword(keyword))?;
                self.tokens.integer::<u32>("a number of milliseconds").map(drop)
            }
            "VIRTUAL_FILE" => self.virtual_file(),
            "SHADER" => self.shader(),
            "STRUCT" => self.structure(),
            "BUFFER" => self.buffer(),
            "IMAGE" => self.image(),
            "SAMPLER" => self.sampler(),
            "ACCELERATION_STRUCTURE" => self.acceleration_structure(),
            "PIPELINE" => self.pipeline(),
            "DERIVE_PIPELINE" => self.derived_pipeline(),
            "REPEAT" => self.repeat(),
            _ => self.command(word),
        }
    }

    fn virtual_file(&mut self) -> Parsed {
        let path = self.virtual_path()?;
        if self.virtual_files.contains_key(&path) {
            return Err(format!("there is already a virtual file {}", quoted(&path)));
        }
        let content = self.inline_source("VIRTUAL_FILE")?;
        self.virtual_files.insert(path, content);
        Ok(())
    }

    fn virtual_path(&mut self) -> Parsed<String> {
        Ok(self.tokens.string("a path")?.replace('\\', "/").trim_start_matches("./").into())
    }

    fn inline_source(&mut self, block: &str) -> Parsed<(Rc<[u8]>, Origin)> {
        self.tokens.end()?;
        let origin = Origin::Line(self.tokens.line + 1);
        Ok((self.tokens.source(block)?.as_bytes().into(), origin))
    }

    fn shader(&mut self) -> Parsed {
        let line = self.tokens.line;
        let stage_of = |word| Some((word, meaning(&STAGES, word)));
        let is_stage = |(word, stage): &(&str, Option<_>)| stage.is_some() || *word == "multi";
        let (kind, stage) = self.tokens.parsed("a stage, such as compute", |word| stage_of(word).filter(is_stage))?;
        let name = self.shaders.fresh(&mut self.tokens)?;
        let mut language = self.tokens.one_of(&LANGUAGES)?;
        let has_env = self.tokens.takes("TARGET_ENV");
        let parse_env = |name: String| name.parse::<TargetEnv>().map_err(|error| format!("{}: {error}", quoted(&name)));
        let env = has_env.then(|| self.tokens.string("an environment").and_then(parse_env)).transpose()?;
        let nothing = (Rc::default(), Origin::Line(line));
        let (content, origin) = match language {
            Language::Passthrough if kind == "vertex" => nothing,
            Language::Passthrough => return Err("only a vertex shader can be PASSTHROUGH".into()),
            _ if self.tokens.takes("VIRTUAL_FILE") => {
                let path = self.virtual_path()?;
                let missing = || format!("no virtual file {} has been declared", quoted(&path));
                self.virtual_files.get(&path).cloned().ok_or_else(missing)?
            }
            _ if self.tokens.takes("FILE") => match self.files.load(&self.tokens.string("a file's name")?)? {
                Some((path, bytes)) => (bytes.into(), Origin::File(path)),
                None => {
                    language = Language::Other("a shader in a file");
                    nothing
                }
            },
            Language::Binary => return Err(unexpected("FILE", self.tokens.peek())),
            _ => self.inline_source("SHADER")?,
        };
        let (span, is_in_file) = (self.start..self.tokens.at, matches!(origin, Origin::File(_)));
        let place = ShaderPlace { span, head: format!("SHADER {kind} {name}"), is_in_file };
        let source = Source { name: name.into(), line, stage, language, env, content, origin, place };
        self.shaders.known.insert(name, self.plan.add_shader(source)?);
        Ok(())
    }

    /// Finds only its end.
    fn acceleration_structure(&mut self) -> Parsed {
        self.lacks("an acceleration structure");
        let (line, mut depth) = (self.tokens.line, 1);
        while depth > 0 {
            match self.tokens.word_in("ACCELERATION_STRUCTURE", line)? {
                None => depth -= 1,
                Some("GEOMETRY" | "BOTTOM_LEVEL_INSTANCE" | "TRANSFORM") => depth += 1,
                Some("FLAGS") if self.tokens.peek().is_none() => depth += 1,
                Some(_) => {}
            }
        }
        Ok(())
    }

    /// Passes over the words of a block that holds no other.
    fn skip_block(&mut self, block: &str) -> Parsed {
        let line = self.tokens.line;
        while self.tokens.word_in(block, line)?.is_some() {}
        Ok(())
    }
}
