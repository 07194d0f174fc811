//! Orders and dominators of a graph whose nodes are numbered from 0.
//!
//! `ir` has these too, but the steps rest on its analyses, and a judge must not share a fault with what it judges.

/// The nodes that `root` reaches, each before those that it leads to, back edges aside. Of a node's successors, the
/// first comes last.
pub fn reverse_postorder<S: AsRef<[u32]>>(successors: &[S], root: u32) -> Vec<u32> {
    let (mut order, mut seen) = (Vec::new(), vec![false; successors.len()]);
    let mut stack = vec![(root, 0)];
    seen[root as usize] = true;
    while let Some((node, next)) = stack.pop() {
        let Some(&successor) = successors[node as usize].as_ref().get(next) else {
            order.push(node);
            continue;
        };
        stack.push((node, next + 1));
        if !std::mem::replace(&mut seen[successor as usize], true) {
            stack.push((successor, 0));
        }
    }
    order.reverse();
    order
}

pub fn reversed<S: AsRef<[u32]>>(successors: &[S]) -> Vec<Vec<u32>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (node, successors) in (0..).zip(successors) {
        successors.as_ref().iter().for_each(|&successor| predecessors[successor as usize].push(node));
    }
    predecessors
}

/// Each node's immediate dominator: `None` for the root and for what it does not reach.
pub fn immediate_dominators<S: AsRef<[u32]>>(successors: &[S], root: u32) -> Vec<Option<u32>> {
    let (order, predecessors) = (reverse_postorder(successors, root), reversed(successors));
    let mut rank = vec![usize::MAX; successors.len()];
    order.iter().enumerate().for_each(|(position, &node)| rank[node as usize] = position);
    // By rank, until nothing changes.
    let mut parents = vec![usize::MAX; order.len()];
    parents[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (position, &node) in order.iter().enumerate().skip(1) {
            let ranks = predecessors[node as usize].iter().map(|&predecessor| rank[predecessor as usize]);
            let placed = ranks.filter(|&rank| parents.get(rank).is_some_and(|&parent| parent != usize::MAX));
            let common = placed.reduce(|mut a, mut b| {
                while a != b {
                    if a > b { a = parents[a] } else { b = parents[b] }
                }
                a
            });
            let common = common.unwrap_or(usize::MAX);
            changed |= std::mem::replace(&mut parents[position], common) != common;
        }
    }
    rank.iter().map(|&rank| parents.get(rank).filter(|_| rank != 0).map(|&parent| order[parent])).collect()
}
