use crate::steps::prelude::*;
use crate::wire::UniformBufferElementDescriptor;

message! {
    pub struct ReplaceConstantWithUniform {
        1 => id_use_descriptor: IdUseDescriptor,
        2 => uniform_descriptor: UniformBufferElementDescriptor,
        3 => fresh_id_for_access_chain: Fresh,
        4 => fresh_id_for_load: Fresh,
    }
}

pub struct Plan {
    at: Use,
    site: Inst,
    chain: Instruction,
    load: Instruction,
}

impl Transformation for ReplaceConstantWithUniform {
    const KIND: Kind = Kind::new::<Self>(
        11,
        "replace_constant_with_uniform",
        "Replaces a constant by a load of a uniform that holds its value.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let [pointer, value] = cx.all_fresh([self.fresh_id_for_access_chain, self.fresh_id_for_load])?;
        let old = self.id_use_descriptor.id_of_interest;
        let known = cx.facts.uniforms().iter().find(|known| known.descriptor == self.uniform_descriptor);
        let known =
            known.filter(|known| cx.type_of(old) == Some(known.ty) && cx.constant_words(old) == Some(&known.words));
        let known = known.or_refuse("the uniform is not known to hold the constant")?;
        let at = cx.locate_use(self.id_use_descriptor)?;
        let site = cx.site_for(at)?;
        cx.check_operand_takes(at, None, hazards)?;

        let pointer_types = cx.find_globals(Op::TypePointer, Id::NONE, (StorageClass::Uniform, known.ty));
        let pointer_type =
            pointer_types.rev().find(|&ty| !cx.is_decorated(ty)).or_refuse("the pointer type is not declared")?;
        let int = cx.int_type(32, true).or_refuse("the signed integer type is not declared")?;
        let mut chain = Instruction::value(Op::AccessChain, pointer_type, pointer, known.variable);
        for &index in &self.uniform_descriptor.index {
            chain
                .operands
                .push(cx.find_by_value(int, &[index]).or_refuse("an index is not declared as a signed constant")?.0);
        }
        cx.check_static_use(known.variable, cx.function_around(site)?, hazards)?;
        if cx.inst_may_run(site) {
            hazards.when(cx.is_buffer_block(known.variable), "the buffer may be written while the shader runs");
            let is_relaxed =
                is_on_path(cx, known.variable, &self.uniform_descriptor.index, Decoration::RelaxedPrecision);
            hazards.when(is_relaxed, "the uniform may be read at lower precision");
        }
        Ok(Plan { at, site, chain, load: Instruction::value(Op::Load, known.ty, value, pointer) })
    }

    fn apply(&self, Plan { at, site, chain, load }: Plan, cx: &mut Context) {
        cx.module.insert_before(site, chain);
        cx.module.insert_before(site, load);
        cx.module.set_use(at, self.fresh_id_for_load.0);
    }
}

/// Whether the variable, or a member that the path goes through, has the decoration.
fn is_on_path(cx: &Context, variable: Id, path: &[u32], kind: Decoration) -> bool {
    let mut ty = cx.pointer(variable).map(|pointer| pointer.pointee).unwrap_or_default();
    cx.has_decoration(variable, kind)
        || cx.type_contains(ty, Contains::RELAXED_PRECISION)
            && path.iter().any(|&index| {
                let outer = std::mem::take(&mut ty);
                ty = cx.part_type(outer, index).unwrap_or_default();
                cx.member_decoration(outer, index, kind).is_some()
            })
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::facts::{ConstantUniform, Fact};
    use crate::testing::*;

    const SHADER: &str = "
              OpDecorate %30 Block
              OpMemberDecorate %30 0 Offset 0
              OpMemberDecorate %30 1 Offset 4
              OpMemberDecorate %30 1 RelaxedPrecision
              OpDecorate %32 DescriptorSet 0
              OpDecorate %32 Binding 1
        %30 = OpTypeStruct %5 %5
        %31 = OpTypePointer Uniform %30
        %32 = OpVariable %31 Uniform
        %33 = OpTypePointer Uniform %5
        %34 = OpTypePointer Uniform %5
        %20 = OpLabel
        %21 = OpAccessChain %33 %32 %10
        %22 = OpAccessChain %18 %17 %10 %10
        %24 = OpSelect %5 %8 %10 %12
              OpStore %22 %12
              OpSelectionMerge %23 None
              OpSwitch %10 %23
        %23 = OpLabel
              OpReturn";

    fn member(index: u32) -> UniformBufferElementDescriptor {
        UniformBufferElementDescriptor { descriptor_set: 0, binding: 1, index: vec![index] }
    }

    /// The uniform's members hold 0 and 2.
    fn knowing_uniforms(text: &str) -> Case {
        Case::new(text).knowing(|cx| {
            for (index, word) in [(0, 0), (1, 2)] {
                let fact =
                    ConstantUniform { uniform_buffer_element_descriptor: member(index), constant_word: vec![word] };
                cx.facts.add(&cx.module, &Fact::ConstantUniform(fact)).unwrap();
            }
        })
    }

    pub fn case() -> Case {
        knowing_uniforms(SHADER)
    }

    fn replace(id_use_descriptor: IdUseDescriptor, index: u32) -> ReplaceConstantWithUniform {
        let (fresh_id_for_access_chain, fresh_id_for_load) = (fresh(50), fresh(51));
        ReplaceConstantWithUniform {
            id_use_descriptor,
            uniform_descriptor: member(index),
            fresh_id_for_access_chain,
            fresh_id_for_load,
        }
    }

    fn selector() -> IdUseDescriptor {
        use_of(10, at(22, Op::Switch), 0)
    }

    example!(ReplaceConstantWithUniform, case().example(replace(selector(), 0)));

    #[test]
    fn the_load_uses_the_last_pointer_type_and_goes_ahead_of_a_merge_instruction() {
        let diff = "
            + %50 = OpAccessChain %34 %32 %10
            + %51 = OpLoad %5 %50
              OpSelectionMerge %23 None
            - OpSwitch %10 %23
            + OpSwitch %51 %23";
        case().applies(replace(selector(), 0), diff);
    }

    #[test]
    fn refusals() {
        case().refuses(
            ReplaceConstantWithUniform { fresh_id_for_load: fresh(50), ..replace(selector(), 0) },
            "given twice",
        );
        case().refuses(replace(selector(), 1), "not known to hold");
        case().refuses(replace(use_of(10, at(22, Op::AccessChain), 1), 0), "must be a constant");
        let unused = SHADER.replace("%21 = OpAccessChain %33 %32 %10", "");
        knowing_uniforms(&unused.replace("OpTypePointer Uniform %5", "OpTypePointer Private %5"))
            .refuses(replace(selector(), 0), "pointer type");
    }

    #[test]
    fn hazards() {
        case().warns(replace(use_of(12, at(22, Op::Store), 1), 1), "lower precision");
        knowing_uniforms(&SHADER.replace("%30 Block", "%30 BufferBlock"))
            .warns(replace(selector(), 0), "may be written");
        knowing_uniforms(&SHADER.replace("%21 = OpAccessChain %33 %32 %10", ""))
            .warns(replace(selector(), 0), "binding");
    }
}
