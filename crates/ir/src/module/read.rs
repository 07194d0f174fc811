//! Builds a module from its words.

use super::{Block, BlockPlace, Function, Inst, Links, Module, Parent, Section, UseLink};
use crate::binary::{self, RawInstruction};
use crate::grammar::{ExtSet, Malformed};
use crate::{Header, Id, Op};

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Binary(#[from] binary::Error),
    #[error("{op} at word {offset} is malformed: {cause}")]
    Operands { op: Op, offset: usize, cause: Malformed },
    #[error("{op} at word {offset} refers to {id}, which is not between 0 and the id bound")]
    IdOutOfRange { op: Op, offset: usize, id: Id },
    #[error("{op} at word {offset} defines {id} a second time")]
    Redefined { op: Op, offset: usize, id: Id },
    #[error("{op} at word {offset} is out of place: {cause}")]
    Misplaced { op: Op, offset: usize, cause: &'static str },
    #[error("the module ends inside a function; it may be truncated")]
    UnfinishedFunction,
    #[error("the module declares more than {MAX_CAPABILITIES} capabilities")]
    TooManyCapabilities,
}

impl ReadError {
    /// Whether the module is only too large or too new for this program, and may be valid.
    pub fn is_limit(&self) -> bool {
        match self {
            ReadError::Binary(error) => error.is_limit(),
            other => matches!(other, ReadError::TooManyCapabilities),
        }
    }
}

/// Several times the number that SPIR-V defines.
const MAX_CAPABILITIES: usize = 1024;

/// How far reading has come.
#[derive(Clone, Copy)]
enum Position {
    Section(Section),
    Parameters(Function),
    Block(Block),
    AfterBlock(Function),
    AfterFunction(Function),
}

impl Module {
    /// Reads a module, checking its encoding and layout only; `verify` does the rest.
    pub fn from_words(words: &[u32]) -> Result<Module, ReadError> {
        let (header, instructions) = binary::parse(words)?;
        let mut module = Module::empty(header, words.len());
        let mut position = Position::Section(Section::Capabilities);
        let mut markers = Vec::new();
        for raw in instructions {
            let raw = raw?;
            let inst = module.read_instruction(&raw)?;
            if raw.op == Op::Capability && module.age() > MAX_CAPABILITIES {
                return Err(ReadError::TooManyCapabilities);
            }
            if module.is_marker(inst) || module.stands_between_blocks(inst, position) {
                markers.push(inst);
                continue;
            }
            let misplaced = |cause| ReadError::Misplaced { op: raw.op, offset: raw.offset, cause };
            position = module.place(inst, position).map_err(misplaced)?;
            markers.drain(..).for_each(|marker| module.attach_last(marker, Parent::MarkerOf(inst)));
        }
        let end = match position {
            Position::Section(Section::Graphs) => Parent::Section(Section::Graphs),
            Position::Section(_) => Parent::Section(Section::Globals),
            Position::AfterFunction(function) => Parent::FunctionTail(function),
            _ => return Err(ReadError::UnfinishedFunction),
        };
        markers.into_iter().for_each(|marker| module.attach_last(marker, end));
        Ok(module)
    }

    fn empty(header: Header, word_count: usize) -> Module {
        let inst_count = word_count / 3;
        let mut module = Module {
            header,
            insts: Vec::with_capacity(inst_count),
            inst_links: Links::with_capacity(inst_count),
            words: Vec::with_capacity(word_count),
            use_links: Vec::with_capacity(word_count),
            ids: Vec::new(),
            sections: Default::default(),
            blocks: Vec::new(),
            block_links: Links::with_capacity(0),
            functions: Vec::new(),
            function_order: Vec::new(),
            global_index: Default::default(),
            type_summaries: Vec::new(),
            capabilities: Default::default(),
            imports: Default::default(),
            has_held_unknown: false,
            guessed_types: Default::default(),
            call_graph: Default::default(),
            relaxations: Default::default(),
        };
        module.words.push(0);
        module.use_links.push(UseLink::default());
        module.reset_type_summaries();
        module
    }

    fn read_instruction(&mut self, raw: &RawInstruction) -> Result<Inst, ReadError> {
        let &RawInstruction { op, ty, result, operands, offset } = raw;
        if self.def(result).is_some() {
            return Err(ReadError::Redefined { op, offset, id: result });
        }
        // Checked before the ids are entered, so that a wild one cannot make the tables grow.
        let mut stray = (ty.0 >= self.bound()).then_some(ty);
        if operands.iter().any(|&word| word == 0 || word >= self.bound()) {
            let walked = crate::grammar::walk_known(op, operands, self.hints(op, ty, operands), |kind, words| {
                if kind.is_id() && !(1..self.bound()).contains(&operands[words.start]) {
                    stray = Some(Id(operands[words.start]));
                }
            });
            walked.map_err(|cause| ReadError::Operands { op, offset, cause })?;
        }
        if let Some(id) = stray {
            return Err(ReadError::IdOutOfRange { op, offset, id });
        }
        let inst = self.allocate();
        self.fill(inst, op, ty, result, operands).map_err(|cause| ReadError::Operands { op, offset, cause })?;
        Ok(inst)
    }

    fn is_marker(&self, inst: Inst) -> bool {
        const DEBUG_SCOPE: u32 = 23;
        const DEBUG_NO_SCOPE: u32 = 24;
        const DEBUG_LINE: u32 = 103;
        const DEBUG_NO_LINE: u32 = 104;
        match self.ext_inst(inst) {
            Some((ExtSet::ShaderDebugInfo, DEBUG_SCOPE | DEBUG_NO_SCOPE | DEBUG_LINE | DEBUG_NO_LINE)) => true,
            Some((ExtSet::DebugInfo | ExtSet::OpenClDebugInfo100, DEBUG_SCOPE | DEBUG_NO_SCOPE)) => true,
            _ => matches!(self.op(inst), Op::Line | Op::NoLine),
        }
    }

    /// The older sets of debug information may describe a parameter ahead of the first block. It is kept as a marker.
    fn stands_between_blocks(&self, inst: Inst, position: Position) -> bool {
        matches!(position, Position::Parameters(_) | Position::AfterBlock(_))
            && (matches!(self.ext_inst(inst), Some((ExtSet::DebugInfo | ExtSet::OpenClDebugInfo100, _)))
                || !self.op(inst).is_known())
    }

    /// The unknown instructions that end a section may as well start the next. Ahead of the annotations or the
    /// declarations they are taken to, so that no new name or decoration comes to follow a type.
    #[cold]
    fn carry_unknown_over(&mut self, from: Section, to: Section) {
        while let Some(last) = self.sections[from as usize].last.filter(|&last| !self.op(last).is_known()) {
            self.unlink_from_parent(last);
            self.link_into(Parent::Section(to), None, last);
        }
    }

    fn place(&mut self, inst: Inst, position: Position) -> Result<Position, &'static str> {
        let op = self.op(inst);
        let position = match (position, op) {
            (Position::Block(block), Op::Label | Op::FunctionEnd)
                if self.last_inst(block).is_some_and(|last| !self.op(last).is_known()) =>
            {
                Position::AfterBlock(self.block_function(block))
            }
            (Position::Section(_) | Position::AfterFunction(_), Op::GraphEntryPointARM | Op::GraphARM) => {
                Position::Section(Section::Graphs)
            }
            _ => position,
        };
        let (parent, position) = match (position, op) {
            (Position::Section(Section::Graphs), Op::Function) => return Err("it belongs ahead of all graphs"),
            (Position::Section(_) | Position::AfterFunction(_), Op::Function) => {
                return Ok(Position::Parameters(self.open_function(inst)));
            }
            (_, Op::Function) => return Err("the previous function has not ended"),
            (Position::Parameters(function) | Position::AfterBlock(function), Op::Label) => {
                return Ok(Position::Block(self.open_block(BlockPlace::FunctionEnd(function), inst)));
            }
            (Position::Parameters(function) | Position::AfterBlock(function), Op::FunctionEnd) => {
                (Parent::FunctionTail(function), Position::AfterFunction(function))
            }
            (Position::Block(_), Op::Label | Op::FunctionEnd) => return Err("the previous block has no terminator"),
            (_, Op::Label | Op::FunctionEnd) => return Err("it is outside a function"),
            (Position::Parameters(function), Op::FunctionParameter) => (Parent::FunctionHead(function), position),
            (_, Op::FunctionParameter) => return Err("parameters must directly follow OpFunction"),
            (Position::Parameters(_) | Position::AfterBlock(_), _) => return Err("it is outside a block"),
            (Position::Section(current), _) => {
                let otherwise = if op.is_known() { current.max(Section::Globals) } else { current };
                let section = header_section(op).unwrap_or(otherwise);
                if section < current {
                    return Err("it belongs in an earlier section");
                }
                if section > current && section >= Section::Annotations {
                    self.carry_unknown_over(current, section);
                }
                (Parent::Section(section), Position::Section(section))
            }
            _ if header_section(op).is_some() => return Err("it belongs ahead of all functions"),
            (Position::Block(block), _) if op.is_terminator() => {
                (Parent::Block(block), Position::AfterBlock(self.block_function(block)))
            }
            (Position::Block(block), _) => (Parent::Block(block), position),
            (Position::AfterFunction(function), _) => (Parent::FunctionTail(function), position),
        };
        self.attach_last(inst, parent);
        Ok(position)
    }
}

/// The section of an opcode that must stand ahead of the types and constants.
fn header_section(op: Op) -> Option<Section> {
    Some(match op {
        Op::Capability | Op::ConditionalCapabilityINTEL => Section::Capabilities,
        Op::Extension | Op::ConditionalExtensionINTEL => Section::Extensions,
        Op::ExtInstImport => Section::Imports,
        Op::MemoryModel | Op::SamplerImageAddressingModeNV => Section::MemoryModel,
        Op::EntryPoint | Op::ConditionalEntryPointINTEL => Section::EntryPoints,
        Op::ExecutionMode | Op::ExecutionModeId => Section::ExecutionModes,
        Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Section::Sources,
        Op::Name | Op::MemberName => Section::Names,
        Op::ModuleProcessed => Section::Processes,
        _ if op.class() == crate::grammar::Class::Annotation => Section::Annotations,
        _ => return None,
    })
}
