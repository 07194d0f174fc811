//! The value of an instruction whose operands are known. There is none if SPIR-V or Vulkan leaves it undefined or open.
//!
//! This shares no code with the interpreter, which judges it.

use std::cmp::Ordering;

use ir::{Op, Version};
use smallvec::{SmallVec, smallvec};
use spirv::GlslStd450Op as Glsl;

use super::floats;
use super::operations::{Code, Form};
use super::real::Real;
use super::shape::{Shape, Sort};

#[derive(Clone, Copy, Debug)]
pub(super) enum Scalar {
    /// An integer, with zeros above its width, or a bool.
    Bits(u64),
    Real(Real),
}

impl Scalar {
    pub fn from_bits(bits: u64, shape: Shape) -> Option<Scalar> {
        match shape.sort {
            Sort::Float => Real::from_bits(bits, shape.width).map(Scalar::Real),
            _ => Some(Scalar::Bits(bits & shape.mask())),
        }
    }

    pub fn bits(self) -> Option<u64> {
        match self {
            Scalar::Bits(bits) => Some(bits),
            Scalar::Real(real) => real.bits(),
        }
    }

    pub fn real(self) -> Option<Real> {
        if let Scalar::Real(real) = self { Some(real) } else { None }
    }
}

impl From<bool> for Scalar {
    fn from(holds: bool) -> Scalar {
        Scalar::Bits(holds.into())
    }
}

pub(super) type Scalars = SmallVec<[Scalar; 4]>;

#[derive(Clone, Debug)]
pub(super) struct Value {
    pub shape: Shape,
    /// Part by part, so a matrix goes by columns.
    pub scalars: Scalars,
}

impl Value {
    pub fn from_bits(shape: Shape, bits: &[u64]) -> Option<Value> {
        let scalars = bits.iter().map(|&bits| Scalar::from_bits(bits, shape)).collect::<Option<Scalars>>()?;
        (scalars.len() == shape.scalars()).then_some(Value { shape, scalars })
    }

    /// A scalar stands for itself in every lane.
    pub fn lane(&self, lane: usize) -> Scalar {
        self.scalars[lane % self.scalars.len()]
    }

    /// A dynamic index, which is read as signed, if it is in range.
    fn index_into(&self, vector: &Value) -> Option<usize> {
        Some(self.scalars[0].bits()?).filter(|&index| index < vector.shape.lanes.into()).map(|index| index as usize)
    }
}

pub(super) fn evaluate(
    code: Code,
    shape: Shape,
    operands: &[&Value],
    literals: &[u32],
    version: Version,
) -> Option<Value> {
    let shapes: SmallVec<[Shape; 4]> = operands.iter().map(|operand| operand.shape).collect();
    let (form, _) = code.signature().filter(|_| code.fits(shape, &shapes, literals, version))?;
    let (first, count) = (*operands.first()?, shape.scalars());
    let joined = || operands.iter().flat_map(|operand| operand.scalars.iter().copied());
    let replaced = |whole: &Value, start: usize, part: &Value| {
        let mut scalars = whole.scalars.clone();
        scalars[start..][..part.scalars.len()].copy_from_slice(&part.scalars);
        scalars
    };
    let scalars: Scalars = match (form, operands) {
        (Form::Construct, _) => joined().collect(),
        (Form::Extract, _) => first.scalars[first.shape.walk(literals)?.1..][..count].into(),
        (Form::Insert, [part, whole]) => replaced(whole, shape.walk(literals)?.1, part),
        (Form::Shuffle, _) => literals.iter().map(|&lane| joined().nth(lane as usize)).collect::<Option<_>>()?,
        (Form::ExtractDynamic, [vector, index]) => smallvec![vector.scalars[index.index_into(vector)?]],
        (Form::InsertDynamic, [vector, part, index]) => replaced(vector, index.index_into(vector)?, part),
        (Form::Transpose, _) => {
            let (rows, columns) = (first.shape.lanes as usize, shape.lanes as usize);
            (0..count).map(|at| first.scalars[at % columns * rows + at / columns]).collect()
        }
        (Form::Select, [condition, if_true, if_false]) => {
            let chosen = |lane| Some(if condition.lane(lane).bits()? == 1 { if_true } else { if_false }.lane(lane));
            (0..count).map(chosen).collect::<Option<_>>()?
        }
        (Form::Bitcast, _) => recast(first, shape)?,
        (Form::Repack(from, to), _) if from.width == 64 || to.width == 64 => recast(first, shape)?,
        (Form::Reduce(_), _) if shape == Shape::BOOL => {
            let set = first.scalars.iter().filter(|lane| lane.bits() == Some(1)).count();
            smallvec![Scalar::from(if code == Code::Core(Op::Any) { set > 0 } else { set == first.scalars.len() })]
        }
        _ if first.shape.sort == Sort::Float || shape.sort == Sort::Float => {
            floats::evaluate(code, form, shape, operands)?
        }
        _ => {
            let scalar = |at: usize| {
                let bits = [0, 1, 2, 3].map(|nth| operands.get(nth).and_then(|it| it.lane(at).bits()).unwrap_or(0));
                let is_second_half = at >= shape.lanes as usize;
                Scalar::from_bits(integer(code, first.shape, bits, is_second_half)?, shape)
            };
            (0..count).map(scalar).collect::<Option<_>>()?
        }
    };
    let is_reliable = |scalar: &Scalar| scalar.real().is_none_or(|real| real.reliable().is_some());
    scalars.iter().all(is_reliable).then_some(Value { shape, scalars })
}

/// The same bits in another shape. The first lane holds the lowest.
pub(super) fn recast(value: &Value, shape: Shape) -> Option<Scalars> {
    let mut bytes = SmallVec::<[u8; 32]>::new();
    for scalar in &value.scalars {
        bytes.extend_from_slice(&scalar.bits()?.to_le_bytes()[..value.shape.width as usize / 8]);
    }
    let bits = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    bytes.chunks(shape.width as usize / 8).map(|bytes| Scalar::from_bits(bits(bytes), shape)).collect()
}

/// Whether a comparison holds of two numbers in this order. No NaN ever gets here.
pub(super) fn holds(op: Op, order: Ordering) -> Option<bool> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::FOrdEqual | Op::FUnordEqual => order.is_eq(),
        Op::INotEqual | Op::LogicalNotEqual | Op::FOrdNotEqual | Op::FUnordNotEqual => order.is_ne(),
        Op::ULessThan | Op::SLessThan | Op::FOrdLessThan | Op::FUnordLessThan => order.is_lt(),
        Op::UGreaterThan | Op::SGreaterThan | Op::FOrdGreaterThan | Op::FUnordGreaterThan => order.is_gt(),
        Op::ULessThanEqual | Op::SLessThanEqual | Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => order.is_le(),
        Op::UGreaterThanEqual | Op::SGreaterThanEqual => order.is_ge(),
        Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => order.is_ge(),
        _ => return None,
    })
}

/// One lane of an operation on integers or bools, whose first operand has this shape. Excess bits may be set.
fn integer(code: Code, shape: Shape, [a, b, c, d]: [u64; 4], is_second_half: bool) -> Option<u64> {
    let width = shape.width;
    let [x, y, z] = [a, b, c].map(|bits| shape.signed(bits));
    let field = |offset: u64, count: u64| (offset.checked_add(count)? <= 32).then(|| ((1u64 << count) - 1) << offset);
    let highest = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    let half = |both: u128| if is_second_half { (both >> width) as u64 } else { both as u64 };
    let shift = || Some(b).filter(|&count| count < width.into());
    Some(match code {
        Code::Core(op) => match op {
            Op::IAdd => a.wrapping_add(b),
            Op::ISub => a.wrapping_sub(b),
            Op::IMul => a.wrapping_mul(b),
            Op::SNegate => a.wrapping_neg(),
            Op::UDiv => a.checked_div(b)?,
            Op::UMod => a.checked_rem(b)?,
            Op::SDiv => x.checked_div(y).filter(|&quotient| shape.signed(quotient as u64) == quotient)? as u64,
            // Vulkan leaves the remainder undefined if either operand is negative.
            Op::SRem | Op::SMod => (x >= 0 && y > 0).then(|| a % b)?,
            Op::BitwiseAnd | Op::LogicalAnd => a & b,
            Op::BitwiseOr | Op::LogicalOr => a | b,
            Op::BitwiseXor => a ^ b,
            Op::Not | Op::LogicalNot => !a,
            Op::ShiftLeftLogical => a << shift()?,
            Op::ShiftRightLogical => a >> shift()?,
            Op::ShiftRightArithmetic => (x >> shift()?) as u64,
            Op::BitFieldInsert => field(c, d).map(|field| a & !field | b << c & field)?,
            Op::BitFieldUExtract => (a & field(b, c)?) >> b,
            Op::BitFieldSExtract => match (a & field(b, c)?) >> b {
                0 => 0,
                bits => Shape::new(Sort::Signed, c as u32).signed(bits) as u64,
            },
            Op::BitReverse => a.reverse_bits() >> (64 - width),
            Op::BitCount => a.count_ones().into(),
            Op::IAddCarry => half(u128::from(a) + u128::from(b)),
            Op::ISubBorrow if is_second_half => (a < b).into(),
            Op::ISubBorrow => a.wrapping_sub(b),
            Op::UMulExtended => half(u128::from(a) * u128::from(b)),
            Op::SMulExtended => half((i128::from(x) * i128::from(y)) as u128),
            Op::UConvert => a,
            Op::SConvert => x as u64,
            Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual => {
                holds(op, x.cmp(&y))?.into()
            }
            _ => holds(op, a.cmp(&b))?.into(),
        },
        Code::Glsl(op) => match op {
            Glsl::SAbs => x.unsigned_abs(),
            Glsl::SSign => x.signum() as u64,
            Glsl::UMin => a.min(b),
            Glsl::UMax => a.max(b),
            Glsl::SMin => x.min(y) as u64,
            Glsl::SMax => x.max(y) as u64,
            Glsl::UClamp => (b <= c).then(|| a.clamp(b, c))?,
            Glsl::SClamp => (y <= z).then(|| x.clamp(y, z))? as u64,
            Glsl::FindILsb if a == 0 => u64::MAX,
            Glsl::FindILsb => a.trailing_zeros().into(),
            Glsl::FindUMsb => highest(a),
            Glsl::FindSMsb => highest(x.max(!x) as u64),
            _ => return None,
        },
    })
}
