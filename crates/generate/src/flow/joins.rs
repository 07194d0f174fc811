//! Edges, and the blocks where they meet. This is where the flow, the pool and the locals follow the paths.

use std::rc::Rc;

use ir::build::{Label, Phi};

use super::locals::{Home, Local};
use super::routine::Routine;
use crate::prelude::*;
use crate::value::at;

/// A join, by its number. Those of an inner construct have higher ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Target(usize);

/// A block that is yet to be begun, or the end of a function.
pub(super) struct Join {
    label: Label,
    /// At a merge block, invocations that have parted meet again.
    is_merge: bool,
    is_uniform: bool,
    edges: Vec<Edge>,
}

/// The state at the end of a block, for the points that go one way.
pub(super) struct Edge {
    pub from: Label,
    runs: Rc<[bool]>,
    is_uniform: bool,
    /// How many of the routine's loops its points count the turns of.
    loops: u32,
    pub locals: Vec<Local>,
    pool: Vec<Val>,
}

/// What a track is in one turn for each of `count` points further out.
pub(super) fn in_turn(track: &Track, count: usize, turn: impl Fn(usize) -> usize) -> Track {
    let pick = |points: &[u64]| (0..count).map(|point| at(points, point + count * turn(point))).collect();
    if track.points().is_some_and(|points| points.len() > count) { track.rearranged(pick) } else { track.clone() }
}

impl Routine {
    pub fn merge_block(&mut self, g: &mut Generator) -> Target {
        self.joins.push(Join { label: g.label(), is_merge: true, is_uniform: g.flow.is_uniform, edges: Vec::new() });
        Target(self.joins.len() - 1)
    }

    pub fn plain_block(&mut self, g: &mut Generator) -> Target {
        let target = self.merge_block(g);
        self.joins[target.0].is_merge = false;
        target
    }

    pub fn label(&self, target: Target) -> Label {
        self.joins[target.0].label
    }

    /// Notes that these points go from the open block to a target.
    pub fn edge(&mut self, g: &Generator, target: Target, runs: Rc<[bool]>) {
        let is_uniform = !runs.contains(&true) || g.flow.is_uniform && g.are_together(&runs);
        if !is_uniform {
            // Those that leave miss the blocks of the constructs within the target's.
            self.joins[target.0 + 1..].iter_mut().for_each(|join| join.is_uniform = false);
        }
        let (locals, pool) = (self.locals.clone(), g.pool.clone());
        self.joins[target.0].edges.push(Edge { from: g.block(), runs, is_uniform, loops: self.loops, locals, pool });
    }

    /// Ends the block, if it is open.
    pub fn go_to(&mut self, g: &mut Generator, target: Target) {
        if g.is_open() {
            self.edge(g, target, g.flow.runs.clone());
            g.effect(Op::Branch, self.label(target));
        }
    }

    pub fn fork(&mut self, g: &mut Generator, condition: &Val, yes: Target, no: Target) {
        if yes == no {
            self.edge(g, yes, g.flow.runs.clone());
        } else {
            self.edge(g, yes, g.runs_where(condition, true));
            self.edge(g, no, g.runs_where(condition, false));
        }
        g.branch(condition, self.label(yes), self.label(no));
    }

    /// Goes to `target` where the condition is `wanted`, and to `other` elsewhere.
    pub fn fork_on(&mut self, g: &mut Generator, (condition, wanted): (&Val, bool), target: Target, other: Target) {
        let (yes, no) = if wanted { (target, other) } else { (other, target) };
        self.fork(g, condition, yes, no);
    }

    pub fn take_edges(&mut self, target: Target) -> Vec<Edge> {
        std::mem::take(&mut self.joins[target.0].edges)
    }

    pub fn is_reached(&self, target: Target) -> bool {
        !self.joins[target.0].edges.is_empty()
    }

    /// Begins a block. If nothing leads there, it ends at once.
    pub fn arrive(&mut self, g: &mut Generator, target: Target) {
        if self.is_reached(target) {
            let is_redundant = self.joins[target.0].is_merge && g.sometimes("redundant phis", 8);
            self.arrive_with_phis(g, target, |_, local| is_redundant && local.is_free);
        } else {
            g.begin(self.label(target));
            g.effect(Op::Unreachable, ());
        }
    }

    /// Gives the phis, by their locals. Those that `needs_phi` names get one even if all edges agree.
    pub fn arrive_with_phis(
        &mut self,
        g: &mut Generator,
        target: Target,
        needs_phi: impl Fn(usize, &Local) -> bool,
    ) -> Vec<(usize, Phi)> {
        g.begin(self.label(target));
        let mut edges = self.meet(g, target);
        if g.chance(30) {
            edges.reverse();
        }
        let mut phis = Vec::new();
        for (number, local) in self.locals.iter_mut().enumerate() {
            let Home::Value(value) = local.home else { continue };
            if needs_phi(number, local) || edges.iter().any(|edge| edge.locals[number].home != local.home) {
                let phi = g.phi(value.ty);
                for edge in &edges {
                    let value = edge.locals[number].whole(g);
                    g.incoming(phi, value, edge.from);
                }
                local.home = Home::Value(phi.value);
                phis.push((number, phi));
            }
        }
        phis
    }

    /// Takes up the flow and the tracks of a target's edges. What all of them have in the pool dominates the target.
    pub fn meet(&mut self, g: &mut Generator, target: Target) -> Vec<Edge> {
        let edges = self.take_edges(target);
        let (join, first) = (&self.joins[target.0], &edges[0]);
        g.flow.is_uniform = join.is_uniform && (join.is_merge || edges.iter().all(|edge| edge.is_uniform));
        g.flow.runs = (0..first.runs.len()).map(|point| edges.iter().any(|edge| edge.runs[point])).collect();

        let all_have = |(at, val): &(usize, &Val)| {
            edges.iter().all(|edge| edge.pool.get(*at).is_some_and(|other| other.value == val.value))
        };
        g.pool = first.pool.iter().enumerate().take_while(all_have).map(|(_, val)| val.clone()).collect();
        let all_have = |(at, local): &(usize, &Local)| {
            edges.iter().all(|edge| edge.locals.get(*at).is_some_and(|other| other.key == local.key))
        };
        self.locals = first.locals.iter().enumerate().take_while(all_have).map(|(_, local)| local.clone()).collect();

        let taken = Vec::from_iter(edges.iter().filter(|edge| edge.runs.contains(&true)));
        let which = |point| taken.iter().position(|edge| edge.runs[point]).unwrap_or(0) as u64;
        let selector = Track::Exact((0..first.runs.len()).map(which).collect());
        for slot in Vec::from_iter(self.slots()) {
            for (lane, track) in self.locals[slot.local].members[slot.member].lanes.iter_mut().enumerate() {
                let all =
                    Vec::from_iter(taken.iter().map(|it| &it.locals[slot.local].members[slot.member].lanes[lane]));
                match all[..] {
                    [] => {}
                    [one, ..] if all.iter().all(|&other| other == one) => *track = one.clone(),
                    _ => *track = Track::chosen(&selector, &all),
                }
            }
        }
        edges
    }

    /// Ends a loop that `count` points enter. Each leaves by the first edge that it comes to, with that turn's values.
    pub fn leave_loop(&mut self, count: usize) {
        self.loops -= 1;
        let all = self.joins.iter_mut().flat_map(|join| &mut join.edges);
        let leaving = Vec::from_iter(all.filter(|edge| edge.loops > self.loops));
        let first_turn = |edge: &Edge, point| edge.runs.iter().skip(point).step_by(count).position(|&runs| runs);
        let last_turn = |point| leaving.iter().filter_map(|edge| first_turn(edge, point)).min().unwrap_or(0);
        let turns = Vec::from_iter((0..count).map(last_turn));
        for edge in leaving {
            edge.loops = self.loops;
            edge.runs = (0..count).map(|point| edge.runs[point + count * turns[point]]).collect();
            let pooled = edge.pool.iter_mut().flat_map(|val| &mut val.lanes);
            for track in edge.locals.iter_mut().flat_map(Local::tracks).chain(pooled) {
                *track = in_turn(track, count, |point| turns[point]);
            }
        }
    }
}
