//! The few tracked operations that every area builds on.

use pipeline::scalar::{IntOp, signed};
use spirv::GlslStd450Op;

use crate::prelude::*;
use crate::value::Lanes;

pub(crate) const COMPARISONS: [Op; 10] = [
    Op::ULessThan,
    Op::SLessThan,
    Op::ULessThanEqual,
    Op::SLessThanEqual,
    Op::UGreaterThan,
    Op::SGreaterThan,
    Op::UGreaterThanEqual,
    Op::SGreaterThanEqual,
    Op::IEqual,
    Op::INotEqual,
];

/// Each is the mirror of the one that is four further on.
pub(crate) const ORDERS: &[Op] = COMPARISONS.split_at(8).0;

/// What `OpSelect` gives. A condition of one lane stands for all.
pub(crate) fn selected(condition: &Val, yes: &Val, no: &Val) -> Lanes {
    let lane = |(condition, (yes, no))| Track::chosen(condition, &[no, yes]);
    condition.lanes.iter().cycle().zip(yes.lanes.iter().zip(&no.lanes)).map(lane).collect()
}

impl Generator<'_> {
    /// What a binary operation on integers or Booleans gives, unless it may be undefined. Emits nothing.
    pub fn int_lanes(&self, op: Op, a: &Val, b: &Val) -> Option<Lanes> {
        let ((operation, is_swapped), width) = (IntOp::of(op)?, a.num.width);
        let is_opaque = |val: &Val| val.lanes.contains(&Track::Opaque);
        let is_safe = match operation {
            _ if !is_opaque(a) && !is_opaque(b) => true,
            IntOp::UDiv | IntOp::UMod => self.holds(b, |bits| bits != 0),
            IntOp::SDiv => self.holds(b, |bits| bits != 0 && signed(bits, width) != -1),
            IntOp::SRem | IntOp::SMod => false,
            _ => !operation.shifts() || self.holds(b, |bits| bits < width.into()),
        };
        let operands = is_safe.then_some(if is_swapped { [b, a] } else { [a, b] })?;
        self.evaluate_lanes(operands, |[a, b]| Some(operation.evaluate(a, b, width).ok()? & mask(width)))
    }

    /// Emits it, if it is defined. The result has the type of `a`, or is Boolean.
    pub fn try_int(&mut self, op: Op, a: &Val, b: &Val) -> Option<Val> {
        let (lanes, is_comparison) = (self.int_lanes(op, a, b)?, IntOp::of(op)?.0.is_comparison());
        Some(self.emit(op, if is_comparison { a.num.bools() } else { a.num }, (a, b), lanes))
    }

    /// For one that is known to be defined.
    pub fn int(&mut self, op: Op, a: &Val, b: &Val) -> Val {
        self.try_int(op, a, b).unwrap_or_else(|| panic!("{op:?} is not defined for {a:?} and {b:?}"))
    }

    /// From one type of integers to another with as many lanes. A signed type is reached by extending the sign.
    pub fn convert(&mut self, val: &Val, num: Num) -> Val {
        let (from, is_signed) = (val.num.width, num.class == Class::Signed);
        let op = match is_signed {
            _ if val.num == num => return val.clone(),
            _ if from == num.width => Op::Bitcast,
            true => Op::SConvert,
            false => Op::UConvert,
        };
        let extend =
            |[bits]: [u64; 1]| Some(if is_signed { signed(bits, from) as u64 } else { bits } & mask(num.width));
        let lanes = self.evaluate_lanes([val], extend).expect("it has no domain");
        self.emit(op, num, val, lanes)
    }

    /// The condition has as many lanes as the values. From SPIR-V 1.4, it may have one.
    pub fn select(&mut self, condition: &Val, yes: &Val, no: &Val) -> Val {
        self.emit(Op::Select, yes.num, (condition, yes, no), selected(condition, yes, no))
    }

    /// A scalar is its own lane.
    pub fn extract(&mut self, vector: &Val, lane: u32) -> Val {
        let lanes = Lanes::from(&vector.lanes[lane as usize..][..1]);
        if vector.num.lanes == 1 {
            vector.clone()
        } else {
            self.emit(Op::CompositeExtract, vector.num.scalar(), (vector, lane), lanes)
        }
    }

    /// A vector, from scalars and shorter vectors. A single part is given back.
    pub fn construct(&mut self, parts: &[Val]) -> Val {
        let lanes: Lanes = parts.iter().flat_map(|part| part.lanes.iter().cloned()).collect();
        let (num, operands) = (parts[0].num.with_lanes(lanes.len() as u32), Vec::from_iter(parts));
        if parts.len() == 1 { parts[0].clone() } else { self.emit(Op::CompositeConstruct, num, &operands, lanes) }
    }

    /// A scalar in each of so many lanes.
    pub fn spread(&mut self, scalar: &Val, lanes: u32) -> Val {
        self.construct(&vec![scalar.clone(); lanes as usize])
    }

    pub fn glsl(&mut self, op: GlslStd450Op, num: Num, operands: impl Operands, lanes: Lanes) -> Val {
        let set = self.import("GLSL.std.450");
        self.emit(Op::ExtInst, num, (set, op as u32, operands), lanes)
    }

    /// An exact 32-bit integer below `bound`: a constant, an input, or the remainder of an earlier value.
    pub fn index_below(&mut self, bound: u32) -> Val {
        let is_known = |val: &Val| val.num == Num::UINT && val.lanes[0].exact().is_some();
        if let Some(earlier) = self.chance(25).then(|| self.earlier(is_known)).flatten() {
            // Anything holds in code that never runs, but a constant may become a literal, which must fit even there.
            let fits = |bits| bits < bound.into();
            if self.holds(&earlier, fits) && earlier.lanes[0].constant().is_none_or(fits) {
                return earlier;
            }
            let bound = self.splat(Num::UINT, bound.into());
            return self.int(Op::UMod, &earlier, &bound);
        }
        let num = self.any(&[Num::UINT, Num::INT]);
        self.leaf_with(num, |rng| rng.random_range(0..bound).into())
    }
}
