//! Loops with an induction variable, whose every turn is known from the message.

use spirv::LoopControl;

use crate::recipe::*;
use crate::rules::int_capability;
use crate::steps::prelude::*;
use crate::wire::enumeration;

enumeration! {
    pub struct TestPlace {
        0 => HEADER,
        /// A block of its own between the header and the body.
        1 => AFTER_HEADER,
        2 => BACK_EDGE,
    }
}

message! {
    #[derive(Copy)]
    pub struct Counter {
        1 => width: u32,
        2 => is_signed: bool,
        /// Numbers are cut to the width, or extended by their sign.
        3 => start: u32,
        /// Added to the upper half of a 64-bit start and of each bound.
        4 => high_word: u32,
        /// An addition, subtraction or multiplication.
        5 => advance: CounterOperation,
        6 => test: CounterOperation,
        7 => test_place: TestPlace,
        /// Whether the test is of the advanced counter, rather than of the phi.
        8 => tests_next: bool,
        9 => leaves_if: bool,
        10 => asks_to_unroll: bool,
    }

    /// `counter opcode constant`, or the other way round.
    #[derive(Copy)]
    pub struct CounterOperation {
        1 => opcode: Opcode,
        2 => constant: u32,
        3 => is_swapped: bool,
    }
}

/// Drivers count the turns of all loops against one limit, so these loops are short and go inside few others.
const MAX_TURNS: usize = 8;
const MAX_ENCLOSING_LOOPS: usize = 1;

const WIDTHS: [u32; 4] = [8, 16, 32, 64];

fn capability_for(width: u32) -> Capability {
    int_capability(width).unwrap_or(Capability::Shader)
}

/// The counter in each turn of the body, and the phi when the loop is left. Values are extended by their sign.
pub(super) struct Turns {
    pub values: Vec<i64>,
    pub last: i64,
}

/// The ids that the body of a loop, or the code after it, starts with.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub label: Label,
    pub counter: Value,
    /// What is carried from turn to turn, if anything.
    pub carried: Value,
}

impl Counter {
    fn cut(&self, value: i64) -> i64 {
        value << (64 - self.width) >> (64 - self.width)
    }

    fn position(&self, word: u32) -> i64 {
        self.cut(i64::from(word as i32).wrapping_add(i64::from(self.high_word) << 32))
    }

    fn stride(&self) -> i64 {
        self.cut((self.advance.constant as i32).into())
    }

    fn next(&self, value: i64) -> Check<i64> {
        let [a, b] = self.advance.ordered(value, self.stride());
        Ok(self.cut(match self.advance.opcode.op() {
            Op::IAdd => a.wrapping_add(b),
            Op::ISub => a.wrapping_sub(b),
            Op::IMul => a.wrapping_mul(b),
            _ => return Err(Refusal("a counter cannot advance by that opcode")),
        }))
    }

    pub(super) fn holds(&self, test: CounterOperation, value: i64) -> Check<bool> {
        let [a, b] = test.ordered(value, self.position(test.constant));
        // Extending the sign keeps the unsigned order too.
        let unsigned = (a as u64).cmp(&(b as u64));
        Ok(match test.opcode.op() {
            Op::IEqual => a == b,
            Op::INotEqual => a != b,
            Op::SGreaterThan => a > b,
            Op::SGreaterThanEqual => a >= b,
            Op::SLessThan => a < b,
            Op::SLessThanEqual => a <= b,
            Op::UGreaterThan => unsigned.is_gt(),
            Op::UGreaterThanEqual => unsigned.is_ge(),
            Op::ULessThan => unsigned.is_lt(),
            Op::ULessThanEqual => unsigned.is_le(),
            _ => return Err(Refusal("the test is not a comparison of integers")),
        })
    }

    pub(super) fn turns(&self, cx: &Context) -> Check<Turns> {
        let has_width = WIDTHS.contains(&self.width) && cx.has_capability(capability_for(self.width));
        require(has_width, "the module has no integers of that width")?;
        require(self.test_place.0 <= TestPlace::BACK_EDGE.0, "a test cannot stand there")?;
        let (mut values, mut last) = (Vec::new(), self.position(self.start));
        while values.len() < MAX_TURNS {
            let next = self.next(last)?;
            let leaves = self.holds(self.test, if self.tests_next { next } else { last })? == self.leaves_if;
            if !leaves || self.test_place == TestPlace::BACK_EDGE {
                values.push(last);
            }
            if leaves {
                return Ok(Turns { values, last });
            }
            last = next;
        }
        Err(Refusal("the loop takes too many turns"))
    }

    pub(super) fn ty(&self, d: &mut Draft) -> Ty {
        d.ty(Shape::Int { width: self.width, signed: self.is_signed })
    }

    pub(super) fn constant(&self, d: &mut Draft, value: i64) -> Value {
        let ty = self.ty(d);
        d.scalar(ty, value as u64)
    }

    pub(super) fn compare(&self, d: &mut Draft, test: CounterOperation, counter: Value) -> Value {
        let (ty, bound) = (d.ty(Shape::Bool), self.constant(d, self.position(test.constant)));
        d.value(test.opcode.op(), ty, test.ordered(counter, bound))
    }

    /// Adds the loop, once [`Counter::turns`] has passed it. `carried` is the first value to carry.
    /// `body` is also given the id that it must define as the value carried on.
    pub(super) fn lay(
        &self,
        d: &mut Draft,
        entry: Label,
        carried: Option<Value>,
        body: impl FnOnce(&mut Draft, Position, Id),
    ) -> Position {
        let [header, first, latch, merge] = [(); 4].map(|()| d.label());
        let [counter, next, old, new] = [(); 4].map(|()| d.fresh());
        let (ty, start, stride) = (self.ty(d), self.constant(d, self.position(self.start)), self.stride());
        let stride = self.constant(d, stride);
        let [counter, next] = [counter, next].map(|id| Value { id, ty });
        let [old, new] = [old, new].map(|id| Value { id, ty: carried.map_or(Ty::NONE, |first| first.ty) });
        let advance =
            Instruction::value(self.advance.opcode.op(), ty.0, next.id, self.advance.ordered(counter, stride));
        let test = |d: &mut Draft| self.compare(d, self.test, if self.tests_next { next } else { counter });
        let targets = |stay| if self.leaves_if { [merge, stay] } else { [stay, merge] };
        let advances_first = self.tests_next && self.test_place != TestPlace::BACK_EDGE;

        d.begin(header);
        d.put(Instruction::value(Op::Phi, ty.0, counter.id, (start, entry, next, latch)));
        if let Some(value) = carried {
            d.put(Instruction::value(Op::Phi, old.ty.0, old.id, (value, entry, new, latch)));
        }
        if advances_first {
            d.put(advance.clone());
        }
        let early = (self.test_place == TestPlace::HEADER).then(|| test(d));
        d.effect(Op::LoopMerge, (merge, latch, if self.asks_to_unroll { LoopControl::UNROLL.bits() } else { 0 }));
        let early = early.or_else(|| {
            let label = (self.test_place == TestPlace::AFTER_HEADER).then(|| d.label())?;
            d.begin(label);
            Some(test(d))
        });
        match early {
            Some(condition) => d.effect(Op::BranchConditional, (condition, targets(first))),
            None => d.effect(Op::Branch, first),
        }
        d.begin(first);
        body(d, Position { label: first, counter, carried: old }, new.id);
        d.begin(latch);
        if !advances_first {
            d.put(advance);
        }
        if early.is_some() {
            d.effect(Op::Branch, header);
        } else {
            let condition = test(d);
            d.effect(Op::BranchConditional, (condition, targets(header)));
        }
        d.begin(merge);
        Position { label: merge, counter, carried: if early.is_some() { old } else { new } }
    }
}

impl CounterOperation {
    fn ordered<T>(self, counter: T, constant: T) -> [T; 2] {
        if self.is_swapped { [constant, counter] } else { [counter, constant] }
    }
}

/// The label of the block from which a loop before `site` is entered.
pub(super) fn loop_entry(d: &Draft, site: Inst) -> Check<Label> {
    let cx = d.cx;
    let depth = |inst| cx.block_of(inst).map_or(0, |block| cx.loop_depth(block));
    let around_calls = d.callers(site).into_iter().filter_map(|function| cx.callers(function).map(depth).max());
    require(depth(site) + around_calls.sum::<usize>() <= MAX_ENCLOSING_LOOPS, "loops would nest too deeply")?;
    d.entry_label(site)
}

/// A comparison with a number close to `near`.
pub(super) fn random_test(fz: &mut Fuzzer, near: i64) -> CounterOperation {
    let opcode = Opcode(fz.between(Op::IEqual.0.into()..=Op::SLessThanEqual.0.into()));
    let constant = (near as u32).wrapping_add(fz.between(0..=2)).wrapping_sub(1);
    CounterOperation { opcode, constant, is_swapped: fz.below(4) == 0 }
}

/// Gives the counter a test that ends the loop soon. Most have the shape that optimisers look for.
pub(super) fn with_random_test(fz: &mut Fuzzer, counter: Counter, least_turns: usize) -> Option<(Counter, Turns)> {
    (0..12).find_map(|_| {
        let near = (0..fz.between(1..=6)).try_fold(counter.position(counter.start), |value, _| counter.next(value));
        let test_place = TestPlace(fz.between(0..=4) % 3);
        let counter = Counter {
            test: random_test(fz, near.ok()?),
            test_place,
            tests_next: fz.below(if test_place == TestPlace::BACK_EDGE { 2 } else { 6 }) == 0,
            leaves_if: fz.below(4) == 0,
            asks_to_unroll: fz.coin(),
            ..counter
        };
        counter.turns(fz).ok().filter(|turns| turns.values.len() >= least_turns).map(|turns| (counter, turns))
    })
}

/// Usually 32, and otherwise any that the module has or may be given.
pub(super) fn random_width(fz: &mut Fuzzer) -> u32 {
    let other = fz.pick(&WIDTHS).filter(|_| fz.below(3) == 0);
    other.and_then(|width| fz.need_capability(capability_for(width)).map(|()| width)).unwrap_or(32)
}
