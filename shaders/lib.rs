//! The shaders that are built into spirv-morph. They are a crate because a package holds only its own folder.
//!
//! They let a first hunt start with no shaders of the user's own, and are the default donors. Each comes with its
//! facts, and with inputs on which it finishes without undefined behaviour, so that its variants can be judged.
//!
//! Those in `features/` are not built in. Each uses a feature that few targets have, for the tests and the sweep.

pub struct BuiltIn {
    pub name: &'static str,
    pub module: &'static [u8],
    pub facts: &'static [u8],
    pub inputs: &'static [u8],
}

macro_rules! built_in {
    ($($name:literal)*) => {
        pub static SHADERS: &[BuiltIn] = &[$(BuiltIn {
            name: concat!($name, ".spv"),
            module: include_bytes!(concat!($name, ".spv")),
            facts: include_bytes!(concat!($name, ".facts")),
            inputs: include_bytes!(concat!($name, ".inputs.json")),
        }),*];
    };
}

// In order of name, so that naming their folder gives the same variants.
built_in! {
    "atomic-histogram" "banded-lighting" "bignum-multiply" "box-overlap" "callee-clobbers" "checker-derivatives"
    "collatz-grid" "cordic-rotate" "crc-bitfields" "digit-glyphs" "edit-distance" "fixed-mandelbrot" "float-parts"
    "guarded-division" "heap-sort" "hue-wheel" "kmp-search" "matrix-chain" "nan-compare" "nested-structs"
    "ordered-dither" "prefix-scan" "quick-sort" "search-tree" "shortest-paths" "stack-machine" "subgroup-totals"
    "triangle-coverage" "tunable-filter" "utf8-decode" "voronoi-cells" "wide-primes"
}
