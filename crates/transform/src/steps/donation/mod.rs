//! Steps that add whole functions, taken from other modules.

use super::Family;

pub(crate) const FAMILY: Family = Family { kinds: &[], passes: &[], final_passes: &[] };
