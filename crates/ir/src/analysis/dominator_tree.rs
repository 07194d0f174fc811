//! Dominators of any graph whose nodes are numbered from 0, by the semi-NCA algorithm.

mod repair;

pub(super) use repair::Graph;

const NONE: u32 = u32::MAX;

/// A node dominates exactly those whose `key` lies between its own and its `last_key`.
#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    /// How many keys after this node's own are unused. Repairs take their keys from there.
    spare_keys: u32,
    /// 0 for an unreachable node.
    key: u64,
    last_key: u64,
}

const UNREACHABLE: Node = Node { parent: NONE, spare_keys: 0, key: 0, last_key: 0 };

#[derive(Clone)]
pub struct DominatorTree {
    nodes: Vec<Node>,
    /// Holds every unreachable node once, and some that repairs have made reachable.
    once_unreachable: Vec<u32>,
}

/// A node of the depth-first search. It names others by their visiting order.
#[derive(Clone, Copy)]
struct Visit {
    node: u32,
    /// The parent in the search, and later the immediate dominator.
    dominator: u32,
    semi: u32,
    ancestor: u32,
    /// The lowest semidominator on the path to `ancestor`.
    best: u32,
    /// The head of its list of incoming edges.
    first_edge: u32,
    descendants: u32,
}

impl DominatorTree {
    /// `successors` is called once for each reachable node, and pushes the targets of its edges.
    pub fn new(node_count: usize, root: u32, successors: impl FnMut(u32, &mut Vec<u32>)) -> Self {
        let (mut visits, edges) = search(node_count, root, successors);
        find_semidominators(&mut visits, &edges);
        for at in 1..visits.len() {
            let mut dominator = visits[at].dominator;
            while dominator > visits[at].semi {
                dominator = visits[dominator as usize].dominator;
            }
            visits[at].dominator = dominator;
        }
        for at in (1..visits.len()).rev() {
            let Visit { dominator, descendants, .. } = visits[at];
            visits[dominator as usize].descendants += descendants + 1;
        }

        let mut nodes = vec![UNREACHABLE; node_count];
        // A parent's `last_key` grows as its children are handed their ranges.
        for (at, visit) in visits.iter().enumerate() {
            let parent = if at == 0 { NONE } else { visits[visit.dominator as usize].node };
            let key = nodes.get(parent as usize).map_or(1 << 32, |parent| parent.last_key + 1);
            if let Some(parent) = nodes.get_mut(parent as usize) {
                parent.last_key += (u64::from(visit.descendants) + 1) << 32;
            }
            nodes[visit.node as usize] =
                Node { parent, spare_keys: u32::MAX, key, last_key: key + u64::from(u32::MAX) };
        }
        let once_unreachable = (0..node_count as u32).filter(|&node| nodes[node as usize].key == 0).collect();
        Self { nodes, once_unreachable }
    }

    #[inline]
    pub fn is_reachable(&self, node: u32) -> bool {
        self.nodes[node as usize].key != 0
    }

    /// Reflexive, except that an unreachable node takes no part.
    #[inline]
    pub fn dominates(&self, a: u32, b: u32) -> bool {
        let (a, key) = (&self.nodes[a as usize], self.nodes[b as usize].key);
        key != 0 && a.key <= key && key <= a.last_key
    }

    #[inline]
    pub fn immediate_dominator(&self, node: u32) -> Option<u32> {
        Some(self.nodes[node as usize].parent).filter(|&parent| parent != NONE)
    }

    /// False for a node that is newer than the tree.
    pub(super) fn is_child_of(&self, node: u32, parent: u32) -> bool {
        self.nodes.get(node as usize).is_some_and(|node| node.parent == parent)
    }

    /// The unreachable nodes, other than those that joining has retired.
    pub(super) fn unreachable(&self) -> impl Iterator<Item = u32> {
        self.once_unreachable.iter().copied().filter(|&node| !self.is_reachable(node))
    }

    pub(super) fn push_unreachable(&mut self) {
        if self.once_unreachable.last().is_some_and(|&last| self.is_reachable(last)) {
            self.once_unreachable.pop();
        }
        self.once_unreachable.push(self.nodes.len() as u32);
        self.nodes.push(UNREACHABLE);
    }

    /// Takes in a new edge, or returns false if that needs a repair.
    pub(super) fn try_add_edge(&mut self, from: u32, to: u32, to_has_no_successors: bool) -> bool {
        if !self.is_reachable(from) {
            return true;
        }
        if self.is_reachable(to) {
            return self.immediate_dominator(to).is_none_or(|dominator| self.dominates(dominator, from));
        }
        let Some((key, spare_keys)) = self.take_spare_keys(from).filter(|_| to_has_no_successors) else { return false };
        self.nodes[to as usize] = Node { parent: from, spare_keys, key, last_key: key + u64::from(spare_keys) };
        true
    }

    /// Makes the new node `above` the parent of `node`, or returns false if that needs a repair.
    pub(super) fn try_insert_above(&mut self, node: u32, above: u32) -> bool {
        if !self.is_reachable(node) {
            return true;
        }
        let Some((key, spare_keys)) = self.take_spare_keys(node) else { return false };
        let old = self.nodes[node as usize];
        self.nodes[above as usize] = old;
        self.nodes[node as usize] = Node { parent: above, spare_keys, key, last_key: old.last_key };
        true
    }

    pub(super) fn replace_with_only_child(&mut self, node: u32, child: u32) {
        self.nodes[child as usize] = std::mem::replace(&mut self.nodes[node as usize], UNREACHABLE);
    }

    /// Gives away the upper half of a node's spare keys: the first of them, and how many follow it.
    fn take_spare_keys(&mut self, node: u32) -> Option<(u64, u32)> {
        let node = &mut self.nodes[node as usize];
        let kept = node.spare_keys / 2;
        let following = (node.spare_keys - kept).checked_sub(1)?;
        node.spare_keys = kept;
        Some((node.key + u64::from(kept) + 1, following))
    }
}

/// The source of an edge, and the next edge with the same target.
type Edge = (u32, u32);

fn search(node_count: usize, root: u32, mut successors: impl FnMut(u32, &mut Vec<u32>)) -> (Vec<Visit>, Vec<Edge>) {
    let mut order = vec![NONE; node_count];
    let mut visits: Vec<Visit> = Vec::with_capacity(node_count);
    let mut edges = Vec::with_capacity(2 * node_count);
    let (mut targets, mut sources) = (vec![root], vec![0]);
    while let (Some(node), Some(source)) = (targets.pop(), sources.pop()) {
        if let Some(seen) = visits.get_mut(order[node as usize] as usize) {
            edges.push((source, std::mem::replace(&mut seen.first_edge, edges.len() as u32)));
            continue;
        }
        let at = visits.len() as u32;
        order[node as usize] = at;
        let (dominator, semi, ancestor, best) = (source, source, source, at);
        visits.push(Visit { node, dominator, semi, ancestor, best, first_edge: NONE, descendants: 0 });
        successors(node, &mut targets);
        sources.resize(targets.len(), at);
    }
    (visits, edges)
}

fn find_semidominators(visits: &mut [Visit], edges: &[Edge]) {
    let mut path = Vec::new();
    for at in (1..visits.len()).rev() {
        let Visit { mut semi, first_edge: mut edge, .. } = visits[at];
        while let Some(&(source, next)) = edges.get(edge as usize) {
            let mut node = source as usize;
            // Nodes after `at` are already linked to their ancestors; the path over them is compressed.
            while node > at && visits[node].ancestor as usize > at {
                path.push(node);
                node = visits[node].ancestor as usize;
            }
            while let Some(below) = path.pop() {
                visits[below].best = visits[below].best.min(visits[node].best);
                visits[below].ancestor = visits[node].ancestor;
                node = below;
            }
            semi = semi.min(visits[node].best);
            edge = next;
        }
        (visits[at].semi, visits[at].best) = (semi, semi);
    }
}
