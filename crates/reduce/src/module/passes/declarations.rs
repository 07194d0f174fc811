//! Cuts to types, constants and global variables.

use ir::grammar::Class;
use ir::{Id, Inst, Instruction, Module, Op, Section, Use};
use spirv::{Decoration, ExecutionMode};

use super::{Pass, Site, text};
use crate::module::editor::{constants_of, has_zero};

/// A declaration that nothing needs goes, with its decorations and its place in the interfaces.
pub(super) const UNUSED: Pass = Pass {
    list: |module, _| {
        let groups = module.section(Section::Annotations).filter(|&inst| module.op(inst) == Op::DecorationGroup);
        let all: Vec<Inst> = module.section(Section::Imports).chain(groups).chain(module.globals()).collect();
        Site::all(all.into_iter().rev().filter(|&inst| !text::is_continuation(module, inst)))
    },
    cut: |editor, site| {
        let id = editor.result(site.inst)?;
        let is_listing = |inst| matches!(editor.op(inst), Op::EntryPoint | Op::TypeForwardPointer);
        let is_unused = editor.users(id).all(is_listing) && editor.with_result_type(id).next().is_none();
        (is_unused && !is_only_workgroup_size(editor, id)).then_some(())?;
        loop {
            let Some(Use { inst, index }) = editor.uses(id).next() else { break };
            match editor.op(inst) {
                Op::EntryPoint => editor.edit(inst, |copy| _ = copy.operands.remove(index)),
                _ => editor.remove(inst),
            }
        }
        text::remove_continuations(editor, site.inst);
        editor.delete(site.inst);
        Some(())
    },
    mostly_succeeds: true,
};

/// A constant gives way to another of its type (choice 0), or one that is made of others becomes null (choice 1).
pub(super) const PLAINER_CONSTANT: Pass = Pass {
    list: |module, _| {
        let is_value = |&inst: &Inst| module.op(inst).is_constant() || module.op(inst) == Op::Undef;
        let constants: Vec<Inst> = module.globals().filter(is_value).collect();
        constants.into_iter().rev().flat_map(|inst| [0, 1].map(|choice| Site { inst, choice })).collect()
    },
    cut: |editor, site| {
        let (id, ty) = (editor.result(site.inst)?, editor.result_type(site.inst)?);
        (editor.users(id).next().is_some() && !editor.has_decoration(id, Decoration::BuiltIn)).then_some(())?;
        if site.choice == 0 {
            let fits = |&other: &Id| other != id && editor.uses(id).all(|at| may_change(editor, at, other));
            // An index may have either sign, and one type of integer may then go.
            let is_index =
                editor.users(id).all(|user| matches!(editor.op(user), Op::AccessChain | Op::InBoundsAccessChain));
            let types = [false, true].map(|signed| editor.int_type(32, signed).filter(|_| is_index));
            let other =
                types.into_iter().flatten().chain([ty]).flat_map(|ty| constants_of(editor, ty)).filter(fits).last()?;
            editor.replace_uses(id, other);
            editor.delete(site.inst);
        } else {
            let is_compound = editor.id_operands(site.inst).next().is_some() && has_zero(editor, ty);
            (is_compound && editor.uses(id).all(|at| may_change(editor, at, Id::NONE))).then_some(())?;
            editor.replace(site.inst, Instruction::value(Op::ConstantNull, ty, id, ()));
        }
        Some(())
    },
    mostly_succeeds: false,
};

/// Whether no environment minds which constant the operand has, as they do for scopes, offsets and lengths.
fn may_change(module: &Module, at: Use, new: Id) -> bool {
    let op = module.op(at.inst);
    match op {
        // The index of a member must be an `OpConstant`, though the validator takes a null too.
        Op::AccessChain | Op::InBoundsAccessChain => {
            module.constant_bits(new) == Some(0) && module.op_of(new) == Op::Constant
        }
        Op::ConstantComposite => {
            let is_earlier = module.def(new).is_none_or(|def| module.precedes(def, at.inst));
            is_earlier && module.result(at.inst).is_some_and(|id| !module.is_decorated(id))
        }
        Op::Store => at.index == 1,
        Op::ExtInst => !module.is_non_semantic(at.inst),
        _ => matches!(
            op.class(),
            Class::Arithmetic
                | Class::Bit
                | Class::Composite
                | Class::ControlFlow
                | Class::Conversion
                | Class::Derivative
                | Class::Function
                | Class::RelationalAndLogical
        ),
    }
}

/// A decorated constant that nothing uses may still be all that gives an entry point its workgroup size.
fn is_only_workgroup_size(module: &Module, id: Id) -> bool {
    let sizes = [ExecutionMode::LocalSize as u32, ExecutionMode::LocalSizeId as u32];
    let is_size = |&inst: &Inst| module.operands(inst).get(1).is_some_and(|mode| sizes.contains(mode));
    module.op_of(id).is_constant()
        && module.has_decoration(id, Decoration::BuiltIn)
        && module.section(Section::ExecutionModes).filter(is_size).count() < module.entry_points().count()
}
