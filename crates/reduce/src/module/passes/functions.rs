//! Cuts to whole functions and their signatures.

use ir::{Block, BlockPlace, Function, Id, Inst, Instruction, Module, Op, Place, Type};

use super::{Editor, Pass, Scope, Site};

/// A function goes, with its calls.
pub(super) const REMOVE: Pass = Pass {
    list: helpers,
    cut: |editor, site| {
        let function = editor.function_of(site.inst)?;
        editor.callers(function).collect::<Vec<_>>().into_iter().for_each(|call| editor.erase_with_users(call));
        delete_function(editor, function);
        Some(())
    },
    mostly_succeeds: false,
};

/// A function with one call and one return takes the place of the call.
pub(super) const INLINE: Pass = Pass {
    list: helpers,
    cut: |editor, site| {
        let callee = editor.function_of(site.inst)?;
        let call = only(editor.callers(callee))?;
        let is_return = |&inst: &Inst| matches!(editor.op(inst), Op::Return | Op::ReturnValue);
        let exit = only(editor.function_body(callee).filter(is_return))?;
        let before = editor.block_of(call).filter(|&block| !editor.is_loop_header(block))?;
        let caller = Some(editor.block_function(before)).filter(|&caller| caller != callee)?;
        let (caller_entry, blocks) = (editor.entry_block(caller)?, editor.blocks(callee).collect::<Vec<Block>>());

        let after_label = editor.fresh_id()?;
        let after = editor.split_block(call, after_label);
        let [_callee, arguments @ ..] = editor.ids(call) else { return None };
        for (parameter, argument) in editor.parameters(callee).zip(arguments.to_vec()).collect::<Vec<_>>() {
            let id = editor.result(parameter)?;
            editor.replace_uses(id, argument);
        }
        if let (Some(result), Some(&value)) = (editor.result(call), editor.ids(exit).first()) {
            editor.replace_uses(result, value);
        }
        editor.delete(call);
        blocks.iter().for_each(|&block| editor.move_block(block, BlockPlace::Before(after)));
        for variable in editor.body(blocks[0]).filter(|&inst| editor.op(inst) == Op::Variable).collect::<Vec<_>>() {
            editor.move_to(variable, Place::BlockFront(caller_entry));
        }
        let (branch, entry_label) = (editor.terminator(before), editor.label(blocks[0]));
        editor.replace(branch, Instruction::new(Op::Branch, entry_label));
        editor.replace(exit, Instruction::new(Op::Branch, after_label));
        delete_function(editor, callee);
        editor.join_blocks(before, blocks[0]);
        Some(())
    },
    mostly_succeeds: false,
};

pub(super) const DROP_PARAMETER: Pass = Pass {
    list: |module, scope| {
        let defined = scope.functions(module).filter(|&function| module.entry_block(function).is_some());
        let defined = defined.filter(|&function| !module.is_entry_point(module.function_id(function)));
        Site::all(defined.flat_map(|function| module.parameters(function)))
    },
    cut: |editor, site| {
        let function = editor.function_of(site.inst)?;
        let position = editor.parameters(function).position(|parameter| parameter == site.inst)?;
        editor.erase(site.inst)?;
        for call in editor.callers(function).collect::<Vec<_>>() {
            editor.edit(call, |copy| _ = copy.operands.remove(1 + position));
        }
        let returns = editor.return_type(function);
        retype(editor, function, returns)
    },
    mostly_succeeds: true,
};

/// A function returns nothing, and the uses of its calls get a zero.
pub(super) const DROP_RESULT: Pass = Pass {
    list: helpers,
    cut: |editor, site| {
        let function = editor.function_of(site.inst)?;
        let ty = Some(editor.return_type(function)).filter(|&ty| editor.ty(ty) != Type::Void)?;
        let void = editor.find_type(Op::TypeVoid, ())?;
        for call in editor.callers(function).collect::<Vec<_>>() {
            if let Some(result) = editor.result(call).filter(|&result| editor.users(result).next().is_some()) {
                let zero = editor.plain_value(ty)?;
                editor.replace_uses(result, zero);
            }
            editor.edit(call, |copy| copy.ty = void);
        }
        for exit in
            editor.function_body(function).filter(|&inst| editor.op(inst) == Op::ReturnValue).collect::<Vec<_>>()
        {
            editor.replace(exit, Instruction::new(Op::Return, ()));
        }
        retype(editor, function, void)
    },
    mostly_succeeds: true,
};

/// A function of the same type takes the place of the entry point's.
pub(super) const MAKE_ENTRY_POINT: Pass = Pass {
    list: helpers,
    cut: |editor, site| {
        let old = only(editor.entry_points())?.function;
        let (old_function, new) = (editor.function(old)?, editor.result(site.inst)?);
        let (&[_, old_type], &[_, new_type]) = (editor.ids(editor.function_def(old_function)), editor.ids(site.inst))
        else {
            return None;
        };
        (old_type == new_type && old != new).then_some(())?;
        editor.replace_uses(old, new);
        delete_function(editor, old_function);
        Some(())
    },
    mostly_succeeds: false,
};

/// The functions other than entry points.
fn helpers(module: &Module, scope: Scope) -> Vec<Site> {
    let helpers = scope.functions(module).filter(|&function| !module.is_entry_point(module.function_id(function)));
    Site::all(helpers.map(|function| module.function_def(function)))
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

fn delete_function(editor: &mut Editor, function: Function) {
    let labels = editor.blocks(function).map(|block| editor.label_inst(block));
    let all = editor.onwards(editor.function_def(function)).chain(labels).chain(editor.function_body(function));
    for id in all.filter_map(|inst| editor.result(inst)).collect::<Vec<_>>() {
        editor.remove_annotations(id);
    }
    editor.remove_function(function);
}

/// Gives a function the type that its parameters and `returns` make.
fn retype(editor: &mut Editor, function: Function, returns: Id) -> Option<()> {
    let parameters: Vec<Id> = editor.parameters(function).filter_map(|inst| editor.result_type(inst)).collect();
    let ty = editor.global(Op::TypeFunction, Id::NONE, (returns, &parameters))?;
    let definition = editor.function_def(function);
    editor.edit(definition, |copy| (copy.ty, copy.operands[1]) = (returns, ty.0));
    Some(())
}
