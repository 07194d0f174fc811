//! What each type holds at any depth.

use spirv::{Decoration, StorageClass};

use super::{Inst, Module, Type};
use crate::{Id, Op};

bitflags::bitflags! {
    /// What a type is or holds at any depth, without looking through pointers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Contains: u32 {
        /// Void, a function type, or an id that is no type.
        const NON_DATA = 1 << 0;
        /// Any [`Type::Other`] but a pointer.
        const OPAQUE = 1 << 1;
        const POINTER = 1 << 2;
        const RUNTIME_ARRAY = 1 << 3;
        /// An array whose length is not an `OpConstant`.
        const SPEC_LENGTH = 1 << 4;
        /// A struct decorated `Block` or `BufferBlock`.
        const BLOCK = 1 << 5;
        const BUILT_IN = 1 << 6;
        /// `Offset`, `ArrayStride` or `MatrixStride`.
        const LAYOUT = 1 << 7;
        const VOLATILE = 1 << 8;
        const RELAXED_PRECISION = 1 << 9;
        const EMPTY_STRUCT = 1 << 10;
        const MATRIX = 1 << 11;
        const BOOL = 1 << 12;
        const FLOAT = 1 << 13;
        const ENCODED_FLOAT = 1 << 14;
        const INT8 = 1 << 15;
        const INT16 = 1 << 16;
        const FLOAT16 = 1 << 17;
        const COOPERATIVE_MATRIX = 1 << 18;
        /// A pointer that is no buffer address.
        const LOGICAL_POINTER = 1 << 19;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TypeSummary {
    pub contains: Contains,
    /// The number of leaves, saturating. An array of unknown length counts as one element.
    pub scalars: u64,
    /// How many composites enclose the deepest leaf.
    pub depth: u32,
}

impl TypeSummary {
    fn leaf(contains: Contains) -> Self {
        Self { contains, scalars: 1, depth: 0 }
    }

    fn repeated(self, count: u64, contains: Contains) -> Self {
        Self { contains: self.contains | contains, scalars: self.scalars.saturating_mul(count), depth: self.depth + 1 }
    }
}

impl Module {
    /// Kept for every type, so that no query has to walk a deep or widely shared one.
    #[inline]
    pub fn type_summary(&self, ty: Id) -> TypeSummary {
        match self.def(ty) {
            Some(inst) => self.type_summaries[self.insts[inst.index()].summary as usize],
            // Only a forward-declared pointer may be used before its definition.
            None => TypeSummary::leaf(Contains::POINTER),
        }
    }

    #[inline]
    pub fn type_contains(&self, ty: Id, any_of: Contains) -> bool {
        self.type_summary(ty).contains.intersects(any_of)
    }

    /// Entry 0 serves every instruction that is not a type.
    pub(super) fn reset_type_summaries(&mut self) {
        self.type_summaries = vec![TypeSummary::leaf(Contains::NON_DATA)];
        let globals: Vec<Inst> = self.globals().collect();
        globals.iter().for_each(|inst| self.insts[inst.index()].summary = 0);
        globals.iter().for_each(|&inst| self.summarise_type(inst));
    }

    pub(super) fn summarise_type(&mut self, inst: Inst) {
        let Some(ty) = self.result(inst).filter(|_| self.op(inst).is_type()) else { return };
        let mut summary = self.undecorated_summary(ty);
        for decorated in self.decorations(ty) {
            summary.contains |= match decorated.kind() {
                Some(Decoration::Block | Decoration::BufferBlock) => Contains::BLOCK,
                Some(Decoration::BuiltIn) => Contains::BUILT_IN,
                Some(Decoration::Offset | Decoration::ArrayStride | Decoration::MatrixStride) => Contains::LAYOUT,
                Some(Decoration::Volatile) => Contains::VOLATILE,
                Some(Decoration::RelaxedPrecision) => Contains::RELAXED_PRECISION,
                // It may be anything, so it counts as what steps are most wary of.
                None if !decorated.is_known() => Contains::LAYOUT | Contains::VOLATILE,
                _ => Contains::empty(),
            };
        }
        self.insts[inst.index()].summary = self.type_summaries.len() as u32;
        self.type_summaries.push(summary);
    }

    fn pointer_summary(&self, ty: Id) -> TypeSummary {
        let is_address = self.pointer_class(ty) == Some(StorageClass::PhysicalStorageBuffer);
        TypeSummary::leaf(if is_address { Contains::POINTER } else { Contains::POINTER | Contains::LOGICAL_POINTER })
    }

    fn undecorated_summary(&self, ty: Id) -> TypeSummary {
        let nothing = Contains::empty();
        let part = |part: Id| match self.op_of(part) {
            Op::TypePointer => self.pointer_summary(part),
            _ => self.type_summary(part),
        };
        match self.ty(ty) {
            Type::Void | Type::Function { .. } | Type::NotAType => TypeSummary::leaf(Contains::NON_DATA),
            Type::Bool => TypeSummary::leaf(Contains::BOOL),
            Type::Int { width: 8, .. } => TypeSummary::leaf(Contains::INT8),
            Type::Int { width: 16, .. } => TypeSummary::leaf(Contains::INT16),
            Type::Int { .. } => TypeSummary::leaf(nothing),
            Type::Float { encoded: true, .. } => TypeSummary::leaf(Contains::FLOAT | Contains::ENCODED_FLOAT),
            Type::Float { width: 16, .. } => TypeSummary::leaf(Contains::FLOAT | Contains::FLOAT16),
            Type::Float { .. } => TypeSummary::leaf(Contains::FLOAT),
            Type::Vector { component, count } => part(component).repeated(count.into(), nothing),
            Type::Matrix { column, count } => part(column).repeated(count.into(), Contains::MATRIX),
            Type::Array { element, length } => match self.constant_bits(length) {
                Some(count) => part(element).repeated(count, nothing),
                None => part(element).repeated(1, Contains::SPEC_LENGTH),
            },
            Type::RuntimeArray { element } => part(element).repeated(1, Contains::RUNTIME_ARRAY),
            Type::Struct { members: [] } => TypeSummary { contains: Contains::EMPTY_STRUCT, scalars: 1, depth: 1 },
            Type::Struct { members } => {
                members.iter().map(|&member| part(member)).fold(TypeSummary::default(), |all, member| TypeSummary {
                    contains: all.contains | member.contains,
                    scalars: all.scalars.saturating_add(member.scalars),
                    depth: all.depth.max(member.depth + 1),
                })
            }
            Type::Pointer { .. } | Type::Other(Op::TypePointer | Op::TypeUntypedPointerKHR) => self.pointer_summary(ty),
            Type::Other(Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV) => {
                let component = self.def(ty).and_then(|def| self.ids(def).first().copied()).unwrap_or_default();
                TypeSummary::leaf(Contains::OPAQUE | Contains::COOPERATIVE_MATRIX | part(component).contains)
            }
            Type::Other(_) => TypeSummary::leaf(Contains::OPAQUE),
        }
    }
}
