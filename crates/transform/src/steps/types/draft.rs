//! A recipe is a kind of step that adds a few instructions in a row: either a detour that gives an
//! operand back unchanged, or another way to compute one instruction's result.
//!
//! The check drafts the instructions with the message's fresh ids. A pass drafts them first without
//! ids, to learn how many there are and which declarations are missing.

use ir::Operands;
use ir::grammar::ExtSet;
use smallvec::SmallVec;
use spirv::GlslStd450Op;

use crate::rules::effects::is_pure;
use crate::steps::module::need_capability;
use crate::steps::prelude::*;

/// No recipe asks for more declarations than this.
const MAX_DECLARATIONS: usize = 24;

pub(crate) trait Recipe: Transformation {
    fn draft(&self, draft: &mut Draft) -> Check<Goal>;
    fn fresh_ids(&mut self) -> &mut Vec<Fresh>;
}

/// Makes a kind of step from a message with a field `fresh_ids`, and the function that drafts it.
macro_rules! recipe {
    ($message:ident, $draft:ident, $number:literal, $name:literal, $summary:literal) => {
        impl Recipe for $message {
            fn draft(&self, draft: &mut Draft) -> Check<Goal> {
                $draft(self, draft)
            }

            fn fresh_ids(&mut self) -> &mut Vec<Fresh> {
                &mut self.fresh_ids
            }
        }

        impl Transformation for $message {
            const KIND: Kind = Kind::new::<Self>($number, $name, $summary);

            type Plan = Edit;

            fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Edit> {
                Edit::new(self, &self.fresh_ids, cx)
            }

            fn apply(&self, edit: Edit, cx: &mut Context) {
                edit.apply(cx);
            }
        }
    };
}
pub(crate) use recipe;

/// An operand that may take a computed value, and where that value can be computed.
#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub at: Use,
    pub value: Id,
    pub ty: Id,
    site: Inst,
}

/// What becomes of the last instruction of a draft.
pub(crate) enum Goal {
    /// Its result goes into the operand.
    Feeds(Operand),
    /// It takes the place and the id of this instruction.
    Replaces(Inst),
}

type Supply = Box<dyn FnOnce(&mut Fuzzer) -> Option<Id>>;

pub(crate) struct Draft<'a> {
    pub cx: &'a Context,
    ids: &'a [Fresh],
    added: Vec<Instruction>,
    /// How a pass can add the declaration for want of which drafting stopped.
    missing: Option<Supply>,
}

impl<'a> Draft<'a> {
    fn new(cx: &'a Context, ids: &'a [Fresh]) -> Self {
        Draft { cx, ids, added: Vec::with_capacity(ids.len() + 1), missing: None }
    }

    fn id_count(&self, goal: &Goal) -> usize {
        self.added.len() - usize::from(matches!(goal, Goal::Replaces(_)))
    }

    pub fn operand(&self, descriptor: IdUseDescriptor) -> Check<Operand> {
        let (cx, value) = (self.cx, descriptor.id_of_interest);
        let at = cx.locate_use(descriptor)?;
        let op = cx.op(at.inst);
        require(takes_values(op) && (op != Op::ExtInst || cx.glsl_op(at.inst).is_some()), "the operand is special")?;
        require(cx.can_have_synonym(value) && cx.op_of(value) != Op::Undef, "the value cannot have a synonym")?;
        let site = cx.site_for(at)?;
        require(cx.inst_may_run(site), "the operand is never evaluated")?;
        let (ty, mut hazards) = (cx.operand_type(value, site)?, Hazards::default());
        require(cx.lane_ty(ty).is_scalar() && cx.lanes(ty).1 <= 4, "the value is not a scalar or a short vector")?;
        cx.require_full_support(ty)?;
        cx.require_replaceable(at)?;
        cx.check_operand_takes(at, None, &mut hazards)?;
        require(hazards.is_empty(), "the operand must be a constant")?;
        Ok(Operand { at, value, ty, site })
    }

    /// An operand that is a 32-bit integer, or a vector of them.
    pub fn int_operand(&self, descriptor: IdUseDescriptor) -> Check<Operand> {
        let operand = self.operand(descriptor)?;
        self.require_words(operand.ty).map(|()| operand)
    }

    /// An instruction whose result may be computed in another way.
    pub fn rewritable(&self, result: Id) -> Check<Inst> {
        let cx = self.cx;
        let inst =
            cx.def(result).filter(|&inst| cx.inst_may_run(inst)).or_refuse("the id is not computed in live code")?;
        require(!cx.is_decorated(result), "the result is decorated")?;
        // Undefined values are kept out of an equation by looking for these opcodes.
        let is_equation = matches!(cx.op(inst), Op::IAdd | Op::ISub) && cx.facts.is_registered(result);
        require(!is_equation, "the instruction may be part of an equation")?;
        let is_steady = |id| !cx.is_irrelevant(id) && cx.op_of(id) != Op::Undef;
        require(cx.id_operands(inst).all(|(_, id)| is_steady(id)), "an operand is irrelevant or undefined")?;
        Ok(inst)
    }

    pub fn require_words(&self, ty: Id) -> Check {
        require(is_words(self.cx, ty), "the type is not made of 32-bit integers")
    }

    /// For a value that is used more than once, or converted: each use of an undefined one may see other bits.
    pub fn require_defined(&self, value: Id) -> Check {
        require(self.cx.is_surely_defined(value), "the value may be undefined")
    }

    /// The result is only a placeholder while a pass drafts, so nothing may be looked up by it.
    pub fn add(&mut self, op: Op, ty: Id, operands: impl Operands) -> Id {
        let Fresh(id) = self.ids.get(self.added.len()).copied().unwrap_or_default();
        self.added.push(Instruction::value(op, ty, id, operands));
        id
    }

    /// Adds an operation whose second operand has these bits in each lane.
    pub fn add_with(&mut self, op: Op, ty: Id, value: Id, bits: u32) -> Check<Id> {
        let constant = self.constant(ty, bits)?;
        Ok(self.add(op, ty, (value, constant)))
    }

    pub fn glsl(&mut self, op: GlslStd450Op, ty: Id, operands: impl Operands) -> Check<Id> {
        let mut imports = self.cx.section(ir::Section::Imports).filter_map(|import| self.cx.result(import));
        let set = imports.find(|&import| self.cx.ext_set(import) == ExtSet::GlslStd450);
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
        match width {
            8 => self.capability(Capability::Int8)?,
            16 => self.capability(Capability::Int16)?,
            64 => self.capability(Capability::Int64)?,
            _ => require(width == 32, "no integer has that width")?,
        }
        let scalar = self.declared(self.cx.int_type(width, is_signed), move |fz| fz.need_int_type(width, is_signed))?;
        self.vector_type(scalar, lanes)
    }

    pub fn float_type(&mut self, width: u32, lanes: u32) -> Check<Id> {
        match width {
            16 => self.capability(Capability::Float16)?,
            64 => self.capability(Capability::Float64)?,
            _ => require(width == 32, "no float has that width")?,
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

pub struct Edit {
    goal: Goal,
    added: Vec<Instruction>,
}

impl Edit {
    pub(crate) fn new(step: &impl Recipe, ids: &[Fresh], cx: &Context) -> Check<Edit> {
        cx.fresh_ids().claim_all(ids.iter().copied())?;
        let mut draft = Draft::new(cx, ids);
        let goal = step.draft(&mut draft)?;
        require(draft.id_count(&goal) == ids.len(), "the number of fresh ids is wrong")?;
        Ok(Edit { goal, added: draft.added })
    }

    pub(crate) fn apply(mut self, cx: &mut Context) {
        let last = self.added.pop().expect("a recipe adds an instruction");
        let (Goal::Feeds(Operand { site, .. }) | Goal::Replaces(site)) = self.goal;
        for instruction in self.added {
            cx.module.insert_before(site, instruction);
        }
        match self.goal {
            Goal::Replaces(inst) => cx.module.edit(inst, |old| *old = Instruction { result: old.result, ..last }),
            Goal::Feeds(Operand { at, value, ty, .. }) => {
                let (result, is_same_type) = (last.result, last.ty == ty);
                cx.module.insert_before(site, last);
                cx.module.set_use(at, result);
                if is_same_type {
                    cx.record_synonym(value, result);
                }
            }
        }
    }
}

fn takes_values(op: Op) -> bool {
    is_pure(op)
        || matches!(
            op,
            Op::Store | Op::Phi | Op::FunctionCall | Op::ReturnValue | Op::BranchConditional | Op::Switch | Op::ExtInst
        )
}

/// A 32-bit integer, or a vector of at most four.
pub(crate) fn is_words(cx: &Context, ty: Id) -> bool {
    matches!(cx.lane_ty(ty), Type::Int { width: 32, .. }) && cx.lanes(ty).1 <= 4
}

pub(crate) fn is_signed(cx: &Context, ty: Id) -> bool {
    matches!(cx.lane_ty(ty), Type::Int { signed: true, .. })
}

/// Adds the declarations that the step lacks, gives it its fresh ids, and applies it.
pub(crate) fn complete(fz: &mut Fuzzer, mut step: impl Recipe) -> Option<()> {
    for _ in 0..MAX_DECLARATIONS {
        let mut draft = Draft::new(fz, &[]);
        let Ok(goal) = step.draft(&mut draft) else {
            draft.missing?(fz)?;
            continue;
        };
        let count = draft.id_count(&goal);
        *step.fresh_ids() = fz.fresh_id_list(count);
        return fz.apply(step);
    }
    None
}

/// Makes a step for a random operand of some instructions. `suits` is given the operand and its type.
pub(crate) fn detour_operands<R: Recipe>(
    fz: &mut Fuzzer,
    chance: Chance,
    suits: impl Fn(&Context, Use, Id) -> bool,
    make: impl Fn(&mut Fuzzer, IdUseDescriptor) -> Option<R>,
) {
    fz.for_each_instruction(chance, takes_values, |fz, inst| {
        let suiting =
            |(index, id)| Some(Use { inst, index }).filter(|&at| fz.type_of(id).is_some_and(|ty| suits(fz, at, ty)));
        let uses: SmallVec<[Use; 4]> = fz.id_operands(inst).filter_map(suiting).collect();
        let at = fz.pick(&uses)?;
        let descriptor = fz.describe_use(at);
        let step = make(fz, descriptor)?;
        complete(fz, step)
    });
}

/// The same, for operands that are 32-bit integers or vectors of them.
pub(crate) fn detour_int_operands<R: Recipe>(
    fz: &mut Fuzzer,
    chance: Chance,
    make: impl Fn(&mut Fuzzer, IdUseDescriptor) -> Option<R>,
) {
    detour_operands(fz, chance, |cx, _, ty| is_words(cx, ty), make);
}

/// Those of the widths of integer that the module has or may be given.
pub(crate) fn int_widths(fz: &Fuzzer) -> SmallVec<[u32; 3]> {
    let widths = [(8, Capability::Int8), (16, Capability::Int16), (64, Capability::Int64)];
    widths.into_iter().filter(|&(_, capability)| fz.may_use(capability)).map(|(width, _)| width).collect()
}

/// The passes that build on a detour.
pub(crate) const AFTER_DETOURS: &[&str] = &["apply-synonyms", "flip-signedness", "obfuscate-constants"];
