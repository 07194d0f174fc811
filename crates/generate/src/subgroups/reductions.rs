//! Reductions, scans and votes, each against a loop over the seats.

use pipeline::scalar::from_f64;
use spirv::{GlslStd450Op as Glsl, GroupOperation};

use super::seats::{Contribution, capability, equal, own_seat, present, subgroup};
use super::{any_num, has_quads};
use crate::prelude::*;

#[derive(Clone, Copy)]
pub(super) enum Step {
    Core(Op),
    Extended(Glsl),
}

/// Each with the operation that it repeats.
pub(super) const REDUCTIONS: [(Op, Step); 16] = [
    (Op::GroupNonUniformIAdd, Step::Core(Op::IAdd)),
    (Op::GroupNonUniformIMul, Step::Core(Op::IMul)),
    (Op::GroupNonUniformUMin, Step::Extended(Glsl::UMin)),
    (Op::GroupNonUniformUMax, Step::Extended(Glsl::UMax)),
    (Op::GroupNonUniformSMin, Step::Extended(Glsl::SMin)),
    (Op::GroupNonUniformSMax, Step::Extended(Glsl::SMax)),
    (Op::GroupNonUniformBitwiseAnd, Step::Core(Op::BitwiseAnd)),
    (Op::GroupNonUniformBitwiseOr, Step::Core(Op::BitwiseOr)),
    (Op::GroupNonUniformBitwiseXor, Step::Core(Op::BitwiseXor)),
    (Op::GroupNonUniformFAdd, Step::Core(Op::FAdd)),
    (Op::GroupNonUniformFMul, Step::Core(Op::FMul)),
    (Op::GroupNonUniformFMin, Step::Extended(Glsl::FMin)),
    (Op::GroupNonUniformFMax, Step::Extended(Glsl::FMax)),
    (Op::GroupNonUniformLogicalAnd, Step::Core(Op::LogicalAnd)),
    (Op::GroupNonUniformLogicalOr, Step::Core(Op::LogicalOr)),
    (Op::GroupNonUniformLogicalXor, Step::Core(Op::LogicalNotEqual)),
];

pub(super) const SCANS: [(&str, GroupOperation); 4] = [
    ("Reduce", GroupOperation::Reduce),
    ("InclusiveScan", GroupOperation::InclusiveScan),
    ("ExclusiveScan", GroupOperation::ExclusiveScan),
    ("ClusteredReduce", GroupOperation::ClusteredReduce),
];

impl Step {
    pub fn takes(self, class: Class) -> bool {
        match self {
            Step::Core(Op::FAdd | Op::FMul) | Step::Extended(Glsl::FMin | Glsl::FMax) => class == Class::Float,
            Step::Core(Op::LogicalAnd | Op::LogicalOr | Op::LogicalNotEqual) => class == Class::Bool,
            Step::Extended(Glsl::UMin | Glsl::UMax) => class == Class::Unsigned,
            _ => matches!(class, Class::Unsigned | Class::Signed),
        }
    }

    /// Whether it gives back a value that it gets twice.
    pub fn is_idempotent(self) -> bool {
        matches!(self, Step::Extended(_) | Step::Core(Op::BitwiseAnd | Op::BitwiseOr | Op::LogicalAnd | Op::LogicalOr))
    }

    /// `None` if it is an infinity, with which nothing is known.
    fn identity(self, width: Width) -> Option<u64> {
        Some(match self {
            Step::Extended(Glsl::FMin | Glsl::FMax) => return None,
            Step::Core(Op::IMul) => 1,
            Step::Core(Op::FMul) => from_f64(1.0, width),
            Step::Core(Op::BitwiseAnd | Op::LogicalAnd) | Step::Extended(Glsl::UMin) => mask(width),
            Step::Extended(Glsl::SMin) => mask(width) >> 1,
            Step::Extended(Glsl::SMax) => 1 << (width - 1),
            _ => 0,
        })
    }

    fn emit(self, g: &mut Generator, a: &Val, b: &Val) -> Val {
        match self {
            Step::Core(op) => g.opaque(op, a.num, (a, b)),
            Step::Extended(op) => {
                let set = g.import("GLSL.std.450");
                g.opaque(Op::ExtInst, a.num, (set, op as u32, a, b))
            }
        }
    }
}

/// The size of a cluster that no subgroup is too small for.
pub(super) fn cluster_size(g: &mut Generator) -> u32 {
    let size = if has_quads(g) { g.any(&[1, 2, 2, 4, 4]) } else { 1 };
    if size > 1 {
        g.capability(Capability::GroupNonUniformQuad);
    }
    size
}

pub(super) fn arithmetic(g: &mut Generator) -> Option<Val> {
    g.allows(Capability::GroupNonUniformArithmetic).then_some(())?;
    let (op, step) = g.pick(&REDUCTIONS);
    let num = match step {
        _ if step.takes(Class::Bool) => Num::BOOL.with_lanes(g.lane_count()),
        _ if step.takes(Class::Float) => g.float_num(),
        _ if step.takes(Class::Signed) => g.int_num(),
        _ => g.int_num().with_class(Class::Unsigned),
    };
    let identity = step.identity(num.width);
    let scan = g.first_that(&SCANS, |g, &(_, scan)| match scan {
        GroupOperation::ExclusiveScan => identity.map(|_| scan),
        GroupOperation::ClusteredReduce => g.require(&[Capability::GroupNonUniformClustered]).map(|()| scan),
        _ => Some(scan),
    })?;
    let cluster = (scan == GroupOperation::ClusteredReduce).then(|| cluster_size(g)).map(|size| g.uint(size));
    // No order of a sum or product of these rounds, even in 16 bits.
    let exact: &[f64] = match step {
        Step::Core(Op::FMul) if g.stage.invocations > 8 => &[1.0, -1.0],
        _ => &[1.0, -1.0, 2.0, -2.0, 0.5],
    };
    let draw = |rng: &mut Rng| from_f64(one_of(rng, exact), num.width);
    let brought = if num.class == Class::Float { Contribution::with(g, num, draw) } else { Contribution::of(g, num) };
    let seat = own_seat(g);
    let own = brought.at(g, &seat);
    let actual = subgroup(g, op, num, (scan, &own, cluster));
    let start = identity.map_or(own, |identity| g.splat(num, identity));
    let expected = fold(g, step, &brought, &start, |g, other| match (scan, cluster) {
        (GroupOperation::InclusiveScan, _) => Some(g.opaque(Op::ULessThanEqual, Num::BOOL, (other, &seat))),
        (GroupOperation::ExclusiveScan, _) => Some(g.opaque(Op::ULessThan, Num::BOOL, (other, &seat))),
        (_, Some(size)) => {
            let difference = g.opaque(Op::BitwiseXor, Num::UINT, (other, &seat));
            Some(g.opaque(Op::ULessThan, Num::BOOL, (&difference, size)))
        }
        _ => None,
    });
    Some(equal(g, &actual, &expected))
}

pub(super) fn vote(g: &mut Generator) -> Option<Val> {
    let op = g.pick(&[Op::GroupNonUniformAll, Op::GroupNonUniformAny, Op::GroupNonUniformAllEqual]);
    g.allows(capability(op)).then_some(())?;
    let num = if op == Op::GroupNonUniformAllEqual { any_num(g) } else { Num::BOOL };
    let (brought, seat) = (Contribution::of(g, num), own_seat(g));
    let own = brought.at(g, &seat);
    let actual = subgroup(g, op, Num::BOOL, &own);
    let expected = if op == Op::GroupNonUniformAllEqual {
        let first = subgroup(g, Op::GroupNonUniformBroadcastFirst, num, &own);
        let is_like_first = equal(g, &own, &first);
        subgroup(g, Op::GroupNonUniformAll, Num::BOOL, &is_like_first)
    } else {
        let is_all = op == Op::GroupNonUniformAll;
        let (step, start) = (if is_all { Op::LogicalAnd } else { Op::LogicalOr }, g.splat(num, is_all.into()));
        fold(g, Step::Core(step), &brought, &start, |_, _| None)
    };
    Some(equal(g, &actual, &expected))
}

/// Goes from the first seat that is taken to the last. `counts` may give a further condition on each.
fn fold(
    g: &mut Generator,
    step: Step,
    brought: &Contribution,
    start: &Val,
    counts: impl FnOnce(&mut Generator, &Val) -> Option<Val>,
) -> Val {
    let (num, present) = (start.num, present(g));
    let first = subgroup(g, Op::GroupNonUniformBallotFindLSB, Num::UINT, &present);
    let last = subgroup(g, Op::GroupNonUniformBallotFindMSB, Num::UINT, &present);
    let (before, body, merge) = (g.block(), g.label(), g.label());
    g.begin(body);
    let phis = [g.phi(first.value.ty), g.phi(start.value.ty)];
    let (seat, so_far) = (Val::opaque(phis[0].value, Num::UINT), Val::opaque(phis[1].value, num));

    let mut is_counted = subgroup(g, Op::GroupNonUniformBallotBitExtract, Num::BOOL, (&present, &seat));
    if let Some(further) = counts(g, &seat) {
        is_counted = g.opaque(Op::LogicalAnd, Num::BOOL, (&is_counted, &further));
    }
    let (is_counted, operand, one) = (g.spread(&is_counted, num.lanes), brought.at(g, &seat), g.uint(1));
    let combined = step.emit(g, &so_far, &operand);
    let result = g.opaque(Op::Select, num, (&is_counted, &combined, &so_far));
    let next = g.opaque(Op::IAdd, Num::UINT, (&seat, one));
    let goes_on = g.opaque(Op::ULessThan, Num::BOOL, (&seat, &last));

    for (phi, (initial, later)) in phis.into_iter().zip([(&first, &next), (start, &result)]) {
        g.incoming(phi, initial, before);
        g.incoming(phi, later, body);
    }
    g.effect(Op::LoopMerge, (merge, body, 0));
    g.effect(Op::BranchConditional, (&goes_on, body, merge));
    g.begin(merge);
    result
}
