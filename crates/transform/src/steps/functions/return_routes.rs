//! The ways by which the returns of a function get to its end, if each is to break out of one loop
//! after another. The merge blocks on the way are relays.

use ir::DominatorTree;

use super::early_terminators::returns;
use crate::steps::prelude::*;

pub struct Routes {
    /// The reachable blocks that return, and the relays, each with the relay that it is to branch
    /// to. `None` stands for the end of the function. They are in the order of their labels.
    pub(super) hops: Vec<(Block, Option<Block>)>,
    /// Deepest first, and then in the order of their labels.
    pub(super) relays: Vec<Block>,
}

impl Routes {
    pub(super) fn of(cx: &Context, function: Function) -> Routes {
        let mut pending: Vec<Block> =
            cx.blocks(function).filter(|&block| returns(cx, block) && cx.is_reachable(block)).collect();
        let (mut hops, mut relays) = (Vec::new(), Vec::new());
        while let Some(source) = pending.pop() {
            let target = cx.nesting(source).innermost_loop.and_then(|merge| cx.merge_block(merge));
            hops.push((source, target));
            if let Some(relay) = target.filter(|relay| !relays.contains(relay)) {
                relays.push(relay);
                pending.push(relay);
            }
        }
        hops.sort_unstable_by_key(|&(source, _)| cx.label(source));
        hops.dedup();
        relays.sort_unstable_by_key(|&relay| (std::cmp::Reverse(cx.nesting(relay).depth), cx.label(relay)));
        Routes { hops, relays }
    }

    pub(super) fn sources(&self, target: Option<Block>) -> impl Iterator<Item = Block> + Clone {
        self.hops.iter().filter(move |hop| hop.1 == target).map(|hop| hop.0)
    }
}

/// Dominance once the routes are edges.
pub(super) struct Rerouted(DominatorTree);

impl Rerouted {
    pub fn new(cx: &Context, entry: Block, routes: &Routes) -> Rerouted {
        let mut by_node = Vec::new();
        for block in cx.blocks(cx.block_function(entry)) {
            by_node.resize(by_node.len().max(block.index() + 1), None);
            by_node[block.index()] = Some((block, None));
        }
        routes.hops.iter().for_each(|&hop| by_node[hop.0.index()] = Some(hop));
        Rerouted(DominatorTree::new(by_node.len(), entry.index() as u32, |node, targets| {
            if let Some((block, relay)) = by_node[node as usize] {
                targets.extend(cx.successors(block).chain(relay).map(|target| target.index() as u32));
            }
        }))
    }

    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.0.dominates(a.index() as u32, b.index() as u32)
    }

    /// Refuses if a returning invocation could get to a use without passing its definition. Only the
    /// dominators of a relay that some source of it avoids can lose anything.
    pub fn check_uses(&self, cx: &Context, relay: Block, routes: &Routes) -> Check {
        let header = cx.merged_by(relay).map(|merge| cx.header_of(merge));
        let is_avoided = |&block: &Block| routes.sources(Some(relay)).any(|source| !cx.dominates(block, source));
        for avoided in cx.dominator_chain(relay).skip(1).take_while(is_avoided) {
            let values = cx.body(avoided).filter_map(|inst| cx.result(inst));
            for id in std::iter::once(cx.label(avoided)).chain(values) {
                for at in cx.uses(id) {
                    let Some(block) = cx.block_of(at.inst) else { continue };
                    // spirv-fuzz asks only this, which is neither enough nor all needed.
                    let is_excused = Some(block) == header
                        || cx.nesting(block).innermost_loop.is_some()
                        || block == relay && cx.op(at.inst) == Op::Phi;
                    let is_dominated = id == cx.label(avoided)
                        || cx
                            .using_block(at)
                            .is_none_or(|user| !cx.is_reachable(user) || self.dominates(avoided, user));
                    require(
                        is_excused && is_dominated,
                        "a return would bypass the definition of an id that is used later",
                    )?;
                }
            }
        }
        Ok(())
    }
}
