//! Which built-in outputs a shader uses. A block often declares more, and those have no effect.

use ir::{Id, Op};
use pipeline::Stage;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Capability};

/// How the pointers of a module come of one another.
#[derive(Default)]
struct Flow<'a> {
    /// For each id, those that are made of it, with the indices that lead there.
    derived: FxHashMap<u32, Vec<(u32, &'a [u32])>>,
    written: FxHashSet<u32>,
}

impl<'a> Flow<'a> {
    fn new(words: &'a [u32]) -> Flow<'a> {
        let (mut flow, mut function, mut calls) = (Flow::default(), 0, Vec::new());
        let mut parameters = FxHashMap::<u32, Vec<u32>>::default();
        for inst in ir::binary::instructions(words) {
            let result = inst.result.0;
            match (inst.op, inst.operands) {
                (Op::Function, _) => function = result,
                (Op::FunctionParameter, _) => parameters.entry(function).or_default().push(result),
                (Op::FunctionCall, [callee, arguments @ ..]) => calls.push((*callee, arguments)),
                (Op::AccessChain | Op::InBoundsAccessChain, [base, indices @ ..]) => flow.add(*base, result, indices),
                (Op::CopyObject | Op::Select | Op::Phi, all) => all.iter().for_each(|&id| flow.add(id, result, &[])),
                (Op::Store | Op::CopyMemory, [pointer, ..]) | (Op::ExtInst, [_, _, _, pointer]) => {
                    flow.written.insert(*pointer);
                }
                (Op::Variable, [_, _initializer]) => {
                    flow.written.insert(result);
                }
                _ => {}
            }
        }
        for (callee, arguments) in calls {
            for (&argument, &parameter) in arguments.iter().zip(parameters.get(&callee).into_iter().flatten()) {
                flow.add(argument, parameter, &[]);
            }
        }
        flow
    }

    fn add(&mut self, from: u32, to: u32, indices: &'a [u32]) {
        self.derived.entry(from).or_default().push((to, indices));
    }
}

/// Each with its number of scalars: those that a pointer leads into, and all of a variable that is written whole.
pub fn used_outputs(stage: &Stage) -> Vec<(BuiltIn, u32)> {
    let (flow, interface, mut used) = (Flow::new(stage.words()), stage.interface(), FxHashMap::default());
    let mut seen = FxHashSet::default();
    for variable in interface.output_variables.iter().filter(|variable| !variable.built_ins.is_empty()) {
        // With each pointer, how many indices come before the one that picks a member.
        let mut pending = vec![(variable.variable.0, usize::from(variable.count.is_some()))];
        while let Some((pointer, outer)) = pending.pop() {
            if flow.written.contains(&pointer) {
                used.extend(variable.built_ins.iter().copied());
            }
            for &(derived, indices) in flow.derived.get(&pointer).into_iter().flatten() {
                let Some(&index) = indices.get(outer) else {
                    pending.extend(seen.insert(derived).then_some((derived, outer - indices.len())));
                    continue;
                };
                let index = stage.declarations().number(Id(index)).ok();
                let member = index.and_then(|index| variable.ty.members().get(index as usize));
                let is_named = |each: &(BuiltIn, u32)| member.is_none_or(|it| it.built_in == Some(each.0 as u32));
                used.extend(variable.built_ins.iter().copied().filter(is_named));
            }
        }
    }
    let is_enabled = |(built_in, _): &(BuiltIn, u32)| match built_in {
        BuiltIn::ClipDistance => interface.capabilities.contains(&Capability::ClipDistance),
        BuiltIn::CullDistance => interface.capabilities.contains(&Capability::CullDistance),
        _ => true,
    };
    used.into_iter().filter(is_enabled).collect()
}
