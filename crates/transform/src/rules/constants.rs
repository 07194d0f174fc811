//! Looking up constants. Replay depends on each look-up giving the first match in module order.

use ir::{Id, Instruction, Op, Type};
use smallvec::SmallVec;

use super::limits::MAX_STRUCT_DEPTH;
use crate::Context;

/// Whether a constant's value matters. Uses of an irrelevant one may later be given any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relevance {
    Relevant,
    Irrelevant,
}

/// Looking for a zero visits every leaf of a struct, so it gives up on monsters.
const MAX_ZERO_SCALARS: u64 = 1 << 24;

/// A constant that lists its constituents. A replicated one lists a single one.
pub(crate) fn is_composite_constant(op: Op) -> bool {
    matches!(op, Op::ConstantComposite | Op::SpecConstantComposite)
        || matches!(op, Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT)
}

impl Context {
    fn first_with(&self, relevance: Relevance, mut found: impl Iterator<Item = Id>) -> Option<Id> {
        found.find(|&id| self.facts.is_declared_irrelevant(id) == (relevance == Relevance::Irrelevant))
    }

    pub(crate) fn find_bool(&self, value: bool, relevance: Relevance) -> Option<Id> {
        let op = if value { Op::ConstantTrue } else { Op::ConstantFalse };
        self.first_with(relevance, self.find_globals(op, self.bool_type()?, ()))
    }

    /// An `OpConstant` with exactly these words.
    pub(crate) fn find_scalar(&self, ty: Id, words: &[u32], relevance: Relevance) -> Option<Id> {
        self.first_with(relevance, self.find_globals(Op::Constant, ty, words))
    }

    /// A relevant 32-bit integer.
    pub(crate) fn find_int(&self, value: u32, is_signed: bool) -> Option<Id> {
        self.find_scalar(self.int_type(32, is_signed)?, &[value], Relevance::Relevant)
    }

    /// The first `OpConstant` with these words, which may be an irrelevant one.
    pub(crate) fn find_by_value(&self, ty: Id, words: &[u32]) -> Option<Id> {
        self.find_globals(Op::Constant, ty, words).next()
    }

    /// An `OpConstantComposite` with exactly these constituents.
    pub(crate) fn find_composite(&self, ty: Id, constituents: &[Id], relevance: Relevance) -> Option<Id> {
        self.first_with(relevance, self.find_globals(Op::ConstantComposite, ty, constituents))
    }

    /// `false`, a zero, or the composite of the zeros that this finds for its parts. An irrelevant
    /// composite may have relevant parts. `OpConstantNull` never serves.
    pub(crate) fn find_zero(&self, ty: Id, relevance: Relevance) -> Option<Id> {
        match self.ty(ty) {
            Type::Bool => self.find_bool(false, relevance),
            Type::Int { width, .. } | Type::Float { width, .. } => {
                self.find_scalar(ty, [0, 0].get(..width.div_ceil(32) as usize)?, relevance)
            }
            _ => {
                let part = |part| match relevance {
                    Relevance::Relevant => self.find_zero(part, relevance),
                    Relevance::Irrelevant => {
                        self.find_zero(part, relevance).or_else(|| self.find_zero(part, Relevance::Relevant))
                    }
                };
                self.find_composite(ty, &self.map_parts(ty, part)?, relevance)
            }
        }
    }

    /// One id for each part of a composite type, asking once for the elements of an array.
    fn map_parts(&self, ty: Id, mut part: impl FnMut(Id) -> Option<Id>) -> Option<SmallVec<[Id; 4]>> {
        let (summary, count) = (self.type_summary(ty), self.part_count(ty)? as usize);
        if summary.scalars > MAX_ZERO_SCALARS || summary.depth > MAX_STRUCT_DEPTH || count > Instruction::MAX_OPERANDS {
            return None;
        }
        match self.ty(ty) {
            Type::Struct { members } => members.iter().map(|&member| part(member)).collect(),
            _ => Some(SmallVec::from_elem(part(self.element_type(ty)?)?, count)),
        }
    }

    /// Whether `id` is any constant instruction, specialisation constants included, of type `ty`.
    pub(crate) fn is_constant_of(&self, id: Id, ty: Id) -> bool {
        self.op_of(id).is_constant() && self.type_of(id) == Some(ty)
    }

    /// The bits of a scalar constant on whose value a step may rely.
    pub(crate) fn reliable_bits(&self, id: Id) -> Option<u64> {
        self.constant_bits(id).filter(|_| !self.facts.is_declared_irrelevant(id))
    }

    /// Whether `id` is a scalar or vector constant on which a step may rely, and each lane passes.
    pub(crate) fn all_lanes(&self, id: Id, test: impl Fn(u64) -> bool) -> bool {
        let passes = |lane: &Id| self.reliable_bits(*lane).is_some_and(&test);
        match self.def_if(id, Op::ConstantComposite) {
            Some(vector) => !self.facts.is_declared_irrelevant(id) && self.ids(vector).iter().all(passes),
            None => passes(&id),
        }
    }
}
