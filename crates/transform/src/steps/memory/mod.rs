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
mod store;
mod toggle_access_chain_instruction;

use super::Family;
use crate::Transformation;
pub use access_chain::AccessChain;
pub use add_copy_memory::AddCopyMemory;
pub use load::Load;
pub use mutate_pointer::MutatePointer;
pub use push_id_through_variable::PushIdThroughVariable;
pub use replace_copy_memory_with_load_store::ReplaceCopyMemoryWithLoadStore;
pub use replace_copy_object_with_store_load::ReplaceCopyObjectWithStoreLoad;
pub use replace_load_store_with_copy_memory::ReplaceLoadStoreWithCopyMemory;
pub use store::Store;
pub use toggle_access_chain_instruction::ToggleAccessChainInstruction;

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
