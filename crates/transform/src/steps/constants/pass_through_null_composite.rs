use super::detour::{Builder, Detour};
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

impl Transformation for PassThroughNullComposite {
    const KIND: Kind = Kind::new::<Self>(
        1036,
        "pass_through_null_composite",
        "Inserts an operand into a null composite, or a composite of nulls, and extracts it again level by level.",
    );

    type Plan = Detour;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Detour> {
        let (mut code, value, ty) = Builder::new(cx, self.operand, &self.fresh_ids)?;
        let mut level = self.composite_type_id;
        require(
            cx.is_handy_type(level) && !self.path.is_empty() && cx.walk_type(level, &self.path) == Some(ty),
            "the path leads to no part of the operand's type in plain data",
        )?;
        let null = if self.has_null_parts {
            let parts = (0..).map_while(|index| cx.part_type(level, index));
            let nulls = parts.map(|part| code.constant(Op::ConstantNull, part, &[]).map(|id| id.0));
            let nulls = nulls.collect::<Check<Vec<u32>>>()?;
            code.constant(Op::ConstantComposite, level, &nulls)?
        } else {
            code.constant(Op::ConstantNull, level, &[])?
        };
        let mut part = code.add(Op::CompositeInsert, level, (value, null, &self.path))?;
        for &index in &self.path {
            level = cx.part_type(level, index).unwrap_or_default();
            part = code.add(Op::CompositeExtract, level, (part, index))?;
        }
        Ok(code.finish(part))
    }

    fn apply(&self, detour: Detour, cx: &mut Context) {
        detour.apply(cx);
    }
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
    let parts = fz.part_count(composite_type_id).filter(|_| !path.is_empty())? as usize;
    let has_null_parts = parts <= 8 && fz.coin();
    let fresh_ids = fz.fresh_id_list(2 + path.len() + if has_null_parts { parts } else { 0 });
    fz.apply(PassThroughNullComposite { operand, composite_type_id, path, has_null_parts, fresh_ids })
}

pub(super) const PASS: Pass = Pass {
    name: "null-composites",
    makes: &[&PassThroughNullComposite::KIND],
    rate: 2..=15,
    follow_ups: &["apply-synonyms", "composite-extracts", "vector-shuffles"],
    run: |fz, chance| fz.for_each_detour(chance, |_, _, _| true, add_detour),
};

#[cfg(test)]
mod tests {
    use super::super::detour::{SUM, use_in_sum};
    use super::*;
    use crate::testing::*;

    const NESTED: &str = "%44 = OpTypeArray %5 %12\n%45 = OpTypeStruct %7 %44";

    fn through(ty: u32, path: &[u32], has_null_parts: bool) -> PassThroughNullComposite {
        let (operand, fresh_ids) = (use_in_sum(23), fresh_list(50..56));
        PassThroughNullComposite { operand, composite_type_id: Id(ty), path: path.into(), has_null_parts, fresh_ids }
    }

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
