//! Emits one operation on operands that are given.

use super::leaves::Leaves;
use super::operation::Operation::{Core, Extended, Std};
use super::operation::{Glsl, Members, Operation, Role};
use crate::operations::selected;
use crate::prelude::*;
use crate::value::{Lanes, integer};

/// Like [`Generator::emit`], but it gives a constant within an expression of specialisation constants.
pub(super) fn instruction(g: &mut Generator, op: Op, num: Num, operands: impl Operands, lanes: Lanes) -> Val {
    if g.integers.leaves != Leaves::Specialised {
        return g.emit(op, num, operands, lanes);
    }
    let ty = g.ty_of(num);
    Val { value: g.declare(Op::SpecConstantOp, ty, (u32::from(op.0), operands)), num, lanes }
}

/// The same bits with this signedness.
pub(super) fn cast(g: &mut Generator, val: Val, class: Class) -> Val {
    let num = val.num.with_class(class);
    if val.num == num {
        val
    } else if g.integers.leaves == Leaves::Specialised {
        // A shader's constants have no bit cast.
        let zero = g.splat(num, 0);
        instruction(g, Op::IAdd, num, (&val, &zero), val.lanes.clone())
    } else {
        g.convert(&val, num)
    }
}

/// An operand that may be outside the operation's domain is first brought into it.
pub(super) fn operate(g: &mut Generator, operation: Operation, num: Num, operands: &mut [Val]) -> Val {
    confine(g, operation, operands);
    let ids = Vec::from_iter(operands.iter());
    let lanes = if let (Core(Op::Select), [condition, yes, no]) = (operation, &*operands) {
        selected(condition, yes, no)
    } else {
        tracks(g, operation, num, operands).expect("the operands are in its domain")
    };
    let made = match operation {
        Core(op) => instruction(g, op, num, &ids, lanes),
        Std(op) => g.glsl(op, num, &ids, lanes),
        Extended(op, members) => {
            let ty = g.ty_of(num);
            let ty = g.ty(Shape::Struct(vec![ty; 2]));
            let pair = g.value(op, ty, &ids);
            let mut member = |which| {
                let lanes = tracks(g, Extended(op, which), num, operands).expect("it has no domain");
                g.emit(Op::CompositeExtract, num, (pair, u32::from(which == Members::High)), lanes)
            };
            if members != Members::Both {
                return member(members);
            }
            let (low, high) = (member(Members::Low), member(Members::High));
            return g.emit(Op::BitwiseXor, num, (&low, &high), lanes);
        }
    };
    promise_no_wrap(g, operation, operands, &made);
    made
}

fn tracks(g: &Generator, operation: Operation, num: Num, operands: &[Val]) -> Option<Lanes> {
    let (all, width) = (std::array::from_fn(|at| operands.get(at).unwrap_or(&operands[0])), operands[0].num.width);
    g.evaluate_lanes(all, |bits| Some(operation.compute(bits, width)? & mask(num.width)))
}

/// Whether both are known, and pass the test wherever the code runs.
fn both_hold(g: &Generator, a: &Val, b: &Val, test: impl Fn(u64, u64) -> bool) -> bool {
    let passed = g.evaluate_lanes([a, b], |[a, b]| test(a, b).then_some(0));
    passed.is_some_and(|lanes| !lanes.contains(&Track::Opaque))
}

/// Operands are drawn for their roles, so few need this: those that are shared, computed or opaque.
fn confine(g: &mut Generator, operation: Operation, operands: &mut [Val]) {
    let width = operands[0].num.width;
    let (bits, highest) = (u64::from(width), mask(width) >> 1);
    for at in 0..operands.len() {
        let (first, val) = (&operands[0], &operands[at]);
        let (keep, set) = match operation.role(at) {
            Role::Amount if !g.holds(val, |amount| amount < bits) => (bits - 1, 0),
            Role::Natural if !g.holds(val, |it| it <= highest) => (highest, 0),
            Role::Positive if !g.holds(val, |it| (1..=highest).contains(&it)) => (highest, 1),
            Role::Divisor if operation == Core(Op::SDiv) => {
                let is_safe = g.holds(val, |it| it != 0 && it != mask(width))
                    || both_hold(g, first, val, |a, b| operation.compute([a, b, 0, 0], width).is_some());
                if is_safe { continue } else { (mask(width) - 1, 2) }
            }
            Role::Divisor if !g.holds(val, |it| it != 0) => (mask(width), 1),
            Role::Offset if !both_hold(g, val, &operands[at + 1], |a, b| a.saturating_add(b) <= bits) => {
                operands[at + 1] = with_constant(g, Op::BitwiseAnd, &operands[at + 1], bits / 2 - 1);
                (bits / 2 - 1, 0)
            }
            _ => continue,
        };
        if keep != mask(width) {
            operands[at] = with_constant(g, Op::BitwiseAnd, &operands[at], keep);
        }
        if set != 0 {
            operands[at] = with_constant(g, Op::BitwiseOr, &operands[at], set);
        }
    }
    if let (Std(op @ (Glsl::UClamp | Glsl::SClamp)), [_, low, high]) = (operation, operands) {
        let is_ordered = |low, high| operation.compute([0, low, high, 0], width).is_some();
        if both_hold(g, high, low, is_ordered) {
            std::mem::swap(low, high);
        } else if !both_hold(g, low, high, is_ordered) {
            let greater = Std(if op == Glsl::UClamp { Glsl::UMax } else { Glsl::SMax });
            *high = operate(g, greater, high.num, &mut [low.clone(), high.clone()]);
        }
    }
}

fn with_constant(g: &mut Generator, op: Op, val: &Val, bits: u64) -> Val {
    let constant = g.splat(val.num, bits);
    operate(g, Core(op), val.num, &mut [val.clone(), constant])
}

fn promise_no_wrap(g: &mut Generator, operation: Operation, operands: &[Val], made: &Val) {
    let may_wrap = operation.unwrapped(0, 0, true).is_some();
    if !may_wrap || g.version() < Version::V1_4 || g.integers.leaves == Leaves::Specialised {
        return;
    }
    let width = made.num.width;
    for (name, decoration) in
        [("NoSignedWrap", Decoration::NoSignedWrap), ("NoUnsignedWrap", Decoration::NoUnsignedWrap)]
    {
        let is_signed = decoration == Decoration::NoSignedWrap;
        let number = |bits| integer(bits, width, is_signed);
        let stays =
            |a, b| operation.unwrapped(number(a), number(b), is_signed).is_some_and(|it| number(it as u64) == it);
        // The test is vacuous where the code never runs, so it cannot say which decoration an operation takes.
        let applies = operation.unwrapped(0, 0, is_signed).is_some();
        if applies && both_hold(g, &operands[0], &operands[operands.len() - 1], stays) && g.sometimes(name, 25) {
            g.decorate(made, decoration, ());
        }
    }
}

/// Whether the result seems not to depend on this operand: it is another operand, or all its bits are alike.
pub(super) fn is_masked(operands: &[Val], position: usize, result: &Val) -> bool {
    let is_flat = |lane: &Track| lane.constant().is_some_and(|bits| bits == 0 || bits == mask(result.num.width));
    let is_result = |val: &Val| {
        val.lanes
            .iter()
            .zip(&result.lanes)
            .all(|(a, b)| a == b || a.constant().is_some() && a.constant() == b.constant())
    };
    let is_passed_over = operands.iter().enumerate().any(|(at, other)| at != position && is_result(other));
    operands[position].lanes.iter().all(|lane| lane.exact().is_some())
        && (is_passed_over || result.lanes.iter().all(is_flat))
}
