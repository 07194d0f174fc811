//! What executing an instruction may do, besides giving its result.

use ir::grammar::{Class, ExtSet};
use ir::{Function, Inst, Op};
use spirv::GlslStd450Op;

use crate::Context;

/// The opcodes that spirv-fuzz moves freely. Some have undefined behaviour on bad operands: see
/// [`Context::may_trap`].
#[inline]
pub(crate) fn is_pure(op: Op) -> bool {
    let within = |first: Op, last: Op| (first..=last).contains(&op);
    within(Op::VectorExtractDynamic, Op::Transpose)
        || within(Op::ConvertFToU, Op::QuantizeToF16)
        || within(Op::SNegate, Op::SMulExtended)
        || within(Op::Any, Op::FUnordGreaterThanEqual)
        || within(Op::ShiftRightLogical, Op::BitCount)
        || matches!(
            op,
            Op::Undef
                | Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::ArrayLength
                | Op::SatConvertSToU
                | Op::SatConvertUToS
                | Op::Bitcast
                | Op::CopyLogical
                | Op::PtrEqual
                | Op::PtrNotEqual
        )
}

/// Whether the result or the effect depends on which other invocations execute it together with
/// this one. Vendor instructions that the grammar leaves unclassified are assumed to.
pub(crate) fn is_convergent(op: Op) -> bool {
    !op.is_known()
        || matches!(op.class(), Class::Derivative | Class::NonUniform | Class::Group | Class::Reserved)
        || matches!(
            op,
            Op::ControlBarrier
                | Op::ControlBarrierArriveINTEL
                | Op::ControlBarrierWaitINTEL
                | Op::ImageQueryLod
                | Op::ImageSampleImplicitLod
                | Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleProjImplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSparseSampleImplicitLod
                | Op::ImageSparseSampleDrefImplicitLod
                | Op::ImageSampleFootprintNV
                | Op::CooperativeMatrixLoadKHR
                | Op::CooperativeMatrixStoreKHR
                | Op::CooperativeMatrixMulAddKHR
        )
}

impl Context {
    /// Whether the instruction is convergent, or calls a function that holds one that is.
    pub(crate) fn is_or_calls_convergent(&self, inst: Inst) -> bool {
        match self.op(inst) {
            Op::FunctionCall => {
                self.function(self.ids(inst)[0]).is_some_and(|callee| self.call_tree_has(callee, is_convergent))
            }
            // The sets of AMD hold subgroup operations.
            Op::ExtInst => self.glsl_op(inst).is_none() && !self.is_non_semantic(inst),
            op => is_convergent(op),
        }
    }

    /// Whether the function or anything that it calls holds such an opcode.
    pub(crate) fn call_tree_has(&self, function: Function, test: impl Fn(Op) -> bool) -> bool {
        self.call_tree(function).into_iter().any(|function| self.summary(function).ops.iter().any(|&op| test(op)))
    }

    pub(crate) fn glsl_op(&self, inst: Inst) -> Option<GlslStd450Op> {
        self.ext_inst(inst)
            .filter(|&(set, _)| set == ExtSet::GlslStd450)
            .and_then(|(_, number)| GlslStd450Op::from_u32(number))
    }

    /// Whether a pure instruction could have undefined behaviour if it ran on other operand values,
    /// or where it did not run before. Only constants are trusted.
    pub(crate) fn may_trap(&self, inst: Inst) -> bool {
        let operands = self.ids(inst);
        let lane_in_range =
            |index| self.type_of(operands[0]).is_some_and(|vector| self.is_below(index, self.lanes(vector).1));
        match self.op(inst) {
            Op::UDiv | Op::UMod => !self.all_lanes(operands[1], |divisor| divisor != 0),
            Op::SDiv | Op::SRem | Op::SMod => {
                let width = self.result_type(inst).and_then(|ty| self.lane_ty(ty).width()).unwrap_or(64).clamp(1, 64);
                !self.all_lanes(operands[1], |divisor| divisor != 0 && divisor != u64::MAX >> (64 - width))
            }
            Op::ConvertFToU | Op::ConvertFToS => !self.all_lanes(operands[0], |bits| bits == 0),
            Op::VectorExtractDynamic => !lane_in_range(operands[1]),
            Op::VectorInsertDynamic => !lane_in_range(operands[2]),
            Op::AccessChain | Op::InBoundsAccessChain => !self.indices_are_in_range(inst),
            Op::ArrayLength => self.op_of(operands[0]) != Op::Variable,
            // These promise that the operation does not overflow.
            _ => self.result(inst).is_some_and(|id| {
                self.has_decoration(id, spirv::Decoration::NoSignedWrap)
                    || self.has_decoration(id, spirv::Decoration::NoUnsignedWrap)
            }),
        }
    }
}
