//! A loop's counter. Its numbers are drawn until a simulation shows that it ends within a few turns.

use super::rule::{Rule, View, compute};
use crate::flow::MOST_POINTS;
use crate::flow::routine::Routine;
use crate::operands::Source;
use crate::operations::COMPARISONS;
use crate::prelude::*;
use crate::value::{at, integer};

const USUAL_TURNS: usize = 9;
/// Past the limits up to which compilers unroll.
const MANY_TURNS: usize = 40;
const TRIES: usize = 5;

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

pub(crate) struct Counter {
    pub(super) rule: Rule,
    pub start: Val,
    amount: Val,
    bound: Val,
    /// For each point that enters, the number of the turn whose test ends the loop.
    pub last_turns: Vec<usize>,
}

fn emit(g: &mut Generator, op: Op, num: Num, a: &Val, b: &Val) -> Val {
    let lanes = g.evaluate_lanes([a, b], |[x, y]| compute(op, x, y, a.num.width)).expect("it has been simulated");
    g.emit(op, num, (a, b), lanes)
}

fn bits(val: &Val, point: usize) -> u64 {
    at(val.lanes[0].exact().expect("a counter's numbers are exact"), point)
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
    pub(super) fn any(routine: &mut Routine, g: &mut Generator, tests_stepped: bool) -> Counter {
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
        let mut limit = routine.known_integer(g)?;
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
            let wide = |bits| integer(bits, num.width, is_signed);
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
