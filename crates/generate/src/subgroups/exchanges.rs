//! Broadcasts, shuffles and rotations, which read the operand of another seat.

use spirv::BuiltIn;

use super::reductions::cluster_size;
use super::seats::{Contribution, built_in, capability, equal, own_seat, present, shared, subgroup};
use super::{any_num, has_quads};
use crate::operands::Source;
use crate::prelude::*;

const IN_QUADS: [Op; 2] = [Op::GroupNonUniformQuadBroadcast, Op::GroupNonUniformQuadSwap];

const EXCHANGES: [Op; 8] = [
    Op::GroupNonUniformBroadcast,
    Op::GroupNonUniformShuffle,
    Op::GroupNonUniformShuffleXor,
    Op::GroupNonUniformShuffleUp,
    Op::GroupNonUniformShuffleDown,
    Op::GroupNonUniformRotateKHR,
    IN_QUADS[0],
    IN_QUADS[1],
];

/// The operand that says which seat is read, and that is as constant or uniform as the operation needs.
fn selector(g: &mut Generator, op: Op) -> Val {
    let bound = match op {
        Op::GroupNonUniformQuadSwap => 3,
        Op::GroupNonUniformQuadBroadcast => 4,
        _ => g.stage.invocations.max(2),
    };
    let draw = |rng: &mut Rng| rng.random_range(0..bound).into();
    let is_broadcast = matches!(op, Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast);
    match op {
        Op::GroupNonUniformShuffle | Op::GroupNonUniformShuffleXor => g.leaf_with(Num::UINT, draw),
        _ if op == Op::GroupNonUniformQuadSwap || (is_broadcast && g.version() < Version::V1_5) => {
            let bits = draw(&mut g.rng);
            g.splat(Num::UINT, bits)
        }
        _ => shared(g, Num::UINT, draw),
    }
}

/// What a seat that is empty gives is undefined, so the comparison counts only for the others.
pub(super) fn guarded(g: &mut Generator) -> Option<Val> {
    let fits = |g: &mut Generator, &op: &Op| {
        (g.allows(capability(op)) && (!IN_QUADS.contains(&op) || has_quads(g))).then_some(op)
    };
    let (op, num) = (g.first_that(&EXCHANGES, fits)?, any_num(g));
    let (brought, selector) = (Contribution::of(g, num), selector(g, op));
    let is_clustered = op == Op::GroupNonUniformRotateKHR && g.sometimes("clustered rotations", 40);
    let cluster = is_clustered.then(|| cluster_size(g)).map(|size| g.splat(Num::UINT, size.into()));
    let (seat, size) = (own_seat(g), built_in(g, BuiltIn::SubgroupSize, Num::UINT));
    let own = brought.at(g, &seat);
    let actual = subgroup(g, op, num, (&own, &selector, cluster.as_ref()));

    let source = source(g, op, &seat, &selector, cluster.as_ref().unwrap_or(&size));
    let expected = brought.at(g, &source);
    let is_inside = g.opaque(Op::ULessThan, Num::BOOL, (&source, &size));
    let (clamped, present) = (g.opaque(Op::Select, Num::UINT, (&is_inside, &source, &seat)), present(g));
    let is_taken = subgroup(g, Op::GroupNonUniformBallotBitExtract, Num::BOOL, (&present, &clamped));
    let is_defined = g.opaque(Op::LogicalAnd, Num::BOOL, (&is_inside, &is_taken));
    let (is_right, yes) = (equal(g, &actual, &expected), g.splat(Num::BOOL, 1));
    Some(g.opaque(Op::Select, Num::BOOL, (&is_defined, &is_right, &yes)))
}

/// The seat that is read. A rotation goes round `size` seats.
fn source(g: &mut Generator, op: Op, seat: &Val, selector: &Val, size: &Val) -> Val {
    let int = |g: &mut Generator, op, a: &Val, b: &Val| g.opaque(op, Num::UINT, (a, b));
    match op {
        Op::GroupNonUniformShuffleXor => int(g, Op::BitwiseXor, seat, selector),
        Op::GroupNonUniformShuffleUp => int(g, Op::ISub, seat, selector),
        Op::GroupNonUniformShuffleDown => int(g, Op::IAdd, seat, selector),
        Op::GroupNonUniformQuadSwap => {
            let flipped = g.splat(Num::UINT, 1 + selector.lanes[0].constant().unwrap_or(0));
            int(g, Op::BitwiseXor, seat, &flipped)
        }
        Op::GroupNonUniformQuadBroadcast => {
            let high_bits = g.splat(Num::UINT, !3);
            let first = int(g, Op::BitwiseAnd, seat, &high_bits);
            int(g, Op::IAdd, &first, selector)
        }
        Op::GroupNonUniformRotateKHR => {
            let (within, moved) = (int(g, Op::UMod, seat, size), int(g, Op::IAdd, seat, selector));
            let (first, wrapped) = (int(g, Op::ISub, seat, &within), int(g, Op::UMod, &moved, size));
            int(g, Op::IAdd, &first, &wrapped)
        }
        _ => selector.clone(),
    }
}

/// A quad of fragments is the same on every driver, so the value itself is known.
pub(super) fn in_fragment_quad(g: &mut Generator) -> Option<()> {
    (g.has_derivatives() && has_quads(g)).then_some(())?;
    let (op, num) = (g.pick(&IN_QUADS), any_num(g));
    let own = if g.chance(50) { g.expr(num) } else { g.new_leaf_from(Source::Varying, num) };
    let selector = selector(g, op);
    let other = subgroup(g, op, num, (&own, &selector));
    g.output(&other);
    Some(())
}
