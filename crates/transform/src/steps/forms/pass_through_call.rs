use super::budget::route_operands;
use super::nest::*;
use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct PassThroughCall {
        1 => operand: IdUseDescriptor,
        2 => layers: Vec<Layer>,
        3 => parameter_depth: u32,
        4 => result_depth: u32,
        5 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    PassThroughCall,
    draft,
    1123,
    "pass_through_call",
    "Sends an operand through a new function that takes and returns nested composites by value."
);

fn draft(step: &PassThroughCall, d: &mut Draft) -> Check<Goal> {
    let x = d.simple_operand(step.operand)?;
    let nest = Nest::new(d, &step.layers, x.ty)?;
    let (from, to) = (nest.depth(step.parameter_depth)?, nest.depth(step.result_depth)?);
    let callee = d.function(x.site, [nest.types[from], nest.types[to]], |d, given| nest.carry(d, given, from, to))?;
    let argument = nest.carry(d, x.value, nest.bottom(), from);
    let result = d.call(callee, &[argument]);
    Ok(Goal::Feeds(x, nest.carry(d, result, to, nest.bottom())))
}

fn make(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<PassThroughCall> {
    let layers = random_layers(fz, ty);
    let (parameter_depth, result_depth) = (random_depth(fz, &layers), random_depth(fz, &layers));
    Some(PassThroughCall { operand, layers, parameter_depth, result_depth, fresh_ids: Vec::new() })
}

pub(super) const PASS: Pass = Pass {
    name: "call-routes",
    makes: &[&PassThroughCall::KIND],
    rate: 1..=4,
    follow_ups: &["parameters-by-pointer", "parameter-to-global", "function-controls", "merge-returns"],
    run: |fz, chance| route_operands(fz, chance, |_, _, _| true, make),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn call(parameter_depth: u32, result_depth: u32) -> PassThroughCall {
        PassThroughCall { operand: word(), layers: layers(), parameter_depth, result_depth, fresh_ids: Vec::new() }
    }

    example!(
        PassThroughCall,
        shader().completed_example(PassThroughCall { layers: pair(LayerForm::ARRAY), ..call(0, 1) })
    );

    #[test]
    fn the_callee_wraps_unwraps_or_hands_back() {
        let case = shader();
        for (from, to) in [(3, 1), (0, 2), (1, 1)] {
            case.keeps_result(call(from, to), &["OpFunctionCall", "OpReturnValue"]);
        }
        case.is_fuzzed_by(&PASS);
    }

    #[test]
    fn a_livesafe_function_gets_no_callee() {
        let code = "%20 = OpLabel\nOpReturn\n%30 = OpFunction %2 None %3\n%31 = OpLabel\n%22 = OpCopyObject %5 %12";
        let case = Case::new(&format!("{code}\n%26 = OpIAdd %5 %22 %22\nOpReturn"));
        case.knowing(|cx| cx.facts.mark_livesafe(&cx.module, Id(30))).refuses(call(0, 0), "livesafe");
    }
}
