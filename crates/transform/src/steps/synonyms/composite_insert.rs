use smallvec::SmallVec;

use crate::facts::Data;
use crate::rules::sources::*;
use crate::steps::prelude::*;

message! {
    pub struct CompositeInsert {
        1 => instruction_to_insert_before: InstructionDescriptor,
        2 => fresh_id: Fresh,
        3 => composite_id: Id,
        4 => object_id: Id,
        5 => index: Vec<u32>,
    }
}

/// There is a fact for each part beside the path, so their number is limited.
const MAX_PARTS_ON_PATH: u64 = 1 << 16;

impl Transformation for CompositeInsert {
    const KIND: Kind = Kind::new::<Self>(68, "composite_insert", "Copies a composite with one part overwritten.");

    type Plan = (Inst, Id);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let site = cx.insertion_site(self.instruction_to_insert_before)?;
        let ty = operand(cx, self.composite_id, site, hazards)?;
        check_composite_type(cx, ty, hazards)?;
        let object_type = operand(cx, self.object_id, site, hazards)?;
        require(selected_type(cx, ty, &self.index)? == object_type, "the object's type is not that of the part")?;
        require(cx.op_of(object_type) != Op::TypePointer, "the object is a pointer")?;
        let parts: u64 = self.part_counts(cx, ty).map(u64::from).sum();
        require(parts <= MAX_PARTS_ON_PATH, "the composite has more than 65,536 parts along the path")?;
        check_copy_of(cx, self.composite_id, site, hazards);
        check_copy_of(cx, self.object_id, site, hazards);
        Ok((site, ty))
    }

    fn apply(&self, (site, ty): Self::Plan, cx: &mut Context) {
        let (old, object, Fresh(new)) = (self.composite_id, self.object_id, self.fresh_id);
        cx.module.insert_before(site, Instruction::value(Op::CompositeInsert, ty, new, (object, old, &self.index)));
        if cx.is_irrelevant(new) {
            return;
        }
        if cx.can_have_synonym(old) {
            let is_sound = is_copied_exactly(cx, old, ty);
            let counts: SmallVec<[u32; 4]> = self.part_counts(cx, ty).collect();
            let mut path = SmallVec::<[u32; 4]>::new();
            for (&taken, count) in self.index.iter().zip(counts) {
                for untouched in (0..count).filter(|&index| index != taken) {
                    path.push(untouched);
                    record(cx, Data::part(new, &path), Data::part(old, &path), is_sound);
                    path.pop();
                }
                path.push(taken);
            }
        }
        if cx.can_have_synonym(object) {
            record(cx, object, Data::part(new, &self.index), is_copied_exactly(cx, object, ty));
        }
    }
}

impl CompositeInsert {
    /// The number of parts of each composite that the path enters.
    fn part_counts(&self, cx: &Context, ty: Id) -> impl Iterator<Item = u32> {
        self.index.iter().scan(ty, |ty, &index| cx.part_count(std::mem::replace(ty, cx.part_type(*ty, index)?)))
    }
}

pub(super) const PASS: Pass = Pass {
    name: "composite-inserts",
    makes: &[&CompositeInsert::KIND],
    rate: 20..=50,
    follow_ups: &["vector-shuffles", "apply-synonyms", "dynamic-vector-operations"],
    run: |fz, chance| {
        fz.for_each_site(chance, |fz, site| {
            let composite_id =
                fz.sample_value(site, |cx, id, ty| is_handy_composite(cx, ty) && is_good_source(cx, id))?;
            let (index, part) = random_path(fz, fz.type_of(composite_id)?)?;
            let object_id = fz.sample_of_type(site, part, is_good_source).or_else(|| fz.need_zero(part, Relevant))?;
            let (instruction_to_insert_before, fresh_id) = (fz.describe(site), fz.fresh_id());
            fz.apply(CompositeInsert { instruction_to_insert_before, fresh_id, composite_id, object_id, index })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::synonyms::*;
    use crate::testing::*;

    fn insert(object: u32, composite: u32, index: &[u32]) -> CompositeInsert {
        CompositeInsert {
            instruction_to_insert_before: end(),
            fresh_id: fresh(50),
            composite_id: Id(composite),
            object_id: Id(object),
            index: index.into(),
        }
    }

    example!(CompositeInsert, Case::new(VECTOR).example(insert(11, 23, &[0])));

    #[test]
    fn all_other_parts_stay_equal() {
        let after =
            values().applies(insert(10, 24, &[1, 0, 1]), "+ %50 = OpCompositeInsert %33 %10 %24 1 0 1\nOpReturn");
        for path in [&[0][..], &[1, 1], &[1, 0, 0]] {
            assert_eq!(equal(&after, &[&[50], path].concat(), &[&[24], path].concat()), Known::Surely);
        }
        assert_eq!(equal(&after, &[50, 1, 0, 1], &[10]), Known::Surely);
        assert_eq!(equal(&after, &[50, 1, 0, 1], &[24, 1, 0, 1]), Known::Not);
        assert_eq!(equal(&values().then(insert(38, 23, &[0])), &[50, 0], &[38]), Known::Not);
    }

    #[test]
    fn refusals() {
        let case = values();
        case.refuses(insert(10, 22, &[0]), "not a composite");
        case.refuses(insert(23, 23, &[]), "from 1 to 255");
        case.refuses(insert(10, 23, &[2]), "no part");
        case.refuses(insert(10, 41, &[0]), "no part");
        case.refuses(insert(23, 24, &[0]), "not that of the part");
        case.refuses(insert(1, 23, &[0]), "not an available value");
        Case::new(STORAGE_ONLY).refuses(insert(24, 23, &[0]), "storage only");
        let huge = format!("%43 = OpConstant %6 4000000000\n%44 = OpTypeArray %5 %43\n%45 = OpUndef %44\n{VALUES}");
        Case::new(&huge).refuses(insert(10, 45, &[0]), "65,536 parts");
    }

    #[test]
    fn undef_has_no_sound_synonym() {
        let after = values().warns(insert(22, 37, &[0]), "OpUndef");
        assert_eq!(equal(&after, &[50, 1], &[37, 1]), Known::Doubtfully);
        assert_eq!(equal(&after, &[50, 0], &[22]), Known::Surely);
        values().warns(insert(36, 23, &[0]), "OpUndef");
    }

    #[test]
    fn pass() {
        values().is_fuzzed_by(&PASS);
    }
}
