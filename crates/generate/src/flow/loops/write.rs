//! The blocks of a loop.

use super::{Blocks, Follower, Loop, Place};
use crate::flow::joins::Target;
use crate::flow::locals::Slot;
use crate::flow::routine::{Exit, Jump, Routine};
use crate::prelude::*;

impl Loop {
    pub fn write(
        self,
        routine: &mut Routine,
        g: &mut Generator,
        merge: Target,
        work: impl FnOnce(&mut Routine, &mut Generator),
    ) {
        let header = routine.plain_block(g);
        routine.go_to(g, header);
        self.write_from(routine, g, header, merge, work);
    }

    /// From the header on, which must have its edges.
    pub(super) fn write_from(
        mut self,
        routine: &mut Routine,
        g: &mut Generator,
        header: Target,
        merge: Target,
        work: impl FnOnce(&mut Routine, &mut Generator),
    ) {
        let own = Vec::from_iter(self.followers.iter().map(|it| it.slot).chain(self.previous).chain([self.slot]));
        let is_own = |number| own.contains(&Slot::first_of(number));
        let phis = routine.arrive_with_phis(g, header, |number, local| local.is_free || is_own(number));
        let (control, count, repeats) = (self.control(g), g.flow.runs.len(), g.flow.repeats);
        self.begin_turns(routine, g);
        let outer_exits = std::mem::take(&mut routine.exits);
        let (blocks, needs_uniform) = (self.layout.blocks, g.flow.is_uniform);
        let continuing = if blocks == Blocks::One { header } else { routine.plain_block(g) };
        let body = if blocks == Blocks::All { routine.plain_block(g) } else { continuing };
        let mut work = Some(work);
        let mut work_in = |place, routine: &mut Routine, g: &mut Generator| {
            work.take_if(|_| place == blocks).into_iter().for_each(|work| work(routine, g));
        };

        routine.is_straight = true;
        work_in(Blocks::One, routine, g);
        if self.has_steps && g.sometimes("work in the header", 12) {
            routine.block(g);
        }
        self.step(routine, g, Place::Header);
        let test = self.test(routine, g, Place::Header);
        routine.is_straight = false;
        g.effect(Op::LoopMerge, (routine.label(merge), routine.label(continuing), &control[..]));
        branch(routine, g, test, merge, body);

        if blocks == Blocks::All {
            routine.arrive(g, body);
            self.pass(routine, g, Place::Top, merge);
            if self.may_break {
                let returns = outer_exits.iter().filter(|exit| matches!(exit.jump, Jump::Return { .. }));
                routine
                    .exits
                    .extend(returns.map(|&exit| Exit { needs_uniform: needs_uniform || exit.needs_uniform, ..exit }));
                routine.exits.push(Exit { jump: Jump::LoopBreak, target: merge, needs_uniform });
            }
            if self.has_steps && [self.layout.test, self.layout.step].contains(&Place::Middle) {
                routine.block(g);
            }
            if g.is_open() {
                self.pass(routine, g, Place::Middle, merge);
                // Any earlier, it would skip the test or the step.
                if self.may_continue {
                    routine.exits.push(Exit { jump: Jump::Continue, target: continuing, needs_uniform });
                }
                work_in(Blocks::All, routine, g);
            }
            routine.go_to(g, continuing);
            routine.exits.clear();
        }

        if blocks != Blocks::One && routine.is_reached(continuing) {
            let was_continuing = std::mem::replace(&mut g.control.is_continuing, true);
            routine.arrive(g, continuing);
            work_in(Blocks::NoBody, routine, g);
            if self.has_steps && g.sometimes("work in the continue construct", 20) {
                routine.block(g);
            }
            self.step(routine, g, Place::Continue);
            let test = self.test(routine, g, Place::Continue);
            branch(routine, g, test, merge, header);
            g.control.is_continuing = was_continuing;
        } else if blocks != Blocks::One {
            let unreachable = routine.label(continuing);
            g.begin(unreachable);
            g.effect(Op::Branch, routine.label(header));
            for &(_, phi) in &phis {
                let value = if g.chance(50) { phi.value } else { g.declare_once(Op::Undef, phi.value.ty, ()) };
                g.incoming(phi, value, unreachable);
            }
        }
        for back in routine.take_edges(header) {
            for &(number, phi) in phis.iter() {
                let value = back.locals[number].whole(g);
                g.incoming(phi, value, back.from);
            }
        }
        routine.leave_loop(count);
        (routine.exits, g.flow.repeats) = (outer_exits, repeats);
    }

    /// Gives each turn its points, and the locals their tracks at its start.
    fn begin_turns(&self, routine: &mut Routine, g: &mut Generator) {
        let (count, last_turns) = (g.flow.runs.len(), &self.counter.last_turns);
        let runs = |point: usize| g.flow.runs[point % count] && point / count <= last_turns[point % count];
        g.narrow((0..count * self.counter.turns()).map(runs).collect());
        g.flow.repeats = true;
        // This frees the jumps within it to part the invocations.
        if (self.may_break || self.may_continue) && g.chance(60) {
            g.flow.is_uniform = false;
        }
        routine.loops += 1;
        routine.locals.iter_mut().filter(|local| local.is_free).for_each(|local| local.forget());
        let counter = self.counter.track();
        for Follower { slot, start, op, amount } in &self.followers {
            let amount = amount.as_ref().map_or(&counter, |amount| &amount.lanes[0]);
            routine.locals[slot.local].members[0].lanes[0] = self.counter.recurrence(start, *op, amount);
        }
        routine.locals[self.slot.local].members[0].lanes[0] = counter;
    }

    fn step(&mut self, routine: &mut Routine, g: &mut Generator, place: Place) {
        if place != self.layout.step {
            return;
        }
        let old = routine.read(g, self.slot);
        if let Some(previous) = self.previous {
            let is_later = g.int(Op::INotEqual, &old, &self.counter.start);
            routine.construct(g, |routine, g, merge| {
                routine.guarded(g, (&is_later, true), merge, |routine, g| {
                    let val = routine.read(g, previous);
                    routine.absorb(g, &val);
                });
            });
            routine.write(g, previous, &old);
            routine.locals[previous.local].forget();
        }
        for Follower { slot, op, amount, .. } in &self.followers {
            let new = if *op == Op::LogicalAnd {
                g.splat(Num::BOOL, 0)
            } else {
                let value = routine.read(g, *slot);
                g.int(*op, &value, amount.as_ref().unwrap_or(&old))
            };
            routine.write(g, *slot, &new);
        }
        let new = self.counter.step(g, &old);
        routine.write(g, self.slot, &new);
        self.unstepped = Some(old);
    }

    /// The condition, and its value where the loop ends.
    fn test(&self, routine: &mut Routine, g: &mut Generator, place: Place) -> Option<(Val, bool)> {
        (place == self.layout.test).then_some(())?;
        let unstepped = self.unstepped.clone().filter(|_| !self.counter.rule.tests_stepped);
        let counter = unstepped.unwrap_or_else(|| routine.read(g, self.slot));
        let (mut condition, ends_on) = (self.counter.test(g, &counter), self.counter.rule.ends_on);
        if self.may_break && !g.flow.is_uniform && g.sometimes("loops with two tests in one", 20) {
            let second = routine.condition(g);
            condition = g.int(if ends_on { Op::LogicalOr } else { Op::LogicalAnd }, &condition, &second);
        }
        Some((condition, ends_on))
    }

    /// The step and the test of a place in the body.
    fn pass(&mut self, routine: &mut Routine, g: &mut Generator, place: Place, merge: Target) {
        self.step(routine, g, place);
        if let Some((condition, ends_on)) = self.test(routine, g, place) {
            let exit = Exit { jump: Jump::LoopBreak, target: merge, needs_uniform: false };
            routine.jump_if(g, (&condition, ends_on), exit, false);
        }
    }
}

/// Ends a block with the loop's test, if that is here.
fn branch(routine: &mut Routine, g: &mut Generator, test: Option<(Val, bool)>, merge: Target, next: Target) {
    match test {
        Some((condition, ends_on)) => routine.fork_on(g, (&condition, ends_on), merge, next),
        None => routine.go_to(g, next),
    }
}
