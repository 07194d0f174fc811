//! The rules and look-ups that several kinds of step share. Most are methods of [`crate::Context`].
//!
//! They know no kind of step, so a kind can be added or changed without touching them. A `require_` function only
//! refuses, and a `check_` function may also note hazards. Stored sequences replay through them, so a new rule for a
//! released kind has to be a hazard: a new refusal would change what a recording gives.

mod accessors;
pub(crate) mod branches;
mod call_cost;
mod constants;
pub(crate) mod cooperative;
pub(crate) mod cuts;
mod decorations;
mod definedness;
mod descriptors;
pub(crate) mod divergence;
pub(crate) mod effects;
pub(crate) mod extent;
mod globals;
mod ids;
pub(crate) mod inner_merge;
pub(crate) mod limits;
mod operands;
pub(crate) mod phis;
mod pointers;
pub(crate) mod region;
mod search;
mod sensitive_uses;
pub(crate) mod sequence;
pub(crate) mod signature;
pub(crate) mod sources;
pub(crate) mod stretch;
mod types;
mod variables;

pub(crate) use call_cost::CallCost;
pub(crate) use constants::{Relevance, is_composite_constant};
pub(crate) use ids::{FreshIds, hashed, lookup};
pub(crate) use pointers::Pointer;
pub(crate) use types::{float_capability, int_capability};
pub(crate) use variables::NewVariable;
