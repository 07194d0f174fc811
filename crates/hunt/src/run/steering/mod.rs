//! Spends a target's variants where new bugs are most likely.

mod avoidance;
mod novelty;
mod shares;

use std::time::Duration;

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use transform::{Kind, Step};

use super::quarry::Pairing;
use super::triage::Triaged;
use avoidance::Avoidance;
use novelty::Novelty;
pub(super) use novelty::{Pair, pairs_in};
pub(super) use shares::Account;
use shares::Shares;

/// Until a target has had this many variants, nearly everything is new and nothing stands out.
const WARM_UP: u64 = 30;

const MOST_STEPS: f64 = 1000.0;

#[derive(Default)]
pub(super) struct Steering {
    avoidance: Avoidance,
    novelty: Novelty,
    pairings: Shares<Pairing>,
    variants: u64,
    /// A target stops at the first thing that it cannot do, so one that wastes many variants gets smaller ones: by
    /// a factor of e to this power.
    smallness: f64,
}

/// How to make one variant.
#[derive(Default)]
pub(super) struct Course {
    pub steps: Option<usize>,
    /// If not empty, the only kinds to make. A few kinds meet each other far more often than all of them do.
    pub focus: Vec<&'static Kind>,
    pub skipped: Vec<&'static Kind>,
}

/// What came of one variant.
pub(super) struct Lesson<'a> {
    pub pairing: Pairing,
    pub course: &'a Course,
    pub steps: &'a [Step],
    pub pairs: &'a [Pair],
    pub triaged: &'a Triaged,
    pub cost: Duration,
}

impl Steering {
    pub fn is_due(&self, pairing: Pairing) -> bool {
        !self.is_choosy() || self.pairings.is_due(&pairing)
    }

    /// A target that takes nearly everything shows more bugs on large variants of every shader, with every kind.
    fn is_choosy(&self) -> bool {
        self.variants >= WARM_UP && self.smallness > 0.5
    }

    /// `kinds` are those that the user allows.
    pub fn course(&self, kinds: &[&'static Kind], rng: &mut impl Rng) -> Course {
        let mut course = Course::default();
        if self.variants >= WARM_UP {
            course.skipped = self.avoidance.draw_skipped(rng);
        }
        if !self.is_choosy() {
            return course;
        }
        course.steps = Some((MOST_STEPS / (self.smallness + 2.0 * rng.random::<f64>()).exp()) as usize);
        if rng.random_ratio(2, 3) {
            let usable: Vec<_> = kinds.iter().copied().filter(|kind| !course.skipped.contains(kind)).collect();
            let count = rng.random_range(3..=24u32) as usize;
            let drawn = usable.sample_weighted(rng, count, |kind| self.novelty.promise(kind));
            course.focus = drawn.into_iter().flatten().copied().collect();
        }
        course
    }

    pub fn observe(&mut self, Lesson { pairing, course, steps, pairs, triaged, cost }: Lesson) {
        let is_wasted = matches!(triaged, Triaged::Repeat | Triaged::Unsupported);
        let is_novel = matches!(triaged, Triaged::Passed(_)) && self.novelty.takes_in(pairs);
        let is_found = matches!(triaged, Triaged::New);
        self.variants += 1;
        self.avoidance.observe(steps, is_wasted);
        // It settles where a quarter are wasted.
        self.smallness = (self.smallness + if is_wasted { 0.09 } else { -0.03 }).clamp(0.0, 2.5);
        self.novelty.credit(&course.focus, is_novel || is_found);
        // By the root of the time, so that a slow shader gets fewer turns than a quick one, but more time.
        self.pairings.charge(pairing, if is_wasted { 2.0 } else { 1.0 } * cost.as_secs_f64().sqrt(), is_found);
    }

    /// Told of a repeat of a finding that is put down to these kinds.
    pub fn blame(&mut self, kinds: &[String]) {
        self.avoidance.blame(kinds);
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_pcg::Pcg64Mcg;

    use super::*;

    fn after(triaged: &Triaged) -> Steering {
        let (mut steering, course, cost) = (Steering::default(), &Course::default(), Duration::from_millis(10));
        for _ in 0..2 * WARM_UP {
            steering.observe(Lesson { pairing: (0, 0), course, steps: &[], pairs: &[], triaged, cost });
        }
        steering
    }

    fn courses(steering: &Steering, kinds: &[&'static Kind]) -> Vec<Course> {
        let mut rng = Pcg64Mcg::seed_from_u64(1);
        (0..300).map(|_| steering.course(kinds, &mut rng)).collect()
    }

    #[test]
    fn a_target_that_wastes_variants_gets_smaller_ones() {
        let (wasteful, passing) = (after(&Triaged::Unsupported), after(&Triaged::Passed(Duration::ZERO)));
        assert!(courses(&wasteful, &[]).iter().all(|course| matches!(course.steps, Some(10..100))));
        assert!(courses(&passing, &[]).iter().all(|course| course.steps.is_none()));
    }

    #[test]
    fn the_focus_is_on_allowed_kinds_that_still_bring_something_new() {
        let allowed: Vec<_> = Kind::all().take(80).collect();
        let (barren, fruitful) = allowed.split_at(40);
        let mut steering = after(&Triaged::Repeat);
        (0..30).for_each(|_| steering.novelty.credit(barren, false));
        let focused: Vec<_> = courses(&steering, &allowed).into_iter().flat_map(|course| course.focus).collect();
        let among = |kinds: &[&Kind]| focused.iter().filter(|kind| kinds.contains(kind)).count();
        assert_eq!(among(&allowed), focused.len());
        assert!(among(barren) > 0 && 10 * among(barren) < among(fruitful));
    }
}
