//! Steps that swap an operand for one that is equal, or whose value does not matter.

use super::Family;

pub(crate) const FAMILY: Family = Family { kinds: &[], passes: &[], final_passes: &[] };
