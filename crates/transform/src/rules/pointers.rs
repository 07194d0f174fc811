//! What a pointer leads to, and when a new access through it is safe.

use ir::{Contains, EntryPoint, Id, Inst, Op, Type};
use spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};

use super::effects::is_chain;
use crate::outcome::{OrRefuse, require};
use crate::{Check, Context, Hazards};

/// Longer chains of copies and access chains count as leading nowhere known.
const MAX_DERIVATIONS: usize = 64;

/// A value whose type is an `OpTypePointer`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pointer {
    pub id: Id,
    pub class: StorageClass,
    pub pointee: Id,
}

impl Pointer {
    /// Whether only one invocation can reach the memory.
    pub fn is_invocation_private(self) -> bool {
        matches!(self.class, StorageClass::Function | StorageClass::Private)
    }

    /// For a use by anything but an atomic. `spirv-val` lets a copy or an access chain through, but drivers do not.
    pub fn check_plain_use(self, hazards: &mut Hazards) {
        hazards.when(self.class == StorageClass::Image, "a texel pointer allows only atomic access");
    }
}

impl Context {
    /// Null and undefined pointers do not count.
    #[inline]
    pub(crate) fn pointer(&self, id: Id) -> Option<Pointer> {
        let Type::Pointer { class, pointee } = self.decode_type(self.type_of(id)?) else { return None };
        (!matches!(self.op_of(id), Op::ConstantNull | Op::Undef | Op::Function)).then_some(Pointer {
            id,
            class,
            pointee,
        })
    }

    /// A pointer that a new instruction before `site` may mention.
    pub(crate) fn usable_pointer(&self, id: Id, site: Inst, hazards: &mut Hazards) -> Check<Pointer> {
        let pointer = self.pointer(id).or_refuse("the id is not a usable pointer")?;
        require(self.is_available_before(id, site), "the pointer is not available")?;
        self.check_static_use(id, self.function_around(site)?, hazards)?;
        Ok(pointer)
    }

    /// The definition of `pointer`, then of each pointer that it was copied or derived from.
    pub(crate) fn derivation(&self, pointer: Id) -> impl Iterator<Item = Inst> + Clone {
        let base = |&inst: &Inst| match self.op(inst) {
            Op::CopyObject => self.def(self.copied_value(inst)),
            Op::AccessChain | Op::InBoundsAccessChain => self.def(self.chain_base(inst)),
            _ => None,
        };
        std::iter::successors(self.def(pointer), base).take(MAX_DERIVATIONS)
    }

    /// The variable or parameter that a pointer leads into, if that is evident.
    pub(crate) fn root_of(&self, pointer: Id) -> Option<Id> {
        let root = self.derivation(pointer).last()?;
        self.result(root).filter(|_| matches!(self.op(root), Op::Variable | Op::FunctionParameter))
    }

    /// The same, if it is a variable.
    pub(crate) fn variable_of(&self, pointer: Id) -> Option<Id> {
        self.root_of(pointer).filter(|&root| self.op_of(root) == Op::Variable)
    }

    /// Whether the decoration is on the pointer's root, on a member on the way to its pointee, or
    /// on a member of a struct that it points to.
    pub(crate) fn memory_is_decorated(&self, pointer: Id, kind: Decoration) -> bool {
        let on_member = |ty: Id, member: Option<u64>| {
            self.op_of(ty) == Op::TypeStruct
                && self
                    .decorations(ty)
                    .any(|found| found.is(kind) && (member.is_none() || found.member.map(u64::from) == member))
        };
        let on_the_way = |chain: Inst| {
            let Some(mut ty) = self.pointer(self.chain_base(chain)).map(|base| base.pointee) else { return false };
            self.chain_indices(chain).iter().any(|&index| {
                let is_decorated = on_member(ty, self.constant_bits(index));
                ty = self.indexed_type(ty, index).unwrap_or_default();
                is_decorated
            })
        };
        self.pointer(pointer).is_some_and(|pointer| on_member(pointer.pointee, None))
            || self.derivation(pointer).any(|inst| {
                self.result(inst).is_some_and(|id| self.has_decoration(id, kind))
                    || is_chain(self.op(inst)) && on_the_way(inst)
            })
    }

    /// Whether adding or dropping an access changes the result.
    pub(crate) fn is_volatile(&self, pointer: Pointer) -> bool {
        // An unknown decoration may say so too.
        let may_be = |id| self.decorations(id).any(|found| !found.is_known());
        let is_on_the_way = |inst| {
            self.result(inst)
                .and_then(|id| self.pointer(id))
                .is_some_and(|base| may_be(base.id) || may_be(base.pointee))
        };
        self.type_contains(pointer.pointee, Contains::VOLATILE)
            || self.memory_is_decorated(pointer.id, Decoration::Volatile)
            || self.off_limits.is_some() && self.derivation(pointer.id).any(is_on_the_way)
    }

    /// Whether nothing can change the memory while the shader runs.
    pub(crate) fn is_constant_memory(&self, pointer: Pointer) -> bool {
        let root = || self.root_of(pointer.id);
        match pointer.class {
            StorageClass::PushConstant | StorageClass::UniformConstant => true,
            StorageClass::Uniform => root().is_some_and(|root| !self.is_buffer_block(root)),
            // Demotion changes `HelperInvocation`, and calling a ray-tracing shader some other built-ins.
            StorageClass::Input => root().is_some_and(|root| match self.decoration(root, Decoration::BuiltIn) {
                Some(&[built_in]) => {
                    built_in != BuiltIn::HelperInvocation as u32
                        && !self.has_capability(spirv::Capability::RayTracingKHR)
                }
                _ => true,
            }),
            _ => false,
        }
    }

    /// Whether an address or another variable may lead to the memory of a buffer variable.
    pub(crate) fn may_have_other_name(&self, buffer: Id) -> bool {
        let place = |id| [Decoration::DescriptorSet, Decoration::Binding].map(|kind| self.decoration(id, kind));
        let mut others = self.globals().filter_map(|inst| self.result(inst)).filter(|&id| id != buffer);
        self.has_capability(spirv::Capability::PhysicalStorageBufferAddresses)
            || others.any(|id| self.is_global_variable(id) && place(id) == place(buffer))
    }

    /// Whether a `Uniform` variable is a storage buffer, or an array of them.
    pub(crate) fn is_buffer_block(&self, variable: Id) -> bool {
        self.pointer(variable).is_some_and(|Pointer { pointee, .. }| {
            self.has_decoration(self.element_type(pointee).unwrap_or(pointee), Decoration::BufferBlock)
        })
    }

    /// Whether a variable is an array of descriptors, which need not all be bound.
    pub(crate) fn is_descriptor_array(&self, pointer: Pointer) -> bool {
        matches!(pointer.class, StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer)
            && matches!(self.ty(pointer.pointee), Type::Array { .. } | Type::RuntimeArray { .. })
            && self.type_contains(pointer.pointee, Contains::BLOCK | Contains::OPAQUE)
    }

    /// Whether the memory is known to exist at `site`. Being available is not enough: the shader may
    /// form a pointer and use it only under a guard.
    pub(crate) fn is_dereferenceable(&self, pointer: Id, site: Inst) -> bool {
        for inst in self.derivation(pointer) {
            let Some(pointer) = self.result(inst).and_then(|id| self.pointer(id)) else { return false };
            let is_evident = match self.op(inst) {
                Op::Variable => return !self.is_descriptor_array(pointer),
                Op::FunctionParameter if pointer.is_invocation_private() => return true,
                Op::CopyObject => true,
                Op::AccessChain | Op::InBoundsAccessChain => self.indices_are_in_range(inst),
                _ => false,
            };
            if !is_evident {
                let accesses_it = |at: ir::Use| at.index == 0 && matches!(self.op(at.inst), Op::Load | Op::Store);
                let comes_first = self.dominates_site(site);
                return pointer.is_invocation_private()
                    && self.uses(pointer.id).any(|at| accesses_it(at) && at.inst != site && comes_first(at.inst));
            }
        }
        false
    }

    /// Whether each index of an access chain is a constant in range, or is clamped to the range.
    pub(crate) fn indices_are_in_range(&self, chain: Inst) -> bool {
        let Some(base) = self.pointer(self.chain_base(chain)) else { return false };
        let end = self.chain_indices(chain).iter().try_fold(base.pointee, |ty, &index| {
            let is_in_range = self.op_of(ty) == Op::TypeStruct || self.is_below(index, self.part_count(ty)?);
            self.indexed_type(ty, index).filter(|_| is_in_range)
        });
        end.is_some()
    }

    /// Whether `index` is a constant below `limit`, or `i <= max ? i : max` for such a `max`.
    pub(crate) fn is_below(&self, index: Id, limit: u32) -> bool {
        let is_small = |id| self.reliable_bits(id).is_some_and(|value| value < limit.into());
        let is_clamp = |select| {
            let &[condition, raw, max] = self.ids(select) else { return false };
            let compares =
                self.def_if(condition, Op::ULessThanEqual).is_some_and(|compare| self.ids(compare) == [raw, max]);
            compares && is_small(max) && !self.is_irrelevant(raw) && self.is_surely_defined(raw)
        };
        is_small(index) || self.def_if(index, Op::Select).is_some_and(is_clamp)
    }

    /// The rules for any new load, store or copy through `pointer` that has no memory operands.
    pub(crate) fn check_plain_access(&self, pointer: Pointer, site: Inst, hazards: &mut Hazards) -> Check {
        require(pointer.class != StorageClass::PhysicalStorageBuffer, "a physical pointer needs an alignment")?;
        require(
            !self.type_contains(pointer.pointee, Contains::RUNTIME_ARRAY | Contains::NON_DATA),
            "the pointee has no size",
        )?;
        let is_aggregate = matches!(self.op_of(pointer.pointee), Op::TypeStruct | Op::TypeArray);
        require(
            !is_aggregate || !self.is_storage_only(pointer.pointee),
            "the pointee has parts that are enabled for storage only",
        )?;
        pointer.check_plain_use(hazards);
        self.check_new_access(pointer, site, hazards);
        Ok(())
    }

    /// The rules for any new access through `pointer`, atomic or not.
    pub(crate) fn check_new_access(&self, pointer: Pointer, site: Inst, hazards: &mut Hazards) {
        if self.inst_may_run(site) {
            hazards.when(!self.is_dereferenceable(pointer.id, site), "the pointer may be out of bounds");
            hazards.when(self.is_volatile(pointer), "it adds an access to volatile memory");
        }
    }

    /// The further rules for a new read through `pointer`, atomic or not.
    pub(crate) fn check_new_read(&self, pointer: Pointer, site: Inst, hazards: &mut Hazards) {
        // Any entry point that lists the variable may yet come to call the function.
        let lists_it = |entry: &EntryPoint| {
            let variable = self.root_of(pointer.id).filter(|&root| self.is_global_variable(root));
            variable.is_none_or(|variable| entry.interface.contains(&variable))
        };
        let in_stage = |models: &[ExecutionModel]| {
            self.entry_points()
                .any(|entry| entry.model.is_some_and(|model| models.contains(&model)) && lists_it(&entry))
        };
        let is_output = pointer.class == StorageClass::Output;
        let is_unreadable = is_output && in_stage(&[ExecutionModel::MeshEXT])
            || pointer.class != StorageClass::UniformConstant
                && self.memory_is_decorated(pointer.id, Decoration::NonReadable);
        hazards.when(is_unreadable, "the memory may not be read");
        if self.inst_may_run(site) && !pointer.is_invocation_private() && !self.is_constant_memory(pointer) {
            let is_own_output = is_output
                && !in_stage(&[ExecutionModel::TessellationControl, ExecutionModel::MeshNV, ExecutionModel::TaskNV]);
            hazards.when(
                !is_own_output && pointer.class != StorageClass::Input,
                "the read may race with another invocation's write",
            );
        }
    }
}
