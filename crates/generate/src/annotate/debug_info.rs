//! `NonSemantic.Shader.DebugInfo.100`, as glslang and DXC write it. An optimiser must keep it valid.

use ir::Instruction;
use ir::grammar::ExtSet;
use rustc_hash::FxHashMap;
use spirv::SourceLanguage;

use super::{SOURCE, SOURCE_LINES, Sections, has_room};
use crate::prelude::*;

const PUBLIC: u32 = 3;
const LOCAL: u32 = 4;
const DEFINITION: u32 = 8;
const STRUCTURE: u32 = 1;

struct Writer<'a> {
    sections: &'a mut Sections,
    set: Id,
    void: Id,
    source: Id,
    unit: Id,
    /// One for everything but functions and variables.
    name: Id,
    /// The module's own types, and their descriptions.
    definitions: FxHashMap<Id, Instruction>,
    types: FxHashMap<Id, Id>,
    numbers: FxHashMap<u32, Id>,
}

impl Writer<'_> {
    /// Every operand of the set is an id.
    fn number(&mut self, number: u32) -> Id {
        self.numbers.get(&number).copied().unwrap_or_else(|| {
            let uint = self.sections.global(Op::TypeInt, Id::NONE, &[32, 0]);
            let id = self.sections.global(Op::Constant, uint, &[number]);
            *self.numbers.entry(number).or_insert(id)
        })
    }

    fn numbers<const N: usize>(&mut self, numbers: [u32; N]) -> [Id; N] {
        numbers.map(|number| self.number(number))
    }

    fn instruction(&mut self, name: &str, operands: impl Operands) -> Instruction {
        let number = ExtSet::ShaderDebugInfo.instruction_named(name).expect("the set has it").value();
        Instruction::value(Op::ExtInst, self.void, self.sections.fresh(), (self.set, number, operands))
    }

    fn global(&mut self, name: &str, operands: impl Operands) -> Id {
        let instruction = self.instruction(name, operands);
        let id = instruction.result;
        self.sections.globals.push(instruction);
        id
    }

    fn code(&mut self, name: &str, operands: impl Operands) {
        let instruction = self.instruction(name, operands);
        self.sections.code.push(instruction);
    }

    /// A source, a line and a column.
    fn place(&mut self) -> [Id; 3] {
        [self.source, self.number(1 + self.sections.bound % SOURCE_LINES), self.number(0)]
    }

    fn ty(&mut self, ty: Id) -> Id {
        self.types.get(&ty).copied().unwrap_or_else(|| {
            let described = self.describe(ty);
            *self.types.entry(ty).or_insert(described)
        })
    }

    fn describe(&mut self, ty: Id) -> Id {
        let Some(Instruction { op, operands, .. }) = self.definitions.get(&ty).cloned() else { return self.opaque() };
        match (op, &operands[..]) {
            (Op::TypeVoid, _) => ty,
            (Op::TypeBool, _) => self.basic("bool", 32, 2),
            (Op::TypeFloat, &[width]) => self.basic("float", width, 3),
            (Op::TypeInt, &[width, 1]) => self.basic("int", width, 4),
            (Op::TypeInt, &[width, _]) => self.basic("uint", width, 6),
            (Op::TypeVector, &[part, count @ ..=4]) if self.is_number(Id(part)) => {
                let operands = (self.ty(Id(part)), self.number(count));
                self.global("DebugTypeVector", operands)
            }
            (Op::TypeMatrix, &[column, count]) => {
                let boolean = self.sections.global(Op::TypeBool, Id::NONE, &[]);
                let by_columns = self.sections.global(Op::ConstantTrue, boolean, &[]);
                let operands = (self.ty(Id(column)), self.number(count), by_columns);
                self.global("DebugTypeMatrix", operands)
            }
            (Op::TypeArray | Op::TypeRuntimeArray, &[part, ref length @ ..]) => {
                let constant = length.first().and_then(|&id| self.definitions.get(&Id(id)));
                let length = constant.and_then(|it| it.operands.first().copied()).unwrap_or(0);
                let operands = (self.ty(Id(part)), self.number(length));
                self.global("DebugTypeArray", operands)
            }
            (Op::TypeStruct, members) => {
                let members = Vec::from_iter(members.iter().take(6).map(|&member| self.ty(Id(member))));
                self.composite(&members)
            }
            // An address may lead back to what holds it.
            (Op::TypePointer, &[class, pointee]) if class != StorageClass::PhysicalStorageBuffer as u32 => {
                let operands = (self.ty(Id(pointee)), self.numbers([class, 0]));
                self.global("DebugTypePointer", operands)
            }
            (Op::TypeFunction, all) => {
                let operands = (self.number(PUBLIC), &Vec::from_iter(all.iter().map(|&ty| self.ty(Id(ty)))));
                self.global("DebugTypeFunction", operands)
            }
            _ => self.opaque(),
        }
    }

    /// A scalar or a vector of a type that the set has an encoding for.
    fn is_number(&self, ty: Id) -> bool {
        self.definitions.get(&ty).is_some_and(|it| match (it.op, &it.operands[..]) {
            (Op::TypeVector, &[component, _]) => self.is_number(Id(component)),
            (Op::TypeFloat, [_width]) => true,
            (op, _) => matches!(op, Op::TypeBool | Op::TypeInt),
        })
    }

    fn basic(&mut self, name: &str, width: u32, encoding: u32) -> Id {
        let operands = (self.sections.string(name), self.numbers([width, encoding, 0]));
        self.global("DebugTypeBasic", operands)
    }

    fn composite(&mut self, members: &[Id]) -> Id {
        let member = |&ty: &Id| {
            let operands = (self.name, ty, self.place(), self.numbers([0, 0, PUBLIC]));
            self.global("DebugTypeMember", operands)
        };
        let members = Vec::from_iter(members.iter().map(member));
        // The set wants the name of an opaque type to start with this sign.
        let (name, size) = match members.is_empty() {
            true => (self.sections.string("@opaque"), self.global("DebugInfoNone", ())),
            false => (self.name, self.number(0)),
        };
        let head = (name, self.number(STRUCTURE), self.place(), self.unit, name);
        let operands = (head, size, self.number(PUBLIC), &members);
        self.global("DebugTypeComposite", operands)
    }

    fn opaque(&mut self) -> Id {
        self.composite(&[])
    }

    /// A struct that points to its own kind, which takes a reference to what comes later.
    fn list_node(&mut self) {
        let operands = (Id::NONE, self.numbers([StorageClass::PhysicalStorageBuffer as u32, 0]));
        let (at, pointer) = (self.sections.globals.len(), self.global("DebugTypePointer", operands));
        let node = self.composite(&[pointer]);
        let pointer = &mut self.sections.globals[at];
        (pointer.op, pointer.operands[2]) = (Op::ExtInstWithForwardRefsKHR, node.0);
    }

    /// The storage class and the pointee, if it is a pointer type.
    fn pointer(&self, ty: Id) -> Option<(u32, Id)> {
        let definition = self.definitions.get(&ty)?;
        let (Op::TypePointer, &[class, pointee]) = (definition.op, &definition.operands[..]) else { return None };
        Some((class, Id(pointee)))
    }

    /// For a variable, the type of what it holds.
    fn held(&mut self, ty: Id) -> Id {
        self.ty(ty);
        self.ty(self.pointer(ty).map_or(ty, |(_, pointee)| pointee))
    }

    fn local(&mut self, of: &Instruction, scope: Id, argument: Option<u32>) -> Id {
        let (name, ty) = (self.sections.string(&format!("local{}", of.result.0)), self.held(of.ty));
        let operands = (name, ty, self.place(), scope, self.number(LOCAL), argument.map(|at| self.number(at)));
        self.global("DebugLocalVariable", operands)
    }

    fn function(&mut self, g: &mut Generator, code: &[Instruction], expression: Id, percent_of_values: u32) {
        let [head, rest @ ..] = code else { return };
        let &[_control, signature] = &head.operands[..] else { unreachable!("it is an OpFunction") };
        let (id, is_entry) = (head.result, head.result == g.stage.entry);
        let name = self.sections.string(&if is_entry { "main".into() } else { format!("function{}", id.0) });
        let (ty, place @ [_, line, _]) = (self.ty(Id(signature)), self.place());
        let operands = (name, ty, place, self.unit, name, self.number(PUBLIC), line);
        let function = self.global("DebugFunction", operands);
        if is_entry {
            self.global("DebugEntryPoint", (function, self.unit, self.name, self.name));
        }
        let (mut scope, mut lacks_scope, mut is_defined) = (function, true, false);
        self.sections.code.push(head.clone());
        for (before, next) in code.iter().zip(rest) {
            lacks_scope |= before.op == Op::Label;
            if has_room(before.op, next.op) && next.op != Op::UntypedVariableKHR {
                if std::mem::take(&mut lacks_scope) {
                    if is_defined && g.chance(35) {
                        let operands = (self.place(), if g.chance(50) { scope } else { function });
                        scope = self.global("DebugLexicalBlock", operands);
                    }
                    self.code("DebugScope", scope);
                }
                if !std::mem::replace(&mut is_defined, true) {
                    self.code("DebugFunctionDefinition", (function, id));
                    self.declare_locals(code, function, expression);
                }
                if self.is_number(before.ty) && before.op != Op::Undef && g.chance(percent_of_values) {
                    let local = self.local(before, scope, None);
                    self.code("DebugValue", (local, before.result, expression));
                }
                if g.chance(20) {
                    let [source, line, column] = self.place();
                    self.code("DebugLine", [source, line, line, column, column]);
                } else if g.chance(1) {
                    self.code("DebugNoLine", ());
                }
            }
            self.sections.code.push(next.clone());
        }
    }

    fn declare_locals(&mut self, code: &[Instruction], function: Id, expression: Id) {
        for (at, each) in (0..).zip(code).filter(|(_, it)| matches!(it.op, Op::FunctionParameter | Op::Variable)) {
            // Only a local variable can be declared. Any other pointer is a value, which a caller may have computed.
            let is_variable = self.pointer(each.ty).is_some_and(|(class, _)| class == StorageClass::Function as u32);
            if is_variable || self.is_number(each.ty) {
                let local = self.local(each, function, (each.op == Op::FunctionParameter).then_some(at));
                self.code(if is_variable { "DebugDeclare" } else { "DebugValue" }, (local, each.result, expression));
            }
        }
    }
}

pub(super) fn add(g: &mut Generator, sections: &mut Sections) -> Option<()> {
    let set = sections.non_semantic(g, "NonSemantic.Shader.DebugInfo.100")?;
    let has_forward_references = g.sometimes("OpExtInstWithForwardRefsKHR", 10)
        && sections.extension(g, "SPV_KHR_relaxed_extended_instruction").is_some();
    let is_needed = |it: &&Instruction| it.op.is_type() || it.op == Op::Constant;
    let definitions = sections.globals.iter().filter(is_needed).map(|it| (it.result, it.clone())).collect();
    let variables = Vec::from_iter(sections.globals.iter().filter(|it| it.op == Op::Variable).cloned());
    let (void, name) = (sections.global(Op::TypeVoid, Id::NONE, &[]), sections.string("name"));
    let file = (sections.string("shader.glsl"), g.chance(50).then(|| sections.string(SOURCE)));
    let (types, numbers) = Default::default();
    let mut writer =
        Writer { sections, set, void, source: Id::NONE, unit: Id::NONE, name, definitions, types, numbers };

    writer.source = writer.global("DebugSource", file);
    let language = g.any(&[SourceLanguage::GLSL, SourceLanguage::HLSL]);
    let operands = (writer.numbers([1, 4]), writer.source, writer.number(language as u32));
    writer.unit = writer.global("DebugCompilationUnit", operands);
    if has_forward_references {
        writer.list_node();
    }
    for variable in variables {
        let (name, ty) = (writer.sections.string(&format!("global{}", variable.result.0)), writer.held(variable.ty));
        let operands = (name, ty, writer.place(), writer.unit, name, variable.result, writer.number(DEFINITION));
        writer.global("DebugGlobalVariable", operands);
    }
    let (expression, percent_of_values) = (writer.global("DebugExpression", ()), g.any(&[0, 5, 20]));
    for code in std::mem::take(&mut writer.sections.code).split_inclusive(|it| it.op == Op::FunctionEnd) {
        writer.function(g, code, expression, percent_of_values);
    }
    Some(())
}
