//! The part of the evaluator for instructions that take or give floats.

use std::ops::RangeInclusive;

use ir::Op;
use smallvec::{SmallVec, smallvec};
use spirv::GlslStd450Op as Glsl;

use super::evaluate::{Scalar, Scalars, Value, holds, recast};
use super::operations::{Code, Form};
use super::real::Real;
use super::shape::{Shape, Sort};

type Reals = SmallVec<[Real; 4]>;

/// The types must fit the instruction.
pub(super) fn evaluate(code: Code, form: Form, shape: Shape, operands: &[&Value]) -> Option<Scalars> {
    let (first, last, count) = (*operands.first()?, *operands.last()?, shape.scalars());
    let reals = |nth: usize| operands[nth].scalars.iter().map(|scalar| scalar.real()).collect::<Option<Reals>>();
    let each = |lane: &dyn Fn(usize) -> Option<Real>| (0..count).map(|at| lane(at).map(Scalar::Real)).collect();
    // An instruction with fewer operands has its last again.
    let lanes = |at: usize| {
        let [x, y, z] = [0, 1, 2].map(|nth| operands[nth.min(operands.len() - 1)].lane(at).real());
        Some([x?, y?, z?])
    };
    match (code, form) {
        (Code::Core(op), Form::Convert(_)) => {
            first.scalars.iter().map(|&x| convert(op, x, first.shape, shape)).collect()
        }
        (Code::Core(op), Form::Test(_)) => {
            let test = |[x, y, _]: [Real; 3]| match op {
                Op::IsNan | Op::IsInf => Some(false),
                _ => holds(op, x.compare(y)?),
            };
            (0..count).map(|at| test(lanes(at)?).map(Scalar::from)).collect()
        }
        (Code::Glsl(op), Form::Repack(..)) if shape.is_int() => pack(op, &reals(0)?, shape),
        (Code::Glsl(op), Form::Repack(..)) => unpack(op, first, shape),
        (_, Form::Scale) => each(&|at| {
            let (x, by) = (first.lane(at).real()?, last);
            let exponent = by.shape.signed(by.lane(at).bits()?);
            let least = if by.shape.sort == Sort::Signed { -12 } else { 0 };
            (least..=12).contains(&exponent).then(|| x * x.constant(libm::ldexp(1.0, exponent as i32)))
        }),
        (_, Form::Halves(_)) => each(&|at| {
            let x = first.lane(at).real()?;
            let whole = stepwise(x, f64::trunc)?;
            Some(if at < first.scalars.len() { x - whole } else { whole })
        }),
        (_, Form::Product) => {
            let (rows, inner) = code.product_size(first.shape, last.shape);
            let (rows, inner, left, right) = (rows as usize, inner as usize, reals(0)?, reals(1)?);
            each(&|at| sum((0..inner).map(|k| left[k * rows + at % rows] * right[at / rows * inner + k])))
        }
        (Code::Core(Op::Dot), _) => each(&|_| dot(&reals(0)?, &reals(1)?)),
        (Code::Glsl(Glsl::Length), _) => each(&|_| length(&reals(0)?)),
        (Code::Glsl(Glsl::Distance), _) => {
            each(&|_| length(&reals(0)?.into_iter().zip(reals(1)?).map(|(x, y)| x - y).collect::<Reals>()))
        }
        (Code::Glsl(Glsl::Cross), _) => each(&|at| {
            let ([x1, y1, _], [x2, y2, _]) = (lanes(at + 1)?, lanes(at + 2)?);
            Some(x1 * y2 - x2 * y1)
        }),
        (Code::Glsl(Glsl::Reflect), _) => {
            let along = dot(&reals(0)?, &reals(1)?)?;
            each(&|at| lanes(at).map(|[incident, normal, _]| incident - along.constant(2.0) * along * normal))
        }
        (Code::Glsl(Glsl::FaceForward), _) => {
            let along = dot(&reals(1)?, &reals(2)?)?;
            let is_facing = along.compare(along.constant(0.0))?.is_lt();
            each(&|at| first.lane(at).real().map(|normal| if is_facing { normal } else { -normal }))
        }
        (Code::Core(op), _) => each(&|at| arithmetic(op, lanes(at)?)),
        (Code::Glsl(op), _) => each(&|at| function(op, lanes(at)?)),
    }
}

fn sum(terms: impl Iterator<Item = Real>) -> Option<Real> {
    terms.reduce(|sum, term| sum + term)
}

fn dot(a: &[Real], b: &[Real]) -> Option<Real> {
    sum(a.iter().zip(b).map(|(&x, &y)| x * y))
}

fn length(vector: &[Real]) -> Option<Real> {
    approximate(Glsl::Sqrt, dot(vector, vector)?, vector[0])
}

/// A function that jumps, so that its operand must be exact.
fn stepwise(x: Real, function: impl Fn(f64) -> f64) -> Option<Real> {
    Some(x.constant(function(x.exact()?)).beside(x))
}

fn convert(op: Op, x: Scalar, from: Shape, to: Shape) -> Option<Scalar> {
    let whole: i128 = match (op, x) {
        (Op::ConvertSToF, Scalar::Bits(bits)) => from.signed(bits).into(),
        (_, Scalar::Bits(bits)) => bits.into(),
        (Op::FConvert, Scalar::Real(x)) => return Some(Scalar::Real(Real::new(x.exact()?, to.width)?.beside(x))),
        (_, Scalar::Real(x)) => {
            let size = libm::ldexp(1.0, to.width as i32);
            let range = if op == Op::ConvertFToS { -size / 2.0..size / 2.0 } else { 0.0..size };
            return Scalar::from_bits(x.exact().filter(|x| range.contains(x))? as i128 as u64, to);
        }
    };
    Real::new(whole as f64, to.width).filter(|real| real.value as i128 == whole).map(Scalar::Real)
}

fn arithmetic(op: Op, [x, y, _]: [Real; 3]) -> Option<Real> {
    Some(match op {
        Op::FNegate => -x,
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => x * y,
        Op::FDiv => x * y.reciprocal()?,
        Op::FRem | Op::FMod => {
            // The error of the quotient must not take it past a whole number.
            let quotient = x * y.reciprocal()?;
            let below = x.constant(quotient.value.floor());
            quotient.compare(below).zip(quotient.compare(below + x.constant(1.0)))?;
            let whole = if op == Op::FRem { x.constant(quotient.value.trunc()) } else { below };
            // Some drivers scale the quotient's fraction, which rounds where `x - y * whole` does not.
            y * (quotient - whole)
        }
        Op::QuantizeToF16 => Real::new(x.exact()?, 16).map(|_| x)?,
        _ => return None,
    })
}

fn function(op: Glsl, [x, y, z]: [Real; 3]) -> Option<Real> {
    let extreme = |a: Real, b: Real, wants_least: bool| {
        a.exact().zip(b.exact())?;
        Some(if a.compare(b)?.is_lt() == wants_least { a.beside(b) } else { b.beside(a) })
    };
    match op {
        Glsl::FAbs => Some(x.abs()),
        Glsl::FSign => stepwise(x, |x| if x == 0.0 { 0.0 } else { x.signum() }),
        Glsl::Floor => stepwise(x, f64::floor),
        Glsl::Ceil => stepwise(x, f64::ceil),
        Glsl::Trunc => stepwise(x, f64::trunc),
        Glsl::RoundEven => stepwise(x, f64::round_ties_even),
        // A half may go either way.
        Glsl::Round => stepwise(x, f64::round).filter(|_| x.value.fract().abs() != 0.5),
        Glsl::Fract => Some(x - stepwise(x, f64::floor)?),
        Glsl::FMin | Glsl::NMin => extreme(x, y, true),
        Glsl::FMax | Glsl::NMax => extreme(x, y, false),
        Glsl::FClamp | Glsl::NClamp if y.compare(z)?.is_le() => extreme(extreme(x, y, false)?, z, true),
        Glsl::Step => Some(x.constant(if y.compare(x)?.is_lt() { 0.0 } else { 1.0 })),
        Glsl::FMix => Some(x * (x.constant(1.0) - z) + y * z),
        Glsl::Fma => Some(x * y + z),
        _ => approximate(op, x, y),
    }
}

/// The functions that Vulkan bounds loosely, on operands where their formulas are well conditioned.
fn approximate(op: Glsl, x: Real, y: Real) -> Option<Real> {
    let (a, b) = (x.exact()?, y.exact()?);
    let (positive, modest) = (0.0625..=1024.0, 0.0625..=16.0);
    let (domain, value): (RangeInclusive<f64>, f64) = match op {
        Glsl::Radians => (-1024.0..=1024.0, a.to_radians()),
        Glsl::Degrees => (-1024.0..=1024.0, a.to_degrees()),
        Glsl::Sin => (-3.0..=3.0, libm::sin(a)),
        Glsl::Cos => (-3.0..=3.0, libm::cos(a)),
        Glsl::Tan => (-1.0..=1.0, libm::tan(a)),
        Glsl::Asin => (-0.875..=0.875, libm::asin(a)),
        Glsl::Acos => (-0.875..=0.875, libm::acos(a)),
        Glsl::Atan => (-16.0..=16.0, libm::atan(a)),
        Glsl::Sinh => (-4.0..=4.0, libm::sinh(a)),
        Glsl::Cosh => (-4.0..=4.0, libm::cosh(a)),
        Glsl::Tanh => (-4.0..=4.0, libm::tanh(a)),
        Glsl::Asinh => (-4.0..=4.0, libm::asinh(a)),
        Glsl::Acosh => (1.25..=16.0, libm::acosh(a)),
        Glsl::Atanh => (-0.875..=0.875, libm::atanh(a)),
        Glsl::Atan2 if modest.contains(&a.abs()) && modest.contains(&b.abs()) => (-16.0..=16.0, libm::atan2(a, b)),
        Glsl::Pow if b.abs() <= 4.0 => (modest, libm::pow(a, b)),
        Glsl::Exp => (-8.0..=8.0, libm::exp(a)),
        Glsl::Exp2 => (-8.0..=8.0, libm::exp2(a)),
        Glsl::Log => (positive, libm::log(a)),
        Glsl::Log2 => (positive, libm::log2(a)),
        Glsl::Sqrt => (positive, a.sqrt()),
        Glsl::InverseSqrt => (positive, 1.0 / a.sqrt()),
        _ => return None,
    };
    domain.contains(&a).then(|| x.approximation(value))
}

/// The fields of a packed word, and the number in one that stands for 1.
fn fields(op: Glsl, lanes: u32) -> (Shape, f64) {
    let sort = match op {
        Glsl::PackHalf2x16 | Glsl::UnpackHalf2x16 => Sort::Float,
        Glsl::PackSnorm4x8 | Glsl::PackSnorm2x16 | Glsl::UnpackSnorm4x8 | Glsl::UnpackSnorm2x16 => Sort::Signed,
        _ => Sort::Unsigned,
    };
    let shape = Shape::new(sort, 32 / lanes).times(lanes);
    (shape, (shape.mask() >> u32::from(sort == Sort::Signed)) as f64)
}

fn pack(op: Glsl, lanes: &[Real], word: Shape) -> Option<Scalars> {
    let (shape, one) = fields(op, lanes.len() as u32);
    let mut scalars: Scalars = smallvec![];
    for lane in lanes {
        let x = lane.exact()?;
        let scaled = x.clamp(if shape.sort == Sort::Signed { -1.0 } else { 0.0 }, 1.0) * one;
        scalars.push(match shape.sort {
            Sort::Float => Scalar::Real(Real::new(x, 16)?),
            // Near a half, it may be rounded either way.
            _ if (scaled - scaled.round()).abs() > 0.375 => return None,
            _ => Scalar::from_bits(scaled.round() as i64 as u64, shape)?,
        });
    }
    recast(&Value { shape, scalars }, word)
}

fn unpack(op: Glsl, word: &Value, result: Shape) -> Option<Scalars> {
    let (shape, one) = fields(op, result.lanes);
    let like = Real::new(1.0, 32)?;
    let float = |field: Scalar| match field {
        Scalar::Real(half) => like.constant(half.value),
        Scalar::Bits(bits) if shape.sort == Sort::Unsigned => like.approximation(bits as f64 / one),
        Scalar::Bits(bits) => like.approximation((shape.signed(bits) as f64 / one).max(-1.0)),
    };
    Some(recast(word, shape)?.into_iter().map(float).map(Scalar::Real).collect())
}
