//! Input that is nearly right never causes a panic, and an odd step that draws no warning is sound.
//!
//! `ODD_INPUT_SCALE=N` makes the tests N times as long, `ODD_INPUT_SEED` gives them other random numbers, and
//! `ODD_INPUT_SHADERS` names another folder of shaders.

mod odd_steps;
mod properties;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use odd_input::subjects::SHADERS;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;
use sweep::Fault;

fn setting(name: &str) -> Option<usize> {
    std::env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

fn scale() -> usize {
    setting("ODD_INPUT_SCALE").unwrap_or(1)
}

fn seeded() -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(setting("ODD_INPUT_SEED").unwrap_or(0) as u64)
}

/// Every shader in turn, in random order and without end.
fn shaders(rng: &mut Pcg64Mcg) -> impl Iterator<Item = PathBuf> + use<> {
    let mut paths: Vec<_> = SHADERS.iter().map(|shader| shader.path.clone()).collect();
    paths.shuffle(rng);
    paths.into_iter().cycle()
}

/// One example of each fault, so that one run shows them all.
#[derive(Default)]
struct Faults(BTreeMap<String, String>);

impl Faults {
    /// `keep` saves the input in the folder that it is given.
    fn note(&mut self, culprit: &str, fault: &Fault, keep: impl FnOnce(&Path)) {
        let cause = fault.detail.rsplit("`: ").next().unwrap().chars().filter(|letter| !letter.is_ascii_digit());
        let key = format!("{culprit} {} {}", fault.class, cause.take(50).collect::<String>());
        let folder = scratch(&format!("{culprit}.{}", self.0.len()));
        self.0.entry(key).or_insert_with(|| {
            std::fs::create_dir_all(&folder).unwrap();
            keep(&folder);
            format!("{}\n  {fault}\n", folder.display())
        });
    }

    fn assert_none(self) {
        assert!(self.0.is_empty(), "{} faults:\n{}", self.0.len(), self.0.values().cloned().collect::<String>());
    }
}

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("odd-input").join(name)
}
