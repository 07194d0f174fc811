//! The interpreter from outside. `scripts/test` provides glslang and the SPIR-V tools.

mod absurd;
mod addresses;
mod arithmetic;
#[path = "../common/mod.rs"]
mod common;
mod detections;
mod fragments;
mod groups;
mod harness;
mod images;
mod latitude;
mod layouts;
mod made_up;
mod matrices;
mod memory;
mod meshes;
mod oracle;
mod probes;
mod regrouping;
mod shaders;
mod tangles;
mod verdicts;
