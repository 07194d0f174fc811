//! A recipe is a kind of step that adds code at one site: either a detour that gives an operand back unchanged, or
//! another way to do what one instruction does. It may bring types, constants, variables, blocks and a function.
//!
//! The check drafts the instructions with the message's fresh ids. A pass drafts them first without
//! ids, to learn how many there are and which declarations are missing.

mod declarations;
mod draft;
mod edit;
mod passes;
mod subject;

pub(crate) use draft::Draft;
pub(crate) use edit::{Edit, Goal};
pub(crate) use ir::build::{Emit, Label, Shape, Ty, Value};
pub(crate) use passes::{
    AFTER_DETOURS, awkward_word, complete, detour_int_operands, detour_operands, for_each_data_operand, int_widths,
};
pub(crate) use subject::{Operand, has_word_lanes, is_signed, is_simple, is_word};

use crate::wire::Fresh;
use crate::{Check, Transformation};

/// A kind whose whole effect is one [`Draft`].
///
/// `draft` must be a function of the message and the module alone, and must ask for ids and declarations in an order
/// that never changes. [`complete`] counts the ids by a trial run of it, and a stored step replays to the same words
/// only if each of its ids goes to the same instruction again.
pub(crate) trait Recipe: Transformation {
    fn draft(&self, draft: &mut Draft) -> Check<Goal>;

    /// The message's list, for [`complete`] to fill.
    fn fresh_ids(&mut self) -> &mut Vec<Fresh>;
}

/// Makes a kind of step from a message with a field `fresh_ids`, and the function that drafts it.
macro_rules! recipe {
    ($message:ident, $draft:ident, $number:literal, $name:literal, $summary:literal) => {
        impl Recipe for $message {
            fn draft(&self, draft: &mut Draft) -> Check<Goal> {
                $draft(self, draft)
            }

            fn fresh_ids(&mut self) -> &mut Vec<Fresh> {
                &mut self.fresh_ids
            }
        }

        impl Transformation for $message {
            const KIND: Kind = Kind::new::<Self>($number, $name, $summary);
            type Plan = Edit;

            fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Edit> {
                Edit::new(cx, &self.fresh_ids, hazards, |draft| self.draft(draft))
            }

            fn apply(&self, edit: Edit, cx: &mut Context) {
                edit.apply(cx);
            }
        }
    };
}
pub(crate) use recipe;
