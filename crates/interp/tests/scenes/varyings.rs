//! What fragments are given, and what becomes of their outputs.

use crate::harness::*;
use pipeline::Allowed;
use pipeline::scene::{Colour, Topology};

fn shaded(qualifier: &str, before: &str, body: &str) -> Picture {
    let vertex = vertex(&format!("layout(location = 0) {qualifier} out float v;"), before);
    let declarations = format!("layout(location = 0) {qualifier} in float v; layout(location = 0) out float o;");
    Picture::rectangle(&[&vertex, &glsl("frag", &declarations, body)], [2, 2]).of_floats()
}

#[track_caller]
fn assert_near(allowed: Allowed, value: f32, most: f32) {
    let admits = |value: f32| allowed.admits(value.to_bits());
    assert!(admits(value) && !admits(value + most) && !admits(value - most), "{allowed}");
}

#[test]
fn interpolation_has_perspective_unless_it_says_otherwise() {
    let before = "gl_Position *= 2 + p.x; v = (p.x + 1) / 2;";
    let [smooth, linear] = ["smooth", "noperspective"].map(|qualifier| shaded(qualifier, before, "o = v;").allowed());
    assert_near(smooth[0], 0.1, 0.05);
    assert_near(linear[0], 0.25, 0.05);
    assert_near(shaded("", before, "o = gl_FragCoord.w;").allowed()[0], 0.75 + 0.25 / 3.0, 0.05);
}

#[test]
fn corners_on_the_grid_leave_only_rounding() {
    assert_near(shaded("", "v = p.x + 2 * p.y;", "o = v;").allowed()[1], -0.5, 1e-4);
    assert_near(shaded("", "v = 0.3;", "o = v;").allowed()[1], 0.3, 4e-6);
    assert!(shaded("", "v = 0;", "o = v + gl_FragCoord.z;").allowed()[1].is_fixed());
}

#[test]
fn helpers_give_derivatives_across_a_shared_edge() {
    for allowed in shaded("", "v = 3 * p.x + p.y;", "o = dFdx(v) + 10 * dFdy(v);").allowed() {
        assert_near(allowed, 13.0, 0.01);
    }
}

#[test]
fn a_flat_input_comes_from_the_provoking_vertex() {
    let vertex = vertex("layout(location = 0) flat out uint v;", "v = gl_VertexIndex;");
    let shaders = [&vertex[..], &fragment("layout(location = 0) flat in uint v;", "o = v;")];
    assert_eq!(Picture::rectangle(&shaders, [2, 1]).rows(), ["01"]);
    let [a, b, c, d] = RECTANGLE;
    assert_eq!(Picture::new(&shaders, [2, 1], Topology::TriangleFan, &[a, b, d, c]).rows(), ["21"]);
}

#[test]
fn a_discarded_fragment_keeps_only_its_earlier_stores() {
    let body = "o = 1; a[X] = 1; if (X == 1) discard; a[X] = 2; gl_SampleMask[0] = int(X != 2);";
    let picture = Picture::rectangle(&[&vertex("", ""), &fragment("", body)], [3, 1]);
    assert_eq!((picture.rows(), picture.setting.allowed(picture.buffer)), (vec!["1..".into()], exact(&[2, 1, 2])));
}

#[test]
fn a_target_keeps_the_components_that_are_not_declared() {
    let fragment = fragment("layout(location = 1, component = 1) out vec2 second;", "o = 1; second.x = 1;");
    let mut picture = Picture::rectangle(&[&vertex("", ""), &fragment], [1, 1]);
    let resource = picture.setting.image("B8G8R8A8_UNORM", [1, 1], &[1, 2, 3, 4]);
    picture.graphics().colours.push(Colour { location: 1, resource });
    let expected = [Allowed::Exact(1), Allowed::Exact(255), Allowed::Undefined, Allowed::Exact(4)];
    assert_eq!(picture.setting.allowed(resource), expected);
}

#[test]
fn an_input_attachment_is_read_at_the_own_pixel() {
    let attachment = "layout(input_attachment_index = 0, binding = 1) uniform usubpassInput below;";
    let mut picture =
        Picture::rectangle(&[&vertex("", ""), &fragment(attachment, "o = subpassLoad(below).x;")], [2, 2]);
    let image = picture.setting.image("R8_UINT", [3, 2], &[1, 2, 3, 4, 5, 6]);
    let mut binding = picture.setting.scene.pipelines[0].bindings[0];
    (binding.slot.binding, binding.resource) = (1, Some(image));
    picture.setting.scene.pipelines[0].bindings.push(binding);
    assert_eq!(picture.rows(), ["12", "45"]);
    let deriving = fragment(attachment, "o = subpassLoad(below).x + uint(dFdxFine(gl_FragCoord.x));");
    picture.setting.scene.shaders[1].words = Some(deriving);
    picture.graphics().framebuffer = [3, 2];
    picture.setting.scene[picture.target].texels.as_mut().unwrap().size = [3, 2, 1];
    assert_eq!(picture.rows(), ["234", "56."]);
}

#[test]
fn stages_of_a_draw_see_nothing_sure_of_each_other() {
    let buffer = "layout(binding = 0) buffer A { uint a[]; };";
    let storing = Picture::rectangle(
        &[&vertex(buffer, "if (gl_VertexIndex == 0) a[0] = 1;"), &fragment("", "o = a[0];")],
        [2, 1],
    );
    assert_eq!(storing.rows(), ["??"]);
    let vertex = vertex(buffer, "gl_Position.z = a[1];");
    assert_eq!(Picture::rectangle(&[&vertex, &fragment("", "o = 1; if (X == 0) a[0] = 1;")], [2, 1]).rows(), ["11"]);
    let racing = Picture::rectangle(&[&vertex, &fragment("", "a[X] = 1;")], [2, 1]);
    assert!(racing.setting.unsupported().contains("may race on \"buffer 1\""));
}
