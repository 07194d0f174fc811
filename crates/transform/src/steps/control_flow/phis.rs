//! What may become a phi, and what happens to the decorations of a value that is copied or joined.

use crate::steps::prelude::*;

impl Context {
    /// The rules for the type of a new phi.
    pub(crate) fn check_phi_type(&self, ty: Id, hazards: &mut Hazards) -> Check {
        self.require_full_support(ty)?;
        if !self.type_contains(ty, Contains::OPAQUE | Contains::POINTER) {
            return Ok(());
        }
        match self.op_of(ty) {
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
                require(self.has_capability(Capability::BindlessTextureNV), "a phi cannot hold an image or sampler")?;
            }
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                let class = self.def(ty).and_then(|def| StorageClass::from_u32(self.operands(def)[0]));
                if class == Some(StorageClass::PhysicalStorageBuffer) || self.has_capability(Capability::Addresses) {
                    return Ok(());
                }
                let may_vary = match class {
                    Some(StorageClass::StorageBuffer) => self.has_capability(Capability::VariablePointersStorageBuffer),
                    Some(StorageClass::Workgroup) => self.has_capability(Capability::VariablePointers),
                    _ => false,
                };
                require(may_vary, "a phi cannot hold a pointer of that storage class")?;
                hazards.note("it makes a variable pointer, whose uses are restricted");
            }
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {}
            _ => hazards.note("a phi would hold an opaque object or a pointer"),
        }
        Ok(())
    }

    /// Refuses an id whose decorations would be invalid on a phi.
    pub(super) fn require_decorations_suit_phi(&self, id: Id) -> Check {
        let tied_to_opcode = [Decoration::NoSignedWrap, Decoration::NoUnsignedWrap, Decoration::FPRoundingMode];
        require(
            !tied_to_opcode.into_iter().any(|kind| self.has_decoration(id, kind)),
            "a phi would get a decoration that only suits another opcode",
        )
    }

    /// Whether the instruction that defines `id` may do more without its decorations than with them.
    pub(super) fn needs_its_decorations(&self, id: Id) -> bool {
        use Decoration::{NoSignedWrap, NoUnsignedWrap, RelaxedPrecision, Uniform, UniformId};
        let only_permits =
            |kind| matches!(kind, RelaxedPrecision | NoSignedWrap | NoUnsignedWrap | Uniform | UniformId);
        self.is_decorated(id) && self.decorations(id).any(|decorated| !decorated.kind().is_some_and(only_permits))
    }

    /// Gives `copy` the decorations of `id`, but not its names.
    pub(crate) fn repeat_decorations(&mut self, id: Id, copy: Id) {
        let mut annotations: Vec<Inst> = self.annotations(id).map(|target| target.inst).collect();
        annotations.sort_unstable();
        for annotation in annotations {
            match self.op(annotation) {
                Op::GroupDecorate => self.module.append_operands(annotation, copy),
                Op::Decorate | Op::DecorateId | Op::DecorateString => {
                    let mut repeated = self.instruction(annotation);
                    repeated.operands[0] = copy.0;
                    self.module.insert(Place::SectionEnd(ir::Section::Annotations), repeated);
                }
                _ => {}
            }
        }
    }

    /// The value that a phi takes on arrival from `parent`.
    pub(crate) fn phi_value_from(&self, phi: Inst, parent: Block) -> Option<Id> {
        self.phi_pairs(phi).iter().find(|pair| pair[1] == self.label(parent)).map(|pair| pair[0])
    }

    /// Makes the phis of `block` that name the parent `old` name `new`.
    pub(crate) fn replace_phi_parent(&mut self, block: Block, old: Id, new: Id) {
        let in_block = |at: &Use| self.op(at.inst) == Op::Phi && self.block_of(at.inst) == Some(block);
        self.uses(old).filter(in_block).collect::<Vec<_>>().into_iter().for_each(|at| self.module.set_use(at, new));
    }
}
