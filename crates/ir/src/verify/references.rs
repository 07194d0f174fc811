//! Where an instruction may stand, and which ids it may refer to from there.

use super::{Site, Verdict};
use crate::grammar::{Class, ExtSet};
use crate::{Block, Id, Inst, Op, Parent, Section};

impl Site<'_> {
    /// Reading has already put the instructions of the earlier sections in their places.
    #[inline]
    pub fn check_placement(&self) -> Verdict {
        let op = self.op;
        let is_declaration = op.is_type() || op.is_constant() || op == Op::TypeForwardPointer;
        let may_stand_anywhere = || {
            matches!(op, Op::Line | Op::NoLine)
                || self.module.is_non_semantic(self.inst)
                || self.op.is_from_extension() && matches!(op.class(), Class::Excluded | Class::TypeDeclaration)
                || op == Op::GraphConstantARM
        };
        match self.module.parent(self.inst) {
            Parent::Block(_) => {
                let is_heading = matches!(op.class(), Class::Annotation | Class::ModeSetting | Class::Debug)
                    || matches!(op, Op::Extension | Op::ExtInstImport);
                let is_frame = matches!(op, Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Label);
                let is_misplaced = is_declaration || is_frame || is_heading && !may_stand_anywhere();
                require!(!is_misplaced, "it cannot stand in a block");
            }
            Parent::Section(Section::Globals) => {
                let is_value = matches!(op, Op::Variable | Op::UntypedVariableKHR | Op::Undef | Op::PoisonKHR);
                let is_placed = is_declaration || is_value || may_stand_anywhere();
                require!(is_placed || self.may_be_in_new_body(), "it must stand in a block");
            }
            Parent::FunctionTail(_) => {
                let is_placed = op == Op::FunctionEnd || may_stand_anywhere();
                require!(is_placed || self.may_be_in_new_body(), "it cannot stand between functions");
            }
            _ => {}
        }
        Ok(())
    }

    /// An extension may bring a new sort of body, as graphs were, with unknown instructions around extended ones.
    fn may_be_in_new_body(&self) -> bool {
        matches!(self.op.class(), Class::Extension | Class::Composite) && self.is_lifted()
    }

    #[inline]
    pub fn check_references(&self) -> Verdict {
        let module = self.module;
        let place = match module.parent(self.inst) {
            Parent::MarkerOf(marked) => marked,
            _ => self.inst,
        };
        let parent = module.parent(place);
        let is_global = matches!(parent, Parent::Section(_));
        // Entry points, modes, names and decorations come before what they name.
        let names_any_id =
            matches!(parent, Parent::Section(section) if section < Section::Globals && section != Section::Sources);
        if is_global && self.op.has_type() {
            self.check_reference(self.ty, usize::MAX, place)?;
        }
        // What an unknown set takes may be literals.
        let is_of_unknown_set = matches!(module.ext_inst(self.inst), Some((ExtSet::Unknown, _)));
        for index in 0..if is_of_unknown_set { 1 } else { self.ids.len() } {
            let Some(id) = module.id_operand(self.inst, index) else { continue };
            let is_plainly_available = module.def(id).is_some_and(|def| match module.parent(def) {
                _ if names_any_id => true,
                Parent::Section(_) if !is_global => true,
                same @ (Parent::Section(_) | Parent::Block(_)) if same == parent && self.op != Op::Phi => {
                    module.precedes(def, place)
                }
                _ => false,
            });
            if !is_plainly_available {
                self.check_reference(id, index, place)?;
            }
        }
        if !is_global && !self.verifier.storage_only.is_empty() {
            self.unless_lifted(self.check_storage_only_operands())?;
        }
        Ok(())
    }

    fn check_reference(&self, id: Id, index: usize, place: Inst) -> Verdict {
        let module = self.module;
        let Some(def) = module.def(id) else {
            require!(self.verifier.is_opaque(id), "{id} is not defined");
            return Ok(());
        };
        let function = module.function_of(place);
        match (module.parent(def), module.parent(place)) {
            (Parent::Section(defining), Parent::Section(using)) => {
                let is_earlier = defining < using || defining == using && module.precedes(def, place);
                require!(is_earlier || self.may_refer_forward(id), "{id} is used before it is defined");
            }
            (Parent::Section(_), _) => {}
            (Parent::FunctionHead(_), _) if module.op(def) == Op::Function => {
                let takes_function = self.op == Op::FunctionCall && index == 0
                    || self.op.class() == Class::DeviceSideEnqueue
                    || self.op.is_from_extension()
                    || module.is_non_semantic(self.inst);
                require!(takes_function, "{id} is a function, which is not a value");
            }
            (Parent::FunctionTail(_) | Parent::MarkerOf(_), _) => {
                let is_allowed = module.is_non_semantic(self.inst) || function.is_none() && self.is_lifted();
                require!(is_allowed, "{id} has no semantics, so this instruction cannot use it");
            }
            _ if module.function_of(def) != function => {
                require!(function.is_none() && self.may_refer_forward(id), "{id} is local to another function");
            }
            (Parent::Block(defining), _) => match module.block_of(place) {
                Some(using) => self.check_dominance(def, defining, place, using, index)?,
                None => refuse!("{id} is used before it is defined"),
            },
            _ => {}
        }
        Ok(())
    }

    fn check_dominance(&self, def: Inst, defining: Block, place: Inst, using: Block, index: usize) -> Verdict {
        let module = self.module;
        let id = module.result(def).unwrap_or_default();
        if self.op == Op::Phi {
            if let Some(parent) = self.ids.get(index + 1).and_then(|&label| module.block(label)) {
                let is_available =
                    module.dominates(defining, parent) || !module.is_reachable(parent) || !module.is_reachable(using);
                require!(is_available, "the definition of {id} does not dominate its parent {}", module.label(parent));
            }
        } else if defining == using {
            require!(module.precedes(def, place), "{id} is used before it is defined");
        } else {
            if !module.dominates(defining, using) {
                require!(!module.is_reachable(using), "the definition of {id} does not dominate this use");
                require!(module.block_rank(defining) < module.block_rank(using), "{id} is used before it is defined");
            }
            let is_sampled_image = module.op(def) == Op::SampledImage && !module.is_non_semantic(self.inst);
            require!(!is_sampled_image, "{id}, an OpSampledImage, may be used only in its own block");
        }
        Ok(())
    }

    /// Whether this global instruction may name an id that is defined after it.
    fn may_refer_forward(&self, id: Id) -> bool {
        let module = self.module;
        match self.op {
            Op::TypeForwardPointer | Op::ExtInstWithForwardRefsKHR | Op::GraphEntryPointARM => true,
            Op::ExtInst => {
                matches!(module.ext_inst(self.inst), Some((ExtSet::DebugInfo | ExtSet::OpenClDebugInfo100, _)))
            }
            op if op.is_type() && matches!(module.op_of(id), Op::TypePointer | Op::TypeUntypedPointerKHR) => {
                let declares = |inst| module.op(inst) == Op::TypeForwardPointer && module.precedes(inst, self.inst);
                module.users(id).any(declares)
            }
            _ => false,
        }
    }

    #[inline]
    pub fn check_result_type(&self) -> Verdict {
        if !self.op.has_type() {
            return Ok(());
        }
        match self.module.op_of(self.ty) {
            Op::TypePointer => self.unless_lifted(self.check_pointer_result()),
            Op::TypeFunction => refuse!("a function type cannot be a result type"),
            op => {
                require!(op.is_type() || self.verifier.is_opaque(self.ty), "{} is not a type", self.ty);
                Ok(())
            }
        }
    }
}
