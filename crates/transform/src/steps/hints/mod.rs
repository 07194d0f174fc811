//! Steps that change advice to the compiler.

use super::Family;

pub(crate) const FAMILY: Family = Family { kinds: &[], passes: &[], final_passes: &[] };
