//! The types, constants and values that mutations use, found in the module or added to it.

use ir::grammar::ExtSet;
use ir::{Inst, Instruction, Module, Place, Section, Type, Use, string_words};
use pipeline::scalar::{from_f64, signed};
use spirv::GlslStd450Op;

use super::Mutator;
use super::pinned::has_own_duty;
use super::roles::Role;
use crate::Construct;
use crate::operands::{FLOAT_WIDTHS, INT_WIDTHS, interesting};
use crate::prelude::*;

/// Of the values that are available, so many of the latest are drawn from.
const MOST_RECENT: usize = 12;

pub(super) fn num_of_type(module: &Module, ty: Id) -> Option<Num> {
    let (class, width) = match module.lane_ty(ty) {
        Type::Bool => (Class::Bool, 1),
        Type::Int { width: width @ (8 | 16 | 32 | 64), signed } => {
            (if signed { Class::Signed } else { Class::Unsigned }, width)
        }
        Type::Float { width: width @ (16 | 32 | 64), encoded: false } => (Class::Float, width),
        _ => return None,
    };
    let lanes = module.lanes(ty).1;
    (lanes <= 4).then_some(Num { class, width: width as Width, lanes })
}

/// The name and the capability of a width that not every target has.
fn optional(num: Num) -> Option<(Construct, Capability)> {
    let widths = if num.class == Class::Float { &FLOAT_WIDTHS[..] } else { &INT_WIDTHS };
    widths.iter().find_map(|&(name, _, (width, needs))| Some((name, needs.filter(|_| width == num.width)?)))
}

impl Mutator<'_> {
    pub fn num_of(&self, value: Id) -> Option<Num> {
        num_of_type(&self.module, self.module.value_type(value)?)
    }

    pub fn allows(&self, num: Num) -> bool {
        let has =
            |capability| self.module.has_capability(capability) || self.settings.features.has_capability(capability);
        (num.class, num.width) != (Class::Float, 8) && optional(num).is_none_or(|(_, capability)| has(capability))
    }

    pub fn fresh(&mut self) -> Id {
        let id = Id(self.module.bound());
        self.module.raise_bound(id);
        id
    }

    pub fn declare(&mut self, op: Op, ty: Id, operands: impl Operands) -> Id {
        let id = self.fresh();
        self.module.append_global(Instruction::value(op, ty, id, operands));
        id
    }

    /// The same, unless the module has one like it with no decoration.
    pub fn declare_once(&mut self, op: Op, ty: Id, operands: impl Operands) -> Id {
        let operands = operands.into_words();
        let known = self.module.find_globals(op, ty, &operands[..]).find(|&id| !self.module.is_decorated(id));
        known.unwrap_or_else(|| self.declare(op, ty, &operands[..]))
    }

    pub fn ty(&mut self, num: Num) -> Option<Id> {
        self.allows(num).then_some(())?;
        if let Some((name, capability)) = optional(num) {
            self.take(name)?;
            if !self.module.has_capability(capability) {
                let declaration = Instruction::new(Op::Capability, capability);
                self.module.insert(Place::SectionEnd(Section::Capabilities), declaration);
            }
        }
        let width = u32::from(num.width);
        let scalar = match num.class {
            Class::Bool => self.declare_once(Op::TypeBool, Id::NONE, ()),
            Class::Float => self.declare_once(Op::TypeFloat, Id::NONE, width),
            class => self.declare_once(Op::TypeInt, Id::NONE, (width, u32::from(class == Class::Signed))),
        };
        Some(if num.lanes == 1 { scalar } else { self.declare_once(Op::TypeVector, Id::NONE, (scalar, num.lanes)) })
    }

    pub fn glsl(&mut self) -> Id {
        let imports = self.module.section(Section::Imports).filter_map(|inst| self.module.result(inst));
        let known = imports.filter(|&id| self.module.ext_set(id) == ExtSet::GlslStd450).last();
        known.unwrap_or_else(|| {
            let id = self.fresh();
            let import = Instruction::declare(Op::ExtInstImport, id, &string_words("GLSL.std.450"));
            self.module.insert(Place::SectionEnd(Section::Imports), import);
            id
        })
    }

    /// `draw` gives the bits of each lane.
    pub fn constant(&mut self, num: Num, mut draw: impl FnMut(&mut Rng) -> u64) -> Option<Id> {
        let (scalar, whole) = (self.ty(num.scalar())?, self.ty(num)?);
        let lanes = Vec::from_iter((0..num.lanes).map(|_| {
            let bits = draw(&mut self.rng) & mask(num.width);
            match (num.class, num.width) {
                (Class::Bool, _) => {
                    self.declare_once(if bits == 1 { Op::ConstantTrue } else { Op::ConstantFalse }, scalar, ())
                }
                (_, 64) => self.declare_once(Op::Constant, scalar, (bits as u32, (bits >> 32) as u32)),
                (Class::Signed, width) => self.declare_once(Op::Constant, scalar, signed(bits, width) as u32),
                _ => self.declare_once(Op::Constant, scalar, bits as u32),
            }
        }));
        Some(if num.lanes == 1 { lanes[0] } else { self.declare_once(Op::ConstantComposite, whole, &lanes) })
    }

    /// One for which an operation is defined, whether or not it runs.
    pub fn constant_for(&mut self, role: Role, num: Num) -> Option<Id> {
        let highest = mask(num.width) >> 1;
        match role {
            Role::Value => self.constant(num, |rng| interesting(rng, num)),
            Role::Below(bound) => self.constant(num, |rng| u64::from(rng.random_range(0..bound.max(1))).min(highest)),
            Role::Divisor => self.constant(num, |rng| (interesting(rng, num) & highest).max(1)),
            Role::Kept | Role::Duty => None,
        }
    }

    /// The instruction ahead of which an operand can be computed.
    pub fn site_for(&self, at: Use) -> Option<Inst> {
        let (op, block) = (self.module.op(at.inst), self.module.using_block(at)?);
        let site = if op == Op::Phi || op.is_terminator() { self.module.block_exit(block) } else { at.inst };
        self.module.is_reachable(block).then_some(site)
    }

    /// Adds an instruction ahead of `site`.
    pub fn emit(&mut self, site: Inst, op: Op, num: Num, operands: impl Operands) -> Option<Id> {
        let (ty, id) = (self.ty(num)?, self.fresh());
        self.module.insert_before(site, Instruction::value(op, ty, id, operands));
        Some(id)
    }

    /// One that the function has computed or been given ahead of `site`, and that passes the test.
    pub fn live_value(&mut self, site: Inst, test: impl Fn(&Self, Id) -> bool) -> Option<Id> {
        let (module, function) = (&self.module, self.module.function_of(site)?);
        let fits = |&id: &Id| {
            module.op_of(id) != Op::Undef
                && test(self, id)
                && module.is_available_before(id, site)
                && !has_own_duty(module, id)
        };
        let all = module.parameters(function).chain(module.function_body(function));
        let values = Vec::from_iter(all.filter_map(|inst| module.result(inst)).filter(fits));
        self.any(values.into_iter().rev().take(MOST_RECENT))
    }

    /// A value of the type `to` that depends on `value`, and is defined for all that is not a NaN.
    pub fn convert(&mut self, site: Inst, mut value: Id, to: Num) -> Option<Id> {
        let mut from = self.num_of(value)?;
        if from.lanes != to.lanes {
            if from.lanes > 1 {
                let lane = self.any(0..from.lanes)?;
                value = self.emit(site, Op::CompositeExtract, from.scalar(), (value, lane))?;
            }
            from = from.with_lanes(to.lanes);
            if to.lanes > 1 {
                value = self.emit(site, Op::CompositeConstruct, from, &vec![value; to.lanes as usize])?;
            }
        }
        let float = |number: f64| move |_: &mut Rng| from_f64(number, from.width);
        match (from.class, to.class) {
            _ if from == to => Some(value),
            (Class::Bool, _) => {
                let (yes, no) = (self.constant_for(Role::Value, to)?, self.constant_for(Role::Value, to)?);
                self.emit(site, Op::Select, to, (value, yes, no))
            }
            (class, Class::Bool) => {
                let limit = self.constant_for(Role::Value, from)?;
                let op = if class == Class::Float { Op::FOrdLessThan } else { Op::SLessThan };
                self.emit(site, op, to, (value, limit))
            }
            (Class::Float, Class::Float) => self.emit(site, Op::FConvert, to, value),
            (Class::Float, _) => {
                let (least, most) = (self.constant(from, float(-127.0))?, self.constant(from, float(127.0))?);
                let small = self.extended(site, GlslStd450Op::FClamp, from, (value, least, most))?;
                self.emit(site, Op::ConvertFToS, to, small)
            }
            // So few bits that sums and products stay exact.
            (_, Class::Float) => {
                let low_bits = self.constant(from, |_| 0x3F)?;
                let small = self.emit(site, Op::BitwiseAnd, from, (value, low_bits))?;
                self.emit(site, Op::ConvertUToF, to, small)
            }
            _ if from.width == to.width => self.emit(site, Op::Bitcast, to, value),
            (_, Class::Unsigned) => self.emit(site, Op::UConvert, to, value),
            _ => self.emit(site, Op::SConvert, to, value),
        }
    }
}
