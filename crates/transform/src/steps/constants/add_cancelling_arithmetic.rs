use super::detour::{Builder, Detour, awkward_word, has_word_lanes, ids_per_constant};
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

impl Transformation for AddCancellingArithmetic {
    const KIND: Kind = Kind::new::<Self>(
        1037,
        "add_cancelling_arithmetic",
        "Takes an integer operand through negations, sums and products with constants that cancel by wrapping around.",
    );

    type Plan = Detour;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Detour> {
        let (mut code, mut value, ty) = Builder::new(cx, self.operand, &self.fresh_ids)?;
        require(has_word_lanes(cx, ty), "the operand is not of 32-bit integers")?;
        require((1..=MAX_LINKS).contains(&self.links.len()), "there must be from 1 to 16 links")?;
        let cancels = |lane| Affine::of(&self.links, lane) == Some(Affine::IDENTITY);
        require((0..cx.lanes(ty).1 as usize).all(cancels), "the operations do not cancel")?;
        for link in &self.links {
            let op = link.opcode.op();
            value = match (!link.words.is_empty()).then(|| code.lanes(ty, &link.words)).transpose()? {
                Some(constant) if link.is_constant_first => code.add(op, ty, [constant, value])?,
                constant => code.add(op, ty, (value, constant))?,
            };
        }
        Ok(code.finish(value))
    }

    fn apply(&self, detour: Detour, cx: &mut Context) {
        detour.apply(cx);
    }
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
    let constants = links.iter().filter(|link| !link.words.is_empty()).count();
    let fresh_ids = fz.fresh_id_list(links.len() + constants * ids_per_constant(fz, ty, lanes));
    fz.apply(AddCancellingArithmetic { operand, links, fresh_ids })
}

pub(super) const PASS: Pass = Pass {
    name: "cancelling-arithmetic",
    makes: &[&AddCancellingArithmetic::KIND],
    rate: 2..=20,
    follow_ups: &["apply-synonyms", "carry-arithmetic"],
    run: |fz, chance| fz.for_each_detour(chance, |cx, _, ty| has_word_lanes(cx, ty), add_chain),
};

#[cfg(test)]
mod tests {
    use super::super::detour::{SUM, use_in_sum};
    use super::*;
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
