use spirv::GlslStd450Op::{Frexp, FrexpStruct, Modf, ModfStruct};

use crate::steps::prelude::*;

message! {
    pub struct ReturnThroughPointer {
        1 => result_id: Id,
        2 => variable_fresh_id: Fresh,
        3 => first_fresh_id: Fresh,
        4 => second_fresh_id: Fresh,
    }
}

pub struct Plan {
    inst: Inst,
    function: Function,
    pointer_type: Id,
    added: [Instruction; 2],
}

/// The set, number and operand of the instruction that takes a pointer, and the types of the two parts.
fn pointer_form(cx: &Context, inst: Inst) -> Option<((Id, u32, Id), [Id; 2])> {
    let op = match cx.glsl_op(inst)? {
        ModfStruct => Modf,
        FrexpStruct => Frexp,
        _ => return None,
    };
    let Type::Struct { members: &[first, second] } = cx.ty(cx.result_type(inst)?) else { return None };
    let &[set, _, value, ..] = cx.ids(inst) else { return None };
    Some(((set, op as u32, value), [first, second]))
}

impl Transformation for ReturnThroughPointer {
    const KIND: Kind = Kind::new::<Self>(
        1055,
        "return_through_pointer",
        "Replaces ModfStruct or FrexpStruct by the form that stores its second part through a pointer.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Plan> {
        let [variable, first, second] =
            cx.all_fresh([self.variable_fresh_id, self.first_fresh_id, self.second_fresh_id])?;
        let found =
            cx.def(self.result_id).and_then(|inst| Some((inst, cx.function_of(inst)?, pointer_form(cx, inst)?)));
        let (inst, function, ((set, op, value), [first_type, second_type])) =
            found.or_refuse("the instruction is not ModfStruct or FrexpStruct")?;
        require(!cx.is_decorated(self.result_id), "the result is decorated")?;
        let pointer_type =
            cx.pointer_type(StorageClass::Function, second_type).or_refuse("the module lacks the pointer type")?;
        let added = [
            Instruction::value(Op::ExtInst, first_type, first, (set, op, value, variable)),
            Instruction::value(Op::Load, second_type, second, variable),
        ];
        Ok(Plan { inst, function, pointer_type, added })
    }

    fn apply(&self, Plan { inst, function, pointer_type, added }: Plan, cx: &mut Context) {
        let parts = added.each_ref().map(|part| part.result);
        cx.add_local_variable(function, self.variable_fresh_id.0, pointer_type, None);
        for instruction in added {
            cx.module.insert_before(inst, instruction);
        }
        cx.module.edit(inst, |old| *old = Instruction::value(Op::CompositeConstruct, old.ty, old.result, parts));
    }
}

pub(super) const PASS: Pass = Pass {
    name: "return-through-pointers",
    makes: &[&ReturnThroughPointer::KIND],
    rate: 30..=80,
    follow_ups: &["outline-functions", "flatten-branches"],
    run: |fz, chance| {
        let is_wanted = |op| op == Op::ExtInst;
        fz.for_each_instruction(chance, is_wanted, |fz, inst| {
            let (_, [_, second]) = pointer_form(fz, inst)?;
            fz.need_pointer_type(StorageClass::Function, second)?;
            let [variable_fresh_id, first_fresh_id, second_fresh_id] = [(); 3].map(|()| fz.fresh_id());
            fz.apply(ReturnThroughPointer {
                result_id: fz.result(inst)?,
                variable_fresh_id,
                first_fresh_id,
                second_fresh_id,
            })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
        %30 = OpExtInstImport \"GLSL.std.450\"
        %31 = OpTypeStruct %7 %5
        %32 = OpTypeStruct %7 %7
        %33 = OpConstant %7 20.5
        %20 = OpLabel
        %21 = OpExtInst %31 %30 FrexpStruct %33
        %22 = OpExtInst %32 %30 ModfStruct %33
        %23 = OpCompositeExtract %5 %21 1
        %24 = OpAccessChain %18 %17 %10 %10
        OpStore %24 %23
        OpReturn";

    fn step(id: u32) -> ReturnThroughPointer {
        let [variable_fresh_id, first_fresh_id, second_fresh_id] = [50, 51, 52].map(fresh);
        ReturnThroughPointer { result_id: Id(id), variable_fresh_id, first_fresh_id, second_fresh_id }
    }

    example!(ReturnThroughPointer, Case::new(SHADER).example(step(21)));

    #[test]
    fn the_struct_is_built_from_the_result_and_a_variable() {
        let diff = "
            - %21 = OpExtInst %31 %30 FrexpStruct %33
            + %50 = OpVariable %13 Function
            + %51 = OpExtInst %7 %30 Frexp %33 %50
            + %52 = OpLoad %5 %50
            + %21 = OpCompositeConstruct %31 %51 %52";
        let case = Case::new(SHADER);
        case.applies(step(21), diff);
        case.refuses(step(22), "lacks the pointer type");
        case.refuses(step(23), "is not ModfStruct");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
