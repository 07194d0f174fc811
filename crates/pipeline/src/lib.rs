//! What is run: a [`TestCase`] of [`Stage`]s and their [`Inputs`], and the [`Outputs`] that it leaves behind.
//!
//! The interpreter and the Vulkan runner both take a case from here, and know a module's types, layouts and constants
//! only through its [`Declarations`]. So they cannot disagree on where a word lies or how long an array is, which would
//! look like a driver's bug. Nothing here knows how a case is run.

mod allowed;
mod case;
mod constants;
mod declarations;
mod decorations;
pub mod inputs;
pub mod interface;
mod layout;
mod lengths;
mod lowering;
mod neighbours;
mod outputs;
pub mod scalar;
pub mod scene;
mod selection;
mod stages;
pub mod types;

pub use allowed::{Allowed, Tally};
pub use case::{Stage, StageError, TestCase};
pub use constants::{Component, Constant};
pub use declarations::{Declarations, Refusal};
pub use decorations::Decorations;
pub use inputs::{Inputs, InputsError, KnownUniform};
pub use interface::Interface;
pub use layout::{Layout, MatrixLayout, Number, Scalar};
pub use lengths::miscounted_array;
pub use lowering::{Lowered, Word};
pub use outputs::{Outputs, Place};
pub use scene::Scene;
pub use selection::{EntryPoint, Selection, Specialised, Subgroups};
pub use stages::{STAGES, is_ray, stage_name};
