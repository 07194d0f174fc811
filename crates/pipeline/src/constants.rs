//! The values of constants, with specialisation constants worked out.

use std::sync::Arc;

use ir::binary::RawInstruction;
use ir::{Id, Op};

use crate::Specialised;
use crate::declarations::{Declarations, Refusal, Result};
use crate::scalar::{IntOp, Width, from_f64, mask, quantized, to_f64};
use crate::types::Type;

/// The most scalars in all the composite constants of a module.
pub(crate) const MAX_SCALARS: u32 = 1 << 22;

/// One scalar of a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    Bits(u64),
    /// A float that was rounded to nearest, and that a driver may round the other way.
    Rounded(u64),
    /// From `OpUndef`.
    Undefined,
    /// From an operation outside its domain.
    Poison,
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub ty: Arc<Type>,
    /// They repeat, up to the scalars of the type.
    components: Vec<Component>,
}

impl Constant {
    pub fn components(&self) -> impl Iterator<Item = Component> + Clone {
        self.components.iter().copied().cycle().take(self.ty.cells as usize)
    }

    /// The value of a scalar, if every driver gives it the same.
    pub fn bits(&self) -> Option<u64> {
        match self.components[..] {
            [Component::Bits(bits)] if self.ty.cells == 1 => Some(bits),
            _ => None,
        }
    }
}

impl Declarations {
    /// The value that a pipeline gives a constant, if it gives one.
    pub(crate) fn specialised(&self, inst: &RawInstruction, values: &[Specialised]) -> Option<Constant> {
        let id = self.decorations.get(inst.result, None, spirv::Decoration::SpecId)?;
        let (ty, given) = (self.ty(inst.ty).ok()?.clone(), values.iter().find(|value| value.id == id)?.bits);
        let bits = match inst.op {
            Op::SpecConstantTrue | Op::SpecConstantFalse => (given as u32 != 0).into(),
            Op::SpecConstant => given & mask(ty.scalar()?.1),
            _ => return None,
        };
        Some(Constant { ty, components: vec![Component::Bits(bits)] })
    }

    pub(crate) fn evaluate(&mut self, inst: &RawInstruction) -> Result<Constant> {
        let (ty, odd) = (self.ty(inst.ty)?.clone(), || Refusal::of_form(inst.op));
        let filled = |component| Ok(Constant { ty: ty.clone(), components: vec![component] });
        let components = match (inst.op, inst.operands) {
            (Op::Undef, _) => return filled(Component::Undefined),
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => return filled(Component::Bits(1)),
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => return filled(Component::Bits(0)),
            (Op::Constant | Op::SpecConstant, words) => {
                let (_, width) = ty.scalar().ok_or_else(odd)?;
                let bits = words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
                return filled(Component::Bits(bits & mask(width)));
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, &[part]) if ty.cooperative().is_some() => {
                return self.replicated(&ty, part).and_then(|constant| constant.ok_or_else(odd));
            }
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, &[part]) => {
                return self.replicated(&ty, part).and_then(|constant| constant.ok_or_else(odd));
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, parts) => self.joined(parts)?,
            (Op::SpecConstantOp, [op, operands @ ..]) => self.operation(Op(*op as u16), &ty, operands)?,
            (op, _) => return Err(Refusal(op.to_string())),
        };
        if components.len() == ty.cells as usize { Ok(Constant { ty, components }) } else { Err(odd()) }
    }

    /// `None` if no number of the part fills the type.
    fn replicated(&mut self, ty: &Arc<Type>, part: u32) -> Result<Option<Constant>> {
        let components = self.joined(&[part])?;
        Ok(ty.cells.is_multiple_of(components.len() as u32).then(|| Constant { ty: ty.clone(), components }))
    }

    /// The scalars of these constants, one after another.
    fn joined(&mut self, ids: &[u32]) -> Result<Vec<Component>> {
        let mut components = Vec::new();
        for &id in ids {
            let too_many = || Refusal(format!("more than {MAX_SCALARS} scalars of constants"));
            self.room = self.room.checked_sub(self.constant(Id(id))?.ty.cells).ok_or_else(too_many)?;
            components.extend(self.constant(Id(id))?.components());
        }
        Ok(components)
    }

    fn operation(&mut self, op: Op, ty: &Type, operands: &[u32]) -> Result<Vec<Component>> {
        let odd = || Refusal::of_form(op);
        let part = |this: &Self, whole: u32, path| {
            let (part, first) = this.constant(Id(whole))?.ty.part(path).ok_or_else(odd)?;
            Ok(first as usize..first as usize + part.cells as usize)
        };
        match (op, operands) {
            (Op::CompositeExtract, [whole, path @ ..]) => {
                let place = part(self, *whole, path)?;
                let Constant { components, .. } = self.constant(Id(*whole))?;
                let room = self.room.checked_sub(place.len() as u32).ok_or_else(odd)?;
                let extracted = place.map(|index| components[index % components.len()]).collect();
                self.room = room;
                Ok(extracted)
            }
            (Op::CompositeInsert, [new, whole, path @ ..]) => {
                let (place, mut components) = (part(self, *whole, path)?, self.joined(&[*whole])?);
                components.splice(place, self.joined(&[*new])?);
                Ok(components)
            }
            (Op::VectorShuffle, [first, second, indices @ ..]) => {
                let both = self.joined(&[*first, *second])?;
                let pick = |&index: &u32| match index {
                    u32::MAX => Ok(Component::Undefined),
                    _ => both.get(index as usize).copied().ok_or_else(odd),
                };
                indices.iter().map(pick).collect()
            }
            (Op::Select, &[condition, yes, no]) => {
                let (conditions, yes, no) = (self.joined(&[condition])?, self.joined(&[yes])?, self.joined(&[no])?);
                let choose = |(condition, (yes, no))| match condition {
                    Component::Bits(0) => no,
                    Component::Bits(_) => yes,
                    other => other,
                };
                Ok(conditions.into_iter().cycle().zip(yes.into_iter().zip(no)).map(choose).collect())
            }
            (_, &[a @ b] | &[a, b]) => {
                let width_of = |ty: &Type| ty.scalar().map(|(_, width)| width).ok_or_else(odd);
                let (width, out) = (width_of(&self.constant(Id(a))?.ty)?, width_of(ty)?);
                let pairs = self.joined(&[a])?.into_iter().zip(self.joined(&[b])?);
                pairs.map(|(a, b)| apply(op, a, b, width, out).ok_or_else(|| Refusal(op.to_string()))).collect()
            }
            _ => Err(odd()),
        }
    }
}

/// An operation on one or two scalars. One with a single operand is given it twice.
fn apply(op: Op, a: Component, b: Component, width: Width, out: Width) -> Option<Component> {
    use Component::{Bits, Poison, Rounded, Undefined};
    if let Op::FConvert | Op::QuantizeToF16 = op {
        let (Bits(bits) | Rounded(bits)) = a else { return Some(a) };
        let value = to_f64(bits, width);
        let result = from_f64(if op == Op::FConvert { value } else { quantized(value) }, out);
        return Some(if a == Bits(bits) && to_f64(result, out) == value { Bits(result) } else { Rounded(result) });
    }
    let (op, a, b) = match op {
        Op::SNegate => (IntOp::Sub, Bits(0), a),
        Op::Not | Op::LogicalNot => (IntOp::Xor, a, Bits(mask(width))),
        _ => match IntOp::of(op)? {
            (op, false) => (op, a, b),
            (op, true) => (op, b, a),
        },
    };
    Some(match (a, b) {
        // One that divides by zero does no harm unless it is used.
        (Bits(a), Bits(b)) => op.evaluate(a, b, width).map_or(Poison, |bits| Bits(bits & mask(out))),
        (Poison, _) | (_, Poison) => Poison,
        (Bits(bits), Undefined) | (Undefined, Bits(bits)) if op.absorbing(width) == Some(bits) => Bits(bits),
        _ => Undefined,
    })
}
