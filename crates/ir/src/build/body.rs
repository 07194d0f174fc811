//! The blocks and instructions of a function that is being built.

use std::ops::{Deref, DerefMut};

use spirv::StorageClass;

use super::{Builder, Function, Pointer, Shape, Ty, Value};
use crate::{Id, Instruction, Op, Operands};

/// A block, which may be named before it is begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub(super) Id);

/// A function that is being written. It dereferences to the builder, for the types and constants that it needs.
pub struct Body<'a> {
    builder: &'a mut Builder,
    locals: Vec<Instruction>,
    code: Vec<Instruction>,
}

impl Builder {
    /// `write` gets the parameters, and starts in the first block. If it leaves the last block open, that returns.
    pub fn function(&mut self, result: Shape, parameters: &[Ty], write: impl FnOnce(&mut Body, &[Value])) -> Function {
        let result = self.ty(result);
        let signature = self.declare_once(Op::TypeFunction, Id::NONE, (result, parameters));
        let (id, entry) = (self.fresh(), self.fresh());
        let parameters: Vec<Value> = parameters.iter().map(|&ty| Value { id: self.fresh(), ty }).collect();
        let mut body = Body { builder: self, locals: Vec::new(), code: Vec::new() };
        write(&mut body, &parameters);
        body.end_with(Op::Return, ());
        let Body { locals, code, .. } = body;
        self.code.push(Instruction::value(Op::Function, result.0, id, (0, signature)));
        self.code
            .extend(parameters.iter().map(|each| Instruction::value(Op::FunctionParameter, each.ty.0, each.id, ())));
        self.code.push(Instruction::declare(Op::Label, entry, ()));
        self.code.extend(locals.into_iter().chain(code).chain([Instruction::new(Op::FunctionEnd, ())]));
        Function { id, result }
    }
}

impl Body<'_> {
    /// Any instruction with a result.
    pub fn value(&mut self, op: Op, ty: Ty, operands: impl Operands) -> Value {
        let id = self.fresh();
        self.code.push(Instruction::value(op, ty.0, id, operands));
        Value { id, ty }
    }

    /// Any instruction without a result, terminators included.
    pub fn effect(&mut self, op: Op, operands: impl Operands) {
        self.code.push(Instruction::new(op, operands));
    }

    pub fn local(&mut self, pointee: Ty) -> Pointer {
        let class = StorageClass::Function;
        let (ty, id) = (self.pointer_type(class, pointee), self.fresh());
        self.locals.push(Instruction::value(Op::Variable, ty, id, class));
        Pointer { id, class, pointee }
    }

    pub fn load(&mut self, from: Pointer) -> Value {
        self.value(Op::Load, from.pointee, from)
    }

    pub fn store(&mut self, to: Pointer, value: Value) {
        debug_assert_eq!(to.pointee, value.ty);
        self.effect(Op::Store, (to, value));
    }

    /// A member or an element, by a constant index.
    pub fn part(&mut self, whole: Pointer, index: u32) -> Pointer {
        let (pointee, index) = (self.parts(whole.pointee)[index as usize], self.uint(index));
        self.chain(whole, index, pointee)
    }

    /// An element of a vector, matrix or array.
    pub fn element(&mut self, whole: Pointer, index: Value) -> Pointer {
        match *self.shape(whole.pointee) {
            Shape::Vector(part, _) | Shape::Matrix(part, _) | Shape::Array(part, _) => self.chain(whole, index, part),
            ref other => panic!("{other:?} has no elements"),
        }
    }

    fn chain(&mut self, whole: Pointer, index: Value, pointee: Ty) -> Pointer {
        let (ty, id) = (self.pointer_type(whole.class, pointee), self.fresh());
        self.code.push(Instruction::value(Op::AccessChain, ty, id, (whole, index)));
        Pointer { id, class: whole.class, pointee }
    }

    pub fn call(&mut self, function: Function, arguments: &[Value]) -> Value {
        self.value(Op::FunctionCall, function.result, (function, arguments))
    }

    pub fn label(&mut self) -> Label {
        Label(self.fresh())
    }

    /// Goes on in another block. If the last one is open, it branches there.
    pub fn begin(&mut self, block: Label) {
        self.end_with(Op::Branch, block);
        self.code.push(Instruction::declare(Op::Label, block.0, ()));
    }

    fn end_with(&mut self, op: Op, operands: impl Operands) {
        if !self.code.last().is_some_and(|last| last.op.is_terminator()) {
            self.effect(op, operands);
        }
    }

    /// A selection among `count` cases by a 32-bit integer. Case 0 also takes every number that no other has.
    pub fn switch(&mut self, selector: Value, count: u32, mut write: impl FnMut(&mut Self, u32)) {
        let merge = self.label();
        let cases: Vec<(u32, Label)> = (0..count.max(1)).map(|number| (number, self.label())).collect();
        self.effect(Op::SelectionMerge, (merge, 0));
        self.effect(Op::Switch, (selector, cases[0].1, &cases[1..]));
        for (number, label) in cases {
            self.begin(label);
            write(self, number);
            self.end_with(Op::Branch, merge);
        }
        self.begin(merge);
    }
}

impl Deref for Body<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        self.builder
    }
}

impl DerefMut for Body<'_> {
    fn deref_mut(&mut self) -> &mut Builder {
        self.builder
    }
}
