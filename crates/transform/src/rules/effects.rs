//! What executing an instruction may do, besides giving its result.

use ir::grammar::{Class, ExtSet};
use ir::{Function, Id, Inst, Op};
use spirv::{Capability, FunctionControl, GlslStd450Op};

use crate::outcome::{require, without_hazards};
use crate::{Check, Context, Hazards};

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

pub(crate) fn is_chain(op: Op) -> bool {
    matches!(op, Op::AccessChain | Op::InBoundsAccessChain)
}

pub(crate) fn is_integer_division(op: Op) -> bool {
    matches!(op, Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod)
}

pub(crate) fn is_shift(op: Op) -> bool {
    matches!(op, Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic)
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
            Op::FunctionCall => self.callee(inst).is_some_and(|callee| self.call_tree_has(callee, is_convergent)),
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
        match (self.op(inst), self.ids(inst)) {
            (op, &[_, divisor, ..]) if is_integer_division(op) => {
                !self.is_safe_divisor(op, self.result_type(inst).unwrap_or_default(), divisor)
            }
            (Op::ConvertFToU | Op::ConvertFToS, &[float, ..]) => !self.all_lanes(float, |bits| bits == 0),
            (Op::VectorExtractDynamic, &[vector, lane, ..]) | (Op::VectorInsertDynamic, &[vector, _, lane, ..]) => {
                !self.type_of(vector).is_some_and(|ty| self.is_below(lane, self.lanes(ty).1))
            }
            (Op::AccessChain | Op::InBoundsAccessChain, _) => !self.indices_are_in_range(inst),
            (Op::ArrayLength, &[block, ..]) => self.op_of(block) != Op::Variable,
            // These promise that the operation does not overflow.
            _ => self.result(inst).is_some_and(|id| {
                self.has_decoration(id, spirv::Decoration::NoSignedWrap)
                    || self.has_decoration(id, spirv::Decoration::NoUnsignedWrap)
            }),
        }
    }

    /// The rule for a new write at `site` to memory that outlives the function.
    pub(crate) fn check_side_effect(&self, site: Inst, hazards: &mut Hazards) {
        self.check_purity(site, FunctionControl::PURE | FunctionControl::CONST, hazards);
    }

    /// The same, for a kind that refuses what is not sound.
    pub(crate) fn require_may_have_side_effect(&self, site: Inst) -> Check {
        without_hazards(|hazards| {
            self.check_side_effect(site, hazards);
            Ok(())
        })
    }

    /// Notes a hazard if the function of `site`, or one that calls it, makes one of these claims.
    pub(crate) fn check_purity(&self, site: Inst, broken: FunctionControl, hazards: &mut Hazards) {
        let claims = |function: &Function| self.function_control(*function).intersects(broken);
        let breaks_claim = self.functions().iter().any(claims)
            && self.inst_may_run(site)
            && self.function_of(site).is_some_and(|function| self.caller_tree(function).iter().any(claims));
        hazards.when(breaks_claim, "it breaks a function's claim to be Pure or Const");
    }

    /// Whether the memory operands of a load, store or copy are more than hints, so that losing them
    /// changes what the shader may do.
    pub(crate) fn has_binding_memory_operands(&self, access: Inst) -> bool {
        let hints = (spirv::MemoryAccess::ALIGNED | spirv::MemoryAccess::NONTEMPORAL).bits();
        let words = self.operands(access);
        let mut is_binding = false;
        let walked = ir::grammar::walk_operands(self.op(access), words, Default::default(), |kind, range| {
            is_binding |= kind == ir::grammar::OperandKind::MemoryAccess && words[range.start] & !hints != 0;
        });
        is_binding || walked.is_err()
    }

    /// Refuses a module that may not hold the bit-field instructions or `OpBitReverse`.
    pub(crate) fn require_bit_instructions(&self) -> Check {
        let is_enabled = self.has_capability(Capability::Shader) || self.has_capability(Capability::BitInstructions);
        require(is_enabled, "the module may not use bit-field instructions")
    }

    /// The id under which the module imports `GLSL.std.450`.
    pub(crate) fn glsl_import(&self) -> Option<Id> {
        let mut imports = self.section(ir::Section::Imports).filter_map(|import| self.result(import));
        imports.find(|&import| self.ext_set(import) == ExtSet::GlslStd450)
    }

    /// Whether the integer division `op`, with a result of type `ty`, is defined for every dividend.
    pub(crate) fn is_safe_divisor(&self, op: Op, ty: Id, divisor: Id) -> bool {
        let minus_one = u64::MAX >> (64 - self.lane_ty(ty).width().unwrap_or(64).clamp(1, 64));
        self.all_lanes(divisor, |bits| bits != 0 && (bits != minus_one || matches!(op, Op::UDiv | Op::UMod)))
    }
}
