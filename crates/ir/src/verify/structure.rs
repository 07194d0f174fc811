//! The rules of structured control flow.
//!
//! The specification defines each construct as a set of blocks, by dominance in the graph that has an edge from each
//! header to its merge block and continue target. Walking that dominator tree gives every block its innermost
//! construct, after which each rule is a test of one edge.

use super::{Error, ErrorKind, Verifier};
use crate::{Block, DominatorTree, Function, Module, Op};

const MAX_NESTING: u32 = 1023;
const STRAY_BACK_EDGE: &str = "a back edge goes to a block that is not its loop's header";

/// A block's number within its function.
type Node = u32;

#[derive(Clone, Copy, Default, PartialEq)]
enum Construct {
    #[default]
    Body,
    /// By its header.
    Selection(Node),
    Loop(Node),
    /// By the header of its loop.
    Continue(Node),
    /// By its first block.
    Case(Node),
}

/// The constructs around a point.
#[derive(Clone, Copy, Default)]
struct Scope {
    innermost: Construct,
    /// The header of the innermost loop.
    in_loop: Option<Node>,
    /// The header of the innermost switch, unless a loop lies between.
    in_switch: Option<Node>,
    /// Whether this is in the continue construct of the innermost loop.
    continuing: bool,
    in_any_continue: bool,
    depth: u32,
}

/// What the header that immediately dominates a block declares it to be.
#[derive(Clone, Copy, Default, PartialEq)]
enum Role {
    #[default]
    Plain,
    Merge(Node),
    Continue(Node),
    Case(Node),
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Search {
    #[default]
    Unseen,
    OnPath,
    Done,
}

#[derive(Clone, Copy, Default)]
struct Place {
    merge: Option<Node>,
    continue_target: Option<Node>,
    /// The range of its edges in `Structure::edges`: the declared ones first, then those of its terminator.
    first_edge: u32,
    first_branch: u32,
    end_edge: u32,
    /// Its place in reverse postorder, from 1. It is 0 if it is not structurally reachable.
    order: u32,
    search: Search,
    role: Role,
    /// Around its label, and around its terminator. They differ for a header.
    outside: Scope,
    inside: Scope,
    has_back_edge: bool,
    /// Whether a header or an earlier conditional branch has named it, so that a branch to it needs no merge instruction.
    is_announced: bool,
    falls_into: Option<Node>,
    is_fallen_into: bool,
}

struct Structure<'v> {
    verifier: &'v Verifier<'v>,
    module: &'v Module,
    blocks: &'v [Block],
    places: Vec<Place>,
    edges: Vec<Node>,
}

impl Verifier<'_> {
    pub fn structure(&self, function: Function) -> Result<(), Error> {
        let module = self.module;
        let Some(entry) = module.entry_block(function) else { return Ok(()) };
        if module.next_block(entry).is_none() {
            return Ok(());
        }
        let (mut structure, root) = (Structure::new(self, function), self.node(entry) as Node);
        let order = structure.reverse_postorder(root)?;
        if order.len() < structure.places.len() {
            structure.check_unreachable(function)?;
        }
        let tree = DominatorTree::new(structure.places.len(), root, |node, targets| {
            let place = structure.place(node);
            targets.extend(&structure.edges[place.first_edge as usize..place.end_edge as usize]);
        });
        order.iter().try_for_each(|&node| structure.enter(node, &tree))?;
        order.iter().try_for_each(|&node| structure.check_branches(node, &tree))?;
        for &node in &order {
            let place = structure.place(node);
            structure.require(
                place.continue_target.is_none() || place.has_back_edge,
                node,
                "the loop has no back edge",
            )?;
            if structure.is_switch(node) {
                structure.check_case_order(node)?;
            }
        }
        Ok(())
    }
}

impl<'v> Structure<'v> {
    fn new(verifier: &'v Verifier<'v>, function: Function) -> Self {
        let module = verifier.module;
        let blocks = &module.functions[function.index()].nodes;
        let (mut places, mut edges) = (vec![Place::default(); blocks.len()], Vec::with_capacity(3 * blocks.len()));
        let node = |block| verifier.node(block) as Node;
        for block in module.blocks(function) {
            let (place, merge) = (&mut places[verifier.node(block)], module.merge_inst(block));
            place.merge = merge.and_then(|merge| module.merge_block(merge)).map(node);
            place.continue_target = merge.and_then(|merge| module.continue_target(merge)).map(node);
            place.first_edge = edges.len() as u32;
            edges.extend(place.merge);
            edges.extend(place.continue_target);
            place.first_branch = edges.len() as u32;
            module.successors(block).for_each(|target| edges.push(node(target)));
            place.end_edge = edges.len() as u32;
        }
        Structure { verifier, module, blocks, places, edges }
    }

    fn place(&self, node: Node) -> &Place {
        &self.places[node as usize]
    }

    fn place_mut(&mut self, node: Node) -> &mut Place {
        &mut self.places[node as usize]
    }

    fn branches(&self, node: Node) -> std::ops::Range<usize> {
        self.place(node).first_branch as usize..self.place(node).end_edge as usize
    }

    fn is_switch(&self, node: Node) -> bool {
        self.module.op(self.module.terminator(self.blocks[node as usize])) == Op::Switch
    }

    /// Blames the block's merge instruction, or else its terminator.
    #[inline]
    fn require(&self, holds: bool, node: Node, cause: &str) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(self.error(node, cause)) }
    }

    #[cold]
    fn error(&self, node: Node, cause: &str) -> Error {
        let block = self.blocks[node as usize];
        self.verifier.error(self.module.block_exit(block), &format!("in block {}, {cause}", self.module.label(block)))
    }

    /// Searches depth first from `root`, and appends the blocks that it is the first to reach, in postorder. Gives
    /// the source of a branch that closes a cycle at a block other than a loop header, if there is one.
    fn search(&mut self, root: Node, postorder: &mut Vec<Node>) -> Option<Node> {
        let mut stray = None;
        let mut path = vec![(root, self.place(root).first_edge)];
        self.place_mut(root).search = Search::OnPath;
        while let Some((node, next_edge)) = path.last_mut() {
            let (node, edge) = (*node, *next_edge);
            *next_edge += 1;
            if edge == self.place(node).end_edge {
                self.place_mut(node).search = Search::Done;
                postorder.push(node);
                path.pop();
                continue;
            }
            let target = self.edges[edge as usize];
            let Place { search, first_edge, continue_target, .. } = *self.place(target);
            if search == Search::Unseen {
                self.place_mut(target).search = Search::OnPath;
                path.push((target, first_edge));
            } else if search == Search::OnPath && continue_target.is_none() && edge >= self.place(node).first_branch {
                stray = Some(node);
            }
        }
        stray
    }

    fn reverse_postorder(&mut self, root: Node) -> Result<Vec<Node>, Error> {
        let mut order = Vec::with_capacity(self.places.len());
        if let Some(node) = self.search(root, &mut order) {
            return Err(self.error(node, STRAY_BACK_EDGE));
        }
        order.reverse();
        (1..).zip(&order).for_each(|(number, &node)| self.place_mut(node).order = number);
        Ok(order)
    }

    /// Blocks that are not structurally reachable are in no construct, but their cycles must still be loops.
    fn check_unreachable(&mut self, function: Function) -> Result<(), Error> {
        let mut has_source = vec![false; self.places.len()];
        self.edges.iter().for_each(|&target| has_source[target as usize] = true);
        let nodes = self.module.blocks(function).map(|block| self.verifier.node(block) as Node);
        let mut unreachable: Vec<Node> = nodes.filter(|&node| self.place(node).order == 0).collect();
        unreachable.sort_by_key(|&node| has_source[node as usize]);
        let mut postorder = Vec::new();
        for node in unreachable {
            let continues_outside =
                self.place(node).continue_target.is_some_and(|target| self.place(target).order != 0);
            self.require(!continues_outside, node, "an unreachable loop has a reachable continue target")?;
            if self.place(node).search == Search::Unseen
                && let Some(source) = self.search(node, &mut postorder)
            {
                return Err(self.error(source, STRAY_BACK_EDGE));
            }
        }
        Ok(())
    }

    /// Finds the scopes of a block from those of its dominator, and gives a header's targets their roles.
    fn enter(&mut self, node: Node, tree: &DominatorTree) -> Result<(), Error> {
        let around = tree.immediate_dominator(node).map_or_else(Scope::default, |parent| self.place(parent).inside);
        let continuing = |header, scope| Scope {
            innermost: Construct::Continue(header),
            continuing: true,
            in_any_continue: true,
            ..scope
        };
        let outside = match self.place(node).role {
            Role::Plain => around,
            Role::Merge(header) => self.place(header).outside,
            Role::Continue(header) => continuing(header, around),
            Role::Case(_) => Scope { innermost: Construct::Case(node), ..around },
        };
        self.require(outside.depth <= MAX_NESTING, node, "constructs are nested more than 1023 deep")
            .map_err(|error| Error { kind: ErrorKind::Limit, ..error })?;
        let mut inside = outside;
        let is_child = |target| tree.immediate_dominator(target) == Some(node);
        if let Some(merge) = self.place(node).merge {
            self.require(is_child(merge), node, "the header does not strictly dominate its merge block")?;
            self.place_mut(merge).role = Role::Merge(node);
            (inside.innermost, inside.depth) = (Construct::Selection(node), outside.depth + 1);
            if let Some(target) = self.place(node).continue_target {
                inside = Scope {
                    innermost: Construct::Loop(node),
                    in_loop: Some(node),
                    in_switch: None,
                    continuing: false,
                    ..inside
                };
                if target == node {
                    inside = continuing(node, inside);
                } else {
                    self.require(is_child(target), node, "the loop header does not dominate its continue target")?;
                    self.place_mut(target).role = Role::Continue(node);
                }
            } else if self.is_switch(node) {
                inside.in_switch = Some(node);
                for edge in self.branches(node) {
                    let target = self.edges[edge];
                    self.require(is_child(target), node, "the switch does not dominate one of its cases")?;
                    if target != merge {
                        self.place_mut(target).role = Role::Case(node);
                    }
                }
            }
        }
        let place = self.place_mut(node);
        (place.outside, place.inside) = (outside, inside);
        Ok(())
    }

    fn check_branches(&mut self, node: Node, tree: &DominatorTree) -> Result<(), Error> {
        let Place { merge, continue_target, inside, order, first_edge, .. } = *self.place(node);
        let branches = self.branches(node);
        self.require(
            !branches.is_empty() || !inside.in_any_continue,
            node,
            "a continue construct ends before its back edge",
        )?;
        let mut new_targets = 0;
        let announced_end = if branches.len() > 1 { branches.end } else { branches.start };
        for edge in first_edge as usize..announced_end {
            let target = self.edges[edge];
            let is_new = !std::mem::replace(&mut self.place_mut(target).is_announced, true);
            new_targets += usize::from(is_new && branches.contains(&edge));
        }
        let is_selection = merge.is_some() && continue_target.is_none();
        let needs_merge = new_targets > 1 || !is_selection && self.is_switch(node);
        self.require(is_selection || !needs_merge, node, "a selection has no OpSelectionMerge")?;

        let back_edge = self.edges[branches.clone()].iter().copied().find(|&target| self.place(target).order <= order);
        let Some(header) = back_edge else {
            self.require(
                continue_target != Some(node),
                node,
                "a header that is its own continue target must branch to itself",
            )?;
            return branches.into_iter().try_for_each(|edge| self.check_forward_edge(node, self.edges[edge]));
        };
        let looped = *self.place(header);
        self.require(looped.continue_target.is_some() && tree.dominates(header, node), node, STRAY_BACK_EDGE)?;
        self.require(
            inside.innermost == Construct::Continue(header),
            node,
            "a back edge leaves from outside the continue construct",
        )?;
        self.require(!looped.has_back_edge, node, "the loop has a second back edge")?;
        self.place_mut(header).has_back_edge = true;
        let only_exits = self.edges[branches].iter().all(|&target| target == header || Some(target) == looped.merge);
        self.require(only_exits, node, "a back-edge block may branch only to its loop's header and merge block")
    }

    fn check_forward_edge(&mut self, node: Node, target: Node) -> Result<(), Error> {
        let scope = self.place(node).inside;
        let is_structured = match self.place(target).role {
            Role::Plain => self.place(target).outside.innermost == scope.innermost,
            Role::Merge(header) if scope.in_loop == Some(header) => !scope.continuing,
            Role::Merge(header) => scope.innermost == Construct::Selection(header) || scope.in_switch == Some(header),
            Role::Continue(header) => scope.in_loop == Some(header) && !scope.continuing,
            Role::Case(header) => match scope.innermost {
                _ if header == node => true,
                Construct::Case(case) if scope.in_switch == Some(header) => {
                    return self.fall_through(node, case, target);
                }
                _ => false,
            },
        };
        if !is_structured {
            let label = self.module.label(self.blocks[target as usize]);
            return Err(
                self.error(node, &format!("the branch to {label} is not a structured way out of its construct"))
            );
        }
        Ok(())
    }

    fn fall_through(&mut self, node: Node, case: Node, next: Node) -> Result<(), Error> {
        match self.place_mut(case).falls_into.replace(next) {
            Some(earlier) => self.require(earlier == next, node, "a case falls through to two others"),
            None => {
                let is_first = !std::mem::replace(&mut self.place_mut(next).is_fallen_into, true);
                self.require(is_first, node, "two cases fall through to the same one")
            }
        }
    }

    fn check_case_order(&self, header: Node) -> Result<(), Error> {
        let Some((&default, cases)) = self.edges[self.branches(header)].split_first() else { return Ok(()) };
        let falls_into = |case| self.place(case).falls_into.filter(|_| self.place(case).role == Role::Case(header));
        // A default that is not also a case has no place in the list, so falling into it means falling past it.
        let is_default_listed = cases.contains(&default);
        for (at, &case) in cases.iter().enumerate() {
            let next = match falls_into(case) {
                Some(next) if next == default && !is_default_listed => falls_into(default),
                next => next,
            };
            let following = cases.get(at + 1).copied();
            let is_in_order = next.is_none() || following == next || following == Some(case);
            self.require(is_in_order, header, "a case falls through to one that does not follow it in the OpSwitch")?;
        }
        Ok(())
    }
}
