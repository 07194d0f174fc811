//! What happens to the decorations of a value that is copied, joined or computed in another way.

use ir::{Id, Inst, Instruction, Op, Place};
use spirv::{Capability, Decoration, StorageClass};

use crate::outcome::require;
use crate::{Check, Context};

impl Context {
    /// Whether a new id in place of this one would allow more, for want of its decorations. Losing a
    /// promise or a permission allows less.
    pub(crate) fn needs_decorations(&self, id: Id, is_computed_anew: bool) -> bool {
        use Decoration::*;
        self.is_decorated(id)
            && self.decorations(id).any(|found| match found.kind() {
                Some(RelaxedPrecision | NoSignedWrap | NoUnsignedWrap | Uniform | UniformId | UserSemantic) => false,
                Some(NonWritable | NonReadable | Alignment | AlignmentId | MaxByteOffset | MaxByteOffsetId) => false,
                Some(NoContraction | FPRoundingMode | FPFastMathMode | SaturatedConversion) => is_computed_anew,
                _ => true,
            })
    }

    /// `RelaxedPrecision` only permits, so it may be lost.
    pub(crate) fn is_at_most_relaxed(&self, id: Id) -> bool {
        !self.is_decorated(id) || self.decorations(id).all(|found| found.is(Decoration::RelaxedPrecision))
    }

    /// Refuses an id whose decorations would be invalid if a phi or an extraction defined it.
    pub(crate) fn require_decorations_suit_any_opcode(&self, id: Id) -> Check {
        let tied_to_opcode = [Decoration::NoSignedWrap, Decoration::NoUnsignedWrap, Decoration::FPRoundingMode];
        require(
            !tied_to_opcode.into_iter().any(|kind| self.has_decoration(id, kind)),
            "a value would keep a decoration that only suits another opcode",
        )
    }

    /// Whether `id` is a shader's conversion with `FPRoundingMode`, which is there only to be stored.
    #[inline]
    pub(crate) fn is_rounded(&self, id: Id) -> bool {
        self.op_of(id) == Op::FConvert
            && self.has_decoration(id, Decoration::FPRoundingMode)
            && self.has_capability(Capability::Shader)
    }

    /// Refuses such a conversion, for a use that is no store.
    #[inline]
    pub(crate) fn require_unrounded(&self, value: Id) -> Check {
        require(!self.is_rounded(value), "a conversion with a rounding mode may only be stored")
    }

    /// Refuses to store such a conversion in any memory but that of the shader's interface.
    pub(crate) fn require_rounding_suits_store(&self, value: Id, pointer: Id) -> Check {
        use StorageClass::{Input, Output, PhysicalStorageBuffer, PushConstant, StorageBuffer, Uniform};
        let suits =
            |class| matches!(class, StorageBuffer | PhysicalStorageBuffer | Uniform | PushConstant | Input | Output);
        require(
            !self.is_rounded(value) || self.pointer(pointer).is_some_and(|pointer| suits(pointer.class)),
            "a conversion with a rounding mode may not be stored in that storage class",
        )
    }

    pub(crate) fn is_block_struct(&self, ty: Id) -> bool {
        self.has_decoration(ty, Decoration::Block) || self.has_decoration(ty, Decoration::BufferBlock)
    }

    /// Gives `copy` the decorations of `id`, but not its names.
    pub(crate) fn repeat_decorations(&mut self, id: Id, copy: Id) {
        let mut annotations: Vec<Inst> = self.annotations(id).map(|target| target.inst).collect();
        annotations.sort_unstable();
        for annotation in annotations {
            match self.op(annotation) {
                Op::GroupDecorate => self.module.append_operands(annotation, copy),
                Op::Decorate | Op::DecorateId | Op::DecorateString => {
                    let [_, decoration @ ..] = self.operands(annotation) else { continue };
                    let repeated = Instruction::new(self.op(annotation), (copy, decoration));
                    self.module.insert(Place::SectionEnd(ir::Section::Annotations), repeated);
                }
                _ => {}
            }
        }
    }
}
