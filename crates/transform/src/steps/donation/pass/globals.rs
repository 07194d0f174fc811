//! The recipient's counterparts of a donor's types and constants. Each is found or declared when code first needs it.

use super::Donation;
use crate::steps::declarations::{AddSpecConstantOp, AddTypeArray, AddTypeStruct};
use crate::steps::donation::instructions::encode;
use crate::steps::prelude::*;

/// Every invocation pays for the whole of each variable.
const MAX_SCALARS: u64 = 256;
const MAX_ARRAY_LENGTH: u32 = 64;
const MAX_MEMBERS: usize = 24;
const MAX_TYPE_DEPTH: u32 = 8;

impl Donation<'_, '_> {
    /// The counterpart of a type of plain data. Pointers, images and the like have none.
    pub fn data_type(&mut self, ty: Id) -> Option<Id> {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let found = self.new_data_type(ty).filter(|&found| !self.fz.is_storage_only(found));
        self.types.insert(ty, found);
        found
    }

    fn new_data_type(&mut self, ty: Id) -> Option<Id> {
        let donor = self.donor;
        match donor.ty(ty) {
            _ if donor.type_summary(ty).depth > MAX_TYPE_DEPTH => None,
            Type::Bool => self.fz.need_bool_type(),
            Type::Int { width, signed } => self.fz.need_int_type(width, signed),
            Type::Float { width, encoded: false } => self.fz.need_float_type(width),
            Type::Vector { component, count } => {
                self.data_type(component).and_then(|component| self.fz.need_vector_type(component, count))
            }
            Type::Matrix { column, count } => {
                self.data_type(column).and_then(|column| self.fz.need_matrix_type(column, count))
            }
            Type::Array { element, .. } | Type::RuntimeArray { element } => {
                self.data_type(element).and_then(|element| self.array_type(element, donor.part_count(ty)))
            }
            Type::Struct { members } if (1..=MAX_MEMBERS).contains(&members.len()) => self.struct_type(members),
            _ => None,
        }
    }

    fn array_type(&mut self, element_type_id: Id, length: Option<u32>) -> Option<Id> {
        let room = MAX_SCALARS / self.fz.type_summary(element_type_id).scalars.max(1);
        let longest = MAX_ARRAY_LENGTH.min(room as u32).max(1);
        let length = length.filter(|&length| length <= longest);
        let takes_any = length.is_none() || self.is_thrifty();
        let found = self.fz.sample_type(|cx, ty| {
            matches!(cx.ty(ty), Type::Array { element, .. } if element == element_type_id)
                && cx.part_count(ty).is_some_and(|count| Some(count) == length || takes_any && count <= longest)
                && !cx.is_decorated(ty)
        });
        found.or_else(|| {
            let length = length.unwrap_or_else(|| self.fz.between(1..=longest.min(16)));
            let size_id = self.fz.need_int(length, false)?;
            self.fz.declare(|fresh_id| AddTypeArray { fresh_id, element_type_id, size_id })
        })
    }

    fn struct_type(&mut self, members: &[Id]) -> Option<Id> {
        // Without its struct, each access to a block becomes one to a variable of the part's type.
        if self.is_thrifty() && members.iter().any(|member| !self.types.contains_key(member)) {
            return None;
        }
        // A member that is left out keeps its place, so that the others keep their numbers.
        let member = |&member: &Id| self.data_type(member).or_else(|| self.fz.need_int_type(32, false));
        let member_type_id: Vec<Id> = members.iter().map(member).collect::<Option<_>>()?;
        let fz = &mut *self.fz;
        if member_type_id.iter().map(|&member| fz.type_summary(member).scalars).sum::<u64>() > 2 * MAX_SCALARS {
            return None;
        }
        let found = fz.find_globals(Op::TypeStruct, Id::NONE, &member_type_id).find(|&ty| !fz.is_decorated(ty));
        found.or_else(|| fz.declare(|fresh_id| AddTypeStruct { fresh_id, member_type_id }))
    }

    /// A relevant zero of one of the recipient's types, which takes at most one declaration.
    pub fn zero(&mut self, ty: Id) -> Option<Id> {
        if self.fz.ty(ty).is_scalar() {
            self.fz.need_zero(ty, Relevant)
        } else {
            self.fz.find_zero(ty, Relevant).or_else(|| self.fz.need_null(ty))
        }
    }

    /// A relevant constant with this value in each lane of one of the recipient's integer types.
    pub fn integer(&mut self, ty: Id, value: u32) -> Option<Id> {
        let (scalar, lanes) = self.fz.lanes(ty);
        let words = self.fz.ty(scalar).width()?.div_ceil(32) as usize;
        let lane = self.fz.need_scalar(scalar, [value, 0].get(..words)?, Relevant)?;
        if lanes == 1 { Some(lane) } else { self.fz.need_composite(ty, &vec![lane; lanes as usize], Relevant) }
    }

    /// A constant of type `ty` for one of the donor's scalar constants, with specialisation frozen at the default.
    /// Unless `is_exact`, another that the recipient has may serve.
    pub fn scalar(&mut self, constant: Id, ty: Id, is_exact: bool) -> Option<Id> {
        let def = self.donor.def(constant)?;
        match self.donor.op(def) {
            Op::ConstantTrue | Op::SpecConstantTrue => self.fz.need_bool(true, Relevant),
            Op::Constant | Op::SpecConstant => {
                let words = self.donor.operands(def);
                let found = self.fz.find_scalar(ty, words, Relevant).or_else(|| {
                    let may_differ = !is_exact && (self.is_thrifty() || self.fz.coin());
                    may_differ.then(|| self.some_non_zero(ty))?
                });
                let found = found.or_else(|| self.fz.need_scalar(ty, words, Relevant))?;
                Some(if is_exact { found } else { self.new_expression(found, ty).unwrap_or(found) })
            }
            Op::SpecConstantOp => self.expression(def, ty).or_else(|| self.some_non_zero(ty)).or_else(|| self.zero(ty)),
            Op::Undef if !self.is_livesafe => self.fz.need_undef(ty),
            _ => self.zero(ty),
        }
    }

    fn some_non_zero(&mut self, ty: Id) -> Option<Id> {
        self.fz
            .sample_constant(|cx, id| cx.type_of(id) == Some(ty) && cx.reliable_bits(id).is_some_and(|bits| bits != 0))
    }

    /// An `OpSpecConstantOp` on plain scalars. Its value may be undefined, so only dead code has one.
    fn expression(&mut self, def: Inst, type_id: Id) -> Option<Id> {
        let donor = self.donor;
        let is_plain = |id| donor.op_of(id) != Op::SpecConstantOp && donor.ty_of(id).is_scalar();
        if self.is_livesafe || !donor.id_operands(def).all(|(_, id)| is_plain(id)) {
            return None;
        }
        let mut new = donor.instruction(def);
        for (index, id) in donor.id_operands(def) {
            let ty = self.data_type(donor.type_of(id)?)?;
            new.operands[index] = self.scalar(id, ty, true)?.0;
        }
        self.need_expression(type_id, &new.operands)
    }

    /// Few donors have an `OpSpecConstantOp`, so now and then dead code gets one in place of an integer.
    fn new_expression(&mut self, constant: Id, ty: Id) -> Option<Id> {
        let is_integer = matches!(self.fz.ty(ty), Type::Int { width: 32, .. });
        if self.is_livesafe || self.is_thrifty() || !is_integer || !self.fz.roll(Chance(10)) {
            return None;
        }
        let op = self.fz.pick(&[Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseOr, Op::BitwiseXor, Op::BitwiseAnd])?;
        let other = self.some_non_zero(ty)?;
        self.need_expression(ty, &[op.0.into(), constant.0, other.0])
    }

    /// `words` are an opcode and its operands.
    fn need_expression(&mut self, type_id: Id, words: &[u32]) -> Option<Id> {
        let found = self.fz.find_globals(Op::SpecConstantOp, type_id, words).next();
        found.or_else(|| {
            let encoded = encode(&Instruction::new(Op::SpecConstantOp, words), Default::default());
            let (opcode, operand) = (Opcode(*words.first()?), encoded.input_operand.into_iter().skip(1).collect());
            self.fz.declare(|fresh_id| AddSpecConstantOp { fresh_id, type_id, opcode, operand })
        })
    }
}
