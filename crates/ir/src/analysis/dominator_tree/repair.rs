//! Repairs a tree after any edit, at a cost that follows the extent of the edit and not the size of the graph.
//!
//! Every changed edge lies under one node, the top, and nothing outside its subtree changes. In a long run of code that
//! subtree is all the rest of the function, so its largest untouched part is kept whole and stands as one node.

use rustc_hash::FxHashMap;

use super::{DominatorTree, Node, UNREACHABLE};
use crate::analysis::kept::repair_limit;

/// A graph as it is now, after the edits. Both methods push to `found`, and must tell of the same edges, since a repair
/// finds its window by the one and its dominators by the other. A node that has been retired has no edges.
pub(in crate::analysis) trait Graph {
    fn node_count(&self) -> usize;
    fn successors(&self, node: u32, found: &mut Vec<u32>);
    fn predecessors(&self, node: u32, found: &mut Vec<u32>);
}

/// The nodes whose place in the tree is found anew.
#[derive(Default)]
struct Window {
    /// The top comes first.
    nodes: Vec<u32>,
    places: FxHashMap<u32, u32>,
    /// The root of the part that is kept whole.
    rest: Option<u32>,
    /// Nodes with an edge that leaves the window. The repair holds only if they stay as reachable as they were.
    leaking: Vec<u32>,
}

impl Window {
    fn add(&mut self, node: u32) {
        self.places.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        });
    }
}

impl DominatorTree {
    /// `touched` has both ends of each edge that has come or gone. `None` if the tree has to be built again.
    pub(in crate::analysis) fn repaired(mut self, touched: &[u32], graph: &impl Graph) -> Option<Self> {
        while self.nodes.len() < graph.node_count() {
            self.push_unreachable();
        }
        let Some(&start) = touched.iter().find(|&&node| self.is_reachable(node)) else { return Some(self) };
        let window = self.window(start, touched, graph)?;
        let local = self.tree_of(&window, graph);
        let rest = window.nodes.len() as u32;
        let keeps_rest = local.is_reachable(rest) && local.nodes.iter().all(|node| node.parent != rest);
        let is_as_before = |node: &u32| self.is_reachable(*node) == local.is_reachable(window.places[node]);
        if window.rest.is_some() && !keeps_rest || !window.leaking.iter().all(is_as_before) {
            return None;
        }
        self.graft(&window, &local)?;
        Some(self)
    }

    fn window(&self, start: u32, touched: &[u32], graph: &impl Graph) -> Option<Window> {
        let (limit, at) = (repair_limit(self.nodes.len()), |node: u32| &self.nodes[node as usize]);
        let mut keys: Vec<u64> = touched.iter().map(|&node| at(node).key).filter(|&key| key != 0).collect();
        keys.sort_unstable();
        let mut ancestors = std::iter::successors(Some(start), |&node| self.immediate_dominator(node)).take(limit);
        let top = ancestors.find(|&node| at(node).key <= keys[0] && keys[keys.len() - 1] <= at(node).last_key)?;
        let is_untouched = |node: u32| {
            let next = keys.get(keys.partition_point(|&key| key < at(node).key));
            self.is_reachable(node) && next.is_none_or(|&key| key > at(node).last_key)
        };
        let size = |node: u32| at(node).last_key - at(node).key;

        // The targets of lost edges are touched, so today's edges lead from those to all that was under the top.
        let mut window = Window::default();
        window.places.reserve(2 * touched.len());
        window.nodes.reserve(2 * touched.len());
        std::iter::once(&top).chain(touched).for_each(|&node| window.add(node));
        let (mut done, mut targets) = (0, Vec::new());
        while let Some(&node) = window.nodes.get(done) {
            done += 1;
            graph.successors(node, &mut targets);
            for target in targets.drain(..) {
                if window.rest == Some(target) || window.places.contains_key(&target) {
                    continue;
                }
                if self.is_reachable(target) && !(self.is_reachable(node) && self.dominates(top, target)) {
                    window.leaking.push(node);
                } else if !is_untouched(target) || window.rest.is_some_and(|rest| size(rest) >= size(target)) {
                    window.add(target);
                } else if let Some(smaller) = window.rest.replace(target) {
                    window.add(smaller);
                }
                if window.nodes.len() > limit {
                    return None;
                }
            }
        }
        Some(window)
    }

    /// The dominators within the window, by place. The rest has the place after the last.
    fn tree_of(&self, window: &Window, graph: &impl Graph) -> DominatorTree {
        let count = window.nodes.len();
        let place = |node: u32| match window.rest {
            Some(rest) if self.dominates(rest, node) => Some(count as u32),
            _ => window.places.get(&node).copied(),
        };
        let (mut edges, mut sources) = (Vec::with_capacity(2 * count), Vec::new());
        for (&node, to) in window.nodes.iter().chain(&window.rest).zip(0..).skip(1) {
            graph.predecessors(node, &mut sources);
            edges.extend(sources.drain(..).filter_map(place).map(|from| (from, to)));
        }
        edges.sort_unstable();
        DominatorTree::new(count + 1, 0, |from, targets| {
            let outgoing = edges[edges.partition_point(|edge| edge.0 < from)..].iter();
            targets.extend(outgoing.take_while(|edge| edge.0 == from).map(|edge| edge.1));
        })
    }

    /// The window shares out the keys from the top's to the rest's, so each ancestor of the rest becomes a last child.
    fn graft(&mut self, window: &Window, local: &DominatorTree) -> Option<()> {
        let (top, count) = (self.nodes[window.nodes[0] as usize], window.nodes.len() as u32);
        let size = |place: u32| (local.nodes[place as usize].last_key - local.nodes[place as usize].key + 1) >> 32;
        let (mut order, lost): (Vec<u32>, Vec<u32>) = (0..count).partition(|&place| local.is_reachable(place));
        let end = window.rest.map_or(top.last_key + 1, |rest| self.nodes[rest as usize].key);
        let gap = (end - top.key) / order.len() as u64;
        let spare_keys = u32::try_from(gap.checked_sub(1)?).unwrap_or(u32::MAX);

        let mut lost: Vec<u32> = lost.into_iter().map(|place| window.nodes[place as usize]).collect();
        lost.retain(|&node| self.is_reachable(node));
        if !lost.is_empty() {
            self.once_unreachable.retain(|&node| self.nodes[node as usize].key == 0);
            lost.iter().for_each(|&node| self.nodes[node as usize] = UNREACHABLE);
            self.once_unreachable.extend(lost);
        }

        order.sort_unstable_by_key(|&place| local.nodes[place as usize].key);
        self.nodes[window.nodes[0] as usize].spare_keys = spare_keys;
        let mut next_keys = vec![top.key + gap; count as usize];
        for &place in &order[1..] {
            let above = local.nodes[place as usize].parent;
            let parent = window.nodes[above as usize];
            let (key, last_key) = if local.dominates(place, count) {
                (self.nodes[parent as usize].key + (size(above) - size(place)) * gap, top.last_key)
            } else {
                let key = next_keys[above as usize];
                next_keys[above as usize] += size(place) * gap;
                (key, key + size(place) * gap - 1)
            };
            next_keys[place as usize] = key + gap;
            self.nodes[window.nodes[place as usize] as usize] = Node { parent, spare_keys, key, last_key };
        }
        if let Some(rest) = window.rest {
            self.nodes[rest as usize].parent = window.nodes[local.nodes[count as usize].parent as usize];
        }
        Some(())
    }
}
