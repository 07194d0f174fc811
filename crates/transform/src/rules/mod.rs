//! The rules and look-ups that several kinds of step share, as methods of [`crate::Context`].

mod constants;
mod definedness;
mod descriptors;
pub(crate) mod effects;
mod globals;
mod ids;
mod pointers;
mod types;
mod variables;

pub(crate) use constants::Relevance;
pub(crate) use ids::{FreshIds, lookup};
pub(crate) use pointers::Pointer;
pub(crate) use variables::NewVariable;
