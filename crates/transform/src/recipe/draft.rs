//! What a recipe is to add to the module, written with the message's fresh ids.

use std::borrow::Cow;

use ir::build::{Emit, Function, Label, Pointer, Shape, Ty, Value};
use ir::{Id, Inst, Instruction, Op, Operands};
use spirv::{FunctionControl, StorageClass};

use super::edit::Additions;
use crate::fuzzer::Fuzzer;
use crate::outcome::require;
use crate::rules::cuts::check_cut;
use crate::wire::Fresh;
use crate::{Check, Context, Hazards};

/// A new function may be called twice, so chains of them are kept short.
const MAX_CALLERS: usize = 3;

type Supply = Box<dyn FnOnce(&mut Fuzzer) -> Option<Id>>;

/// How a kind uses its list of fresh ids. It follows from how the kind finds its subject, and stored steps rely on it.
///
/// A declaration that the module has already still uses up an id, so that the later ones keep their meaning when the
/// step that declared it is dropped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Numbering {
    /// An id for each distinct declaration. Some may be spare.
    PerDeclaration,
    /// An id each time that a declaration is asked for. Some may be spare.
    PerRequest,
    /// The same, with none to spare.
    Exact,
}

/// An [`Emit`] that shares the declarations of a module, and leaves the module as it is.
pub(crate) struct Draft<'a> {
    pub cx: &'a Context,
    pub hazards: Hazards,
    ids: &'a [Fresh],
    /// How many ids have been taken, which may be more than there are.
    pub(super) taken: usize,
    pub(super) numbering: Numbering,
    /// The module's own types and constants that have been asked for.
    found: Vec<Instruction>,
    pub(super) new: Additions,
    /// How a pass can add the declaration for want of which drafting stopped.
    pub(super) missing: Option<Supply>,
}

impl Emit for Draft<'_> {
    /// Once the ids have run out, it gives placeholders that no module has.
    fn fresh(&mut self) -> Id {
        self.taken += 1;
        self.ids.get(self.taken - 1).map_or(Id(Id::MAX_BOUND + self.taken as u32), |&Fresh(id)| id)
    }

    fn put(&mut self, instruction: Instruction) {
        self.new.code.push(instruction);
    }

    fn put_global(&mut self, instruction: Instruction) {
        self.new.globals.push(instruction);
    }

    fn put_local(&mut self, instruction: Instruction) {
        self.new.variables.push(instruction);
    }

    fn is_open(&self) -> bool {
        !self.new.code.last().is_some_and(|last| last.op.is_terminator())
    }

    fn declare_once(&mut self, op: Op, ty: Ty, operands: impl Operands) -> Value {
        let (cx, operands) = (self.cx, operands.into_words());
        let is_same = |known: &&Instruction| known.op == op && known.ty == ty.0 && known.operands == operands;
        if let Some(&Instruction { result: id, .. }) = self.found.iter().chain(&self.new.globals).find(is_same) {
            self.taken += usize::from(self.numbering != Numbering::PerDeclaration);
            return Value { id, ty };
        }
        let is_unique = op.is_type() && !matches!(op, Op::TypeArray | Op::TypeStruct | Op::TypePointer);
        let is_plain = |&id: &Id| is_unique || !cx.facts.is_declared_irrelevant(id) && !cx.is_decorated(id);
        let Some(id) = cx.find_globals(op, ty.0, &operands[..]).find(is_plain) else {
            return self.declare(op, ty, &operands[..]);
        };
        self.taken += 1;
        self.found.push(Instruction { op, ty: ty.0, result: id, operands });
        Value { id, ty }
    }

    fn ty(&mut self, shape: Shape) -> Ty {
        let (op, operands) = self.spell(&shape);
        Ty(self.declare_once(op, Ty::NONE, &operands[..]).id)
    }

    fn shape_of(&self, ty: Ty) -> Cow<'_, Shape> {
        let part = |word| Ty(Id(word));
        Cow::Owned(match self.declaration(ty.0) {
            (Op::TypeBool, _) => Shape::Bool,
            (Op::TypeInt, &[width, signed]) => Shape::Int { width, signed: signed == 1 },
            (Op::TypeFloat, &[width, ..]) => Shape::Float { width },
            (Op::TypeVector, &[lane, count]) => Shape::Vector(part(lane), count),
            (Op::TypeMatrix, &[column, count]) => Shape::Matrix(part(column), count),
            (Op::TypeArray, &[element, length]) if let (Op::Constant, &[count]) = self.declaration(Id(length)) => {
                Shape::Array(part(element), count)
            }
            (Op::TypeStruct, members) => Shape::Struct(members.iter().copied().map(part).collect()),
            (op, operands) => Shape::Other(op, operands.into()),
        })
    }
}

impl<'a> Draft<'a> {
    pub(super) fn new(cx: &'a Context, ids: &'a [Fresh]) -> Self {
        Draft {
            cx,
            hazards: Hazards::default(),
            ids,
            taken: 0,
            numbering: Numbering::PerDeclaration,
            found: Vec::new(),
            new: Additions { code: Vec::with_capacity(ids.len()), ..Additions::default() },
            missing: None,
        }
    }

    /// The opcode and the operands of a global that is in the module or in the draft.
    fn declaration(&self, id: Id) -> (Op, &[u32]) {
        let old = self.cx.def(id).map(|inst| (self.cx.op(inst), self.cx.operands(inst)));
        let new = || self.new.globals.iter().find(|new| new.result == id).map(|new| (new.op, &new.operands[..]));
        old.or_else(new).expect("the draft found or declared it")
    }

    /// A value of the module.
    pub fn typed(&self, id: Id) -> Value {
        Value { id, ty: Ty(self.cx.type_of(id).unwrap_or_default()) }
    }

    /// The block that holds the site, if new blocks may be put there.
    pub fn entry_label(&self, site: Inst) -> Check<Label> {
        check_cut(self.cx, site).map(|block| Label(self.cx.label(block)))
    }

    /// A new `Function` or `Private` variable for the code before `site`.
    pub fn variable(
        &mut self,
        site: Inst,
        is_private: bool,
        pointee: Ty,
        initializer: Option<Value>,
    ) -> Check<Pointer> {
        if !is_private {
            return Ok(self.local_with(pointee, initializer));
        }
        self.require_no_promises(site)?;
        let class = StorageClass::Private;
        let ty = self.ty(Shape::Pointer(class, pointee));
        Ok(Pointer { id: self.declare(Op::Variable, ty, (class, initializer)).id, class, pointee })
    }

    /// For a global variable that no other global mentions.
    pub fn initialize(&mut self, variable: Id, initializer: Value) {
        self.new.initialized = Some([variable, initializer.id]);
    }

    /// A new function of one parameter, to be called before `site`. `body` makes its result from the parameter.
    pub fn function(
        &mut self,
        site: Inst,
        [takes, result]: [Ty; 2],
        body: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Check<Function> {
        self.require_no_promises(site)?;
        require(self.callers(site).len() <= MAX_CALLERS, "calls would nest too deeply")?;
        let (start, signature) = (self.new.code.len(), self.declare_once(Op::TypeFunction, Ty::NONE, [result, takes]));
        let id = self.value(Op::Function, result, (0, signature)).id;
        let parameter = self.value(Op::FunctionParameter, takes, ());
        self.value(Op::Label, Ty::NONE, ());
        let returned = body(self, parameter);
        self.effect(Op::ReturnValue, returned);
        self.new.callee = self.new.code.split_off(start);
        Ok(Function { id, result })
    }

    /// A livesafe function may be called between a store and a load that were inlined from it.
    fn require_no_promises(&self, site: Inst) -> Check {
        let (cx, pure) = (self.cx, FunctionControl::PURE | FunctionControl::CONST);
        let promises =
            |function| cx.facts.is_livesafe(cx.function_id(function)) || cx.function_control(function).intersects(pure);
        require(!self.callers(site).into_iter().any(promises), "the function or a caller is livesafe or pure")
    }

    /// The function that holds `site`, and all that call it, directly or not.
    pub fn callers(&self, site: Inst) -> Vec<ir::Function> {
        self.cx.function_of(site).map(|function| self.cx.caller_tree(function)).unwrap_or_default()
    }
}
