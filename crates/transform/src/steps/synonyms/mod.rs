//! Steps that add values and record what they are equal to.

mod add_bit_instruction_synonym;
mod add_loop_to_create_int_constant_synonym;
mod add_opphi_synonym;
mod add_synonym;
mod composite_construct;
mod composite_extract;
mod composite_insert;
mod compute_data_synonym_fact_closure;
mod equation_instruction;
mod vector_shuffle;
mod wrap_vector_synonym;

use super::Family;
use crate::Transformation;
pub(crate) use add_bit_instruction_synonym::AddBitInstructionSynonym;
pub(crate) use add_loop_to_create_int_constant_synonym::AddLoopToCreateIntConstantSynonym;
pub(crate) use add_opphi_synonym::AddOpPhiSynonym;
pub(crate) use add_synonym::AddSynonym;
#[cfg(test)]
pub(crate) use add_synonym::SynonymType;
pub(crate) use composite_construct::CompositeConstruct;
pub(crate) use composite_extract::CompositeExtract;
pub(crate) use composite_insert::CompositeInsert;
pub(crate) use compute_data_synonym_fact_closure::ComputeDataSynonymFactClosure;
pub(crate) use equation_instruction::EquationInstruction;
pub(crate) use vector_shuffle::VectorShuffle;
pub(crate) use wrap_vector_synonym::WrapVectorSynonym;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &AddBitInstructionSynonym::KIND,
        &AddLoopToCreateIntConstantSynonym::KIND,
        &AddOpPhiSynonym::KIND,
        &AddSynonym::KIND,
        &CompositeConstruct::KIND,
        &CompositeExtract::KIND,
        &CompositeInsert::KIND,
        &ComputeDataSynonymFactClosure::KIND,
        &EquationInstruction::KIND,
        &VectorShuffle::KIND,
        &WrapVectorSynonym::KIND,
    ],
    passes: &[
        &add_bit_instruction_synonym::PASS,
        &add_loop_to_create_int_constant_synonym::PASS,
        &add_opphi_synonym::PASS,
        &add_synonym::PASS,
        &add_synonym::COPY_PASS,
        &composite_construct::PASS,
        &composite_extract::PASS,
        &composite_insert::PASS,
        &equation_instruction::PASS,
        &vector_shuffle::PASS,
        &wrap_vector_synonym::PASS,
    ],
    final_passes: &[],
};
