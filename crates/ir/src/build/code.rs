//! The blocks and instructions of a function that is being built.

use spirv::{FunctionControl, StorageClass};

use super::{Builder, Function, Pointer, Shape, Ty, Value};
use crate::{Id, Instruction, Op, Operands};

/// A block, which may be named before it is begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub Id);

/// An `OpPhi` that may still get values.
#[derive(Clone, Copy, Debug)]
pub struct Phi {
    pub value: Value,
    at: usize,
}

/// A function that is being written.
pub(super) struct Body {
    function: Function,
    /// From its `OpFunction` to its last variable.
    head: Vec<Instruction>,
    prologue: Vec<Instruction>,
    code: Vec<Instruction>,
    is_in_prologue: bool,
    block: Label,
}

impl Builder {
    /// `write` gets the parameters, and starts in the first block. If it leaves the last block open, that returns.
    pub fn function(&mut self, result: Shape, parameters: &[Ty], write: impl FnOnce(&mut Self, &[Value])) -> Function {
        let function = Function { result: self.ty(result), id: self.fresh() };
        let parameters = self.begin_function(function, FunctionControl::NONE, parameters);
        write(self, &parameters);
        self.end_function()
    }

    /// Gives the parameters. A function that was open goes on once this one has ended.
    pub fn begin_function(&mut self, function: Function, control: FunctionControl, parameters: &[Ty]) -> Vec<Value> {
        let signature = self.declare_once(Op::TypeFunction, Ty::NONE, (function.result, parameters));
        let block = self.label();
        let parameters: Vec<Value> = parameters.iter().map(|&ty| Value { id: self.fresh(), ty }).collect();
        let mut head =
            vec![Instruction::value(Op::Function, function.result.0, function.id, (control.bits(), signature))];
        head.extend(parameters.iter().map(|each| Instruction::value(Op::FunctionParameter, each.ty.0, each.id, ())));
        head.push(Instruction::declare(Op::Label, block.0, ()));
        self.open.push(Body { function, head, prologue: Vec::new(), code: Vec::new(), is_in_prologue: false, block });
        parameters
    }

    pub fn end_function(&mut self) -> Function {
        self.end_with(Op::Return, ());
        let Body { function, head, prologue, code, .. } = self.open.pop().expect("a function is open");
        self.code.extend([head, prologue, code, vec![Instruction::new(Op::FunctionEnd, ())]].into_iter().flatten());
        function
    }

    fn body(&mut self) -> &mut Body {
        self.open.last_mut().expect("a function is open")
    }

    /// Sends instructions to the start of the function, where they dominate all others, or no longer does. Gives the
    /// old setting.
    pub fn set_in_prologue(&mut self, is_in_prologue: bool) -> bool {
        std::mem::replace(&mut self.body().is_in_prologue, is_in_prologue)
    }

    /// How many instructions all functions have been given.
    pub fn emitted(&self) -> usize {
        self.emitted
    }

    /// Any instruction, such as one whose result was named ahead.
    pub fn put(&mut self, instruction: Instruction) {
        self.emitted += 1;
        let body = self.body();
        if body.is_in_prologue { &mut body.prologue } else { &mut body.code }.push(instruction);
    }

    /// Any instruction with a result.
    pub fn value(&mut self, op: Op, ty: Ty, operands: impl Operands) -> Value {
        let id = self.fresh();
        self.put(Instruction::value(op, ty.0, id, operands));
        Value { id, ty }
    }

    /// Any instruction without a result, terminators included.
    pub fn effect(&mut self, op: Op, operands: impl Operands) {
        self.put(Instruction::new(op, operands));
    }

    pub fn local(&mut self, pointee: Ty) -> Pointer {
        self.local_with(pointee, None)
    }

    pub fn local_with(&mut self, pointee: Ty, initializer: Option<Value>) -> Pointer {
        let class = StorageClass::Function;
        let (ty, id) = (self.ty(Shape::Pointer(class, pointee)), self.fresh());
        self.body().head.push(Instruction::value(Op::Variable, ty.0, id, (class, initializer)));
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
        self.chain(whole, whole.class, index, pointee)
    }

    /// An element of a vector, matrix or array.
    pub fn element(&mut self, whole: Pointer, index: Value) -> Pointer {
        match *self.shape(whole.pointee) {
            Shape::Vector(part, _) | Shape::Matrix(part, _) | Shape::Array(part, _) | Shape::RuntimeArray(part) => {
                self.chain(whole, whole.class, index, part)
            }
            ref other => panic!("{other:?} has no elements"),
        }
    }

    /// An access chain into `base`, which is in `class`, to a part of the type `pointee`.
    pub fn chain(&mut self, base: impl Into<Id>, class: StorageClass, indices: impl Operands, pointee: Ty) -> Pointer {
        let ty = self.ty(Shape::Pointer(class, pointee));
        Pointer { id: self.value(Op::AccessChain, ty, (base.into(), indices)).id, class, pointee }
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
        self.put(Instruction::declare(Op::Label, block.0, ()));
        self.body().block = block;
    }

    /// The one that was begun last.
    pub fn block(&self) -> Label {
        self.open.last().expect("a function is open").block
    }

    /// Whether that still lacks its terminator.
    pub fn is_open(&self) -> bool {
        self.open.last().is_some_and(|body| !body.code.last().is_some_and(|last| last.op.is_terminator()))
    }

    /// Ends the block, if it is open.
    pub fn end_with(&mut self, op: Op, operands: impl Operands) {
        if self.is_open() {
            self.effect(op, operands);
        }
    }

    pub fn phi(&mut self, ty: Ty) -> Phi {
        Phi { at: self.body().code.len(), value: self.value(Op::Phi, ty, ()) }
    }

    /// Gives a phi of the open function its value for one parent.
    pub fn incoming(&mut self, phi: Phi, value: impl Into<Id>, parent: Label) {
        (value.into(), parent).append_to(&mut self.body().code[phi.at].operands);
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
