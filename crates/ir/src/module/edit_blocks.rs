//! Edits to blocks and functions. Each keeps every index and analysis current.

use smallvec::SmallVec;

use super::{Block, BlockData, Function, FunctionData, Inst, List, Module, Parent, Use};
use crate::{Id, Instruction, Op};

/// Where a block is to go.
#[derive(Clone, Copy, Debug)]
pub enum BlockPlace {
    Before(Block),
    After(Block),
    FunctionEnd(Function),
}

impl Module {
    /// Adds an empty block, to be filled with [`Module::append`].
    pub fn add_block(&mut self, place: BlockPlace, label: Id) -> Block {
        let inst = self.allocate();
        self.fill_with(inst, &Instruction::declare(Op::Label, label, ()));
        let block = self.open_block(place, inst);
        if self.is_entry_block(block) {
            self.note_entry_changed(self.block_function(block));
        } else if self.is_mentioned(label) {
            self.note_block_changed(block);
        }
        block
    }

    /// Moves a block within its function or into another.
    pub fn move_block(&mut self, block: Block, place: BlockPlace) {
        let (from, was_entry) = (self.block_function(block), self.is_entry_block(block));
        self.block_links.remove(&mut self.functions[from.index()].blocks, block);
        let to = self.link_block(block, place);
        if from != to {
            self.note_block_changed(block);
            self.assign_node(block, to);
            self.note_block_changed(block);
            self.call_graph.forget();
        }
        if was_entry {
            self.note_entry_changed(from);
        }
        if self.is_entry_block(block) {
            self.note_entry_changed(to);
        }
    }

    /// Deletes a block and all that it holds. Uses, names and decorations are the caller's to deal with.
    pub fn remove_block(&mut self, block: Block) {
        while let Some(inst) = self.last_inst(block) {
            self.remove(inst);
        }
        if self.is_entry_block(block) {
            self.note_entry_changed(self.block_function(block));
        } else {
            self.note_block_changed(block);
        }
        self.close_block(block);
    }

    /// Moves `site` and what follows it to a new block, to which the old one then branches.
    /// Phis of the old successors name the new block.
    pub fn split_block(&mut self, site: Inst, label: Id) -> Block {
        let first = self.block_of(site).expect("a block is split before one of its instructions");
        let second = self.add_block(BlockPlace::After(first), label);
        let moved = self.inst_links.split_off(&mut self.blocks[first.index()].body, site);
        self.blocks[second.index()].body = moved;
        for inst in self.inst_links.iter_from(moved.first) {
            self.insts[inst.index()].parent = Parent::Block(second);
        }
        self.rename_phi_parents(self.label(first), label);

        let branch = self.allocate();
        self.fill_with(branch, &Instruction::new(Op::Branch, label));
        self.link_into(Parent::Block(first), self.last_inst(first), branch);
        self.note_split(first, second);
        second
    }

    /// Appends `second` to `first`, which must be its only predecessor and end in `OpBranch`. Every
    /// mention of the second label passes to the first. A merge instruction of `first`, and the phis
    /// of `second`, are the caller's to deal with.
    pub fn join_blocks(&mut self, first: Block, second: Block) {
        let branch = self.terminator(first);
        self.remove_markers(branch);
        self.unlink_from_parent(branch);
        self.unregister(branch);
        while let Some(inst) = self.blocks[second.index()].body.first {
            self.unlink_from_parent(inst);
            self.link_into(Parent::Block(first), self.last_inst(first), inst);
        }
        let (old, new) = (self.label(second), self.label(first));
        self.note_join(first, second);
        self.close_block(second);
        self.replace_uses(old, new);
        self.move_annotations(old, new);
    }

    /// Makes every phi that has `old` as a parent have `new` instead.
    pub fn rename_phi_parents(&mut self, old: Id, new: Id) {
        let parents: SmallVec<[Use; 8]> = self.uses(old).filter(|at| self.op(at.inst) == Op::Phi).collect();
        parents.into_iter().for_each(|at| self.set_use(at, new));
    }

    /// Adds a function after the last one, from its `OpFunction`. It has no parameters or blocks yet.
    pub fn add_function(&mut self, definition: Instruction) -> Function {
        let (head, end) = (self.allocate(), self.allocate());
        self.fill_with(head, &definition);
        self.fill_with(end, &Instruction::new(Op::FunctionEnd, ()));
        let function = self.open_function(head);
        self.attach_last(end, Parent::FunctionTail(function));
        function
    }

    /// Deletes a function and all that it holds. Uses, names and decorations are the caller's to deal with.
    pub fn remove_function(&mut self, function: Function) {
        while let Some(block) = self.last_block(function) {
            self.remove_block(block);
        }
        let data = &self.functions[function.index()];
        let ends = self.inst_links.iter_from(data.head.first).chain(self.inst_links.iter_from(data.tail.first));
        ends.collect::<Vec<_>>().into_iter().for_each(|inst| self.remove(inst));
        self.functions[function.index()] = FunctionData::default();
        self.function_order.retain(|&other| other != function);
        self.call_graph.forget();
    }

    /// Exchanges the places of two functions.
    pub fn swap_functions(&mut self, a: Function, b: Function) {
        for function in self.function_order.iter_mut().filter(|function| [a, b].contains(function)) {
            *function = if *function == a { b } else { a };
        }
    }

    pub(super) fn open_function(&mut self, definition: Inst) -> Function {
        let function = Function::at(self.functions.len());
        self.functions.push(FunctionData::default());
        self.function_order.push(function);
        self.attach_last(definition, Parent::FunctionHead(function));
        self.call_graph.forget();
        function
    }

    pub(super) fn open_block(&mut self, place: BlockPlace, label: Inst) -> Block {
        let block = Block::at(self.blocks.len());
        self.block_links.grow();
        let function = self.link_block(block, place);
        self.blocks.push(BlockData { label, body: List::default(), function, node: 0 });
        self.insts[label.index()].parent = Parent::Label(block);
        self.assign_node(block, function);
        block
    }

    fn close_block(&mut self, block: Block) {
        let BlockData { label, function, .. } = self.blocks[block.index()];
        self.block_links.remove(&mut self.functions[function.index()].blocks, block);
        self.remove_markers(label);
        self.unregister(label);
        self.insts[label.index()].parent = Parent::Nowhere;
    }

    fn link_block(&mut self, block: Block, place: BlockPlace) -> Function {
        let (function, previous) = match place {
            BlockPlace::Before(next) => (self.block_function(next), self.previous_block(next)),
            BlockPlace::After(previous) => (self.block_function(previous), Some(previous)),
            BlockPlace::FunctionEnd(function) => (function, self.last_block(function)),
        };
        self.block_links.insert(&mut self.functions[function.index()].blocks, previous, block);
        function
    }

    fn assign_node(&mut self, block: Block, function: Function) {
        let nodes = &mut self.functions[function.index()].nodes;
        let data = &mut self.blocks[block.index()];
        (data.function, data.node) = (function, nodes.len() as u32);
        nodes.push(block);
        self.note_new_block(block);
    }
}
