//! Pipelines for every stage, on lavapipe.

use pipeline::scene::{PipelineId, Topology};
use pipeline::{Scene, Stage};
use spirv::ExecutionModel::{self, *};
use spirv_morph_vulkan::Outcome;

use crate::common::{assert_valid, glsl, patient, runner, stage};

const EXTENSIONS: [&str; 8] = [
    "EXT_buffer_reference",
    "EXT_buffer_reference_uvec2",
    "EXT_mesh_shader",
    "EXT_ray_tracing",
    "EXT_ray_query",
    "EXT_shader_explicit_arithmetic_types",
    "KHR_cooperative_matrix",
    "KHR_memory_scope_semantics",
];

/// Every shader starts with a store to the address in its push constants. A rehearsal leaves that null, so one
/// invocation would crash the driver.
fn shader(extension: &str, declarations: &str, statements: &str) -> Stage {
    let wanted = |name: &&&str| match **name {
        "EXT_mesh_shader" => ["mesh", "task"].contains(&extension) || declarations.contains("perprimitive"),
        "EXT_ray_tracing" => extension.starts_with('r'),
        _ => true,
    };
    let head: String =
        EXTENSIONS.iter().filter(wanted).map(|name| format!("#extension GL_{name} : require\n")).collect();
    let trap = "layout(buffer_reference) buffer Trap { uint word; }; layout(push_constant) uniform P { Trap trap; };";
    stage(&glsl(extension, &format!("{head}{trap}\n{declarations}\nvoid main() {{ trap.word = 1; {statements} }}")))
}

/// Shaders, each with the stages of its pipeline.
fn samples() -> Vec<(Stage, &'static [ExecutionModel])> {
    const TESSELLATION: &[ExecutionModel] = &[Vertex, TessellationControl, TessellationEvaluation, Fragment];
    let payload = "struct Payload { vec3 colour; bool hit; uint path[2]; };";
    let incoming = format!("{payload} layout(location = 0) rayPayloadInEXT Payload p; hitAttributeEXT vec2 at;");
    let scene = "layout(binding = 0) uniform accelerationStructureEXT scene;";
    let trace = "traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0, vec3(1), 9, 0);";
    let mesh = "layout(local_size_x = 4) in; layout(lines, max_vertices = 4, max_primitives = 2) out;
        layout(location = 0) out vec3 normal[]; layout(location = 1) perprimitiveEXT out ivec2 tag[];";
    let emit =
        "SetMeshOutputsEXT(4, 2); gl_MeshVerticesEXT[0].gl_Position = vec4(1); normal[0] = vec3(1); tag[1] = ivec2(2);
        gl_PrimitiveLineIndicesEXT[0] = uvec2(0, 1); gl_MeshPrimitivesEXT[0].gl_Layer = 0;";
    let task_payload = "struct Job { uint8_t small; bool flag; mat2 m; }; taskPayloadSharedEXT Job job;";
    vec![
        (
            shader(
                "vert",
                "layout(location = 0) in mat2 m; layout(location = 2, component = 2) in ivec2 i; layout(location = 3) in uint u;
                layout(location = 0) out Block { vec2 a; flat int b[2]; }; layout(location = 4) flat out dvec3 wide;",
                "a = m[1]; b[1] = i.y; wide = dvec3(u); gl_Position = vec4(1); gl_ClipDistance[1] = 1;",
            ),
            &[Vertex, Fragment],
        ),
        (
            shader(
                "tesc",
                "layout(vertices = 5) out; layout(location = 0) in vec4 given[][6]; layout(location = 0) out vec2 passed[];
                layout(location = 1) patch out Patch { ivec3 whole; };",
                "passed[gl_InvocationID] = given[1][5].xy; whole = ivec3(1); gl_TessLevelOuter[0] = gl_in[0].gl_PointSize;
                gl_out[gl_InvocationID].gl_Position = gl_in[2].gl_Position; gl_out[gl_InvocationID].gl_PointSize = 1;",
            ),
            TESSELLATION,
        ),
        (
            shader(
                "tese",
                "layout(isolines, point_mode) in; layout(location = 0) in vec3 given[];
                layout(location = 1) patch in uint whole[2]; layout(location = 0) out float passed;",
                "passed = given[1].z * whole[1] * gl_TessLevelOuter[1]; gl_Position = gl_in[0].gl_Position; gl_PointSize = 2;",
            ),
            TESSELLATION,
        ),
        (
            shader(
                "geom",
                "layout(triangles_adjacency, invocations = 2) in; layout(line_strip, max_vertices = 2) out;
                layout(location = 0) in Block { vec2 a; } given[]; layout(location = 0) out vec2 passed;",
                "passed = given[5].a; gl_Position = gl_in[4].gl_Position; gl_Layer = gl_InvocationID; EmitVertex();",
            ),
            &[Vertex, Geometry, Fragment],
        ),
        (
            shader(
                "geom",
                "layout(lines) in; layout(points, max_vertices = 2) out; layout(location = 0) out float first;
                layout(location = 1, stream = 1, xfb_buffer = 1, xfb_offset = 0) out float second;",
                "first = 1; EmitStreamVertex(0); second = 2; EmitStreamVertex(1);",
            ),
            &[Vertex, Geometry, Fragment],
        ),
        (
            shader(
                "frag",
                "layout(binding = 0, input_attachment_index = 1) uniform isubpassInput earlier[2];
                layout(binding = 1, input_attachment_index = 4) uniform subpassInputMS many;
                layout(binding = 2, r11f_g11f_b10f) uniform image2D packed; layout(location = 1) out vec4 colour;",
                "colour = subpassLoad(earlier[1]) + subpassLoad(many, 3) + imageLoad(packed, ivec2(0)); gl_FragDepth = 0;",
            ),
            &[Vertex, Fragment],
        ),
        (
            shader(
                "frag",
                "layout(location = 0) perprimitiveEXT in vec2 face; layout(location = 1) in vec2 smoothly;
                layout(location = 0) out vec4 colour;",
                "colour = vec4(face, smoothly) * gl_PrimitiveID;",
            ),
            &[MeshEXT, Fragment],
        ),
        (shader("task", task_payload, "job.flag = true; EmitMeshTasksEXT(2, 1, 1);"), &[TaskEXT, MeshEXT, Fragment]),
        (shader("mesh", mesh, emit), &[MeshEXT, Fragment]),
        (
            shader("mesh", &format!("{mesh} {task_payload}"), &format!("{emit} normal[1].x = job.m[1][1];")),
            &[TaskEXT, MeshEXT, Fragment],
        ),
        (shader("rgen", &format!("{payload} {scene} layout(location = 0) rayPayloadEXT Payload p;"), trace), &[RayGenerationKHR]),
        (
            shader("rchit", &format!("{incoming} {scene}"), &format!("p.colour.xy = at; {trace}")),
            &[RayGenerationKHR, ClosestHitKHR],
        ),
        (shader("rahit", &incoming, "if (at.x > 0) ignoreIntersectionEXT;"), &[RayGenerationKHR, AnyHitKHR]),
        (shader("rint", "hitAttributeEXT vec2 at;", "at = vec2(1); reportIntersectionEXT(1, 0);"), &[RayGenerationKHR, IntersectionKHR]),
        (
            shader("rmiss", "layout(location = 0) rayPayloadInEXT Trap p; layout(shaderRecordEXT) buffer R { uint r; };", "p.word = r;"),
            &[RayGenerationKHR, MissKHR],
        ),
        (shader("rcall", "layout(location = 0) callableDataInEXT vec2 data;", "data *= 2;"), &[RayGenerationKHR, CallableKHR]),
        (
            shader(
                "comp",
                scene,
                "rayQueryEXT query; rayQueryInitializeEXT(query, scene, 0, 255, vec3(0), 0, vec3(1), 9);
                while (rayQueryProceedEXT(query)) trap.word++;",
            ),
            &[GLCompute],
        ),
        (
            shader(
                "comp",
                "layout(local_size_x = 64) in; layout(binding = 0) buffer B { float16_t all[]; };
                #pragma use_vulkan_memory_model
                #define MATRIX(use) coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUse##use>",
                "coopMatStore(coopMatMulAdd(MATRIX(A)(1), MATRIX(B)(2), MATRIX(Accumulator)(3)), all, 0, 8, 0);",
            ),
            &[GLCompute],
        ),
    ]
}

#[test]
fn every_stage_is_built_and_rehearsed_and_no_invocation_runs() {
    let mut runner = runner();
    for (subject, models) in samples() {
        for outcome in [runner.compile(&subject, &patient()), runner.rehearse(&subject, &patient())] {
            let outcome = outcome.unwrap();
            assert_eq!(outcome, Outcome::Finished(()), "{:?} of {models:?}", subject.interface().stage);
        }
    }
}

#[test]
fn the_other_stages_are_valid_and_match_the_subject() {
    for (subject, models) in samples() {
        let stages = Scene::around(&subject).unwrap().stages(PipelineId(0), &subject).unwrap();
        assert_eq!(stages.iter().map(|stage| stage.interface().stage).collect::<Vec<_>>(), models);
        assert!(stages.iter().any(|stage| stage.words() == subject.words()));
        stages.iter().for_each(|stage| assert_valid(stage.words()));
        for pair in stages.windows(2) {
            let [given, taken] = [&pair[0].interface().outputs, &pair[1].interface().inputs].map(|scalars| {
                scalars.iter().map(|each| (each.location, each.component, each.scalar)).collect::<Vec<_>>()
            });
            let has_streams = pair[0].interface().capabilities.contains(&spirv::Capability::GeometryStreams);
            assert_eq!(given[..if has_streams { 1 } else { given.len() }], taken, "{models:?}");
        }
    }
}

#[test]
fn a_draw_has_the_primitive_that_the_subject_takes() {
    let primitive = |subject: Stage| Scene::around(&subject).unwrap().pipelines.remove(0).graphics.unwrap().topology;
    let points = shader("geom", "layout(points) in; layout(points, max_vertices = 1) out;", "");
    assert_eq!(primitive(points.clone()), Topology::PointList);
    // No draw has too few vertices for a point, so this is only built.
    assert_eq!(runner().rehearse(&points, &patient()).unwrap(), Outcome::Finished(()));
    let patches = shader("tesc", "layout(vertices = 1) out;", "gl_TessLevelOuter[0] = gl_in[31].gl_Position.x;");
    assert_eq!(primitive(patches), Topology::PatchList(32));
}

#[test]
fn an_input_too_large_to_spell_out_is_refused() {
    let source = "layout(points) in; layout(points, max_vertices = 1) out;
        in gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[7]; } gl_in[];
        void main() { gl_Position = vec4(gl_in[0].gl_ClipDistance[0]); }";
    let text = ir::text::disassemble(&glsl("geom", source)).unwrap();
    let length = text.lines().find(|line| line.contains("OpConstant") && line.ends_with(" 7")).unwrap();
    let text = text.replace(length, &format!("{length}00000000"));
    let refusal = Scene::around(&stage(&ir::text::assemble(&text, ir::Version::V1_5).unwrap())).unwrap_err();
    assert!(refusal.to_string().contains("over 4096 parts"), "{refusal}");
}

#[test]
fn untyped_variables_get_their_descriptors() {
    let source = r#"OpCapability Shader
        OpCapability UntypedPointersKHR
        OpExtension "SPV_KHR_untyped_pointers"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %buffer
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 1
        OpDecorate %buffer Binding 2
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %block = OpTypeStruct %uint
        %pointer = OpTypeUntypedPointerKHR StorageBuffer
        %buffer = OpUntypedVariableKHR %pointer StorageBuffer %block
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %word = OpUntypedAccessChainKHR %pointer %block %buffer %zero
        OpStore %word %zero
        OpReturn
        OpFunctionEnd"#;
    let subject = stage(&ir::text::assemble(source, ir::Version::V1_6).unwrap());
    let [descriptor] = &subject.interface().descriptors[..] else { panic!("{subject:?}") };
    assert!(descriptor.used && descriptor.kind == Some(pipeline::interface::DescriptorKind::StorageBuffer));
    assert_eq!(runner().rehearse(&subject, &patient()).unwrap(), Outcome::Finished(()));
}

#[test]
#[cfg(unix)]
fn a_rehearsal_generates_the_code_that_building_puts_off() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut runner = crate::common::dumping_runner(log.path());
    let mesh = "layout(points, max_vertices = 1, max_primitives = 1) out;";
    let stages = [
        ("comp", ""),
        ("vert", ""),
        ("tesc", "layout(vertices = 3) out;"),
        ("tese", "layout(quads) in;"),
        ("geom", "layout(lines) in; layout(points, max_vertices = 1) out;"),
        ("frag", ""),
        ("task", ""),
        ("mesh", mesh),
        ("rgen", ""),
        ("rint", ""),
        ("rahit", ""),
        ("rchit", ""),
        ("rmiss", ""),
        ("rcall", ""),
    ];
    for (mark, (extension, declarations)) in (1_234_567_001..).zip(stages) {
        let subject = shader(extension, declarations, &format!("atomicAdd(trap.word, {mark});"));
        let is_generated = || String::from_utf8_lossy(&std::fs::read(&log).unwrap()).contains(&format!("i32 {mark}"));
        assert_eq!(runner.compile(&subject, &patient()).unwrap(), Outcome::Finished(()));
        assert!(!is_generated(), "{extension}");
        assert_eq!(runner.rehearse(&subject, &patient()).unwrap(), Outcome::Finished(()));
        assert!(is_generated(), "{extension}");
    }
}
