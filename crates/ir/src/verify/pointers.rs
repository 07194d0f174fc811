//! The rules for logical pointers, which have no address and so cannot be made or kept freely.

use super::{Site, Verdict};
use crate::{Id, Op, Type};
use spirv::{AddressingModel, Capability, StorageClass};

impl Site<'_> {
    /// The storage class and pointee of a pointer operand.
    #[inline]
    pub fn pointer(&self, id: Id) -> Verdict<(StorageClass, Id)> {
        let Type::Pointer { class, pointee } = self.module.ty(self.type_of(id)) else {
            refuse!("{id} must be a pointer")
        };
        Ok((class, pointee))
    }

    #[inline]
    pub fn is_logical_class(&self, class: StorageClass) -> bool {
        matches!(self.verifier.addressing, Some(AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64))
            && class != StorageClass::PhysicalStorageBuffer
    }

    pub fn is_logical_pointer(&self, ty: Id) -> bool {
        matches!(self.module.ty(ty), Type::Pointer { class, .. } if self.is_logical_class(class))
    }

    /// Whether a pointer of this class may be selected, stored, compared and returned.
    fn may_vary(&self, class: StorageClass) -> bool {
        match class {
            StorageClass::StorageBuffer if self.has(Capability::VariablePointersStorageBuffer) => true,
            StorageClass::Workgroup if self.has(Capability::VariablePointers) => true,
            _ => !self.is_logical_class(class) || self.module.relaxations.logical_pointers,
        }
    }

    pub fn require_variable_pointer(&self, class: StorageClass) -> Verdict {
        require!(self.may_vary(class), "it needs variable pointers, which the module lacks for the class {class:?}");
        Ok(())
    }

    pub fn check_pointer_result(&self) -> Verdict {
        if matches!(self.op, Op::Variable | Op::AccessChain) {
            return Ok(());
        }
        let Type::Pointer { class, .. } = self.module.ty(self.ty) else { return Ok(()) };
        match self.op {
            Op::InBoundsAccessChain | Op::FunctionParameter | Op::ImageTexelPointer | Op::CopyObject | Op::Undef => {}
            Op::Select
            | Op::Phi
            | Op::Function
            | Op::FunctionCall
            | Op::PtrAccessChain
            | Op::Load
            | Op::ConstantNull => {
                self.require_variable_pointer(class)?;
            }
            _ => require!(
                self.op.is_from_extension() || !self.is_logical_class(class),
                "it cannot give a logical pointer"
            ),
        }
        Ok(())
    }

    /// The pointer of a load or store.
    #[inline]
    pub fn accessed_pointer(&self, id: Id) -> Verdict<(StorageClass, Id)> {
        let is_undefined = self.module.op_of(id) == Op::Undef;
        let is_logical = self.verifier.addressing == Some(AddressingModel::Logical);
        require!(!(is_undefined && is_logical), "{id} is an OpUndef, which is not a logical pointer");
        self.pointer(id)
    }

    /// Whether an argument may stand for a parameter of another pointer type.
    pub fn is_relaxed_argument(&self, id: Id, parameter: Id) -> bool {
        self.module.relaxations.before_legalization
            && self
                .pointee(self.type_of(id))
                .zip(self.pointee(parameter))
                .is_some_and(|(a, b)| self.match_logically(a, b))
    }

    pub fn check_pointer_argument(&self, argument: Id, class: StorageClass) -> Verdict {
        use StorageClass::*;
        if self.may_vary(class) || class == UniformConstant {
            return Ok(());
        }
        let is_passable =
            matches!(class, Function | Private | Workgroup | AtomicCounter | TileImageEXT | TileAttachmentQCOM);
        require!(is_passable, "{argument} points into the class {class:?}, so it cannot be an argument");
        let is_declaration = matches!(self.module.op_of(argument), Op::Variable | Op::FunctionParameter);
        require!(is_declaration, "the pointer argument {argument} must be a variable or a parameter");
        Ok(())
    }
}
