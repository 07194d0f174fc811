//! Operations that give their operand back in any subgroup, and so can stand inside expressions.

use spirv::{ExecutionModel, GroupOperation};

use super::may_meet;
use super::reductions::{REDUCTIONS, SCANS};
use super::seats::{BALLOT, capability, own_seat, shared, subgroup};
use crate::operands::interesting;
use crate::prelude::*;

/// A helper invocation need not take part, and may then get anything, which a derivative would hand on.
fn fits(g: &Generator) -> Option<()> {
    (may_meet(g) && g.stage.model != ExecutionModel::Fragment).then_some(())
}

/// Each invocation reads its own seat, or is a cluster by itself.
pub(super) fn own_value(g: &mut Generator, num: Num) -> Option<Val> {
    const READS: [Op; 5] = [
        Op::GroupNonUniformShuffle,
        Op::GroupNonUniformShuffleXor,
        Op::GroupNonUniformShuffleUp,
        Op::GroupNonUniformShuffleDown,
        Op::GroupNonUniformRotateKHR,
    ];
    fits(g)?;
    let needs = [Capability::GroupNonUniformArithmetic, Capability::GroupNonUniformClustered];
    if num.class != Class::Float && g.sometimes("clusters of one", 25) && g.require(&needs).is_some() {
        let op = g.first_that(&REDUCTIONS, |_, &(op, step)| step.takes(num.class).then_some(op))?;
        let (own, one) = (g.expr(num), g.uint(1));
        return Some(own.renamed(subgroup(g, op, num, (GroupOperation::ClusteredReduce, &own, one)).value));
    }
    let op = g.first_that(&READS, |g, &op| g.allows(capability(op)).then_some(op))?;
    let own = g.expr(num);
    let selector = if op == Op::GroupNonUniformShuffle { own_seat(g) } else { shared(g, Num::UINT, |_| 0) };
    Some(own.renamed(subgroup(g, op, num, (&own, &selector)).value))
}

/// All invocations bring the same value.
pub(super) fn shared_value(g: &mut Generator, num: Num) -> Option<Val> {
    fits(g)?;
    let ops: &[Op] = match num {
        Num::BOOL => &[Op::GroupNonUniformBroadcastFirst, Op::GroupNonUniformAll, Op::GroupNonUniformAny],
        _ => &[Op::GroupNonUniformBroadcastFirst],
    };
    let (op, scan) = if g.allows(Capability::GroupNonUniformArithmetic) && g.chance(65) {
        let op =
            g.first_that(&REDUCTIONS, |_, &(op, step)| (step.takes(num.class) && step.is_idempotent()).then_some(op));
        (op?, Some(g.pick(&SCANS[..2]).1))
    } else {
        (g.first_that(ops, |g, &op| g.allows(capability(op)).then_some(op))?, None)
    };
    let val = shared(g, num, |rng| interesting(rng, num));
    Some(val.renamed(subgroup(g, op, num, (scan, &val)).value))
}

/// Each invocation finds its own vote in the ballot.
pub(super) fn own_vote(g: &mut Generator, num: Num) -> Option<Val> {
    fits(g).filter(|()| num == Num::BOOL && g.allows(Capability::GroupNonUniformBallot))?;
    let (op, vote) = (g.pick(&[Op::GroupNonUniformInverseBallot, Op::GroupNonUniformBallotBitExtract]), g.expr(num));
    let ballot = subgroup(g, Op::GroupNonUniformBallot, BALLOT, &vote);
    let seat = (op == Op::GroupNonUniformBallotBitExtract).then(|| own_seat(g));
    Some(vote.renamed(subgroup(g, op, num, (&ballot, seat.as_ref())).value))
}
