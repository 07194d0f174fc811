use crate::rules::is_composite_constant;
use crate::steps::prelude::*;

message! {
    pub struct RecordSynonymousConstants {
        1 => constant1_id: Id,
        2 => constant2_id: Id,
    }
}

/// Comparing visits every leaf.
const MAX_SCALARS: u64 = 1 << 20;

impl Transformation for RecordSynonymousConstants {
    const KIND: Kind =
        Kind::new::<Self>(56, "record_synonymous_constants", "Notes that two constants have the same value.");

    type Plan = ();

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check {
        let (a, b) = (self.constant1_id, self.constant2_id);
        require(a != b && !cx.is_irrelevant(a) && !cx.is_irrelevant(b), "the ids are the same, or one is irrelevant")?;
        let is_modest = |ty| cx.type_summary(ty).scalars <= MAX_SCALARS && cx.type_summary(ty).depth <= 255;
        require(
            cx.value_type(a).is_some_and(is_modest) && are_equivalent(cx, a, b),
            "the ids are not constants of one known value",
        )
    }

    fn apply(&self, (): (), cx: &mut Context) {
        cx.record_synonym(self.constant1_id, self.constant2_id);
    }
}

/// The constituents of a composite constant that has any.
fn constituents(cx: &Context, id: Id) -> Option<&[Id]> {
    let parts = cx.ids(cx.def(id).filter(|&def| is_composite_constant(cx.op(def)))?);
    (cx.ty_of(id).is_composite() && !parts.is_empty()).then_some(parts)
}

fn is_all_zeros(cx: &Context, id: Id) -> bool {
    match constituents(cx, id) {
        Some(parts) => parts.iter().all(|&part| is_all_zeros(cx, part)),
        None => matches!(cx.op_of(id), Op::ConstantNull | Op::ConstantFalse) || cx.constant_bits(id) == Some(0),
    }
}

fn are_equivalent(cx: &Context, a: Id, b: Id) -> bool {
    cx.type_of(a).zip(cx.type_of(b)).is_some_and(|(a, b)| cx.equal_up_to_sign(a, b))
        && match (cx.op_of(a), cx.op_of(b), constituents(cx, a).zip(constituents(cx, b))) {
            (Op::ConstantNull, ..) | (_, Op::ConstantNull, _) => is_all_zeros(cx, a) && is_all_zeros(cx, b),
            (Op::Constant, Op::Constant, _) => cx.constant_words(a) == cx.constant_words(b),
            (.., Some((of_a, of_b))) => {
                let pairs = of_a.iter().cycle().zip(of_b.iter().cycle());
                pairs.take(of_a.len().max(of_b.len())).all(|(&a, &b)| are_equivalent(cx, a, b))
            }
            _ => cx.constant_bool(a).is_some_and(|value| cx.constant_bool(b) == Some(value)),
        }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const CONSTANTS: &str = "
              OpCapability ReplicatedCompositesEXT
              OpExtension \"SPV_EXT_replicated_composites\"
        %30 = OpConstant %6 1
        %31 = OpConstantNull %7
        %32 = OpConstant %7 0
        %33 = OpConstant %7 -0.0
        %34 = OpSpecConstant %5 1
        %35 = OpTypeVector %5 2
        %36 = OpConstantComposite %35 %11 %11
        %37 = OpConstantComposite %35 %11 %12
        %38 = OpConstantCompositeReplicateEXT %35 %11
        %39 = OpConstantNull %35
        %40 = OpConstantComposite %35 %10 %10
        %41 = OpConstantNull %4";

    fn record(a: u32, b: u32) -> RecordSynonymousConstants {
        RecordSynonymousConstants { constant1_id: Id(a), constant2_id: Id(b) }
    }

    example!(RecordSynonymousConstants, Case::declaring(CONSTANTS).example(record(11, 30)));

    #[test]
    fn equal_bits_are_equal_however_they_are_written() {
        let case = Case::declaring(CONSTANTS);
        for (a, b) in [(11, 30), (31, 32), (38, 36), (36, 38), (40, 39), (9, 41)] {
            assert!(case.applies(record(a, b), "").cx.facts.are_sound_synonyms(Id(a), Id(b)));
        }
    }

    #[test]
    fn refusals() {
        let case = Case::declaring(CONSTANTS);
        for (a, b) in [(11, 12), (31, 33), (10, 32), (11, 34), (38, 37), (39, 36), (8, 41), (17, 11), (99, 11)] {
            case.refuses(record(a, b), "one known value");
        }
        case.refuses(record(11, 11), "the same");
        case.irrelevant(&[30]).refuses(record(11, 30), "irrelevant");
    }
}
