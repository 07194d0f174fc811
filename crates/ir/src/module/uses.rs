//! Definitions and use lists, threaded through the operand pool.

use super::{Inst, Module};
use crate::grammar::{self, ExtSet, Fit, Hints, Malformed};
use crate::{Id, Op};

/// Slot 0 of the pool is reserved, so that it can end a list.
const END: u32 = 0;

/// One id operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    pub inst: Inst,
    /// The place of the word in [`Module::operands`].
    pub index: usize,
}

/// The three ways to mention an id. They are listed apart because a type has thousands of values
/// and few decorations.
#[derive(Clone, Copy)]
enum Mention {
    Operand,
    Annotation,
    ResultType,
}

#[derive(Clone, Copy, Default)]
pub(super) struct IdEntry {
    pub def: Option<Inst>,
    first_mention: [u32; 3],
}

#[derive(Clone, Copy, Default)]
pub(super) struct UseLink {
    /// `None` for a word that is not an id.
    user: Option<Inst>,
    previous: u32,
    next: u32,
}

impl Module {
    /// Every operand that holds `id`, other than as the target of a name or decoration. The order
    /// is fixed but has no meaning; sorting gives oldest first.
    #[inline]
    pub fn uses(&self, id: Id) -> impl Iterator<Item = Use> + Clone {
        self.mentions(id, Mention::Operand).map(|(inst, slot)| self.use_at(inst, slot))
    }

    /// The instructions of [`Module::uses`], one for each use.
    #[inline]
    pub fn users(&self, id: Id) -> impl Iterator<Item = Inst> + Clone {
        self.mentions(id, Mention::Operand).map(|(inst, _)| inst)
    }

    /// Every place where `id` is the target of a name, a decoration or a decoration group.
    #[inline]
    pub fn annotations(&self, id: Id) -> impl Iterator<Item = Use> + Clone {
        self.mentions(id, Mention::Annotation).map(|(inst, slot)| self.use_at(inst, slot))
    }

    /// The instructions whose result type is `ty`, newest first.
    pub fn with_result_type(&self, ty: Id) -> impl Iterator<Item = Inst> + Clone {
        self.mentions(ty, Mention::ResultType).map(|(inst, _)| inst)
    }

    /// Whether anything at all refers to `id`, even a name.
    pub fn is_mentioned(&self, id: Id) -> bool {
        self.ids.get(id.index()).is_some_and(|entry| entry.first_mention != [END; 3])
    }

    /// The operands that are ids, each with its place in [`Module::operands`].
    #[inline]
    pub fn id_operands(&self, inst: Inst) -> impl Iterator<Item = (usize, Id)> + Clone {
        let links = &self.use_links[self.insts[inst.index()].slot as usize + 1..];
        let operands = self.ids(inst).iter().zip(links).enumerate();
        operands.filter(|(_, (_, link))| link.user.is_some()).map(|(index, (&id, _))| (index, id))
    }

    /// The id at that place, or `None` if it is out of range or holds a literal.
    #[inline]
    pub fn id_operand(&self, inst: Inst, index: usize) -> Option<Id> {
        let id = *self.ids(inst).get(index)?;
        self.use_links[self.insts[inst.index()].slot as usize + 1 + index].user.map(|_| id)
    }

    /// What the grammar needs to know of this module to tell an instruction's operands apart.
    #[inline(always)]
    pub fn hints(&self, op: Op, ty: Id, operands: &[u32]) -> Hints {
        let first = Id(operands.first().copied().unwrap_or_default());
        let sized_by = |ty: Option<Id>| {
            let width = ty.and_then(|ty| self.ty(ty).width()).unwrap_or(32);
            Hints { literal_words: width.div_ceil(32).clamp(1, 255) as u8, ..Hints::default() }
        };
        match op {
            Op::Constant | Op::SpecConstant => sized_by(Some(ty)),
            Op::Switch => sized_by(self.type_of(first).or_else(|| self.guessed_types.get(&first).copied())),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => Hints { set: self.ext_set(first), ..Hints::default() },
            _ => Hints::default(),
        }
    }

    #[inline]
    fn mentions(&self, id: Id, mention: Mention) -> impl Iterator<Item = (Inst, u32)> + Clone {
        let mut slot = self.ids.get(id.index()).map_or(END, |entry| entry.first_mention[mention as usize]);
        std::iter::from_fn(move || {
            let link = &self.use_links[slot as usize];
            Some((link.user?, std::mem::replace(&mut slot, link.next)))
        })
    }

    #[inline]
    fn use_at(&self, inst: Inst, slot: u32) -> Use {
        Use { inst, index: (slot - self.insts[inst.index()].slot - 1) as usize }
    }

    /// Gives `inst` its content, and enters its result and operands in the tables. An operand that
    /// cannot be an id, being 0 or past the limit, is left out of them.
    #[inline(always)]
    pub(super) fn fill(&mut self, inst: Inst, op: Op, ty: Id, result: Id, operands: &[u32]) -> Result<(), Malformed> {
        let slot = self.words.len();
        self.words.push(ty.0);
        self.words.extend_from_slice(operands);
        self.use_links.resize(self.words.len(), UseLink::default());
        let data = &mut self.insts[inst.index()];
        (data.op, data.result, data.slot) = (op, result, slot as u32);
        data.operand_count = u16::try_from(operands.len()).expect("an instruction has at most 65,535 words");
        if result != Id::NONE {
            entry(&mut self.ids, result).def = Some(inst);
            self.raise_bound(result);
        }
        link(&mut self.ids, &mut self.use_links, inst, slot, ty, Mention::ResultType);
        let Some(range) = op.id_range(operands.len()) else {
            return self.link_by_grammar(inst, slot, op, ty, operands);
        };
        let (ids, links) = (&mut self.ids, &mut self.use_links[..]);
        for index in range {
            link(ids, links, inst, slot + 1 + index, Id(operands[index]), Mention::Operand);
        }
        Ok(())
    }

    #[inline(never)]
    fn link_by_grammar(&mut self, inst: Inst, slot: usize, op: Op, ty: Id, operands: &[u32]) -> Result<(), Malformed> {
        let hints = self.hints(op, ty, operands);
        let (ids, links) = (&mut self.ids, &mut self.use_links[..]);
        let fit = grammar::walk_known(op, operands, hints, |kind, words| {
            if kind.is_id() {
                let index = words.start;
                link(ids, links, inst, slot + 1 + index, Id(operands[index]), operand_mention(op, index));
            }
        })?;
        if fit == Fit::Known { Ok(()) } else { self.note_unknown(inst, slot, ty, fit, operands) }
    }

    #[cold]
    fn note_unknown(&mut self, inst: Inst, slot: usize, ty: Id, fit: Fit, operands: &[u32]) -> Result<(), Malformed> {
        let op = self.op(inst);
        self.has_held_unknown = true;
        match (fit, operands) {
            (Fit::Longer { rest }, _) if !self.may_be_longer(op, ty) => {
                return Err(Malformed::ExtraWords(operands.len() - rest));
            }
            (_, &[ty, result, ..]) if !op.is_known() && self.op_of(Id(ty)).is_type() => {
                self.guessed_types.entry(Id(result)).or_insert(Id(ty));
            }
            // Recorded steps may name these words as operands, so they count as uses where they could be.
            _ if matches!(self.ext_inst(inst), Some((ExtSet::Unknown, _))) => {
                for (index, &word) in operands.iter().enumerate().skip(2) {
                    if self.def(Id(word)).is_some() {
                        link(&mut self.ids, &mut self.use_links, inst, slot + 1 + index, Id(word), Mention::Operand);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes the result and operands of `inst` out of the tables. Its content stays readable.
    pub(super) fn unregister(&mut self, inst: Inst) {
        let data = self.insts[inst.index()];
        for slot in data.slot..=data.slot + u32::from(data.operand_count) {
            self.unlink(slot as usize);
        }
        if self.def(data.result) == Some(inst) {
            entry(&mut self.ids, data.result).def = None;
        }
    }

    pub(super) fn relink_operand(&mut self, Use { inst, index }: Use, id: Id) {
        let slot = self.insts[inst.index()].slot as usize + 1 + index;
        self.unlink(slot);
        self.words[slot] = id.0;
        let mention = operand_mention(self.op(inst), index);
        link(&mut self.ids, &mut self.use_links, inst, slot, id, mention);
    }

    fn unlink(&mut self, slot: usize) {
        let UseLink { user: Some(_), previous, next } = std::mem::take(&mut self.use_links[slot]) else { return };
        self.use_links[next as usize].previous = previous;
        if previous != END {
            self.use_links[previous as usize].next = next;
            return;
        }
        let heads = &mut self.ids[self.words[slot] as usize].first_mention;
        heads.iter_mut().filter(|head| **head == slot as u32).for_each(|head| *head = next);
    }
}

#[inline]
fn entry(ids: &mut Vec<IdEntry>, id: Id) -> &mut IdEntry {
    if id.index() >= ids.len() {
        ids.resize(id.index() + 1, IdEntry::default());
    }
    &mut ids[id.index()]
}

#[inline(always)]
fn link(ids: &mut Vec<IdEntry>, links: &mut [UseLink], user: Inst, slot: usize, id: Id, mention: Mention) {
    if (1..Id::MAX_BOUND).contains(&id.0) {
        let next = std::mem::replace(&mut entry(ids, id).first_mention[mention as usize], slot as u32);
        links[slot] = UseLink { user: Some(user), previous: END, next };
        links[next as usize].previous = slot as u32;
    }
}

#[inline]
fn operand_mention(op: Op, index: usize) -> Mention {
    match op {
        Op::Name
        | Op::MemberName
        | Op::Decorate
        | Op::DecorateId
        | Op::DecorateString
        | Op::MemberDecorate
        | Op::MemberDecorateString
            if index == 0 =>
        {
            Mention::Annotation
        }
        Op::GroupDecorate | Op::GroupMemberDecorate if index > 0 => Mention::Annotation,
        _ => Mention::Operand,
    }
}
