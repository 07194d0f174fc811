//! Finds bugs in SPIR-V compilers.
