//! `GLSL.std.450`. A function that Vulkan defines by a formula is decoded as that formula, and so gets its error.

use super::emit::Nums;
use super::{Decoder, Refusal, Result};
use crate::code::Num;
use crate::value::float::{EQUAL, FloatOp, GREATER, LESS};
use crate::value::{Width, mask};
use ir::Id;
use pipeline::scalar::IntOp;
use pipeline::types::Kind;
use spirv::GlslStd450Op as Glsl;

fn unary_float(op: Glsl) -> Option<FloatOp> {
    Some(match op {
        Glsl::Round => FloatOp::Round,
        Glsl::RoundEven => FloatOp::RoundEven,
        Glsl::Trunc => FloatOp::Trunc,
        Glsl::FAbs => FloatOp::Abs,
        Glsl::FSign => FloatOp::Sign,
        Glsl::Floor => FloatOp::Floor,
        Glsl::Ceil => FloatOp::Ceil,
        Glsl::Fract => FloatOp::Fract,
        Glsl::Sin => FloatOp::Sin,
        Glsl::Cos => FloatOp::Cos,
        Glsl::Tan => FloatOp::Tan,
        Glsl::Asin => FloatOp::Asin,
        Glsl::Acos => FloatOp::Acos,
        Glsl::Atan => FloatOp::Atan,
        Glsl::Sinh => FloatOp::Sinh,
        Glsl::Cosh => FloatOp::Cosh,
        Glsl::Tanh => FloatOp::Tanh,
        Glsl::Asinh => FloatOp::Asinh,
        Glsl::Acosh => FloatOp::Acosh,
        Glsl::Atanh => FloatOp::Atanh,
        Glsl::Exp => FloatOp::Exp,
        Glsl::Log => FloatOp::Log,
        Glsl::Exp2 => FloatOp::Exp2,
        Glsl::Log2 => FloatOp::Log2,
        Glsl::Sqrt => FloatOp::Sqrt,
        Glsl::InverseSqrt => FloatOp::InverseSqrt,
        _ => return None,
    })
}

impl Decoder<'_> {
    /// Whether the instruction is one of a set that has no effect.
    pub(super) fn is_non_semantic(&self, set: Option<&u32>) -> bool {
        let name = set.and_then(|set| self.instruction_sets.get(&Id(*set)));
        name.is_some_and(|name| name.starts_with("NonSemantic.") || name.contains("DebugInfo"))
    }

    pub(super) fn extended(&mut self) -> Result<()> {
        let &[set, number, ..] = self.inst.operands else { return Err(self.odd()) };
        let set = self.instruction_sets.get(&Id(set)).ok_or_else(|| self.odd())?;
        if set != "GLSL.std.450" {
            return Err(Refusal(format!("the instruction set {set:?}")));
        }
        let op = Glsl::from_u32(number).ok_or_else(|| Refusal(format!("instruction {number} of GLSL.std.450")))?;
        if let Some(op) = unary_float(op) {
            return self.each(|this, [x]| this.unary(op, x));
        }
        let float = |this: &mut Self, op| this.each(|this, [x, y]| this.float(op, x, y));
        let int = |this: &mut Self, op| this.each(|this, [x, y]| this.int(op, x, y));
        let unary_int = |this: &mut Self, op| this.each(|this, [x]| this.int(op, x, x));
        match op {
            Glsl::Atan2 => float(self, FloatOp::Atan2),
            Glsl::Pow => float(self, FloatOp::Pow),
            Glsl::FMin | Glsl::NMin => float(self, FloatOp::Min),
            Glsl::FMax | Glsl::NMax => float(self, FloatOp::Max),
            Glsl::UMin => int(self, IntOp::UMin),
            Glsl::UMax => int(self, IntOp::UMax),
            Glsl::SMin => int(self, IntOp::SMin),
            Glsl::SMax => int(self, IntOp::SMax),
            Glsl::SAbs => self.each(|this, [x]| this.without_wrap(IntOp::SAbs, x, x)),
            Glsl::SSign => unary_int(self, IntOp::SSign),
            Glsl::FindILsb => unary_int(self, IntOp::FindLsb),
            Glsl::FindSMsb => unary_int(self, IntOp::FindSMsb),
            Glsl::FindUMsb => unary_int(self, IntOp::FindUMsb),
            Glsl::Radians => self.each(|this, [x]| this.times_inexact(x, std::f64::consts::PI, 180.0)),
            Glsl::Degrees => self.each(|this, [x]| this.times_inexact(x, 180.0, std::f64::consts::PI)),
            Glsl::FClamp | Glsl::NClamp => self.each(|this, [x, low, high]| {
                let (raised, crossed) = (this.float(FloatOp::Max, x, low), this.compare(GREATER, low, high));
                let clamped = this.float(FloatOp::Min, raised, high);
                this.poison_if(crossed, clamped)
            }),
            Glsl::UClamp => self.integer_clamp(IntOp::UMax, IntOp::UMin, IntOp::ULess),
            Glsl::SClamp => self.integer_clamp(IntOp::SMax, IntOp::SMin, IntOp::SLess),
            Glsl::FMix => self.each(|this, [x, y, a]| {
                let one = this.real(1.0, a);
                let rest = this.float(FloatOp::Sub, one, a);
                let (from_x, from_y) = (this.float(FloatOp::Mul, x, rest), this.float(FloatOp::Mul, y, a));
                this.float(FloatOp::Add, from_x, from_y)
            }),
            Glsl::Step => self.each(|this, [edge, x]| {
                let (below, zero, one) = (this.compare(LESS, x, edge), this.real(0.0, x), this.real(1.0, x));
                // Mesa subtracts like this, and then reassociates the one with the terms around it.
                let missing = this.select(below, one, zero, Kind::Float);
                this.float(FloatOp::Sub, one, missing)
            }),
            Glsl::SmoothStep => self.each(|this, [start, end, x]| this.smooth_step(start, end, x)),
            Glsl::Fma => self.each(|this, [a, b, c]| {
                let product = this.float(FloatOp::Mul, a, b);
                this.float(FloatOp::Add, product, c)
            }),
            Glsl::Ldexp => self.each(|this, [x, exponent]| {
                let exponent = this.int_to(IntOp::SConvert, exponent, exponent, 64);
                this.float(FloatOp::Ldexp, x, exponent)
            }),
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => self.split(op),
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample => {
                // With one sample, in a covered pixel, both are the pixel's centre.
                let [interpolant] = self.operands()?;
                let pointer = self.value(interpolant)?;
                let reg = self.load(&pointer, false)?;
                self.define(reg)
            }
            _ => {
                let nums = self.whole_vector(op)?;
                self.define_nums(&nums)
            }
        }
    }

    /// A product with a constant that each driver rounds for itself, as it would a quotient.
    fn times_inexact(&mut self, x: Num, numerator: f64, denominator: f64) -> Num {
        let numerator = self.real(numerator, x);
        let factor = self.float_with(FloatOp::Div, numerator, denominator);
        self.float(FloatOp::Mul, x, factor)
    }

    fn integer_clamp(&mut self, max: IntOp, min: IntOp, less: IntOp) -> Result<()> {
        self.each(|this, [x, low, high]| {
            let (raised, crossed) = (this.int(max, x, low), this.int(less, high, low));
            let clamped = this.int(min, raised, high);
            this.poison_if(crossed, clamped)
        })
    }

    fn clamped(&mut self, x: Num, low: f64) -> Num {
        let raised = self.float_with(FloatOp::Max, x, low);
        self.float_with(FloatOp::Min, raised, 1.0)
    }

    fn smooth_step(&mut self, start: Num, end: Num, x: Num) -> Num {
        let (along, span) = (self.float(FloatOp::Sub, x, start), self.float(FloatOp::Sub, end, start));
        let ratio = self.float(FloatOp::Div, along, span);
        let t = self.clamped(ratio, 0.0);
        let (square, falling) = (self.float(FloatOp::Mul, t, t), self.float_with(FloatOp::Mul, t, -2.0));
        let factor = self.float_with(FloatOp::Add, falling, 3.0);
        let (result, crossed) = (self.float(FloatOp::Mul, square, factor), self.compare(GREATER | EQUAL, start, end));
        self.poison_if(crossed, result)
    }

    /// `Modf` and `Frexp`, whose second part goes through a pointer or into a struct.
    fn split(&mut self, op: Glsl) -> Result<()> {
        let pointer = match op {
            Glsl::Modf | Glsl::Frexp => Some(self.operands().and_then(|[_, pointer]| self.value(pointer))?),
            _ => None,
        };
        let second = match &pointer {
            Some(pointer) => pointer.ty.pointer().map(|(_, pointee)| pointee.clone()),
            None => self.result_type()?.part(&[1]).map(|(part, _)| part),
        };
        let (_, width) = second.and_then(|ty| ty.scalar()).ok_or_else(|| self.odd())?;
        let pairs = self.map(|this, [x]| {
            if matches!(op, Glsl::Frexp | Glsl::FrexpStruct) {
                return (this.unary(FloatOp::Significand, x), this.float_to(FloatOp::Exponent, x, x, width));
            }
            let whole = this.unary(FloatOp::Trunc, x);
            (this.float(FloatOp::Sub, x, whole), whole)
        })?;
        let Some(pointer) = pointer else { return self.define_pairs(&pairs) };
        let (first, second): (Nums, Nums) = pairs.into_iter().unzip();
        let reg = self.gathered(&second)?;
        self.store(&pointer, reg, second.len() as u32, false)?;
        self.define_nums(&first)
    }

    /// The functions that do not work component by component.
    fn whole_vector(&mut self, op: Glsl) -> Result<Nums> {
        let [first] = self.operands()?;
        let x = self.nums(first)?;
        let dot = |this: &mut Self, a: &Nums, b: &Nums| this.dot(a.iter().copied().zip(b.iter().copied()));
        Ok(match op {
            Glsl::Length | Glsl::Distance => {
                let x = if op == Glsl::Length { x } else { self.map(|this, [a, b]| this.float(FloatOp::Sub, a, b))? };
                Nums::from_slice(&[self.length(&x)?])
            }
            Glsl::Normalize => {
                let length = self.length(&x)?;
                x.into_iter().map(|x| self.float(FloatOp::Div, x, length)).collect()
            }
            Glsl::Cross => {
                let [_, y] = self.operands()?;
                let y = self.nums(y)?;
                self.ensure(x.len() == 3 && y.len() == 3)?;
                let minors =
                    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| [[x[i], x[j]], [y[i], y[j]]].map(|c| Nums::from_slice(&c)));
                minors.iter().map(|minor| self.determinant(minor)).collect()
            }
            Glsl::FaceForward => {
                let [_, incident, reference] = self.operands()?;
                let (incident, reference) = (self.nums(incident)?, self.nums(reference)?);
                let (along, zero) = (dot(self, &reference, &incident)?, self.real(0.0, x[0]));
                let facing = self.compare(LESS, along, zero);
                let turn = |x| {
                    let negated = self.unary(FloatOp::Negate, x);
                    self.select(facing, x, negated, Kind::Float)
                };
                x.into_iter().map(turn).collect()
            }
            Glsl::Reflect => {
                let [_, normal] = self.operands()?;
                let normal = self.nums(normal)?;
                let along = dot(self, &normal, &x)?;
                let twice = self.float_with(FloatOp::Mul, along, 2.0);
                x.into_iter().zip(normal).map(|(x, normal)| self.minus_product(x, twice, normal)).collect()
            }
            Glsl::Refract => self.refract(x)?,
            Glsl::Determinant | Glsl::MatrixInverse => {
                let matrix = self.columns(first)?;
                self.ensure(matrix.len() == matrix[0].len())?;
                let determinant = self.determinant(&matrix);
                if op == Glsl::Determinant {
                    Nums::from_slice(&[determinant])
                } else {
                    self.inverse(&matrix, determinant)
                }
            }
            Glsl::PackUnorm4x8 => self.pack_normalized(x, 8, false),
            Glsl::PackSnorm4x8 => self.pack_normalized(x, 8, true),
            Glsl::PackUnorm2x16 => self.pack_normalized(x, 16, false),
            Glsl::PackSnorm2x16 => self.pack_normalized(x, 16, true),
            Glsl::UnpackUnorm4x8 => self.unpack_normalized(&x, 8, false),
            Glsl::UnpackSnorm4x8 => self.unpack_normalized(&x, 8, true),
            Glsl::UnpackUnorm2x16 => self.unpack_normalized(&x, 16, false),
            Glsl::UnpackSnorm2x16 => self.unpack_normalized(&x, 16, true),
            Glsl::PackHalf2x16 => {
                let halves: Nums = x.into_iter().map(|x| self.float_to(FloatOp::Convert, x, x, 16)).collect();
                self.packed_halves(&halves)
            }
            Glsl::UnpackHalf2x16 => {
                self.repacked(&x, 16).into_iter().map(|half| self.float_to(FloatOp::Convert, half, half, 32)).collect()
            }
            Glsl::PackDouble2x32 => self.repacked(&x, 64),
            Glsl::UnpackDouble2x32 => self.repacked(&x, 32),
            _ => return Err(Refusal(format!("{op:?} of GLSL.std.450"))),
        })
    }

    /// No driver multiplies the squares out, so their sum is never negative.
    fn length(&mut self, x: &[Num]) -> Result<Num> {
        let sealed: Nums = x.iter().map(|&x| self.unary(FloatOp::Seal, x)).collect();
        let square = self.dot(sealed.iter().map(|&x| (x, x)))?;
        Ok(self.unary(FloatOp::Sqrt, square))
    }

    fn minus_product(&mut self, x: Num, a: Num, b: Num) -> Num {
        let product = self.float(FloatOp::Mul, a, b);
        self.float(FloatOp::Sub, x, product)
    }

    fn refract(&mut self, incident: Nums) -> Result<Nums> {
        let [_, normal, eta] = self.operands()?;
        let (normal, eta, like) = (self.nums(normal)?, self.num(eta)?, incident[0]);
        let eta = if eta.width == like.width { eta } else { self.float_to(FloatOp::Convert, eta, eta, like.width) };
        let along = self.dot(normal.iter().copied().zip(incident.iter().copied()))?;
        let (zero, one) = (self.real(0.0, like), self.real(1.0, like));
        let (across, eta_squared) = (self.minus_product(one, along, along), self.float(FloatOp::Mul, eta, eta));
        let k = self.minus_product(one, eta_squared, across);
        let (reflected, root) = (self.compare(LESS, k, zero), self.unary(FloatOp::Sqrt, k));
        let bent = self.float(FloatOp::Mul, eta, along);
        let factor = self.float(FloatOp::Add, bent, root);
        let component = |(incident, normal)| {
            let scaled = self.float(FloatOp::Mul, eta, incident);
            let refracted = self.minus_product(scaled, factor, normal);
            self.select(reflected, zero, refracted, Kind::Float)
        };
        Ok(incident.into_iter().zip(normal).map(component).collect())
    }

    /// The determinant of a matrix without one column and one row.
    fn minor(&mut self, matrix: &[Nums], column: usize, row: usize) -> Num {
        let mut rest = matrix.to_vec();
        rest.remove(column);
        for column in &mut rest {
            column.remove(row);
        }
        self.determinant(&rest)
    }

    /// Vulkan gives no bound for this or the inverse. They get the error of an expansion by cofactors.
    fn determinant(&mut self, matrix: &[Nums]) -> Num {
        if matrix.len() == 1 {
            return matrix[0][0];
        }
        let term = |this: &mut Self, row| {
            let minor = this.minor(matrix, 0, row);
            this.float(FloatOp::Mul, matrix[0][row], minor)
        };
        (1..matrix.len()).fold(term(self, 0), |sum, row| {
            let term = term(self, row);
            self.float(if row % 2 == 1 { FloatOp::Sub } else { FloatOp::Add }, sum, term)
        })
    }

    fn inverse(&mut self, matrix: &[Nums], determinant: Num) -> Nums {
        let (size, zero) = (matrix.len(), self.real(0.0, determinant));
        let singular = self.compare(EQUAL, determinant, zero);
        let element = |index: usize| {
            let (column, row) = (index / size, index % size);
            let minor = self.minor(matrix, row, column);
            let cofactor = if (column + row) % 2 == 1 { self.unary(FloatOp::Negate, minor) } else { minor };
            let quotient = self.float(FloatOp::Div, cofactor, determinant);
            self.poison_if(singular, quotient)
        };
        (0..size * size).map(element).collect()
    }

    fn pack_normalized(&mut self, floats: Nums, width: Width, signed: bool) -> Nums {
        let (low, convert) = if signed { (-1.0, FloatOp::ToSigned) } else { (0.0, FloatOp::ToUnsigned) };
        let field = |x| {
            let clamped = self.clamped(x, low);
            let scaled = self.float_with(FloatOp::Mul, clamped, (mask(width) >> u8::from(signed)) as f64);
            let rounded = self.unary(FloatOp::Round, scaled);
            self.float_to(convert, rounded, rounded, width)
        };
        let fields: Nums = floats.into_iter().map(field).collect();
        self.repacked(&fields, 32)
    }

    fn unpack_normalized(&mut self, word: &[Num], width: Width, signed: bool) -> Nums {
        let (low, convert) = if signed { (-1.0, FloatOp::FromSigned) } else { (0.0, FloatOp::FromUnsigned) };
        let fields = self.repacked(word, width);
        let float = |field| {
            let whole = self.float_to(convert, field, field, 32);
            let scaled = self.float_with(FloatOp::Div, whole, (mask(width) >> u8::from(signed)) as f64);
            self.float_with(FloatOp::Max, scaled, low)
        };
        fields.into_iter().map(float).collect()
    }
}
