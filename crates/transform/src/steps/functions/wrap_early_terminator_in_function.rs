use super::AddEarlyTerminatorWrapper;
use super::call_tree::check_may_call;
use super::early_terminators::{EARLY_TERMINATORS, wrapper_of};
use crate::steps::prelude::*;

message! {
    pub struct WrapEarlyTerminatorInFunction {
        1 => fresh_id: Fresh,
        2 => early_terminator_instruction: InstructionDescriptor,
        /// Ignored in a void function.
        3 => returned_value_id: Id,
    }
}

pub struct Plan {
    terminator: Inst,
    call: Instruction,
    return_after: Instruction,
}

impl Transformation for WrapEarlyTerminatorInFunction {
    const KIND: Kind = Kind::new::<Self>(
        83,
        "wrap_early_terminator_in_function",
        "Replaces OpKill, OpUnreachable or OpTerminateInvocation by a call that executes it.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let id = cx.fresh(self.fresh_id)?;
        let terminator = cx.locate_op(self.early_terminator_instruction, &EARLY_TERMINATORS)?;
        let function = cx.function_around(terminator)?;
        let wrapper = wrapper_of(cx, cx.op(terminator)).or_refuse("no function wraps the opcode")?;
        check_may_call(cx, function, wrapper, hazards)?;
        let (returned, ty) = (self.returned_value_id, cx.return_type(function));
        let return_after = if cx.ty(ty) == Type::Void {
            Instruction::new(Op::Return, ())
        } else {
            require(cx.operand_type(returned, terminator)? == ty, "the value to return has the wrong type")?;
            cx.require_full_support(ty)?;
            cx.check_static_use(returned, function, hazards)?;
            Instruction::new(Op::ReturnValue, returned)
        };
        hazards.when(
            cx.inst_may_run(terminator) && cx.entry_block(wrapper).is_some_and(|block| cx.is_dead(block)),
            "live code would call a function that is recorded as dead",
        );
        let call = Instruction::value(Op::FunctionCall, cx.return_type(wrapper), id, cx.function_id(wrapper));
        Ok(Plan { terminator, call, return_after })
    }

    fn apply(&self, Plan { terminator, call, return_after }: Plan, cx: &mut Context) {
        cx.module.insert_before(terminator, call);
        cx.module.replace(terminator, return_after);
    }
}

impl Fuzzer<'_> {
    /// Makes a block that ends in an early terminator end in a return.
    pub(super) fn wrap_terminator(&mut self, block: Block) -> Option<()> {
        let terminator = self.terminator(block);
        let op = Some(self.op(terminator)).filter(|op| EARLY_TERMINATORS.contains(op))?;
        if wrapper_of(self, op).is_none() {
            self.need_function_type(self.find_type(Op::TypeVoid, ())?, &[])?;
            let label_fresh_id = self.fresh_id();
            self.declare(|function_fresh_id| AddEarlyTerminatorWrapper {
                function_fresh_id,
                label_fresh_id,
                opcode: op.into(),
            })?;
        }
        let ty = self.return_type(self.block_function(block));
        let returned_value_id = if self.ty(ty) == Type::Void { Id::NONE } else { self.need_placeholder(ty)? };
        let (fresh_id, early_terminator_instruction) = (self.fresh_id(), self.describe(terminator));
        self.apply(WrapEarlyTerminatorInFunction { fresh_id, early_terminator_instruction, returned_value_id })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const KILLS: &str = "
        %30 = OpTypeFunction %5
        %20 = OpLabel
              Keep %11
              OpKill
        %40 = OpFunction %5 None %30
        %41 = OpLabel
              OpKill
        %42 = OpLabel
              OpUnreachable
        %50 = OpFunction %2 None %3
        %51 = OpLabel
              OpKill";

    fn kills() -> Case {
        Case::with(Stage::Fragment, Version::V1_3, KILLS)
    }

    fn wrap(early_terminator_instruction: InstructionDescriptor, returned: u32) -> WrapEarlyTerminatorInFunction {
        WrapEarlyTerminatorInFunction {
            fresh_id: fresh(90),
            early_terminator_instruction,
            returned_value_id: Id(returned),
        }
    }

    example!(WrapEarlyTerminatorInFunction, kills().example(wrap(at(41, Op::Kill), 11)));

    #[test]
    fn an_entry_point_is_no_wrapper() {
        let diff = "
              %41 = OpLabel
            - OpKill
            + %90 = OpFunctionCall %2 %50
            + OpReturnValue %11";
        kills().applies(wrap(at(41, Op::Kill), 11), diff);
        kills().applies(wrap(at(20, Op::Kill), 99), "- OpKill\n + %90 = OpFunctionCall %2 %50\n + OpReturn");
    }

    #[test]
    fn refusals() {
        let case = kills();
        case.refuses(wrap(at(41, Op::Return), 11), "wrong opcode");
        case.refuses(wrap(at(42, Op::Unreachable), 11), "no function wraps");
        case.refuses(wrap(at(51, Op::Kill), 0), "recursive");
        case.refuses(wrap(at(41, Op::Kill), 8), "wrong type");
        case.refuses(wrap(at(41, Op::Kill), 40), "not an available value");
    }

    #[test]
    fn only_dead_code_may_call_a_dead_wrapper() {
        kills().dead(&[51]).warns(wrap(at(20, Op::Kill), 0), "recorded as dead");
        kills().dead(&[41, 51]).then(wrap(at(41, Op::Kill), 11));
    }
}
