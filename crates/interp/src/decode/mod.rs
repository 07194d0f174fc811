//! Turns a module into [`Code`].
//!
//! An instruction that cannot be decoded becomes a step that ends the run as unsupported, so it matters only if it is
//! executed. Every step's registers are checked here, which is why the executor can index a frame directly.

mod arithmetic;
mod composite;
mod emit;
mod function;
mod globals;
mod glsl;
mod group;
mod image;
mod memory;
mod probes;
mod types;

use crate::code::{Code, MAX_FRAME, Pointer, Reg, Region, RegionIndex, Step};
use crate::decorations::Decorations;
use crate::interface::{Interface, InterfaceError};
use crate::value::Cell;
use crate::{Instruction, Probes};
use ir::binary::RawInstruction;
use ir::{Id, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use types::{MatrixLayout, Type};

/// The most parts in all the values that a module moves part by part, such as to and from buffers.
const MAX_NODES: u32 = 1 << 22;

/// Names the feature that keeps an instruction from being decoded.
#[derive(Clone, Debug)]
struct Refusal(String);

type Result<T> = std::result::Result<T, Refusal>;

#[derive(Clone, Debug)]
struct Value {
    reg: Reg,
    ty: Rc<Type>,
    /// Whether the frame holds it before anything runs.
    constant: bool,
    pointee: Pointee,
}

/// What is known before running about the memory that a pointer leads to.
#[derive(Clone, Copy, Debug, Default)]
struct Pointee {
    /// The variable's region, or 0.
    root: RegionIndex,
    matrix: MatrixLayout,
    relaxed: bool,
}

struct Decoder<'a> {
    interface: &'a Interface,
    code: Code,
    /// The instruction being decoded.
    inst: RawInstruction<'a>,
    /// Whether it has `RelaxedPrecision`.
    relaxed: bool,
    /// The scalars that the current block moves, which cost fuel too.
    moved: u32,
    /// How many more parts of types may be visited.
    nodes_left: u32,
    decorations: Decorations<'a>,
    instruction_sets: FxHashMap<Id, String>,
    types: FxHashMap<Id, Rc<Type>>,
    values: FxHashMap<Id, Value>,
    /// Why each id that is neither a type nor a value could not be decoded.
    refused: FxHashMap<Id, Refusal>,
    literals: FxHashMap<u64, Reg>,
    functions: function::Functions<'a>,
    probing: Option<probes::Probing<'a>>,
}

pub fn decode(
    words: &[u32],
    interface: &Interface,
    probes: Option<&Probes>,
) -> std::result::Result<Code, InterfaceError> {
    let invalid = |error: ir::binary::Error| InterfaceError::Invalid(error.to_string());
    let instructions = ir::binary::parse(words).map_err(invalid)?.1;
    let instructions: Vec<_> = instructions.collect::<std::result::Result<_, _>>().map_err(invalid)?;
    let mut defined = FxHashSet::with_capacity_and_hasher(instructions.len(), Default::default());
    if let Some(twice) = instructions.iter().filter_map(|inst| inst.result.given()).find(|&id| !defined.insert(id)) {
        return Err(InterfaceError::Invalid(format!("{twice} is defined twice")));
    }
    let first_function = instructions.iter().position(|inst| inst.op == Op::Function).unwrap_or(instructions.len());
    let (globals, functions) = instructions.split_at(first_function);
    let room = instructions.len();
    let mut decoder = Decoder {
        interface,
        code: Code {
            steps: Vec::with_capacity(room),
            origins: Vec::with_capacity(room),
            frame: vec![Cell::UNDEFINED],
            regions: vec![Region::Null],
            ..Code::default()
        },
        inst: RawInstruction { op: Op::Nop, ty: Id::NONE, result: Id::NONE, operands: &[], offset: 0 },
        relaxed: false,
        moved: 0,
        nodes_left: MAX_NODES,
        decorations: Decorations::new(globals),
        instruction_sets: FxHashMap::default(),
        types: FxHashMap::default(),
        values: FxHashMap::with_capacity_and_hasher(room, Default::default()),
        refused: FxHashMap::default(),
        literals: FxHashMap::default(),
        functions: function::Functions::new(functions),
        probing: probes.map(probes::Probing::new),
    };
    globals.iter().for_each(|inst| decoder.global(*inst));
    decoder.entry_point().map_err(|refusal| InterfaceError::Unsupported(refusal.0))?;
    Ok(decoder.code)
}

impl<'a> Decoder<'a> {
    /// The register that is always undefined.
    const UNDEFINED: Reg = Reg(0);

    fn begin(&mut self, inst: RawInstruction<'a>) {
        self.inst = inst;
        self.relaxed = self.decorations.is_relaxed(inst.result);
    }

    fn malformed(&self) -> Refusal {
        Refusal(format!("a malformed {}", self.inst.op))
    }

    fn unsupported(&self) -> Refusal {
        Refusal(self.inst.op.to_string())
    }

    fn ensure(&self, condition: bool) -> Result<()> {
        if condition { Ok(()) } else { Err(self.malformed()) }
    }

    fn missing(&self, id: Id) -> Refusal {
        self.refused.get(&id).cloned().unwrap_or_else(|| self.malformed())
    }

    fn word(&self, position: usize) -> Result<u32> {
        self.inst.operands.get(position).copied().ok_or_else(|| self.malformed())
    }

    fn words_from(&self, position: usize) -> &'a [u32] {
        self.inst.operands.get(position..).unwrap_or_default()
    }

    fn ty(&self, id: Id) -> Result<Rc<Type>> {
        self.types.get(&id).cloned().ok_or_else(|| self.missing(id))
    }

    fn result_type(&self) -> Result<Rc<Type>> {
        self.ty(self.inst.ty)
    }

    fn definition(&self, id: Id) -> Result<&Value> {
        self.values.get(&id).ok_or_else(|| self.missing(id))
    }

    /// A value, for one use of it.
    fn value(&mut self, id: Id) -> Result<Value> {
        let value = self.definition(id)?.clone();
        if self.probing.is_some() { self.probe_use(id, value) } else { Ok(value) }
    }

    fn operand(&mut self, position: usize) -> Result<Value> {
        self.value(Id(self.word(position)?))
    }

    /// The bits of a scalar constant.
    fn constant(&self, value: &Value) -> Option<u64> {
        let cell = self.code.frame.get(value.reg.index()).filter(|_| value.constant && value.ty.cells == 1)?;
        cell.is_exact().then_some(cell.bits)
    }

    fn constant_operand(&self, position: usize) -> Result<u32> {
        let bits = self.constant(self.definition(Id(self.word(position)?))?);
        // A larger one is past every limit too.
        bits.map(|bits| bits.try_into().unwrap_or(u32::MAX)).ok_or_else(|| self.malformed())
    }

    /// Room in the frame, undefined at first.
    fn allocate(&mut self, cells: u32) -> Result<Reg> {
        let start = self.code.frame.len();
        if start + cells as usize > MAX_FRAME {
            return Err(Refusal(format!("more than {MAX_FRAME} scalars of values and variables in an invocation")));
        }
        self.code.frame.resize(start + cells as usize, Cell::UNDEFINED);
        Ok(Reg(start as u32))
    }

    /// Pays for a walk over a type.
    fn visit(&mut self, ty: &Type) -> Result<()> {
        let refusal = || Refusal(format!("moves of over {MAX_NODES} parts of values, one by one"));
        self.nodes_left = self.nodes_left.checked_sub(ty.nodes.max(ty.cells)).ok_or_else(refusal)?;
        Ok(())
    }

    fn emit(&mut self, step: Step) {
        let RawInstruction { op, result, offset, .. } = self.inst;
        self.code.steps.push(step);
        self.code.origins.push(Instruction { op, result, offset: offset as u32 });
    }

    fn pc(&self) -> u32 {
        self.code.steps.len() as u32
    }

    fn emit_refusal(&mut self, refusal: Refusal) {
        let index = push(&mut self.code.unsupported, refusal.0);
        self.emit(Step::Unsupported(index));
    }

    /// Gives the instruction's result, which lies at `reg`, its id.
    fn define(&mut self, reg: Reg) -> Result<()> {
        let ty = self.result_type()?;
        self.ensure(reg.index() + ty.cells as usize <= self.code.frame.len())?;
        let reg = if self.relaxed { self.relax(reg, &ty)? } else { reg };
        let pointee = Pointee { relaxed: self.relaxed, ..Pointee::default() };
        self.values.insert(self.inst.result, Value { reg, ty, constant: false, pointee });
        Ok(())
    }

    fn define_pointer(&mut self, pointer: Pointer, pointee: Pointee) -> Result<()> {
        let (reg, ty) = (self.literal(pointer.0, 64).reg, self.result_type()?);
        self.ensure(ty.pointer().is_some())?;
        self.values.insert(self.inst.result, Value { reg, ty, constant: true, pointee });
        Ok(())
    }

    /// Decodes an instruction of a block, other than its phis and its terminator.
    fn instruction(&mut self) -> Result<()> {
        use ir::grammar::Class;
        self.allocate(0)?;
        match (self.inst.op, self.inst.op.class()) {
            (Op::FunctionCall, _) => self.call(),
            (Op::ExtInst, _) => self.extended(),
            (Op::DemoteToHelperInvocation, _) => {
                self.emit(Step::Demote);
                Ok(())
            }
            (Op::IsHelperInvocationEXT, _) => {
                let to = self.allocate(1)?;
                self.emit(Step::IsHelper { to });
                self.define(to)
            }
            (Op::Select | Op::ExpectKHR, _) | (_, Class::Composite) => self.composite(),
            (_, Class::Memory) => self.memory(),
            (_, Class::Atomic) => self.atomic(),
            (_, Class::Image) => self.image(),
            (_, Class::Barrier | Class::Derivative | Class::NonUniform) => self.group(),
            _ => self.arithmetic(),
        }
    }
}

/// Adds to a list, and gives the index.
fn push<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    list.len() as u32 - 1
}
