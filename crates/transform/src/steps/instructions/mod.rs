//! Steps that bring in instructions which shaders seldom have, in ways that change no result.

mod add_barrier;
mod bias_comparison;
mod detour_through_bit_counts;
mod detour_through_bit_fields;
mod detour_through_float_parts;
mod detour_through_min_max;
mod detour_through_packing;
mod detour_through_subgroup;
mod replace_with_bit_field;
mod return_through_pointer;

use super::Family;
use crate::Transformation;
pub use add_barrier::AddBarrier;
pub use bias_comparison::BiasComparison;
pub use detour_through_bit_counts::{BitCountIdentity, DetourThroughBitCounts};
pub use detour_through_bit_fields::DetourThroughBitFields;
pub use detour_through_float_parts::DetourThroughFloatParts;
pub use detour_through_min_max::{DetourThroughMinMax, MinMaxIdentity};
pub use detour_through_packing::DetourThroughPacking;
pub use detour_through_subgroup::{DetourThroughSubgroup, SubgroupIdentity};
pub use replace_with_bit_field::ReplaceWithBitField;
pub use return_through_pointer::ReturnThroughPointer;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &AddBarrier::KIND,
        &BiasComparison::KIND,
        &DetourThroughBitCounts::KIND,
        &DetourThroughBitFields::KIND,
        &DetourThroughFloatParts::KIND,
        &DetourThroughMinMax::KIND,
        &DetourThroughPacking::KIND,
        &DetourThroughSubgroup::KIND,
        &ReplaceWithBitField::KIND,
        &ReturnThroughPointer::KIND,
    ],
    passes: &[
        &add_barrier::PASS,
        &bias_comparison::PASS,
        &detour_through_bit_counts::PASS,
        &detour_through_bit_fields::PASS,
        &detour_through_float_parts::PASS,
        &detour_through_min_max::PASS,
        &detour_through_packing::PASS,
        &detour_through_subgroup::PASS,
        &replace_with_bit_field::PASS,
        &return_through_pointer::PASS,
    ],
    final_passes: &[],
};

fn is_all_compute(cx: &crate::Context) -> bool {
    cx.entry_points().next().is_some()
        && cx.entry_points().all(|entry| entry.model == Some(spirv::ExecutionModel::GLCompute))
}
