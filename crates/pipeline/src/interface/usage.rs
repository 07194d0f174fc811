//! What the code of a module does with its variables.

use std::slice;

use ir::binary::RawInstruction;
use ir::{Id, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Decoration;

use crate::{Declarations, Layout};

/// No more layouts of one untyped variable are kept.
const MAX_VIEWS: usize = 16;

const DEPTH_COMPARISONS: [Op; 8] = [
    Op::ImageSampleDrefImplicitLod,
    Op::ImageSampleDrefExplicitLod,
    Op::ImageSampleProjDrefImplicitLod,
    Op::ImageSampleProjDrefExplicitLod,
    Op::ImageDrefGather,
    Op::ImageSparseSampleDrefImplicitLod,
    Op::ImageSparseSampleDrefExplicitLod,
    Op::ImageSparseDrefGather,
];

/// The base types of the untyped instructions on each of these variables.
pub(super) fn views(
    code: &[RawInstruction],
    declarations: &Declarations,
    variables: &FxHashSet<Id>,
) -> FxHashMap<Id, Vec<Layout>> {
    let mut views = FxHashMap::<Id, Vec<Layout>>::default();
    for inst in code {
        if let (
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR | Op::UntypedArrayLengthKHR,
            &[ty, base, ..],
        ) = (inst.op, inst.operands)
            && variables.contains(&Id(base))
            && let Ok(layout) = declarations.ty(Id(ty)).and_then(Layout::of)
        {
            let known = views.entry(Id(base)).or_default();
            if known.len() < MAX_VIEWS && known.iter().all(|each| each.ty.id != Id(ty)) {
                known.push(layout);
            }
        }
    }
    views
}

#[derive(Default)]
pub(super) struct Usage {
    /// The variables that functions mention.
    pub(super) used: FxHashSet<Id>,
    /// For each id that may be an image, a sampler or a pointer to one, the ids that it comes from.
    sources: FxHashMap<Id, Vec<Id>>,
    /// The sampled images of depth comparisons.
    compared: Vec<Id>,
    pub(super) may_be_relaxed: FxHashSet<Id>,
}

impl Usage {
    pub(super) fn new(globals: &[RawInstruction], code: &[RawInstruction], declarations: &Declarations) -> Usage {
        let mut this = Usage::default();
        let variables = globals.iter().filter(|inst| matches!(inst.op, Op::Variable | Op::UntypedVariableKHR));
        let variables = variables.map(|inst| inst.result).collect();
        this.note_uses(&variables, code);
        let any_relaxed = declarations.decorations.any(Decoration::RelaxedPrecision);
        if any_relaxed || !this.compared.is_empty() {
            this.note_flow(code);
        }
        if any_relaxed {
            this.spread_relaxation(globals.iter().chain(code), declarations);
        }
        this
    }

    fn note_uses(&mut self, variables: &FxHashSet<Id>, code: &[RawInstruction]) {
        for inst in code {
            // A literal must not pass for a variable, so only operands that can be pointers count.
            let pointers = match (inst.op, inst.operands) {
                (Op::Store | Op::CopyMemory | Op::CopyMemorySized, &[target, source, ..]) => &[target, source][..],
                (Op::FunctionCall | Op::Phi | Op::Select | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff, all) => all,
                (
                    Op::UntypedAccessChainKHR
                    | Op::UntypedInBoundsAccessChainKHR
                    | Op::UntypedPtrAccessChainKHR
                    | Op::UntypedInBoundsPtrAccessChainKHR
                    | Op::UntypedArrayLengthKHR
                    | Op::UntypedImageTexelPointerEXT,
                    [_type, base, ..],
                ) => slice::from_ref(base),
                (Op::EmitMeshTasksEXT, [_x, _y, _z, payload @ ..]) => payload,
                (Op::ExtInst, [_set, _number, arguments @ ..]) => arguments,
                (Op::UntypedVariableKHR, [_class, _type, initializer @ ..]) => initializer,
                (Op::Variable, [_class, initializer @ ..]) => initializer,
                (Op::Function | Op::Line, _) | (_, []) => &[],
                (_, [first, ..]) => slice::from_ref(first),
            };
            let is_global = |id: &Id| variables.contains(id);
            self.used.extend(pointers.iter().map(|word| Id(*word)).filter(is_global));
            if let Some(image) = inst.operands.first().filter(|_| DEPTH_COMPARISONS.contains(&inst.op)) {
                self.compared.push(Id(*image));
            }
        }
    }

    fn note_flow(&mut self, code: &[RawInstruction]) {
        let mut parameters = FxHashMap::<Id, Vec<Id>>::default();
        let mut function = Id::NONE;
        let mut flow = |to: Id, from: &[u32]| self.sources.entry(to).or_default().extend(from.iter().map(|id| Id(*id)));
        for inst in code {
            match (inst.op, inst.operands) {
                (Op::Function, _) => function = inst.result,
                (Op::FunctionParameter, _) => parameters.entry(function).or_default().push(inst.result),
                (Op::ReturnValue, value) => flow(function, value),
                (Op::Store | Op::CopyMemory, [to, from, ..]) => flow(Id(*to), &[*from]),
                (Op::SampledImage | Op::CopyObject | Op::Image | Op::Phi, from) | (Op::Select, [_, from @ ..]) => {
                    flow(inst.result, from);
                }
                (Op::Load | Op::AccessChain | Op::InBoundsAccessChain, [from, ..])
                | (Op::CompositeExtract | Op::FunctionCall, [from, ..]) => flow(inst.result, &[*from]),
                _ => {}
            }
        }
        for inst in code {
            if let (Op::FunctionCall, [callee, arguments @ ..]) = (inst.op, inst.operands) {
                for (parameter, argument) in parameters.get(&Id(*callee)).into_iter().flatten().zip(arguments) {
                    flow(*parameter, &[*argument]);
                }
            }
        }
    }

    fn spread_relaxation<'a>(
        &mut self,
        all: impl Iterator<Item = &'a RawInstruction<'a>>,
        declarations: &Declarations,
    ) {
        let typed = all.filter_map(|inst| Some((inst.result, (inst, declarations.ty(inst.ty).ok()?))));
        let handles: FxHashMap<_, _> = typed.filter(|(_, (_, ty))| ty.class().is_some() || ty.holds.opaque).collect();
        let has_relaxed_members = |id: &u32| {
            handles.get(&Id(*id)).and_then(|(_, ty)| ty.pointer()).is_some_and(|(_, pointee)| pointee.holds.relaxed)
        };
        let is_source = |inst: &RawInstruction| {
            let is_chain = matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain);
            declarations.decorations.is_relaxed(inst.result)
                || (is_chain && inst.operands.first().is_some_and(has_relaxed_members))
        };
        let mut pending: Vec<Id> = handles.iter().filter(|(_, (inst, _))| is_source(inst)).map(|(id, _)| *id).collect();
        let mut sinks = FxHashMap::<Id, Vec<Id>>::default();
        for (to, from) in self.sources.iter().filter(|(to, _)| handles.contains_key(to)) {
            from.iter().for_each(|from| sinks.entry(*from).or_default().push(*to));
        }
        while let Some(id) = pending.pop() {
            if self.may_be_relaxed.insert(id) {
                pending.extend(sinks.get(&id).into_iter().flatten());
            }
        }
    }

    /// Every id, variables among them, that may reach a depth comparison.
    pub(super) fn compared(&self) -> FxHashSet<Id> {
        let (mut reached, mut pending) = (FxHashSet::default(), self.compared.clone());
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(self.sources.get(&id).into_iter().flatten());
            }
        }
        reached
    }
}
