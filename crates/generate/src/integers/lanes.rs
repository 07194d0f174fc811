//! Building vectors of any class, taking them apart, and choosing between them.

use smallvec::SmallVec;

use super::emit::{instruction, is_masked, operate};
use super::hints::undefined;
use super::leaves::{self, Leaves};
use super::operand;
use super::operation::Operation::Core;
use super::writer::condition;
use crate::Construct;
use crate::operations::selected;
use crate::prelude::*;
use crate::value::Lanes;

/// A bit for each lane that the result depends on. The others may be undefined.
type Needed = u32;
type Step = fn(&mut Chain, &mut Generator, Num, Needed) -> Option<Val>;

const UNDEFINED_LANE: u32 = u32::MAX;

const STEPS: [(Construct, u32, Step); 9] = [
    ("OpCompositeConstruct", 5, Chain::construct),
    ("OpCompositeExtract", 6, Chain::extract),
    ("OpCompositeInsert", 6, Chain::insert),
    ("OpVectorShuffle", 7, Chain::shuffle),
    ("OpVectorExtractDynamic", 2, Chain::extract_dynamic),
    ("OpVectorInsertDynamic", 2, Chain::insert_dynamic),
    ("OpCopyObject", 1, Chain::copy),
    ("rebuilt vectors", 2, Chain::rebuild),
    ("arithmetic among moves", 2, Chain::compute),
];

fn all(num: Num) -> Needed {
    (1 << num.lanes) - 1
}

fn is_code(g: &Generator) -> bool {
    g.integers.leaves != Leaves::Specialised
}

fn vector_of(g: &mut Generator, num: Num) -> Num {
    num.with_lanes(2 + g.below(3))
}

/// Moves that feed each other, which is where a compiler follows a lane back to its source.
struct Chain {
    steps_left: u32,
    sources: Vec<Val>,
}

pub(super) fn chain(g: &mut Generator, num: Num) -> Option<Val> {
    Chain { steps_left: g.any(&[0, 1, 2, 3, 5]), sources: Vec::new() }.step(g, num, all(num))
}

impl Chain {
    fn step(&mut self, g: &mut Generator, num: Num, needed: Needed) -> Option<Val> {
        let made = g.first_that(&STEPS, |g, step| step.2(self, g, num, needed))?;
        if needed != all(num) {
            g.pool.retain(|known| known.value != made.value);
        }
        Some(made)
    }

    fn value(&mut self, g: &mut Generator, num: Num, needed: Needed) -> Val {
        if needed == 0 {
            let is_undefined = is_code(g) && g.sometimes("OpUndef", 50);
            return if is_undefined { undefined(g, num) } else { self.leaf(g, num) };
        }
        if self.steps_left == 0 || g.chance(if num.lanes == 1 { 55 } else { 10 }) {
            let val = self.source(g, num);
            let is_partly_read = needed != all(num) && val.lanes.iter().all(|lane| lane.exact().is_some());
            if is_partly_read && g.chance(40) {
                g.integers.masked.push(val.value);
            }
            return val;
        }
        self.steps_left -= 1;
        self.step(g, num, needed).unwrap_or_else(|| self.source(g, num))
    }

    fn leaf(&mut self, g: &mut Generator, num: Num) -> Val {
        if g.integers.leaves == Leaves::Any { g.leaf(num) } else { leaves::plain(g, num) }
    }

    /// All its lanes are defined.
    fn source(&mut self, g: &mut Generator, num: Num) -> Val {
        if let Some(known) = self.sources.iter().find(|known| known.num == num).filter(|_| g.chance(40)) {
            return known.clone();
        }
        let val = if self.sources.len() < 2 { operand(g, num) } else { self.leaf(g, num) };
        self.sources.push(val.clone());
        val
    }

    fn construct(&mut self, g: &mut Generator, num: Num, needed: Needed) -> Option<Val> {
        (num.lanes > 1).then_some(())?;
        let (mut parts, mut at) = (Vec::new(), 0);
        while at < num.lanes {
            let most = if is_code(g) { (num.lanes - at).min(num.lanes - 1) } else { 1 };
            let part = num.with_lanes(1 + g.below(most));
            parts.push(self.value(g, part, needed >> at & all(part)));
            at += part.lanes;
        }
        Some(gathered(g, num, &parts))
    }

    fn extract(&mut self, g: &mut Generator, num: Num, _: Needed) -> Option<Val> {
        let whole = (num.lanes == 1).then(|| vector_of(g, num))?;
        let lane = g.below(whole.lanes);
        let vector = self.value(g, whole, 1 << lane);
        Some(extracted(g, &vector, lane))
    }

    fn insert(&mut self, g: &mut Generator, num: Num, needed: Needed) -> Option<Val> {
        let lane = (num.lanes > 1).then(|| g.below(num.lanes))?;
        let vector = self.value(g, num, needed & !(1 << lane));
        let part = self.value(g, num.scalar(), needed >> lane & 1);
        Some(inserted(g, &part, &vector, lane))
    }

    fn shuffle(&mut self, g: &mut Generator, num: Num, needed: Needed) -> Option<Val> {
        let first = (num.lanes > 1).then(|| if g.chance(50) { num } else { vector_of(g, num) })?;
        let is_swizzle = g.chance(35);
        let second = if is_swizzle { first } else { vector_of(g, num) };
        let (mut picks, mut read) = (Vec::new(), 0);
        for lane in 0..num.lanes {
            let is_needed = needed >> lane & 1;
            let pick = if g.chance(25) { lane } else { g.below(first.lanes + second.lanes) };
            picks.push(if is_needed == 0 && g.sometimes("undefined lanes", 50) { UNDEFINED_LANE } else { pick });
            read |= is_needed << pick;
        }
        let (of_first, of_second) = (read & all(first), read >> first.lanes);
        let a = self.value(g, first, if is_swizzle { of_first | of_second } else { of_first });
        let b = if is_swizzle { a.clone() } else { self.value(g, second, of_second) };
        let track = |&pick: &u32| a.lanes.iter().chain(&b.lanes).nth(pick as usize).cloned().unwrap_or(Track::Opaque);
        Some(instruction(g, Op::VectorShuffle, num, (&a, &b, &picks), picks.iter().map(track).collect()))
    }

    fn extract_dynamic(&mut self, g: &mut Generator, num: Num, _: Needed) -> Option<Val> {
        let whole = (num.lanes == 1 && is_code(g)).then(|| vector_of(g, num))?;
        let (vector, index) = (self.value(g, whole, all(whole)), index(g, whole));
        let track = Track::chosen(&index.lanes[0], &Vec::from_iter(&vector.lanes));
        Some(g.emit(Op::VectorExtractDynamic, num, (&vector, &index), Lanes::from_elem(track, 1)))
    }

    fn insert_dynamic(&mut self, g: &mut Generator, num: Num, needed: Needed) -> Option<Val> {
        let vector = (num.lanes > 1 && is_code(g)).then(|| self.value(g, num, needed))?;
        let (part, index) = (self.value(g, num.scalar(), 1), index(g, num));
        let track = |(lane, old)| {
            let is_here = g.evaluate([&index.lanes[0]], |[index]| Some(u64::from(index == lane)));
            Track::chosen(&is_here.expect("it has no domain"), &[old, &part.lanes[0]])
        };
        let lanes = (0..).zip(&vector.lanes).map(track).collect();
        Some(g.emit(Op::VectorInsertDynamic, num, (&vector, &part, &index), lanes))
    }

    fn copy(&mut self, g: &mut Generator, num: Num, needed: Needed) -> Option<Val> {
        let val = is_code(g).then(|| self.value(g, num, needed))?;
        Some(g.emit(Op::CopyObject, num, &val, val.lanes.clone()))
    }

    /// Takes a vector apart and puts it together again, as it was or nearly so.
    fn rebuild(&mut self, g: &mut Generator, num: Num, _: Needed) -> Option<Val> {
        let whole = (num.lanes > 1).then(|| num.with_lanes(num.lanes.max(g.any(&[2, 2, 4]))))?;
        let vector = self.value(g, whole, all(whole));
        let part = |lane| {
            let lane = if g.chance(80) { lane } else { g.below(whole.lanes) };
            extracted(g, &vector, lane)
        };
        let parts = Vec::from_iter((0..num.lanes).map(part));
        if g.chance(50) {
            return Some(gathered(g, num, &parts));
        }
        let (mut made, first) = (self.value(g, num, 0), g.below(num.lanes));
        let known = g.pool.len();
        for lane in (first..num.lanes).chain(0..first) {
            g.pool.truncate(known);
            made = inserted(g, &parts[lane as usize], &made, lane);
        }
        Some(made)
    }

    /// A compiler narrows an operation to the lanes that are read.
    fn compute(&mut self, g: &mut Generator, num: Num, needed: Needed) -> Option<Val> {
        let op = (num.is_int() && num.lanes > 1).then(|| g.pick(&[Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseXor]))?;
        let mut operands = [self.value(g, num, needed), self.value(g, num, needed)];
        Some(operate(g, Core(op), num, &mut operands))
    }
}

fn index(g: &mut Generator, vector: Num) -> Val {
    if g.integers.leaves == Leaves::Any && g.chance(75) {
        return g.index_below(vector.lanes);
    }
    let num = g.int_num().scalar();
    leaves::drawn(g, num, |rng| rng.random_range(0..vector.lanes).into())
}

fn extracted(g: &mut Generator, vector: &Val, lane: u32) -> Val {
    let lanes = Lanes::from_elem(vector.lanes[lane as usize].clone(), 1);
    instruction(g, Op::CompositeExtract, vector.num.scalar(), (vector, lane), lanes)
}

fn inserted(g: &mut Generator, part: &Val, vector: &Val, lane: u32) -> Val {
    let mut lanes = vector.lanes.clone();
    lanes[lane as usize] = part.lanes[0].clone();
    instruction(g, Op::CompositeInsert, vector.num, (part, vector, lane), lanes)
}

fn gathered(g: &mut Generator, num: Num, parts: &[Val]) -> Val {
    if is_code(g) {
        return g.construct(parts);
    }
    let (ty, ids) = (g.ty_of(num), SmallVec::<[&Val; 4]>::from_iter(parts));
    let lanes = parts.iter().map(|part| part.lanes[0].clone()).collect();
    Val { value: g.declare(Op::SpecConstantComposite, ty, &ids[..]), num, lanes }
}

pub(super) fn replicated(g: &mut Generator, num: Num) -> Option<Val> {
    (num.lanes > 1).then(|| g.require(&[Capability::ReplicatedCompositesEXT]))??;
    let op = match g.integers.leaves {
        Leaves::Specialised => Op::SpecConstantCompositeReplicateEXT,
        _ => g.pick(&[Op::CompositeConstructReplicateEXT, Op::ConstantCompositeReplicateEXT]),
    };
    let part = match op {
        Op::ConstantCompositeReplicateEXT => {
            let bits = crate::operands::interesting(&mut g.rng, num);
            g.spelt_constant(num.scalar(), &[bits])
        }
        _ => operand(g, num.scalar()),
    };
    let (ty, lanes) = (g.ty_of(num), Lanes::from_elem(part.lanes[0].clone(), num.lanes as usize));
    Some(match op {
        Op::CompositeConstructReplicateEXT => g.emit(op, num, &part, lanes),
        _ => Val { value: g.declare(op, ty, &part), num, lanes },
    })
}

pub(super) fn selection(g: &mut Generator, num: Num) -> Option<Val> {
    g.take("OpSelect")?;
    let is_whole = num.lanes > 1 && g.version() >= Version::V1_4 && g.sometimes("one condition for all lanes", 50);
    let which = condition(g, if is_whole { Num::BOOL } else { num.bools() });
    let options = [operand(g, num), operand(g, num)];
    let [yes, no] = &options;
    let made = instruction(g, Op::Select, num, (&which, yes, no), selected(&which, yes, no));
    g.integers.masked.extend((0..2).filter(|&at| is_masked(&options, at, &made)).map(|at| options[at].value));
    Some(made)
}

pub(super) fn reduction(g: &mut Generator, num: Num) -> Option<Val> {
    let op = (num == Num::BOOL && is_code(g)).then(|| g.pick(&[Op::Any, Op::All]))?;
    let whole = vector_of(g, num);
    let vector = condition(g, whole);
    let all = std::array::from_fn::<_, 4, _>(|lane| &vector.lanes[lane % vector.lanes.len()]);
    let reduce = |bits: [u64; 4]| Some(u64::from(if op == Op::Any { bits.contains(&1) } else { !bits.contains(&0) }));
    let track = g.evaluate(all, reduce).expect("it has no domain");
    g.integers.masked.extend(track.constant().map(|_| vector.value));
    Some(g.emit(op, num, &vector, Lanes::from_elem(track, 1)))
}
