//! Changes the fields of steps: plainer operands, so that the steps that made the old ones can go, and smaller numbers.

use ir::{Id, Op};
use transform::steps::donation::AddFunction;
use transform::wire::{self, NumberKind, Role};
use transform::{Context, Hazards, Step};

use super::timeline::{Candidate, Entry, Timeline};
use super::{Phase, Progress};

/// How many ways of doing without one step are tested.
const TESTED_DETOURS: usize = 3;
/// How many values of the same type are tried in place of one, by replay.
const STAND_INS: usize = 24;
/// The fields whose numbers say how much or which, rather than where or of what kind.
const PARAMETERS: [&str; 5] = ["word", "peel_count", "partial_count", "component", "index"];
/// The first of the three fields that name an instruction.
const ANCHOR: &str = "base_instruction_result_id";

#[derive(Clone, Default)]
pub(super) struct Simplify {
    /// How many steps are dealt with, from the last.
    done: usize,
    /// What is left to try for the next step, last first.
    queue: Option<Vec<Candidate>>,
}

impl Phase for Simplify {
    fn propose(&mut self, progress: &mut Progress) -> Option<Candidate> {
        loop {
            let at = progress.best.entries.len().checked_sub(self.done + 1)?;
            let queue = self.queue.get_or_insert_with(|| {
                let timeline = Timeline::new(&progress.origin, &progress.best);
                let mut queue: Vec<Candidate> = detours(&timeline, at).take(TESTED_DETOURS).collect();
                queue.extend(smaller_numbers(&timeline, at).filter(|candidate| candidate.words != progress.best.words));
                queue.reverse();
                queue
            });
            if let Some(candidate) = queue.pop() {
                return Some(candidate);
            }
            (self.done, self.queue) = (self.done + 1, None);
        }
    }

    fn learn(&mut self, is_interesting: bool) {
        if is_interesting {
            self.queue = None;
        }
    }
}

/// One number in a step's message.
#[derive(Clone, Copy, PartialEq)]
struct Number {
    field: &'static str,
    kind: NumberKind,
    value: u32,
}

fn numbers(step: &Step) -> Vec<Number> {
    let mut numbers = Vec::new();
    step.changed(|message| {
        wire::for_each_number_mut(message, &mut |field, kind, &mut value| numbers.push(Number { field, kind, value }))
    });
    numbers
}

/// A step that is changed is no longer the one whose hazards the starting sequence had.
fn edited(entry: &Entry, edit: impl FnOnce(&mut [Number])) -> Entry {
    let old = numbers(&entry.step);
    let mut new = old.clone();
    edit(&mut new);
    if new == old {
        return entry.clone();
    }
    let mut new = new.into_iter();
    let step = entry.step.changed(|message| {
        wire::for_each_number_mut(message, &mut |_, _, value| {
            *value = new.next().map_or(*value, |number| number.value)
        });
    });
    Entry { step, tolerated: Hazards::default(), is_culprit: entry.is_culprit }
}

/// The sequence with a step's parameters at 0, or failing that at no more than 1.
fn smaller_numbers(timeline: &Timeline, at: usize) -> Option<Candidate> {
    let capped = |cap: u32| {
        let mut entries = timeline.entries.to_vec();
        entries[at] = edited(&entries[at], |numbers| {
            let is_parameter =
                |number: &&mut Number| number.kind == NumberKind::Plain && PARAMETERS.contains(&number.field);
            numbers.iter_mut().filter(is_parameter).for_each(|number| number.value = number.value.min(cap));
        });
        Some(timeline.replay(entries, at)).filter(|candidate| candidate.entries.len() == timeline.entries.len())
    };
    capped(0).or_else(|| capped(1))
}

/// Sequences without the step at `at`, in which the later steps name other values and places, and all apply.
fn detours(timeline: &Timeline, at: usize) -> impl Iterator<Item = Candidate> {
    let (dropped, later) = (&timeline.entries[at], &timeline.entries[at + 1..]);
    let mut made = Vec::new();
    wire::for_each_id(dropped.step.message(), &mut |id, role| made.extend((role == Role::Fresh).then_some(id)));
    let named = later.iter().flat_map(|entry| numbers(&entry.step));
    let named: Vec<Number> =
        named.filter(|number| number.kind == NumberKind::Reference && made.contains(&Id(number.value))).collect();

    let cx = timeline.before(at + 1).0;
    let value = named.iter().find(|number| number.field != ANCHOR).map(|number| Id(number.value));
    let values = value.map_or(vec![Id::NONE], |value| stand_ins(&cx, &dropped.step, value, &made));
    let anchor = named.iter().find(|number| number.field == ANCHOR).map(|number| Id(number.value));
    let anchors = anchor.map_or(vec![[0; 3]], |anchor| places(&cx, &dropped.step, anchor, &made));
    let is_hopeless = named.is_empty() || dropped.step.as_kind::<AddFunction>().is_some();

    let choices =
        values.into_iter().flat_map(move |value| anchors.clone().into_iter().map(move |place| (value, place)));
    choices.filter(move |_| !is_hopeless).filter_map(move |(stand_in, place)| {
        let redirect = |numbers: &mut [Number]| {
            for index in 0..numbers.len() {
                match numbers[index] {
                    Number { field: ANCHOR, value: id, .. } if made.contains(&Id(id)) => {
                        numbers[index..].iter_mut().zip(place).for_each(|(number, new)| number.value = new);
                    }
                    Number { kind: NumberKind::Reference, value: id, .. } if Some(Id(id)) == value => {
                        numbers[index].value = stand_in.0
                    }
                    _ => {}
                }
            }
        };
        let entries = timeline.entries[..at].iter().cloned().chain(later.iter().map(|entry| edited(entry, redirect)));
        Some(timeline.replay(entries.collect(), at)).filter(|candidate| candidate.entries.len() == at + later.len())
    })
}

/// What may stand for `id`: first what its maker was given, then the oldest others of its sort.
fn stand_ins(cx: &Context, maker: &Step, id: Id, made: &[Id]) -> Vec<Id> {
    let (op, ty) = (cx.op_of(id), cx.type_of(id));
    let is_alike =
        |&other: &Id| !made.contains(&other) && cx.type_of(other) == ty && (ty.is_some() || cx.op_of(other) == op);
    let mut given = Vec::new();
    wire::for_each_id(maker.message(), &mut |other, _| given.push(other));
    let mut others: Vec<Id> = match ty {
        Some(ty) => cx.with_result_type(ty).filter_map(|inst| cx.result(inst)).collect(),
        None if op == Op::Label => cx
            .block(id)
            .into_iter()
            .flat_map(|block| cx.dominator_chain(block))
            .take(2)
            .map(|block| cx.label(block))
            .collect(),
        None => cx.globals().filter_map(|inst| cx.result(inst)).collect(),
    };
    let is_in_reach = |other: Id| {
        let site = cx.def(id).filter(|&site| ty.is_some() && cx.block_of(site).is_some());
        site.is_none_or(|site| cx.is_available_before(other, site))
    };
    others.retain(|&other| is_in_reach(other) && !given.contains(&other));
    // A value from the same opcode is the likeliest to keep the bug.
    others.sort_by_key(|&other| (cx.op_of(other) != op, other));
    given.dedup();
    given.into_iter().chain(others).filter(is_alike).take(STAND_INS).collect()
}

/// Descriptors of instructions near `anchor`: the one that its maker names, and those that follow it.
fn places(cx: &Context, maker: &Step, anchor: Id, made: &[Id]) -> Vec<[u32; 3]> {
    let numbers = numbers(maker);
    let descriptor = numbers.array_windows().find(|[base, _opcode, _skipped]| base.field == ANCHOR);
    let named = descriptor.map(|fields| fields.map(|number| number.value));
    let block = cx.defining_block(anchor);
    let start = cx.def(anchor).filter(|&inst| cx.op(inst) != Op::Label).or(block.map(|block| cx.block_start(block)));
    let following = start.filter(|_| block.is_some()).into_iter().flat_map(|start| cx.onwards(start));
    let next = following.filter_map(|inst| cx.result(inst)).find(|id| !made.contains(id));
    let next = next.map(|id| [id.0, cx.op_of(id).0.into(), 0]);
    let exit = block.map(|block| [cx.label(block).0, cx.op(cx.block_exit(block)).0.into(), 0]);
    named.into_iter().chain(next).chain(exit).collect()
}
