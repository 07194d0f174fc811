use super::budget::route_operands;
use super::nest::*;
use super::opaque::{Opaque, random_witness};
use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct PassThroughPhi {
        1 => operand: IdUseDescriptor,
        2 => layers: Vec<Layer>,
        3 => witness: Id,
        /// Whether the branch is taken. It overwrites a decoy with the value, or would do the reverse.
        4 => condition: bool,
        /// The depth of the composite that the branch inserts. At 0 it builds a new whole.
        5 => depth: u32,
        6 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    PassThroughPhi,
    draft,
    1122,
    "pass_through_phi",
    "Takes an operand from a phi of a nested composite and a copy that a new branch has changed."
);

fn draft(step: &PassThroughPhi, d: &mut Draft) -> Check<Goal> {
    let x = d.simple_operand(step.operand)?;
    let (entry, nest) = (d.entry_label(x.site)?, Nest::new(d, &step.layers, x.ty)?);
    let (ty, depth, decoy) = (nest.whole_type(), nest.depth(step.depth)?, d.decoy(x.ty));
    let [first, second] = if step.condition { [decoy, x.value] } else { [x.value, decoy] };
    let condition = Opaque::new(d, step.witness, x.site)?.bool(d, step.condition);
    let (old, arm, merge) = (nest.carry(d, first, nest.bottom(), 0), d.label(), d.label());
    d.effect(Op::SelectionMerge, (merge, 0));
    d.effect(Op::BranchConditional, (condition, arm, merge));
    d.begin(arm);
    let part = nest.carry(d, second, nest.bottom(), depth);
    let new = if depth == 0 { part } else { d.value(Op::CompositeInsert, ty, (part, old, &nest.path[..depth])) };
    d.begin(merge);
    let joined = d.value(Op::Phi, ty, (old, entry, new, arm));
    Ok(Goal::Feeds(x, nest.carry(d, joined, 0, nest.bottom())))
}

fn make(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<PassThroughPhi> {
    let (layers, witness) = (random_layers(fz, ty), random_witness(fz, operand));
    let (condition, depth) = (fz.coin(), random_depth(fz, &layers));
    Some(PassThroughPhi { operand, layers, witness, condition, depth, fresh_ids: Vec::new() })
}

pub(super) const PASS: Pass = Pass {
    name: "phi-routes",
    makes: &[&PassThroughPhi::KIND],
    rate: 1..=5,
    follow_ups: AFTER_VALUES,
    run: |fz, chance| route_operands(fz, chance, |_, _, _| true, make),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn join(operand: IdUseDescriptor, condition: bool, depth: u32) -> PassThroughPhi {
        PassThroughPhi { operand, layers: layers(), witness: WITNESS, condition, depth, fresh_ids: Vec::new() }
    }

    example!(
        PassThroughPhi,
        shader().completed_example(PassThroughPhi {
            layers: pair(LayerForm::STRUCT),
            witness: Id::NONE,
            ..join(word(), true, 1)
        })
    );

    #[test]
    fn the_value_comes_by_either_edge() {
        let case = shader();
        case.keeps_result(join(word(), true, 2), &["OpPhi", "OpCompositeInsert"]);
        case.keeps_result(join(constant_vector(), false, 0), &["OpPhi", "OpTypeMatrix"]);
        case.is_fuzzed_by(&PASS);
    }

    #[test]
    fn it_may_feed_a_phi_but_not_cut_a_loop_header() {
        let case = Case::new(
            "%20 = OpLabel
             %21 = OpAccessChain %18 %17 %10 %10
                   OpBranch %22
             %22 = OpLabel
             %23 = OpPhi %5 %12 %20 %23 %22
                   OpStore %21 %23
                   OpLoopMerge %24 %22 None
                   OpBranchConditional %9 %22 %24
             %24 = OpLabel
                   OpReturn",
        );
        case.keeps_result(join(use_of(12, at(23, Op::Phi), 0), true, 1), &["OpSelectionMerge"]);
        case.refuses(join(use_of(23, at(23, Op::Store), 1), true, 1), "cannot be cut");
    }
}
