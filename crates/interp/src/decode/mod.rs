//! Turns a module into [`Code`].
//!
//! An instruction that cannot be decoded becomes a step that ends the run as unsupported, so it matters only if it is
//! executed. Every step's registers are checked here, which is why the executor can index a frame directly.

mod arithmetic;
mod atomic;
mod branch;
mod chain;
mod composite;
mod emit;
mod function;
mod globals;
mod glsl;
mod group;
mod image;
mod matrix;
mod memory;
mod mesh;
mod pointer;
mod precision;
mod probes;
mod reconvergence;

use crate::code::{Code, MAX_FRAME, Pointer, Reg, Region, RegionIndex, Step};
use crate::value::{Cell, Order};
use crate::{Instruction, Probes};
use ir::binary::RawInstruction;
use ir::{Id, Op};
use pipeline::types::Type;
use pipeline::{Declarations, Decorations, Interface, MatrixLayout, Refusal, Stage};
pub use precision::Reading;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// The most parts in all the values that a module moves part by part, such as to and from buffers.
const MAX_NODES: u32 = 1 << 22;

type Result<T> = std::result::Result<T, Refusal>;

#[derive(Clone, Debug)]
struct Value {
    reg: Reg,
    ty: Arc<Type>,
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
    /// For an image too.
    relaxed: bool,
    /// Whether an address leads into a volatile member. Other pointers carry that with them.
    volatile: bool,
}

struct Decoder<'a> {
    interface: &'a Interface,
    code: Code,
    /// The instruction being decoded.
    inst: RawInstruction<'a>,
    /// Whether it has `RelaxedPrecision`.
    relaxed: bool,
    /// Whether it may be rearranged with its neighbours.
    order: Order,
    reading: Reading,
    /// The order of arithmetic that has no `NoContraction`.
    usual_order: Order,
    /// The scalars that the current block moves, which cost fuel too.
    moved: u32,
    /// How many more parts of types may be visited.
    nodes_left: u32,
    declarations: &'a Declarations,
    decorations: &'a Decorations,
    instruction_sets: FxHashMap<Id, String>,
    values: FxHashMap<Id, Value>,
    /// Why each id that is no value could not be decoded.
    refused: FxHashMap<Id, Refusal>,
    literals: FxHashMap<u64, Reg>,
    /// The regions of [`Region::Addressed`] and of the workgroup's aliased blocks, or 0.
    addressed: RegionIndex,
    aliased: RegionIndex,
    /// The types that some array has room between.
    padded: FxHashSet<Id>,
    functions: function::Functions<'a>,
    probing: Option<probes::Probing<'a>>,
}

pub fn decode(stage: &Stage, reading: Reading, probes: Option<&Probes>) -> Result<Code> {
    let instructions: Vec<_> = ir::binary::instructions(stage.words()).collect();
    let (globals, functions) = Stage::split(&instructions);
    let (interface, declarations) = (stage.interface(), stage.declarations());
    let room = instructions.len();
    let mut decoder = Decoder {
        interface,
        code: Code {
            steps: Vec::with_capacity(room),
            origins: Vec::with_capacity(room),
            frame: vec![Cell::UNDEFINED, Cell::POISON],
            regions: vec![Region::Null],
            trusts_tangles: probes.is_some_and(|probes| probes.trusts_tangles),
            ..Code::default()
        },
        inst: RawInstruction { op: Op::Nop, ty: Id::NONE, result: Id::NONE, operands: &[], offset: 0 },
        relaxed: false,
        order: Order::Free,
        reading,
        usual_order: precision::usual_order(globals, stage),
        moved: 0,
        nodes_left: MAX_NODES,
        declarations,
        decorations: &declarations.decorations,
        instruction_sets: FxHashMap::default(),
        values: FxHashMap::with_capacity_and_hasher(room, Default::default()),
        refused: FxHashMap::default(),
        literals: FxHashMap::default(),
        addressed: 0,
        aliased: 0,
        padded: FxHashSet::default(),
        functions: function::Functions::new(functions),
        probing: probes.map(probes::Probing::new),
    };
    globals.iter().for_each(|inst| decoder.global(*inst));
    decoder.entry_point()?;
    Ok(decoder.code)
}

impl<'a> Decoder<'a> {
    /// The registers that always hold the cells of these names.
    const UNDEFINED: Reg = Reg(0);
    const POISON: Reg = Reg(1);

    fn begin(&mut self, inst: RawInstruction<'a>) {
        self.inst = inst;
        self.relaxed = self.decorations.is_relaxed(inst.result);
        self.order = self.order_of(inst);
    }

    /// For operands that are not as expected.
    fn odd(&self) -> Refusal {
        Refusal::of_form(self.inst.op)
    }

    fn unsupported(&self) -> Refusal {
        Refusal(self.inst.op.to_string())
    }

    fn ensure(&self, condition: bool) -> Result<()> {
        if condition { Ok(()) } else { Err(self.odd()) }
    }

    fn missing(&self, id: Id) -> Refusal {
        self.refused.get(&id).cloned().unwrap_or_else(|| self.odd())
    }

    /// The instruction's first operands. Those of an extended instruction start after its set and its number.
    fn operands<const N: usize>(&self) -> Result<[Id; N]> {
        Ok(self.operands_and_rest()?.0)
    }

    /// The same, and the words after them.
    fn operands_and_rest<const N: usize>(&self) -> Result<([Id; N], &'a [u32])> {
        let words = match (self.inst.op, self.inst.operands) {
            (Op::ExtInst, [_, _, words @ ..]) | (_, words) => words,
        };
        let (first, rest) = words.split_first_chunk::<N>().ok_or_else(|| self.odd())?;
        Ok((first.map(Id), rest))
    }

    fn ty(&self, id: Id) -> Result<Arc<Type>> {
        self.declarations.ty(id).cloned()
    }

    fn result_type(&self) -> Result<Arc<Type>> {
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

    /// The bits of a scalar constant.
    fn constant(&self, value: &Value) -> Option<u64> {
        let cell = self.code.frame.get(value.reg.index()).filter(|_| value.constant && value.ty.cells == 1)?;
        cell.is_exact().then_some(cell.bits)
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

    fn emit_all(&mut self, steps: impl IntoIterator<Item = Step>) {
        steps.into_iter().for_each(|step| self.emit(step));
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
        let pointee = Pointee { relaxed: self.relaxed || self.may_be_relaxed(self.inst.result), ..Pointee::default() };
        self.values.insert(self.inst.result, Value { reg, ty, constant: false, pointee });
        Ok(())
    }

    fn define_pointer(&mut self, pointer: Pointer, pointee: Pointee) -> Result<()> {
        let (reg, ty) = (self.literal(pointer.0, 64).reg, self.result_type()?);
        self.ensure(ty.class().is_some())?;
        self.values.insert(self.inst.result, Value { reg, ty, constant: true, pointee });
        Ok(())
    }

    /// Decodes an instruction of a block, other than its phis and its terminator.
    fn instruction(&mut self) -> Result<()> {
        use ir::grammar::Class;
        self.allocate(0)?;
        if self.interface.capabilities.contains(&spirv::Capability::CooperativeMatrixKHR) && self.cooperative()? {
            return Ok(());
        }
        match (self.inst.op, self.inst.op.class()) {
            (Op::SetMeshOutputsEXT, _) => self.set_mesh_outputs(),
            (Op::ConvertUToPtr | Op::ConvertPtrToU, _) => self.convert_address(),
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
            (_, Class::Barrier | Class::Derivative) => self.group(),
            (op, _) if group::is_across_subgroup(op) => self.group(),
            _ => self.arithmetic(),
        }
    }
}

/// Adds to a list, and gives the index.
fn push<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    list.len() as u32 - 1
}
