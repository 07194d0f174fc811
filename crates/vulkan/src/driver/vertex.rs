//! The vertex shader that draws the triangle and feeds a fragment shader.
//!
//! Vulkan matches the two stages by type as well as by location, so each output copies the type of its input.

use std::collections::{BTreeMap, BTreeSet};

use ir::binary::{self, RawInstruction, append};
use ir::{Header, Id, Op, Version, string_words};
use pipeline::interface::StageComponent;
use pipeline::{Declarations, Inputs, Number, Stage};
use spirv::{AddressingModel, BuiltIn, Capability, Decoration, ExecutionModel, MemoryModel, StorageClass};

use super::{Result, unsupported};

/// The corners, in units of the framebuffer's size.
const CORNERS: [[f32; 2]; 3] = [[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]];
const MATCHED_DECORATIONS: [Decoration; 3] = [Decoration::Location, Decoration::Component, Decoration::Block];

/// Without `inputs`, every output is zero.
pub(super) fn shader(stage: &Stage, inputs: Option<&Inputs>, size: [u32; 2]) -> Result<Vec<u32>> {
    let fragment: Vec<_> = binary::instructions(stage.words()).take_while(|inst| inst.op != Op::Function).collect();
    let mut builder = Builder {
        fragment: &fragment,
        declared: stage.declarations(),
        bound: 1,
        capabilities: BTreeSet::new(),
        decorations: Vec::new(),
        declarations: Vec::new(),
        types: BTreeMap::new(),
        copied_types: BTreeMap::new(),
    };
    let mut variables = BTreeMap::<Id, Vec<StageComponent>>::new();
    stage.interface().inputs.iter().for_each(|input| variables.entry(input.variable).or_default().push(*input));

    let mut outputs = vec![builder.position()];
    for (input, mut scalars) in variables {
        scalars.sort_by_key(|scalar| scalar.index);
        let ty = Id(builder.definition(builder.definition(input)?.ty)?.operands[1]);
        let copied = builder.copy_type(ty)?;
        let variable = builder.variable(StorageClass::Output, copied);
        builder.copy_decorations(input, variable);
        let mut values = [0; 3];
        for (value, [x, y]) in values.iter_mut().zip(CORNERS) {
            let bits = |scalar: &StageComponent| {
                let given = inputs.and_then(|inputs| inputs.stage_input(scalar.location));
                (*scalar, given.map_or(0, |given| given.value(scalar, x * size[0] as f32, y * size[1] as f32)))
            };
            *value = builder.constant(ty, &mut scalars.iter().map(bits))?;
        }
        outputs.push(Output { variable, values });
    }
    Ok(builder.finish(&outputs))
}

/// A variable, and the constant that each corner stores in it.
struct Output {
    variable: u32,
    values: [u32; 3],
}

struct Builder<'a> {
    /// The fragment shader's declarations.
    fragment: &'a [RawInstruction<'a>],
    declared: &'a Declarations,
    bound: u32,
    capabilities: BTreeSet<u32>,
    decorations: Vec<u32>,
    declarations: Vec<u32>,
    /// Types other than structs, by their opcode and operands.
    types: BTreeMap<(u16, Vec<u32>), u32>,
    copied_types: BTreeMap<Id, u32>,
}

impl<'a> Builder<'a> {
    fn fresh(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    fn ty(&mut self, op: Op, operands: &[u32]) -> u32 {
        let key = (op.0, operands.to_vec());
        if let Some(id) = self.types.get(&key).filter(|_| op != Op::TypeStruct) {
            return *id;
        }
        let id = self.fresh();
        append(&mut self.declarations, op, &[&[id], operands].concat());
        self.types.insert(key, id);
        id
    }

    fn value(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.fresh();
        append(&mut self.declarations, op, &[&[ty, id], operands].concat());
        id
    }

    fn variable(&mut self, class: StorageClass, pointee: u32) -> u32 {
        let pointer = self.ty(Op::TypePointer, &[class as u32, pointee]);
        self.value(Op::Variable, pointer, &[class as u32])
    }

    fn built_in(&mut self, class: StorageClass, pointee: u32, built_in: BuiltIn) -> u32 {
        let variable = self.variable(class, pointee);
        append(&mut self.decorations, Op::Decorate, &[variable, Decoration::BuiltIn as u32, built_in as u32]);
        variable
    }

    fn position(&mut self) -> Output {
        let float = self.ty(Op::TypeFloat, &[32]);
        let vector = self.ty(Op::TypeVector, &[float, 4]);
        let values = CORNERS.map(|[x, y]| {
            let parts =
                [2.0 * x - 1.0, 2.0 * y - 1.0, 0.0, 1.0].map(|part| self.value(Op::Constant, float, &[part.to_bits()]));
            self.value(Op::ConstantComposite, vector, &parts)
        });
        Output { variable: self.built_in(StorageClass::Output, vector, BuiltIn::Position), values }
    }

    fn definition(&self, id: Id) -> Result<RawInstruction<'a>> {
        let found = self.fragment.iter().find(|inst| inst.result == id);
        found.map_or_else(|| unsupported(format!("the undeclared {id} in a stage input")), |inst| Ok(*inst))
    }

    /// The types of a composite's parts; none for a scalar.
    fn parts(&self, ty: RawInstruction) -> Result<Vec<Id>> {
        Ok(match (ty.op, ty.operands) {
            (Op::TypeVector | Op::TypeMatrix, &[part, count]) => vec![Id(part); count as usize],
            (Op::TypeArray, &[part, length]) => {
                vec![Id(part); self.declared.number(Id(length)).or_else(|lack| unsupported(lack.0))? as usize]
            }
            (Op::TypeStruct, members @ [_, ..]) => members.iter().map(|member| Id(*member)).collect(),
            (Op::TypeInt | Op::TypeFloat, _) => Vec::new(),
            (op, _) => return unsupported(format!("a stage input of {op}")),
        })
    }

    /// Reflection has bounded the depth and the size of the type.
    fn copy_type(&mut self, id: Id) -> Result<u32> {
        if let Some(copy) = self.copied_types.get(&id) {
            return Ok(*copy);
        }
        let ty = self.definition(id)?;
        let parts = self.parts(ty)?.into_iter().map(|part| self.copy_type(part)).collect::<Result<Vec<_>>>()?;
        let copy = match (ty.op, &parts[..]) {
            (Op::TypeStruct, members) => self.ty(ty.op, members),
            (Op::TypeArray, [element, ..]) => {
                let uint = self.ty(Op::TypeInt, &[32, 0]);
                let length = self.value(Op::Constant, uint, &[parts.len() as u32]);
                self.ty(ty.op, &[*element, length])
            }
            (op, [part, ..]) => self.ty(op, &[*part, parts.len() as u32]),
            (op, []) => self.ty(op, ty.operands),
        };
        self.copy_decorations(id, copy);
        self.copied_types.insert(id, copy);
        Ok(copy)
    }

    fn copy_decorations(&mut self, from: Id, to: u32) {
        let members = self.declared.ty(from).map_or(0, |ty| ty.members().len() as u32);
        for member in [None].into_iter().chain((0..members).map(Some)) {
            for decoration in MATCHED_DECORATIONS {
                let Some(literal) = self.declared.decorations.get(from, member, decoration) else { continue };
                let literal = Some(literal).filter(|_| decoration != Decoration::Block);
                let operands =
                    Vec::from_iter([Some(to), member, Some(decoration as u32), literal].into_iter().flatten());
                append(&mut self.decorations, member.map_or(Op::Decorate, |_| Op::MemberDecorate), &operands);
            }
        }
    }

    /// A constant of the fragment shader's type `id`, from the next scalars.
    fn constant(&mut self, id: Id, scalars: &mut impl Iterator<Item = (StageComponent, u64)>) -> Result<u32> {
        let (ty, parts) = (self.copy_type(id)?, self.parts(self.definition(id)?)?);
        if !parts.is_empty() {
            let parts = parts.into_iter().map(|part| self.constant(part, scalars)).collect::<Result<Vec<_>>>()?;
            return Ok(self.value(Op::ConstantComposite, ty, &parts));
        }
        let (StageComponent { scalar, .. }, bits) = scalars.next().expect("reflection walked the same type");
        let (capabilities, words): (&[_], &[_]) = match (scalar.number, scalar.bits) {
            (_, 32) => (&[], &[bits as u32]),
            (Number::Float, 64) => (&[Capability::Float64], &[bits as u32, (bits >> 32) as u32]),
            (_, 64) => (&[Capability::Int64], &[bits as u32, (bits >> 32) as u32]),
            (Number::Float, 16) => (&[Capability::Float16, Capability::StorageInputOutput16], &[bits as u32]),
            (Number::Signed, 16) => (&[Capability::Int16, Capability::StorageInputOutput16], &[bits as i16 as u32]),
            (_, 16) => (&[Capability::Int16, Capability::StorageInputOutput16], &[bits as u32]),
            _ => return unsupported("an 8-bit stage input"),
        };
        self.capabilities.extend(capabilities.iter().map(|capability| *capability as u32));
        Ok(self.value(Op::Constant, ty, words))
    }

    /// Adds a function that switches on the vertex's index, and puts the sections together.
    fn finish(mut self, outputs: &[Output]) -> Vec<u32> {
        let (void, int) = (self.ty(Op::TypeVoid, &[]), self.ty(Op::TypeInt, &[32, 1]));
        let signature = self.ty(Op::TypeFunction, &[void]);
        let vertex_index = self.built_in(StorageClass::Input, int, BuiltIn::VertexIndex);
        let [main, entry, index, merge, first, second, third] = [(); 7].map(|()| self.fresh());

        let mut words =
            Header { version: Version::V1_3, generator: 0, bound: self.bound, schema: 0 }.to_words().to_vec();
        self.capabilities.insert(Capability::Shader as u32);
        self.capabilities.iter().for_each(|capability| append(&mut words, Op::Capability, &[*capability]));
        append(&mut words, Op::MemoryModel, &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32]);
        let listed: Vec<_> = outputs.iter().map(|output| output.variable).chain([vertex_index]).collect();
        append(
            &mut words,
            Op::EntryPoint,
            &[vec![ExecutionModel::Vertex as u32, main], string_words("main"), listed].concat(),
        );
        words.extend(self.decorations);
        words.extend(self.declarations);
        append(&mut words, Op::Function, &[void, main, 0, signature]);
        append(&mut words, Op::Label, &[entry]);
        append(&mut words, Op::Load, &[int, index, vertex_index]);
        append(&mut words, Op::SelectionMerge, &[merge, 0]);
        append(&mut words, Op::Switch, &[index, first, 1, second, 2, third]);
        for (corner, label) in [first, second, third].into_iter().enumerate() {
            append(&mut words, Op::Label, &[label]);
            outputs.iter().for_each(|output| append(&mut words, Op::Store, &[output.variable, output.values[corner]]));
            append(&mut words, Op::Branch, &[merge]);
        }
        append(&mut words, Op::Label, &[merge]);
        append(&mut words, Op::Return, &[]);
        append(&mut words, Op::FunctionEnd, &[]);
        words
    }
}
