//! Local variables, and the ways in which code reaches them.

use crate::rules::effects::is_chain;
use crate::steps::prelude::*;

/// The most access chains that are followed from one variable.
const MAX_CHAINS: usize = 256;

/// A `Function` variable of plain data.
#[derive(Clone, Copy)]
pub struct Local {
    pub(super) id: Id,
    pub(super) def: Inst,
    pub(super) function: Function,
    pub(super) pointee: Id,
    pub(super) initializer: Option<Id>,
}

pub(super) fn local(cx: &Context, id: Id) -> Check<Local> {
    let def = cx.def_if(id, Op::Variable).or_refuse("the id is not a local variable")?;
    let function = cx.function_of(def).or_refuse("the id is not a local variable")?;
    let pointee = cx.pointer(id).map(|pointer| pointer.pointee).filter(|&ty| cx.is_variable_type(ty));
    let pointee = pointee.or_refuse("the variable does not hold plain data of modest size")?;
    require(cx.is_at_most_relaxed(id), "the variable is decorated")?;
    Ok(Local { id, def, function, pointee, initializer: cx.initializer(def) })
}

/// Whether the use is the pointer of a load or store whose memory operands are mere hints.
pub(super) fn is_plain_access(cx: &Context, Use { inst, index }: Use) -> bool {
    matches!((cx.op(inst), index), (Op::Load | Op::Store, 0)) && !cx.has_binding_memory_operands(inst)
}

/// The access chains that lead from `root`, provided that every other use of it or them passes the test.
pub(super) fn chains_from(cx: &Context, root: Id, is_allowed: impl Fn(Use) -> bool) -> Option<Vec<Inst>> {
    let (mut chains, mut pointer) = (Vec::new(), root);
    for done in 0..MAX_CHAINS {
        for at in cx.uses(pointer) {
            if is_chain(cx.op(at.inst)) {
                chains.push(at.inst);
            } else if !is_allowed(at) {
                return None;
            }
        }
        let Some(&chain) = chains.get(done) else { return Some(chains) };
        pointer = cx.result(chain)?;
    }
    None
}

/// The type of a new local variable that holds `ty`.
pub(super) fn local_pointer_type(cx: &Context, ty: Id) -> Check<Id> {
    require(cx.is_variable_type(ty), "a variable may not have that type")?;
    cx.pointer_type(StorageClass::Function, ty).or_refuse("the variable's pointer type is not declared")
}

/// Deletes the definition of `id` with its names and decorations.
pub(super) fn delete(cx: &mut Context, id: Id) {
    cx.module.remove_annotations(id);
    cx.module.remove(cx.def(id).expect("the id is defined"));
}

/// Gives the uses of an `OpCopyObject` to its source and deletes it, unless a fact or a decoration is about it.
/// A constant or irrelevant source keeps its copy too: a constant index or divisor that never takes effect
/// may still be rejected, and the uses of an irrelevant id may each be given another value.
pub(super) fn forward_copy(cx: &mut Context, inst: Inst) {
    let (Some(id), source) = (cx.result(inst), cx.copied_value(inst)) else { return };
    if !(cx.facts.mentions(id) || cx.is_decorated(id) || cx.is_global(source) || cx.is_irrelevant(source)) {
        cx.module.replace_uses(id, source);
        delete(cx, id);
    }
}

/// Keeps the result of `inst` and its type, but computes it in another way.
pub(super) fn recompute(cx: &mut Context, inst: Inst, op: Op, operands: impl ir::Operands) {
    cx.module.edit(inst, |copy| (copy.op, copy.operands) = (op, operands.into_words()));
}

impl Fuzzer<'_> {
    pub(super) fn for_each_local(&mut self, chance: Chance, mut visit: impl FnMut(&mut Self, Local) -> Option<()>) {
        self.for_each_instruction(
            chance,
            |op| op == Op::Variable,
            |fz, def| visit(fz, local(fz, fz.result(def)?).ok()?),
        );
    }
}
