//! Scenes on the interpreter. `scripts/test` provides glslang.

mod commands;
mod coverage;
mod depth;
mod formats;
mod harness;
mod meshes;
mod varyings;
mod verdicts;
mod vertices;
