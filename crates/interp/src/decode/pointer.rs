//! The kinds of pointer. An address is an integer until it is followed, and an untyped pointer takes the type of each
//! access. So both are plain pointers by the time that memory is touched.

use super::emit::Nums;
use super::{Decoder, Pointee, Refusal, Result, Value, push};
use crate::code::{Num, Pointer, Region, Step};
use crate::value::{Cell, Width};
use ir::{Id, Op};
use pipeline::Layout;
use pipeline::scalar::IntOp;
use pipeline::types::{Kind, Shape, Type};
use spirv::{Decoration, StorageClass};
use std::sync::Arc;

fn packed_size(ty: &Arc<Type>) -> u64 {
    Layout { ty: ty.clone(), matrix: Default::default() }.size(0)
}

impl Decoder<'_> {
    /// Whether such memory has an explicit layout, and so counts in bytes.
    pub(super) fn is_explicit(&self, class: StorageClass) -> bool {
        use StorageClass::*;
        matches!(class, Uniform | StorageBuffer | PushConstant | PhysicalStorageBuffer)
            || (class == Workgroup && self.interface.has_workgroup_blocks)
    }

    /// A pointer of any kind as a plain pointer, for an access to a value of the type `seen`.
    pub(super) fn typed_pointer(&mut self, id: Id, seen: &Arc<Type>, alignment: u32) -> Result<Value> {
        let pointer = self.value(id)?;
        if pointer.ty.pointer().is_some() {
            return Ok(pointer);
        }
        let class = pointer.ty.class().filter(|&class| self.is_explicit(class)).ok_or_else(|| self.odd())?;
        let is_untyped = self.declarations.pointee(&pointer.ty).is_none();
        if is_untyped && pointer.pointee.matrix.row_major && seen.cells > 1 {
            return Err(Refusal("an untyped pointer to a column of a row-major matrix".into()));
        }
        self.visit(seen)?;
        // An address must be a multiple of `Aligned`, and of the largest scalar.
        let largest = seen.scalars().into_iter().map(|(_, width)| u32::from(width / 8)).max().unwrap_or(1);
        let pointer = self.resolved(pointer, alignment.max(largest))?;
        Ok(Value { ty: Arc::new(Type::pointer_to(class, seen.clone())), ..pointer })
    }

    /// The same pointer, with a [`Pointer`] in its register.
    pub(super) fn resolved(&mut self, pointer: Value, alignment: u32) -> Result<Value> {
        if !pointer.ty.is_address() {
            return Ok(pointer);
        }
        if self.addressed == 0 {
            self.addressed = push(&mut self.code.regions, Region::Addressed);
        }
        let to = self.allocate(1)?;
        self.emit(Step::Resolve { to, address: pointer.reg, alignment });
        Ok(Value { reg: to, constant: false, pointee: Pointee { root: self.addressed, ..pointer.pointee }, ..pointer })
    }

    /// What a cast takes the scalars of a type for.
    pub(super) fn bits_of(&self, ty: &Type) -> Result<(Kind, Width)> {
        ty.is_address().then_some((Kind::Unsigned, 64)).or(ty.scalar()).ok_or_else(|| self.odd())
    }

    pub(super) fn bits_in(&self, value: &Value) -> Result<Nums> {
        let (_, width) = self.bits_of(&value.ty)?;
        Ok((0..value.ty.cells).map(|index| Num { reg: value.reg + index, width }).collect())
    }

    pub(super) fn convert_address(&mut self) -> Result<()> {
        let [operand] = self.operands()?;
        let (operand, (_, width)) = (self.value(operand)?, self.bits_of(&*self.result_type()?)?);
        let converted = self.resized(self.bits_in(&operand)?[0], width);
        self.define_nums(&[converted])
    }

    /// From one element of an array to the next, for a pointer into it.
    pub(super) fn pointer_stride(&self, pointer: &Value) -> Result<u32> {
        if pointer.ty.class().is_some_and(|class| self.is_explicit(class)) {
            let stride =
                self.decorations.get(pointer.ty.id, None, Decoration::ArrayStride).filter(|&stride| stride > 0);
            return stride.ok_or_else(|| Refusal(format!("{} on a pointer with no ArrayStride", self.inst.op)));
        }
        Some(self.pointee_type(pointer)?.1.cells).filter(|&cells| cells > 0).ok_or_else(|| self.odd())
    }

    /// Where a pointer points, as an integer that is unknown if the pointer is uncertain.
    fn place(&mut self, value: &Value) -> Num {
        let pointer = Num { reg: value.reg, width: 64 };
        if value.ty.is_address() {
            return pointer;
        }
        let (uncertain, place) = (
            self.int_with(IntOp::And, pointer, Pointer::UNCERTAIN),
            self.int_with(IntOp::And, pointer, Pointer::PLACE),
        );
        let (is_uncertain, unknown_zero) =
            (self.int_with(IntOp::NotEqual, uncertain, 0), self.fresh(Cell::unknown(0), 64));
        let blurred = self.int(IntOp::Or, place, unknown_zero);
        self.select(is_uncertain, blurred, place, Kind::Handle)
    }

    /// For the declaration of an array type.
    pub(super) fn note_padding(&mut self) {
        if let Ok(Shape::Array { element, stride: Some(stride), .. }) =
            self.declarations.ty(self.inst.result).map(|ty| &ty.shape)
            && packed_size(element) != u64::from(*stride)
        {
            self.padded.insert(element.id);
        }
    }

    /// What `OpPtrDiff` counts in. Without a stride that is the size of an element, if no array says otherwise. Untyped
    /// pointers count in bytes, and may be taken otherwise if they have a stride.
    fn unit_of_difference(&self, pointer: &Value) -> Result<u32> {
        match (self.declarations.pointee(&pointer.ty).transpose()?, self.pointer_stride(pointer)) {
            (Some(element), Err(refusal)) if !self.padded.contains(&element.id) => {
                packed_size(element).try_into().ok().filter(|&bytes| bytes > 0).ok_or(refusal)
            }
            (Some(_), stride) => stride,
            (None, Ok(2..)) => Err(Refusal("OpPtrDiff on untyped pointers with a stride".into())),
            (None, _) => Ok(1),
        }
    }

    pub(super) fn compare_pointers(&mut self) -> Result<()> {
        let [a, b] = self.operands()?;
        let (a, b) = (self.value(a)?, self.value(b)?);
        self.ensure(a.ty.class().and(b.ty.class()).is_some())?;
        let unit = if self.inst.op == Op::PtrDiff { self.unit_of_difference(&a)? } else { 0 };
        let [a, b] = [a, b].map(|pointer| self.place(&pointer));
        let result = match self.inst.op {
            Op::PtrEqual => self.int(IntOp::Equal, a, b),
            Op::PtrNotEqual => self.int(IntOp::NotEqual, a, b),
            _ => {
                let distance = self.int(IntOp::Sub, a, b);
                let elements = self.int_with(IntOp::SDiv, distance, unit.into());
                self.resized(elements, self.result_scalar()?.1)
            }
        };
        self.define_nums(&[result])
    }
}
