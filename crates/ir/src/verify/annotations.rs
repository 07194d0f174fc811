//! Names, source information and decorations.

use super::{Site, Verdict};
use crate::grammar::OperandKind;
use crate::{Id, Op, Type};
use spirv::Decoration;

impl Site<'_> {
    pub fn check_annotation(&self) -> Verdict {
        match self.op {
            Op::Line => {
                let [file] = self.operands()?;
                self.defined_by(file, Op::String)?;
            }
            Op::MemberName => {
                let [ty, Id(member)] = self.operands()?;
                self.check_member(ty, member)?;
            }
            Op::MemberDecorate | Op::MemberDecorateString => {
                let [ty, Id(member), Id(decoration)] = self.operands()?;
                self.check_member(ty, member)?;
                if let Some(kind) = Decoration::from_u32(decoration) {
                    require!(may_decorate_member(kind) || self.is_lifted(), "{kind:?} cannot decorate a member");
                }
            }
            Op::Decorate | Op::DecorateId | Op::DecorateString => {
                let [target, Id(decoration)] = self.operands()?;
                let has_ids = self.module.id_operands(self.inst).nth(1).is_some();
                let is_known = OperandKind::Decoration.enumerant(decoration).is_some();
                let suits = has_ids == (self.op == Op::DecorateId) || !is_known;
                require!(suits, "OpDecorateId is for decorations that take ids");
                if let Some(kind) = Decoration::from_u32(decoration) {
                    let suits = self.may_decorate(kind, target) || self.is_lifted();
                    require!(suits, "{kind:?} cannot decorate {target}");
                }
            }
            Op::GroupDecorate => {
                let ([group], targets) = self.operands_and_rest()?;
                self.defined_by(group, Op::DecorationGroup)?;
                let names_group = targets.iter().any(|&target| self.module.op_of(target) == Op::DecorationGroup);
                require!(!names_group, "a group cannot decorate a group");
            }
            Op::GroupMemberDecorate => {
                let ([group], targets) = self.operands_and_rest()?;
                self.defined_by(group, Op::DecorationGroup)?;
                targets.as_chunks::<2>().0.iter().try_for_each(|&[ty, Id(member)]| self.check_member(ty, member))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn check_member(&self, ty: Id, member: u32) -> Verdict {
        let Type::Struct { members } = self.module.ty(ty) else { refuse!("{ty} is not a struct type") };
        require!((member as usize) < members.len(), "{ty} has no member {member}");
        Ok(())
    }

    fn may_decorate(&self, kind: Decoration, target: Id) -> bool {
        use Decoration::*;
        let op = self.module.op_of(target);
        let is_variable = op.is_variable();
        match kind {
            _ if op == Op::DecorationGroup => true,
            SpecId => op.is_spec_constant() && !matches!(op, Op::SpecConstantComposite | Op::SpecConstantOp),
            Block | BufferBlock | GLSLShared | GLSLPacked | CPacked => op == Op::TypeStruct,
            ArrayStride => {
                matches!(op, Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeUntypedPointerKHR)
            }
            RowMajor | ColMajor | MatrixStride => false,
            BuiltIn => is_variable || op.is_constant(),
            Invariant | Constant | Location | Index | Binding | DescriptorSet | InputAttachmentIndex => is_variable,
            NoPerspective | Flat | Patch | Centroid | Sample | Restrict | Aliased | Volatile | Coherent
            | NonWritable | NonReadable | XfbBuffer | XfbStride | Component | Stream | RestrictPointer
            | AliasedPointer => {
                is_variable || matches!(op, Op::FunctionParameter | Op::RawAccessChainNV | Op::BufferPointerEXT)
            }
            NoSignedWrap | NoUnsignedWrap => {
                matches!(op, Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate | Op::ExtInst)
            }
            RelaxedPrecision => !op.is_type(),
            _ => true,
        }
    }
}

fn may_decorate_member(kind: Decoration) -> bool {
    use Decoration::*;
    !matches!(
        kind,
        SpecId
            | Block
            | BufferBlock
            | ArrayStride
            | GLSLShared
            | GLSLPacked
            | CPacked
            | Aliased
            | Constant
            | Uniform
            | UniformId
            | SaturatedConversion
            | Index
            | Binding
            | DescriptorSet
            | FuncParamAttr
            | FPRoundingMode
            | FPFastMathMode
            | LinkageAttributes
            | NoContraction
            | InputAttachmentIndex
            | Alignment
            | MaxByteOffset
            | NoSignedWrap
            | NoUnsignedWrap
            | NonUniform
            | RestrictPointer
            | AliasedPointer
            | CounterBuffer
    )
}
