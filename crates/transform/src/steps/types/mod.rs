//! Steps that send a value through another signedness, width, shape or kind of number.

mod detour_through_float;
mod detour_through_lanes;
mod detour_through_undefined_lanes;
mod detour_through_width;
mod flip_signedness;
mod retype_count;
mod widen_operation;

use super::Family;
use crate::Transformation;
pub(crate) use detour_through_float::DetourThroughFloat;
pub(super) use detour_through_float::through_float;
pub(crate) use detour_through_lanes::DetourThroughLanes;
pub(crate) use detour_through_undefined_lanes::DetourThroughUndefinedLanes;
pub(crate) use detour_through_width::DetourThroughWidth;
pub(crate) use flip_signedness::FlipSignedness;
pub(crate) use retype_count::RetypeCount;
pub(crate) use widen_operation::WidenOperation;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &DetourThroughFloat::KIND,
        &DetourThroughLanes::KIND,
        &DetourThroughUndefinedLanes::KIND,
        &DetourThroughWidth::KIND,
        &FlipSignedness::KIND,
        &RetypeCount::KIND,
        &WidenOperation::KIND,
    ],
    passes: &[
        &detour_through_float::PASS,
        &detour_through_lanes::PASS,
        &detour_through_undefined_lanes::PASS,
        &detour_through_width::PASS,
        &flip_signedness::PASS,
        &retype_count::PASS,
        &widen_operation::PASS,
    ],
    final_passes: &[],
};
