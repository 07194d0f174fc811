//! The rules that new loads, stores and copies share. The tests are with the kinds that use them.

use smallvec::{SmallVec, smallvec};
use spirv::{FunctionControl, MemorySemantics, Scope};

use crate::rules::cooperative::PARTS_MATRIX;
use crate::steps::prelude::*;

/// The search for a write gives up after this many pointers.
const MAX_SEARCHED_POINTERS: usize = 64;

/// The scope and the memory semantics of an atomic access, as constants. A plain access has none.
pub(super) type Atomic = Option<[Id; 2]>;

/// The only semantics that a message may give for an atomic access to this class.
fn semantics_of(class: StorageClass) -> MemorySemantics {
    match class {
        StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => MemorySemantics::UNIFORM_MEMORY,
        StorageClass::Workgroup => MemorySemantics::WORKGROUP_MEMORY,
        StorageClass::CrossWorkgroup => MemorySemantics::CROSS_WORKGROUP_MEMORY,
        StorageClass::AtomicCounter => MemorySemantics::ATOMIC_COUNTER_MEMORY,
        StorageClass::Image => MemorySemantics::IMAGE_MEMORY,
        _ => MemorySemantics::empty(),
    }
}

impl Context {
    /// The rules for a new load or store of the whole pointee.
    pub(super) fn check_access(&self, pointer: Pointer, site: Inst, atomic: Atomic, hazards: &mut Hazards) -> Check {
        match atomic {
            Some(operands) => {
                let values = [Scope::Invocation as u32, semantics_of(pointer.class).bits()];
                let has_value = |(id, value): (Id, u32)| {
                    matches!(self.ty_of(id), Type::Int { width: 32, .. }) && self.constant_words(id) == Some(&[value])
                };
                require(operands.into_iter().zip(values).all(has_value), "the scope or the semantics is wrong")?;
                self.check_atomic_access(pointer, site, hazards)?;
            }
            None => self.check_plain_access(pointer, site, hazards)?,
        }
        if self.type_contains(pointer.pointee, Contains::OPAQUE) {
            let element = self.element_type(pointer.pointee).unwrap_or(pointer.pointee);
            let is_pinned =
                matches!(self.op_of(element), Op::TypeRayQueryKHR | Op::TypeHitObjectNV | Op::TypeHitObjectEXT);
            require(!is_pinned, "a ray query or hit object cannot be loaded or stored")?;
        }
        let is_matrix = self.type_contains(pointer.pointee, Contains::COOPERATIVE_MATRIX);
        hazards.when(is_matrix && self.inst_may_run(site), PARTS_MATRIX);
        hazards.when(self.is_descriptor_array(pointer), "it accesses a whole array of descriptors");
        hazards.when(
            self.type_contains(pointer.pointee, Contains::BUILT_IN),
            "it uses every built-in of a block, which the shader may not have done",
        );
        Ok(())
    }

    fn check_atomic_access(&self, pointer: Pointer, site: Inst, hazards: &mut Hazards) -> Check {
        use StorageClass::*;
        let allows_atomics = match pointer.class {
            Function => !self.has_capability(Capability::Shader),
            Uniform | StorageBuffer | PhysicalStorageBuffer | Image | AtomicCounter => true,
            Workgroup | CrossWorkgroup | Generic | TaskPayloadWorkgroupEXT => true,
            _ => false,
        };
        require(allows_atomics, "the storage class allows no atomic access")?;
        let ty = self.ty(pointer.pointee);
        let width = ty.width().or_refuse("only an integer or a float can be accessed atomically")?;
        let is_int = matches!(ty, Type::Int { .. });
        require(!is_int || width != 64 || self.has_capability(Capability::Int64Atomics), "it needs Int64Atomics")?;
        self.require_full_support(pointer.pointee)?;

        if self.env.is_vulkan() {
            hazards.when(
                !semantics_of(pointer.class).is_empty(),
                "Vulkan allows no storage-class semantics without an ordering",
            );
            hazards.when(!is_int || width != 32, "an atomic access of that type needs a device feature");
            hazards.when(
                pointer.class == Uniform && !self.is_written_already(pointer, site),
                "an atomic access to a buffer that is not written may need a device feature",
            );
        }
        self.check_new_access(pointer, site, hazards);
        Ok(())
    }

    /// All the rules for a new read of the pointee.
    pub(super) fn check_read(&self, pointer: Pointer, site: Inst, atomic: Atomic, hazards: &mut Hazards) -> Check {
        self.check_access(pointer, site, atomic, hazards)?;
        self.check_new_read(pointer, site, hazards);
        if !self.is_local(pointer) {
            self.check_purity(site, FunctionControl::CONST, hazards);
        }
        Ok(())
    }

    /// The two pointers of a copy that has no memory operands.
    pub(super) fn copy_ends(&self, target: Id, source: Id) -> Check<(Pointer, Pointer)> {
        let (target, source) =
            self.pointer(target).zip(self.pointer(source)).or_refuse("an operand is not a usable pointer")?;
        require(target.pointee == source.pointee, "the two pointees differ in type")?;
        require(
            ![target.class, source.class].contains(&StorageClass::PhysicalStorageBuffer),
            "a physical pointer needs an alignment",
        )?;
        require(!self.type_contains(target.pointee, Contains::RUNTIME_ARRAY), "the pointee has no size")?;
        self.require_full_support(target.pointee)?;
        Ok((target, source))
    }

    /// Whether the pointer leads into a variable of its own function.
    pub(super) fn is_local(&self, pointer: Pointer) -> bool {
        pointer.class == StorageClass::Function && self.variable_of(pointer.id).is_some()
    }

    /// Whether each entry point that reaches `site` has a write, dead or not, to the same variable.
    /// In a block of built-ins, it must be to the same built-in.
    pub(super) fn is_written_already(&self, pointer: Pointer, site: Inst) -> bool {
        let bases = self.derivation(pointer.id).filter_map(|inst| self.pointer(self.result(inst)?));
        let widest = bases.filter(|base| !self.type_contains(base.pointee, Contains::BUILT_IN)).last();
        let (Some(widest), Some(function)) = (widest, self.function_of(site)) else { return false };

        let mut writers: SmallVec<[Function; 4]> = SmallVec::new();
        let mut pending: SmallVec<[Id; 8]> = smallvec![widest.id];
        for _ in 0..MAX_SEARCHED_POINTERS {
            let Some(id) = pending.pop() else { break };
            for Use { inst, .. } in self.uses(id).filter(|at| at.index == 0) {
                match self.op(inst) {
                    Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => pending.extend(self.result(inst)),
                    op if is_plain_writer(op) => match self.function_of(inst) {
                        Some(writer) if writer == function => return true,
                        writer => writers.extend(writer),
                    },
                    _ => {}
                }
            }
        }
        // If nothing calls the function yet, there is no telling which entry point will.
        let mut entries = self.entry_points_reaching(function).peekable();
        entries.peek().is_some()
            && entries.all(|entry| writers.iter().any(|&writer| self.is_reached_from(writer, entry.inst)))
    }
}

/// Whether a plain read of `id` before `site` is sound.
pub(super) fn is_readable(cx: &Context, id: Id, site: Inst) -> bool {
    cx.pointer(id).is_some()
        && is_sound(|hazards| cx.check_read(cx.usable_pointer(id, site, hazards)?, site, None, hazards))
}

/// Whether the instruction writes through its first operand.
pub(super) fn is_plain_writer(op: Op) -> bool {
    matches!(op, Op::Store | Op::CopyMemory | Op::CopyMemorySized)
        || op.class() == ir::grammar::Class::Atomic && op != Op::AtomicLoad
}

impl Fuzzer<'_> {
    /// Makes an access atomic with the given chance, where that is sound.
    pub(super) fn choose_atomic(&mut self, pointer: Pointer, site: Inst, chance: Chance) -> Atomic {
        if !self.roll(chance) || !is_sound(|hazards| self.check_atomic_access(pointer, site, hazards)) {
            return None;
        }
        let is_signed = self.coin();
        let scope = self.need_int(Scope::Invocation as u32, is_signed)?;
        Some([scope, self.need_int(semantics_of(pointer.class).bits(), is_signed)?])
    }
}
