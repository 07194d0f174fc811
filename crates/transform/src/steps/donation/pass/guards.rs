//! Fits one computation to the recipient, and in a livesafe function makes it defined for all operands.
//! The guards have the forms that [`crate::steps::donation::livesafety`] knows.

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
        match new.op {
            _ if !is_enabled => return None,
            // The two types of a logical copy may now be one, or have other lengths.
            Op::CopyLogical | Op::Undef => return None,
            Op::CompositeConstruct if fz.op_of(new.ty) == Op::TypeArray => {
                new.operands = new.operands.iter().copied().cycle().take(fz.part_count(new.ty)? as usize).collect();
            }
            Op::CompositeExtract => self.fit_path(&mut new.operands[1..], old[0], new.ty)?,
            Op::CompositeInsert => {
                self.type_of(old[0]).and_then(|ty| self.fit_path(&mut new.operands[2..], old[1], ty))?
            }
            Op::Select if fz.version() < Version::V1_4 => self.select_by_lane(&mut new, old[0])?,
            op if (Op::BitFieldInsert..=Op::BitCount).contains(&op) => {
                // Vulkan has them for 32 bits only.
                self.donor.lane_ty(self.donor.type_of(old[0])?).width().filter(|&width| width == 32)?;
            }
            op if is_shift(op) && self.donor.is_global(old[1]) => return self.guarded(old, new),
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
    fn select_by_lane(&mut self, new: &mut Instruction, condition: Id) -> Option<()> {
        let fz = &mut *self.donation.fz;
        let lanes = Some(fz.lanes(new.ty).1).filter(|_| fz.lane_ty(new.ty).is_scalar())?;
        if lanes > 1 && self.donor.ty_of(condition) == Type::Bool {
            let ty = fz.need_vector_type(fz.bool_type()?, lanes)?;
            new.operands[0] = self.compute(Op::CompositeConstruct, ty, &vec![new.operands[0]; lanes as usize]);
        }
        Some(())
    }

    fn guarded(&mut self, old: &[Id], mut new: Instruction) -> Option<Instruction> {
        let width = self.donation.fz.lane_ty(new.ty).width().unwrap_or(0);
        let (ty, last) = (new.ty, new.operands.len().checked_sub(1)?);
        let is_within = |body: &Self, word, range: std::ops::Range<u64>| {
            body.donation.fz.all_lanes(Id(word), |bits| range.contains(&bits))
        };
        match new.op {
            Op::UDiv | Op::UMod if !is_within(self, new.operands[1], 1..u64::MAX) => {
                new.operands[1] = self.with_constant(Op::BitwiseOr, ty, new.operands[1], 1)?;
            }
            Op::SDiv | Op::SRem | Op::SMod => {
                if new.op != Op::SDiv {
                    new.operands[0] = self.with_constant(Op::ShiftRightLogical, ty, new.operands[0], 1)?;
                }
                if !is_within(self, new.operands[1], 1..1 << (width - 1)) {
                    let halved = self.with_constant(Op::ShiftRightLogical, ty, new.operands[1], 1)?;
                    new.operands[1] = self.with_constant(Op::BitwiseOr, ty, halved, 1)?;
                }
            }
            op if is_shift(op) && !is_within(self, new.operands[1], 0..width.into()) => {
                let count_type = self.type_of(old[1])?;
                new.operands[1] = self.with_constant(Op::BitwiseAnd, count_type, new.operands[1], width - 1)?;
            }
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => {
                let (lanes, index_type) = (self.donor.lanes(self.donor.type_of(old[0])?).1, self.type_of(old[last])?);
                let mask = (1 << lanes.ilog2()) - 1;
                new.operands[last] = self.with_constant(Op::BitwiseAnd, index_type, new.operands[last], mask)?;
            }
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                let fz = &mut *self.donation.fz;
                let [offset, count] = [last - 1, last].map(|at| fz.reliable_bits(Id(new.operands[at])));
                if offset.zip(count).is_none_or(|(offset, count)| offset.saturating_add(count) > 32) {
                    (new.operands[last - 1], new.operands[last]) =
                        (fz.need_int(1, false)?.0, fz.need_int(31, false)?.0);
                }
            }
            Op::VectorShuffle => {
                new.operands[2..].iter_mut().filter(|lane| **lane == u32::MAX).for_each(|lane| *lane = 0)
            }
            // No clamp can be trusted with a NaN.
            Op::ConvertFToS | Op::ConvertFToU => {
                self.donor.lane_ty(self.donor.type_of(old[0])?).width().filter(|&from| from == width)?;
                new.op = Op::Bitcast;
            }
            Op::FRem | Op::FMod => new.op = Op::FDiv,
            Op::ExtInst => self.make_total(&mut new)?,
            _ => {}
        }
        Some(new)
    }

    /// Turns an extended instruction that is undefined for some operands into a kindred one that is not.
    fn make_total(&mut self, new: &mut Instruction) -> Option<()> {
        let (set, ty) = (new.operands[0], new.ty);
        let op = Glsl::from_u32(new.operands[1])?;
        let mut clamp = |max: Glsl, min: Glsl| {
            let raised = self.compute(Op::ExtInst, ty, &[set, max as u32, new.operands[2], new.operands[3]]);
            new.operands.remove(2);
            new.operands[2] = raised;
            min
        };
        let total = match op {
            Glsl::FClamp => clamp(Glsl::FMax, Glsl::FMin),
            Glsl::NClamp => clamp(Glsl::NMax, Glsl::NMin),
            Glsl::SClamp => clamp(Glsl::SMax, Glsl::SMin),
            Glsl::UClamp => clamp(Glsl::UMax, Glsl::UMin),
            Glsl::Sqrt | Glsl::InverseSqrt => {
                new.operands[2] = self.compute(Op::ExtInst, ty, &[set, Glsl::FAbs as u32, new.operands[2]]);
                Glsl::Sqrt
            }
            Glsl::Asin | Glsl::Acos | Glsl::Atanh => Glsl::Atan,
            Glsl::Log | Glsl::Log2 | Glsl::Acosh => Glsl::Asinh,
            Glsl::Pow | Glsl::Atan2 => Glsl::Step,
            Glsl::SmoothStep => Glsl::FMix,
            op => Some(op).filter(|&op| is_total(op))?,
        };
        new.operands[1] = total as u32;
        Some(())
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
