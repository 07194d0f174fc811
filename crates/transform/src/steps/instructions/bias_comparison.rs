use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct BiasComparison {
        1 => result_id: Id,
        /// Whether the top bit is flipped by an addition that wraps, or else by an exclusive or.
        2 => adds: bool,
        3 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    BiasComparison,
    draft,
    1056,
    "bias_comparison",
    "Turns a signed comparison into an unsigned one, or the reverse, by flipping the top bits."
);

const TWINS: [[Op; 2]; 4] = [
    [Op::SLessThan, Op::ULessThan],
    [Op::SLessThanEqual, Op::ULessThanEqual],
    [Op::SGreaterThan, Op::UGreaterThan],
    [Op::SGreaterThanEqual, Op::UGreaterThanEqual],
];

fn twin(op: Op) -> Option<Op> {
    TWINS.iter().find(|pair| pair.contains(&op)).map(|&[a, b]| if op == a { b } else { a })
}

fn draft(step: &BiasComparison, d: &mut Draft) -> Check<Goal> {
    let (cx, inst) = (d.cx, d.rewritable(step.result_id)?);
    let Instruction { op, ty, mut operands, .. } = cx.instruction(inst);
    let twin = twin(op).or_refuse("the instruction does not order integers")?;
    for operand in &mut operands {
        let old = d.typed(Id(*operand));
        d.require_words(old.ty)?;
        *operand = d.value_with(if step.adds { Op::IAdd } else { Op::BitwiseXor }, old.ty, old, 1 << 31)?.id.0;
    }
    Ok(Goal::Replaces(inst, Instruction::value(twin, ty, step.result_id, &operands[..])))
}

pub(super) const PASS: Pass = Pass {
    name: "bias-comparisons",
    makes: &[&BiasComparison::KIND],
    rate: 20..=70,
    follow_ups: &["flip-signedness", "invert-comparisons"],
    run: |fz, chance| {
        let is_wanted = |op| twin(op).is_some();
        fz.for_each_instruction(chance, is_wanted, |fz, inst| {
            let step = BiasComparison { result_id: fz.result(inst)?, adds: fz.coin(), fresh_ids: Vec::new() };
            complete(fz, step)
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::*;
    use crate::testing::*;

    fn comparing(op: Op) -> Case {
        computing(&format!(
            "%70 = OpCompositeConstruct %31 %10 %11 %35 %33
             %71 = {op} %41 %36 %70
             %26 = OpSelect %31 %71 %42 %36
             %27 = OpCopyObject %5 %34"
        ))
    }

    example!(
        BiasComparison,
        updating("%24 = OpSLessThan %4 %22 %12\n%23 = OpSelect %5 %24 %11 %12")
            .completed_example(BiasComparison { result_id: Id(24), ..Default::default() })
    );

    #[test]
    fn the_order_is_kept() {
        for (op, adds) in TWINS.into_iter().flatten().zip([true, false, false].into_iter().cycle()) {
            let step = BiasComparison { result_id: Id(71), adds, fresh_ids: Vec::new() };
            comparing(op).keeps_result(step, &[&twin(op).unwrap().to_string()]);
        }
        comparing(Op::IEqual).refuses(BiasComparison { result_id: Id(71), ..Default::default() }, "does not order");
    }

    #[test]
    fn pass() {
        comparing(Op::SLessThan).is_fuzzed_by(&PASS);
    }
}
