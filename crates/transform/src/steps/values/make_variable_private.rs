use super::locals::{Local, chains_from, local};
use crate::rules::signature::body_start;
use crate::steps::prelude::*;

message! {
    pub struct MakeVariablePrivate {
        1 => variable_id: Id,
    }
}

pub struct Plan {
    variable: Local,
    pointer_type: Id,
    /// Each access chain, with its new type.
    chains: Vec<(Inst, Id)>,
}

/// The access chains into a variable that may move, each with its pointee.
fn movable_chains(cx: &Context, variable: Local) -> Check<Vec<(Inst, Id)>> {
    // Once a livesafe function is inlined, a new call of it could come in the midst of its copy.
    require(!cx.facts.is_livesafe(cx.function_id(variable.function)), "the function is livesafe")?;
    cx.require_may_have_side_effect(variable.def)?;
    let takes_any_class =
        |at: Use| matches!((cx.op(at.inst), at.index), (Op::Load | Op::Store, 0) | (Op::CopyMemory, _));
    let chains =
        chains_from(cx, variable.id, takes_any_class).or_refuse("a use needs a pointer of its present type")?;
    Ok(chains.into_iter().filter_map(|chain| Some((chain, cx.pointer(cx.result(chain)?)?.pointee))).collect())
}

impl Transformation for MakeVariablePrivate {
    const KIND: Kind =
        Kind::new::<Self>(1025, "make_variable_private", "Moves a local variable to the Private storage class.");

    type Plan = Plan;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Plan> {
        let variable = local(cx, self.variable_id)?;
        let chains = movable_chains(cx, variable)?;
        let private = |ty| cx.pointer_type(StorageClass::Private, ty).or_refuse("a pointer type is not declared");
        let chains = chains.into_iter().map(|(chain, pointee)| Ok((chain, private(pointee)?))).collect::<Check<_>>()?;
        Ok(Plan { variable, pointer_type: private(variable.pointee)?, chains })
    }

    fn apply(&self, Plan { variable, pointer_type, chains }: Plan, cx: &mut Context) {
        // An entry point runs once. Any other function has to start afresh on each call.
        let runs_once = cx.is_entry_point(cx.function_id(variable.function));
        let start = body_start(cx, variable.function);
        let kept = variable.initializer.filter(|_| runs_once);
        cx.module.remove(variable.def);
        cx.add_global_variable(variable.id, pointer_type, StorageClass::Private, kept);
        if let Some(value) = variable.initializer.filter(|_| !runs_once) {
            cx.module.insert_before(start, Instruction::new(Op::Store, [variable.id, value]));
        }
        for (chain, ty) in chains {
            cx.module.edit(chain, |chain| chain.ty = ty);
        }
    }
}

pub(super) const PASS: Pass = Pass {
    name: "private-variables",
    makes: &[&MakeVariablePrivate::KIND],
    rate: 5..=40,
    follow_ups: &["outline-functions", "inline-functions"],
    run: |fz, chance| {
        fz.for_each_local(chance, |fz, variable| {
            let chains = movable_chains(fz, variable).ok()?;
            for pointee in chains.into_iter().map(|(_, pointee)| pointee).chain([variable.pointee]) {
                fz.need_pointer_type(StorageClass::Private, pointee)?;
            }
            fz.apply(MakeVariablePrivate { variable_id: variable.id })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    const STEP: MakeVariablePrivate = MakeVariablePrivate { variable_id: Id(21) };

    const CALLED_TWICE: &str = "
        %40 = OpTypePointer Private %5
        %41 = OpTypeFunction %5
        %20 = OpLabel
        %25 = OpFunctionCall %5 %30
        %26 = OpFunctionCall %5 %30
        %27 = OpAccessChain %18 %17 %10 %10
              OpStore %27 %26
              OpReturn
        %30 = OpFunction %5 None %41
        %31 = OpLabel
        %21 = OpVariable %13 Function %11
        %22 = OpLoad %5 %21
              OpStore %21 %12
              OpReturnValue %22";

    example!(MakeVariablePrivate, Case::new(CALLED_TWICE).example(STEP));

    #[test]
    fn each_call_starts_from_the_initializer() {
        let diff = "
            + %21 = OpVariable %40 Private
              ...
            - %21 = OpVariable %13 Function %11
            + OpStore %21 %11";
        Case::new(CALLED_TWICE).applies(STEP, diff);
    }

    #[test]
    fn refusals() {
        Case::new(LOOP).refuses(STEP, "not declared");
        Case::new(CALL).refuses(STEP, "present type");
        Case::new(&CALLED_TWICE.replace("None", "Pure")).refuses(STEP, "Pure or Const");
        Case::new(CALLED_TWICE).knowing(|cx| cx.facts.mark_livesafe(&cx.module, Id(30))).refuses(STEP, "livesafe");
    }

    #[test]
    fn pass() {
        Case::with(Stage::Compute, Version::V1_5, STRUCT).is_fuzzed_by(&PASS);
    }
}
