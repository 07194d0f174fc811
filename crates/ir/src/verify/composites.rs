//! Instructions that build and take apart composites.

use super::shape::{ANY, INT};
use super::{Site, Verdict};
use crate::{Id, Op, Type};
use rustc_hash::FxHashSet;

/// The most indices in one path, whether literal or in an access chain.
pub(super) const MAX_INDICES: usize = 255;
/// The component of an `OpVectorShuffle` that has no source.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

impl Site<'_> {
    pub fn check_composite(&self) -> Verdict {
        match self.op {
            Op::CompositeExtract => {
                let ([composite], path) = self.operands_and_rest()?;
                self.result_is(self.part_at(self.type_of(composite), path)?)
            }
            Op::CompositeInsert => {
                let ([part, composite], path) = self.operands_and_rest()?;
                self.value_is(composite, self.ty)?;
                self.value_is(part, self.part_at(self.ty, path)?)
            }
            Op::CompositeConstruct if self.module.op_of(self.ty) == Op::TypeVector => self.check_vector_construct(),
            Op::CompositeConstruct => {
                let has_pointer = self.ids.iter().any(|&id| self.is_logical_pointer(self.type_of(id)));
                let may_hold = self.module.relaxations.logical_pointers;
                require!(!has_pointer || may_hold, "a composite cannot hold a logical pointer");
                self.check_constituents()
            }
            Op::CompositeConstructReplicateEXT => self.check_replication(),
            Op::VectorExtractDynamic => {
                let [vector, index] = self.operands()?;
                self.result_is(self.value(vector, ANY.vector())?.component)?;
                self.value(index, INT.scalar()).map(drop)
            }
            Op::VectorInsertDynamic => {
                let [vector, component, index] = self.operands()?;
                self.value_is(component, self.result(ANY.vector())?.component)?;
                self.value_is(vector, self.ty)?;
                self.value(index, INT.scalar()).map(drop)
            }
            Op::VectorShuffle => self.check_shuffle(),
            Op::CopyObject => {
                require!(self.module.ty(self.ty) != Type::Void, "the result must not be void");
                self.values_are(self.ids, self.ty)
            }
            Op::CopyLogical => {
                let [operand] = self.operands()?;
                require!(self.ty != self.type_of(operand), "the result and the operand must have different types");
                require!(self.match_logically(self.ty, self.type_of(operand)), "the two types do not match logically");
                Ok(())
            }
            Op::Transpose => {
                let [matrix] = self.operands()?;
                let (column, columns) = self.matrix(self.ty, "the result")?;
                let (row, rows) = self.matrix(self.type_of(matrix), matrix)?;
                let (column, row) = (self.shape(column), self.shape(row));
                let fits = column.component == row.component && (column.lanes, row.lanes) == (rows, columns);
                require!(fits, "the result must have the operand's rows as its columns");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The number of parts, unless that is settled later.
    fn known_length(&self, ty: Id) -> Option<u64> {
        match self.module.ty(ty) {
            Type::Array { length, .. } => self.module.constant_bits(length),
            _ => self.module.part_count(ty).map(u64::from),
        }
    }

    fn part(&self, ty: Id, index: u32) -> Option<Id> {
        match self.module.ty(ty) {
            Type::Struct { members } => members.get(index as usize).copied(),
            Type::Vector { component: part, count } | Type::Matrix { column: part, count } => {
                (index < count).then_some(part)
            }
            Type::Array { element, .. } | Type::RuntimeArray { element } => {
                self.known_length(ty).is_none_or(|length| u64::from(index) < length).then_some(element)
            }
            _ => self.foreign_element(ty),
        }
    }

    fn part_at(&self, mut ty: Id, path: &[Id]) -> Verdict<Id> {
        require!(!path.is_empty(), "it must have an index");
        limit!(path.len() <= MAX_INDICES, "it has more than {MAX_INDICES} indices");
        require!(ty != Id::NONE, "the composite must be a value");
        for &Id(index) in path {
            let Some(part) = self.part(ty, index) else { refuse!("the type {ty} has no part {index}") };
            ty = part;
        }
        Ok(ty)
    }

    /// One operand for each part of the result.
    pub fn check_constituents(&self) -> Verdict {
        require!(self.module.ty(self.ty).is_composite(), "the result must be a composite");
        if let Some(length) = self.known_length(self.ty) {
            require!(length == self.ids.len() as u64, "{} has {length} parts, not {}", self.ty, self.ids.len());
        }
        match self.module.ty(self.ty) {
            Type::Struct { members } => self.ids.iter().zip(members).try_for_each(|(&id, &ty)| self.value_is(id, ty)),
            _ => self.values_are(self.ids, self.module.element_type(self.ty).unwrap_or_default()),
        }
    }

    pub fn check_replication(&self) -> Verdict {
        let [part] = self.operands()?;
        match self.module.ty(self.ty) {
            Type::Struct { members } => members.iter().try_for_each(|&member| self.value_is(part, member)),
            _ => self.value_is(part, self.part_at(self.ty, &[Id(0)])?),
        }
    }

    fn check_vector_construct(&self) -> Verdict {
        let result = self.shape(self.ty);
        require!(self.ids.len() >= 2, "a vector must be built from at least two constituents");
        let mut lanes = 0;
        for &id in self.ids {
            let part = self.shape(self.type_of(id));
            require!(part.component == result.component, "{id} must be a scalar or vector of {}", result.component);
            lanes += u64::from(part.lanes);
        }
        require!(lanes == result.lanes.into(), "the result has {} components, not {lanes}", result.lanes);
        Ok(())
    }

    fn check_shuffle(&self) -> Verdict {
        let ([first, second], picks) = self.operands_and_rest()?;
        let result = self.result(ANY.vector())?;
        require!(result.lanes as usize == picks.len(), "it must pick {} components", result.lanes);
        let (first, second) = (self.value(first, ANY.vector())?, self.value(second, ANY.vector())?);
        let same_components = first.component == result.component && second.component == result.component;
        require!(same_components, "both operands must be vectors of {}", result.component);
        for &Id(pick) in picks {
            require!(
                pick == UNDEFINED_COMPONENT || pick < first.lanes.saturating_add(second.lanes),
                "there is no component {pick}"
            );
        }
        Ok(())
    }

    /// Whether two types are the same but for the identity and decorations of their arrays and structs.
    pub fn match_logically(&self, a: Id, b: Id) -> bool {
        let (mut pending, mut seen) = (vec![(a, b)], FxHashSet::default());
        while let Some((a, b)) = pending.pop() {
            match (self.module.ty(a), self.module.ty(b)) {
                _ if a == b || !seen.insert((a, b)) => {}
                (Type::Array { element: a, length }, Type::Array { element: b, length: other }) if length == other => {
                    pending.push((a, b));
                }
                (Type::Struct { members: a }, Type::Struct { members: b }) if a.len() == b.len() => {
                    pending.extend(a.iter().copied().zip(b.iter().copied()));
                }
                _ => return false,
            }
        }
        true
    }
}
