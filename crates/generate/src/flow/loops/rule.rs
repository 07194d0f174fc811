//! The rule by which a loop counts and ends, simulated on plain numbers.

use pipeline::scalar::{IntOp, from_f64, signed, to_f64};

use crate::Construct;
use crate::operands::interesting;
use crate::prelude::*;

const STEPS: [(Construct, u32, Op); 8] = [
    ("counters that add", 12, Op::IAdd),
    ("counters that subtract", 5, Op::ISub),
    ("counters that multiply", 2, Op::IMul),
    ("counters that shift left", 2, Op::ShiftLeftLogical),
    ("counters that shift right", 1, Op::ShiftRightLogical),
    ("counters that shift right", 1, Op::ShiftRightArithmetic),
    ("counters that divide", 1, Op::SDiv),
    ("counters that divide", 1, Op::UDiv),
];

/// What is compared with the bound.
#[derive(Clone, Copy, Debug)]
pub(super) enum View {
    Counter,
    /// With this constant as the second operand.
    Operation(Op, u64),
    Converted(Num),
}

/// All of a counter but its numbers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rule {
    pub num: Num,
    pub step: Op,
    pub view: View,
    pub comparison: Op,
    pub is_bound_first: bool,
    /// The outcome of the comparison on which the loop ends.
    pub ends_on: bool,
    /// Whether the test sees the counter after this turn's step.
    pub tests_stepped: bool,
}

/// A binary operation, if it is defined. One on floats must be exact at every width.
pub(super) fn compute(op: Op, a: u64, b: u64, width: Width) -> Option<u64> {
    if let Some((operation, is_swapped)) = IntOp::of(op) {
        let (a, b) = if is_swapped { (b, a) } else { (a, b) };
        return Some(operation.evaluate(a, b, width).ok()? & mask(width));
    }
    let (a, b) = (to_f64(a, width), to_f64(b, width));
    let exactly = |it: f64| (it.abs() < 128.0 && (it * 16.0) % 1.0 == 0.0).then(|| from_f64(it, width));
    Some(u64::from(match op {
        Op::FAdd => return exactly(a + b),
        Op::FSub => return exactly(a - b),
        Op::FMul => return exactly(a * b),
        Op::FOrdLessThan | Op::FUnordLessThan => a < b,
        Op::FOrdLessThanEqual => a <= b,
        Op::FOrdGreaterThan => a > b,
        Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => a >= b,
        Op::FOrdEqual => a == b,
        _ => a != b,
    }))
}

impl Rule {
    /// `for (; i < bound; i += amount)`
    pub fn plain(num: Num) -> Rule {
        let comparison = if num.class == Class::Signed { Op::SLessThan } else { Op::ULessThan };
        let (step, view) = (Op::IAdd, View::Counter);
        Rule { num, step, view, comparison, is_bound_first: false, ends_on: false, tests_stepped: false }
    }

    pub fn drawn(g: &mut Generator, tests_stepped: bool, may_float: bool) -> Rule {
        let ends_on = g.sometimes("loops that end on true", 25);
        if may_float && g.sometimes("float counters", 7) {
            let (num, step) = (g.float_num().scalar(), g.any(&[Op::FAdd, Op::FAdd, Op::FSub, Op::FMul]));
            return Rule { step, ends_on, tests_stepped, ..Rule::plain(num) };
        }
        let num = g.int_num().scalar();
        let step = match g.pick(&STEPS).2 {
            Op::UDiv if num.class == Class::Signed => Op::SDiv,
            step => step,
        };
        let other = interesting(&mut g.rng, num);
        let views = [
            ("tests of the counter", 14, View::Counter),
            ("tests of an offset counter", 3, View::Operation(g.any(&[Op::IAdd, Op::IAdd, Op::ISub]), other)),
            ("tests of a scaled counter", 1, View::Operation(Op::IMul, 2 + other % 7)),
            ("tests of a masked counter", 1, View::Operation(Op::BitwiseAnd, g.any(&[3, 7, 0x7F]))),
            ("tests of a converted counter", 3, View::Converted(g.int_num().scalar())),
        ];
        Rule { step, view: g.pick(&views).2, ends_on, tests_stepped, ..Rule::plain(num) }
    }

    pub fn viewed_num(&self) -> Num {
        if let View::Converted(num) = self.view { num } else { self.num }
    }

    fn viewed(&self, counter: u64) -> Option<u64> {
        match self.view {
            View::Counter => Some(counter),
            View::Operation(op, other) => compute(op, counter, other, self.num.width),
            View::Converted(to) if to.class == Class::Signed => {
                Some(signed(counter, self.num.width) as u64 & mask(to.width))
            }
            View::Converted(to) => Some(counter & mask(to.width)),
        }
    }

    fn after(&self, steps: usize, start: u64, amount: u64) -> Option<u64> {
        (0..steps).try_fold(start, |counter, _| compute(self.step, counter, amount, self.num.width))
    }

    /// `None` unless it ends within `most` turns.
    pub fn last_turn(&self, [mut counter, amount, bound]: [u64; 3], most: usize) -> Option<usize> {
        for turn in 0..most {
            let next = self.after(1, counter, amount)?;
            let seen = self.viewed(if self.tests_stepped { next } else { counter })?;
            let (a, b) = if self.is_bound_first { (bound, seen) } else { (seen, bound) };
            if compute(self.comparison, a, b, self.viewed_num().width)? == u64::from(self.ends_on) {
                return Some(turn);
            }
            counter = next;
        }
        None
    }

    /// A start, an amount and a bound that may do.
    pub fn numbers(&self, g: &mut Generator, most: usize, wraps: bool) -> Option<[u64; 3]> {
        let (width, small) = (self.num.width, u64::from(g.any(&[1, 1, 1, 1, 2, 2, 3, 4, 5, 7u8])));
        let any = interesting(&mut g.rng, self.num);
        let amount = match self.step {
            Op::FMul => from_f64(g.any(&[2.0, 2.0, 0.5, 1.5]), width),
            Op::FAdd | Op::FSub => from_f64(g.any(&[1.0, 1.0, 0.5, 0.25, 1.5, 3.0, -1.0, -0.75]), width),
            Op::IAdd | Op::ISub => g.any(&[small, small, small, small.wrapping_neg(), any]),
            Op::IMul | Op::SDiv => g.any(&[small + 1, small + 1, !small]),
            Op::UDiv => small + 1,
            _ => g.any(&[small, small, (width / 4).into()]),
        } & mask(width);
        let turns = 1 + g.below(most as u32 - 1) as usize;
        let start = match self.step {
            Op::FAdd | Op::FSub | Op::FMul => from_f64(f64::from(g.below(24)) / 2.0 - 4.0, width),
            Op::IAdd | Op::ISub if wraps => {
                let edge =
                    g.any(&[0, 1 << (width - 1), 1 << (self.viewed_num().width.min(width) - 1), 1 << (width / 2)]);
                let way = amount.wrapping_mul((1 + g.below(turns as u32)).into());
                let start = if self.step == Op::IAdd { u64::wrapping_sub(edge, way) } else { way.wrapping_add(edge) };
                start.wrapping_add(g.any(&[0, 0, 1, u64::MAX]))
            }
            Op::IAdd | Op::ISub => g.any(&[0, 0, small, turns as u64, any]),
            Op::IMul | Op::ShiftLeftLogical if !wraps => g.any(&[1, 1, 3, u64::MAX]),
            _ => any,
        } & mask(width);
        let bound = if wraps && g.chance(40) {
            interesting(&mut g.rng, self.viewed_num())
        } else {
            self.bound(g, turns, start, amount)?
        };
        Some([start, amount, bound])
    }

    /// Another value for one of the numbers, with which the loop still ends.
    pub fn varied(&self, g: &mut Generator, mut numbers: [u64; 3], which: usize, most: usize) -> Option<u64> {
        let ([start, amount, _], steps) = (numbers, g.below(most as u32) as usize);
        numbers[which] = match which {
            0 => self.after(steps / 2, start, amount)?,
            1 => self.numbers(g, most, false)?[1],
            _ => self.bound(g, steps, start, amount)?,
        };
        self.last_turn(numbers, most).map(|_| numbers[which])
    }

    /// At or beside what the test sees after so many steps.
    fn bound(&self, g: &mut Generator, steps: usize, start: u64, amount: u64) -> Option<u64> {
        let (seen, num) = (self.viewed(self.after(steps, start, amount)?)?, self.viewed_num());
        let miss = g.any(&[0, 0, 0, 1, -1i8]);
        match num.class {
            Class::Float => compute(Op::FAdd, seen, from_f64(f64::from(miss) / 8.0, num.width), num.width),
            _ => Some(seen.wrapping_add_signed(miss.into()) & mask(num.width)),
        }
    }
}
