//! Classes of nodes. A merge relabels the smaller class, so a query is one read and needs no mutable access.

use super::descriptors::Node;

#[derive(Clone, Copy)]
struct Member {
    /// The member that stands for the class.
    class: Node,
    /// The members of a class form a ring.
    next: Node,
    /// Current only for the member that stands for the class.
    size: u32,
}

#[derive(Clone, Default)]
pub(super) struct Partition {
    members: Vec<Member>,
}

/// Two distinct classes, in the roles that a merge gives them.
#[derive(Clone, Copy)]
pub(super) struct Merge {
    pub kept: Node,
    pub absorbed: Node,
}

impl Partition {
    pub fn reserve(&mut self, nodes: usize) {
        self.members.reserve(nodes);
    }

    /// Gives each new node, up to `len` nodes in all, a class of its own.
    #[inline(always)]
    pub fn grow(&mut self, len: usize) {
        while self.members.len() < len {
            let node = Node::at(self.members.len());
            self.members.push(Member { class: node, next: node, size: 1 });
        }
    }

    #[inline]
    pub fn class(&self, node: Node) -> Node {
        self.members[node.index()].class
    }

    #[inline]
    pub fn together(&self, a: Node, b: Node) -> bool {
        self.class(a) == self.class(b)
    }

    #[inline]
    pub fn size(&self, node: Node) -> u32 {
        self.members[self.class(node).index()].size
    }

    /// The class of `node`, starting with `node`.
    pub fn members(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(node), move |at| Some(self.members[at.index()].next).filter(|&next| next != node))
    }

    /// The merge that would bring the two together, unless they already are.
    #[inline(always)]
    pub fn plan(&self, a: Node, b: Node) -> Option<Merge> {
        let (a, b) = (self.class(a), self.class(b));
        let is_a_kept = self.members[a.index()].size >= self.members[b.index()].size;
        let (kept, absorbed) = if is_a_kept { (a, b) } else { (b, a) };
        (a != b).then_some(Merge { kept, absorbed })
    }

    #[inline]
    pub fn merge(&mut self, Merge { kept, absorbed }: Merge) {
        let Member { next: absorbed_next, size, .. } = self.members[absorbed.index()];
        let mut at = absorbed;
        for _ in 0..size {
            let member = &mut self.members[at.index()];
            member.class = kept;
            at = member.next;
        }
        let kept = &mut self.members[kept.index()];
        kept.size += size;
        let kept_next = std::mem::replace(&mut kept.next, absorbed_next);
        self.members[absorbed.index()].next = kept_next;
    }
}

/// A list of items for each class, joined when classes merge.
#[derive(Clone)]
pub(super) struct ClassLists<T> {
    /// Each item with the position of the next. The last item of a list leads back to the first.
    items: Vec<(T, u32)>,
    /// By class: the position of its last item.
    last: Vec<Option<u32>>,
}

impl<T> Default for ClassLists<T> {
    fn default() -> Self {
        ClassLists { items: Vec::new(), last: Vec::new() }
    }
}

impl<T: Copy> ClassLists<T> {
    #[inline]
    pub fn is_empty(&self, class: Node) -> bool {
        self.last_of(class).is_none()
    }

    pub fn of(&self, class: Node) -> impl Iterator<Item = T> {
        let last = self.last_of(class);
        let next = |at: u32| self.items[at as usize].1;
        std::iter::successors(last.map(next), move |&at| (Some(at) != last).then(|| next(at)))
            .map(|at| self.items[at as usize].0)
    }

    pub fn push(&mut self, class: Node, item: T) {
        let at = self.items.len() as u32;
        self.items.push((item, at));
        self.append(class, at);
    }

    #[inline]
    pub fn merge(&mut self, Merge { kept, absorbed }: Merge) {
        if let Some(last) = self.last_of(absorbed) {
            self.append(kept, last);
        }
    }

    #[inline]
    fn last_of(&self, class: Node) -> Option<u32> {
        *self.last.get(class.index())?
    }

    /// Appends the ring that ends at `new_last`.
    fn append(&mut self, class: Node, new_last: u32) {
        if self.last.len() <= class.index() {
            self.last.resize(class.index() + 1, None);
        }
        if let Some(old_last) = self.last[class.index()].replace(new_last) {
            let first = self.items[old_last as usize].1;
            self.items[old_last as usize].1 = std::mem::replace(&mut self.items[new_last as usize].1, first);
        }
    }
}
