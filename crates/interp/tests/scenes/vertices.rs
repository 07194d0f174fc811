//! Attributes, indices and instances.

use crate::harness::*;
use pipeline::scene::{Attribute, Topology};
use spirv_morph_interp::{Cause, Invocation};

/// Draws a point for each vertex and instance, side by side, whose value is an expression.
fn points(declarations: &str, value: &str) -> Picture {
    let body = format!(
        "gl_PointSize = 1; v = uint({value});
         gl_Position = vec4(vec2(gl_VertexIndex, gl_InstanceIndex) / 2 - 0.75, 0, 1);"
    );
    let vertex = vertex(&format!("layout(location = 0) flat out uint v; {declarations}"), &body);
    let shaders = [&vertex[..], &fragment("layout(location = 0) flat in uint v;", "o = v;")];
    Picture::new(&shaders, [4, 4], Topology::PointList, &RECTANGLE)
}

fn add_attribute(picture: &mut Picture, format: &str, words: &[u32], [offset, stride]: [u32; 2], per_instance: bool) {
    let (resource, format) = (picture.setting.buffer(words), format.parse().unwrap());
    picture.graphics().attributes.push(Attribute { location: 1, resource, format, offset, stride, per_instance });
}

#[test]
fn built_ins_count_from_the_first_vertex_and_instance() {
    let mut picture = points("", "gl_BaseVertex + 4 * gl_BaseInstance");
    let draw = picture.draw();
    (draw.first, draw.count, draw.first_instance, draw.instances) = (1, 2, 2, 2);
    assert_eq!(picture.rows(), ["....", "....", ".99.", ".99."]);
    picture.draw().indices = Some(picture.setting.buffer(&[2, 3, 0]));
    assert_eq!(picture.rows(), ["....", "....", "8..8", "8..8"]);
}

#[test]
fn attributes_are_converted_from_their_formats() {
    for (ty, format, words, value, row) in [
        ("uvec4", "R8G8_UINT", &[0x0403_0201, 0x0908_0605][..], "q.y + q.z + q.w", "35.a"),
        ("ivec4", "R16_SINT", &[0xFFFE_FFFF, 0xFFFC_FFFD], "-q.x", "1234"),
        ("vec4", "R8G8_SNORM", &[0x0081_0080, 0x007F_0000], "q.x + 1", "0012"),
        ("vec4", "R16_SFLOAT", &[0x4000_3C00, 0x4400_4200], "q.x", "1234"),
    ] {
        let mut picture = points(&format!("layout(location = 1) in {ty} q;"), value);
        add_attribute(&mut picture, format, words, [0, 2], false);
        assert_eq!(picture.rows()[0], row, "{format}");
    }
}

#[test]
fn packed_and_wide_attributes_have_their_channels_in_place() {
    let mut picture = points("layout(location = 1) in uvec4 q;", "q[gl_VertexIndex]");
    add_attribute(&mut picture, "A2R10G10B10_UINT_PACK32", &[0, 1 << 30 | 4 << 20 | 3 << 10 | 2], [4, 0], false);
    assert_eq!(picture.rows()[0], "4321");
    let mut picture = points("layout(location = 1) in dvec4 q;", "q[gl_VertexIndex]");
    let words = [1f64, 2.0, 3.0, 4.0].map(|value| [value.to_bits() as u32, (value.to_bits() >> 32) as u32]);
    add_attribute(&mut picture, "R64G64B64A64_SFLOAT", words.as_flattened(), [0, 0], false);
    assert_eq!(picture.rows()[0], "1234");
}

#[test]
fn an_attribute_must_lie_inside_its_buffer() {
    let mut picture = points("layout(location = 1) in uint q;", "q");
    add_attribute(&mut picture, "R32_UINT", &[4, 5], [0, 4], true);
    picture.draw().instances = 2;
    assert_eq!(picture.rows()[..3], ["4444", "5555", "...."]);
    picture.draw().first_instance = 1;
    let fault = picture.setting.fault();
    assert_eq!((fault.cause, fault.invocation), (Cause::AttributeOutOfBounds, Invocation::Vertex(0)));
}

#[test]
fn an_index_that_an_earlier_command_left_open_leaves_the_picture_open() {
    let mut picture = points("", "1");
    let indices = picture.setting.buffer(&[0; 4]);
    picture.draw().indices = Some(indices);
    let with = |body| {
        let mut picture = picture.clone();
        picture.setting.dispatch(&compute("", body), &[indices]);
        picture.setting.scene.commands.reverse();
        picture
    };
    assert_eq!(with("a[1] = 2;").rows()[..2], ["1.1.", "...."]);
    assert_eq!(with("a[1] = gl_SubgroupSize / 64;").rows()[..2], ["????", "????"]);
    assert_eq!(with("uint unset; a[1] = unset;").setting.fault().cause, Cause::UndefinedVertexIndex);
}
