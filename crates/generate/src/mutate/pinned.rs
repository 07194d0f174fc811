//! The instructions that must go on doing just what they do, because a duty rests on them.
//!
//! Pins spread backwards from each duty: to operands, through calls, and from a pointer to all that is written through
//! it. Once a value that is no constant is pinned, so is every branch, since other paths could give it other values, or
//! bring it to its use in other invocations.

use std::collections::BTreeSet;

use ir::grammar::Class as OpClass;
use ir::{Inst, Module, Type, Use};
use spirv::{LoopControl, Scope};

use super::roles::{self, Role, class_of, is_handle, is_understood, root};
use crate::prelude::*;

/// The loop controls that promise nothing.
pub(super) const LOOP_HINTS: u32 = LoopControl::UNROLL.bits() | LoopControl::DONT_UNROLL.bits();

/// A value with any other decoration has a duty.
const HARMLESS: [Decoration; 6] = [
    Decoration::RelaxedPrecision,
    Decoration::NoContraction,
    Decoration::NoSignedWrap,
    Decoration::NoUnsignedWrap,
    Decoration::FPFastMathMode,
    Decoration::NonUniform,
];

pub(super) struct Pinned {
    /// By the index of an instruction.
    marks: Vec<bool>,
    /// Whether every access must go where it went.
    pub keeps_addresses: bool,
}

impl Pinned {
    /// If it `is_cautious`, all paths and addresses stay.
    pub fn of(module: &Module, is_cautious: bool) -> Pinned {
        let code = Vec::from_iter(module.all_blocks().flat_map(|block| module.body(block)));
        let may_alias = may_alias(module);
        let keeps_addresses = is_cautious || may_alias || code.iter().any(|&inst| trusts_addresses(module, inst));
        let mut pinned = Pinned { marks: vec![false; module.age()], keeps_addresses };

        let (mut pending, mut keeps_paths) = (Vec::new(), keeps_addresses);
        for &inst in &code {
            let is_understood = is_understood(module, inst);
            let has_duty = |&(index, _): &_| !is_understood || pinned.role(module, Use { inst, index }) == Role::Duty;
            pending.extend(module.id_operands(inst).filter(has_duty).filter_map(|(_, id)| module.def(id)));
            pending.extend(module.result(inst).is_some_and(|id| has_own_duty(module, id)).then_some(inst));
            keeps_paths |= !is_understood;
        }

        let those = |test: &dyn Fn(Inst) -> bool| Vec::from_iter(code.iter().copied().filter(|&inst| test(inst)));
        let mut branches = those(&|inst| matches!(module.op(inst), Op::BranchConditional | Op::Switch));
        let writes_shared =
            |inst| writes(module.op(inst)) && module.ids(inst).first().is_some_and(|&target| is_shared(module, target));
        let mut aliases = those(&|inst| may_alias && writes_shared(inst));
        if keeps_paths {
            pending.append(&mut branches);
        }
        while let Some(inst) = pending.pop() {
            if std::mem::replace(&mut pinned.marks[inst.index()], true) {
                continue;
            }
            spread(module, inst, &mut pending);
            let result = module.result(inst).unwrap_or_default();
            let is_data = module.value_type(result).is_some() && !is_handle(module, result);
            if is_data && !module.is_global(result) || writes(module.op(inst)) {
                pending.append(&mut branches);
            }
            if is_shared(module, result) {
                pending.append(&mut aliases);
            }
        }
        pinned
    }

    pub fn holds(&self, inst: Inst) -> bool {
        self.marks.get(inst.index()) == Some(&true)
    }

    pub fn role(&self, module: &Module, at: Use) -> Role {
        match parameter_for(module, at) {
            Some(parameter) if self.holds(parameter) => Role::Duty,
            _ => roles::role(module, at, self.keeps_addresses),
        }
    }

    /// Those that may be changed, and where that could show.
    pub fn free_instructions(&self, module: &Module) -> Vec<Inst> {
        let is_run = |&block: &_| {
            module.is_reachable(block) && module.entry_points_reaching(module.block_function(block)).next().is_some()
        };
        let has_effect = |inst| {
            let is_used = |id| module.users(id).any(|user| !module.is_non_semantic(user));
            writes(module.op(inst)) || module.op(inst) == Op::FunctionCall || module.result(inst).is_none_or(is_used)
        };
        let code = module.all_blocks().filter(is_run).flat_map(|block| module.body(block));
        code.filter(|&inst| !self.holds(inst) && is_understood(module, inst) && has_effect(inst)).collect()
    }
}

/// Adds what a pinned instruction directly rests on.
fn spread(module: &Module, inst: Inst, pending: &mut Vec<Inst>) {
    // The other members of a variable stay free, or one buffer for inputs and outputs would be pinned whole.
    let member = member_of_variable(module, inst);
    let operands = module.id_operands(inst).skip(member.is_some().into());
    pending.extend(operands.filter_map(|(_, id)| module.def(id)));
    let may_overlap = |at: &Use| member_of_variable(module, at.inst).is_none_or(|other| Some(other) == member);
    let siblings = member.into_iter().flat_map(|(variable, _)| module.uses(variable)).filter(may_overlap);

    match (module.op(inst), module.function_of(inst)) {
        (Op::Function, Some(function)) => {
            pending.extend(module.function_body(function).filter(|&inst| module.op(inst) == Op::ReturnValue));
        }
        (Op::FunctionParameter, Some(function)) => {
            let index = 1 + module.parameters(function).take_while(|&parameter| parameter != inst).count();
            pending.extend(module.callers(function).filter_map(|call| module.def(module.ids(call)[index])));
        }
        _ => {}
    }
    let handle = module.result(inst).filter(|&id| is_handle(module, id));
    for at in handle.into_iter().flat_map(|id| module.uses(id)).chain(siblings) {
        let (op, result) = (module.op(at.inst), module.result(at.inst).unwrap_or_default());
        // A pointer that is loaded leads to other memory.
        let is_derived = is_handle(module, result) && (op != Op::Load || class_of(module, result).is_none());
        pending.extend((is_derived || writes(op)).then_some(at.inst));
        pending.extend(parameter_for(module, at));
    }
}

/// The variable and its member, for an access chain that starts with one.
fn member_of_variable(module: &Module, inst: Inst) -> Option<(Id, u64)> {
    let &[base, index, ..] = module.ids(inst) else { return None };
    let (_, contents) = module.variable_contents(module.def(base).filter(|_| roles::is_chain(module.op(inst)))?)?;
    matches!(module.ty(contents), Type::Struct { .. }).then_some((base, module.constant_bits(index)?))
}

fn parameter_for(module: &Module, Use { inst, index }: Use) -> Option<Inst> {
    module.parameters(module.called_function(inst)?).nth(index.checked_sub(1)?)
}

/// If so, its first operand says where.
fn writes(op: Op) -> bool {
    matches!(op, Op::Store | Op::CopyMemory | Op::ImageWrite) || op.class() == OpClass::Atomic
}

/// Whether it leads to memory that may be written under another name.
fn is_shared(module: &Module, id: Id) -> bool {
    use StorageClass::*;
    is_handle(module, id) && !matches!(class_of(module, id), Some(Function | Private | Input | Output | PushConstant))
}

pub(super) fn has_own_duty(module: &Module, id: Id) -> bool {
    !is_handle(module, id) && module.decorations(id).any(|found| !HARMLESS.iter().any(|&kind| found.is(kind)))
}

/// Whether two variables or pointers may lead to one memory, which needs `Aliased` once both touch the same word.
fn may_alias(module: &Module) -> bool {
    use Capability::*;
    let slot =
        |id| Some((module.decoration(id, Decoration::DescriptorSet), module.decoration(id, Decoration::Binding)?));
    let mut slots = BTreeSet::new();
    [
        PhysicalStorageBufferAddresses,
        VariablePointersStorageBuffer,
        WorkgroupMemoryExplicitLayoutKHR,
        UntypedPointersKHR,
    ]
    .into_iter()
    .any(|capability| module.has_capability(capability))
        || module.globals().filter_map(|inst| slot(module.result(inst)?)).any(|slot| !slots.insert(slot))
}

/// Whether the interpreter would miss it, if this went wrong for other accesses than the original's.
fn trusts_addresses(module: &Module, inst: Inst) -> bool {
    match (module.op(inst), module.ids(inst)) {
        (Op::LoopMerge, &[_, _, Id(control), ..]) => control & !LOOP_HINTS != 0,
        (Op::FunctionCall, _) => may_pass_aliases(module, inst),
        (op, &[pointer, scope, ..]) if op.class() == OpClass::Atomic => {
            match module.constant_bits(scope).and_then(|it| Scope::from_u32(it as u32)) {
                Some(Scope::Device | Scope::QueueFamily) => false,
                Some(Scope::Workgroup) => class_of(module, pointer) != Some(StorageClass::Workgroup),
                _ => true,
            }
        }
        // Past one, invocations may read what others wrote, whether or not that is coherent.
        (op, _) => op.class() == OpClass::Barrier,
    }
}

/// Whether the callee may reach one memory by two names.
pub(super) fn may_pass_aliases(module: &Module, call: Inst) -> bool {
    let is_memory = |id: &&Id| class_of(module, **id).is_some_and(|class| class != StorageClass::UniformConstant);
    let mut roots = BTreeSet::new();
    let [_callee, arguments @ ..] = module.ids(call) else { return false };
    arguments.iter().filter(is_memory).any(|&pointer| {
        let is_local = matches!(module.ty_of(pointer), Type::Pointer { class: StorageClass::Function, .. });
        !is_local || !roots.insert(root(module, pointer))
    })
}
