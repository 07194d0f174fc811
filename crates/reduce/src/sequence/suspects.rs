//! Lines up the steps that may matter, cheapest first, and says how likely each is to be the first that does.

use ir::{Id, Inst, Module, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use transform::wire::{self, Role};
use transform::{Context, Step};

use super::needs::Needs;
use super::timeline::Timeline;

/// The shares of suspicion, once there is a culprit, for steps that touch the same values or blocks as one.
const NEARNESS: f64 = 0.35;
/// For steps that bring an opcode, or a use of one opcode by another, that the steps before them do not.
const NOVELTY: f64 = 0.6;
/// For steps that are among the first of their kind.
const RARITY: f64 = 0.25;
/// For any step.
const DOUBT: f64 = 0.15;
/// How many added instructions are as bad in a result as one more step.
const INSTRUCTIONS_PER_STEP: usize = 16;

pub(super) struct Suspects {
    /// For each step, its place in the line from 1, or 0 if it is a culprit or one needs it. No step stands before
    /// one that it is known to need.
    pub places: Vec<usize>,
    /// The chance of each place from 1. They add up to 1.
    pub chances: Vec<f64>,
}

/// What a step does when it is applied with only what it needs.
#[derive(Clone, Default)]
struct Effect {
    /// A user's opcode and that of the definition of one of its operands, or `OpNop`.
    patterns: Vec<(Op, Op)>,
    /// The values and blocks in functions that it makes, uses or names.
    touched: Vec<Id>,
    instructions: usize,
}

impl Suspects {
    pub fn new(timeline: &Timeline) -> Suspects {
        let entries = &timeline.entries;
        let mut effects = vec![Effect::default(); entries.len()];
        let mut needs = Needs::new(timeline, |at, cx, age| effects[at] = Effect::of(&entries[at].step, cx, age));
        let kept = needs.closure((0..entries.len()).filter(|&at| entries[at].is_culprit));
        let is_free = |at: &usize| kept.binary_search(at).is_err();

        let cost = |&at: &usize| INSTRUCTIONS_PER_STEP + effects[at].instructions;
        let mut line: Vec<usize> = (0..entries.len()).filter(is_free).collect();
        line.sort_by_cached_key(|&at| {
            needs.supports[at]
                .as_ref()
                .map_or(usize::MAX, |support| support.iter().filter(|at| is_free(at)).map(cost).sum())
        });
        let mut places = vec![0; entries.len()];
        line.iter().zip(1..).for_each(|(&at, place)| places[at] = place);

        let origin = timeline.origin();
        let mut seen: FxHashSet<(Op, Op)> = kept.iter().flat_map(|&at| &effects[at].patterns).copied().collect();
        origin.for_each_inst(|inst| seen.extend(patterns(origin, inst)));
        let novelty =
            line.iter().map(|&at| (effects[at].patterns.iter().filter(|&&it| seen.insert(it)).count() as f64).sqrt());

        let mut counts: FxHashMap<u32, f64> = FxHashMap::default();
        let rarity = line.iter().map(|&at| {
            let kind = entries[at].step.kind();
            let count = counts.entry(kind.number()).or_default();
            *count += 1.0;
            (if kind.is_declaration() { 0.2 } else { 1.0 }) / *count
        });

        let mentioned = |at: usize| {
            let mut ids = effects[at].touched.clone();
            wire::for_each_id(entries[at].step.message(), &mut |id, _| ids.push(id));
            ids
        };
        let near: FxHashSet<Id> = kept.iter().flat_map(|&at| &effects[at].touched).copied().collect();
        let nearness = line.iter().map(|&at| f64::from(mentioned(at).iter().any(|id| near.contains(id))));

        let mut chances = vec![0.0; line.len()];
        share_out(&mut chances, NOVELTY, novelty.collect());
        share_out(&mut chances, RARITY, rarity.collect());
        share_out(&mut chances, NEARNESS, nearness.collect());
        share_out(&mut chances, DOUBT, vec![1.0; line.len()]);
        let total: f64 = chances.iter().sum();
        chances.iter_mut().for_each(|chance| *chance /= total);
        Suspects { places, chances }
    }
}

fn share_out(chances: &mut [f64], share: f64, weights: Vec<f64>) {
    let total: f64 = weights.iter().sum();
    if total > 0.0 {
        chances.iter_mut().zip(weights).for_each(|(chance, weight)| *chance += share * weight / total);
    }
}

impl Effect {
    fn of(step: &Step, cx: &Context, age: usize) -> Effect {
        /// The newest users of an id, which take in any that the step has given it.
        const USERS: usize = 4;
        let mut changed: Vec<Inst> = cx.made_since(age).collect();
        let instructions = changed.len();
        let made = changed.iter().flat_map(|&inst| cx.id_operands(inst).map(|(_, id)| id).chain(cx.result(inst)));
        let mut touched: Vec<Id> = made.collect();
        wire::for_each_id(step.message(), &mut |id, role| {
            touched.push(id);
            changed.extend(cx.users(id).take(USERS));
            changed.extend(cx.def(id).filter(|_| role == Role::Reference));
        });
        touched.retain(|&id| cx.defining_block(id).is_some());
        let mut patterns: Vec<(Op, Op)> = changed.into_iter().flat_map(|inst| patterns(cx, inst)).collect();
        patterns.sort_unstable();
        patterns.dedup();
        Effect { patterns, touched, instructions }
    }
}

fn patterns(module: &Module, inst: Inst) -> impl Iterator<Item = (Op, Op)> {
    let definitions = module.id_operands(inst).filter(|&(_, id)| !module.is_global(id)).map(|(_, id)| module.op_of(id));
    definitions.chain([Op::Nop]).map(move |definition| (module.op(inst), definition))
}
