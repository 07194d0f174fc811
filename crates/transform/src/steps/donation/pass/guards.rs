//! Fits one computation to the recipient, and in a livesafe function makes it defined for all operands.
//! The guards have the forms that [`crate::steps::donation::livesafety`] knows.

use ir::{Operands, Words};
use spirv::GlslStd450Op as Glsl;

use super::body::Body;
use crate::rules::effects::is_shift;
use crate::steps::donation::livesafety::is_total;
use crate::steps::prelude::*;

impl Body<'_, '_, '_> {
    /// The very constant, where another could be a shift, field or lane that compilers reject.
    pub fn exact_operand(&mut self, inst: Inst, index: usize) -> Option<Id> {
        let (op, id) = (self.donor.op(inst), self.donor.ids(inst)[index]);
        let is_delicate = match op {
            // When thrifty a shift is masked instead, for which one constant serves all.
            _ if is_shift(op) => index == 1 && !self.donation.is_thrifty(),
            Op::VectorExtractDynamic | Op::BitFieldSExtract | Op::BitFieldUExtract => index >= 1,
            Op::VectorInsertDynamic | Op::BitFieldInsert => index >= 2,
            _ => false,
        };
        if !is_delicate || self.donor.op_of(id) != Op::Constant {
            return None;
        }
        self.type_of(id).and_then(|ty| self.donation.scalar(id, ty, true))
    }

    /// Takes the copy of `inst` in the recipient's ids. `None` asks for a stand-in.
    pub fn adapted(&mut self, inst: Inst, mut new: Instruction) -> Option<Instruction> {
        let (old, fz) = (self.donor.ids(inst), &*self.donation.fz);
        let entry = new.op.entry()?;
        let is_enabled = entry.first_version().is_some_and(|first| first <= fz.version())
            && (entry.capabilities().is_empty()
                || entry.capabilities().iter().any(|it| fz.capabilities().contains(it)));
        match (new.op, &mut new.operands[..], old) {
            _ if !is_enabled => return None,
            // The two types of a logical copy may now be one, or have other lengths.
            (Op::CopyLogical | Op::Undef, ..) => return None,
            (Op::CompositeConstruct, ..) if fz.op_of(new.ty) == Op::TypeArray => {
                new.operands = new.operands.iter().copied().cycle().take(fz.part_count(new.ty)? as usize).collect();
            }
            (Op::CompositeExtract, [_, path @ ..], &[composite, ..]) => self.fit_path(path, composite, new.ty)?,
            (Op::CompositeInsert, [_, _, path @ ..], &[object, composite, ..]) => {
                self.type_of(object).and_then(|ty| self.fit_path(path, composite, ty))?
            }
            (Op::Select, [condition, ..], &[old_condition, ..]) if fz.version() < Version::V1_4 => {
                *condition = self.condition_by_lane(*condition, old_condition, new.ty)?;
            }
            (op, _, &[base, ..]) if (Op::BitFieldInsert..=Op::BitCount).contains(&op) => {
                // Vulkan has them for 32 bits only.
                self.donor.lane_ty(self.donor.type_of(base)?).width().filter(|&width| width == 32)?;
            }
            (op, _, &[_, count]) if is_shift(op) && self.donor.is_global(count) => return self.guarded(old, new),
            _ => {}
        }
        if self.step.is_livesafe { self.guarded(old, new) } else { Some(new) }
    }

    /// Brings literal indices into the range of the counterpart of `composite`, where they must lead to a `part`.
    fn fit_path(&mut self, path: &mut [u32], composite: Id, part: Id) -> Option<()> {
        let mut ty = self.type_of(composite)?;
        for index in path {
            *index %= self.donation.fz.part_count(ty)?;
            ty = self.donation.fz.part_type(ty, *index)?;
        }
        (ty == part).then_some(())
    }

    /// Before SPIR-V 1.4, `OpSelect` takes only scalars and vectors, with one condition for each lane.
    fn condition_by_lane(&mut self, condition: u32, old_condition: Id, ty: Id) -> Option<u32> {
        let fz = &mut *self.donation.fz;
        let lanes = Some(fz.lanes(ty).1).filter(|_| fz.lane_ty(ty).is_scalar())?;
        if lanes > 1 && self.donor.ty_of(old_condition) == Type::Bool {
            let bools = fz.need_vector_type(fz.bool_type()?, lanes)?;
            return Some(self.compute(Op::CompositeConstruct, bools, &vec![condition; lanes as usize]));
        }
        Some(condition)
    }

    fn guarded(&mut self, old: &[Id], mut new: Instruction) -> Option<Instruction> {
        let (ty, width) = (new.ty, self.donation.fz.lane_ty(new.ty).width().unwrap_or(0));
        let is_within = |body: &Self, word, range: std::ops::Range<u64>| {
            body.donation.fz.all_lanes(Id(word), |bits| range.contains(&bits))
        };
        match (new.op, &mut new.operands[..], old) {
            (Op::UDiv | Op::UMod, [_, divisor], _) if !is_within(self, *divisor, 1..u64::MAX) => {
                *divisor = self.with_constant(Op::BitwiseOr, ty, *divisor, 1)?;
            }
            (op @ (Op::SDiv | Op::SRem | Op::SMod), [dividend, divisor], _) => {
                if op != Op::SDiv {
                    *dividend = self.with_constant(Op::ShiftRightLogical, ty, *dividend, 1)?;
                }
                if !is_within(self, *divisor, 1..1 << (width - 1)) {
                    let halved = self.with_constant(Op::ShiftRightLogical, ty, *divisor, 1)?;
                    *divisor = self.with_constant(Op::BitwiseOr, ty, halved, 1)?;
                }
            }
            (op, [_, count], &[_, old_count]) if is_shift(op) && !is_within(self, *count, 0..width.into()) => {
                let count_type = self.type_of(old_count)?;
                *count = self.with_constant(Op::BitwiseAnd, count_type, *count, width - 1)?;
            }
            (Op::VectorExtractDynamic | Op::VectorInsertDynamic, [.., index], &[vector, .., old_index]) => {
                let (lanes, index_type) = (self.donor.lanes(self.donor.type_of(vector)?).1, self.type_of(old_index)?);
                *index = self.with_constant(Op::BitwiseAnd, index_type, *index, (1 << lanes.ilog2()) - 1)?;
            }
            (Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract, [.., offset, count], _) => {
                let fz = &mut *self.donation.fz;
                let field = fz.reliable_bits(Id(*offset)).zip(fz.reliable_bits(Id(*count)));
                if field.is_none_or(|(offset, count)| offset.saturating_add(count) > 32) {
                    (*offset, *count) = (fz.need_int(1, false)?.0, fz.need_int(31, false)?.0);
                }
            }
            (Op::VectorShuffle, [_, _, lanes @ ..], _) => {
                lanes.iter_mut().filter(|lane| **lane == u32::MAX).for_each(|lane| *lane = 0)
            }
            // No clamp can be trusted with a NaN.
            (Op::ConvertFToS | Op::ConvertFToU, _, &[float]) => {
                self.donor.lane_ty(self.donor.type_of(float)?).width().filter(|&from| from == width)?;
                new.op = Op::Bitcast;
            }
            (Op::FRem | Op::FMod, ..) => new.op = Op::FDiv,
            (Op::ExtInst, operands, _) => new.operands = self.made_total(ty, operands)?,
            _ => {}
        }
        Some(new)
    }

    /// Turns the operands of an extended instruction that is undefined for some values into those of a kindred one
    /// that is not.
    fn made_total(&mut self, ty: Id, words: &[u32]) -> Option<Words> {
        let &[set, number, ref operands @ ..] = words else { return None };
        let mut clamp = |max: Glsl, min: Glsl| {
            let &[x, low, high] = operands else { return None };
            Some((set, min as u32, self.compute(Op::ExtInst, ty, &[set, max as u32, x, low]), high).into_words())
        };
        let total = match Glsl::from_u32(number)? {
            Glsl::FClamp => return clamp(Glsl::FMax, Glsl::FMin),
            Glsl::NClamp => return clamp(Glsl::NMax, Glsl::NMin),
            Glsl::SClamp => return clamp(Glsl::SMax, Glsl::SMin),
            Glsl::UClamp => return clamp(Glsl::UMax, Glsl::UMin),
            Glsl::Sqrt | Glsl::InverseSqrt => {
                let size = self.compute(Op::ExtInst, ty, &[set, Glsl::FAbs as u32, *operands.first()?]);
                return Some((set, Glsl::Sqrt as u32, size).into_words());
            }
            Glsl::Asin | Glsl::Acos | Glsl::Atanh => Glsl::Atan,
            Glsl::Log | Glsl::Log2 | Glsl::Acosh => Glsl::Asinh,
            Glsl::Pow | Glsl::Atan2 => Glsl::Step,
            Glsl::SmoothStep => Glsl::FMix,
            op => Some(op).filter(|&op| is_total(op))?,
        };
        Some((set, total as u32, operands).into_words())
    }

    fn with_constant(&mut self, op: Op, ty: Id, operand: u32, constant: u32) -> Option<u32> {
        let constant = self.donation.integer(ty, constant)?;
        Some(self.compute(op, ty, &[operand, constant.0]))
    }

    /// Emits an instruction, and gives its result as an operand word.
    fn compute(&mut self, op: Op, ty: Id, operands: &[u32]) -> u32 {
        let result = self.fresh();
        self.emit(Instruction::value(op, ty, result, operands));
        result.0
    }
}
