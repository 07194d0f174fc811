//! Turns facts into claims that the interpreter checks while the shader runs.

use std::collections::HashSet;

use interp::{Part, Probes};
use transform::Context;

/// Synonyms hold equal bits, and dead blocks never run.
pub fn observing(cx: &Context) -> Probes {
    let mut seen = HashSet::new();
    let mut synonyms = Vec::new();
    for data in (0..cx.facts.descriptor_count()).map(|position| cx.facts.descriptor(position)) {
        if seen.contains(&(data.object, data.path)) {
            continue;
        }
        let class = cx.facts.synonyms_of(cx, data).filter(|&other| cx.facts.are_sound_synonyms(data, other));
        // No step relies on the synonyms of an id that has come to lie in a dead block.
        let class =
            class.filter(|other| seen.insert((other.object, other.path)) && !cx.facts.is_irrelevant(cx, other.object));
        let class: Vec<Part> = class.map(|other| Part { id: other.object, path: other.path.into() }).collect();
        if class.len() > 1 {
            synonyms.push(class);
        }
    }
    Probes { synonyms, dead_blocks: cx.facts.dead_blocks().into(), ..Probes::default() }
}

/// The same, while every irrelevant value and pointee takes random bits.
pub fn scrambling(cx: &Context, seed: u64) -> Probes {
    let (scrambled_values, scrambled_pointees) =
        (cx.facts.irrelevant_ids().into(), cx.facts.irrelevant_pointees().into());
    Probes { scrambled_values, scrambled_pointees, seed, ..observing(cx) }
}
