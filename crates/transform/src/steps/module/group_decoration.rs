use ir::Section;

use crate::steps::prelude::*;

message! {
    pub struct GroupDecoration {
        1 => target_id: Id,
        /// 0 for a decoration of the id itself, and 1 for one of the first member of a struct.
        2 => member_number: u32,
        3 => decoration: u32,
        4 => group_fresh_id: Fresh,
    }
}

/// A compiler that loses one of these reads or writes the wrong place. No step adds them to an old id.
const GROUPED: [Decoration; 8] = [
    Decoration::Binding,
    Decoration::DescriptorSet,
    Decoration::Location,
    Decoration::SpecId,
    Decoration::Offset,
    Decoration::ArrayStride,
    Decoration::MatrixStride,
    Decoration::RowMajor,
];

impl Transformation for GroupDecoration {
    const KIND: Kind = Kind::new::<Self>(1065, "group_decoration", "Gives a decoration through a decoration group.");

    type Plan = (Inst, Instruction);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let group = cx.fresh(self.group_fresh_id)?;
        require(GROUPED.iter().any(|&kind| kind as u32 == self.decoration), "the decoration is not one to group")?;
        require(cx.is_global(self.target_id), "the id is not a type, a constant or a global variable")?;
        let member = self.member_number.checked_sub(1);
        let mut found = cx.decorations(self.target_id).filter(|it| it.number == self.decoration && it.member == member);
        let (Some(old), None) = (found.next(), found.next()) else {
            return Err(Refusal("the id does not have that decoration just once"));
        };
        require(cx.ids(old.inst).starts_with(&[self.target_id]), "the decoration is in a group already")?;
        Ok((old.inst, Instruction::new(Op::Decorate, (group, self.decoration, old.arguments))))
    }

    fn apply(&self, (old, decoration): Self::Plan, cx: &mut Context) {
        let (Fresh(group), member) = (self.group_fresh_id, self.member_number.checked_sub(1));
        let op = if member.is_some() { Op::GroupMemberDecorate } else { Op::GroupDecorate };
        cx.module.remove(old);
        let application = Instruction::new(op, (group, self.target_id, member));
        for new in [decoration, Instruction::declare(Op::DecorationGroup, group, ()), application] {
            cx.module.insert(Place::SectionEnd(Section::Annotations), new);
        }
    }
}

/// A compiler without groups refuses the whole variant, so few runs make any.
const SHARE_OF_RUNS: Chance = Chance(12);

pub(super) const PASS: Pass = Pass {
    name: "decoration-groups",
    makes: &[&GroupDecoration::KIND],
    rate: 20..=60,
    follow_ups: &[],
    run: |fz, chance| {
        if !fz.roll(SHARE_OF_RUNS) {
            return;
        }
        let annotations: Vec<Inst> = fz.section(Section::Annotations).collect();
        fz.for_each(&annotations, chance, |fz, inst| {
            let (target_id, member_number, decoration) = match (fz.op(inst), fz.operands(inst)) {
                (Op::Decorate, &[target, decoration, ..]) => (Id(target), 0, decoration),
                (Op::MemberDecorate, &[target, member, decoration, ..]) => (Id(target), member + 1, decoration),
                _ => return None,
            };
            let group_fresh_id = fz.fresh_id();
            fz.apply(GroupDecoration { target_id, member_number, decoration, group_fresh_id })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "%20 = OpLabel\n%21 = OpAccessChain %18 %17 %10 %11\nOpStore %21 %12\nOpReturn";

    fn group(target: u32, member_number: u32, decoration: Decoration) -> GroupDecoration {
        let group_fresh_id = fresh(50 + member_number);
        GroupDecoration { target_id: Id(target), member_number, decoration: decoration as u32, group_fresh_id }
    }

    example!(GroupDecoration, Case::new(SHADER).example(group(17, 0, Decoration::Binding)));

    #[test]
    fn the_group_carries_the_decoration() {
        let diff = "
            - OpMemberDecorate %15 0 Offset 0
            ...
            OpDecorate %17 Binding 0
            + OpDecorate %51 Offset 0
            + %51 = OpDecorationGroup
            + OpGroupMemberDecorate %51 %15 0";
        let after = Case::new(SHADER).applies(group(15, 1, Decoration::Offset), diff);
        after.then(group(14, 0, Decoration::ArrayStride));
        after.refuses(GroupDecoration { group_fresh_id: fresh(60), ..group(15, 1, Decoration::Offset) }, "already");
        after.refuses(group(15, 0, Decoration::Block), "not one to group");
        after.refuses(group(15, 0, Decoration::Offset), "does not have");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
