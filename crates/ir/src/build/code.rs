//! The blocks and instructions of a function that is being built.

use spirv::FunctionControl;

use super::{Builder, Emit, Function, Shape, Ty, Value};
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
    pub head: Vec<Instruction>,
    prologue: Vec<Instruction>,
    pub code: Vec<Instruction>,
    is_in_prologue: bool,
    block: Label,
}

impl Body {
    pub fn put(&mut self, instruction: Instruction) {
        if instruction.op == Op::Label {
            self.block = Label(instruction.result);
        }
        if self.is_in_prologue { &mut self.prologue } else { &mut self.code }.push(instruction);
    }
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

    pub(super) fn body(&mut self) -> &mut Body {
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

    /// The block that was begun last.
    pub fn block(&self) -> Label {
        self.open.last().expect("a function is open").block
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
