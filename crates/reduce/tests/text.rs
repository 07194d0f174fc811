//! The module reducer, on debug information that must stay and the text that it holds.

use std::io::Write;
use std::process::{Command, Stdio};

use ir::Version;
use spirv_morph_reduce::{Answer, Reducer};

const START: &str = r#"
          OpCapability Shader
          OpExtension "SPV_KHR_non_semantic_info"
   %set = OpExtInstImport "SET"
          OpMemoryModel Logical GLSL450
          OpEntryPoint GLCompute %main "main"
          OpExecutionMode %main LocalSize 1 1 1
  %file = OpString "a.comp"
  %text = OpString "// first line of the source, which is long enough to be worth cutting short
"
  %rest = OpString "// second line of the source
void main() {}
"
  %name = OpString "a_name_that_goes_on_and_on_and_é_on_and_on_and_on_and_on_and_on_to_its_very_end"
          OpSource GLSL 450 %file "// old kind of source"
          OpSourceContinued "// more of that source"
  %void = OpTypeVoid
  %type = OpTypeFunction %void
  %uint = OpTypeInt 32 0
     %1 = OpConstant %uint 1
     %3 = OpConstant %uint 3
%source = OpExtInst %void %set DebugSource %file %text"#;

/// The function is on a line that only the continuation holds.
const SHADER_INFO: &str = "
  %more = OpExtInst %void %set DebugSourceContinued %rest
  %unit = OpExtInst %void %set DebugCompilationUnit %1 %3 %source %1
  %kind = OpExtInst %void %set DebugTypeFunction %3 %void
  %info = OpExtInst %void %set DebugFunction %name %kind %source %3 %1 %unit %name %3 %3";

const OPENCL_INFO: &str = "
  %unit = OpExtInst %void %set DebugCompilationUnit 1 3 %source GLSL
  %kind = OpExtInst %void %set DebugTypeFunction FlagIsPublic %void
  %info = OpExtInst %void %set DebugFunction %name %kind %source 1 1 %unit %name FlagIsPublic 1 %main";

const END: &str = "
  %main = OpFunction %void None %type
 %entry = OpLabel
          OpReturn
          OpFunctionEnd";

fn assert_valid(words: &[u32]) {
    let mut validator = Command::new("spirv-val");
    let validator = validator.arg("-").stdin(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut validator = validator.expect("this test needs spirv-val, which scripts/test provides");
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    validator.stdin.take().unwrap().write_all(&bytes).unwrap();
    let output = validator.wait_with_output().unwrap();
    let text = ir::text::disassemble(words).unwrap();
    assert!(output.status.success(), "{}\n{text}", String::from_utf8_lossy(&output.stderr));
}

/// What is left if the `DebugFunction` must stay, and a line that `is_needed`.
fn reduced(set: &str, info: &str, is_needed: fn(&str) -> bool) -> String {
    let words = ir::text::assemble(&[&START.replace("SET", set), info, END].concat(), Version::V1_3).unwrap();
    assert_valid(&words);
    let mut test = |words: &[u32]| {
        assert_valid(words);
        let text = ir::text::disassemble(words).unwrap();
        Answer::from(text.contains("DebugFunction ") && text.lines().any(is_needed))
    };
    ir::text::disassemble(&Reducer::new(&words, None).unwrap().run(&mut test, None).unwrap().best).unwrap()
}

#[test]
fn text_goes_from_debug_information_that_stays() {
    for (set, info) in [("NonSemantic.Shader.DebugInfo.100", SHADER_INFO), ("OpenCL.DebugInfo.100", OPENCL_INFO)] {
        let text = reduced(set, info, |line| line.contains("OpSource GLSL"));
        assert!(!text.contains("source") && !text.contains("Continued"), "{text}");
        assert!(text.contains("\"a.comp\"") && text.contains("\"a_name_that_goes_on_and_on_and_\""), "{text}");
    }
}

#[test]
fn a_source_that_must_stay_stays_whole() {
    let has_text = |line: &str| line.split_once("DebugSource ").is_some_and(|(_, operands)| operands.contains(' '));
    let text = reduced("NonSemantic.Shader.DebugInfo.100", SHADER_INFO, has_text);
    assert!(text.contains("cutting short") && text.contains("void main() {}"), "{text}");
}
