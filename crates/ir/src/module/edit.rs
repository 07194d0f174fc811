//! Edits to instructions. Each keeps every index and analysis current.

use super::{Block, Function, Inst, InstData, List, Module, Parent, Section, Use};
use crate::{Id, Instruction, Op, Operands, Version};

/// Where an instruction is to go. Going before an instruction means going ahead of its markers.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Before(Inst),
    After(Inst),
    /// Directly after the label, ahead of any phis and variables.
    BlockFront(Block),
    /// After everything, the terminator included: for a block that is being built.
    BlockEnd(Block),
    SectionEnd(Section),
    ParametersEnd(Function),
}

impl Module {
    /// Adds an instruction. Its result must be undefined so far, and the selector of an `OpSwitch`
    /// defined; other operands may be defined later.
    pub fn insert(&mut self, place: Place, new: Instruction) -> Inst {
        debug_assert!(self.def(new.result).is_none(), "{} is defined twice", new.result);
        let inst = self.allocate();
        self.fill_with(inst, &new);
        self.attach(inst, place);
        inst
    }

    #[inline]
    pub fn insert_before(&mut self, site: Inst, new: Instruction) -> Inst {
        self.insert(Place::Before(site), new)
    }

    /// Adds an instruction at the end of a block that is being built.
    #[inline]
    pub fn append(&mut self, block: Block, new: Instruction) -> Inst {
        self.insert(Place::BlockEnd(block), new)
    }

    /// Adds a type, constant or variable after the last one.
    #[inline]
    pub fn append_global(&mut self, new: Instruction) -> Inst {
        self.insert(Place::SectionEnd(Section::Globals), new)
    }

    /// Moves an instruction, with its markers. The place must not be given by `inst` itself.
    pub fn move_to(&mut self, inst: Inst, place: Place) {
        self.detach(inst);
        self.attach(inst, place);
    }

    /// Deletes an instruction. Its uses, names and decorations are the caller's to deal with.
    /// Its markers pass to the next instruction, which they also cover.
    pub fn remove(&mut self, inst: Inst) {
        match self.next(inst) {
            Some(next) => self.pass_markers(inst, next),
            None => self.remove_markers(inst),
        }
        self.detach(inst);
        self.unregister(inst);
    }

    /// Gives an instruction new content. It keeps its handle, place and markers.
    pub fn replace(&mut self, inst: Inst, new: Instruction) {
        let parent = self.parent(inst);
        let old_targets = match parent {
            Parent::Block(block) if self.op(inst).is_terminator() && new.op.is_terminator() => {
                Some((block, self.successors(block).collect::<smallvec::SmallVec<[Block; 4]>>()))
            }
            _ => None,
        };
        if old_targets.is_none() {
            self.note_leaving(inst, parent);
        }
        self.unregister(inst);
        self.fill_with(inst, &new);
        match old_targets {
            Some((block, old_targets)) => self.note_new_terminator(block, &old_targets),
            None => self.note_arrival(inst, parent),
        }
        if new.op == Op::Phi {
            // Scope and line instructions of an extended set may not precede a phi.
            self.remove_markers(inst);
        }
    }

    /// Changes a copy of the instruction and puts it back.
    pub fn edit(&mut self, inst: Inst, change: impl FnOnce(&mut Instruction)) {
        let mut copy = self.instruction(inst);
        change(&mut copy);
        self.replace(inst, copy);
    }

    pub fn append_operands(&mut self, inst: Inst, operands: impl Operands) {
        self.edit(inst, |copy| operands.append_to(&mut copy.operands));
    }

    /// Makes one id operand name another id.
    pub fn set_use(&mut self, at: Use, id: Id) {
        let (op, parent) = (self.op(at.inst), self.parent(at.inst));
        // The first operand of these is a value, which control flow does not depend on.
        let is_condition = matches!(op, Op::BranchConditional | Op::Switch | Op::ReturnValue) && at.index == 0;
        let is_plain =
            matches!(parent, Parent::Block(_)) && !op.is_terminator() && !op.is_merge() && op != Op::FunctionCall;
        if is_condition || is_plain {
            self.relink_operand(at, id);
            self.note_edit_in(parent);
        } else if let (Op::Branch | Op::BranchConditional | Op::Switch, Parent::Block(block)) = (op, parent) {
            let targets = [self.ids(at.inst)[at.index], id].map(|label| self.block(label));
            self.relink_operand(at, id);
            self.note_edge_moved(block, targets);
        } else {
            self.note_leaving(at.inst, parent);
            self.relink_operand(at, id);
            self.note_arrival(at.inst, parent);
        }
    }

    /// Makes every use of `old` name `new`. Names and decorations stay with `old`.
    pub fn replace_uses(&mut self, old: Id, new: Id) {
        self.uses(old).collect::<Vec<_>>().into_iter().for_each(|at| self.set_use(at, new));
    }

    /// Hands the names and decorations of `old` to `new`.
    pub fn move_annotations(&mut self, old: Id, new: Id) {
        self.annotations(old).collect::<Vec<_>>().into_iter().for_each(|at| self.set_use(at, new));
    }

    /// Makes room for about this many more instructions, with ids below `bound`, so that no table is copied to grow.
    pub fn reserve(&mut self, instructions: usize, bound: Id) {
        self.insts.reserve(instructions);
        self.inst_links.reserve(instructions);
        self.words.reserve(4 * instructions);
        self.use_links.reserve(4 * instructions);
        self.ids.reserve(bound.index().min(64 * instructions));
    }

    /// Makes the bound cover `id`.
    #[inline]
    pub fn raise_bound(&mut self, id: Id) {
        self.header.bound = self.header.bound.max(id.0.saturating_add(1));
    }

    /// Puts back an earlier bound, after all ids from it on have been removed again.
    pub fn restore_bound(&mut self, bound: u32) {
        self.header.bound = bound;
    }

    pub fn set_version(&mut self, version: Version) {
        self.header.version = version;
    }

    /// Adds a line or scope marker after those that the instruction has.
    pub fn add_marker(&mut self, inst: Inst, new: Instruction) {
        let marker = self.allocate();
        self.fill_with(marker, &new);
        self.attach_last(marker, Parent::MarkerOf(inst));
    }

    pub fn remove_markers(&mut self, inst: Inst) {
        while let Some(marker) = self.insts[inst.index()].markers.first {
            self.detach(marker);
            self.unregister(marker);
        }
    }

    /// Puts the markers of `from` ahead of those of `to`.
    pub fn pass_markers(&mut self, from: Inst, to: Inst) {
        while let Some(marker) = self.insts[from.index()].markers.last {
            self.detach(marker);
            self.link_into(Parent::MarkerOf(to), None, marker);
        }
    }

    #[inline(always)]
    pub(super) fn allocate(&mut self) -> Inst {
        let (result, parent, markers) = (Id::NONE, Parent::Nowhere, List::default());
        self.insts.push(InstData { op: Op::Nop, operand_count: 0, result, slot: 0, parent, markers, summary: 0 });
        self.inst_links.grow();
        Inst::at(self.insts.len() - 1)
    }

    #[inline(always)]
    pub(super) fn fill_with(&mut self, inst: Inst, new: &Instruction) {
        let parsed = self.fill(inst, new.op, new.ty, new.result, &new.operands);
        debug_assert!(parsed.is_ok(), "{new:?} is malformed: {parsed:?}");
    }

    #[inline(always)]
    fn attach(&mut self, inst: Inst, place: Place) {
        let (parent, previous) = match place {
            Place::Before(next) => (self.parent(next), self.previous(next)),
            Place::After(previous) => (self.parent(previous), Some(previous)),
            Place::BlockFront(block) => (Parent::Block(block), None),
            Place::BlockEnd(block) => (Parent::Block(block), self.blocks[block.index()].body.last),
            Place::SectionEnd(section) => (Parent::Section(section), self.sections[section as usize].last),
            Place::ParametersEnd(function) => {
                (Parent::FunctionHead(function), self.functions[function.index()].head.last)
            }
        };
        self.link_into(parent, previous, inst);
        self.note_arrival(inst, parent);
    }

    pub(super) fn attach_last(&mut self, inst: Inst, parent: Parent) {
        let last = self.list_of(parent).last;
        self.link_into(parent, last, inst);
        self.note_arrival(inst, parent);
    }

    fn detach(&mut self, inst: Inst) {
        self.note_leaving(inst, self.parent(inst));
        self.unlink_from_parent(inst);
    }

    #[inline(always)]
    pub(super) fn link_into(&mut self, parent: Parent, previous: Option<Inst>, inst: Inst) {
        match parent {
            Parent::Block(block) => self.inst_links.insert(&mut self.blocks[block.index()].body, previous, inst),
            _ => self.link_outside_blocks(parent, previous, inst),
        }
        self.insts[inst.index()].parent = parent;
    }

    fn link_outside_blocks(&mut self, parent: Parent, previous: Option<Inst>, inst: Inst) {
        let mut list = *self.list_of(parent);
        self.inst_links.insert(&mut list, previous, inst);
        *self.list_of(parent) = list;
    }

    pub(super) fn unlink_from_parent(&mut self, inst: Inst) {
        let parent = std::mem::replace(&mut self.insts[inst.index()].parent, Parent::Nowhere);
        let mut list = *self.list_of(parent);
        self.inst_links.remove(&mut list, inst);
        *self.list_of(parent) = list;
    }

    #[inline(always)]
    fn list_of(&mut self, parent: Parent) -> &mut List<Inst> {
        match parent {
            Parent::Section(section) => &mut self.sections[section as usize],
            Parent::FunctionHead(function) => &mut self.functions[function.index()].head,
            Parent::FunctionTail(function) => &mut self.functions[function.index()].tail,
            Parent::Block(block) => &mut self.blocks[block.index()].body,
            Parent::MarkerOf(host) => &mut self.insts[host.index()].markers,
            Parent::Nowhere | Parent::Label(_) => panic!("an instruction that is {parent:?} is in no list"),
        }
    }
}
