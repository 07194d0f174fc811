use std::collections::BTreeSet;

use super::budget::route_operands;
use super::counter::*;
use super::opaque::{Opaque, random_witness};
use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct DetourThroughArrayLoops {
        1 => operand: IdUseDescriptor,
        /// It is the same for each loop, and has 32 bits.
        2 => counter: Counter,
        3 => loops: Vec<ArrayLoop>,
        4 => witness: Id,
        5 => fresh_ids: Vec<Fresh>,
    }

    pub struct ArrayLoop {
        1 => moves: Vec<ArrayMove>,
    }

    /// `to = from * 3`, where the 3 comes from the witness.
    #[derive(Copy)]
    pub struct ArrayMove {
        1 => to: Subscript,
        2 => from: Subscript,
    }

    /// `arrays[array][scale * counter + offset]`
    #[derive(Copy)]
    pub struct Subscript {
        1 => array: u32,
        2 => scale: u32,
        3 => offset: u32,
    }
}

recipe!(
    DetourThroughArrayLoops,
    draft,
    1131,
    "detour_through_array_loops",
    "Runs adjacent loops that depend on each other through arrays, and adds and subtracts the known sum of their work."
);

const ARRAYS: usize = 3;
const LENGTH: usize = 8;
const MAX_LOOPS: usize = 3;
const MAX_MOVES: usize = 4;
const FACTOR: u32 = 3;

/// Any numbers would do, as long as no sums of their multiples coincide by design.
const FIRST_CONTENTS: [u32; LENGTH] = [101, 211, 331, 457, 587, 709, 853, 991];

impl Subscript {
    /// The array and the element.
    fn cell(self, counter: i64) -> Check<(usize, usize)> {
        let cell = (self.array as usize, self.scale.wrapping_mul(counter as u32).wrapping_add(self.offset) as usize);
        require(cell.0 < ARRAYS && cell.1 < LENGTH, "a subscript is out of range").map(|()| cell)
    }

    fn index(self, d: &mut Draft, counter: Value) -> Value {
        let ty = counter.ty;
        let [scale, offset, back] = [self.scale, self.offset, self.offset.wrapping_neg()];
        let (op, operands) = match (scale, offset as i32) {
            (0, _) => return d.scalar(ty, offset.into()),
            (1, 0) => return counter,
            (1, ..0) => (Op::ISub, [counter, d.scalar(ty, back.into())]),
            (1, _) => (Op::IAdd, [counter, d.scalar(ty, offset.into())]),
            (u32::MAX, _) => (Op::ISub, [d.scalar(ty, offset.into()), counter]),
            _ => {
                let scale = d.scalar(ty, scale.into());
                (Op::IAdd, [d.value(Op::IMul, ty, [scale, counter]), d.scalar(ty, offset.into())])
            }
        };
        d.value(op, ty, operands)
    }
}

/// The cells that are written, and the sum of what they hold in the end.
fn simulate(loops: &[ArrayLoop], turns: &Turns) -> Check<(BTreeSet<(usize, usize)>, u32)> {
    let (mut arrays, mut written) = ([FIRST_CONTENTS; ARRAYS], BTreeSet::new());
    for ArrayLoop { moves } in loops {
        for (&counter, step) in turns.values.iter().flat_map(|counter| moves.iter().map(move |step| (counter, step))) {
            let (to, from) = (step.to.cell(counter)?, step.from.cell(counter)?);
            arrays[to.0][to.1] = arrays[from.0][from.1].wrapping_mul(FACTOR);
            written.insert(to);
        }
    }
    let sum = written.iter().map(|&(array, index)| arrays[array][index]).fold(0, u32::wrapping_add);
    Ok((written, sum))
}

fn draft(step: &DetourThroughArrayLoops, d: &mut Draft) -> Check<Goal> {
    let (x, counter) = (d.simple_operand(step.operand)?, step.counter);
    require(is_word(d.cx, x.ty.0) && counter.width == 32, "the operand or the counter is not a 32-bit integer")?;
    let (mut entry, turns) = (loop_entry(d, x.site)?, counter.turns(d.cx)?);
    let is_modest = step.loops.len() <= MAX_LOOPS && step.loops.iter().all(|it| it.moves.len() <= MAX_MOVES);
    require(is_modest && !turns.values.is_empty(), "the loops do too much, or never run")?;
    let (written, sum) = simulate(&step.loops, &turns)?;

    // Stored steps number the counter's type and the pointer type here, ahead of their first use.
    let (uint, _) = (d.uint(LENGTH as u32).ty, counter.ty(d));
    let (array_type, contents) = (d.ty(Shape::Array(uint, LENGTH as u32)), FIRST_CONTENTS.map(|word| d.uint(word)));
    let contents = d.composite(array_type, &contents);
    d.ty(Shape::Pointer(StorageClass::Function, uint));
    let arrays = [(); ARRAYS].map(|()| {
        let array = d.local(array_type);
        d.store(array, contents);
        array
    });
    let factor = Opaque::new(d, step.witness, x.site)?.uint(d, FACTOR);
    for ArrayLoop { moves } in &step.loops {
        let body = |d: &mut Draft, turn: Position, _| {
            for step in moves {
                let [from, to] = [step.from, step.to].map(|subscript| {
                    let index = subscript.index(d, turn.counter);
                    d.element(arrays[subscript.array as usize], index)
                });
                let loaded = d.load(from);
                let product = d.value(Op::IMul, uint, [loaded, factor]);
                d.store(to, product);
            }
        };
        entry = counter.lay(d, entry, None, body).label;
    }
    let mut zero = d.uint(sum);
    for (array, index) in written {
        let pointer = d.part(arrays[array], index as u32);
        let loaded = d.load(pointer);
        zero = d.value(Op::ISub, uint, [zero, loaded]);
    }
    let zero = if x.ty == uint { zero } else { d.value(Op::Bitcast, x.ty, zero) };
    Ok(Goal::Feeds(x, d.value(Op::IAdd, x.ty, [x.value, zero])))
}

/// One that stays in range. A scale that would not is replaced by 0.
fn random_subscript(fz: &mut Fuzzer, turns: &Turns, arrays: u32) -> Option<Subscript> {
    let span = |scale: i64| {
        let products = turns.values.iter().map(|value| scale * value);
        let (low, high) = products.clone().min().zip(products.max())?;
        Some((scale, low, u32::try_from(LENGTH as i64 - 1 - (high - low)).ok()?))
    };
    let (scale, low, slack) = span(fz.pick(&[1, 1, 1, 1, 1, -1, 2, 0])?).or(span(0))?;
    let offset = fz.between(0..=slack.min(2)).wrapping_sub(low as u32);
    Some(Subscript { array: fz.between(0..=arrays - 1), scale: scale as u32, offset })
}

/// Each takes hundreds of instructions to run, and later steps may call its function from within loops.
const MOST_PER_RUN: usize = 5;

fn made_so_far(fz: &Fuzzer) -> usize {
    fz.steps().iter().filter(|step| step.kind() == &DetourThroughArrayLoops::KIND).count()
}

fn make(fz: &mut Fuzzer, operand: IdUseDescriptor, _: Id) -> Option<DetourThroughArrayLoops> {
    (made_so_far(fz) < MOST_PER_RUN).then_some(())?;
    let (op, stride) = fz.pick(&[(Op::IAdd, 1), (Op::IAdd, 1), (Op::IAdd, 2), (Op::IAdd, -1i32), (Op::ISub, 1)])?;
    let advance = CounterOperation { opcode: op.into(), constant: stride as u32, is_swapped: false };
    let (is_signed, start) = (fz.coin(), fz.pick(&[0, 0, 1, 5])?);
    let (counter, turns) =
        with_random_test(fz, Counter { width: 32, is_signed, start, advance, ..Default::default() }, 2)?;
    let (mut loops, arrays) = (Vec::new(), fz.between(1..=ARRAYS as u32));
    let count = fz.pick(&[1, 2, 2, 2, MAX_LOOPS])?;
    for _ in 0..count {
        let moves = (0..=fz.below(MAX_MOVES / count)).map(|_| {
            Some(ArrayMove { to: random_subscript(fz, &turns, arrays)?, from: random_subscript(fz, &turns, arrays)? })
        });
        loops.push(ArrayLoop { moves: moves.collect::<Option<_>>()? });
    }
    let witness = random_witness(fz, operand);
    Some(DetourThroughArrayLoops { operand, counter, loops, witness, fresh_ids: Vec::new() })
}

pub(super) const PASS: Pass = Pass {
    name: "array-loops",
    makes: &[&DetourThroughArrayLoops::KIND],
    rate: 1..=5,
    follow_ups: &["loop-controls", "retype-counts", "private-variables"],
    run: |fz, chance| route_operands(fz, chance, |cx, _, ty| is_word(cx, ty), make),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    /// Over four turns, one loop fills an array from another, and the next reads it back to front.
    fn reversing(last: u32) -> DetourThroughArrayLoops {
        let operation = |op: Op, constant| CounterOperation { opcode: op.into(), constant, is_swapped: false };
        let (advance, test) = (operation(Op::IAdd, 1), operation(Op::ULessThan, 4));
        let counter = Counter { width: 32, advance, test, ..Default::default() };
        let at = |array, scale, offset| Subscript { array, scale, offset };
        let moves = [(at(0, 1, 0), at(1, 2, 1)), (at(2, 1, 2), at(0, u32::MAX, last))];
        let loops = moves.map(|(to, from)| ArrayLoop { moves: vec![ArrayMove { to, from }] }).into();
        DetourThroughArrayLoops { operand: word(), counter, loops, witness: WITNESS, fresh_ids: Vec::new() }
    }

    example!(DetourThroughArrayLoops, shader().completed_example(reversing(3)));

    #[test]
    fn the_sum_is_known_and_subscripts_stay_in_range() {
        let case = shader();
        case.keeps_result(reversing(3), &["OpLoopMerge", "OpIMul"]);
        case.refuses(reversing(2), "out of range");
        case.is_fuzzed_by(&PASS);
    }

    #[test]
    fn a_run_makes_only_a_few() {
        let settings = crate::Settings::default();
        let mut fz = Fuzzer::new(shader().cx, &settings);
        (0..40).for_each(|_| fz.run_pass(&PASS, 100));
        assert_eq!(made_so_far(&fz), MOST_PER_RUN);
    }
}
