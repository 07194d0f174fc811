use crate::steps::prelude::*;

message! {
    pub struct ComputeDataSynonymFactClosure {
        1 => maximum_equivalence_class_size: u32,
    }
}

impl Transformation for ComputeDataSynonymFactClosure {
    const KIND: Kind = Kind::new::<Self>(
        44,
        "compute_data_synonym_fact_closure",
        "Deduces that composites are equal when all their parts are.",
    );

    type Plan = ();

    /// It has no hazard: what it deduces is as true as its premises, and it visits classes in a fixed order.
    fn check(&self, _: &Context, _: &mut Hazards) -> Check {
        Ok(())
    }

    fn apply(&self, (): (), cx: &mut Context) {
        cx.facts.close(&cx.module, self.maximum_equivalence_class_size);
    }
}

#[cfg(test)]
mod tests {
    use super::super::CompositeConstruct;
    use super::*;
    use crate::testing::synonyms::*;
    use crate::testing::*;

    fn construct(id: u32) -> CompositeConstruct {
        CompositeConstruct {
            composite_type_id: Id(30),
            component: ids(&[22, 11]),
            instruction_to_insert_before: end(),
            fresh_id: fresh(id),
        }
    }

    fn closure(maximum_equivalence_class_size: u32) -> ComputeDataSynonymFactClosure {
        ComputeDataSynonymFactClosure { maximum_equivalence_class_size }
    }

    example!(
        ComputeDataSynonymFactClosure,
        Case::new(VECTOR).then(construct(50)).then(construct(51)).example(closure(3))
    );

    #[test]
    fn equal_parts_make_equal_wholes_within_the_limit() {
        let twins = values().then(construct(50)).then(construct(51));
        assert_eq!(equal(&twins.then(closure(2)), &[50], &[51]), Known::Not);
        assert_eq!(equal(&twins.applies(closure(3), ""), &[50], &[51]), Known::Surely);
    }
}
