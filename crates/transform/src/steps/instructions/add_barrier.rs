use spirv::{ExecutionModel, MemorySemantics, Scope};

use crate::steps::prelude::*;

message! {
    pub struct AddBarrier {
        1 => insert_before: InstructionDescriptor,
        /// Whether invocations wait for each other, besides ordering their accesses.
        2 => is_control: bool,
        /// Whether it orders accesses to buffers, or else to workgroup memory.
        3 => orders_buffers: bool,
    }
}

const SCOPE: u32 = Scope::Workgroup as u32;

impl AddBarrier {
    fn semantics(&self) -> u32 {
        let memory =
            if self.orders_buffers { MemorySemantics::UNIFORM_MEMORY } else { MemorySemantics::WORKGROUP_MEMORY };
        (MemorySemantics::ACQUIRE_RELEASE | memory).bits()
    }
}

/// Whether the whole workgroup executes `site` together.
fn is_uniform(cx: &Context, site: Inst) -> bool {
    let is_start = |block| cx.is_entry_block(block) && cx.is_entry_point(cx.function_id(cx.block_function(block)));
    let is_barrier = match (cx.op(site), cx.ids(site)) {
        (Op::ControlBarrier, &[execution, ..]) => cx.reliable_bits(execution) == Some(SCOPE.into()),
        _ => false,
    };
    is_barrier || cx.block_of(site).is_some_and(is_start)
}

impl Transformation for AddBarrier {
    const KIND: Kind = Kind::new::<Self>(
        1059,
        "add_barrier",
        "Adds a memory barrier, or a control barrier where control flow is uniform.",
    );

    type Plan = (Inst, Instruction);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let site = cx.insertion_site(self.insert_before)?;
        require(cx.is_shader_of(ExecutionModel::GLCompute), "an entry point is not a compute shader")?;
        require(!self.is_control || is_uniform(cx, site), "control flow may not be uniform")?;
        cx.require_may_have_side_effect(site)?;
        let find = |value| cx.find_int(value, false);
        let (scope, semantics) = find(SCOPE).zip(find(self.semantics())).or_refuse("the module lacks a constant")?;
        Ok(match self.is_control {
            true => (site, Instruction::new(Op::ControlBarrier, (scope, scope, semantics))),
            false => (site, Instruction::new(Op::MemoryBarrier, (scope, semantics))),
        })
    }

    fn apply(&self, (site, barrier): Self::Plan, cx: &mut Context) {
        cx.module.insert_before(site, barrier);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "barriers",
    makes: &[&AddBarrier::KIND],
    rate: 1..=4,
    follow_ups: &["outline-functions"],
    run: |fz, chance| {
        if fz.is_shader_of(ExecutionModel::GLCompute) {
            fz.for_each_site(chance, |fz, site| {
                let is_control = is_uniform(fz, site);
                let step = AddBarrier { insert_before: fz.describe(site), is_control, orders_buffers: fz.coin() };
                fz.need_int(SCOPE, false)?;
                fz.need_int(step.semantics(), false)?;
                fz.apply(step)
            });
        }
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
        %30 = OpConstant %6 2
        %31 = OpConstant %6 264
        %20 = OpLabel
              OpBranch %21
        %21 = OpLabel
              Keep %11
              OpReturn
        %22 = OpFunction %2 Pure %3
        %23 = OpLabel
              OpReturn";

    fn barrier(insert_before: InstructionDescriptor, is_control: bool) -> AddBarrier {
        AddBarrier { insert_before, is_control, orders_buffers: false }
    }

    example!(AddBarrier, Case::new(SHADER).example(barrier(at(20, Op::Branch), true)));

    #[test]
    fn only_uniform_code_gets_a_control_barrier() {
        let case = Case::new(SHADER);
        case.applies(barrier(at(20, Op::Branch), true), "+ OpControlBarrier %30 %30 %31\nOpBranch %21");
        case.applies(barrier(at(21, Op::Return), false), "+ OpMemoryBarrier %30 %31\nOpReturn");
        case.refuses(barrier(at(21, Op::Return), true), "may not be uniform");
        case.refuses(barrier(at(23, Op::Return), true), "may not be uniform");
        case.refuses(barrier(at(23, Op::Return), false), "Pure or Const");
        case.refuses(AddBarrier { orders_buffers: true, ..barrier(at(21, Op::Return), false) }, "lacks a constant");
        Case::with(Stage::Fragment, Version::V1_3, SHADER).refuses(barrier(at(20, Op::Branch), false), "not a compute");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
