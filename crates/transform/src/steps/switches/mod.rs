//! Steps that make and reshape switches.

mod add_case_label;
mod add_dead_case;
mod break_directly;
mod fall_into_merge;
mod leave_loop_from_case;
mod nest_switch;
mod offset_selector;
mod replace_if_with_switch;
#[cfg(test)]
mod samples;
mod selectors;
mod split_across_cases;
mod switch;
mod widen_selector;
mod wrap_in_switch;

use super::Family;
use crate::Transformation;

pub(crate) use add_case_label::AddCaseLabel;
pub(crate) use add_dead_case::AddDeadCase;
pub(crate) use break_directly::BreakDirectly;
pub(crate) use fall_into_merge::FallIntoMerge;
pub(crate) use leave_loop_from_case::LeaveLoopFromCase;
pub(crate) use nest_switch::NestSwitch;
pub(crate) use offset_selector::OffsetSelector;
pub(crate) use replace_if_with_switch::ReplaceIfWithSwitch;
pub(crate) use split_across_cases::SplitAcrossCases;
pub(crate) use widen_selector::WidenSelector;
pub(crate) use wrap_in_switch::WrapInSwitch;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &AddCaseLabel::KIND,
        &AddDeadCase::KIND,
        &BreakDirectly::KIND,
        &FallIntoMerge::KIND,
        &LeaveLoopFromCase::KIND,
        &NestSwitch::KIND,
        &OffsetSelector::KIND,
        &ReplaceIfWithSwitch::KIND,
        &SplitAcrossCases::KIND,
        &WidenSelector::KIND,
        &WrapInSwitch::KIND,
    ],
    passes: &[
        &add_case_label::PASS,
        &add_dead_case::PASS,
        &break_directly::PASS,
        &fall_into_merge::PASS,
        &leave_loop_from_case::PASS,
        &nest_switch::PASS,
        &offset_selector::PASS,
        &replace_if_with_switch::PASS,
        &split_across_cases::PASS,
        &widen_selector::PASS,
        &wrap_in_switch::PASS,
    ],
    final_passes: &[],
};
