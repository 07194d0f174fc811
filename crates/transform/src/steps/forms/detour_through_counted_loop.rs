use super::budget::route_operands;
use super::counter::*;
use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct DetourThroughCountedLoop {
        1 => operand: IdUseDescriptor,
        2 => counter: Counter,
        /// Unless its opcode is 0, a comparison of the counter. Turns in which it holds add a bonus.
        3 => branch: CounterOperation,
        /// Whether the counter is added once more after the loop.
        4 => uses_last: bool,
        5 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    DetourThroughCountedLoop,
    draft,
    1130,
    "detour_through_counted_loop",
    "Adds up the counter of a new loop of any width, stride and test on top of an integer, and subtracts the known sum."
);

/// Each turn adds this too, so that one with a counter of 0 is missed if it is lost.
const PER_TURN: u32 = 1000;
const BONUS: u32 = 100_000;

fn draft(step: &DetourThroughCountedLoop, d: &mut Draft) -> Check<Goal> {
    let (x, counter) = (d.simple_operand(step.operand)?, step.counter);
    require(is_word(d.cx, x.ty.0), "the operand is not a 32-bit integer")?;
    let (entry, turns) = (loop_entry(d, x.site)?, counter.turns(d.cx)?);
    let branch = Some(step.branch).filter(|test| test.opcode != Opcode(0));
    let mut sum = if step.uses_last { turns.last as u32 } else { 0 };
    for &value in &turns.values {
        let bonus = if branch.map_or(Ok(false), |test| counter.holds(test, value))? { BONUS } else { 0 };
        sum = sum.wrapping_add(value as u32).wrapping_add(PER_TURN + bonus);
    }
    // A body that never runs must still be valid.
    branch.map(|test| counter.holds(test, 0)).transpose()?;

    let add_counter = |d: &mut Draft, to: Value, value: Value| {
        let word = match counter.width {
            32 if value.ty == x.ty => value,
            32 => d.value(Op::Bitcast, x.ty, value),
            _ => d.value(Op::SConvert, x.ty, value),
        };
        d.value(Op::IAdd, x.ty, [to, word])
    };
    let after = counter.lay(d, entry, Some(x.value), |d, turn, result| {
        let mut total = add_counter(d, turn.carried, turn.counter);
        if let Some(test) = branch {
            let (condition, arm, merge) = (counter.compare(d, test, turn.counter), d.label(), d.label());
            d.effect(Op::SelectionMerge, (merge, 0));
            d.effect(Op::BranchConditional, (condition, arm, merge));
            d.begin(arm);
            let bonus = d.scalar(x.ty, BONUS.into());
            let raised = d.value(Op::IAdd, x.ty, [total, bonus]);
            d.begin(merge);
            total = d.value(Op::Phi, x.ty, (total, turn.label, raised, arm));
        }
        let per_turn = d.scalar(x.ty, PER_TURN.into());
        d.put(Instruction::value(Op::IAdd, x.ty.0, result, [total, per_turn]));
    });
    let total = if step.uses_last { add_counter(d, after.carried, after.counter) } else { after.carried };
    let sum = d.scalar(x.ty, sum.into());
    Ok(Goal::Feeds(x, d.value(Op::ISub, x.ty, [total, sum])))
}

fn make(fz: &mut Fuzzer, operand: IdUseDescriptor, _: Id) -> Option<DetourThroughCountedLoop> {
    let width = random_width(fz);
    // Counters start near zero, or where signed numbers wrap around.
    let middle = if fz.below(4) == 0 { 1 << (width.min(32) - 1) } else { 0 };
    let start = fz.between(0..=20).wrapping_sub(8).wrapping_add(middle);
    let stride = if fz.below(8) == 0 { 1 << (width.min(32) - 2) } else { fz.pick(&[1, 1, 1, 2, 3, 5u32])? };
    let advance = CounterOperation {
        opcode: fz.pick(&[Op::IAdd, Op::IAdd, Op::IAdd, Op::IAdd, Op::ISub, Op::ISub, Op::IMul])?.into(),
        constant: if fz.below(4) == 0 { stride.wrapping_neg() } else { stride },
        is_swapped: fz.below(5) == 0,
    };
    let high_word = if width == 64 { fz.pick(&[0, 0, 1, 1 << 31])? } else { 0 };
    let counter = Counter { width, is_signed: fz.coin(), start, high_word, advance, ..Default::default() };
    let least_turns = fz.below(4);
    let (counter, turns) = with_random_test(fz, counter, least_turns)?;
    let near = fz.pick(&turns.values).filter(|_| fz.coin());
    let branch = near.map(|near| random_test(fz, near)).unwrap_or_default();
    Some(DetourThroughCountedLoop { operand, counter, branch, uses_last: fz.coin(), fresh_ids: Vec::new() })
}

pub(super) const PASS: Pass = Pass {
    name: "counted-loops",
    makes: &[&DetourThroughCountedLoop::KIND],
    rate: 2..=8,
    follow_ups: &["close-loops", "loop-controls", "demote-phis"],
    run: |fz, chance| route_operands(fz, chance, |cx, _, ty| is_word(cx, ty), make),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn operation(op: Op, constant: i32) -> CounterOperation {
        CounterOperation { opcode: op.into(), constant: constant as u32, is_swapped: false }
    }

    fn counting(width: u32, start: u32, test: CounterOperation) -> Counter {
        Counter { width, start, advance: operation(Op::IAdd, 3), test, ..Default::default() }
    }

    fn through(counter: Counter) -> DetourThroughCountedLoop {
        let branch = operation(Op::SLessThan, 2);
        DetourThroughCountedLoop { operand: word(), counter, branch, uses_last: true, fresh_ids: Vec::new() }
    }

    example!(
        DetourThroughCountedLoop,
        shader().completed_example(DetourThroughCountedLoop {
            branch: Default::default(),
            uses_last: false,
            ..through(counting(32, 0, operation(Op::ULessThan, 7)))
        })
    );

    #[test]
    fn the_sum_is_right_wherever_the_test_stands() {
        let (case, counter) = (shader(), counting(32, 0, operation(Op::ULessThan, 7)));
        for (place, tests_next) in [(0, false), (0, true), (1, false), (2, false), (2, true)] {
            case.keeps_result(
                through(Counter { test_place: TestPlace(place), tests_next, ..counter }),
                &["OpLoopMerge"],
            );
        }
        case.is_fuzzed_by(&PASS);
    }

    #[test]
    fn counters_wrap_at_their_width() {
        let case = Case::new(&format!("OpCapability Int8\nOpCapability Int64{SHADER}"));
        let narrow = counting(8, 120, operation(Op::SGreaterThan, 0));
        assert_eq!(narrow.turns(&case.cx).map(|turns| (turns.values, turns.last)), Ok((vec![120, 123, 126], -127)));
        case.keeps_result(through(narrow), &["OpSConvert"]);
        let wide = counting(64, -4i32 as u32, operation(Op::ULessThan, 4));
        case.keeps_result(through(Counter { high_word: 1, ..wide }), &["OpSConvert"]);
    }

    #[test]
    fn refusals() {
        let case = shader();
        case.refuses(through(counting(32, 0, operation(Op::INotEqual, 7))), "too many turns");
        case.refuses(through(counting(16, 0, operation(Op::INotEqual, 6))), "that width");
        case.refuses(through(counting(32, 0, operation(Op::IAdd, 6))), "not a comparison");
    }
}
