//! Stages whose outputs a generated stage shows.

use pipeline::{Allowed, Outputs, Place, TestCase, Word};
use serde_json::json;
use spirv::BuiltIn;

use crate::common::{assert_valid, glsl};
use crate::{case, finish, floats, resource};

const EXTENSIONS: &str = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n";
const MESHES: &str = "#extension GL_EXT_mesh_shader : require
    struct Job { uint8_t small; bool flag; float scale[2]; int64_t wide; }; taskPayloadSharedEXT Job job;";

/// Runs it, once `spirv-val` has accepted the generated stages.
fn show(case: &TestCase) -> Outputs {
    let lowered = case.scene().unwrap();
    assert_eq!(lowered.scene.check(), Ok(()));
    for words in lowered.scene.shaders.iter().filter_map(|shader| shader.words.as_ref()) {
        assert_valid(words);
    }
    let outputs = finish(case);
    assert_eq!(lowered.to_case(&lowered.to_scene(&outputs, 0)), outputs);
    outputs
}

#[test]
fn a_vertex_shaders_outputs_come_back() {
    let source = "#extension GL_ARB_shader_viewport_layer_array : require
        layout(location = 0) in vec2 moving; layout(location = 1, component = 1) in int whole;
        layout(binding = 0) uniform U { float far; };
        layout(location = 0) out Block { vec2 a; flat ivec2 b; }; layout(location = 3) flat out dvec3 wide;
        layout(location = 5, component = 2) out float late;
        void main() {
            a = moving; b = ivec2(whole, gl_VertexIndex); wide = dvec3(1, 2, moving.x); late = 1.5;
            gl_Position = vec4(far, moving, -1); gl_PointSize = 3; gl_ClipDistance[0] = -1; gl_ClipDistance[1] = moving.x;
            gl_Layer = 0;
        }";
    let given = json!({
        "vertices": 2,
        "buffers": [{"set": 0, "binding": 0, "words": floats(&[100.0])}],
        "stage_inputs": [
            {"location": 0, "words": floats(&[1.0, 2.0, 0.0, 0.0]), "step_x": [3, 0, 0, 0]},
            {"location": 1, "words": [0, -2i32 as u32, 0, 0]},
        ],
    });
    let outputs = show(&case(&glsl("vert", &format!("{EXTENSIONS}{source}")), given));
    let at = |location| &outputs.words[&Place::VertexOutput(location)][..];
    let built_in = |built_in: BuiltIn| &outputs.words[&Place::VertexBuiltIn(built_in as u32)][..];
    let high = |value: f64| (value.to_bits() >> 32) as u32;
    assert_eq!(at(0), floats(&[1.0, 2.0, 0.0, 0.0, 4.0, 2.0, 0.0, 0.0]));
    assert_eq!(at(1), [-2i32 as u32, 0, 0, 0, -2i32 as u32, 1, 0, 0]);
    assert_eq!(at(3), [0, high(1.0), 0, high(2.0)].repeat(2));
    assert_eq!(at(4), [0, high(1.0), 0, 0, 0, high(4.0), 0, 0]);
    assert_eq!(at(5), floats(&[0.0, 0.0, 1.5, 0.0]).repeat(2));
    // No vertex is inside the view, and yet none is lost.
    assert_eq!(built_in(BuiltIn::Position), floats(&[100.0, 1.0, 2.0, -1.0, 100.0, 4.0, 2.0, -1.0]));
    assert_eq!(built_in(BuiltIn::PointSize), floats(&[3.0; 2]));
    assert_eq!(built_in(BuiltIn::ClipDistance), floats(&[-1.0, 1.0, -1.0, 4.0]));
    assert!(built_in(BuiltIn::Layer).is_empty());
}

#[test]
fn a_mesh_shader_gets_a_payload_and_shows_its_outputs() {
    let source = "layout(triangles, max_vertices = 3, max_primitives = 1) out;
        layout(location = 2) out vec2 scales[]; layout(location = 4) perprimitiveEXT out ivec4 tag[];
        void main() {
            SetMeshOutputsEXT(3, 1);
            // The second workgroup covers the right half.
            float left = gl_WorkGroupID.x == 1 ? 0 : 2;
            for (int at = 0; at < 3; at++) {
                gl_MeshVerticesEXT[at].gl_Position = vec4(left + at % 2 * 4, at / 2 * 4 - 1, 0.5, 1);
                scales[at] = vec2(job.scale[0], job.scale[1]) + at;
            }
            gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
            tag[0] = ivec4(job.small, job.flag, job.wide, -gl_NumWorkGroups.x);
        }";
    let outputs = show(&case(&glsl("mesh", &format!("{EXTENSIONS}{MESHES}{source}")), json!({"dispatch": [2, 1, 1]})));
    let halves = |right: &[u32]| [vec![0; 8 * right.len()], right.repeat(8)].concat().repeat(16);
    assert_eq!(outputs.words[&Place::Pixels], halves(&[0xFF00_FFFF]));
    assert_eq!(outputs.words[&Place::Depth], halves(&floats(&[0.5])));
    assert_eq!(outputs.words[&Place::Target(2)], halves(&floats(&[0.5, 0.625, 0.0, 0.0])));
    assert_eq!(outputs.words[&Place::Target(4)], halves(&[1, 0, 2, -2i32 as u32]));
}

#[test]
fn a_task_shaders_payload_and_workgroups_are_stored() {
    let source = "layout(binding = 0) uniform U { uint given; };
        void main() {
            job = Job(uint8_t(given), true, float[](0, 2), (5l << 32) + gl_WorkGroupID.x);
            EmitMeshTasksEXT(2, 3, 1 + gl_WorkGroupID.x);
        }";
    let words = glsl("task", &format!("{EXTENSIONS}{MESHES}{source}"));
    let run = |groups: u32| {
        show(&case(&words, json!({"dispatch": [groups, 1, 1], "buffers": [{"set": 0, "binding": 0, "words": [7]}]})))
    };
    assert_eq!(resource(&run(1), 0), [6, 2, 3, 1, 7, 1, 0, 2f32.to_bits(), 0, 5]);
    assert_eq!(resource(&run(2), 0), [18, 4, 6, 3, 14, 2, 0, 2 * 2f32.to_bits(), 1, 10]);
}

#[test]
fn what_is_allowed_of_a_pixel_goes_by_its_channels() {
    let channels = [Allowed::Exact(7), Allowed::Between { low: 3, high: 4 }, Allowed::Unknown, Allowed::Undefined];
    let pixel = Allowed::packed(channels);
    assert_eq!(pixel, Allowed::Bytes { low: [7, 3, 0, 0], high: [7, 4, 255, 255], undefined: 0b1000 });
    assert_eq!(pixel.channels(), channels);
    assert_eq!(Allowed::packed([1, 2, 3, 4].map(Allowed::Exact)), Allowed::Exact(0x0403_0201));
}
