//! Writes and atomics, on texels that no other statement has.

use pipeline::scalar::signed;

use super::coordinates::{self, float};
use super::descriptors::{Handles, OWN_TEXELS, claim};
use super::instruction::{Instruction, widest_scope};
use super::kinds::{Image, Usage};
use crate::operands::interesting;
use crate::prelude::*;

/// Their order does not change what they leave.
const COMMUTING: [Op; 11] = [
    Op::AtomicIAdd,
    Op::AtomicISub,
    Op::AtomicIIncrement,
    Op::AtomicIDecrement,
    Op::AtomicUMin,
    Op::AtomicUMax,
    Op::AtomicSMin,
    Op::AtomicSMax,
    Op::AtomicAnd,
    Op::AtomicOr,
    Op::AtomicXor,
];

const ORDERED: [Op; 4] = [Op::AtomicLoad, Op::AtomicStore, Op::AtomicExchange, Op::AtomicCompareExchange];

/// A few accesses to the invocation's own texels, which may or may not be the same, and so must stay in order.
pub(super) fn own_texels(g: &mut Generator) -> Option<()> {
    g.may_store().then_some(())?;
    let usages = [("written images", Usage::Written), ("images with atomics", Usage::Atomic)];
    let image = &g.first_that(&usages, |g, &(_, usage)| Image::of(g, usage, 0))?;
    let (claim, handles) = (claim(g, image), Handles::of(g, image, false, true));
    let (invocation, count) = (g.invocation(), g.splat(Num::UINT, OWN_TEXELS.into()));
    let first = g.int(Op::IMul, &invocation, &count);
    let mut place = own_place(g, image, claim, &first);
    for turn in 0..1 + g.below(4) {
        if turn > 0 && g.chance(40) {
            place = own_place(g, image, claim, &first);
        }
        if image.usage == Usage::Atomic && g.chance(65) {
            let ops: &[Op] = if g.chance(35) { &ORDERED } else { &COMMUTING };
            let op = g.pick(ops);
            atomic(g, image, &handles, &place, op).iter().for_each(|old| g.output(old));
        } else {
            let op = if g.chance(if turn == 0 { 75 } else { 40 }) { Op::ImageWrite } else { Op::ImageRead };
            access(g, Instruction::new(op, image), &handles, &place);
        }
        if g.is_spent() {
            break;
        }
    }
    Some(())
}

/// All invocations update one or two texels. Only what is left in the image is known.
pub(super) fn contended_texel(g: &mut Generator) -> Option<()> {
    g.may_store().then_some(())?;
    let image = &Image::of(g, Usage::Atomic, 0)?;
    let (claim, handles, first) = (claim(g, image), Handles::of(g, image, false, true), g.splat(Num::UINT, 0));
    let (place, op) = (own_place(g, image, claim, &first), g.pick(&COMMUTING));
    atomic(g, image, &handles, &place, op);
    Some(())
}

/// One of the texels from `first` on, in the claim's stretch and in any layer.
fn own_place(g: &mut Generator, image: &Image, claim: u32, first: &Val) -> Val {
    let (num, step) = (g.any(&[Num::INT, Num::UINT]), coordinates::index(g, Num::UINT, OWN_TEXELS));
    let mut x = g.int(Op::IAdd, first, &step);
    if image.axes() == 1 {
        let start = g.splat(Num::UINT, (claim * OWN_TEXELS * g.stage.invocations).into());
        x = g.int(Op::IAdd, &x, &start);
    }
    let mut parts = vec![g.convert(&x, num)];
    if image.axes() > 1 {
        parts.push(g.splat(num, claim.into()));
    }
    let layers = image.sides().get(parts.len()).copied();
    parts.extend(layers.map(|layers| coordinates::index(g, num, layers)));
    g.construct(&parts)
}

fn access(g: &mut Generator, mut instruction: Instruction, handles: &Handles<Pointer>, place: &Val) {
    let (op, image) = (instruction.op, instruction.image);
    instruction.push(place);
    if op == Op::ImageWrite {
        instruction.push(&storable_texel(g, image));
    }
    instruction.add_common(g);
    let (loaded, ty) = (handles.load(g).image, g.ty_of(image.texel()));
    if op == Op::ImageWrite {
        return g.effect(op, (loaded, &instruction.operands()));
    }
    let texel = Val::opaque(g.value(op, ty, (loaded, &instruction.operands())), image.texel());
    g.output(&texel);
}

/// It has at least the format's channels, and each fits.
fn storable_texel(g: &mut Generator, image: &Image) -> Val {
    let (is_short, width) = (g.sometimes("texels without spare channels", 30), image.format.bits as Width);
    let num = image.texel().with_lanes(if is_short { image.format.channels } else { 4 });
    match num.class {
        _ if width == 32 => g.expr(num),
        Class::Float => g.leaf_with(num, |rng| float(f64::from(rng.random_range(-2..20)) / 16.0)),
        Class::Signed => g.leaf_with(num, |rng| signed(interesting(rng, num.with_width(width)), width) as u64),
        _ => g.leaf_with(num, |rng| interesting(rng, num.with_width(width))),
    }
}

/// Gives what the texel held, unless it only stores.
fn atomic(g: &mut Generator, image: &Image, handles: &Handles<Pointer>, place: &Val, op: Op) -> Option<Val> {
    let num = image.texel().scalar();
    let (ty, scope, zero) = (g.ty_of(num), widest_scope(g), g.uint(0));
    let operands = match op {
        Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement => Vec::new(),
        Op::AtomicCompareExchange => vec![zero, g.expr(num).value, g.leaf(num).value],
        _ => vec![g.expr(num).value],
    };
    let pointer = g.ty(Shape::Pointer(StorageClass::Image, ty));
    let pointer = g.value(Op::ImageTexelPointer, pointer, (handles.image, place, zero));
    let operands = (handles.marked(g, pointer), scope, zero, &operands);
    if op == Op::AtomicStore {
        g.effect(op, operands);
        return None;
    }
    Some(Val::opaque(g.value(op, ty, operands), num))
}
