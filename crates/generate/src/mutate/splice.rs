//! Code of another module, put between a value and its use.
//!
//! Only code that computes from its operands and in its own variables is taken, so it has no duties. It loses its
//! decorations, and the promises of its loops.

use ir::{BlockPlace, Function, Inst, Instruction, Module, Place, Type, Use};
use rustc_hash::FxHashMap;

use super::Mutator;
use super::families::name_of;
use super::pinned::{LOOP_HINTS, may_pass_aliases};
use super::roles::{Role, is_pure, role};
use super::values::num_of_type;
use crate::prelude::*;

/// How many instructions and declarations one splice may copy.
const BUDGET: usize = 400;
const DEEPEST_EXPRESSION: u32 = 5;
const MOST_SCALARS: u64 = 256;
/// `Inline` and `DontInline`.
const FUNCTION_HINTS: u32 = 3;

impl Mutator<'_> {
    pub fn splice_expression(&mut self) -> Option<()> {
        let donor = self.donor;
        let is_fit =
            |inst| is_pure(donor, inst) && donor.result_type(inst).and_then(|ty| num_of_type(donor, ty)).is_some();
        let is_nested = |inst| donor.id_operands(inst).any(|(_, id)| donor.def(id).is_some_and(is_fit));
        let code = donor.all_blocks().flat_map(|block| donor.body(block));
        let root = self.any(code.filter(|&inst| is_fit(inst) && is_nested(inst)))?;
        self.splice(|splice| splice.expression(root, DEEPEST_EXPRESSION))
    }

    pub fn splice_function(&mut self) -> Option<()> {
        let donor = self.donor;
        let is_fit = |&&function: &&Function| {
            donor.parameters(function).next().is_some()
                && donor.entry_block(function).is_some()
                && donor.function_body(function).all(|inst| is_self_contained(donor, inst))
        };
        let &function = self.any(donor.functions().iter().filter(is_fit))?;
        self.splice(|splice| splice.call(function))
    }

    fn splice(&mut self, write: impl FnOnce(&mut Splice) -> Option<Id>) -> Option<()> {
        let is_number = |module: &Module, id| module.type_of(id).and_then(|ty| num_of_type(module, ty)).is_some();
        let (at, old) =
            self.operand(|module, id, role| role == Role::Value && !module.is_global(id) && is_number(module, id))?;
        let (site, num, donor) = (self.site_for(at)?, self.num_of(old)?, self.donor);
        let mut splice =
            Splice { host: self, donor, site, unused: Some(old), copies: FxHashMap::default(), budget: BUDGET };
        let result = write(&mut splice).filter(|_| splice.unused.is_none())?;
        let new = self.convert(site, result, num)?;
        self.module.set_use(at, new);
        Some(())
    }
}

/// Whether it touches nothing outside its function, but for calls and constants.
fn is_self_contained(module: &Module, inst: Inst) -> bool {
    let is_local = match module.op(inst) {
        Op::Variable | Op::Load | Op::Store | Op::AccessChain | Op::InBoundsAccessChain | Op::Phi => true,
        Op::Branch | Op::BranchConditional | Op::Switch | Op::SelectionMerge | Op::LoopMerge => true,
        Op::Return | Op::ReturnValue | Op::Unreachable => true,
        Op::FunctionCall => !may_pass_aliases(module, inst),
        _ => is_pure(module, inst),
    };
    module.is_non_semantic(inst) || is_local && !module.id_operands(inst).any(|(_, id)| module.is_global_variable(id))
}

struct Splice<'a, 'm> {
    host: &'a mut Mutator<'m>,
    donor: &'a Module,
    /// New code goes ahead of this.
    site: Inst,
    /// The value that is being replaced, until the new code has taken it.
    unused: Option<Id>,
    /// The host's ids for the donor's.
    copies: FxHashMap<Id, Id>,
    budget: usize,
}

impl Splice<'_, '_> {
    fn spend(&mut self, count: usize) -> Option<()> {
        self.budget.checked_sub(count).map(|left| self.budget = left)
    }

    /// A value of the host, for one of the donor that has this type.
    fn feed(&mut self, ty: Id) -> Option<Id> {
        let num = num_of_type(self.donor, ty)?;
        let is_float = |num: Num| num.class == Class::Float;
        let is_alike = |host: &Mutator, id| host.num_of(id).is_some_and(|it| is_float(it) == is_float(num));
        match self.unused.take().or_else(|| self.host.live_value(self.site, is_alike)) {
            Some(value) => self.host.convert(self.site, value, num),
            None => self.host.constant_for(Role::Value, num),
        }
    }

    fn expression(&mut self, inst: Inst, depth: u32) -> Option<Id> {
        let donor = self.donor;
        self.spend(1)?;
        self.host.take(name_of(donor, inst)?)?;
        let mut copy = donor.instruction(inst);
        for (index, id) in donor.id_operands(inst) {
            let (def, role) = (donor.def(id)?, role(donor, Use { inst, index }, false));
            let is_fixed = donor.function_of(def).is_none() && !donor.op(def).is_spec_constant();
            let operand = match self.copies.get(&id) {
                _ if is_fixed => self.global(id)?,
                _ if role != Role::Value => self.host.constant_for(role, num_of_type(donor, donor.type_of(id)?)?)?,
                Some(&known) => known,
                None => {
                    let is_inner = depth > 0 && is_pure(donor, def);
                    let value = if is_inner { self.expression(def, depth - 1) } else { self.feed(donor.type_of(id)?) }?;
                    self.copies.insert(id, value);
                    value
                }
            };
            copy.operands[index] = operand.0;
        }
        let (ty, result) = (self.global(copy.ty)?, self.host.fresh());
        self.host.module.insert_before(self.site, Instruction { ty, result, ..copy });
        Some(result)
    }

    /// Gives the function's result, or else what it has left in its last variable.
    fn call(&mut self, function: Function) -> Option<Id> {
        let (donor, site) = (self.donor, self.site);
        let mut operands = vec![self.global(donor.function_id(function))?];
        let mut last_variable = None;
        for ty in donor.parameters(function).filter_map(|parameter| donor.result_type(parameter)) {
            let Type::Pointer { class, pointee } = donor.ty(ty) else {
                operands.push(self.feed(ty)?);
                continue;
            };
            let (value, ty, variable) = (self.feed(pointee)?, self.global(ty)?, self.host.fresh());
            let module = &mut self.host.module;
            let entry = module.entry_block(module.function_of(site)?)?;
            module.insert(Place::BlockFront(entry), Instruction::value(Op::Variable, ty, variable, class));
            module.insert_before(site, Instruction::new(Op::Store, (variable, value)));
            operands.push(variable);
            last_variable = Some((variable, num_of_type(donor, pointee)?));
        }
        let (ty, result) = (self.global(donor.return_type(function))?, self.host.fresh());
        self.host.module.insert_before(site, Instruction::value(Op::FunctionCall, ty, result, &operands));
        if self.host.num_of(result).is_some() {
            return Some(result);
        }
        last_variable.and_then(|(variable, num)| self.host.emit(site, Op::Load, num, variable))
    }

    /// The host's id for a type, a constant, an import or a function.
    fn global(&mut self, id: Id) -> Option<Id> {
        if let Some(&known) = self.copies.get(&id) {
            return Some(known);
        }
        let (donor, def) = (self.donor, self.donor.def(id)?);
        self.spend(1)?;
        let copy = match donor.op(def) {
            Op::ExtInstImport => self.host.glsl(),
            Op::Function => self.function(donor.function(id)?)?,
            Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector => self.host.ty(num_of_type(donor, id)?)?,
            Op::TypePointer if donor.pointer_class(id) != Some(StorageClass::Function) => return None,
            Op::TypeArray | Op::TypeStruct if donor.type_summary(id).scalars > MOST_SCALARS => return None,
            Op::TypeVoid
            | Op::TypeMatrix
            | Op::TypeArray
            | Op::TypeStruct
            | Op::TypePointer
            | Op::TypeFunction
            | Op::ConstantTrue
            | Op::ConstantFalse
            | Op::Constant
            | Op::ConstantComposite
            | Op::ConstantNull => {
                let Instruction { op, ty, operands, .. } = self.translated(def)?;
                self.host.declare_once(op, ty, &operands[..])
            }
            _ => return None,
        };
        self.copies.insert(id, copy);
        Some(copy)
    }

    /// The instruction with the host's ids. Those of its function must have been given.
    fn translated(&mut self, inst: Inst) -> Option<Instruction> {
        let mut copy = self.donor.instruction(inst);
        match (copy.op, &mut copy.operands[..]) {
            (Op::Function, [control, ..]) => *control &= FUNCTION_HINTS,
            (Op::Load, _) => copy.operands.truncate(1),
            (Op::Store, _) => copy.operands.truncate(2),
            (Op::LoopMerge, [_, _, control, ..]) => {
                *control &= LOOP_HINTS;
                copy.operands.truncate(3);
            }
            _ if is_pure(self.donor, inst) => self.host.take(name_of(self.donor, inst)?)?,
            _ => {}
        }
        for (index, id) in self.donor.id_operands(inst) {
            if let Some(operand) = copy.operands.get_mut(index) {
                *operand = self.global(id)?.0;
            }
        }
        if copy.ty != Id::NONE {
            copy.ty = self.global(copy.ty)?;
        }
        copy.result = self.copies.get(&copy.result).copied().unwrap_or_default();
        Some(copy)
    }

    fn function(&mut self, function: Function) -> Option<Id> {
        let donor = self.donor;
        donor.entry_block(function)?;
        self.spend(donor.function_body(function).count())?;
        donor.function_body(function).all(|inst| is_self_contained(donor, inst)).then_some(())?;
        let labels = donor.blocks(function).map(|block| donor.label_inst(block));
        for inst in donor.parameters(function).chain(labels).chain(donor.function_body(function)) {
            self.copies.extend(donor.result(inst).map(|id| (id, self.host.fresh())));
        }

        let result = self.host.fresh();
        let head = Instruction { result, ..self.translated(donor.function_def(function))? };
        let parameters: Option<Vec<_>> = donor.parameters(function).map(|inst| self.translated(inst)).collect();
        let mut blocks = Vec::new();
        for block in donor.blocks(function) {
            let code = donor.body(block).filter(|&inst| !donor.is_non_semantic(inst));
            let code: Option<Vec<_>> = code.map(|inst| self.translated(inst)).collect();
            blocks.push((self.copies[&donor.label(block)], code?));
        }

        let module = &mut self.host.module;
        let copy = module.add_function(head);
        for parameter in parameters? {
            module.insert(Place::ParametersEnd(copy), parameter);
        }
        for (label, code) in blocks {
            let block = module.add_block(BlockPlace::FunctionEnd(copy), label);
            for inst in code {
                // Unreachable code may use a selector ahead of its definition.
                if let (Op::Switch, &[selector, ..]) = (inst.op, &inst.operands[..]) {
                    module.def(Id(selector))?;
                }
                module.append(block, inst);
            }
        }
        Some(result)
    }
}
