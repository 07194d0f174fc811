use super::dead_edge::{DeadEdge, is_within_reach};
use crate::steps::prelude::*;

message! {
    pub struct AddDeadBreak {
        1 => from_block: Id,
        2 => to_block: Id,
        3 => break_condition_value: bool,
        4 => phi_id: Vec<Id>,
    }
}

/// The reachable merge blocks to which a block that ends in `OpBranch` could gain an edge.
fn exits(cx: &Context, from: Block) -> impl Iterator<Item = Block> {
    let merges = if cx.is_loop_header(from) {
        [cx.merge_inst(from), None]
    } else {
        let nesting = cx.nesting(from);
        // Only the back-edge block may leave a continue construct.
        let may_leave = |&merge: &Inst| !nesting.in_continue || cx.branch_target(from) == Some(cx.header_of(merge));
        let selection = nesting.construct.filter(|&merge| Some(merge) != nesting.innermost_loop);
        [selection, nesting.innermost_loop.filter(may_leave)]
    };
    merges.into_iter().filter_map(|merge| cx.merge_block(merge?)).filter(|&exit| cx.is_reachable(exit))
}

impl Transformation for AddDeadBreak {
    const KIND: Kind = Kind::new::<Self>(8, "add_dead_break", "Adds a never-taken edge out of a construct.");

    type Plan = DeadEdge;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<DeadEdge> {
        let (from, to) = (cx.labelled(self.from_block)?, cx.labelled(self.to_block)?);
        require(exits(cx, from).any(|exit| exit == to), "the target is not a reachable exit of the block")?;
        DeadEdge::check(cx, from, to, self.break_condition_value, &self.phi_id)
    }

    fn apply(&self, edge: DeadEdge, cx: &mut Context) {
        edge.apply(&self.phi_id, cx);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "dead-breaks",
    makes: &[&AddDeadBreak::KIND],
    rate: 5..=80,
    follow_ups: &["obfuscate-constants"],
    run: |fz, chance| {
        fz.for_each_block(chance, |fz, from| {
            fz.branch_target(from)?;
            let exits: Vec<Block> = exits(fz, from).collect();
            let to = fz.pick(&exits).filter(|&to| is_within_reach(fz, from, to))?;
            let (break_condition_value, phi_id) = fz.prepare_dead_edge(from, to)?;
            fz.apply(AddDeadBreak { from_block: fz.label(from), to_block: fz.label(to), break_condition_value, phi_id })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn dead_break(from: u32, to: u32, phi_values: &[u32]) -> AddDeadBreak {
        AddDeadBreak { from_block: Id(from), to_block: Id(to), break_condition_value: false, phi_id: ids(phi_values) }
    }

    example!(AddDeadBreak, Case::new(LOOP).example(dead_break(22, 25, &[])));

    #[test]
    fn the_body_and_the_back_edge_block_may_leave_a_loop() {
        Case::new(LOOP).applies(dead_break(22, 25, &[]), "- OpBranch %23\n+ OpBranchConditional %9 %25 %23");
        let diff = "%33 = OpCopyObject %5 %32\n- OpBranch %21\n+ OpBranchConditional %9 %25 %21";
        Case::new(LOOP).applies(dead_break(24, 25, &[]), diff);
    }

    #[test]
    fn the_merge_block_of_a_selection_gains_a_parent() {
        let case =
            Case::new(&with_after(DIAMOND, "%33 =", "OpBranch %24\n%24 = OpLabel").replace("%33 %21", "%33 %24"));
        let diff = "
            - OpBranch %24
            + OpBranchConditional %9 %23 %24
            ...
            - %35 = OpPhi %5 %33 %24 %34 %22
            + %35 = OpPhi %5 %33 %24 %34 %22 %12 %21";
        case.applies(dead_break(21, 23, &[12]), diff);
        case.refuses(dead_break(21, 23, &[1]), "wrong type");
        case.refuses(dead_break(21, 22, &[]), "not a reachable exit");
    }

    #[test]
    fn no_other_block_leaves_a_continue_construct_even_if_unreachable() {
        let long_continue = with_after(LOOP, "%33 =", "OpBranch %26\n%26 = OpLabel").replace("%33 %24", "%33 %26");
        Case::new(&long_continue).refuses(dead_break(24, 25, &[]), "not a reachable exit");
        let skipped = long_continue.replace("OpBranch %24", "OpBranch %25").replace("OpPhi %5 %34 %23", "OpUndef %5");
        Case::new(&skipped).refuses(dead_break(24, 25, &[]), "not a reachable exit");
    }

    #[test]
    fn maximal_reconvergence_forbids_equal_targets() {
        Case::new(DIAMOND).then(dead_break(21, 23, &[]));
        Case::new(&format!("{MAXIMAL_RECONVERGENCE}{DIAMOND}")).refuses(dead_break(21, 23, &[]), "equal targets");
    }

    #[test]
    fn pass() {
        Case::new(LOOP).is_fuzzed_by(&PASS);
    }
}
