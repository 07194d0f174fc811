//! Constants and variables.

use super::{Decoder, Pointee, Refusal, Result, Value, push};
use crate::code::{BuiltInVariable, Field, Pointer, Reg, Region, RegionIndex, Step};
use crate::exec::supplies_built_in;
use crate::value::float::FloatOp;
use crate::value::{Cell, Operation};
use ir::binary::RawInstruction;
use ir::{Id, Op};
use pipeline::interface::Resource;
use pipeline::types::Type;
use pipeline::{Component, Layout};
use spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use std::sync::Arc;

/// The size of a variable that a workgroup shares, if it is within the limit.
pub(super) fn shared(cells: u64) -> Result<u32> {
    let limit = crate::code::MAX_FRAME as u64;
    if cells > limit {
        Err(Refusal(format!("a workgroup's variable of over {limit} scalars")))
    } else {
        Ok(cells as u32)
    }
}

impl<'a> Decoder<'a> {
    /// Decodes an instruction that comes before the functions. Any steps are those that start an invocation.
    pub(super) fn global(&mut self, inst: RawInstruction<'a>) {
        self.begin(inst);
        match (inst.op, inst.operands) {
            (Op::ExtInstImport, name) => {
                self.instruction_sets.insert(inst.result, ir::literal_string(name).0);
            }
            (Op::TypeArray | Op::TypeRuntimeArray, _) => self.note_padding(),
            (op, _) if op.is_type() => {}
            _ if inst.result != Id::NONE => self.declaration(),
            _ => {}
        }
    }

    /// Decodes something that does no harm unless it is used.
    pub(super) fn declaration(&mut self) {
        let declared = match self.inst.op {
            Op::Variable | Op::UntypedVariableKHR => self.variable(),
            op if op == Op::Undef || op.is_constant() => self.declare_constant(),
            _ => Err(self.unsupported()),
        };
        if let Err(refusal) = declared {
            self.refused.insert(self.inst.result, refusal);
        }
    }

    fn declare_constant(&mut self) -> Result<()> {
        let ty = self.result_type()?;
        let (reg, mut constant) = (self.allocate(ty.cells)?, true);
        if self.inst.op == Op::Undef {
            self.code.frame[reg.span(ty.cells)].fill(Cell::UNDEF);
        } else {
            for (index, component) in (0..).zip(self.declarations.constant(self.inst.result)?.components()) {
                self.code.frame[(reg + index).index()] = match component {
                    Component::Bits(bits) => Cell::exact(bits),
                    Component::Undefined => Cell::UNDEF,
                    Component::Poison => Cell::POISON,
                    Component::Rounded(bits) => {
                        let (operation, a) = (Operation::new(FloatOp::Forget, 64), self.literal(bits, 64).reg);
                        self.emit(Step::Float { operation, to: reg + index, a, b: a });
                        constant = false;
                        Cell::UNDEFINED
                    }
                };
            }
        }
        if self.relaxed && self.inst.op == Op::SpecConstantOp {
            return self.define(reg);
        }
        self.values.insert(self.inst.result, Value { reg, ty, constant, pointee: Pointee::default() });
        Ok(())
    }

    fn variable(&mut self) -> Result<()> {
        let (id, pointer) = (self.inst.result, self.result_type()?);
        let class = pointer.class().ok_or_else(|| self.odd())?;
        let (ty, rest) = match (pointer.pointer(), self.inst.operands) {
            (Some((_, ty)), [_, rest @ ..] | rest) => (ty, rest),
            (None, [_class, data, rest @ ..]) if self.is_explicit(class) => (self.declarations.ty(Id(*data))?, rest),
            (None, _) => return Err(Refusal(format!("untyped pointers to the storage class {class:?}"))),
        };
        let initializer = rest.first().map(|id| self.value(Id(*id))).transpose()?;
        let mut root = self.code.regions.len() as u32;
        match class {
            StorageClass::Output if self.interface.stage == ExecutionModel::MeshEXT => {
                self.ensure(initializer.is_none())?;
                self.mesh_output(ty)?;
            }
            StorageClass::TaskPayloadWorkgroupEXT => self.payload(ty)?,
            StorageClass::Workgroup if self.is_explicit(class) => {
                root = self.block_region(ty, initializer.is_some())?
            }
            StorageClass::Function | StorageClass::Private | StorageClass::Output | StorageClass::Input => {
                let (base, len) = (self.allocate(ty.cells)?, ty.cells);
                if matches!(class, StorageClass::Input | StorageClass::Output) {
                    self.stage_variable(class, base, ty)?;
                }
                match initializer {
                    Some(value) => {
                        self.escape(&value);
                        self.copy_value(base, len, &value)?;
                    }
                    None if class == StorageClass::Input => {}
                    None => {
                        self.moved = self.moved.saturating_add(len);
                        self.emit(Step::Undefine { to: base, len });
                    }
                }
                push(&mut self.code.regions, Region::Private { base, len });
            }
            StorageClass::Workgroup => {
                push(
                    &mut self.code.regions,
                    Region::Workgroup { len: shared(ty.cells.into())?, zeroed: initializer.is_some() },
                );
            }
            StorageClass::PushConstant => self.code.regions.push(Region::PushConstants),
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                let descriptor = self.interface.descriptors.iter().find(|descriptor| descriptor.variable == id);
                let descriptor = descriptor.ok_or_else(|| self.odd())?;
                if let Resource::Unsupported(feature) = &descriptor.resource {
                    return Err(Refusal(feature.clone()));
                }
                self.ensure(descriptor.array_length != Some(0))?;
                // Variables that share a binding see one memory. That they are `Aliased` is taken on trust.
                let region = if descriptor.buffer().is_some() { Region::Buffer } else { Region::Handle };
                self.code.regions.extend(descriptor.slots().map(region));
            }
            _ => return Err(Refusal(format!("the storage class {class:?}"))),
        }
        let volatile = class != StorageClass::Input && self.decorations.has(id, Decoration::Volatile);
        self.code.has_volatile |= volatile;
        let pointer = Pointer(Pointer::to(root).0 | if volatile { Pointer::VOLATILE } else { 0 });
        self.define_pointer(pointer, Pointee { root, relaxed: self.relaxed, ..Pointee::default() })
    }

    /// The workgroup's blocks that are `Aliased` all start at one place.
    fn block_region(&mut self, ty: &Arc<Type>, is_zeroed: bool) -> Result<RegionIndex> {
        self.ensure(ty.is_block)?;
        let layout = Layout { ty: ty.clone(), matrix: Default::default() };
        let (needed, is_aliased) =
            (shared(layout.size(0).div_ceil(4))?, self.decorations.has(self.inst.result, Decoration::Aliased));
        let region = match self.code.regions[self.aliased as usize] {
            Region::Block { ref mut words } if is_aliased => {
                *words = needed.max(*words);
                self.aliased
            }
            _ => push(&mut self.code.regions, Region::Block { words: needed }),
        };
        self.aliased = if is_aliased { region } else { self.aliased };
        if is_zeroed {
            self.visit(ty)?;
            let zeroed = &mut self.code.zeroed;
            layout.walk(0, u64::MAX, |_, at, scalar| zeroed.push((region, Field::plain(at as u32, scalar.bits as u8))));
        }
        Ok(region)
    }

    fn stage_variable(&mut self, class: StorageClass, base: Reg, ty: &Type) -> Result<()> {
        self.code.stage_variables.insert(self.inst.result, base);
        let whole = self.decorations.get(self.inst.result, None, Decoration::BuiltIn);
        let members =
            ty.members().iter().map(|member| (member.built_in, base + member.first_cell, member.layout.ty.cells));
        for (number, base, len) in members.chain([(whole, base, ty.cells)]) {
            let Some(number) = number else { continue };
            let built_in = BuiltIn::from_u32(number).ok_or_else(|| Refusal(format!("the built-in {number}")))?;
            let variable = BuiltInVariable { built_in, base, len };
            if class == StorageClass::Output {
                self.code.built_in_outputs.push(variable);
            } else if supplies_built_in(built_in) {
                self.code.built_in_inputs.push(variable);
            } else {
                return Err(Refusal(format!("the built-in {built_in:?}")));
            }
        }
        Ok(())
    }
}
