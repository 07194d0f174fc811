//! The text of exported tests, and that they read back. Amber itself is in no package registry, so it runs none.

use interp::{DEFAULT_FUEL, Mode, Program};
use pipeline::interface::Slot;
use pipeline::scene::ShaderId;
use pipeline::{Allowed, Inputs, Outputs, Place, Stage};
use serde_json::json;
use spirv_morph_files::amber::{Expected, Export, Script, Verdict};

fn glsl(stage: &str, source: &str) -> Vec<u32> {
    glsl_for("vulkan1.1", stage, source)
}

fn glsl_for(environment: &str, stage: &str, source: &str) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("shader.{stage}"));
    std::fs::write(&path, format!("#version 460\n{source}")).unwrap();
    ir::binary::words(&spirv_morph_files::glsl::compile_file(&path, environment.parse().ok()).unwrap()).unwrap()
}

struct Expectation<'a> {
    inputs: &'a Inputs,
    allowed: &'a Outputs<Allowed>,
    wrong: Option<&'a Outputs>,
}

/// Each script must read back.
fn amber_script(title: &str, words: &[u32], expectation: Option<Expectation>) -> String {
    let none = Inputs::default();
    let inputs = expectation.as_ref().map_or(&none, |it| it.inputs);
    let expected = expectation.map(|Expectation { allowed, wrong, .. }| Expected { allowed, wrong });
    let script = Export { title, words, inputs, expected, requirements: |_| Vec::new() }.script();
    Script::parse_alone(script.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{script}"));
    script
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

SHADER vertex vertex_shader SPIRV-ASM TARGET_ENV spv1.3
SHADER fragment fragment_shader SPIRV-ASM TARGET_ENV spv1.3

BUFFER indices DATA_TYPE uint32 DATA
  0 2 1
END
# No shader reads this. It only counts vertices.
BUFFER vertices DATA_TYPE uint32 SIZE 3 FILL 0
IMAGE target_0 FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 3 HEIGHT 1 FILL 0
BUFFER unused_1 FORMAT R8G8B8A8_UNORM
IMAGE target_2 FORMAT R32G32B32A32_SINT DIM_2D WIDTH 3 HEIGHT 1 FILL 0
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
  BIND BUFFER target_0 AS color LOCATION 0
  BIND BUFFER unused_1 AS color LOCATION 1
  BIND BUFFER target_2 AS color LOCATION 2
  BIND BUFFER image_0_0 AS combined_image_sampler SAMPLER sampler_0_0 DESCRIPTOR_SET 0 BINDING 0
END

CLEAR_COLOR pipeline 0 0 0 0
CLEAR pipeline
RUN pipeline DRAW_ARRAY AS TRIANGLE_LIST INDEXED START_IDX 0 COUNT 3
EXPECT target_0 IDX 0 0 SIZE 2 1 EQ_RGBA 255 0 0 255
EXPECT target_0 IDX 8 GE 127 1 0 0
EXPECT target_0 IDX 8 LE 128 1 0 255
EXPECT target_2 IDX 0 EQ -3
";
    let expectation = Expectation { inputs: &inputs, allowed: &allowed, wrong: None };
    assert_eq!(outline(&amber_script("title", &words, Some(expectation))), expected);
}

#[test]
fn what_amber_lacks_is_said_at_the_top() {
    let words = glsl(
        "frag",
        "layout(set = 1, binding = 3) uniform samplerCube sky;
        layout(location = 0) out vec4 colour;
        void main() { colour = texture(sky, vec3(1)); }",
    );
    let script = amber_script("title", &words, None);
    let head = "#!amber\n# title\n#\n# INCOMPLETE. This script does not express:
#   - a RUN, which needs every resource; so as it stands, this builds and checks nothing
#   - a cube image at set 1, binding 3
\n";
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
fn a_stage_that_is_only_built_comes_with_the_others() {
    let control = "layout(vertices = 4) out; layout(location = 0) in vec2 given[]; void main() { gl_TessLevelOuter[0] = given[0].x; }";
    let expected = "#!amber
# title

SHADER vertex vertex_shader SPIRV-ASM TARGET_ENV spv1.3
SHADER tessellation_control tessellation_control_shader SPIRV-ASM TARGET_ENV spv1.3
SHADER tessellation_evaluation tessellation_evaluation_shader SPIRV-ASM TARGET_ENV spv1.3
SHADER fragment fragment_shader SPIRV-ASM TARGET_ENV spv1.3

# No shader reads this. It only counts vertices.
BUFFER vertices DATA_TYPE uint32 SIZE 3 FILL 0
IMAGE target_0 FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 16 HEIGHT 16 FILL 0

PIPELINE graphics pipeline
  ATTACH vertex_shader
  ATTACH tessellation_control_shader
  ATTACH tessellation_evaluation_shader
  ATTACH fragment_shader
  VERTEX_DATA vertices LOCATION 0
  PATCH_CONTROL_POINTS 32
  FRAMEBUFFER_SIZE 16 16
  BIND BUFFER target_0 AS color LOCATION 0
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
    let attributes: Vec<&str> = script
        .lines()
        .filter_map(|line| line.split_once(" LOCATION ")?.1.strip_suffix(" OFFSET 0 STRIDE 32"))
        .collect();
    assert_eq!(
        attributes,
        ["1 FORMAT R32G32B32A32_SINT", "2 FORMAT R64G64B64_SFLOAT", "4 FORMAT R64_SFLOAT", "5 FORMAT R64_SFLOAT"]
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
}

#[test]
fn only_several_descriptors_are_bound_as_an_array() {
    let source = "layout(binding = 0) buffer A { int i; } one[1]; layout(binding = 1) buffer B { int i; } two[2];
        void main() { one[0].i = two[1].i; }";
    let script = amber_script("title", &glsl("comp", source), None);
    assert!(script.contains("BIND BUFFER buffer_0_0 AS storage"), "{script}");
    assert!(script.contains("BIND BUFFER_ARRAY buffer_0_1 buffer_0_1_1 AS storage"), "{script}");
}

/// The script of what the interpreter allows.
fn exported(words: &[u32], inputs: &Inputs) -> String {
    let program = Program::of(&Stage::with(words, inputs.selection()).unwrap()).unwrap();
    let inputs = &inputs.clone().completed(program.interface(), 1, &[]).unwrap();
    let run = program.run(inputs, Mode::Tracked, DEFAULT_FUEL).unwrap();
    let allowed = &run.results().unwrap_or_else(|| panic!("{}", run.outcome)).allowed;
    amber_script("title", words, Some(Expectation { inputs, allowed, wrong: None }))
}

fn verdict(script: &str) -> Verdict {
    Script::parse_alone(script.as_bytes()).unwrap().interpret(DEFAULT_FUEL)
}

#[test]
fn the_built_in_shaders_meet_their_own_scripts() {
    for shader in shaders::SHADERS.iter().step_by(3) {
        let script = exported(&ir::binary::words(shader.module).unwrap(), &Inputs::from_json(shader.inputs).unwrap());
        assert_eq!(verdict(&script), Verdict::Met, "{}", shader.name);
    }
}

#[test]
fn faces_depths_samplers_and_missing_channels_read_back() {
    let source = "layout(binding = 0) uniform sampler2DShadow shadow; layout(binding = 1) uniform samplerBuffer texels;
        layout(binding = 2) uniform texture3D volume; layout(binding = 3) uniform sampler nearest;
        layout(location = 0) in vec3 at; layout(location = 0) out vec3 colour; layout(location = 1) out vec4 wide;
        void main() {
            colour = gl_FrontFacing ? vec3(0.3, 1, 0) : vec3(0);
            wide = texelFetch(texels, 1) + texture(sampler3D(volume, nearest), at) + texture(shadow, at);
            gl_FragDepth = 0.25;
        }";
    let script = exported(&glsl("frag", source), &Inputs::default());
    assert!(!script.contains("INCOMPLETE") && script.contains("\nEXPECT depth IDX 0 EQ 0.25 "), "{script}");
    assert_eq!(verdict(&script), Verdict::Met, "{script}");
    assert!(matches!(verdict(&script.replace("\n  0 2 1\n", "\n  0 1 2\n")), Verdict::NotMet(_)));
}

#[test]
fn specialisation_subgroups_and_the_letters_that_end_a_shader_are_kept() {
    let source = "layout(constant_id = 4) const int ENDS = 1; layout(constant_id = 5) const double wide = 1;
        layout(local_size_x = 16) in; layout(binding = 0) buffer B { int all[]; };
        void main() { all[gl_LocalInvocationIndex] = ENDS + int(wide); }";
    let (words, subgroups) = (glsl("comp", source), json!({"size": 16, "full": true}));
    let given = inputs(json!({"specialisation": [{"id": 4, "bits": 6}], "subgroups": subgroups}));
    let text = exported(&words, &given);
    let script = Script::parse_alone(text.as_bytes()).unwrap();
    let selection = &script.scene.pipelines[0].stages[0].selection;
    assert_eq!((&selection.specialisation, selection.subgroups), (&given.specialisation, given.subgroups));
    assert_eq!((script.shaders[0].words.as_ref(), script.interpret(DEFAULT_FUEL)), (Ok(&words), Verdict::Met));
    assert!(text.contains("DEVICE_FEATURE SubgroupSizeControl.computeFullSubgroups\n") && text.contains(" EQ 7 7 "));

    let text = exported(&words, &inputs(json!({"specialisation": [{"id": 5, "bits": 0}]})));
    assert!(text.contains("#   - the specialisation of constant 5, which has 64 bits\n") && !text.contains("\nRUN"));
}

#[test]
fn a_constant_may_take_its_id_from_a_group() {
    let source = "layout(constant_id = 5) const double wide = 1;
        layout(binding = 0) buffer B { int word; }; void main() { word = int(wide); }";
    let text = ir::text::disassemble(&glsl("comp", source)).unwrap();
    let line = text.lines().find(|line| line.ends_with("SpecId 5")).unwrap();
    let constant = line.split_whitespace().nth(1).unwrap();
    let grouped = format!("OpDecorate %group SpecId 5\n%group = OpDecorationGroup\nOpGroupDecorate %group {constant}");
    let words = ir::text::assemble(&text.replace(line, &grouped), ir::Version::V1_3).unwrap();
    let script = exported(&words, &inputs(json!({"specialisation": [{"id": 5, "bits": 0}]})));
    assert!(script.contains("#   - the specialisation of constant 5, which has 64 bits\n"), "{script}");
    assert!(!script.contains("SPECIALIZE") && !script.contains("\nRUN"), "{script}");
}

#[test]
fn a_whole_scene_reads_back_with_its_commands() {
    let text = "#!amber
        SHADER vertex place GLSL
        #version 450
        layout(location = 0) in vec2 corner; layout(location = 1) in float shift;
        void main() { gl_Position = vec4(corner.x + shift, corner.y, 0.5, 1); }
        END
        SHADER fragment paint GLSL
        #version 450
        layout(binding = 0) buffer B { uint level; }; layout(location = 0) out vec4 colour;
        void main() { colour = vec4(level, 0, 0, 1); }
        END
        SHADER compute raise GLSL
        #version 450
        layout(binding = 0) buffer B { uint level; }; void main() { level += 1; }
        END
        BUFFER corners DATA_TYPE vec2<float> DATA 9 9 -1 -1 -0.5 -1 -1 1 -0.5 1 END
        BUFFER shifts DATA_TYPE float DATA 9 0 1 END
        BUFFER order DATA_TYPE uint32 DATA 0 1 2 3 0 END
        BUFFER level DATA_TYPE uint32 DATA 0 END
        BUFFER picture FORMAT B8G8R8A8_UNORM
        BUFFER depths FORMAT D16_UNORM
        PIPELINE compute raising
          ATTACH raise
          BIND BUFFER level AS storage DESCRIPTOR_SET 0 BINDING 0
        END
        PIPELINE graphics painting
          ATTACH place
          ATTACH paint
          FRAMEBUFFER_SIZE 4 2
          VERTEX_DATA corners LOCATION 0
          VERTEX_DATA shifts LOCATION 1 RATE instance
          INDEX_DATA order
          DEPTH TEST on WRITE on COMPARE_OP less END
          BIND BUFFER level AS storage DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER picture AS color LOCATION 0
          BIND BUFFER depths AS depth_stencil
        END
        RUN raising 1 1 1
        CLEAR_COLOR painting 0 0 255 255
        CLEAR painting
        RUN painting DRAW_ARRAY AS TRIANGLE_STRIP INDEXED START_IDX 1 COUNT 4 START_INSTANCE 1 INSTANCE_COUNT 2
        EXPECT picture IDX 2 0 SIZE 1 2 EQ_RGBA 255 0 0 255
        EXPECT picture IDX 3 0 SIZE 1 2 EQ_RGBA 0 0 255 255
        CLEAR_COLOR painting 1 2 3 4
        CLEAR painting";
    let first = Script::parse("scene.amber".as_ref(), text.as_bytes(), None).unwrap();
    assert_eq!(first.interpret(DEFAULT_FUEL), Verdict::Met);
    let (words, scene) = first.scene.with_subject(ShaderId(1));
    let inputs = Inputs::of_scene(scene);
    let script = exported(&words, &inputs);
    assert_eq!(verdict(&script), Verdict::Met, "{script}");
    for part in ["\nCLEAR_COLOR painting 0 0 255 255\n", "IDX 2 1 SIZE 1 1 EQ_RGBA 255 0 0 255", "EQ_RGBA 1 2 3 4\n"] {
        assert!(script.contains(part) && !script.contains("INCOMPLETE"), "{part} in {script}");
    }
    assert!(matches!(verdict(&script.replace("RUN raising 1 1 1\n", "")), Verdict::NotMet(_)));

    let built =
        Export { title: "", words: &words, inputs: &inputs, expected: None, requirements: |_| Vec::new() }.script();
    let runs: Vec<&str> = built.lines().filter(|line| line.starts_with("RUN")).collect();
    assert_eq!(runs, ["RUN painting DRAW_ARRAY AS TRIANGLE_STRIP START_IDX 0 COUNT 1"]);
    assert_eq!(Script::parse_alone(built.as_bytes()).unwrap().beyond, None);
}

/// Version 0.1.0 wrote it, for a fragment shader with images, two targets and a depth.
#[test]
fn a_script_of_an_earlier_release_reads_back() {
    let script = include_str!("amber_released.amber");
    assert_eq!(verdict(script), Verdict::Met);
    assert!(matches!(verdict(&script.replace("depth IDX 0 EQ 0.25", "depth IDX 0 EQ 0.5")), Verdict::NotMet(_)));
}
