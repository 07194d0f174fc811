use crate::steps::prelude::*;

message! {
    pub struct ReplaceOpphiIdFromDeadPredecessor {
        1 => opphi_id: Id,
        2 => pred_label_id: Id,
        3 => replacement_id: Id,
    }
}

impl Transformation for ReplaceOpphiIdFromDeadPredecessor {
    const KIND: Kind = Kind::new::<Self>(
        73,
        "replace_opphi_id_from_dead_predecessor",
        "Changes what a phi would receive from a dead block.",
    );

    type Plan = Use;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Use> {
        let phi = cx.def_if(self.opphi_id, Op::Phi).or_refuse("the id is not a phi")?;
        let parent = cx.labelled(self.pred_label_id)?;
        require(cx.is_dead(parent), "the block is not dead")?;
        let pair = cx
            .phi_pairs(phi)
            .iter()
            .position(|&[_, label]| label == self.pred_label_id)
            .or_refuse("the block is not a parent of the phi")?;
        let ty = cx.operand_type(self.replacement_id, cx.terminator(parent))?;
        require(Some(ty) == cx.result_type(phi), "the replacement has the wrong type")?;
        cx.check_static_use(self.replacement_id, cx.block_function(parent), hazards)?;
        let is_logical_pointer =
            matches!(cx.ty(ty), Type::Pointer { class, .. } if class != StorageClass::PhysicalStorageBuffer);
        hazards.when(is_logical_pointer, "a variable pointer may come to choose between buffers");
        Ok(Use { inst: phi, index: 2 * pair })
    }

    fn apply(&self, at: Use, cx: &mut Context) {
        cx.module.set_use(at, self.replacement_id);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "phi-ids-from-dead-predecessors",
    makes: &[&ReplaceOpphiIdFromDeadPredecessor::KIND],
    rate: 20..=90,
    follow_ups: &[],
    run: |fz, chance| {
        let dead_labels = fz.facts.dead_blocks().to_vec();
        fz.for_each_use(&dead_labels, chance, |fz, pred_label_id, at| {
            let opphi_id = fz.result(at.inst).filter(|_| fz.op(at.inst) == Op::Phi)?;
            let (old, end) = (fz.paired_value(at), fz.terminator(fz.block(pred_label_id)?));
            let replacement_id = fz.sample_of_type(end, fz.type_of(opphi_id)?, |_, id| id != old)?;
            fz.apply(ReplaceOpphiIdFromDeadPredecessor { opphi_id, pred_label_id, replacement_id })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
              OpCapability VariablePointersStorageBuffer
        %20 = OpLabel
        %30 = OpAccessChain %18 %17 %10 %10
              OpSelectionMerge %22 None
              OpBranchConditional %9 %21 %22
        %21 = OpLabel
        %31 = OpAccessChain %18 %17 %10 %11
              OpBranch %22
        %22 = OpLabel
        %23 = OpPhi %5 %11 %20 %11 %21
        %24 = OpPhi %18 %30 %20 %30 %21
              OpStore %30 %23
              OpReturn";

    fn replace(phi: u32, parent: u32, new: u32) -> ReplaceOpphiIdFromDeadPredecessor {
        ReplaceOpphiIdFromDeadPredecessor { opphi_id: Id(phi), pred_label_id: Id(parent), replacement_id: Id(new) }
    }

    example!(ReplaceOpphiIdFromDeadPredecessor, Case::new(SHADER).dead(&[21]).example(replace(23, 21, 12)));

    #[test]
    fn only_the_dead_edge_changes() {
        let case = Case::new(SHADER).dead(&[21]);
        case.applies(replace(23, 21, 12), "- %23 = OpPhi %5 %11 %20 %11 %21\n+ %23 = OpPhi %5 %11 %20 %12 %21");
        case.refuses(replace(30, 21, 12), "not a phi");
        case.refuses(replace(23, 20, 12), "not dead");
        case.refuses(replace(23, 21, 8), "wrong type");
        case.refuses(replace(23, 21, 23), "not an available value");
        case.warns(replace(24, 21, 31), "variable pointer");
        case.dead(&[22]).refuses(replace(23, 22, 12), "not a parent");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).dead(&[21]).is_fuzzed_by(&PASS);
    }
}
