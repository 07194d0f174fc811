//! What may stand in an operand in place of the id that is there.

use ir::grammar::{self, Class, ExtSet, OperandKind};
use ir::{Contains, Id, Inst, Op, Type, Use, Version};
use spirv::{Capability, Decoration, GlslStd450Op, ImageOperands, StorageClass};

use super::Pointer;
use super::effects::{is_chain, is_pure};
use crate::outcome::{OrRefuse, require, without_hazards};
use crate::{Check, Context, Hazards};

/// What an operand that holds a constant has to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Demand {
    AnyValue,
    Constant,
    /// No specialisation constant.
    FixedConstant,
    /// Scopes and memory semantics take `OpConstant` alone.
    PlainConstant,
    ConstantInVulkan,
    /// Each extension has rules of its own.
    Unknown,
}

impl Context {
    /// The operands that spirv-fuzz never replaces by a synonym or as irrelevant.
    pub(crate) fn require_replaceable(&self, at: Use) -> Check {
        let (op, id) = (self.op(at.inst), self.id_at(at));
        let is_protected = match op {
            _ if is_any_chain(op) => at.index > 0 && (self.is_irrelevant(id) || self.selects_member(at)),
            Op::FunctionCall => at.index == 0 || self.type_of(id).is_some_and(|ty| self.op_of(ty) == Op::TypePointer),
            Op::ImageTexelPointer => at.index == 2,
            _ if op.class() == Class::Atomic && self.has_capability(Capability::Shader) => {
                self.is_scope_or_semantics(at)
            }
            _ => false,
        };
        require(!is_protected, "the operand may not be replaced")
    }

    /// The rules for putting a value in the operand: the constant `new`, or with `None` a computed one.
    pub(crate) fn check_operand_takes(&self, at: Use, new: Option<Id>, hazards: &mut Hazards) -> Check {
        let is_debug_info = self.is_non_semantic(at.inst)
            && self.ext_inst(at.inst).is_some_and(|(set, _)| {
                matches!(set, ExtSet::ShaderDebugInfo | ExtSet::DebugInfo | ExtSet::OpenClDebugInfo100)
            });
        require(!is_debug_info, "the operand is part of the debug information")?;
        let new_op = new.map_or(Op::Nop, |new| self.op_of(new));
        hazards
            .when(new.is_some_and(|new| self.has_decoration(new, Decoration::BuiltIn)), "it adds a use of a built-in");
        if !self.op_of(self.id_at(at)).is_constant() {
            return require(self.op(at.inst) != Op::Variable || new_op.is_constant(), "the operand must be a constant");
        }
        match self.demand(at) {
            Demand::AnyValue => {}
            Demand::Constant => require(new_op.is_constant(), "the operand must be a constant")?,
            Demand::FixedConstant => {
                require(
                    new_op.is_constant() && !new_op.is_spec_constant(),
                    "the operand must be a constant that cannot be specialised",
                )?;
            }
            Demand::PlainConstant => {
                require(
                    new_op.is_constant() || !self.has_capability(Capability::Shader),
                    "the operand must be a constant",
                )?;
                hazards.when(new_op != Op::Constant, "a scope or memory semantics must be an OpConstant");
            }
            Demand::ConstantInVulkan => {
                hazards.when(
                    self.env.is_vulkan() && !new_op.is_constant(),
                    "Vulkan needs a constant there, or a feature for dynamic indexing",
                );
            }
            Demand::Unknown => hazards.when(new_op != Op::Constant, "the instruction may need a constant there"),
        }
        Ok(())
    }

    /// Refuses an operand that must, or may have to, stay a constant.
    pub(crate) fn require_takes_computed_value(&self, at: Use) -> Check {
        without_hazards(|hazards| self.check_operand_takes(at, None, hazards))
    }

    /// The rules for putting the existing value `new` in the operand.
    pub(crate) fn check_replacement(&self, at: Use, new: Id, hazards: &mut Hazards) -> Check {
        require(self.is_available_at_use(new, at), "the replacement is not available")?;
        require(self.op_of(new) != Op::SampledImage, "the result of OpSampledImage may not be moved about")?;
        match (self.op(at.inst), at.index) {
            (Op::Store, 1) => self.require_rounding_suits_store(new, self.accessed_pointer(at.inst))?,
            // The validator lets these pass too.
            (op, _) if op == Op::FConvert || self.is_non_semantic(at.inst) => {}
            _ => self.require_unrounded(new)?,
        }
        self.check_operand_takes(at, Some(new), hazards)?;
        let ty = self.type_of(new).filter(|&ty| self.type_contains(ty, Contains::OPAQUE | Contains::POINTER));
        let Some(ty) = ty else { return Ok(()) };
        if self.type_contains(ty, Contains::OPAQUE) {
            hazards.when(
                self.defining_block(new) != self.block_of(at.inst),
                "an image or sampler is used outside the block that loads it",
            );
        }
        if matches!(self.ty(ty), Type::Pointer { .. } | Type::Other(Op::TypeUntypedPointerKHR)) {
            self.check_static_use(new, self.function_around(at.inst)?, hazards)?;
            hazards.when(!self.takes_derived_pointer(at, new), "the instruction may need the variable itself");
        }
        Ok(())
    }

    /// Where code that computes a new value for the operand goes.
    pub(crate) fn site_for(&self, at: Use) -> Check<Inst> {
        let block = self.using_block(at).or_refuse("the operand is not in a block")?;
        let site = if self.op(at.inst) == Op::Phi || self.op(at.inst).is_terminator() {
            self.block_exit(block)
        } else {
            at.inst
        };
        require(self.can_insert_before(site), "the operand is an initializer")?;
        Ok(site)
    }

    /// Whether the operand takes integers of either signedness, whatever the other operands have.
    pub(crate) fn ignores_sign(&self, at: Use) -> bool {
        match self.op(at.inst) {
            Op::SNegate | Op::Not | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::SRem | Op::SMod => true,
            Op::AccessChain => at.index > 0,
            op if op.class() == Class::Atomic => self.is_scope_or_semantics(at),
            op => {
                (Op::ShiftRightLogical..=Op::BitwiseAnd).contains(&op)
                    || (Op::IEqual..=Op::SLessThanEqual).contains(&op)
            }
        }
    }

    fn demand(&self, at: Use) -> Demand {
        let op = self.op(at.inst);
        match op {
            _ if is_any_chain(op) && self.selects_member(at) => Demand::Constant,
            _ if is_any_chain(op) && self.selects_descriptor(at) => Demand::ConstantInVulkan,
            _ if is_any_chain(op) || is_pure(op) => Demand::AnyValue,
            Op::Phi | Op::FunctionCall | Op::ReturnValue | Op::BranchConditional | Op::Switch => Demand::AnyValue,
            Op::Store if at.index < 2 => Demand::AnyValue,
            Op::ExtInst if self.glsl_op(at.inst).is_some() || self.is_non_semantic(at.inst) => Demand::AnyValue,
            Op::Variable => Demand::Constant,
            Op::ImageTexelPointer if at.index == 2 => Demand::Constant,
            Op::ImageRead if at.index == 1 && self.is_subpass_input(self.accessed_image(at.inst)) => {
                Demand::FixedConstant
            }
            Op::ImageGatherQCOM if matches!(at.index, 2 | 3) => Demand::ConstantInVulkan,
            Op::ImageGather | Op::ImageSparseGather if at.index == 2 => Demand::ConstantInVulkan,
            _ if self.is_scope_or_semantics(at) => Demand::PlainConstant,
            Op::EmitStreamVertex | Op::EndStreamPrimitive => Demand::Constant,
            Op::GroupNonUniformQuadSwap if at.index == 2 => Demand::Constant,
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast
                if at.index == 2 && self.version() < Version::V1_5 =>
            {
                Demand::Constant
            }
            _ => match op.class() {
                // The fourth operand of a reduction or rotation is its cluster size.
                Class::NonUniform if at.index == 3 => Demand::Constant,
                Class::Image if self.is_constant_offset(at) => Demand::Constant,
                Class::NonUniform | Class::Image | Class::Atomic | Class::Derivative => Demand::AnyValue,
                _ if op == Op::ImageTexelPointer => Demand::AnyValue,
                _ => Demand::Unknown,
            },
        }
    }

    fn is_subpass_input(&self, image: Id) -> bool {
        let ty = self.type_of(image).and_then(|ty| self.def_if(ty, Op::TypeImage));
        ty.is_some_and(|ty| matches!(self.operands(ty), &[_, dim, ..] if dim == spirv::Dim::DimSubpassData as u32))
    }

    fn is_scope_or_semantics(&self, at: Use) -> bool {
        let found = self.find_operand(at.inst, |_, index| index == at.index);
        matches!(found, Some((OperandKind::IdScope | OperandKind::IdMemorySemantics, _)))
    }

    fn find_operand(&self, inst: Inst, test: impl Fn(OperandKind, usize) -> bool) -> Option<(OperandKind, usize)> {
        let (op, words) = (self.op(inst), self.operands(inst));
        let mut found = None;
        let walked = grammar::walk_operands(op, words, self.hints(op, Id::NONE, words), |kind, range| {
            found = found.or(test(kind, range.start).then_some((kind, range.start)));
        });
        walked.ok().and(found)
    }

    /// Whether the operand belongs to `ConstOffset` or `ConstOffsets`. Arguments follow in the order of their bits.
    fn is_constant_offset(&self, at: Use) -> bool {
        let Some((_, mask_index)) = self.find_operand(at.inst, |kind, _| kind == OperandKind::ImageOperands) else {
            return false;
        };
        let mask = ImageOperands::from_bits_truncate(self.operands(at.inst)[mask_index]);
        let count = |flags: ImageOperands| (mask & flags).bits().count_ones() as usize;
        let first = mask_index + 1 + count(ImageOperands::BIAS | ImageOperands::LOD) + 2 * count(ImageOperands::GRAD);
        // At most one kind of offset is given.
        mask.intersects(ImageOperands::CONST_OFFSET | ImageOperands::CONST_OFFSETS) && at.index == first
    }

    /// The type that an index of an access chain selects from.
    fn indexed_by(&self, Use { inst, index }: Use) -> Option<Id> {
        let first = if is_chain(self.op(inst)) { 1 } else { 2 };
        let Type::Pointer { pointee, .. } = self.ty_of(self.chain_base(inst)) else { return None };
        let payload = |ty| self.ids(self.def_if(ty, Op::TypeNodePayloadArrayAMDX)?).first().copied();
        let part = |ty, &index| self.indexed_type(ty, index).or_else(|| payload(ty));
        self.ids(inst).get(first..index)?.iter().try_fold(pointee, part)
    }

    fn selects_member(&self, at: Use) -> bool {
        self.indexed_by(at).is_some_and(|ty| self.op_of(ty) == Op::TypeStruct)
    }

    fn selects_descriptor(&self, at: Use) -> bool {
        let base = self.pointer(self.chain_base(at.inst));
        base.zip(self.indexed_by(at))
            .is_some_and(|(base, pointee)| self.is_descriptor_array(Pointer { pointee, ..base }))
    }

    fn takes_derived_pointer(&self, at: Use, pointer: Id) -> bool {
        match (self.op(at.inst), at.index) {
            (Op::Load | Op::CopyObject | Op::CopyMemory, _)
            | (Op::Store | Op::AccessChain | Op::InBoundsAccessChain, 0) => true,
            (Op::ArrayLength | Op::ImageTexelPointer, _) => self.root_of(pointer).is_some(),
            (Op::ExtInst, _) => matches!(self.glsl_op(at.inst), Some(GlslStd450Op::Modf | GlslStd450Op::Frexp)),
            (op, _) => {
                op.class() == Class::Atomic
                    || self.pointer(pointer).is_some_and(|new| new.class == StorageClass::PhysicalStorageBuffer)
            }
        }
    }
}

fn is_any_chain(op: Op) -> bool {
    is_chain(op) || matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
}
