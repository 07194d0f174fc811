use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct RetypeCount {
        1 => operand: IdUseDescriptor,
        2 => width: u32,
        3 => is_signed: bool,
        4 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    RetypeCount,
    draft,
    1041,
    "retype_count",
    "Gives an index, a shift count, a bit position or a selector another width or signedness."
);

/// The widths that hold every value for which the instruction is defined, if the operand's type is free.
fn widths(cx: &Context, at: Use) -> &'static [u32] {
    match (cx.op(at.inst), at.index) {
        (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::VectorExtractDynamic, 1)
        | (Op::VectorInsertDynamic, 2)
        | (Op::BitFieldSExtract | Op::BitFieldUExtract, 1..)
        | (Op::BitFieldInsert, 2..) => &[8, 16, 32, 64],
        (Op::AccessChain | Op::InBoundsAccessChain, 1..) => &[32, 64],
        (Op::Switch, 0) => &[32],
        _ => &[],
    }
}

fn draft(step: &RetypeCount, d: &mut Draft) -> Check<Goal> {
    let x = d.int_operand(step.operand)?;
    require(widths(d.cx, x.at).contains(&step.width), "the operand cannot have that width")?;
    let ty = d.int_type(step.width, step.is_signed, d.lane_count(x.ty))?;
    require(ty != x.ty, "the operand has that type already")?;
    // An index counts as signed whatever its type.
    Ok(Goal::Feeds(x, d.value(if step.width == 32 { Op::Bitcast } else { Op::SConvert }, ty, x.value)))
}

pub(super) const PASS: Pass = Pass {
    name: "retype-counts",
    makes: &[&RetypeCount::KIND],
    rate: 20..=60,
    follow_ups: &["obfuscate-constants"],
    run: |fz, chance| {
        let mut choices = int_widths(fz);
        choices.push(32);
        let is_count = |cx: &Context, at, _| !widths(cx, at).is_empty();
        detour_operands(fz, chance, is_count, |fz, operand| {
            let width = fz.pick(&choices)?;
            let is_signed =
                if width == 32 { !is_signed(fz, Ty(fz.type_of(operand.id_of_interest)?)) } else { fz.coin() };
            Some(RetypeCount { operand, width, is_signed, fresh_ids: Vec::new() })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::*;
    use crate::testing::*;

    const CODE: &str = "%26 = OpShiftRightArithmetic %31 %36 %42\n%27 = OpBitFieldSExtract %5 %34 %37 %38";

    fn retype(operand: IdUseDescriptor, width: u32) -> RetypeCount {
        RetypeCount { operand, width, is_signed: false, fresh_ids: fresh_list([90]) }
    }

    example!(
        RetypeCount,
        updating("%23 = OpShiftLeftLogical %5 %22 %12")
            .completed_example(retype(use_of(12, at(23, Op::ShiftLeftLogical), 1), 8))
    );

    #[test]
    fn counts_and_indices_take_other_types() {
        let (case, index) = (computing(CODE), use_of(38, at(64, Op::AccessChain), 2));
        let diff = "
            - %64 = OpAccessChain %18 %17 %10 %38
            + %90 = OpBitcast %6 %38
            + %64 = OpAccessChain %18 %17 %10 %90";
        case.applies(retype(index, 32), diff);
        case.keeps_result(retype(index, 64), &["OpSConvert"])
            .keeps_result(retype(use_of(42, at(26, Op::ShiftRightArithmetic), 1), 8), &["OpSConvert"])
            .keeps_result(retype(use_of(37, at(27, Op::BitFieldSExtract), 1), 16), &["OpSConvert"]);
    }

    #[test]
    fn refusals() {
        let (case, index) = (computing(CODE), use_of(38, at(64, Op::AccessChain), 2));
        case.refuses(retype(index, 8), "cannot have that width");
        case.refuses(retype(index, 64), "lacks a capability");
        case.refuses(RetypeCount { is_signed: true, ..retype(index, 32) }, "already");
        case.refuses(retype(use_of(10, at(64, Op::AccessChain), 1), 32), "may not be replaced");
        case.refuses(retype(use_of(39, at(24, Op::CopyObject), 0), 32), "cannot have a synonym");
        case.refuses(retype(use_of(40, at(25, Op::CopyObject), 0), 32), "32-bit integers");
        case.dead(&[20]).refuses(retype(index, 32), "never evaluated");
    }

    #[test]
    fn pass() {
        computing(CODE).is_fuzzed_with(&PASS, &with_features());
    }
}
