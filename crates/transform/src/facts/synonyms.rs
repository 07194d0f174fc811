//! The synonym relation, twice over: as spirv-fuzz holds it, which replay needs, and the part of that which is true.

use ir::{Id, Module};

use super::descriptors::{Data, Descriptors, MAX_DEPTH, Node};
use super::equations::{Conversion, Equation};
use super::partition::{ClassLists, Partition};

/// A synonym of composites extends to this many leading parts, and to the last.
const LEADING_PARTS: u32 = 10;
/// Nested types have exponentially many parts. One fact extends to about this many pairs of them, outermost first.
const MAX_PAIRS_PER_FACT: usize = 1 << 14;
/// Once the paths of all parts are this long together, facts no longer extend to parts.
const MAX_PATH_WORDS: usize = 1 << 20;

/// Ordered so that a conclusion has the least trust of its premises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    Doubtful,
    Sound,
}

/// A synonym that is still to be recorded.
#[derive(Clone, Copy)]
pub(super) struct Pending(pub Node, pub Node, pub Trust);

#[derive(Clone, Default)]
pub(super) struct Synonyms {
    pub descriptors: Descriptors,
    pub classes: Partition,
    /// A refinement of `classes`. Absent for as long as the two are the same.
    pub sound_classes: Option<Partition>,
    /// By the class of the result.
    pub equations: ClassLists<Equation>,
    /// By the class of the operand.
    pub conversions: ClassLists<Conversion>,
    pub merged_since_closure: bool,
    /// Empty between facts; kept for its allocation.
    pub pending: Vec<Pending>,
}

impl Synonyms {
    /// How far the two are known to be synonyms, if at all.
    #[inline]
    pub fn relation(&self, a: Data, b: Data) -> Option<Trust> {
        self.trust(self.descriptors.find_registered(a)?, self.descriptors.find_registered(b)?)
    }

    #[inline]
    pub fn trust(&self, a: Node, b: Node) -> Option<Trust> {
        let is_sound = self.sound_classes.as_ref().is_none_or(|sound| sound.together(a, b));
        self.classes.together(a, b).then_some(if is_sound { Trust::Sound } else { Trust::Doubtful })
    }

    /// The caller has checked that `data` is a value or a part of one, of type `ty`.
    pub fn register(&mut self, module: &Module, data: Data, ty: Id) -> Node {
        let node = self.descriptors.intern(module, data, ty);
        self.descriptors.register(node);
        self.cover_new_nodes();
        node
    }

    /// The same, which is one look-up for what is already on record with this type.
    #[inline(always)]
    pub fn register_typed(&mut self, module: &Module, data: Data, ty: Id) -> Node {
        let known = self.descriptors.find_registered(data).filter(|&node| self.descriptors[node].ty == ty);
        known.unwrap_or_else(|| self.register(module, data, ty))
    }

    /// Records a synonym of registered nodes, with all that follows from it.
    pub fn record(&mut self, module: &Module, p: Node, q: Node, trust: Trust) {
        self.pending.push(Pending(p, q, trust));
        self.record_pending(module);
    }

    pub fn record_pending(&mut self, module: &Module) {
        let mut done = 0;
        while let Some(&Pending(p, q, trust)) = self.pending.get(done) {
            done += 1;
            let (p_type, q_type) = (self.descriptors[p].ty, self.descriptors[q].ty);
            let trust = if have_same_layout(module, p_type, q_type) { trust } else { Trust::Doubtful };
            self.merge(p, q, trust);
            if !self.conversions.is_empty(self.classes.class(p)) {
                self.equate_conversions_of(module, p);
            }
            if let Some(count) = module.part_count(p_type) {
                self.extend_to_parts(module, Pending(p, q, trust), count);
            }
        }
        self.pending.clear();
    }

    /// Joins two classes and pools their equations, with no further inference.
    #[inline(always)]
    pub fn merge(&mut self, a: Node, b: Node, trust: Trust) {
        if let Some(merge) = self.classes.plan(a, b) {
            if trust == Trust::Doubtful && self.sound_classes.is_none() {
                self.sound_classes = Some(self.classes.clone());
            }
            self.classes.merge(merge);
            self.equations.merge(merge);
            self.conversions.merge(merge);
            self.merged_since_closure = true;
        }
        if trust == Trust::Sound
            && let Some(sound) = &mut self.sound_classes
            && let Some(merge) = sound.plan(a, b)
        {
            sound.merge(merge);
        }
    }

    fn extend_to_parts(&mut self, module: &Module, Pending(p, q, trust): Pending, count: u32) {
        let descriptors = &mut self.descriptors;
        if self.pending.len() >= MAX_PAIRS_PER_FACT
            || descriptors.path_words() >= MAX_PATH_WORDS
            || usize::from(descriptors[p].depth.max(descriptors[q].depth)) >= MAX_DEPTH
        {
            return;
        }
        let (p_type, q_type) = (descriptors[p].ty, descriptors[q].ty);
        // Nearly always both are vectors or matrices of one type, and one look-up serves for all their parts.
        let element = module.element_type(p_type).filter(|_| p_type == q_type);
        for position in 0..count.min(LEADING_PARTS + 1) {
            let index = if position < LEADING_PARTS { position } else { count - 1 };
            let part_type = |whole| element.or_else(|| module.part_type(whole, index));
            // Where the shapes differ, one of the two may lack the part.
            let (Some(p_part_type), Some(q_part_type)) = (part_type(p_type), part_type(q_type)) else { continue };
            let p_part = descriptors.intern_part(p, index, p_part_type);
            let q_part = descriptors.intern_part(q, index, q_part_type);
            descriptors.register(p_part);
            descriptors.register(q_part);
            self.pending.push(Pending(p_part, q_part, trust));
        }
        self.cover_new_nodes();
    }

    #[inline]
    fn cover_new_nodes(&mut self) {
        self.classes.grow(self.descriptors.len());
        if let Some(sound) = &mut self.sound_classes {
            sound.grow(self.descriptors.len());
        }
    }
}

/// Whether values of the two types can hold the same bits, part for part.
#[inline]
fn have_same_layout(module: &Module, a: Id, b: Id) -> bool {
    a == b || numeric_layout(module, a).is_some_and(|layout| numeric_layout(module, b) == Some(layout))
}

/// The width and the number of components of a numeric scalar or vector type.
fn numeric_layout(module: &Module, ty: Id) -> Option<(u32, u32)> {
    let (lane, count) = module.lanes(ty);
    Some((module.decode_type(lane).width()?, count))
}
