//! Types, constants and instructions, for a new module or for one that exists.

use std::borrow::Cow;

use spirv::StorageClass;

use super::{Function, Label, Pointer, Shape, Ty, Value};
use crate::{Id, Instruction, Op, Operands, Words};

/// Writes types, constants and code through typed handles.
///
/// An implementation says where ids come from, where instructions go, and which declarations are there already.
/// [`Builder`](super::Builder) does so for a new module. Stored steps are replayed through these methods too, so the
/// order in which each asks for ids and declarations must not change.
pub trait Emit {
    fn fresh(&mut self) -> Id;

    /// Adds any instruction to the code.
    fn put(&mut self, instruction: Instruction);

    /// Adds a type, a constant or a global variable.
    fn put_global(&mut self, instruction: Instruction);

    /// Adds a variable to the function.
    fn put_local(&mut self, instruction: Instruction);

    /// Whether the block still lacks its terminator.
    fn is_open(&self) -> bool;

    /// Finds a global like this one that may be shared, or declares it.
    fn declare_once(&mut self, op: Op, ty: Ty, operands: impl Operands) -> Value;

    /// Finds a type of this shape that may be shared, or declares it.
    fn ty(&mut self, shape: Shape) -> Ty;

    fn shape_of(&self, ty: Ty) -> Cow<'_, Shape>;

    /// Any global with a result, even if the module has one like it.
    fn declare(&mut self, op: Op, ty: Ty, operands: impl Operands) -> Value {
        let id = self.fresh();
        self.put_global(Instruction::value(op, ty.0, id, operands));
        Value { id, ty }
    }

    /// The opcode and the operands of a type. It declares an array's length.
    fn spell(&mut self, shape: &Shape) -> (Op, Words) {
        match *shape {
            Shape::Void => (Op::TypeVoid, Words::new()),
            Shape::Bool => (Op::TypeBool, Words::new()),
            Shape::Int { width, signed } => (Op::TypeInt, (width, u32::from(signed)).into_words()),
            Shape::Float { width } => (Op::TypeFloat, width.into_words()),
            Shape::Vector(part, count) => (Op::TypeVector, (part, count).into_words()),
            Shape::Matrix(part, count) => (Op::TypeMatrix, (part, count).into_words()),
            Shape::Array(part, count) => (Op::TypeArray, (part, self.uint(count)).into_words()),
            Shape::RuntimeArray(part) => (Op::TypeRuntimeArray, part.into_words()),
            Shape::Struct(ref members) => (Op::TypeStruct, members.into_words()),
            Shape::Pointer(class, pointee) => (Op::TypePointer, (class, pointee).into_words()),
            Shape::Other(op, ref operands) => (op, operands.clone()),
        }
    }

    fn vector(&mut self, component: Shape, count: u32) -> Ty {
        let component = self.ty(component);
        self.ty(Shape::Vector(component, count))
    }

    /// The types of a composite's parts, in order. A scalar has none.
    fn parts(&self, ty: Ty) -> Vec<Ty> {
        match *self.shape_of(ty) {
            Shape::Vector(part, count) | Shape::Matrix(part, count) | Shape::Array(part, count) => {
                vec![part; count as usize]
            }
            Shape::Struct(ref members) => members.clone(),
            _ => Vec::new(),
        }
    }

    /// The constant of a scalar type whose bits are the low ones of `bits`.
    fn scalar(&mut self, ty: Ty, bits: u64) -> Value {
        if matches!(*self.shape_of(ty), Shape::Bool) {
            return self.declare_once(if bits & 1 == 1 { Op::ConstantTrue } else { Op::ConstantFalse }, ty, ());
        }
        self.declare_once(Op::Constant, ty, &self.literal(ty, bits)[..])
    }

    /// The words of such a number in a constant or a switch.
    fn literal(&self, ty: Ty, bits: u64) -> Words {
        let (low, high) = (bits as u32, (bits >> 32) as u32);
        match *self.shape_of(ty) {
            Shape::Int { width: 64, .. } | Shape::Float { width: 64 } => (low, high).into_words(),
            Shape::Int { width, signed: true } => (((low << (32 - width)) as i32 >> (32 - width)) as u32).into_words(),
            Shape::Int { width, .. } | Shape::Float { width } => (low & u32::MAX >> (32 - width)).into_words(),
            ref other => panic!("{other:?} is no number"),
        }
    }

    fn uint(&mut self, value: u32) -> Value {
        let ty = self.ty(Shape::UINT);
        self.declare_once(Op::Constant, ty, value)
    }

    fn float(&mut self, value: f32) -> Value {
        let ty = self.ty(Shape::FLOAT);
        self.scalar(ty, value.to_bits().into())
    }

    /// A constant, from constants.
    fn composite(&mut self, ty: Ty, parts: &[Value]) -> Value {
        self.declare_once(Op::ConstantComposite, ty, parts)
    }

    /// Any instruction with a result.
    fn value(&mut self, op: Op, ty: Ty, operands: impl Operands) -> Value {
        let id = self.fresh();
        self.put(Instruction::value(op, ty.0, id, operands));
        Value { id, ty }
    }

    /// Any instruction without a result, terminators included.
    fn effect(&mut self, op: Op, operands: impl Operands) {
        self.put(Instruction::new(op, operands));
    }

    fn local(&mut self, pointee: Ty) -> Pointer {
        self.local_with(pointee, None)
    }

    fn local_with(&mut self, pointee: Ty, initializer: Option<Value>) -> Pointer {
        let class = StorageClass::Function;
        let (ty, id) = (self.ty(Shape::Pointer(class, pointee)), self.fresh());
        self.put_local(Instruction::value(Op::Variable, ty.0, id, (class, initializer)));
        Pointer { id, class, pointee }
    }

    fn load(&mut self, from: Pointer) -> Value {
        self.value(Op::Load, from.pointee, from)
    }

    fn store(&mut self, to: Pointer, value: Value) {
        debug_assert_eq!(to.pointee, value.ty);
        self.effect(Op::Store, (to, value));
    }

    /// A member or an element, by a constant index.
    fn part(&mut self, whole: Pointer, index: u32) -> Pointer {
        let (pointee, index) = (self.parts(whole.pointee)[index as usize], self.uint(index));
        self.chain(whole, whole.class, index, pointee)
    }

    /// An element of a vector, matrix or array.
    fn element(&mut self, whole: Pointer, index: Value) -> Pointer {
        match *self.shape_of(whole.pointee) {
            Shape::Vector(part, _) | Shape::Matrix(part, _) | Shape::Array(part, _) | Shape::RuntimeArray(part) => {
                self.chain(whole, whole.class, index, part)
            }
            ref other => panic!("{other:?} has no elements"),
        }
    }

    /// An access chain into `base`, which is in `class`, to a part of the type `pointee`.
    fn chain(&mut self, base: impl Into<Id>, class: StorageClass, indices: impl Operands, pointee: Ty) -> Pointer {
        let ty = self.ty(Shape::Pointer(class, pointee));
        Pointer { id: self.value(Op::AccessChain, ty, (base.into(), indices)).id, class, pointee }
    }

    fn call(&mut self, function: Function, arguments: &[Value]) -> Value {
        self.value(Op::FunctionCall, function.result, (function, arguments))
    }

    fn label(&mut self) -> Label {
        Label(self.fresh())
    }

    /// Goes on in another block. If the last one is open, it branches there.
    fn begin(&mut self, block: Label) {
        self.end_with(Op::Branch, block);
        self.put(Instruction::declare(Op::Label, block.0, ()));
    }

    /// Ends the block, if it is open.
    fn end_with(&mut self, op: Op, operands: impl Operands) {
        if self.is_open() {
            self.effect(op, operands);
        }
    }
}
