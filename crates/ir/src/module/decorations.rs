//! Names and decorations, whether direct or given through a group.

use spirv::Decoration;

use super::{Inst, Module, Place, Section, Use};
use crate::grammar::OperandKind;
use crate::{Id, Instruction, Op, Operands};

/// One decoration of an id or of one of its members.
#[derive(Clone, Copy, Debug)]
pub struct Decorated<'a> {
    /// The instruction that states it. For a group's decoration, its target is the group.
    pub inst: Inst,
    pub member: Option<u32>,
    pub number: u32,
    pub arguments: &'a [u32],
}

impl Decorated<'_> {
    pub fn kind(&self) -> Option<Decoration> {
        Decoration::from_u32(self.number)
    }

    /// Whether the tables have it. [`Decorated::kind`] lacks the newest of those.
    pub fn is_known(&self) -> bool {
        OperandKind::Decoration.enumerant(self.number).is_some()
    }

    #[inline]
    pub fn is(&self, kind: Decoration) -> bool {
        self.number == kind as u32
    }
}

impl Module {
    /// The decorations of `id` and of its members.
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = Decorated<'_>> {
        self.annotations(id).flat_map(|Use { inst, index }| {
            let (group, member) = match (self.op(inst), self.ids(inst)) {
                (Op::GroupDecorate, &[group, ..]) => (group, None),
                (Op::GroupMemberDecorate, &[group, ..]) => (group, self.operands(inst).get(index + 1).copied()),
                _ => (Id::NONE, None),
            };
            let of_group = self.annotations(group).filter_map(|target| self.stated_by(target.inst));
            self.stated_by(inst).into_iter().chain(of_group.map(move |decorated| Decorated { member, ..decorated }))
        })
    }

    fn stated_by(&self, inst: Inst) -> Option<Decorated<'_>> {
        match (self.op(inst), self.operands(inst)) {
            (Op::Decorate | Op::DecorateId | Op::DecorateString, &[_, number, ref arguments @ ..]) => {
                Some(Decorated { inst, member: None, number, arguments })
            }
            (Op::MemberDecorate | Op::MemberDecorateString, &[_, member, number, ref arguments @ ..]) => {
                Some(Decorated { inst, member: Some(member), number, arguments })
            }
            _ => None,
        }
    }

    /// The arguments of that decoration of `id` itself, if it has it.
    pub fn decoration(&self, id: Id, kind: Decoration) -> Option<&[u32]> {
        self.decorations(id).find(|found| found.is(kind) && found.member.is_none()).map(|found| found.arguments)
    }

    #[inline]
    pub fn has_decoration(&self, id: Id, kind: Decoration) -> bool {
        self.annotations(id).next().is_some() && self.decoration(id, kind).is_some()
    }

    pub fn member_decoration(&self, ty: Id, member: u32, kind: Decoration) -> Option<&[u32]> {
        self.decorations(ty).find(|found| found.is(kind) && found.member == Some(member)).map(|found| found.arguments)
    }

    /// Whether `id` or a member has any decoration. A name is none.
    #[inline]
    pub fn is_decorated(&self, id: Id) -> bool {
        self.annotations(id).any(|target| !matches!(self.op(target.inst), Op::Name | Op::MemberName))
    }

    /// Appends an `OpDecorate`.
    pub fn decorate(&mut self, id: Id, kind: Decoration, arguments: impl Operands) {
        self.insert(Place::SectionEnd(Section::Annotations), Instruction::new(Op::Decorate, (id, kind, arguments)));
    }

    /// Deletes the names and decorations of `id`, and strikes it from decoration groups.
    pub fn remove_annotations(&mut self, id: Id) {
        loop {
            let Some(Use { inst, index }) = self.annotations(id).next() else { return };
            let target_words = match self.op(inst) {
                Op::GroupDecorate => 1,
                Op::GroupMemberDecorate => 2,
                _ => 0,
            };
            if target_words == 0 || self.operands(inst).len() == 1 + target_words {
                self.remove(inst);
            } else {
                self.edit(inst, |group| drop(group.operands.drain(index..index + target_words)));
            }
        }
    }
}
