//! The steps, facts, passes and replay of spirv-morph. It knows no files, processes or clocks.
//!
//! [`fuzz`] rewrites a valid module by random [`Step`]s, each of which keeps it valid and lets it do nothing that the
//! original could not. So a compiler that treats the two differently is at fault. A module and its [`Settings`] fix the
//! steps on every platform. [`replay()`] applies any steps at all without a panic, leaving out those that do not fit,
//! and gives the same words in every release. That is what lets a finding be stored, and shrunk by dropping steps.

mod context;
pub mod facts;
mod fuzzer;
mod off_limits;
mod outcome;
mod recipe;
mod render_red;
mod replay;
mod rules;
mod step;
pub mod steps;
#[cfg(test)]
mod testing;
pub mod wire;

pub use context::Context;
pub use fuzzer::{Donors, Settings, Strategy, Variant, fuzz, fuzz_checked};
pub use ir::{Features, UnknownFeature};
pub use outcome::{Check, Hazards, Outcome, Refusal};
pub use render_red::force_render_red;
pub use replay::{Numbered, OnHazard, applied_hazards, applied_steps, replay, replay_range};
pub use step::{Kind, Step, Transformation};
