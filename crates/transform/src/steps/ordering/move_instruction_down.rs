use super::footprint::{Access, Footprint};
use crate::steps::prelude::*;

message! {
    pub struct MoveInstructionDown {
        1 => instruction: InstructionDescriptor,
    }
}

impl Transformation for MoveInstructionDown {
    const KIND: Kind =
        Kind::new::<Self>(64, "move_instruction_down", "Exchanges an instruction with the next one in its block.");

    type Plan = [Inst; 2];

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let inst = cx.locate(self.instruction)?;
        let ends_block = |op: Op| op.is_terminator() || matches!(op, Op::SelectionMerge | Op::LoopMerge);
        let next = cx.next(inst).filter(|&next| !ends_block(cx.op(next))).or_refuse("only the block's end follows")?;
        require(cx.op(next).is_known(), "the next instruction is unknown")?;
        let result = cx.result(inst);
        require(cx.id_operands(next).all(|(_, id)| Some(id) != result), "the next instruction uses the result")?;
        match (Footprint::of(cx, inst), Footprint::of(cx, next)) {
            (Footprint::Pure, _) | (Footprint::Memory(_) | Footprint::Barrier, Footprint::Pure) => {}
            (Footprint::Memory(first), Footprint::Memory(second)) => {
                require(are_independent(cx, first, second), "the two accesses may conflict")?;
                if cx.inst_may_run(inst) {
                    check_exchange(cx, first, second, hazards);
                }
            }
            _ => return Err(Refusal("the order of the two may matter")),
        }
        Ok([inst, next])
    }

    fn apply(&self, [inst, next]: Self::Plan, cx: &mut Context) {
        // A line or scope that covers both has to stay ahead of both.
        if cx.markers(next).next().is_none() {
            cx.module.pass_markers(inst, next);
        }
        cx.module.move_to(inst, Place::After(next));
    }
}

fn is_irrelevant(cx: &Context, operand: Option<Id>) -> bool {
    operand.is_some_and(|id| cx.facts.is_pointee_irrelevant(id))
}

/// The rule of spirv-fuzz, which knows irrelevant pointees but nothing of aliasing.
fn are_independent(cx: &Context, first: Access, second: Access) -> bool {
    let mut reads = [first.reads, second.reads].into_iter().filter(Option::is_some).peekable();
    is_irrelevant(cx, first.writes)
        || is_irrelevant(cx, second.writes)
        || match (first.writes, second.writes) {
            (None, None) => true,
            (Some(_), None) => is_irrelevant(cx, second.reads),
            (None, Some(_)) => is_irrelevant(cx, first.reads),
            (Some(_), Some(_)) => reads.peek().is_some() && reads.all(|read| is_irrelevant(cx, read)),
        }
}

fn check_exchange(cx: &Context, first: Access, second: Access, hazards: &mut Hazards) {
    let loses_order = match (first.is_ordered(cx), second.is_ordered(cx)) {
        (true, true) => true,
        (true, false) => second.is_shared(cx),
        (false, true) => first.is_shared(cx),
        (false, false) => false,
    };
    hazards.when(loses_order, "it reorders an atomic, volatile or synchronising access");

    let Some(written) = first.writes else { return };
    let overlaps = |other: &Id| may_overlap(cx, written, *other);
    let both_matter = !is_irrelevant(cx, first.writes) && !is_irrelevant(cx, second.writes);
    hazards.when(both_matter && second.writes.as_ref().is_some_and(overlaps), "two writes to one place change order");

    // Even irrelevant memory must not be read before it is first written, if the value decides something.
    let starts_undefined = |pointer| cx.variable_of(pointer).is_some_and(|variable| !cx.has_initializer(variable));
    let read = second.reads.filter(overlaps);
    hazards.when(
        read.is_some_and(|read| starts_undefined(read) && cx.memory_may_reach_sensitive_use(read)),
        "an undefined value may come to decide a branch or an address",
    );
}

/// Only a variable of the invocation's own is surely apart from all other variables.
fn may_overlap(cx: &Context, a: Id, b: Id) -> bool {
    let is_own = |id| cx.pointer(id).is_some_and(Pointer::is_invocation_private);
    match (is_own(a), is_own(b)) {
        (true, true) => cx.variable_of(a).zip(cx.variable_of(b)).is_none_or(|(a, b)| a == b),
        (a_is_own, b_is_own) => a_is_own == b_is_own,
    }
}

/// Keeps one instruction from taking a whole sweep's steps.
const MAX_MOVES: usize = 8;

pub(super) const PASS: Pass = Pass {
    name: "permute-instructions",
    makes: &[&MoveInstructionDown::KIND],
    rate: 20..=70,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| !op.is_terminator() && !matches!(op, Op::Phi | Op::Variable),
            |fz, inst| {
                (0..MAX_MOVES).try_for_each(|_| fz.apply(MoveInstructionDown { instruction: fz.describe(inst) }))
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    /// %21 and %23 are irrelevant, and %23 is not initialised. %24 and %25 point into the buffer.
    fn pair(first: &str, second: &str) -> Case {
        Case::new(&shader(first, second)).irrelevant_pointees(&[21, 23])
    }

    fn shader(first: &str, second: &str) -> String {
        let is_relevant = first.starts_with("%30") && !first.ends_with("%21");
        let last = if is_relevant && !first.contains("%6") { 30 } else { 11 };
        format!(
            "%40 = OpString \"shader.comp\"
             %41 = OpConstant %6 66
             %20 = OpLabel
             %21 = OpVariable %13 Function %11
             %22 = OpVariable %13 Function %11
             %23 = OpVariable %13 Function
             %24 = OpAccessChain %18 %17 %10 %10
             %25 = OpAccessChain %18 %17 %10 %11
                   {first}
                   {second}
                   OpBranch %26
             %26 = OpLabel
             %27 = OpAccessChain %18 %17 %10 %12
                   OpStore %27 %{last}
                   OpReturn"
        )
    }

    fn sink(op: Op) -> MoveInstructionDown {
        MoveInstructionDown { instruction: at(25, op) }
    }

    const ADD: &str = "%30 = OpIAdd %5 %11 %11";
    const BARRIER: &str = "OpMemoryBarrier %11 %41";

    example!(MoveInstructionDown, Case::new(&shader(ADD, "OpStore %24 %12")).example(sink(Op::IAdd)));

    #[test]
    fn a_line_that_covered_both_still_does() {
        let diff = format!("OpLine %40 3 0\n- {ADD}\nOpStore %24 %12\n+ {ADD}");
        let after = pair(&format!("OpLine %40 3 0\n{ADD}"), "OpStore %24 %12").applies(sink(Op::IAdd), &diff);
        after.refuses(sink(Op::IAdd), "block's end");
        after.then(sink(Op::Store));
    }

    #[test]
    fn accesses_cross_if_both_read_or_one_is_irrelevant() {
        pair("%30 = OpLoad %5 %24", "%31 = OpLoad %5 %25").then(sink(Op::Load));
        pair("OpStore %21 %12", "OpStore %24 %12").then(sink(Op::Store));
        pair("OpStore %24 %12", "%31 = OpLoad %5 %21").then(sink(Op::Store));
        pair(BARRIER, ADD).then(sink(Op::MemoryBarrier));
    }

    #[test]
    fn refusals() {
        pair(ADD, "OpStore %24 %30").refuses(sink(Op::IAdd), "uses the result");
        pair("OpStore %22 %12", "OpStore %24 %12").refuses(sink(Op::Store), "conflict");
        pair("%30 = OpLoad %5 %22", "OpStore %24 %12").refuses(sink(Op::Load), "conflict");
        pair("%30 = OpLoad %5 %21", BARRIER).refuses(sink(Op::Load), "may matter");
        pair("%31 = OpArrayLength %6 %17 0", ADD).refuses(sink(Op::ArrayLength), "may matter");
    }

    #[test]
    fn ordered_accesses_keep_their_order() {
        let acquire = "%30 = OpAtomicLoad %5 %24 %11 %41";
        pair(acquire, "%31 = OpLoad %5 %25").warns(sink(Op::AtomicLoad), "reorders");
        pair(acquire, "%31 = OpLoad %5 %22").then(sink(Op::AtomicLoad));
        pair("%30 = OpLoad %5 %24 Volatile", "%31 = OpLoad %5 %25 Volatile")
            .warns_of_other_result(sink(Op::Load), "reorders");
    }

    #[test]
    fn an_irrelevant_source_does_not_excuse_a_second_write() {
        pair("OpCopyMemory %24 %21", "OpStore %24 %12").warns_of_other_result(sink(Op::CopyMemory), "two writes");
        pair("OpCopyMemory %22 %21", "OpStore %24 %12").then(sink(Op::CopyMemory));
    }

    #[test]
    fn the_first_write_stays_ahead_of_a_read_that_decides_something() {
        let reading = |pointer| format!("%30 = OpLoad %5 {pointer}\n%31 = OpSDiv %5 %12 %30");
        pair("OpStore %23 %12", &reading("%23")).warns(sink(Op::Store), "undefined value");
        pair("OpStore %21 %12", &reading("%21")).then(sink(Op::Store));
    }

    #[test]
    fn pass() {
        pair(ADD, "OpStore %24 %12").is_fuzzed_by(&PASS);
    }
}
