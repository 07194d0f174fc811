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
pub(crate) use add_barrier::AddBarrier;
pub(crate) use bias_comparison::BiasComparison;
pub(crate) use detour_through_bit_counts::DetourThroughBitCounts;
pub(crate) use detour_through_bit_fields::DetourThroughBitFields;
pub(crate) use detour_through_float_parts::DetourThroughFloatParts;
pub(crate) use detour_through_min_max::DetourThroughMinMax;
pub(crate) use detour_through_packing::DetourThroughPacking;
pub(crate) use detour_through_subgroup::DetourThroughSubgroup;
pub(crate) use replace_with_bit_field::ReplaceWithBitField;
pub(crate) use return_through_pointer::ReturnThroughPointer;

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
