use super::locals::local_pointer_type;
use crate::steps::prelude::*;

message! {
    pub struct DemotePhiToVariable {
        1 => phi_id: Id,
        2 => fresh_variable_id: Fresh,
    }
}

pub struct Plan {
    phi: Inst,
    block: Block,
    ty: Id,
    pointer_type: Id,
}

impl Transformation for DemotePhiToVariable {
    const KIND: Kind = Kind::new::<Self>(
        1021,
        "demote_phi_to_variable",
        "Replaces a phi by a load from a new variable, in which each predecessor stores its value.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Plan> {
        cx.fresh(self.fresh_variable_id)?;
        let phi = cx.def_if(self.phi_id, Op::Phi).or_refuse("the id is not a phi")?;
        let block = cx.block_of(phi).filter(|&block| cx.is_reachable(block)).or_refuse("the block is unreachable")?;
        let ty = cx.result_type(phi).unwrap_or_default();
        Ok(Plan { phi, block, ty, pointer_type: local_pointer_type(cx, ty)? })
    }

    fn apply(&self, Plan { phi, block, ty, pointer_type }: Plan, cx: &mut Context) {
        let Fresh(variable) = self.fresh_variable_id;
        cx.add_local_variable(cx.block_function(block), variable, pointer_type, None);
        let (pairs, start) = (cx.phi_pairs(phi).to_vec(), cx.block_start(block));
        cx.module.remove(phi);
        cx.module.insert_before(start, Instruction::value(Op::Load, ty, self.phi_id, variable));
        for [value, parent] in pairs {
            if let Some(parent) = cx.block(parent).filter(|&parent| cx.is_reachable(parent)) {
                cx.module.insert_before(cx.block_exit(parent), Instruction::new(Op::Store, [variable, value]));
            }
        }
    }
}

pub(super) const PASS: Pass = Pass {
    name: "demote-phis",
    makes: &[&DemotePhiToVariable::KIND],
    rate: 5..=40,
    follow_ups: &["pack-variables", "private-variables"],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| op == Op::Phi,
            |fz, phi| {
                let ty = fz.result_type(phi).filter(|&ty| fz.is_variable_type(ty))?;
                fz.need_pointer_type(StorageClass::Function, ty)?;
                let (phi_id, fresh_variable_id) = (fz.result(phi)?, fz.fresh_id());
                fz.apply(DemotePhiToVariable { phi_id, fresh_variable_id })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    /// %22 and %23 exchange their values on each turn.
    const SWAP: &str = "
        %20 = OpLabel
              OpBranch %21
        %21 = OpLabel
        %22 = OpPhi %5 %11 %20 %23 %21
        %23 = OpPhi %5 %12 %20 %22 %21
        %24 = OpPhi %4 %8 %20 %9 %21
              OpLoopMerge %25 %21 None
              OpBranchConditional %24 %21 %25
        %25 = OpLabel
        %26 = OpAccessChain %18 %17 %10 %10
              OpStore %26 %22
              OpReturn";

    fn demote(phi: u32, variable: u32) -> DemotePhiToVariable {
        DemotePhiToVariable { phi_id: Id(phi), fresh_variable_id: fresh(variable) }
    }

    example!(DemotePhiToVariable, Case::new(crate::testing::flow::DIAMOND).example(demote(35, 50)));

    #[test]
    fn phis_that_exchange_values_still_do() {
        let diff = "
              %20 = OpLabel
            + %50 = OpVariable %13 Function
            + OpStore %50 %11
              ...
            - %22 = OpPhi %5 %11 %20 %23 %21
              ...
            + %22 = OpLoad %5 %50
            + OpStore %50 %23
              OpLoopMerge %25 %21 None";
        Case::new(SWAP).applies(demote(22, 50), diff).then(demote(23, 51));
    }

    #[test]
    fn refusals() {
        let case = Case::new(SWAP);
        case.refuses(demote(26, 50), "not a phi");
        case.refuses(demote(22, 23), "in use");
        case.refuses(demote(24, 50), "not declared");
    }

    #[test]
    fn pass() {
        Case::new(SWAP).is_fuzzed_by(&PASS);
    }
}
