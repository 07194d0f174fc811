//! Mutations of one instruction's operands, literals and decorations.

use ir::{Inst, Type, Use};

use super::Mutator;
use super::roles::{Role, class_of, container, is_chain, is_handle, is_pure};
use crate::prelude::*;

impl Mutator<'_> {
    pub fn change_operand(&mut self) -> Option<()> {
        let (at, old) = self.operand(|_, _, role| role == Role::Value)?;
        let ty = self.module.type_of(old);
        let new = self.live_value(self.site_for(at)?, |m, id| id != old && m.module.type_of(id) == ty)?;
        self.module.set_use(at, new);
        Some(())
    }

    pub fn swap_operands(&mut self) -> Option<()> {
        let (first, second) = self.site(|m, inst| {
            let ids = m.module.ids(inst);
            let uses = m.module.id_operands(inst).map(|(index, _)| Use { inst, index });
            let [.., first, second] = Vec::from_iter(uses.filter(|&at| m.role(at) == Role::Value))[..] else {
                return None;
            };
            let (a, b) = (ids[first.index], ids[second.index]);
            let is_alike = a != b && m.module.type_of(a) == m.module.type_of(b);
            (is_alike && m.module.op(inst) != Op::Phi && !commutes(m.module.op(inst))).then_some((first, second))
        })?;
        self.module.edit(first.inst, |inst| inst.operands.swap(first.index, second.index));
        Some(())
    }

    /// Gives one use of a constant another, or puts one in the place of a value.
    pub fn change_constant(&mut self) -> Option<()> {
        let takes_any = self.chance(25);
        let (at, old) = self.operand(|module, id, role| {
            matches!(role, Role::Value | Role::Below(2..) | Role::Divisor) && (takes_any || module.is_global(id))
        })?;
        let (role, num) = (self.role(at), self.num_of(old)?);
        let new = match self.module.constant_bits(old) {
            Some(bits) if role == Role::Value && num.is_int() && self.chance(50) => {
                let near = self.any([bits.wrapping_add(1), bits.wrapping_sub(1), bits << 1, bits.wrapping_neg()])?;
                self.constant(num, |_| near)?
            }
            _ => self.constant_for(role, num)?,
        };
        (new != old).then(|| self.module.set_use(at, new))
    }

    /// Loads from or stores to another local variable.
    pub fn change_variable(&mut self) -> Option<()> {
        (!self.pinned.keeps_addresses).then_some(())?;
        let (inst, old) = self.site(|m, inst| {
            let &pointer = m.module.ids(inst).first().filter(|_| matches!(m.module.op(inst), Op::Load | Op::Store))?;
            (class_of(&m.module, pointer)? == StorageClass::Function).then_some((inst, pointer))
        })?;
        let module = &self.module;
        let holds_data = |def| module.variable_contents(def).is_some() && !self.pinned.holds(def);
        // One that is written ahead of this place is likely to have a value.
        let is_written = |id| {
            let is_ahead = |store| {
                let (from, to) = (module.block_of(store)?, module.block_of(inst)?);
                Some(if from == to { module.precedes(store, inst) } else { module.dominates(from, to) })
            };
            module.users(id).any(|user| module.op(user) == Op::Store && is_ahead(user) == Some(true))
        };
        let locals = module.body(module.entry_block(module.function_of(inst)?)?).filter(|&def| holds_data(def));
        let fits = |&id: &Id| id != old && module.type_of(id) == module.type_of(old) && is_written(id);
        let options = Vec::from_iter(locals.filter_map(|def| module.result(def)).filter(fits));
        let moves_handle = module.result(inst).is_some_and(|id| is_handle(module, id));
        let new = self.any(options).filter(|_| !moves_handle)?;
        self.module.set_use(Use { inst, index: 0 }, new);
        Some(())
    }

    /// Selects another part of the same type.
    pub fn change_component(&mut self) -> Option<()> {
        let (inst, whole) = self.site(|m, inst| Some((inst, m.whole_of(inst)?)))?;
        let (op, operands) = (self.module.op(inst), self.module.operands(inst));
        let (mut index, mut old) = (operands.len() - 1, operands[operands.len() - 1]);
        if is_chain(op) {
            old = self.module.constant_bits(Id(old))? as u32;
        } else if op == Op::VectorShuffle {
            index = self.any(2..operands.len())?;
            old = self.module.operands(inst)[index];
        }
        let is_alike =
            |part| op == Op::VectorShuffle || self.module.part_type(whole, part) == self.module.part_type(whole, old);
        let parts = (0..self.module.part_count(whole)?.min(64)).filter(|&part| part != old && is_alike(part));
        let mut new = self.any(Vec::from_iter(parts))?;
        if is_chain(op) {
            new = self.constant(Num::INT, |_| new.into())?.0;
        }
        self.module.edit(inst, |inst| inst.operands[index] = new);
        Some(())
    }

    /// The type that the last index of an instruction selects in, if it may select another part.
    fn whole_of(&self, inst: Inst) -> Option<Id> {
        let (module, ids) = (&self.module, self.module.ids(inst));
        let within = |composite: Id, indices: &[Id]| {
            let (_, path) = indices.split_last()?;
            path.iter().try_fold(module.type_of(composite)?, |ty, &Id(index)| module.part_type(ty, index))
        };
        match (module.op(inst), ids) {
            (Op::CompositeExtract, &[composite, ref indices @ ..])
            | (Op::CompositeInsert, &[_, composite, ref indices @ ..]) => within(composite, indices),
            (Op::VectorShuffle, &[vector, ..]) => module.type_of(vector),
            // The members of a buffer may differ in what they allow.
            (op, &[base, _, ..]) if is_chain(op) && !self.pinned.keeps_addresses => {
                let is_local = matches!(class_of(module, base)?, StorageClass::Function | StorageClass::Private);
                container(module, inst, ids.len() - 1)
                    .filter(|&ty| is_local && matches!(module.ty(ty), Type::Struct { .. }))
            }
            _ => None,
        }
    }

    /// Negates a condition, or gives a case another number.
    pub fn change_branch(&mut self) -> Option<()> {
        let is_choice = |op| matches!(op, Op::BranchConditional | Op::Switch);
        let inst = self.site(|m, inst| is_choice(m.module.op(inst)).then_some(inst))?;
        let at = Use { inst, index: 0 };
        let &selector = self.module.ids(inst).first()?;
        if self.module.op(inst) == Op::BranchConditional {
            let negated = self.emit(self.site_for(at)?, Op::LogicalNot, Num::BOOL, selector)?;
            self.module.set_use(at, negated);
            return Some(());
        }
        let stride = 1 + usize::from(self.num_of(selector)?.width.div_ceil(32));
        let cases = (2..self.module.operands(inst).len()).step_by(stride);
        let (index, bit) = (self.any(cases.clone())?, self.any(0..3)?);
        let new = self.module.operands(inst)[index] ^ 1 << bit;
        let twin = cases.clone().find(|&other| self.module.operands(inst)[other] == new);
        self.module.edit(inst, |inst| match twin {
            Some(twin) => inst.operands.swap(index, twin),
            None => inst.operands[index] = new,
        });
        Some(())
    }

    /// Adds or removes one that says how exact an operation must be. The interpreter checks a promise not to wrap.
    pub fn change_decoration(&mut self) -> Option<()> {
        use Decoration::*;
        let (name, kind) = self.any([
            ("RelaxedPrecision", RelaxedPrecision),
            ("NoContraction", NoContraction),
            ("NoSignedWrap", NoSignedWrap),
            ("NoUnsignedWrap", NoUnsignedWrap),
        ])?;
        let id = self.site(|m, inst| {
            let (id, op) = (m.module.result(inst)?, m.module.op(inst));
            let num = m.num_of(id).filter(|_| is_pure(&m.module, inst))?;
            let fits = match kind {
                RelaxedPrecision => num.width == 32,
                NoContraction => {
                    matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Dot | Op::VectorTimesScalar)
                        && !m.module.has_capability(Capability::FloatControls2)
                }
                _ => {
                    matches!(op, Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical)
                        && m.module.version() >= Version::V1_4
                }
            };
            fits.then_some(id)
        })?;
        let stated = self.module.decorations(id).find(|found| found.is(kind)).map(|found| found.inst);
        match stated {
            // That of a group serves other ids too.
            Some(inst) => (self.module.ids(inst).first() == Some(&id)).then(|| self.module.remove(inst)),
            None => self.take(name).map(|()| self.module.decorate(id, kind, ())),
        }
    }
}

fn commutes(op: Op) -> bool {
    matches!(op, Op::IAdd | Op::IMul | Op::FAdd | Op::FMul | Op::Dot | Op::IEqual | Op::INotEqual)
        || (Op::BitwiseOr..=Op::BitwiseAnd).contains(&op)
        || (Op::LogicalEqual..=Op::LogicalAnd).contains(&op)
}
