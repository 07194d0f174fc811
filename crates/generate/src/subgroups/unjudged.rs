//! Operations that the interpreter lacks, or whose results depend on the driver's subgroups.

use super::reductions::{REDUCTIONS, SCANS};
use super::seats::{BALLOT, subgroup};
use super::{RECONVERGENCE, any_num, has_quads, may_meet};
use crate::prelude::*;

/// They have no operand for a scope.
const UNSCOPED: [(Op, Capability); 8] = [
    (Op::SubgroupBallotKHR, Capability::SubgroupBallotKHR),
    (Op::SubgroupFirstInvocationKHR, Capability::SubgroupBallotKHR),
    (Op::SubgroupReadInvocationKHR, Capability::SubgroupBallotKHR),
    (Op::SubgroupAllKHR, Capability::SubgroupVoteKHR),
    (Op::SubgroupAnyKHR, Capability::SubgroupVoteKHR),
    (Op::SubgroupAllEqualKHR, Capability::SubgroupVoteKHR),
    (Op::GroupNonUniformQuadAllKHR, Capability::QuadControlKHR),
    (Op::GroupNonUniformQuadAnyKHR, Capability::QuadControlKHR),
];

pub(super) fn output(g: &mut Generator) -> Option<()> {
    (!g.is_judged && may_meet(g)).then_some(())?;
    let val =
        if g.chance(35) { reduction(g) } else { g.first_that(&UNSCOPED, |g, &(op, needs)| unscoped(g, op, needs)) }?;
    g.scope(|g| g.output(&val));
    Some(())
}

fn reduction(g: &mut Generator) -> Option<Val> {
    g.allows(Capability::GroupNonUniformArithmetic).then_some(())?;
    let num = any_num(g);
    let op = g.first_that(&REDUCTIONS, |_, &(op, step)| step.takes(num.class).then_some(op))?;
    let (scan, own) = (g.pick(&SCANS[..3]).1, g.expr(num));
    Some(subgroup(g, op, num, (scan, &own)))
}

fn unscoped(g: &mut Generator, op: Op, needs: Capability) -> Option<Val> {
    if needs == Capability::QuadControlKHR {
        // Its extension requires that other one.
        (has_quads(g) && g.allows(needs)).then(|| g.require_extension(RECONVERGENCE))??;
        g.capability(Capability::GroupNonUniformQuad);
    }
    g.require(&[needs])?;
    let moves = matches!(op, Op::SubgroupFirstInvocationKHR | Op::SubgroupReadInvocationKHR);
    let num = if moves { g.any(&[Num::UINT, Num::INT, Num::FLOAT]) } else { Num::BOOL };
    let (own, seat) = (g.expr(num), (op == Op::SubgroupReadInvocationKHR).then(|| g.uint(0)));
    Some(g.opaque(op, if op == Op::SubgroupBallotKHR { BALLOT } else { num }, (&own, seat)))
}
