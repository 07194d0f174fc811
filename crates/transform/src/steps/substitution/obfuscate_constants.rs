//! The pass that hides constants from the compiler, behind comparisons and uniforms.

use super::replace_boolean_constant_with_constant_binary::{compare, comparisons};
use super::{ReplaceBooleanConstantWithConstantBinary, ReplaceConstantWithUniform};
use crate::steps::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "obfuscate-constants",
    makes: &[&ReplaceBooleanConstantWithConstantBinary::KIND, &ReplaceConstantWithUniform::KIND],
    rate: 10..=90,
    follow_ups: &[],
    run: |fz, chance| {
        let bool_type = fz.bool_type().unwrap_or_default();
        let booleans =
            [Op::ConstantTrue, Op::ConstantFalse].into_iter().flat_map(|op| fz.find_globals(op, bool_type, ()));
        let numbers =
            fz.facts.uniforms().iter().flat_map(|known| fz.find_globals(Op::Constant, known.ty, &known.words));
        let mut constants: Vec<Id> = booleans.chain(numbers).collect();
        constants.sort_unstable();
        constants.dedup();
        fz.for_each_use(&constants, chance, |fz, constant, at| {
            fz.site_for(at).and_then(|_| fz.require_takes_computed_value(at)).ok()?;
            match fz.constant_bool(constant) {
                Some(value) => hide_boolean(fz, value, at),
                None => hide_number(fz, at),
            }
        });
    },
};

fn hide_number(fz: &mut Fuzzer, at: Use) -> Option<()> {
    let constant = fz.id_at(at);
    let (ty, uniforms) = (fz.type_of(constant)?, fz.facts.uniforms());
    let holders: Vec<usize> = (0..uniforms.len())
        .filter(|&i| uniforms[i].ty == ty && fz.constant_words(constant) == Some(&uniforms[i].words))
        .collect();
    let holder = fz.pick(&holders)?;
    let uniform_descriptor = fz.facts.uniforms()[holder].descriptor.clone();
    fz.need_pointer_type(StorageClass::Uniform, ty)?;
    fz.need_int_type(32, true)?;
    uniform_descriptor.index.iter().try_for_each(|&index| fz.need_int(index, true).map(drop))?;
    let (fresh_id_for_access_chain, fresh_id_for_load) = (fz.fresh_id(), fz.fresh_id());
    let id_use_descriptor = fz.describe_use(at);
    fz.apply(ReplaceConstantWithUniform {
        id_use_descriptor,
        uniform_descriptor,
        fresh_id_for_access_chain,
        fresh_id_for_load,
    })
}

fn hide_boolean(fz: &mut Fuzzer, value: bool, at: Use) -> Option<()> {
    let lhs_id = comparable_constant(fz, None)?;
    let rhs_id = comparable_constant(fz, fz.type_of(lhs_id)).unwrap_or(lhs_id);
    let fitting =
        comparisons(fz.ty_of(lhs_id)).iter().copied().filter(|&op| compare(fz, op, [lhs_id, rhs_id]) == Some(value));
    let fitting: Vec<Op> = fitting.collect();
    let (opcode, result) = (fz.pick(&fitting)?.into(), fz.fresh_id());
    let id_use_descriptor = fz.describe_use(at);
    fz.apply(ReplaceBooleanConstantWithConstantBinary {
        id_use_descriptor,
        lhs_id,
        rhs_id,
        opcode,
        fresh_id_for_binary_operation: result,
    })?;
    // Only a comparison that involves a uniform is one that no compiler can fold.
    let index = fz.below(2);
    hide_number(fz, Use { inst: fz.def(result.0)?, index })
}

/// A relevant constant, for preference one that a uniform is known to hold.
fn comparable_constant(fz: &mut Fuzzer, ty: Option<Id>) -> Option<Id> {
    let choice = fz.below(fz.facts.uniforms().len().max(1));
    if let Some(known) = fz.facts.uniforms().get(choice).filter(|known| ty.is_none_or(|ty| ty == known.ty)) {
        let (ty, words) = (known.ty, known.words.clone());
        return fz.need_scalar(ty, &words, Relevant);
    }
    fz.sample_constant(|cx, id| {
        cx.op_of(id) == Op::Constant
            && ty.is_none_or(|ty| cx.type_of(id) == Some(ty))
            && !comparisons(cx.ty_of(id)).is_empty()
            && !cx.is_irrelevant(id)
    })
}

#[test]
fn pass() {
    super::replace_constant_with_uniform::tests::case().is_fuzzed_by(&PASS);
}
