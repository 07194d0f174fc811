//! The kinds of cut, and the order in which they are tried.

mod declarations;
mod flow;
mod functions;
mod members;
mod preamble;
mod shortcut;
mod text;
mod values;

use ir::{Inst, Module};

use super::editor::{Editor, Scope};

/// Where a cut is made. A pass that has several ways to cut an instruction numbers them.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub inst: Inst,
    pub choice: u32,
}

impl Site {
    fn all(instructions: impl Iterator<Item = Inst>) -> Vec<Site> {
        instructions.map(|inst| Site { inst, choice: 0 }).collect()
    }
}

pub(super) struct Pass {
    pub list: fn(&Module, Scope) -> Vec<Site>,
    /// Gives `None` if the cut does not fit, as it may not after earlier ones of the list. The verifier has the last word.
    pub cut: fn(&mut Editor, Site) -> Option<()>,
    /// Whether to try all its cuts at once in every round, not just the first.
    pub mostly_succeeds: bool,
}

/// Large cuts come first.
pub(super) fn round(scope: Scope) -> &'static [&'static Pass] {
    match scope {
        Scope::Body(_) => &[
            &flow::SKIP_CONSTRUCT,
            &values::ERASE,
            &flow::LOOP_TO_SELECTION,
            &flow::FOLD_BRANCH,
            &flow::DROP_UNREACHABLE,
            &flow::JOIN_BLOCKS,
        ],
        Scope::Module | Scope::DefinedModule => &[
            &preamble::DEBUG_INFO,
            &text::SOURCE_TEXT,
            &text::LONG_STRINGS,
            &preamble::ENTRY_POINTS,
            &functions::REMOVE,
            &flow::SKIP_CONSTRUCT,
            &values::ERASE,
            &flow::RUN_ONCE,
            &flow::LOOP_TO_SELECTION,
            &flow::FOLD_BRANCH,
            &flow::DROP_CASE,
            &flow::DROP_UNREACHABLE,
            &functions::INLINE,
            &flow::JOIN_BLOCKS,
            &values::FORWARD,
            &shortcut::SHORTCUT,
            &functions::DROP_PARAMETER,
            &functions::DROP_RESULT,
            &functions::MAKE_ENTRY_POINT,
            &values::DROP_OPTIONAL_OPERANDS,
            &declarations::UNUSED,
            &members::DROP_MEMBER,
            &declarations::PLAINER_CONSTANT,
            &declarations::UNUSED,
            &preamble::OPTIONS,
            &preamble::COMPACT_IDS,
        ],
    }
}
