//! Names, which a compiler that writes another language must make legal and distinct.

use ir::{Instruction, string_words};

use super::Sections;
use crate::Construct;
use crate::prelude::*;

/// Separated by spaces.
const KINDS: [(Construct, u32, &str); 8] = [
    ("plain names", 24, ""),
    ("names that repeat", 2, "a a a b x x_1 x_1_1 value param"),
    (
        "names from GLSL",
        1,
        "main input output sample filter buffer shared common active patch precise vec4 uint texture mix length \
         gl_Position gl_FragCoord gl_PerVertex gl_Other GL_ES defined",
    ),
    (
        "names from HLSL",
        1,
        "float4 cbuffer register matrix vector line point linear groupshared lerp frac mul asuint Texture2D Buffer \
         pass technique packoffset SV_Position this",
    ),
    (
        "names from MSL",
        1,
        "kernel vertex fragment device constant thread threadgroup metal half uint2 as_type select access template \
         class operator and not NAN INFINITY main0",
    ),
    (
        "names from WGSL",
        1,
        "fn let var loop override alias enable f32 vec3f array ptr atomic bitcast min self mod ref type target _ __x",
    ),
    (
        "names that compilers make up",
        1,
        "_1 _2 _10 _25 _m0 _m1 _e3 _e12 v v_1 global local phi_20_ member type_1 unnamed",
    ),
    (
        "names that are no identifiers",
        2,
        "  1st a.b a-b type.Block $Globals @entry f(vf4;u1; a__b größe 変数 🙂 */ \" \\ #if",
    ),
];

pub(super) fn add(g: &mut Generator, sections: &mut Sections) -> Option<()> {
    let words = Vec::from_iter(g.pick(&KINDS).2.split(' '));
    let name = |g: &mut Generator, number: u32| match words.len() > 1 && g.chance(70) {
        true => string_words(g.any(&words)),
        false => string_words(&format!("name{number}")),
    };
    let (percent_of_values, entry) = (g.any(&[0, 0, 10, 50]), g.stage.entry);
    for Instruction { op, result, operands, .. } in sections.globals.iter().chain(&sections.code) {
        let percent = match *op {
            Op::Variable | Op::TypeStruct | Op::Function | Op::FunctionParameter => 90,
            op if op.is_spec_constant() => 70,
            op if op.is_type() || !op.has_result() => 0,
            _ => percent_of_values,
        };
        if percent == 0 || !g.chance(percent) {
            continue;
        }
        let own = if *result == entry { string_words("main") } else { name(g, result.0) };
        sections.names.push(Instruction::new(Op::Name, (*result, &own)));
        if *op == Op::TypeStruct {
            let members =
                (0..operands.len() as u32).map(|at| Instruction::new(Op::MemberName, (*result, at, &name(g, at))));
            sections.names.extend(members);
        }
    }
    Some(())
}
