//! A short run of each fuzz target, with no guidance.

use odd_input::Property;
use rand::RngExt;
use rand::seq::IndexedRandom;
use sweep::without_panic;

use crate::{Faults, scale, seeded};

/// A mutant that is accepted is changed further.
fn holds(property: Property, mutants: usize) {
    let (mut rng, mut faults, mut cases) = (seeded(), Faults::default(), (property.seeds)());
    assert!(cases.sample(&mut rng, 8).all(|seed| (property.check)(seed)), "a seed is refused");
    let (mutants, mut accepted) = (mutants * scale(), 0);
    for _ in 0..mutants {
        let mutant = property.mutant(cases.choose(&mut rng).unwrap(), rng.random());
        match without_panic(|| Ok((property.check)(&mutant))) {
            Ok(false) => {}
            Ok(true) => {
                accepted += 1;
                cases.push(mutant);
            }
            Err(fault) => {
                faults.note(property.name, &fault, |folder| std::fs::write(folder.join("case"), &mutant).unwrap())
            }
        }
    }
    println!("{}: {accepted} of {mutants} mutants were accepted", property.name);
    faults.assert_none();
    assert!(accepted * 10 > mutants, "the mutants no longer get past the reader");
}

#[test]
fn binary() {
    holds(odd_input::BINARY, 400);
}

#[test]
fn assembly() {
    holds(odd_input::ASSEMBLY, 400);
}

#[test]
fn sequence() {
    holds(odd_input::SEQUENCE, 400);
}

#[test]
fn facts() {
    holds(odd_input::FACTS, 100);
}

#[test]
fn inputs() {
    holds(odd_input::INPUTS, 400);
}

#[test]
fn script() {
    holds(odd_input::SCRIPT, 400);
}

#[test]
fn capture() {
    holds(odd_input::CAPTURE, 150);
}

#[test]
fn hunt_folder() {
    holds(odd_input::HUNT_FOLDER, 100);
}

#[test]
fn steps() {
    holds(odd_input::STEPS, 1000);
}
