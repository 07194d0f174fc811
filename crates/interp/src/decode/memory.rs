//! Pointers, loads, stores and atomics.

use super::{Decoder, Pointee, Refusal, Result, Value, push};
use crate::code::{Access, Atomic, AtomicOp, Combine, Extent, Field, Num, Pointer, Reg, Region, Step};
use crate::value::float::FloatOp;
use crate::value::{Cell, signed};
use ir::{Id, Op};
use pipeline::interface::Descriptor;
use pipeline::scalar::IntOp;
use pipeline::types::{Kind, Shape, Type};
use pipeline::{Layout, Number};
use spirv::{MemoryAccess, MemorySemantics, StorageClass};
use std::sync::Arc;

fn is_buffer(class: StorageClass) -> bool {
    matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant)
}

/// How a matrix lies is written on the struct around it, which a pointer forgets when it is passed on.
fn known_layout(ty: &Type, pointee: Pointee) -> Result<()> {
    match &ty.shape {
        Shape::Array { element, .. } => known_layout(element, pointee),
        Shape::Matrix(..) if pointee.matrix.stride.is_none() => {
            Err(Refusal("a matrix in a buffer with no known stride".into()))
        }
        _ => Ok(()),
    }
}

/// An access chain, part of the way along. While it is constant, it takes no steps.
struct Chain {
    pointer: Reg,
    known: Option<Pointer>,
    ty: Arc<Type>,
    pointee: Pointee,
}

impl Chain {
    /// The bytes from one element to the next, in a buffer.
    fn stride(&self) -> u32 {
        Layout { ty: self.ty.clone(), matrix: self.pointee.matrix }.stride()
    }
}

impl Decoder<'_> {
    pub(super) fn memory(&mut self) -> Result<()> {
        let volatile = |mask: Option<&u32>| mask.is_some_and(|mask| mask & MemoryAccess::VOLATILE.bits() != 0);
        let operands = self.inst.operands;
        match self.inst.op {
            Op::Load => {
                let pointer = self.operand(0)?;
                self.ensure(self.pointee_type(&pointer)?.1.cells == self.result_type()?.cells)?;
                let reg = self.load_operand(0, &pointer, volatile(operands.get(1)))?;
                // An image hands its precision on to what is read from it.
                self.relaxed |= pointer.pointee.relaxed && self.result_type()?.holds.opaque;
                self.define(reg)
            }
            Op::Store => {
                let (pointer, value) = (self.operand(0)?, self.operand(1)?);
                self.escape(&value);
                self.store(&pointer, value.reg, value.ty.cells, volatile(operands.get(2)))
            }
            Op::CopyMemory => {
                let (target, source) = (self.operand(0)?, self.operand(1)?);
                // A second mask, after the first one's operands, is the source's. Else the first is for both.
                let with_operand =
                    MemoryAccess::ALIGNED | MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
                let second = operands
                    .get(2)
                    .and_then(|mask| operands.get(3 + (mask & with_operand.bits()).count_ones() as usize));
                let reg = self.load_operand(1, &source, volatile(second.or(operands.get(2))))?;
                self.store(&target, reg, self.pointee_type(&source)?.1.cells, volatile(operands.get(2)))
            }
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.chain(),
            Op::ImageTexelPointer => self.image(),
            Op::ArrayLength => {
                let block = self.operand(0)?;
                let mut chain = self.start_chain(&block)?;
                self.member(&mut chain, self.word(1)?, true)?;
                let (array, stride, to) = (self.chain_reg(&chain), chain.stride(), self.allocate(1)?);
                self.ensure(stride > 0)?;
                self.emit(Step::ArrayLength { to, array, stride });
                self.define(to)
            }
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => self.compare_pointers(),
            _ => Err(self.unsupported()),
        }
    }

    /// Notes that a value, if it is a pointer, goes where the decoder loses sight of it.
    pub(super) fn escape(&mut self, value: &Value) {
        if value.pointee.root != 0 {
            self.code.escaping.push(value.pointee.root);
        }
    }

    fn pointee_type(&self, pointer: &Value) -> Result<(StorageClass, Arc<Type>)> {
        pointer.ty.pointer().map(|(class, ty)| (class, ty.clone())).ok_or_else(|| self.odd())
    }

    fn load_operand(&mut self, position: usize, pointer: &Value, volatile: bool) -> Result<Reg> {
        let reg = self.load(pointer, volatile)?;
        let (id, ty) = (Id(self.word(position)?), self.pointee_type(pointer)?.1);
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

    fn access(&mut self, pointer: &Value, value: Reg, volatile: bool) -> Result<Access> {
        let (class, ty) = self.pointee_type(pointer)?;
        let fields = self.code.fields.len();
        if is_buffer(class) {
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
        let volatile = volatile || ty.holds.volatile;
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

    fn start_chain(&self, base: &Value) -> Result<Chain> {
        let (_, ty) = self.pointee_type(base)?;
        Ok(Chain { pointer: base.reg, known: self.constant(base).map(Pointer), ty, pointee: base.pointee })
    }

    fn chain_reg(&mut self, chain: &Chain) -> Reg {
        chain.known.map_or(chain.pointer, |known| self.literal(known.0, 64).reg)
    }

    fn chain(&mut self) -> Result<()> {
        let base = self.operand(0)?;
        let (class, _) = self.pointee_type(&base)?;
        let mut chain = self.start_chain(&base)?;
        let mut indices = self.words_from(1).iter().map(|id| Id(*id));
        if matches!(self.inst.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            let index = self.value(indices.next().ok_or_else(|| self.odd())?)?;
            let stride = self.pointer_stride(&base)?;
            self.element(&mut chain, &index, stride, Extent::Any)?;
        }
        for id in indices {
            let Some((element, count)) = chain.ty.elements().map(|(element, count)| (element.clone(), count)) else {
                let index = self.constant(self.definition(id)?).ok_or_else(|| self.odd())?;
                self.member(&mut chain, index as u32, is_buffer(class))?;
                continue;
            };
            let index = self.value(id)?;
            let (stride, extent) = if self.is_descriptor_array(class, &chain.ty) {
                (descriptors_in(&element), Extent::Descriptors(count.unwrap_or(Descriptor::RUNTIME_LENGTH)))
            } else if is_buffer(class) {
                known_layout(&chain.ty, chain.pointee)?;
                (chain.stride(), count.map_or(Extent::Runtime, Extent::Below))
            } else {
                (element.cells, count.map_or(Extent::Runtime, Extent::Below))
            };
            self.element(&mut chain, &index, stride, extent)?;
            chain.ty = element;
        }
        chain.pointee.relaxed |= self.relaxed;
        if let Some(known) = chain.known {
            return self.define_pointer(known, chain.pointee);
        }
        let ty = self.result_type()?;
        self.ensure(ty.pointer().is_some())?;
        self.values.insert(self.inst.result, Value { reg: chain.pointer, ty, constant: false, pointee: chain.pointee });
        Ok(())
    }

    fn is_descriptor_array(&self, class: StorageClass, ty: &Type) -> bool {
        let Shape::Array { element, .. } = &ty.shape else { return false };
        class == StorageClass::UniformConstant || (is_buffer(class) && element.is_block)
    }

    fn pointer_stride(&self, pointer: &Value) -> Result<u32> {
        match &pointer.ty.shape {
            Shape::Pointer { class, stride, .. } if is_buffer(*class) => stride
                .filter(|&stride| stride > 0)
                .ok_or_else(|| Refusal(format!("{} on a pointer with no ArrayStride", self.inst.op))),
            _ => Some(self.pointee_type(pointer)?.1.cells).filter(|&cells| cells > 0).ok_or_else(|| self.odd()),
        }
    }

    fn member(&mut self, chain: &mut Chain, index: u32, in_buffer: bool) -> Result<()> {
        let ty = chain.ty.clone();
        let member = ty.members().get(index as usize).ok_or_else(|| self.odd())?;
        let (offset, volatile) = (if in_buffer { member.offset } else { member.first_cell }, member.volatile);
        if let Some(known) = &mut chain.known {
            known.0 = known.moved(offset.into()).0 | if volatile { Pointer::VOLATILE } else { 0 };
        } else if offset != 0 || volatile {
            let to = self.allocate(1)?;
            self.emit(Step::Member { to, base: chain.pointer, offset, volatile });
            chain.pointer = to;
        }
        (chain.ty, chain.pointee.matrix) = (member.layout.ty.clone(), member.layout.matrix);
        chain.pointee.relaxed |= member.relaxed;
        self.code.has_volatile |= volatile;
        Ok(())
    }

    fn element(&mut self, chain: &mut Chain, index: &Value, stride: u32, extent: Extent) -> Result<()> {
        let Num { reg, width } = self.nums_of(index)?[0];
        let known = chain.known.zip(self.constant(index));
        if let Some(moved) = known.and_then(|(base, index)| extent.element(base, signed(index, width), stride)) {
            chain.known = Some(moved);
            return Ok(());
        }
        let (base, to) = (self.chain_reg(chain), self.allocate(1)?);
        self.emit(Step::Element { to, base, index: reg, width, stride, extent });
        (chain.pointer, chain.known) = (to, None);
        Ok(())
    }

    /// Where a pointer points, as an integer that is unknown if the pointer is rough.
    fn address(&mut self, pointer: Num) -> Num {
        let (rough, place) =
            (self.int_with(IntOp::And, pointer, Pointer::ROUGH), self.int_with(IntOp::And, pointer, Pointer::PLACE));
        let (is_rough, unknown_zero) = (self.int_with(IntOp::NotEqual, rough, 0), self.fresh(Cell::unknown(0), 64));
        let blurred = self.int(IntOp::Or, place, unknown_zero);
        self.select(is_rough, blurred, place, Kind::Handle)
    }

    fn compare_pointers(&mut self) -> Result<()> {
        let (a, b) = (self.operand(0)?, self.operand(1)?);
        let stride = if self.inst.op == Op::PtrDiff { self.pointer_stride(&a)? } else { 0 };
        self.ensure(a.ty.pointer().and(b.ty.pointer()).is_some())?;
        let [a, b] = [a, b].map(|pointer| self.address(Num { reg: pointer.reg, width: 64 }));
        let result = match self.inst.op {
            Op::PtrEqual => self.int(IntOp::Equal, a, b),
            Op::PtrNotEqual => self.int(IntOp::NotEqual, a, b),
            _ => {
                let distance = self.int(IntOp::Sub, a, b);
                let elements = self.int_with(IntOp::SDiv, distance, stride.into());
                self.resized(elements, self.result_scalar()?.1)
            }
        };
        self.define_nums(&[result])
    }

    pub(super) fn atomic(&mut self) -> Result<()> {
        let pointer = self.operand(0)?;
        let (_, ty) = self.pointee_type(&pointer)?;
        let Shape::Scalar(_, width) = ty.shape else {
            return Err(Refusal(format!("{} on anything but a scalar", self.inst.op)));
        };
        // What it stores may have been cut, like anything else that goes into relaxed memory.
        self.relaxed |= pointer.pointee.relaxed;
        let int = |op| AtomicOp::Combine(Combine::Int(op));
        let float = |op| AtomicOp::Combine(Combine::Float(op));
        let op = match self.inst.op {
            Op::AtomicLoad => AtomicOp::Load,
            Op::AtomicStore | Op::AtomicExchange => AtomicOp::Exchange,
            Op::AtomicCompareExchange => AtomicOp::CompareExchange { expected: self.relaxed_nums(5)?[0].reg },
            Op::AtomicIAdd | Op::AtomicIIncrement => int(IntOp::Add),
            Op::AtomicISub | Op::AtomicIDecrement => int(IntOp::Sub),
            Op::AtomicSMin => int(IntOp::SMin),
            Op::AtomicUMin => int(IntOp::UMin),
            Op::AtomicSMax => int(IntOp::SMax),
            Op::AtomicUMax => int(IntOp::UMax),
            Op::AtomicAnd => int(IntOp::And),
            Op::AtomicOr => int(IntOp::Or),
            Op::AtomicXor => int(IntOp::Xor),
            Op::AtomicFAddEXT => float(FloatOp::Add),
            Op::AtomicFMinEXT => float(FloatOp::Min),
            Op::AtomicFMaxEXT => float(FloatOp::Max),
            _ => return Err(self.unsupported()),
        };
        let operand = match self.inst.op {
            Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement => self.literal(1, width),
            Op::AtomicCompareExchange => self.relaxed_nums(4)?[0],
            _ => self.relaxed_nums(3)?[0],
        };
        let volatile = self.constant_operand(2).is_ok_and(|bits| bits & MemorySemantics::VOLATILE.bits() != 0);
        let (access, reg) = (self.access(&pointer, operand.reg, volatile)?, self.allocate(1)?);
        let index =
            push(&mut self.code.atomics, Atomic { op, access, result: Num { reg, width }, relaxed: self.relaxed });
        self.emit(Step::Atomic(index));
        if self.inst.op == Op::AtomicStore {
            return Ok(());
        }
        let reg = self.probe_load(Id(self.word(0)?), reg, &ty)?;
        self.define(reg)
    }
}

fn descriptors_in(ty: &Type) -> u32 {
    match &ty.shape {
        Shape::Array { element, count, .. } => descriptors_in(element).saturating_mul(count.unwrap_or(1)),
        _ => 1,
    }
}
