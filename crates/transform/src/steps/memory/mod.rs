//! Steps that add or rewrite pointers, loads, stores and copies.

mod access;
mod access_chain;
mod add_copy_memory;
mod load;
mod mutate_pointer;
mod push_id_through_variable;
mod replace_copy_memory_with_load_store;
mod replace_copy_object_with_store_load;
mod replace_load_store_with_copy_memory;
#[cfg(test)]
mod samples;
mod store;
mod toggle_access_chain_instruction;

use super::Family;
use crate::Transformation;
pub(crate) use access_chain::AccessChain;
pub(crate) use add_copy_memory::AddCopyMemory;
pub(crate) use load::Load;
pub(crate) use mutate_pointer::MutatePointer;
pub(crate) use push_id_through_variable::PushIdThroughVariable;
pub(crate) use replace_copy_memory_with_load_store::ReplaceCopyMemoryWithLoadStore;
pub(crate) use replace_copy_object_with_store_load::ReplaceCopyObjectWithStoreLoad;
pub(crate) use replace_load_store_with_copy_memory::ReplaceLoadStoreWithCopyMemory;
pub(crate) use store::Store;
pub(crate) use toggle_access_chain_instruction::ToggleAccessChainInstruction;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &AccessChain::KIND,
        &AddCopyMemory::KIND,
        &Load::KIND,
        &Store::KIND,
        &MutatePointer::KIND,
        &PushIdThroughVariable::KIND,
        &ReplaceCopyMemoryWithLoadStore::KIND,
        &ReplaceCopyObjectWithStoreLoad::KIND,
        &ReplaceLoadStoreWithCopyMemory::KIND,
        &ToggleAccessChainInstruction::KIND,
    ],
    passes: &[
        &access_chain::PASS,
        &add_copy_memory::PASS,
        &load::PASS,
        &store::PASS,
        &mutate_pointer::PASS,
        &push_id_through_variable::PASS,
        &replace_copy_memory_with_load_store::PASS,
        &replace_copy_object_with_store_load::PASS,
        &replace_load_store_with_copy_memory::PASS,
    ],
    final_passes: &[&toggle_access_chain_instruction::PASS],
};
