//! Random types and constants, of the sorts at which folding goes wrong.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use smallvec::SmallVec;

use super::evaluate::{Scalar, Value};
use super::operations::{Code, Domain};
use super::real::Real;
use super::shape::{Outer, Shape, Sort};
use crate::steps::prelude::*;

/// How often one run uses each oddity. Half of all runs do without any given one, so that a compiler which cannot
/// stand it still meets the others.
#[derive(Clone, Copy)]
pub(super) struct Taste {
    pub mixed_signs: Chance,
    pub nulls: Chance,
    /// That a leaf which is not to be known is a specialisation constant.
    pub specialised: Chance,
    /// That an expression has such leaves.
    pub unknowns: Chance,
    other_widths: Chance,
    vectors: Chance,
    aggregates: Chance,
    seed: u32,
}

impl Taste {
    pub fn of_run(fz: &mut Fuzzer) -> Taste {
        let mut oddity = |name, most: u32| Chance(fz.chance(name, 0..=2 * most).0.saturating_sub(most));
        Taste {
            mixed_signs: oddity("mixed signs", 60),
            nulls: oddity("nulls", 100),
            specialised: oddity("specialised leaves", 50),
            other_widths: oddity("other widths", 100),
            aggregates: oddity("aggregates", 80),
            unknowns: fz.chance("unknown leaves", 30..=90),
            vectors: fz.chance("vectors", 0..=70),
            seed: fz.chance("favourite instructions", 0..=u32::MAX).0,
        }
    }

    /// Up to `most` of the instructions, and the same ones all through a run.
    pub fn favourites(self, mut codes: Vec<Code>, most: usize) -> Vec<Code> {
        let mut rng = Pcg64Mcg::seed_from_u64(self.seed.into());
        codes.shuffle(&mut rng);
        codes.truncate(rng.random_range(most as u32 / 3..=most as u32) as usize);
        codes
    }

    pub fn scalar(self, fz: &mut Fuzzer, domain: Domain) -> Option<Shape> {
        let shape = self.of_any_width(fz, domain)?;
        Some(if shape == Shape::BOOL || fz.roll(self.other_widths) { shape } else { Shape { width: 32, ..shape } })
    }

    pub fn of_any_width(self, fz: &mut Fuzzer, domain: Domain) -> Option<Shape> {
        let sorts = [Sort::Bool, Sort::Unsigned, Sort::Signed, Sort::Float, Sort::Float];
        let sort =
            fz.pick(&sorts.into_iter().filter(|&sort| domain.is_meant_for(sort)).collect::<SmallVec<[_; 5]>>())?;
        let widths: &[u32] = match sort {
            Sort::Bool => &[1],
            Sort::Float => &[16, 32, 64],
            _ => &[8, 16, 32, 64, 64],
        };
        let shapes = widths.iter().map(|&width| Shape::new(sort, width)).filter(|shape| fz.may_use(shape.capability()));
        let shapes: SmallVec<[Shape; 5]> = shapes.collect();
        fz.pick(&shapes)
    }

    /// A scalar or vector that the instruction may well take.
    pub fn shape(self, fz: &mut Fuzzer, code: Code) -> Option<Shape> {
        let (_, domain) = code.signature()?;
        let scalar = self.scalar(fz, domain)?;
        let scalar = self.vary_sign(fz, if code.needs_words() { Shape { width: 32, ..scalar } } else { scalar });
        Some(if fz.roll(self.vectors) { scalar.times(fz.between(2..=4)) } else { scalar })
    }

    pub fn vary_sign(self, fz: &mut Fuzzer, shape: Shape) -> Shape {
        match shape.sort {
            Sort::Signed if fz.roll(self.mixed_signs) => Shape { sort: Sort::Unsigned, ..shape },
            Sort::Unsigned if fz.roll(self.mixed_signs) => Shape { sort: Sort::Signed, ..shape },
            _ => shape,
        }
    }

    /// A longer vector, or a matrix, array or struct, that can be built from this scalar or vector.
    pub fn composite_of(self, fz: &mut Fuzzer, part: Shape) -> Option<Shape> {
        if fz.roll(self.aggregates) {
            return Some(part.within(fz.pick(&[Outer::Array, Outer::Struct])?, fz.between(1..=3)));
        }
        if part.sort == Sort::Float && part.lanes > 1 && fz.coin() {
            return Some(part.within(Outer::Matrix, fz.between(2..=4)));
        }
        (part.lanes < 4).then(|| part.times(fz.between(part.lanes + 1..=4)))
    }
}

/// The scalars of a leaf: below the bound if there is one, and at times akin to those of another value.
pub(super) fn random_bits(
    fz: &mut Fuzzer,
    shape: Shape,
    bound: Option<u32>,
    near: Option<&Value>,
) -> SmallVec<[u64; 4]> {
    let near = near.filter(|_| fz.roll(Chance(25)));
    let scalar = |fz: &mut Fuzzer, at: usize| {
        let akin = near.map(|near| near.lane(at));
        let bits = match (shape.sort, bound) {
            (Sort::Bool, _) => fz.coin().into(),
            (Sort::Float, _) => {
                let value = akin.and_then(Scalar::real).map_or_else(|| random_float(fz), |real| real.value);
                Real::encode(if fz.roll(Chance(30)) && value != 0.0 { -value } else { value }, shape.width)
            }
            (_, Some(bound)) => {
                let (any, small) = (fz.between(0..=bound - 1), fz.between(0..=bound / 4));
                fz.pick(&[0, 1 % bound, bound / 2, bound - 1, any, any, small, small]).unwrap_or(0).into()
            }
            _ => match akin {
                Some(Scalar::Bits(bits)) => {
                    let kin = [bits, bits, !bits, bits.wrapping_neg(), bits.wrapping_add(1), bits.wrapping_sub(1)];
                    fz.pick(&kin).unwrap_or(0)
                }
                _ => random_integer(fz, shape.width),
            },
        };
        bits & shape.mask()
    };
    let (first, one) = (scalar(fz, 0), if shape.sort == Sort::Float { Real::encode(1.0, shape.width) } else { 1 });
    let pattern = fz.below(12);
    let lane = |at| match pattern {
        0 => 0,
        1..=3 => first,
        4 | 5 if fz.coin() => 0,
        4 => one,
        _ => scalar(fz, at),
    };
    (0..shape.scalars()).map(lane).collect()
}

fn random_integer(fz: &mut Fuzzer, width: u32) -> u64 {
    let (power, top) = (1u64 << fz.between(0..=width - 1), 1u64 << (width - 1));
    match fz.below(12) {
        0 => fz.between(0..=1).into(),
        1 | 2 => fz.between(1..=9).into(),
        3 => u64::MAX,
        4 => u64::from(fz.between(1..=9)).wrapping_neg(),
        5 => power,
        6 => power - 1,
        7 => power.wrapping_neg(),
        8 => top - 1 + u64::from(fz.between(0..=2)),
        9 => 0xFF << (8 * fz.below(width as usize / 8)),
        10 => fz.between(0..=300).into(),
        _ => u64::from(fz.random_word()) << 32 | u64::from(fz.random_word()),
    }
}

/// Not negative. Most have few digits, so that arithmetic on them is exact.
fn random_float(fz: &mut Fuzzer) -> f64 {
    match fz.below(16) {
        0 => 0.0,
        1 | 2 => 1.0,
        3..=5 => fz.between(2..=9).into(),
        6 | 7 => libm::ldexp(1.0, fz.between(0..=6) as i32 - 3),
        8 | 9 => f64::from(fz.between(1..=7)) / 8.0,
        10..=12 => f64::from(fz.between(1..=31)) / 4.0,
        13 => fz.between(10..=300).into(),
        // At the ends of the integer types.
        14 => libm::ldexp(
            fz.pick(&[1.0, 1.5, 0.996_093_75]).unwrap_or(1.0),
            fz.pick(&[7, 8, 15, 16, 31, 32, 63]).unwrap_or(7),
        ),
        _ => f64::from(fz.random_word()) / f64::from(1u32 << fz.between(16..=31)),
    }
}
