//! From the sources in a script to modules that the verifier accepts.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

use ir::verify::Relaxations;
use ir::{TargetEnv, Version, binary, text};
use spirv::ExecutionModel;

use super::ScriptShader;
use super::plan::{Fault, Plan, limit};
use super::rewrite::ShaderPlace;
use super::tokens::{quoted, unexpected};
use crate::forms::extension_of;
use crate::glsl::{self, Complaint};
use crate::module::parse_module;

/// Takes a `vec4` at location 0 for the position.
const PASSTHROUGH: &str = r#"
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main "main" %given %position
OpDecorate %given Location 0
OpDecorate %position BuiltIn Position
%void = OpTypeVoid
%signature = OpTypeFunction %void
%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4
%input = OpTypePointer Input %vec4
%output = OpTypePointer Output %vec4
%given = OpVariable %input Input
%position = OpVariable %output Output
%main = OpFunction %void None %signature
%entry = OpLabel
%value = OpLoad %vec4 %given
OpStore %position %value
OpReturn
OpFunctionEnd
"#;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Passthrough,
    Glsl,
    Assembly,
    Hex,
    Binary,
    /// What we lack, by name.
    Other(&'static str),
}

pub(super) struct Source {
    pub name: String,
    pub line: usize,
    pub stage: Option<ExecutionModel>,
    pub language: Language,
    pub env: Option<TargetEnv>,
    pub content: Rc<[u8]>,
    pub origin: Origin,
    pub place: ShaderPlace,
}

/// Where a source is.
#[derive(Clone)]
pub(super) enum Origin {
    /// The script, from this line on.
    Line(usize),
    File(PathBuf),
}

/// Also notes in the plan any shader that cannot be had.
pub(super) fn compile(plan: &mut Plan, env: Option<TargetEnv>, may_run: bool) -> Result<Vec<ScriptShader>, Fault> {
    // The conformance suite gives the version from outside its scripts. This extension is the only sign of it there.
    let needs_1_4 = plan.requirements.iter().any(|name| name == "VK_KHR_spirv_1_4");
    let compiler = Compiler { env, needs_1_4, may_run, start: Instant::now() };
    let (mut shaders, mut bytes) = (Vec::new(), 0);
    for source @ &Source { line, stage, language, .. } in &plan.shaders {
        // Many shaders can share one virtual file.
        bytes += source.content.len();
        limit(bytes, super::MAX_TEXT_BYTES, "bytes in its shaders").map_err(|cause| Fault { line, cause })?;
        let words = compiler.words(source).map_err(|complaint| source.fault(complaint))?;
        let is_passthrough = language == Language::Passthrough;
        shaders.push(ScriptShader { name: source.name.clone(), line, stage, is_passthrough, words });
    }
    for shader in &shaders {
        shader.words.as_ref().err().into_iter().for_each(|what| plan.lacks(shader.line, what));
    }
    Ok(shaders)
}

impl Source {
    fn fault(&self, Complaint { line, cause }: Complaint) -> Fault {
        let (line, within) = match (&self.origin, line) {
            (Origin::Line(first), Some(line)) => (first.saturating_add(line.saturating_sub(1)), String::new()),
            (Origin::Line(_), None) => (self.line, String::new()),
            (Origin::File(path), Some(line)) => (self.line, format!("{}: line {line}: ", path.display())),
            (Origin::File(path), None) => (self.line, format!("{}: ", path.display())),
        };
        Fault { line, cause: format!("shader {}: {within}{cause}", quoted(&self.name)) }
    }
}

struct Compiler {
    env: Option<TargetEnv>,
    needs_1_4: bool,
    may_run: bool,
    start: Instant,
}

impl Compiler {
    /// The inner error names what we lack.
    fn words(&self, source: &Source) -> Result<Result<Vec<u32>, String>, Complaint> {
        let text = crate::text::decode(&source.content);
        // A shader's own `TARGET_ENV` goes before the user's. Without either it is SPIR-V 1.3, or 1.4 where that is
        // needed.
        let stated = source.env.or(self.env);
        let is_newer = self.needs_1_4 || source.stage.is_some_and(pipeline::is_ray);
        let env = stated.unwrap_or(if is_newer { TargetEnv::Vulkan1_1Spirv1_4 } else { TargetEnv::Vulkan1_1 });
        let binary = match source.language {
            Language::Other(what) => return Ok(Err(what.into())),
            Language::Glsl if !self.may_run => return Ok(Err("GLSL, with no compiler".into())),
            Language::Passthrough => return assemble(PASSTHROUGH, Version::V1_0, true).map(Ok),
            Language::Assembly => return assemble(&text, env.version(), stated.is_some()).map(Ok),
            Language::Glsl => {
                let stage = source.stage.and_then(extension_of).ok_or("a `multi` shader must be SPIR-V")?;
                // The limit is for all of a script's shaders together.
                let time = glsl::TIME_LIMIT.checked_sub(self.start.elapsed());
                let time = time.ok_or_else(|| format!("compiling is over the limit of {:?}", glsl::TIME_LIMIT))?;
                glsl::compile_text(&text, stage, env, time)?
            }
            Language::Hex => hex_bytes(&text)?,
            Language::Binary => source.content.to_vec(),
        };
        verified(binary::words(&binary)?).map(Ok)
    }
}

fn verified(words: Vec<u32>) -> Result<Vec<u32>, Complaint> {
    parse_module(&binary::bytes(&words), None, Relaxations::default())?;
    Ok(words)
}

/// A version that `is_stated` goes before the header comment, as in Amber. Otherwise the later of the two is tried
/// first, and then the others in which the module may be valid.
fn assemble(source: &str, version: Version, is_stated: bool) -> Result<Vec<u32>, Complaint> {
    let words =
        text::assemble(source, version).map_err(|error| Complaint { line: Some(error.line), cause: error.cause })?;
    let (header, _) = binary::parse(&words)?;
    let in_version = |version| {
        let mut words = words.clone();
        words[..ir::Header::WORDS].copy_from_slice(&ir::Header { version, ..header }.to_words());
        verified(words)
    };
    if is_stated {
        return in_version(version);
    }
    let others = [Version::V1_3, Version::V1_4, Version::V1_5, Version::V1_6];
    in_version(version.max(header.version))
        .or_else(|first| others.into_iter().find_map(|other| in_version(other).ok()).ok_or(first))
}

fn hex_bytes(text: &str) -> Result<Vec<u8>, Complaint> {
    let mut bytes = Vec::new();
    for (words, line) in text.lines().zip(1..) {
        for word in words.split_whitespace() {
            let byte = u8::from_str_radix(word.strip_prefix("0x").unwrap_or(word), 16);
            let cause = |_| Complaint { line: Some(line), cause: unexpected("a byte in hexadecimal", Some(word)) };
            bytes.push(byte.map_err(cause)?);
        }
    }
    Ok(bytes)
}
