//! Scenes on the interpreter. `scripts/test` provides glslang.

mod commands;
#[path = "../common/mod.rs"]
mod common;
mod coverage;
mod depth;
mod formats;
mod harness;
mod meshes;
mod varyings;
mod verdicts;
mod vertices;
