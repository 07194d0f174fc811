//! Steps that add values and record what they are equal to.

mod add_synonym;
mod composite_construct;
mod composite_extract;
mod composite_insert;
mod compute_data_synonym_fact_closure;
#[cfg(test)]
pub(super) mod samples;
pub(super) mod sources;
mod vector_shuffle;

use super::Family;
use crate::Transformation;
pub use add_synonym::{AddSynonym, SynonymType};
pub use composite_construct::CompositeConstruct;
pub use composite_extract::CompositeExtract;
pub use composite_insert::CompositeInsert;
pub use compute_data_synonym_fact_closure::ComputeDataSynonymFactClosure;
pub use vector_shuffle::VectorShuffle;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &AddSynonym::KIND,
        &CompositeConstruct::KIND,
        &CompositeExtract::KIND,
        &CompositeInsert::KIND,
        &ComputeDataSynonymFactClosure::KIND,
        &VectorShuffle::KIND,
    ],
    passes: &[
        &add_synonym::PASS,
        &add_synonym::COPY_PASS,
        &composite_construct::PASS,
        &composite_extract::PASS,
        &composite_insert::PASS,
        &vector_shuffle::PASS,
    ],
    final_passes: &[],
};
