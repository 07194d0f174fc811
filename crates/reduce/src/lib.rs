//! Shrinks a sequence of steps, or cuts a module down, for as long as a [`Test`] finds the result interesting.
//!
//! The whole course of a search is here: it checks its start, asks about no module twice, hands out each new best at
//! once, and ends with the best so far if the test stops it or fails. The library, both command lines and the hunt
//! each bring only a test. The course depends on nothing but the answers, so any number of jobs gives the same result.

mod driver;
mod module;
mod sequence;
mod test;

pub use module::{Reducer, StartError};
pub use sequence::{ShrinkOptions, Shrinker, Variant};
pub use test::{Answer, Ending, Report, Test};
