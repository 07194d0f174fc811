//! The types and constants of a draft, beyond what [`Emit`] gives.

use ir::build::{Emit, Ty, Value};
use ir::{Id, Op, Operands};
use smallvec::SmallVec;
use spirv::{Capability, GlslStd450Op};

use super::Draft;
use crate::fuzzer::Fuzzer;
use crate::outcome::{OrRefuse, require};
use crate::rules::Relevance::Relevant;
use crate::rules::{float_capability, int_capability};
use crate::{Check, Refusal};

/// Declarations that the module must have already. They take no ids, and a pass adds them by steps of their own.
impl Draft<'_> {
    /// Adds an operation whose second operand has these bits in each lane.
    pub fn value_with(&mut self, op: Op, ty: Ty, value: Value, bits: u32) -> Check<Value> {
        let constant = self.constant(ty, bits)?;
        Ok(self.value(op, ty, (value, constant)))
    }

    pub fn glsl(&mut self, op: GlslStd450Op, ty: Ty, operands: impl Operands) -> Check<Value> {
        let set = self.cx.glsl_import();
        Ok(self.value(
            Op::ExtInst,
            ty,
            (set.or_refuse("the module does not import GLSL.std.450")?, op as u32, operands),
        ))
    }

    /// A declaration, if it was found. Otherwise `supply` is how a pass adds it.
    pub fn declared(
        &mut self,
        found: Option<Id>,
        supply: impl FnOnce(&mut Fuzzer) -> Option<Id> + 'static,
    ) -> Check<Id> {
        let Some(id) = found else {
            self.missing = Some(Box::new(supply));
            return Err(Refusal("the module lacks a declaration"));
        };
        require(!self.cx.is_decorated(id), "a declaration is decorated").map(|()| id)
    }

    pub fn capability(&mut self, capability: Capability) -> Check {
        if !self.cx.has_capability(capability) {
            self.missing = Some(Box::new(move |fz| fz.need_capability(capability).map(|()| Id::NONE)));
            return Err(Refusal("the module lacks a capability"));
        }
        Ok(())
    }

    pub fn int_type(&mut self, width: u32, is_signed: bool, lanes: u32) -> Check<Ty> {
        match int_capability(width) {
            Some(needed) => self.capability(needed)?,
            None => require(width == 32, "no integer has that width")?,
        }
        let scalar = self.declared(self.cx.int_type(width, is_signed), move |fz| fz.need_int_type(width, is_signed))?;
        self.vector_type(Ty(scalar), lanes)
    }

    pub fn float_type(&mut self, width: u32, lanes: u32) -> Check<Ty> {
        match float_capability(width) {
            Some(needed) => self.capability(needed)?,
            None => require(width == 32, "no float has that width")?,
        }
        let scalar = self.declared(self.cx.float_type(width), move |fz| fz.need_float_type(width))?;
        self.vector_type(Ty(scalar), lanes)
    }

    /// For one lane, the scalar itself.
    pub fn vector_type(&mut self, Ty(scalar): Ty, lanes: u32) -> Check<Ty> {
        let found = if lanes == 1 { Some(scalar) } else { self.cx.vector_type(scalar, lanes) };
        self.declared(found, move |fz| fz.need_vector_type(scalar, lanes)).map(Ty)
    }

    /// The type of one lane of a type in the module, and how many there are.
    pub fn lanes(&self, ty: Ty) -> (Ty, u32) {
        let (lane, count) = self.cx.lanes(ty.0);
        (Ty(lane), count)
    }

    pub fn lane_count(&self, ty: Ty) -> u32 {
        self.lanes(ty).1
    }

    /// A constant of a type with 32-bit lanes.
    pub fn constant(&mut self, ty: Ty, bits: u32) -> Check<Value> {
        let (lane, count) = self.cx.lanes(ty.0);
        let found = self.cx.find_scalar(lane, &[bits], Relevant);
        let scalar = self.declared(found, move |fz| fz.need_scalar(lane, &[bits], Relevant))?;
        if count == 1 {
            return Ok(Value { id: scalar, ty });
        }
        let lanes = SmallVec::<[Id; 4]>::from_elem(scalar, count as usize);
        let found = self.cx.find_composite(ty.0, &lanes, Relevant);
        Ok(Value { id: self.declared(found, move |fz| fz.need_composite(ty.0, &lanes, Relevant))?, ty })
    }

    /// A constant of the type of one lane.
    pub fn lane_constant(&mut self, ty: Ty, bits: u32) -> Check<Value> {
        self.constant(self.lanes(ty).0, bits)
    }
}

/// Declarations that the step itself makes.
impl Draft<'_> {
    /// A 32-bit scalar or vector whose lanes go through `words` again and again. The zeros of a vector are nulls.
    pub fn own_lanes(&mut self, ty: Ty, words: &[u32]) -> Value {
        let (scalar, count) = self.lanes(ty);
        if count == 1 {
            return self.declare_once(Op::Constant, ty, words[0]);
        }
        let lane = |&word: &u32| match word {
            0 => self.declare_once(Op::ConstantNull, scalar, ()),
            _ => self.declare_once(Op::Constant, scalar, word),
        };
        let lanes: Vec<Value> = words.iter().take(count as usize).map(lane).collect();
        let parts: Vec<Value> = lanes.into_iter().cycle().take(count as usize).collect();
        self.composite(ty, &parts)
    }

    /// [`Draft::value_with`], with a constant of its own.
    pub fn value_with_own(&mut self, op: Op, ty: Ty, value: Value, word: u32) -> Value {
        let constant = self.own_lanes(ty, &[word]);
        self.value(op, ty, [value, constant])
    }
}
