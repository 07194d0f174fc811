use super::budget::route_operands;
use super::nest::*;
use super::opaque::Opaque;
use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct PassThroughPrivateState {
        1 => operand: IdUseDescriptor,
        2 => layers: Vec<Layer>,
        3 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    PassThroughPrivateState,
    draft,
    1124,
    "pass_through_private_state",
    "Hands an operand to a new function that keeps it in a private variable, and returns it from the next call."
);

fn draft(step: &PassThroughPrivateState, d: &mut Draft) -> Check<Goal> {
    let x = d.simple_operand(step.operand)?;
    let nest = Nest::new(d, &step.layers, x.ty)?;
    let initializer = d.decoy(nest.whole_type());
    let state = d.variable(x.site, true, nest.whole_type(), Some(initializer))?;
    let exchange = d.function(x.site, [x.ty; 2], |d, new| {
        let pointer = nest.point(d, state, nest.bottom(), Opaque::PLAIN);
        let old = d.load(pointer);
        d.store(pointer, new);
        old
    })?;
    let decoy = d.decoy(x.ty);
    d.call(exchange, &[x.value]);
    Ok(Goal::Feeds(x, d.call(exchange, &[decoy])))
}

/// The new function is called twice, so a route within one doubles its work again.
const MAX_DOUBLINGS: usize = 3;

/// How many functions on the way to this one are called more than once.
fn doublings(cx: &Context, function: ir::Function) -> usize {
    cx.caller_tree(function).into_iter().filter(|&caller| cx.callers(caller).nth(1).is_some()).count()
}

fn make(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<PassThroughPrivateState> {
    let site = fz.locate(operand.enclosing_instruction).ok()?;
    fz.function_of(site).filter(|&function| doublings(fz, function) < MAX_DOUBLINGS)?;
    let layers = if fz.coin() { random_layers(fz, ty) } else { Vec::new() };
    Some(PassThroughPrivateState { operand, layers, fresh_ids: Vec::new() })
}

pub(super) const PASS: Pass = Pass {
    name: "private-state-routes",
    makes: &[&PassThroughPrivateState::KIND],
    rate: 1..=3,
    follow_ups: &["function-controls", "parameters-by-pointer", "empty-access-chains"],
    run: |fz, chance| route_operands(fz, chance, |_, _, _| true, make),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    example!(
        PassThroughPrivateState,
        shader().completed_example(PassThroughPrivateState { operand: word(), ..Default::default() })
    );

    #[test]
    fn the_second_call_returns_what_the_first_was_given() {
        let step = PassThroughPrivateState { operand: word(), layers: layers(), fresh_ids: Vec::new() };
        Case::with(Stage::Compute, Version::V1_5, SHADER).keeps_result(step.clone(), &["OpFunctionCall", "Private"]);
        shader().is_fuzzed_by(&PASS);
        let make_pure = |cx: &mut Context| cx.module.edit(cx.def(MAIN).unwrap(), |main| main.operands[0] = 4);
        shader().knowing(make_pure).refuses(step, "pure");
    }

    #[test]
    fn routes_within_routes_stop_doubling_the_calls() {
        let deepest = (0..20).filter_map(|seed| {
            let settings = crate::Settings { seed, ..Default::default() };
            let mut fz = Fuzzer::new(shader().cx, &settings);
            (0..40).for_each(|_| fz.run_pass(&PASS, 100));
            fz.functions().iter().map(|&function| doublings(&fz, function)).max()
        });
        assert_eq!(deepest.max(), Some(MAX_DOUBLINGS));
    }
}
