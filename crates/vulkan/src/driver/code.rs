//! A stage's instructions, for the rules that its interface does not show.

use std::collections::HashMap;

use ir::binary::{RawInstruction, instructions};
use ir::{Id, Op};
use pipeline::Stage;
use spirv::{ImageOperands, StorageClass};

/// The widths of the scalars in a type. A width is a power of two, so it is its own bit.
#[derive(Clone, Copy, Default)]
pub(super) struct Widths {
    pub ints: u32,
    pub floats: u32,
}

impl Widths {
    pub fn has(self, width: u32) -> bool {
        (self.ints | self.floats) & width != 0
    }

    pub fn with(self, other: Widths) -> Widths {
        Widths { ints: self.ints | other.ints, floats: self.floats | other.floats }
    }
}

pub(super) struct Code<'a> {
    pub stage: &'a Stage,
    pub all: Vec<RawInstruction<'a>>,
    places: HashMap<Id, usize>,
    widths: HashMap<Id, Widths>,
}

impl<'a> Code<'a> {
    pub fn new(stage: &'a Stage) -> Code<'a> {
        let all: Vec<_> = instructions(stage.words()).collect();
        let places = all.iter().enumerate().filter_map(|(at, inst)| Some((inst.result.given()?, at))).collect();
        let mut code = Code { stage, all, places, widths: HashMap::new() };
        for inst in code.all.iter().filter(|inst| inst.op.is_type()) {
            let of = |ty: &u32| code.widths.get(&Id(*ty)).copied().unwrap_or_default();
            let widths = match (inst.op, inst.operands) {
                (Op::TypeInt, &[ints, ..]) => Widths { ints, floats: 0 },
                (Op::TypeFloat, &[floats, ..]) => Widths { ints: 0, floats },
                (Op::TypeStruct, members) => members.iter().map(of).fold(Widths::default(), Widths::with),
                (Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeMatrix | Op::TypeCooperativeMatrixKHR, [part, ..])
                | (Op::TypeArray | Op::TypeRuntimeArray, [part, ..]) => of(part),
                _ => continue,
            };
            code.widths.insert(inst.result, widths);
        }
        code
    }

    pub fn definition(&self, id: u32) -> Option<&RawInstruction<'a>> {
        self.places.get(&Id(id)).map(|&at| &self.all[at])
    }

    pub fn type_of(&self, value: u32) -> Option<&RawInstruction<'a>> {
        self.definition(self.definition(value)?.ty.0)
    }

    pub fn widths(&self, ty: Id) -> Widths {
        self.widths.get(&ty).copied().unwrap_or_default()
    }

    pub fn widths_of_value(&self, value: u32) -> Widths {
        self.definition(value).map(|inst| self.widths(inst.ty)).unwrap_or_default()
    }

    /// The value of a scalar constant.
    pub fn number(&self, id: u32) -> Option<u32> {
        self.stage.declarations().number(Id(id)).ok()
    }

    /// The storage class of a pointer, typed or not.
    pub fn class_of(&self, pointer: u32) -> Option<StorageClass> {
        let &[class, ..] = self.type_of(pointer)?.operands else { return None };
        StorageClass::from_u32(class)
    }
}

/// The offset of an instruction that reads texels.
pub(super) struct TexelOffset {
    pub value: Id,
    pub is_constant: bool,
    pub is_gather: bool,
}

impl TexelOffset {
    pub fn of(inst: &RawInstruction) -> Option<TexelOffset> {
        let (before, is_gather) = match inst.op {
            Op::ImageSampleImplicitLod
            | Op::ImageSampleExplicitLod
            | Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjExplicitLod
            | Op::ImageSparseSampleImplicitLod
            | Op::ImageSparseSampleExplicitLod
            | Op::ImageFetch
            | Op::ImageSparseFetch => (2, false),
            Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageSparseSampleDrefImplicitLod
            | Op::ImageSparseSampleDrefExplicitLod => (3, false),
            Op::ImageGather | Op::ImageDrefGather | Op::ImageSparseGather | Op::ImageSparseDrefGather => (3, true),
            _ => return None,
        };
        let (mask, rest) = inst.operands.get(before..)?.split_first()?;
        let mask = ImageOperands::from_bits_retain(*mask);
        let earlier = [(ImageOperands::BIAS, 1), (ImageOperands::LOD, 1), (ImageOperands::GRAD, 2)];
        let skipped: usize = earlier.iter().filter(|(bit, _)| mask.contains(*bit)).map(|(_, ids)| ids).sum();
        let is_constant = mask.intersects(ImageOperands::CONST_OFFSET | ImageOperands::CONST_OFFSETS);
        let value = Id(*rest.get(skipped).filter(|_| is_constant || mask.contains(ImageOperands::OFFSET))?);
        Some(TexelOffset { value, is_constant, is_gather })
    }
}
