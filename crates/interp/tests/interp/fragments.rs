//! Fragment and vertex shaders.

use crate::harness::*;
use pipeline::{Allowed, Place};
use serde_json::json;
use spirv::BuiltIn;
use spirv_morph_interp::Cause;

const WHITE: u32 = u32::MAX;
const SECOND_TARGET: &str = "layout(location = 1) out vec4 second;";

#[test]
fn pixels_go_in_rows_from_the_top_with_red_in_the_low_byte() {
    let shader = fragment("", "colour = vec4(floor(gl_FragCoord.xy) / 5, -1, gl_FrontFacing ? 2 : 0);");
    let rows = [[0xFF00_0000, 0xFF00_0033, 0xFF00_0066], [0xFF00_3300, 0xFF00_3333, 0xFF00_3366]];
    assert_eq!(shader.given("framebuffer", json!([3, 2])).words_at(Place::Pixels), rows.as_flattened());
}

#[test]
fn a_colour_may_be_stored_as_either_neighbouring_level() {
    let shader = fragment("", "colour = vec4(100.9 / 255, 100.1 / 255, 0, 1);");
    let levels = Allowed::Bytes { low: [100, 100, 0, 255], high: [101, 101, 0, 255], undefined: 0 };
    assert_eq!(shader.allowed_at(Place::Pixels)[0], levels);
}

#[test]
fn a_relaxed_derivative_may_cut_its_operand() {
    let shader = fragment(SECOND_TARGET, "float x = 4096 + gl_FragCoord.x; second.x = dFdxFine(x);");
    let slope = |shader: &Shader| shader.allowed_at(Place::Target(1))[0];
    assert!(slope(&shader).is_fixed() && slope(&shader.relaxing("OpDPdxFine")).admits(0));
}

#[test]
fn a_colour_may_round_either_way_and_an_unwritten_channel_is_undefined() {
    let allowed = fragment("", "colour.rgb = vec3(0.5, 0, 1);").allowed_at(Place::Pixels)[0];
    assert_eq!(allowed, Allowed::Bytes { low: [127, 0, 255, 0], high: [128, 0, 255, 255], undefined: 0b1000 });
}

#[test]
fn inputs_are_interpolated_unless_flat() {
    let declarations = "layout(location = 0) in float smoothly; layout(location = 1) flat in float flatly;";
    let input = |location: u32| json!({"location": location, "words": floats(&[1.0; 4]), "step_x": [2, 0, 0, 0], "step_y": [8, 0, 0, 0]});
    let shader = fragment(&format!("{declarations}{SECOND_TARGET}"), "second = vec4(smoothly, flatly, 0, 0);")
        .given("stage_inputs", json!([input(0), input(1)]));
    assert_eq!(shader.words_at(Place::Target(1))[4..6], floats(&[8.0, 1.0]));
    let allowed = shader.allowed_at(Place::Target(1));
    assert!(allowed[4].admits(8f32.to_bits() + 4) && !allowed[4].admits(8.01f32.to_bits()));
    assert_eq!(allowed[5], Allowed::Exact(1f32.to_bits()));
}

#[test]
fn a_coarse_derivative_may_come_from_either_row() {
    let body = "float v = floor(gl_FragCoord.x) * (1 + floor(gl_FragCoord.y) * 2);
        second = vec4(dFdxFine(v), dFdyFine(v), dFdx(v), fwidthFine(v));";
    let shader = fragment(SECOND_TARGET, body);
    assert_eq!(shader.words_at(Place::Target(1))[12..], floats(&[3.0, 2.0, 1.0, 5.0]));
    let allowed = shader.allowed_at(Place::Target(1));
    assert!(allowed[14].admits(3f32.to_bits()) && !allowed[14].admits(4f32.to_bits()));
    assert_eq!(allowed[12], Allowed::Exact(3f32.to_bits()));
}

#[test]
fn helpers_fill_a_quad_and_write_nothing() {
    let shader = fragment("", "colour = vec4(dFdx(gl_FragCoord.x)); w[0]++; atomicAdd(w[1], 1);");
    let shader = shader.given("framebuffer", json!([1, 1]));
    assert_eq!((shader.allowed_at(Place::Pixels), shader.allowed()), (exact(&[WHITE]), exact(&[1, 1, 0, 0])));
}

/// What the first pixel may get from its neighbour's `v`, by a quad operation and by a derivative.
fn from_a_neighbour(body: &str) -> Vec<Allowed> {
    let own = "uint own = uint(gl_FragCoord.x) + 2 * uint(gl_FragCoord.y);";
    let body = format!("{own} {body} second = vec4(subgroupQuadSwapHorizontal(v), dFdxFine(v), 1, 1);");
    let allowed = fragment(SECOND_TARGET, &body).allowed_at(Place::Target(1));
    assert!(allowed[2].is_fixed(), "{body}");
    allowed[..2].to_vec()
}

#[test]
fn a_neighbour_in_a_covered_quad_may_be_a_helper() {
    for asking in ["gl_HelperInvocation", "gl_SampleMaskIn[0]", "helperInvocationEXT()"] {
        assert_eq!(from_a_neighbour(&format!("float v = float({asking});")), [Allowed::Unknown; 2], "{asking}");
    }
}

#[test]
fn a_neighbour_may_read_otherwise_what_the_shader_writes() {
    for body in [
        "w[own] = 1; float v = float(w[own]);",
        "float v = float(w[own]); w[own] = 1;",
        "float v = float(atomicAdd(w[own], 1));",
    ] {
        assert_eq!(from_a_neighbour(body), [Allowed::Unknown; 2], "{body}");
    }
}

#[test]
fn a_neighbour_that_only_reads_writes_or_demotes_is_known() {
    for body in [
        "float v = float(w[own] + own);",
        "w[own] = 1; float v = float(own);",
        "float v = float(own); if (own == 1) demote;",
    ] {
        assert!(from_a_neighbour(body)[1].is_fixed(), "{body}");
    }
}

#[test]
fn a_derivative_needs_its_whole_quad() {
    let shader = fragment(
        "layout(binding = 1) uniform sampler2D picture;",
        "bool odd = gl_FragCoord.x * w[1] > 1;
         switch (w[0]) {
         case 0: if (!odd) colour = vec4(dFdx(gl_FragCoord.x)); break;
         case 1: if (!odd) colour = texture(picture, vec2(0)); break;
         case 2: if (odd) discard; colour = vec4(dFdy(gl_FragCoord.x)); break;
         case 3: if (odd) demote; colour = vec4(dFdx(gl_FragCoord.x));
         }",
    );
    for case in 0..3 {
        assert_eq!(shader.buffer(&[case, 0]).words(), [case, 0]);
        assert_eq!(shader.buffer(&[case, 1]).cause(), Cause::DivergentDerivative);
    }
    assert_eq!(shader.buffer(&[3, 1]).allowed_at(Place::Pixels), exact(&[WHITE, 0, WHITE, 0]));
}

#[test]
fn a_discarded_fragment_keeps_only_its_earlier_writes() {
    for statement in ["discard", "demote"] {
        let body = format!(
            "uint own = uint(gl_FragCoord.x) + 2 * uint(gl_FragCoord.y);
             colour = vec4(1); w[own] = 1; if (own == 2) {statement}; w[own] = helperInvocationEXT() ? 3 : 2;"
        );
        let shader = fragment("", &body);
        assert_eq!(shader.allowed_at(Place::Pixels), exact(&[WHITE, WHITE, 0, WHITE]));
        assert_eq!(shader.allowed(), exact(&[2, 2, 1, 2]));
    }
}

#[test]
fn a_demoted_fragment_may_use_what_an_atomic_returns() {
    assert_eq!(fragment("", "demote; w[1 + atomicAdd(w[0], 1)] = 5;").words(), [0; 4]);
}

#[test]
fn a_discard_in_doubt_makes_its_pixel_unknown() {
    let shader = fragment("", "colour = vec4(1); if (gl_FragCoord.x / 3 > 0.5) discard;");
    assert_eq!(shader.allowed_at(Place::Pixels)[..2], [Allowed::Exact(WHITE), Allowed::Unknown]);
}

#[test]
fn depth_and_the_sample_mask_are_outputs() {
    let shader =
        fragment("", "colour = vec4(1); gl_FragDepth = gl_FragCoord.x; gl_SampleMask[0] = int(gl_FragCoord.y);");
    assert_eq!(shader.allowed_at(Place::Pixels), exact(&[0, 0, WHITE, WHITE]));
    assert_eq!(
        shader.allowed_at(Place::Depth)[1..],
        [Allowed::Exact(0), Allowed::Exact(0x3F00_0000), Allowed::Undefined]
    );
}

#[test]
fn fragments_race_with_each_other() {
    assert_eq!(fragment("", "w[0] = 1;").cause(), Cause::DataRace);
}

#[test]
fn vertices_give_their_outputs_in_turn() {
    let shader = vertex(
        "layout(location = 0) in float place; layout(location = 2, component = 1) out int index;",
        "gl_Position = vec4(place, 0, 0, 1); index = gl_VertexIndex + 5;",
    )
    .given("vertices", json!(2))
    .given("stage_inputs", json!([{"location": 0, "words": floats(&[1.0; 4]), "step_x": [2, 0, 0, 0]}]));
    let positions = floats(&[1.0, 0.0, 0.0, 1.0, 3.0, 0.0, 0.0, 1.0]);
    assert_eq!(shader.words_at(Place::VertexBuiltIn(BuiltIn::Position as u32)), positions);
    assert_eq!(shader.words_at(Place::VertexOutput(2)), [0, 5, 0, 0, 0, 6, 0, 0]);
}

#[test]
fn a_vertex_may_run_more_than_once() {
    assert_eq!(vertex("", "w[gl_VertexIndex]++;").allowed(), [Allowed::Unknown; 4]);
}

#[test]
fn the_second_source_of_a_blend_reaches_no_target() {
    let shader = fragment("layout(location = 0, index = 1) out vec4 weight;", "colour = vec4(1); weight = vec4(0);");
    assert_eq!(shader.words_at(Place::Pixels), [WHITE; 4]);
}
