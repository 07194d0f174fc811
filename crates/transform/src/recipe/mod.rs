//! A recipe is a kind of step that adds a few instructions in a row: either a detour that gives an
//! operand back unchanged, or another way to compute one instruction's result.
//!
//! The check drafts the instructions with the message's fresh ids. A pass drafts them first without
//! ids, to learn how many there are and which declarations are missing.

mod draft;
mod passes;
mod subject;

pub(crate) use draft::Draft;
pub(crate) use passes::{
    AFTER_DETOURS, awkward_word, complete, detour_int_operands, detour_operands, for_each_data_operand, int_widths,
};
pub(crate) use subject::{Operand, has_word_lanes, is_signed};

use crate::steps::prelude::*;

pub(crate) trait Recipe: Transformation {
    fn draft(&self, draft: &mut Draft) -> Check<Goal>;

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

/// What becomes of the last instruction of a draft.
pub(crate) enum Goal {
    /// Its result goes into the operand.
    Feeds(Operand),
    /// It takes the place and the id of this instruction.
    Replaces(Inst),
}

/// A finished draft.
pub struct Edit {
    goal: Goal,
    globals: Vec<Instruction>,
    code: Vec<Instruction>,
    last: Id,
}

impl Edit {
    pub(crate) fn new(
        cx: &Context,
        ids: &[Fresh],
        hazards: &mut Hazards,
        write: impl FnOnce(&mut Draft) -> Check<Goal>,
    ) -> Check<Edit> {
        let mut draft = Draft::new(cx, ids);
        let goal = write(&mut draft)?;
        let count = draft.id_count(&goal);
        if draft.allows_spare_ids { cx.enough_fresh(ids, count) } else { cx.exactly_fresh(ids, count) }?;
        hazards.add(draft.hazards);
        Ok(Edit { goal, globals: draft.globals, code: draft.code, last: draft.last })
    }

    pub(crate) fn apply(mut self, cx: &mut Context) {
        let (Goal::Feeds(Operand { site, .. }) | Goal::Replaces(site)) = self.goal;
        let replacement = self.code.pop_if(|_| matches!(self.goal, Goal::Replaces(_)));
        for global in self.globals {
            cx.module.append_global(global);
        }
        for new in self.code {
            match (new.op == Op::Variable).then(|| cx.function_of(site)).flatten() {
                Some(function) => cx.add_local_variable(function, new.result, new.ty, None),
                None => drop(cx.module.insert_before(site, new)),
            }
        }
        if let Some(last) = replacement {
            cx.module.edit(site, |old| *old = Instruction { result: old.result, ..last });
        }
        if let Goal::Feeds(Operand { at, value, ty, .. }) = self.goal {
            cx.module.set_use(at, self.last);
            if cx.type_of(self.last) == Some(ty) {
                cx.record_synonym(value, self.last);
            }
        }
    }
}
