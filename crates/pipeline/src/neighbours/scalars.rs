//! Code that goes over the scalars of a value or a variable.

use ir::Op;
use ir::build::{Builder, Emit, Pointer, Shape, Ty, Value};

/// The scalars of a value, depth first.
pub(super) fn of(body: &mut Builder, value: Value) -> Vec<Value> {
    if is_scalar(body.shape(value.ty)) {
        return vec![value];
    }
    let mut scalars = Vec::new();
    for (index, ty) in (0u32..).zip(body.parts(value.ty)) {
        let part = body.value(Op::CompositeExtract, ty, (value, index));
        scalars.extend(of(body, part));
    }
    scalars
}

/// Visits the scalars of a variable, each with its place among [`word_count`] words from `first`. Arrays take a loop.
pub(super) fn each(
    body: &mut Builder,
    whole: Pointer,
    first: Value,
    visit: &mut dyn FnMut(&mut Builder, Pointer, Value),
) {
    match *body.shape(whole.pointee) {
        ref shape if is_scalar(shape) => visit(body, whole, first),
        Shape::Array(element, length) => repeat(body, length, |body, index| {
            let stride = word_count(body, element);
            let stride = body.uint(stride);
            let before = body.value(Op::IMul, first.ty, (index, stride));
            let (part, start) = (body.element(whole, index), body.value(Op::IAdd, first.ty, (first, before)));
            each(body, part, start, visit);
        }),
        _ => {
            let mut before = 0;
            for (index, ty) in (0..).zip(body.parts(whole.pointee)) {
                let (part, start) = (body.part(whole, index), plus(body, first, before));
                each(body, part, start, visit);
                before += word_count(body, ty);
            }
        }
    }
}

/// A scalar takes one word, or two if it has 64 bits.
pub(super) fn word_count(builder: &Builder, ty: Ty) -> u32 {
    match *builder.shape(ty) {
        Shape::Int { width, .. } | Shape::Float { width } => width.div_ceil(32),
        Shape::Bool => 1,
        Shape::Array(element, length) => length * word_count(builder, element),
        _ => builder.parts(ty).into_iter().map(|part| word_count(builder, part)).sum(),
    }
}

/// The bits of a scalar as unsigned words, the low one first. A narrow one is extended with zeros.
pub(super) fn words(body: &mut Builder, scalar: Value) -> Vec<Value> {
    let uint = body.ty(Shape::UINT);
    match *body.shape(scalar.ty) {
        Shape::UINT => vec![scalar],
        Shape::INT | Shape::FLOAT => vec![body.value(Op::Bitcast, uint, scalar)],
        Shape::Int { width: 64, .. } | Shape::Float { width: 64 } => {
            let pair = body.vector(Shape::UINT, 2);
            let pair = body.value(Op::Bitcast, pair, scalar);
            of(body, pair)
        }
        Shape::Int { .. } => vec![body.value(Op::UConvert, uint, scalar)],
        Shape::Float { width } => {
            let bits = body.ty(Shape::Int { width, signed: false });
            let bits = body.value(Op::Bitcast, bits, scalar);
            words(body, bits)
        }
        _ => {
            let [one, zero] = [1, 0].map(|word| body.uint(word));
            vec![body.value(Op::Select, uint, (scalar, one, zero))]
        }
    }
}

pub(super) fn plus(body: &mut Builder, number: Value, more: u32) -> Value {
    if more == 0 {
        return number;
    }
    let more = body.uint(more);
    body.value(Op::IAdd, number.ty, (number, more))
}

fn is_scalar(shape: &Shape) -> bool {
    matches!(shape, Shape::Bool | Shape::Int { .. } | Shape::Float { .. })
}

fn repeat(body: &mut Builder, turns: u32, write: impl FnOnce(&mut Builder, Value)) {
    let (zero, turns, boolean) = (body.uint(0), body.uint(turns), body.ty(Shape::Bool));
    let (counter, [header, work, next, merge]) = (body.local(zero.ty), [(); 4].map(|()| body.label()));
    body.store(counter, zero);
    body.begin(header);
    let turn = body.load(counter);
    let goes_on = body.value(Op::ULessThan, boolean, (turn, turns));
    body.effect(Op::LoopMerge, (merge, next, 0));
    body.effect(Op::BranchConditional, (goes_on, work, merge));
    body.begin(work);
    write(body, turn);
    body.begin(next);
    let following = plus(body, turn, 1);
    body.store(counter, following);
    body.effect(Op::Branch, header);
    body.begin(merge);
}
