//! Where an invocation sits in its subgroup, and values that any other can work out from that.

use spirv::{BuiltIn, Scope};

use crate::operands::{Source, interesting};
use crate::prelude::*;

pub(super) const BALLOT: Num = Num { lanes: 4, ..Num::UINT };

pub(super) fn capability(op: Op) -> Capability {
    use Capability::*;
    match op {
        Op::GroupNonUniformElect => GroupNonUniform,
        Op::GroupNonUniformAll | Op::GroupNonUniformAny | Op::GroupNonUniformAllEqual => GroupNonUniformVote,
        Op::GroupNonUniformShuffle | Op::GroupNonUniformShuffleXor => GroupNonUniformShuffle,
        Op::GroupNonUniformShuffleUp | Op::GroupNonUniformShuffleDown => GroupNonUniformShuffleRelative,
        Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap => GroupNonUniformQuad,
        Op::GroupNonUniformRotateKHR => GroupNonUniformRotateKHR,
        _ if (Op::GroupNonUniformIAdd.0..=Op::GroupNonUniformLogicalXor.0).contains(&op.0) => GroupNonUniformArithmetic,
        _ => GroupNonUniformBallot,
    }
}

/// An operation at the scope of a subgroup. The target must have its [`capability`].
pub(super) fn subgroup(g: &mut Generator, op: Op, num: Num, operands: impl Operands) -> Val {
    g.require(&[Capability::GroupNonUniform, capability(op)]).expect("the caller has asked");
    let scope = g.uint(Scope::Subgroup as u32);
    g.opaque(op, num, (scope, operands))
}

pub(super) fn built_in(g: &mut Generator, built_in: BuiltIn, num: Num) -> Val {
    g.capability(if num == BALLOT { Capability::GroupNonUniformBallot } else { Capability::GroupNonUniform });
    let ty = g.ty_of(num);
    let variable = g.built_in(built_in, ty);
    g.opaque(Op::Load, num, variable)
}

pub(super) fn own_seat(g: &mut Generator) -> Val {
    built_in(g, BuiltIn::SubgroupLocalInvocationId, Num::UINT)
}

/// The ballot of the invocations that are there.
pub(super) fn present(g: &mut Generator) -> Val {
    let yes = g.splat(Num::BOOL, 1);
    subgroup(g, Op::GroupNonUniformBallot, BALLOT, &yes)
}

/// A value that all invocations share.
pub(super) fn shared(g: &mut Generator, num: Num, draw: impl FnMut(&mut Rng) -> u64) -> Val {
    let source = g.pick(&[("constants", Source::Constant), ("uniform inputs", Source::Uniform)]).1;
    g.leaf_from(source, num, draw)
}

/// Whether all lanes are equal.
pub(super) fn equal(g: &mut Generator, a: &Val, b: &Val) -> Val {
    let op = match a.num.class {
        Class::Bool => Op::LogicalEqual,
        Class::Float => Op::FOrdEqual,
        _ => Op::IEqual,
    };
    let lanes = g.opaque(op, a.num.bools(), (a, b));
    if a.num.lanes == 1 { lanes } else { g.opaque(Op::All, Num::BOOL, &lanes) }
}

/// The operand that each seat brings. Drivers have their own ways with one that is constant or uniform.
pub(super) enum Contribution {
    Shared(Val),
    /// The seat times the first, plus the second.
    Linear(Val, Val),
    /// One or the other, by a bit of the seat times a factor.
    Either {
        factor: Val,
        yes: Val,
        no: Val,
    },
}

impl Contribution {
    pub fn of(g: &mut Generator, num: Num) -> Contribution {
        Contribution::with(g, num, |rng| interesting(rng, num))
    }

    /// `draw` gives the values that a float can have.
    pub fn with(g: &mut Generator, num: Num, mut draw: impl FnMut(&mut Rng) -> u64) -> Contribution {
        if g.sometimes("uniform operands of subgroups", 30) {
            return Contribution::Shared(shared(g, num, draw));
        }
        if num.is_int() && g.chance(70) {
            return Contribution::Linear(shared(g, num, |rng| draw(rng) | 1), shared(g, num, &mut draw));
        }
        let factor = g.leaf_from(Source::Constant, Num::UINT.with_lanes(num.lanes), |rng| rng.random());
        let (yes, no) = match num.class {
            Class::Bool => (g.splat(num, 1), g.splat(num, 0)),
            _ => (shared(g, num, &mut draw), shared(g, num, &mut draw)),
        };
        Contribution::Either { factor, yes, no }
    }

    pub fn at(&self, g: &mut Generator, seat: &Val) -> Val {
        match self {
            Contribution::Shared(val) => val.clone(),
            Contribution::Linear(factor, term) => {
                let (num, seat) = (factor.num, g.convert(seat, factor.num.scalar()));
                let seats = g.spread(&seat, num.lanes);
                let product = g.opaque(Op::IMul, num, (&seats, factor));
                g.opaque(Op::IAdd, num, (&product, term))
            }
            Contribution::Either { factor, yes, no } => {
                let (seats, half) = (g.spread(seat, factor.num.lanes), g.splat(factor.num, 1 << 31));
                let product = g.opaque(Op::IMul, factor.num, (&seats, factor));
                let is_low = g.opaque(Op::ULessThan, factor.num.bools(), (&product, &half));
                if yes.num.class == Class::Bool { is_low } else { g.opaque(Op::Select, yes.num, (&is_low, yes, no)) }
            }
        }
    }
}
