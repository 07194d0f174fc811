use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::border::{duplicable_region, uses_outside};
use crate::rules::CallCost;
use crate::rules::branches::UNFIT_CONDITION;
use crate::rules::region::Region;
use crate::steps::prelude::*;

message! {
    pub struct DuplicateRegionWithSelection {
        1 => new_entry_fresh_id: Fresh,
        2 => condition_id: Id,
        3 => merge_label_fresh_id: Fresh,
        4 => entry_block_id: Id,
        5 => exit_block_id: Id,
        6 => original_label_to_duplicate_label: Vec<Pair<Id, Fresh>>,
        7 => original_id_to_duplicate_id: Vec<Pair<Id, Fresh>>,
        8 => original_id_to_phi_id: Vec<Pair<Id, Fresh>>,
    }
}

/// The pass copies no more than this, so that repeating it cannot double a shader again and again.
const MAX_INSTRUCTIONS: usize = 200;

/// A label or result of the region. An id that the message leaves out is `None`, and will be an overflow id.
struct Original {
    id: Id,
    copy: Option<Id>,
    joined: Option<Joined>,
}

/// A result that a phi joins with its copy.
struct Joined {
    phi: Option<Id>,
    uses_outside: Vec<Use>,
}

pub struct Plan {
    region: Region,
    /// The one predecessor of its entry.
    source: Block,
    originals: Vec<Original>,
}

fn is_joinable(cx: &Context, id: Id) -> bool {
    match cx.ty_of(id) {
        Type::Void | Type::NotAType | Type::Other(Op::TypeSampledImage) => false,
        Type::Pointer { .. } => cx.has_capability(Capability::VariablePointers),
        _ => true,
    }
}

/// The rules for a result that is available after the region. Gives its uses there, if a phi is to join it.
fn check_live_out(cx: &Context, region: &Region, id: Id, hazards: &mut Hazards) -> Check<Option<Vec<Use>>> {
    let uses = uses_outside(cx, region, id);
    if !is_joinable(cx, id) {
        return require(uses.is_empty(), "a result that no phi can hold is used after the region").map(|()| None);
    }
    cx.check_phi_type(cx.type_of(id).unwrap_or_default(), hazards)?;
    cx.require_decorations_suit_any_opcode(id)?;
    let is_ahead_of_phi = |at: &Use| {
        cx.op(at.inst) != Op::Phi
            && cx.block_of(at.inst).is_some_and(|user| cx.block_rank(user) < cx.block_rank(region.exit))
    };
    require(!uses.iter().any(is_ahead_of_phi), "an unreachable block would use a phi ahead of its definition")?;
    Ok(Some(uses))
}

impl DuplicateRegionWithSelection {
    /// In layout order, in which overflow ids are drawn. spirv-fuzz's order depends on memory addresses.
    fn originals(&self, cx: &Context, region: &Region, hazards: &mut Hazards) -> Check<Vec<Original>> {
        let [labels, copies, phis] =
            [&self.original_label_to_duplicate_label, &self.original_id_to_duplicate_id, &self.original_id_to_phi_id]
                .map(|map| hashed(map));
        let mut fresh_ids = cx.fresh_ids();
        fresh_ids.claim_all([self.new_entry_fresh_id, self.merge_label_fresh_id])?;
        let has_overflow_ids = LazyCell::new(|| cx.has_overflow_ids(self));
        let mut claim = |map: &FxHashMap<Id, Fresh>, id| match map.get(&id) {
            Some(&fresh) => fresh_ids.claim(fresh).map(Some),
            None => require(*has_overflow_ids, "a label or result has no fresh id").map(|()| None),
        };
        let mut originals = Vec::new();
        for &block in &region.blocks {
            originals.push(Original { id: cx.label(block), copy: claim(&labels, cx.label(block))?, joined: None });
            let is_live_out = cx.dominates(block, region.exit);
            for id in cx.body(block).filter_map(|inst| cx.result(inst)) {
                let mut original = Original { id, copy: claim(&copies, id)?, joined: None };
                if is_live_out && let Some(uses_outside) = check_live_out(cx, region, id, hazards)? {
                    original.joined = Some(Joined { phi: claim(&phis, id)?, uses_outside });
                }
                hazards.when(
                    cx.needs_decorations(id, true) && cx.may_run(block),
                    "an instruction loses decorations that it needs",
                );
                originals.push(original);
            }
        }
        Ok(originals)
    }
}

impl Transformation for DuplicateRegionWithSelection {
    const KIND: Kind = Kind::new::<Self>(
        75,
        "duplicate_region_with_selection",
        "Copies a region of blocks and chooses between the original and the copy.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let (region, source) =
            duplicable_region(cx, cx.labelled(self.entry_block_id)?, cx.labelled(self.exit_block_id)?)?;
        let condition = self.condition_id;
        require(cx.ty_of(condition) == Type::Bool, "the condition is not a boolean")?;
        require(cx.is_available_at_end(condition, source), "the condition is not available")?;
        let originals = self.originals(cx, &region, hazards)?;
        if cx.may_run(region.entry) && cx.may_run(source) {
            hazards.when(cx.is_unfit_to_branch_on(condition), UNFIT_CONDITION);
            let is_uniform = cx.op_of(condition).is_constant() && !cx.is_irrelevant(condition);
            hazards.when(
                !is_uniform && region.body(cx).any(|inst| cx.is_or_calls_convergent(inst) && cx.inst_may_run(inst)),
                "invocations may diverge around a convergent operation",
            );
            if !is_uniform {
                cx.check_may_run_apart(region.body(cx), hazards);
                cx.check_may_part(cx.terminator(region.entry), hazards);
            }
        }
        CallCost::with_copies(cx, region.body(cx)).check(CallCost::TOLERABLE, hazards);
        Ok(Plan { region, source, originals })
    }

    fn apply(&self, Plan { region, source, originals }: Plan, cx: &mut Context) {
        let (header_label, merge_label) = (self.new_entry_fresh_id.0, self.merge_label_fresh_id.0);
        let (mut copies, mut phis) = (FxHashMap::default(), Vec::new());
        for Original { id, copy, joined } in originals {
            copies.insert(id, copy.unwrap_or_else(|| cx.draw_overflow_id()));
            phis.extend(
                joined.map(|joined| (id, joined.phi.unwrap_or_else(|| cx.draw_overflow_id()), joined.uses_outside)),
            );
        }
        let copy_of = |id| copies.get(&id).copied().unwrap_or(id);
        let (entry_label, exit_label) = (self.entry_block_id, self.exit_block_id);

        let header = cx.module.add_block(BlockPlace::Before(region.entry), header_label);
        let entries: Vec<Use> = cx.uses(entry_label).filter(|at| cx.op(at.inst).is_terminator()).collect();
        entries.into_iter().for_each(|at| cx.module.set_use(at, header_label));
        cx.replace_phi_parent(region.entry, cx.label(source), header_label);
        let merge = cx.module.split_block(cx.terminator(region.exit), merge_label);

        let mut previous = region.exit;
        for &block in &region.blocks {
            let copy = cx.module.add_block(BlockPlace::After(previous), copy_of(cx.label(block)));
            for inst in cx.body(block).collect::<Vec<_>>() {
                cx.module.append(copy, cx.renamed(inst, copy_of));
            }
            previous = if block == region.exit { merge } else { copy };
        }
        cx.module.append(header, Instruction::new(Op::SelectionMerge, (merge_label, 0)));
        cx.module.append(
            header,
            Instruction::new(Op::BranchConditional, [self.condition_id, entry_label, copy_of(entry_label)]),
        );

        for (id, phi, uses_outside) in phis {
            uses_outside.into_iter().for_each(|at| cx.module.set_use(at, phi));
            cx.module.move_annotations(id, phi);
            let (ty, pairs) = (cx.type_of(id).unwrap_or_default(), [id, exit_label, copy_of(id), copy_of(exit_label)]);
            cx.module.insert_before(cx.terminator(merge), Instruction::value(Op::Phi, ty, phi, pairs));
        }
    }
}

impl Fuzzer<'_> {
    fn random_region_from(&mut self, block: Block) -> Option<(Region, Block)> {
        self.is_reachable(block).then_some(())?;
        let is_fit_entry = self.only_incoming(block).is_some() && !self.is_merge_or_continue(block);
        let entry = if is_fit_entry { block } else { self.split_before(self.block_start(block))? };
        let post_dominators = std::iter::successors(Some(entry), |&block| self.immediate_post_dominator(block));
        let candidates = post_dominators.take(8).take_while(|&exit| self.dominates(entry, exit));
        let mut exits: Vec<Block> = candidates.filter(|&exit| self.merge_inst(exit).is_none()).collect();
        self.shuffle(&mut exits);
        let is_modest = |(region, _): &(Region, Block)| {
            region.body(self).nth(MAX_INSTRUCTIONS).is_none()
                && CallCost::with_copies(self, region.body(self)).is_within(CallCost::MODEST)
        };
        exits.into_iter().filter_map(|exit| duplicable_region(self, entry, exit).ok()).find(is_modest)
    }

    fn duplicate(&mut self, region: Region, source: Block) -> Option<()> {
        // With a computed condition, both the region and its copy may run.
        let is_convergent =
            region.body(self).any(|inst| self.is_or_calls_convergent(inst) || self.is_cooperative(inst));
        let computed = self
            .bool_type()
            .filter(|_| !is_convergent)
            .and_then(|ty| self.sample_of_type(self.terminator(source), ty, |cx, id| !cx.is_unfit_to_branch_on(id)));
        let value = self.coin();
        let condition_id = computed.or_else(|| self.need_bool(value, Relevant))?;

        let labels = region.blocks.iter().map(|&block| self.label(block)).collect();
        let results: Vec<Id> = region.body(self).filter_map(|inst| self.result(inst)).collect();
        let is_live_out = |&id: &Id| self.defining_block(id).is_some_and(|home| self.dominates(home, region.exit));
        let live_outs = results.iter().copied().filter(is_live_out).collect();
        let step = DuplicateRegionWithSelection {
            new_entry_fresh_id: self.fresh_id(),
            condition_id,
            merge_label_fresh_id: self.fresh_id(),
            entry_block_id: self.label(region.entry),
            exit_block_id: self.label(region.exit),
            original_label_to_duplicate_label: self.fresh_id_map(labels),
            original_id_to_duplicate_id: self.fresh_id_map(results),
            original_id_to_phi_id: self.fresh_id_map(live_outs),
        };
        self.apply(step)
    }
}

pub(super) const PASS: Pass = Pass {
    name: "duplicate-regions",
    makes: &[&DuplicateRegionWithSelection::KIND],
    rate: 20..=50,
    follow_ups: &["outline-functions"],
    run: |fz, chance| {
        fz.for_each_function(chance, |fz, function| {
            let blocks: Vec<Block> = fz.blocks(function).collect();
            (0..3).find_map(|_| {
                let (region, source) = fz.pick(&blocks).and_then(|block| fz.random_region_from(block))?;
                fz.duplicate(region, source)
            })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn duplicate(entry: u32, exit: u32, condition: u32) -> DuplicateRegionWithSelection {
        DuplicateRegionWithSelection {
            new_entry_fresh_id: fresh(50),
            condition_id: Id(condition),
            merge_label_fresh_id: fresh(51),
            entry_block_id: Id(entry),
            exit_block_id: Id(exit),
            ..Default::default()
        }
    }

    fn case(shader: &str) -> Case {
        Case::new(shader).overflowing_after(51)
    }

    example!(DuplicateRegionWithSelection, case(CHAIN).example(duplicate(21, 21, 9)));

    #[test]
    fn later_code_sees_a_phi_of_the_original_and_the_copy() {
        let diff = "
            - OpName %32 \"sum\"
            + OpName %54 \"sum\"
            ...
            - OpBranch %21
            + OpBranch %50
            + %50 = OpLabel
            + OpSelectionMerge %51 None
            + OpBranchConditional %9 %21 %52
              %21 = OpLabel
              %32 = OpIAdd %5 %31 %11
            + OpBranch %51
            + %52 = OpLabel
            + %53 = OpIAdd %5 %31 %11
            + OpBranch %51
            + %51 = OpLabel
            + %54 = OpPhi %5 %32 %21 %53 %52
              OpBranch %22
              %22 = OpLabel
            - %33 = OpPhi %5 %32 %21
            + %33 = OpPhi %5 %54 %51";
        let shader = format!("OpName %32 \"sum\"{CHAIN}");
        let step = DuplicateRegionWithSelection {
            original_label_to_duplicate_label: pairs(&[(21, 52)], fresh),
            // An entry for something outside the region is ignored.
            original_id_to_duplicate_id: pairs(&[(32, 53), (11, 12)], fresh),
            original_id_to_phi_id: pairs(&[(32, 54)], fresh),
            ..duplicate(21, 21, 9)
        };
        Case::new(&shader).applies(step.clone(), diff);
        case(&shader).applies(duplicate(21, 21, 9), diff);
        Case::new(&shader).refuses(duplicate(21, 21, 9), "no fresh id");
        Case::new(&shader).refuses(DuplicateRegionWithSelection { merge_label_fresh_id: fresh(54), ..step }, "twice");
    }

    #[test]
    fn overflow_ids_are_not_drawn_where_they_could_collide() {
        let late = DuplicateRegionWithSelection { merge_label_fresh_id: fresh(52), ..duplicate(21, 21, 9) };
        case(CHAIN).refuses(late, "no fresh id");
        let unreserved = crate::steps::declarations::AddTypeStruct { fresh_id: fresh(53), member_type_id: vec![INT] };
        case(CHAIN).then(unreserved).refuses(duplicate(21, 21, 9), "no fresh id");
    }

    #[test]
    fn whole_constructs_are_copied() {
        let looping = with_after(LOOP, "%20 =", "OpBranch %26\n%26 = OpLabel").replace("%10 %20", "%10 %26");
        let case = case(&looping);
        case.then(duplicate(26, 25, 9));
        case.then(duplicate(22, 23, 31));
        case.refuses(duplicate(22, 24, 9), "crosses the boundary");
        case.refuses(duplicate(21, 25, 9), "exactly one predecessor");
        case.refuses(duplicate(26, 21, 9), "is a header");
        case.refuses(duplicate(26, 22, 9), "post-dominate");
        case.refuses(duplicate(26, 25, 31), "not available");
        case.refuses(duplicate(26, 25, 10), "not a boolean");
    }

    #[test]
    fn any_terminator_moves_to_the_merge_block() {
        let shader = CHAIN.replace("OpLoad %5 %30", "OpCopyObject %5 %12").replace("OpStore %30 %33", "Keep %33");
        let shader = shader.replace("OpReturn", "OpTerminateInvocation");
        Case::with(Stage::Fragment, Version::V1_6, &shader).overflowing_after(51).then(duplicate(21, 22, 9));
    }

    #[test]
    fn what_no_phi_can_hold_stays_inside() {
        let pointer = with_after(CHAIN, "%32 =", "%34 = OpCopyObject %18 %30");
        case(&pointer).then(duplicate(21, 21, 9));
        case(&pointer.replace("OpStore %30", "OpStore %34")).refuses(duplicate(21, 21, 9), "no phi can hold");
        let no_wrap = Case::with(Stage::Compute, Version::V1_4, &format!("OpDecorate %32 NoSignedWrap{CHAIN}"));
        no_wrap.overflowing_after(51).refuses(duplicate(21, 21, 9), "only suits another opcode");
    }

    #[test]
    fn an_unreachable_block_may_not_feed_a_phi_of_the_region() {
        let orphan =
            with_after(CHAIN, "OpBranch %22", "%23 = OpLabel\nOpBranch %22").replace("%32 %21", "%32 %21 %10 %23");
        case(&orphan).refuses(duplicate(21, 22, 9), "another way in");
    }

    #[test]
    fn an_unstructured_loop_may_not_enter_the_region() {
        kernel().overflowing_after(51).refuses(duplicate(21, 23, 9), "another way in");
    }

    #[test]
    fn hazards() {
        case(CHAIN).irrelevant(&[9]).warns(duplicate(21, 21, 9), "irrelevant");
        case(&format!("OpDecorate %32 NoContraction{CHAIN}")).warns(duplicate(21, 21, 9), "loses decorations");
        let voting = case(&format!("{SUBGROUPS}{}", with_after(LOOP, "%34 =", VOTE)));
        voting.warns(duplicate(22, 23, 31), "convergent");
        voting.then(duplicate(22, 23, 9));
    }

    #[test]
    fn copied_calls_must_not_multiply() {
        // Each function calls the next one twice, and the last is called 512 times.
        let function = |id: u32| {
            let calls = [id + 2, id + 3].map(|call| format!("%{call} = OpFunctionCall %2 %{}\n", id + 10));
            let calls = if id < 190 { calls.concat() } else { String::new() };
            format!("\n%{id} = OpFunction %2 None %3\n%{} = OpLabel\n{calls}OpReturn", id + 1)
        };
        let callees: String = (100..200).step_by(10).map(function).collect();
        let calling = |callee| {
            let call = format!("%40 = OpFunctionCall %2 %{callee}");
            Case::new(&(with_after(CHAIN, "%32 =", &call) + &callees)).overflowing_after(51)
        };
        calling(100).warns(duplicate(21, 21, 9), "huge");
        calling(180).then(duplicate(21, 21, 9));
    }

    #[test]
    fn a_sampler_needs_a_phi_even_if_it_is_unused() {
        let case = case(&format!("{SAMPLER}{}", with_after(CHAIN, "%32 =", LOAD_SAMPLER)));
        case.refuses(duplicate(21, 21, 9), "cannot hold an image or sampler");
    }

    #[test]
    fn pass() {
        Case::new(LOOP).is_fuzzed_by(&PASS);
        Case::new(DIAMOND).is_fuzzed_by(&PASS);
    }
}
