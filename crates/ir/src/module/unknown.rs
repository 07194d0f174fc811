//! What a module holds that is newer than the tables.

use super::{Function, Inst, Module, Section};
use crate::grammar::{self, Class, Fit, OperandKind};
use crate::{Id, Op, literal_string};

impl Module {
    /// Whether it declares a capability or an extension that the tables lack, which may lift any rule that we know.
    pub fn declares_unknown(&self) -> bool {
        let is_unknown = |inst| {
            self.op(inst) == Op::Extension && !grammar::is_known_extension(&literal_string(self.operands(inst)).0)
        };
        self.capabilities.iter().any(|&capability| OperandKind::Capability.enumerant(capability).is_none())
            || self.section(Section::Extensions).any(is_unknown)
    }

    /// A quick test: if it fails, the tables explain every word of the module.
    pub fn may_hold_unknown(&self) -> bool {
        self.has_held_unknown || self.declares_unknown()
    }

    /// The ids that the instruction may name or define in words that the tables do not explain. Some may be literals.
    pub fn possible_ids(&self, inst: Inst) -> impl Iterator<Item = Id> + Clone {
        // These have a twin opcode for the modes and decorations that take ids.
        let takes_literals = matches!(
            self.op(inst),
            Op::ExecutionMode | Op::Decorate | Op::DecorateString | Op::MemberDecorate | Op::MemberDecorateString
        );
        let words = if takes_literals { &[] } else { self.fit(inst).rest(self.operands(inst)) };
        words.iter().filter(|word| (1..self.bound()).contains(word)).map(|&word| Id(word))
    }

    pub(crate) fn fit(&self, inst: Inst) -> Fit {
        let (op, operands) = (self.op(inst), self.operands(inst));
        let hints = self.hints(op, self.result_type(inst).unwrap_or_default(), operands);
        grammar::walk_known(op, operands, hints, |_, _| ()).unwrap_or(Fit::Known)
    }

    /// Whether a block ends in an unknown instruction that may branch, so that the function's edges are not known.
    pub fn has_unknown_edges(&self, function: Function) -> bool {
        let may_branch = |last| !self.op(last).is_known() && self.possible_ids(last).any(|id| self.block(id).is_some());
        self.has_held_unknown && self.blocks(function).filter_map(|block| self.last_inst(block)).any(may_branch)
    }

    /// Whether words after the last operand may be a new one, and not damage.
    pub(super) fn may_be_longer(&self, op: Op, ty: Id) -> bool {
        match op.class() {
            _ if op.is_from_extension() => !op.is_terminator(),
            // A literal is as wide as its type.
            Class::ConstantCreation => self.def(ty).is_none(),
            Class::ModeSetting | Class::Annotation | Class::Debug | Class::ControlFlow | Class::Function => false,
            _ => self.declares_unknown(),
        }
    }
}
