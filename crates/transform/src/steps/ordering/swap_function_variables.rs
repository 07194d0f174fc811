use crate::steps::prelude::*;

message! {
    pub struct SwapFunctionVariables {
        1 => result_id1: Id,
        2 => result_id2: Id,
    }
}

impl Transformation for SwapFunctionVariables {
    const KIND: Kind = Kind::new::<Self>(86, "swap_function_variables", "Exchanges two local variable declarations.");

    /// The earlier and the later variable.
    type Plan = [Inst; 2];

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let local = |id| {
            let variable = cx.def_if(id, Op::Variable).filter(|&variable| cx.block_of(variable).is_some());
            variable.or_refuse("an id is not a local variable")
        };
        let (a, b) = (local(self.result_id1)?, local(self.result_id2)?);
        require(a != b && cx.block_of(a) == cx.block_of(b), "they are not two variables of one function")?;
        let (earlier, id, later) = if cx.precedes(a, b) { (a, self.result_id1, b) } else { (b, self.result_id2, a) };
        let is_passed = |user: Inst| cx.block_of(user) == cx.block_of(later) && cx.precedes(user, later);
        require(!cx.users(id).any(is_passed), "a variable would come after its debug information")?;
        Ok([earlier, later])
    }

    fn apply(&self, [earlier, later]: Self::Plan, cx: &mut Context) {
        let between = cx.previous(later).filter(|&previous| previous != earlier);
        cx.module.move_to(later, Place::Before(earlier));
        if let Some(last_between) = between {
            cx.module.move_to(earlier, Place::After(last_between));
        }
    }
}

pub(super) const PASS: Pass = Pass {
    name: "permute-local-variables",
    makes: &[&SwapFunctionVariables::KIND],
    rate: 30..=90,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_function(chance, |fz, function| {
            let entry = fz.entry_block(function)?;
            let head = fz.body(entry).take_while(|&inst| fz.op(inst) == Op::Variable || fz.is_non_semantic(inst));
            let variables: Vec<Id> =
                head.filter(|&inst| fz.op(inst) == Op::Variable).filter_map(|inst| fz.result(inst)).collect();
            for _ in 1..variables.len() {
                let (result_id1, result_id2) = (fz.pick(&variables)?, fz.pick(&variables)?);
                fz.attempt(SwapFunctionVariables { result_id1, result_id2 });
                if !fz.roll(chance) {
                    break;
                }
            }
            Some(())
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
        %20 = OpLabel
        %21 = OpVariable %13 Function
        %22 = OpVariable %13 Function
        %23 = OpVariable %13 Function
              OpStore %21 %11
              OpStore %23 %12
        %27 = OpLoad %5 %21
        %28 = OpLoad %5 %23
              Keep %27 %28
              OpReturn
        %24 = OpFunction %2 None %3
        %25 = OpLabel
        %26 = OpVariable %13 Function
              OpReturn";

    fn swap(a: u32, b: u32) -> SwapFunctionVariables {
        SwapFunctionVariables { result_id1: Id(a), result_id2: Id(b) }
    }

    example!(SwapFunctionVariables, Case::new(SHADER).example(swap(21, 23)));

    #[test]
    fn what_is_between_stays_put() {
        let [a, b, c] = [21, 22, 23].map(|id| format!("%{id} = OpVariable %13 Function"));
        let case = Case::new(SHADER);
        case.applies(swap(23, 21), &format!("- {a}\n+ {c}\n{b}\n- {c}\n+ {a}"));
        case.applies(swap(21, 22), &format!("- {a}\n{b}\n+ {a}"));
    }

    #[test]
    fn refusals() {
        let case = Case::new(SHADER);
        case.refuses(swap(21, 17), "not a local variable");
        case.refuses(swap(21, 21), "not two variables");
        case.refuses(swap(21, 26), "of one function");
    }

    #[test]
    fn a_variable_stays_ahead_of_its_debug_declaration() {
        let head = "%30 = OpExtInstImport \"OpenCL.DebugInfo.100\"
                    %31 = OpString \"x\"
                    %32 = OpConstant %6 32
                    %33 = OpExtInst %2 %30 DebugSource %31
                    %34 = OpExtInst %2 %30 DebugCompilationUnit 2 4 %33 HLSL
                    %35 = OpExtInst %2 %30 DebugTypeBasic %31 %32 Signed
                    %36 = OpExtInst %2 %30 DebugLocalVariable %31 %35 %33 1 1 %34 FlagIsLocal
                    %37 = OpExtInst %2 %30 DebugExpression";
        let declared = SHADER.replace("%23 =", "%38 = OpExtInst %2 %30 DebugDeclare %36 %22 %37\n%23 =");
        let case = Case::new(&format!("{head}{declared}"));
        case.refuses(swap(22, 23), "debug information");
        case.then(swap(21, 23));
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
