//! Switches, whose cases are the values that the selector takes, and near misses.

use ir::Words;

use super::conditions::{exact_expr, running};
use super::joins::Target;
use super::locals::constant;
use super::routine::{Exit, Jump, Routine};
use crate::operands::{Source, interesting};
use crate::prelude::*;
use crate::value::at;

const MOST_VALUES: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Default {
    Merge,
    OwnCase,
    SharedCase,
    /// Only if each value has a literal.
    Unreachable,
}

struct Case {
    literals: Vec<u64>,
    target: Target,
}

/// Most of the values, and one or two that differ from them in a way that a compiler might overlook.
fn literals(g: &mut Generator, values: &[u64], width: Width) -> Vec<u64> {
    let mut literals = Vec::new();
    for &value in values {
        if !literals.contains(&value) && literals.len() < MOST_VALUES && g.chance(85) {
            literals.push(value);
        }
    }
    for _ in 0..g.below(3).max(literals.is_empty().into()) {
        let value = g.any(values);
        let near = [value.wrapping_add(1), value.wrapping_sub(1), value ^ 1 << (width - 1), value ^ 1 << (width / 2)];
        let miss = g.any(&near) & mask(width);
        if !literals.contains(&miss) {
            literals.insert(g.below(literals.len() as u32 + 1) as usize, miss);
        }
    }
    literals
}

impl Routine {
    fn selector(&mut self, g: &mut Generator) -> Val {
        let num = g.int_num().scalar();
        if let Some(known) = (self.is_sealed || self.loops > 0 || g.chance(25)).then(|| self.known_integer(g)).flatten()
        {
            return known;
        }
        if self.is_sealed {
            return constant(g, num);
        }
        if self.may_call_out(g) && g.sometimes("computed selectors", 25) {
            return exact_expr(g, num);
        }
        // A dense range invites a table, or a test of the range.
        let is_dense = g.sometimes("dense cases", 50);
        let lowest = if g.chance(50) { 0 } else { interesting(&mut g.rng, num).wrapping_sub(2) };
        let draw =
            |rng: &mut Rng| if is_dense { lowest.wrapping_add(rng.random_range(0..5)) } else { interesting(rng, num) };
        if g.chance(70) { g.leaf_from(Source::Varying, num, draw) } else { g.leaf_with(num, draw) }
    }

    pub fn switch(&mut self, g: &mut Generator, merge: Target) {
        let selector = self.selector(g);
        let values = running(g, &selector);
        let literals = literals(g, &values, selector.num.width);
        let count = literals.len().min(g.any(&[1, 2, 3, 3, 4]));
        let mut cases = Vec::from_iter(literals[..count].iter().map(|&it| Case { literals: vec![it], target: merge }));
        let mut skipping = Case { literals: Vec::new(), target: merge };
        for &literal in &literals[count..] {
            cases.get_mut(g.below(count as u32 + 1) as usize).unwrap_or(&mut skipping).literals.push(literal);
        }

        let defaults = [
            ("defaults that are the merge", 3, Default::Merge),
            ("defaults of their own", 4, Default::OwnCase),
            ("defaults that share a case", 2, Default::SharedCase),
            ("unreachable defaults", 1, Default::Unreachable),
        ];
        let is_complete = !g.control.is_continuing && values.iter().all(|value| literals.contains(value));
        let fits =
            |_: &mut Generator, it: &(_, _, Default)| (is_complete || it.2 != Default::Unreachable).then_some(it.2);
        let kind = g.first_that(&defaults, fits).unwrap_or(Default::Merge);
        let place = g.below(count as u32 + u32::from(kind != Default::SharedCase)) as usize;
        if matches!(kind, Default::OwnCase | Default::Unreachable) {
            cases.insert(place, Case { literals: Vec::new(), target: merge });
        }
        cases.iter_mut().for_each(|case| case.target = self.plain_block(g));
        let default = if kind == Default::Merge { merge } else { cases[place].target };

        let mut listed = Vec::from_iter(&cases);
        listed.insert(if g.chance(50) { 0 } else { cases.len() }, &skipping);
        self.dispatch(g, &selector, &listed, default, merge);
        let dead_end = (kind == Default::Unreachable).then_some(default);
        self.breakable(merge, |routine| {
            for (number, case) in cases.iter().enumerate() {
                routine.arrive(g, case.target);
                if Some(case.target) == dead_end {
                    g.effect(Op::Unreachable, ());
                } else {
                    let next = cases.get(number + 1).map(|next| next.target).filter(|&next| Some(next) != dead_end);
                    routine.case(g, next, merge);
                }
            }
        });
    }

    /// A switch with only a default, which is there to be broken out of.
    pub fn single_case(&mut self, g: &mut Generator, merge: Target) {
        let selector = if g.chance(70) { g.splat(Num::UINT, 0) } else { self.selector(g) };
        let target = self.plain_block(g);
        self.dispatch(g, &selector, &[&Case { literals: Vec::new(), target }], target, merge);
        self.arrive(g, target);
        self.breakable(merge, |routine| {
            routine.conditional_jump(g);
            routine.case(g, None, merge);
        });
    }

    fn breakable(&mut self, merge: Target, write: impl FnOnce(&mut Routine)) {
        let outer = self.exits.clone();
        self.exits.retain(|exit| exit.jump != Jump::SwitchBreak);
        self.exits.push(Exit { jump: Jump::SwitchBreak, target: merge, needs_uniform: false });
        write(self);
        self.exits = outer;
    }

    /// Ends the header. A case that falls through must be listed just before the next.
    fn dispatch(&mut self, g: &mut Generator, selector: &Val, cases: &[&Case], default: Target, merge: Target) {
        // Invocations that come to one case by different values need not be together.
        let invocations = g.stage.invocations as usize;
        g.flow.is_uniform &= running(g, selector).chunks(invocations).all(|turn| turn.iter().all(|&it| it == turn[0]));
        let points = selector.lanes[0].exact().expect("a selector is exact");
        let goes_to =
            |point| cases.iter().find(|it| it.literals.contains(&at(points, point))).map_or(default, |it| it.target);
        let mut targets = Vec::from_iter(cases.iter().filter(|case| !case.literals.is_empty()).map(|case| case.target));
        if !targets.contains(&default) {
            targets.push(default);
        }
        for target in targets {
            let runs = g.flow.runs.iter().enumerate().map(|(point, &runs)| runs && goes_to(point) == target);
            self.edge(g, target, runs.collect());
        }
        let mut pairs = Words::new();
        for case in cases {
            for &literal in &case.literals {
                (&g.literal(selector.value.ty, literal)[..], self.label(case.target)).append_to(&mut pairs);
            }
        }
        g.selection_merge(self.label(merge));
        g.effect(Op::Switch, (selector, self.label(default), &pairs[..]));
    }

    fn case(&mut self, g: &mut Generator, next: Option<Target>, merge: Target) {
        if g.chance(92) {
            self.arm(g);
        }
        match next.filter(|_| g.is_open() && g.sometimes("fall-through", 35)) {
            Some(next) if g.sometimes("conditional fall-through", 20) => {
                let (condition, wanted) = (self.condition(g), g.chance(50));
                self.fork_on(g, (&condition, wanted), next, merge);
            }
            next => self.go_to(g, next.unwrap_or(merge)),
        }
    }
}
