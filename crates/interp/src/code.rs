//! The form that a module is decoded into.
//!
//! Shaders cannot recurse, so every value and every private variable has one fixed place in an invocation's frame.
//! Vector and matrix operations are broken into scalar steps, which leaves few operations to evaluate and to bound.

mod group;
mod memory;

pub use group::*;
pub use memory::*;

use crate::value::float::FloatOp;
use crate::value::tracked::select;
use crate::value::{Cell, Operation, Width};
use crate::{Cause, Instruction, Violation};
use ir::Id;
use pipeline::scalar::IntOp;
use pipeline::types::Kind;
use rustc_hash::FxHashMap;
use spirv::BuiltIn;
use std::ops::Range;

/// The most scalars in one invocation's frame.
pub const MAX_FRAME: usize = 1 << 20;

/// A place in a frame. A composite takes one for each scalar, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub u32);

impl Reg {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn span(self, len: u32) -> Range<usize> {
        self.index()..self.index() + len as usize
    }
}

impl std::ops::Add<u32> for Reg {
    type Output = Reg;

    fn add(self, offset: u32) -> Reg {
        Reg(self.0 + offset)
    }
}

/// A scalar in a frame.
#[derive(Clone, Copy, Debug)]
pub struct Num {
    pub reg: Reg,
    pub width: Width,
}

/// Indices into the lists of [`Code`].
pub type Pc = u32;
pub type BlockIndex = u32;
pub type ConstructIndex = u32;
pub type RegionIndex = u32;

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Copy {
        to: Reg,
        from: Reg,
        len: u32,
    },
    Undefine {
        to: Reg,
        len: u32,
    },
    Int {
        operation: Operation<IntOp>,
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Float {
        operation: Operation<FloatOp>,
        to: Reg,
        a: Reg,
        b: Reg,
    },
    Select {
        to: Reg,
        condition: Reg,
        a: Reg,
        b: Reg,
        len: u32,
        /// What the value is made of, if its scalars are all alike.
        scalar: Option<(Kind, Width)>,
    },
    /// Behaviour is undefined unless the condition holds.
    Require {
        condition: Reg,
        cause: Cause,
    },
    /// If this value is unknown, a correct driver may meet undefined behaviour that this run does not.
    Risk(Reg),

    Member {
        to: Reg,
        base: Reg,
        offset: u32,
        volatile: bool,
    },
    Element {
        to: Reg,
        base: Reg,
        index: Reg,
        width: Width,
        stride: u32,
        extent: Extent,
    },
    /// The same step from an address.
    Offset {
        to: Reg,
        base: Reg,
        index: Num,
        stride: u32,
        extent: Extent,
    },
    /// Gives the pointer to where an address leads.
    Resolve {
        to: Reg,
        address: Reg,
        alignment: u32,
    },
    CopyBytes(u32),
    Load(Access),
    Store(Access),
    Atomic(u32),
    ArrayLength {
        to: Reg,
        array: Reg,
        stride: u32,
    },
    Image(u32),
    /// Orders the invocation's accesses to this memory at the next control barrier.
    Fence(Fenced),
    Reconvergence(Reconvergence),
    /// Waits for other invocations.
    Collective {
        collective: u32,
        within: Option<ConstructIndex>,
    },

    Jump(BlockIndex),
    Branch {
        condition: Reg,
        on_false: Pc,
        block: BlockIndex,
    },
    Switch {
        selector: Reg,
        table: u32,
        block: BlockIndex,
    },
    Call {
        function: u32,
        within: Option<ConstructIndex>,
    },
    Return,
    Finish,
    Kill,
    Demote,
    IsHelper {
        to: Reg,
    },
    Unreachable,
    Unsupported(u32),

    Probe(u32),
    /// Notes the value of the id with this index in [`Code::watched`].
    Watch(u32),
    Scramble(Num),
}

/// An operation that merges two scalars.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Combine {
    Int(IntOp),
    Float(FloatOp),
}

#[derive(Clone, Copy, Debug)]
pub enum AtomicOp {
    Load,
    Exchange,
    CompareExchange { expected: Reg },
    Combine(Combine),
}

#[derive(Clone, Copy, Debug)]
pub struct Atomic {
    pub op: AtomicOp,
    /// Its value is the operand.
    pub access: Access,
    pub result: Num,
    pub relaxed: bool,
}

#[derive(Clone, Debug)]
pub struct ImageStep {
    pub op: ImageOp,
    pub image: Reg,
    /// The result, or the texel to write.
    pub value: Num,
    pub len: u32,
    pub float: bool,
    pub coordinates: Vec<Num>,
    pub offset: Vec<Num>,
    /// The level or the sample.
    pub detail: Option<Num>,
    /// The depth to compare with.
    pub reference: Option<Num>,
    pub volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ImageOp {
    Sample {
        sampler: Reg,
        projects: bool,
    },
    /// One channel of the texel at a corner of the square that linear filtering would read.
    Gather {
        sampler: Reg,
        channel: u32,
        corner: [i64; 2],
    },
    Read,
    Write,
    TexelPointer,
    Size,
    Lod,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub label: Id,
    pub steps: Range<Pc>,
    /// In fuel.
    pub cost: u32,
    pub successors: smallvec::SmallVec<[BlockIndex; 2]>,
}

#[derive(Clone, Debug)]
pub struct Switch {
    pub cases: Vec<(u64, Pc)>,
    pub default: Pc,
}

/// A violation, and the values that show it by differing. With none, getting there is the violation.
#[derive(Clone, Debug)]
pub struct Probe {
    pub violation: Violation,
    pub values: Option<(Reg, Reg, u32)>,
}

#[derive(Clone, Copy, Debug)]
pub struct BuiltInVariable {
    pub built_in: BuiltIn,
    pub base: Reg,
    pub len: u32,
}

#[derive(Clone, Debug)]
pub struct MeshOutput {
    pub variable: Id,
    pub region: RegionIndex,
    pub is_per_primitive: bool,
    /// How many vertices or primitives it is declared for, and how many scalars each has.
    pub count: u32,
    pub each: u32,
    /// Where each lies among those scalars.
    pub built_ins: Vec<(BuiltIn, Range<u32>)>,
}

/// A decoded entry point. An invocation starts at step 0.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub steps: Vec<Step>,
    /// The instruction that each step comes from.
    pub origins: Vec<Instruction>,
    /// A frame with the constants in place.
    pub frame: Vec<Cell>,
    /// The fuel that starting an invocation costs.
    pub start_cost: u32,
    /// The blocks of each function, in an order where a construct's blocks lie between its header and its merge.
    pub functions: Vec<Range<BlockIndex>>,
    pub blocks: Vec<Block>,
    pub constructs: Vec<Construct>,
    pub switches: Vec<Switch>,
    pub regions: Vec<Region>,
    /// The regions whose pointers are passed around, so that a store with no root may reach them.
    pub escaping: Vec<RegionIndex>,
    pub fields: Vec<Field>,
    /// The scalars of [`Region::Block`]s that start as zero.
    pub zeroed: Vec<(RegionIndex, Field)>,
    pub copies: Vec<CopyBytes>,
    pub atomics: Vec<Atomic>,
    pub images: Vec<ImageStep>,
    pub collectives: Vec<Collective>,
    pub probes: Vec<Probe>,
    pub watched: Vec<(Id, Reg)>,
    pub unsupported: Vec<String>,
    pub built_in_inputs: Vec<BuiltInVariable>,
    pub built_in_outputs: Vec<BuiltInVariable>,
    /// Where each input and output variable starts.
    pub stage_variables: FxHashMap<Id, Reg>,
    /// A mesh shader's outputs are here instead.
    pub mesh_outputs: Vec<MeshOutput>,
    /// The entry point's [`Region::Payload`].
    pub payload: Option<RegionIndex>,
    pub has_narrow_fields: bool,
    pub has_volatile: bool,
    /// As [`Probes::trusts_tangles`](crate::Probes::trusts_tangles).
    pub trusts_tangles: bool,
    /// Whether some arithmetic may not be rearranged.
    pub has_fixed_order: bool,
}

impl Step {
    /// Evaluates a step that touches only the frame. `None` for any other.
    #[inline(always)]
    pub fn compute(&self, frame: &mut [Cell], mode: crate::Mode) -> Option<Result<(), Cause>> {
        match *self {
            Step::Copy { to, from, len: 1 } => frame[to.index()] = frame[from.index()],
            Step::Copy { to, from, len } => frame.copy_within(from.span(len), to.index()),
            Step::Undefine { to, len } => frame[to.span(len)].fill(Cell::UNDEFINED),
            Step::Int { operation, to, a, b } => {
                return Some(operation.apply(frame[a.index()], frame[b.index()], mode).map(|r| frame[to.index()] = r));
            }
            Step::Float { operation, to, a, b } => {
                return Some(operation.apply(frame[a.index()], frame[b.index()], mode).map(|r| frame[to.index()] = r));
            }
            Step::Select { to, condition, a, b, len, scalar } => {
                let condition = frame[condition.index()];
                for i in 0..len {
                    frame[(to + i).index()] =
                        select(condition, frame[(a + i).index()], frame[(b + i).index()], scalar, mode);
                }
            }
            _ => return None,
        }
        Some(Ok(()))
    }
}
