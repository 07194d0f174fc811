//! Functions, calls and blocks.

use super::group::is_across_subgroup;
use super::reconvergence::MergeMap;
use super::{Decoder, Pointee, Result, Value, push};
use crate::code::{Block, BlockIndex, Construct, ConstructIndex, Reg, Step};
use crate::{Cause, graph};
use ir::binary::RawInstruction;
use ir::grammar::Class;
use ir::{Id, Op};
use pipeline::types::Type;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

/// Moving this many scalars costs as much fuel as one instruction.
const SCALARS_PER_FUEL: u32 = 32;

pub(super) type Instructions<'a> = &'a [RawInstruction<'a>];

/// Where a function's arguments and result are passed.
#[derive(Clone)]
struct Signature {
    index: u32,
    parameters: Vec<(Reg, u32)>,
    result: (Reg, u32),
}

pub(super) struct Functions<'a> {
    /// From each `OpFunction` to just before the next.
    bodies: FxHashMap<Id, Instructions<'a>>,
    signatures: FxHashMap<Id, Signature>,
    /// Those that are called, by index. Only they are decoded.
    called: Vec<Id>,
    /// Whether invocations may meet, so that loops have to count their iterations.
    pub(super) counts_iterations: bool,
    /// Whether subgroups work together.
    has_tangles: bool,
    /// The loops and switches around the current block, each with the position of its merge block.
    open: Vec<(ConstructIndex, u32)>,
}

impl<'a> Functions<'a> {
    pub(super) fn new(code: Instructions<'a>) -> Self {
        let bodies = code.chunk_by(|_, next| next.op != Op::Function).map(|body| (body[0].result, body)).collect();
        let meets = |op: Op| {
            matches!(op.class(), Class::Barrier | Class::Derivative | Class::Image)
                || is_across_subgroup(op)
                || moves_matrix(op)
                || matches!(op, Op::SetMeshOutputsEXT | Op::EmitMeshTasksEXT)
        };
        let counts_iterations = code.iter().any(|inst| meets(inst.op));
        let has_tangles = code.iter().any(|inst| is_across_subgroup(inst.op) || moves_matrix(inst.op));
        Functions {
            bodies,
            has_tangles,
            signatures: FxHashMap::default(),
            called: Vec::new(),
            counts_iterations,
            open: Vec::new(),
        }
    }

    pub(super) fn innermost_construct(&self) -> Option<ConstructIndex> {
        self.open.last().map(|(index, _)| *index)
    }
}

/// The blocks of the function being decoded, numbered by their position in the code.
pub(super) struct Layout<'a> {
    /// From each label to its terminator.
    pub(super) blocks: Vec<Instructions<'a>>,
    pub(super) positions: FxHashMap<Id, u32>,
    pub(super) first: BlockIndex,
    /// For each loop header, its counter.
    pub(super) counters: Vec<Option<Reg>>,
    pub(super) merge_map: MergeMap,
    pub(super) result: (Reg, u32),
}

fn moves_matrix(op: Op) -> bool {
    matches!(op, Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR)
}

/// A block is never empty: it starts with its label.
pub(super) fn label_of(block: Instructions) -> Id {
    block[0].result
}

pub(super) fn phis<'a>(block: Instructions<'a>) -> impl Iterator<Item = &'a RawInstruction<'a>> {
    let leading = block[1..].iter().take_while(|inst| matches!(inst.op, Op::Phi | Op::Line | Op::NoLine | Op::ExtInst));
    leading.filter(|inst| inst.op == Op::Phi)
}

fn merge<'a>(block: Instructions<'a>) -> Option<&'a RawInstruction<'a>> {
    block.iter().rev().take(4).find(|inst| matches!(inst.op, Op::LoopMerge | Op::SelectionMerge))
}

impl<'a> Decoder<'a> {
    pub(super) fn entry_point(&mut self) -> Result<()> {
        self.probe_constants();
        self.code.start_cost = 1 + std::mem::take(&mut self.moved) / SCALARS_PER_FUEL;
        let function = self.signature(self.interface.entry)?.index;
        self.emit(Step::Call { function, within: None });
        if self.interface.stage == spirv::ExecutionModel::TaskEXT {
            // A task shader ends by emitting, never by returning.
            let condition = self.literal(0, 1).reg;
            self.emit(Step::Require { condition, cause: Cause::MeshCounts });
        }
        self.emit(Step::Finish);
        while let Some(&id) = self.functions.called.get(self.code.functions.len()) {
            let first = self.code.blocks.len() as u32;
            self.function(id);
            self.code.functions.push(first..self.code.blocks.len() as u32);
        }
        self.code.escaping.sort_unstable();
        self.code.escaping.dedup();
        Ok(())
    }

    fn signature(&mut self, id: Id) -> Result<Signature> {
        if let Some(signature) = self.functions.signatures.get(&id) {
            return Ok(signature.clone());
        }
        let body = self.functions.bodies.get(&id).filter(|body| body.iter().any(|inst| inst.op == Op::Label));
        let body = *body.ok_or_else(|| super::Refusal(format!("the function {id}, which has no body")))?;
        let mut parameters = Vec::new();
        for inst in body.iter().take_while(|inst| inst.op != Op::Label).filter(|inst| inst.op == Op::FunctionParameter)
        {
            let value = self.variable_value(inst)?;
            parameters.push((value.reg, value.ty.cells));
        }
        let cells = self.ty(body[0].ty)?.cells;
        let result = (self.allocate(cells)?, cells);
        let signature = Signature { index: push(&mut self.functions.called, id), parameters, result };
        self.functions.signatures.insert(id, signature.clone());
        Ok(signature)
    }

    /// Makes room for a parameter or a phi, which other places write to.
    fn variable_value(&mut self, inst: &RawInstruction) -> Result<Value> {
        let ty = self.ty(inst.ty)?;
        let pointee = Pointee { relaxed: self.may_be_relaxed(inst.result), ..Pointee::default() };
        let value = Value { reg: self.allocate(ty.cells)?, ty, constant: false, pointee };
        self.values.insert(inst.result, value.clone());
        Ok(value)
    }

    pub(super) fn call(&mut self) -> Result<()> {
        let ([callee], arguments) = self.operands_and_rest()?;
        let Signature { index: function, parameters, result } = self.signature(callee)?;
        self.ensure(parameters.len() == arguments.len())?;
        for (&argument, (reg, len)) in arguments.iter().zip(parameters) {
            let argument = self.value(Id(argument))?;
            self.escape(&argument);
            self.copy_value(reg, len, &argument)?;
        }
        self.emit(Step::Call { function, within: self.functions.innermost_construct() });
        self.relaxed |= self.decorations.is_relaxed(callee);
        let reg = self.copied(result.0, result.1)?;
        self.define(reg)
    }

    fn function(&mut self, id: Id) {
        let body = self.functions.bodies[&id];
        let mut written = Vec::new();
        for chunk in body.chunk_by(|_, next| next.op != Op::Label).skip(1) {
            written
                .push(&chunk[..chunk.iter().position(|inst| inst.op.is_terminator()).map_or(chunk.len(), |at| at + 1)]);
        }
        // Only a 64-bit selector changes how a switch is read.
        let is_wide = |ty: &Arc<Type>| ty.scalar().is_some_and(|(_, width)| width != 32);
        let typed = body.iter().filter(|inst| self.declarations.ty(inst.ty).is_ok_and(is_wide));
        let has_switch = body.iter().any(|inst| inst.op == Op::Switch);
        let selector_types =
            if has_switch { typed.map(|inst| (inst.result, inst.ty)).collect() } else { FxHashMap::default() };
        let targets: Vec<_> = written.iter().map(|block| self.targets(block, &selector_types)).collect();

        // Visiting merge and continue blocks first puts them after the blocks of their construct.
        let numbers: FxHashMap<Id, u32> = written.iter().map(|block| label_of(block)).zip(0..).collect();
        let structural = written.iter().zip(&targets).map(|(block, targets)| {
            let declared = merge(block).map_or(&[][..], |inst| &inst.operands[..inst.operands.len().saturating_sub(1)]);
            let declared = declared.iter().take(2).map(|id| Id(*id));
            let labels = declared.chain(targets.iter().rev().map(|(_, label)| *label));
            labels.filter_map(|label| numbers.get(&label).copied()).collect::<SmallVec<[u32; 4]>>()
        });
        let order = graph::reverse_postorder(&structural.collect::<Vec<_>>(), 0);
        let blocks: Vec<_> = order.iter().map(|&number| written[number as usize]).collect();
        let Functions { counts_iterations: counts, has_tangles, .. } = self.functions;
        let is_header = |block: &Instructions<'a>| counts && merge(block).is_some_and(|inst| inst.op == Op::LoopMerge);
        let layout = Layout {
            positions: blocks.iter().map(|block| label_of(block)).zip(0..).collect(),
            first: self.code.blocks.len() as u32,
            counters: blocks.iter().map(|block| is_header(block).then(|| self.allocate(1).ok()).flatten()).collect(),
            merge_map: self.merge_map(
                blocks.iter().filter(|_| has_tangles).filter_map(|block| Some((label_of(block), merge(block)?))),
            ),
            result: self.functions.signatures[&id].result,
            blocks,
        };
        for inst in layout.blocks.iter().flat_map(|block| phis(block)) {
            if let Err(refusal) = self.variable_value(inst) {
                self.refused.insert(inst.result, refusal);
            }
        }
        let position_of = |(_, label): &(u64, Id)| layout.positions.get(label).copied();
        let successors: Vec<SmallVec<[u32; 2]>> =
            order.iter().map(|&number| targets[number as usize].iter().filter_map(position_of).collect()).collect();
        self.probe_function(&successors);
        self.functions.open.clear();
        for (position, successors) in (0..).zip(successors) {
            let start = self.pc();
            let parameters =
                if position == 0 { &body[..body.iter().take_while(|inst| inst.op != Op::Label).count()] } else { &[] };
            let cost = self.block(&layout, position, parameters, &targets[order[position as usize] as usize]);
            let label = label_of(layout.blocks[position as usize]);
            let successors = successors.into_iter().map(|position| layout.first + position).collect();
            self.code.blocks.push(Block { label, steps: start..self.pc(), cost, successors });
        }
    }

    /// Decodes a block, and gives its cost.
    fn block(
        &mut self,
        layout: &Layout<'a>,
        position: u32,
        parameters: Instructions<'a>,
        targets: &[(u64, Id)],
    ) -> u32 {
        let block = layout.blocks[position as usize];
        self.functions.open.retain(|(_, end)| position < *end);
        if let Some(counter) = layout.counters[position as usize] {
            self.open_construct(layout, position, true, counter);
        }
        self.begin(block[0]);
        self.emit_all(layout.merge_map.at_start(label_of(block)));
        self.probe_block();
        let (last, rest) = (block[block.len() - 1], &block[..block.len() - 1]);
        let mut cost = 1;
        for &inst in parameters.iter().chain(rest) {
            self.begin(inst);
            let decoded = match inst.op {
                Op::Function | Op::Label | Op::Line | Op::NoLine | Op::Nop | Op::SelectionMerge | Op::LoopMerge => {
                    continue;
                }
                Op::ExtInst | Op::ExtInstWithForwardRefsKHR if self.is_non_semantic(inst.operands.first()) => continue,
                Op::Phi | Op::FunctionParameter => self.relax_in_place(),
                Op::Variable | Op::UntypedVariableKHR | Op::Undef => {
                    self.declaration();
                    Ok(())
                }
                _ => self.instruction(),
            };
            cost += u32::from(inst.op != Op::FunctionParameter);
            match decoded {
                Ok(()) => self.probe_definition(position),
                Err(refusal) => {
                    self.refused.insert(inst.result, refusal.clone());
                    self.emit_refusal(refusal);
                }
            }
        }
        self.begin(last);
        self.emit_all(layout.merge_map.at_end(label_of(block), last.op, layout.first + position));
        if let Err(refusal) = self.terminator(layout, position, targets) {
            self.emit_refusal(refusal);
        }
        cost + std::mem::take(&mut self.moved) / SCALARS_PER_FUEL
    }

    pub(super) fn open_construct(&mut self, layout: &Layout<'a>, header: u32, is_loop: bool, value: Reg) {
        let end =
            merge(layout.blocks[header as usize]).and_then(|inst| layout.positions.get(&Id(*inst.operands.first()?)));
        let (end, parent) = (end.copied().unwrap_or(0), self.functions.innermost_construct());
        let this =
            Construct { is_loop, value, start: self.pc(), blocks: layout.first + header..layout.first + end, parent };
        self.functions.open.push((push(&mut self.code.constructs, this), end));
    }

    fn relax_in_place(&mut self) -> Result<()> {
        let Some(Value { reg, ty, .. }) = self.values.get(&self.inst.result).filter(|_| self.relaxed).cloned() else {
            return Ok(());
        };
        let relaxed = self.relax(reg, &ty)?;
        self.copy(reg, relaxed, ty.cells);
        Ok(())
    }
}
