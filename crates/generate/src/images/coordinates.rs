//! Coordinates at which every driver takes the same texels.

use pipeline::scalar::from_f64;

use super::kinds::Image;
use crate::prelude::*;

/// A scalar or vector of constants and inputs, each of whose lanes has a domain of its own.
pub(super) fn vector(g: &mut Generator, num: Num, mut draw: impl FnMut(&mut Rng, usize) -> u64) -> Val {
    let lanes = 0..num.lanes as usize;
    if num.lanes == 1 || g.chance(35) {
        let parts: Vec<Val> = lanes.map(|lane| g.leaf_with(num.scalar(), |rng| draw(rng, lane))).collect();
        return g.construct(&parts);
    }
    let points = if g.chance(70) { g.stage.invocations } else { 1 };
    let mut track = |lane| Track::Exact((0..points).map(|_| draw(&mut g.rng, lane) & mask(num.width)).collect());
    let tracks: crate::value::Lanes = lanes.map(&mut track).collect();
    if points > 1 || g.chance(30) {
        return g.input(num, tracks);
    }
    g.spelt_constant(num, &Vec::from_iter(tracks.iter().filter_map(Track::constant)))
}

pub(super) fn float(value: f64) -> u64 {
    from_f64(value, 32)
}

/// The bits of an offset that every device takes.
pub(super) fn offset(rng: &mut Rng) -> u64 {
    one_of(rng, &[-8i64, -2, -1, -1, 0, 1, 1, 2, 7]) as u64 & mask(32)
}

/// Of a texel that is in the image once `offsets` are added.
pub(super) fn of_texel(g: &mut Generator, image: &Image, offsets: &[u64]) -> Val {
    let sides = image.sides();
    let scalar = if offsets.is_empty() { g.any(&[Num::INT, Num::INT, Num::UINT]) } else { Num::INT };
    if offsets.is_empty() && g.chance(30) {
        let parts: Vec<Val> = sides.iter().map(|&side| index(g, scalar, side)).collect();
        return g.construct(&parts);
    }
    vector(g, scalar.with_lanes(sides.len() as u32), |rng, lane| {
        u64::from(rng.random_range(0..sides[lane])).wrapping_sub(offsets.get(lane).copied().unwrap_or(0))
    })
}

pub(super) fn index(g: &mut Generator, num: Num, bound: u32) -> Val {
    let index = g.index_below(bound);
    g.convert(&index, num)
}

/// How many lanes a place has before its layer, and so a gradient has.
pub(super) fn directions(image: &Image) -> u32 {
    if image.is_cube() { 3 } else { image.axes() }
}

/// Normalised ones, in so many lanes. After the place come the divisor or the layer, and lanes that mean nothing.
///
/// A place is halfway between a texel's edge, where a sample may go either way, and its centre, where a gather may.
pub(super) fn of_sample(g: &mut Generator, image: &Image, lanes: u32, divisor: Option<f64>) -> Val {
    let (directions, major) = (directions(image) as usize, g.below(3) as usize);
    let layers = if image.is_cube() { image.size[2] / 6 } else { image.size[2] };
    vector(g, Num::FLOAT.with_lanes(lanes), |rng, lane| {
        let quarter = if rng.random() { 0.25 } else { 0.75 };
        float(match divisor {
            Some(divisor) if lane == directions => divisor,
            // A layer is rounded, and then clamped.
            _ if lane >= directions => f64::from(rng.random_range(0..=layers)) + quarter - 0.5,
            _ if image.is_cube() && lane == major => 8.0 * (quarter - 0.5),
            // Away from the edges of the face, where filters go on into the next.
            _ if image.is_cube() => f64::from(rng.random_range(0..2u32)) + quarter - 1.0,
            _ => {
                let side = image.size[lane] as i32;
                let beyond = i32::from(rng.random_range(0..4u32) == 0) * side;
                (f64::from(rng.random_range(-beyond..side + beyond)) + quarter) / f64::from(side)
                    * divisor.unwrap_or(1.0)
            }
        })
    })
}
