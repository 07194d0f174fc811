//! Random facts, given both to the fact base and to a naive transcription of the definitions.

use std::collections::{BTreeMap, BTreeSet};

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::*;

/// An id and a path.
type Name = (Id, Vec<u32>);

fn data((object, path): &Name) -> Data<'_> {
    part(*object, path)
}

fn child((object, path): &Name, index: u32) -> Name {
    (*object, [path, &[index][..]].concat())
}

fn type_of(module: &Module, (object, path): &Name) -> Option<Id> {
    module.walk_type(module.type_of(*object)?, path)
}

fn part_count(module: &Module, name: &Name) -> u32 {
    type_of(module, name).and_then(|ty| module.part_count(ty)).unwrap_or(0)
}

/// Types that can hold the same bits have the same layout.
fn layout(module: &Module, name: &Name) -> u32 {
    match type_of(module, name).unwrap().0 {
        FLOAT => INT,
        VEC2 => IVEC2,
        other => other,
    }
}

#[derive(Clone, Default, PartialEq)]
struct Naive {
    /// A number for the class of each registered name.
    class: BTreeMap<Name, usize>,
    has_merged: bool,
}

impl Naive {
    fn together(&self, p: &Name, q: &Name) -> bool {
        self.class.contains_key(p) && self.class.get(p) == self.class.get(q)
    }

    fn size(&self, p: &Name) -> usize {
        self.class.values().filter(|&class| Some(class) == self.class.get(p)).count()
    }

    fn merge(&mut self, p: &Name, q: &Name) {
        let [kept, absorbed] = [p, q].map(|name| {
            let unused = self.class.len();
            *self.class.entry(name.clone()).or_insert(unused)
        });
        self.has_merged |= kept != absorbed;
        self.class.values_mut().filter(|class| **class == absorbed).for_each(|class| *class = kept);
    }

    fn record(&mut self, module: &Module, p: &Name, q: &Name) {
        self.merge(p, q);
        let count = part_count(module, p);
        for index in (0..count).filter(|&index| (index <= 9 || index == count - 1) && index < part_count(module, q)) {
            self.record(module, &child(p, index), &child(q, index));
        }
    }

    /// Compares every pair of composites until nothing changes.
    fn close(&mut self, module: &Module, names: &[Name], limit: usize, may_merge: impl Fn(&Name, &Name) -> bool) {
        let composites: Vec<_> = names.iter().filter(|name| part_count(module, name) > 0).collect();
        while std::mem::take(&mut self.has_merged) {
            for (p, q) in composites.iter().flat_map(|&p| composites.iter().map(move |&q| (p, q))) {
                if p < q && type_of(module, p) == type_of(module, q) && may_merge(p, q) {
                    let mut parts = (0..part_count(module, p)).map(|index| (child(p, index), child(q, index)));
                    if parts.all(|(p, q)| self.together(&p, &q) && self.size(&p) <= limit) {
                        self.merge(p, q);
                    }
                }
            }
        }
    }
}

fn all_names(module: &Module, count: u32) -> Vec<Name> {
    let mut names: Vec<Name> = (100..100 + count).map(|id| (Id(id), Vec::new())).collect();
    let mut at = 0;
    while let Some(name) = names.get(at).cloned() {
        names.extend((0..part_count(module, &name)).map(|index| child(&name, index)));
        at += 1;
    }
    names
}

fn assert_agrees(facts: &Facts, module: &Module, names: &[Name], all: &Naive, sound: &Naive, seed: u64) {
    let name_of = |data: Data| (data.object, data.path.to_vec());
    let registered: BTreeSet<_> = (0..facts.descriptor_count()).map(|i| name_of(facts.descriptor(i))).collect();
    assert!(registered.iter().eq(all.class.keys()), "seed {seed}");
    for p in names {
        let mut listed: Vec<_> = facts.synonyms_of(module, data(p)).map(name_of).collect();
        listed.sort();
        let class: Vec<_> = all.class.keys().filter(|q| all.together(p, q)).collect();
        assert!(listed.iter().eq(class.iter().copied().filter(|q| type_of(module, q).is_some())), "seed {seed}");
        for q in names {
            let expected = match class.contains(&q) {
                true if p == q || sound.together(p, q) => Sound,
                true => Doubtful,
                false => Unrelated,
            };
            assert_eq!(relation(facts, data(p), data(q)), expected, "seed {seed}: {p:?} and {q:?}");
        }
    }
}

#[test]
fn the_relation_and_its_closure_match_their_definitions() {
    const VALUES: [u32; 15] =
        [INT, FLOAT, LONG, IVEC2, IVEC2, VEC2, MAT2, MAT2, STRUCT, STRUCT, TWIN_STRUCT, NESTED, NESTED, INT12, INT12];
    let (mut closures_that_merged, mut closures_held_back) = (0, 0);
    for seed in 0..40 {
        let rng = &mut Pcg32::seed_from_u64(seed);
        let mut types = VALUES;
        let mut module = module_of(&types);
        let names = all_names(&module, VALUES.len() as u32);
        let (mut facts, mut all, mut sound) = (Facts::default(), Naive::default(), Naive::default());
        let doubt = [0.0, 0.2][seed as usize % 2];
        for _ in 0..4 {
            for _ in 0..8 {
                let defined: Vec<_> = names.iter().filter(|name| type_of(&module, name).is_some()).collect();
                let wholes: Vec<_> = defined.iter().copied().filter(|name| part_count(&module, name) > 0).collect();
                // Mostly equate like with like, and often part by part, so that the closure has work to do.
                let is_by_parts = rng.random_bool(0.5);
                let p = *if is_by_parts { &wholes } else { &defined }.choose(rng).unwrap();
                let is_mismatched = !is_by_parts && rng.random_bool(doubt);
                let fits = |q: &&Name| is_mismatched || layout(&module, q) == layout(&module, p);
                let q = *defined.iter().copied().filter(fits).collect::<Vec<_>>().choose(rng).unwrap();
                let pairs = match is_by_parts {
                    true => (0..part_count(&module, p)).map(|index| (child(p, index), child(q, index))).collect(),
                    false => vec![(p.clone(), q.clone())],
                };
                for (p, q) in &pairs {
                    all.record(&module, p, q);
                    if rng.random_bool(doubt) {
                        facts.record_doubtful_synonym(&module, data(p), data(q));
                        continue;
                    }
                    facts.record_synonym(&module, data(p), data(q));
                    if layout(&module, p) == layout(&module, q) {
                        sound.record(&module, p, q);
                    }
                }
            }
            if rng.random_bool(0.3) {
                types[rng.random_range(0..types.len())] = 0;
                module = module_of(&types);
            }

            // The result is defined only if no class crosses the limit on the way, so pick such a limit.
            let before = all.clone();
            let mut unlimited = all.clone();
            unlimited.close(&module, &names, usize::MAX, |_, _| true);
            let is_never_crossed = |&limit: &usize| {
                names.iter().all(|name| (before.size(name) <= limit) == (unlimited.size(name) <= limit))
            };
            let limit = (rng.random_range(2..12)..).find(is_never_crossed).unwrap();
            all.close(&module, &names, limit, |_, _| true);
            sound.has_merged = true;
            sound.close(&module, &names, usize::MAX, |p, q| all.together(p, q));
            facts.close(&module, limit as u32);
            assert_agrees(&facts, &module, &names, &all, &sound, seed);
            closures_that_merged += usize::from(all.class != before.class);
            closures_held_back += usize::from(all != unlimited);
        }
    }
    assert!(closures_that_merged > 40 && closures_held_back > 10, "{closures_that_merged} {closures_held_back}");
}
