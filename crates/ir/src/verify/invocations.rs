//! Instructions by which invocations work together: atomics, subgroup operations, and those of particular stages.

use super::shape::{ANY, BOOL, FLOAT, INT, INT32, NUMERIC, UNSIGNED};
use super::{Site, Verdict};
use crate::{Op, Type, Version};
use spirv::{Capability, GroupOperation, MemorySemantics, Scope, StorageClass};

impl Site<'_> {
    pub fn check_atomic(&self) -> Verdict {
        use StorageClass::*;
        let (pattern, first_value) = match self.op {
            Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange => (NUMERIC, 3),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => (INT, 4),
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => (FLOAT, 3),
            op if (Op::AtomicIIncrement..=Op::AtomicXor).contains(&op) => (INT, 3),
            _ => return Ok(()),
        };
        let (class, pointee) = self.pointer(0)?;
        let (data, allows_vectors) = (self.shape(pointee), self.has(Capability::AtomicFloat16VectorNV));
        let pattern = if allows_vectors { pattern } else { pattern.scalar() };
        require!(data.is(pattern), "{} must point to {pattern}", self.ids[0]);
        require!(!data.is(INT.width(64)) || self.has(Capability::Int64Atomics), "it needs the capability Int64Atomics");
        let is_allowed = match class {
            Function => !self.has(Capability::Shader),
            _ => !matches!(class, UniformConstant | Input | Output | Private | PushConstant),
        };
        require!(is_allowed, "the storage class {class:?} has no atomics");
        let forbidden = match self.op {
            Op::AtomicLoad => MemorySemantics::RELEASE | MemorySemantics::ACQUIRE_RELEASE,
            Op::AtomicStore => MemorySemantics::ACQUIRE | MemorySemantics::ACQUIRE_RELEASE,
            _ => MemorySemantics::empty(),
        };
        let semantics = self.module.constant_bits(self.ids[2]).unwrap_or(0) as u32;
        require!(semantics & forbidden.bits() == 0, "a load cannot release, nor a store acquire");
        if self.op.has_type() {
            self.result_is(pointee)?;
        }
        self.operands_are(first_value, pointee)
    }

    /// The first operand of each is its scope.
    pub fn check_subgroup(&self) -> Verdict {
        if (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&self.op) {
            let is_group = |scope| scope == Scope::Subgroup as u64 || scope == Scope::Workgroup as u64;
            require!(
                self.module.constant_bits(self.ids[0]).is_none_or(is_group),
                "the scope must be a subgroup or workgroup"
            );
        }
        let (ballot, index) = (UNSIGNED.lanes(4).width(32), UNSIGNED.scalar());
        let (result, arguments): (_, &[_]) = match self.op {
            Op::GroupNonUniformElect => (BOOL.scalar(), &[]),
            Op::GroupNonUniformAll | Op::GroupNonUniformAny => (BOOL.scalar(), &[BOOL.scalar()]),
            Op::GroupNonUniformAllEqual => (BOOL.scalar(), &[ANY]),
            Op::GroupNonUniformBallot => (ballot, &[BOOL.scalar()]),
            Op::GroupNonUniformInverseBallot => (BOOL.scalar(), &[ballot]),
            Op::GroupNonUniformBallotBitExtract => (BOOL.scalar(), &[ballot, index]),
            Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => (index, &[ballot]),
            Op::GroupNonUniformBallotBitCount => return self.result(index).and_then(|_| self.operands(2, ballot)),
            op if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op) => {
                return self.check_reduction();
            }
            op if (Op::GroupNonUniformBroadcast..=Op::GroupNonUniformQuadSwap).contains(&op)
                || op == Op::GroupNonUniformRotateKHR =>
            {
                let is_broadcast = matches!(op, Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast);
                if op == Op::GroupNonUniformQuadSwap || is_broadcast && self.module.version() < Version::V1_5 {
                    self.constant(2)?;
                }
                self.result(ANY)?;
                self.operand_is(1, self.ty)?;
                return self.operands(2, index);
            }
            _ => return Ok(()),
        };
        self.result(result)?;
        (1..).zip(arguments).try_for_each(|(at, &pattern)| self.operand(at, pattern).map(drop))
    }

    fn check_reduction(&self) -> Verdict {
        self.result(match self.op {
            Op::GroupNonUniformFAdd | Op::GroupNonUniformFMul | Op::GroupNonUniformFMin | Op::GroupNonUniformFMax => {
                FLOAT
            }
            Op::GroupNonUniformUMin | Op::GroupNonUniformUMax => UNSIGNED,
            op if op >= Op::GroupNonUniformLogicalAnd => BOOL,
            _ => INT,
        })?;
        self.operand_is(2, self.ty)?;
        if self.word(1) == GroupOperation::ClusteredReduce as u32 {
            require!(self.ids.len() == 4, "a clustered reduction needs a cluster size");
            self.operand(3, UNSIGNED.scalar())?;
            self.constant(3)?;
        }
        Ok(())
    }

    pub fn check_stage_operation(&self) -> Verdict {
        let count = UNSIGNED.scalar().width(32);
        match self.op {
            Op::Undef => {
                require!(self.module.ty(self.ty) != Type::Void, "the result must not be void");
                require!(
                    !self.is_storage_only(self.ty),
                    "the module may only store and convert this 8- or 16-bit type"
                );
                Ok(())
            }
            Op::EmitStreamVertex | Op::EndStreamPrimitive => {
                self.constant(0).and_then(|()| self.operands(0, INT.scalar()))
            }
            Op::IsHelperInvocationEXT => self.result(BOOL.scalar()).map(drop),
            Op::SetMeshOutputsEXT => self.operands(0, count),
            Op::EmitMeshTasksEXT => Site { ids: &self.ids[..3], ..*self }.operands(0, count),
            Op::ExecuteCallableKHR => self.operand(0, count).and_then(|_| self.defined_by(1, Op::Variable)).map(drop),
            Op::TraceRayKHR => {
                self.defined_by(10, Op::Variable)?;
                Site { ids: &self.ids[..10], ..*self }.check_ray()
            }
            Op::RayQueryInitializeKHR => {
                let points_to_query = self.module.op_of(self.pointer(0)?.1) == Op::TypeRayQueryKHR;
                require!(points_to_query, "{} must point to a ray query", self.ids[0]);
                Site { ids: &self.ids[1..], ..*self }.check_ray()
            }
            _ => Ok(()),
        }
    }

    /// An acceleration structure, some integers, and then the origin, start, direction and end of a ray.
    fn check_ray(&self) -> Verdict {
        let is_structure = self.module.op_of(self.type_at(0)) == Op::TypeAccelerationStructureKHR;
        require!(is_structure, "{} must be an acceleration structure", self.ids[0]);
        let origin = self.ids.len() - 4;
        Site { ids: &self.ids[..origin], ..*self }.operands(1, INT32)?;
        (origin..)
            .zip([3, 1, 3, 1])
            .try_for_each(|(at, lanes)| self.operand(at, FLOAT.lanes(lanes).width(32)).map(drop))
    }
}
