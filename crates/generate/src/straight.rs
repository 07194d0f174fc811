//! Selections and calls around straight code. Unlike those of [`crate::flow`], they track neither the flow nor values.

use ir::build::Function;
use spirv::FunctionControl;

use crate::prelude::*;

impl Generator<'_> {
    /// A selection without an else. `write` may draw leaves, but no expression.
    pub fn only_if<R>(&mut self, condition: Value, write: impl FnOnce(&mut Self) -> R) -> R {
        let (then, merge) = (self.label(), self.label());
        self.effect(Op::SelectionMerge, (merge, 0));
        self.effect(Op::BranchConditional, (condition, then, merge));
        self.begin(then);
        let made = self.scope(write);
        self.begin(merge);
        made
    }

    /// Calls a new function, which returns what `write` makes of its parameters.
    pub fn call_new(
        &mut self,
        result: Ty,
        arguments: &[Value],
        write: impl FnOnce(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let callee = Function { id: self.fresh(), result };
        let types = Vec::from_iter(arguments.iter().map(|argument| argument.ty));
        let parameters = self.begin_function(callee, FunctionControl::NONE, &types);
        let returned = self.scope(|g| write(g, &parameters));
        self.effect(Op::ReturnValue, returned);
        self.end_function();
        self.call(callee, arguments)
    }
}
