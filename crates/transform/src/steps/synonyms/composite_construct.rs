use crate::facts::Data;
use crate::rules::sources::*;
use crate::steps::prelude::*;

message! {
    pub struct CompositeConstruct {
        1 => composite_type_id: Id,
        2 => component: Vec<Id>,
        3 => instruction_to_insert_before: InstructionDescriptor,
        4 => fresh_id: Fresh,
    }
}

impl Transformation for CompositeConstruct {
    const KIND: Kind = Kind::new::<Self>(15, "composite_construct", "Builds a composite from existing values.");

    type Plan = Inst;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Inst> {
        cx.fresh(self.fresh_id)?;
        let (site, ty) = (cx.insertion_site(self.instruction_to_insert_before)?, self.composite_type_id);
        check_composite_type(cx, ty, hazards)?;
        require(self.component.len() <= Instruction::MAX_OPERANDS, "there are too many components")?;
        let is_vector = cx.op_of(ty) == Op::TypeVector;
        require(!is_vector || self.component.len() > 1, "a vector needs two components or more")?;
        let mut filled = 0u32;
        for &component in &self.component {
            let given = operand(cx, component, site, hazards)?;
            let (part, count) = if is_vector { cx.lanes(given) } else { (given, 1) };
            require(cx.part_type(ty, filled) == Some(part), "the components do not fit the type")?;
            filled = filled.saturating_add(count);
            check_copy_of(cx, component, site, hazards);
        }
        require(cx.part_count(ty) == Some(filled), "the components do not fit the type")?;
        Ok(site)
    }

    fn apply(&self, site: Inst, cx: &mut Context) {
        let (ty, Fresh(whole)) = (self.composite_type_id, self.fresh_id);
        cx.module.insert_before(site, Instruction::value(Op::CompositeConstruct, ty, whole, &self.component));
        if cx.is_irrelevant(whole) {
            return;
        }
        let is_vector = cx.op_of(ty) == Op::TypeVector;
        let mut position = 0;
        for &component in &self.component {
            let lanes = match cx.ty_of(component) {
                Type::Vector { count, .. } if is_vector => count,
                _ => 1,
            };
            if cx.can_have_synonym(component) {
                let is_sound = is_copied_exactly(cx, component, ty);
                for lane in 0..lanes {
                    let path: &[u32] = if lanes > 1 { &[lane] } else { &[] };
                    record(cx, Data::part(component, path), Data::part(whole, &[position + lane]), is_sound);
                }
            }
            position += lanes;
        }
    }
}

/// A pass builds nothing with more parts than this.
const MAX_PARTS: u32 = 24;

pub(super) const PASS: Pass = Pass {
    name: "construct-composites",
    makes: &[&CompositeConstruct::KIND],
    rate: 20..=50,
    follow_ups: &[],
    run: |fz, chance| {
        let suits = |cx: &Context, ty| is_handy_composite(cx, ty) && cx.part_count(ty) <= Some(MAX_PARTS);
        if fz.sample_type(suits).is_none() {
            return;
        }
        fz.for_each_site(chance, |fz, site| {
            let composite_type_id = fz.sample_type(suits)?;
            let component = random_components(fz, composite_type_id, site)?;
            let (instruction_to_insert_before, fresh_id) = (fz.describe(site), fz.fresh_id());
            fz.apply(CompositeConstruct { composite_type_id, component, instruction_to_insert_before, fresh_id })
        });
    },
};

fn random_components(fz: &mut Fuzzer, ty: Id, site: Inst) -> Option<Vec<Id>> {
    let (count, is_vector) = (fz.part_count(ty)?, fz.op_of(ty) == Op::TypeVector);
    let (mut components, mut filled) = (Vec::new(), 0);
    while filled < count {
        let part = fz.part_type(ty, filled)?;
        let lanes = if is_vector { fz.between(1..=(count - filled).min(count - 1)) } else { 1 };
        let shorter = if lanes > 1 { fz.vector_type(part, lanes) } else { None };
        if let Some(vector) = shorter.and_then(|shorter| fz.sample_of_type(site, shorter, is_good_source)) {
            components.push(vector);
            filled += lanes;
        } else {
            components.push(fz.sample_of_type(site, part, is_good_source).or_else(|| fz.need_zero(part, Irrelevant))?);
            filled += 1;
        }
    }
    Some(components)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::synonyms::*;
    use crate::testing::*;

    fn construct(ty: u32, components: &[u32], site: InstructionDescriptor) -> CompositeConstruct {
        CompositeConstruct {
            composite_type_id: Id(ty),
            component: ids(components),
            instruction_to_insert_before: site,
            fresh_id: fresh(50),
        }
    }

    example!(CompositeConstruct, Case::new(VECTOR).example(construct(31, &[23, 22], end())));

    #[test]
    fn each_component_equals_its_part() {
        let after =
            values().applies(construct(33, &[22, 35], end()), "+ %50 = OpCompositeConstruct %33 %22 %35\nOpReturn");
        assert_eq!(equal(&after, &[22], &[50, 0]), Known::Surely);
        assert_eq!(equal(&after, &[35, 1, 0], &[50, 1, 1, 0]), Known::Surely);
    }

    #[test]
    fn a_vector_is_spread_over_lanes_and_a_decorated_value_only_takes_up_room() {
        let after = values().then(construct(31, &[26, 23], end()));
        assert_eq!(equal(&after, &[26], &[50, 0]), Known::Not);
        assert_eq!(equal(&after, &[23, 1], &[50, 2]), Known::Surely);
    }

    #[test]
    fn refusals() {
        let case = values();
        case.refuses(construct(30, &[11, 12], at(21, Op::Variable)), "nothing can be inserted");
        case.refuses(construct(5, &[11], end()), "not a composite");
        case.refuses(construct(30, &[23], end()), "two components");
        case.refuses(construct(30, &[23, 11], end()), "do not fit");
        case.refuses(construct(33, &[22], end()), "do not fit");
        case.refuses(construct(33, &[22, 23], end()), "do not fit");
        case.refuses(construct(40, &[11, 11], end()), "do not fit");
        case.refuses(construct(30, &[22, 11], at(22, Op::Load)), "not an available value");
        case.refuses(construct(30, &[1, 11], end()), "not an available value");
        case.refuses(construct(30, &[11; 65_533], end()), "too many");
        Case::new(STORAGE_ONLY).refuses(construct(31, &[24, 24], end()), "storage only");
    }

    #[test]
    fn hazards() {
        let after = values().warns(construct(30, &[36, 22], end()), "OpUndef");
        assert_eq!(equal(&after, &[36], &[50, 0]), Known::Doubtfully);
        assert_eq!(equal(&after, &[22], &[50, 1]), Known::Surely);
        values().then(construct(30, &[36, 22], dead_end()));
        Case::new(SAMPLERS).warns(construct(31, &[24, 24], end()), "samplers");
    }

    #[test]
    fn a_relaxed_member_may_lose_bits() {
        let case = Case::new(&format!("OpMemberDecorate %33 0 RelaxedPrecision\n{VALUES}"));
        assert_eq!(equal(&case.then(construct(33, &[22, 35], end())), &[22], &[50, 0]), Known::Doubtfully);
    }

    #[test]
    fn pass() {
        values().is_fuzzed_by(&PASS);
    }
}
