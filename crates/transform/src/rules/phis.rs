//! What may become a phi or be given to one, and edits to phis.

use ir::{Block, Contains, Function, Id, Inst, Instruction, Op, Use};
use spirv::{Capability, Decoration, StorageClass};

use crate::fuzzer::Fuzzer;
use crate::outcome::{OrRefuse, require};
use crate::{Check, Context, Hazards};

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
                let class = self.pointer_class(ty);
                if class == Some(StorageClass::PhysicalStorageBuffer) || self.has_capability(Capability::Addresses) {
                    hazards.when(self.has_addresses_in_vain(), "a phi may hold a logical pointer");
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

    /// The k-th phi of `to` needs a k-th value for a new edge. Surplus values are ignored.
    pub(crate) fn check_phi_values(&self, from: Block, to: Block, values: &[Id]) -> Check {
        let mut values = values.iter();
        self.phis(to).try_for_each(|phi| {
            let &value = values.next().or_refuse("a phi has no value for the new edge")?;
            require(self.value_type(value) == self.result_type(phi), "a phi's value has the wrong type")?;
            self.require_unrounded(value)?;
            let is_available = self.defining_block(value) == Some(from) || self.is_available_at_end(value, from);
            require(is_available && self.op_of(value) != Op::SampledImage, "a phi's value is not available")
        })
    }

    /// spirv-fuzz changes no terminator in a function where a reachable phi takes a computed value
    /// from an unreachable parent, so replay must not either.
    pub(crate) fn require_no_phi_of_unreachable_value(&self, function: Function) -> Check {
        let takes_computed_value = |at: Use| {
            self.op(at.inst) == Op::Phi
                && self.block_of(at.inst).is_some_and(|block| self.is_reachable(block))
                && self.defining_block(self.paired_value(at)).is_some()
        };
        let is_locked =
            self.unreachable_blocks(function).any(|parent| self.uses(self.label(parent)).any(takes_computed_value));
        require(!is_locked, "a phi of the function takes a value from an unreachable block")
    }

    /// The value that a phi takes on arrival from `parent`.
    pub(crate) fn phi_value_from(&self, phi: Inst, parent: Block) -> Option<Id> {
        self.phi_pairs(phi).iter().find_map(|&[value, label]| (label == self.label(parent)).then_some(value))
    }

    /// Gives the phis of `block` their values for a new edge from `parent`. See [`Context::check_phi_values`].
    pub(crate) fn add_phi_parent(&mut self, block: Block, parent: Id, values: &[Id]) {
        for (phi, &value) in self.phis(block).zip(values).collect::<Vec<_>>() {
            self.module.append_operands(phi, [value, parent]);
        }
    }

    pub(crate) fn remove_phi_parent(&mut self, block: Block, parent: Id) {
        for phi in self.phis(block).collect::<Vec<_>>() {
            edit_phi(self, phi, |pairs| pairs.retain(|&[_, label]| label != parent));
        }
    }

    /// Makes the phis of `block` that name the parent `old` name `new`.
    pub(crate) fn replace_phi_parent(&mut self, block: Block, old: Id, new: Id) {
        let in_block = |at: &Use| self.op(at.inst) == Op::Phi && self.block_of(at.inst) == Some(block);
        self.uses(old).filter(in_block).collect::<Vec<_>>().into_iter().for_each(|at| self.module.set_use(at, new));
    }
}

impl Fuzzer<'_> {
    /// A value for each phi of the block, for an edge that is never taken.
    pub(crate) fn need_phi_placeholders(&mut self, block: Block) -> Option<Vec<Id>> {
        let types: Vec<Id> = self.phis(block).filter_map(|phi| self.result_type(phi)).collect();
        types.into_iter().map(|ty| self.need_placeholder(ty)).collect()
    }
}

/// Refuses a value that a phi cannot stand in for.
pub(crate) fn require_phi_can_carry(cx: &Context, value: Id) -> Check {
    cx.require_unrounded(value)?;
    let is_plain = cx.value_type(value).is_some_and(|ty| cx.is_basic_type(ty) && !cx.is_storage_only(ty));
    require(is_plain && !cx.has_decoration(value, Decoration::NonUniform), "no phi can carry one of the values")
}

/// Gives a phi the pairs that `change` leaves.
pub(crate) fn edit_phi(cx: &mut Context, phi: Inst, change: impl FnOnce(&mut Vec<[Id; 2]>)) {
    let mut pairs = cx.phi_pairs(phi).to_vec();
    change(&mut pairs);
    let Instruction { ty, result, .. } = cx.instruction(phi);
    cx.module.replace(phi, Instruction::value(Op::Phi, ty, result, &pairs));
}
