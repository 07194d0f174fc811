//! Types, decoded, and what each holds at any depth.

use spirv::{Decoration, StorageClass};

use super::{Inst, Module};
use crate::{Id, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type<'a> {
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    /// `encoded` marks formats that are not IEEE's, such as bfloat16.
    Float {
        width: u32,
        encoded: bool,
    },
    /// Of two components or more, so that one lane always means a scalar.
    Vector {
        component: Id,
        count: u32,
    },
    Matrix {
        column: Id,
        count: u32,
    },
    Array {
        element: Id,
        length: Id,
    },
    RuntimeArray {
        element: Id,
    },
    Struct {
        members: &'a [Id],
    },
    Pointer {
        class: StorageClass,
        pointee: Id,
    },
    Function {
        returns: Id,
        parameters: &'a [Id],
    },
    /// Images, samplers, untyped pointers, cooperative matrices, vectors of one component and the like.
    Other(Op),
    NotAType,
}

impl Type<'_> {
    /// The bits in an integer or float.
    #[inline]
    pub fn width(self) -> Option<u32> {
        match self {
            Type::Int { width, .. } | Type::Float { width, .. } => Some(width),
            _ => None,
        }
    }

    #[inline]
    pub fn is_scalar(self) -> bool {
        matches!(self, Type::Bool | Type::Int { .. } | Type::Float { .. })
    }

    /// A vector, matrix, sized array or struct.
    #[inline]
    pub fn is_composite(self) -> bool {
        matches!(self, Type::Vector { .. } | Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. })
    }
}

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
    pub fn ty(&self, id: Id) -> Type<'_> {
        self.decode_type(id)
    }

    /// For the most frequent queries, in which all but the cases that they ask about fold away.
    #[inline(always)]
    pub fn decode_type(&self, id: Id) -> Type<'_> {
        let Some(inst) = self.def(id) else { return Type::NotAType };
        match (self.op(inst), self.ids(inst)) {
            (Op::TypeVoid, _) => Type::Void,
            (Op::TypeBool, _) => Type::Bool,
            (Op::TypeInt, &[Id(width), Id(signed)]) => Type::Int { width, signed: signed != 0 },
            (Op::TypeFloat, &[Id(width), ref encoding @ ..]) => Type::Float { width, encoded: !encoding.is_empty() },
            (Op::TypeVector, &[component, Id(count @ 2..)]) => Type::Vector { component, count },
            (Op::TypeMatrix, &[column, Id(count)]) => Type::Matrix { column, count },
            (Op::TypeArray, &[element, length]) => Type::Array { element, length },
            (Op::TypeRuntimeArray, &[element]) => Type::RuntimeArray { element },
            (Op::TypeStruct, members) => Type::Struct { members },
            (Op::TypePointer, &[Id(class), pointee]) => StorageClass::from_u32(class)
                .map_or(Type::Other(Op::TypePointer), |class| Type::Pointer { class, pointee }),
            (Op::TypeFunction, &[returns, ref parameters @ ..]) => Type::Function { returns, parameters },
            (op, _) if op.is_type() => Type::Other(op),
            _ => Type::NotAType,
        }
    }

    /// The decoded result type of `value`.
    #[inline]
    pub fn ty_of(&self, value: Id) -> Type<'_> {
        self.type_of(value).map_or(Type::NotAType, |ty| self.ty(ty))
    }

    /// The component type and length of a vector; any other type is its own one lane.
    #[inline]
    pub fn lanes(&self, ty: Id) -> (Id, u32) {
        match self.decode_type(ty) {
            Type::Vector { component, count } => (component, count),
            _ => (ty, 1),
        }
    }

    /// The decoded component type of a vector, or else the type itself.
    #[inline]
    pub fn lane_ty(&self, ty: Id) -> Type<'_> {
        self.ty(self.lanes(ty).0)
    }

    /// The number of members, elements, columns or components. An array has a known length only
    /// if that is a one-word `OpConstant`.
    #[inline(always)]
    pub fn part_count(&self, ty: Id) -> Option<u32> {
        if (Op::TypeVector..=Op::TypeStruct).contains(&self.op_of(ty)) { self.composite_part_count(ty) } else { None }
    }

    fn composite_part_count(&self, ty: Id) -> Option<u32> {
        match self.decode_type(ty) {
            Type::Vector { count, .. } | Type::Matrix { count, .. } => Some(count),
            Type::Struct { members } => Some(members.len() as u32),
            Type::Array { length, .. } => self.known_length(length),
            _ => None,
        }
    }

    #[inline(always)]
    fn known_length(&self, length: Id) -> Option<u32> {
        match self.operands(self.def_if(length, Op::Constant)?) {
            &[count] => Some(count),
            _ => None,
        }
    }

    /// The type of a part that is known to be in range.
    pub fn part_type(&self, ty: Id, index: u32) -> Option<Id> {
        match self.decode_type(ty) {
            Type::Struct { members } => members.get(index as usize).copied(),
            Type::Vector { component: part, count } | Type::Matrix { column: part, count } => {
                (index < count).then_some(part)
            }
            Type::Array { element, length } => (index < self.known_length(length)?).then_some(element),
            _ => None,
        }
    }

    /// What any index selects in a vector, matrix, array or runtime array.
    pub fn element_type(&self, ty: Id) -> Option<Id> {
        match self.decode_type(ty) {
            Type::Vector { component: element, .. }
            | Type::Matrix { column: element, .. }
            | Type::Array { element, .. }
            | Type::RuntimeArray { element } => Some(element),
            _ => None,
        }
    }

    /// The type at the end of a path of literal indices.
    pub fn walk_type(&self, ty: Id, path: &[u32]) -> Option<Id> {
        path.iter().try_fold(ty, |ty, &index| self.part_type(ty, index))
    }

    /// The type that one index of an access chain selects.
    pub fn indexed_type(&self, ty: Id, index: Id) -> Option<Id> {
        self.element_type(ty).or_else(|| self.part_type(ty, u32::try_from(self.constant_bits(index)?).ok()?))
    }

    pub fn bool_type(&self) -> Option<Id> {
        self.find_type(Op::TypeBool, ())
    }

    pub fn int_type(&self, width: u32, signed: bool) -> Option<Id> {
        self.find_type(Op::TypeInt, [width, signed.into()])
    }

    pub fn float_type(&self, width: u32) -> Option<Id> {
        self.find_type(Op::TypeFloat, width)
    }

    pub fn vector_type(&self, component: Id, count: u32) -> Option<Id> {
        self.find_type(Op::TypeVector, (component, count))
    }

    /// The storage class of a pointer type, typed or not.
    pub fn pointer_class(&self, ty: Id) -> Option<StorageClass> {
        let def = self.def(ty).filter(|&def| matches!(self.op(def), Op::TypePointer | Op::TypeUntypedPointerKHR))?;
        StorageClass::from_u32(*self.operands(def).first()?)
    }

    /// The storage class of a variable, typed or not, and the type that it is declared to hold.
    pub fn variable_contents(&self, variable: Inst) -> Option<(StorageClass, Id)> {
        let ty = self.result_type(variable)?;
        match (self.op(variable), self.ty(ty)) {
            (Op::Variable, Type::Pointer { class, pointee }) => Some((class, pointee)),
            (Op::UntypedVariableKHR, _) => self.pointer_class(ty).zip(self.ids(variable).get(1).copied()),
            _ => None,
        }
    }

    /// The first of the pointer types with this class and pointee.
    pub fn pointer_type(&self, class: StorageClass, pointee: Id) -> Option<Id> {
        self.find_type(Op::TypePointer, (class, pointee))
    }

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
