//! The call graph, in which every `OpFunctionCall` counts, reachable or not.

use std::sync::OnceLock;

use smallvec::SmallVec;

use crate::{Block, EntryPoint, Function, Id, Inst, Module, Op};

/// What the body of one function holds, leaving out its callees.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionSummary {
    /// The callee of each call.
    pub calls: Vec<Function>,
    /// The global variables that it mentions, sorted.
    pub variables: Vec<Id>,
    /// Its distinct opcodes, sorted.
    pub ops: Vec<Op>,
    /// The number of instructions, without labels and markers.
    pub size: usize,
}

/// For each function, the `OpEntryPoint` instructions from which calls lead to it.
#[derive(Clone, Default)]
pub(crate) struct CallGraphCache(OnceLock<Vec<SmallVec<[Inst; 2]>>>);

impl CallGraphCache {
    pub fn forget(&mut self) {
        self.0.take();
    }
}

impl Module {
    /// The calls of a function, in no particular order; sorting gives oldest first.
    pub fn callers(&self, function: Function) -> impl Iterator<Item = Inst> + Clone {
        let uses = self.uses(self.function_id(function));
        uses.filter(|at| at.index == 0 && self.op(at.inst) == Op::FunctionCall).map(|at| at.inst)
    }

    /// Kept while instructions are only added to the function.
    pub fn summary(&self, function: Function) -> &FunctionSummary {
        self.analyses(function).summary.get_or_init(|| {
            let mut summary = FunctionSummary::default();
            let mut seen_core_ops = [false; 512];
            for inst in self.function_body(function) {
                let op = self.op(inst);
                summary.size += 1;
                if !seen_core_ops.get_mut(usize::from(op.0)).is_some_and(|seen| std::mem::replace(seen, true)) {
                    summary.ops.push(op);
                }
                summary.calls.extend(self.called_function(inst));
                summary
                    .variables
                    .extend(self.id_operands(inst).map(|(_, id)| id).filter(|&id| self.is_global_variable(id)));
            }
            summary.ops.sort_unstable();
            summary.ops.dedup();
            summary.variables.sort_unstable();
            summary.variables.dedup();
            summary
        })
    }

    #[cold]
    pub(super) fn extend_summary(&mut self, function: Function, inst: Inst) {
        fn add<T: Ord>(sorted: &mut Vec<T>, item: T) {
            if let Err(place) = sorted.binary_search(&item) {
                sorted.insert(place, item);
            }
        }
        let Some(mut summary) = self.analyses_mut(function).summary.take() else { return };
        // An id that is used before it is defined may yet turn out to be a global variable, or cease to be one.
        let operands = self.id_operands(inst).map(|(_, id)| id);
        if operands.clone().any(|id| self.def(id).is_none())
            || self.result(inst).is_some_and(|id| self.is_mentioned(id))
        {
            return;
        }
        summary.size += 1;
        add(&mut summary.ops, self.op(inst));
        summary.calls.extend(self.called_function(inst));
        operands.filter(|&id| self.is_global_variable(id)).for_each(|id| add(&mut summary.variables, id));
        self.analyses_mut(function).summary = summary.into();
    }

    #[inline]
    pub fn is_global_variable(&self, id: Id) -> bool {
        self.op_of(id).is_variable() && self.is_global(id)
    }

    /// The function and all that it calls, directly or not, each once.
    pub fn call_tree(&self, function: Function) -> Vec<Function> {
        self.closure_over(function, |function, next| next.extend(&self.summary(function).calls))
    }

    /// The function and all that call it, directly or not, each once.
    pub fn caller_tree(&self, function: Function) -> Vec<Function> {
        self.closure_over(function, |function, next| {
            next.extend(self.callers(function).filter_map(|call| self.function_of(call)));
        })
    }

    fn closure_over(&self, start: Function, mut neighbours: impl FnMut(Function, &mut Vec<Function>)) -> Vec<Function> {
        let mut seen = vec![false; self.functions.len()];
        let (mut found, mut pending) = (Vec::new(), vec![start]);
        while let Some(function) = pending.pop() {
            if !std::mem::replace(&mut seen[function.index()], true) {
                found.push(function);
                neighbours(function, &mut pending);
            }
        }
        found
    }

    /// The entry points whose call tree holds the function.
    pub fn entry_points_reaching(&self, function: Function) -> impl Iterator<Item = EntryPoint<'_>> {
        self.reaching(function).iter().map(|&inst| self.entry_point(inst))
    }

    /// Whether the call tree of an `OpEntryPoint` holds the function.
    pub fn is_reached_from(&self, function: Function, entry_point: Inst) -> bool {
        self.reaching(function).contains(&entry_point)
    }

    /// Whether the kept answers still hold with this new call: its callee is reached from wherever its block is.
    pub(crate) fn reaches_nothing_new(&self, block: Block, call: Inst) -> bool {
        let of = |function: Function| self.call_graph.0.get()?.get(function.index());
        let callee = self.called_function(call).and_then(of);
        of(self.block_function(block))
            .zip(callee)
            .is_some_and(|(caller, callee)| caller.iter().all(|entry| callee.contains(entry)))
    }

    fn reaching(&self, function: Function) -> &[Inst] {
        let all = self.call_graph.0.get_or_init(|| {
            // The use lists give the edges without a look at any function's body.
            let mut edges = Vec::new();
            for &callee in self.functions() {
                edges.extend(self.callers(callee).filter_map(|call| Some((self.function_of(call)?, callee))));
            }
            edges.sort_unstable();
            edges.dedup();
            let mut reaching = vec![SmallVec::new(); self.functions.len()];
            for entry in self.entry_points() {
                let Some(root) = self.function(entry.function) else { continue };
                let tree = self.closure_over(root, |caller, next| {
                    let from_caller = edges[edges.partition_point(|edge| edge.0 < caller)..].iter();
                    next.extend(from_caller.take_while(|edge| edge.0 == caller).map(|edge| edge.1));
                });
                tree.into_iter().for_each(|function| reaching[function.index()].push(entry.inst));
            }
            reaching
        });
        &all[function.index()]
    }
}
