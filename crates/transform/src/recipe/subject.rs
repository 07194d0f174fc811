//! The operand or instruction that a recipe is about.

use ir::build::{Ty, Value};
use ir::{Id, Inst, Op, Type, Use};
use spirv::Capability;

use super::Draft;
use super::draft::Numbering;
use crate::outcome::{OrRefuse, require};
use crate::rules::effects::is_pure;
use crate::rules::sources::is_unsteady;
use crate::wire::IdUseDescriptor;
use crate::{Check, Context};

/// An operand that may take a computed value, and where that value can be computed.
#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub at: Use,
    pub value: Value,
    pub ty: Ty,
    pub site: Inst,
}

impl Operand {
    pub fn of(cx: &Context, at: Use) -> Check<Operand> {
        let value = cx.id_at(at);
        require(cx.can_have_synonym(value) && cx.op_of(value) != Op::Undef, "the value cannot have a synonym")?;
        let ty = Ty(cx.type_of(value).unwrap_or_default());
        cx.require_replaceable(at)?;
        cx.require_takes_computed_value(at)?;
        require(cx.using_block(at).is_some_and(|block| cx.is_reachable(block)), "the block is unreachable")?;
        Ok(Operand { at, value: Value { id: value, ty }, ty, site: cx.site_for(at)? })
    }
}

impl Draft<'_> {
    /// A scalar or short vector in live code.
    pub fn operand(&mut self, descriptor: IdUseDescriptor) -> Check<Operand> {
        self.numbering = Numbering::Exact;
        let (cx, at) = (self.cx, self.cx.locate_use(descriptor)?);
        let op = cx.op(at.inst);
        require(takes_values(op) && (op != Op::ExtInst || cx.glsl_op(at.inst).is_some()), "the operand is special")?;
        let operand @ Operand { value, ty: Ty(ty), site, .. } = Operand::of(cx, at)?;
        require(cx.inst_may_run(site), "the operand is never evaluated")?;
        cx.operand_type(value.id, site)?;
        require(cx.lane_ty(ty).is_scalar() && cx.lanes(ty).1 <= 4, "the value is not a scalar or a short vector")?;
        cx.require_full_support(ty).map(|()| operand)
    }

    /// An operand that is a 32-bit integer, or a vector of them.
    pub fn int_operand(&mut self, descriptor: IdUseDescriptor) -> Check<Operand> {
        let operand = self.operand(descriptor)?;
        self.require_words(operand.ty).map(|()| operand)
    }

    /// Plain data of any shape, even in dead code. The kinds that take it declare their own constants, and
    /// their messages may list spare ids.
    pub fn data_operand(&mut self, descriptor: IdUseDescriptor) -> Check<Operand> {
        self.numbering = Numbering::PerRequest;
        let operand = Operand::of(self.cx, self.cx.locate_use(descriptor)?)?;
        require(self.cx.is_handy_type(operand.ty.0), "the operand is not plain data of modest size").map(|()| operand)
    }

    /// The same, if it is a 32-bit integer or a vector of them.
    pub fn int_data_operand(&mut self, descriptor: IdUseDescriptor) -> Check<Operand> {
        let operand = self.data_operand(descriptor)?;
        require(has_word_lanes(self.cx, operand.ty.0), "the operand is not of 32-bit integers").map(|()| operand)
    }

    /// An operand of a shader whose type [`is_simple`], even in dead code.
    pub fn simple_operand(&self, descriptor: IdUseDescriptor) -> Check<Operand> {
        let cx = self.cx;
        let operand = Operand::of(cx, cx.locate_use(descriptor)?)?;
        require(is_simple(cx, operand.ty.0), "the operand is not made of up to four bools or 32-bit numbers")?;
        require(cx.has_capability(Capability::Shader), "the module is not a shader")?;
        Ok(operand)
    }

    /// The same, if it is a constant.
    pub fn constant_operand(&self, descriptor: IdUseDescriptor) -> Check<Operand> {
        let operand = self.simple_operand(descriptor)?;
        require(self.cx.op_of(operand.value.id).is_constant(), "the operand is not a constant").map(|()| operand)
    }

    /// An instruction whose result may be computed in another way.
    pub fn rewritable(&mut self, result: Id) -> Check<Inst> {
        self.numbering = Numbering::Exact;
        let cx = self.cx;
        let inst =
            cx.def(result).filter(|&inst| cx.inst_may_run(inst)).or_refuse("the id is not computed in live code")?;
        require(!cx.is_decorated(result), "the result is decorated")?;
        // Undefined values are kept out of an equation by looking for these opcodes.
        let is_equation = matches!(cx.op(inst), Op::IAdd | Op::ISub) && cx.facts.is_registered(result);
        require(!is_equation, "the instruction may be part of an equation")?;
        require(cx.id_operands(inst).all(|(_, id)| !is_unsteady(cx, id)), "an operand is irrelevant or undefined")?;
        Ok(inst)
    }

    pub fn require_words(&self, ty: Ty) -> Check {
        require(is_words(self.cx, ty.0), "the type is not made of 32-bit integers")
    }

    /// For a value that is used more than once, or converted: each use of an undefined one may see other bits.
    pub fn require_defined(&mut self, value: Value) -> Check {
        self.cx.definedness(value.id).check("the value may be undefined", &mut self.hazards)
    }
}

pub(super) fn takes_values(op: Op) -> bool {
    is_pure(op)
        || matches!(
            op,
            Op::Store | Op::Phi | Op::FunctionCall | Op::ReturnValue | Op::BranchConditional | Op::Switch | Op::ExtInst
        )
}

/// A bool or a 32-bit number, or a vector of at most four.
pub(crate) fn is_simple(cx: &Context, ty: Id) -> bool {
    matches!(cx.lane_ty(ty), Type::Bool | Type::Int { width: 32, .. } | Type::Float { width: 32, .. })
        && cx.lanes(ty).1 <= 4
}

pub(crate) fn is_word(cx: &Context, ty: Id) -> bool {
    matches!(cx.ty(ty), Type::Int { width: 32, .. })
}

/// A 32-bit integer, or a vector of them.
pub(crate) fn has_word_lanes(cx: &Context, ty: Id) -> bool {
    matches!(cx.lane_ty(ty), Type::Int { width: 32, .. })
}

/// The same, with at most four lanes.
pub(super) fn is_words(cx: &Context, ty: Id) -> bool {
    has_word_lanes(cx, ty) && cx.lanes(ty).1 <= 4
}

pub(crate) fn is_signed(cx: &Context, Ty(ty): Ty) -> bool {
    matches!(cx.lane_ty(ty), Type::Int { signed: true, .. })
}
