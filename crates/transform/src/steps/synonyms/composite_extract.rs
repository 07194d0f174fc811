use crate::facts::Data;
use crate::rules::sources::*;
use crate::steps::prelude::*;

message! {
    pub struct CompositeExtract {
        1 => instruction_to_insert_before: InstructionDescriptor,
        2 => fresh_id: Fresh,
        3 => composite_id: Id,
        4 => index: Vec<u32>,
    }
}

pub struct Plan {
    site: Inst,
    whole_type: Id,
    part_type: Id,
}

impl Transformation for CompositeExtract {
    const KIND: Kind = Kind::new::<Self>(20, "composite_extract", "Gives a part of a composite an id of its own.");

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        cx.fresh(self.fresh_id)?;
        let site = cx.insertion_site(self.instruction_to_insert_before)?;
        let whole_type = operand(cx, self.composite_id, site, hazards)?;
        check_composite_type(cx, whole_type, hazards)?;
        check_copy_of(cx, self.composite_id, site, hazards);
        Ok(Plan { site, whole_type, part_type: selected_type(cx, whole_type, &self.index)? })
    }

    fn apply(&self, Plan { site, whole_type, part_type }: Plan, cx: &mut Context) {
        let (whole, Fresh(part)) = (self.composite_id, self.fresh_id);
        cx.module.insert_before(site, Instruction::value(Op::CompositeExtract, part_type, part, (whole, &self.index)));
        if cx.can_have_synonym(whole) {
            record(cx, Data::part(whole, &self.index), part, is_copied_exactly(cx, whole, whole_type));
        }
    }
}

pub(super) const PASS: Pass = Pass {
    name: "composite-extracts",
    makes: &[&CompositeExtract::KIND],
    rate: 20..=50,
    follow_ups: &["apply-synonyms"],
    run: |fz, chance| {
        fz.for_each_site(chance, |fz, site| {
            let known = if fz.coin() { part_with_synonyms(fz, site) } else { None };
            let (composite_id, index) = known.or_else(|| any_part(fz, site))?;
            let (instruction_to_insert_before, fresh_id) = (fz.describe(site), fz.fresh_id());
            fz.apply(CompositeExtract { instruction_to_insert_before, fresh_id, composite_id, index })
        });
    },
};

fn part_with_synonyms(fz: &mut Fuzzer, site: Inst) -> Option<(Id, Vec<u32>)> {
    const DRAWS: usize = 6;
    let count = fz.facts.descriptor_count();
    (0..DRAWS.min(count)).find_map(|_| {
        let position = fz.below(count);
        let Data { object, path } = fz.facts.descriptor(position);
        (!path.is_empty() && fz.is_available_before(object, site)).then(|| (object, path.to_vec()))
    })
}

fn any_part(fz: &mut Fuzzer, site: Inst) -> Option<(Id, Vec<u32>)> {
    let whole = fz.sample_value(site, |cx, id, ty| is_handy_composite(cx, ty) && is_good_source(cx, id))?;
    Some((whole, random_path(fz, fz.type_of(whole)?)?.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::synonyms::*;
    use crate::testing::*;

    fn extract(composite: u32, index: &[u32], site: InstructionDescriptor) -> CompositeExtract {
        CompositeExtract {
            instruction_to_insert_before: site,
            fresh_id: fresh(50),
            composite_id: Id(composite),
            index: index.into(),
        }
    }

    example!(CompositeExtract, Case::new(VECTOR).example(extract(23, &[1], end())));

    #[test]
    fn the_result_equals_the_part() {
        let after = values().applies(extract(24, &[1, 0], end()), "+ %50 = OpCompositeExtract %30 %24 1 0\nOpReturn");
        assert_eq!(equal(&after, &[24, 1, 0], &[50]), Known::Surely);
        assert_eq!(equal(&values().then(extract(24, &[0], dead_end())), &[24, 0], &[50]), Known::Not);
    }

    #[test]
    fn refusals() {
        let case = values();
        case.refuses(extract(22, &[0], end()), "not a composite");
        case.refuses(extract(24, &[], end()), "from 1 to 255");
        case.refuses(extract(24, &[1, 2], end()), "no part");
        case.refuses(extract(41, &[0], end()), "no part");
        case.refuses(extract(24, &[0], at(23, Op::CompositeConstruct)), "not an available value");
        case.refuses(extract(24, &[0], at(26, Op::BranchConditional)), "nothing can be inserted");
        Case::new(STORAGE_ONLY).refuses(extract(23, &[0], end()), "storage only");
    }

    #[test]
    fn hazards() {
        assert_eq!(equal(&values().warns(extract(37, &[0], end()), "OpUndef"), &[37, 0], &[50]), Known::Doubtfully);
        Case::new(SAMPLERS).warns(extract(23, &[0], end()), "samplers");
        let size = "OpDecorate %31 BuiltIn WorkgroupSize
            %29 = OpConstant %6 1
            %30 = OpTypeVector %6 3
            %31 = OpConstantComposite %30 %29 %29 %29";
        Case::declaring(size).warns(extract(31, &[0], at(20, Op::Return)), "built-in");
    }

    #[test]
    fn pass() {
        values().is_fuzzed_by(&PASS);
    }
}
