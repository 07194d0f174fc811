use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct AddCancellingArithmetic {
        1 => operand: IdUseDescriptor,
        2 => links: Vec<ArithmeticLink>,
        3 => fresh_ids: Vec<Fresh>,
    }
}

message! {
    /// An operation on the value so far.
    pub struct ArithmeticLink {
        /// `OpIAdd`, `OpISub`, `OpIMul`, `OpSNegate` or `OpNot`.
        1 => opcode: Opcode,
        /// The other operand, one word for each lane. The last two opcodes have none.
        2 => words: Vec<u32>,
        3 => is_constant_first: bool,
    }
}

const MAX_LINKS: usize = 16;

/// The function `x * factor + offset`, modulo 2^32.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Affine {
    factor: u32,
    offset: u32,
}

impl Affine {
    const IDENTITY: Affine = Affine { factor: 1, offset: 0 };

    fn of(links: &[ArithmeticLink], lane: usize) -> Option<Affine> {
        links.iter().try_fold(Affine::IDENTITY, |Affine { factor, offset }, link| {
            let (times, plus) = match (link.opcode.op(), link.words.get(lane)) {
                (Op::SNegate, None) => (u32::MAX, 0),
                (Op::Not, None) => (u32::MAX, u32::MAX),
                (Op::IAdd, Some(&word)) => (1, word),
                (Op::ISub, Some(&word)) if link.is_constant_first => (u32::MAX, word),
                (Op::ISub, Some(&word)) => (1, word.wrapping_neg()),
                (Op::IMul, Some(&word)) => (word, 0),
                _ => return None,
            };
            Some(Affine { factor: factor.wrapping_mul(times), offset: offset.wrapping_mul(times).wrapping_add(plus) })
        })
    }
}

recipe!(
    AddCancellingArithmetic,
    draft,
    1037,
    "add_cancelling_arithmetic",
    "Takes an integer operand through negations, sums and products with constants that cancel by wrapping around."
);

fn draft(step: &AddCancellingArithmetic, d: &mut Draft) -> Check<Goal> {
    let x = d.int_data_operand(step.operand)?;
    require((1..=MAX_LINKS).contains(&step.links.len()), "there must be from 1 to 16 links")?;
    let cancels = |lane| Affine::of(&step.links, lane) == Some(Affine::IDENTITY);
    require((0..d.lane_count(x.ty) as usize).all(cancels), "the operations do not cancel")?;
    let mut value = x.value;
    for link in &step.links {
        let op = link.opcode.op();
        value = match (!link.words.is_empty()).then(|| d.own_lanes(x.ty, &link.words)) {
            Some(constant) if link.is_constant_first => d.value(op, x.ty, [constant, value]),
            constant => d.value(op, x.ty, (value, constant)),
        };
    }
    Ok(Goal::Feeds(x, value))
}

/// The inverse of an odd number modulo 2^32. Each round of Newton's method doubles the correct bits, from three.
fn inverse(odd: u32) -> u32 {
    (0..4).fold(odd, |guess, _| guess.wrapping_mul(2u32.wrapping_sub(odd.wrapping_mul(guess))))
}

/// Any invertible operations, and then those that undo them.
fn add_chain(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<()> {
    let lanes = fz.lanes(ty).1 as usize;
    let mut links = Vec::new();
    for _ in 0..fz.between(1..=3) {
        let op = fz.pick(&[Op::IAdd, Op::ISub, Op::ISub, Op::IMul, Op::SNegate, Op::SNegate, Op::Not])?;
        let count = if matches!(op, Op::SNegate | Op::Not) { 0 } else { lanes };
        let words = (0..count).map(|_| awkward_word(fz) | u32::from(op == Op::IMul)).collect();
        links.push(ArithmeticLink { opcode: op.into(), words, is_constant_first: fz.coin() });
    }
    let mut undoing = [Op::IMul, if fz.coin() { Op::IAdd } else { Op::ISub }];
    fz.shuffle(&mut undoing);
    for op in undoing {
        let so_far = (0..lanes).map(|lane| Affine::of(&links, lane)).collect::<Option<Vec<_>>>()?;
        let undo = |map: &Affine| match op {
            Op::IMul => inverse(map.factor),
            Op::IAdd => map.offset.wrapping_neg(),
            _ => map.offset,
        };
        let words: Vec<u32> = so_far.iter().map(undo).collect();
        if op == Op::IMul && words.iter().all(|&word| word == u32::MAX) {
            links.push(ArithmeticLink { opcode: Op::SNegate.into(), ..Default::default() });
        } else if words.iter().any(|&word| word != u32::from(op == Op::IMul)) {
            links.push(ArithmeticLink { opcode: op.into(), words, is_constant_first: op != Op::ISub && fz.coin() });
        }
    }
    complete(fz, AddCancellingArithmetic { operand, links, fresh_ids: Vec::new() })
}

pub(super) const PASS: Pass = Pass {
    name: "cancelling-arithmetic",
    makes: &[&AddCancellingArithmetic::KIND],
    rate: 2..=20,
    follow_ups: &["apply-synonyms", "carry-arithmetic"],
    run: |fz, chance| for_each_data_operand(fz, chance, |cx, _, ty| has_word_lanes(cx, ty), add_chain),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::{SUM, use_in_sum};
    use crate::testing::*;

    fn chain(value: u32, links: &[(Op, &[u32], bool)]) -> AddCancellingArithmetic {
        let link = |&(op, words, is_constant_first): &(Op, &[u32], bool)| ArithmeticLink {
            opcode: op.into(),
            words: words.into(),
            is_constant_first,
        };
        let links = links.iter().map(link).collect();
        AddCancellingArithmetic { operand: use_in_sum(value), links, fresh_ids: fresh_list(50..70) }
    }

    example!(
        AddCancellingArithmetic,
        Case::new(SUM).example(chain(23, &[(Op::Not, &[], true), (Op::SNegate, &[], false), (Op::ISub, &[1], false)]))
    );

    #[test]
    fn constants_are_reused_and_zero_lanes_are_null() {
        let diff = "
            + %50 = OpConstantNull %6
            + %52 = OpConstantComposite %41 %50 %42
              ...
            - %25 = OpCompositeExtract %6 %24 1
            + %53 = OpISub %41 %52 %24
            + %57 = OpISub %41 %52 %53
            + %25 = OpCompositeExtract %6 %57 1";
        let link = (Op::ISub, &[0, 4_000_000_000][..], true);
        Case::new(SUM).applies(chain(24, &[link, link]), diff);
    }

    #[test]
    fn every_lane_must_cancel() {
        let case = Case::new(SUM);
        case.then(chain(23, &[(Op::IMul, &[3], true), (Op::IMul, &[0xAAAA_AAAB], false)]));
        case.then(chain(23, &[(Op::Not, &[], true), (Op::SNegate, &[], false), (Op::ISub, &[1], false)]));
        case.refuses(chain(24, &[(Op::IAdd, &[0, 1], false)]), "do not cancel");
        case.refuses(chain(24, &[(Op::IAdd, &[0], false)]), "do not cancel");
        case.refuses(chain(23, &[(Op::SDiv, &[1], false)]), "do not cancel");
        case.refuses(chain(23, &[]), "from 1 to 16");
    }

    #[test]
    fn inverses() {
        for odd in [1, 3, 0x7FFF_FFFF, 0x1234_5679, u32::MAX] {
            assert_eq!(inverse(odd).wrapping_mul(odd), 1);
        }
    }

    #[test]
    fn pass() {
        Case::new(SUM).is_fuzzed_by(&PASS);
    }
}
