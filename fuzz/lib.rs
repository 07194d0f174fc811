//! Makes a libFuzzer target of a property in `crates/odd-input`.

use odd_input::Property;

#[macro_export]
macro_rules! target {
    ($property:ident) => {
        libfuzzer_sys::fuzz_target!(|case: &[u8]| {
            (odd_input::$property.check)(case);
        });
        libfuzzer_sys::fuzz_mutator!(|room: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate(&odd_input::$property, room, size, max_size, seed)
        });
    };
}

/// Half of the changes are the property's near misses, and half are libFuzzer's own.
pub fn mutate(property: &Property, room: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let near_miss = seed.is_multiple_of(2).then(|| property.mutant(&room[..size], seed.into()));
    let Some(mutant) = near_miss.filter(|mutant| mutant.len() <= max_size) else {
        return libfuzzer_sys::fuzzer_mutate(room, size, max_size);
    };
    room[..mutant.len()].copy_from_slice(&mutant);
    mutant.len()
}
