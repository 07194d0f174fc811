//! The text of AmberScript tests. Amber itself is in no package registry, so none of them is run.

use std::fs;
use std::process::Command;

use pipeline::interface::Slot;
use pipeline::{Allowed, Inputs, Outputs, Place, Stage};
use serde_json::json;
use spirv_morph_vulkan::{Expectation, amber_script};

fn glsl(stage: &str, source: &str) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    let input = format!("shader.{stage}");
    fs::write(folder.path().join(&input), format!("#version 460\n{source}")).unwrap();
    let arguments = ["-V", "--target-env", "vulkan1.1", "-o", "out.spv", &input];
    let built = Command::new("glslang").args(arguments).current_dir(&folder).output().expect("run scripts/test");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stdout));
    ir::binary::words(&fs::read(folder.path().join("out.spv")).unwrap()).unwrap()
}

fn inputs(json: serde_json::Value) -> Inputs {
    serde_json::from_value(json).unwrap()
}

/// The script without its shaders, each of which must still assemble when it is cut where Amber cuts it.
fn outline(script: &str) -> String {
    let mut parts = script.split("\nSHADER ");
    let head = parts.next().unwrap().to_owned();
    parts.fold(head, |outline, part| {
        let (line, rest) = part.split_once('\n').unwrap();
        let (assembly, rest) = rest.split_once("END").unwrap();
        Stage::new(&ir::text::assemble(assembly, ir::Version::V1_3).unwrap()).unwrap();
        format!("{outline}\nSHADER {line}{rest}")
    })
}

#[test]
fn a_buffer_is_checked_as_far_as_it_is_known() {
    let words = glsl(
        "comp",
        "#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
        #extension GL_KHR_shader_subgroup_vote : require
        layout(binding = 1) buffer B { uint BLEND[]; };
        layout(binding = 2) buffer Unused { uint unused; };
        layout(push_constant) uniform P { uint scale; };
        void main() { BLEND[0] = uint(uint8_t(scale) * uint8_t(subgroupAll(scale > 0))); }",
    );
    let buffer = json!({"set": 0, "binding": 1, "words": [1, 2, 3, 4, 5, 6, 7, u32::MAX]});
    let inputs = inputs(json!({"dispatch": [2, 1, 1], "buffers": [buffer], "push_constants": [9]}));
    let place = Place::Buffer(Slot { set: 0, binding: 1, element: 0 });
    let allowed = vec![
        Allowed::Exact(9),
        Allowed::Exact(2),
        Allowed::Unknown,
        Allowed::Between { low: 3, high: 5 },
        Allowed::Float { low: -2.0, high: -1.0 },
        Allowed::Undefined,
        Allowed::Float { low: -1.0, high: 1.0 },
        Allowed::Between { low: u32::MAX, high: 1 },
    ];
    let wrong = Outputs::from_iter([(place, vec![9, 2, 0, 4, 0xbf80_0000, 0, 0, 77])]);
    let expectation =
        Expectation { inputs: &inputs, allowed: &Outputs::from_iter([(place, allowed)]), wrong: Some(&wrong) };
    let expected = "#!amber
# a title RUN

DEVICE_EXTENSION VK_KHR_shader_float16_int8
DEVICE_EXTENSION VK_KHR_shader_subgroup_extended_types
DEVICE_FEATURE Float16Int8Features.shaderInt8
DEVICE_FEATURE ShaderSubgroupExtendedTypesFeatures.shaderSubgroupExtendedTypes
DEVICE_FEATURE SubgroupSupportedOperations.basic
DEVICE_FEATURE SubgroupSupportedOperations.vote
DEVICE_FEATURE SubgroupSupportedStages.compute

SHADER compute compute_shader SPIRV-ASM TARGET_ENV spv1.3

BUFFER push_constants DATA_TYPE uint32 DATA
  9
END
BUFFER buffer_0_1 DATA_TYPE uint32 DATA
  1 2 3 4 5 6 7 4294967295
END

PIPELINE compute pipeline
  ATTACH compute_shader
  BIND BUFFER push_constants AS push_constant
  BIND BUFFER buffer_0_1 AS storage DESCRIPTOR_SET 0 BINDING 1
END

RUN pipeline 2 1 1
EXPECT buffer_0_1 IDX 0 EQ 9 2
EXPECT buffer_0_1 IDX 12 GE 3 3212836864
EXPECT buffer_0_1 IDX 12 LE 5 3221225472
EXPECT buffer_0_1 IDX 28 NE 77
";
    assert_eq!(outline(&amber_script("a title\nRUN", &words, Some(expectation))), expected);
}

#[test]
fn a_fragment_shader_gets_its_triangle_images_and_targets() {
    let words = glsl(
        "frag",
        "layout(binding = 0) uniform sampler2D picture;
        layout(location = 0) in vec2 at;
        layout(location = 0) out vec4 colour;
        layout(location = 2) out int count;
        void main() { colour = texture(picture, at); count = -3; }",
    );
    let texel = [0.5, 1.0, -2.0, 0.0].map(f32::to_bits);
    let inputs = inputs(json!({
        "framebuffer": [3, 1],
        "images": [{"set": 0, "binding": 0, "size": [1, 1, 1], "words": texel}],
        "samplers": [{"set": 0, "binding": 0, "filter": "linear", "address": "repeat"}],
    }));
    let (red, bounded) =
        (Allowed::Exact(0xff00_00ff), Allowed::Bytes { low: [127, 1, 0, 0], high: [128, 1, 0, 255], undefined: 8 });
    let counts = [[-3i32 as u32, 0, 0, 0].map(Allowed::Exact), [Allowed::Unknown; 4], [Allowed::Unknown; 4]];
    let allowed = Outputs::from_iter([(Place::Pixels, vec![red, red, bounded]), (Place::Target(2), counts.concat())]);
    let expected = "#!amber
# title

DEVICE_FEATURE independentBlend

SHADER vertex vertex_shader SPIRV-ASM TARGET_ENV spv1.3
SHADER fragment fragment_shader SPIRV-ASM TARGET_ENV spv1.3

# The vertex shader goes by the vertex's index alone.
BUFFER vertices DATA_TYPE float SIZE 3 FILL 0.0
BUFFER indices DATA_TYPE uint32 DATA 0 2 1 END
BUFFER framebuffer FORMAT R8G8B8A8_UNORM
BUFFER target_1 FORMAT R8G8B8A8_UNORM
BUFFER target_2 FORMAT R32G32B32A32_SINT
SAMPLER sampler_0_0 MAG_FILTER linear MIN_FILTER linear ADDRESS_MODE_U repeat ADDRESS_MODE_V repeat \
ADDRESS_MODE_W repeat MAX_LOD 0.0
IMAGE image_0_0 FORMAT R32G32B32A32_SFLOAT DIM_2D WIDTH 1 HEIGHT 1 DATA
  0.5 1.0 -2.0 0.0
END

PIPELINE graphics pipeline
  ATTACH vertex_shader
  ATTACH fragment_shader
  VERTEX_DATA vertices LOCATION 0
  INDEX_DATA indices
  FRAMEBUFFER_SIZE 3 1
  BIND BUFFER framebuffer AS color LOCATION 0
  BIND BUFFER target_1 AS color LOCATION 1
  BIND BUFFER target_2 AS color LOCATION 2
  BIND BUFFER image_0_0 AS combined_image_sampler SAMPLER sampler_0_0 DESCRIPTOR_SET 0 BINDING 0
END

CLEAR_COLOR pipeline 0 0 0 0
CLEAR pipeline
RUN pipeline DRAW_ARRAY AS TRIANGLE_LIST INDEXED START_IDX 0 COUNT 3
EXPECT framebuffer IDX 0 0 SIZE 2 1 EQ_RGBA 255 0 0 255
EXPECT framebuffer IDX 8 GE 127 1 0 0
EXPECT framebuffer IDX 8 LE 128 1 0 255
EXPECT target_2 IDX 0 GE -3 -2147483648 -2147483648 -2147483648
EXPECT target_2 IDX 0 LE -3 2147483647 2147483647 2147483647
";
    let expectation = Expectation { inputs: &inputs, allowed: &allowed, wrong: None };
    assert_eq!(outline(&amber_script("title", &words, Some(expectation))), expected);
}

#[test]
fn what_amber_lacks_is_said_at_the_top() {
    let words = glsl(
        "frag",
        "#extension GL_EXT_demote_to_helper_invocation : require
        layout(set = 1, binding = 3) uniform samplerCube sky;
        layout(location = 0) out vec4 colour;
        void main() { colour = texture(sky, vec3(1)); demote; }",
    );
    let script = amber_script("title", &words, None);
    let head = "#!amber\n# title\n#\n# INCOMPLETE. This script does not express:
#   - a cube image at set 1, binding 3
#   - the feature shaderDemoteToHelperInvocation\n\n";
    assert!(script.starts_with(head), "{script}");
    // A shader that is not known to finish is not run.
    assert!(script.contains("indices DATA_TYPE uint32 DATA 0 0 0 END") && !script.contains("EXPECT"), "{script}");
    assert!(amber_script("title", &glsl("vert", "void main() {}"), None).ends_with("because of the Vertex stage\n"));
}

#[test]
fn only_several_descriptors_are_bound_as_an_array() {
    let source = "layout(binding = 0) buffer A { int i; } one[1]; layout(binding = 1) buffer B { int i; } two[2];
        void main() { one[0].i = two[1].i; }";
    let script = amber_script("title", &glsl("comp", source), None);
    assert!(script.contains("BIND BUFFER buffer_0_0 AS storage"), "{script}");
    assert!(script.contains("BIND BUFFER_ARRAY buffer_0_1_0 buffer_0_1_1 AS storage"), "{script}");
}

#[test]
fn an_atomic_needs_the_feature_for_its_memory_and_type() {
    let head = "#extension GL_EXT_shader_atomic_float : require\n#extension GL_KHR_memory_scope_semantics : require
        layout(binding = 0, r32f) uniform image2D picture; layout(binding = 1) buffer B { double wide; };
        shared float near;";
    for (statement, feature) in [
        ("imageAtomicAdd(picture, ivec2(0), 1.0)", "shaderImageFloat32AtomicAdd"),
        ("imageAtomicExchange(picture, ivec2(0), 1.0)", "shaderImageFloat32Atomics"),
        ("atomicExchange(wide, 1.0lf)", "shaderBufferFloat64Atomics"),
        ("atomicStore(near, 1.0, gl_ScopeWorkgroup, 0, 0)", "shaderSharedFloat32Atomics"),
    ] {
        let script = amber_script("title", &glsl("comp", &format!("{head} void main() {{ {statement}; }}")), None);
        assert!(script.contains(&format!("the feature {feature}\n")), "{script}");
    }
}
