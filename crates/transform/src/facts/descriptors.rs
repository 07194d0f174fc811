//! Values and their parts, interned as a tree per id so that a step from whole to part is an array read.

use std::num::NonZeroU32;
use std::ops::Index;

use ir::{Id, Module};
use rustc_hash::FxHashMap;

use crate::wire::DataDescriptor;

/// The most indices that a part can have, which is also the most that one SPIR-V instruction can take.
pub(super) const MAX_DEPTH: usize = 255;
/// Parts below this index, which is all those of a vector or matrix, are linked from their whole.
const DIRECT_PARTS: usize = 4;

/// A value, or a part of a composite value. It never looks through a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Data<'a> {
    pub object: Id,
    pub path: &'a [u32],
}

impl<'a> Data<'a> {
    pub fn part(object: Id, path: &'a [u32]) -> Data<'a> {
        Data { object, path }
    }
}

impl From<Id> for Data<'_> {
    fn from(object: Id) -> Self {
        Data { object, path: &[] }
    }
}

impl<'a> From<&'a DataDescriptor> for Data<'a> {
    fn from(descriptor: &'a DataDescriptor) -> Data<'a> {
        Data { object: descriptor.object, path: &descriptor.index }
    }
}

/// An interned [`Data`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node(NonZeroU32);

impl Node {
    #[inline]
    pub fn at(index: usize) -> Node {
        Node(NonZeroU32::MIN.saturating_add(index as u32))
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Copy)]
pub(super) struct Descriptor {
    pub object: Id,
    /// As of the last fact that reached this node. It outlives the object's definition.
    pub ty: Id,
    /// The composite that this is an immediate part of.
    pub parent: Option<Node>,
    /// How many immediate parts are registered.
    pub registered_parts: u32,
    pub depth: u16,
    /// False for a node that is only on the way to a registered part.
    pub is_registered: bool,
    path_start: u32,
    direct_parts: [Option<Node>; DIRECT_PARTS],
}

#[derive(Clone, Default)]
pub(super) struct Descriptors {
    nodes: Vec<Descriptor>,
    /// The paths of all nodes, end to end.
    paths: Vec<u32>,
    /// By id.
    wholes: Vec<Option<Node>>,
    later_parts: FxHashMap<(Node, u32), Node>,
    registered: Vec<Node>,
    registered_ids: Vec<Id>,
    /// The nodes that have a registered part.
    composites: Vec<Node>,
}

impl Index<Node> for Descriptors {
    type Output = Descriptor;

    #[inline]
    fn index(&self, node: Node) -> &Descriptor {
        &self.nodes[node.index()]
    }
}

impl Descriptors {
    pub fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
        self.registered.reserve(nodes);
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The total length of all paths, a measure of the memory that parts take.
    pub fn path_words(&self) -> usize {
        self.paths.len()
    }

    pub fn registered(&self) -> &[Node] {
        &self.registered
    }

    pub fn registered_ids(&self) -> &[Id] {
        &self.registered_ids
    }

    pub fn composites(&self) -> &[Node] {
        &self.composites
    }

    #[inline]
    pub fn data(&self, node: Node) -> Data<'_> {
        let Descriptor { object, path_start, depth, .. } = self[node];
        Data { object, path: &self.paths[path_start as usize..][..depth.into()] }
    }

    #[inline]
    pub fn whole(&self, id: Id) -> Option<Node> {
        *self.wholes.get(id.index())?
    }

    #[inline]
    pub fn part(&self, node: Node, index: u32) -> Option<Node> {
        match self[node].direct_parts.get(index as usize) {
            Some(&part) => part,
            None => self.later_parts.get(&(node, index)).copied(),
        }
    }

    #[inline(always)]
    pub fn find_registered(&self, data: Data) -> Option<Node> {
        let node = data.path.iter().try_fold(self.whole(data.object)?, |node, &index| self.part(node, index))?;
        self[node].is_registered.then_some(node)
    }

    /// The caller has checked that `data` is a value or a part of one, of type `ty`.
    #[inline(always)]
    pub fn intern(&mut self, module: &Module, Data { object, path }: Data, ty: Id) -> Node {
        if self.wholes.len() <= object.index() {
            self.wholes.resize(object.index() + 64, None);
        }
        let whole = self.whole(object).unwrap_or_else(|| self.push(object, None, 0, 0));
        self.wholes[object.index()] = Some(whole);
        let Some((&last, way)) = path.split_last() else {
            self.nodes[whole.index()].ty = ty;
            return whole;
        };
        self.nodes[whole.index()].ty = module.type_of(object).unwrap_or_default();
        let parent = way.iter().fold(whole, |node, &index| {
            self.intern_part(node, index, module.part_type(self[node].ty, index).unwrap_or_default())
        });
        self.intern_part(parent, last, ty)
    }

    #[inline(always)]
    pub fn intern_part(&mut self, parent: Node, index: u32, ty: Id) -> Node {
        let part = self.part(parent, index).unwrap_or_else(|| self.push_part(parent, index));
        self.nodes[part.index()].ty = ty;
        part
    }

    #[inline(always)]
    pub fn register(&mut self, node: Node) {
        let descriptor = &mut self.nodes[node.index()];
        if std::mem::replace(&mut descriptor.is_registered, true) {
            return;
        }
        self.registered.push(node);
        let Some(parent) = descriptor.parent else { return self.registered_ids.push(descriptor.object) };
        let count = &mut self.nodes[parent.index()].registered_parts;
        *count += 1;
        if *count == 1 {
            self.composites.push(parent);
        }
    }

    fn push_part(&mut self, parent: Node, index: u32) -> Node {
        let Descriptor { object, path_start, depth, .. } = self[parent];
        let part = self.push(object, Some(parent), self.paths.len() as u32, depth + 1);
        if depth > 0 {
            self.paths.extend_from_within(path_start as usize..path_start as usize + usize::from(depth));
        }
        self.paths.push(index);
        match self.nodes[parent.index()].direct_parts.get_mut(index as usize) {
            Some(link) => *link = Some(part),
            None => drop(self.later_parts.insert((parent, index), part)),
        }
        part
    }

    #[inline(always)]
    fn push(&mut self, object: Id, parent: Option<Node>, path_start: u32, depth: u16) -> Node {
        self.nodes.push(Descriptor {
            object,
            ty: Id::NONE,
            parent,
            registered_parts: 0,
            depth,
            is_registered: false,
            path_start,
            direct_parts: [None; DIRECT_PARTS],
        });
        Node::at(self.nodes.len() - 1)
    }
}
