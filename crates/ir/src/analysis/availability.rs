//! Where an id may be used, and where an instruction may go.

use crate::{Block, Id, Inst, Module, Op, Parent, Section, Use};

impl Module {
    /// Whether `id` is a value that a new instruction directly before `site` could use. In an
    /// unreachable block only globals, parameters and local variables are.
    #[inline]
    pub fn is_available_before(&self, id: Id, site: Inst) -> bool {
        let (Some(def), Some(block)) = (self.def(id), self.block_of(site)) else { return false };
        self.value_type(id).is_some()
            && match self.parent(def) {
                Parent::Section(Section::Globals) => true,
                Parent::FunctionHead(function) => function == self.block_function(block),
                Parent::Block(home) if home == block => self.precedes(def, site) && self.is_reachable(block),
                Parent::Block(home) if self.op(def) == Op::Variable => {
                    self.block_function(home) == self.block_function(block)
                }
                Parent::Block(home) => self.dominates(home, block),
                _ => false,
            }
    }

    /// Whether `id` is a value that the terminator of `block` could use.
    pub fn is_available_at_end(&self, id: Id, block: Block) -> bool {
        self.is_available_before(id, self.terminator(block))
    }

    /// Whether `id` is a value that could stand in that operand. A phi's operand counts as used at
    /// the end of its parent block, and in an unreachable block no other block's result counts.
    pub fn is_available_at_use(&self, id: Id, at: Use) -> bool {
        let (Some(def), Some(block)) = (self.def(id), self.block_of(at.inst)) else { return false };
        match self.parent(def) {
            Parent::Block(_) if def == at.inst || !self.is_reachable(block) => false,
            Parent::Block(home) if self.op(at.inst) == Op::Phi => {
                self.value_type(id).is_some() && self.using_block(at).is_some_and(|parent| self.dominates(home, parent))
            }
            _ => self.is_available_before(id, at.inst),
        }
    }

    /// The block in which a use takes its value: for a phi, the parent paired with it.
    pub fn using_block(&self, at: Use) -> Option<Block> {
        match self.op(at.inst) {
            Op::Phi => self.block(*self.ids(at.inst).get(at.index | 1)?),
            _ => self.block_of(at.inst),
        }
    }

    /// Whether an instruction other than a phi or a variable may go directly before `site`.
    #[inline]
    pub fn can_insert_before(&self, site: Inst) -> bool {
        let Parent::Block(block) = self.parent(site) else { return false };
        match self.op(site) {
            Op::Phi | Op::Variable | Op::UntypedVariableKHR => false,
            Op::ExtInst => !self.is_non_semantic(site) || !self.precedes(site, self.block_start(block)),
            _ => self.previous(site).is_none_or(|inst| !self.op(inst).is_merge()),
        }
    }
}
