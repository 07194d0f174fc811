//! Images, texel buffers, input attachments and samplers.
//!
//! A shader has a few images, which its parts share so that it needs few bindings. Texels are not tracked, but each
//! coordinate is one at which every driver reads the same.

mod coordinates;
mod descriptors;
mod instruction;
mod kinds;
mod reads;
mod writes;

use pipeline::inputs::Filter;
use pipeline::interface::Encoding;

use crate::prelude::*;
use kinds::{Image, Usage};
use reads::{QUERIES, TEXEL_READS, read};

#[derive(Default)]
pub(crate) struct State {
    declared: Vec<descriptors::Declared>,
}

const FORMS: [Form; 2] = [("texels as operands", 4, texel), ("image queries as operands", 1, query)];

const STATEMENTS: [Statement; 5] = [
    ("texel reads", 10, |g| outputs(g, &TEXEL_READS)),
    ("image queries", 2, |g| outputs(g, &QUERIES)),
    ("levels of detail", 2, |g| outputs(g, &[Op::ImageQueryLod])),
    ("image writes", 6, writes::own_texels),
    ("contended texels", 1, writes::contended_texel),
];

pub(crate) const AREA: Area =
    Area { name: "images", open: |_| {}, forms: &FORMS, statements: &STATEMENTS, close: descriptors::give_contents };

/// Tries the images that no part writes.
fn first_image<R>(g: &mut Generator, mut attempt: impl FnMut(&mut Generator, &Image) -> Option<R>) -> Option<R> {
    let usages = [
        ("sampled images", 8, (Usage::Sampled, 3)),
        ("depth images", 3, (Usage::Compared, 1)),
        ("read-only storage images", 2, (Usage::Read, 1)),
        ("input attachments", 2, (Usage::Attachment, 1)),
    ];
    g.first_that(&usages, |g, &(.., (usage, count))| {
        let number = g.below(count);
        let image = Image::of(g, usage, number)?;
        attempt(g, &image)
    })
}

/// Reads one image a few times, so that a compiler may take one read for another.
fn outputs(g: &mut Generator, ops: &[Op]) -> Option<()> {
    let output = |g: &mut Generator, image: &Image| {
        // A level of detail is unknown, and a filtered texel is inexact, so later code does not get them.
        g.scope(|g| {
            let mut val = g.first_that(ops, |g, &op| read(g, image, op))?;
            if val.num.lanes > 1 && g.sometimes("parts of texels", 30) {
                let lanes = 1 + g.below(3);
                val = with_lanes(g, &val, lanes);
            }
            g.output(&val);
            Some(())
        })
    };
    first_image(g, |g, image| {
        output(g, image)?;
        while !g.is_spent() && g.chance(40) {
            output(g, image);
        }
        Some(())
    })
}

fn texel(g: &mut Generator, num: Num) -> Option<Val> {
    let val = first_image(g, |g, image| {
        let fits = match image.format.encoding {
            Encoding::Signed | Encoding::Unsigned => num.is_int(),
            Encoding::Float | Encoding::Depth => num.scalar() == Num::FLOAT && image.filter == Filter::Nearest,
            _ => false,
        };
        fits.then(|| g.first_that(&TEXEL_READS, |g, &op| read(g, image, op)))?
    })?;
    let val = with_lanes(g, &val, num.lanes);
    Some(g.convert(&val, num))
}

fn query(g: &mut Generator, num: Num) -> Option<Val> {
    num.is_int().then_some(())?;
    let val = first_image(g, |g, image| g.first_that(&QUERIES, |g, &op| read(g, image, op)))?;
    let val = with_lanes(g, &val, num.lanes);
    Some(g.convert(&val, num))
}

/// Some of its lanes, in any order. A driver narrows a read to the channels that are used.
fn with_lanes(g: &mut Generator, val: &Val, lanes: u32) -> Val {
    let chosen: Vec<u32> = (0..lanes).map(|_| g.below(val.num.lanes)).collect();
    match (val.num.lanes, lanes) {
        (1, _) => g.spread(val, lanes),
        (_, 1) => g.extract(val, chosen[0]),
        _ => {
            let tracks = chosen.iter().map(|&lane| val.lanes[lane as usize].clone()).collect();
            g.emit(Op::VectorShuffle, val.num.with_lanes(lanes), (val, val, &chosen), tracks)
        }
    }
}
