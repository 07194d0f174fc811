//! Adds to the finished module what changes no result.

mod debug_info;
mod decorations;
mod names;

use ir::{Header, Instruction, string_words};

use crate::choice::stream;
use crate::prelude::*;

/// A module, taken apart where there is something to add.
#[derive(Default)]
struct Sections {
    /// From the capabilities to the execution modes.
    head: Vec<Instruction>,
    sources: Vec<Instruction>,
    names: Vec<Instruction>,
    annotations: Vec<Instruction>,
    globals: Vec<Instruction>,
    code: Vec<Instruction>,
    bound: u32,
    version: Option<Version>,
}

type Addition = (crate::Construct, u32, fn(&mut Generator, &mut Sections) -> Option<()>);

/// With their chances, in an order in which none minds those before.
const ADDITIONS: [Addition; 6] = [
    ("OpName", 35, names::add),
    ("HLSL's decorations", 6, decorations::add_semantics),
    ("decoration groups", 3, decorations::group),
    ("debug information", 9, debug_info::add),
    ("DebugPrintf", 5, add_printf),
    ("OpLine", 10, add_lines),
];

/// What every line number points into.
const SOURCE: &str = "#version 460\n// \"Größe\" \\\n#line 7\n\nvoid main() {\n    /* nothing\n    */\n}\n";
const SOURCE_LINES: u32 = 8;
/// The only instruction of its set.
const DEBUG_PRINTF: u32 = 1;

pub(crate) fn annotate(g: &mut Generator, words: Vec<u32>) -> Vec<u32> {
    // The choices do not depend on which parts there are.
    g.rng = stream(g.settings.seed, u64::MAX / 3);
    let chosen = Vec::from_iter(
        ADDITIONS.iter().filter(|&&(name, percent, _)| g.sometimes(name, percent) && g.constructs.pop().is_some()),
    );
    if chosen.is_empty() {
        return words;
    }
    let (header, _) = ir::binary::parse(&words).expect("the builder writes a header");
    let mut sections = Sections::of(&words, header);
    for &(name, _, add) in chosen {
        if add(g, &mut sections).is_some() {
            g.take(name);
        }
    }
    let Sections { head, sources, names, annotations, globals, code, bound, .. } = sections;
    let mut words = Header { bound, ..header }.to_words().to_vec();
    [head, sources, names, annotations, globals, code].iter().flatten().for_each(|it| it.encode(&mut words));
    words
}

impl Sections {
    fn of(words: &[u32], header: Header) -> Sections {
        let mut all = Sections { bound: header.bound, version: Some(header.version), ..Sections::default() };
        for raw in ir::binary::instructions(words) {
            let section = match raw.op {
                op if op == Op::Function || !all.code.is_empty() => &mut all.code,
                op if op.is_type() || op == Op::TypeForwardPointer || !all.globals.is_empty() => &mut all.globals,
                Op::String | Op::Source => &mut all.sources,
                Op::Name | Op::MemberName => &mut all.names,
                Op::Capability
                | Op::Extension
                | Op::ExtInstImport
                | Op::MemoryModel
                | Op::EntryPoint
                | Op::ExecutionMode
                | Op::ExecutionModeId => &mut all.head,
                _ => &mut all.annotations,
            };
            section.push(Instruction::value(raw.op, raw.ty, raw.result, raw.operands));
        }
        all
    }

    fn is_at_least(&self, version: Version) -> bool {
        self.version >= Some(version)
    }

    fn fresh(&mut self) -> Id {
        self.bound += 1;
        Id(self.bound - 1)
    }

    fn string(&mut self, text: &str) -> Id {
        let id = self.fresh();
        self.sources.push(Instruction::declare(Op::String, id, &string_words(text)));
        id
    }

    /// Declares it, if the target has it.
    fn extension(&mut self, g: &Generator, name: &str) -> Option<()> {
        let instruction =
            g.settings.features.has_extension(name).then(|| Instruction::new(Op::Extension, &string_words(name)))?;
        if !self.head.contains(&instruction) {
            let at = self.head.partition_point(|it| it.op == Op::Capability);
            self.head.insert(at, instruction);
        }
        Some(())
    }

    /// A set of instructions that a compiler may drop.
    fn non_semantic(&mut self, g: &mut Generator, name: &str) -> Option<Id> {
        if !self.is_at_least(Version::V1_6) || !g.sometimes("non-semantic sets without their extension", 30) {
            self.extension(g, "SPV_KHR_non_semantic_info")?;
        }
        let (id, at) = (self.fresh(), self.head.iter().position(|it| it.op == Op::MemoryModel)?);
        self.head.insert(at, Instruction::declare(Op::ExtInstImport, id, &string_words(name)));
        Some(id)
    }

    /// A type that is no aggregate, or a constant.
    fn global(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let known = self.globals.iter().find(|it| it.op == op && it.ty == ty && it.operands[..] == *operands);
        known.map(|it| it.result).unwrap_or_else(|| {
            let id = self.fresh();
            self.globals.push(Instruction::value(op, ty, id, operands));
            id
        })
    }
}

/// Whether another instruction may stand between these two of a function, as far as the blocks go.
fn has_room(before: Op, next: Op) -> bool {
    let is_outside = matches!(before, Op::Function | Op::FunctionParameter | Op::FunctionEnd) || before.is_terminator();
    !is_outside && !matches!(before, Op::SelectionMerge | Op::LoopMerge) && !matches!(next, Op::Phi | Op::Variable)
}

fn add_lines(g: &mut Generator, sections: &mut Sections) -> Option<()> {
    let (file, percent) = (sections.string(g.any(&["shader.glsl", "", "C:\\a \"b\".hlsl"])), g.any(&[5, 30, 90]));
    let (language, version) = g.any(&[(spirv::SourceLanguage::GLSL, 460u32), (spirv::SourceLanguage::HLSL, 600)]);
    let text = g.chance(50).then(|| string_words(SOURCE));
    sections.sources.push(Instruction::new(Op::Source, (language as u32, version, file, text.as_ref())));
    if sections.is_at_least(Version::V1_1) && g.chance(50) {
        sections.names.push(Instruction::new(Op::ModuleProcessed, &string_words("client vulkan100")));
    }
    let mut before = Op::FunctionEnd;
    for instruction in std::mem::take(&mut sections.code) {
        // A line may also stand before a function, and among phis and variables.
        if (has_room(before, Op::Nop) || instruction.op == Op::Function) && g.chance(percent) {
            let line = Instruction::new(Op::Line, (file, 1 + g.below(SOURCE_LINES), 0));
            sections.code.push(if g.chance(85) { line } else { Instruction::new(Op::NoLine, ()) });
        }
        before = instruction.op;
        sections.code.push(instruction);
    }
    Some(())
}

/// Prints the first sum of words. A driver with a layer for that would write where no judge expects it.
fn add_printf(g: &mut Generator, sections: &mut Sections) -> Option<()> {
    let uint = sections.globals.iter().find(|it| it.op == Op::TypeInt && it.operands[..] == [32, 0])?.result;
    let at = sections.code.iter().position(|it| it.op == Op::IAdd && it.ty == uint).filter(|_| !g.is_judged)?;
    let set = sections.non_semantic(g, "NonSemantic.DebugPrintf")?;
    let operands = (set, DEBUG_PRINTF, sections.string("sum %u\n"), sections.code[at].result);
    let print =
        Instruction::value(Op::ExtInst, sections.global(Op::TypeVoid, Id::NONE, &[]), sections.fresh(), operands);
    sections.code.insert(at + 1, print);
    Some(())
}
