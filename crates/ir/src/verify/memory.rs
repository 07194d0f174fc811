//! Variables, loads, stores, copies and access chains.

use super::composites::MAX_INDICES;
use super::shape::{BOOL, INT, UNSIGNED};
use super::{Site, Verdict};
use crate::{Contains, Id, Op, Type, Version};
use spirv::{AddressingModel, Capability, Decoration, MemoryAccess, StorageClass};

impl Site<'_> {
    pub fn check_memory(&self) -> Verdict {
        match self.op {
            Op::Load => {
                let ([pointer], access) = self.operands_and_rest()?;
                let (class, pointee) = self.accessed_pointer(pointer)?;
                self.result_is(pointee)?;
                let is_unsized = self.module.type_contains(pointee, Contains::RUNTIME_ARRAY | Contains::NON_DATA);
                require!(!is_unsized, "it cannot load void or a runtime array");
                self.check_access(access, &[class], MemoryAccess::MAKE_POINTER_AVAILABLE, pointee).map(drop)
            }
            Op::Store => {
                let ([pointer, value], access) = self.operands_and_rest()?;
                let (class, pointee) = self.accessed_pointer(pointer)?;
                let is_read_only =
                    matches!(class, StorageClass::UniformConstant | StorageClass::Input | StorageClass::PushConstant);
                require!(!is_read_only, "the storage class {class:?} is read-only");
                let is_relaxed = self.module.relaxations.struct_stores && self.module.op_of(pointee) == Op::TypeStruct;
                if !(is_relaxed && self.match_logically(self.type_of(value), pointee)) {
                    self.value_is(value, pointee)?;
                }
                require!(self.module.op_of(pointee) != Op::TypeVoid, "it cannot store void");
                self.check_access(access, &[class], MemoryAccess::MAKE_POINTER_VISIBLE, pointee).map(drop)
            }
            Op::AccessChain | Op::InBoundsAccessChain => {
                let ([base], indices) = self.operands_and_rest()?;
                self.check_access_chain(base, indices)
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let ([base, element], indices) = self.operands_and_rest()?;
                self.value(element, INT.scalar())?;
                self.check_access_chain(base, indices)
            }
            Op::Variable => self.check_variable(),
            Op::CopyMemory => self.check_copy(),
            Op::ImageTexelPointer => self.check_texel_pointer(),
            Op::ArrayLength => {
                let [structure, Id(member)] = self.operands()?;
                let width = self.result(UNSIGNED.scalar())?.width;
                require!(width == 32 || width == 64, "the result must have 32 or 64 bits");
                let Type::Struct { members: [others @ .., last] } = self.module.ty(self.pointer(structure)?.1) else {
                    refuse!("{structure} must point to a struct")
                };
                let is_last_array = member as usize == others.len() && self.module.op_of(*last) == Op::TypeRuntimeArray;
                require!(is_last_array, "the member must be the last, and a runtime array");
                Ok(())
            }
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                self.result(if self.op == Op::PtrDiff { INT.scalar() } else { BOOL.scalar() })?;
                let [left, right] = self.operands()?;
                let (class, _) = self.pointer(left)?;
                require!(class != StorageClass::PhysicalStorageBuffer, "it cannot compare physical buffer pointers");
                self.require_variable_pointer(class)?;
                self.value_is(right, self.type_of(left))
            }
            _ => Ok(()),
        }
    }

    fn check_variable(&self) -> Verdict {
        use StorageClass::*;
        let module = self.module;
        let Type::Pointer { class, pointee } = module.ty(self.ty) else {
            require!(module.op_of(self.ty) == Op::TypePointer, "the result must be a pointer");
            return Ok(());
        };
        let ([Id(stated_class)], rest) = self.operands_and_rest()?;
        require!(class as u32 == stated_class, "the result type has the storage class {class:?}");
        require!(!matches!(class, Generic | PhysicalStorageBuffer), "no variable has the storage class {class:?}");
        let is_local = module.block_of(self.inst).is_some();
        require!(
            is_local == (class == Function),
            "the storage class Function is for the variables of functions, and only those"
        );
        if let Some(&initialiser) = rest.first() {
            let is_fixed = module.op_of(initialiser).is_constant() || module.is_global_variable(initialiser);
            require!(is_fixed, "{initialiser} must be a constant or a global variable");
            require!(
                !matches!(class, Input | PushConstant | TaskPayloadWorkgroupEXT),
                "the class {class:?} takes no initialiser"
            );
            self.value_is(initialiser, pointee)?;
        }
        let contains = module.type_summary(pointee).contains;

        if contains.contains(Contains::BOOL) && matches!(class, Input | Output | Uniform | StorageBuffer | PushConstant)
        {
            let is_built_in = contains.contains(Contains::BUILT_IN)
                || module.result(self.inst).is_some_and(|id| module.has_decoration(id, Decoration::BuiltIn));
            require!(is_built_in, "the storage class {class:?} cannot hold a Boolean");
        }
        let limits_pointers = !module.relaxations.logical_pointers;
        if let Type::Pointer { class: held, .. } = module.ty(pointee)
            && limits_pointers
            && self.is_logical_class(held)
        {
            self.require_variable_pointer(held)?;
            require!(
                matches!(class, Function | Private),
                "only Function and Private variables can hold a logical pointer"
            );
        }
        if limits_pointers
            && contains.contains(Contains::POINTER)
            && self.verifier.addressing == Some(AddressingModel::Logical)
        {
            let may_hold = matches!(class, Function | Private) && self.has(Capability::VariablePointersStorageBuffer);
            require!(may_hold, "only Function and Private variables can hold pointers, and only variable pointers");
        }
        let may_be_narrow = !matches!(class, Function | Private)
            && (class != Workgroup || self.has(Capability::WorkgroupMemoryExplicitLayoutKHR));
        require!(
            may_be_narrow || !self.is_storage_only(pointee),
            "the capabilities allow no 8- or 16-bit type in {class:?}"
        );
        Ok(())
    }

    fn check_access_chain(&self, base: Id, indices: &[Id]) -> Verdict {
        let module = self.module;
        let Type::Pointer { class, pointee } = module.ty(self.ty) else { refuse!("the result must be a pointer") };
        let (base_class, mut ty) = self.pointer(base)?;
        require!(class == base_class, "the result must have the storage class of the base, {base_class:?}");
        limit!(indices.len() <= MAX_INDICES, "it has more than {MAX_INDICES} indices");
        for &index in indices {
            self.value(index, INT.scalar())?;
            let part = module.indexed_type(ty, index).or_else(|| self.foreign_element(ty));
            let Some(part) = part else { refuse!("the index {index} selects no part of the type {ty}") };
            let is_negative = self.is_logical_class(class) && self.integer(index).is_some_and(|value| value < 0);
            require!(!is_negative, "the index {index} is negative");
            ty = part;
        }
        require!(pointee == ty, "the result must point to {ty}");
        Ok(())
    }

    fn check_copy(&self) -> Verdict {
        let ([target, source], first) = self.operands_and_rest()?;
        let ((target, pointee), (source, source_pointee)) = (self.pointer(target)?, self.pointer(source)?);
        require!(pointee == source_pointee, "the target and the source must point to the same type");
        require!(self.module.op_of(pointee) != Op::TypeVoid, "it cannot copy void");
        require!(!self.is_storage_only(pointee), "the module may only load and store its 8- or 16-bit types");
        let second = self.check_access(first, &[], MemoryAccess::NONE, pointee)?;
        if second.is_empty() {
            return self.check_access(first, &[target, source], MemoryAccess::NONE, pointee).map(drop);
        }
        require!(self.module.version() >= Version::V1_4, "a second memory operand needs SPIR-V 1.4");
        self.check_access(first, &[target], MemoryAccess::MAKE_POINTER_VISIBLE, pointee)?;
        self.check_access(second, &[source], MemoryAccess::MAKE_POINTER_AVAILABLE, pointee).map(drop)
    }

    /// Checks the memory operand that `words` may start with, and gives what follows its parameters.
    #[inline]
    fn check_access<'w>(
        &self,
        words: &'w [Id],
        classes: &[StorageClass],
        forbidden: MemoryAccess,
        data: Id,
    ) -> Verdict<&'w [Id]> {
        use StorageClass::*;
        let is_aggregate = || matches!(self.module.op_of(data), Op::TypeArray | Op::TypeStruct);
        require!(
            !(self.is_storage_only(data) && is_aggregate()),
            "the module cannot move aggregates of 8- or 16-bit types"
        );
        let (mask, parameters) = words.split_first().map_or((0, words), |(&Id(mask), rest)| (mask, rest));
        let access = MemoryAccess::from_bits_retain(mask);
        if access.contains(MemoryAccess::ALIGNED) {
            let is_aligned = parameters.first().is_some_and(|&Id(alignment)| alignment.is_power_of_two());
            require!(is_aligned, "the alignment must be a power of two");
        } else {
            require!(!classes.contains(&PhysicalStorageBuffer), "an access to a physical buffer must be Aligned");
        }
        if access.is_empty() {
            return Ok(parameters);
        }
        let scoped = MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
        require!(!access.intersects(forbidden), "only a write can make a pointer available, and only a read visible");
        if access.contains(MemoryAccess::NON_PRIVATE_POINTER) {
            let is_private = classes
                .iter()
                .any(|class| matches!(class, Function | Private | Input | Output | PushConstant | UniformConstant));
            require!(!is_private, "NonPrivatePointer is for memory that invocations share");
        } else {
            require!(!access.intersects(scoped), "making a pointer available or visible needs NonPrivatePointer");
        }
        let aliasing = MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK;
        let count = (access & (scoped | aliasing | MemoryAccess::ALIGNED)).bits().count_ones();
        Ok(parameters.get(count as usize..).unwrap_or_default())
    }
}
