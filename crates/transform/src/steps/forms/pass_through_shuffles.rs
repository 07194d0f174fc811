use super::budget::route_operands;
use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct PassThroughShuffles {
        1 => operand: IdUseDescriptor,
        /// Each makes a vector. The last must hold every lane of the operand.
        2 => shuffles: Vec<Shuffle>,
        3 => fresh_ids: Vec<Fresh>,
    }

    pub struct Shuffle {
        /// 0 is the operand, 1 to 4 are decoys with that many lanes, and the results of earlier shuffles follow.
        1 => first: u32,
        2 => second: u32,
        /// If there are none, the two are joined by `OpCompositeConstruct`, and may be scalars.
        3 => lanes: Vec<u32>,
    }
}

recipe!(
    PassThroughShuffles,
    draft,
    1135,
    "pass_through_shuffles",
    "Scatters the lanes of an operand through a chain of shuffles and joins of vectors of mixed lengths."
);

const MAX_SHUFFLES: usize = 4;

/// Which lane of the operand each lane of a value is, if any.
type Contents = Vec<Option<u32>>;

fn first_contents(lanes: u32) -> Vec<Contents> {
    std::iter::once((0..lanes).map(Some).collect()).chain((1..=4).map(|count| vec![None; count])).collect()
}

impl Shuffle {
    fn contents(&self, earlier: &[Contents]) -> Check<Contents> {
        let sources = earlier.get(self.first as usize).zip(earlier.get(self.second as usize));
        let (first, second) = sources.or_refuse("a source is not made yet")?;
        let joined = [&first[..], second].concat();
        let result = match self.lanes[..] {
            [] => Some(joined),
            _ if first.len() == 1 || second.len() == 1 => None,
            _ => self.lanes.iter().map(|&lane| joined.get(lane as usize).copied()).collect(),
        };
        result.filter(|lanes| (2..=4).contains(&lanes.len())).or_refuse("the lanes do not make a vector")
    }
}

/// Where each lane of the operand is.
fn places(contents: &[Option<u32>], lanes: u32) -> Option<Vec<u32>> {
    (0..lanes).map(|lane| contents.iter().position(|&held| held == Some(lane)).map(|at| at as u32)).collect()
}

fn draft(step: &PassThroughShuffles, d: &mut Draft) -> Check<Goal> {
    let x = d.simple_operand(step.operand)?;
    require((1..=MAX_SHUFFLES).contains(&step.shuffles.len()), "there are no shuffles, or too many")?;
    let (scalar, lanes) = d.lanes(x.ty);
    let ty_with = |d: &mut Draft, count| if count == 1 { scalar } else { d.ty(Shape::Vector(scalar, count)) };
    let (mut contents, mut made, mut last) = (first_contents(lanes), Vec::new(), x.value);
    for shuffle in &step.shuffles {
        let result = shuffle.contents(&contents)?;
        let sources = [shuffle.first, shuffle.second].map(|source| match source {
            0 => x.value,
            1..=4 => {
                let ty = ty_with(d, source);
                d.decoy(ty)
            }
            _ => made[source as usize - 5],
        });
        let op = if shuffle.lanes.is_empty() { Op::CompositeConstruct } else { Op::VectorShuffle };
        let ty = ty_with(d, result.len() as u32);
        last = d.value(op, ty, (sources, &shuffle.lanes));
        made.push(last);
        contents.push(result);
    }
    let places = contents.last().and_then(|held| places(held, lanes)).or_refuse("a lane of the operand is lost")?;
    let (op, second) = if lanes == 1 { (Op::CompositeExtract, None) } else { (Op::VectorShuffle, Some(last)) };
    Ok(Goal::Feeds(x, d.value(op, x.ty, (last, second, &places))))
}

/// It takes the vector at `latest`, and keeps all lanes of the operand.
fn random_shuffle(fz: &mut Fuzzer, contents: &[Contents], latest: usize, lanes: u32) -> Option<Shuffle> {
    let mut sources = [latest, fz.below(contents.len())];
    fz.shuffle(&mut sources);
    let joined = sources.map(|source| &contents[source][..]).concat();
    let mut picks = Vec::new();
    if joined.len() > 4 || sources.iter().all(|&source| contents[source].len() > 1) && fz.coin() {
        picks = places(&joined, lanes)?;
        for _ in lanes..fz.between(lanes.max(2)..=4) {
            picks.push(fz.below(joined.len()) as u32);
        }
        fz.shuffle(&mut picks);
    }
    let [first, second] = sources.map(|source| source as u32);
    Some(Shuffle { first, second, lanes: picks })
}

fn make(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<PassThroughShuffles> {
    let lanes = fz.lanes(ty).1;
    let (mut contents, mut shuffles, mut latest) = (first_contents(lanes), Vec::new(), 0);
    for _ in 0..MAX_SHUFFLES {
        let shuffle = random_shuffle(fz, &contents, latest, lanes)?;
        if let Ok(result) = shuffle.contents(&contents) {
            latest = contents.len();
            contents.push(result);
            shuffles.push(shuffle);
        }
    }
    Some(PassThroughShuffles { operand, shuffles, fresh_ids: Vec::new() })
}

pub(super) const PASS: Pass = Pass {
    name: "shuffle-routes",
    makes: &[&PassThroughShuffles::KIND],
    rate: 1..=6,
    follow_ups: &["apply-synonyms", "dynamic-vector-operations", "undefined-lane-detours"],
    run: |fz, chance| route_operands(fz, chance, |_, _, _| true, make),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn through(operand: IdUseDescriptor, lanes: &[u32]) -> PassThroughShuffles {
        let shuffles = vec![
            Shuffle { first: 2, second: 0, lanes: Vec::new() },
            Shuffle { first: 3, second: 5, lanes: lanes.into() },
        ];
        PassThroughShuffles { operand, shuffles, fresh_ids: Vec::new() }
    }

    example!(PassThroughShuffles, shader().completed_example(through(word(), &[0, 5])));

    #[test]
    fn every_lane_must_come_through() {
        let case = shader();
        case.keeps_result(through(word(), &[0, 5]), &["OpCompositeConstruct", "OpVectorShuffle"]);
        case.keeps_result(through(constant_vector(), &[6, 1, 5]), &["OpCompositeConstruct", "OpVectorShuffle"]);
        case.refuses(through(constant_vector(), &[6, 1]), "lost");
        case.refuses(through(word(), &[6, 5]), "do not make a vector");
        case.is_fuzzed_by(&PASS);
    }
}
