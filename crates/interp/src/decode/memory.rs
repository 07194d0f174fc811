//! Loads, stores and copies.

use super::chain::known_layout;
use super::{Decoder, Refusal, Result, Value, push};
use crate::code::{Access, CopyBytes, Field, Pointer, Reg, Region, Step};
use ir::{Id, Op};
use pipeline::types::{Shape, Type};
use pipeline::{Layout, Number};
use spirv::{MemoryAccess, StorageClass};
use std::sync::Arc;

/// What the optional operands of an access say.
#[derive(Clone, Copy)]
pub(super) struct MemoryOperands {
    pub(super) volatile: bool,
    pub(super) alignment: u32,
}

impl MemoryOperands {
    pub(super) fn of(operands: &[u32]) -> MemoryOperands {
        let (&mask, rest) = operands.split_first().unwrap_or((&0, &[]));
        let mask = MemoryAccess::from_bits_retain(mask);
        let alignment = rest.first().filter(|_| mask.contains(MemoryAccess::ALIGNED));
        MemoryOperands {
            volatile: mask.contains(MemoryAccess::VOLATILE),
            alignment: alignment.map_or(1, |&bytes| bytes.max(1)),
        }
    }

    /// Those of a copy's target and source. A second mask, after the first one's operands, is the source's. Else the
    /// first is for both.
    fn of_copy(operands: &[u32]) -> [MemoryOperands; 2] {
        let with_operand =
            MemoryAccess::ALIGNED | MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
        let rest =
            operands.first().and_then(|mask| operands.get(1 + (mask & with_operand.bits()).count_ones() as usize..));
        [operands, rest.filter(|rest| !rest.is_empty()).unwrap_or(operands)].map(MemoryOperands::of)
    }
}

impl Decoder<'_> {
    pub(super) fn memory(&mut self) -> Result<()> {
        match self.inst.op {
            Op::Load => {
                let ([id], optional) = self.operands_and_rest()?;
                let (options, ty) = (MemoryOperands::of(optional), self.result_type()?);
                let pointer = self.typed_pointer(id, &ty, options.alignment)?;
                self.ensure(self.pointee_type(&pointer)?.1.cells == ty.cells)?;
                let reg = self.probed_load(id, &pointer, options.volatile)?;
                // An image hands its precision on to what is read from it.
                self.relaxed |= pointer.pointee.relaxed && ty.holds.opaque;
                self.define(reg)
            }
            Op::Store => {
                let ([pointer, value], optional) = self.operands_and_rest()?;
                let (options, value) = (MemoryOperands::of(optional), self.value(value)?);
                let pointer = self.typed_pointer(pointer, &value.ty, options.alignment)?;
                self.escape(&value);
                self.store(&pointer, value.reg, value.ty.cells, options.volatile)
            }
            Op::CopyMemory => {
                let ([to, from], optional) = self.operands_and_rest()?;
                let ([writing, reading], ends) =
                    (MemoryOperands::of_copy(optional), [self.value(to)?, self.value(from)?]);
                let ty = ends.iter().find_map(|end| self.declarations.pointee(&end.ty)).ok_or_else(|| self.odd())??;
                let source = self.typed_pointer(from, ty, reading.alignment)?;
                let reg = self.probed_load(from, &source, reading.volatile)?;
                let target = self.typed_pointer(to, ty, writing.alignment)?;
                self.store(&target, reg, self.pointee_type(&source)?.1.cells, writing.volatile)
            }
            Op::CopyMemorySized => {
                let ([to, from, size], optional) = self.operands_and_rest()?;
                let ([writing, reading], size) = (MemoryOperands::of_copy(optional), self.num(size)?.reg);
                let copy = CopyBytes {
                    target: self.bytes_at(to, size, writing)?,
                    source: self.bytes_at(from, size, reading)?,
                };
                let index = push(&mut self.code.copies, copy);
                self.emit(Step::CopyBytes(index));
                Ok(())
            }
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR => self.chain(false),
            Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR => self.chain(true),
            Op::ImageTexelPointer => self.image(),
            Op::ArrayLength | Op::UntypedArrayLengthKHR => self.array_length(),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => self.compare_pointers(),
            _ => Err(self.unsupported()),
        }
    }

    /// One end of a copy of `size` bytes.
    fn bytes_at(&mut self, pointer: Id, size: Reg, options: MemoryOperands) -> Result<Access> {
        let pointer = self.value(pointer)?;
        if !pointer.ty.class().is_some_and(|class| self.is_explicit(class)) {
            return Err(Refusal(format!("{} on memory without an explicit layout", self.inst.op)));
        }
        let Value { reg: pointer, pointee, .. } = self.resolved(pointer, options.alignment)?;
        let volatile = options.volatile || pointee.volatile;
        (self.code.has_narrow_fields, self.code.has_volatile) = (true, self.code.has_volatile || volatile);
        Ok(Access { pointer, value: size, len: 0, fields: 0, root: pointee.root, volatile })
    }

    /// Notes that a value, if it is a pointer, goes where the decoder loses sight of it.
    pub(super) fn escape(&mut self, value: &Value) {
        if value.pointee.root != 0 {
            self.code.escaping.push(value.pointee.root);
        }
    }

    pub(super) fn pointee_type(&self, pointer: &Value) -> Result<(StorageClass, Arc<Type>)> {
        pointer.ty.pointer().map(|(class, ty)| (class, ty.clone())).ok_or_else(|| self.odd())
    }

    fn probed_load(&mut self, id: Id, pointer: &Value, volatile: bool) -> Result<Reg> {
        let reg = self.load(pointer, volatile)?;
        let (_, ty) = self.pointee_type(pointer)?;
        self.probe_load(id, reg, &ty)
    }

    pub(super) fn load(&mut self, pointer: &Value, volatile: bool) -> Result<Reg> {
        let (class, ty) = self.pointee_type(pointer)?;
        if class == StorageClass::UniformConstant {
            // A handle is a pointer to its region. That of a combined image and sampler stands for both.
            return match ty.shape {
                Shape::Image(_) | Shape::Sampler => Ok(pointer.reg),
                Shape::SampledImage(_) => self.joined([(pointer.reg, 1); 2].into_iter()),
                _ => Err(Refusal("a load of a whole array of descriptors".into())),
            };
        }
        let to = self.allocate(ty.cells)?;
        let access = self.access(pointer, to, volatile && class != StorageClass::Input)?;
        match self.fixed_place(pointer, &access) {
            Some(from) => self.copy(to, from, ty.cells),
            None => self.emit(Step::Load(access)),
        }
        self.relax_in_memory(pointer, to, &ty)
    }

    pub(super) fn store(&mut self, pointer: &Value, from: Reg, len: u32, volatile: bool) -> Result<()> {
        let (_, ty) = self.pointee_type(pointer)?;
        self.ensure(ty.cells == len)?;
        let from = self.relax_in_memory(pointer, from, &ty)?;
        let access = self.access(pointer, from, volatile)?;
        match self.fixed_place(pointer, &access) {
            Some(to) => self.copy(to, from, len),
            None => self.emit(Step::Store(access)),
        }
        Ok(())
    }

    pub(super) fn access(&mut self, pointer: &Value, value: Reg, volatile: bool) -> Result<Access> {
        let (class, ty) = self.pointee_type(pointer)?;
        let fields = self.code.fields.len();
        if self.is_explicit(class) {
            self.visit(&ty)?;
            known_layout(&ty, pointer.pointee)?;
            let code = &mut self.code;
            Layout { ty: ty.clone(), matrix: pointer.pointee.matrix }.walk(0, u64::MAX, |_, offset, scalar| {
                let is_kept = scalar.number != Number::Float || self.interface.preserved_widths.contains(&scalar.bits);
                code.has_narrow_fields |= scalar.bits < 32;
                let (offset, width) = (offset.try_into().unwrap_or(u32::MAX), scalar.bits as u8);
                code.fields.push(Field { offset, width, keeps_every_bit: is_kept });
            });
        }
        let volatile = volatile || ty.holds.volatile || pointer.pointee.volatile;
        self.code.has_volatile |= volatile;
        self.moved = self.moved.saturating_add(ty.cells);
        Ok(Access {
            pointer: pointer.reg,
            value,
            len: ty.cells,
            fields: fields as u32,
            root: pointer.pointee.root,
            volatile,
        })
    }

    /// The registers that an access reaches, if that is known now and nothing needs to watch it.
    fn fixed_place(&self, pointer: &Value, access: &Access) -> Option<Reg> {
        let pointer = Pointer(self.constant(pointer)?);
        let &Region::Private { base, len } = self.code.regions.get(pointer.region() as usize)? else { return None };
        let plain = !access.volatile && !pointer.has(Pointer::VOLATILE);
        (plain && pointer.offset().checked_add(access.len)? <= len).then(|| base + pointer.offset())
    }
}
