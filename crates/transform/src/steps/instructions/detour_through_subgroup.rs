use spirv::{ExecutionModel, GroupOperation, Scope};

use crate::recipe::*;
use crate::steps::prelude::*;
use crate::wire::enumeration;

enumeration! {
    /// Each gives the value back whichever invocations take part.
    pub struct SubgroupIdentity {
        0 => SUM_OF_A_CLUSTER_OF_ONE,
        1 => BROADCAST_OF_A_CONSTANT,
        2 => MINIMUM_OF_A_CONSTANT,
        3 => RUNNING_OR_OF_A_CONSTANT,
    }
}

message! {
    pub struct DetourThroughSubgroup {
        1 => operand: IdUseDescriptor,
        2 => identity: SubgroupIdentity,
        3 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    DetourThroughSubgroup,
    draft,
    1058,
    "detour_through_subgroup",
    "Sends an integer through a subgroup operation that cannot change it."
);

fn form(identity: SubgroupIdentity) -> Option<(Op, Option<GroupOperation>, Capability)> {
    use Capability::*;
    use GroupOperation::*;
    Some(match identity {
        SubgroupIdentity::SUM_OF_A_CLUSTER_OF_ONE => {
            (Op::GroupNonUniformIAdd, Some(ClusteredReduce), GroupNonUniformClustered)
        }
        SubgroupIdentity::BROADCAST_OF_A_CONSTANT => (Op::GroupNonUniformBroadcastFirst, None, GroupNonUniformBallot),
        SubgroupIdentity::MINIMUM_OF_A_CONSTANT => (Op::GroupNonUniformSMin, Some(Reduce), GroupNonUniformArithmetic),
        SubgroupIdentity::RUNNING_OR_OF_A_CONSTANT => {
            (Op::GroupNonUniformBitwiseOr, Some(InclusiveScan), GroupNonUniformArithmetic)
        }
        _ => return None,
    })
}

fn draft(step: &DetourThroughSubgroup, d: &mut Draft) -> Check<Goal> {
    let x = d.int_operand(step.operand)?;
    let (op, operation, capability) = form(step.identity).or_refuse("there is no such identity")?;
    // Vulkan promises subgroup operations in no other stage.
    require(d.cx.is_shader_of(ExecutionModel::GLCompute), "an entry point is not a compute shader")?;
    let is_clustered = operation == Some(GroupOperation::ClusteredReduce);
    require(is_clustered || d.cx.all_lanes(x.value.id, |_| true), "the value is not a constant")?;
    d.capability(capability)?;
    let uint = d.int_type(32, false, 1)?;
    let cluster_size = if is_clustered { Some(d.constant(uint, 1)?) } else { None };
    let scope = d.constant(uint, Scope::Subgroup as u32)?;
    Ok(Goal::Feeds(x, d.value(op, x.ty, (scope, operation.map(|operation| operation as u32), x.value, cluster_size))))
}

pub(super) const PASS: Pass = Pass {
    name: "subgroup-detours",
    makes: &[&DetourThroughSubgroup::KIND],
    rate: 3..=15,
    follow_ups: AFTER_DETOURS,
    run: |fz, chance| {
        if fz.may_use(Capability::GroupNonUniform) {
            detour_int_operands(fz, chance, |fz, operand| {
                Some(DetourThroughSubgroup {
                    operand,
                    identity: SubgroupIdentity(fz.between(0..=3)),
                    fresh_ids: Vec::new(),
                })
            });
        }
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::*;
    use crate::testing::*;

    fn through(operand: IdUseDescriptor, identity: u32) -> DetourThroughSubgroup {
        DetourThroughSubgroup { operand, identity: SubgroupIdentity(identity), fresh_ids: Vec::new() }
    }

    example!(DetourThroughSubgroup, increment().completed_example(through(loaded(), 0)));

    #[test]
    fn every_identity_gives_the_value_back() {
        let case = operands();
        for (identity, text) in (0..).zip(["ClusteredReduce", "BroadcastFirst", "SMin", "InclusiveScan"]) {
            case.keeps_result(through(vector(), identity), &[text]);
        }
        case.refuses(through(vector(), 4), "no such identity");
        case.refuses(through(maybe_undefined(), 1), "not a constant");
        let fragment = Case::with(Stage::Fragment, Version::V1_3, "%20 = OpLabel\n%21 = OpCopyObject %5 %11\nOpReturn");
        fragment.refuses(through(use_of(11, at(21, Op::CopyObject), 0), 1), "not a compute shader");
    }

    #[test]
    fn pass() {
        operands().is_fuzzed_with(&PASS, &with_features());
    }
}
