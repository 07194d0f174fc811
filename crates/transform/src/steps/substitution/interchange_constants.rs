//! The final passes that exchange constants for twins with the same bits.

use super::{RecordSynonymousConstants, ReplaceIdWithSynonym};
use crate::steps::prelude::*;

pub(super) const ZEROS: Pass = Pass {
    name: "interchange-zero-like-constants",
    makes: &[&RecordSynonymousConstants::KIND],
    rate: 10..=90,
    follow_ups: &[],
    run: |fz, chance| {
        let is_zero = |cx: &Context, id| {
            cx.ty_of(id).is_scalar()
                && (cx.constant_bits(id) == Some(0) || matches!(cx.op_of(id), Op::ConstantFalse | Op::ConstantNull))
        };
        interchange(fz, chance, is_zero, |fz, zero, _| match (fz.op_of(zero), fz.type_of(zero)?) {
            (Op::ConstantNull, ty) => fz.need_zero(ty, Relevant),
            (_, ty) => fz.need_null(ty),
        });
    },
};

pub(super) const SIGNEDNESS: Pass = Pass {
    name: "interchange-signedness",
    makes: &[&RecordSynonymousConstants::KIND],
    rate: 10..=90,
    follow_ups: &[],
    run: |fz, chance| {
        // WGSL has no arithmetic that mixes signs.
        if !fz.settings.wgsl {
            let is_integer =
                |cx: &Context, id| cx.type_of(id).is_some_and(|ty| matches!(cx.lane_ty(ty), Type::Int { .. }));
            interchange(fz, chance, is_integer, |fz, constant, at| {
                other_signed(fz, Some(constant).filter(|_| fz.ignores_sign(at))?)
            });
        }
    },
};

fn interchange(
    fz: &mut Fuzzer,
    chance: Chance,
    suits: fn(&Context, Id) -> bool,
    twin_of: fn(&mut Fuzzer, Id, Use) -> Option<Id>,
) {
    let constants = fz
        .globals()
        .filter(|&inst| fz.op(inst).is_constant() && !fz.op(inst).is_spec_constant())
        .filter_map(|inst| fz.result(inst));
    let constants: Vec<Id> = constants.filter(|&id| suits(fz, id) && fz.can_have_synonym(id)).collect();
    fz.for_each_use(&constants, chance, |fz, constant, at| {
        fz.require_replaceable(at).ok()?;
        let twin = twin_of(fz, constant, at)?;
        if !fz.facts.are_synonyms(constant, twin) {
            fz.apply(RecordSynonymousConstants { constant1_id: constant, constant2_id: twin })?;
        }
        fz.apply(ReplaceIdWithSynonym { id_use_descriptor: fz.describe_use(at), synonymous_id: twin })
    });
}

fn other_signed(fz: &mut Fuzzer, constant: Id) -> Option<Id> {
    let (def, (lane_type, lanes)) = (fz.def(constant)?, fz.lanes(fz.type_of(constant)?));
    let Type::Int { width, signed } = fz.ty(lane_type) else { return None };
    let operands = fz.ids(def).to_vec();
    let other_lane_type = fz.need_int_type(width, !signed)?;
    match fz.op(def) {
        Op::Constant => {
            fz.need_scalar(other_lane_type, &operands.iter().map(|word| word.0).collect::<Vec<_>>(), Relevant)
        }
        Op::ConstantComposite => {
            let parts = operands.into_iter().map(|lane| other_signed(fz, lane)).collect::<Option<Vec<_>>>()?;
            let ty = fz.need_vector_type(other_lane_type, lanes)?;
            fz.need_composite(ty, &parts, Relevant)
        }
        _ => None,
    }
}

#[test]
fn passes() {
    let case = crate::testing::Case::new(
        "%30 = OpTypeVector %5 2
         %31 = OpConstantComposite %30 %10 %12
         %20 = OpLabel
         %21 = OpIAdd %30 %31 %31
         %22 = OpCompositeExtract %5 %21 1
         %23 = OpISub %5 %10 %22
         %24 = OpAccessChain %18 %17 %10 %10
               OpStore %24 %23
               OpReturn",
    );
    case.is_fuzzed_by(&ZEROS);
    case.is_fuzzed_by(&SIGNEDNESS);
}
