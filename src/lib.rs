//! Finds bugs in SPIR-V compilers.

/// The code of the two binaries. It is no part of the library's API, and may change in any release.
#[doc(hidden)]
pub mod cli;
