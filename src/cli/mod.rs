//! The two command lines, and what they share.

pub mod compat;
mod replaying;

use std::hash::{BuildHasher, RandomState};

fn random_seed() -> u32 {
    RandomState::new().hash_one(()) as u32
}
