//! Terminators, and the steps on the edges between blocks.

use super::function::{Instructions, Layout, label_of, phis};
use super::{Decoder, Result};
use crate::code::{Num, Pc, Reg, Step, Switch};
use crate::value::{Operation, mask};
use ir::{Id, Op};
use pipeline::scalar::IntOp;
use pipeline::types::Type;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

impl<'a> Decoder<'a> {
    /// The labels that a block's terminator names, each with the literal of its case.
    pub(super) fn targets(
        &self,
        block: Instructions<'a>,
        selector_types: &FxHashMap<Id, Id>,
    ) -> SmallVec<[(u64, Id); 2]> {
        let last = block[block.len() - 1];
        match (last.op, last.operands) {
            (Op::Branch, [target, ..]) => SmallVec::from_slice(&[(0, Id(*target))]),
            (Op::BranchConditional, [_, yes, no, ..]) => SmallVec::from_slice(&[(1, Id(*yes)), (0, Id(*no))]),
            (Op::Switch, [selector, default, cases @ ..]) => {
                let local: Option<&Arc<Type>> =
                    selector_types.get(&Id(*selector)).and_then(|ty| self.declarations.ty(*ty).ok());
                let ty = local.or(self.values.get(&Id(*selector)).map(|value| &value.ty));
                let width = ty.and_then(|ty| ty.scalar()).map_or(32, |(_, width)| width);
                let case = |case: &[u32]| match *case {
                    [low, high, label] => Some((u64::from(high) << 32 | u64::from(low), Id(label))),
                    [literal, label] => Some((u64::from(literal) & mask(width), Id(label))),
                    _ => None,
                };
                [(0, Id(*default))]
                    .into_iter()
                    .chain(cases.chunks_exact(if width == 64 { 3 } else { 2 }).filter_map(case))
                    .collect()
            }
            _ => SmallVec::new(),
        }
    }

    pub(super) fn terminator(&mut self, layout: &Layout<'a>, position: u32, targets: &[(u64, Id)]) -> Result<()> {
        let block = layout.first + position;
        match (self.inst.op, targets) {
            (Op::Return, _) => self.emit(Step::Return),
            (Op::ReturnValue, _) => {
                let [value] = self.operands()?;
                let value = self.value(value)?;
                self.escape(&value);
                self.copy_value(layout.result.0, layout.result.1, &value)?;
                self.emit(Step::Return);
            }
            (Op::Kill | Op::TerminateInvocation, _) => self.emit(Step::Kill),
            (Op::EmitMeshTasksEXT, _) => self.emit_mesh_tasks()?,
            (Op::Unreachable, _) => self.emit(Step::Unreachable),
            (Op::Branch, [(_, target)]) => drop(self.edge(layout, position, *target)),
            (Op::BranchConditional, [(_, yes), (_, no)]) => {
                let [condition] = self.operands()?;
                let (condition, at) = (self.num(condition)?.reg, self.pc());
                self.emit(Step::Unreachable);
                self.edge(layout, position, *yes);
                let on_false = self.edge(layout, position, *no);
                self.code.steps[at as usize] = Step::Branch { condition, on_false, block };
            }
            (Op::Switch, [(_, default), cases @ ..]) => {
                let [selector] = self.operands()?;
                let selector = self.num(selector)?.reg;
                if self.functions.counts_iterations {
                    self.open_construct(layout, position, false, selector);
                }
                self.emit(Step::Switch { selector, table: self.code.switches.len() as u32, block });
                let mut edges = FxHashMap::default();
                let mut edge = |label: Id| *edges.entry(label).or_insert_with(|| self.edge(layout, position, label));
                let mut table = Switch { default: edge(*default), cases: Vec::new() };
                table.cases = cases.iter().map(|&(literal, label)| (literal, edge(label))).collect();
                table.cases.sort_unstable();
                self.code.switches.push(table);
            }
            _ => return Err(self.unsupported()),
        }
        Ok(())
    }

    /// Emits the steps that lead to a block, and gives the first.
    fn edge(&mut self, layout: &Layout<'a>, from: u32, label: Id) -> Pc {
        let start = self.pc();
        if let Err(refusal) = self.try_edge(layout, from, label) {
            self.emit_refusal(refusal);
        }
        start
    }

    fn try_edge(&mut self, layout: &Layout<'a>, from: u32, label: Id) -> Result<()> {
        let to = *layout.positions.get(&label).ok_or_else(|| self.odd())?;
        let source = label_of(layout.blocks[from as usize]);
        let mut moves = SmallVec::<[(Reg, Reg, u32); 8]>::new();
        for phi in phis(layout.blocks[to as usize]) {
            let incoming = phi.operands.as_chunks().0.iter().find(|&&[_, parent]| Id(parent) == source);
            let &[value, _] = incoming.ok_or_else(|| self.odd())?;
            let value = self.value(Id(value))?;
            let phi = self.definition(phi.result)?;
            self.ensure(phi.ty.cells == value.ty.cells)?;
            moves.push((phi.reg, value.reg, value.ty.cells));
            self.escape(&value);
        }
        // Phis change all at once. Theirs are consecutive registers, so a source among those is saved first.
        let ends = moves.first().zip(moves.last());
        let written = ends.map_or(0..0, |(&(Reg(first), ..), &(Reg(last), _, len))| first..last + len);
        for (_, from, len) in &mut moves {
            if from.0 < written.end && from.0 + *len > written.start {
                *from = self.copied(*from, *len)?;
            }
        }
        moves.into_iter().for_each(|(to, from, len)| self.copy(to, from, len));
        if let Some(counter) = layout.counters[to as usize] {
            let Num { reg: one, width } = self.literal(1, 64);
            if to <= from {
                self.emit(Step::Int { operation: Operation::new(IntOp::Add, width), to: counter, a: counter, b: one });
            } else {
                self.copy(counter, one, 1);
            }
        }
        self.emit_all(layout.merge_map.on_edge(label, layout.first + from, to <= from));
        self.emit(Step::Jump(layout.first + to));
        Ok(())
    }
}
