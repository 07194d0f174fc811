//! Cuts to the text in debug information that has to stay.
//!
//! spirv-val checks lines and columns against a source's text, so that goes whole or not at all.

use ir::grammar::{ExtSet, literal_string, string_words};
use ir::{Id, Inst, Module, Op, Section};

use super::{Pass, Site};
use crate::module::editor::Editor;

const DEBUG_SOURCE: u32 = 35;
const DEBUG_SOURCE_CONTINUED: u32 = 102;
/// Where the text is: after an `OpSource`'s language, version and file, or a `DebugSource`'s set, number and file.
const TEXT: usize = 3;
/// A string of more bytes is cut to half as many.
const LONG: usize = 64;

pub(super) const SOURCE_TEXT: Pass = Pass {
    list: |module, _| {
        let sources = module.section(Section::Sources).chain(module.globals()).filter(|&inst| is_source(module, inst));
        Site::all(sources.filter(|&inst| module.operands(inst).len() > TEXT))
    },
    cut: |editor, site| {
        remove_continuations(editor, site.inst);
        editor.edit(site.inst, |source| source.operands.truncate(TEXT));
        Some(())
    },
    mostly_succeeds: true,
};

pub(super) const LONG_STRINGS: Pass = Pass {
    list: |module, _| {
        let is_long = |inst| module.op(inst) == Op::String && literal_string(module.operands(inst)).0.len() > LONG;
        let is_free = |id| module.users(id).all(|user| takes_any_text(module, user, id));
        Site::all(
            module.section(Section::Sources).filter(|&inst| is_long(inst) && module.result(inst).is_some_and(is_free)),
        )
    },
    cut: |editor, site| {
        let (text, _) = literal_string(editor.operands(site.inst));
        // No half of a format's conversion is left.
        let start = text[..text.floor_char_boundary(LONG / 2)].split(['\n', '%']).next()?;
        editor.edit(site.inst, |string| string.operands = string_words(start).into());
        Some(())
    },
    mostly_succeeds: true,
};

/// Removes what holds the rest of an instruction's text, if it is a source.
pub(super) fn remove_continuations(editor: &mut Editor, source: Inst) {
    if is_source(editor, source) {
        let later = std::iter::successors(editor.next(source), |&inst| editor.next(inst));
        let own = later.take_while(|&inst| !is_source(editor, inst)).filter(|&inst| is_continuation(editor, inst));
        own.collect::<Vec<_>>().into_iter().for_each(|inst| editor.delete(inst));
    }
}

pub(super) fn is_continuation(module: &Module, inst: Inst) -> bool {
    module.op(inst) == Op::SourceContinued
        || module.ext_inst(inst) == Some((ExtSet::ShaderDebugInfo, DEBUG_SOURCE_CONTINUED))
}

fn is_source(module: &Module, inst: Inst) -> bool {
    module.op(inst) == Op::Source
        || matches!(module.ext_inst(inst), Some((ExtSet::ShaderDebugInfo | ExtSet::OpenClDebugInfo100, DEBUG_SOURCE)))
}

fn takes_any_text(module: &Module, user: Inst, string: Id) -> bool {
    match module.ext_inst(user) {
        // It must name a kernel as its entry point does.
        Some((ExtSet::ClspvReflection, _)) => false,
        Some(_) if is_source(module, user) => module.operands(user).get(TEXT) != Some(&string.0),
        _ => !is_continuation(module, user),
    }
}
