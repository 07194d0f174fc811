//! The editable module.
//!
//! Instructions live in an arena and are named by handles that survive edits. Every change goes
//! through the methods of [`edit`] and [`edit_blocks`], which keep all indexes and analyses current.

mod constants;
mod decorations;
mod edit;
mod edit_blocks;
mod global_index;
mod layout;
mod list;
mod notices;
mod read;
mod type_summary;
mod types;
mod unknown;
mod uses;
mod write;

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{CallGraphCache, FunctionAnalyses};
use crate::grammar::ExtSet;
use crate::{Header, Id, Instruction, Op, Version};

pub use decorations::Decorated;
pub use edit::Place;
pub use edit_blocks::BlockPlace;
use global_index::GlobalIndex;
pub use layout::EntryPoint;
use list::{Links, List};
pub use read::ReadError;
pub use type_summary::{Contains, TypeSummary};
pub use types::Type;
pub use uses::Use;
use uses::{IdEntry, UseLink};

/// A dense number that stays the same through edits and snapshots, so that one list serves instructions and blocks.
pub(crate) trait Handle: Copy {
    fn index(self) -> usize;
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(NonZeroU32);

        impl $name {
            #[inline]
            pub(crate) fn at(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            /// A small number, unique in the module, for side tables.
            #[inline]
            pub fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl Handle for $name {
            #[inline]
            fn index(self) -> usize {
                self.index()
            }
        }
    )*};
}

handles! {
    /// An instruction. Handles order by age: the input's first, then the others as they were made.
    Inst
    /// A basic block.
    Block
    /// A function, with or without a body.
    Function
}

/// The parts of a module outside its functions, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
// As wide as a handle, so that a `Parent` is just two numbers.
#[repr(u32)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    Processes,
    Annotations,
    /// Types, constants, global variables and whatever else may stand among them.
    Globals,
    /// The graphs of `SPV_ARM_graph`, which follow the functions.
    Graphs,
}

impl Section {
    /// Those that precede the functions.
    pub const ALL: [Section; 11] = [
        Self::Capabilities,
        Self::Extensions,
        Self::Imports,
        Self::MemoryModel,
        Self::EntryPoints,
        Self::ExecutionModes,
        Self::Sources,
        Self::Names,
        Self::Processes,
        Self::Annotations,
        Self::Globals,
    ];
}

/// Where an instruction stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parent {
    /// It has been removed.
    Nowhere,
    Section(Section),
    /// The `OpFunction` and its parameters.
    FunctionHead(Function),
    /// The `OpFunctionEnd` and any non-semantic instructions after it.
    FunctionTail(Function),
    Label(Block),
    Block(Block),
    /// A line or scope marker, which is an attribute of the instruction that it precedes.
    MarkerOf(Inst),
}

#[derive(Clone, Copy)]
struct InstData {
    op: Op,
    operand_count: u16,
    result: Id,
    /// The pool slot that holds the result type. The operands follow it.
    slot: u32,
    parent: Parent,
    markers: List<Inst>,
    /// For a type, its place in `Module::type_summaries`.
    summary: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct BlockData {
    label: Inst,
    body: List<Inst>,
    function: Function,
    /// The block's number in its function's analyses.
    pub node: u32,
}

#[derive(Clone, Default)]
pub(crate) struct FunctionData {
    head: List<Inst>,
    blocks: List<Block>,
    tail: List<Inst>,
    /// The block of each node number. Removed blocks leave stale entries.
    pub nodes: Vec<Block>,
    pub analyses: FunctionAnalyses,
}

/// A SPIR-V module that can be queried and edited at a cost proportional to the change.
/// Cloning takes a snapshot in which all handles stay meaningful.
#[derive(Clone)]
pub struct Module {
    header: Header,
    insts: Vec<InstData>,
    inst_links: Links<Inst>,
    /// The operand pool, and beside it the use-list links of the words that are ids.
    words: Vec<u32>,
    use_links: Vec<UseLink>,
    ids: Vec<IdEntry>,
    sections: [List<Inst>; Section::ALL.len() + 1],
    pub(crate) blocks: Vec<BlockData>,
    block_links: Links<Block>,
    pub(crate) functions: Vec<FunctionData>,
    function_order: Vec<Function>,
    global_index: GlobalIndex,
    type_summaries: Vec<TypeSummary>,
    /// Declared and implied.
    capabilities: SmallVec<[u32; 8]>,
    imports: SmallVec<[(Id, ExtSet); 2]>,
    has_held_unknown: bool,
    /// The first word of each unknown instruction by its second, which for most are a type and a result.
    guessed_types: FxHashMap<Id, Id>,
    pub(crate) call_graph: CallGraphCache,
    /// The rules that the verifier waives for this module.
    pub relaxations: crate::verify::Relaxations,
}

impl Module {
    pub fn header(&self) -> Header {
        self.header
    }

    #[inline]
    pub fn version(&self) -> Version {
        self.header.version
    }

    #[inline]
    pub fn bound(&self) -> u32 {
        self.header.bound
    }

    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.insts[inst.index()].op
    }

    #[inline]
    pub fn result(&self, inst: Inst) -> Option<Id> {
        self.insts[inst.index()].result.given()
    }

    #[inline]
    pub fn result_type(&self, inst: Inst) -> Option<Id> {
        Id(self.words[self.insts[inst.index()].slot as usize]).given()
    }

    /// The words after the result type and result id.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[u32] {
        let data = &self.insts[inst.index()];
        &self.words[data.slot as usize + 1..][..data.operand_count as usize]
    }

    /// The same words, for a caller that knows which of them are ids.
    #[inline]
    pub fn ids(&self, inst: Inst) -> &[Id] {
        bytemuck::cast_slice(self.operands(inst))
    }

    #[inline]
    pub fn parent(&self, inst: Inst) -> Parent {
        self.insts[inst.index()].parent
    }

    /// Whether the instruction is still in the module.
    #[inline]
    pub fn exists(&self, inst: Inst) -> bool {
        self.parent(inst) != Parent::Nowhere
    }

    /// A copy of the instruction, to be changed and inserted or put in its place.
    pub fn instruction(&self, inst: Inst) -> Instruction {
        Instruction {
            op: self.op(inst),
            ty: self.result_type(inst).unwrap_or_default(),
            result: self.insts[inst.index()].result,
            operands: self.operands(inst).into(),
        }
    }

    /// A copy with its result and every id operand passed through `rename`. The type stays.
    pub fn renamed(&self, inst: Inst, mut rename: impl FnMut(Id) -> Id) -> Instruction {
        let mut copy = self.instruction(inst);
        copy.result = self.result(inst).map(&mut rename).unwrap_or_default();
        for (index, id) in self.id_operands(inst) {
            copy.operands[index] = rename(id).0;
        }
        copy
    }

    /// How many instructions were ever made. Marks a point in time for [`Module::made_since`].
    #[inline]
    pub fn age(&self) -> usize {
        self.insts.len()
    }

    /// The instructions made since the module had that [`Module::age`] that still exist.
    pub fn made_since(&self, age: usize) -> impl Iterator<Item = Inst> {
        (age..self.insts.len()).map(Inst::at).filter(|&inst| self.exists(inst))
    }

    #[inline]
    pub fn def(&self, id: Id) -> Option<Inst> {
        self.ids.get(id.index())?.def
    }

    /// The definition of `id`, if it has that opcode.
    #[inline]
    pub fn def_if(&self, id: Id, op: Op) -> Option<Inst> {
        self.def(id).filter(|&inst| self.op(inst) == op)
    }

    /// The opcode that defines `id`, or `OpNop` if nothing does.
    #[inline]
    pub fn op_of(&self, id: Id) -> Op {
        self.def(id).map_or(Op::Nop, |inst| self.op(inst))
    }

    /// The result type of the definition of `id`. A function has one too: see [`Module::value_type`].
    #[inline]
    pub fn type_of(&self, id: Id) -> Option<Id> {
        self.result_type(self.def(id)?)
    }

    /// The type of `id` if it is a value: not a type, a label, a function or a void result.
    #[inline]
    pub fn value_type(&self, id: Id) -> Option<Id> {
        let inst = self.def(id).filter(|&inst| self.op(inst) != Op::Function)?;
        self.result_type(inst).filter(|&ty| self.op_of(ty) != Op::TypeVoid)
    }

    /// Whether the capability is declared, or implied by one that is.
    #[inline]
    pub fn has_capability(&self, capability: spirv::Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    /// The numbers of all declared and implied capabilities.
    pub fn capabilities(&self) -> &[u32] {
        &self.capabilities
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.section(Section::Extensions).any(|inst| crate::literal_string(self.operands(inst)).0 == name)
    }

    /// The set that an `OpExtInstImport` id stands for.
    pub fn ext_set(&self, import: Id) -> ExtSet {
        self.imports.iter().find(|(id, _)| *id == import).map(|&(_, set)| set).unwrap_or_default()
    }

    /// The set and instruction number of an extended instruction.
    pub fn ext_inst(&self, inst: Inst) -> Option<(ExtSet, u32)> {
        match (self.op(inst), self.operands(inst)) {
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &[set, number, ..]) => Some((self.ext_set(Id(set)), number)),
            _ => None,
        }
    }

    /// Whether this is debug information or another extended instruction without semantics.
    pub fn is_non_semantic(&self, inst: Inst) -> bool {
        self.ext_inst(inst).is_some_and(|(set, _)| {
            set.is_non_semantic() || matches!(set, ExtSet::DebugInfo | ExtSet::OpenClDebugInfo100)
        })
    }
}
