//! Memory for the addresses among made-up inputs.
//!
//! Each address gets memory of its own, with the layout that it leads to. So does a 64-bit integer or a pair of words
//! that the shader casts to a pointer.

use ir::Id;
use rustc_hash::FxHashMap;

use super::made_up::{Maker, Source};
use super::{Holder, Inputs, InputsError, MAX_MEMORIES, MAX_POINTERS, MAX_WORDS, Memory, Pointer};
use crate::Layout;

const MOST_MEMORIES: usize = 256;
const MOST_WORDS: u64 = 1 << 20;
/// The longest list, and the most memories while a list or a tree still grows.
const DEEPEST: usize = 8;
const MOST_NODES: usize = 64;
/// How many elements of an array get memory of their own: one for each invocation, within these bounds.
const ELEMENTS: (u32, u32) = (32, 128);

/// An address that is yet to lead somewhere.
pub(super) struct PendingAddress {
    at: Holder,
    word: u32,
    /// As [`Layout::field`].
    field: u64,
    layouts: Vec<Layout>,
}

/// What a made-up memory holds, and where the address of it lies.
struct Node {
    ty: Id,
    parent: Holder,
}

impl Maker<'_> {
    /// Notes a scalar if it starts an address, and says whether it does.
    pub(super) fn want_memory(&mut self, source: Source, layout: &Layout, path: &[u32], offset: u64) -> bool {
        let addresses = &self.interface.addresses;
        let at = match source {
            _ if addresses.are_absent() || !offset.is_multiple_of(4) || offset / 4 > MAX_WORDS => return false,
            Source::Buffer(slot) => Holder::Buffer(slot),
            Source::Memory(index) => Holder::Memory(index),
            _ => Holder::PushConstants,
        };
        let layouts = addresses.leading_from(&layout.ty, path);
        let is_address = !layouts.is_empty();
        if is_address && self.pending.len() < MAX_POINTERS {
            self.pending.push(PendingAddress { at, word: (offset / 4) as u32, field: layout.field(path), layouts });
        }
        is_address
    }
}

impl Inputs {
    /// Serves the addresses breadth first. Past the limits they share memory, which closes a list into a ring, unless
    /// the shader may look for the list's end or has promised that they do not alias. Then they are null.
    pub(super) fn make_up_memory(&mut self, maker: &mut Maker) -> Result<(), InputsError> {
        let addresses = &maker.interface.addresses;
        let (mut made, mut first) = (FxHashMap::<Holder, Node>::default(), FxHashMap::<Id, (Holder, u64)>::default());
        let mut elements = FxHashMap::<(Holder, u64), u32>::default();
        let mut taken: std::collections::BTreeSet<_> = self.pointers.iter().map(|it| (it.at, it.word)).collect();
        let mut room = MOST_WORDS.min(MAX_WORDS.saturating_sub(self.word_count()));
        for next in 0..MAX_POINTERS - self.pointers.len() {
            let Some(PendingAddress { at, word, field, layouts }) = maker.pending.get(next) else { break };
            let (at, word, layouts) = (*at, *word, layouts.clone());
            if taken.range((at, word.saturating_sub(1))..=(at, word + 1)).next().is_some() {
                continue;
            }
            let (ty, layouts) = (layouts[0].ty.innermost().id, layouts.iter().collect::<Vec<_>>());
            let ancestors = || std::iter::successors(made.get(&at), |each| made.get(&each.parent));
            let (recurs, (_, words)) = (ancestors().any(|each| each.ty == ty), maker.measure(&layouts));
            let element = elements.entry((at, *field)).or_default();
            *element += 1;
            let has_room = words <= room
                && self.memory.len() < MAX_MEMORIES
                && made.len() < if recurs { MOST_NODES } else { MOST_MEMORIES }
                && (!recurs || ancestors().count() < DEEPEST)
                && *element <= maker.invocations().clamp(ELEMENTS.0, ELEMENTS.1);
            let to = if has_room {
                let index = self.memory.len() as u32;
                self.memory.push(Memory { words: maker.block(&layouts, Source::Memory(index))? });
                room -= words;
                made.insert(Holder::Memory(index), Node { ty, parent: at });
                first.entry(ty).or_insert((Holder::Memory(index), words));
                Holder::Memory(index)
            } else {
                let is_null = addresses.are_restricted || (recurs && addresses.are_seen);
                let Some(&(to, _)) = first.get(&ty).filter(|(_, size)| !is_null && *size >= words) else { continue };
                to
            };
            taken.insert((at, word));
            self.pointers.push(Pointer { at, word, to, offset: 0 });
        }
        Ok(())
    }
}
