use spirv::LoopControl;

use crate::steps::prelude::*;

message! {
    pub struct SetLoopControl {
        /// The header's label, or any id that it defines.
        1 => block_id: Id,
        2 => loop_control: u32,
        3 => peel_count: u32,
        4 => partial_count: u32,
    }
}

const REQUESTS: [LoopControl; 3] = [LoopControl::empty(), LoopControl::UNROLL, LoopControl::DONT_UNROLL];
const COUNTS: LoopControl = LoopControl::PEEL_COUNT.union(LoopControl::PARTIAL_COUNT);

/// The guarantees that have a literal, which come before all other bits that have one.
const BOUNDS: LoopControl = LoopControl::DEPENDENCY_LENGTH
    .union(LoopControl::MIN_ITERATIONS)
    .union(LoopControl::MAX_ITERATIONS)
    .union(LoopControl::ITERATION_MULTIPLE);
const GUARANTEES: LoopControl = BOUNDS.union(LoopControl::DEPENDENCY_INFINITE);

fn allows_counts(cx: &Context, control: LoopControl) -> bool {
    cx.version() >= Version::V1_4 && !control.contains(LoopControl::DONT_UNROLL)
}

impl Transformation for SetLoopControl {
    const KIND: Kind =
        Kind::new::<Self>(16, "set_loop_control", "Changes a loop's unrolling hints, and may drop its guarantees.");

    type Plan = (Inst, Instruction);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let merge = cx.defining_block(self.block_id).and_then(|block| cx.loop_merge(block));
        let merge = merge.or_refuse("the block is not a loop header")?;
        let (old, new) = (cx.loop_control(merge), LoopControl::from_bits_retain(self.loop_control));
        require(REQUESTS.contains(&new.difference(GUARANTEES | COUNTS)), "the mask has unknown or opposite bits")?;
        require(old.contains(new & GUARANTEES), "it adds a guarantee")?;
        require(!new.intersects(COUNTS) || allows_counts(cx, new), "counts need SPIR-V 1.4, and no DontUnroll")?;

        let &[merge_label, continue_label, _, ref old_literals @ ..] = cx.operands(merge) else {
            return Err(Refusal("the block is not a loop header"));
        };
        // The bits of extensions are only advice, so they may be dropped.
        let mut replacement = Instruction::new(Op::LoopMerge, (merge_label, continue_label, self.loop_control));
        let kept = (old & BOUNDS).iter().zip(old_literals).filter(|&(bit, _)| new.contains(bit));
        replacement.operands.extend(kept.map(|(_, &literal)| literal));
        for (bit, count) in
            [(LoopControl::PEEL_COUNT, self.peel_count), (LoopControl::PARTIAL_COUNT, self.partial_count)]
        {
            require(new.contains(bit) || count == 0, "a count is given without its bit")?;
            replacement.operands.extend(new.contains(bit).then_some(count));
        }
        Ok((merge, replacement))
    }

    fn apply(&self, (merge, replacement): Self::Plan, cx: &mut Context) {
        cx.module.replace(merge, replacement);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "loop-controls",
    makes: &[&SetLoopControl::KIND],
    rate: 20..=90,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| op == Op::LoopMerge,
            |fz, merge| {
                let (request, coins) = (fz.pick(&REQUESTS)?, LoopControl::from_bits_retain(fz.random_word()));
                let counts = if allows_counts(fz, request) { COUNTS } else { LoopControl::empty() };
                let control = request | (fz.loop_control(merge) & GUARANTEES | counts) & coins;
                let mut count = |bit| if control.contains(bit) { fz.between(0..=99) } else { 0 };
                let (peel_count, partial_count) = (count(LoopControl::PEEL_COUNT), count(LoopControl::PARTIAL_COUNT));
                let block_id = fz.label(fz.header_of(merge));
                fz.apply(SetLoopControl { block_id, loop_control: control.bits(), peel_count, partial_count })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const OLD: &str = "DependencyLength|MinIterations|MaxIterations|PeelCount 5 1 9 3";

    fn looping(version: Version, control: &str) -> Case {
        let shader = format!(
            "%20 = OpLabel
                   OpBranch %21
             %21 = OpLabel
             %23 = OpPhi %5 %10 %20 %24 %21
             %24 = OpIAdd %5 %23 %11
             %25 = OpSLessThan %4 %24 %12
                   OpLoopMerge %22 %21 {control}
                   OpBranchConditional %25 %21 %22
             %22 = OpLabel
                   Keep %24
                   OpReturn"
        );
        Case::with(Stage::Compute, version, &shader)
    }

    fn set(loop_control: u32, peel_count: u32, partial_count: u32) -> SetLoopControl {
        SetLoopControl { block_id: Id(21), loop_control, peel_count, partial_count }
    }

    example!(SetLoopControl, looping(Version::V1_4, "None").example(set(0x81, 2, 0)));

    #[test]
    fn kept_guarantees_keep_their_literals() {
        let case = looping(Version::V1_4, OLD);
        let diff = |new: &str| format!("- OpLoopMerge %22 %21 {OLD}\n+ OpLoopMerge %22 %21 {new}");
        case.applies(set(0x129, 0, 4), &diff("Unroll|DependencyLength|MaxIterations|PartialCount 5 9 4"));
        case.applies(set(0x190, 0, 2), &diff("MinIterations|PeelCount|PartialCount 1 0 2"));
        case.applies(set(2, 0, 0), &diff("DontUnroll"));
    }

    #[test]
    fn refusals() {
        let case = looping(Version::V1_4, OLD);
        case.refuses(SetLoopControl { block_id: Id(20), ..set(0, 0, 0) }, "not a loop header");
        case.refuses(set(3, 0, 0), "opposite");
        case.refuses(set(0x10000, 0, 0), "unknown");
        case.refuses(set(4, 0, 0), "adds a guarantee");
        case.refuses(set(0x82, 1, 0), "no DontUnroll");
        case.refuses(set(0x80, 1, 1), "without its bit");
        looping(Version::V1_3, "None").refuses(set(0x80, 1, 0), "SPIR-V 1.4");
    }

    #[test]
    fn pass() {
        looping(Version::V1_4, OLD).is_fuzzed_by(&PASS);
        looping(Version::V1_3, "None").is_fuzzed_by(&PASS);
    }
}
