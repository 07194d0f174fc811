use crate::rules::limits::MAX_INDICES;
use crate::steps::prelude::*;

message! {
    pub struct AccessChain {
        1 => fresh_id: Fresh,
        2 => pointer_id: Id,
        3 => index_id: Vec<Id>,
        4 => instruction_to_insert_before: InstructionDescriptor,
        /// For each index that does not select a member: the ids of a comparison and a selection.
        5 => fresh_ids_for_clamping: Vec<Pair<Fresh, Fresh>>,
    }
}

impl Transformation for AccessChain {
    const KIND: Kind =
        Kind::new::<Self>(38, "access_chain", "Derives a pointer to a part of a pointee, clamping the indices.");

    /// The site, and the code that goes before it.
    type Plan = (Inst, Vec<Instruction>);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let mut fresh_ids = cx.fresh_ids();
        let id = fresh_ids.claim(self.fresh_id)?;
        let site = cx.insertion_site(self.instruction_to_insert_before)?;
        let base = cx.usable_pointer(self.pointer_id, site, hazards)?;
        base.check_plain_use(hazards);
        require(self.index_id.len() <= MAX_INDICES, "there are too many indices")?;
        if !self.index_id.is_empty() {
            check_indexing(cx, base, hazards);
        }

        let mut code = Vec::new();
        let mut chain = Instruction::value(Op::AccessChain, Id::NONE, id, base.id);
        let mut clamp_ids = self.fresh_ids_for_clamping.iter();
        let mut ty = base.pointee;
        for &index in &self.index_id {
            let index_type = cx.operand_type(index, site)?;
            require(matches!(cx.ty(index_type), Type::Int { width: 32, .. }), "an index is not a 32-bit integer")?;
            let count = cx.part_count(ty).or_refuse("a type that is indexed is no composite of a known size")?;
            let Some(element) = cx.element_type(ty) else {
                let member = cx.constant_words(index).filter(|_| cx.op_of(index) == Op::Constant);
                let member = member.and_then(|words| words.first().copied()).filter(|&member| member < count);
                ty = member
                    .and_then(|member| cx.part_type(ty, member))
                    .or_refuse("an index is not a member's number")?;
                chain.operands.push(index.0);
                continue;
            };
            let pair = clamp_ids.next().or_refuse("there are too few ids for clamping")?;
            let (in_range, clamped) = (fresh_ids.claim(pair.first)?, fresh_ids.claim(pair.second)?);
            let bool_type = cx.bool_type().or_refuse("the module lacks the bool type")?;
            let max = cx.find_by_value(index_type, &[count.wrapping_sub(1)]);
            let max = max.or_refuse("the module lacks the constant to clamp to")?;
            if cx.inst_may_run(site) {
                check_clamp(cx, base, [index, max], hazards);
            }
            code.push(Instruction::value(Op::ULessThanEqual, bool_type, in_range, [index, max]));
            code.push(Instruction::value(Op::Select, index_type, clamped, [in_range, index, max]));
            chain.operands.push(clamped.0);
            ty = element;
        }
        chain.ty = cx.pointer_type(base.class, ty).or_refuse("the result's pointer type is not declared")?;
        code.push(chain);
        Ok((site, code))
    }

    fn apply(&self, (site, code): Self::Plan, cx: &mut Context) {
        for instruction in code {
            cx.module.insert_before(site, instruction);
        }
        if cx.facts.is_pointee_irrelevant(self.pointer_id) {
            cx.mark_pointee_irrelevant(self.fresh_id.0);
        }
    }
}

/// What indexing the pointee does to the pipeline, even in dead code. `NonUniform` need not be carried along: it
/// matters only in an array of descriptors, which is a hazard anyway.
fn check_indexing(cx: &Context, base: Pointer, hazards: &mut Hazards) {
    hazards.when(cx.is_descriptor_array(base), "a computed index into descriptors needs a device feature");
    hazards.when(
        cx.type_contains(base.pointee, Contains::BUILT_IN),
        "it may select a built-in that the shader did not use",
    );
}

/// The clamp uses the index and the bound twice each, and holds only if both uses agree.
fn check_clamp(cx: &Context, base: Pointer, [index, max]: [Id; 2], hazards: &mut Hazards) {
    hazards.when(
        cx.is_irrelevant(index) || cx.is_irrelevant(max),
        "the clamp rests on an irrelevant id, which a later step may change",
    );
    if !cx.op_of(index).is_constant() || cx.op_of(index) == Op::SpecConstantOp {
        hazards.when(!cx.is_surely_defined(index), "no clamp holds for an index that may be undefined");
        hazards.when(base.class == StorageClass::PushConstant, "an index into push constants must be uniform");
    }
}

/// A computed index where one is at hand and sound, else a constant in range.
fn choose_index(fz: &mut Fuzzer, site: Inst, base: Pointer, count: u32) -> Option<Id> {
    let suits = |cx: &Context, id: Id, ty: Id| {
        matches!(cx.ty(ty), Type::Int { width: 32, .. })
            && is_sound(|hazards| {
                check_clamp(cx, base, [id, id], hazards);
                Ok(())
            })
    };
    let at_hand = if fz.roll(Chance(70)) { fz.sample_value(site, suits) } else { None };
    at_hand.or_else(|| {
        let value = fz.between(0..=count - 1);
        need_either_int(fz, value)
    })
}

/// A constant of whichever signedness is declared already.
fn need_either_int(fz: &mut Fuzzer, value: u32) -> Option<Id> {
    let is_signed = fz.coin();
    let declared = |is_signed| fz.find_int(value, is_signed);
    declared(is_signed).or_else(|| declared(!is_signed)).or_else(|| fz.need_int(value, is_signed))
}

fn derive_pointer(fz: &mut Fuzzer, site: Inst, deeper: Chance) -> Option<()> {
    // A chain without indices is worth having only now and then.
    let wants_composite = fz.roll(Chance(90));
    let suits = |cx: &Context, id: Id, _| {
        cx.pointer(id).is_some_and(|base| {
            (!wants_composite || cx.ty(base.pointee).is_composite())
                && is_sound(|hazards| {
                    check_indexing(cx, base, hazards);
                    cx.usable_pointer(id, site, hazards)
                })
        })
    };
    let pointer_id = fz.sample_value(site, suits)?;
    let base = fz.pointer(pointer_id)?;
    let mut step = AccessChain { fresh_id: fz.fresh_id(), pointer_id, ..AccessChain::default() };
    let mut ty = base.pointee;
    while let Some(count) = fz.part_count(ty).filter(|&count| count > 0)
        && (wants_composite && step.index_id.is_empty() || fz.roll(deeper))
    {
        let index = if fz.op_of(ty) == Op::TypeStruct {
            let member = fz.between(0..=count - 1);
            need_either_int(fz, member)?
        } else {
            let index = choose_index(fz, site, base, count)?;
            fz.need_bool_type()?;
            fz.need_scalar(fz.type_of(index)?, &[count - 1], Relevant)?;
            step.fresh_ids_for_clamping.push(Pair { first: fz.fresh_id(), second: fz.fresh_id() });
            index
        };
        ty = fz.indexed_type(ty, index)?;
        step.index_id.push(index);
    }
    fz.need_pointer_type(base.class, ty)?;
    step.instruction_to_insert_before = fz.describe(site);
    fz.apply(step)
}

pub(super) const PASS: Pass = Pass {
    name: "access-chains",
    makes: &[&AccessChain::KIND],
    rate: 5..=50,
    follow_ups: &["loads", "stores", "access-chains"],
    run: |fz, chance| {
        let deeper = fz.chance("deeper-access-chain", 50..=95);
        fz.for_each_site(chance, |fz, site| derive_pointer(fz, site, deeper));
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn chain(pointer: u32, indices: &[u32]) -> AccessChain {
        AccessChain {
            fresh_id: fresh(100),
            pointer_id: Id(pointer),
            index_id: ids(indices),
            instruction_to_insert_before: at(28, Op::Branch),
            fresh_ids_for_clamping: vec![Pair { first: fresh(101), second: fresh(102) }],
        }
    }

    fn dead(step: AccessChain) -> AccessChain {
        AccessChain { instruction_to_insert_before: at(27, Op::Branch), ..step }
    }

    example!(AccessChain, Case::new(LOCALS).example(chain(23, &[33])));

    #[test]
    fn an_element_index_is_clamped_and_the_result_can_be_written() {
        let diff = "
            + %101 = OpULessThanEqual %4 %36 %11
            + %102 = OpSelect %5 %101 %36 %11
            + %100 = OpAccessChain %13 %23 %102
              OpBranch %29";
        let after = every_pointer().irrelevant_pointees(&[23]).applies(chain(23, &[36]), diff);
        after.then(super::super::Store {
            pointer_id: Id(100),
            value_id: Id(10),
            instruction_to_insert_before: at(28, Op::Branch),
            ..Default::default()
        });
    }

    #[test]
    fn a_member_index_stands_as_given() {
        let case = every_pointer();
        let after = case.applies(chain(49, &[11]), "+ %100 = OpAccessChain %60 %49 %11\nOpBranch %29");
        assert!(!after.cx.facts.is_pointee_irrelevant(Id(100)));
        case.applies(chain(21, &[]), "+ %100 = OpAccessChain %13 %21\nOpBranch %29");
    }

    #[test]
    fn a_texel_pointer_is_for_atomics_alone() {
        let text = "OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %10 \"main\"
            OpExecutionMode %10 LocalSize 1 1 1
            OpDecorate %9 DescriptorSet 0
            OpDecorate %9 Binding 0
            %1 = OpTypeVoid
            %2 = OpTypeFunction %1
            %3 = OpTypeInt 32 0
            %4 = OpTypeVector %3 2
            %5 = OpTypeImage %3 2D 0 0 0 2 R32ui
            %6 = OpTypePointer UniformConstant %5
            %7 = OpTypePointer Image %3
            %8 = OpConstantNull %4
            %11 = OpConstant %3 0
            %9 = OpVariable %6 UniformConstant
            %10 = OpFunction %1 None %2
            %28 = OpLabel
            %29 = OpImageTexelPointer %7 %9 %8 %11
            OpBranch %30
      %30 = OpLabel
            OpReturn
            OpFunctionEnd";
        Case::module(ir::Version::V1_3, text).warns(chain(29, &[]), "only atomic access");
    }

    #[test]
    fn refusals() {
        let case = Case::new(&EVERY_POINTER.replace("%41 =", "%40 = OpSpecConstant %5 0\n%41 ="));
        case.refuses(chain(33, &[]), "not a usable pointer");
        case.refuses(chain(23, &[8]), "not a 32-bit integer");
        case.refuses(chain(23, &[20]), "not an available value");
        case.refuses(chain(21, &[10]), "no composite");
        case.refuses(chain(17, &[10, 10]), "no composite of a known size");
        case.refuses(chain(17, &[10]), "not declared");
        case.refuses(chain(23, &[37]), "constant to clamp to");
        for index in [12, 33, 40] {
            case.refuses(chain(49, &[index]), "member's number");
        }
        case.refuses(AccessChain { fresh_ids_for_clamping: vec![], ..chain(23, &[10]) }, "too few ids");
        case.refuses(AccessChain { fresh_id: fresh(102), ..chain(23, &[10]) }, "given twice");
        let instruction_to_insert_before = at(33, Op::Load);
        case.refuses(AccessChain { instruction_to_insert_before, ..chain(23, &[33]) }, "not an available value");
    }

    #[test]
    fn a_live_clamp_needs_steady_operands() {
        let case = every_pointer();
        case.then(chain(23, &[33]));
        case.warns(chain(23, &[39]), "undefined");
        case.then(dead(chain(23, &[39])));
        case.clone().irrelevant(&[12]).warns(chain(23, &[12]), "irrelevant id");
        case.irrelevant(&[11]).warns(chain(23, &[12]), "irrelevant id");
    }

    #[test]
    fn descriptors_are_not_indexed() {
        every_pointer().warns(dead(chain(63, &[10])), "device feature");
    }

    #[test]
    fn push_constants_take_only_constant_indices() {
        let case = Case::new(
            "      OpDecorate %30 ArrayStride 4
                   OpDecorate %31 Block
                   OpMemberDecorate %31 0 Offset 0
             %30 = OpTypeArray %5 %12
             %31 = OpTypeStruct %30
             %32 = OpTypePointer PushConstant %31
             %33 = OpTypePointer PushConstant %5
             %34 = OpVariable %32 PushConstant
             %28 = OpLabel
             %21 = OpAccessChain %33 %34 %10 %10
             %22 = OpIAdd %5 %10 %11
                   OpBranch %29
             %29 = OpLabel
             %23 = OpLoad %5 %21
                   Keep %23 %22
                   OpReturn",
        );
        case.then(chain(34, &[10, 11]));
        case.warns(chain(34, &[10, 22]), "must be uniform");
    }

    #[test]
    fn no_further_built_in_is_selected_or_loaded() {
        let text = "
                  OpCapability Shader
                  OpMemoryModel Logical GLSL450
                  OpEntryPoint Vertex %1 \"main\" %9
                  OpDecorate %7 Block
                  OpMemberDecorate %7 0 BuiltIn Position
                  OpMemberDecorate %7 1 BuiltIn PointSize
             %2 = OpTypeVoid
             %3 = OpTypeFunction %2
             %4 = OpTypeInt 32 1
             %5 = OpTypeFloat 32
             %6 = OpTypeVector %5 4
             %7 = OpTypeStruct %6 %5
             %8 = OpTypePointer Output %7
             %9 = OpVariable %8 Output
            %10 = OpConstant %4 0
            %11 = OpConstant %4 1
            %12 = OpTypePointer Output %6
            %13 = OpTypePointer Output %5
             %1 = OpFunction %2 None %3
            %28 = OpLabel
            %21 = OpAccessChain %12 %9 %10
                  OpBranch %29
            %29 = OpLabel
                  OpReturn
                  OpFunctionEnd";
        let case = Case::module(Version::V1_3, text);
        case.warns(chain(9, &[11]), "built-in");
        let instruction_to_insert_before = at(28, Op::Branch);
        let load = super::super::Load {
            fresh_id: fresh(50),
            pointer_id: Id(9),
            instruction_to_insert_before,
            ..Default::default()
        };
        case.warns(load, "every built-in");
    }

    #[test]
    fn pass() {
        every_pointer().is_fuzzed_by(&PASS);
    }
}
