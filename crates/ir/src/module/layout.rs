//! Finding one's way among sections, functions, blocks and instructions.

use spirv::ExecutionModel;

use super::{Block, Function, Inst, Module, Parent, Section};
use crate::{Id, Op};

/// An `OpEntryPoint`, decoded.
#[derive(Clone, Copy)]
pub struct EntryPoint<'a> {
    pub inst: Inst,
    /// `None` for a model that is newer than this program.
    pub model: Option<ExecutionModel>,
    pub function: Id,
    pub interface: &'a [Id],
}

impl Module {
    pub fn section(&self, section: Section) -> impl Iterator<Item = Inst> + Clone {
        self.inst_links.iter_from(self.sections[section as usize].first)
    }

    /// Types, constants and global variables, in module order.
    pub fn globals(&self) -> impl Iterator<Item = Inst> + Clone {
        self.section(Section::Globals)
    }

    /// Whether `id` is defined among the types, constants and global variables.
    #[inline]
    pub fn is_global(&self, id: Id) -> bool {
        self.def(id).is_some_and(|inst| self.parent(inst) == Parent::Section(Section::Globals))
    }

    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'_>> {
        // An unknown instruction stays in the section where it was found.
        let known = self.section(Section::EntryPoints).filter(|&inst| self.op(inst) == Op::EntryPoint);
        known.map(|inst| self.entry_point(inst))
    }

    pub fn entry_point(&self, inst: Inst) -> EntryPoint<'_> {
        let (&[Id(model), function], rest) =
            self.ids(inst).split_first_chunk().expect("reading has checked its operands");
        let name_words = rest.iter().position(|Id(word)| word.to_le_bytes().contains(&0)).map_or(0, |last| last + 1);
        EntryPoint { inst, model: ExecutionModel::from_u32(model), function, interface: &rest[name_words..] }
    }

    pub fn is_entry_point(&self, function: Id) -> bool {
        self.entry_points().any(|entry| entry.function == function)
    }

    /// In module order.
    pub fn functions(&self) -> &[Function] {
        &self.function_order
    }

    /// The function that `id` names.
    pub fn function(&self, id: Id) -> Option<Function> {
        self.function_of(self.def_if(id, Op::Function)?)
    }

    /// The function that an instruction calls, if it is an `OpFunctionCall`.
    #[inline]
    pub fn called_function(&self, inst: Inst) -> Option<Function> {
        let (Op::FunctionCall, &[callee, ..]) = (self.op(inst), self.ids(inst)) else { return None };
        self.function(callee)
    }

    /// The `OpFunction` instruction.
    pub fn function_def(&self, function: Function) -> Inst {
        self.functions[function.index()].head.first.expect("a function starts with OpFunction")
    }

    pub fn function_id(&self, function: Function) -> Id {
        self.insts[self.function_def(function).index()].result
    }

    pub fn return_type(&self, function: Function) -> Id {
        self.result_type(self.function_def(function)).unwrap_or_default()
    }

    pub fn parameters(&self, function: Function) -> impl Iterator<Item = Inst> + Clone {
        self.inst_links.iter_from(self.next(self.function_def(function)))
    }

    /// The `OpFunctionEnd` and the non-semantic instructions that follow it.
    pub fn function_tail(&self, function: Function) -> impl Iterator<Item = Inst> + Clone {
        self.inst_links.iter_from(self.functions[function.index()].tail.first)
    }

    /// In layout order.
    pub fn blocks(&self, function: Function) -> impl Iterator<Item = Block> + Clone {
        self.block_links.iter_from(self.entry_block(function))
    }

    /// The blocks of all functions, in module order.
    pub fn all_blocks(&self) -> impl Iterator<Item = Block> + Clone {
        self.functions().iter().flat_map(|&function| self.blocks(function))
    }

    /// The instructions in the blocks of a function, without labels and markers.
    pub fn function_body(&self, function: Function) -> impl Iterator<Item = Inst> + Clone {
        self.blocks(function).flat_map(|block| self.body(block))
    }

    /// `None` for a function that is only declared.
    #[inline]
    pub fn entry_block(&self, function: Function) -> Option<Block> {
        self.functions[function.index()].blocks.first
    }

    pub fn last_block(&self, function: Function) -> Option<Block> {
        self.functions[function.index()].blocks.last
    }

    pub fn is_entry_block(&self, block: Block) -> bool {
        self.previous_block(block).is_none()
    }

    /// The block that `label` names.
    #[inline]
    pub fn block(&self, label: Id) -> Option<Block> {
        match self.parent(self.def(label)?) {
            Parent::Label(block) => Some(block),
            _ => None,
        }
    }

    /// Whether the block is still in the module.
    pub fn block_exists(&self, block: Block) -> bool {
        self.exists(self.label_inst(block))
    }

    #[inline]
    pub fn label(&self, block: Block) -> Id {
        self.insts[self.label_inst(block).index()].result
    }

    #[inline]
    pub fn label_inst(&self, block: Block) -> Inst {
        self.blocks[block.index()].label
    }

    #[inline]
    pub fn block_function(&self, block: Block) -> Function {
        self.blocks[block.index()].function
    }

    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.block_links.next(block)
    }

    pub fn previous_block(&self, block: Block) -> Option<Block> {
        self.block_links.previous(block)
    }

    /// A key that sorts the blocks of one function into layout order, until the next edit.
    #[inline]
    pub fn block_rank(&self, block: Block) -> u64 {
        self.block_links.rank(block)
    }

    /// The instructions of a block, without its label and markers.
    #[inline]
    pub fn body(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        self.inst_links.iter_from(self.blocks[block.index()].body.first)
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        self.body(block).take_while(|&inst| self.op(inst) == Op::Phi)
    }

    /// The (value, parent label) pairs of an `OpPhi`.
    pub fn phi_pairs(&self, phi: Inst) -> &[[Id; 2]] {
        self.ids(phi).as_chunks().0
    }

    /// The last instruction, unless the block is still being built and has none.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block.index()].body.last
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        self.last_inst(block).expect("a block ends in a terminator")
    }

    /// The block's `OpSelectionMerge` or `OpLoopMerge`.
    #[inline]
    pub fn merge_inst(&self, block: Block) -> Option<Inst> {
        self.previous(self.last_inst(block)?).filter(|&inst| self.op(inst).is_merge())
    }

    /// The last instruction before which code can go: the merge instruction, or else the terminator.
    pub fn block_exit(&self, block: Block) -> Inst {
        self.merge_inst(block).unwrap_or_else(|| self.terminator(block))
    }

    /// The first instruction after the block's phis and variables.
    pub fn block_start(&self, block: Block) -> Inst {
        let is_leading = |inst| matches!(self.op(inst), Op::Phi | Op::Variable | Op::UntypedVariableKHR);
        // Debug information may stand among the variables.
        let prologue = self.body(block).take_while(|&inst| is_leading(inst) || self.is_non_semantic(inst));
        let after_leading = prologue.filter(|&inst| is_leading(inst)).last().and_then(|last| self.next(last));
        after_leading.or(self.body(block).next()).expect("a block ends in a terminator")
    }

    /// The next instruction of the same block or section.
    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self.inst_links.next(inst)
    }

    #[inline]
    pub fn previous(&self, inst: Inst) -> Option<Inst> {
        self.inst_links.previous(inst)
    }

    /// `inst` and what follows it in its block or section.
    pub fn onwards(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone {
        self.inst_links.iter_from(Some(inst))
    }

    /// Whether `a` comes before `b`, both being in one block or section. A label comes first.
    #[inline]
    pub fn precedes(&self, a: Inst, b: Inst) -> bool {
        self.inst_links.rank(a) < self.inst_links.rank(b)
    }

    /// The block that holds an instruction, or that a label opens.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Option<Block> {
        match self.parent(inst) {
            Parent::Block(block) | Parent::Label(block) => Some(block),
            _ => None,
        }
    }

    /// The block that defines `id`, or that it labels.
    #[inline]
    pub fn defining_block(&self, id: Id) -> Option<Block> {
        self.block_of(self.def(id)?)
    }

    /// The function that holds an instruction in its head or in one of its blocks.
    #[inline]
    pub fn function_of(&self, inst: Inst) -> Option<Function> {
        match self.parent(inst) {
            Parent::Block(block) | Parent::Label(block) => Some(self.block_function(block)),
            Parent::FunctionHead(function) => Some(function),
            _ => None,
        }
    }

    /// The line and scope markers that are written ahead of an instruction.
    pub fn markers(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone {
        self.inst_links.iter_from(self.insts[inst.index()].markers.first)
    }
}
