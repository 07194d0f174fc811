//! Steps that rearrange what is there.

use super::Family;

pub(crate) const FAMILY: Family = Family { kinds: &[], passes: &[], final_passes: &[] };
