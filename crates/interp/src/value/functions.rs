//! The error that Vulkan allows each operation on floats.

use super::Approx;
use super::float::FloatOp;
use super::precision::{Precision, power_of_two};
use std::f64::consts::PI;

impl Approx {
    fn excludes_zero(self) -> bool {
        let (low, high) = self.bounds();
        low > 0.0 || high < 0.0
    }

    /// Vulkan bounds a quotient only for a divisor whose reciprocal is a normal number.
    fn over(self, divisor: Approx) -> Option<Approx> {
        if !divisor.excludes_zero() || divisor.magnitude > 1.0 / self.precision.tiny() {
            return None;
        }
        self.times(divisor.mapped(f64::recip)?.widened(2.5, 0.0)?)
    }

    fn exponential(self, op: FloatOp) -> Option<Approx> {
        self.mapped(|x| op.real(x, x))?.widened(3.0 + 2.0 * (self.value.abs() + self.radius()), 0.0)
    }

    fn logarithm(self, op: FloatOp) -> Option<Approx> {
        self.mapped(|x| op.real(x, x))?.widened(3.0, power_of_two(self.precision.pick(-7, -21)))
    }

    fn sqrt(self) -> Option<Approx> {
        // The reciprocal of an inverse square root.
        if self.magnitude == 0.0 { self.constant(0.0) } else { self.mapped(f64::sqrt)?.widened(5.0, 0.0) }
    }

    /// A sine or cosine. Vulkan bounds their error only within half a turn of zero.
    fn wave(self, op: FloatOp) -> Option<Approx> {
        let error = self.radius() + power_of_two(self.precision.pick(-7, -11));
        if self.value.abs() + self.radius() > PI * (1.0 + 64.0 * Precision::Single.ulp()) {
            return None;
        }
        Approx::leaf(op.real(self.value, 0.0), error, self.precision)
    }

    fn angle_error(self) -> Option<Approx> {
        self.widened(self.precision.pick(5.0, 4096.0), power_of_two(self.precision.pick(-7, -11)))
    }

    fn atan2(self, x: Approx) -> Option<Approx> {
        // The angle jumps across the negative x axis.
        if !self.excludes_zero() && x.bounds().0 <= 0.0 {
            return None;
        }
        self.corners(x, libm::atan2)?.angle_error()
    }

    /// The result of an operation from floats to a float. Composite functions inherit their formula's error.
    pub fn apply(op: FloatOp, x: Approx, y: Approx) -> Option<Approx> {
        use FloatOp::*;
        let one = || x.constant(1.0);
        let half = || x.constant(0.5);
        let (low, high) = x.bounds();
        match op {
            Add => x.plus(y),
            Sub => x.minus(y),
            Mul => x.times(y),
            Square => x.squared(),
            Div => x.over(y),
            Rem | Mod => {
                let rest =
                    x.minus(y.times(x.over(y)?.mapped(if op == Rem { f64::trunc } else { f64::floor })?)?)?;
                // The terms may be rearranged with their neighbours, but a cell keeps them only around its own value.
                if rest.value == op.real(x.value, y.value) { Some(rest) } else { rest.sealed() }
            }
            Negate => Some(x.negated()),
            Abs => Approx::between(x.value.abs(), (low.max(-high).max(0.0), high.max(-low)), x.precision),
            Sign | Floor | Ceil | Trunc | RoundEven => x.mapped(|x| op.real(x, x)),
            // A half may go either way.
            Round => {
                Approx::between(x.value.round_ties_even(), ((low - 0.5).ceil(), (high + 0.5).floor()), x.precision)
            }
            Fract => x.sealed()?.minus(x.mapped(f64::floor)?)?.sealed(),
            Min | Max => x.corners(y, |x, y| op.real(x, y)),
            Sqrt => x.sqrt(),
            InverseSqrt => x.mapped(|x| op.real(x, x))?.widened(2.0, 0.0),
            Exp | Exp2 => x.exponential(op),
            Log | Log2 => x.logarithm(op),
            Pow if x.magnitude == 0.0 && y.bounds().0 > 0.0 => x.widened(0.0, 0.0),
            Pow => y.times(x.logarithm(Log2)?)?.exponential(Exp2),
            Sin | Cos => x.wave(op),
            Tan => x.wave(Sin)?.over(x.wave(Cos)?)?.sealed(),
            Asin => x.atan2(one()?.minus(x.times(x)?)?.sqrt()?),
            Acos => one()?.minus(x.times(x)?)?.sqrt()?.atan2(x),
            Atan => x.mapped(libm::atan)?.angle_error(),
            Atan2 => x.atan2(y),
            Sinh => x.exponential(Exp)?.minus(x.negated().exponential(Exp)?)?.times(half()?)?.sealed(),
            Cosh => x.exponential(Exp)?.plus(x.negated().exponential(Exp)?)?.times(half()?)?.sealed(),
            Tanh => Approx::apply(Sinh, x, x)?.over(Approx::apply(Cosh, x, x)?)?.sealed(),
            Asinh => x.plus(x.times(x)?.plus(one()?)?.sqrt()?)?.logarithm(Log),
            Acosh => x.plus(x.times(x)?.minus(one()?)?.sqrt()?)?.logarithm(Log),
            Atanh => one()?.plus(x)?.over(one()?.minus(x)?)?.logarithm(Log)?.times(half()?)?.sealed(),
            Significand if x.is_certain() => x.constant(op.real(x.value, 0.0)),
            Quantize => x.converted(Precision::Half),
            Seal => x.sealed(),
            _ => None,
        }
    }

    /// The value times two to a power.
    pub fn scaled(self, exponent: i64) -> Option<Approx> {
        let least = i64::from(self.precision.least_exponent());
        if exponent > -least {
            return None;
        }
        if exponent < least {
            // The result may be flushed to zero, however large it is.
            let scaled = |x: f64| libm::ldexp(x, exponent.max(-4096) as i32);
            let ((low, high), tiny) = (self.bounds(), self.precision.tiny());
            let bounds = ((scaled(low) - tiny).min(0.0), (scaled(high) + tiny).max(0.0));
            return Approx::between(scaled(self.value), bounds, self.precision);
        }
        self.sealed()?.times(self.constant(power_of_two(exponent as i32))?)?.sealed()
    }

    /// A sum or product of sealed values that is rounded by itself, as under `NoContraction`.
    pub fn rounded_once(self, op: FloatOp, other: Approx) -> Option<Approx> {
        let multiplies = matches!(op, FloatOp::Mul | FloatOp::Square);
        let other = if op == FloatOp::Sub { other.negated() } else { other };
        let result = self.corners(other, |x, y| if multiplies { x * y } else { x + y })?;
        let (x, y, z) = (self.value, other.value, result.value);
        let is_whole = if multiplies { libm::fma(x, y, -z) == 0.0 } else { z - x == y && z - y == x };
        if is_whole && result.never_rounds() { Some(result) } else { result.rounded_anyhow() }
    }
}
