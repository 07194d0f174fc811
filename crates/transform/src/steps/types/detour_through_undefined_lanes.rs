use smallvec::SmallVec;

use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct DetourThroughUndefinedLanes {
        1 => operand: IdUseDescriptor,
        /// Where in a vector of four each lane of the operand goes.
        2 => lane: Vec<u32>,
        3 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    DetourThroughUndefinedLanes,
    draft,
    1046,
    "detour_through_undefined_lanes",
    "Sends a value through a shuffle whose other lanes are undefined and never read."
);

const UNDEFINED: u32 = u32::MAX;

fn draft(step: &DetourThroughUndefinedLanes, d: &mut Draft) -> Check<Goal> {
    let x = d.operand(step.operand)?;
    let (scalar, count) = d.lanes(x.ty);
    require(count < 4 && step.lane.len() == count as usize, "each lane needs a place, with one to spare")?;
    let mut scatter = [UNDEFINED; 4];
    for (&to, from) in step.lane.iter().zip(0..) {
        *scatter.get_mut(to as usize).filter(|place| **place == UNDEFINED).or_refuse("a place is not free")? = from;
    }
    let wide = d.vector_type(scalar, 4)?;
    let gathered = if count == 1 {
        let undef = d.declared(d.cx.find_globals(Op::Undef, wide.0, ()).next(), move |fz| fz.need_undef(wide.0))?;
        let vector = d.value(Op::CompositeInsert, wide, (x.value, undef, 0));
        let scattered = d.value(Op::VectorShuffle, wide, (vector, undef, scatter));
        d.value(Op::CompositeExtract, x.ty, (scattered, step.lane[0]))
    } else {
        let scattered = d.value(Op::VectorShuffle, wide, (x.value, x.value, scatter));
        let gather: SmallVec<[u32; 4]> = step.lane.iter().map(|lane| count + lane).collect();
        d.value(Op::VectorShuffle, x.ty, (x.value, scattered, &gather[..]))
    };
    Ok(Goal::Feeds(x, gathered))
}

pub(super) const PASS: Pass = Pass {
    name: "undefined-lane-detours",
    makes: &[&DetourThroughUndefinedLanes::KIND],
    rate: 3..=15,
    follow_ups: &["apply-synonyms", "vector-shuffles", "composite-inserts"],
    run: |fz, chance| {
        let has_room = |cx: &Context, _, ty| cx.lane_ty(ty).is_scalar() && cx.lanes(ty).1 < 4;
        detour_operands(fz, chance, has_room, |fz, operand| {
            let mut lane = fz.permutation(4);
            lane.truncate(fz.lanes(fz.type_of(operand.id_of_interest)?).1 as usize);
            Some(DetourThroughUndefinedLanes { operand, lane, fresh_ids: Vec::new() })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::*;
    use crate::testing::*;

    fn through(operand: IdUseDescriptor, lane: &[u32]) -> DetourThroughUndefinedLanes {
        DetourThroughUndefinedLanes { operand, lane: lane.into(), fresh_ids: fresh_list(90..92) }
    }

    example!(DetourThroughUndefinedLanes, increment().completed_example(through(loaded(), &[2])));

    #[test]
    fn only_the_defined_lanes_come_back() {
        operands().keeps_result(through(scalar(), &[2]), &["4294967295 4294967295 0 4294967295"]);
        let pair = Case::new(
            "%30 = OpTypeVector %5 2
             %31 = OpTypeVector %5 4
             %32 = OpConstantComposite %30 %11 %12
             %20 = OpLabel
             %21 = OpCopyObject %30 %32
             Keep %21.0 %21.1
             OpReturn",
        );
        let operand = use_of(32, at(21, Op::CopyObject), 0);
        let diff = "
            - %21 = OpCopyObject %30 %32
            + %90 = OpVectorShuffle %31 %32 %32 1 4294967295 4294967295 0
            + %91 = OpVectorShuffle %30 %32 %90 5 2
            + %21 = OpCopyObject %30 %91";
        pair.applies(through(operand, &[3, 0]), diff);
        pair.refuses(through(operand, &[3, 3]), "not free");
        pair.refuses(through(operand, &[3, 4]), "not free");
        pair.refuses(through(operand, &[3]), "needs a place");
    }

    #[test]
    fn pass() {
        operands().is_fuzzed_by(&PASS);
    }
}
