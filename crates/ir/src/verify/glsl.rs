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
                self.result_is(self.operand(0, FLOAT)?.component)?;
                self.operands_are(1, self.type_at(0))
            }
            Refract => {
                Site { ids: &self.ids[..2], ..*self }.uniform(FLOAT)?;
                self.operands(2, FLOAT.scalar())
            }
            Determinant => self.result_is(self.shape(self.square_matrix()?).component),
            MatrixInverse => self.square_matrix().and_then(|_| self.operand_is(0, self.ty)),
            Modf | ModfStruct | Frexp | FrexpStruct | Ldexp => {
                let [first, second] = match instruction {
                    Modf | Frexp => [self.ty, self.pointer(1)?.1],
                    Ldexp => [self.ty, self.type_at(1)],
                    _ => self.result_pair()?,
                };
                self.operand_is(0, first)?;
                let (lanes, exponent) = (self.operand(0, FLOAT)?.lanes, self.shape(second));
                let fits = match instruction {
                    Modf | ModfStruct => second == first,
                    Ldexp => exponent.is(INT.lanes(lanes)),
                    _ => {
                        let allows_16_bits = || self.verifier.has_extension("SPV_AMD_gpu_shader_int16");
                        exponent.is(INT.lanes(lanes))
                            && (exponent.width == 32 || exponent.width == 16 && allows_16_bits())
                    }
                };
                require!(fits, "the type of the whole part or exponent does not fit {}", self.ids[0]);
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
                let is_value = self.module.relaxations.before_legalization && self.type_at(0) == self.ty;
                let is_input = is_value || self.pointer(0)? == (StorageClass::Input, self.ty);
                require!(is_input, "{} must point to an input of the result type", self.ids[0]);
                self.operands(1, if instruction == InterpolateAtSample { INT32 } else { FLOAT.lanes(2) })
            }
            IMix => refuse!("IMix is reserved"),
        }
    }

    fn converts(&self, from: Pattern, to: Pattern) -> Verdict {
        self.result(to)?;
        self.operands(0, from)
    }

    /// The column type of the first argument.
    fn square_matrix(&self) -> Verdict<Id> {
        let (column, columns) = self.matrix(self.type_at(0), self.ids[0])?;
        require!(self.shape(column).lanes == columns, "{} must be a square matrix", self.ids[0]);
        Ok(column)
    }
}
