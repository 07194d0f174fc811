//! Instructions that invocations execute together: barriers, derivatives and subgroup operations.

use super::emit::Nums;
use super::{Decoder, Result, push};
use crate::code::{Collective, Combine, Fenced, Num, Reg, Scan, Source, Step, SubgroupOp};
use crate::value::float::{EQUAL, FloatOp, from_f64};
use crate::value::{Width, mask};
use ir::{Id, Op};
use pipeline::scalar::IntOp;
use spirv::{ExecutionModel, GroupOperation, MemorySemantics, Scope};

/// The bit of a lane's number that tells it from its neighbour in a quad.
const ACROSS: usize = 1;
const DOWN: usize = 2;

/// The grammar has the rotation in another class than the rest.
pub(super) fn is_across_subgroup(op: Op) -> bool {
    op.class() == ir::grammar::Class::NonUniform || op == Op::GroupNonUniformRotateKHR
}

/// The operation of a reduction, and the value that it starts from.
fn reduction(op: Op, width: Width) -> Option<(Combine, u64)> {
    let int = |op, identity| Some((Combine::Int(op), identity & mask(width)));
    let float = |op, identity| Some((Combine::Float(op), from_f64(identity, width)));
    match op {
        Op::GroupNonUniformIAdd => int(IntOp::Add, 0),
        Op::GroupNonUniformIMul => int(IntOp::Mul, 1),
        Op::GroupNonUniformUMin => int(IntOp::UMin, u64::MAX),
        Op::GroupNonUniformUMax => int(IntOp::UMax, 0),
        Op::GroupNonUniformSMin => int(IntOp::SMin, mask(width) >> 1),
        Op::GroupNonUniformSMax => int(IntOp::SMax, !(mask(width) >> 1)),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => int(IntOp::And, u64::MAX),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => int(IntOp::Or, 0),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => int(IntOp::Xor, 0),
        Op::GroupNonUniformFAdd => float(FloatOp::Add, 0.0),
        Op::GroupNonUniformFMul => float(FloatOp::Mul, 1.0),
        Op::GroupNonUniformFMin => float(FloatOp::Min, f64::INFINITY),
        Op::GroupNonUniformFMax => float(FloatOp::Max, f64::NEG_INFINITY),
        _ => None,
    }
}

/// Whether each invocation gets its own operand, whichever others take part. That is known in any stage and any flow.
fn gives_back(op: SubgroupOp, is_constant: bool) -> bool {
    use IntOp::{And, Or, SMax, SMin, UMax, UMin};
    match op {
        SubgroupOp::Combine { scan: Scan::Clustered(1), op: Combine::Int(_), .. } => true,
        SubgroupOp::First
        | SubgroupOp::Combine {
            op: Combine::Int(And | Or | SMax | SMin | UMax | UMin),
            scan: Scan::All | Scan::Inclusive,
            ..
        } => is_constant,
        _ => false,
    }
}

impl Decoder<'_> {
    pub(super) fn group(&mut self) -> Result<()> {
        let nums = match self.inst.op {
            Op::MemoryBarrier => {
                let [_scope, semantics] = self.operands()?;
                self.emit(Step::Fence(self.fenced(semantics)?));
                return Ok(());
            }
            Op::ControlBarrier => {
                let [execution_scope, _memory_scope, semantics] = self.operands()?;
                let workgroup_wide = self.declarations.number(execution_scope)? != Scope::Subgroup as u32;
                self.emit_collective(Collective::Barrier { workgroup_wide, fenced: self.fenced(semantics)? });
                return Ok(());
            }
            Op::DPdx | Op::DPdxCoarse => self.derivative(ACROSS, false)?,
            Op::DPdy | Op::DPdyCoarse => self.derivative(DOWN, false)?,
            Op::DPdxFine => self.derivative(ACROSS, true)?,
            Op::DPdyFine => self.derivative(DOWN, true)?,
            op @ (Op::Fwidth | Op::FwidthCoarse | Op::FwidthFine) => {
                let (across, down) =
                    (self.derivative(ACROSS, op == Op::FwidthFine)?, self.derivative(DOWN, op == Op::FwidthFine)?);
                let width = |(across, down)| {
                    let (across, down) = (self.unary(FloatOp::Abs, across), self.unary(FloatOp::Abs, down));
                    self.float(FloatOp::Add, across, down)
                };
                across.into_iter().zip(down).map(width).collect()
            }
            _ => self.subgroup()?,
        };
        self.define_nums(&nums)
    }

    pub(super) fn emit_collective(&mut self, collective: Collective) {
        let collective = push(&mut self.code.collectives, collective);
        self.emit(Step::Collective { collective, within: self.functions.innermost_construct() });
    }

    fn fenced(&self, semantics: Id) -> Result<Fenced> {
        let semantics = MemorySemantics::from_bits_retain(self.declarations.number(semantics)?);
        Ok(Fenced {
            workgroup: semantics.contains(MemorySemantics::WORKGROUP_MEMORY),
            device: semantics.intersects(MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY),
            outputs: semantics.contains(MemorySemantics::OUTPUT_MEMORY),
        })
    }

    fn derivative(&mut self, bit: usize, fine: bool) -> Result<Nums> {
        let [value] = self.operands()?;
        let value = self.relaxed_nums(value)?;
        let (from, len) = (value[0], value.len() as u32);
        let to = self.allocate(len)?;
        self.in_quad(Collective::Derivative { to, from, len, bit, fine })?;
        Ok((0..len).map(|index| Num { reg: to + index, ..from }).collect())
    }

    /// Has the quad meet, as it must where a level of detail is implicit.
    pub(super) fn implicit_derivative(&mut self) -> Result<()> {
        let from = Num { reg: Decoder::UNDEFINED, width: 32 };
        self.in_quad(Collective::Derivative { to: from.reg, from, len: 0, bit: ACROSS, fine: true })
    }

    fn in_quad(&mut self, collective: Collective) -> Result<()> {
        if self.interface.stage != ExecutionModel::Fragment {
            return Err(super::Refusal("derivatives outside a fragment shader".into()));
        }
        self.emit_collective(collective);
        Ok(())
    }

    fn scan(&self) -> Result<Scan> {
        let [_scope, operation, _value, rest @ ..] = self.inst.operands else { return Err(self.odd()) };
        Ok(match GroupOperation::from_u32(*operation) {
            Some(GroupOperation::Reduce) => Scan::All,
            Some(GroupOperation::InclusiveScan) => Scan::Inclusive,
            Some(GroupOperation::ExclusiveScan) => Scan::Exclusive,
            Some(GroupOperation::ClusteredReduce) => {
                Scan::Clustered(self.cluster_size(rest)?.ok_or_else(|| self.odd())?)
            }
            _ => return Err(self.unsupported()),
        })
    }

    /// From the optional operands that end an instruction.
    fn cluster_size(&self, optional: &[u32]) -> Result<Option<u32>> {
        optional.first().map(|&size| Ok(self.declarations.number(Id(size))?.max(1))).transpose()
    }

    fn subgroup(&mut self) -> Result<Nums> {
        let (_, width) = self.result_scalar()?;
        let all =
            |op, identity| SubgroupOp::Combine { op: Combine::Int(op), identity, scan: Scan::All, relaxed: false };
        let has_scan = self.inst.op == Op::GroupNonUniformBallotBitCount || reduction(self.inst.op, width).is_some();
        let id = match (self.inst.op, self.inst.operands) {
            (_, &[_scope, _operation, value, ..]) if has_scan => Id(value),
            // An election has no value, and ignores the scope that stands in for one.
            (Op::GroupNonUniformElect, &[value, ..]) | (_, &[_, value, ..]) => Id(value),
            _ => return Err(self.unsupported()),
        };
        let op = match self.inst.op {
            Op::GroupNonUniformElect => SubgroupOp::Elect,
            Op::GroupNonUniformAll => all(IntOp::And, 1),
            Op::GroupNonUniformAny => all(IntOp::Or, 0),
            Op::GroupNonUniformAllEqual => {
                let value = self.relaxed_value(id)?;
                let (own, float) = (self.nums_of(&value)?, value.ty.float().is_some());
                let first =
                    self.in_subgroup(SubgroupOp::First, &own, Decoder::UNDEFINED, own.len() as u32, own[0].width)?;
                let equal = |(a, b)| if float { self.compare(EQUAL, a, b) } else { self.int(IntOp::Equal, a, b) };
                let equal: Nums = own.into_iter().zip(first).map(equal).collect();
                let equal = self.reduced(IntOp::And, &equal);
                return self.in_subgroup(all(IntOp::And, 1), &[equal], Decoder::UNDEFINED, 1, 1);
            }
            Op::GroupNonUniformBroadcastFirst => SubgroupOp::First,
            Op::GroupNonUniformBallot => SubgroupOp::Ballot,
            Op::GroupNonUniformInverseBallot => SubgroupOp::InverseBallot,
            Op::GroupNonUniformBallotBitExtract => SubgroupOp::BallotBit,
            Op::GroupNonUniformBallotBitCount => SubgroupOp::BallotCount(self.scan()?),
            Op::GroupNonUniformBallotFindLSB => SubgroupOp::BallotLowest,
            Op::GroupNonUniformBallotFindMSB => SubgroupOp::BallotHighest,
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => SubgroupOp::Read(Source::Index),
            Op::GroupNonUniformShuffleXor => SubgroupOp::Read(Source::Xor),
            Op::GroupNonUniformShuffleUp => SubgroupOp::Read(Source::Up),
            Op::GroupNonUniformShuffleDown => SubgroupOp::Read(Source::Down),
            Op::GroupNonUniformQuadBroadcast => SubgroupOp::Read(Source::QuadIndex),
            Op::GroupNonUniformQuadSwap => SubgroupOp::Read(Source::QuadSwap),
            Op::GroupNonUniformRotateKHR => {
                let ([_scope, _value, _delta], optional) = self.operands_and_rest()?;
                SubgroupOp::Read(Source::Rotate { cluster: self.cluster_size(optional)? })
            }
            op => {
                let (op, identity) = reduction(op, width).ok_or_else(|| self.unsupported())?;
                SubgroupOp::Combine { op, identity, scan: self.scan()?, relaxed: self.relaxed }
            }
        };
        let value = self.relaxed_nums(id)?;
        if gives_back(op, self.definition(id)?.constant) {
            return Ok(value);
        }
        let operand = match op {
            SubgroupOp::Read(_) | SubgroupOp::BallotBit => {
                self.operands().and_then(|[_scope, _value, index]| self.num(index))?.reg
            }
            _ => Decoder::UNDEFINED,
        };
        self.in_subgroup(op, &value, operand, self.result_type()?.cells, width)
    }

    /// `value` must lie in consecutive registers.
    fn in_subgroup(&mut self, op: SubgroupOp, value: &[Num], operand: Reg, to_len: u32, width: Width) -> Result<Nums> {
        let to = self.allocate(to_len)?;
        self.emit_collective(Collective::Subgroup { op, to, to_len, from: value[0], len: value.len() as u32, operand });
        Ok((0..to_len).map(|index| Num { reg: to + index, width }).collect())
    }
}
