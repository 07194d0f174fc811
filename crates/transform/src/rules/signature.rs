//! What the kinds that change a signature share.

use ir::grammar::ExtSet;
use ir::{Function, Id, Inst, Instruction, Op, Place, Section, Use};
use spirv::Decoration;

use crate::fuzzer::{Chance, Fuzzer};
use crate::outcome::{OrRefuse, is_sound, require};
use crate::{Check, Context, Hazards};

/// A function whose callers can all be brought in line with a new signature.
pub(crate) fn changeable_function(cx: &Context, id: Id, hazards: &mut Hazards) -> Check<Function> {
    let function = cx.function(id).or_refuse("the id is not a function")?;
    require(!cx.is_entry_point(id), "the function is an entry point")?;
    let is_call = |at: Use| at.index == 0 && cx.op(at.inst) == Op::FunctionCall || cx.is_non_semantic(at.inst);
    require(cx.uses(id).all(is_call), "the function is a callback, whose signature is fixed")?;
    hazards.when(cx.has_decoration(id, Decoration::LinkageAttributes), "other modules link against the signature");
    Ok(function)
}

/// A parameter that is to be computed at the start of its function's body instead.
#[derive(Clone, Copy)]
pub struct Replaced {
    pub(crate) inst: Inst,
    pub(crate) function: Function,
    pub(crate) position: usize,
    pub(crate) ty: Id,
}

pub(crate) fn replaceable_parameter(cx: &Context, id: Id) -> Check<Replaced> {
    let inst = cx.def_if(id, Op::FunctionParameter).or_refuse("the id is not a parameter")?;
    let function = cx.function_of(inst).or_refuse("the id is not a parameter")?;
    let ty = cx.result_type(inst).filter(|&ty| cx.is_basic_type(ty)).or_refuse("the parameter is not plain data")?;
    cx.require_full_support(ty)?;
    let entry = cx.entry_block(function).or_refuse("the function has no body")?;
    let start = cx.block_start(entry);
    let needs_parameter = |user| {
        is_debug_declare(cx, user)
            || matches!(cx.parent(user), ir::Parent::MarkerOf(_))
            || cx.block_of(user) == Some(entry) && cx.precedes(user, start)
    };
    require(
        !cx.users(id).any(needs_parameter) && !cx.has_decoration(id, Decoration::FuncParamAttr),
        "debug information or a decoration needs the id to be a parameter",
    )?;
    let position = cx.parameter_position(function, inst);
    Ok(Replaced { inst, function, position, ty })
}

pub(crate) fn is_debug_declare(cx: &Context, inst: Inst) -> bool {
    matches!(cx.ext_inst(inst), Some((ExtSet::ShaderDebugInfo | ExtSet::OpenClDebugInfo100 | ExtSet::DebugInfo, 28)))
}

/// Takes the parameter away, and defines its id by `definition` at the start of the body.
pub(crate) fn redefine(cx: &mut Context, parameter: Replaced, definition: Instruction) {
    let start = body_start(cx, parameter.function);
    cx.module.remove(parameter.inst);
    cx.module.insert_before(start, definition);
}

/// The calls of a function, oldest first.
pub(crate) fn calls_of(cx: &Context, function: Function) -> Vec<Inst> {
    let mut calls: Vec<Inst> = cx.callers(function).collect();
    calls.sort_unstable();
    calls
}

/// Gives a function the type that its parameters now call for. `fresh_id` is used only if there is
/// no such type and the old one is needed elsewhere.
pub(crate) fn retype(cx: &mut Context, function: Function, fresh_id: Id) {
    let old = cx.function_type(function);
    let parameters: Vec<Id> = cx.parameters(function).filter_map(|inst| cx.result_type(inst)).collect();
    let signature = (cx.return_type(function), &parameters);
    let is_private = cx.uses(old).nth(1).is_none() && cx.annotations(old).next().is_none();
    let private = cx.def(old).filter(|_| is_private);
    let type_operand = Use { inst: cx.function_def(function), index: 1 };
    match (cx.find_type(Op::TypeFunction, signature), private) {
        (Some(found), _) if found == old => {}
        (Some(found), _) => {
            cx.module.set_use(type_operand, found);
            private.into_iter().for_each(|unused| cx.module.remove(unused));
        }
        (None, Some(declaration)) => {
            cx.module.move_to(declaration, Place::SectionEnd(Section::Globals));
            cx.module.replace(declaration, Instruction::declare(Op::TypeFunction, old, signature));
        }
        (None, None) => {
            cx.module.append_global(Instruction::declare(Op::TypeFunction, fresh_id, signature));
            cx.module.set_use(type_operand, fresh_id);
        }
    }
}

impl Fuzzer<'_> {
    /// Visits the functions whose signature may change.
    pub(crate) fn for_each_changeable_function(
        &mut self,
        chance: Chance,
        visit: impl FnMut(&mut Self, Function) -> Option<()>,
    ) {
        let is_changeable =
            |&function: &Function| is_sound(|hazards| changeable_function(self, self.function_id(function), hazards));
        self.for_each(&self.open_functions().filter(is_changeable).collect::<Vec<_>>(), chance, visit);
    }

    /// The parameters that a pass may replace, in random order.
    pub(crate) fn replaceable_parameters(&mut self, function: Function) -> Vec<Id> {
        let ids = self.parameters(function).filter_map(|inst| self.result(inst));
        let mut fit: Vec<Id> =
            ids.filter(|&id| replaceable_parameter(self, id).is_ok_and(|found| self.is_handy_type(found.ty))).collect();
        self.shuffle(&mut fit);
        fit
    }
}

/// The first instruction after the function's variables.
pub(crate) fn body_start(cx: &Context, function: Function) -> Inst {
    cx.block_start(cx.entry_block(function).expect("the check found a function with a body"))
}
