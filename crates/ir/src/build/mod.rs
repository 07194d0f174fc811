//! Writes SPIR-V through handles that say what each id is.
//!
//! [`Emit`] writes types, constants and code, wherever they go. [`Builder`] makes a new module of them: it keeps the
//! sections in order, declares each type and constant once, adds the capabilities that widths need, and lists an entry
//! point's variables. Whether the result is valid is still the verifier's to say.

mod code;
mod emit;

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, StorageClass};

use crate::{Header, Id, Instruction, Op, Operands, Section, Version, Words, string_words};
use code::Body;
pub use code::{Label, Phi};
pub use emit::Emit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(pub Id);

/// A constant, or the result of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub id: Id,
    pub ty: Ty,
}

/// A variable, or a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub id: Id,
    pub class: StorageClass,
    pub pointee: Ty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    pub id: Id,
    pub result: Ty,
}

/// What a type is made of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    Float {
        width: u32,
    },
    Vector(Ty, u32),
    Matrix(Ty, u32),
    Array(Ty, u32),
    RuntimeArray(Ty),
    Struct(Vec<Ty>),
    Pointer(StorageClass, Ty),
    /// An image or a sampler, say, by its opcode and operands.
    Other(Op, Words),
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

/// A module, and the functions of it that are being written.
pub struct Builder {
    pub addressing: AddressingModel,
    pub memory_model: MemoryModel,
    version: Version,
    bound: u32,
    capabilities: BTreeSet<Capability>,
    extensions: BTreeSet<&'static str>,
    imports: Vec<(&'static str, Id)>,
    entry_points: Vec<(ExecutionModel, Id, String)>,
    /// By their places in [`Section::ALL`].
    sections: [Vec<Instruction>; Section::ALL.len()],
    code: Vec<Instruction>,
    /// The last is the one that instructions go to.
    open: Vec<Body>,
    /// How many instructions functions have been given.
    emitted: usize,
    variables: Vec<(Id, StorageClass)>,
    shapes: FxHashMap<Ty, Shape>,
    /// Types other than structs, and constants, by their opcode, type and operands.
    shared: FxHashMap<(Op, Id, Words), Id>,
}

impl Builder {
    /// With logical addressing and the GLSL450 memory model.
    pub fn new(version: Version) -> Builder {
        Builder {
            addressing: AddressingModel::Logical,
            memory_model: MemoryModel::GLSL450,
            version,
            bound: 1,
            capabilities: [Capability::Shader].into(),
            extensions: BTreeSet::new(),
            imports: Vec::new(),
            entry_points: Vec::new(),
            sections: Default::default(),
            code: Vec::new(),
            open: Vec::new(),
            emitted: 0,
            variables: Vec::new(),
            shapes: FxHashMap::default(),
            shared: FxHashMap::default(),
        }
    }

    pub fn version(&self) -> Version {
        self.version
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

    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// A set of extended instructions.
    pub fn import(&mut self, name: &'static str) -> Id {
        self.imports.iter().find(|(known, _)| *known == name).map(|&(_, id)| id).unwrap_or_else(|| {
            let id = self.fresh();
            self.imports.push((name, id));
            self.append(Section::Imports, Instruction::declare(Op::ExtInstImport, id, &string_words(name)));
            id
        })
    }

    /// Any instruction that stands before the functions.
    pub fn append(&mut self, section: Section, instruction: Instruction) {
        self.sections[section as usize].push(instruction);
    }

    /// An aggregate or a pointer type that no other use shares, so that it may get a stride.
    pub fn new_ty(&mut self, shape: Shape) -> Ty {
        let ((op, operands), id) = (self.prepare(&shape), self.fresh());
        self.define_ty(id, shape, op, &operands[..])
    }

    /// A type that was named ahead, or is not spelt as its shape is: an array with a specialised length, say.
    pub fn define_ty(&mut self, id: Id, shape: Shape, op: Op, operands: impl Operands) -> Ty {
        self.append(Section::Globals, Instruction::declare(op, id, operands));
        self.shapes.insert(Ty(id), shape);
        Ty(id)
    }

    /// [`Emit::spell`], which also adds the capability that a width needs.
    fn prepare(&mut self, shape: &Shape) -> (Op, Words) {
        self.capabilities.extend(match shape {
            Shape::Int { width: 8, .. } => Some(Capability::Int8),
            Shape::Int { width: 16, .. } => Some(Capability::Int16),
            Shape::Int { width: 64, .. } => Some(Capability::Int64),
            Shape::Float { width: 16 } => Some(Capability::Float16),
            Shape::Float { width: 64 } => Some(Capability::Float64),
            _ => None,
        });
        self.spell(shape)
    }

    pub fn shape(&self, ty: Ty) -> &Shape {
        &self.shapes[&ty]
    }

    /// A variable outside functions. Every entry point lists it, where the version has it listed.
    pub fn variable(&mut self, class: StorageClass, pointee: Ty) -> Pointer {
        let id = self.fresh();
        self.define_variable(Pointer { id, class, pointee }, None)
    }

    /// The same for one that was named ahead, or has an initializer.
    pub fn define_variable(&mut self, variable: Pointer, initializer: Option<Value>) -> Pointer {
        let Pointer { id, class, pointee } = variable;
        let ty = self.ty(Shape::Pointer(class, pointee));
        self.append(Section::Globals, Instruction::value(Op::Variable, ty.0, id, (class, initializer)));
        self.list(id, class);
        variable
    }

    /// For a variable of another opcode than `OpVariable`.
    pub fn list(&mut self, variable: Id, class: StorageClass) {
        self.variables.push((variable, class));
    }

    pub fn decorate(&mut self, target: impl Into<Id>, decoration: Decoration, literals: impl Operands) {
        self.append(Section::Annotations, Instruction::new(Op::Decorate, (target.into(), decoration, literals)));
    }

    pub fn decorate_member(&mut self, ty: Ty, member: u32, decoration: Decoration, literals: impl Operands) {
        self.append(Section::Annotations, Instruction::new(Op::MemberDecorate, (ty, member, decoration, literals)));
    }

    pub fn entry_point(&mut self, model: ExecutionModel, function: impl Into<Id>, name: &str) {
        self.entry_points.push((model, function.into(), name.into()));
    }

    pub fn mode(&mut self, entry: impl Into<Id>, mode: ExecutionMode, literals: impl Operands) {
        self.append(Section::ExecutionModes, Instruction::new(Op::ExecutionMode, (entry.into(), mode, literals)));
    }

    pub fn finish(mut self) -> Vec<u32> {
        let is_listed =
            |class| self.version >= Version::V1_4 || matches!(class, StorageClass::Input | StorageClass::Output);
        let listed: Vec<Id> = self.variables.iter().filter(|(_, class)| is_listed(*class)).map(|&(id, _)| id).collect();
        for capability in std::mem::take(&mut self.capabilities) {
            self.append(Section::Capabilities, Instruction::new(Op::Capability, capability));
        }
        for name in std::mem::take(&mut self.extensions) {
            self.append(Section::Extensions, Instruction::new(Op::Extension, &string_words(name)));
        }
        let models = (self.addressing as u32, self.memory_model as u32);
        self.append(Section::MemoryModel, Instruction::new(Op::MemoryModel, models));
        for (model, function, name) in std::mem::take(&mut self.entry_points) {
            let operands = (model as u32, function, &string_words(&name), &listed);
            self.append(Section::EntryPoints, Instruction::new(Op::EntryPoint, operands));
        }

        let mut words =
            Header { version: self.version, generator: 0, bound: self.bound, schema: 0 }.to_words().to_vec();
        self.sections.iter().flatten().chain(&self.code).for_each(|instruction| instruction.encode(&mut words));
        words
    }
}

impl Emit for Builder {
    fn fresh(&mut self) -> Id {
        self.bound += 1;
        Id(self.bound - 1)
    }

    fn put(&mut self, instruction: Instruction) {
        self.emitted += 1;
        self.body().put(instruction);
    }

    fn put_global(&mut self, instruction: Instruction) {
        self.append(Section::Globals, instruction);
    }

    fn put_local(&mut self, instruction: Instruction) {
        self.body().head.push(instruction);
    }

    fn is_open(&self) -> bool {
        self.open.last().is_some_and(|body| !body.code.last().is_some_and(|last| last.op.is_terminator()))
    }

    fn declare_once(&mut self, op: Op, ty: Ty, operands: impl Operands) -> Value {
        let key = (op, ty.0, operands.into_words());
        let id = self.shared.get(&key).copied().unwrap_or_else(|| {
            let id = self.declare(op, ty, &key.2[..]).id;
            self.shared.insert(key, id);
            id
        });
        Value { id, ty }
    }

    /// A struct is new each time, since its decorations tell it from others.
    fn ty(&mut self, shape: Shape) -> Ty {
        let (op, operands) = self.prepare(&shape);
        if op == Op::TypeStruct {
            return self.new_ty(shape);
        }
        let ty = Ty(self.declare_once(op, Ty::NONE, &operands[..]).id);
        self.shapes.entry(ty).or_insert(shape);
        ty
    }

    fn shape_of(&self, ty: Ty) -> Cow<'_, Shape> {
        Cow::Borrowed(self.shape(ty))
    }
}

impl Ty {
    /// For an instruction that has a result and no type.
    pub const NONE: Ty = Ty(Id::NONE);
}

impl Shape {
    pub const UINT: Shape = Shape::Int { width: 32, signed: false };
    pub const INT: Shape = Shape::Int { width: 32, signed: true };
    pub const FLOAT: Shape = Shape::Float { width: 32 };
}
