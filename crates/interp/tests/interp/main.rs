//! The interpreter from outside. `scripts/test` provides glslang and the SPIR-V tools.

mod absurd;
mod arithmetic;
mod detections;
mod fragments;
mod groups;
mod harness;
mod images;
mod latitude;
mod made_up;
mod memory;
mod oracle;
mod probes;
mod regrouping;
mod shaders;
mod verdicts;
