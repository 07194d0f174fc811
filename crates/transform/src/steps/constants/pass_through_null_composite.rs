use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct PassThroughNullComposite {
        1 => operand: IdUseDescriptor,
        2 => composite_type_id: Id,
        /// Leads to a part of the operand's type.
        3 => path: Vec<u32>,
        /// Whether the composite lists a null for each of its parts, rather than being one.
        4 => has_null_parts: bool,
        5 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    PassThroughNullComposite,
    draft,
    1036,
    "pass_through_null_composite",
    "Inserts an operand into a null composite, or a composite of nulls, and extracts it again level by level."
);

fn draft(step: &PassThroughNullComposite, d: &mut Draft) -> Check<Goal> {
    let (cx, x) = (d.cx, d.data_operand(step.operand)?);
    let mut level = step.composite_type_id;
    require(
        cx.is_handy_type(level) && !step.path.is_empty() && cx.walk_type(level, &step.path) == Some(x.ty.0),
        "the path leads to no part of the operand's type in plain data",
    )?;
    let null = if step.has_null_parts {
        let parts = (0..).map_while(|index| cx.part_type(level, index));
        let nulls: Vec<Value> = parts.map(|part| d.declare_once(Op::ConstantNull, Ty(part), ())).collect();
        d.composite(Ty(level), &nulls)
    } else {
        d.declare_once(Op::ConstantNull, Ty(level), ())
    };
    let mut part = d.value(Op::CompositeInsert, Ty(level), (x.value, null, &step.path));
    for &index in &step.path {
        level = cx.part_type(level, index).unwrap_or_default();
        part = d.value(Op::CompositeExtract, Ty(level), (part, index));
    }
    Ok(Goal::Feeds(x, part))
}

/// Wraps the operand's type in up to three declared composites, from the inside out.
fn add_detour(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<()> {
    let place_in = |cx: &Context, outer: Id, inner: Id| match cx.ty(outer) {
        Type::Struct { members } => members.iter().position(|&member| member == inner),
        _ => (cx.element_type(outer) == Some(inner)).then_some(0),
    };
    let (mut composite_type_id, mut path) = (ty, Vec::new());
    for _ in 0..fz.between(1..=3) {
        let inner = composite_type_id;
        let holds_it = |cx: &Context, outer| place_in(cx, outer, inner).is_some() && cx.is_handy_type(outer);
        let Some(outer) = fz.sample_type(holds_it) else { break };
        let index = fz.below(fz.part_count(outer)? as usize) as u32;
        path.insert(
            0,
            if fz.part_type(outer, index) == Some(inner) { index } else { place_in(fz, outer, inner)? as u32 },
        );
        composite_type_id = outer;
    }
    let parts = fz.part_count(composite_type_id).filter(|_| !path.is_empty())?;
    let has_null_parts = parts <= 8 && fz.coin();
    complete(fz, PassThroughNullComposite { operand, composite_type_id, path, has_null_parts, fresh_ids: Vec::new() })
}

pub(super) const PASS: Pass = Pass {
    name: "null-composites",
    makes: &[&PassThroughNullComposite::KIND],
    rate: 2..=15,
    follow_ups: &["apply-synonyms", "composite-extracts", "vector-shuffles"],
    run: |fz, chance| for_each_data_operand(fz, chance, |_, _, _| true, add_detour),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::{SUM, use_in_sum};
    use crate::testing::*;

    const NESTED: &str = "%44 = OpTypeArray %5 %12\n%45 = OpTypeStruct %7 %44";

    fn through(ty: u32, path: &[u32], has_null_parts: bool) -> PassThroughNullComposite {
        let (operand, fresh_ids) = (use_in_sum(23), fresh_list(50..56));
        PassThroughNullComposite { operand, composite_type_id: Id(ty), path: path.into(), has_null_parts, fresh_ids }
    }

    example!(PassThroughNullComposite, Case::new(&format!("{NESTED}{SUM}")).example(through(45, &[1, 0], false)));

    #[test]
    fn the_whole_or_each_part_is_null() {
        let diff = "
            + %50 = OpConstantNull %7
            + %51 = OpConstantNull %44
            + %52 = OpConstantComposite %45 %50 %51
              ...
            - %26 = OpIAdd %5 %23 %25
            + %53 = OpCompositeInsert %45 %23 %52 1 0
            + %54 = OpCompositeExtract %44 %53 1
            + %55 = OpCompositeExtract %5 %54 0
            + %26 = OpIAdd %5 %55 %25";
        let case = Case::new(&format!("{NESTED}{SUM}"));
        case.applies(through(45, &[1, 0], true), diff);
        assert_eq!(case.then(through(45, &[1, 1], false)).cx.type_of(Id(50)), Some(Id(45)));
        for (ty, path) in [(45, &[0][..]), (45, &[1, 2]), (5, &[]), (15, &[0, 0]), (99, &[0])] {
            case.refuses(through(ty, path, false), "leads to no part");
        }
    }

    #[test]
    fn pass() {
        Case::new(&format!("{NESTED}{SUM}")).is_fuzzed_by(&PASS);
    }
}
