//! Facts that are learned by running a shader.

use files::Shader;
use ir::Version;
use pipeline::Inputs;
use transform::facts::Fact;

const SHADER: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %Data Block
    OpMemberDecorate %Data 0 Offset 0
    OpDecorate %data DescriptorSet 0
    OpDecorate %data Binding 0
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %four = OpTypeVector %uint 4
    %Data = OpTypeStruct %four
    %to_Data = OpTypePointer Uniform %Data
    %data = OpVariable %to_Data Uniform
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %all = OpLoad %Data %data
    OpReturn
    OpFunctionEnd"#;

const INPUTS: &str = r#"{
    "dispatch": [1, 1, 1],
    "buffers": [{"set": 0, "binding": 0, "words": [1, 2, 3, 4]}],
    "memory": [{"words": [0]}],
    "pointers": [{"at": {"buffer": {"set": 0, "binding": 0, "element": 0}}, "word": 0, "to": {"memory": 0}}]
}"#;

#[test]
fn the_words_of_an_address_are_no_known_uniforms() {
    let module = ir::binary::bytes(&ir::text::assemble(SHADER, Version::V1_3).unwrap());
    let mut shader = Shader::parse("shader".as_ref(), &module, None, Default::default()).unwrap();
    spirv_morph_learn::add_facts(&mut shader, &Inputs::from_json(INPUTS.as_bytes()).unwrap(), 1000);
    let word = |fact: &Fact| if let Fact::ConstantUniform(it) = fact { Some(it.constant_word[0]) } else { None };
    assert_eq!(Vec::from_iter(shader.facts.iter().filter_map(word)), [3, 4]);
}
