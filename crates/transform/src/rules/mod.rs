//! The rules and look-ups that several kinds of step share, as methods of [`crate::Context`].

mod call_cost;
mod constants;
mod definedness;
mod descriptors;
pub(crate) mod effects;
pub(crate) mod extent;
mod globals;
mod ids;
mod pointers;
pub(crate) mod stretch;
mod types;
mod variables;

pub(crate) use call_cost::CallCost;
pub(crate) use constants::Relevance;
pub(crate) use ids::{FreshIds, lookup};
pub(crate) use pointers::Pointer;
pub(crate) use variables::NewVariable;
