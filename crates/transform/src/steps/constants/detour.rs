//! Giving an operand the value that it has now, by a longer way.

use ir::Operands;

use crate::outcome::without_hazards;
use crate::steps::prelude::*;

/// New declarations and code that end in a value equal to the operand's.
pub struct Detour {
    at: Use,
    site: Inst,
    old: Id,
    new: Id,
    globals: Vec<Instruction>,
    code: Vec<Instruction>,
}

impl Detour {
    pub(crate) fn apply(self, cx: &mut Context) {
        for global in self.globals {
            cx.module.append_global(global);
        }
        for inst in self.code {
            let entry = || cx.function_of(self.site).and_then(|function| cx.entry_block(function));
            let place = match (inst.op == Op::Variable).then(entry).flatten() {
                Some(entry) => Place::BlockFront(entry),
                None => Place::Before(self.site),
            };
            cx.module.insert(place, inst);
        }
        cx.module.set_use(self.at, self.new);
        cx.record_synonym(self.new, self.old);
    }
}

/// Plans a [`Detour`], taking ids in order from a list. Spare ones are not used.
pub(crate) struct Builder<'a> {
    cx: &'a Context,
    ids: std::slice::Iter<'a, Fresh>,
    detour: Detour,
}

/// Where the code for an operand goes, if the operand may be any computed value.
fn site_of(cx: &Context, at: Use) -> Check<Inst> {
    let value = cx.ids(at.inst)[at.index];
    require(
        cx.can_have_synonym(value)
            && cx.op_of(value) != Op::Undef
            && cx.type_of(value).is_some_and(|ty| cx.is_handy_type(ty)),
        "the operand is not a relevant, undecorated value of plain data",
    )?;
    cx.require_replaceable(at)?;
    without_hazards(|hazards| cx.check_operand_takes(at, None, hazards))?;
    require(cx.using_block(at).is_some_and(|block| cx.is_reachable(block)), "the block is unreachable")?;
    cx.site_for(at)
}

impl<'a> Builder<'a> {
    /// Also gives the operand's value and its type.
    pub fn new(cx: &'a Context, operand: IdUseDescriptor, ids: &'a [Fresh]) -> Check<(Self, Id, Id)> {
        let (at, old) = (cx.locate_use(operand)?, operand.id_of_interest);
        let detour = Detour { at, site: site_of(cx, at)?, old, new: old, globals: Vec::new(), code: Vec::new() };
        cx.fresh_ids().claim_all(ids.iter().copied())?;
        Ok((Builder { cx, ids: ids.iter(), detour }, old, cx.type_of(old).unwrap_or_default()))
    }

    fn next_id(&mut self) -> Check<Id> {
        self.ids.next().map(|&Fresh(id)| id).or_refuse("there are too few fresh ids")
    }

    /// Adds a constant, or with [`Id::NONE`] for `ty` a type.
    pub fn declare(&mut self, op: Op, ty: Id, operands: impl Operands) -> Check<Id> {
        let id = self.next_id()?;
        self.detour.globals.push(Instruction::value(op, ty, id, operands));
        Ok(id)
    }

    /// The same, unless there is such a constant already. It uses up an id either way, so that the later
    /// ones keep their meaning when the step that declared it is dropped.
    pub fn constant(&mut self, op: Op, ty: Id, operands: &[u32]) -> Check<Id> {
        let cx = self.cx;
        let existing = cx.find_globals(op, ty, operands).find(|&id| !cx.is_irrelevant(id) && !cx.is_decorated(id));
        let is_same = |new: &&Instruction| (new.op, new.ty, &new.operands[..]) == (op, ty, operands);
        match existing.or_else(|| self.detour.globals.iter().find(is_same).map(|new| new.result)) {
            Some(id) => self.next_id().map(|_| id),
            None => self.declare(op, ty, operands),
        }
    }

    /// A 32-bit scalar or vector whose lanes go through `words` again and again. The zeros of a vector are nulls.
    /// It uses at most [`ids_per_constant`] ids.
    pub fn lanes(&mut self, ty: Id, words: &[u32]) -> Check<Id> {
        let (scalar, count) = self.cx.lanes(ty);
        if count == 1 {
            return self.constant(Op::Constant, ty, &words[..1]);
        }
        let lane = |&word: &u32| match word {
            0 => self.constant(Op::ConstantNull, scalar, &[]).map(|id| id.0),
            _ => self.constant(Op::Constant, scalar, &[word]).map(|id| id.0),
        };
        let lanes = words.iter().take(count as usize).map(lane).collect::<Check<Vec<u32>>>()?;
        let parts: Vec<u32> = lanes.into_iter().cycle().take(count as usize).collect();
        self.constant(Op::ConstantComposite, ty, &parts)
    }

    /// Adds an instruction before the operand's, or a variable to its function.
    pub fn add(&mut self, op: Op, ty: Id, operands: impl Operands) -> Check<Id> {
        let id = self.next_id()?;
        self.detour.code.push(Instruction::value(op, ty, id, operands));
        Ok(id)
    }

    /// `value op word`, in each lane.
    pub fn add_with_constant(&mut self, op: Op, ty: Id, value: Id, word: u32) -> Check<Id> {
        let constant = self.lanes(ty, &[word])?;
        self.add(op, ty, [value, constant])
    }

    pub fn store(&mut self, pointer: Id, value: Id) {
        self.detour.code.push(Instruction::new(Op::Store, [pointer, value]));
    }

    pub fn finish(self, new: Id) -> Detour {
        Detour { new, ..self.detour }
    }
}

/// How many ids [`Builder::lanes`] takes for this many words.
pub(super) fn ids_per_constant(cx: &Context, ty: Id, words: usize) -> usize {
    if cx.lanes(ty).1 == 1 { 1 } else { words + 1 }
}

/// A 32-bit integer, or a vector of them.
pub(super) fn has_word_lanes(cx: &Context, ty: Id) -> bool {
    matches!(cx.lane_ty(ty), Type::Int { width: 32, .. })
}

pub(super) fn is_unsigned(cx: &Context, ty: Id) -> bool {
    matches!(cx.lane_ty(ty), Type::Int { signed: false, .. })
}

/// A word of the sorts at which folding goes wrong: small, negative, at a power of two, or any.
pub(super) fn awkward_word(fz: &mut Fuzzer) -> u32 {
    match fz.below(6) {
        0 | 1 => fz.between(0..=8),
        2 => fz.between(1..=8).wrapping_neg(),
        3 => (1u32 << fz.between(1..=31)) - fz.between(0..=1),
        4 => (1u32 << 31) - 1 + fz.between(0..=2),
        _ => fz.random_word(),
    }
}

impl Fuzzer<'_> {
    /// Visits one operand, with its type, of each instruction that may run. The test is given a value and its type.
    pub(crate) fn for_each_detour(
        &mut self,
        chance: Chance,
        test: impl Fn(&Context, Id, Id) -> bool,
        mut visit: impl FnMut(&mut Self, IdUseDescriptor, Id) -> Option<()>,
    ) {
        self.for_each_instruction(
            chance,
            |op| !matches!(op, Op::Variable | Op::Load | Op::Branch | Op::SelectionMerge | Op::LoopMerge),
            |fz, inst| {
                let fitting = fz.id_operands(inst).filter_map(|(index, id)| {
                    fz.value_type(id).filter(|&ty| test(fz, id, ty)).map(|ty| (Use { inst, index }, ty))
                });
                let fitting: smallvec::SmallVec<[(Use, Id); 4]> = fitting.collect();
                let (at, ty) = fz.pick(&fitting)?;
                site_of(fz, at).ok().filter(|&site| fz.inst_may_run(site))?;
                visit(fz, fz.describe_use(at), ty)
            },
        );
    }
}

/// Stores a sum of the first word of the buffer and constants. %41 is a vector type.
#[cfg(test)]
pub(super) const SUM: &str = "
    %41 = OpTypeVector %6 2
    %42 = OpConstant %6 4000000000
    %43 = OpConstantComposite %41 %42 %42
    %20 = OpLabel
    %21 = OpAccessChain %18 %17 %10 %10
    %22 = OpLoad %5 %21
    %23 = OpISub %5 %22 %12
    %24 = OpIAdd %41 %43 %43
    %25 = OpCompositeExtract %6 %24 1
    %26 = OpIAdd %5 %23 %25
          OpStore %21 %26
          OpReturn";

/// The use in [`SUM`] of the constant 12 or 43, the signed 23, or the unsigned vector 24.
#[cfg(test)]
pub(super) fn use_in_sum(id: u32) -> IdUseDescriptor {
    use crate::testing::{at, use_of};
    match id {
        12 => use_of(12, at(23, Op::ISub), 1),
        43 => use_of(43, at(24, Op::IAdd), 0),
        24 => use_of(24, at(25, Op::CompositeExtract), 0),
        _ => use_of(id, at(26, Op::IAdd), 0),
    }
}
