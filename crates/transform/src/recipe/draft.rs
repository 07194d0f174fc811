//! The instructions that a recipe is to add, and the declarations that they need.

use ir::Operands;

use smallvec::SmallVec;
use spirv::GlslStd450Op;

use super::Goal;
use crate::rules::{float_capability, int_capability};
use crate::steps::module::need_capability;
use crate::steps::prelude::*;

type Supply = Box<dyn FnOnce(&mut Fuzzer) -> Option<Id>>;

pub(crate) struct Draft<'a> {
    pub cx: &'a Context,
    pub hazards: Hazards,
    ids: &'a [Fresh],
    /// How many ids have been taken, which may be more than there are.
    taken: usize,
    pub(super) allows_spare_ids: bool,
    pub(super) globals: Vec<Instruction>,
    pub(super) code: Vec<Instruction>,
    /// The latest result.
    pub(super) last: Id,
    /// How a pass can add the declaration for want of which drafting stopped.
    pub(super) missing: Option<Supply>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(cx: &'a Context, ids: &'a [Fresh]) -> Self {
        let (globals, code) = (Vec::new(), Vec::with_capacity(ids.len() + 1));
        Draft {
            cx,
            hazards: Hazards::default(),
            ids,
            taken: 0,
            allows_spare_ids: false,
            globals,
            code,
            last: Id::NONE,
            missing: None,
        }
    }

    pub(super) fn id_count(&self, goal: &Goal) -> usize {
        self.taken - usize::from(matches!(goal, Goal::Replaces(_)))
    }

    /// It is only a placeholder while a pass drafts, so nothing may be looked up by it.
    fn next_id(&mut self) -> Id {
        Fresh(self.last) = self.ids.get(self.taken).copied().unwrap_or_default();
        self.taken += 1;
        self.last
    }

    /// Adds an instruction before the subject, or a variable to its function.
    pub fn add(&mut self, op: Op, ty: Id, operands: impl Operands) -> Id {
        let id = self.next_id();
        self.code.push(Instruction::value(op, ty, id, operands));
        id
    }

    pub fn store(&mut self, pointer: Id, value: Id) {
        self.code.push(Instruction::new(Op::Store, [pointer, value]));
    }

    /// Adds an operation whose second operand has these bits in each lane.
    pub fn add_with(&mut self, op: Op, ty: Id, value: Id, bits: u32) -> Check<Id> {
        let constant = self.constant(ty, bits)?;
        Ok(self.add(op, ty, (value, constant)))
    }

    pub fn glsl(&mut self, op: GlslStd450Op, ty: Id, operands: impl Operands) -> Check<Id> {
        let set = self.cx.glsl_import();
        Ok(self.add(Op::ExtInst, ty, (set.or_refuse("the module does not import GLSL.std.450")?, op as u32, operands)))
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
            self.missing = Some(Box::new(move |fz| need_capability(fz, capability).map(|()| Id::NONE)));
            return Err(Refusal("the module lacks a capability"));
        }
        Ok(())
    }

    pub fn int_type(&mut self, width: u32, is_signed: bool, lanes: u32) -> Check<Id> {
        match int_capability(width) {
            Some(needed) => self.capability(needed)?,
            None => require(width == 32, "no integer has that width")?,
        }
        let scalar = self.declared(self.cx.int_type(width, is_signed), move |fz| fz.need_int_type(width, is_signed))?;
        self.vector_type(scalar, lanes)
    }

    pub fn float_type(&mut self, width: u32, lanes: u32) -> Check<Id> {
        match float_capability(width) {
            Some(needed) => self.capability(needed)?,
            None => require(width == 32, "no float has that width")?,
        }
        let scalar = self.declared(self.cx.float_type(width), move |fz| fz.need_float_type(width))?;
        self.vector_type(scalar, lanes)
    }

    /// For one lane, the scalar itself.
    pub fn vector_type(&mut self, scalar: Id, lanes: u32) -> Check<Id> {
        let found = if lanes == 1 { Some(scalar) } else { self.cx.vector_type(scalar, lanes) };
        self.declared(found, move |fz| fz.need_vector_type(scalar, lanes))
    }

    pub fn lane_count(&self, ty: Id) -> u32 {
        self.cx.lanes(ty).1
    }

    /// A constant of a type with 32-bit lanes.
    pub fn constant(&mut self, ty: Id, bits: u32) -> Check<Id> {
        let (lane, count) = self.cx.lanes(ty);
        let found = self.cx.find_scalar(lane, &[bits], Relevant);
        let scalar = self.declared(found, move |fz| fz.need_scalar(lane, &[bits], Relevant))?;
        if count == 1 {
            return Ok(scalar);
        }
        let lanes = SmallVec::<[Id; 4]>::from_elem(scalar, count as usize);
        self.declared(self.cx.find_composite(ty, &lanes, Relevant), move |fz| fz.need_composite(ty, &lanes, Relevant))
    }

    /// A constant of the type of one lane.
    pub fn lane_constant(&mut self, ty: Id, bits: u32) -> Check<Id> {
        self.constant(self.cx.lanes(ty).0, bits)
    }
}

/// Declarations that the step itself makes.
impl Draft<'_> {
    /// Adds a constant, or with [`Id::NONE`] for `ty` a type.
    pub fn declare(&mut self, op: Op, ty: Id, operands: impl Operands) -> Id {
        let id = self.next_id();
        self.globals.push(Instruction::value(op, ty, id, operands));
        id
    }

    /// The same, unless there is such a constant already. It uses up an id either way, so that the later
    /// ones keep their meaning when the step that declared it is dropped.
    pub fn own_constant(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let cx = self.cx;
        let existing = cx.find_globals(op, ty, operands).find(|&id| !cx.is_irrelevant(id) && !cx.is_decorated(id));
        let is_same = |new: &&Instruction| (new.op, new.ty, &new.operands[..]) == (op, ty, operands);
        let Some(id) = existing.or_else(|| self.globals.iter().find(is_same).map(|new| new.result)) else {
            return self.declare(op, ty, operands);
        };
        self.taken += 1;
        id
    }

    /// A 32-bit scalar or vector whose lanes go through `words` again and again. The zeros of a vector are nulls.
    pub fn own_lanes(&mut self, ty: Id, words: &[u32]) -> Id {
        let (scalar, count) = self.cx.lanes(ty);
        if count == 1 {
            return self.own_constant(Op::Constant, ty, &words[..1]);
        }
        let lane = |&word: &u32| match word {
            0 => self.own_constant(Op::ConstantNull, scalar, &[]).0,
            _ => self.own_constant(Op::Constant, scalar, &[word]).0,
        };
        let lanes: Vec<u32> = words.iter().take(count as usize).map(lane).collect();
        let parts: Vec<u32> = lanes.into_iter().cycle().take(count as usize).collect();
        self.own_constant(Op::ConstantComposite, ty, &parts)
    }

    /// [`Draft::add_with`], with a constant of its own.
    pub fn add_with_own(&mut self, op: Op, ty: Id, value: Id, word: u32) -> Id {
        let constant = self.own_lanes(ty, &[word]);
        self.add(op, ty, [value, constant])
    }
}
