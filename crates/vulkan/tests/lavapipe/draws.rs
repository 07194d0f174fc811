//! Vertices, indices, instances, depth, culling and attachments.

use pipeline::TestCase;
use serde_json::{Value, json};

use crate::common::glsl;
use crate::{COVER, assert_refused, bind, dispatch, draw, finish, floats, image, resource, scene};

/// Each instance covers one pixel of four in a row, with two triangles that run clockwise.
fn columns(change: impl FnOnce(&mut Value)) -> TestCase {
    let vertex = "layout(location = 0) in vec2 corner; layout(location = 1) in vec4 tint; layout(location = 2) in float z;
        layout(binding = 0) uniform U { float width; }; layout(location = 0) flat out vec4 passed;
        void main() { gl_Position = vec4((gl_InstanceIndex + corner.x) * width - 1, 2 * corner.y - 1, z, 1); passed = tint; }";
    let fragment = "layout(location = 0) flat in vec4 passed; layout(location = 0) out vec3 colour;
        layout(binding = 0) uniform U { float width; }; void main() { colour = passed.rgb * 2 * width; }";
    let reverse = "layout(binding = 0) buffer B { uint index[7]; }; layout(push_constant) uniform P { uint last; };
        void main() { index[4] = 3; index[5] = 1; index[6] = last; }";
    let instances = [0x01_02_03, 0x04_05_06, 0x07_08_09, 0x0A_0B_0C].into_iter().zip(floats(&[0.0, 0.25, 0.75, 0.5]));
    let instances: Vec<u32> = instances.flat_map(<[u32; 2]>::from).collect();
    let per_instance = |location, format, offset| {
        json!({
            "location": location, "resource": 1, "format": format, "offset": offset, "stride": 8, "per_instance": true,
        })
    };
    let graphics = json!({
        "framebuffer": [4, 1],
        "colours": [{"location": 0, "resource": 4}],
        "depth": {"resource": 5, "compare": "less_or_equal", "write": true},
        "clockwise": true,
        "cull": "back",
        "attributes": [
            {"location": 0, "resource": 0, "format": "R8G8_UNORM", "stride": 2},
            per_instance(1, "R8G8B8A8_UNORM", 0),
            per_instance(2, "R32_SFLOAT", 4),
        ],
    });
    let mut rest = json!({
        "resources": [
            {"name": "corners", "words": [0x00FF_0000, 0xFFFF_FF00u32]},
            {"name": "instances", "words": instances},
            {"words": [9, 0, 1, 2, 1, 3, 2]},
            {"words": floats(&[0.5])},
            image("B8G8R8A8_UNORM", [4, 1], &[0; 4]),
            image("D32_SFLOAT", [4, 1], &floats(&[0.5])),
        ],
        "pipelines": [
            {"stages": [{"shader": 0}, {"shader": 1}], "bindings": [bind(0, 3)], "graphics": graphics},
            {"stages": [{"shader": 2}], "bindings": [bind(0, 2)], "push_constants": [2]},
        ],
        "commands": [
            {"clear": {"resource": 4, "texel": [20, 30, 40, 50]}},
            {"draw": {"pipeline": 0, "first": 1, "count": 6, "first_instance": 1, "instances": 3, "indices": 2}},
        ],
    });
    change(&mut rest);
    scene(&[&glsl("vert", vertex), &glsl("frag", fragment), &glsl("comp", reverse)], rest)
}

const CLEARED: [u32; 4] = [20, 30, 40, 50];

#[test]
fn indexed_instances_are_drawn_where_they_pass_the_depth_test() {
    let outputs = finish(&columns(|_| {}));
    assert_eq!(resource(&outputs, 4), [CLEARED, [6, 5, 4, 50], CLEARED, [12, 11, 10, 50]].concat());
    assert_eq!(resource(&outputs, 5), floats(&[0.5, 0.25, 0.5, 0.5]));
}

#[test]
fn a_face_is_culled_by_its_winding() {
    for (key, value) in [("cull", json!("front")), ("clockwise", json!(false))] {
        let outputs = finish(&columns(|rest| rest["pipelines"][0]["graphics"][key] = value));
        assert_eq!(resource(&outputs, 4), CLEARED.repeat(4), "{key}");
    }
}

#[test]
fn without_a_fragment_shader_only_depth_is_written() {
    let outputs = finish(&columns(|rest| rest["pipelines"][0]["stages"] = json!([{"shader": 0}])));
    assert_eq!(resource(&outputs, 4), CLEARED.repeat(4));
    assert_eq!(resource(&outputs, 5), floats(&[0.5, 0.25, 0.5, 0.5]));
}

#[test]
fn a_fetch_past_the_end_of_a_buffer_is_refused() {
    assert_refused(
        &columns(|rest| rest["commands"][1]["draw"]["first"] = json!(0)),
        "vertex 9 lies past the end of \"corners\"",
    );
    assert_refused(&columns(|rest| rest["commands"][1]["draw"]["instances"] = json!(4)), "instance 4 lies past");
    assert_refused(&columns(|rest| rest["commands"][1] = draw(0, 2, 3)), "vertex 4 lies past");
    let written = |last: u32| {
        columns(|rest| {
            rest["pipelines"][1]["push_constants"] = json!([last]);
            rest["commands"][0] = dispatch(1);
        })
    };
    assert_refused(&written(4), "vertex 4 lies past");
    assert_eq!(resource(&finish(&written(2)), 2), [9, 0, 1, 2, 3, 1, 2]);
    let odd = columns(|rest| rest["pipelines"][0]["graphics"]["attributes"][2]["offset"] = json!(2));
    assert_refused(&odd, "not aligned to 4 bytes");
    assert_refused(
        &columns(|rest| rest["pipelines"][0]["graphics"]["topology"] = json!({"patch_list": 3})),
        "topology",
    );
}

#[test]
fn one_draws_target_is_the_next_ones_input_attachment() {
    let first = "layout(location = 2) out uint place; void main() { place = uint(gl_FragCoord.x) + 5; }";
    let second = "layout(binding = 0, input_attachment_index = 1) uniform usubpassInput earlier;
        layout(location = 0) out uint twice; void main() { twice = 2 * subpassLoad(earlier).x; }";
    let target = |location: u32, resource: u32| {
        json!({
            "framebuffer": [2, 1], "colours": [{"location": location, "resource": resource}],
        })
    };
    let case = scene(
        &[&glsl("frag", second), &glsl("frag", first), &glsl("vert", COVER)],
        json!({
            "resources": [image("R16_UINT", [2, 1], &[0]), image("R32_UINT", [2, 1], &[0])],
            "pipelines": [
                {"stages": [{"shader": 2}, {"shader": 1}], "graphics": target(2, 0)},
                {"stages": [{"shader": 2}, {"shader": 0}], "graphics": target(0, 1), "bindings": [bind(0, 0)]},
            ],
            "commands": [draw(0, 0, 3), draw(1, 0, 3)],
        }),
    );
    assert_eq!(resource(&finish(&case), 1), [10, 12]);
}
