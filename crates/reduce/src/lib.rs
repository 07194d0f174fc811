//! Shrinks a sequence of steps, or cuts a module down, for as long as a [`Test`] finds the result interesting.
//!
//! Neither [`Shrinker`] nor [`Reducer`] tests its start: that is for the caller, who knows what to say if it fails.

mod module;
mod search;
mod sequence;

pub use module::{Reducer, StartError};
pub use search::{Ending, Report, Test, Verdict};
pub use sequence::{ShrinkOptions, Shrinker, Variant};
