//! A custom mutator for libFuzzer that keeps modules valid. Link this static library into a fuzz target.
//!
//! libFuzzer keeps the variants that reach new code and hands them back, so steps pile up where they pay.

use std::sync::LazyLock;

use spirv_morph::{Fuzzer, Shader};

/// Enough for a step to find the declarations and dead code that it builds on.
const MOST_STEPS: usize = 64;

static FUZZER: LazyLock<Fuzzer> = LazyLock::new(Fuzzer::new);
static BUILT_IN: LazyLock<Vec<Shader>> = LazyLock::new(Shader::built_in);

/// A variant of at most `max_size` bytes, if one fits.
fn mutate(input: &[u8], max_size: usize, seed: u32) -> Option<Vec<u8>> {
    let shader = Shader::from_bytes(input).unwrap_or_else(|_| BUILT_IN[seed as usize % BUILT_IN.len()].clone());
    let fewer_and_fewer = std::iter::successors(Some(MOST_STEPS), |steps| Some(steps / 4).filter(|&steps| steps > 0));
    fewer_and_fewer
        .map(|steps| FUZZER.clone().steps(steps).fuzz(&shader, seed.into()).to_bytes())
        .find(|variant| variant.len() <= max_size)
}

/// Replaces the `size` bytes at `data` by a variant, and returns its size. If none fits, they stay as they are.
///
/// # Safety
///
/// `data` must point to as many writable bytes as the larger of `size` and `max_size`, the first `size` of them
/// initialised. libFuzzer's buffer does.
#[allow(unsafe_code, reason = "libFuzzer calls this with a raw buffer")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn LLVMFuzzerCustomMutator(data: *mut u8, size: usize, max_size: usize, seed: u32) -> usize {
    // SAFETY: the caller vouches for `size` initialised bytes, and the slice is gone before they are overwritten.
    let variant = mutate(unsafe { std::slice::from_raw_parts(data, size) }, max_size, seed);
    let Some(variant) = variant else { return size.min(max_size) };
    // SAFETY: there is room for `max_size` bytes, and the variant has no more.
    unsafe { data.copy_from_nonoverlapping(variant.as_ptr(), variant.len()) };
    variant.len()
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::Command;

    use super::*;

    #[test]
    fn generations_grow_from_nothing_and_stay_valid_and_within_the_limit() {
        const MAX_SIZE: usize = 16_000;
        let mut module = Vec::new();
        for seed in 0..30 {
            module = mutate(&module, MAX_SIZE, seed).unwrap_or(module);
            let mut file = tempfile::Builder::new().suffix(".spv").tempfile().unwrap();
            file.write_all(&module).unwrap();
            let judged = Command::new("spirv-val").args(["--target-env", "vulkan1.3"]).arg(file.path()).status();
            assert!(judged.expect("spirv-val is missing; run scripts/test").success(), "generation {seed}");
        }
        assert!((MAX_SIZE * 3 / 4..=MAX_SIZE).contains(&module.len()), "{}", module.len());
        assert_eq!(mutate(&module, 100, 0), None);
    }
}
