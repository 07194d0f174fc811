//! Constants and inputs that have to do with each other.
//!
//! A wrong rewrite tends to show only where a value meets a constant, or a sum or a multiple of constants.

use pipeline::scalar::signed;

use crate::operands::{Source, interesting};
use crate::prelude::*;
use crate::value::at;

/// What the leaves of the expression that is being written may be.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Leaves {
    #[default]
    Any,
    /// For constant folders.
    Constant,
    /// Every operation is then an `OpSpecConstantOp`.
    Specialised,
}

/// Where a variable comes from. A GPU has other instructions for what is the same in all invocations.
pub(super) fn source(g: &mut Generator) -> Source {
    match g.integers.leaves {
        Leaves::Any => g.pick(&[("varying inputs", 4, Source::Varying), ("uniform inputs", 1, Source::Uniform)]).2,
        Leaves::Constant => Source::Constant,
        Leaves::Specialised => {
            g.any(&[Source::Specialised, Source::Specialised, Source::Specialised, Source::Constant])
        }
    }
}

pub(super) fn drawn(g: &mut Generator, num: Num, draw: impl FnMut(&mut Rng) -> u64) -> Val {
    let source = source(g);
    g.leaf_from(source, num, draw)
}

pub(super) fn plain(g: &mut Generator, num: Num) -> Val {
    drawn(g, num, |rng| interesting(rng, num))
}

/// Each of its scalars is drawn from what `other` has in that lane and invocation. `None` if that is not known.
pub(super) fn beside(
    g: &mut Generator,
    source: Source,
    num: Num,
    other: &Val,
    mut draw: impl FnMut(&mut Rng, u64) -> u64,
) -> Option<Val> {
    let lanes: Vec<&[u64]> = other.lanes.iter().map(Track::exact).collect::<Option<_>>()?;
    let (in_each, mut count) = (if source == Source::Varying { g.stage.invocations as usize } else { 1 }, 0);
    Some(g.leaf_from(source, num, |rng| {
        let bits = at(lanes[count / in_each % lanes.len()], count % in_each);
        count += 1;
        draw(rng, bits)
    }))
}

/// The same, or off by one.
pub(super) fn close_to(rng: &mut Rng, bits: u64) -> u64 {
    bits.wrapping_add(one_of(rng, &[0, 0, 1, u64::MAX]))
}

/// A value on which comparisons with `bits` differ from each other.
pub(super) fn rival(rng: &mut Rng, bits: u64, width: Width) -> u64 {
    let (close, other) = (close_to(rng, bits), rng.random());
    one_of(rng, &[close, close, close, close, bits ^ 1 << (width - 1), bits ^ 1 << (width / 2), other])
}

pub(super) fn amount(rng: &mut Rng, width: Width) -> u64 {
    let width = u64::from(width);
    let (any, byte, small) = (rng.random_range(0..width), 8 * rng.random_range(0..width / 8), rng.random_range(1..5));
    one_of(rng, &[any, any, any, any, small, small, byte, width / 2, width - 1, width - small])
}

/// Division by a constant is lowered in one way for each sort: powers of two, even ones, those whose reciprocal needs
/// one more bit, and those so large that the quotient is 0 or 1.
fn divisor(rng: &mut Rng, width: Width) -> u64 {
    let (power, small) = (1 << rng.random_range(1..width - 1), rng.random_range(2..32));
    let any = (rng.random::<u64>() & mask(width)) >> rng.random_range(1..width - 1);
    let (near_power, usual) =
        (close_to(rng, power), one_of(rng, &[1, 3, 5, 6, 7, 10, 14, 60, 100, 127, 255, 641, 1000]));
    let even = small << rng.random_range(0..width - 6);
    one_of(rng, &[power, near_power, small, usual, usual, even, any, any, mask(width - 1) - small / 16])
}

/// The constants that a template can name, for each lane.
pub(super) struct Palette {
    lanes: [[u64; Palette::NAMES.len()]; 4],
    /// If not, all lanes are the first.
    is_by_lane: bool,
    /// So small that little wraps.
    is_small: bool,
}

impl Palette {
    const NAMES: [char; 9] = ['c', 'd', 'e', 's', 't', 'k', 'l', 'i', 'j'];

    pub fn place_of(name: char) -> Option<usize> {
        Palette::NAMES.iter().position(|&known| known == name)
    }

    /// For a template that converts, constants lie at the limits of either width.
    pub fn new(g: &mut Generator, num: Num, other: Width) -> Palette {
        let is_by_lane = num.lanes > 1 && g.sometimes("constants that differ by lane", 50);
        let is_small = g.sometimes("small operands", 10);
        let (mut lanes, rng) = ([[0; Palette::NAMES.len()]; 4], &mut g.rng);
        for lane in &mut lanes[..if is_by_lane { num.lanes as usize } else { 1 }] {
            let [c, d, e] = [(); 3].map(|()| {
                let width = if rng.random() { num.width } else { other };
                let bits = if is_small { rng.random_range(1..12) } else { interesting(rng, num.with_width(width)) };
                // Zero leaves nothing of the rest, and has templates of its own.
                let bits = if bits == 0 && rng.random() { 3 } else { bits };
                if rng.random() { bits } else { signed(bits, width) as u64 }
            });
            let d = one_of(rng, &[d, d, d, d, d, d, d, c, !c, c.wrapping_neg(), c.wrapping_add(1), c & d, c | d]);
            let [s, t] = [(); 2].map(|()| if is_small { rng.random_range(0..4) } else { amount(rng, num.width) });
            let rest = u64::from(num.width) - s;
            let (near_s, near_rest) = (close_to(rng, s), close_to(rng, rest));
            let t = one_of(rng, &[t, t, t, t, near_s, near_rest]);
            let [k, l] = [(); 2].map(|()| divisor(rng, num.width));
            let [i, j] = [(); 2].map(|()| 8 * u64::from(rng.random_range(0..num.width / 8)));
            *lane = [c, d, e, s, t, k, l, i, j];
        }
        Palette { lanes, is_by_lane, is_small }
    }

    pub fn get(&self, place: usize, lane: usize, width: Width) -> u64 {
        let bits = self.lanes[if self.is_by_lane { lane } else { 0 }][place];
        match Palette::NAMES[place] {
            's' | 't' | 'i' | 'j' => bits % u64::from(width),
            'k' | 'l' => (bits & mask(width) >> 1).max(1),
            _ => bits & mask(width),
        }
    }

    /// Moves one of the free constants next to a value that `val` takes.
    pub fn aim(&mut self, rng: &mut Rng, place: usize, val: &Val) {
        for (lane, track) in self.lanes.iter_mut().zip(&val.lanes) {
            if let (Some(points), 'c'..='e') = (track.exact(), Palette::NAMES[place]) {
                let bits = one_of(rng, points);
                // Only where the two are equal does `<` differ from `<=`.
                lane[place] = if points.len() > 1 && rng.random() { bits } else { close_to(rng, bits) };
            }
        }
    }

    /// Bits for one lane of a variable.
    pub fn variable(&self, rng: &mut Rng, num: Num) -> u64 {
        if self.is_small {
            return rng.random_range(0..1 << (num.width / 2));
        }
        match rng.random_range(0..10u32) {
            0..4 => return interesting(rng, num),
            4..7 => return rng.random(),
            _ => {}
        }
        let [c, d, _, s, _, k, ..] =
            self.lanes[if self.is_by_lane { rng.random_range(0..num.lanes) } else { 0 } as usize];
        let (any, all) = (rng.random::<u64>() & mask(num.width), mask(num.width));
        let large = one_of(rng, &[any, all, all >> 1]);
        let multiple = large - large % k.max(1);
        let (sum, difference) = (c.wrapping_add(d), d.wrapping_sub(c));
        let to_limit = (all >> 1).wrapping_sub(c);
        let met = one_of(rng, &[c, c, d, c.wrapping_neg(), sum, difference, to_limit, 1 << s, multiple, multiple]);
        close_to(rng, met)
    }
}
