use crate::steps::prelude::*;

message! {
    pub struct InvertComparisonOperator {
        1 => operator_id: Id,
        2 => fresh_id: Fresh,
    }
}

/// The float pairs are exact where NaNs are preserved. Elsewhere a NaN may already compare in any way.
const OPPOSITES: [[Op; 2]; 11] = [
    [Op::IEqual, Op::INotEqual],
    [Op::SLessThan, Op::SGreaterThanEqual],
    [Op::SGreaterThan, Op::SLessThanEqual],
    [Op::ULessThan, Op::UGreaterThanEqual],
    [Op::UGreaterThan, Op::ULessThanEqual],
    [Op::FOrdEqual, Op::FUnordNotEqual],
    [Op::FOrdNotEqual, Op::FUnordEqual],
    [Op::FOrdLessThan, Op::FUnordGreaterThanEqual],
    [Op::FOrdLessThanEqual, Op::FUnordGreaterThan],
    [Op::FOrdGreaterThan, Op::FUnordLessThanEqual],
    [Op::FOrdGreaterThanEqual, Op::FUnordLessThan],
];

fn opposite(op: Op) -> Option<Op> {
    OPPOSITES.iter().find(|pair| pair.contains(&op)).map(|&[a, b]| if op == a { b } else { a })
}

impl Transformation for InvertComparisonOperator {
    const KIND: Kind =
        Kind::new::<Self>(53, "invert_comparison_operator", "Replaces a comparison by the negation of its opposite.");

    type Plan = (Inst, Op);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let plan = cx.def(self.operator_id).and_then(|inst| Some((inst, opposite(cx.op(inst))?)));
        let about_numbers = [Decoration::FPFastMathMode, Decoration::RelaxedPrecision, Decoration::NoContraction];
        hazards.when(
            cx.decorations(self.operator_id).any(|found| about_numbers.iter().any(|&kind| found.is(kind))),
            "a decoration of the comparison ends up on the negation",
        );
        plan.or_refuse("the instruction is not a comparison")
    }

    fn apply(&self, (inst, op): Self::Plan, cx: &mut Context) {
        let (old, Fresh(result)) = (cx.instruction(inst), self.fresh_id);
        let negation = Instruction::value(Op::LogicalNot, old.ty, old.result, result);
        cx.module.replace(inst, Instruction { op, result, ..old });
        cx.module.insert(Place::After(inst), negation);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "invert-comparisons",
    makes: &[&InvertComparisonOperator::KIND],
    rate: 20..=50,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| (Op::IEqual..=Op::FUnordGreaterThanEqual).contains(&op),
            |fz, inst| {
                let fresh_id = fz.fresh_id();
                fz.apply(InvertComparisonOperator { operator_id: fz.result(inst)?, fresh_id })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
              OpDecorate %22 RelaxedPrecision
        %20 = OpLabel
        %21 = OpSLessThan %4 %11 %12
        %22 = OpIEqual %4 %11 %12
        %23 = OpLogicalOr %4 %21 %22
              Keep %21 %23
              OpReturn";

    fn invert(id: u32) -> InvertComparisonOperator {
        InvertComparisonOperator { operator_id: Id(id), fresh_id: fresh(50) }
    }

    example!(InvertComparisonOperator, Case::new(SHADER).example(invert(21)));

    #[test]
    fn the_negation_takes_over_the_id() {
        let diff = "
            - %21 = OpSLessThan %4 %11 %12
            + %50 = OpSGreaterThanEqual %4 %11 %12
            + %21 = OpLogicalNot %4 %50";
        Case::new(SHADER).applies(invert(21), diff);
    }

    #[test]
    fn every_opposite_is_right_for_less_equal_greater_and_nan() {
        for op in OPPOSITES.into_iter().flatten() {
            let (ty, left, right) =
                if op >= Op::FOrdEqual { (7, "%40 %41 %42 %43", "%41") } else { (5, "%10 %11 %12 %44", "%11") };
            let shader = format!(
                "%30 = OpTypeVector %{ty} 4
                 %31 = OpTypeVector %4 4
                 %40 = OpConstant %7 0
                 %41 = OpConstant %7 1
                 %42 = OpConstant %7 2
                 %43 = OpConstant %7 0x1.8p+128
                 %44 = OpConstant %5 -1
                 %45 = OpConstant %5 3
                 %33 = OpConstantComposite %30 {left}
                 %34 = OpConstantComposite %30 {right} {right} {right} {right}
                 %20 = OpLabel
                 %21 = {op} %31 %33 %34\n"
            );
            let store = |(lane, index): (u32, u32)| {
                let [flag, word, pointer] = [60 + lane, 70 + lane, 80 + lane];
                format!(
                    "%{flag} = OpCompositeExtract %4 %21 {lane}
                     %{word} = OpSelect %5 %{flag} %11 %12
                     %{pointer} = OpAccessChain %18 %17 %10 %{index}
                     OpStore %{pointer} %{word}\n"
                )
            };
            let stores: String = (0..).zip([10, 11, 12, 45]).map(store).collect();
            Case::new(&(shader + &stores + "OpReturn")).then(invert(21));
        }
    }

    #[test]
    fn refusals() {
        Case::new(SHADER).refuses(invert(23), "not a comparison");
        Case::new(SHADER).refuses(InvertComparisonOperator { fresh_id: fresh(23), ..invert(21) }, "in use");
    }

    #[test]
    fn decorations_stay_behind() {
        let after = Case::new(SHADER).warns(invert(22), "decoration");
        assert!(!after.cx.is_decorated(Id(50)));
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
