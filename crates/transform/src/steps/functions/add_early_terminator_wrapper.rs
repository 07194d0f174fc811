use super::early_terminators::{EARLY_TERMINATORS, wrapper_types};
use crate::steps::prelude::*;

message! {
    pub struct AddEarlyTerminatorWrapper {
        1 => function_fresh_id: Fresh,
        2 => label_fresh_id: Fresh,
        3 => opcode: Opcode,
    }
}

impl Transformation for AddEarlyTerminatorWrapper {
    const KIND: Kind = Kind::new::<Self>(
        80,
        "add_early_terminator_wrapper",
        "Adds a function that only executes OpKill, OpUnreachable or OpTerminateInvocation.",
    );

    type Plan = Instruction;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Instruction> {
        let [id, _] = cx.all_fresh([self.function_fresh_id, self.label_fresh_id])?;
        let op = self.opcode.op();
        require(EARLY_TERMINATORS.contains(&op), "the opcode is not an early terminator")?;
        let can_terminate = || cx.version() >= Version::V1_6 || cx.has_extension("SPV_KHR_terminate_invocation");
        let is_enabled =
            op == Op::Unreachable || cx.has_capability(Capability::Shader) && (op == Op::Kill || can_terminate());
        require(is_enabled, "the module does not enable the opcode")?;
        let (void, function_type) = wrapper_types(cx).or_refuse("the wrapper's function type is not declared")?;
        Ok(Instruction::value(Op::Function, void, id, (0, function_type)))
    }

    fn apply(&self, definition: Instruction, cx: &mut Context) {
        let function = cx.module.add_function(definition);
        let block = cx.module.add_block(BlockPlace::FunctionEnd(function), self.label_fresh_id.0);
        cx.module.append(block, Instruction::new(self.opcode.op(), ()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn add(op: Op) -> AddEarlyTerminatorWrapper {
        AddEarlyTerminatorWrapper { function_fresh_id: fresh(90), label_fresh_id: fresh(91), opcode: op.into() }
    }

    example!(AddEarlyTerminatorWrapper, Case::bare().example(add(Op::Kill)));

    #[test]
    fn the_wrapper_comes_last() {
        let diff = "
              OpFunctionEnd
            + %90 = OpFunction %2 None %3
            + %91 = OpLabel
            + OpKill
            + OpFunctionEnd";
        Case::bare().applies(add(Op::Kill), diff);
        Case::with(Stage::Fragment, Version::V1_6, STORE).then(add(Op::TerminateInvocation));
    }

    #[test]
    fn refusals() {
        let case = Case::bare();
        case.refuses(add(Op::Return), "not an early terminator");
        case.refuses(add(Op::TerminateInvocation), "does not enable");
        case.refuses(AddEarlyTerminatorWrapper { label_fresh_id: fresh(90), ..add(Op::Kill) }, "twice");
    }
}
