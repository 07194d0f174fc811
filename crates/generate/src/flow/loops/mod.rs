//! Loops of every structured form, around a counter that makes them end.

mod counter;
mod rule;
mod write;

use ir::Words;
use spirv::LoopControl;

pub(super) use self::counter::Counter;
use super::joins::Target;
use super::locals::{Slot, constant};
use super::routine::{CONSTRUCTS, Routine};
use crate::Construct;
use crate::prelude::*;

/// Where the test or the step is, in the order of a turn. In one place, the step comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Header,
    Top,
    Middle,
    Continue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Blocks {
    /// The header is its own continue target.
    One,
    /// The header goes straight to the continue target.
    NoBody,
    All,
}

#[derive(Clone, Copy, Debug)]
struct Layout {
    test: Place,
    step: Place,
    blocks: Blocks,
}

const fn layout(test: Place, step: Place) -> Layout {
    Layout { test, step, blocks: Blocks::All }
}

const LAYOUTS: [(Construct, u32, Layout); 12] = [
    ("for loops", 10, layout(Place::Top, Place::Continue)),
    ("loops that test in the header", 8, layout(Place::Header, Place::Continue)),
    ("while loops", 3, layout(Place::Top, Place::Middle)),
    ("do-while loops", 4, layout(Place::Continue, Place::Continue)),
    ("do-while loops", 2, layout(Place::Continue, Place::Middle)),
    ("loops that step in the header", 2, layout(Place::Header, Place::Header)),
    ("loops that step at the top", 2, layout(Place::Top, Place::Top)),
    ("loops that test in the middle", 3, layout(Place::Middle, Place::Continue)),
    ("loops that test in the middle", 2, layout(Place::Middle, Place::Top)),
    ("single-block loops", 3, Layout { blocks: Blocks::One, ..layout(Place::Header, Place::Header) }),
    ("loops without a body", 1, Layout { blocks: Blocks::NoBody, ..layout(Place::Header, Place::Continue) }),
    ("loops without a body", 1, Layout { blocks: Blocks::NoBody, ..layout(Place::Continue, Place::Continue) }),
];

/// Another induction variable. Without an amount of its own, it takes the counter's value.
struct Follower {
    slot: Slot,
    start: Val,
    op: Op,
    amount: Option<Val>,
}

pub(super) struct Loop {
    layout: Layout,
    counter: Counter,
    pub slot: Slot,
    followers: Vec<Follower>,
    /// The counter of the turn before, which is undefined in the first.
    previous: Option<Slot>,
    /// What the counter was before this turn's step, once that is taken.
    unstepped: Option<Val>,
    /// Whether it may be left other than by its counter.
    may_break: bool,
    may_continue: bool,
    /// Whether its blocks have steps besides the caller's.
    has_steps: bool,
    /// Whether no turn needs what another has left in memory.
    pub is_independent: bool,
}

impl Loop {
    /// As glslang writes a `for`, with nothing in it yet.
    pub fn plain(routine: &mut Routine, g: &mut Generator, counter: Counter) -> Loop {
        let layout = g.pick(&LAYOUTS[..2]).2;
        Loop::new(routine, g, layout, counter)
    }

    fn new(routine: &mut Routine, g: &mut Generator, layout: Layout, counter: Counter) -> Loop {
        Loop {
            slot: Slot::first_of(routine.declare(g, std::slice::from_ref(&counter.start), false)),
            layout,
            counter,
            followers: Vec::new(),
            previous: None,
            unstepped: None,
            may_break: false,
            may_continue: false,
            has_steps: false,
            is_independent: false,
        }
    }

    fn any(routine: &mut Routine, g: &mut Generator) -> Loop {
        let layout = g.pick(&LAYOUTS).2;
        let tests_stepped = layout.step <= layout.test && !g.sometimes("tests of the old counter", 30);
        let counter = Counter::any(routine, g, tests_stepped);
        let mut it = Loop::new(routine, g, layout, counter);
        while it.followers.len() < 2 && g.sometimes("several induction variables", 25) {
            it.follow(routine, g);
        }
        it
    }

    fn follow(&mut self, routine: &mut Routine, g: &mut Generator) {
        let counted = self.counter.rule.num;
        let num = if counted.is_int() && g.chance(70) { counted } else { g.int_num().scalar() };
        let (start, op, amount) = match g.pick(&["linear followers", "sums of the counter", "flags of the first turn"])
        {
            "flags of the first turn" => {
                let (op, amount) = g.any(&[(Op::LogicalAnd, 0), (Op::LogicalAnd, 0), (Op::LogicalNotEqual, 1)]);
                (g.splat(Num::BOOL, 1), op, Some(g.splat(Num::BOOL, amount)))
            }
            kind => {
                let start = if routine.is_sealed { constant(g, num) } else { g.new_leaf(num) };
                let amount = (kind == "linear followers" || num != counted).then(|| constant(g, num));
                (start, g.any(&[Op::IAdd, Op::IAdd, Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseXor]), amount)
            }
        };
        let slot = Slot::first_of(routine.declare(g, std::slice::from_ref(&start), false));
        self.followers.push(Follower { slot, start, op, amount });
    }

    /// The operands of `OpLoopMerge` after its blocks. Each promise in them holds.
    fn control(&self, g: &mut Generator) -> Words {
        let hints = [
            ("plain loops", 5, LoopControl::NONE),
            ("Unroll", 4, LoopControl::UNROLL),
            ("DontUnroll", 1, LoopControl::DONT_UNROLL),
        ];
        let (mut control, mut literals) = (g.pick(&hints).2, Vec::new());
        let may_unroll = control != LoopControl::DONT_UNROLL;
        if self.is_independent && g.version() >= Version::V1_1 && g.chance(70) {
            if g.sometimes("DependencyLength", 50) {
                control |= LoopControl::DEPENDENCY_LENGTH;
                literals.push(1 + g.below(4));
            } else if g.take("DependencyInfinite").is_some() {
                control |= LoopControl::DEPENDENCY_INFINITE;
            }
        }
        // A last turn that only tests may or may not count as an iteration.
        let (most, has_whole_turns) = (self.counter.turns() as u32, self.layout.test == Place::Continue);
        let entering = self.counter.last_turns.iter().zip(&*g.flow.runs).filter(|(_, runs)| **runs);
        let least = entering.map(|(&last, _)| last as u32 + u32::from(has_whole_turns)).min();
        let least = least.filter(|_| !self.may_break).unwrap_or(0);
        let with_numbers = [
            ("MinIterations", LoopControl::MIN_ITERATIONS, Some(least)),
            ("MaxIterations", LoopControl::MAX_ITERATIONS, Some(most)),
            ("IterationMultiple", LoopControl::ITERATION_MULTIPLE, Some(if least == most { most } else { 1 })),
            ("PeelCount", LoopControl::PEEL_COUNT, may_unroll.then(|| g.below(4))),
            ("PartialCount", LoopControl::PARTIAL_COUNT, may_unroll.then(|| 1 + g.below(4))),
        ];
        for (name, flag, number) in with_numbers {
            if let Some(number) = number.filter(|_| g.version() >= Version::V1_4 && g.sometimes(name, 5)) {
                control |= flag;
                literals.push(number);
            }
        }
        (control.bits(), &literals).into_words()
    }
}

/// A loop that only counts, so that a compiler may work out its trip count and its final values.
pub(super) fn counting(g: &mut Generator) -> Option<()> {
    let mut routine = Routine::new(g, 0);
    routine.has_room(g).then_some(())?;
    let zero = g.splat(Num::UINT, 0);
    let count = Slot::first_of(routine.declare(g, &[zero], true));
    routine.construct(g, |routine, g, merge| {
        let mut it = Loop::any(routine, g);
        it.may_break = g.sometimes("several exits", 30);
        let (slot, may_break) = (it.slot, it.may_break);
        it.write(routine, g, merge, |routine, g| {
            if may_break {
                routine.conditional_jump(g);
            }
            if g.chance(50) {
                let counter = routine.read(g, slot);
                routine.absorb(g, &counter);
            }
            let (old, one) = (routine.read(g, count), g.splat(Num::UINT, 1));
            let new = g.int(Op::IAdd, &old, &one);
            routine.write(g, count, &new);
        });
    });
    routine.results(g).iter().for_each(|val| g.output(val));
    Some(())
}

impl Routine {
    pub fn looped(&mut self, g: &mut Generator, merge: Target) {
        // A condition from before the loop invites unswitching.
        let invariant = g.sometimes("invariant conditions", 12).then(|| self.condition(g));
        let mut it = Loop::any(self, g);
        it.has_steps = true;
        it.may_break = g.sometimes("several exits", 45);
        it.may_continue = g.sometimes("continues", 35);
        let num = it.counter.rule.num;
        if num.is_int() && it.layout.step != Place::Header && g.sometimes("undefined values in the first turn", 5) {
            it.previous = Some(self.declare_undefined(g, num));
        }
        let work = |routine: &mut Routine, g: &mut Generator| {
            if let Some(invariant) = invariant.filter(|_| !routine.is_straight) {
                routine.construct(g, |routine, g, merge| routine.both_ways(g, &invariant, merge, Routine::block));
            }
            if g.is_open() && g.chance(60) {
                routine.update(g);
            }
            routine.block(g);
            if !routine.is_straight && g.sometimes("loops that end in a jump", 6) {
                routine.final_jump(g);
            }
        };
        if g.sometimes("loops without a preheader", 6) {
            let (condition, inner, header) = (self.condition(g), self.merge_block(g), self.plain_block(g));
            let wanted = g.runs_where(&condition, true).contains(&true);
            g.selection_merge(self.label(merge));
            self.fork_on(g, (&condition, wanted), header, merge);
            it.write_from(self, g, header, inner, work);
            self.arrive(g, inner);
            self.go_to(g, merge);
        } else if self.constructs_left > 0 && g.sometimes("headers that are merge blocks", 8) {
            self.constructs_left -= 1;
            let (header, exits) = (self.merge_block(g), std::mem::take(&mut self.exits));
            g.pick(&CONSTRUCTS).2(self, g, header);
            self.exits = exits;
            it.write_from(self, g, header, merge, work);
        } else {
            it.write(self, g, merge, work);
        }
    }
}
