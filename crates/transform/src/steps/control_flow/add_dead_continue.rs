use super::dead_edge::{DeadEdge, is_within_reach};
use crate::steps::prelude::*;

message! {
    pub struct AddDeadContinue {
        1 => from_block: Id,
        2 => continue_condition_value: bool,
        3 => phi_id: Vec<Id>,
    }
}

/// That of the block's own loop, or else of the innermost one around it.
fn nearest_continue_target(cx: &Context, from: Block) -> Option<Block> {
    cx.continue_target(cx.loop_merge(from).or_else(|| cx.nesting(from).innermost_loop)?)
}

/// The continue target to which a block could gain an edge.
fn target(cx: &Context, from: Block) -> Check<Block> {
    let target = nearest_continue_target(cx, from).or_refuse("the block is not in a loop")?;
    require(cx.is_reachable(target), "the continue target is unreachable")?;
    // Dominance says nothing of an unreachable block, so the nesting is asked too.
    let is_past_target = cx.dominates(target, from) || !cx.is_loop_header(from) && cx.nesting(from).in_continue;
    require(!is_past_target, "the block is in the continue construct")?;
    require(!cx.is_active_merge(target), "the continue target is also a merge block")?;
    Ok(target)
}

impl Transformation for AddDeadContinue {
    const KIND: Kind =
        Kind::new::<Self>(12, "add_dead_continue", "Adds a never-taken edge to the continue target of a loop.");

    type Plan = DeadEdge;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<DeadEdge> {
        let from = cx.labelled(self.from_block)?;
        DeadEdge::check(cx, from, target(cx, from)?, self.continue_condition_value, &self.phi_id)
    }

    fn apply(&self, edge: DeadEdge, cx: &mut Context) {
        edge.apply(&self.phi_id, cx);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "dead-continues",
    makes: &[&AddDeadContinue::KIND],
    rate: 5..=80,
    follow_ups: &["obfuscate-constants"],
    run: |fz, chance| {
        fz.for_each_block(chance, |fz, from| {
            nearest_continue_target(fz, from).filter(|&to| is_within_reach(fz, from, to))?;
            let (continue_condition_value, phi_id) = fz.prepare_dead_edge(from, target(fz, from).ok()?)?;
            fz.apply(AddDeadContinue { from_block: fz.label(from), continue_condition_value, phi_id })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::LOOP;
    use crate::testing::*;

    fn dead_continue(from: u32, continue_condition_value: bool, phi_values: &[u32]) -> AddDeadContinue {
        AddDeadContinue { from_block: Id(from), continue_condition_value, phi_id: ids(phi_values) }
    }

    example!(AddDeadContinue, Case::new(LOOP).example(dead_continue(22, true, &[30])));

    #[test]
    fn the_target_gains_a_parent() {
        let diff = |branch| {
            format!(
                "- OpBranch %23
                 + OpBranchConditional {branch}
                 ...
                 - %32 = OpPhi %5 %34 %23
                 + %32 = OpPhi %5 %34 %23 %30 %22"
            )
        };
        Case::new(LOOP).applies(dead_continue(22, true, &[30]), &diff("%8 %23 %24"));
        Case::new(LOOP).applies(dead_continue(22, false, &[30, 99]), &diff("%9 %24 %23"));
    }

    #[test]
    fn an_existing_edge_is_doubled_only_before_spirv_1_6() {
        Case::new(LOOP).applies(dead_continue(23, true, &[]), "- OpBranch %24\n+ OpBranchConditional %8 %24 %24");
        Case::new(LOOP).refuses(dead_continue(23, true, &[10]), "edge that exists");
        Case::with(Stage::Compute, Version::V1_6, LOOP).refuses(dead_continue(23, true, &[]), "equal targets");
    }

    #[test]
    fn refusals() {
        let case = Case::new(LOOP);
        case.refuses(dead_continue(30, true, &[10]), "not a block");
        case.refuses(dead_continue(20, true, &[10]), "not in a loop");
        case.refuses(dead_continue(21, true, &[10]), "does not end in OpBranch");
        case.refuses(dead_continue(24, true, &[10]), "in the continue construct");
        case.refuses(dead_continue(22, true, &[]), "has no value");
        case.refuses(dead_continue(22, true, &[8]), "wrong type");
        case.refuses(dead_continue(22, true, &[34]), "not available");
        case.irrelevant(&[8]).refuses(dead_continue(22, true, &[10]), "lacks the boolean");
    }

    #[test]
    fn the_edge_may_not_skip_a_definition() {
        let case = Case::new(&LOOP.replace("OpCopyObject %5 %32", "OpCopyObject %5 %34"));
        case.refuses(dead_continue(22, true, &[10]), "no longer dominate");
    }

    #[test]
    fn an_unreachable_continue_target_is_left_alone() {
        let case = Case::new(&LOOP.replace("OpBranch %24", "OpBranch %25").replace("OpPhi %5 %34 %23", "OpUndef %5"));
        case.refuses(dead_continue(22, true, &[]), "unreachable");
    }

    #[test]
    fn pass() {
        Case::new(LOOP).is_fuzzed_by(&PASS);
    }
}
