//! The instructions of GLSL.std.450.

use super::shape::{FLOAT, INT, INT32, Pattern};
use super::{Site, Verdict};
use crate::Id;
use spirv::{Capability, GlslStd450Op, StorageClass};

impl Site<'_> {
    /// `self.ids` starts at the first argument.
    pub fn check_glsl(&self, number: u32) -> Verdict {
        use GlslStd450Op::*;
        let Some(instruction) = GlslStd450Op::from_u32(number) else { return Ok(()) };
        let ([first], others) = self.operands_and_rest()?;
        let (float2, float4) = (FLOAT.lanes(2).width(32), FLOAT.lanes(4).width(32));
        let (double, halves) = (FLOAT.scalar().width(64), INT.lanes(2).width(32));
        match instruction {
            Round | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Sqrt | InverseSqrt | FMin | FMax
            | FClamp | FMix | Step | SmoothStep | Fma | Normalize | FaceForward | Reflect | NMin | NMax | NClamp => {
                self.uniform(FLOAT)
            }
            Radians | Degrees | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh
            | Atan2 | Pow | Exp | Log | Exp2 | Log2 => {
                require!(self.shape(self.ty).width <= 32, "the result must have 16- or 32-bit components");
                self.uniform(FLOAT)
            }
            SAbs | SSign | UMin | SMin | UMax | SMax | UClamp | SClamp | FindILsb => self.uniform_integers(),
            FindSMsb | FindUMsb => self.result(INT.width(32)).and_then(|_| self.uniform_integers()),
            Cross => self.uniform(FLOAT.lanes(3)),
            Length | Distance => {
                self.result_is(self.value(first, FLOAT)?.component)?;
                self.values_are(others, self.type_of(first))
            }
            Refract => {
                let [incident, normal, eta] = self.operands()?;
                self.result(FLOAT)?;
                self.values_are(&[incident, normal], self.ty)?;
                self.value(eta, FLOAT.scalar()).map(drop)
            }
            Determinant => self.result_is(self.shape(self.square_matrix(first)?).component),
            MatrixInverse => self.square_matrix(first).and_then(|_| self.value_is(first, self.ty)),
            Modf | ModfStruct | Frexp | FrexpStruct | Ldexp => {
                let [float, other] = match (instruction, others) {
                    (Modf | Frexp, &[pointer]) => [self.ty, self.pointer(pointer)?.1],
                    (Ldexp, &[exponent]) => [self.ty, self.type_of(exponent)],
                    _ => self.result_pair()?,
                };
                self.value_is(first, float)?;
                let (lanes, exponent) = (self.value(first, FLOAT)?.lanes, self.shape(other));
                let fits = match instruction {
                    Modf | ModfStruct => other == float,
                    Ldexp => exponent.is(INT.lanes(lanes)),
                    _ => {
                        let allows_16_bits = || self.verifier.has_extension("SPV_AMD_gpu_shader_int16");
                        exponent.is(INT.lanes(lanes))
                            && (exponent.width == 32 || exponent.width == 16 && allows_16_bits())
                    }
                };
                require!(fits, "the type of the whole part or exponent does not fit {first}");
                Ok(())
            }
            PackSnorm4x8 | PackUnorm4x8 => self.converts(float4, INT32),
            PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => self.converts(float2, INT32),
            PackDouble2x32 => self.converts(halves, double),
            UnpackSnorm4x8 | UnpackUnorm4x8 => self.converts(INT32, float4),
            UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => self.converts(INT32, float2),
            UnpackDouble2x32 => self.converts(double, halves),
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                require!(self.has(Capability::InterpolationFunction), "it needs the capability InterpolationFunction");
                self.result(FLOAT)?;
                let is_value = self.module.relaxations.before_legalization && self.type_of(first) == self.ty;
                let is_input = is_value || self.pointer(first)? == (StorageClass::Input, self.ty);
                require!(is_input, "{first} must point to an input of the result type");
                self.values(others, if instruction == InterpolateAtSample { INT32 } else { FLOAT.lanes(2) })
            }
            IMix => refuse!("IMix is reserved"),
        }
    }

    fn converts(&self, from: Pattern, to: Pattern) -> Verdict {
        self.result(to)?;
        self.values(self.ids, from)
    }

    /// Gives its column type.
    fn square_matrix(&self, matrix: Id) -> Verdict<Id> {
        let (column, columns) = self.matrix(self.type_of(matrix), matrix)?;
        require!(self.shape(column).lanes == columns, "{matrix} must be a square matrix");
        Ok(column)
    }
}
