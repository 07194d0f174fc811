//! Pointers in donated code. Whatever memory they led to, they now lead to a `Function` or `Private` variable.

use ir::grammar::Hints;

use super::body::Body;
use crate::steps::declarations::AddGlobalVariable;
use crate::steps::donation::AccessChainClampingInfo;
use crate::steps::donation::instructions::encode;
use crate::steps::prelude::*;

impl Body<'_, '_, '_> {
    /// The counterpart of what one of the donor's pointer types points to.
    pub fn pointee_type(&mut self, ty: Id) -> Option<Id> {
        let Type::Pointer { pointee, .. } = self.donor.ty(ty) else { return None };
        self.donation.data_type(pointee)
    }

    /// A pointer that is yet to be defined, and its type.
    pub fn new_pointer(&mut self, class: StorageClass, pointee: Id) -> Option<(Pointer, Id)> {
        let ty = self.donation.fz.need_pointer_type(class, pointee)?;
        Some((Pointer { id: self.fresh(), class, pointee }, ty))
    }

    fn new_variable(&mut self, pointee: Id) -> Option<Pointer> {
        let (variable, ty) = self.new_pointer(StorageClass::Function, pointee)?;
        // Live code must not branch on what it has not written.
        let initializer = if self.step.is_livesafe { Some(self.donation.zero(pointee)?) } else { None };
        let new = Instruction::value(Op::Variable, ty, variable.id, (variable.class, initializer));
        self.variables.push(encode(&new, Hints::default()));
        Some(variable)
    }

    /// The counterpart of a pointer. One whose origin is left out leads to a scratch variable.
    fn pointer(&mut self, id: Id) -> Option<Pointer> {
        if let Some(&known) = self.pointers.get(&id) {
            return Some(known);
        }
        let pointee = self.pointee_type(self.donor.type_of(id)?)?;
        let pointer = if self.donor.is_global_variable(id) {
            self.private_variable(id, pointee).or_else(|| self.new_variable(pointee))?
        } else {
            let variable = self.scratch.get(&pointee).copied().or_else(|| self.new_variable(pointee))?;
            *self.scratch.entry(pointee).or_insert(variable)
        };
        self.pointers.insert(id, pointer);
        Some(pointer)
    }

    fn private_variable(&mut self, id: Id, pointee: Id) -> Option<Pointer> {
        let donation = &mut *self.donation;
        if donation.keeps_globals && !donation.is_thrifty() && !donation.private_variables.contains_key(&id) {
            let type_id = donation.fz.need_pointer_type(StorageClass::Private, pointee)?;
            let (storage_class, initializer_id) = (StorageClass::Private as u32, donation.zero(pointee)?);
            let variable = donation.fz.declare(|fresh_id| AddGlobalVariable {
                fresh_id,
                type_id,
                storage_class,
                initializer_id,
                value_is_irrelevant: true,
            })?;
            donation.private_variables.insert(id, variable);
        }
        let variable = donation.fz.pointer(*donation.private_variables.get(&id)?);
        variable.filter(|variable| !donation.is_livesafe || donation.fz.is_surely_defined(variable.id))
    }

    pub fn variable(&mut self, inst: Inst) -> Option<()> {
        let pointee = self.pointee_type(self.donor.result_type(inst)?)?;
        let variable = self.new_variable(pointee)?;
        self.pointers.insert(self.donor.result(inst)?, variable);
        Some(())
    }

    pub fn alias(&mut self, copy: Inst) -> Option<()> {
        let source = self.pointer(*self.donor.ids(copy).first()?)?;
        self.pointers.insert(self.donor.result(copy)?, source);
        Some(())
    }

    /// A whole local variable that the call is not given already.
    pub fn pointer_argument(&mut self, argument: Id, given: &[Id]) -> Option<Id> {
        let pointer = self.pointer(argument)?;
        let is_whole = matches!(self.donor.op_of(argument), Op::Variable | Op::FunctionParameter);
        if is_whole && pointer.class == StorageClass::Function && !given.contains(&pointer.id) {
            return Some(pointer.id);
        }
        Some(self.new_variable(pointer.pointee)?.id)
    }

    /// A plain load, store or copy in place of an access of any sort.
    pub fn access(&mut self, inst: Inst, op: Op) -> Option<()> {
        let (donor, (&pointer, others)) = (self.donor, self.donor.ids(inst).split_first()?);
        let pointer = self.pointer(pointer)?;
        let new = match (donor.op(inst), others) {
            _ if op == Op::Load => {
                let result = donor.result(inst).filter(|&result| self.type_of(result) == Some(pointer.pointee))?;
                Instruction::value(op, pointer.pointee, self.local(result), pointer.id)
            }
            (Op::CopyMemory, &[source, ..]) => Instruction::new(op, [pointer.id, self.pointer(source)?.id]),
            (Op::Store, &[value, ..]) | (Op::AtomicStore, &[_, _, value]) => {
                Instruction::new(op, [pointer.id, self.value(value)?])
            }
            _ => return None,
        };
        self.emit(new);
        Some(())
    }

    pub fn access_chain(&mut self, inst: Inst) -> Option<()> {
        let donor = self.donor;
        let (&base, indices) = donor.ids(inst).split_first()?;
        let (pointee, base) = (self.pointee_type(donor.result_type(inst)?)?, self.pointer(base)?);
        let (mut operands, mut ty) = (ir::Words::from_slice(&[base.id.0]), base.pointee);
        for &index in indices {
            let index = self.index(index, ty)?;
            ty = self.donation.fz.indexed_type(ty, index)?;
            operands.push(index.0);
        }
        let (chain, ty) = self.new_pointer(base.class, Some(ty).filter(|&ty| ty == pointee)?)?;
        self.emit(Instruction { op: donor.op(inst), ty, result: chain.id, operands });
        self.pointers.insert(donor.result(inst)?, chain);
        if self.step.is_livesafe {
            let pairs = indices.iter().map(|_| Pair { first: Fresh(self.fresh()), second: Fresh(self.fresh()) });
            let info = AccessChainClampingInfo { access_chain_id: chain.id, compare_and_select_ids: pairs.collect() };
            self.step.access_chain_clamping_info.push(info);
        }
        Some(())
    }

    /// An index into the recipient's `composite`: a constant in range, or a value for which a clamp is ready.
    fn index(&mut self, index: Id, composite: Id) -> Option<Id> {
        let count = self.donation.fz.part_count(composite)?;
        let dynamic = if self.donor.is_global(index) { None } else { self.type_of(index) };
        if let Some(ty) = dynamic {
            if self.step.is_livesafe {
                self.donation.fz.need_bool_type()?;
                self.donation.integer(ty, count - 1)?;
            }
            return self.value(index);
        }
        let value = (self.donor.constant_bits(index).unwrap_or(0) % u64::from(count)) as u32;
        let may_differ = self.donation.is_thrifty() && self.donation.fz.op_of(composite) != Op::TypeStruct;
        let fz = &mut *self.donation.fz;
        let declared = |value| [true, false].into_iter().find_map(|signed| fz.find_int(value, signed));
        let found = declared(value).or_else(|| (0..value).rev().filter(|_| may_differ).find_map(declared));
        found.or_else(|| fz.need_int(value, false))
    }
}
