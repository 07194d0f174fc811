//! The instructions on scalars and vectors of floats, and the words for them in a [shape](super::shapes).

use std::f64::consts::PI;

use spirv::GlslStd450Op as Glsl;

use super::estimate::{Estimate, HALF, two_to};
use super::formulas::{cross, dot, length, pack_halves, pack_normalised, refract, unpack_half, unpack_normalised};
use crate::Construct;
use crate::choice::Named;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Code {
    Core(Op),
    Extended(Glsl),
    /// The first or the second result of one that has two.
    Part(Glsl, u32),
}

/// The type of the result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gives {
    /// That of its first float operand.
    Same,
    Scalar,
    Bools,
    /// The shape's own floats.
    Floats,
    /// Floats of the shape's second width.
    Resized,
    Signed,
    Unsigned,
    /// Signed 32-bit integers.
    Exponents,
    Word,
    /// So many 32-bit floats.
    Unpacked(u32),
}

/// From up to three operands to one lane of the result.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    Each(fn([Estimate; 3]) -> Estimate),
    Whole(fn([&[Estimate]; 3], usize) -> Estimate),
}

pub(super) struct Operation {
    /// A word stands for any operation that has it. Those that share the last word have the same types.
    pub words: &'static [&'static str],
    pub code: Code,
    pub rule: Rule,
    pub gives: Gives,
    /// Whether the first operand may have this type.
    pub takes: fn(Num) -> bool,
    /// Whether it gives a float for any operands, so that they need not be known.
    pub is_total: bool,
}

impl Named for &Operation {
    fn name(&self) -> Construct {
        match self.code {
            Code::Core(op) => op.name(),
            Code::Extended(op) | Code::Part(op, _) => op.name(),
        }
    }
}

type Words = &'static [&'static str];

const fn new(words: Words, code: Code, rule: Rule) -> Operation {
    Operation { words, code, rule, gives: Gives::Same, takes: |_| true, is_total: false }
}

const fn core(words: Words, op: Op, rule: fn([Estimate; 3]) -> Estimate) -> Operation {
    new(words, Code::Core(op), Rule::Each(rule))
}

const fn glsl(words: Words, op: Glsl, rule: fn([Estimate; 3]) -> Estimate) -> Operation {
    new(words, Code::Extended(op), Rule::Each(rule))
}

/// One that doubles lack.
const fn narrow(words: Words, op: Glsl, rule: fn([Estimate; 3]) -> Estimate) -> Operation {
    glsl(words, op, rule).takes(|num| num.width < 64)
}

const fn part(words: Words, op: Glsl, part: u32, rule: fn([Estimate; 3]) -> Estimate) -> Operation {
    new(words, Code::Part(op, part), Rule::Each(rule))
}

const fn test(words: Words, op: Op, rule: fn([Estimate; 3]) -> Estimate) -> Operation {
    core(words, op, rule).gives(Gives::Bools)
}

const fn whole(words: Words, op: Glsl, rule: fn([&[Estimate]; 3], usize) -> Estimate) -> Operation {
    new(words, Code::Extended(op), Rule::Whole(rule))
}

const fn on_vector(words: Words, op: Op, rule: fn([&[Estimate]; 3], usize) -> Estimate) -> Operation {
    new(words, Code::Core(op), Rule::Whole(rule)).takes(|num| num.lanes > 1).total()
}

const fn packing<const LANES: u32>(words: Words, op: Glsl, rule: fn([&[Estimate]; 3], usize) -> Estimate) -> Operation {
    whole(words, op, rule).takes(|num| num == Num::FLOAT.with_lanes(LANES)).gives(Gives::Word)
}

impl Operation {
    const fn gives(self, gives: Gives) -> Operation {
        Operation { gives, ..self }
    }

    const fn takes(self, takes: fn(Num) -> bool) -> Operation {
        Operation { takes, ..self }
    }

    const fn total(self) -> Operation {
        Operation { is_total: true, ..self }
    }
}

fn significand([x, ..]: [Estimate; 3]) -> Estimate {
    x.mapped(|x| libm::frexp(x).0).only_if(x.is_certain())
}

fn exponent([x, ..]: [Estimate; 3]) -> Estimate {
    Estimate::from(f64::from(libm::frexp(x.value).1)).only_if(x.is_certain())
}

fn ldexp([x, exponent, _]: [Estimate; 3]) -> Estimate {
    (x.sealed() * two_to(exponent.value as i32)).sealed().only_if(exponent.value.abs() <= x.by_format(13.0, 90.0))
}

#[rustfmt::skip]
pub(super) static OPERATIONS: &[Operation] = &[
    core(&["+", "+-", "ring", "binary"], Op::FAdd, |[a, b, _]| a + b).total(),
    core(&["-", "+-", "ring", "binary"], Op::FSub, |[a, b, _]| a - b).total(),
    core(&["*", "*/", "ring", "binary"], Op::FMul, |[a, b, _]| a * b).total(),
    core(&["/", "*/", "binary"], Op::FDiv, |[a, b, _]| a / b),
    core(&["mod"], Op::FRem, |[a, b, _]| a.remainder(b, f64::trunc)),
    core(&["mod"], Op::FMod, |[a, b, _]| a.remainder(b, f64::floor)),
    core(&["neg", "modifier"], Op::FNegate, |[a, ..]| -a).total(),
    glsl(&["abs", "modifier"], Glsl::FAbs, |[a, ..]| a.abs()).total(),
    glsl(&["sign", "rounding"], Glsl::FSign, |[a, ..]| a.sealed().order(0.0.into())),
    glsl(&["floor", "whole", "rounding"], Glsl::Floor, |[a, ..]| a.stepped(f64::floor)),
    glsl(&["ceil", "whole", "rounding"], Glsl::Ceil, |[a, ..]| a.stepped(f64::ceil)),
    glsl(&["trunc", "whole", "rounding"], Glsl::Trunc, |[a, ..]| a.stepped(f64::trunc)),
    glsl(&["whole", "rounding"], Glsl::Round, |[a, ..]| a.round()),
    glsl(&["even", "whole", "rounding"], Glsl::RoundEven, |[a, ..]| a.stepped(f64::round_ties_even)),
    glsl(&["fract", "rounding"], Glsl::Fract, |[a, ..]| (a.sealed() - a.stepped(f64::floor)).sealed()),
    glsl(&["min", "extreme"], Glsl::FMin, |[a, b, _]| a.with(b, f64::min)).total(),
    glsl(&["min", "extreme"], Glsl::NMin, |[a, b, _]| a.with(b, f64::min)).total(),
    glsl(&["max", "extreme"], Glsl::FMax, |[a, b, _]| a.with(b, f64::max)).total(),
    glsl(&["max", "extreme"], Glsl::NMax, |[a, b, _]| a.with(b, f64::max)).total(),
    glsl(&["clamp"], Glsl::FClamp, |[x, low, high]| x.clamp(low, high)),
    glsl(&["clamp"], Glsl::NClamp, |[x, low, high]| x.clamp(low, high)),
    glsl(&["mix", "ternary"], Glsl::FMix, |[x, y, a]| x * (-a + 1.0) + y * a).total(),
    glsl(&["fma", "ternary"], Glsl::Fma, |[a, b, c]| a * b + c).total(),
    glsl(&["step"], Glsl::Step, |[edge, x, _]| -x.is(edge, f64::lt) + 1.0),
    glsl(&["smooth"], Glsl::SmoothStep, |[start, end, x]| x.smooth_step(start, end)),

    glsl(&["sqrt", "root"], Glsl::Sqrt, |[x, ..]| x.sqrt()),
    glsl(&["rsqrt", "root"], Glsl::InverseSqrt, |[x, ..]| x.mapped(|x| x.sqrt().recip()).widened(2.0, 0.0)),
    narrow(&["exp", "exponential"], Glsl::Exp, |[x, ..]| x.exponential(libm::exp)),
    narrow(&["exp2", "exponential"], Glsl::Exp2, |[x, ..]| x.exponential(libm::exp2)),
    narrow(&["log", "logarithm"], Glsl::Log, |[x, ..]| x.logarithm(libm::log)),
    narrow(&["log2", "logarithm"], Glsl::Log2, |[x, ..]| x.logarithm(libm::log2)),
    narrow(&["pow"], Glsl::Pow, |[x, y, _]| (y * x.logarithm(libm::log2)).exponential(libm::exp2)),
    narrow(&["angle"], Glsl::Radians, |[x, ..]| x * (x.mapped(|_| PI) / 180.0)),
    narrow(&["angle"], Glsl::Degrees, |[x, ..]| x * (x.mapped(|_| 180.0) / PI)),
    narrow(&["sin", "wave"], Glsl::Sin, |[x, ..]| x.wave(libm::sin)),
    narrow(&["cos", "wave"], Glsl::Cos, |[x, ..]| x.wave(libm::cos)),
    narrow(&["tan"], Glsl::Tan, |[x, ..]| (x.wave(libm::sin) / x.wave(libm::cos)).sealed()),
    narrow(&["arc"], Glsl::Asin, |[x, ..]| x.atan2(x.cathetus())),
    narrow(&["arc"], Glsl::Acos, |[x, ..]| x.cathetus().atan2(x)),
    narrow(&["atan"], Glsl::Atan, |[x, ..]| x.atan2(1.0.into())),
    narrow(&["atan2"], Glsl::Atan2, |[y, x, _]| y.atan2(x)),
    narrow(&["hyperbolic"], Glsl::Sinh, |[x, ..]| x.hyperbolic(-1.0)),
    narrow(&["hyperbolic"], Glsl::Cosh, |[x, ..]| x.hyperbolic(1.0)),
    narrow(&["hyperbolic"], Glsl::Tanh, |[x, ..]| (x.hyperbolic(-1.0) / x.hyperbolic(1.0)).sealed()),
    narrow(&["asinh"], Glsl::Asinh, |[x, ..]| x.area(-1.0)),
    narrow(&["acosh"], Glsl::Acosh, |[x, ..]| x.area(1.0)),
    narrow(&["atanh"], Glsl::Atanh, |[x, ..]| (((x + 1.0) / (-x + 1.0)).logarithm(libm::log) * 0.5).sealed()),

    glsl(&["ldexp"], Glsl::Ldexp, ldexp),
    part(&["fraction", "split"], Glsl::Modf, 0, |[x, ..]| x - x.stepped(f64::trunc)),
    part(&["fraction", "split"], Glsl::ModfStruct, 0, |[x, ..]| x - x.stepped(f64::trunc)),
    part(&["integral", "split"], Glsl::Modf, 1, |[x, ..]| x.stepped(f64::trunc)),
    part(&["integral", "split"], Glsl::ModfStruct, 1, |[x, ..]| x.stepped(f64::trunc)),
    part(&["significand", "split"], Glsl::Frexp, 0, significand),
    part(&["significand", "split"], Glsl::FrexpStruct, 0, significand),
    part(&["exponent"], Glsl::Frexp, 1, exponent).gives(Gives::Exponents),
    part(&["exponent"], Glsl::FrexpStruct, 1, exponent).gives(Gives::Exponents),

    test(&["<", "less", "compare"], Op::FOrdLessThan, |[a, b, _]| a.is(b, f64::lt)),
    test(&["<", "less", "compare"], Op::FUnordLessThan, |[a, b, _]| a.is(b, f64::lt)),
    test(&["<=", "less", "compare"], Op::FOrdLessThanEqual, |[a, b, _]| a.is(b, f64::le)),
    test(&["<=", "less", "compare"], Op::FUnordLessThanEqual, |[a, b, _]| a.is(b, f64::le)),
    test(&[">", "more", "compare"], Op::FOrdGreaterThan, |[a, b, _]| a.is(b, f64::gt)),
    test(&[">", "more", "compare"], Op::FUnordGreaterThan, |[a, b, _]| a.is(b, f64::gt)),
    test(&[">=", "more", "compare"], Op::FOrdGreaterThanEqual, |[a, b, _]| a.is(b, f64::ge)),
    test(&[">=", "more", "compare"], Op::FUnordGreaterThanEqual, |[a, b, _]| a.is(b, f64::ge)),
    test(&["==", "equality", "compare"], Op::FOrdEqual, |[a, b, _]| a.is(b, f64::eq)),
    test(&["==", "equality", "compare"], Op::FUnordEqual, |[a, b, _]| a.is(b, f64::eq)),
    test(&["!=", "equality", "compare"], Op::FOrdNotEqual, |[a, b, _]| a.is(b, f64::ne)),
    test(&["!=", "equality", "compare"], Op::FUnordNotEqual, |[a, b, _]| a.is(b, f64::ne)),
    test(&["special"], Op::IsNan, |[a, ..]| a.mapped(|_| 0.0)),
    test(&["special"], Op::IsInf, |[a, ..]| a.mapped(|_| 0.0)),
    test(&["not"], Op::LogicalNot, |[p, ..]| -p + 1.0),
    test(&["and", "logic"], Op::LogicalAnd, |[p, q, _]| p.with(q, f64::min)),
    test(&["or", "logic"], Op::LogicalOr, |[p, q, _]| p.with(q, f64::max)),
    core(&["?"], Op::Select, |[p, yes, no]| p.choose(yes, no)).total(),

    core(&["int"], Op::ConvertFToS, |[x, ..]| x.stepped(f64::trunc)).gives(Gives::Signed),
    core(&["uint"], Op::ConvertFToU, |[x, ..]| x.stepped(f64::trunc).only_if(x.low() >= 0.0)).gives(Gives::Unsigned),
    core(&["float"], Op::ConvertSToF, |[i, ..]| i.sealed()).gives(Gives::Floats),
    core(&["ufloat"], Op::ConvertUToF, |[u, ..]| u.sealed()).gives(Gives::Floats),
    core(&["resize"], Op::FConvert, |[x, ..]| x.sealed()).gives(Gives::Resized),
    core(&["restore"], Op::FConvert, |[x, ..]| x.sealed()).gives(Gives::Floats),
    core(&["quantize"], Op::QuantizeToF16, |[x, ..]| x.sealed().at(HALF).sealed()).takes(|num| num.width == 32),

    on_vector(&["scale"], Op::VectorTimesScalar, |[a, s, _], lane| a[lane] * s[0]),
    on_vector(&["dot"], Op::Dot, |[a, b, _], _| dot(a, b)).gives(Gives::Scalar),
    on_vector(&["turn"], Op::VectorShuffle, |[a, ..], lane| a[(lane + 1) % a.len()]),
    on_vector(&["last"], Op::CompositeExtract, |[a, ..], _| a[a.len() - 1]).gives(Gives::Scalar),
    core(&["splat"], Op::CompositeConstruct, |[s, ..]| s).gives(Gives::Floats).total(),
    whole(&["length"], Glsl::Length, |[a, ..], _| length(a.iter().copied())).gives(Gives::Scalar),
    whole(&["distance"], Glsl::Distance, |[a, b, _], _| length(a.iter().zip(b).map(|(&a, &b)| a - b)))
        .gives(Gives::Scalar),
    whole(&["normalize"], Glsl::Normalize, |[a, ..], lane| a[lane] / length(a.iter().copied())),
    whole(&["cross"], Glsl::Cross, cross).takes(|num| num.lanes == 3).total(),
    whole(&["face"], Glsl::FaceForward, |[n, i, to], lane| dot(to, i).is(0.0, f64::lt).choose(n[lane], -n[lane])),
    whole(&["reflect"], Glsl::Reflect, |[i, n, _], lane| i[lane] - dot(n, i) * 2.0 * n[lane]).total(),
    whole(&["refract"], Glsl::Refract, refract),

    packing::<4>(&["pack"], Glsl::PackUnorm4x8, |[a, ..], _| pack_normalised(a, false)),
    packing::<4>(&["pack"], Glsl::PackSnorm4x8, |[a, ..], _| pack_normalised(a, true)),
    packing::<2>(&["pack"], Glsl::PackUnorm2x16, |[a, ..], _| pack_normalised(a, false)),
    packing::<2>(&["pack"], Glsl::PackSnorm2x16, |[a, ..], _| pack_normalised(a, true)),
    packing::<2>(&["pack-halves"], Glsl::PackHalf2x16, |[a, ..], _| pack_halves(a)),
    whole(&["bytes"], Glsl::UnpackUnorm4x8, |[v, ..], at| unpack_normalised(v[0], 8, false, at))
        .gives(Gives::Unpacked(4)),
    whole(&["bytes"], Glsl::UnpackSnorm4x8, |[v, ..], at| unpack_normalised(v[0], 8, true, at))
        .gives(Gives::Unpacked(4)),
    whole(&["shorts"], Glsl::UnpackUnorm2x16, |[v, ..], at| unpack_normalised(v[0], 16, false, at))
        .gives(Gives::Unpacked(2)),
    whole(&["shorts"], Glsl::UnpackSnorm2x16, |[v, ..], at| unpack_normalised(v[0], 16, true, at))
        .gives(Gives::Unpacked(2)),
    whole(&["halves"], Glsl::UnpackHalf2x16, |[v, ..], at| unpack_half(v[0], at)).gives(Gives::Unpacked(2)),
];
