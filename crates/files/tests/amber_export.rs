//! The text of AmberScript tests. Amber itself is in no package registry, so none of them is run.

use std::fs;
use std::process::Command;

use pipeline::interface::Slot;
use pipeline::{Allowed, Inputs, Outputs, Place, Stage};
use serde_json::json;
use spirv_morph_vulkan::{Expectation, amber_script};

fn glsl(stage: &str, source: &str) -> Vec<u32> {
    glsl_for("vulkan1.1", stage, source)
}

fn glsl_for(environment: &str, stage: &str, source: &str) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    let input = format!("shader.{stage}");
    fs::write(folder.path().join(&input), format!("#version 460\n{source}")).unwrap();
    let arguments = ["-V", "--target-env", environment, "-o", "out.spv", &input];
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
EXPECT target_2 IDX 0 EQ -3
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
#   - a RUN, which needs every resource; so as it stands, this builds and checks nothing
#   - a cube image at set 1, binding 3
#   - the feature shaderDemoteToHelperInvocation\n\n";
    assert!(script.starts_with(head), "{script}");
    let mesh = "#extension GL_EXT_mesh_shader : require
        layout(points, max_vertices = 1, max_primitives = 1) out; void main() {}";
    let script = amber_script("title", &glsl_for("vulkan1.2", "mesh", mesh), None);
    assert!(
        script.ends_with(
            "INCOMPLETE. This script does not express:\n#   - any of it, because of task and mesh shaders\n"
        )
    );
}

/// The script of a run on made-up inputs, in which `place` must hold `allowed`.
fn checking(words: &[u32], place: Place, allowed: Vec<Allowed>, wrong: Option<Vec<u32>>) -> String {
    let inputs = Inputs::made_up(Stage::new(words).unwrap().interface(), 0, &[]).unwrap();
    let (allowed, wrong) =
        (Outputs::from_iter([(place, allowed)]), wrong.map(|words| Outputs::from_iter([(place, words)])));
    amber_script("title", words, Some(Expectation { inputs: &inputs, allowed: &allowed, wrong: wrong.as_ref() }))
}

fn checks(script: &str) -> Vec<&str> {
    script.lines().filter_map(|line| line.strip_prefix("EXPECT ")).collect()
}

const FIRST: Slot = Slot { set: 0, binding: 0, element: 0 };

fn storing(format: &str) -> Vec<u32> {
    let declaration = format!("layout(binding = 0, {format}) uniform image2D picture;");
    glsl("comp", &format!("{declaration} void main() {{ imageStore(picture, ivec2(0), vec4(1)); }}"))
}

#[test]
fn a_script_that_leaves_a_resource_out_runs_and_checks_nothing() {
    let source = "layout(binding = 0) buffer B { float f; }; layout(binding = 1) uniform sampler2DArray layers;
        void main() { f = textureLod(layers, vec3(0), 0).x; }";
    let script = checking(&glsl("comp", source), Place::Buffer(FIRST), vec![Allowed::Exact(1)], None);
    assert!(script.contains("#   - an image with layers at set 0, binding 1\n"), "{script}");
    assert!(!script.contains("\nRUN") && checks(&script).is_empty(), "{script}");
}

#[test]
fn every_check_of_floats_rules_out_nan() {
    let allowed = vec![Allowed::Float { low: -1.0, high: 1.5 }, Allowed::Exact((-1f32).to_bits())];
    let script = checking(&storing("r32f"), Place::Image(FIRST), allowed, Some(vec![f32::NAN.to_bits(); 2]));
    let expected = ["IDX 0 GE -1.0", "IDX 0 LE 1.5", "IDX 0 NE -2.0", "IDX 4 EQ -1.0", "IDX 4 NE 1.0"];
    assert_eq!(checks(&script), expected.map(|check| format!("image_0_0 {check}")));
    assert!(!script.contains("INCOMPLETE"), "{script}");
}

#[test]
fn sixteen_bit_floats_are_checked() {
    let (one_and_a_half, least_denormal) = (Allowed::Exact(0x3E00), Allowed::Exact(1));
    let (from_minus_one, one) = (Allowed::Between { low: 0xBC00, high: 0xC000 }, Allowed::Exact(0x3C00));
    let allowed = vec![one_and_a_half, least_denormal, from_minus_one, one];
    let script = checking(&storing("rg16f"), Place::Image(FIRST), allowed.clone(), None);
    let expected = ["0 EQ 1.5 0.0", "0 NE -1.0 -1.0", "4 GE -2.0 1.0", "4 LE -1.0 1.0", "4 NE 1.0 -1.0"];
    assert_eq!(checks(&script), expected.map(|check| format!("image_0_0 IDX {check}")));
    // Amber reads one denormal as it does another.
    let script = checking(&storing("rg16f"), Place::Image(FIRST), allowed, Some(vec![0x3E00, 2, 0xBC00, 0x3C00]));
    assert!(script.contains("#   - a check of the words that are wrong\n"), "{script}");
}

#[test]
fn a_target_of_two_floats_is_checked_texel_by_texel() {
    let words = glsl("frag", "layout(location = 1) out vec2 pair; void main() { pair = vec2(1.5, 0.5); }");
    let texel = [1.5, 0.5, 0.0, 0.0].map(|value: f32| Allowed::Exact(value.to_bits()));
    let script = checking(&words, Place::Target(1), texel.repeat(2), None);
    let expected = ["0 EQ 1.5 0.5", "0 NE -1.0 -1.0", "16 EQ 1.5 0.5", "16 NE -1.0 -1.0"];
    assert_eq!(checks(&script), expected.map(|check| format!("target_1 IDX {check}")));
}

#[test]
fn a_script_names_the_version_of_vulkan_that_it_needs() {
    for (environment, option) in [("vulkan1.1", None), ("vulkan1.2", Some("-v 1.2")), ("vulkan1.3", Some("-v 1.3"))] {
        let script = amber_script("title", &glsl_for(environment, "comp", "void main() {}"), None);
        let said = script.lines().find_map(|line| line.strip_prefix("# Run it with `amber ")?.split('`').next());
        assert_eq!(said, option, "{script}");
    }
}

#[test]
fn the_memory_model_zeroed_memory_and_float_controls_are_asked_for() {
    let source = "#extension GL_KHR_memory_scope_semantics : require
        #extension GL_EXT_null_initializer : require
        #extension GL_EXT_spirv_intrinsics : require
        #pragma use_vulkan_memory_model
        spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], capabilities = [4468], 4463, 32);
        shared uint near = {}; layout(binding = 0) buffer B { uint far; };
        void main() { atomicStore(far, near, gl_ScopeDevice, 0, 0); }";
    let script = amber_script("title", &glsl("comp", source), None);
    let expected = "#!amber
# title

DEVICE_EXTENSION VK_KHR_shader_float_controls
DEVICE_EXTENSION VK_KHR_vulkan_memory_model
DEVICE_EXTENSION VK_KHR_zero_initialize_workgroup_memory
DEVICE_FEATURE VulkanMemoryModelFeatures.vulkanMemoryModel
DEVICE_FEATURE VulkanMemoryModelFeatures.vulkanMemoryModelDeviceScope
DEVICE_FEATURE ZeroInitializeWorkgroupMemoryFeatures.shaderZeroInitializeWorkgroupMemory
DEVICE_PROPERTY FloatControlsProperties.shaderRoundingModeRTZFloat32

";
    assert!(script.starts_with(expected), "{script}");
}

#[test]
fn a_stage_that_is_only_built_comes_with_the_others() {
    let control = "layout(vertices = 4) out; layout(location = 0) in vec2 given[]; void main() { gl_TessLevelOuter[0] = given[0].x; }";
    let expected = "#!amber
# title

DEVICE_FEATURE tessellationShader

SHADER vertex vertex_shader SPIRV-ASM TARGET_ENV spv1.3
SHADER tessellation_control tessellation_control_shader SPIRV-ASM TARGET_ENV spv1.3
SHADER tessellation_evaluation tessellation_evaluation_shader SPIRV-ASM TARGET_ENV spv1.3
SHADER fragment fragment_shader SPIRV-ASM TARGET_ENV spv1.3

# The vertex shader goes by the vertex's index alone.
BUFFER vertices DATA_TYPE float SIZE 3 FILL 0.0
BUFFER framebuffer FORMAT R8G8B8A8_UNORM

PIPELINE graphics pipeline
  ATTACH vertex_shader
  ATTACH tessellation_control_shader
  ATTACH tessellation_evaluation_shader
  ATTACH fragment_shader
  VERTEX_DATA vertices LOCATION 0
  PATCH_CONTROL_POINTS 32
  FRAMEBUFFER_SIZE 1 1
  BIND BUFFER framebuffer AS color LOCATION 0
END

# Amber builds the pipeline at a draw, and takes no fewer vertices than one.
# A driver may run the shader for it, on data that is made up.
CLEAR_COLOR pipeline 0 0 0 0
CLEAR pipeline
RUN pipeline DRAW_ARRAY AS PATCH_LIST START_IDX 0 COUNT 1
";
    assert_eq!(outline(&amber_script("title", &glsl("tesc", control), None)), expected);

    let vertex =
        "layout(location = 1) in ivec2 i; layout(location = 2) in dvec3 d; layout(location = 4) in double e[2];
        void main() { gl_Position = vec4(i, d.z, e[1]); }";
    let script = amber_script("title", &glsl("vert", vertex), None);
    let buffers: Vec<&str> =
        script.lines().filter_map(|line| line.strip_prefix("BUFFER attribute_")?.split(" SIZE").next()).collect();
    assert_eq!(
        buffers,
        ["1 DATA_TYPE vec4<int32>", "2 DATA_TYPE vec3<double>", "4 DATA_TYPE double", "5 DATA_TYPE double"]
    );
}

#[test]
fn a_ray_stage_gets_its_groups_and_a_scene() {
    let source = "#extension GL_EXT_ray_tracing : require
        layout(binding = 3) uniform accelerationStructureEXT scene; layout(location = 0) rayPayloadInEXT float p;
        void main() { traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(p), 0, vec3(1), 9, 0); }";
    let script = outline(&amber_script("title", &glsl_for("vulkan1.2", "rmiss", source), None));
    let end = "PIPELINE raytracing pipeline
  SHADER_GROUP group_0 ray_generation_shader
  SHADER_GROUP group_1 miss_shader
  SHADER_BINDING_TABLE generation
    group_0
  END
  BIND ACCELERATION_STRUCTURE scene_0_3 DESCRIPTOR_SET 0 BINDING 3
END

# This builds the pipeline, and runs no invocation of the shader.
RUN pipeline RAYGEN generation 0 0 0
";
    assert!(script.ends_with(end) && !script.contains("INCOMPLETE"), "{script}");
    assert!(script.contains("\nDEVICE_EXTENSION VK_KHR_deferred_host_operations\n"), "{script}");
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
