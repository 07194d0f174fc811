use ir::Parent;

use crate::steps::prelude::*;

message! {
    pub struct SwapTwoFunctions {
        1 => function_id1: Id,
        2 => function_id2: Id,
    }
}

impl Transformation for SwapTwoFunctions {
    const KIND: Kind = Kind::new::<Self>(87, "swap_two_functions", "Exchanges the places of two functions.");

    type Plan = [Function; 2];

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let function = |id| cx.function(id).or_refuse("an id is not a function");
        let (a, b) = (function(self.function_id1)?, function(self.function_id2)?);
        require(
            cx.entry_block(a).is_some() == cx.entry_block(b).is_some(),
            "a declared function would come after a defined one",
        )?;
        require(tails_stay_in_order(cx, [a, b]), "a non-semantic instruction would come before an id that it uses")?;
        Ok([a, b])
    }

    fn apply(&self, [a, b]: Self::Plan, cx: &mut Context) {
        cx.module.swap_functions(a, b);
    }
}

/// The non-semantic instructions after a function move with it, and may not refer forwards.
fn tails_stay_in_order(cx: &Context, [a, b]: [Function; 2]) -> bool {
    let new_place = |inst: Inst| {
        let function = match cx.parent(inst) {
            Parent::FunctionTail(function) => function,
            _ => cx.function_of(inst)?,
        };
        let holder = [(a, b), (b, a)].into_iter().find(|&(moved, _)| moved == function).map_or(function, |(_, to)| to);
        cx.functions().iter().position(|&other| other == holder)
    };
    let is_in_order = |def: Inst, user: Inst| new_place(def).zip(new_place(user)).is_none_or(|(def, user)| def <= user);
    cx.functions().iter().flat_map(|&function| cx.function_tail(function).skip(1)).all(|inst| {
        cx.id_operands(inst).filter_map(|(_, id)| cx.def(id)).all(|def| is_in_order(def, inst))
            && cx.result(inst).is_none_or(|id| cx.users(id).all(|user| is_in_order(inst, user)))
    })
}

pub(super) const PASS: Pass = Pass {
    name: "swap-functions",
    makes: &[&SwapTwoFunctions::KIND],
    rate: 10..=90,
    follow_ups: &[],
    run: |fz, chance| {
        let ids: Vec<Id> = fz.open_functions().map(|function| fz.function_id(function)).collect();
        fz.for_each(&ids, chance, |fz, function_id1| {
            let function_id2 = fz.pick(&ids).filter(|&other| other != function_id1)?;
            fz.apply(SwapTwoFunctions { function_id1, function_id2 })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    /// %10 is only declared, and the instruction after %30 mentions %20.
    const MODULE: &str = "
              OpCapability Shader
              OpCapability Linkage
              OpExtension \"SPV_KHR_non_semantic_info\"
         %4 = OpExtInstImport \"NonSemantic.Notes\"
              OpMemoryModel Logical GLSL450
              OpDecorate %10 LinkageAttributes \"far\" Import
         %2 = OpTypeVoid
         %3 = OpTypeFunction %2
        %10 = OpFunction %2 None %3
              OpFunctionEnd
        %20 = OpFunction %2 None %3
        %21 = OpLabel
              OpReturn
              OpFunctionEnd
        %30 = OpFunction %2 None %3
        %31 = OpLabel
              OpReturn
              OpFunctionEnd
        %32 = OpExtInst %2 %4 1 %20
        %40 = OpFunction %2 None %3
        %41 = OpLabel
              OpReturn
              OpFunctionEnd";

    fn swap(a: u32, b: u32) -> SwapTwoFunctions {
        SwapTwoFunctions { function_id1: Id(a), function_id2: Id(b) }
    }

    example!(
        SwapTwoFunctions,
        Case::new(
            "%20 = OpLabel\n%21 = OpFunctionCall %2 %22\nOpReturn\n%22 = OpFunction %2 None %3\n%23 = OpLabel\nKeep %11\nOpReturn"
        )
        .example(swap(1, 22))
    );

    #[test]
    fn what_follows_a_function_moves_with_it() {
        let lines = |sign| {
            let function = ["%40 = OpFunction %2 None %3", "%41 = OpLabel", "OpReturn", "OpFunctionEnd"];
            function.map(|line| format!("{sign} {line}\n")).concat()
        };
        let diff = format!("{}%30 = OpFunction %2 None %3\n...\n{}", lines('+'), lines('-'));
        Case::module(Version::V1_3, MODULE)
            .cannot_run("without an entry point")
            .applies(swap(40, 30), &diff)
            .applies(swap(20, 20), "");
    }

    #[test]
    fn refusals() {
        let case = Case::module(Version::V1_3, MODULE);
        case.refuses(swap(20, 21), "not a function");
        case.refuses(swap(10, 40), "declared function");
        case.refuses(swap(20, 30), "non-semantic");
        case.refuses(swap(20, 40), "non-semantic");
    }

    #[test]
    fn pass() {
        Case::new("%20 = OpLabel\n%21 = OpFunctionCall %2 %22\nOpReturn\n%22 = OpFunction %2 None %3\n%23 = OpLabel\nKeep %11\nOpReturn")
            .is_fuzzed_by(&PASS);
    }
}
