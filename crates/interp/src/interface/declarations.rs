//! One pass over a module, which keeps what reflection looks up.

use ir::binary::RawInstruction;
use ir::{Id, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Decoration;

use super::InterfaceError;
use crate::decorations::Decorations;

const DEPTH_COMPARISONS: [Op; 8] = [
    Op::ImageSampleDrefImplicitLod,
    Op::ImageSampleDrefExplicitLod,
    Op::ImageSampleProjDrefImplicitLod,
    Op::ImageSampleProjDrefExplicitLod,
    Op::ImageDrefGather,
    Op::ImageSparseSampleDrefImplicitLod,
    Op::ImageSparseSampleDrefExplicitLod,
    Op::ImageSparseDrefGather,
];

/// What a decoration is on: an id, or a member of a struct type.
pub(super) type Target = (Id, Option<u32>);

#[derive(Default)]
pub(super) struct Declarations<'a> {
    /// The instructions before the first function, other than decorations.
    pub(super) globals: Vec<RawInstruction<'a>>,
    definitions: FxHashMap<Id, usize>,
    decorations: Decorations<'a>,
    /// The default values of integer and boolean constants; one for a scalar.
    constants: FxHashMap<Id, Vec<u32>>,
    /// The variables that functions mention.
    pub(super) used: FxHashSet<Id>,
    /// For each id that may be an image, a sampler or a pointer to one, the ids that it comes from.
    sources: FxHashMap<Id, Vec<Id>>,
    /// The sampled images of depth comparisons.
    compared: Vec<Id>,
}

impl<'a> Declarations<'a> {
    pub(super) fn new(instructions: Vec<RawInstruction<'a>>) -> Declarations<'a> {
        let mut globals = instructions;
        let code = globals.split_off(globals.iter().position(|inst| inst.op == Op::Function).unwrap_or(globals.len()));
        let mut this = Declarations { decorations: Decorations::new(&globals), ..Declarations::default() };
        for inst in globals.into_iter().filter(|inst| !matches!(inst.op, Op::Decorate | Op::MemberDecorate)) {
            this.declare(inst);
        }
        this.note_uses(&code);
        if !this.compared.is_empty() {
            this.note_flow(&code);
        }
        this
    }

    fn declare(&mut self, inst: RawInstruction<'a>) {
        if let Some(value) = self.evaluate(&inst) {
            self.constants.insert(inst.result, value);
        }
        if inst.result != Id::NONE {
            self.definitions.insert(inst.result, self.globals.len());
        }
        self.globals.push(inst);
    }

    /// The value of a constant, as far as array lengths and workgroup sizes need it.
    fn evaluate(&self, inst: &RawInstruction) -> Option<Vec<u32>> {
        let scalar = |id: &u32| self.constant(Id(*id));
        let value = match (inst.op, inst.operands) {
            (Op::Constant | Op::SpecConstant, [value] | [value, 0]) => *value,
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => 0,
            (Op::ConstantComposite | Op::SpecConstantComposite, parts) => return parts.iter().map(scalar).collect(),
            (Op::SpecConstantOp, [op, operands @ ..]) => match (spirv::Op::from_u32(*op)?, operands) {
                (spirv::Op::CompositeExtract, [id, index]) => *self.constants.get(&Id(*id))?.get(*index as usize)?,
                (op, ids) => fold(op, &ids.iter().map(scalar).collect::<Option<Vec<_>>>()?)?,
            },
            _ => return None,
        };
        Some(vec![value])
    }

    fn note_uses(&mut self, code: &[RawInstruction]) {
        for inst in code {
            // A literal must not pass for a variable, so only operands that can be pointers count.
            let pointers = match inst.op {
                Op::Store | Op::CopyMemory | Op::CopyMemorySized => inst.operands.get(..2),
                Op::FunctionCall | Op::Phi | Op::Select | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                    Some(inst.operands)
                }
                Op::ExtInst => inst.operands.get(2..),
                Op::Variable => inst.operands.get(1..),
                Op::Function | Op::Line => None,
                _ => inst.operands.get(..1),
            };
            let is_global = |id: &Id| self.definitions.contains_key(id);
            self.used.extend(pointers.unwrap_or_default().iter().map(|word| Id(*word)).filter(is_global));
            if let Some(image) = inst.operands.first().filter(|_| DEPTH_COMPARISONS.contains(&inst.op)) {
                self.compared.push(Id(*image));
            }
        }
    }

    fn note_flow(&mut self, code: &[RawInstruction]) {
        let mut parameters = FxHashMap::<Id, Vec<Id>>::default();
        let mut function = Id::NONE;
        let mut flow = |to: Id, from: &[u32]| self.sources.entry(to).or_default().extend(from.iter().map(|id| Id(*id)));
        for inst in code {
            match (inst.op, inst.operands) {
                (Op::Function, _) => function = inst.result,
                (Op::FunctionParameter, _) => parameters.entry(function).or_default().push(inst.result),
                (Op::ReturnValue, value) => flow(function, value),
                (Op::Store | Op::CopyMemory, [to, from, ..]) => flow(Id(*to), &[*from]),
                (Op::SampledImage | Op::CopyObject | Op::Image | Op::Phi, from) | (Op::Select, [_, from @ ..]) => {
                    flow(inst.result, from);
                }
                (Op::Load | Op::AccessChain | Op::InBoundsAccessChain, [from, ..])
                | (Op::CompositeExtract | Op::FunctionCall, [from, ..]) => flow(inst.result, &[*from]),
                _ => {}
            }
        }
        for inst in code {
            if let (Op::FunctionCall, [callee, arguments @ ..]) = (inst.op, inst.operands) {
                for (parameter, argument) in parameters.get(&Id(*callee)).into_iter().flatten().zip(arguments) {
                    flow(*parameter, &[*argument]);
                }
            }
        }
    }

    /// Every id, variables among them, that may reach a depth comparison.
    pub(super) fn compared(&self) -> FxHashSet<Id> {
        let (mut reached, mut pending) = (FxHashSet::default(), self.compared.clone());
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(self.sources.get(&id).into_iter().flatten());
            }
        }
        reached
    }

    pub(super) fn definition(&self, id: Id) -> Result<&RawInstruction<'a>, InterfaceError> {
        let index = self.definitions.get(&id).ok_or_else(|| InterfaceError::Invalid(format!("{id} is not declared")));
        Ok(&self.globals[*index?])
    }

    /// The first literal of a decoration, or zero if it takes none.
    pub(super) fn decoration(&self, (id, member): Target, decoration: Decoration) -> Option<u32> {
        self.decorations.get(id, member, decoration)
    }

    pub(super) fn constant(&self, id: Id) -> Option<u32> {
        self.constants.get(&id)?.first().copied()
    }
}

/// An operation of `OpSpecConstantOp` on 32-bit scalars.
fn fold(op: spirv::Op, operands: &[u32]) -> Option<u32> {
    use spirv::Op::*;
    Some(match (op, operands) {
        (UConvert | SConvert, &[a]) => a,
        (SNegate, &[a]) => a.wrapping_neg(),
        (Not, &[a]) => !a,
        (LogicalNot, &[a]) => a ^ 1,
        (Select, &[condition, a, b]) => [b, a][usize::from(condition != 0)],
        (_, &[a, b]) => match op {
            IAdd => a.wrapping_add(b),
            ISub => a.wrapping_sub(b),
            IMul => a.wrapping_mul(b),
            UDiv => a.checked_div(b)?,
            UMod => a.checked_rem(b)?,
            SDiv => (a as i32).checked_div(b as i32)? as u32,
            SRem => (a as i32).checked_rem(b as i32)? as u32,
            SMod => (a as i32).checked_rem(b as i32)?.checked_add(b as i32)?.checked_rem(b as i32)? as u32,
            ShiftLeftLogical => a.checked_shl(b)?,
            ShiftRightLogical => a.checked_shr(b)?,
            ShiftRightArithmetic => (a as i32).checked_shr(b)? as u32,
            BitwiseAnd | LogicalAnd => a & b,
            BitwiseOr | LogicalOr => a | b,
            BitwiseXor => a ^ b,
            IEqual | LogicalEqual => (a == b).into(),
            INotEqual | LogicalNotEqual => (a != b).into(),
            ULessThan => (a < b).into(),
            ULessThanEqual => (a <= b).into(),
            UGreaterThan => (a > b).into(),
            UGreaterThanEqual => (a >= b).into(),
            SLessThan => ((a as i32) < b as i32).into(),
            SLessThanEqual => (a as i32 <= b as i32).into(),
            SGreaterThan => (a as i32 > b as i32).into(),
            SGreaterThanEqual => (a as i32 >= b as i32).into(),
            _ => return None,
        },
        _ => return None,
    })
}
