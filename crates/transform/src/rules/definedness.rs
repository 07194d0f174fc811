//! Undefined values. Each use of one may see other bits, and a branch or an address that depends on
//! one is undefined behaviour.
//!
//! Steps keep this invariant: in code that may run, whatever they feed to a sensitive use is defined.
//! A step that makes such a use asks [`Context::is_surely_defined`] of its operands. A step that
//! changes an operand to a value that may be undefined asks [`Context::may_reach_sensitive_use`].
//! Both searches are short, and answer with caution when they run out.

use ir::grammar::Class;
use ir::{Id, Inst, Op, Use};
use smallvec::{SmallVec, smallvec};
use spirv::{GlslStd450Op, StorageClass};

use super::Pointer;
use super::effects::{is_pure, is_shift};
use super::search::Search;
use crate::outcome::{Check, require};
use crate::{Context, Hazards};

/// The most uses of pointers into one buffer that it looks at.
const BUFFER_USE_LIMIT: usize = 200;

/// The most uses of any other pointer that [`Context::steadiness`] looks at.
const POINTER_USE_LIMIT: usize = 100;

fn is_remainder(op: Op) -> bool {
    matches!(op, Op::SRem | Op::SMod)
}

fn is_always_defined(op: GlslStd450Op) -> bool {
    use GlslStd450Op::*;
    matches!(op, Round | RoundEven | Trunc | FAbs | SAbs | FSign | SSign | Floor | Ceil | Fract)
        || matches!(op, Radians | Degrees | Sin | Cos | Exp | Exp2 | FMix | Step | Fma)
        || matches!(op, FMin | UMin | SMin | FMax | UMax | SMax | NMin | NMax)
        || matches!(op, Length | Distance | Cross | FindILsb | FindSMsb | FindUMsb)
}

fn is_buffer(pointer: Pointer) -> bool {
    matches!(pointer.class, StorageClass::StorageBuffer | StorageClass::Uniform)
}

/// What a search finds out about a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Definedness {
    Sure,
    /// Unless a signed remainder has a negative operand.
    ButForRemainders,
    /// Unless something undefined is stored in a buffer by another name.
    ButForAliases,
    Doubtful,
}

impl Definedness {
    /// Stored sequences have steps that rest on a remainder or an aliased buffer, so those are hazards and not refused.
    pub(crate) fn check(self, refusal: &'static str, hazards: &mut Hazards) -> Check {
        let reason = "it rests on a signed remainder, which is undefined if an operand is negative";
        hazards.when(self == Definedness::ButForRemainders, reason);
        hazards.when(self == Definedness::ButForAliases, "it rests on a buffer that is written by another name");
        require(self != Definedness::Doubtful, refusal)
    }
}

impl Context {
    /// Whether every part of the value has one definite bit pattern whenever it is computed. For a
    /// pointer to a variable, whether all that is ever stored in that is.
    pub(crate) fn is_surely_defined(&self, value: Id) -> bool {
        self.definedness(value) == Definedness::Sure
    }

    pub(crate) fn definedness(&self, value: Id) -> Definedness {
        self.definedness_without(value, |_| false)
    }

    /// Whether this is a 32-bit integer whose every use sees the same bits, whatever they are. An identity on it then
    /// gives a constant that a compiler is unlikely to see.
    pub(crate) fn is_steady_word(&self, value: Id) -> bool {
        self.steadiness(value) == Definedness::Sure
    }

    /// Nothing irrelevant may go into a steady word, so no later step can make it undefined. A use needs that if it
    /// relies on the value being defined, and [`Context::may_reach_sensitive_use`] cannot tell.
    pub(crate) fn steadiness(&self, value: Id) -> Definedness {
        if !matches!(self.ty_of(value), ir::Type::Int { width: 32, .. }) || !self.can_have_synonym(value) {
            return Definedness::Doubtful;
        }
        // Passes ask this of many values, so it gives up on memory that has many uses.
        let is_busy = |id| self.pointer(id).is_some() && self.uses(id).nth(POINTER_USE_LIMIT).is_some();
        self.definedness_without(value, |id| {
            self.is_irrelevant(id) || self.facts.is_pointee_irrelevant(id) || is_busy(id)
        })
    }

    fn definedness_without(&self, value: Id, is_barred: impl Fn(Id) -> bool) -> Definedness {
        let mut search = Search::default();
        search.add(value);
        while let Some(id) = search.next() {
            if is_barred(id) || !self.def(id).is_some_and(|def| self.is_defined_given(def, id, &is_barred, &mut search))
            {
                return Definedness::Doubtful;
            }
        }
        // Last, because it may look at every use of a variable, and the search soon gives up on a busy one.
        let defs = || search.met().iter().filter_map(|&id| self.def(id));
        if !defs().all(|def| self.op(def) != Op::Load || self.reads_filled_memory(def)) {
            Definedness::Doubtful
        } else if defs().any(|def| is_remainder(self.op(def)) && self.may_yield_undefined(def)) {
            Definedness::ButForRemainders
        } else if search
            .met()
            .iter()
            .any(|&id| self.is_global(id) && self.has_decoration(id, spirv::Decoration::Aliased))
        {
            Definedness::ButForAliases
        } else {
            Definedness::Sure
        }
    }

    /// Whether `id` is defined provided that all ids which this adds to the search are, a load reads filled memory,
    /// and a remainder has no negative operand.
    fn is_defined_given(&self, def: Inst, id: Id, is_barred: impl Fn(Id) -> bool, search: &mut Search) -> bool {
        let op = self.op(def);
        let mut follow = |id: Id| {
            matches!(self.op_of(id), Op::Constant | Op::ConstantTrue | Op::ConstantFalse) && !is_barred(id)
                || search.add(id)
        };
        if let Some(pointer) = self.pointer(id).filter(|pointer| pointer.is_invocation_private()) {
            return self.only_defined_values_are_stored(def, pointer.id, &mut follow);
        }
        match op {
            Op::Load => self.loads_defined_value(def, &mut follow),
            Op::Variable if self.pointer(id).is_some_and(is_buffer) => self.buffer_stays_defined(id, &mut follow),
            Op::Phi => {
                let may_arrive = |parent: Id| self.block(parent).is_some_and(|parent| self.may_run(parent));
                self.phi_pairs(def).iter().all(|&[value, parent]| !may_arrive(parent) || follow(value))
            }
            Op::FunctionParameter => self.function_of(def).is_some_and(|function| {
                let position = self.parameter_position(function, def);
                let mut calls = self.callers(function).filter(|&call| self.inst_may_run(call));
                calls.all(|call| follow(self.argument(call, position)))
            }),
            Op::ExtInst => {
                !self.may_yield_undefined(def) && self.ext_operands(def).iter().all(|&operand| follow(operand))
            }
            Op::ArrayLength => true,
            _ if is_pure(op) || op.is_constant() => {
                (is_remainder(op) || !self.may_yield_undefined(def))
                    && self.id_operands(def).all(|(_, operand)| follow(operand))
            }
            _ => false,
        }
    }

    fn loads_defined_value(&self, load: Inst, follow: &mut impl FnMut(Id) -> bool) -> bool {
        let Some(pointer) = self.pointer(self.accessed_pointer(load)) else { return false };
        let Some(root) = self.root_of(pointer.id).and_then(|root| self.def(root)) else { return false };
        if !pointer.is_invocation_private() {
            use StorageClass::{Input, PushConstant, StorageBuffer, Uniform};
            return match pointer.class {
                StorageBuffer | Uniform => self.is_constant_memory(pointer) || self.result(root).is_some_and(follow),
                class => class == PushConstant || class == Input && !self.may_be_unset_built_in(root),
            };
        }
        self.result(root).is_some_and(follow)
    }

    /// False if the invocation's own variable may not have been given a value yet.
    fn reads_filled_memory(&self, load: Inst) -> bool {
        let Some(pointer) = self.pointer(self.accessed_pointer(load)).filter(|pointer| pointer.is_invocation_private())
        else {
            return true;
        };
        let Some(root) = self.root_of(pointer.id) else { return false };
        let comes_first = self.dominates_site(load);
        let fills_it = |at: Use| at.index == 0 && self.op(at.inst) == Op::Store && comes_first(at.inst);
        self.has_initializer(root) || self.uses(root).any(fills_it)
    }

    /// A buffer starts defined, but the shader may store an undefined value in it and read that back.
    fn buffer_stays_defined(&self, variable: Id, follow: &mut impl FnMut(Id) -> bool) -> bool {
        let (mut pointers, mut uses_left): (SmallVec<[Id; 16]>, _) = (smallvec![variable], BUFFER_USE_LIMIT);
        while let Some(pointer) = pointers.pop() {
            for Use { inst, index } in self.uses(pointer) {
                uses_left -= 1;
                let is_harmless = match (self.op(inst), index) {
                    (Op::Load | Op::ArrayLength | Op::EntryPoint, _) | (Op::CopyMemory, 1) => true,
                    (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, 0) => {
                        pointers.extend(self.result(inst));
                        true
                    }
                    _ if !self.inst_may_run(inst) || self.is_non_semantic(inst) => true,
                    (op, 0) if op == Op::Store || op.class() == Class::Atomic => {
                        self.id_operands(inst).skip(1).all(|(_, operand)| follow(operand))
                    }
                    _ => false,
                };
                if !is_harmless || uses_left == 0 {
                    return false;
                }
            }
        }
        true
    }

    /// Some built-in inputs have a value only when points are drawn, or when an earlier stage writes them.
    fn may_be_unset_built_in(&self, variable: Inst) -> bool {
        use spirv::BuiltIn::{ClipDistance, CullDistance, PointCoord, PointSize};
        let Some(variable) = self.result(variable).and_then(|id| self.pointer(id)) else { return true };
        match self.decoration(variable.id, spirv::Decoration::BuiltIn) {
            Some(&[built_in]) => {
                [PointCoord, PointSize, ClipDistance, CullDistance].map(|it| it as u32).contains(&built_in)
            }
            _ => self.type_contains(variable.pointee, ir::Contains::BUILT_IN),
        }
    }

    fn only_defined_values_are_stored(&self, def: Inst, pointer: Id, follow: &mut impl FnMut(Id) -> bool) -> bool {
        let starts_well = match self.op(def) {
            Op::Variable => self.initializer(def).is_none_or(&mut *follow),
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => true,
            _ => false,
        };
        starts_well
            && self.uses(pointer).all(|Use { inst, index }| match (self.op(inst), index) {
                (Op::Load, _) | (Op::CopyMemory, 1) => true,
                _ if !self.inst_may_run(inst) || self.is_non_semantic(inst) => true,
                (Op::Store, 0) => follow(self.stored_value(inst)),
                (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, 0) => {
                    self.result(inst).is_some_and(&mut *follow)
                }
                _ => false,
            })
    }

    /// For a step that has a use of a phi take the incoming values directly. The phi gives all its uses the same
    /// bits, which an irrelevant or undefined value does not.
    pub(crate) fn check_bypass_of(&self, phi: Inst, hazards: &mut Hazards) {
        let is_shared = |id| self.facts.has_registered_part(id) || self.uses(id).nth(1).is_some();
        let is_loose = |&[value, parent]: &[Id; 2]| {
            (self.is_irrelevant(value) || self.op_of(value) == Op::Undef)
                && self.block(parent).is_some_and(|parent| self.may_run(parent))
        };
        hazards.when(
            self.result(phi).is_some_and(is_shared) && self.phi_pairs(phi).iter().any(is_loose),
            "a phi's irrelevant or undefined value gets several uses, so facts that rest on the phi may become false",
        );
    }

    /// Whether the sign bit is clear: in a constant, after a logical shift, or in the `OpBitwiseOr` of two such.
    pub(crate) fn is_non_negative(&self, id: Id) -> bool {
        let width = self.type_of(id).and_then(|ty| self.lane_ty(ty).width()).unwrap_or(1).clamp(1, 64);
        let is_plainly = |&id: &Id| {
            let shifts_some = |shift| match *self.ids(shift) {
                [_, count, ..] => self.all_lanes(count, |count| (1..width.into()).contains(&count)),
                _ => false,
            };
            self.all_lanes(id, |bits| bits >> (width - 1) == 0)
                || self.def_if(id, Op::ShiftRightLogical).is_some_and(shifts_some)
        };
        is_plainly(&id) || self.def_if(id, Op::BitwiseOr).is_some_and(|or| self.ids(or).iter().all(is_plainly))
    }

    /// Whether a pure or extended instruction can make an undefined value from defined operands.
    pub(crate) fn may_yield_undefined(&self, inst: Inst) -> bool {
        let width = || self.result_type(inst).and_then(|ty| self.lane_ty(ty).width()).unwrap_or(0).into();
        match (self.op(inst), self.ids(inst)) {
            (Op::Undef | Op::SpecConstantOp | Op::FRem | Op::FMod, _) => true,
            // Vulkan leaves the result undefined for a negative operand.
            (Op::SRem | Op::SMod, operands) => !operands.iter().all(|&operand| self.is_non_negative(operand)),
            (Op::VectorShuffle, [_, _, lanes @ ..]) => lanes.contains(&Id(u32::MAX)),
            (op, &[_, count, ..]) if is_shift(op) => {
                let is_short = |id| self.all_lanes(id, |count| count < width());
                let is_masked = |mask: Inst| self.ids(mask).iter().any(|&operand| is_short(operand));
                !is_short(count) && !self.def_if(count, Op::BitwiseAnd).is_some_and(is_masked)
            }
            (Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract, &[.., offset, count]) => {
                let field = self.reliable_bits(offset).zip(self.reliable_bits(count));
                field.is_none_or(|(offset, count)| offset.saturating_add(count) > width())
            }
            (Op::ExtInst, _) => !self.glsl_op(inst).is_some_and(is_always_defined),
            _ => false,
        }
    }
}
