//! Arithmetic, bit, relational, logical, conversion and derivative instructions.

use super::shape::{ANY, BOOL, FLOAT, INT, NUMERIC, Pattern, UNSIGNED};
use super::{Site, Verdict};
use crate::{Contains, Op, Type, Version};
use spirv::{AddressingModel, Capability, StorageClass};

impl Site<'_> {
    /// The result matches `pattern`, and every operand has its type.
    pub fn uniform(&self, pattern: Pattern) -> Verdict {
        self.result(pattern)?;
        self.values_are(self.ids, self.ty)
    }

    /// The result and the operands are integers that differ at most in signedness.
    pub fn uniform_integers(&self) -> Verdict {
        let pattern = INT.like(self.result(INT)?);
        let mut others = self.ids.iter().filter(|&&id| self.type_of(id) != self.ty);
        others.try_for_each(|&id| self.value(id, pattern).map(drop))
    }

    pub fn check_arithmetic(&self) -> Verdict {
        match self.op {
            Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod | Op::FmaKHR => {
                self.uniform(FLOAT)
            }
            Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::SRem | Op::SMod => self.uniform_integers(),
            Op::UDiv | Op::UMod => self.uniform(UNSIGNED),
            Op::VectorTimesScalar => {
                let [vector, scalar] = self.operands()?;
                self.value_is(scalar, self.result(FLOAT.vector())?.component)?;
                self.value_is(vector, self.ty)
            }
            Op::Dot => {
                let [left, right] = self.operands()?;
                self.result_is(self.value(left, FLOAT.vector())?.component)?;
                self.value_is(right, self.type_of(left))
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let [low, high] = self.result_pair()?;
                require!(low == high, "the two members of the result must have the same type");
                self.values_are(self.ids, low)?;
                self.values(self.ids, if self.op == Op::SMulExtended { INT } else { UNSIGNED })
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                let [left, right] = self.operands()?;
                self.result(INT.scalar())?;
                self.value(right, INT.like(self.value(left, INT)?))?;
                if self.op >= Op::SDotAccSat {
                    let [_, _, accumulator] = self.operands()?;
                    self.value_is(accumulator, self.ty)?;
                }
                Ok(())
            }
            Op::MatrixTimesScalar => {
                let [matrix, scalar] = self.operands()?;
                let (column, _) = self.matrix(self.ty, "the result")?;
                self.value_is(scalar, self.shape(column).component)?;
                self.value_is(matrix, self.ty)
            }
            Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::OuterProduct => {
                self.check_matrix_product()
            }
            _ => Ok(()),
        }
    }

    fn check_matrix_product(&self) -> Verdict {
        let [left, right] = self.operands()?;
        let matrix_of = |id| self.matrix(self.type_of(id), id);
        let result_matrix = || self.matrix(self.ty, "the result");
        let is_vector_of = |ty, column, lanes| {
            let shape = self.shape(ty);
            shape.component == self.shape(column).component && shape.lanes == lanes
        };
        let fits = match self.op {
            Op::VectorTimesMatrix => {
                let (column, columns) = matrix_of(right)?;
                self.type_of(left) == column && is_vector_of(self.ty, column, columns)
            }
            Op::MatrixTimesVector => {
                let (column, columns) = matrix_of(left)?;
                self.ty == column && is_vector_of(self.type_of(right), column, columns)
            }
            Op::MatrixTimesMatrix => {
                let ((left_column, left_columns), (right_column, right_columns)) =
                    (matrix_of(left)?, matrix_of(right)?);
                result_matrix()? == (left_column, right_columns)
                    && is_vector_of(right_column, left_column, left_columns)
            }
            _ => {
                let (column, columns) = result_matrix()?;
                self.type_of(left) == column && is_vector_of(self.type_of(right), column, columns)
            }
        };
        require!(fits, "the sizes or component types of the operands and the result do not fit");
        Ok(())
    }

    pub fn check_bits(&self) -> Verdict {
        match self.op {
            Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::ShiftLeftLogical => {
                let [base, shift] = self.operands()?;
                let result = self.result(INT)?;
                self.value(base, INT.like(result))?;
                self.value(shift, INT.lanes(result.lanes)).map(drop)
            }
            Op::BitwiseOr | Op::BitwiseXor | Op::BitwiseAnd | Op::Not => self.uniform_integers(),
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                let &[ref words @ .., offset, count] = self.ids else { refuse!("an operand is missing") };
                self.result(INT)?;
                self.values_are(words, self.ty)?;
                self.values(&[offset, count], INT.scalar())
            }
            Op::BitReverse => self.uniform(INT),
            Op::BitCount => self.values(self.ids, INT.lanes(self.result(INT)?.lanes)),
            _ => Ok(()),
        }
    }

    pub fn check_relation(&self) -> Verdict {
        match self.op {
            Op::Select => self.check_select(),
            Op::Any | Op::All => {
                self.result(BOOL.scalar())?;
                self.values(self.ids, BOOL.vector())
            }
            op if (Op::LogicalEqual..=Op::LogicalNot).contains(&op) => self.uniform(BOOL),
            op if (Op::IEqual..=Op::SLessThanEqual).contains(&op) => {
                let [left, right] = self.operands()?;
                let left = self.value(left, INT.lanes(self.result(BOOL)?.lanes))?;
                self.value(right, INT.like(left)).map(drop)
            }
            op if (Op::IsNan..=Op::FUnordGreaterThanEqual).contains(&op) => {
                let ([first], others) = self.operands_and_rest()?;
                self.value(first, FLOAT.lanes(self.result(BOOL)?.lanes))?;
                self.values_are(others, self.type_of(first))
            }
            _ => Ok(()),
        }
    }

    fn check_select(&self) -> Verdict {
        let [condition, yes, no] = self.operands()?;
        let (result, from_1_4) = (self.shape(self.ty), self.module.version() >= Version::V1_4);
        let is_selectable = match self.module.ty(self.ty) {
            Type::Pointer { .. } => true,
            Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. } => from_1_4,
            Type::Other(_) => self.has(Capability::BindlessTextureNV),
            _ => result.is(ANY),
        };
        require!(is_selectable, "SPIR-V {} cannot select a value of type {}", self.module.version(), self.ty);
        if !(from_1_4 && self.shape(self.type_of(condition)).is(BOOL.scalar())) {
            self.value(condition, BOOL.lanes(result.lanes))?;
        }
        self.values_are(&[yes, no], self.ty)
    }

    pub fn check_conversion(&self) -> Verdict {
        let (to, from) = match self.op {
            Op::ConvertFToU => (UNSIGNED, FLOAT),
            Op::ConvertFToS => (INT, FLOAT),
            Op::ConvertSToF | Op::ConvertUToF => (FLOAT, INT),
            Op::UConvert => (UNSIGNED, INT),
            Op::SConvert | Op::SatConvertSToU | Op::SatConvertUToS => (INT, INT),
            Op::FConvert => (FLOAT, FLOAT),
            Op::QuantizeToF16 => return self.uniform(FLOAT.width(32)),
            Op::Bitcast => return self.check_bitcast(),
            Op::ConvertPtrToU | Op::ConvertUToPtr if !self.has(Capability::MaskedGatherScatterINTEL) => {
                return self.check_address_conversion();
            }
            _ => return Ok(()),
        };
        let [operand] = self.operands()?;
        let result = self.result(to)?;
        let operand = self.value(operand, from.lanes(result.lanes))?;
        let changes_nothing = match self.op {
            Op::UConvert | Op::SConvert => operand.width == result.width,
            Op::FConvert => operand.component == result.component,
            _ => false,
        };
        require!(!changes_nothing, "the operand and the result must differ in width");
        Ok(())
    }

    fn check_address_conversion(&self) -> Verdict {
        let [operand] = self.operands()?;
        let pointer = if self.op == Op::ConvertPtrToU {
            self.result(UNSIGNED.scalar()).map(|_| self.type_of(operand))?
        } else {
            self.value(operand, INT.scalar()).map(|_| self.ty)?
        };
        let has_address = self.pointee(pointer).is_some() && !self.is_logical_pointer(pointer);
        require!(has_address, "it must convert to or from a physical pointer");
        Ok(())
    }

    fn check_bitcast(&self) -> Verdict {
        let [operand] = self.operands()?;
        let types = [self.ty, self.type_of(operand)];
        let classes =
            types.map(|ty| if let Type::Pointer { class, .. } = self.module.ty(ty) { Some(class) } else { None });
        require!(!self.is_logical_pointer(self.type_of(operand)), "{operand} is a logical pointer, which has no bits");
        let bits = |class| match self.verifier.addressing {
            Some(AddressingModel::Physical32) if class != StorageClass::PhysicalStorageBuffer => 32,
            _ => 64,
        };
        let (from, to) = match classes {
            [Some(to), Some(from)] => {
                require!(to == from, "the two pointers must have the same storage class");
                return Ok(());
            }
            [Some(to), None] => (self.value(operand, INT)?.bits(), bits(to)),
            [None, Some(from)] => (bits(from), self.result(INT)?.bits()),
            [None, None] => (self.value(operand, NUMERIC)?.bits(), self.result(NUMERIC)?.bits()),
        };
        require!(from == to, "the operand has {from} bits, but the result has {to}");
        Ok(())
    }

    pub fn check_derivative(&self) -> Verdict {
        let is_half = self.module.type_contains(self.ty, Contains::FLOAT16);
        let allows_half = is_half && self.verifier.has_extension("SPV_AMD_gpu_shader_half_float");
        self.uniform(if allows_half { FLOAT } else { FLOAT.width(32) })
    }
}
