//! How a pass walks the module: over what existed when it began, from a random start, until it has
//! had its share of steps. The visitor returns an `Option` so that it can give up on a site with `?`.
//!
//! The longer walks take their visitor as `dyn`, so that they are compiled once and not for each pass.

use ir::{Block, Function, Id, Inst, Op, Use};

use super::{Chance, Fuzzer};
use crate::Context;

/// A sweep that finds nothing to do gives up after this many tries, however large the module.
const MAX_VISITS: usize = 1000;

type Visitor<'v, 'a, T> = &'v mut dyn FnMut(&mut Fuzzer<'a>, T) -> Option<()>;

impl<'a> Fuzzer<'a> {
    /// Visits each item with the given chance.
    pub fn for_each<T: Copy>(
        &mut self,
        items: &[T],
        chance: Chance,
        mut visit: impl FnMut(&mut Self, T) -> Option<()>,
    ) {
        self.for_each_index(items.len(), chance, &mut |fz, index| visit(fz, items[index]));
    }

    fn for_each_index(&mut self, count: usize, chance: Chance, visit: Visitor<'_, 'a, usize>) {
        let start = self.below(count.max(1));
        let mut visits = 0;
        for index in (start..count).chain(0..start) {
            if self.roll(chance) {
                if self.is_spent() || visits == MAX_VISITS {
                    return;
                }
                visits += 1;
                visit(self, index);
            }
        }
    }

    /// The functions with a body, other than closed ones.
    pub fn open_functions(&self) -> impl Iterator<Item = Function> + Clone {
        let is_open = |function: &Function| self.entry_block(*function).is_some() && !self.is_closed(*function);
        self.functions().iter().copied().filter(is_open)
    }

    pub fn for_each_function(&mut self, chance: Chance, visit: impl FnMut(&mut Self, Function) -> Option<()>) {
        self.for_each(&self.open_functions().collect::<Vec<_>>(), chance, visit);
    }

    /// Every block that still exists at its turn, reachable or not.
    pub fn for_each_block(&mut self, chance: Chance, mut visit: impl FnMut(&mut Self, Block) -> Option<()>) {
        self.walk_blocks(chance, &mut visit);
    }

    fn walk_blocks(&mut self, chance: Chance, visit: Visitor<'_, 'a, Block>) {
        let blocks: Vec<Block> = self.open_functions().flat_map(|function| self.blocks(function)).collect();
        self.for_each(&blocks, chance, |fz, block| visit(fz, Some(block).filter(|&block| fz.block_exists(block))?));
    }

    /// Every instruction in a block, reachable or not, that has a wanted opcode at its turn.
    pub fn for_each_instruction(
        &mut self,
        chance: Chance,
        is_wanted: impl Fn(Op) -> bool,
        mut visit: impl FnMut(&mut Self, Inst) -> Option<()>,
    ) {
        self.walk_instructions(chance, &is_wanted, &mut visit);
    }

    fn walk_instructions(&mut self, chance: Chance, is_wanted: &dyn Fn(Op) -> bool, visit: Visitor<'_, 'a, Inst>) {
        let is_open = |inst: &Inst| {
            self.off_limits.is_none() || self.function_of(*inst).is_some_and(|function| !self.is_closed(function))
        };
        let in_blocks = self
            .made_since(0)
            .filter(|&inst| is_wanted(self.op(inst)) && matches!(self.parent(inst), ir::Parent::Block(_)));
        let insts: Vec<Inst> = in_blocks.filter(is_open).collect();
        self.for_each(&insts, chance, |fz, inst| {
            visit(fz, Some(inst).filter(|&inst| fz.exists(inst) && is_wanted(fz.op(inst)))?)
        });
    }

    /// Every place in a reachable block before which an ordinary instruction can go.
    pub fn for_each_site(&mut self, chance: Chance, mut visit: impl FnMut(&mut Self, Inst) -> Option<()>) {
        self.for_each_instruction(
            chance,
            |op| !matches!(op, Op::Phi | Op::Variable),
            |fz, site| {
                let is_fit = fz.can_insert_before(site) && fz.is_reachable(fz.block_of(site)?);
                visit(fz, is_fit.then_some(site)?)
            },
        );
    }

    /// Visits each use, inside a block, of each of these ids with the given chance.
    pub fn for_each_use(
        &mut self,
        ids: &[Id],
        chance: Chance,
        mut visit: impl FnMut(&mut Self, Id, Use) -> Option<()>,
    ) {
        self.walk_uses(ids, chance, &mut |fz, (id, at)| visit(fz, id, at));
    }

    fn walk_uses(&mut self, ids: &[Id], chance: Chance, visit: Visitor<'_, 'a, (Id, Use)>) {
        let open: Vec<Function> = self.open_functions().collect();
        let is_open = |cx: &Context, at: &Use| {
            cx.block_of(at.inst)
                .is_some_and(|block| open.len() == cx.functions().len() || open.contains(&cx.block_function(block)))
        };
        let mut uses = Vec::new();
        for &id in ids {
            uses.extend(self.uses(id).filter(|at| is_open(self, at)).map(|at| (id, at)));
        }
        self.for_each(&uses, chance, |fz, (id, at)| {
            visit(fz, (id, Some(at).filter(|at| fz.id_operand(at.inst, at.index) == Some(id))?))
        });
    }
}
