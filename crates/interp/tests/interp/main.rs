//! The interpreter from outside. `scripts/test` provides glslang and the SPIR-V tools.

mod absurd;
mod arithmetic;
mod detections;
mod fragments;
mod groups;
mod harness;
mod images;
mod inputs;
mod latitude;
mod memory;
mod probes;
mod shaders;
mod verdicts;
