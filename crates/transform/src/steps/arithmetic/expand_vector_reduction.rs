use smallvec::SmallVec;

use crate::rules::sequence::Sequence;
use crate::rules::sources::{is_unsteady, record};
use crate::steps::prelude::*;

message! {
    pub struct ExpandVectorReduction {
        1 => instruction_result_id: Id,
        2 => fresh_ids: Vec<Fresh>,
    }
}

pub struct Reduction {
    inst: Inst,
    /// What joins two lanes.
    join: Op,
    vector: Id,
    bool_type: Id,
    length: u32,
}

impl Reduction {
    fn defining(cx: &Context, id: Id) -> Option<Reduction> {
        let inst = cx.def(id)?;
        let (join, vector) = match (cx.op(inst), cx.ids(inst)) {
            (Op::Any, &[vector, ..]) => (Op::LogicalOr, vector),
            (Op::All, &[vector, ..]) => (Op::LogicalAnd, vector),
            _ => return None,
        };
        let Type::Vector { component: bool_type, count: length @ 2.. } = cx.ty_of(vector) else { return None };
        Some(Reduction { inst, join, vector, bool_type, length })
    }

    fn ids_needed(&self) -> usize {
        2 * self.length as usize - 1
    }
}

impl Transformation for ExpandVectorReduction {
    const KIND: Kind =
        Kind::new::<Self>(85, "expand_vector_reduction", "Spells out OpAny or OpAll as scalar logical operations.");

    type Plan = Reduction;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Reduction> {
        let result = self.instruction_result_id;
        let reduction = Reduction::defining(cx, result).or_refuse("the instruction is not OpAny or OpAll")?;
        cx.exactly_fresh(&self.fresh_ids, reduction.ids_needed())?;
        hazards.when(
            is_unsteady(cx, reduction.vector) && cx.can_have_synonym(result) && cx.inst_may_run(reduction.inst),
            "each use of an irrelevant or undefined vector may see another value",
        );
        Ok(reduction)
    }

    fn apply(&self, Reduction { inst, join, vector, bool_type, length }: Reduction, cx: &mut Context) {
        let mut code = Sequence::before(inst, &mut cx.module, &self.fresh_ids);
        let lanes: SmallVec<[Id; 4]> =
            (0..length).map(|lane| code.add(Op::CompositeExtract, bool_type, (vector, lane))).collect();
        let last_pair = code.join_all_but_last(join, bool_type, &lanes);
        let synonym = code.add(join, bool_type, last_pair);
        if cx.can_have_synonym(self.instruction_result_id) {
            record(cx, synonym, self.instruction_result_id, !is_unsteady(cx, vector));
        }
    }
}

pub(super) const PASS: Pass = Pass {
    name: "expand-vector-reductions",
    makes: &[&ExpandVectorReduction::KIND],
    rate: 20..=90,
    follow_ups: &["apply-synonyms"],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| matches!(op, Op::Any | Op::All),
            |fz, inst| {
                let instruction_result_id = fz.result(inst).filter(|&id| fz.can_have_synonym(id))?;
                let fresh_ids = fz.fresh_id_list(Reduction::defining(fz, instruction_result_id)?.ids_needed());
                fz.apply(ExpandVectorReduction { instruction_result_id, fresh_ids })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::synonyms::*;
    use crate::testing::*;

    const SHADER: &str = "
        %30 = OpTypeVector %4 3
        %31 = OpConstantComposite %30 %9 %8 %9
        %20 = OpLabel
        %21 = OpAny %4 %31
        %22 = OpAll %4 %31
              Keep %21 %22
              OpReturn";

    fn expand(id: u32, ids: &[u32]) -> ExpandVectorReduction {
        ExpandVectorReduction { instruction_result_id: Id(id), fresh_ids: fresh_list(ids.to_vec()) }
    }

    const IDS: &[u32] = &[50, 51, 52, 53, 54];

    example!(ExpandVectorReduction, Case::new(SHADER).example(expand(21, IDS)));

    #[test]
    fn each_new_lane_comes_first() {
        for (id, reduction, join) in [(21, "OpAny", "OpLogicalOr"), (22, "OpAll", "OpLogicalAnd")] {
            let diff = format!(
                "+ %50 = OpCompositeExtract %4 %31 0
                 + %51 = OpCompositeExtract %4 %31 1
                 + %52 = OpCompositeExtract %4 %31 2
                 + %53 = {join} %4 %50 %51
                 + %54 = {join} %4 %52 %53
                   %{id} = {reduction} %4 %31"
            );
            let after = Case::new(SHADER).applies(expand(id, IDS), &diff);
            assert_eq!(equal(&after, &[54], &[id]), Known::Surely);
            after.allows_edit(|cx| cx.module.replace_uses(Id(id), Id(54)));
        }
    }

    #[test]
    fn refusals() {
        let case = Case::new(SHADER);
        case.refuses(expand(31, IDS), "not OpAny");
        case.refuses(expand(21, &IDS[1..]), "number of fresh ids");
        case.refuses(expand(21, &[50, 51, 52, 53, 50]), "twice");
    }

    #[test]
    fn an_irrelevant_vector_makes_the_fact_false() {
        let case = Case::new(SHADER).irrelevant(&[31, 22]);
        assert_eq!(equal(&case.warns(expand(21, IDS), "irrelevant"), &[54], &[21]), Known::Doubtfully);
        case.then(expand(22, IDS));
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
