//! Makes a function whole again after its edges have changed. What cannot be mended is left for the verifier to refuse.

use ir::{Block, Function, Id, Inst, Instruction, Op, Use, Words};

use super::editor::Editor;

impl Editor {
    pub(super) fn repair(&mut self, function: Function) {
        self.clear_unreachable_blocks(function);
        let uses = self
            .function_body(function)
            .flat_map(|inst| self.id_operands(inst).map(move |(index, id)| (Use { inst, index }, id)));
        let stray: Vec<(Use, Id)> = uses.filter(|&(at, id)| self.has_lost_dominance(at, id)).collect();
        for (at, id) in stray {
            if self.exists(at.inst) && self.id_operand(at.inst, at.index) == Some(id) {
                match self.type_of(id).and_then(|ty| self.plain_value(ty)) {
                    Some(plain) => self.set_use(at, plain),
                    None => self.erase_with_users(at.inst),
                }
            }
        }
    }

    fn has_lost_dominance(&self, at: Use, id: Id) -> bool {
        match (self.value_type(id).and(self.defining_block(id)), self.using_block(at)) {
            (Some(home), Some(using)) => self.is_reachable(using) && !self.dominates(home, using),
            _ => false,
        }
    }

    /// Removes the unreachable blocks, but leaves an empty one where a reachable header names it.
    fn clear_unreachable_blocks(&mut self, function: Function) {
        let reachable_header =
            |merge: Option<Inst>| merge.map(|merge| self.header_of(merge)).filter(|&header| self.is_reachable(header));
        let stub = |block| match reachable_header(self.continued_by(block)) {
            Some(header) => Some(Instruction::new(Op::Branch, self.label(header))),
            None => reachable_header(self.merged_by(block)).map(|_| Instruction::new(Op::Unreachable, ())),
        };
        let unreachable: Vec<(Block, Option<Instruction>)> = self
            .blocks(function)
            .filter(|&block| !self.is_reachable(block))
            .map(|block| (block, stub(block)))
            .collect();
        for (block, stub) in &unreachable {
            let terminator = self.terminator(*block);
            self.replace(terminator, stub.clone().unwrap_or(Instruction::new(Op::Unreachable, ())));
        }
        for block in self.blocks(function).collect::<Vec<_>>() {
            self.match_phis_to_edges(block);
        }
        for (block, _) in unreachable.iter().rev() {
            while let Some(inst) = self.previous(self.terminator(*block)) {
                self.erase_with_users(inst);
            }
        }
        for (block, _) in unreachable.into_iter().filter(|(_, stub)| stub.is_none()) {
            let label = self.label(block);
            self.remove_annotations(label);
            self.remove_block(block);
        }
    }

    fn match_phis_to_edges(&mut self, block: Block) {
        for phi in self.phis(block).collect::<Vec<_>>() {
            let sources: Vec<Id> = self.predecessors(block).into_iter().map(|source| self.label(source)).collect();
            let mut pairs = self.phi_pairs(phi).to_vec();
            pairs.retain(|[_, parent]| sources.contains(parent));
            for source in sources {
                if pairs.iter().all(|&[_, parent]| parent != source) {
                    let plain = self.result_type(phi).and_then(|ty| self.plain_value(ty));
                    pairs.extend(plain.map(|value| [value, source]));
                }
            }
            let operands: Words = pairs.iter().flatten().map(|id| id.0).collect();
            if *operands != *self.operands(phi) {
                self.edit(phi, |copy| copy.operands = operands);
            }
        }
    }
}
