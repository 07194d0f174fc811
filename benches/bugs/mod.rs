//! Stand-in compiler bugs: shapes of code that a module has or has not.

#![allow(dead_code, reason = "each benchmark uses a part of this")]

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use ir::{Inst, Module, Op};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Shape {
    /// The first opcode has an operand that the second defines.
    Use(u16, u16),
    /// The same, three long.
    Chain(u16, u16, u16),
    /// The first opcode is directly followed by the second.
    Neighbours(u16, u16),
    /// The opcode stands inside at least this many constructs.
    Nested(u16, u32),
    /// The opcode is in a block that ends with the second.
    InBlock(u16, u16),
    /// The opcode has a result of a type with the second opcode.
    Typed(u16, u16),
    /// The opcode occurs at least this often.
    Count(u16, u32),
}

pub const FAMILIES: [&str; 8] = ["use", "chain", "neighbours", "nested", "in block", "typed", "count", "two shapes"];

impl Shape {
    fn family(self) -> usize {
        match self {
            Shape::Use(..) => 0,
            Shape::Chain(..) => 1,
            Shape::Neighbours(..) => 2,
            Shape::Nested(..) => 3,
            Shape::InBlock(..) => 4,
            Shape::Typed(..) => 5,
            Shape::Count(..) => 6,
        }
    }
}

pub fn shapes(words: &[u32]) -> BTreeSet<Shape> {
    let module = &Module::from_words(words).expect("a candidate can be read");
    let op = |inst: Inst| module.op(inst).0;
    let definitions = |inst| {
        let definitions = module.id_operands(inst).filter_map(|(_, id)| module.def(id));
        definitions.filter(|&def| module.block_of(def).is_some() && module.op(def) != Op::Label)
    };
    let (mut found, mut counts) = (BTreeSet::new(), BTreeMap::new());
    for block in module.all_blocks() {
        for inst in module.body(block) {
            for def in definitions(inst) {
                found.insert(Shape::Use(op(inst), op(def)));
                found.extend(definitions(def).map(|third| Shape::Chain(op(inst), op(def), op(third))));
            }
            found.extend(module.next(inst).map(|next| Shape::Neighbours(op(inst), op(next))));
            found.extend((1..=module.nesting(block).depth.min(4)).map(|depth| Shape::Nested(op(inst), depth)));
            found.insert(Shape::InBlock(op(inst), op(module.terminator(block))));
            found.extend(module.result_type(inst).map(|ty| Shape::Typed(op(inst), module.op_of(ty).0)));
            let count = counts.entry(op(inst)).or_insert(0);
            *count += 1;
            found.extend((*count <= 4).then_some(Shape::Count(op(inst), *count)));
        }
    }
    found
}

/// Is triggered by a module with all of its shapes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bug(Vec<Shape>);

impl Bug {
    /// One of the family with that place in [`FAMILIES`], if `shapes` has any.
    pub fn choose(shapes: &BTreeSet<Shape>, family: usize, seed: u64) -> Option<Bug> {
        let pick = |family: usize, salt: u64| {
            let members: Vec<Shape> = shapes.iter().copied().filter(|shape| shape.family() == family).collect();
            members.get(random((seed, salt)) % members.len().max(1)).copied()
        };
        let single = FAMILIES.len() - 1;
        let families = if family < single { vec![family] } else { vec![random(seed) % single, random(!seed) % single] };
        families.into_iter().zip(0..).map(|(family, salt)| pick(family, salt)).collect::<Option<_>>().map(Bug)
    }

    pub fn is_in(&self, words: &[u32]) -> bool {
        let shapes = shapes(words);
        self.0.iter().all(|shape| shapes.contains(shape))
    }
}

fn random(seed: impl Hash) -> usize {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    hasher.finish() as usize
}

pub fn instruction_count(words: &[u32]) -> usize {
    ir::binary::parse(words).expect("a result can be read").1.count()
}

pub fn geometric_mean(values: impl ExactSizeIterator<Item = usize>) -> f64 {
    let count = values.len() as f64;
    (values.map(|value| (value.max(1) as f64).ln()).sum::<f64>() / count).exp()
}

/// The command line without what `cargo bench` adds to it.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|argument| argument != "--bench").collect()
}
