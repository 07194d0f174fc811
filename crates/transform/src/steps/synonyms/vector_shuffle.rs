use crate::facts::Data;
use crate::rules::sources::*;
use crate::steps::prelude::*;

message! {
    pub struct VectorShuffle {
        1 => instruction_to_insert_before: InstructionDescriptor,
        2 => fresh_id: Fresh,
        3 => vector1: Id,
        4 => vector2: Id,
        5 => component: Vec<u32>,
    }
}

/// The component that leaves its lane undefined. That is no hazard: no fact covers the lane, and it counts as
/// undefined wherever that matters.
const NO_SOURCE: u32 = u32::MAX;

pub struct Plan {
    site: Inst,
    ty: Id,
    first_length: u32,
}

impl Transformation for VectorShuffle {
    const KIND: Kind = Kind::new::<Self>(21, "vector_shuffle", "Builds a vector from lanes of two others.");

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        cx.fresh(self.fresh_id)?;
        let site = cx.insertion_site(self.instruction_to_insert_before)?;
        let (lane, first_length) = cx.lanes(earlier_operand(cx, self.vector1, site, hazards)?);
        let (second_lane, second_length) = cx.lanes(earlier_operand(cx, self.vector2, site, hazards)?);
        require(
            lane == second_lane && first_length > 1 && second_length > 1,
            "the operands are not vectors of one component type",
        )?;
        cx.require_full_support(lane)?;
        let ty = cx.vector_type(lane, self.component.len() as u32).or_refuse("the module lacks the result type")?;
        for &component in self.component.iter().filter(|&&component| component != NO_SOURCE) {
            require(component < first_length.saturating_add(second_length), "a component is out of range")?;
            check_copy_of(cx, self.source(component, first_length).0, site, hazards);
        }
        Ok(Plan { site, ty, first_length })
    }

    fn apply(&self, Plan { site, ty, first_length }: Plan, cx: &mut Context) {
        let (Fresh(result), operands) = (self.fresh_id, (self.vector1, self.vector2, &self.component));
        cx.module.insert_before(site, Instruction::value(Op::VectorShuffle, ty, result, operands));
        for (lane, &component) in (0..).zip(&self.component) {
            let (source, from) = self.source(component, first_length);
            if component != NO_SOURCE && cx.can_have_synonym(source) {
                record(cx, Data::part(result, &[lane]), Data::part(source, &[from]), is_copied_exactly(cx, source, ty));
            }
        }
    }
}

impl VectorShuffle {
    /// The vector and the lane that a component selects.
    fn source(&self, component: u32, first_length: u32) -> (Id, u32) {
        component.checked_sub(first_length).map_or((self.vector1, component), |lane| (self.vector2, lane))
    }
}

pub(super) const PASS: Pass = Pass {
    name: "vector-shuffles",
    makes: &[&VectorShuffle::KIND],
    rate: 20..=70,
    follow_ups: &["apply-synonyms"],
    run: |fz, chance| {
        fz.for_each_site(chance, |fz, site| {
            let suits =
                |cx: &Context, id, ty| cx.op_of(ty) == Op::TypeVector && cx.is_handy_type(ty) && is_good_source(cx, id);
            let vector1 = fz.sample_value(site, suits)?;
            let (lane, first_length) = fz.lanes(fz.type_of(vector1)?);
            let vector2 =
                fz.sample_value(site, |cx, id, ty| cx.lanes(ty).0 == lane && suits(cx, id, ty)).unwrap_or(vector1);
            let sources = first_length + fz.lanes(fz.type_of(vector2)?).1;
            let length = fz.between(2..=4);
            fz.need_vector_type(lane, length)?;
            let component = (0..length).map(|_| fz.between(0..=sources - 1)).collect();
            let (instruction_to_insert_before, fresh_id) = (fz.describe(site), fz.fresh_id());
            fz.apply(VectorShuffle { instruction_to_insert_before, fresh_id, vector1, vector2, component })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::synonyms::*;
    use crate::testing::*;

    fn shuffle(first: u32, second: u32, component: &[u32], site: InstructionDescriptor) -> VectorShuffle {
        VectorShuffle {
            instruction_to_insert_before: site,
            fresh_id: fresh(50),
            vector1: Id(first),
            vector2: Id(second),
            component: component.into(),
        }
    }

    example!(VectorShuffle, Case::new(VECTOR).example(shuffle(23, 23, &[1, 0], end())));

    #[test]
    fn each_defined_lane_equals_its_source() {
        let diff = "+ %50 = OpVectorShuffle %31 %23 %34 3 4294967295 0\nOpReturn";
        let after = values().applies(shuffle(23, 34, &[3, NO_SOURCE, 0], end()), diff);
        assert_eq!(equal(&after, &[50, 0], &[34, 1]), Known::Surely);
        assert_eq!(equal(&after, &[50, 1], &[50, 1]), Known::Not);
        assert_eq!(equal(&after, &[50, 2], &[23, 0]), Known::Surely);
        assert!(!after.cx.is_surely_defined(Id(50)));
    }

    #[test]
    fn an_unreachable_block_may_use_its_own_values() {
        let case = Case::new(&format!("{VALUES}\n%45 = OpLabel\n%46 = OpCopyObject %30 %34\nOpReturn"));
        case.then(shuffle(46, 34, &[0, 2], at(45, Op::Return)));
        case.refuses(shuffle(23, 34, &[0, 2], at(45, Op::Return)), "not an available value");
    }

    #[test]
    fn refusals() {
        let case = values();
        case.refuses(shuffle(23, 22, &[0, 1], end()), "not vectors");
        case.refuses(shuffle(23, 34, &[0, 4], end()), "out of range");
        case.refuses(shuffle(23, 34, &[0, 1, 2, 3], end()), "lacks the result type");
        case.refuses(shuffle(23, 34, &[0, 1], at(23, Op::CompositeConstruct)), "not an available value");
        Case::new(STORAGE_ONLY).refuses(shuffle(23, 23, &[0, 1], end()), "storage only");
    }

    #[test]
    fn undef_matters_only_if_a_lane_comes_from_it() {
        values().warns(shuffle(23, 37, &[0, 2], end()), "OpUndef");
        values().then(shuffle(23, 37, &[1, 0], end()));
    }

    #[test]
    fn pass() {
        values().is_fuzzed_by(&PASS);
    }
}
