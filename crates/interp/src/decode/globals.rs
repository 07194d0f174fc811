//! Constants and variables.

use super::types::{Shape, Type, physical_pointers};
use super::{Decoder, Pointee, Refusal, Result, Value, push};
use crate::Mode;
use crate::code::{BuiltInVariable, Pointer, Reg, Region, Step};
use crate::exec::supplies_built_in;
use crate::interface::Resource;
use crate::value::{Cell, mask};
use ir::binary::RawInstruction;
use ir::{Id, Op};
use spirv::{BuiltIn, Capability, Decoration, StorageClass};

impl<'a> Decoder<'a> {
    /// Decodes an instruction that comes before the functions. Any steps are those that start an invocation.
    pub(super) fn global(&mut self, inst: RawInstruction<'a>) {
        self.begin(inst);
        match (inst.op, inst.operands) {
            (Op::ExtInstImport, name) => {
                self.instruction_sets.insert(inst.result, ir::literal_string(name).0);
            }
            (Op::TypeForwardPointer, [pointer, ..]) => {
                self.refused.insert(Id(*pointer), physical_pointers());
            }
            _ if inst.result != Id::NONE => self.declaration(),
            _ => {}
        }
    }

    /// Decodes something that does no harm unless it is used.
    pub(super) fn declaration(&mut self) {
        let declared = match self.inst.op {
            Op::Variable => self.variable(),
            Op::Undef => self.filled(Cell::UNDEFINED),
            op if op.is_type() => self.declare_type(),
            op if op.is_constant() => self.declare_constant(),
            _ => Err(self.unsupported()),
        };
        if let Err(refusal) = declared {
            self.refused.insert(self.inst.result, refusal);
        }
    }

    fn define_constant(&mut self, reg: Reg) -> Result<()> {
        let value = Value { reg, ty: self.result_type()?, constant: true, pointee: Pointee::default() };
        self.values.insert(self.inst.result, value);
        Ok(())
    }

    fn filled(&mut self, cell: Cell) -> Result<()> {
        let cells = self.result_type()?.cells;
        let reg = self.allocate(cells)?;
        self.code.frame[reg.span(cells)].fill(cell);
        self.define_constant(reg)
    }

    fn declare_constant(&mut self) -> Result<()> {
        let inst = self.inst;
        match (inst.op, inst.operands) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => self.filled(Cell::exact(1)),
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => self.filled(Cell::exact(0)),
            (Op::Constant | Op::SpecConstant, words) => {
                let (_, width) = self.result_type()?.scalar().ok_or_else(|| self.malformed())?;
                let bits = words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
                self.filled(Cell::exact(bits & mask(width)))
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                self.folded(RawInstruction { op: Op::CompositeConstruct, ..inst })
            }
            (Op::SpecConstantOp, [op, operands @ ..]) => {
                self.folded(RawInstruction { op: Op(*op as u16), operands, ..inst })
            }
            _ => Err(self.unsupported()),
        }
    }

    /// Decodes an operation on constants, and runs its steps now.
    fn folded(&mut self, inst: RawInstruction<'a>) -> Result<()> {
        let (start, moved, probing) = (self.code.steps.len(), self.moved, self.probing.take());
        (self.inst, self.relaxed) = (inst, false);
        let decoded = if inst.op == Op::FunctionCall { Err(self.malformed()) } else { self.instruction() };
        (self.moved, self.probing) = (moved, probing);
        self.code.origins.truncate(start);
        let steps = self.code.steps.split_off(start);
        decoded?;
        let reg = self.values.remove(&inst.result).ok_or_else(|| self.malformed())?.reg;
        for step in steps {
            // A specialisation constant that divides by zero is merely undefined, as its register already is.
            step.compute(&mut self.code.frame, Mode::Strict).map(drop).ok_or_else(|| self.unsupported())?;
        }
        self.define_constant(reg)
    }

    fn variable(&mut self) -> Result<()> {
        let (id, pointer) = (self.inst.result, self.result_type()?);
        let (class, ty) = pointer.pointer().ok_or_else(|| self.malformed())?;
        let initializer = self.inst.operands.get(1).map(|id| self.value(Id(*id))).transpose()?;
        let root = self.code.regions.len() as u32;
        match class {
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
                let explicit = self.interface.capabilities.contains(&Capability::WorkgroupMemoryExplicitLayoutKHR);
                if explicit || ty.cells as usize > crate::code::MAX_FRAME {
                    return Err(Refusal("workgroup memory with an explicit layout, or of over 2^20 scalars".into()));
                }
                push(&mut self.code.regions, Region::Workgroup { len: ty.cells, zeroed: initializer.is_some() });
            }
            StorageClass::PushConstant => self.code.regions.push(Region::PushConstants),
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                let descriptor = self.interface.descriptors.iter().find(|descriptor| descriptor.variable == id);
                let descriptor = descriptor.ok_or_else(|| self.malformed())?;
                if let Resource::Unsupported(feature) = &descriptor.resource {
                    return Err(Refusal(feature.clone()));
                }
                self.ensure(descriptor.array_length != Some(0))?;
                let region = if descriptor.buffer().is_some() { Region::Buffer } else { Region::Handle };
                self.code.regions.extend(descriptor.slots().map(region));
            }
            _ => return Err(Refusal(format!("the storage class {class:?}"))),
        }
        let volatile = class != StorageClass::Input && self.decorations.get(id, None, Decoration::Volatile).is_some();
        self.code.has_volatile |= volatile;
        let pointer = Pointer(Pointer::to(root).0 | if volatile { Pointer::VOLATILE } else { 0 });
        self.define_pointer(pointer, Pointee { root, relaxed: self.relaxed, ..Pointee::default() })
    }

    fn stage_variable(&mut self, class: StorageClass, base: Reg, ty: &Type) -> Result<()> {
        self.code.stage_variables.insert(self.inst.result, base);
        let whole = self.decorations.get(self.inst.result, None, Decoration::BuiltIn);
        let members = if let Shape::Struct(members) = &ty.shape { &members[..] } else { &[] };
        let members = members.iter().map(|member| (member.built_in, base + member.first_cell, member.ty.cells));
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
