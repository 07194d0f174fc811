//! Finds the type, constant or variable that a pass needs, or adds it by a step of its own.

use ir::{Function, Id, Op, Type};
use spirv::StorageClass;

use super::Fuzzer;
use crate::Transformation;
use crate::rules::Relevance;
use crate::steps::declarations::*;
use crate::wire::Fresh;

impl Fuzzer<'_> {
    /// Applies the step that `make` builds around a fresh id, and returns that id.
    pub fn declare<T: Transformation>(&mut self, make: impl FnOnce(Fresh) -> T) -> Option<Id> {
        let id = self.fresh_id();
        self.on_demand = true;
        let is_applied = self.attempt(make(id));
        self.on_demand = false;
        is_applied.then_some(id.0)
    }

    pub fn need_bool_type(&mut self) -> Option<Id> {
        self.bool_type().or_else(|| self.declare(|fresh_id| AddTypeBoolean { fresh_id }))
    }

    pub fn need_int_type(&mut self, width: u32, is_signed: bool) -> Option<Id> {
        self.int_type(width, is_signed).or_else(|| self.declare(|fresh_id| AddTypeInt { fresh_id, width, is_signed }))
    }

    pub fn need_float_type(&mut self, width: u32) -> Option<Id> {
        self.float_type(width).or_else(|| self.declare(|fresh_id| AddTypeFloat { fresh_id, width }))
    }

    /// A vector type, or for one lane the scalar itself.
    pub fn need_vector_type(&mut self, component_type_id: Id, component_count: u32) -> Option<Id> {
        let found = if component_count == 1 {
            Some(component_type_id)
        } else {
            self.vector_type(component_type_id, component_count)
        };
        found.or_else(|| self.declare(|fresh_id| AddTypeVector { fresh_id, component_type_id, component_count }))
    }

    pub fn need_matrix_type(&mut self, column_type_id: Id, column_count: u32) -> Option<Id> {
        let found = self.find_type(Op::TypeMatrix, (column_type_id, column_count));
        found.or_else(|| self.declare(|fresh_id| AddTypeMatrix { fresh_id, column_type_id, column_count }))
    }

    /// The first struct with these members, which is the one that steps look up. It may be decorated.
    pub fn need_struct_type(&mut self, members: &[Id]) -> Option<Id> {
        let found = self.find_type(Op::TypeStruct, members);
        found.or_else(|| self.declare(|fresh_id| AddTypeStruct { fresh_id, member_type_id: members.into() }))
    }

    pub fn need_pointer_type(&mut self, class: StorageClass, base_type_id: Id) -> Option<Id> {
        let found = self.pointer_type(class, base_type_id);
        found
            .or_else(|| self.declare(|fresh_id| AddTypePointer { fresh_id, storage_class: class as u32, base_type_id }))
    }

    pub fn need_function_type(&mut self, return_type_id: Id, parameters: &[Id]) -> Option<Id> {
        let found = self.find_type(Op::TypeFunction, (return_type_id, parameters));
        found.or_else(|| {
            self.declare(|fresh_id| AddTypeFunction { fresh_id, return_type_id, argument_type_id: parameters.into() })
        })
    }

    pub fn need_bool(&mut self, is_true: bool, relevance: Relevance) -> Option<Id> {
        self.find_bool(is_true, relevance).or_else(|| {
            self.need_bool_type()?;
            self.declare(|fresh_id| AddConstantBoolean {
                fresh_id,
                is_true,
                is_irrelevant: relevance == Relevance::Irrelevant,
            })
        })
    }

    pub fn need_scalar(&mut self, type_id: Id, words: &[u32], relevance: Relevance) -> Option<Id> {
        self.find_scalar(type_id, words, relevance).or_else(|| {
            let is_irrelevant = relevance == Relevance::Irrelevant;
            // Some steps take the first integer of a value for a bound, so that one must be relevant.
            if is_irrelevant && matches!(self.ty(type_id), Type::Int { width: 32, .. }) {
                self.need_scalar(type_id, words, Relevance::Relevant)?;
            }
            self.declare(|fresh_id| AddConstantScalar { fresh_id, type_id, word: words.into(), is_irrelevant })
        })
    }

    /// A relevant 32-bit integer.
    pub fn need_int(&mut self, value: u32, is_signed: bool) -> Option<Id> {
        let ty = self.need_int_type(32, is_signed)?;
        self.need_scalar(ty, &[value], Relevance::Relevant)
    }

    pub fn need_composite(&mut self, type_id: Id, constituents: &[Id], relevance: Relevance) -> Option<Id> {
        self.find_composite(type_id, constituents, relevance).or_else(|| {
            let is_irrelevant = relevance == Relevance::Irrelevant;
            self.declare(|fresh_id| AddConstantComposite {
                fresh_id,
                type_id,
                constituent_id: constituents.into(),
                is_irrelevant,
            })
        })
    }

    /// The zero that [`crate::Context::find_zero`] finds. There is none for a type that is not handy.
    pub fn need_zero(&mut self, ty: Id, relevance: Relevance) -> Option<Id> {
        let constituents = match self.ty(ty) {
            Type::Bool => return self.need_bool(false, relevance),
            _ if !self.is_handy_type(ty) => return None,
            Type::Int { width, .. } | Type::Float { width, .. } => {
                return self.need_scalar(ty, [0, 0].get(..width.div_ceil(32) as usize)?, relevance);
            }
            Type::Struct { members } => {
                let members = members.to_vec();
                members.into_iter().map(|member| self.need_zero(member, relevance)).collect::<Option<_>>()?
            }
            _ => vec![self.need_zero(self.element_type(ty)?, relevance)?; self.part_count(ty)? as usize],
        };
        self.need_composite(ty, &constituents, relevance)
    }

    pub fn need_null(&mut self, type_id: Id) -> Option<Id> {
        let found = self.find_globals(Op::ConstantNull, type_id, ()).next();
        found.or_else(|| self.declare(|fresh_id| AddConstantNull { fresh_id, type_id }))
    }

    pub fn need_undef(&mut self, type_id: Id) -> Option<Id> {
        let found = self.find_globals(Op::Undef, type_id, ()).next();
        found.or_else(|| self.declare(|fresh_id| AddGlobalUndef { fresh_id, type_id }))
    }

    /// A value for an operand that is never looked at: an irrelevant zero, or else an undef.
    pub fn need_placeholder(&mut self, ty: Id) -> Option<Id> {
        self.need_zero(ty, Relevance::Irrelevant).or_else(|| self.need_undef(ty))
    }

    /// Readies a `Function` or `Private` variable of type `ty` that some other step is to add: gives
    /// a random one of the two classes, and a relevant zero for an initializer.
    pub fn need_variable_parts(&mut self, ty: Id) -> Option<(u32, Id)> {
        let class = if self.coin() { StorageClass::Function } else { StorageClass::Private };
        self.need_pointer_type(class, Some(ty).filter(|&ty| self.is_variable_type(ty))?)?;
        Some((class as u32, self.need_zero(ty, Relevance::Relevant)?))
    }

    /// A new variable of this pointer type whose contents do not matter. It is zeroed unless it is
    /// in `Workgroup`, and belongs to `function` if it is local.
    pub fn new_irrelevant_variable(&mut self, type_id: Id, function: Function) -> Option<Id> {
        let Type::Pointer { class, pointee } = self.ty(type_id) else { return None };
        let initializer_id =
            if class == StorageClass::Workgroup { Id::NONE } else { self.need_zero(pointee, Relevance::Relevant)? };
        let (function_id, storage_class, value_is_irrelevant) = (self.function_id(function), class as u32, true);
        if class == StorageClass::Function {
            self.declare(|fresh_id| AddLocalVariable {
                fresh_id,
                type_id,
                function_id,
                initializer_id,
                value_is_irrelevant,
            })
        } else {
            self.declare(|fresh_id| AddGlobalVariable {
                fresh_id,
                type_id,
                storage_class,
                initializer_id,
                value_is_irrelevant,
            })
        }
    }
}
