//! From parts to wholes: composites of one type are synonyms when all their parts are.
//!
//! This is a congruence closure. Each composite is hashed by the classes of its parts, and is hashed again only when
//! one of those parts moves to another class.

use ir::{Id, Module};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::descriptors::{Descriptors, Node};
use super::partition::{Merge, Partition};
use super::synonyms::{Synonyms, Trust};

/// A composite's type, and a list of classes: those of its parts.
type Signature = (Id, SmallVec<[Node; 5]>);

impl Synonyms {
    pub fn close(&mut self, module: &Module, max_class_size: u32) {
        if self.merged_since_closure {
            self.close_classes(module, max_class_size);
            self.merged_since_closure = false;
        }
        if let Some(sound) = &mut self.sound_classes {
            close_sound_classes(module, &self.descriptors, &self.classes, sound);
        }
    }

    fn close_classes(&mut self, module: &Module, max_class_size: u32) {
        // While there is one partition, all premises are sound. Otherwise the sound one is closed afterwards.
        let trust = if self.sound_classes.is_none() { Trust::Sound } else { Trust::Doubtful };
        let mut evidence = Evidence { max_class_size, outgrown: FxHashMap::default() };
        let mut search = Search::new(&self.descriptors);
        while let Some(composite) = search.next() {
            let class_of = |part| evidence.class(&self.classes, part);
            let Some(signature) = signature(module, &self.descriptors, composite, class_of) else { continue };
            let twin = search.first_with(signature, composite);
            let Some(merge) = self.classes.plan(twin, composite) else { continue };
            for node in [twin, composite] {
                if !self.descriptors[node].is_registered {
                    self.descriptors.register(node);
                    search.revisit.extend(self.descriptors[node].parent);
                }
            }
            evidence.keep_through(&self.classes, merge);
            search.revisit_wholes_of(&self.descriptors, self.classes.members(merge.absorbed));
            self.merge(twin, composite, trust);
        }
    }
}

/// Joins the composites that share a class of the full partition and whose parts are sound synonyms.
fn close_sound_classes(module: &Module, descriptors: &Descriptors, classes: &Partition, sound: &mut Partition) {
    let mut search = Search::new(descriptors);
    while let Some(composite) = search.next() {
        // Only a class that has doubtful members can gain anything.
        if sound.size(composite) == classes.size(composite) {
            continue;
        }
        let class_of = |part| Some(sound.class(part));
        let Some(mut signature) = signature(module, descriptors, composite, class_of) else { continue };
        signature.1.push(classes.class(composite));
        if let Some(merge) = sound.plan(search.first_with(signature, composite), composite) {
            search.revisit_wholes_of(descriptors, sound.members(merge.absorbed));
            sound.merge(merge);
        }
    }
}

/// Nothing unless the composite is still defined, and every one of its parts is registered and has a class.
fn signature(
    module: &Module,
    descriptors: &Descriptors,
    composite: Node,
    class_of: impl Fn(Node) -> Option<Node>,
) -> Option<Signature> {
    let data = descriptors.data(composite);
    let ty = module.walk_type(module.type_of(data.object)?, data.path)?;
    let count = module.part_count(ty).filter(|&count| count <= descriptors[composite].registered_parts)?;
    let mut classes = SmallVec::new();
    for index in 0..count {
        classes.push(class_of(descriptors.part(composite, index).filter(|&part| descriptors[part].is_registered)?)?);
    }
    (count > 0).then_some((ty, classes))
}

/// The composites still to be hashed, and those that have been.
struct Search {
    /// The rest of this round, last first.
    round: Vec<Node>,
    revisit: Vec<Node>,
    /// An entry goes stale when a class in it is absorbed, but then no new signature can equal it.
    first_by_signature: FxHashMap<Signature, Node>,
}

impl Search {
    fn new(descriptors: &Descriptors) -> Search {
        let round = descriptors.composites().iter().rev().copied().collect();
        let first_by_signature = FxHashMap::with_capacity_and_hasher(descriptors.composites().len(), FxBuildHasher);
        Search { round, revisit: Vec::new(), first_by_signature }
    }

    fn next(&mut self) -> Option<Node> {
        if self.round.is_empty() {
            self.revisit.sort_unstable_by(|a, b| b.cmp(a));
            self.revisit.dedup();
            std::mem::swap(&mut self.round, &mut self.revisit);
        }
        self.round.pop()
    }

    /// The first composite seen with this signature, which is `composite` if there was none.
    fn first_with(&mut self, signature: Signature, composite: Node) -> Node {
        *self.first_by_signature.entry(signature).or_insert(composite)
    }

    fn revisit_wholes_of(&mut self, descriptors: &Descriptors, parts: impl Iterator<Item = Node>) {
        self.revisit.extend(parts.filter_map(|part| descriptors[part].parent));
    }
}

/// Parts count as synonyms if they have been together in a small enough class at some time during this closure.
struct Evidence {
    max_class_size: u32,
    /// For each member of a class that has grown past the limit, its class just before.
    outgrown: FxHashMap<Node, Node>,
}

impl Evidence {
    fn class(&self, classes: &Partition, part: Node) -> Option<Node> {
        if classes.size(part) <= self.max_class_size {
            Some(classes.class(part))
        } else {
            self.outgrown.get(&part).copied()
        }
    }

    /// To be called before the merge.
    fn keep_through(&mut self, classes: &Partition, Merge { kept, absorbed }: Merge) {
        if classes.size(kept) + classes.size(absorbed) > self.max_class_size {
            for class in [kept, absorbed].into_iter().filter(|&class| classes.size(class) <= self.max_class_size) {
                self.outgrown.extend(classes.members(class).map(|member| (member, class)));
            }
        }
    }
}
