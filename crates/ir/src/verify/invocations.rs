//! Instructions by which invocations work together: atomics, subgroup operations, and those of particular stages.

use super::shape::{ANY, BOOL, FLOAT, INT, INT32, NUMERIC, UNSIGNED};
use super::{Site, Verdict};
use crate::{Id, Op, Type, Version};
use spirv::{Capability, GroupOperation, MemorySemantics, Scope, StorageClass};

impl Site<'_> {
    pub fn check_atomic(&self) -> Verdict {
        use StorageClass::*;
        let compares = matches!(self.op, Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak);
        let pattern = match self.op {
            Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange => NUMERIC,
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => FLOAT,
            op if compares || (Op::AtomicIIncrement..=Op::AtomicXor).contains(&op) => INT,
            _ => return Ok(()),
        };
        let ([pointer, _scope, semantics], rest) = self.operands_and_rest()?;
        let values = match rest {
            [_unequal_semantics, values @ ..] if compares => values,
            values => values,
        };
        let (class, pointee) = self.pointer(pointer)?;
        let (data, allows_vectors) = (self.shape(pointee), self.has(Capability::AtomicFloat16VectorNV));
        let pattern = if allows_vectors { pattern } else { pattern.scalar() };
        require!(data.is(pattern), "{pointer} must point to {pattern}");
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
        let semantics = self.module.constant_bits(semantics).unwrap_or(0) as u32;
        require!(semantics & forbidden.bits() == 0, "a load cannot release, nor a store acquire");
        if self.op.has_type() {
            self.result_is(pointee)?;
        }
        self.values_are(values, pointee)
    }

    /// The first operand of each is its scope.
    pub fn check_subgroup(&self) -> Verdict {
        if (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&self.op) {
            let [scope] = self.operands()?;
            let is_group = |scope| scope == Scope::Subgroup as u64 || scope == Scope::Workgroup as u64;
            require!(
                self.module.constant_bits(scope).is_none_or(is_group),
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
            Op::GroupNonUniformBallotBitCount => {
                let [_scope, _operation, value] = self.operands()?;
                return self.result(index).and_then(|_| self.value(value, ballot)).map(drop);
            }
            op if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op) => {
                return self.check_reduction();
            }
            op if (Op::GroupNonUniformBroadcast..=Op::GroupNonUniformQuadSwap).contains(&op)
                || op == Op::GroupNonUniformRotateKHR =>
            {
                let ([_scope, value], selectors) = self.operands_and_rest()?;
                let is_broadcast = matches!(op, Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast);
                if op == Op::GroupNonUniformQuadSwap || is_broadcast && self.module.version() < Version::V1_5 {
                    selectors.iter().try_for_each(|&selector| self.constant(selector))?;
                }
                self.result(ANY)?;
                self.value_is(value, self.ty)?;
                return self.values(selectors, index);
            }
            _ => return Ok(()),
        };
        self.result(result)?;
        self.ids.iter().skip(1).zip(arguments).try_for_each(|(&id, &pattern)| self.value(id, pattern).map(drop))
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
        let ([_scope, Id(operation), value], rest) = self.operands_and_rest()?;
        self.value_is(value, self.ty)?;
        if operation == GroupOperation::ClusteredReduce as u32 {
            let &[cluster_size] = rest else { refuse!("a clustered reduction needs a cluster size") };
            self.value(cluster_size, UNSIGNED.scalar())?;
            self.constant(cluster_size)?;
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
                let [stream] = self.operands()?;
                self.constant(stream)?;
                self.value(stream, INT.scalar()).map(drop)
            }
            Op::IsHelperInvocationEXT => self.result(BOOL.scalar()).map(drop),
            Op::SetMeshOutputsEXT => self.values(self.ids, count),
            Op::EmitMeshTasksEXT => {
                let group_counts: [Id; 3] = self.operands()?;
                self.values(&group_counts, count)
            }
            Op::ExecuteCallableKHR => {
                let [record, data] = self.operands()?;
                self.value(record, count)?;
                self.defined_by(data, Op::Variable).map(drop)
            }
            Op::TraceRayKHR => {
                let &[ref ray @ .., payload] = self.ids else { refuse!("an operand is missing") };
                self.defined_by(payload, Op::Variable)?;
                self.check_ray(ray)
            }
            Op::RayQueryInitializeKHR => {
                let ([query], ray) = self.operands_and_rest()?;
                let points_to_query = self.module.op_of(self.pointer(query)?.1) == Op::TypeRayQueryKHR;
                require!(points_to_query, "{query} must point to a ray query");
                self.check_ray(ray)
            }
            _ => Ok(()),
        }
    }

    fn check_ray(&self, ray: &[Id]) -> Verdict {
        let &[structure, ref integers @ .., origin, start, direction, end] = ray else {
            refuse!("an operand is missing")
        };
        let is_structure = self.module.op_of(self.type_of(structure)) == Op::TypeAccelerationStructureKHR;
        require!(is_structure, "{structure} must be an acceleration structure");
        self.values(integers, INT32)?;
        let floats = [(origin, 3), (start, 1), (direction, 3), (end, 1)];
        floats.into_iter().try_for_each(|(id, lanes)| self.value(id, FLOAT.lanes(lanes).width(32)).map(drop))
    }
}
