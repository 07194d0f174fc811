//! Rewrites one of the donor's functions in the recipient's terms.
//!
//! Every value whose type has a counterpart gets a definition, if only a stand-in, so phis can name it in advance.

use ir::Module;
use ir::grammar::{Class, ExtSet, Hints};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{FunctionControl, LoopControl};

use super::{Donated, Donation};
use crate::rules::effects::is_pure;
use crate::steps::donation::instructions::encode;
use crate::steps::donation::limiters::MAX_LOOP_LIMIT;
use crate::steps::donation::livesafety::MAX_WORK;
use crate::steps::donation::{AddFunction, LoopLimiterInfo};
use crate::steps::prelude::*;
use crate::wire;

/// The most that a function's calls may add to it when all are inlined. Further calls are left out.
const MAX_INLINED_SIZE: usize = 1000;

/// A composite constant with more scalars than this is not spelled out.
const MAX_SPELLED_SCALARS: u64 = 32;

pub(super) struct Body<'d, 'f, 's> {
    pub donation: &'d mut Donation<'f, 's>,
    pub donor: &'s Module,
    pub step: AddFunction,
    /// The counterparts of labels and values, and of pointers, by the donor's id.
    values: FxHashMap<Id, Id>,
    pub pointers: FxHashMap<Id, Pointer>,
    /// For each pointee type, the variable that stands in for memory which is left out.
    pub scratch: FxHashMap<Id, Pointer>,
    /// These two open the first block.
    pub variables: Vec<wire::Instruction>,
    constants: Vec<wire::Instruction>,
    returns: Id,
    /// How often one instruction may run in a call.
    repeats: u64,
    /// What the calls so far add to the size and to the work of one repeat.
    called: (usize, u64),
}

impl<'d, 'f, 's> Body<'d, 'f, 's> {
    pub fn donate(donation: &'d mut Donation<'f, 's>, function: Function) -> Option<Donated> {
        let donor = donation.donor;
        let returns = donation.data_type(donor.return_type(function));
        let returns = returns.or_else(|| donation.fz.find_type(Op::TypeVoid, ()))?;
        let step = AddFunction { is_livesafe: donation.is_livesafe, ..AddFunction::default() };
        let (values, pointers, scratch, variables, constants) = Default::default();
        let (repeats, called) = (1, (0, 0));
        Body { donation, donor, step, values, pointers, scratch, variables, constants, returns, repeats, called }
            .translate(function)
    }

    fn translate(mut self, function: Function) -> Option<Donated> {
        let donor = self.donor;
        self.step.instruction.reserve(2 * donor.summary(function).size);
        let id = self.head(function)?;
        let first_label = self.step.instruction.len();
        if self.step.is_livesafe && donor.summary(function).ops.contains(&Op::LoopMerge) {
            self.declare_limiter()?;
        }
        for block in donor.blocks(function) {
            let label = self.local(donor.label(block));
            self.emit(Instruction::declare(Op::Label, label, ()));
            donor.body(block).try_for_each(|inst| self.instruction(inst))?;
        }
        self.emit(Instruction::new(Op::FunctionEnd, ()));
        let Body { donation, mut step, variables, constants, repeats, called: (size, work), .. } = self;
        step.instruction.splice(first_label + 1..first_label + 1, variables.into_iter().chain(constants));
        donation.fz.apply(step)?;
        let own = donation.fz.summary(donation.fz.function(id)?).size;
        Some(Donated { id, size: own + size, work: (own as u64 + work) * repeats })
    }

    /// Parameters whose types have no counterpart are dropped, here and in each call.
    fn head(&mut self, function: Function) -> Option<Id> {
        let (donor, id) = (self.donor, self.fresh());
        let mut parameters = Vec::new();
        for inst in donor.parameters(function) {
            let (old, ty) = (donor.result(inst)?, donor.result_type(inst)?);
            let (id, ty) = if let Some(pointee) = self.pointee_type(ty) {
                let (pointer, ty) = self.new_pointer(StorageClass::Function, pointee)?;
                self.pointers.insert(old, pointer);
                (pointer.id, ty)
            } else if let Some(ty) = self.donation.data_type(ty) {
                (self.local(old), ty)
            } else {
                continue;
            };
            parameters.push(Instruction::value(Op::FunctionParameter, ty, id, ()));
        }
        let types: Vec<Id> = parameters.iter().map(|parameter| parameter.ty).collect();
        let signature = self.donation.fz.need_function_type(self.returns, &types)?;
        let hints = FunctionControl::INLINE | FunctionControl::DONT_INLINE;
        let control = donor.operands(donor.function_def(function)).first()? & hints.bits();
        self.emit(Instruction::value(Op::Function, self.returns, id, (control, signature)));
        parameters.into_iter().for_each(|parameter| self.emit(parameter));
        Some(id)
    }

    fn declare_limiter(&mut self) -> Option<()> {
        let fz = &mut *self.donation.fz;
        let uint = fz.need_int_type(32, false)?;
        fz.need_bool_type()?;
        fz.need_pointer_type(StorageClass::Function, uint)?;
        fz.need_int(0, false)?;
        let one = fz.need_int(1, false)?;
        let is_limit = |cx: &Context, id| {
            matches!(cx.ty_of(id), Type::Int { width: 32, .. })
                && cx.reliable_bits(id).is_some_and(|limit| (2..=MAX_LOOP_LIMIT.into()).contains(&limit))
        };
        self.step.loop_limit_constant_id = fz.sample_constant(is_limit).unwrap_or(one);
        self.step.loop_limiter_variable_id = fz.fresh_id();
        self.repeats = u64::from(MAX_LOOP_LIMIT) + 1;
        Some(())
    }

    pub fn fresh(&mut self) -> Id {
        self.donation.fz.fresh_id().0
    }

    pub fn emit(&mut self, new: Instruction) {
        self.step.instruction.push(encode(&new, Hints { set: ExtSet::GlslStd450, ..Hints::default() }));
    }

    /// The counterpart of a label, or of a value that the function computes.
    pub fn local(&mut self, id: Id) -> Id {
        *self.values.entry(id).or_insert_with(|| self.donation.fz.fresh_id().0)
    }

    pub fn type_of(&mut self, value: Id) -> Option<Id> {
        self.donation.data_type(self.donor.type_of(value)?)
    }

    /// The counterpart of a value, if it is plain data.
    pub fn value(&mut self, id: Id) -> Option<Id> {
        let ty = self.type_of(id)?;
        if let Some(&known) = self.values.get(&id) {
            return Some(known);
        }
        let new = if self.donor.is_global(id) { self.constant(id, ty)? } else { self.fresh() };
        self.values.insert(id, new);
        Some(new)
    }

    /// A composite that the recipient lacks is built in the first block, which takes no declaration.
    fn constant(&mut self, id: Id, ty: Id) -> Option<Id> {
        let (donor, fz) = (self.donor, &*self.donation.fz);
        let Some(count) = fz.part_count(ty) else { return self.donation.scalar(id, ty, false) };
        let is_spelled = matches!(donor.op_of(id), Op::ConstantComposite | Op::SpecConstantComposite)
            && fz.type_summary(ty).scalars <= MAX_SPELLED_SCALARS;
        let parts = donor.ids(donor.def(id)?).iter().cycle().take(count as usize);
        let parts: Option<Vec<Id>> = is_spelled.then(|| parts.map(|&part| self.value(part)).collect()).flatten();
        let Some(parts) = parts else { return self.donation.zero(ty) };
        self.donation.fz.find_composite(ty, &parts, Relevant).or_else(|| {
            let built = self.fresh();
            let new = Instruction::value(Op::CompositeConstruct, ty, built, &parts);
            self.constants.push(encode(&new, Hints::default()));
            Some(built)
        })
    }

    /// A copy with each id replaced by its counterpart.
    fn copy(&mut self, inst: Inst) -> Option<Instruction> {
        let donor = self.donor;
        let mut new = donor.instruction(inst);
        if let Some(result) = donor.result(inst) {
            (new.ty, new.result) = (self.type_of(result)?, self.local(result));
        }
        for (index, id) in donor.id_operands(inst) {
            new.operands[index] = match donor.op_of(id) {
                Op::Label => self.local(id),
                Op::ExtInstImport => self.donation.glsl.filter(|_| donor.ext_set(id) == ExtSet::GlslStd450)?,
                _ => self.exact_operand(inst, index).or_else(|| self.value(id))?,
            }
            .0;
        }
        Some(new)
    }

    /// Fails only if the function cannot do without the instruction.
    fn instruction(&mut self, inst: Inst) -> Option<()> {
        let (donor, op) = (self.donor, self.donor.op(inst));
        let keeps_fragment_ops = self.donation.is_fragment && !self.step.is_livesafe;
        let done = match op {
            Op::Phi if self.type_of(donor.result(inst)?).is_none() => None,
            Op::Phi | Op::SelectionMerge | Op::Branch | Op::BranchConditional => {
                return self.copy(inst).map(|new| self.emit(new));
            }
            Op::Switch => {
                let hints = donor.hints(op, Id::NONE, donor.operands(inst));
                return self.copy(inst).map(|new| self.step.instruction.push(encode(&new, hints)));
            }
            Op::LoopMerge => return self.loop_merge(inst),
            _ if op.is_terminator() => return self.leave(inst, keeps_fragment_ops),
            Op::Variable => self.variable(inst),
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(inst),
            Op::Load | Op::Store | Op::CopyMemory => self.access(inst, op),
            Op::AtomicStore => self.access(inst, Op::Store),
            _ if op.class() == Class::Atomic => self.access(inst, Op::Load),
            Op::CopyObject if self.pointee_type(donor.result_type(inst)?).is_some() => self.alias(inst),
            Op::FunctionCall => self.call(inst),
            _ if is_pure(op) || op == Op::ExtInst || op.class() == Class::Derivative && keeps_fragment_ops => {
                self.copy(inst).and_then(|new| self.adapted(inst, new)).map(|new| self.emit(new))
            }
            _ => None,
        };
        done.or_else(|| self.stand_in(inst))
    }

    /// Defines the result as an operand of the same type, which keeps the flow of data, or else as zero.
    fn stand_in(&mut self, inst: Inst) -> Option<()> {
        let donor = self.donor;
        let Some((result, ty)) = donor.result(inst).and_then(|id| Some((id, self.type_of(id)?))) else {
            return Some(());
        };
        let is_alike = |&id: &Id| !donor.is_global(id) && donor.value_type(id) == donor.result_type(inst);
        let operand = donor.id_operands(inst).map(|(_, id)| id).find(is_alike);
        let source = operand.and_then(|id| self.value(id)).or_else(|| self.donation.zero(ty))?;
        let new = Instruction::value(Op::CopyObject, ty, self.local(result), source);
        self.emit(new);
        Some(())
    }

    /// A way out of the function or the shader that the recipient may not take becomes a return.
    fn leave(&mut self, inst: Inst, may_kill: bool) -> Option<()> {
        let new = match self.donor.op(inst) {
            Op::Kill | Op::TerminateInvocation if may_kill => Instruction::new(Op::Kill, ()),
            Op::Unreachable if !self.step.is_livesafe => Instruction::new(Op::Unreachable, ()),
            _ if self.donation.fz.ty(self.returns) == Type::Void => Instruction::new(Op::Return, ()),
            Op::ReturnValue => self.copy(inst)?,
            _ => Instruction::new(Op::ReturnValue, self.donation.zero(self.returns)?),
        };
        self.emit(new);
        Some(())
    }

    fn loop_merge(&mut self, inst: Inst) -> Option<()> {
        let donor = self.donor;
        let &[merge, continue_target, Id(control), ..] = donor.ids(inst) else { return None };
        let control = control & (LoopControl::UNROLL | LoopControl::DONT_UNROLL).bits();
        let new = Instruction::new(Op::LoopMerge, (self.local(merge), self.local(continue_target), control));
        self.emit(new);
        if self.step.is_livesafe {
            let mut phi_id = Vec::new();
            for phi in donor.phis(donor.block(merge)?) {
                if let Some(ty) = self.type_of(donor.result(phi)?) {
                    phi_id.push(self.donation.zero(ty)?);
                }
            }
            let loop_header_id = self.local(donor.label(donor.block_of(inst)?));
            let [load_id, increment_id, compare_id, logical_op_id] = [(); 4].map(|()| Fresh(self.fresh()));
            let info = LoopLimiterInfo { loop_header_id, load_id, increment_id, compare_id, logical_op_id, phi_id };
            self.step.loop_limiter_info.push(info);
        }
        Some(())
    }

    fn call(&mut self, inst: Inst) -> Option<()> {
        let donor = self.donor;
        let (result, (callee, arguments)) = (donor.result(inst)?, donor.ids(inst).split_first()?);
        let callee = (*self.donation.functions.get(callee)?)?;
        let (size, work) = (self.called.0 + callee.size, self.called.1 + callee.work);
        // Half of the work is kept for the function's own instructions.
        if size > MAX_INLINED_SIZE || self.step.is_livesafe && 2 * work * self.repeats > MAX_WORK {
            return None;
        }
        let mut operands: SmallVec<[Id; 8]> = SmallVec::from_slice(&[callee.id]);
        for &argument in arguments {
            if self.pointee_type(donor.type_of(argument)?).is_some() {
                operands.push(self.pointer_argument(argument, &operands)?);
            } else if self.type_of(argument).is_some() {
                operands.push(self.value(argument)?);
            }
        }
        self.called = (size, work);
        let new = Instruction::value(
            Op::FunctionCall,
            self.donation.fz.type_of(callee.id)?,
            self.local(result),
            &operands[..],
        );
        self.emit(new);
        Some(())
    }
}
