//! Ballots, masks and built-ins, each against another way to the same answer.

use spirv::{BuiltIn, GroupOperation};

use super::any_num;
use super::reductions::SCANS;
use super::seats::{BALLOT, Contribution, built_in, equal, own_seat, present, shared, subgroup};
use crate::prelude::*;

/// Each has the bits of the seats that compare so with the invocation's own.
const MASKS: [(&str, (BuiltIn, Op)); 5] = [
    ("SubgroupEqMask", (BuiltIn::SubgroupEqMask, Op::IEqual)),
    ("SubgroupLtMask", (BuiltIn::SubgroupLtMask, Op::ULessThan)),
    ("SubgroupLeMask", (BuiltIn::SubgroupLeMask, Op::ULessThanEqual)),
    ("SubgroupGtMask", (BuiltIn::SubgroupGtMask, Op::UGreaterThan)),
    ("SubgroupGeMask", (BuiltIn::SubgroupGeMask, Op::UGreaterThanEqual)),
];

pub(super) fn first(g: &mut Generator) -> Option<Val> {
    let (seat, present) = (own_seat(g), present(g));
    let first = subgroup(g, Op::GroupNonUniformBallotFindLSB, Num::UINT, &present);
    let (actual, expected) = match g.pick(&[Op::GroupNonUniformElect, Op::GroupNonUniformBroadcastFirst]) {
        op @ Op::GroupNonUniformElect => (subgroup(g, op, Num::BOOL, ()), equal(g, &seat, &first)),
        op => {
            let num = any_num(g);
            let brought = Contribution::of(g, num);
            let own = brought.at(g, &seat);
            (subgroup(g, op, num, &own), brought.at(g, &first))
        }
    };
    Some(equal(g, &actual, &expected))
}

pub(super) fn count(g: &mut Generator) -> Option<Val> {
    g.allows(Capability::GroupNonUniformArithmetic).then_some(())?;
    let (scan, vote) = (g.pick(&SCANS[..3]).1, own_vote(g));
    let ballot = subgroup(g, Op::GroupNonUniformBallot, BALLOT, &vote);
    let actual = subgroup(g, Op::GroupNonUniformBallotBitCount, Num::UINT, (scan, &ballot));
    let choices = [g.uint(1), g.uint(0)];
    let term = g.opaque(Op::Select, Num::UINT, (&vote, choices));
    let expected = subgroup(g, Op::GroupNonUniformIAdd, Num::UINT, (scan, &term));
    Some(equal(g, &actual, &expected))
}

/// One invocation is sure to vote, since a ballot without a bit has no end.
pub(super) fn end(g: &mut Generator) -> Option<Val> {
    g.allows(Capability::GroupNonUniformArithmetic).then_some(())?;
    let (op, (reduction, identity)) = g.pick(&[
        (Op::GroupNonUniformBallotFindLSB, (Op::GroupNonUniformUMin, u32::MAX)),
        (Op::GroupNonUniformBallotFindMSB, (Op::GroupNonUniformUMax, 0)),
    ]);
    let (vote, is_elected) = (own_vote(g), subgroup(g, Op::GroupNonUniformElect, Num::BOOL, ()));
    let vote = g.opaque(Op::LogicalOr, Num::BOOL, (&vote, &is_elected));
    let ballot = subgroup(g, Op::GroupNonUniformBallot, BALLOT, &vote);
    let (actual, seat, identity) = (subgroup(g, op, Num::UINT, &ballot), own_seat(g), g.uint(identity));
    let voter = g.opaque(Op::Select, Num::UINT, (&vote, &seat, identity));
    let expected = subgroup(g, reduction, Num::UINT, (GroupOperation::Reduce, &voter));
    Some(equal(g, &actual, &expected))
}

fn own_vote(g: &mut Generator) -> Val {
    g.leaf_with(Num::BOOL, |rng| rng.random_range(0..2))
}

pub(super) fn mask_bit(g: &mut Generator) -> Option<Val> {
    let (_, (mask, comparison)) = g.pick(&MASKS);
    let number = g.leaf_with(Num::UINT, |rng| rng.random_range(0..128));
    let (mask, size) = (built_in(g, mask, BALLOT), built_in(g, BuiltIn::SubgroupSize, Num::UINT));
    let (other, seat) = (g.opaque(Op::UMod, Num::UINT, (&number, &size)), own_seat(g));
    let actual = subgroup(g, Op::GroupNonUniformBallotBitExtract, Num::BOOL, (&mask, &other));
    let expected = g.opaque(comparison, Num::BOOL, (&other, &seat));
    Some(equal(g, &actual, &expected))
}

pub(super) fn inverse(g: &mut Generator) -> Option<Val> {
    let (ballot, seat) = (shared(g, BALLOT, |rng| rng.random()), own_seat(g));
    let actual = subgroup(g, Op::GroupNonUniformInverseBallot, Num::BOOL, &ballot);
    let expected = subgroup(g, Op::GroupNonUniformBallotBitExtract, Num::BOOL, (&ballot, &seat));
    Some(equal(g, &actual, &expected))
}

pub(super) fn numbers(g: &mut Generator) -> Option<Val> {
    g.has_workgroup().then_some(())?;
    let (number, count) = (built_in(g, BuiltIn::SubgroupId, Num::UINT), built_in(g, BuiltIn::NumSubgroups, Num::UINT));
    let of_first = subgroup(g, Op::GroupNonUniformBroadcastFirst, Num::UINT, &number);
    let (is_shared, is_below) = (equal(g, &number, &of_first), g.opaque(Op::ULessThan, Num::BOOL, (&number, &count)));
    Some(g.opaque(Op::LogicalAnd, Num::BOOL, (&is_shared, &is_below)))
}
