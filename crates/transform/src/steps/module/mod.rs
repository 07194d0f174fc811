//! Steps on what surrounds the code: the version, capabilities, entry points, names and debug information.

mod add_capability;
mod add_entry_point;
mod add_line;
mod add_non_semantic_use;
mod group_decoration;
mod names;
mod raise_version;
mod set_name;

use super::Family;
use crate::Transformation;
pub(crate) use add_capability::AddCapability;
pub(crate) use add_entry_point::AddEntryPoint;
pub(crate) use add_line::AddLine;
pub(crate) use add_non_semantic_use::AddNonSemanticUse;
pub(crate) use group_decoration::GroupDecoration;
pub(crate) use raise_version::RaiseVersion;
pub(crate) use set_name::SetName;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &AddCapability::KIND,
        &AddEntryPoint::KIND,
        &AddLine::KIND,
        &AddNonSemanticUse::KIND,
        &GroupDecoration::KIND,
        &RaiseVersion::KIND,
        &SetName::KIND,
    ],
    passes: &[&add_capability::PASS, &add_line::PASS, &add_non_semantic_use::PASS, &raise_version::PASS],
    final_passes: &[&set_name::PASS, &add_entry_point::PASS, &group_decoration::PASS],
};
