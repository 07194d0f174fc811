//! Commands in order, on resources that they share.

use pipeline::interface::{Encoding, Format, Slot};
use pipeline::{Number, Place};
use serde_json::json;
use spirv_morph_vulkan::Outcome;

use crate::common::{glsl, patient, runner};
use crate::{assert_refused, bind, case, dispatch, finish, image, resource, scene};

const SCALE: &str =
    "layout(binding = 0) buffer B { uint word[2]; }; layout(push_constant) uniform P { uint by, plus; };
    void main() { word[0] = word[0] * by + plus; word[1]++; }";

#[test]
fn each_command_sees_what_the_ones_before_have_written() {
    let pipeline = |buffer, push: &[u32]| {
        json!({
            "stages": [{"shader": 0}], "bindings": [bind(0, buffer)], "push_constants": push,
        })
    };
    let case = scene(
        &[&glsl("comp", SCALE)],
        json!({
            "resources": [{"words": [1, 0]}, {"words": [0, 0]}],
            "pipelines": [pipeline(0, &[2, 1]), pipeline(1, &[10])],
            "commands": [
                dispatch(0), dispatch(0), {"copy": {"from": 0, "to": 1}},
                {"write": {"resource": 1, "offset": 5, "bytes": [1]}}, dispatch(1), dispatch(0),
            ],
        }),
    );
    let outputs = finish(&case);
    assert_eq!([resource(&outputs, 0), resource(&outputs, 1)], [[15, 3], [70, 259]]);
}

#[test]
fn images_are_cleared_and_copied_between_dispatches() {
    let source = "layout(binding = 0, rg8ui) uniform uimage2D own;
        void main() { imageStore(own, ivec2(1, 0), imageLoad(own, ivec2(0)) + 1); }";
    let blank = image("R8G8_UINT", [3, 1], &[0, 0]);
    let case = scene(
        &[&glsl("comp", source)],
        json!({
            "resources": [blank, blank],
            "pipelines": [{"stages": [{"shader": 0}], "bindings": [bind(0, 0)]}],
            "commands": [
                {"clear": {"resource": 0, "texel": [3, 5, 0, 0]}}, dispatch(0), {"copy": {"from": 0, "to": 1}},
                {"clear": {"resource": 0, "texel": [7, 9, 0, 0]}}, dispatch(0),
            ],
        }),
    );
    let outputs = finish(&case);
    assert_eq!([resource(&outputs, 0), resource(&outputs, 1)], [[7, 9, 8, 10, 7, 9], [3, 5, 4, 6, 3, 5]]);
}

#[test]
fn a_shader_reads_each_format_as_we_decode_it() {
    let fetch = |prefix| {
        let source = format!(
            "layout(binding = 0) buffer B {{ {prefix}vec4 texel; }}; layout(binding = 1) uniform {prefix}sampler2D given;
            void main() {{ texel = texelFetch(given, ivec2(1, 0), 0); }}"
        );
        glsl("comp", &source)
    };
    let (shaders, mut runner, mut read) = (["", "i", "u"].map(fetch), runner(), 0);
    for format in Format::all().filter(|format| format.bits <= 32) {
        // Each is finite and below one, whatever its format.
        let stored = |at: u32| (format.channel(at).mask() / 5 + at) & format.channel(at).mask();
        let texel: Vec<u32> = (0..format.channels).map(stored).collect();
        let words = [vec![0; texel.len()], texel.clone()].concat();
        let shader =
            &shaders[[Number::Float, Number::Signed].iter().position(|it| *it == format.number()).unwrap_or(2)];
        let sampled = json!({"slot": {"set": 0, "binding": 1}, "resource": 1, "sampler": {}});
        let case = scene(
            &[shader],
            json!({
                "resources": [{"words": [0, 0, 0, 0]}, image(&format.to_string(), [2, 1], &words)],
                "pipelines": [{"stages": [{"shader": 0}], "bindings": [bind(0, 0), sampled]}],
                "commands": [dispatch(0)],
            }),
        );
        let outputs = match runner.run(&case, &patient()).unwrap() {
            Outcome::Finished(outputs) => outputs,
            Outcome::Unsupported(why) if why.contains(&format.to_string()) => continue,
            other => panic!("{format}: {other}\n{}", other.stderr()),
        };
        assert_eq!(resource(&outputs, 1), words, "{format}");
        for (at, (&stored, &got)) in (0..).zip(texel.iter().zip(resource(&outputs, 0))) {
            let expected = format.channel(at).decode(stored);
            let slack = if format.encoding == Encoding::Srgb { 1e-3 } else { 1e-6 };
            let is_near =
                format.number() == Number::Float && (f32::from_bits(got) - f32::from_bits(expected)).abs() < slack;
            assert!(got == expected || is_near, "{format}, channel {at}: {got:#x} for {expected:#x}");
        }
        read += 1;
    }
    assert!(read >= 50, "{read}");
}

#[test]
fn pointers_lead_to_aligned_buffers_from_memory_and_push_constants() {
    let source = "#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; uint low; };
        layout(push_constant) uniform P { uint turns; Node first; };
        layout(binding = 0) buffer B { uint unused[2]; uint last[4]; };
        void main() {
            Node at = first;
            for (uint turn = 0; turn < turns; turn++) { at.value += 10; at.low = uvec2(at).x % 256; at = at.next; }
            unused[0] = 5;
        }";
    let bound = json!({"buffer": {"set": 0, "binding": 0}});
    let given = json!({
        "push_constants": [3, 0, 0, 0],
        "buffers": [{"set": 0, "binding": 0, "words": [0, 0, 0, 0, 3, 99]}],
        "memory": [{"words": [0, 0, 1, 99]}, {"words": [0, 0, 2, 99]}, {"words": [0, 0, 77, 78]}],
        "pointers": [
            {"at": "push_constants", "word": 2, "to": {"memory": 0}},
            {"at": {"memory": 0}, "word": 0, "to": {"memory": 1}},
            {"at": {"memory": 1}, "word": 0, "to": bound, "offset": 8},
            {"at": bound, "word": 2, "to": {"memory": 2}},
        ],
    });
    let outputs = finish(&case(&glsl("comp", source), given));
    let memory = |index| &outputs.words[&Place::Memory(index)];
    assert_eq!([&memory(0)[2..], &memory(1)[2..], &memory(2)[2..]], [[11, 0], [12, 0], [77, 78]]);
    let buffer = &outputs.words[&Place::Buffer(Slot { set: 0, binding: 0, element: 0 })];
    assert_eq!([&buffer[..2], &buffer[4..]], [[5, 0], [13, 8]]);
}

#[test]
fn a_scene_that_vulkan_forbids_is_refused() {
    let words = glsl("comp", SCALE);
    let with = |bindings, commands| {
        let resources = json!([{"name": "short", "words": [1]}, image("R32_UINT", [2, 1], &[0])]);
        let pipelines = json!([{"stages": [{"shader": 0}], "bindings": bindings}]);
        scene(&[&words], json!({"resources": resources, "pipelines": pipelines, "commands": commands}))
    };
    assert_refused(
        &with(json!([bind(0, 0)]), json!([dispatch(0)])),
        "8 bytes at set 0, binding 0, where \"short\" has 4",
    );
    assert_refused(&with(json!([bind(0, 1)]), json!([dispatch(0)])), "another type");
    assert_refused(&with(json!([]), json!([dispatch(0)])), "nothing at set 0, binding 0");
    assert_refused(&with(json!([]), json!([])), "without commands");
}
