//! Sampled and storage images.

use crate::harness::*;
use pipeline::Place;
use pipeline::interface::Slot;
use serde_json::{Value, json};
use spirv_morph_interp::Cause;

const STORED: Place = Place::Image(Slot { set: 0, binding: 1, element: 0 });

fn image(size: [u32; 3], words: Vec<u32>) -> Value {
    json!([{"set": 0, "binding": 1, "size": size, "words": words}])
}

/// Evaluates floats over the image `t`, whose texels hold their own index in every channel.
fn sampling(ty: &str, size: [u32; 3], expressions: &[&str]) -> Shader {
    let body: String = (0..).zip(expressions).map(|(at, text)| format!("w[{at}] = BITS(float({text}));")).collect();
    let texels = (0..size.iter().product()).flat_map(|index: u32| [(index as f32).to_bits(); 4]).collect();
    let shader = compute(&format!("layout(binding = 1) uniform {ty} t;"), &body);
    shader.buffer(&vec![0; expressions.len()]).given("images", image(size, texels))
}

#[test]
fn coordinates_pick_texels() {
    let expressions = [
        "textureLod(t, vec2(0.6, 0.3), 0).x",
        "textureLod(t, vec2(1.1, -1), 5).x",
        "textureLodOffset(t, vec2(0.1), 0, ivec2(2, 1)).x",
        "textureGradOffset(t, vec2(0.1), vec2(1), vec2(1), ivec2(1, 2)).x",
        "textureProjLod(t, vec3(1.2, 1.8, 2), 0).x",
        "texelFetch(t, ivec2(1, 3), 0).x",
        "dot(textureGather(t, vec2(0.25)), vec4(1000, 100, 10, 1))",
        "textureGatherOffsets(t, vec2(0.25), ivec2[](ivec2(0), ivec2(1), ivec2(2), ivec2(3, 1))).w",
    ];
    let expected = floats(&[6.0, 3.0, 6.0, 9.0, 14.0, 13.0, 4510.0, 7.0]);
    assert_eq!(sampling("sampler2D", [4, 4, 1], &expressions).allowed(), exact(&expected));
}

#[test]
fn every_dimension_has_its_coordinates_and_size() {
    let assert_gives = |ty, size, expressions: &[&str], expected: &[f32]| {
        assert_eq!(sampling(ty, size, expressions).allowed(), exact(&floats(expected)), "{ty}");
    };
    assert_gives(
        "sampler1DArray",
        [2, 1, 3],
        &["textureLod(t, vec2(0.7, 1.8), 0).x", "textureSize(t, 0).y"],
        &[5.0, 3.0],
    );
    assert_gives(
        "sampler3D",
        [2, 2, 3],
        &["textureLod(t, vec3(0.2, 0.7, 0.5), 0).x", "textureSize(t, 0).z"],
        &[6.0, 3.0],
    );
    assert_gives("samplerBuffer", [5, 1, 1], &["texelFetch(t, 4).x", "textureSize(t)"], &[4.0, 5.0]);
    let directions = ["textureLod(t, vec4(1, 0.5, -0.5, 0), 0).x", "textureLod(t, vec4(0.5, -1, 0.5, 1), 0).x"];
    assert_gives("samplerCubeArray", [2, 2, 12], &directions, &[1.0, 37.0]);
}

#[test]
fn filtering_is_known_only_to_lie_between_the_texels() {
    let shader =
        sampling("sampler2D", [4, 1, 1], &["textureLod(t, vec2(1.4375, 0.5), 0).x", "textureLod(t, vec2(0.5), 0).x"]);
    let on_edge = shader.allowed()[1];
    assert!(on_edge.admits(1f32.to_bits()) && on_edge.admits(2f32.to_bits()) && !on_edge.admits(0));
    let linear = shader.given("samplers", json!([{"set": 0, "binding": 1, "filter": "linear", "address": "repeat"}]));
    assert_eq!(linear.words(), floats(&[1.25, 1.5]));
    assert!(linear.allowed()[0].admits(1.3f32.to_bits()) && !linear.allowed()[0].admits(3f32.to_bits()));
}

#[test]
fn depth_is_compared_through_a_separate_sampler() {
    let shader = compute(
        "layout(binding = 1) uniform texture2D t; layout(binding = 2) uniform samplerShadow s;",
        "for (int i = 0; i < 3; i++) w[i] = BITS(textureLod(sampler2DShadow(t, s), vec3(0.5, 0.5, F(i)), 0));",
    );
    let shader = shader.buffer(&floats(&[0.25, 0.5, 0.75])).given("images", image([1; 3], floats(&[0.5])));
    assert_eq!(shader.words(), floats(&[1.0, 1.0, 0.0]));
}

#[test]
fn a_storage_image_converts_to_and_from_its_format() {
    let shader = compute(
        "layout(binding = 1, rgba8) uniform image2D t;",
        "imageStore(t, ivec2(w[0], 0), imageLoad(t, ivec2(w[1], 0)).wzyx * 2);",
    )
    .given("images", image([2, 1, 1], vec![10, 20, 30, 200, 0, 0, 0, 0]));
    assert_eq!(shader.buffer(&[1, 0]).words_at(STORED)[4..], [255, 60, 40, 20]);
    assert_eq!(shader.buffer(&[1, 2]).cause(), Cause::OutOfBounds);
    assert_eq!(shader.buffer(&[2, 0]).cause(), Cause::OutOfBounds);
}

#[test]
fn texels_take_atomics_and_race_without_them() {
    let shader = workgroup(
        3,
        "layout(binding = 1, r32ui) uniform uimage2D t;",
        "if (w[0] == 0) imageAtomicAdd(t, ivec2(0, 1), ID); else imageStore(t, ivec2(0, 1), uvec4(ID));",
    )
    .given("images", image([1, 2, 1], vec![10, 20]));
    assert_eq!(shader.allowed_at(STORED), exact(&[10, 23]));
    assert_eq!(shader.buffer(&[1]).cause(), Cause::DataRace);
}

#[test]
fn a_fetch_out_of_bounds_is_undefined_behaviour_even_if_it_is_not_used() {
    for (ty, arguments) in
        [("sampler2D", "ivec2(w[0], 0), 0"), ("sampler2D", "ivec2(0), I(0)"), ("samplerBuffer", "I(0)")]
    {
        let shader =
            compute(&format!("layout(binding = 1) uniform {ty} t;"), &format!("texelFetch(t, {arguments}); w[1] = 1;"));
        assert_eq!(shader.words()[1], 1);
        assert_eq!(shader.buffer(&[100_000, 0]).cause(), Cause::OutOfBounds, "{arguments}");
    }
}

#[test]
fn a_relaxed_sample_may_cut_its_coordinates() {
    // In 16 bits, the coordinate is a whole texel off.
    let texels: Vec<f32> = (0..4096).flat_map(|x| [(x % 2) as f32; 4]).collect();
    let shader =
        compute("layout(binding = 1) uniform sampler2D t;", "w[0] = BITS(textureLod(t, vec2(F(0), 0), 0).x + 1);")
            .given("images", image([4096, 1, 1], floats(&texels)))
            .buffer(&floats(&[3001.5 / 4096.0]));
    assert_eq!(shader.allowed(), exact(&floats(&[2.0])));
    assert!(shader.relaxing("OpImageSampleExplicitLod").allowed()[0].admits(1f32.to_bits()));
}
