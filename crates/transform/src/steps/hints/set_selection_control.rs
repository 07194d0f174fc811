use spirv::SelectionControl;

use crate::steps::prelude::*;

message! {
    pub struct SetSelectionControl {
        /// The header's label, or any id that it defines.
        1 => block_id: Id,
        2 => selection_control: u32,
    }
}

const CONTROLS: [u32; 3] = [0, SelectionControl::FLATTEN.bits(), SelectionControl::DONT_FLATTEN.bits()];

impl Transformation for SetSelectionControl {
    const KIND: Kind =
        Kind::new::<Self>(14, "set_selection_control", "Changes the flattening hint of an if or a switch.");

    type Plan = Inst;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Inst> {
        require(CONTROLS.contains(&self.selection_control), "the mask has unknown or opposite bits")?;
        let merge = cx.defining_block(self.block_id).and_then(|block| cx.selection_merge(block));
        merge.or_refuse("the block is not a selection header")
    }

    fn apply(&self, merge: Inst, cx: &mut Context) {
        cx.set_selection_control(merge, self.selection_control);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "selection-controls",
    makes: &[&SetSelectionControl::KIND],
    rate: 20..=90,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| op == Op::SelectionMerge,
            |fz, merge| {
                let &[_, present, ..] = fz.operands(merge) else { return None };
                let selection_control = (present + fz.between(1..=2)) % CONTROLS.len() as u32;
                fz.apply(SetSelectionControl { block_id: fz.label(fz.header_of(merge)), selection_control })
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
        %21 = OpLogicalNot %4 %8
              OpSelectionMerge %23 Flatten
              OpBranchConditional %21 %22 %23
        %22 = OpLabel
              OpBranch %23
        %23 = OpLabel
        %24 = OpPhi %5 %11 %20 %12 %22
              Keep %24
              OpReturn";

    fn set(block: u32, selection_control: u32) -> SetSelectionControl {
        SetSelectionControl { block_id: Id(block), selection_control }
    }

    example!(SetSelectionControl, Case::new(SHADER).example(set(20, 2)));

    #[test]
    fn any_id_of_the_header_selects_it() {
        let case = Case::new(SHADER);
        case.applies(set(20, 2), "- OpSelectionMerge %23 Flatten\n+ OpSelectionMerge %23 DontFlatten");
        case.applies(set(21, 0), "- OpSelectionMerge %23 Flatten\n+ OpSelectionMerge %23 None");
        case.refuses(set(22, 0), "not a selection header");
        case.refuses(set(20, 3), "opposite");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
