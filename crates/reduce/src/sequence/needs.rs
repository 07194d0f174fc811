//! Finds the earlier steps without which a step does not apply. This takes replays, but no test.
//!
//! A step needs the makers of the ids that it names. It may also need a constant that it looks up, a fact, or a block
//! of some shape. Those needs show when it is refused, and are found by bisecting the steps before it.

use std::ops::RangeInclusive;

use ir::Id;
use rustc_hash::FxHashMap;
use transform::Context;
use transform::wire::{self, NumberKind};

use super::timeline::Timeline;

/// Positions in the timeline, ascending.
pub(super) type Support = Vec<usize>;

/// A step that needs more than this many is a poor witness, and is not looked into unless it is the culprit.
const LARGEST_SUPPORT: usize = 48;
/// Bounds the work on a long sequence, in steps replayed.
const EFFORT: usize = 1_500_000;
/// Copying this many instructions takes about as long as replaying a step.
const COPIED_PER_STEP: usize = 100;
/// How many unnamed needs of each kind of step are remembered as first guesses.
const GUESSES: usize = 4;
/// The operand types of SPIRV-Tools that are ids, as a donated function's instructions give them.
const ID_OPERAND_TYPES: RangeInclusive<u32> = 1..=5;

pub(super) struct Needs<'t> {
    timeline: &'t Timeline,
    /// For each step, the makers of the ids that it names.
    named: Vec<Vec<usize>>,
    /// For each step, itself and all that it needs, if that is known and little.
    pub supports: Vec<Option<Support>>,
    guesses: FxHashMap<u32, Vec<usize>>,
    effort: usize,
}

impl<'t> Needs<'t> {
    /// Shows `observe` the result of each step that has a known support, and the module's age before it.
    pub fn new(timeline: &'t Timeline, mut observe: impl FnMut(usize, &Context, usize)) -> Needs<'t> {
        let (supports, guesses) = Default::default();
        let mut needs = Needs { timeline, named: named_needs(timeline), supports, guesses, effort: 0 };
        for at in 0..timeline.entries.len() {
            let support = needs.support_of(at).and_then(|mut support| {
                let (cx, age) = needs.complete(&mut support, LARGEST_SUPPORT)?;
                observe(at, &cx, age);
                Some(support)
            });
            needs.supports.push(support);
        }
        needs
    }

    fn support_of(&self, at: usize) -> Option<Support> {
        let mut support = vec![at];
        for &need in &self.named[at] {
            merge(&mut support, self.supports[need].as_ref()?);
        }
        (self.effort < EFFORT).then_some(support)
    }

    /// The steps at these positions and all that they need, however many.
    pub fn closure(&mut self, positions: impl Iterator<Item = usize>) -> Support {
        let mut set = Vec::new();
        positions.for_each(|at| self.include(&mut set, at));
        self.complete(&mut set, usize::MAX);
        set
    }

    fn include(&self, set: &mut Support, at: usize) {
        let mut pending = vec![at];
        while let Some(at) = pending.pop() {
            let Err(place) = set.binary_search(&at) else { continue };
            set.insert(place, at);
            match self.supports.get(at).and_then(Option::as_ref) {
                Some(support) => merge(set, support),
                None => pending.extend(&self.named[at]),
            }
        }
    }

    /// Adds steps until all of the set apply. Gives the state after them, and the module's age before the last.
    fn complete(&mut self, set: &mut Support, limit: usize) -> Option<(Context, usize)> {
        while set.len() <= limit {
            let (mut cx, mut age) = (self.start_from(0), 0);
            let refused = set.iter().copied().find(|&at| {
                age = cx.age();
                !self.timeline.entries[at].attempt(&mut cx).is_applied()
            });
            self.effort += set.len();
            let Some(refused) = refused else { return Some((cx, age)) };
            let need = self.guess(set, refused).or_else(|| self.bisect(set, refused))?;
            self.include(set, need);
        }
        None
    }

    /// Steps of one kind tend to need the same few things, such as the constant `true`.
    fn guess(&mut self, set: &Support, refused: usize) -> Option<usize> {
        let guesses = self.guesses.get(&self.timeline.entries[refused].step.kind().number())?.clone();
        guesses.into_iter().filter(|guess| *guess < refused && !set.contains(guess)).find(|&guess| {
            let mut larger = set.clone();
            self.include(&mut larger, guess);
            self.applies(0, &larger, refused)
        })
    }

    /// The last step of a shortest start of the timeline with which `refused` applies.
    fn bisect(&mut self, set: &Support, refused: usize) -> Option<usize> {
        let (mut too_short, mut enough) = (0, refused);
        while enough - too_short > 1 {
            let middle = too_short.midpoint(enough);
            *(if self.applies(middle, set, refused) { &mut enough } else { &mut too_short }) = middle;
        }
        let need = Some(too_short).filter(|need| *need < refused && !set.contains(need))?;
        if self.supports.get(need).and_then(Option::as_ref).is_some_and(|support| support.len() <= 2) {
            let guesses = self.guesses.entry(self.timeline.entries[refused].step.kind().number()).or_default();
            guesses.retain(|&guess| guess != need);
            guesses.insert(0, need);
            guesses.truncate(GUESSES);
        }
        Some(need)
    }

    /// Whether `last` applies after the first `prefix` steps and the later ones of `set` that precede it.
    fn applies(&mut self, prefix: usize, set: &Support, last: usize) -> bool {
        let mut cx = self.start_from(prefix);
        for &at in set.iter().filter(|&at| (prefix..last).contains(at)) {
            self.timeline.entries[at].attempt(&mut cx);
            self.effort += 1;
        }
        self.timeline.entries[last].attempt(&mut cx).is_applied()
    }

    fn start_from(&mut self, position: usize) -> Context {
        let (cx, replayed) = self.timeline.before(position);
        self.effort += replayed + cx.age() / COPIED_PER_STEP;
        cx
    }
}

fn merge(set: &mut Support, more: &Support) {
    set.extend(more);
    set.sort();
    set.dedup();
}

fn named_needs(timeline: &Timeline) -> Vec<Vec<usize>> {
    let mut makers: FxHashMap<Id, usize> = FxHashMap::default();
    let needs = timeline.entries.iter().enumerate().map(|(at, entry)| {
        let mut needs = Vec::new();
        entry.step.changed(|message| {
            wire::for_each_number_mut(message, &mut |field, kind, &mut number| match kind {
                // The key of a map names something that is dealt with if it is there.
                NumberKind::Reference if field == "first" => {}
                NumberKind::Reference => needs.extend(makers.get(&Id(number))),
                NumberKind::Fresh if number != 0 => _ = makers.insert(Id(number), at),
                _ => {}
            });
        });
        if let Some(function) = entry.step.as_kind::<transform::steps::donation::AddFunction>() {
            let operands = function.instruction.iter().flat_map(|inst| &inst.input_operand);
            let ids = operands.filter(|operand| ID_OPERAND_TYPES.contains(&operand.operand_type));
            needs.extend(ids.flat_map(|operand| &operand.operand_data).filter_map(|&id| makers.get(&Id(id))));
        }
        needs.sort_unstable();
        needs.dedup();
        needs.retain(|&need| need != at);
        needs
    });
    needs.collect()
}
