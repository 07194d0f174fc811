use crate::steps::prelude::*;

message! {
    pub struct AddLoopPreheader {
        1 => loop_header_block: Id,
        2 => fresh_id: Fresh,
        3 => phi_id: Vec<Fresh>,
    }
}

pub struct Plan {
    header: Block,
    back_edge_block: Block,
    /// The mentions of the header, by branches and merge instructions outside the loop.
    entries: Vec<Use>,
}

/// How many ids for new phis a step has to give.
fn phi_ids_needed(cx: &Context, header: Block) -> usize {
    if cx.incoming(header).count() > 2 { cx.phis(header).count() } else { 0 }
}

impl Transformation for AddLoopPreheader {
    const KIND: Kind =
        Kind::new::<Self>(63, "add_loop_preheader", "Routes every entry into a loop through one new block.");

    type Plan = Plan;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Plan> {
        let header = cx.labelled(self.loop_header_block)?;
        require(cx.is_loop_header(header), "the block is not a loop header")?;
        let back_edge_block = cx.back_edge_block(header).or_refuse("the back edge is unreachable")?;
        let phi_ids = self.phi_id.get(..phi_ids_needed(cx, header)).or_refuse("a phi has no fresh id")?;
        cx.fresh_ids().claim_all(phi_ids.iter().copied().chain([self.fresh_id]))?;

        let is_entry = |at: &Use| {
            cx.op(at.inst) != Op::Phi && cx.block_of(at.inst).is_some_and(|block| !cx.dominates(header, block))
        };
        let entries: Vec<Use> = cx.uses(self.loop_header_block).filter(is_entry).collect();
        let declares_a_join = |at: &Use| !matches!(cx.op(at.inst), Op::Branch | Op::BranchConditional);
        require(
            entries.len() == 1 || entries.iter().any(declares_a_join) || !cx.reconverges_maximally(),
            "maximal reconvergence forbids a plain block with several predecessors",
        )?;
        Ok(Plan { header, back_edge_block, entries })
    }

    fn apply(&self, Plan { header, back_edge_block, entries }: Plan, cx: &mut Context) {
        let (label, back_label) = (self.fresh_id.0, cx.label(back_edge_block));
        let preheader = cx.module.add_block(BlockPlace::Before(header), label);
        entries.into_iter().for_each(|at| cx.module.set_use(at, label));
        let mut phi_ids = self.phi_id.iter();
        for phi in cx.phis(header).collect::<Vec<_>>() {
            let (from_loop, from_outside): (Vec<[Id; 2]>, _) =
                cx.phi_pairs(phi).iter().partition(|&&[_, parent]| parent == back_label);
            if from_outside.len() == 1 {
                let is_back_edge_first = matches!(cx.phi_pairs(phi), &[[_, parent], ..] if parent == back_label);
                let index = if is_back_edge_first { 3 } else { 1 };
                cx.module.set_use(Use { inst: phi, index }, label);
            } else if let Some(&Fresh(joined)) = phi_ids.next() {
                let Instruction { ty, result, .. } = cx.instruction(phi);
                cx.module.append(preheader, Instruction::value(Op::Phi, ty, joined, &from_outside));
                cx.module.replace(phi, Instruction::value(Op::Phi, ty, result, (joined, label, &from_loop)));
            }
        }
        cx.append_branch(preheader, self.loop_header_block);
    }
}

impl Fuzzer<'_> {
    /// The one block from which a loop is entered, which ends in `OpBranch` and heads no loop. It is
    /// added if there is none.
    pub(crate) fn preheader_of(&mut self, header: Block) -> Option<Block> {
        if let Some(back_edge_block) = self.back_edge_block(header) {
            let mut entries = self.incoming(header).filter(|&source| source != back_edge_block);
            let only_entry = entries.next().filter(|_| entries.next().is_none());
            let is_plain = |&source: &Block| self.branch_target(source).is_some() && !self.is_loop_header(source);
            if let Some(preheader) = only_entry.filter(is_plain) {
                return Some(preheader);
            }
        }
        self.add_preheader(header)
    }

    pub(crate) fn add_preheader(&mut self, header: Block) -> Option<Block> {
        let (fresh_id, phi_id) = (self.fresh_id(), self.fresh_id_list(phi_ids_needed(self, header)));
        self.apply(AddLoopPreheader { loop_header_block: self.label(header), fresh_id, phi_id })?;
        self.block(fresh_id.0)
    }
}

pub(super) const PASS: Pass = Pass {
    name: "loop-preheaders",
    makes: &[&AddLoopPreheader::KIND],
    rate: 20..=90,
    follow_ups: &["duplicate-regions", "outline-functions", "wrap-regions"],
    run: |fz, chance| {
        fz.for_each_block(chance, |fz, header| {
            fz.is_loop_header(header).then_some(())?;
            // Compiled GLSL gives every loop a preheader, so now and then one gets a second.
            if fz.below(4) == 0 { fz.add_preheader(header) } else { fz.preheader_of(header) }.map(drop)
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn preheader(header: u32, phi_ids: &[u32]) -> AddLoopPreheader {
        AddLoopPreheader { loop_header_block: Id(header), fresh_id: fresh(50), phi_id: fresh_list(phi_ids.to_vec()) }
    }

    fn loop_after_selection() -> String {
        with_after(LOOP, "%20 =", "OpSelectionMerge %21 None\nOpBranchConditional %8 %26 %21\n%26 = OpLabel")
            .replace("%10 %20 %33 %24", "%10 %20 %33 %24 %11 %26")
    }

    example!(AddLoopPreheader, Case::new(&loop_after_selection()).example(preheader(21, &[51])));

    #[test]
    fn one_entry_needs_no_new_phi() {
        let diff = "
            + OpBranch %50
            + %50 = OpLabel
              OpBranch %21
              %21 = OpLabel
            - %30 = OpPhi %5 %10 %20 %33 %24
            + %30 = OpPhi %5 %10 %50 %33 %24";
        Case::new(LOOP).applies(preheader(21, &[]), diff);
    }

    #[test]
    fn the_preheader_joins_the_entries_and_becomes_the_merge_block() {
        let diff = "
            - OpSelectionMerge %21 None
            - OpBranchConditional %8 %26 %21
            + OpSelectionMerge %50 None
            + OpBranchConditional %8 %26 %50
              %26 = OpLabel
            + OpBranch %50
            + %50 = OpLabel
            + %51 = OpPhi %5 %10 %20 %11 %26
              OpBranch %21
              %21 = OpLabel
            - %30 = OpPhi %5 %10 %20 %33 %24 %11 %26
            + %30 = OpPhi %5 %51 %50 %33 %24";
        Case::new(&loop_after_selection()).applies(preheader(21, &[51, 51]), diff);
    }

    #[test]
    fn refusals() {
        let case = Case::new(&loop_after_selection());
        case.refuses(preheader(22, &[51]), "not a loop header");
        case.refuses(preheader(21, &[]), "no fresh id");
        case.refuses(preheader(21, &[50]), "given twice");
        let once = LOOP.replace("OpBranch %24", "OpBranch %25").replace("OpPhi %5 %34 %23", "OpUndef %5");
        Case::new(&once).refuses(preheader(21, &[]), "back edge is unreachable");
    }

    #[test]
    fn maximal_reconvergence_forbids_an_undeclared_join() {
        let orphan = with_after(LOOP, "OpBranch %21", "%26 = OpLabel\nOpBranch %21")
            .replace("%10 %20 %33 %24", "%10 %20 %33 %24 %11 %26");
        Case::new(&orphan).then(preheader(21, &[51]));
        Case::new(&format!("{MAXIMAL_RECONVERGENCE}{orphan}")).refuses(preheader(21, &[51]), "several predecessors");
    }

    #[test]
    fn pass() {
        Case::new(&loop_after_selection()).is_fuzzed_by(&PASS);
    }
}
