//! Access chains.

use super::{Decoder, Pointee, Refusal, Result, Value};
use crate::code::{Extent, Num, Pointer, Reg, Step};
use crate::value::float::FloatOp;
use crate::value::signed;
use ir::{Id, Op};
use pipeline::Layout;
use pipeline::interface::Descriptor;
use pipeline::types::{Shape, Type};
use spirv::StorageClass;
use std::sync::Arc;

/// How a matrix lies is written on the struct around it, which a pointer forgets when it is passed on.
pub(super) fn known_layout(ty: &Type, pointee: Pointee) -> Result<()> {
    match &ty.shape {
        Shape::Array { element, .. } => known_layout(element, pointee),
        Shape::Matrix(..) if pointee.matrix.stride.is_none() => {
            Err(Refusal("a matrix in a buffer with no known stride".into()))
        }
        _ => Ok(()),
    }
}

fn is_descriptor_array(class: StorageClass, ty: &Type) -> bool {
    let Shape::Array { element, .. } = &ty.shape else { return false };
    class == StorageClass::UniformConstant
        || (matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer) && element.is_block)
}

fn descriptors_in(ty: &Type) -> u32 {
    match &ty.shape {
        Shape::Array { element, count, .. } => descriptors_in(element).saturating_mul(count.unwrap_or(1)),
        _ => 1,
    }
}

/// An access chain, part of the way along. While it is constant, it takes no steps.
struct Chain {
    class: StorageClass,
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

impl<'a> Decoder<'a> {
    /// The instruction's base, the chain that starts there, and the operands after it.
    fn start_chain(&mut self) -> Result<(Value, Chain, &'a [u32])> {
        let is_typed = matches!(
            self.inst.op,
            Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::PtrAccessChain
                | Op::InBoundsPtrAccessChain
                | Op::ArrayLength
        );
        let (base_type, base, rest) = match is_typed {
            true => self.operands_and_rest().map(|([base], rest)| (None, base, rest))?,
            false => self.operands_and_rest().map(|([base_type, base], rest)| (Some(base_type), base, rest))?,
        };
        let base = self.value(base)?;
        let class = base.ty.class().filter(|&class| is_typed || self.is_explicit(class)).ok_or_else(|| self.odd())?;
        let (ty, pointee) = match base_type {
            None => (self.declarations.pointee(&base.ty).ok_or_else(|| self.odd())??.clone(), base.pointee),
            Some(base_type) => (self.ty(base_type)?, Pointee { matrix: Default::default(), ..base.pointee }),
        };
        let known = self.constant(&base).filter(|_| !base.ty.is_address()).map(Pointer);
        let chain = Chain { class, pointer: base.reg, known, ty, pointee };
        Ok((base, chain, rest))
    }

    fn chain_reg(&mut self, chain: &Chain) -> Reg {
        chain.known.map_or(chain.pointer, |known| self.literal(known.0, 64).reg)
    }

    pub(super) fn array_length(&mut self) -> Result<()> {
        let (base, mut chain, &[member]) = self.start_chain()? else { return Err(self.odd()) };
        self.ensure(!base.ty.is_address() && self.is_explicit(chain.class))?;
        self.member(&mut chain, member)?;
        let (array, stride, to) = (self.chain_reg(&chain), chain.stride(), self.allocate(1)?);
        self.ensure(stride > 0)?;
        self.emit(Step::ArrayLength { to, array, stride });
        self.define(to)
    }

    /// With `has_element`, the first index moves the base itself.
    pub(super) fn chain(&mut self, has_element: bool) -> Result<()> {
        let (base, mut chain, indices) = self.start_chain()?;
        let mut indices = indices.iter().map(|id| Id(*id));
        if has_element {
            let index = self.value(indices.next().ok_or_else(|| self.odd())?)?;
            let stride = self.pointer_stride(&base)?;
            self.element(&mut chain, &index, stride, Extent::Any)?;
        }
        indices.try_for_each(|id| self.follow(&mut chain, id))?;
        chain.pointee.relaxed |= self.relaxed;
        let ty = self.result_type()?;
        self.ensure(ty.class() == Some(chain.class))?;
        if let Some(known) = chain.known {
            return self.define_pointer(known, chain.pointee);
        }
        self.values.insert(self.inst.result, Value { reg: chain.pointer, ty, constant: false, pointee: chain.pointee });
        Ok(())
    }

    fn follow(&mut self, chain: &mut Chain, id: Id) -> Result<()> {
        let ty = chain.ty.clone();
        if let Shape::Cooperative { component, .. } = &ty.shape {
            // Which component an index names is the driver's choice.
            let index = self.value(id)?;
            let reg = self.unary(FloatOp::Forget, self.nums_of(&index)?[0]).reg;
            chain.ty = component.clone();
            return self.element(chain, &Value { reg, constant: false, ..index }, 1, Extent::Below(ty.cells));
        }
        let Some((element, count)) = ty.elements() else {
            let index = self.constant(self.definition(id)?).ok_or_else(|| self.odd())?;
            return self.member(chain, index as u32);
        };
        let index = self.value(id)?;
        let (stride, extent) = if is_descriptor_array(chain.class, &ty) {
            (descriptors_in(element), Extent::Descriptors(count.unwrap_or(Descriptor::RUNTIME_LENGTH)))
        } else if self.is_explicit(chain.class) {
            known_layout(&ty, chain.pointee)?;
            (chain.stride(), count.map_or(Extent::Runtime, Extent::Below))
        } else {
            (element.cells, count.map_or(Extent::Runtime, Extent::Below))
        };
        chain.ty = element.clone();
        self.element(chain, &index, stride, extent)
    }

    fn member(&mut self, chain: &mut Chain, index: u32) -> Result<()> {
        let ty = chain.ty.clone();
        let member = ty.members().get(index as usize).ok_or_else(|| self.odd())?;
        let offset = if self.is_explicit(chain.class) { member.offset } else { member.first_cell };
        let volatile = member.volatile;
        if chain.class == StorageClass::PhysicalStorageBuffer {
            chain.pointee.volatile |= volatile;
            if offset != 0 {
                let one = self.literal(1, 32);
                self.offset(chain, one, offset, Extent::Any)?;
            }
        } else if let Some(known) = &mut chain.known {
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

    fn offset(&mut self, chain: &mut Chain, index: Num, stride: u32, extent: Extent) -> Result<()> {
        let to = self.allocate(1)?;
        self.emit(Step::Offset { to, base: chain.pointer, index, stride, extent });
        chain.pointer = to;
        Ok(())
    }

    fn element(&mut self, chain: &mut Chain, index: &Value, stride: u32, extent: Extent) -> Result<()> {
        let num @ Num { reg, width } = self.nums_of(index)?[0];
        if chain.class == StorageClass::PhysicalStorageBuffer {
            return self.offset(chain, num, stride, extent);
        }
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
}
