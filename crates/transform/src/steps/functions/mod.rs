//! Steps on calls and signatures.

use super::Family;

pub(crate) const FAMILY: Family = Family { kinds: &[], passes: &[], final_passes: &[] };
