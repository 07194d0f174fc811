//! Functions, calls, returns, branches, merges and phis, each by itself.

use super::shape::{BOOL, INT};
use super::{Site, Verdict};
use crate::{Id, Op, Type, Version};
use spirv::{Capability, LoopControl, SelectionControl};

const MAX_CASES: usize = 16_383;

impl Site<'_> {
    pub fn check_control(&self) -> Verdict {
        let module = self.module;
        let return_type = || module.function_of(self.inst).map_or(Id::NONE, |function| module.return_type(function));
        match self.op {
            Op::Branch => self.check_target(0)?,
            Op::BranchConditional => {
                self.operand(0, BOOL.scalar())?;
                self.check_target(1)?;
                self.check_target(2)?;
                require!(matches!(self.ids.len(), 3 | 5), "it must have two branch weights, or none");
                let may_repeat = module.version() < Version::V1_6;
                require!(may_repeat || self.ids[1] != self.ids[2], "the two targets must differ from SPIR-V 1.6 on");
            }
            Op::Switch => self.check_switch()?,
            Op::SelectionMerge => {
                self.check_target(0)?;
                let both = (SelectionControl::FLATTEN | SelectionControl::DONT_FLATTEN).bits();
                require!(self.word(1) & both != both, "Flatten and DontFlatten exclude each other");
            }
            Op::LoopMerge => {
                self.check_target(0)?;
                self.check_target(1)?;
                require!(self.ids[0] != self.ids[1], "the merge block and the continue target must differ");
                require!(module.block(self.ids[0]) != module.block_of(self.inst), "a loop cannot merge at its header");
                let control = LoopControl::from_bits_retain(self.word(2));
                let unrolls =
                    control.intersects(LoopControl::UNROLL | LoopControl::PEEL_COUNT | LoopControl::PARTIAL_COUNT);
                require!(
                    !(unrolls && control.contains(LoopControl::DONT_UNROLL)),
                    "DontUnroll excludes unrolling and peeling"
                );
            }
            Op::Phi => self.check_phi()?,
            Op::Return => require!(module.ty(return_type()) == Type::Void, "the function must return a value"),
            Op::ReturnValue => {
                require!(module.ty(return_type()) != Type::Void, "the function returns void");
                self.operand_is(0, return_type())?;
            }
            Op::Function => self.check_function_head()?,
            Op::FunctionCall => self.check_call()?,
            _ => {}
        }
        Ok(())
    }

    fn check_target(&self, index: usize) -> Verdict {
        let label = self.ids[index];
        let Some(block) = self.module.block(label) else { refuse!("{label} must be a label") };
        require!(!self.module.is_entry_block(block), "{label} is the first block, which nothing may target");
        Ok(())
    }

    fn check_switch(&self) -> Verdict {
        let case_words = 1 + self.operand(0, INT.scalar())?.width.div_ceil(32) as usize;
        self.check_target(1)?;
        limit!(self.ids[2..].len() / case_words <= MAX_CASES, "it has more than {MAX_CASES} cases");
        (1 + case_words..self.ids.len()).step_by(case_words).try_for_each(|index| self.check_target(index))
    }

    fn check_phi(&self) -> Verdict {
        let is_allowed = match self.module.op_of(self.ty) {
            Op::TypeVoid => false,
            Op::TypeSampledImage => self.has(Capability::BindlessTextureNV),
            Op::TypeImage | Op::TypeSampler => self.has(Capability::BindlessTextureNV) || !self.has(Capability::Shader),
            _ => true,
        };
        require!(is_allowed || self.is_lifted(), "a phi cannot have the type {}", self.ty);
        (0..self.ids.len()).step_by(2).try_for_each(|index| self.operand_is(index, self.ty))
    }

    fn check_function_head(&self) -> Verdict {
        let module = self.module;
        let Type::Function { returns, parameters } = module.ty(self.ids[1]) else {
            refuse!("{} must be a function type", self.ids[1])
        };
        self.result_is(returns)?;
        let declared = module.onwards(self.inst).skip(1).map(|inst| (module.op(inst), module.result_type(inst)));
        let expected = parameters.iter().map(|&ty| (Op::FunctionParameter, Some(ty)));
        require!(declared.eq(expected), "its parameters do not match the type {}", self.ids[1]);
        Ok(())
    }

    fn check_call(&self) -> Verdict {
        let module = self.module;
        let callee = self.defined_by(0, Op::Function)?;
        self.result_is(self.type_at(0))?;
        let Some(Type::Function { parameters, .. }) = module.id_operand(callee, 1).map(|ty| module.ty(ty)) else {
            refuse!("{} has no function type", self.ids[0])
        };
        let given = self.ids.len() - 1;
        require!(given == parameters.len(), "{} takes {} arguments, not {given}", self.ids[0], parameters.len());
        for (index, &ty) in (1..).zip(parameters) {
            if !self.is_relaxed_argument(index, ty) {
                self.operand_is(index, ty)?;
            }
            if let Type::Pointer { class, .. } = module.ty(ty) {
                self.unless_lifted(self.check_pointer_argument(self.ids[index], class))?;
            }
        }
        Ok(())
    }
}
