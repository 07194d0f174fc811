//! Operations that can stand for each other.

use ir::grammar::ExtSet;
use ir::{Inst, Instruction, Module, Use};
use spirv::GlslStd450Op;

use super::Mutator;
use super::roles::{Role, is_pure};
use crate::Construct;
use crate::prelude::*;

/// The members of each take and give the same types, and need the same features.
const FAMILIES: [&str; 24] = [
    "OpIAdd OpISub OpIMul OpBitwiseAnd OpBitwiseOr OpBitwiseXor SMin SMax UMin UMax OpUDiv OpUMod OpSDiv OpSRem OpSMod \
     OpShiftLeftLogical OpShiftRightLogical OpShiftRightArithmetic",
    "OpSNegate OpNot SAbs SSign OpBitReverse OpBitCount FindILsb FindSMsb FindUMsb",
    "SClamp UClamp",
    "OpBitFieldSExtract OpBitFieldUExtract",
    "OpIAddCarry OpISubBorrow OpUMulExtended OpSMulExtended",
    "OpIEqual OpINotEqual OpULessThan OpULessThanEqual OpUGreaterThan OpUGreaterThanEqual OpSLessThan OpSLessThanEqual \
     OpSGreaterThan OpSGreaterThanEqual",
    "OpFAdd OpFSub OpFMul OpFDiv OpFMod OpFRem FMin FMax NMin NMax Step Pow Atan2 Reflect Cross",
    "OpFNegate OpQuantizeToF16 FAbs FSign Floor Ceil Trunc Round RoundEven Fract Sqrt InverseSqrt Exp Exp2 Log Log2 \
     Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Radians Degrees Normalize",
    "Fma FMix FClamp NClamp SmoothStep FaceForward",
    "OpDot Distance",
    "OpFOrdEqual OpFOrdNotEqual OpFOrdLessThan OpFOrdLessThanEqual OpFOrdGreaterThan OpFOrdGreaterThanEqual \
     OpFUnordEqual OpFUnordNotEqual OpFUnordLessThan OpFUnordLessThanEqual OpFUnordGreaterThan OpFUnordGreaterThanEqual",
    "OpLogicalAnd OpLogicalOr OpLogicalEqual OpLogicalNotEqual",
    "OpAny OpAll",
    "OpIsNan OpIsInf",
    "OpConvertSToF OpConvertUToF",
    "OpSConvert OpUConvert",
    "OpTranspose MatrixInverse",
    "PackSnorm4x8 PackUnorm4x8",
    "PackSnorm2x16 PackUnorm2x16 PackHalf2x16",
    "UnpackSnorm4x8 UnpackUnorm4x8",
    "UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16",
    "OpDPdx OpDPdy OpFwidth OpDPdxFine OpDPdyFine OpFwidthFine OpDPdxCoarse OpDPdyCoarse OpFwidthCoarse",
    "OpAtomicIAdd OpAtomicISub OpAtomicSMin OpAtomicSMax OpAtomicUMin OpAtomicUMax OpAtomicAnd OpAtomicOr OpAtomicXor",
    "OpGroupNonUniformIAdd OpGroupNonUniformIMul OpGroupNonUniformSMin OpGroupNonUniformSMax OpGroupNonUniformUMin \
     OpGroupNonUniformUMax OpGroupNonUniformBitwiseAnd OpGroupNonUniformBitwiseOr OpGroupNonUniformBitwiseXor",
];

/// Vulkan has these only for 32 bits.
const OF_32_BITS: [Construct; 8] = [
    "OpBitReverse",
    "OpBitCount",
    "OpBitFieldInsert",
    "OpBitFieldSExtract",
    "OpBitFieldUExtract",
    "FindILsb",
    "FindSMsb",
    "FindUMsb",
];

/// The name of its opcode, or of its extended instruction.
pub(super) fn name_of(module: &Module, inst: Inst) -> Option<Construct> {
    match module.ext_inst(inst) {
        Some((set, number)) => set.instruction(number),
        None => module.op(inst).entry(),
    }
    .map(|entry| entry.name())
}

fn family_of(module: &Module, inst: Inst) -> Option<&'static str> {
    let is_candidate = module.op(inst).has_result() && !module.is_non_semantic(inst);
    let name = name_of(module, inst).filter(|_| is_candidate)?;
    FAMILIES.into_iter().find(|family| family.contains(name) && family.split(' ').any(|member| member == name))
}

/// How many operands only say what the operation is.
fn lead(module: &Module, inst: Inst) -> usize {
    if module.op(inst) == Op::ExtInst { 2 } else { 0 }
}

impl Mutator<'_> {
    pub fn change_operation(&mut self) -> Option<()> {
        let (inst, family) = self.site(|m, inst| Some((inst, family_of(&m.module, inst)?)))?;
        let (old, was) = (self.module.instruction(inst), name_of(&self.module, inst)?);
        let lead = lead(&self.module, inst);
        let old_role = self.last_role(inst);
        let is_32_bits = self.num_of(self.module.ids(inst)[lead]).is_some_and(|num| num.width == 32);
        let fits = |name: &Construct| *name != was && (is_32_bits || !OF_32_BITS.contains(name));
        let name = self.any(family.split(' ').filter(fits))?;
        self.take(name)?;

        let arguments = &old.operands[lead..];
        let (op, operands) = match Op::named(name) {
            Some(op) => (op, arguments.into_words()),
            None => {
                let number = ExtSet::GlslStd450.instruction_named(name)?.value();
                (Op::ExtInst, (self.glsl(), number, arguments).into_words())
            }
        };
        self.rewrite(inst, Instruction { op, operands, ..old });

        // A new divisor or shift gets a value that suits it.
        let (at, role) = (self.last_use(inst), self.last_role(inst));
        if role != old_role && matches!(role, Role::Divisor | Role::Below(_)) {
            let old = self.module.ids(inst)[at.index];
            let num = self.num_of(old)?;
            let new = match role {
                Role::Below(bound) if self.chance(50) => {
                    let low_bits = self.constant(num, |_| u64::from(bound - 1))?;
                    self.emit(inst, Op::BitwiseAnd, num, (old, low_bits))?
                }
                Role::Divisor if self.chance(50) => {
                    let one = self.constant(num, |_| 1)?;
                    self.emit(inst, Op::BitwiseOr, num, (old, one))?
                }
                _ => self.constant_for(role, num)?,
            };
            self.module.set_use(at, new);
        }
        Some(())
    }

    fn last_use(&self, inst: Inst) -> Use {
        Use { inst, index: self.module.id_operands(inst).last().map_or(0, |(index, _)| index) }
    }

    fn last_role(&self, inst: Inst) -> Role {
        self.role(self.last_use(inst))
    }

    /// Does an operation in another width, between conversions.
    pub fn change_type(&mut self) -> Option<()> {
        let (inst, result, old) = self.site(|m, inst| {
            let (result, lead) = (m.num_of(m.module.result(inst)?)?, lead(&m.module, inst));
            let is_free = is_pure(&m.module, inst) && m.last_role(inst) == Role::Value;
            let old = m.num_of(*m.module.ids(inst).get(lead).filter(|_| is_free)?)?;
            let is_uniform = old.class != Class::Bool && (result == old || result == old.bools());
            let has_widths = !OF_32_BITS.contains(&name_of(&m.module, inst)?);
            (is_uniform && has_widths && family_of(&m.module, inst).is_some()).then_some((inst, result, old))
        })?;
        let widths = [8, 16, 16, 32, 64].map(|width| old.with_width(width));
        let new = self.any(Vec::from_iter(widths.into_iter().filter(|&num| num != old && self.allows(num))))?;

        let mut copy = self.module.instruction(inst);
        for operand in &mut copy.operands[lead(&self.module, inst)..] {
            *operand = self.convert(inst, Id(*operand), new)?.0;
        }
        let inner = self.emit(inst, copy.op, if result == old { new } else { result }, &copy.operands[..])?;
        let outer = self.convert(inst, inner, result)?;
        self.rewrite(inst, Instruction::value(Op::CopyObject, copy.ty, copy.result, outer));
        Some(())
    }

    /// Of its decorations, only its precision suits any operation.
    fn rewrite(&mut self, inst: Inst, new: Instruction) {
        let result = new.result;
        let is_relaxed = self.module.has_decoration(result, Decoration::RelaxedPrecision);
        self.module.remove_annotations(result);
        self.module.replace(inst, new);
        if is_relaxed {
            self.module.decorate(result, Decoration::RelaxedPrecision, ());
        }
    }

    pub fn extended(&mut self, site: Inst, op: GlslStd450Op, num: Num, operands: impl Operands) -> Option<Id> {
        let set = self.glsl();
        self.emit(site, Op::ExtInst, num, (set, op as u32, operands))
    }
}
