//! What is known of a failure: its symptom, and what experiments on its smallest module have shown.

mod ingredients;
mod message;
mod respell;
mod signedness;
mod single_op;
mod stack;
mod substitute;
mod symptom;
mod text;
mod title;
mod unfoldable;
mod widths;

use std::collections::BTreeSet;

use ir::{Inst, Module};
use serde::{Deserialize, Serialize};

pub(crate) use ingredients::Contents;
pub use ingredients::Ingredients;
pub(crate) use message::{BLANK, Log, Message, of_validator, plain};
pub use respell::Respelling;
pub(crate) use single_op::SingleOp;
pub use stack::Frame;
pub(crate) use stack::listing;
pub(crate) use substitute::substitutes;
pub(crate) use symptom::signal_of;
pub use symptom::{Ending, Symptom};
pub(crate) use text::line_at_fault;
pub(crate) use title::title;
pub(crate) use unfoldable::unfoldable;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// What the smallest module holds that the failure needs.
    pub ingredients: Ingredients,
    /// Whether they are more than what carries values about.
    pub is_specific: bool,
    /// All that it holds, if it is minimal.
    pub contents: Ingredients,
    /// Those of the ingredients that a repeat must hold. Reducing brings in others.
    pub needs: Ingredients,
    /// Other ways to write the same module, under which the failure goes away.
    pub cures: BTreeSet<Respelling>,
    /// The passes that show it in the place of the one at fault, and so share the code.
    pub other_passes: BTreeSet<String>,
    /// The switches of a driver under which it goes away.
    pub switches: BTreeSet<String>,
    /// The variables for the other chips that show it too.
    pub other_chips: BTreeSet<String>,
    /// Whether reducing went on until nothing more could go. If not, some ingredients are only left over.
    pub is_minimal: bool,
    /// One operation that the target gets wrong on its own: "`UClamp(0, 0, -1)` gives -1, not 0".
    pub miscalculation: Option<String>,
}

fn instructions_in_blocks(module: &Module) -> impl Iterator<Item = Inst> {
    module.all_blocks().flat_map(|block| module.body(block))
}
