//! Steps that swap an operand for one that is equal, or whose value does not matter.

mod add_image_sample_unused_components;
mod interchange_constants;
mod obfuscate_constants;
mod record_synonymous_constants;
mod replace_boolean_constant_with_constant_binary;
mod replace_constant_with_uniform;
mod replace_id_with_synonym;
mod replace_irrelevant_id;
mod replace_opphi_id_from_dead_predecessor;

use super::Family;
use crate::Transformation;
pub(crate) use add_image_sample_unused_components::AddImageSampleUnusedComponents;
pub(crate) use record_synonymous_constants::RecordSynonymousConstants;
pub(crate) use replace_boolean_constant_with_constant_binary::ReplaceBooleanConstantWithConstantBinary;
pub(crate) use replace_constant_with_uniform::ReplaceConstantWithUniform;
pub(crate) use replace_id_with_synonym::ReplaceIdWithSynonym;
pub(crate) use replace_irrelevant_id::ReplaceIrrelevantId;
pub(crate) use replace_opphi_id_from_dead_predecessor::ReplaceOpphiIdFromDeadPredecessor;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &AddImageSampleUnusedComponents::KIND,
        &RecordSynonymousConstants::KIND,
        &ReplaceBooleanConstantWithConstantBinary::KIND,
        &ReplaceConstantWithUniform::KIND,
        &ReplaceIdWithSynonym::KIND,
        &ReplaceIrrelevantId::KIND,
        &ReplaceOpphiIdFromDeadPredecessor::KIND,
    ],
    passes: &[
        &add_image_sample_unused_components::PASS,
        &obfuscate_constants::PASS,
        &replace_id_with_synonym::PASS,
        &replace_irrelevant_id::PASS,
        &replace_opphi_id_from_dead_predecessor::PASS,
    ],
    final_passes: &[&interchange_constants::SIGNEDNESS, &interchange_constants::ZEROS],
};
