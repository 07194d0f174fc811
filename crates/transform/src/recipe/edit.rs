//! A finished draft, and how it goes into the module.

use ir::build::Value;
use ir::{Block, BlockPlace, Id, Inst, Instruction, Op, Place};
use spirv::{Capability, StorageClass};

use super::draft::Numbering;
use super::{Draft, Operand};
use crate::outcome::require;
use crate::rules::cuts::cut;
use crate::wire::Fresh;
use crate::{Check, Context, Hazards};

/// What a draft is for.
pub(crate) enum Goal {
    /// The operand takes this value, which equals its own.
    Feeds(Operand, Value),
    /// The new code goes before the instruction, which gets this content.
    Replaces(Inst, Instruction),
}

#[derive(Default)]
pub(super) struct Additions {
    pub globals: Vec<Instruction>,
    /// An old global variable, and the initializer that it gets.
    pub initialized: Option<[Id; 2]>,
    pub variables: Vec<Instruction>,
    /// A function, from its `OpFunction` to its last terminator.
    pub callee: Vec<Instruction>,
    /// It may hold labels. What follows the last one joins the rest of the site's block.
    pub code: Vec<Instruction>,
}

pub struct Edit {
    goal: Goal,
    new: Additions,
    numbering: Numbering,
}

impl Edit {
    pub(crate) fn new(
        cx: &Context,
        ids: &[Fresh],
        hazards: &mut Hazards,
        write: impl FnOnce(&mut Draft) -> Check<Goal>,
    ) -> Check<Edit> {
        // This comes first, since a draft looks up its own declarations by their ids.
        cx.fresh_ids().claim_all(ids.iter().copied())?;
        let mut draft = Draft::new(cx, ids);
        let goal = write(&mut draft)?;
        let Draft { taken, numbering, new, .. } = draft;
        require(numbering != Numbering::Exact || taken == ids.len(), "the number of fresh ids is wrong")?;
        require(taken <= ids.len(), "there are too few fresh ids")?;
        let is_signed = |new: &Instruction| matches!((new.op, &new.operands[..]), (Op::TypeInt, [_, 1]));
        hazards.when(
            new.globals.iter().any(is_signed) && cx.has_capability(Capability::Kernel),
            "a module with the capability Kernel has no signed types",
        );
        hazards.add(draft.hazards);
        Ok(Edit { goal, new, numbering })
    }

    pub(crate) fn apply(self, cx: &mut Context) {
        let (Goal::Feeds(Operand { site, .. }, _) | Goal::Replaces(site, _)) = self.goal;
        for global in self.new.globals {
            if global.op == Op::Variable {
                let initializer = global.operands.get(1).copied().map(Id);
                cx.add_global_variable(global.result, global.ty, StorageClass::Private, initializer);
            } else {
                cx.module.append_global(global);
            }
        }
        if let Some([variable, initializer]) = self.new.initialized {
            let variable = cx.def(variable).expect("the check found it");
            cx.module.move_to(variable, Place::SectionEnd(ir::Section::Globals));
            cx.module.append_operands(variable, initializer);
        }
        for variable in self.new.variables {
            let entry = cx.function_of(site).and_then(|function| cx.entry_block(function)).expect("the site is in one");
            cx.module.insert(Place::BlockFront(entry), variable);
        }
        let mut callee = self.new.callee.into_iter();
        if let (Some(definition), Some(parameter), Some(label)) = (callee.next(), callee.next(), callee.next()) {
            let function = cx.module.add_function(definition);
            cx.module.insert(Place::ParametersEnd(function), parameter);
            let block = cx.module.add_block(BlockPlace::FunctionEnd(function), label.result);
            append_blocks(cx, block, callee);
        }
        insert_code(cx, site, self.new.code);
        match self.goal {
            Goal::Replaces(inst, instruction) => cx.module.replace(inst, instruction),
            Goal::Feeds(Operand { at, value: old, .. }, new) => {
                cx.module.set_use(at, new.id);
                if new != old && new.ty == old.ty {
                    // The order decides which stands for their class, and so what later steps may infer first.
                    let [a, b] = if self.numbering == Numbering::PerDeclaration { [new, old] } else { [old, new] };
                    cx.record_synonym(a.id, b.id);
                }
            }
        }
    }
}

fn insert_code(cx: &mut Context, site: Inst, mut code: Vec<Instruction>) {
    if let Some(last_label) = code.iter().rposition(|instruction| instruction.op == Op::Label) {
        let first = cut(cx, site, code[last_label].result);
        cx.module.remove(cx.terminator(first));
        append_blocks(cx, first, code.drain(..=last_label).take(last_label));
    }
    for instruction in code {
        cx.module.insert_before(site, instruction);
    }
}

fn append_blocks(cx: &mut Context, mut block: Block, code: impl Iterator<Item = Instruction>) {
    for instruction in code {
        if instruction.op == Op::Label {
            block = cx.module.add_block(BlockPlace::After(block), instruction.result);
        } else {
            cx.module.append(block, instruction);
        }
    }
}
