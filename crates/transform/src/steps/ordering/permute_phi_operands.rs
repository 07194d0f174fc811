use crate::steps::prelude::*;

message! {
    pub struct PermutePhiOperands {
        1 => result_id: Id,
        /// For each position, the old position of the pair that goes there.
        2 => permutation: Vec<u32>,
    }
}

impl Transformation for PermutePhiOperands {
    const KIND: Kind = Kind::new::<Self>(50, "permute_phi_operands", "Reorders the incoming pairs of an OpPhi.");

    type Plan = (Inst, Vec<[Id; 2]>);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let phi = cx.def_if(self.result_id, Op::Phi).or_refuse("the id is not an OpPhi")?;
        let mut left: Vec<_> = cx.phi_pairs(phi).iter().copied().map(Some).collect();
        let taken: Option<Vec<_>> = self.permutation.iter().map(|&from| left.get_mut(from as usize)?.take()).collect();
        Ok((phi, taken.filter(|pairs| pairs.len() == left.len()).or_refuse("the list is not a permutation")?))
    }

    fn apply(&self, (inst, pairs): Self::Plan, cx: &mut Context) {
        for (index, &id) in pairs.as_flattened().iter().enumerate() {
            cx.module.set_use(Use { inst, index }, id);
        }
    }
}

pub(super) const PASS: Pass = Pass {
    name: "permute-phi-operands",
    makes: &[&PermutePhiOperands::KIND],
    rate: 30..=90,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| op == Op::Phi,
            |fz, phi| {
                let permutation = Some(fz.permutation(fz.phi_pairs(phi).len())).filter(|order| !order.is_sorted())?;
                fz.apply(PermutePhiOperands { result_id: fz.result(phi)?, permutation })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
        %20 = OpLabel
              OpSelectionMerge %23 None
              OpSwitch %11 %23 1 %21 2 %22
        %21 = OpLabel
              OpBranch %23
        %22 = OpLabel
              OpBranch %23
        %23 = OpLabel
        %24 = OpPhi %5 %10 %20 %11 %21 %12 %22
        %25 = OpAccessChain %18 %17 %10 %10
              OpStore %25 %24
              OpReturn";

    fn permute(phi: u32, permutation: &[u32]) -> PermutePhiOperands {
        PermutePhiOperands { result_id: Id(phi), permutation: permutation.into() }
    }

    example!(PermutePhiOperands, Case::new(SHADER).example(permute(24, &[2, 0, 1])));

    #[test]
    fn each_position_takes_the_pair_that_it_names() {
        let diff = "- %24 = OpPhi %5 %10 %20 %11 %21 %12 %22\n+ %24 = OpPhi %5 %12 %22 %10 %20 %11 %21";
        Case::new(SHADER).applies(permute(24, &[2, 0, 1]), diff);
    }

    #[test]
    fn refusals() {
        let case = Case::new(SHADER);
        case.refuses(permute(25, &[0]), "not an OpPhi");
        for list in [&[0, 1][..], &[0, 1, 1], &[0, 1, 3], &[0, 1, 2, 3]] {
            case.refuses(permute(24, list), "not a permutation");
        }
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
