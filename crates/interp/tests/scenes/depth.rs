//! Depth tests, early and late.

use crate::harness::*;
use pipeline::Allowed;
use pipeline::scene::{Compare, Depth, ResourceId};

/// Three pixels at the depths 0.25, 0.5 and 0.75, against a depth of about 0.5.
fn tested(format: &str, compare: Compare, declarations: &str, body: &str) -> (Picture, ResourceId) {
    let vertex = vertex("", "gl_Position.z = 0.5 + p.x * 0.375;");
    let mut picture = Picture::rectangle(&[&vertex, &fragment(declarations, &format!("o = 1; {body}"))], [3, 1]);
    let resource =
        picture.setting.image(format, [3, 1], &[if format == "D16_UNORM" { 32768 } else { 0.5f32.to_bits() }]);
    picture.graphics().depth = Some(Depth { resource, compare, write: true });
    (picture, resource)
}

#[test]
fn a_test_that_rounding_decides_is_open() {
    use Compare::*;
    for format in ["D16_UNORM", "D32_SFLOAT"] {
        let (mut picture, _) = tested(format, Never, "", "");
        let rows = ["...", "1?.", ".?.", "1?.", ".?1", "1?1", ".?1", "111"];
        // Neither level that 0.5 may become is above the stored one.
        let rows = if format == "D16_UNORM" { ["...", "1?.", ".?.", "11.", "..1", "1?1", ".?1", "111"] } else { rows };
        for (compare, row) in
            [Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always].into_iter().zip(rows)
        {
            picture.graphics().depth.as_mut().unwrap().compare = compare;
            assert_eq!(picture.rows(), [row], "{format} {compare:?}");
        }
    }
}

#[test]
fn a_fragment_that_passes_stores_its_depth() {
    let (mut picture, depth) = tested("D16_UNORM", Compare::Less, "", "");
    let between = |low| Allowed::Between { low, high: low + 1 };
    let stored = [between(16383), between(32767), Allowed::Exact(32768)];
    assert_eq!(picture.setting.allowed(depth), stored);
    picture.setting.scene.pipelines[0].stages.pop();
    assert_eq!((picture.setting.allowed(depth), picture.rows()), (stored.to_vec(), vec!["...".into()]));
    picture.graphics().depth.as_mut().unwrap().write = false;
    assert_eq!(picture.setting.allowed(depth), exact(&[32768; 3]));
}

#[test]
fn a_shader_may_replace_the_depth_within_its_range() {
    let (picture, depth) = tested("D32_SFLOAT", Compare::GreaterOrEqual, "", "gl_FragDepth = X * X * 0.5;");
    assert_eq!(picture.rows(), [".1!"]);
    assert_eq!(picture.setting.allowed(depth)[..2], exact(&floats(&[0.5; 2])));
}

#[test]
fn a_broken_promise_about_depth_is_open_where_the_interpolated_depth_fares_otherwise() {
    let row = |(layout, depth): (&str, f32)| {
        let declarations = format!("layout({layout}) out float gl_FragDepth;");
        tested("D32_SFLOAT", Compare::Less, &declarations, &format!("gl_FragDepth = {depth};")).0.rows().remove(0)
    };
    let near = [("depth_less", 0.125), ("depth_greater", 0.125), ("depth_unchanged", 0.125)];
    assert_eq!(near.map(row), ["111", "1??", "1??"]);
    assert_eq!([("depth_less", 0.875), ("depth_greater", 0.875)].map(row), ["??.", "..."]);
}

#[test]
fn only_an_early_test_keeps_a_fragment_from_storing() {
    let stores = |declarations, stored: f32| {
        let (mut picture, depth) = tested("D32_SFLOAT", Compare::Less, declarations, "a[X] = 1; discard;");
        picture.setting.scene[depth].words = floats(&[stored]);
        (picture.setting.allowed(picture.buffer), picture.setting.allowed(depth)[0].admits(stored.to_bits()))
    };
    let early = "layout(early_fragment_tests) in;";
    assert_eq!(stores("", 0.6), (exact(&[1, 1, 1]), true));
    assert_eq!(stores(early, 0.6), (exact(&[1, 1, 0]), false));
    assert_eq!(stores(early, 0.5).0, [Allowed::Unknown; 3]);
}

#[test]
fn a_later_pipeline_may_sample_the_depths() {
    let (mut picture, depth) = tested("D16_UNORM", Compare::Always, "", "");
    let declarations = "layout(binding = 0) buffer A { uint a[]; }; layout(binding = 1) uniform sampler2D depths;";
    let body = "for (int x = 0; x < 3; x++) a[x] = uint(texelFetch(depths, ivec2(x, 0), 0).r * 100 + 0.5);";
    picture.setting.dispatch(&glsl("comp", declarations, body), &[picture.buffer, depth]);
    assert_eq!(picture.setting.allowed(picture.buffer), exact(&[25, 50, 75]));
}
