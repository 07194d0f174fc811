//! Cases of one shader, the choice of a device, and the ways in which the driver's process ends.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use pipeline::interface::Slot;
use pipeline::{Inputs, Outputs, Place, TestCase};
use process::Limits;
use serde_json::{Value, json};
use spirv_morph_vulkan::{Error, LOADER_VARIABLE, Outcome, Runner};

use crate::common::{WORKER, glsl, patient, read_module, runner, runner_of, stage};
use crate::{case, finish, finish_on, floats};

fn run(stage: &str, source: &str, given: Value) -> Outputs {
    finish(&case(&glsl(stage, source), given))
}

fn slot(binding: u32) -> Slot {
    Slot { set: 0, binding, element: 0 }
}

const DOUBLER: &str = "layout(binding = 0) buffer B { uint word; }; void main() { word *= 2; }";

fn assert_serves(runner: &mut Runner) {
    let case = case(&glsl("comp", DOUBLER), json!({"buffers": [{"set": 0, "binding": 0, "words": [21]}]}));
    assert_eq!(finish_on(runner, &case).words[&Place::Buffer(slot(0))], [42]);
}

#[test]
fn the_shipped_shaders_give_their_expected_results() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders");
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let modules: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|end| end == "spv")).collect();
    assert!(modules.len() >= 32);
    let mut runner = runner();
    for module in modules {
        let inputs = Inputs::from_json(&fs::read(module.with_extension("inputs.json")).unwrap()).unwrap();
        let expected: Value =
            serde_json::from_slice(&fs::read(module.with_extension("expected.json")).unwrap()).unwrap();
        let case = TestCase::new(stage(&read_module(&module)), inputs).unwrap();
        assert_eq!(finish_on(&mut runner, &case).to_json(), expected, "{}", module.display());
    }
}

#[test]
fn fragment_inputs_reach_every_kind_of_target() {
    let source = "
        layout(location = 0) in vec2 smoothly;
        layout(location = 0, component = 2) in float packed_beside;
        layout(location = 1) in Block { flat ivec2 numbers[2]; mat2 matrix; };
        layout(location = 5) flat in dvec3 wide;
        layout(location = 0) out vec2 colour;
        layout(location = 2) out vec4 further;
        layout(location = 3) out ivec3 integers;
        void main() {
            if (gl_FragCoord.x > 1 && gl_FragCoord.y > 1) discard;
            colour = vec2(gl_FrontFacing, gl_FragCoord.w - gl_FragCoord.z);
            further = vec4(smoothly, packed_beside, matrix[1][0]);
            integers = ivec3(numbers[1], wide.z);
            gl_FragDepth = gl_FragCoord.y / 2;
        }";
    let stage_inputs = json!([
        {"location": 0, "words": floats(&[1.0, 2.0, 3.0, 0.0]), "step_x": [2, 0, 0, 0], "step_y": [0, 4, 0, 0]},
        {"location": 2, "words": [7, -8i32 as u32, 0, 0]},
        {"location": 4, "words": floats(&[0.25, 0.0, 0.0, 0.0])},
        {"location": 6, "words": [0, 9f64.to_bits() >> 32, 0, 0]},
    ]);
    let outputs = run("frag", source, json!({"framebuffer": [2, 2], "stage_inputs": stage_inputs}));
    let further = [[2.0, 4.0, 3.0, 0.25], [4.0, 4.0, 3.0, 0.25], [2.0, 8.0, 3.0, 0.25], [0.0; 4]]
        .map(|texel| floats(&texel))
        .concat();
    let integers = [[7, -8i32 as u32, 9, 0].repeat(3), vec![0; 4]].concat();
    let targets = json!([{"location": 2, "words": further}, {"location": 3, "words": integers}]);
    let depth = floats(&[0.25, 0.25, 0.75, 0.0]);
    assert_eq!(outputs.to_json(), json!({"pixels": [0xFFFF, 0xFFFF, 0xFFFF, 0], "targets": targets, "depth": depth}));
}

#[test]
fn an_input_may_take_its_location_from_a_group_and_its_length_from_an_expression() {
    let words = glsl(
        "frag",
        "layout(constant_id = 0) const int n = 1; layout(location = 3) flat in uint given[n + 1];
         layout(location = 1) out uint result; void main() { result = given[1]; }",
    );
    let text = ir::text::disassemble(&words).unwrap();
    let line = text.lines().find(|line| line.ends_with("Location 3")).unwrap();
    let input = line.split_whitespace().nth(1).unwrap();
    let grouped = format!("OpDecorate %group Location 3\n%group = OpDecorationGroup\nOpGroupDecorate %group {input}");
    let words = ir::text::assemble(&text.replace(line, &grouped), ir::Version::V1_5).unwrap();
    let given = json!({"framebuffer": [1, 1], "stage_inputs": [{"location": 4, "words": [77, 0, 0, 0]}]});
    assert_eq!(finish(&case(&words, given)).words[&Place::Target(1)][0], 77);
}

#[test]
fn images_are_sampled_as_their_samplers_say() {
    let source = "
        layout(binding = 0) buffer B { float results[6]; };
        layout(binding = 1) uniform texture2D plain[2];
        layout(binding = 1) uniform sampler beside_it;
        layout(binding = 2) uniform sampler smooth_repeat;
        layout(binding = 3) uniform sampler2DShadow shadow;
        layout(set = 2, binding = 0) uniform samplerCube cube;
        float shade(sampler2DShadow map, float depth) { return textureLod(map, vec3(0, 0, depth), 0); }
        void main() {
            results[0] = textureLod(sampler2D(plain[0], beside_it), vec2(1.3), 0).r;
            results[1] = textureLod(sampler2D(plain[0], smooth_repeat), vec2(0), 0).r;
            results[2] = shade(shadow, 0.5);
            results[3] = shade(shadow, 0.75);
            results[4] = textureLod(cube, vec3(0, -1, 0), 0).r;
            results[5] = textureLod(cube, vec3(0, 0, 1), 0).r;
        }";
    let faces = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|face| floats(&[face; 4])).concat();
    let given = json!({
        "images": [
            {"set": 0, "binding": 1, "size": [2, 1, 1], "words": ([floats(&[2.0; 4]), floats(&[6.0; 4])].concat())},
            {"set": 0, "binding": 3, "size": [1, 1, 1], "words": floats(&[0.5])},
            {"set": 2, "binding": 0, "size": [1, 1, 6], "words": faces},
        ],
        "samplers": [{"set": 0, "binding": 2, "filter": "linear", "address": "repeat"}],
    });
    assert_eq!(run("comp", source, given).words[&Place::Buffer(slot(0))], floats(&[6.0, 4.0, 1.0, 0.0, 3.0, 4.0]));
}

#[test]
fn storage_of_every_kind_comes_back() {
    let source = "
        layout(binding = 0) buffer B { uint word; } pair[2];
        layout(binding = 1, rgba8) uniform image2D narrow;
        layout(binding = 2, r32ui) uniform uimageBuffer counters;
        layout(binding = 3) buffer Unused { uint unused; };
        layout(push_constant) uniform P { layout(offset = 4) uint amount; };
        void main() {
            pair[1].word += pair[0].word;
            imageStore(narrow, ivec2(1, 0), imageLoad(narrow, ivec2(0)).wzyx);
            imageAtomicAdd(counters, 1, amount);
        }";
    let buffers = |second: u32| {
        json!([
            {"set": 0, "binding": 0, "words": [1]},
            {"set": 0, "binding": 0, "element": 1, "words": [second]},
            {"set": 0, "binding": 3, "words": [5]},
        ])
    };
    let images = json!([
        {"set": 0, "binding": 1, "size": [2, 1, 1], "words": [0, 1, 2, 255, 9, 9, 9, 9]},
        {"set": 0, "binding": 2, "size": [2, 1, 1], "words": [10, 20]},
    ]);
    let given = json!({"dispatch": [1, 1, 1], "buffers": buffers(2), "images": images, "push_constants": [0, 7]});
    let images = json!([
        {"set": 0, "binding": 1, "words": [0, 1, 2, 255, 255, 2, 1, 0]},
        {"set": 0, "binding": 2, "words": [10, 27]},
    ]);
    assert_eq!(run("comp", source, given).to_json(), json!({"buffers": buffers(3), "images": images}));
}

#[test]
fn generated_code_finds_the_math_library() {
    let source = "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
        layout(binding = 0) buffer B { float x; }; void main() { x = cos(float16_t(x)); }";
    let outputs = run("comp", source, json!({"buffers": [{"set": 0, "binding": 0, "words": [0]}]}));
    assert_eq!(outputs.words[&Place::Buffer(slot(0))], floats(&[1.0]));
}

#[test]
fn what_is_unsupported_is_named() {
    let cases = [
        ("geom", "layout(points) in; layout(points, max_vertices = 256) out; layout(location = 0) out vec4 wide[8];
            void main() { wide[0] = vec4(1); }", "maxGeometryTotalOutputComponents"),
        ("tesc", "layout(vertices = 32) out; layout(location = 0) out vec4 wide[][31];
            void main() { wide[gl_InvocationID][0] = vec4(1); gl_out[gl_InvocationID].gl_Position = vec4(1); }",
            "maxTessellationControlPerVertexOutputComponents"),
        ("vert", "layout(location = 40) in vec4 far; void main() { gl_Position = far; }", "maxVertexInputAttributes"),
        ("mesh", "#extension GL_EXT_mesh_shader : require
            layout(triangles, max_vertices = 256, max_primitives = 1) out; layout(location = 0) out vec4 wide[][9];
            void main() { wide[0][0] = vec4(1); }", "maxMeshOutputMemorySize"),
        ("task", "#extension GL_EXT_mesh_shader : require
            taskPayloadSharedEXT float big[1 << 13]; void main() { big[0] = 1; EmitMeshTasksEXT(1, 1, 1); }",
            "maxTaskPayloadSize"),
        ("rchit", "#extension GL_EXT_ray_tracing : require
            hitAttributeEXT float big[99]; layout(location = 0) rayPayloadInEXT float p; void main() { p = big[9]; }",
            "maxRayHitAttributeSize"),
        ("comp", "#extension GL_KHR_cooperative_matrix : require\n#extension GL_KHR_memory_scope_semantics : require
            #pragma use_vulkan_memory_model
            layout(local_size_x = 64) in; layout(binding = 0) buffer B { float all[]; };
            void main() { coopMatStore(coopmat<float, gl_ScopeSubgroup, 7, 3, gl_MatrixUseAccumulator>(1), all, 0, 4, 0); }",
            "a shape of OpTypeCooperativeMatrixKHR"),
        ("comp", "shared float big[1 << 20]; void main() { big[0] = 1; }", "maxComputeSharedMemorySize"),
        // Padding counts: a driver may give each of these 16 bytes.
        ("comp", "shared vec3 big[1 << 20]; void main() { big[0].x = 1; }", "SharedMemorySize of 16777216"),
        ("comp", "layout(set = 60, binding = 0) buffer B { int i; }; void main() { i = 1; }", "maxBoundDescriptorSets"),
    ];
    let mut runner = runner();
    for (model, source, name) in cases {
        let outcome = runner.compile(&stage(&glsl(model, source)), &patient()).unwrap();
        assert!(matches!(&outcome, Outcome::Unsupported(feature) if feature.contains(name)), "{name}: {outcome}");
    }
}

#[test]
fn what_inputs_cannot_feed_is_built_but_not_run() {
    let cases = [
        ("tese", "layout(quads) in; void main() {}", "the tessellation evaluation stage"),
        (
            "comp",
            "layout(binding = 0) buffer B { int i; }; layout(binding = 0) uniform U { int j; }; void main() { i = j; }",
            "different types at set 0, binding 0",
        ),
        (
            "comp",
            "#extension GL_EXT_buffer_reference_uvec2 : require
            #extension GL_EXT_buffer_reference : require
            layout(buffer_reference) buffer B { int i; }; void main() { B(gl_WorkGroupID.xy).i = 1; }",
            "inputs that hold no pointer",
        ),
        (
            "frag",
            "layout(binding = 0) uniform sampler2DMS many; layout(location = 0) out vec4 colour;
            void main() { colour = texelFetch(many, ivec2(0), 1); }",
            "a multisampled image",
        ),
    ];
    let mut runner = runner();
    for (model, source, name) in cases {
        let words = glsl(model, source);
        assert_eq!(runner.compile(&stage(&words), &patient()).unwrap(), Outcome::Finished(()), "{name}");
        let outcome = runner.run(&case(&words, json!({})), &patient()).unwrap();
        assert!(matches!(&outcome, Outcome::Unsupported(feature) if feature.contains(name)), "{outcome}");
    }
}

#[test]
fn a_broadcast_may_come_from_an_invocation_that_is_no_constant() {
    let source = "#extension GL_KHR_shader_subgroup_ballot : require
        layout(local_size_x = 2) in; layout(binding = 0) buffer B { uint from; uint got[2]; };
        void main() { got[gl_LocalInvocationIndex] = subgroupBroadcast(7 + gl_SubgroupInvocationID, from); }";
    let outputs = run("comp", source, json!({"buffers": [{"set": 0, "binding": 0, "words": [1, 0, 0]}]}));
    assert_eq!(outputs.words[&Place::Buffer(slot(0))], [1, 8, 8]);
}

/// Lavapipe ends a single long loop by itself, so this one is long through its many workgroups.
fn endless() -> TestCase {
    let words = glsl("comp", "layout(binding = 0) buffer B { uint word; }; void main() { atomicAdd(word, 1); }");
    case(&words, json!({"dispatch": [65535, 65535, 1]}))
}

#[test]
fn compiling_does_not_run() {
    let mut runner = runner();
    assert_eq!(runner.compile(endless().stage(), &patient()).unwrap(), Outcome::Finished(()));
    let fragment =
        glsl("frag", "layout(location = 0) in vec4 a; layout(location = 0) out vec4 b; void main() { b = a; }");
    assert_eq!(runner.compile(&stage(&fragment), &patient()).unwrap(), Outcome::Finished(()));
}

#[test]
fn a_time_out_is_an_outcome_and_the_driver_restarts() {
    let (mut runner, endless) = (runner(), endless());
    let limits = Limits { time: Some(Duration::from_millis(300)), ..Limits::default() };
    assert!(matches!(runner.run(&endless, &limits).unwrap(), Outcome::TimedOut { .. }));
    assert_serves(&mut runner);
}

#[test]
#[cfg(unix)]
fn a_crash_is_an_outcome_and_the_driver_restarts() {
    // The system kills the process once it has had two seconds of CPU time.
    let line = format!("ulimit -c 0; ulimit -S -t 2; exec {}", process::quote(WORKER));
    let (mut runner, endless) = (runner_of(process::shell(line)), endless());
    let outcome = runner.run(&endless, &patient()).unwrap();
    assert_eq!(outcome.to_string(), "the driver's process was killed by SIGXCPU");
    assert_serves(&mut runner);
}

#[test]
#[cfg(unix)]
fn a_driver_that_overflows_its_stack_crashes_as_in_any_program() {
    // A loader whose first function calls itself for ever.
    let folder = tempfile::tempdir().unwrap();
    let source = "long vkGetInstanceProcAddr(void) { return vkGetInstanceProcAddr() + 1; }";
    fs::write(folder.path().join("loader.c"), source).unwrap();
    let built = process::shell("cc -O0 -w -shared -fPIC loader.c -o loader.so").current_dir(&folder).status();
    assert!(built.unwrap().success());

    let mut command = process::shell(format!("ulimit -c 0; ulimit -s 256; exec {}", process::quote(WORKER)));
    command.env(LOADER_VARIABLE, folder.path().join("loader.so"));
    let error = Runner::new(command, None).device().unwrap_err().to_string();
    assert!(error.ends_with("the driver's process was killed by SIGSEGV"), "{error}");
}

#[test]
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
fn a_traced_driver_gives_the_stack_of_its_crash() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = process::shell(format!("ulimit -c 0; echo $$ >id; exec {}", process::quote(WORKER)));
    command.current_dir(&folder);
    let (mut runner, endless) = (Runner::new(command, Some("llvmpipe")).traced(), endless());
    assert_serves(&mut runner);
    let mut killer = process::shell("sleep 1; kill -s ABRT $(cat id)").current_dir(&folder).spawn().unwrap();
    let outcome = runner.run(&endless, &patient()).unwrap();
    assert!(killer.wait().unwrap().success());
    assert_eq!(outcome.to_string(), "the driver's process was killed by SIGABRT");
    assert!(runner.take_stack().is_some_and(|stack| !stack.frames.is_empty()));
    assert_serves(&mut runner);
    assert_eq!(runner.take_stack(), None);
}

#[test]
fn inputs_that_do_not_fit_never_reach_the_driver() {
    let inputs = Inputs { dispatch: Some([1; 3]), ..Inputs::default() };
    let error = TestCase::new(stage(&glsl("comp", DOUBLER)), inputs).unwrap_err();
    assert!(error.to_string().contains("set 0, binding 0"), "{error}");
}

#[test]
fn devices_are_chosen_by_index_or_name() {
    let lavapipe = runner().device().unwrap();
    assert!(lavapipe.driver.contains("Mesa") && runner().devices().unwrap().contains(&lavapipe), "{lavapipe}");
    let choose = |choice: &str| Runner::new(Command::new(WORKER), Some(choice)).device();
    assert_eq!(choose(&lavapipe.index.to_string()).unwrap(), lavapipe);
    assert_eq!(choose("LLVMpipe").unwrap(), lavapipe);
    for choice in ["99", "no such device"] {
        let error = choose(choice).unwrap_err().to_string();
        assert!(error.contains(choice) && error.contains(&lavapipe.name), "{error}");
    }
}

#[test]
fn a_missing_loader_or_driver_is_explained() {
    for (variable, explanation) in [(LOADER_VARIABLE, "no Vulkan loader"), ("VK_DRIVER_FILES", "no usable driver")] {
        let mut command = Command::new(WORKER);
        command.env(variable, "/no/such/file");
        let error = Runner::new(command, None).device().unwrap_err();
        assert!(matches!(&error, Error::Unavailable(why) if why.contains(explanation)), "{error}");
    }
}

#[test]
fn the_first_requirement_that_the_device_lacks_is_named() {
    let mut runner = runner();
    let had = [
        "VK_KHR_16bit_storage",
        "VK_EXT_debug_utils",
        "shaderInt64",
        "Float16Int8Features.shaderFloat16",
        "SubgroupSupportedOperations.vote",
        "SubgroupSupportedStages.fragment",
        "FloatControlsProperties.shaderRoundingModeRTEFloat32",
    ]
    .map(String::from);
    assert_eq!(runner.lacks(&had).unwrap(), None);
    for lack in [
        "VK_ARM_tensors",
        "aFeatureOfTomorrow",
        "Tensors.shaderTensorAccess",
        "SubgroupSupportedStages.tessellationControl",
        "FloatControlsProperties.shaderRoundingModeRTZFloat32",
    ] {
        let names = [&had[..], &[lack.into(), "VK_later".into()]].concat();
        assert_eq!(runner.lacks(&names).unwrap().as_deref(), Some(lack));
    }
}
