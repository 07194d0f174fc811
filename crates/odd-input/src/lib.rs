//! What must hold of any input: no panic, no hang, and no step that makes a valid module invalid.
//!
//! Each [`Property`] is stated once and knows nothing of libFuzzer, so the targets in `fuzz/` and the seeded tests of
//! this crate check the same thing. `ODD_INPUT_SHADERS` names a folder of shaders to start from instead of the
//! repository's.

mod bundles;
pub mod capture;
pub mod damage;
mod hunt_folder;
mod readers;
mod replay;
mod step_mutator;
pub mod subjects;

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

pub use bundles::{CAPTURE, SCRIPT};
pub use hunt_folder::HUNT_FOLDER;
pub use readers::{ASSEMBLY, BINARY, FACTS, INPUTS, SEQUENCE};
pub use replay::{STEPS, replayed_without_hazards};
pub use step_mutator::StepMutator;

pub const PROPERTIES: [Property; 9] = [BINARY, ASSEMBLY, SEQUENCE, FACTS, INPUTS, SCRIPT, CAPTURE, HUNT_FOLDER, STEPS];

/// One fuzz target. A case is a file's content, after any bytes that choose what the file belongs to.
pub struct Property {
    pub name: &'static str,
    /// Panics if the property does not hold. Says whether the case got past its reader, and was put to use.
    pub check: fn(&[u8]) -> bool,
    /// Well-formed cases.
    pub seeds: fn() -> Vec<Vec<u8>>,
    damage: fn(&[u8], &mut Pcg64Mcg) -> Vec<u8>,
}

impl Property {
    /// A near miss of a case, which gets past the reader far more often than one with random bytes changed.
    pub fn mutant(&self, case: &[u8], seed: u64) -> Vec<u8> {
        (self.damage)(case, &mut Pcg64Mcg::seed_from_u64(seed))
    }
}

/// A case is this many bytes that choose one of several things, and then the content.
const CHOICE_BYTES: usize = 2;

fn case(choice: usize, content: &[u8]) -> Vec<u8> {
    [&(choice as u16).to_le_bytes()[..], content].concat()
}

fn split(case: &[u8]) -> (usize, &[u8]) {
    let parts = case.split_first_chunk::<CHOICE_BYTES>();
    parts.map_or((0, &[]), |(choice, content)| (u16::from_le_bytes(*choice).into(), content))
}

fn damage_content(whole: &[u8], rng: &mut Pcg64Mcg) -> Vec<u8> {
    let (choice, content) = split(whole);
    case(choice, &damage::any(content, rng))
}
