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
            Op::Branch => {
                let [target] = self.operands()?;
                self.check_target(target)?;
            }
            Op::BranchConditional => {
                let ([condition, yes, no], weights) = self.operands_and_rest()?;
                self.value(condition, BOOL.scalar())?;
                self.check_target(yes)?;
                self.check_target(no)?;
                require!(matches!(weights.len(), 0 | 2), "it must have two branch weights, or none");
                let may_repeat = module.version() < Version::V1_6;
                require!(may_repeat || yes != no, "the two targets must differ from SPIR-V 1.6 on");
            }
            Op::Switch => self.check_switch()?,
            Op::SelectionMerge => {
                let [merge, Id(control)] = self.operands()?;
                self.check_target(merge)?;
                let both = (SelectionControl::FLATTEN | SelectionControl::DONT_FLATTEN).bits();
                require!(control & both != both, "Flatten and DontFlatten exclude each other");
            }
            Op::LoopMerge => {
                let [merge, continue_target, Id(control)] = self.operands()?;
                self.check_target(merge)?;
                self.check_target(continue_target)?;
                require!(merge != continue_target, "the merge block and the continue target must differ");
                require!(module.block(merge) != module.block_of(self.inst), "a loop cannot merge at its header");
                let control = LoopControl::from_bits_retain(control);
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
                self.values_are(self.ids, return_type())?;
            }
            Op::Function => self.check_function_head()?,
            Op::FunctionCall => self.check_call()?,
            _ => {}
        }
        Ok(())
    }

    fn check_target(&self, label: Id) -> Verdict {
        let Some(block) = self.module.block(label) else { refuse!("{label} must be a label") };
        require!(!self.module.is_entry_block(block), "{label} is the first block, which nothing may target");
        Ok(())
    }

    fn check_switch(&self) -> Verdict {
        let ([selector, default], cases) = self.operands_and_rest()?;
        let literal_words = self.value(selector, INT.scalar())?.width.div_ceil(32) as usize;
        self.check_target(default)?;
        limit!(cases.len() / (literal_words + 1) <= MAX_CASES, "it has more than {MAX_CASES} cases");
        cases.iter().skip(literal_words).step_by(literal_words + 1).try_for_each(|&label| self.check_target(label))
    }

    fn check_phi(&self) -> Verdict {
        let is_allowed = match self.module.op_of(self.ty) {
            Op::TypeVoid => false,
            Op::TypeSampledImage => self.has(Capability::BindlessTextureNV),
            Op::TypeImage | Op::TypeSampler => self.has(Capability::BindlessTextureNV) || !self.has(Capability::Shader),
            _ => true,
        };
        require!(is_allowed || self.is_lifted(), "a phi cannot have the type {}", self.ty);
        self.ids.iter().step_by(2).try_for_each(|&value| self.value_is(value, self.ty))
    }

    fn check_function_head(&self) -> Verdict {
        let module = self.module;
        let [_, signature] = self.operands()?;
        let Type::Function { returns, parameters } = module.ty(signature) else {
            refuse!("{signature} must be a function type")
        };
        self.result_is(returns)?;
        let declared = module.onwards(self.inst).skip(1).map(|inst| (module.op(inst), module.result_type(inst)));
        let expected = parameters.iter().map(|&ty| (Op::FunctionParameter, Some(ty)));
        require!(declared.eq(expected), "its parameters do not match the type {signature}");
        Ok(())
    }

    fn check_call(&self) -> Verdict {
        let module = self.module;
        let ([callee], arguments) = self.operands_and_rest()?;
        let &[_control, signature, ..] = module.ids(self.defined_by(callee, Op::Function)?) else {
            refuse!("{callee} has no function type")
        };
        self.result_is(self.type_of(callee))?;
        let Type::Function { parameters, .. } = module.ty(signature) else { refuse!("{callee} has no function type") };
        let (given, taken) = (arguments.len(), parameters.len());
        require!(given == taken, "{callee} takes {taken} arguments, not {given}");
        for (&argument, &ty) in arguments.iter().zip(parameters) {
            if !self.is_relaxed_argument(argument, ty) {
                self.value_is(argument, ty)?;
            }
            if let Type::Pointer { class, .. } = module.ty(ty) {
                self.unless_lifted(self.check_pointer_argument(argument, class))?;
            }
        }
        Ok(())
    }
}
