//! What the interpreter does not run: further formats and instructions.

use spirv::FPEncoding;

use super::leaves::Domain;
use crate::prelude::*;

pub(super) const STATEMENTS: [Statement; 3] =
    [("further float formats", 4, format), ("OpFmaKHR", 1, fused), ("extremes of three floats", 1, of_three)];

/// A round trip through bfloat16 or float8, which have little but conversions and moves.
fn format(g: &mut Generator) -> Option<()> {
    let formats = [
        ("BFloat16KHR", 2, (16, FPEncoding::BFloat16KHR, Capability::BFloat16TypeKHR)),
        ("Float8E4M3EXT", 1, (8, FPEncoding::Float8E4M3EXT, Capability::Float8EXT)),
        ("Float8E5M2EXT", 1, (8, FPEncoding::Float8E5M2EXT, Capability::Float8EXT)),
    ];
    let (width, encoding, _) = g.first_that(&formats, |g, &(.., format)| g.require(&[format.2]).map(|()| format))?;
    let scalar = g.ty(Shape::Other(Op::TypeFloat, (width, encoding as u32).into_words()));
    let mut num = Num::FLOAT.with_lanes(g.lane_count());
    let ty = if num.lanes == 1 { scalar } else { g.ty(Shape::Vector(scalar, num.lanes)) };

    let (a, b) = (narrowed(g, num, ty, width), narrowed(g, num, ty, width));
    let may_dot = width == 16 && num.lanes > 1;
    let mut value = if may_dot && g.sometimes_with(Capability::BFloat16DotProductKHR, "BFloat16DotProductKHR", 40) {
        num = num.scalar();
        g.value(Op::Dot, scalar, (a, b))
    } else if num.lanes > 1 && g.chance(50) {
        let lanes = Vec::from_iter((0..num.lanes).map(|_| g.below(2 * num.lanes)));
        g.value(Op::VectorShuffle, ty, (a, b, &lanes))
    } else {
        let condition = g.leaf(num.bools());
        g.value(Op::Select, ty, (&condition, a, b))
    };
    if g.chance(30) {
        let variable = g.local(value.ty);
        g.store(variable, value);
        value = g.load(variable);
    }
    let (op, num) =
        g.any(&[(Op::FConvert, num), (Op::FConvert, num), (Op::ConvertFToS, num.with_class(Class::Signed))]);
    let wide = g.opaque(op, num, value);
    g.output(&wide);
    Some(())
}

/// A small value of a type with so many lanes as `num`, and of this width.
fn narrowed(g: &mut Generator, num: Num, ty: Ty, width: u32) -> Value {
    if g.chance(25) {
        // In each of the formats, these are from 0.125 to 8, with either sign.
        let bits =
            (g.below(2) << 15 | (0x3000 + g.below(0x1100)).max(if width == 16 { 0x3E00 } else { 0 })) >> (16 - width);
        let scalar = g.parts(ty).first().copied().unwrap_or(ty);
        let lane = g.declare_once(Op::Constant, scalar, bits);
        return if num.lanes == 1 { lane } else { g.composite(ty, &[lane; 4][..num.lanes as usize]) };
    }
    let (op, num) =
        g.any(&[(Op::FConvert, num), (Op::FConvert, num), (Op::ConvertSToF, num.with_class(Class::Signed))]);
    let wide = g.leaf_in(Domain::Any, num, None);
    let narrow = g.value(op, ty, &wide);
    if width == 8 && g.sometimes("saturated conversions", 30) {
        g.decorate(narrow, Decoration::SaturatedToLargestFloat8NormalConversionEXT, ());
    }
    narrow
}

fn fused(g: &mut Generator) -> Option<()> {
    g.require(&[Capability::FMAKHR])?;
    let num = Num::FLOAT.with_lanes(g.lane_count());
    let operands = [(); 3].map(|()| g.expr(num).value);
    let result = g.opaque(Op::FmaKHR, num, operands);
    g.output(&result);
    Some(())
}

fn of_three(g: &mut Generator) -> Option<()> {
    const SET: &str = "SPV_AMD_shader_trinary_minmax";
    g.require_extension(SET)?;
    let (num, set) = (Num::FLOAT.with_lanes(g.lane_count()), g.import(SET));
    let number: u32 = g.pick(&[("FMin3AMD", 1), ("FMax3AMD", 4), ("FMid3AMD", 7)]).1;
    let operands = [(); 3].map(|()| g.expr(num).value);
    let result = g.opaque(Op::ExtInst, num, (set, number, operands));
    g.output(&result);
    Some(())
}
