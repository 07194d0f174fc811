//! Builds small shaders and runs them.

pub use crate::common::{exact, floats};
use pipeline::interface::Slot;
use pipeline::{Allowed, Inputs, Place};
use serde_json::{Value, json};
use spirv_morph_interp::{Cause, Fault, Mode, Outcome, Program, Run};
use std::process::Command;

pub const FUEL: u64 = 1_000_000;
pub const MODES: [Mode; 2] = [Mode::Strict, Mode::Tracked];
/// The buffer that every shader here has.
pub const BUFFER: Place = Place::Buffer(Slot { set: 0, binding: 0, element: 0 });

const GLSL_HEAD: &str = "#version 460
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_demote_to_helper_invocation : enable
    #extension GL_EXT_buffer_reference2 : require
    #extension GL_EXT_buffer_reference_uvec2 : require
    #extension GL_KHR_memory_scope_semantics : require
    #extension GL_KHR_shader_subgroup_arithmetic : require
    #extension GL_KHR_shader_subgroup_ballot : require
    #extension GL_KHR_shader_subgroup_clustered : require
    #extension GL_KHR_shader_subgroup_quad : require
    #extension GL_KHR_shader_subgroup_shuffle : require
    #extension GL_KHR_shader_subgroup_shuffle_relative : require
    #extension GL_KHR_shader_subgroup_vote : require
    layout(binding = 0) buffer Words { uint w[]; };
    #define I(n) int(w[n])
    #define F(n) uintBitsToFloat(w[n])
    #define BITS floatBitsToUint
    #define ID gl_LocalInvocationIndex";

#[derive(Clone)]
pub struct Shader {
    pub words: Vec<u32>,
    given: Value,
}

pub fn glsl(stage: &str, declarations: &str, body: &str) -> Shader {
    Shader::new(crate::common::glslang(stage, &format!("{GLSL_HEAD}\n{declarations}\nvoid main() {{\n{body}\n}}")))
}

/// A compute shader with one invocation. `w` is its buffer; `I(n)` and `F(n)` read a word as an int and a float.
pub fn compute(declarations: &str, body: &str) -> Shader {
    glsl("comp", declarations, body)
}

/// A compute shader whose invocations each have an `ID`.
pub fn workgroup(size: u32, declarations: &str, body: &str) -> Shader {
    glsl("comp", &format!("layout(local_size_x = {size}) in;\n{declarations}"), body).buffer(&vec![0; size as usize])
}

/// One quad, with the output `colour`.
pub fn fragment(declarations: &str, body: &str) -> Shader {
    let declarations = format!("layout(location = 0) out vec4 colour;\n{declarations}");
    glsl("frag", &declarations, body).given("framebuffer", json!([2, 2]))
}

pub fn vertex(declarations: &str, body: &str) -> Shader {
    glsl("vert", declarations, body)
}

/// A compute shader with one invocation, valid or not. `%w0` to `%w3` point into its buffer, and `%a` and `%b` are the
/// first two words. `body` may end a block, or go on into other functions.
pub fn unchecked(decorations: &str, declarations: &str, body: &str) -> Shader {
    with_preamble("", decorations, declarations, body)
}

fn with_preamble(preamble: &str, decorations: &str, declarations: &str, body: &str) -> Shader {
    let source = format!(
        r#"OpCapability Shader
        OpCapability VariablePointers
        {preamble}
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %Words ArrayStride 4
        OpDecorate %word_pointer ArrayStride 4
        OpDecorate %Buffer Block
        OpMemberDecorate %Buffer 0 Offset 0
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        {decorations}
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %zero = OpConstant %uint 0
        %one = OpConstant %uint 1
        %two = OpConstant %uint 2
        %three = OpConstant %uint 3
        %Words = OpTypeRuntimeArray %uint
        %Buffer = OpTypeStruct %Words
        %buffer_pointer = OpTypePointer StorageBuffer %Buffer
        %word_pointer = OpTypePointer StorageBuffer %uint
        %buffer = OpVariable %buffer_pointer StorageBuffer
        {declarations}
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %w0 = OpAccessChain %word_pointer %buffer %zero %zero
        %w1 = OpAccessChain %word_pointer %buffer %zero %one
        %w2 = OpAccessChain %word_pointer %buffer %zero %two
        %w3 = OpAccessChain %word_pointer %buffer %zero %three
        %a = OpLoad %uint %w0
        %b = OpLoad %uint %w1
        {body}
        OpReturn
        OpFunctionEnd"#
    );
    Shader::new(ir::text::assemble(&source, ir::Version::V1_3).unwrap())
}

/// The same, once `spirv-val` has accepted it.
pub fn assembly(decorations: &str, declarations: &str, body: &str) -> Shader {
    let shader = unchecked(decorations, declarations, body);
    validated(&shader.words, "spv1.3");
    shader
}

/// The same with one more capability, and its extension.
pub fn extended([capability, extension]: [&str; 2], decorations: &str, declarations: &str, body: &str) -> Shader {
    let preamble = format!("OpCapability {capability}\nOpExtension \"{extension}\"");
    let shader = with_preamble(&preamble, decorations, declarations, body);
    validated(&shader.words, "spv1.3");
    shader
}

/// The bytes of a module that `spirv-val` accepts.
pub fn validated(words: &[u32], environment: &str) -> Vec<u8> {
    let (bytes, file) =
        (words.iter().flat_map(|word| word.to_le_bytes()).collect(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, &bytes).unwrap();
    let judged = Command::new("spirv-val").args(["--target-env", environment]).arg(file.path()).output();
    let judged = judged.expect("spirv-val is not on PATH; run scripts/test");
    assert!(judged.status.success(), "{}", String::from_utf8_lossy(&judged.stderr));
    bytes
}

impl Shader {
    fn new(words: Vec<u32>) -> Shader {
        Shader { words, given: json!({}) }.buffer(&[0; 4])
    }

    /// Sets a key of the inputs. The rest is made up.
    pub fn given(&self, key: &str, value: Value) -> Shader {
        let mut shader = self.clone();
        shader.given[key] = value;
        shader
    }

    pub fn buffer(&self, words: &[u32]) -> Shader {
        self.given("buffers", json!([{"set": 0, "binding": 0, "words": words}]))
    }

    /// Asks for subgroups of one size.
    pub fn sized(&self, size: u32, full: bool) -> Shader {
        self.given("subgroups", json!({"size": size, "full": full}))
    }

    /// Gives the entry point an execution mode of an extension.
    pub fn with_mode(&self, mode: &str, extension: &str) -> Shader {
        let text = ir::text::disassemble(&self.words).unwrap();
        let line = text.lines().find(|line| line.contains("OpExecutionMode")).unwrap();
        let entry = line.split_whitespace().nth(1).unwrap();
        let text = text.replacen(line, &format!("{line}\nOpExecutionMode {entry} {mode}"), 1);
        let import = text.lines().find(|line| line.contains("OpExtInstImport")).unwrap();
        let text = text.replacen(import, &format!("OpExtension \"{extension}\"\n{import}"), 1);
        let words = ir::text::assemble(&text, ir::Version::V1_5).unwrap();
        validated(&words, "vulkan1.2");
        Shader { words, ..self.clone() }
    }

    /// Gives `RelaxedPrecision` to the results of these instructions, and to nothing else.
    pub fn relaxing(&self, op: &str) -> Shader {
        let text = ir::text::disassemble(&self.words).unwrap();
        let results = text.lines().filter_map(|line| line.split_once(&format!(" = {op} ")));
        let decorations: String = results.map(|(id, _)| format!("OpDecorate {id} RelaxedPrecision\n")).collect();
        assert!(!decorations.is_empty(), "{text}");
        let text = text.replacen("OpDecorate", &(decorations + "OpDecorate"), 1);
        Shader { words: ir::text::assemble(&text, ir::Version::V1_5).unwrap(), ..self.clone() }
    }

    pub fn inputs(&self, program: &Program) -> Inputs {
        Inputs::from_json(self.given.to_string().as_bytes()).unwrap().completed(program.interface(), 0, &[]).unwrap()
    }

    pub fn run(&self, mode: Mode) -> Run {
        let program = Program::new(&self.words).unwrap();
        program.run(&self.inputs(&program), mode, FUEL).unwrap()
    }

    /// The strict words at a place. Both modes must give them, and allow them.
    #[track_caller]
    pub fn words_at(&self, place: Place) -> Vec<u32> {
        let [strict, tracked] = MODES.map(|mode| self.run(mode));
        let (Some(strict), Some(tracked)) = (strict.results(), tracked.results()) else {
            panic!("{}; {}", strict.outcome, tracked.outcome)
        };
        assert_eq!(strict.outputs, tracked.outputs);
        let words = &strict.outputs.words[&place];
        for (allowed, &word) in tracked.allowed.words[&place].iter().zip(words) {
            assert!(allowed.admits(word), "{allowed} leaves out {word}");
        }
        words.clone()
    }

    #[track_caller]
    pub fn words(&self) -> Vec<u32> {
        self.words_at(BUFFER)
    }

    /// What tracking knows about a place.
    #[track_caller]
    pub fn allowed_at(&self, place: Place) -> Vec<Allowed> {
        let run = self.run(Mode::Tracked);
        let Some(results) = run.results() else { panic!("{}", run.outcome) };
        results.allowed.words[&place].clone()
    }

    #[track_caller]
    pub fn allowed(&self) -> Vec<Allowed> {
        self.allowed_at(BUFFER)
    }

    /// The undefined behaviour that both modes must find.
    #[track_caller]
    pub fn fault(&self) -> Fault {
        match MODES.map(|mode| self.run(mode).outcome) {
            [Outcome::UndefinedBehaviour(strict), Outcome::UndefinedBehaviour(tracked)] if strict == tracked => strict,
            [strict, tracked] => panic!("{strict}; {tracked}"),
        }
    }

    #[track_caller]
    pub fn cause(&self) -> Cause {
        self.fault().cause
    }

    /// The feature that a tracked run stops at.
    #[track_caller]
    pub fn unsupported(&self) -> String {
        match self.run(Mode::Tracked).outcome {
            Outcome::Unsupported(feature) => feature,
            other => panic!("{other}"),
        }
    }
}
