//! Steps that add or rewrite pointers, loads, stores and copies.

mod mutate_pointer;
mod replace_copy_memory_with_load_store;
mod replace_load_store_with_copy_memory;

use super::Family;
use crate::Transformation;
pub use mutate_pointer::MutatePointer;
pub use replace_copy_memory_with_load_store::ReplaceCopyMemoryWithLoadStore;
pub use replace_load_store_with_copy_memory::ReplaceLoadStoreWithCopyMemory;

pub(crate) const FAMILY: Family = Family {
    kinds: &[&MutatePointer::KIND, &ReplaceCopyMemoryWithLoadStore::KIND, &ReplaceLoadStoreWithCopyMemory::KIND],
    passes: &[
        &mutate_pointer::PASS,
        &replace_copy_memory_with_load_store::PASS,
        &replace_load_store_with_copy_memory::PASS,
    ],
    final_passes: &[],
};
