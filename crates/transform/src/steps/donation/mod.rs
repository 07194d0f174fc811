//! Steps that add whole functions, taken from other modules.

mod add_function;
pub(crate) mod instructions;
mod limiters;
mod livesafety;
mod pass;
#[cfg(test)]
mod tests;

use super::Family;
use crate::Transformation;
pub use add_function::{AccessChainClampingInfo, AddFunction, LoopLimiterInfo};
pub use instructions::function_instructions;

pub(crate) const FAMILY: Family = Family { kinds: &[&AddFunction::KIND], passes: &[&pass::PASS], final_passes: &[] };
