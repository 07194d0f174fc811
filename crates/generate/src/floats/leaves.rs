//! Constants and inputs whose values are drawn before they are emitted, so that they can be tried first.

use pipeline::scalar::{from_f64, to_f64};

use super::estimate::{digits, two_to};
use crate::operands::{Source, interesting};
use crate::prelude::*;
use crate::value::Lanes;

/// The values that a leaf takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Domain {
    Any,
    NotZero,
    Positive,
    Negative,
    /// Odd sixteenths between -1 and 1.
    Small,
    /// Odd sixteenths, which are no multiple of another leaf, and no tie in rounding.
    Odd,
    /// From 0 to 1.
    Unit,
    /// Within half a turn.
    Angle,
    ZeroOrOne,
    PowerOfTwo,
    Exponent,
    /// A word that holds two halves.
    Halves,
    Literal(f64),
    /// That, but for some lanes.
    Around(f64),
    /// Also infinities, NaNs, denormals and the largest numbers.
    Special,
}

/// With this, values have all their digits or lie at an edge, and are below two to this power. Without it they have so
/// few that most arithmetic is exact.
pub(super) type Reach = Option<u32>;

/// A positive float where rounding, a conversion or a comparison is likely to go wrong.
fn edge(rng: &mut Rng, width: Width, reach: u32) -> f64 {
    let reach = reach.min(if width == 16 { 13 } else { 64 }) as i32;
    let beside = |value: f64, step: i64| to_f64(from_f64(value, width).wrapping_add_signed(step), width);
    let power = two_to(rng.random_range(-2..reach));
    let value = match rng.random_range(0..8u32) {
        0 => beside(two_to(reach), -1),
        1 => beside(power, rng.random_range(-1..2)),
        2 => beside(f64::from(rng.random_range(1..8u32)) / 2.0, rng.random_range(-1..2)),
        3 => f64::from(rng.random_range(0..8u32)) + 0.5,
        4 => {
            two_to((digits(width) - rng.random_range(1..3)).min(reach - 1)) + f64::from(rng.random_range(1..4u32)) / 2.0
        }
        _ => power * (1.0 + (rng.random::<u64>() >> 12) as f64 * f64::EPSILON),
    };
    to_f64(from_f64(value, width), width)
}

impl Domain {
    pub fn draw(self, rng: &mut Rng, num: Num, reach: Reach) -> u64 {
        if num.class == Class::Float { self.float(rng, num, reach) } else { self.integer(rng, num, reach) }
    }

    fn integer(self, rng: &mut Rng, num: Num, reach: Reach) -> u64 {
        let half = |rng: &mut Rng| Domain::NotZero.float(rng, Num::FLOAT.with_width(16), reach);
        let least = if num.class == Class::Signed { -1 } else { 0 };
        let whole: i64 = match self {
            Domain::Halves => return half(rng) << 16 | half(rng),
            Domain::Exponent => {
                let most = reach.map_or(5, i64::from);
                rng.random_range(least * most..=most)
            }
            Domain::Any if reach.is_none() && num.is_int() => rng.random_range(least * 40..100),
            _ => return interesting(rng, num),
        };
        whole as u64 & mask(num.width)
    }

    fn float(self, rng: &mut Rng, num: Num, reach: Reach) -> u64 {
        let (width, sign) = (num.width, if rng.random_range(0..3u32) == 0 { -1.0 } else { 1.0 });
        let size = |rng: &mut Rng| match reach {
            Some(reach) => edge(rng, width, reach),
            None => to_f64(interesting(rng, num), width).abs().max(0.125),
        };
        let steps = |rng: &mut Rng, count: u32| f64::from(rng.random_range(0..count)) / 8.0;
        let value = match self {
            Domain::Any if reach.is_none() => return interesting(rng, num),
            Domain::Positive => size(rng),
            Domain::Negative => -size(rng),
            Domain::Small => sign * (steps(rng, 8) + 0.0625),
            Domain::Odd => sign * (steps(rng, 64) + 0.0625),
            Domain::Unit => steps(rng, 9),
            Domain::Angle => sign * steps(rng, 25),
            Domain::ZeroOrOne => f64::from(sign < 0.0),
            Domain::PowerOfTwo => sign * two_to(rng.random_range(-3..4)),
            Domain::Literal(value) => value,
            Domain::Around(value) => one_of(rng, &[value, value, -value, value + sign, value + sign / 8.0]),
            Domain::Special => {
                let infinity = from_f64(f64::INFINITY, width);
                let least_normal = infinity & infinity.wrapping_neg();
                let (nan, one) = (from_f64(f64::NAN, width), from_f64(1.0, width));
                let sizes = [0, 0, 1, least_normal - 1, least_normal, one, infinity - 1, infinity, infinity + 1, nan];
                return one_of(rng, &sizes) | u64::from(sign < 0.0) << (width - 1);
            }
            Domain::Any | Domain::NotZero | Domain::Exponent | Domain::Halves => sign * size(rng),
        };
        from_f64(value, width)
    }
}

impl Generator<'_> {
    pub(super) fn any_source(&mut self) -> Source {
        let sources = [
            ("varying inputs", 10, Source::Varying),
            ("uniform inputs", 5, Source::Uniform),
            ("constants", 3, Source::Constant),
            ("specialisation constants", 1, Source::Specialised),
        ];
        self.pick(&sources).2
    }

    pub(super) fn draw_lanes(&mut self, source: Source, num: Num, domain: Domain, reach: Reach) -> Lanes {
        let count = if source == Source::Varying { self.stage.invocations } else { 1 };
        let is_splat = source == Source::Constant && !matches!(domain, Domain::Around(_)) && self.chance(35);
        let mut lanes = Lanes::new();
        for _ in 0..num.lanes {
            let drawn = Track::Exact((0..count).map(|_| domain.draw(&mut self.rng, num, reach)).collect());
            lanes.push(lanes.first().filter(|_| is_splat).cloned().unwrap_or(drawn));
        }
        lanes
    }

    pub(super) fn leaf_in(&mut self, domain: Domain, num: Num, reach: Reach) -> Val {
        self.leaf_with(num, |rng| domain.draw(rng, num, reach))
    }
}
