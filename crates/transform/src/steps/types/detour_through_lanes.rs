use smallvec::SmallVec;

use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct DetourThroughLanes {
        1 => operand: IdUseDescriptor,
        2 => width: u32,
        3 => is_signed: bool,
        4 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    DetourThroughLanes,
    draft,
    1044,
    "detour_through_lanes",
    "Bitcasts integers to another number of lanes, reverses those, and undoes it all."
);

fn draft(step: &DetourThroughLanes, d: &mut Draft) -> Check<Goal> {
    let x = d.int_operand(step.operand)?;
    let bits = 32 * d.lane_count(x.ty);
    let lanes = bits.checked_div(step.width).filter(|lanes| (1..=4).contains(lanes) && lanes * step.width == bits);
    let lanes = lanes.filter(|_| step.width != 32).or_refuse("the bits do not make another vector of that width")?;
    if bits > 32 {
        // One undefined lane would spoil its neighbours.
        d.require_defined(x.value)?;
    }
    let other = d.int_type(step.width, step.is_signed, lanes)?;
    let reversed: SmallVec<[u32; 4]> = (0..lanes).rev().collect();
    let mut value = x.value;
    for _ in 0..lanes.min(2) {
        value = d.value(Op::Bitcast, other, value);
        if lanes > 1 {
            value = d.value(Op::VectorShuffle, other, (value, value, &reversed[..]));
        }
        value = d.value(Op::Bitcast, x.ty, value);
    }
    Ok(Goal::Feeds(x, value))
}

pub(super) const PASS: Pass = Pass {
    name: "lane-detours",
    makes: &[&DetourThroughLanes::KIND],
    rate: 3..=15,
    follow_ups: &["apply-synonyms", "composite-extracts", "vector-shuffles"],
    run: |fz, chance| {
        let widths = int_widths(fz);
        detour_int_operands(fz, chance, |fz, operand| {
            Some(DetourThroughLanes { operand, width: fz.pick(&widths)?, is_signed: fz.coin(), fresh_ids: Vec::new() })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::*;
    use crate::testing::*;

    fn through(operand: IdUseDescriptor, width: u32) -> DetourThroughLanes {
        DetourThroughLanes { operand, width, ..Default::default() }
    }

    example!(DetourThroughLanes, increment().completed_example(through(loaded(), 8)));

    #[test]
    fn words_are_split_and_joined() {
        let case = operands();
        for step in [through(scalar(), 8), through(scalar(), 16), through(vector(), 64)] {
            case.keeps_result(step, &["OpBitcast", "OpVectorShuffle"]);
        }
        for step in [through(scalar(), 64), through(scalar(), 0), through(vector(), 32), through(vector(), 16)] {
            case.refuses(step, "do not make");
        }
    }

    #[test]
    fn pass() {
        operands().is_fuzzed_with(&PASS, &with_features());
    }
}
