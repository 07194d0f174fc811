//! Constants and specialisation constants.

use super::shape::{BOOL, NUMERIC};
use super::{Site, Verdict};
use crate::{Contains, Id, Op, Type, Version};
use spirv::{Capability, StorageClass};

impl Site<'_> {
    pub fn check_constant(&self) -> Verdict {
        let module = self.module;
        require!(!self.is_storage_only(self.ty), "the module may only store and convert this 8- or 16-bit type");
        match self.op {
            Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                self.result(BOOL.scalar())?;
            }
            Op::Constant | Op::SpecConstant => {
                let width = self.result(NUMERIC.scalar())?.width;
                if (1..32).contains(&width) {
                    let is_signed = matches!(module.ty(self.ty), Type::Int { signed: true, .. });
                    let [Id(bits)] = self.operands()?;
                    let high = bits as i32 >> (width - u32::from(is_signed));
                    require!(high == 0 || is_signed && high == -1, "the unused high bits must extend the value");
                }
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                self.check_constant_operands()?;
                self.check_constituents()?;
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                self.check_constant_operands()?;
                self.check_replication()?;
            }
            Op::ConstantNull => {
                let has_null = match module.ty(self.ty) {
                    Type::Pointer { class, .. } => class != StorageClass::PhysicalStorageBuffer,
                    Type::Other(op) => {
                        matches!(op, Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue)
                    }
                    _ => {
                        let is_opaque =
                            module.type_contains(self.ty, Contains::OPAQUE) && !self.may_hold_nullable_opaque();
                        !is_opaque && !module.type_contains(self.ty, Contains::NON_DATA | Contains::RUNTIME_ARRAY)
                    }
                };
                require!(has_null, "{} has no null value", self.ty);
            }
            Op::SpecConstantOp => {
                let ([Id(opcode)], ids) = self.operands_and_rest()?;
                let operation = Site { op: Op(opcode as u16), ids, ..*self };
                require!(operation.is_specialisable(), "{} cannot be a specialisation constant here", operation.op);
                if matches!(operation.op, Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV) {
                    let [matrix_type] = operation.operands()?;
                    return self.any_type(matrix_type);
                }
                self.check_constant_operands()?;
                operation.check_operation()?;
            }
            _ => {}
        }
        Ok(())
    }

    fn may_hold_nullable_opaque(&self) -> bool {
        use Capability::*;
        [Kernel, CooperativeMatrixKHR, CooperativeMatrixNV, CooperativeVectorNV, LongVectorEXT, TensorsARM]
            .into_iter()
            .any(|capability| self.has(capability))
    }

    fn check_constant_operands(&self) -> Verdict {
        let takes_addresses = self.op.is_spec_constant() && self.has(Capability::Addresses);
        for (_, id) in self.module.id_operands(self.inst) {
            let op = self.module.op_of(id);
            let is_constant = op.is_constant() || matches!(op, Op::Undef | Op::PoisonKHR);
            require!(is_constant || takes_addresses && op == Op::Variable, "{id} must be a constant or an OpUndef");
            require!(
                self.op.is_spec_constant() || !op.is_spec_constant(),
                "{id} must not be a specialisation constant"
            );
        }
        Ok(())
    }

    fn is_specialisable(&self) -> bool {
        match self.op {
            Op::SConvert | Op::FConvert | Op::SNegate | Op::IAdd | Op::ISub | Op::IMul => true,
            Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod => true,
            Op::VectorShuffle | Op::CompositeExtract | Op::CompositeInsert => true,
            Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV => true,
            op if (Op::LogicalEqual..=Op::SLessThanEqual).contains(&op) => true,
            op if (Op::ShiftRightLogical..=Op::Not).contains(&op) => true,
            Op::QuantizeToF16 => self.has(Capability::Shader),
            Op::UConvert => {
                self.module.version() >= Version::V1_4
                    || self.has(Capability::Kernel)
                    || self.verifier.has_extension("SPV_AMD_gpu_shader_int16")
            }
            Op::ConvertFToS
            | Op::ConvertSToF
            | Op::ConvertFToU
            | Op::ConvertUToF
            | Op::Bitcast
            | Op::ConvertPtrToU
            | Op::ConvertUToPtr
            | Op::GenericCastToPtr
            | Op::PtrCastToGeneric
            | Op::FNegate
            | Op::FAdd
            | Op::FSub
            | Op::FMul
            | Op::FDiv
            | Op::FRem
            | Op::FMod
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain => self.has(Capability::Kernel),
            _ => false,
        }
    }
}
