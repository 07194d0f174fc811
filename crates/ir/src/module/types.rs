//! Types, decoded.

use spirv::StorageClass;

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
    #[inline]
    pub fn part_count(&self, ty: Id) -> Option<u32> {
        match self.decode_type(ty) {
            Type::Vector { count, .. } | Type::Matrix { count, .. } => Some(count),
            Type::Struct { members } => Some(members.len() as u32),
            Type::Array { length, .. } => self.known_length(length),
            _ => None,
        }
    }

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
        match (self.op(variable), self.ty(ty), self.ids(variable)) {
            (Op::Variable, Type::Pointer { class, pointee }, _) => Some((class, pointee)),
            (Op::UntypedVariableKHR, _, &[_, contents, ..]) => Some((self.pointer_class(ty)?, contents)),
            _ => None,
        }
    }

    /// The first of the pointer types with this class and pointee.
    pub fn pointer_type(&self, class: StorageClass, pointee: Id) -> Option<Id> {
        self.find_type(Op::TypePointer, (class, pointee))
    }
}
