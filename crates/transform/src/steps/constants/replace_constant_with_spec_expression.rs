use crate::recipe::*;
use crate::rules::effects::is_shift;
use crate::steps::prelude::*;

message! {
    pub struct ReplaceConstantWithSpecExpression {
        1 => operand: IdUseDescriptor,
        2 => start: u32,
        /// Operations on the value so far and a literal. A comparison selects the former if it holds, else the latter.
        3 => links: Vec<Pair<Opcode, u32>>,
        /// Whether the literals are ordinary constants, which a compiler may fold at once.
        4 => is_frozen: bool,
        5 => fresh_ids: Vec<Fresh>,
    }
}

const MAX_LINKS: usize = 16;

#[rustfmt::skip]
const OPERATIONS: [Op; 20] = [
    Op::SNegate, Op::Not, Op::IAdd, Op::ISub, Op::IMul, Op::UDiv, Op::UMod, Op::SDiv, Op::SRem, Op::SMod,
    Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic, Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor,
    Op::ULessThan, Op::SLessThan, Op::UGreaterThanEqual, Op::SGreaterThanEqual,
];

fn is_comparison(op: Op) -> bool {
    (Op::IEqual..=Op::SLessThanEqual).contains(&op)
}

/// The value of one link, unless SPIR-V or Vulkan leaves it undefined.
fn fold(op: Op, a: u32, b: u32, is_unsigned: bool) -> Option<u32> {
    let (signed_a, signed_b) = (a as i32, b as i32);
    let select = |holds| if holds { a } else { b };
    Some(match op {
        Op::SNegate => a.wrapping_neg(),
        Op::Not => !a,
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv if is_unsigned => a.checked_div(b)?,
        Op::UMod if is_unsigned => a.checked_rem(b)?,
        Op::SDiv => signed_a.checked_div(signed_b)? as u32,
        Op::SRem | Op::SMod if signed_a >= 0 && signed_b > 0 => a % b,
        Op::ShiftLeftLogical => a.checked_shl(b)?,
        Op::ShiftRightLogical => a.checked_shr(b)?,
        Op::ShiftRightArithmetic => signed_a.checked_shr(b)? as u32,
        Op::BitwiseAnd => a & b,
        Op::BitwiseOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::ULessThan => select(a < b),
        Op::SLessThan => select(signed_a < signed_b),
        Op::UGreaterThanEqual => select(a >= b),
        Op::SGreaterThanEqual => select(signed_a >= signed_b),
        _ => return None,
    })
}

fn word_of(cx: &Context, id: Id) -> Option<u32> {
    cx.constant_bits(id).filter(|_| cx.type_of(id).is_some_and(|ty| has_word_lanes(cx, ty))).map(|bits| bits as u32)
}

recipe!(
    ReplaceConstantWithSpecExpression,
    draft,
    1033,
    "replace_constant_with_spec_expression",
    "Replaces an integer constant operand by a chain of OpSpecConstantOp that has the same value."
);

fn draft(step: &ReplaceConstantWithSpecExpression, d: &mut Draft) -> Check<Goal> {
    let (cx, x) = (d.cx, d.data_operand(step.operand)?);
    let wanted = word_of(cx, x.value.id).or_refuse("the operand is not a 32-bit integer constant")?;
    require((1..=MAX_LINKS).contains(&step.links.len()), "there must be from 1 to 16 links")?;
    let links = step.links.iter().map(|link| (link.first.op(), link.second));
    let word = links.clone().try_fold(step.start, |a, (op, b)| fold(op, a, b, !is_signed(cx, x.ty)));
    require(word.or_refuse("an operation is unknown or undefined")? == wanted, "the expression has another value")?;
    let leaf = |d: &mut Draft, word| match step.is_frozen {
        true => d.declare_once(Op::Constant, x.ty, word),
        false => d.declare(Op::SpecConstant, x.ty, word),
    };
    let mut left = leaf(d, step.start);
    for (op, word) in links {
        let right = (!matches!(op, Op::SNegate | Op::Not)).then(|| leaf(d, word));
        let operands = (u32::from(op.0), left, right);
        left = if is_comparison(op) {
            let holds =
                d.declare(Op::SpecConstantOp, cx.bool_type().map(Ty).or_refuse("bool is not declared")?, operands);
            d.declare(Op::SpecConstantOp, x.ty, (u32::from(Op::Select.0), holds, left, right))
        } else {
            d.declare(Op::SpecConstantOp, x.ty, operands)
        };
    }
    Ok(Goal::Feeds(x, left))
}

/// Any operations, and then one that makes up the difference.
fn add_expression(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<()> {
    let (wanted, start) = (word_of(fz, operand.id_of_interest)?, awkward_word(fz));
    let (mut word, mut links) = (start, Vec::<Pair<Opcode, u32>>::new());
    for _ in 0..fz.between(1..=3) {
        let op = fz.pick(&OPERATIONS).filter(|&op| !is_comparison(op) || fz.bool_type().is_some()).unwrap_or(Op::IMul);
        let second = if is_shift(op) { fz.between(0..=31) } else { awkward_word(fz) };
        if let Some(next) = fold(op, word, second, !is_signed(fz, Ty(ty))) {
            links.push(Pair { first: op.into(), second });
            word = next;
        }
    }
    let endings =
        [(Op::IAdd, wanted.wrapping_sub(word)), (Op::ISub, word.wrapping_sub(wanted)), (Op::BitwiseXor, word ^ wanted)];
    let (op, second) = fz.pick(&endings)?;
    links.push(Pair { first: op.into(), second });
    let is_frozen = fz.coin();
    complete(fz, ReplaceConstantWithSpecExpression { operand, start, links, is_frozen, fresh_ids: Vec::new() })
}

pub(super) const PASS: Pass = Pass {
    name: "spec-expressions",
    makes: &[&ReplaceConstantWithSpecExpression::KIND],
    rate: 2..=20,
    follow_ups: &["apply-synonyms"],
    run: |fz, chance| for_each_data_operand(fz, chance, |cx, id, _| word_of(cx, id).is_some(), add_expression),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::{SUM, use_in_sum};
    use crate::testing::*;

    fn expression(start: i32, links: &[(Op, i32)]) -> ReplaceConstantWithSpecExpression {
        let links = links.iter().map(|&(op, word)| Pair { first: op.into(), second: word as u32 }).collect();
        let (operand, fresh_ids) = (use_in_sum(12), fresh_list(50..60));
        ReplaceConstantWithSpecExpression { operand, start: start as u32, links, is_frozen: false, fresh_ids }
    }

    example!(
        ReplaceConstantWithSpecExpression,
        Case::new(SUM).example(expression(-5, &[(Op::IAdd, 3), (Op::SNegate, 0)]))
    );

    #[test]
    fn each_link_is_a_constant() {
        let diff = "
            + %50 = OpSpecConstant %5 -2
            + %51 = OpSpecConstant %5 7
            + %52 = OpSpecConstantOp %4 SLessThan %50 %51
            + %53 = OpSpecConstantOp %5 Select %52 %50 %51
            + %54 = OpSpecConstantOp %5 SNegate %53
              ...
            - %23 = OpISub %5 %22 %12
            + %23 = OpISub %5 %22 %54";
        Case::new(SUM).applies(expression(-2, &[(Op::SLessThan, 7), (Op::SNegate, 0)]), diff);
    }

    #[test]
    fn refusals() {
        let case = Case::new(SUM);
        case.refuses(expression(2, &[]), "from 1 to 16");
        case.refuses(expression(2, &[(Op::IAdd, 1)]), "another value");
        for (start, op, word) in [
            (2, Op::SDiv, 0),
            (i32::MIN, Op::SDiv, -1),
            (-1, Op::SMod, 3),
            (2, Op::ShiftLeftLogical, 32),
            (4, Op::UDiv, 2),
        ] {
            case.refuses(expression(start, &[(op, word)]), "unknown or undefined");
        }
    }

    #[test]
    fn pass() {
        Case::new(SUM).is_fuzzed_by(&PASS);
    }
}
