//! A module that is being cut, and the stand-ins for what is cut out.

use std::ops::{Deref, DerefMut};

use ir::{Contains, Function, Id, Inst, Instruction, Module, Op, Operands, Place, Type};
use spirv::StorageClass;

/// What may be changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Module,
    /// The same, but for decorations that give guarantees which the interpreter does not need.
    DefinedModule,
    /// The blocks of this function. No id is added.
    Body(Id),
}

impl Scope {
    pub fn functions(self, module: &Module) -> impl Iterator<Item = Function> {
        let functions = module.functions().iter().copied().filter(|&function| !module.has_unknown_edges(function));
        functions.filter(move |&function| !matches!(self, Scope::Body(id) if id != module.function_id(function)))
    }

    /// The instructions in blocks, last first, so that a value comes after those that use it.
    pub fn code_backwards(self, module: &Module) -> impl Iterator<Item = Inst> {
        self.functions(module).flat_map(|function| module.function_body(function)).collect::<Vec<_>>().into_iter().rev()
    }
}

pub(super) struct Editor {
    module: Module,
    scope: Scope,
    /// The functions whose edges have changed.
    rewired: Vec<Function>,
}

impl Deref for Editor {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.module
    }
}

impl DerefMut for Editor {
    fn deref_mut(&mut self) -> &mut Module {
        &mut self.module
    }
}

impl Editor {
    pub fn new(module: Module, scope: Scope) -> Editor {
        Editor { module, scope, rewired: Vec::new() }
    }

    /// Has [`Editor::finish`] repair the function after a change to its edges.
    pub fn note_rewired(&mut self, function: Function) {
        if !self.is_rewired(function) {
            self.rewired.push(function);
        }
    }

    pub fn is_rewired(&self, function: Function) -> bool {
        self.rewired.contains(&function)
    }

    pub fn finish(mut self) -> Module {
        for function in std::mem::take(&mut self.rewired) {
            self.repair(function);
        }
        self.module
    }

    pub fn fresh_id(&mut self) -> Option<Id> {
        let id = Id(self.bound());
        let is_allowed = !matches!(self.scope, Scope::Body(_)) && id.0 < Id::MAX_BOUND;
        is_allowed.then(|| self.raise_bound(id)).map(|()| id)
    }

    /// The type (with `ty` none) or constant that reads so, added if need be.
    pub fn global(&mut self, op: Op, ty: Id, operands: impl Operands + Copy) -> Option<Id> {
        let found = self.find_globals(op, ty, operands).next();
        found.or_else(|| {
            let id = self.fresh_id()?;
            self.append_global(Instruction::value(op, ty, id, operands));
            Some(id)
        })
    }

    /// An integer or float constant with these bits.
    pub fn scalar(&mut self, ty: Id, bits: u64) -> Option<Id> {
        let words = [bits as u32, (bits >> 32) as u32];
        let count = if self.ty(ty).width()? > 32 { 2 } else { 1 };
        self.global(Op::Constant, ty, &words[..count])
    }

    /// The plainest value of a type: its zero or, where no id may be added, any constant.
    pub fn plain_value(&mut self, ty: Id) -> Option<Id> {
        let zero = match self.ty(ty) {
            _ if !has_zero(self, ty) => return None,
            Type::Bool => self.global(Op::ConstantFalse, ty, ()),
            Type::Int { .. } | Type::Float { .. } => self.scalar(ty, 0),
            _ => self.global(Op::ConstantNull, ty, ()),
        };
        zero.or_else(|| constants_of(self, ty).last())
    }

    /// Deletes an instruction with its names and decorations.
    pub fn delete(&mut self, inst: Inst) {
        if let Some(id) = self.result(inst) {
            self.remove_annotations(id);
        }
        self.remove(inst);
    }

    /// Deletes an instruction of a function, if it has no uses or there is a stand-in for its result.
    pub fn erase(&mut self, inst: Inst) -> Option<()> {
        if let Some(id) = self.result(inst).filter(|&id| self.users(id).any(|user| user != inst)) {
            let ty = self.result_type(inst)?;
            let stand_in = self.plain_value(ty).or_else(|| self.local_in_place_of(inst))?;
            self.replace_uses(id, stand_in);
        }
        self.delete(inst);
        Some(())
    }

    /// A new local variable that can stand for a pointer which is only loaded from and stored to.
    fn local_in_place_of(&mut self, pointer: Inst) -> Option<Id> {
        let id = self.result(pointer).filter(|_| self.op(pointer) != Op::Variable)?;
        let Type::Pointer { class, pointee } = self.ty_of(id) else { return None };
        let is_access = |inst, index| matches!(self.op(inst), Op::Load | Op::Store) && index == 0;
        let fits = class == StorageClass::Function || self.uses(id).all(|at| is_access(at.inst, at.index));
        if !fits || !has_zero(self, pointee) || self.type_contains(pointee, Contains::LAYOUT) {
            return None;
        }
        let entry = self.entry_block(self.function_of(pointer)?)?;
        let ty = self.global(Op::TypePointer, Id::NONE, (StorageClass::Function, pointee))?;
        let variable = self.fresh_id()?;
        self.insert(Place::BlockFront(entry), Instruction::value(Op::Variable, ty, variable, StorageClass::Function));
        Some(variable)
    }

    /// Deletes an instruction of a function and, where its result has no stand-in, those that use it.
    pub fn erase_with_users(&mut self, inst: Inst) {
        let mut doomed = vec![inst];
        while let Some(inst) = doomed.pop() {
            // Without its terminator a block cannot even be looked at. With a stray use it is merely invalid.
            let is_erasable = self.exists(inst) && !ends_block(self, inst);
            if is_erasable && self.erase(inst).is_none() {
                doomed.extend(self.result(inst).into_iter().flat_map(|id| self.users(id)));
                self.delete(inst);
            }
        }
    }
}

/// An unknown instruction may be a terminator too.
pub(super) fn ends_block(module: &Module, inst: Inst) -> bool {
    module.block_of(inst).is_some_and(|block| module.last_inst(block) == Some(inst))
}

pub(super) fn has_zero(module: &Module, ty: Id) -> bool {
    !module.type_contains(ty, Contains::NON_DATA | Contains::OPAQUE | Contains::POINTER | Contains::RUNTIME_ARRAY)
}

/// The constants of a type, other than specialisation constants, newest first.
pub(super) fn constants_of(module: &Module, ty: Id) -> impl Iterator<Item = Id> {
    let constants = module.with_result_type(ty).filter(|&inst| module.op(inst).is_constant());
    constants.filter(|&inst| !module.op(inst).is_spec_constant()).filter_map(|inst| module.result(inst))
}
