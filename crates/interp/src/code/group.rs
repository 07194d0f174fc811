//! What invocations execute together.

use super::{BlockIndex, Combine, ConstructIndex, Num, Pc, Reg, RegionIndex};
use spirv::CooperativeMatrixOperands;
use std::ops::Range;

/// A loop or a switch. It is kept only where invocations have to find out whether they are together.
#[derive(Clone, Debug)]
pub struct Construct {
    pub is_loop: bool,
    /// The count of a loop's iterations, or a switch's selector.
    pub value: Reg,
    pub start: Pc,
    /// From its header up to its merge block.
    pub blocks: Range<BlockIndex>,
    pub parent: Option<ConstructIndex>,
}

/// Keeps a hash of the continues and returns that an invocation has taken, and that no merge block has made up for.
/// Short of maximal reconvergence, invocations that differ in it need not have met again.
#[derive(Clone, Copy, Debug)]
pub enum Reconvergence {
    /// On entering a selection or a loop.
    Enter(Reg),
    /// At its merge block.
    Merge(Reg),
    /// On a continue or a return, from this block.
    EarlyExit(BlockIndex),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Fenced {
    pub workgroup: bool,
    /// Buffers and images.
    pub device: bool,
    pub outputs: bool,
}

impl std::ops::BitOr for Fenced {
    type Output = Fenced;

    fn bitor(self, other: Fenced) -> Fenced {
        Fenced {
            workgroup: self.workgroup || other.workgroup,
            device: self.device || other.device,
            outputs: self.outputs || other.outputs,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Collective {
    Barrier {
        workgroup_wide: bool,
        fenced: Fenced,
    },
    /// `bit` is the one that tells neighbours in a quad apart: 1 across and 2 down.
    Derivative {
        to: Reg,
        from: Num,
        len: u32,
        bit: usize,
        fine: bool,
    },
    Subgroup {
        op: SubgroupOp,
        to: Reg,
        to_len: u32,
        from: Num,
        len: u32,
        operand: Reg,
    },
    /// The numbers of vertices and primitives.
    MeshCounts([Reg; 2]),
    /// The numbers of mesh workgroups.
    Launch([Reg; 3]),
    Matrix(MatrixOp),
}

#[derive(Clone, Copy, Debug)]
pub enum SubgroupOp {
    Elect,
    First,
    Ballot,
    InverseBallot,
    BallotBit,
    BallotCount(Scan),
    BallotLowest,
    BallotHighest,
    Read(Source),
    Combine { op: Combine, identity: u64, scan: Scan, relaxed: bool },
}

/// Which invocation of the subgroup a value is read from, given the operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Index,
    Xor,
    Up,
    Down,
    Rotate { cluster: Option<u32> },
    QuadIndex,
    QuadSwap,
}

#[derive(Clone, Copy, Debug)]
pub enum Scan {
    All,
    Inclusive,
    Exclusive,
    Clustered(u32),
}

/// An operation on cooperative matrices. Each invocation holds the whole of a matrix.
#[derive(Clone, Copy, Debug)]
pub enum MatrixOp {
    /// Only has the subgroup meet. Each invocation then works on the components by itself.
    Meet,
    Transfer(Transfer),
    MulAdd(MulAdd),
}

/// Moves the rows or the columns of a matrix. Distances count as the pointer's offset does.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub is_store: bool,
    pub pointer: Reg,
    pub root: RegionIndex,
    pub volatile: bool,
    /// The first scalar. The lines follow one another.
    pub value: Num,
    pub keeps_every_bit: bool,
    pub lines: u32,
    pub per_line: u32,
    /// From one scalar of a line to the next.
    pub step: u32,
    /// From one line to the next is `stride` times `unit`.
    pub stride: Reg,
    pub unit: u32,
    pub alignment: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct MulAdd {
    pub to: Num,
    /// The first scalars of A, B and C.
    pub operands: [Num; 3],
    /// M, N and K.
    pub sizes: [u32; 3],
    pub is_float: bool,
    pub flags: CooperativeMatrixOperands,
}
