use spirv::GlslStd450Op::{PackUnorm2x16, PackUnorm4x8, UnpackUnorm2x16, UnpackUnorm4x8};

use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct DetourThroughPacking {
        1 => operand: IdUseDescriptor,
        /// 2 or 4.
        2 => field_count: u32,
        3 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    DetourThroughPacking,
    draft,
    1053,
    "detour_through_packing",
    "Unpacks a word into normalised floats, and packs them again."
);

// Packing rounds to the nearest field, and unpacking errs by far less than half of one.
fn draft(step: &DetourThroughPacking, d: &mut Draft) -> Check<Goal> {
    let x = d.int_operand(step.operand)?;
    require(d.lane_count(x.ty) == 1, "the value is a vector")?;
    let (unpack, pack) = match step.field_count {
        2 => (UnpackUnorm2x16, PackUnorm2x16),
        4 => (UnpackUnorm4x8, PackUnorm4x8),
        _ => return Err(Refusal("a word has 2 or 4 fields")),
    };
    d.require_defined(x.value)?;
    let floats = d.float_type(32, step.field_count)?;
    let unpacked = d.glsl(unpack, floats, x.value)?;
    Ok(Goal::Feeds(x, d.glsl(pack, x.ty, unpacked)?))
}

pub(super) const PASS: Pass = Pass {
    name: "packing-detours",
    makes: &[&DetourThroughPacking::KIND],
    rate: 2..=10,
    follow_ups: &["apply-synonyms", "undefined-lane-detours", "vector-shuffles"],
    run: |fz, chance| {
        detour_int_operands(fz, chance, |fz, operand| {
            Some(DetourThroughPacking { operand, field_count: fz.pick(&[2, 4])?, fresh_ids: Vec::new() })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::*;
    use crate::testing::*;

    fn through(operand: IdUseDescriptor, field_count: u32) -> DetourThroughPacking {
        DetourThroughPacking { operand, field_count, fresh_ids: Vec::new() }
    }

    example!(DetourThroughPacking, increment().completed_example(through(loaded(), 4)));

    #[test]
    fn the_word_comes_back() {
        let case = operands();
        case.keeps_result(through(scalar(), 2), &["PackUnorm2x16"]);
        case.keeps_result(through(scalar(), 4), &["PackUnorm4x8"]);
        case.refuses(through(scalar(), 3), "2 or 4");
        case.refuses(through(vector(), 4), "a vector");
        case.refuses(through(maybe_undefined(), 4), "may be undefined");
    }

    #[test]
    fn pass() {
        operands().is_fuzzed_by(&PASS);
    }
}
