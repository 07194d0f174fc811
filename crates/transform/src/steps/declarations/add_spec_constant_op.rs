//! Declares a constant that is computed from others when the pipeline is made.

use ir::Module;

use crate::rules::effects::is_integer_division;
use crate::steps::donation::instructions::{check_form, operand_words};
use crate::steps::prelude::*;
use crate::wire::InstructionOperand;

message! {
    pub struct AddSpecConstantOp {
        1 => fresh_id: Fresh,
        2 => type_id: Id,
        3 => opcode: Opcode,
        4 => operand: Vec<InstructionOperand>,
    }
}

pub struct Plan {
    declaration: Instruction,
    bound: u32,
}

impl Transformation for AddSpecConstantOp {
    const KIND: Kind = Kind::new::<Self>(47, "add_spec_constant_op", "Declares a specialisation-constant expression.");
    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let id = cx.fresh(self.fresh_id)?;
        let mut declaration = Instruction::value(Op::SpecConstantOp, self.type_id, id, self.opcode.0);
        declaration.operands.extend(operand_words(&self.operand));
        let mut are_global = true;
        check_form(cx, &declaration, |operand| are_global &= cx.is_global(operand))?;
        require(are_global, "an operand is not a global")?;

        // The expression is evaluated whether or not any code uses it.
        let op = self.opcode.op();
        let may_trap = match declaration.operands[..] {
            [_, _, divisor, ..] if is_integer_division(op) => !cx.is_safe_divisor(op, self.type_id, Id(divisor)),
            _ => false,
        };
        hazards.when(may_trap, "the division may be by zero or overflow");
        Ok(Plan { declaration, bound: cx.bound() })
    }

    fn stage(&self, plan: &mut Plan, cx: &mut Context, _: &mut Hazards) -> Check {
        let inst = cx.module.append_global(plan.declaration.clone());
        ir::verify::instruction(cx, inst).map_err(|_| {
            plan.undo(&mut cx.module);
            Refusal("the expression is not valid")
        })
    }

    fn unstage(&self, plan: Plan, module: &mut Module) {
        plan.undo(module);
    }

    fn apply(&self, _: Plan, _: &mut Context) {}
}

impl Plan {
    fn undo(&self, module: &mut Module) {
        if let Some(inst) = module.def(self.declaration.result) {
            module.remove(inst);
        }
        module.restore_bound(self.bound);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    /// Every operand is tagged as a literal, which must make no difference.
    fn step(type_id: Id, op: Op, words: &[u32]) -> AddSpecConstantOp {
        let operand = words.iter().map(|&word| InstructionOperand { operand_type: 6, operand_data: vec![word] });
        AddSpecConstantOp { fresh_id: fresh(50), type_id, opcode: op.into(), operand: operand.collect() }
    }

    example!(AddSpecConstantOp, Case::declaring("").example(step(INT, Op::IAdd, &[11, 12])));

    #[test]
    fn declares_an_expression_whose_operands_count_as_uses() {
        let after =
            Case::declaring("").applies(step(INT, Op::IAdd, &[11, 12]), "+ %50 = OpSpecConstantOp %5 IAdd %11 %12");
        assert_eq!(after.cx.uses(Id(12)).count(), 1);
    }

    #[test]
    fn refuses_what_is_malformed_or_invalid() {
        let case = Case::declaring("");
        case.refuses(AddSpecConstantOp { fresh_id: fresh(11), ..step(INT, Op::IAdd, &[11, 12]) }, "in use");
        case.refuses(step(INT, Op::SDiv, &[11]), "do not fit");
        case.refuses(step(INT, Op::Store, &[11, 12]), "do not fit");
        case.refuses(step(Id(11), Op::IAdd, &[11, 12]), "not a type");
        case.refuses(step(INT, Op::IAdd, &[11, 50]), "not a global");
        case.refuses(step(INT, Op::IAdd, &[11, 8]), "not valid");
        case.refuses(step(FLOAT, Op::ConvertSToF, &[11]), "not valid");
    }

    #[test]
    fn a_divisor_must_be_known() {
        let case = Case::declaring("%21 = OpSpecConstant %5 3");
        case.then(step(INT, Op::SDiv, &[21, 12]));
        case.warns(step(INT, Op::SDiv, &[12, 10]), "by zero");
        case.warns(step(INT, Op::SMod, &[12, 21]), "by zero");
    }
}
