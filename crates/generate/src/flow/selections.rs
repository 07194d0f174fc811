//! Selections by a condition, and jumps out of constructs.

use super::conditions::running;
use super::joins::Target;
use super::locals::Slot;
use super::routine::{Exit, Jump, Routine};
use crate::Construct;
use crate::choice::Named;
use crate::prelude::*;

impl Named for Exit {
    fn name(&self) -> Construct {
        match self.jump {
            Jump::IfBreak => "breaks from selections",
            Jump::SwitchBreak => "breaks from switches",
            Jump::LoopBreak => "breaks from loops",
            Jump::Continue => "continues",
            Jump::Return { .. } => "early returns",
        }
    }
}

/// Each arm of a selection gives the value, which invites a select in its place.
pub(super) fn chosen_value(g: &mut Generator, num: Num) -> Option<Val> {
    let mut routine = Routine::new(g, 0);
    routine.has_room(g).then_some(())?;
    let (result, condition) = (routine.declare_undefined(g, num), routine.condition(g));
    routine.construct(g, |routine, g, merge| {
        routine.both_ways(g, &condition, merge, |routine, g| {
            let val = if g.flow.runs.contains(&true) { routine.operand(g, num) } else { g.leaf(num) };
            routine.write(g, result, &val);
        });
    });
    Some(routine.read(g, result))
}

/// A value that is undefined on one path, and is then used under the same condition.
pub(super) fn value_on_one_path(g: &mut Generator, num: Num) -> Option<Val> {
    let mut routine = Routine::new(g, 0);
    routine.has_room(g).then_some(())?;
    let (other, condition, wanted) = (g.leaf(num), routine.condition(g), g.chance(50));
    let (result, partial) = (Slot::first_of(routine.declare(g, &[other], false)), routine.declare_undefined(g, num));
    routine.construct(g, |routine, g, merge| {
        routine.guarded(g, (&condition, wanted), merge, |routine, g| {
            let val = routine.operand(g, num);
            routine.write(g, partial, &val);
        });
    });
    if num.lanes == 1 && g.sometimes("undefined values that are not selected", 40) {
        let (partial, other) = (g.scope(|g| routine.read(g, partial)), routine.read(g, result));
        return Some(if wanted {
            g.select(&condition, &partial, &other)
        } else {
            g.select(&condition, &other, &partial)
        });
    }
    routine.construct(g, |routine, g, merge| {
        routine.guarded(g, (&condition, wanted), merge, |routine, g| {
            let val = routine.read(g, partial);
            routine.write(g, result, &val);
        });
    });
    Some(routine.read(g, result))
}

impl Routine {
    /// A selection with one arm, which runs where the condition has the value beside it.
    pub fn guarded(
        &mut self,
        g: &mut Generator,
        condition: (&Val, bool),
        merge: Target,
        write: impl FnOnce(&mut Routine, &mut Generator),
    ) {
        let arm = self.plain_block(g);
        g.selection_merge(self.label(merge));
        self.fork_on(g, condition, arm, merge);
        self.arrive(g, arm);
        write(self, g);
        self.go_to(g, merge);
    }

    pub fn both_ways(
        &mut self,
        g: &mut Generator,
        condition: &Val,
        merge: Target,
        mut write: impl FnMut(&mut Routine, &mut Generator),
    ) {
        let (arms, is_true_first) = ([self.plain_block(g), self.plain_block(g)], g.chance(85));
        g.selection_merge(self.label(merge));
        self.fork_on(g, (condition, is_true_first), arms[0], arms[1]);
        for arm in arms {
            self.arrive(g, arm);
            write(self, g);
            self.go_to(g, merge);
        }
    }

    pub fn selection(&mut self, g: &mut Generator, merge: Target) {
        let condition = self.condition(g);
        if g.control.may_repeat_targets && g.sometimes("branches with equal targets", 30) {
            let arm = if g.chance(70) { self.plain_block(g) } else { merge };
            g.selection_merge(self.label(merge));
            self.fork(g, &condition, arm, arm);
            if arm != merge {
                self.arrive(g, arm);
                self.arm(g);
            }
            return self.go_to(g, merge);
        }
        if g.sometimes("breaks from selections", 6) {
            self.exits.push(Exit { jump: Jump::IfBreak, target: merge, needs_uniform: false });
        }
        // An only arm is one that runs.
        let outcomes = running(g, &condition);
        let wanted = if g.chance(80) { outcomes.contains(&1) } else { !outcomes.contains(&0) };
        match g.pick(&[("if", false), ("if-else", true)]).1 {
            false => self.guarded(g, (&condition, wanted), merge, Routine::arm),
            true => self.both_ways(g, &condition, merge, Routine::arm),
        }
        self.exits.retain(|exit| exit.target != merge);
    }

    /// A block that may end in a jump.
    pub fn arm(&mut self, g: &mut Generator) {
        self.block(g);
        if g.chance(20) {
            self.final_jump(g);
        }
    }

    /// If every arm has one, their merge block is unreachable.
    pub fn final_jump(&mut self, g: &mut Generator) {
        if g.is_open() && !g.control.is_continuing {
            self.any_exit(g, g.flow.is_uniform).into_iter().for_each(|exit| self.jump(g, exit));
        }
    }

    fn any_exit(&self, g: &mut Generator, is_uniform: bool) -> Option<Exit> {
        g.first_that(&self.exits, |_, &exit| (is_uniform || !exit.needs_uniform).then_some(exit))
    }

    pub fn jump(&mut self, g: &mut Generator, exit: Exit) {
        let Jump::Return { has_value } = exit.jump else { return self.go_to(g, exit.target) };
        let value = has_value.then(|| self.locals[0].whole(g));
        self.edge(g, exit.target, g.flow.runs.clone());
        g.effect(if has_value { Op::ReturnValue } else { Op::Return }, value);
    }

    pub fn conditional_jump(&mut self, g: &mut Generator) -> Option<()> {
        (!self.exits.is_empty() && !self.is_straight).then_some(())?;
        let condition = self.condition(g);
        // The first point stays, so that the rest of the construct runs.
        let wanted = running(g, &condition).first() == Some(&0);
        let is_uniform = g.flow.is_uniform && g.are_together(&g.runs_where(&condition, wanted));
        match self.any_exit(g, is_uniform) {
            Some(exit) => self.jump_if(g, (&condition, wanted), exit, true),
            None => self.absorb(g, &condition),
        }
        if g.chance(70) {
            self.update(g);
        }
        Some(())
    }

    /// As a bare branch, or as a selection whose arm may do more.
    pub fn jump_if(&mut self, g: &mut Generator, condition: (&Val, bool), exit: Exit, may_work: bool) {
        let is_bare = match exit.jump {
            Jump::IfBreak => true,
            Jump::Return { .. } => false,
            _ => g.pick(&[("jumps without a merge", true), ("jumps from selections", false)]).1,
        };
        if is_bare {
            let next = self.plain_block(g);
            self.fork_on(g, condition, exit.target, next);
            return self.arrive(g, next);
        }
        self.construct(g, |routine, g, merge| {
            routine.guarded(g, condition, merge, |routine, g| {
                if may_work && g.chance(50) {
                    // A jump from here might part the invocations before this one.
                    let exits = std::mem::take(&mut routine.exits);
                    routine.block(g);
                    routine.exits = exits;
                }
                routine.jump(g, exit);
            });
        });
    }

    /// Tells an optimiser of a bound that holds, or leaves the entry point on a path that nothing takes.
    pub fn dead_end(&mut self, g: &mut Generator) -> Option<()> {
        (!self.is_straight && !g.control.is_continuing).then_some(())?;
        let val = self.known_integer(g)?;
        let highest = running(g, &val).into_iter().max().unwrap_or(0);
        let highest = g.splat(val.num, highest);
        let (op, wanted) = g.any(&[(Op::UGreaterThan, true), (Op::ULessThanEqual, false)]);
        let condition = g.int(op, &val, &highest);
        if !wanted && g.sometimes("OpAssumeTrueKHR", 30) && g.require(&[Capability::ExpectAssumeKHR]).is_some() {
            g.effect(Op::AssumeTrueKHR, &condition);
        } else {
            let returns = self.is_in_entry_point && g.sometimes("returns from the entry point", 50);
            let end = if returns { Op::Return } else { Op::Unreachable };
            self.construct(g, |routine, g, merge| {
                routine.guarded(g, (&condition, wanted), merge, |_, g| g.effect(end, ()))
            });
        }
        self.absorb(g, &val);
        Some(())
    }
}
