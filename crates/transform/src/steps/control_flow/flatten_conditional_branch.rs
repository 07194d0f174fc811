use rustc_hash::FxHashMap;

use super::arms::{Arms, is_guarded};
use crate::rules::branches::targets_for;
use crate::steps::prelude::*;

message! {
    pub struct FlattenConditionalBranch {
        1 => header_block_id: Id,
        2 => true_branch_first: bool,
        /// The selectors may be 0 from SPIR-V 1.4 on, or where no phi has that many components.
        3 => fresh_id_for_bvec2_selector: Fresh,
        4 => fresh_id_for_bvec3_selector: Fresh,
        5 => fresh_id_for_bvec4_selector: Fresh,
        6 => side_effect_wrapper_info: Vec<SideEffectWrapperInfo>,
    }

    /// The ids for the selection around one impure instruction. The last four serve only one that has a value.
    pub struct SideEffectWrapperInfo {
        1 => instruction: InstructionDescriptor,
        2 => merge_block_id: Fresh,
        3 => execute_block_id: Fresh,
        4 => actual_result_id: Fresh,
        5 => alternative_block_id: Fresh,
        6 => placeholder_result_id: Fresh,
        7 => value_to_copy_id: Id,
    }
}

pub struct Plan {
    arms: Arms,
    /// The place in the message of each instruction's wrapper.
    wrappers: FxHashMap<Inst, usize>,
}

/// The type of the instruction's result, unless it has none or that is void.
fn value_type_of(cx: &Context, inst: Inst) -> Option<Id> {
    cx.value_type(cx.result(inst)?)
}

impl SideEffectWrapperInfo {
    /// Takes the ids from `draw`, in the order in which overflow ids are drawn.
    fn drawn(has_value: bool, mut draw: impl FnMut() -> Fresh) -> Self {
        let mut wrapper = Self { merge_block_id: draw(), execute_block_id: draw(), ..Self::default() };
        if has_value {
            (wrapper.actual_result_id, wrapper.alternative_block_id) = (draw(), draw());
            wrapper.placeholder_result_id = draw();
        }
        wrapper
    }

    fn overflowing(cx: &mut Context, inst: Inst) -> Self {
        let ty = value_type_of(cx, inst);
        let zero = ty.and_then(|ty| cx.find_zero(ty, Irrelevant).or_else(|| cx.find_zero(ty, Relevant)));
        Self {
            value_to_copy_id: zero.unwrap_or_default(),
            ..Self::drawn(ty.is_some(), || Fresh(cx.draw_overflow_id()))
        }
    }

    fn check(&self, cx: &Context, inst: Inst, fresh_ids: &mut FreshIds) -> Check {
        fresh_ids.claim_all([self.merge_block_id, self.execute_block_id])?;
        let Some(ty) = value_type_of(cx, inst) else { return Ok(()) };
        fresh_ids.claim_all([self.actual_result_id, self.alternative_block_id, self.placeholder_result_id])?;
        require(cx.operand_type(self.value_to_copy_id, inst)? == ty, "the value to copy has the wrong type")
    }

    /// Makes `inst` run only when the condition has that value. Gives the block with what followed it.
    /// The condition stays the same, so the same invocations run a derivative or a subgroup operation.
    fn wrap(&self, cx: &mut Context, before: Block, inst: Inst, condition: Id, runs_when: bool) -> Block {
        let (execute_label, merge_label) = (self.execute_block_id.0, self.merge_block_id.0);
        let execute = cx.module.split_block(inst, execute_label);
        let merge = cx.module.split_block(cx.next(inst).expect("a terminator is not guarded"), merge_label);
        let mut skip_label = merge_label;
        if let Some(ty) = value_type_of(cx, inst) {
            let (actual, placeholder) = (self.actual_result_id.0, self.placeholder_result_id.0);
            skip_label = self.alternative_block_id.0;
            let alternative = cx.module.add_block(BlockPlace::After(execute), skip_label);
            let copied = self.value_to_copy_id.given();
            let op = if copied.is_some() { Op::CopyObject } else { Op::Undef };
            cx.module.append(alternative, Instruction::value(op, ty, placeholder, copied));
            cx.append_branch(alternative, merge_label);
            cx.mark_irrelevant(placeholder);

            let result = cx.result(inst).unwrap_or_default();
            cx.module.edit(inst, |inst| inst.result = actual);
            let pairs = [actual, execute_label, placeholder, skip_label];
            cx.module.insert(Place::BlockFront(merge), Instruction::value(Op::Phi, ty, result, pairs));
        }
        cx.end_with_selection(before, merge_label, condition, targets_for(runs_when, execute_label, skip_label));
        merge
    }
}

impl FlattenConditionalBranch {
    /// The selector that the message gives for values of this type, with its number of components.
    fn selector_for(&self, cx: &Context, ty: Id) -> Option<(Id, u32)> {
        let count = cx.lanes(ty).1;
        let selector = *self.selectors().get((count as usize).checked_sub(2)?)?;
        Some((selector.0.given()?, count))
    }

    fn selectors(&self) -> [Fresh; 3] {
        [self.fresh_id_for_bvec2_selector, self.fresh_id_for_bvec3_selector, self.fresh_id_for_bvec4_selector]
    }

    fn check_selectable(&self, cx: &Context, ty: Id) -> Check {
        if let Some((_, count)) = self.selector_for(cx, ty) {
            return selector_type(cx, count).map(drop).or_refuse("the module lacks the type of a selector");
        }
        match cx.ty(ty) {
            Type::Bool | Type::Int { .. } | Type::Float { .. } | Type::Pointer { .. } => Ok(()),
            Type::Other(_) => Err(Refusal("a phi has a type that cannot be selected")),
            _ => require(cx.version() >= Version::V1_4, "before SPIR-V 1.4, a select needs a scalar or a selector"),
        }
    }

    fn replace_phis_with_selects(&self, cx: &mut Context, arms: &Arms) {
        let parents = arms.blocks.each_ref().map(|arm| arm.last().copied().unwrap_or(arms.header));
        let mut selectors = Vec::new();
        for phi in cx.phis(arms.join).collect::<Vec<_>>() {
            let Instruction { ty, result, .. } = cx.instruction(phi);
            let selector = self.selector_for(cx, ty);
            selectors.extend(selector);
            let values = parents.map(|parent| cx.phi_value_from(phi, parent).unwrap_or_default());
            let condition = selector.map_or(arms.condition, |(selector, _)| selector);
            cx.module.replace(phi, Instruction::value(Op::Select, ty, result, (condition, values)));
        }
        selectors.sort_unstable_by_key(|&(_, count)| count);
        selectors.dedup();
        for (selector, count) in selectors {
            let (ty, lanes) = (selector_type(cx, count).unwrap_or_default(), vec![arms.condition; count as usize]);
            cx.module
                .insert(Place::BlockFront(arms.join), Instruction::value(Op::CompositeConstruct, ty, selector, &lanes));
        }
    }

    /// Wraps each impure instruction of an arm. Gives the block that the arm now ends in.
    fn guard_arm(&self, cx: &mut Context, plan: &Plan, runs_when: bool) -> Option<Block> {
        let mut last = None;
        for &block in &plan.arms.blocks[usize::from(!runs_when)] {
            let mut rest = block;
            for inst in cx.body(block).filter(|&inst| is_guarded(cx.op(inst))).collect::<Vec<_>>() {
                let wrapper = match plan.wrappers.get(&inst) {
                    Some(&place) => self.side_effect_wrapper_info[place].clone(),
                    None => SideEffectWrapperInfo::overflowing(cx, inst),
                };
                // spirv-fuzz knows only the blocks around the first instruction to be dead, and replay must agree.
                let (is_dead, has_value) = (rest == block && cx.is_dead(block), value_type_of(cx, inst).is_some());
                rest = wrapper.wrap(cx, rest, inst, plan.arms.condition, runs_when);
                if is_dead {
                    let alternative = has_value.then_some(wrapper.alternative_block_id);
                    let labels = [wrapper.execute_block_id, wrapper.merge_block_id].into_iter().chain(alternative);
                    labels.for_each(|Fresh(label)| cx.mark_dead(label));
                }
            }
            last = Some(rest);
        }
        last
    }
}

fn selector_type(cx: &Context, count: u32) -> Option<Id> {
    cx.vector_type(cx.bool_type()?, count)
}

impl Transformation for FlattenConditionalBranch {
    const KIND: Kind = Kind::new::<Self>(
        76,
        "flatten_conditional_branch",
        "Runs both arms of an if/else, guarding each impure instruction and selecting the results.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let arms = Arms::find(cx, cx.labelled(self.header_block_id)?, hazards)?;
        let mut fresh_ids = cx.fresh_ids();
        fresh_ids.claim_all(self.selectors().into_iter().filter(|selector| selector.0 != Id::NONE))?;
        let mut wrappers = FxHashMap::default();
        for (place, wrapper) in self.side_effect_wrapper_info.iter().enumerate() {
            if let Ok(inst) = cx.locate(wrapper.instruction)
                && *wrappers.entry(inst).or_insert(place) == place
            {
                wrapper.check(cx, inst, &mut fresh_ids)?;
            }
        }
        require(
            arms.guarded(cx).all(|inst| wrappers.contains_key(&inst)) || cx.has_overflow_ids(self),
            "an impure instruction has no fresh ids",
        )?;
        cx.phis(arms.join).try_for_each(|phi| self.check_selectable(cx, cx.result_type(phi).unwrap_or_default()))?;
        Ok(Plan { arms, wrappers })
    }

    fn apply(&self, plan: Plan, cx: &mut Context) {
        let Arms { header, join, ref blocks, .. } = plan.arms;
        if !plan.arms.are_empty() {
            self.replace_phis_with_selects(cx, &plan.arms);
        }
        let [first, second] =
            [!self.true_branch_first, self.true_branch_first].map(|is_false| &blocks[usize::from(is_false)]);
        let mut previous = header;
        for &block in first.iter().chain(second) {
            cx.module.move_block(block, BlockPlace::After(std::mem::replace(&mut previous, block)));
        }
        self.guard_arm(cx, &plan, !self.true_branch_first);
        let end_of_first = self.guard_arm(cx, &plan, self.true_branch_first);

        let branch_to = |cx: &mut Context, from, to| {
            cx.module.replace(cx.terminator(from), Instruction::new(Op::Branch, cx.label(to)));
        };
        cx.module.remove(cx.block_exit(header));
        branch_to(cx, header, first.iter().chain(second).copied().next().unwrap_or(join));
        if let (Some(end_of_first), Some(&start_of_second)) = (end_of_first, second.first()) {
            branch_to(cx, end_of_first, start_of_second);
            cx.replace_phi_parent(start_of_second, cx.label(header), cx.label(end_of_first));
        }
    }
}

fn try_header(fz: &mut Fuzzer, header: Block) -> Option<()> {
    let arms = without_hazards(|hazards| Arms::find(fz, header, hazards)).ok()?;
    let mut selectors = [Fresh::default(); 3];
    for (count, selector) in (2..).zip(&mut selectors) {
        let is_needed = fz.phis(arms.join).any(|phi| fz.result_type(phi).is_some_and(|ty| fz.lanes(ty).1 == count));
        if is_needed && (fz.version() < Version::V1_4 || fz.coin()) {
            fz.need_vector_type(fz.bool_type()?, count)?;
            *selector = fz.fresh_id();
        }
    }
    let mut side_effect_wrapper_info = Vec::new();
    for inst in arms.guarded(fz).collect::<Vec<_>>() {
        let ty = value_type_of(fz, inst);
        let value_to_copy_id = ty.map_or(Some(Id::NONE), |ty| fz.need_placeholder(ty))?;
        let ids = SideEffectWrapperInfo::drawn(ty.is_some(), || fz.fresh_id());
        side_effect_wrapper_info.push(SideEffectWrapperInfo {
            instruction: fz.describe(inst),
            value_to_copy_id,
            ..ids
        });
    }
    let true_branch_first = fz.coin();
    let [fresh_id_for_bvec2_selector, fresh_id_for_bvec3_selector, fresh_id_for_bvec4_selector] = selectors;
    fz.apply(FlattenConditionalBranch {
        header_block_id: fz.label(header),
        true_branch_first,
        fresh_id_for_bvec2_selector,
        fresh_id_for_bvec3_selector,
        fresh_id_for_bvec4_selector,
        side_effect_wrapper_info,
    })
}

pub(super) const PASS: Pass = Pass {
    name: "flatten-branches",
    makes: &[&FlattenConditionalBranch::KIND],
    rate: 45..=95,
    follow_ups: &["obfuscate-constants", "outline-functions", "replace-irrelevant-ids"],
    run: |fz, chance| fz.for_each_block(chance, try_header),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn flatten(header: u32, true_branch_first: bool) -> FlattenConditionalBranch {
        FlattenConditionalBranch { header_block_id: Id(header), true_branch_first, ..Default::default() }
    }

    /// A diamond whose true arm stores and whose false arm loads.
    fn impure() -> String {
        with_after(DIAMOND, "%33 =", "OpStore %30 %12").replace("OpIMul %5 %31 %12", "OpLoad %5 %30")
    }

    example!(FlattenConditionalBranch, Case::new(DIAMOND).example(flatten(20, true)));

    #[test]
    fn pure_arms_run_in_either_order() {
        let diff = "
            - OpSelectionMerge %23 None
            - OpBranchConditional %32 %21 %22
            + OpBranch %22
            + %22 = OpLabel
            + %34 = OpIMul %5 %31 %12
            + OpBranch %21
              %21 = OpLabel
              %33 = OpIAdd %5 %31 %11
              OpBranch %23
            - %22 = OpLabel
            - %34 = OpIMul %5 %31 %12
            - OpBranch %23
              %23 = OpLabel
            - %35 = OpPhi %5 %33 %21 %34 %22
            + %35 = OpSelect %5 %32 %33 %34";
        Case::new(DIAMOND).applies(flatten(20, false), diff);
        Case::new(&DIAMOND.replace("OpIMul %5 %31 %12", "OpPhi %5 %31 %20")).then(flatten(20, true));
    }

    #[test]
    fn impure_instructions_are_guarded_and_the_second_arm_draws_ids_first() {
        let diff = "
            - OpSelectionMerge %23 None
            - OpBranchConditional %32 %21 %22
            + OpBranch %21
              %21 = OpLabel
              %33 = OpIAdd %5 %31 %11
            + OpSelectionMerge %55 None
            + OpBranchConditional %32 %56 %55
            + %56 = OpLabel
              OpStore %30 %12
            - OpBranch %23
            + OpBranch %55
            + %55 = OpLabel
            + OpBranch %22
              %22 = OpLabel
            - %34 = OpLoad %5 %30
            + OpSelectionMerge %50 None
            + OpBranchConditional %32 %53 %51
            + %51 = OpLabel
            + %52 = OpLoad %5 %30
            + OpBranch %50
            + %53 = OpLabel
            + %54 = OpCopyObject %5 %10
            + OpBranch %50
            + %50 = OpLabel
            + %34 = OpPhi %5 %52 %51 %54 %53
              OpBranch %23
              %23 = OpLabel
            - %35 = OpPhi %5 %33 %21 %34 %22
            + %35 = OpSelect %5 %32 %33 %34";
        let case = Case::new(&impure());
        assert!(case.clone().overflowing_after(49).applies(flatten(20, true), diff).cx.is_irrelevant(Id(54)));
        case.refuses(flatten(20, true), "no fresh ids");

        let mut unused = (50..).map(fresh);
        let mut wrapper = |instruction, has_value| SideEffectWrapperInfo {
            instruction,
            value_to_copy_id: Id(10),
            ..SideEffectWrapperInfo::drawn(has_value, || unused.next().unwrap())
        };
        let side_effect_wrapper_info = vec![wrapper(at(34, Op::Load), true), wrapper(at(33, Op::Store), false)];
        let mut step = FlattenConditionalBranch { side_effect_wrapper_info, ..flatten(20, true) };
        case.applies(step.clone(), diff);
        step.side_effect_wrapper_info[0].value_to_copy_id = Id(8);
        case.refuses(step, "wrong type");
    }

    #[test]
    fn vectors_need_a_selector_before_spirv_1_4() {
        let vectors = "%40 = OpTypeVector %5 2\n%41 = OpConstantNull %40\n%43 = OpConstantComposite %40 %11 %12";
        let shader =
            format!("{vectors}{}", with_after(DIAMOND, "%35 =", "%36 = OpPhi %40 %41 %21 %43 %22\nKeep %36.0 %36.1"));
        let with_selector = FlattenConditionalBranch { fresh_id_for_bvec2_selector: fresh(50), ..flatten(20, true) };
        Case::new(&shader).refuses(flatten(20, true), "before SPIR-V 1.4");
        Case::new(&format!("%42 = OpTypeVector %4 2\n{shader}")).then(with_selector.clone());
        Case::new(&shader).is_fuzzed_by(&PASS);
        let later = Case::with(Stage::Compute, Version::V1_4, &shader);
        later.then(flatten(20, true));
        later.refuses(with_selector, "lacks the type");
    }

    #[test]
    fn refusals() {
        let case = Case::new(DIAMOND);
        case.refuses(flatten(21, true), "no if/else");
        case.clone().irrelevant(&[32]).refuses(flatten(20, true), "irrelevant");
        case.clone().dead(&[22]).refuses(flatten(20, true), "arm is dead");
        case.synonyms(33, 11).refuses(flatten(20, true), "has a synonym");
        let barrier = format!("%40 = OpConstant %5 264{}", with_after(DIAMOND, "%33 =", "OpMemoryBarrier %12 %40"));
        Case::new(&barrier).refuses(flatten(20, true), "barrier");
        let returning = DIAMOND.replacen("OpBranch %23", "OpReturn", 1).replace("%33 %21 %34", "%34");
        Case::new(&returning).refuses(flatten(20, true), "does not lead straight");
        let orphan =
            with_after(DIAMOND, "OpBranch %23", "%24 = OpLabel\nOpBranch %23").replace("%34 %22", "%34 %22 %10 %24");
        Case::new(&orphan).refuses(flatten(20, true), "other than the two arms");
    }

    #[test]
    fn a_break_after_the_join_keeps_its_selection() {
        let shader = "
            %20 = OpLabel
                  OpSelectionMerge %23 None
                  OpBranchConditional %8 %21 %21
            %21 = OpLabel
                  OpBranchConditional %8 %22 %23
            %22 = OpLabel
                  OpBranch %23
            %23 = OpLabel
                  Keep %11
                  OpReturn";
        Case::new(shader).refuses(flatten(20, true), "lose its selection");
        Case::new(&shader.replace("OpBranchConditional %8 %22 %23", "OpBranch %22")).then(flatten(20, true));
    }

    #[test]
    fn hazards() {
        Case::new(GUARDED_DIVISION).warns_of_other_result(flatten(20, true), "undefined behaviour");
        let non_uniform = format!("OpCapability ShaderNonUniform\nOpDecorate %34 NonUniform{}", impure());
        let case = Case::with(Stage::Compute, Version::V1_5, &non_uniform).overflowing_after(49);
        case.warns(flatten(20, true), "loses decorations");
    }

    #[test]
    fn a_sampler_has_no_placeholder() {
        let case = Case::new(&format!("{SAMPLER}{}", with_after(DIAMOND, "%33 =", LOAD_SAMPLER)));
        case.overflowing_after(49).refuses(flatten(20, true), "cannot hold an image or sampler");
    }

    #[test]
    fn a_clamp_does_not_make_a_placeholder_a_safe_index() {
        let clamped = "
            %42 = OpLoad %5 %30
            %43 = OpULessThanEqual %4 %42 %11
            %44 = OpSelect %5 %43 %42 %11
            %45 = OpVectorExtractDynamic %5 %41 %44";
        let shader =
            format!("%40 = OpTypeVector %5 2\n%41 = OpConstantNull %40{}", with_after(DIAMOND, "%33 =", clamped));
        Case::new(&shader).overflowing_after(49).warns(flatten(20, true), "undefined behaviour");
    }

    #[test]
    fn in_dead_code_only_the_first_wrapper_of_a_block_is_known_to_be_dead() {
        let inner = "
                  OpSelectionMerge %25 None
                  OpBranchConditional %32 %24 %25
            %24 = OpLabel
                  OpStore %30 %10
                  OpStore %30 %11
                  OpBranch %25
            %25 = OpLabel";
        let shader = with_after(&DIAMOND.replace("Conditional %32", "Conditional %8"), "%34 =", inner);
        let case = Case::new(&shader.replace("%34 %22", "%34 %25")).dead(&[22, 24, 25]).overflowing_after(49);
        let facts = case.then(flatten(22, true)).cx.facts;
        assert_eq!([50, 51, 52, 53].map(|label| facts.is_dead(Id(label))), [true, true, false, false]);
    }

    #[test]
    fn pass() {
        Case::new(&impure()).is_fuzzed_by(&PASS);
    }
}
