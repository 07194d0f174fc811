//! How a loop counts. Its numbers are drawn until a simulation shows that it ends within a few turns.

use pipeline::scalar::{IntOp, from_f64, signed, to_f64};

use super::MOST_POINTS;
use super::conditions::{COMPARISONS, is_exact};
use super::routine::Routine;
use crate::Construct;
use crate::operands::{Source, interesting};
use crate::prelude::*;
use crate::value::at;

const USUAL_TURNS: usize = 9;
/// Past the limits up to which compilers unroll.
const MANY_TURNS: usize = 40;
const TRIES: usize = 5;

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

const FLOAT_COMPARISONS: [Op; 8] = [
    Op::FOrdLessThan,
    Op::FOrdLessThanEqual,
    Op::FOrdGreaterThan,
    Op::FOrdGreaterThanEqual,
    Op::FOrdEqual,
    Op::FUnordNotEqual,
    Op::FUnordLessThan,
    Op::FUnordGreaterThanEqual,
];

/// What is compared with the bound.
#[derive(Clone, Copy, Debug)]
enum View {
    Counter,
    /// With this constant as the second operand.
    Operation(Op, u64),
    Converted(Num),
}

/// All of a counter but its numbers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rule {
    pub num: Num,
    step: Op,
    view: View,
    comparison: Op,
    is_bound_first: bool,
    /// The outcome of the comparison on which the loop ends.
    pub ends_on: bool,
    /// Whether the test sees the counter after this turn's step.
    pub tests_stepped: bool,
}

pub(super) struct Counter {
    pub rule: Rule,
    pub start: Val,
    amount: Val,
    bound: Val,
    /// For each point that enters, the number of the turn whose test ends the loop.
    pub last_turns: Vec<usize>,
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

fn emit(g: &mut Generator, op: Op, num: Num, a: &Val, b: &Val) -> Val {
    let lanes = g.evaluate_lanes([a, b], |[x, y]| compute(op, x, y, a.num.width)).expect("it has been simulated");
    g.emit(op, num, (a, b), lanes)
}

fn bits(val: &Val, point: usize) -> u64 {
    at(val.lanes[0].exact().expect("a counter's numbers are exact"), point)
}

impl Rule {
    /// `for (; i < bound; i += amount)`
    fn plain(num: Num) -> Rule {
        let comparison = if num.class == Class::Signed { Op::SLessThan } else { Op::ULessThan };
        let (step, view) = (Op::IAdd, View::Counter);
        Rule { num, step, view, comparison, is_bound_first: false, ends_on: false, tests_stepped: false }
    }

    fn drawn(g: &mut Generator, tests_stepped: bool, may_float: bool) -> Rule {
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

    fn viewed_num(&self) -> Num {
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
    fn last_turn(&self, [mut counter, amount, bound]: [u64; 3], most: usize) -> Option<usize> {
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
    fn numbers(&self, g: &mut Generator, most: usize, wraps: bool) -> Option<[u64; 3]> {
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
    fn varied(&self, g: &mut Generator, mut numbers: [u64; 3], which: usize, most: usize) -> Option<u64> {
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

impl Counter {
    fn new(g: &Generator, rule: Rule, [start, amount, bound]: [Val; 3], most: usize) -> Option<Counter> {
        let numbers = |point| [&start, &amount, &bound].map(|val| bits(val, point));
        let last_turn = |(point, &runs)| if runs { rule.last_turn(numbers(point), most) } else { Some(0) };
        let last_turns = g.flow.runs.iter().enumerate().map(last_turn).collect::<Option<_>>()?;
        Some(Counter { rule, start, amount, bound, last_turns })
    }

    /// `for (i = start; i < end; i++)`, if there is room for its turns.
    pub fn plain(g: &mut Generator, num: Num, start: u64, end: u64) -> Option<Counter> {
        let numbers = [start, 1, end].map(|bits| g.splat(num, bits));
        Counter::new(g, Rule::plain(num), numbers, MOST_POINTS / g.flow.runs.len())
    }

    /// There must be room for four turns.
    pub fn any(routine: &mut Routine, g: &mut Generator, tests_stepped: bool) -> Counter {
        let most = if g.sometimes("long loops", 4) { MANY_TURNS } else { g.any(&[4, 6, USUAL_TURNS]) };
        let most = most.min(MOST_POINTS / g.flow.runs.len());
        let is_limited = g.sometimes("computed limits", if routine.loops > 0 { 35 } else { 15 });
        let limited = is_limited.then(|| Counter::limited(routine, g, tests_stepped, most)).flatten();
        limited.or_else(|| Counter::drawn(routine, g, tests_stepped, most)).unwrap_or_else(|| {
            let numbers = [0, 1, 3].map(|bits| g.splat(Num::INT, bits));
            Counter::new(g, Rule { tests_stepped, ..Rule::plain(Num::INT) }, numbers, most).expect("it has four turns")
        })
    }

    /// Counts up to or down from an outer counter, or a value whose range a compiler can work out.
    fn limited(routine: &mut Routine, g: &mut Generator, tests_stepped: bool, most: usize) -> Option<Counter> {
        let mut limit = routine.known_integer(g).filter(is_exact)?;
        let (num, highest) = (limit.num, if most > 8 { 7 } else { 3 });
        if !g.holds(&limit, |bits| bits <= highest) {
            let highest = g.splat(num, highest);
            limit = match g.below(3) {
                0 if num.class == Class::Unsigned => g.int(Op::UMod, &limit, &highest),
                1 => {
                    let lanes =
                        g.evaluate_lanes([&limit, &highest], |[a, b]| Some(a.min(b))).expect("it has no domain");
                    g.glsl(spirv::GlslStd450Op::UMin, num, (&limit, &highest), lanes)
                }
                _ => g.int(Op::BitwiseAnd, &limit, &highest),
            };
        }
        let [zero, one, minus_one, end] = [0, 1, u64::MAX, highest].map(|bits| g.splat(num, bits));
        let shapes = [
            (Op::IAdd, Op::INotEqual, [&zero, &one, &limit]),
            (Op::IAdd, Op::ULessThanEqual, [&zero, &one, &limit]),
            (Op::IAdd, Op::SLessThan, [&zero, &one, &limit]),
            (Op::IAdd, Op::SLessThan, [&limit, &one, &end]),
            (Op::IAdd, Op::SGreaterThanEqual, [&limit, &minus_one, &zero]),
            (Op::ISub, Op::UGreaterThan, [&limit, &one, &zero]),
        ];
        let (step, comparison, numbers) = g.any(&shapes);
        let rule = Rule { tests_stepped, ..Rule::plain(num) };
        Counter::new(g, Rule { step, comparison, ..rule }, numbers.map(Val::clone), most)
            .or_else(|| Counter::new(g, rule, [zero, one, limit], most))
    }

    fn drawn(routine: &Routine, g: &mut Generator, tests_stepped: bool, most: usize) -> Option<Counter> {
        let rule = Rule::drawn(g, tests_stepped, !routine.is_sealed);
        let (wraps, least) = (rule.num.is_int() && g.sometimes("counters that wrap", 30), usize::from(g.chance(95)));
        let comparisons: &[Op] = if rule.num.is_int() { &COMPARISONS } else { &FLOAT_COMPARISONS };
        let (rule, numbers) = g.first_that(comparisons, |g, &comparison| {
            (0..TRIES).find_map(|_| {
                let rule = Rule { comparison, is_bound_first: g.chance(30), ..rule };
                let numbers = rule.numbers(g, most, wraps)?;
                (rule.last_turn(numbers, most)? >= least).then_some((rule, numbers))
            })
        })?;

        // Trip counts are worked out from constants, so at most one number is anything else.
        let sources = [
            ("constant trip counts", 10, Source::Constant),
            ("specialised trip counts", 1, Source::Specialised),
            ("uniform trip counts", 3, Source::Uniform),
            ("varying trip counts", 6, Source::Varying),
        ];
        let source = if routine.is_sealed { Source::Constant } else { g.pick(&sources).2 };
        let (which, nums) = (g.any(&[0, 0, 1, 2, 2, 2]), [rule.num, rule.num, rule.viewed_num()]);
        let mut each = vec![numbers[which]];
        if source == Source::Varying {
            each.extend(
                (1..g.stage.invocations).map(|_| rule.varied(g, numbers, which, most).unwrap_or(numbers[which])),
            );
        }
        let mut each = each.into_iter().cycle();
        let vals = [0, 1, 2].map(|at| match at == which {
            true => g.leaf_from(source, nums[at], |_| each.next().expect("it is a cycle")),
            false => g.splat(nums[at], numbers[at]),
        });
        Counter::new(g, rule, vals, most)
    }

    pub fn turns(&self) -> usize {
        self.last_turns.iter().max().map_or(1, |last| last + 1)
    }

    /// The counter at the start of each turn.
    pub fn track(&self) -> Track {
        self.recurrence(&self.start, self.rule.step, &self.amount.lanes[0])
    }

    /// The same for another scalar, which takes a step in each turn.
    pub fn recurrence(&self, start: &Val, op: Op, amount: &Track) -> Track {
        let (count, amounts) = (self.last_turns.len(), amount.exact().expect("it is exact"));
        let mut points = Vec::from_iter((0..count).map(|point| bits(start, point)));
        for earlier in 0..count * (self.turns() - 1) {
            points.push(compute(op, points[earlier], at(amounts, earlier), start.num.width).unwrap_or(0));
        }
        Track::Exact(points.into())
    }

    pub fn step(&self, g: &mut Generator, old: &Val) -> Val {
        let (op, num) = (self.rule.step, self.rule.num);
        let is_swapped = matches!(op, Op::IAdd | Op::IMul | Op::FAdd) && g.chance(15);
        let new = if is_swapped { emit(g, op, num, &self.amount, old) } else { emit(g, op, num, old, &self.amount) };
        if matches!(op, Op::IAdd | Op::ISub)
            && g.version() >= Version::V1_4
            && g.sometimes("counters without a wrap", 15)
        {
            let is_signed = g.chance(50);
            let wide = |bits| if is_signed { i128::from(signed(bits, num.width)) } else { i128::from(bits) };
            let sign = if op == Op::IAdd { 1 } else { -1 };
            let fits = |[a, b, sum]: [u64; 3]| (wide(a) + sign * wide(b) == wide(sum)).then_some(0);
            if g.evaluate_lanes([old, &self.amount, &new], fits).is_some() {
                g.decorate(&new, if is_signed { Decoration::NoSignedWrap } else { Decoration::NoUnsignedWrap }, ());
            }
        }
        new
    }

    pub fn test(&self, g: &mut Generator, counter: &Val) -> Val {
        let seen = match self.rule.view {
            View::Counter => counter.clone(),
            View::Converted(num) => g.convert(counter, num),
            View::Operation(op, other) => {
                let other = g.splat(counter.num, other);
                g.int(op, counter, &other)
            }
        };
        let (a, b) = if self.rule.is_bound_first { (&self.bound, &seen) } else { (&seen, &self.bound) };
        emit(g, self.rule.comparison, Num::BOOL, a, b)
    }
}
