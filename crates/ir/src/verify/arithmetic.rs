//! Arithmetic, bit, relational, logical, conversion and derivative instructions.

use super::shape::{ANY, BOOL, FLOAT, INT, NUMERIC, Pattern, UNSIGNED};
use super::{Site, Verdict};
use crate::{Contains, Op, Type, Version};
use spirv::{AddressingModel, Capability, StorageClass};

impl Site<'_> {
    /// The result matches `pattern`, and every operand has its type.
    pub fn uniform(&self, pattern: Pattern) -> Verdict {
        self.result(pattern)?;
        self.operands_are(0, self.ty)
    }

    /// The result and the operands are integers that differ at most in signedness.
    pub fn uniform_integers(&self) -> Verdict {
        let pattern = INT.like(self.result(INT)?);
        let mut others = (0..self.ids.len()).filter(|&index| self.type_at(index) != self.ty);
        others.try_for_each(|index| self.operand(index, pattern).map(drop))
    }

    pub fn check_arithmetic(&self) -> Verdict {
        match self.op {
            Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod | Op::FmaKHR => {
                self.uniform(FLOAT)
            }
            Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::SRem | Op::SMod => self.uniform_integers(),
            Op::UDiv | Op::UMod => self.uniform(UNSIGNED),
            Op::VectorTimesScalar => {
                self.operand_is(1, self.result(FLOAT.vector())?.component)?;
                self.operand_is(0, self.ty)
            }
            Op::Dot => {
                self.result_is(self.operand(0, FLOAT.vector())?.component)?;
                self.operand_is(1, self.type_at(0))
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let [low, high] = self.result_pair()?;
                require!(low == high, "the two members of the result must have the same type");
                self.operands_are(0, low)?;
                self.operand(0, if self.op == Op::SMulExtended { INT } else { UNSIGNED }).map(drop)
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.result(INT.scalar())?;
                self.operand(1, INT.like(self.operand(0, INT)?))?;
                if self.op >= Op::SDotAccSat { self.operand_is(2, self.ty) } else { Ok(()) }
            }
            _ => self.check_matrix_arithmetic(),
        }
    }

    fn check_matrix_arithmetic(&self) -> Verdict {
        let matrix_at = |index| self.matrix(self.type_at(index), self.ids[index]);
        let result_matrix = || self.matrix(self.ty, "the result");
        let is_vector_of = |ty, column, lanes| {
            let shape = self.shape(ty);
            shape.component == self.shape(column).component && shape.lanes == lanes
        };
        let fits = match self.op {
            Op::MatrixTimesScalar => {
                self.operand_is(1, self.shape(result_matrix()?.0).component)?;
                return self.operand_is(0, self.ty);
            }
            Op::VectorTimesMatrix => {
                let (column, columns) = matrix_at(1)?;
                self.type_at(0) == column && is_vector_of(self.ty, column, columns)
            }
            Op::MatrixTimesVector => {
                let (column, columns) = matrix_at(0)?;
                self.ty == column && is_vector_of(self.type_at(1), column, columns)
            }
            Op::MatrixTimesMatrix => {
                let ((left_column, left_columns), (right_column, right_columns)) = (matrix_at(0)?, matrix_at(1)?);
                result_matrix()? == (left_column, right_columns)
                    && is_vector_of(right_column, left_column, left_columns)
            }
            Op::OuterProduct => {
                let (column, columns) = result_matrix()?;
                self.type_at(0) == column && is_vector_of(self.type_at(1), column, columns)
            }
            _ => true,
        };
        require!(fits, "the sizes or component types of the operands and the result do not fit");
        Ok(())
    }

    pub fn check_bits(&self) -> Verdict {
        match self.op {
            Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::ShiftLeftLogical => {
                let result = self.result(INT)?;
                self.operand(0, INT.like(result))?;
                self.operand(1, INT.lanes(result.lanes)).map(drop)
            }
            Op::BitwiseOr | Op::BitwiseXor | Op::BitwiseAnd | Op::Not => self.uniform_integers(),
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                let offset = self.ids.len() - 2;
                Site { ids: &self.ids[..offset], ..*self }.uniform(INT)?;
                self.operands(offset, INT.scalar())
            }
            Op::BitReverse => self.uniform(INT),
            Op::BitCount => self.operands(0, INT.lanes(self.result(INT)?.lanes)),
            _ => Ok(()),
        }
    }

    pub fn check_relation(&self) -> Verdict {
        match self.op {
            Op::Select => self.check_select(),
            Op::Any | Op::All => {
                self.result(BOOL.scalar())?;
                self.operands(0, BOOL.vector())
            }
            op if (Op::LogicalEqual..=Op::LogicalNot).contains(&op) => self.uniform(BOOL),
            op if (Op::IEqual..=Op::SLessThanEqual).contains(&op) => {
                let first = self.operand(0, INT.lanes(self.result(BOOL)?.lanes))?;
                self.operands(1, INT.like(first))
            }
            op if (Op::IsNan..=Op::FUnordGreaterThanEqual).contains(&op) => {
                self.operand(0, FLOAT.lanes(self.result(BOOL)?.lanes))?;
                self.operands_are(1, self.type_at(0))
            }
            _ => Ok(()),
        }
    }

    fn check_select(&self) -> Verdict {
        let (result, from_1_4) = (self.shape(self.ty), self.module.version() >= Version::V1_4);
        let is_selectable = match self.module.ty(self.ty) {
            Type::Pointer { .. } => true,
            Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. } => from_1_4,
            Type::Other(_) => self.has(Capability::BindlessTextureNV),
            _ => result.is(ANY),
        };
        require!(is_selectable, "SPIR-V {} cannot select a value of type {}", self.module.version(), self.ty);
        if !(from_1_4 && self.shape(self.type_at(0)).is(BOOL.scalar())) {
            self.operand(0, BOOL.lanes(result.lanes))?;
        }
        self.operands_are(1, self.ty)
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
        let result = self.result(to)?;
        let operand = self.operand(0, from.lanes(result.lanes))?;
        let changes_nothing = match self.op {
            Op::UConvert | Op::SConvert => operand.width == result.width,
            Op::FConvert => operand.component == result.component,
            _ => false,
        };
        require!(!changes_nothing, "the operand and the result must differ in width");
        Ok(())
    }

    fn check_address_conversion(&self) -> Verdict {
        let pointer = if self.op == Op::ConvertPtrToU {
            self.result(UNSIGNED.scalar()).map(|_| self.type_at(0))?
        } else {
            self.operand(0, INT.scalar()).map(|_| self.ty)?
        };
        let has_address = self.pointee(pointer).is_some() && !self.is_logical_pointer(pointer);
        require!(has_address, "it must convert to or from a physical pointer");
        Ok(())
    }

    fn check_bitcast(&self) -> Verdict {
        let types = [self.ty, self.type_at(0)];
        let classes =
            types.map(|ty| if let Type::Pointer { class, .. } = self.module.ty(ty) { Some(class) } else { None });
        require!(!self.is_logical_pointer(types[1]), "{} is a logical pointer, which has no bits", self.ids[0]);
        let bits = |class| match self.verifier.addressing {
            Some(AddressingModel::Physical32) if class != StorageClass::PhysicalStorageBuffer => 32,
            _ => 64,
        };
        let (from, to) = match classes {
            [Some(to), Some(from)] => {
                require!(to == from, "the two pointers must have the same storage class");
                return Ok(());
            }
            [Some(to), None] => (self.operand(0, INT)?.bits(), bits(to)),
            [None, Some(from)] => (bits(from), self.result(INT)?.bits()),
            [None, None] => (self.operand(0, NUMERIC)?.bits(), self.result(NUMERIC)?.bits()),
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
