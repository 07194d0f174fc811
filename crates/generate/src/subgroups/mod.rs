//! Operations across a subgroup.
//!
//! A driver may split a workgroup into subgroups in many ways, and a word is known only if all ways agree. So an
//! operation either gives its operand back, or is compared with the same result worked out in another way, and only
//! the comparison is output. No value that depends on the split is offered to other code.

mod ballots;
mod exchanges;
mod identities;
mod matrices;
mod reductions;
mod seats;
mod unjudged;

use spirv::{ExecutionMode, ExecutionModel};

use crate::Construct;
use crate::prelude::*;
use seats::subgroup;

const RECONVERGENCE: &str = "SPV_KHR_maximal_reconvergence";

#[derive(Default)]
pub(crate) struct State {
    /// Whether a part relies on the invocations that take a branch being there together.
    reconverges: bool,
}

/// Gives a Boolean that is true on a correct driver, whichever invocations are there.
type Check = (Construct, u32, fn(&mut Generator) -> Option<Val>);

const CHECKS: [Check; 9] = [
    ("subgroup reductions", 20, reductions::arithmetic),
    ("subgroup votes", 3, reductions::vote),
    ("subgroup exchanges", 12, exchanges::guarded),
    ("first invocations of subgroups", 2, ballots::first),
    ("counts of ballots", 2, ballots::count),
    ("ends of ballots", 2, ballots::end),
    ("subgroup masks", 4, ballots::mask_bit),
    ("inverse ballots", 1, ballots::inverse),
    ("numbers of subgroups", 1, ballots::numbers),
];

const FORMS: [Form; 3] = [
    ("subgroup operations on the own value", 4, identities::own_value),
    ("subgroup operations on a shared value", 4, identities::shared_value),
    ("ballots that are read back", 2, identities::own_vote),
];

const STATEMENTS: [Statement; 5] = [
    ("subgroup checks", 12, |g| output_checks(g, check)),
    ("subgroup checks under a condition", 3, |g| output_checks(g, check_in_branch)),
    ("exchanges in quads of fragments", 4, exchanges::in_fragment_quad),
    ("subgroup values beyond the interpreter", 8, unjudged::output),
    ("cooperative matrices", 60, matrices::product),
];

pub(crate) const AREA: Area =
    Area { name: "subgroups", open: matrices::open, forms: &FORMS, statements: &STATEMENTS, close };

fn close(g: &mut Generator) {
    if g.subgroups.reconverges {
        let entry = g.stage.entry;
        g.extension(RECONVERGENCE);
        g.mode(entry, ExecutionMode::MaximallyReconvergesKHR, ());
    }
}

/// Whether an operation here is defined, and known if the shader is judged. In a stage of rays, subgroups may change.
fn may_meet(g: &Generator) -> bool {
    let suits = g.has_workgroup() || (!g.is_judged && !pipeline::is_ray(g.stage.model));
    suits && g.flow.is_uniform && g.allows(Capability::GroupNonUniform)
}

/// Only these stages have quads on every device that has them at all. Such a device has subgroups of 4 or more.
fn has_quads(g: &Generator) -> bool {
    matches!(g.stage.model, ExecutionModel::GLCompute | ExecutionModel::Fragment)
        && g.allows(Capability::GroupNonUniformQuad)
        // Their subgroups are full, and so no wider than the workgroup.
        && !matrices::may_be_used(g)
}

/// Of any type, Booleans included.
fn any_num(g: &mut Generator) -> Num {
    if g.chance(12) { Num::BOOL.with_lanes(g.lane_count()) } else { g.any_num() }
}

fn output_checks(g: &mut Generator, check: fn(&mut Generator) -> Option<Val>) -> Option<()> {
    // A helper invocation may or may not take part, from one operation to the next.
    (may_meet(g) && g.stage.model != ExecutionModel::Fragment).then_some(())?;
    g.allows(Capability::GroupNonUniformBallot).then_some(())?;
    let output = |g: &mut Generator| g.scope(|g| check(g).map(|is_right| g.output(&is_right)));
    output(g)?;
    while !g.is_spent() && g.chance(50) {
        output(g);
    }
    Some(())
}

fn check(g: &mut Generator) -> Option<Val> {
    g.first_that(&CHECKS, |g, check| check.2(g))
}

/// Whole subgroups take the branch, or under maximal reconvergence any invocations.
fn check_in_branch(g: &mut Generator) -> Option<Val> {
    let mut condition = g.leaf_from(crate::operands::Source::Varying, Num::BOOL, |rng| rng.random_range(0..3).min(1));
    let may_reconverge = g.settings.features.has_extension(RECONVERGENCE) && !g.control.may_repeat_targets;
    if may_reconverge && g.sometimes("MaximallyReconvergesKHR", 60) {
        g.subgroups.reconverges = true;
    } else {
        condition = subgroup(g, Op::GroupNonUniformBroadcastFirst, Num::BOOL, &condition);
    }
    let before = g.block();
    let (is_right, last, yes) = g.only_if(condition.value, |g| {
        let yes = g.splat(Num::BOOL, 1);
        (check(g).unwrap_or_else(|| yes.clone()), g.block(), yes)
    });
    Some(g.opaque(Op::Phi, Num::BOOL, (&is_right, last, &yes, before)))
}
