use ir::Section;

use super::names::NAMES;
use crate::steps::prelude::*;

message! {
    pub struct SetName {
        1 => target_id: Id,
        /// 0 names the id itself, and 1 the first member of a struct.
        2 => member_number: u32,
        /// A position in the list of names.
        3 => name: u32,
    }
}

impl Transformation for SetName {
    const KIND: Kind = Kind::new::<Self>(
        1062,
        "set_name",
        "Names an id or a member with a keyword of a shading language, or a name that translators generate.",
    );

    type Plan = Instruction;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Instruction> {
        let name = ir::string_words(NAMES.get(self.name as usize).or_refuse("there is no such name")?);
        let members = member_count(cx, self.target_id).or_refuse("the id is not a value, function or struct")?;
        require(self.member_number <= members, "there is no such member")?;
        let is_narrow = cx.type_of(self.target_id).is_some_and(|ty| cx.is_storage_only(ty));
        hazards.when(is_narrow, "spirv-val takes a name for a use, which an 8- or 16-bit value may not have");
        Ok(match self.member_number.checked_sub(1) {
            Some(member) => Instruction::new(Op::MemberName, (self.target_id, member, &name)),
            None => Instruction::new(Op::Name, (self.target_id, &name)),
        })
    }

    fn apply(&self, new: Instruction, cx: &mut Context) {
        let is_same = |&old: &Inst| match (cx.op(old), cx.operands(old), self.member_number.checked_sub(1)) {
            (Op::Name, _, None) => true,
            (Op::MemberName, &[_, named, ..], Some(member)) => named == member,
            _ => false,
        };
        let old = cx.annotations(self.target_id).map(|at| at.inst).find(is_same);
        match old {
            Some(old) => cx.module.replace(old, new),
            None => drop(cx.module.insert(Place::SectionEnd(Section::Names), new)),
        }
    }
}

/// For an id whose name a translator prints.
fn member_count(cx: &Context, id: Id) -> Option<u32> {
    match cx.ty(id) {
        Type::Struct { members } => Some(members.len() as u32),
        _ => (cx.value_type(id).is_some() || cx.op_of(id) == Op::Function).then_some(0),
    }
}

pub(super) const PASS: Pass = Pass {
    name: "names",
    makes: &[&SetName::KIND],
    rate: 5..=50,
    follow_ups: &[],
    run: |fz, chance| {
        let is_wanted = |&inst: &Inst| {
            let op = fz.op(inst);
            op.is_spec_constant()
                || matches!(op, Op::Variable | Op::Function | Op::FunctionParameter | Op::TypeStruct | Op::Phi)
                || op == Op::FunctionCall
        };
        let targets: Vec<Id> = fz.made_since(0).filter(is_wanted).filter_map(|inst| fz.result(inst)).collect();
        let mut name = fz.below(NAMES.len());
        fz.for_each(&targets, chance, |fz, target_id| {
            // The same name again collides, and a neighbour in the list may once both are made legal.
            name = match fz.below(4) {
                0 => name,
                1 => (name + 1) % NAMES.len(),
                _ => fz.below(NAMES.len()),
            };
            let members = member_count(fz, target_id)?;
            let member_number = fz.between(0..=members);
            fz.apply(SetName { target_id, member_number, name: name as u32 })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn name(target: u32, member_number: u32, name: u32) -> SetName {
        SetName { target_id: Id(target), member_number, name }
    }

    example!(SetName, Case::declaring("").example(name(17, 0, 3)));

    #[test]
    fn a_value_that_may_only_be_stored_gets_none() {
        Case::new(synonyms::STORAGE_ONLY).invalidates(name(23, 0, 3), "a name for a use");
    }

    #[test]
    fn a_name_is_replaced_or_added() {
        let case = Case::declaring("OpName %15 \"Old\"");
        case.applies(name(15, 0, 3), "- OpName %15 \"Old\"\n+ OpName %15 \"buffer\"");
        case.applies(name(15, 1, 0), "OpName %15 \"Old\"\n+ OpMemberName %15 0 \"active\"");
        case.refuses(name(15, 2, 0), "no such member");
        case.refuses(name(5, 0, 0), "not a value");
        case.refuses(name(17, 0, u32::MAX), "no such name");
    }

    #[test]
    fn recorded_positions_keep_their_names() {
        let bytes = NAMES[..275].iter().flat_map(|name| name.bytes().chain([0]));
        assert_eq!(bytes.fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())), 2_521_570_003);
    }

    #[test]
    fn pass() {
        Case::declaring("").is_fuzzed_by(&PASS);
    }
}
