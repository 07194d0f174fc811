//! Writes a new module, through handles that say what each id is.
//!
//! The builder keeps the sections in order, declares each type and constant once, adds the capabilities that widths
//! need, and lists an entry point's variables. Whether the result is valid is still the verifier's to say.

mod body;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, StorageClass};

use crate::{Header, Id, Instruction, Op, Operands, Version, Words, string_words};
pub use body::{Body, Label};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(Id);

/// A constant, or the result of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    id: Id,
    pub ty: Ty,
}

/// A variable, or a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    id: Id,
    pub class: StorageClass,
    pub pointee: Ty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    id: Id,
    pub result: Ty,
}

/// What a type is made of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Void,
    Bool,
    Int { width: u32, signed: bool },
    Float { width: u32 },
    Vector(Ty, u32),
    Matrix(Ty, u32),
    Array(Ty, u32),
    Struct(Vec<Ty>),
    AccelerationStructure,
}

macro_rules! handles {
    ($($handle:ident . $id:tt),*) => {$(
        impl From<$handle> for Id {
            fn from(handle: $handle) -> Id {
                handle.$id
            }
        }

        impl Operands for $handle {
            fn append_to(self, words: &mut Words) {
                self.$id.append_to(words);
            }
        }
    )*};
}
handles!(Ty.0, Value.id, Pointer.id, Function.id, Label.0);

/// A module with logical addressing and the GLSL450 memory model.
pub struct Builder {
    version: Version,
    bound: u32,
    capabilities: BTreeSet<Capability>,
    extensions: BTreeSet<&'static str>,
    entry_points: Vec<(ExecutionModel, Function, String)>,
    modes: Vec<Instruction>,
    decorations: Vec<Instruction>,
    declarations: Vec<Instruction>,
    code: Vec<Instruction>,
    variables: Vec<Pointer>,
    shapes: FxHashMap<Ty, Shape>,
    /// Types other than structs, and constants, by their opcode, type and operands.
    shared: FxHashMap<(Op, Id, Words), Id>,
}

impl Builder {
    pub fn new(version: Version) -> Builder {
        Builder {
            version,
            bound: 1,
            capabilities: [Capability::Shader].into(),
            extensions: BTreeSet::new(),
            entry_points: Vec::new(),
            modes: Vec::new(),
            decorations: Vec::new(),
            declarations: Vec::new(),
            code: Vec::new(),
            variables: Vec::new(),
            shapes: FxHashMap::default(),
            shared: FxHashMap::default(),
        }
    }

    /// Raises the version, if it is lower.
    pub fn require_version(&mut self, version: Version) {
        self.version = self.version.max(version);
    }

    pub fn capability(&mut self, capability: Capability) {
        self.capabilities.insert(capability);
    }

    pub fn extension(&mut self, name: &'static str) {
        self.extensions.insert(name);
    }

    fn fresh(&mut self) -> Id {
        self.bound += 1;
        Id(self.bound - 1)
    }

    fn declare(&mut self, op: Op, ty: Id, operands: impl Operands) -> Id {
        let id = self.fresh();
        self.declarations.push(Instruction::value(op, ty, id, operands));
        id
    }

    fn declare_once(&mut self, op: Op, ty: Id, operands: impl Operands) -> Id {
        let key = (op, ty, operands.into_words());
        self.shared.get(&key).copied().unwrap_or_else(|| {
            let id = self.declare(op, ty, &key.2[..]);
            self.shared.insert(key, id);
            id
        })
    }

    /// A struct is new each time, since its decorations tell it from others.
    pub fn ty(&mut self, shape: Shape) -> Ty {
        self.capabilities.extend(match shape {
            Shape::Int { width: 8, .. } => Some(Capability::Int8),
            Shape::Int { width: 16, .. } => Some(Capability::Int16),
            Shape::Int { width: 64, .. } => Some(Capability::Int64),
            Shape::Float { width: 16 } => Some(Capability::Float16),
            Shape::Float { width: 64 } => Some(Capability::Float64),
            _ => None,
        });
        let ty = Ty(match shape {
            Shape::Void => self.declare_once(Op::TypeVoid, Id::NONE, ()),
            Shape::Bool => self.declare_once(Op::TypeBool, Id::NONE, ()),
            Shape::Int { width, signed } => self.declare_once(Op::TypeInt, Id::NONE, (width, u32::from(signed))),
            Shape::Float { width } => self.declare_once(Op::TypeFloat, Id::NONE, width),
            Shape::Vector(part, count) => self.declare_once(Op::TypeVector, Id::NONE, (part, count)),
            Shape::Matrix(part, count) => self.declare_once(Op::TypeMatrix, Id::NONE, (part, count)),
            Shape::Array(part, count) => {
                let length = self.uint(count);
                self.declare_once(Op::TypeArray, Id::NONE, (part, length))
            }
            Shape::Struct(ref members) => self.declare(Op::TypeStruct, Id::NONE, members),
            Shape::AccelerationStructure => self.declare_once(Op::TypeAccelerationStructureKHR, Id::NONE, ()),
        });
        self.shapes.insert(ty, shape);
        ty
    }

    pub fn vector(&mut self, component: Shape, count: u32) -> Ty {
        let component = self.ty(component);
        self.ty(Shape::Vector(component, count))
    }

    pub fn shape(&self, ty: Ty) -> &Shape {
        &self.shapes[&ty]
    }

    /// The types of a composite's parts, in order. A scalar has none.
    pub fn parts(&self, ty: Ty) -> Vec<Ty> {
        match self.shape(ty) {
            Shape::Vector(part, count) | Shape::Matrix(part, count) | Shape::Array(part, count) => {
                vec![*part; *count as usize]
            }
            Shape::Struct(members) => members.clone(),
            _ => Vec::new(),
        }
    }

    /// The constant of a scalar type whose bits are the low ones of `bits`.
    pub fn scalar(&mut self, ty: Ty, bits: u64) -> Value {
        let (low, high) = (bits as u32, (bits >> 32) as u32);
        let (op, words) = match *self.shape(ty) {
            Shape::Bool => (if bits & 1 == 1 { Op::ConstantTrue } else { Op::ConstantFalse }, Words::new()),
            Shape::Int { width: 64, .. } | Shape::Float { width: 64 } => (Op::Constant, (low, high).into_words()),
            Shape::Int { width, signed: true } => {
                (Op::Constant, (((low << (32 - width)) as i32 >> (32 - width)) as u32).into_words())
            }
            Shape::Int { width, .. } | Shape::Float { width } => {
                (Op::Constant, (low & u32::MAX >> (32 - width)).into_words())
            }
            ref other => panic!("{other:?} is no scalar"),
        };
        Value { id: self.declare_once(op, ty.0, &words[..]), ty }
    }

    pub fn uint(&mut self, value: u32) -> Value {
        let ty = self.ty(Shape::UINT);
        self.scalar(ty, value.into())
    }

    pub fn float(&mut self, value: f32) -> Value {
        let ty = self.ty(Shape::FLOAT);
        self.scalar(ty, value.to_bits().into())
    }

    /// A constant, from constants.
    pub fn composite(&mut self, ty: Ty, parts: &[Value]) -> Value {
        Value { id: self.declare_once(Op::ConstantComposite, ty.0, parts), ty }
    }

    fn pointer_type(&mut self, class: StorageClass, pointee: Ty) -> Id {
        self.declare_once(Op::TypePointer, Id::NONE, (class, pointee))
    }

    /// A variable outside functions. Every entry point lists it, where the version has it listed.
    pub fn variable(&mut self, class: StorageClass, pointee: Ty) -> Pointer {
        let ty = self.pointer_type(class, pointee);
        let variable = Pointer { id: self.declare(Op::Variable, ty, class), class, pointee };
        self.variables.push(variable);
        variable
    }

    pub fn decorate(&mut self, target: impl Into<Id>, decoration: Decoration, literals: impl Operands) {
        self.decorations.push(Instruction::new(Op::Decorate, (target.into(), decoration, literals)));
    }

    pub fn decorate_member(&mut self, ty: Ty, member: u32, decoration: Decoration, literals: impl Operands) {
        self.decorations.push(Instruction::new(Op::MemberDecorate, (ty, member, decoration, literals)));
    }

    pub fn entry_point(&mut self, model: ExecutionModel, function: Function, name: &str) {
        self.entry_points.push((model, function, name.into()));
    }

    pub fn mode(&mut self, entry: Function, mode: ExecutionMode, literals: impl Operands) {
        self.modes.push(Instruction::new(Op::ExecutionMode, (entry, mode as u32, literals)));
    }

    pub fn finish(self) -> Vec<u32> {
        let is_listed = |variable: &&Pointer| {
            self.version >= Version::V1_4 || matches!(variable.class, StorageClass::Input | StorageClass::Output)
        };
        let listed: Vec<Pointer> = self.variables.iter().filter(is_listed).copied().collect();
        let capabilities = self.capabilities.iter().map(|&capability| Instruction::new(Op::Capability, capability));
        let extensions = self.extensions.iter().map(|name| Instruction::new(Op::Extension, &string_words(name)));
        let model = Instruction::new(Op::MemoryModel, (AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32));
        let entry_points = self.entry_points.iter().map(|(model, function, name)| {
            Instruction::new(Op::EntryPoint, (*model as u32, *function, &string_words(name), &listed))
        });
        let head = capabilities.chain(extensions).chain([model]).chain(entry_points);
        let rest = [self.modes, self.decorations, self.declarations, self.code].into_iter().flatten();

        let mut words =
            Header { version: self.version, generator: 0, bound: self.bound, schema: 0 }.to_words().to_vec();
        for Instruction { op, ty, result, operands } in head.chain(rest) {
            crate::binary::append(&mut words, op, &(ty.given(), result.given(), &operands[..]).into_words());
        }
        words
    }
}

impl Shape {
    pub const UINT: Shape = Shape::Int { width: 32, signed: false };
    pub const INT: Shape = Shape::Int { width: 32, signed: true };
    pub const FLOAT: Shape = Shape::Float { width: 32 };
}
