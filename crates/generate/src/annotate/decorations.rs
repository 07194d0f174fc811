//! Decorations that only reflection reads, and another way to write the rest.

use std::collections::BTreeMap;

use ir::{Instruction, Words, string_words};

use super::Sections;
use crate::prelude::*;

/// Gives inputs and outputs semantics, and buffers their types in HLSL, as DXC does.
pub(super) fn add_semantics(g: &mut Generator, sections: &mut Sections) -> Option<()> {
    if !sections.is_at_least(Version::V1_4) {
        sections.extension(g, "SPV_GOOGLE_hlsl_functionality1")?;
    }
    let has_types = g.sometimes("UserTypeGOOGLE", 30) && sections.extension(g, "SPV_GOOGLE_user_type").is_some();
    for (number, variable) in sections.globals.iter().filter(|it| it.op == Op::Variable).enumerate() {
        let (decoration, text) = match variable.operands.first().and_then(|&class| StorageClass::from_u32(class)) {
            Some(StorageClass::Input | StorageClass::Output) => (Decoration::UserSemantic, format!("TEXCOORD{number}")),
            Some(StorageClass::StorageBuffer) if has_types => (Decoration::UserTypeGOOGLE, "rwstructuredbuffer".into()),
            _ => continue,
        };
        sections
            .annotations
            .push(Instruction::new(Op::DecorateString, (variable.result, decoration, &string_words(&text))));
    }
    Some(())
}

const GROUPED: [Decoration; 9] = [
    Decoration::DescriptorSet,
    Decoration::RelaxedPrecision,
    Decoration::NoContraction,
    Decoration::Flat,
    Decoration::Block,
    Decoration::ArrayStride,
    Decoration::Offset,
    Decoration::NonWritable,
    Decoration::RowMajor,
];

/// Moves decorations that several ids or members share into groups.
pub(super) fn group(g: &mut Generator, sections: &mut Sections) -> Option<()> {
    let kinds = Vec::from_iter(GROUPED.into_iter().filter(|_| g.chance(50)).map(|kind| kind as u32));
    // By the opcode that applies the group, and the decoration: the targets.
    let mut groups = BTreeMap::<(Op, Words), Vec<u32>>::new();
    sections.annotations.retain(|it| {
        let (op, (target, decoration)) = match it.op {
            Op::Decorate => (Op::GroupDecorate, it.operands.split_at(1)),
            Op::MemberDecorate => (Op::GroupMemberDecorate, it.operands.split_at(2)),
            _ => return true,
        };
        let [kind, literals @ ..] = decoration else { return true };
        let is_grouped = kinds.contains(kind) && literals.first().is_none_or(|&literal| literal <= 16);
        if is_grouped {
            groups.entry((op, decoration.into())).or_default().extend(target);
        }
        !is_grouped
    });
    for ((op, decoration), targets) in &groups {
        let group = sections.fresh();
        sections.annotations.extend([
            Instruction::new(Op::Decorate, (group, &decoration[..])),
            Instruction::declare(Op::DecorationGroup, group, ()),
            Instruction::new(*op, (group, targets)),
        ]);
    }
    (!groups.is_empty()).then_some(())
}
