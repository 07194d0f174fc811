//! SPIR-V lets a count, an index or a selector have any width. Most languages have them in 32 bits only.

use ir::{Id, Inst, Instruction, Module, Op, Type};

use super::ingredients::{family_of, name_of};
use super::instructions_in_blocks;

/// The operations that have such an operand of another width, each with its family and the operand's place.
pub(super) fn unusual(module: &Module) -> Vec<(Inst, String, usize)> {
    let sites = |inst| {
        let places = match module.op(inst) {
            Op::Switch => 0..1,
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::VectorExtractDynamic => 1..2,
            Op::BitFieldSExtract | Op::BitFieldUExtract => 1..3,
            Op::VectorInsertDynamic => 2..3,
            Op::BitFieldInsert => 2..4,
            Op::AccessChain => 1..usize::MAX,
            _ => 0..0,
        };
        let is_unusual = move |&(at, id): &(usize, Id)| {
            places.contains(&at) && matches!(module.ty_of(id), Type::Int { width, .. } if width != 32)
        };
        let site = move |(at, _)| (inst, family_of(&name_of(module, inst)).to_owned(), at);
        module.id_operands(inst).filter(is_unusual).map(site)
    };
    instructions_in_blocks(module).flat_map(sites).collect()
}

/// It means the same if the operand's values fit.
pub(super) fn respell(module: &mut Module, inst: Inst, at: usize) -> Option<()> {
    let (mut new, id) = (module.instruction(inst), Id(module.bound() + 1));
    let old = Id(new.operands[at]);
    let Type::Int { width, signed } = module.ty_of(old) else { return None };
    let ty = module.int_type(32, signed).unwrap_or_else(|| {
        module.append_global(Instruction::declare(Op::TypeInt, Id(id.0 - 1), [32, signed.into()]));
        Id(id.0 - 1)
    });
    match module.def_if(old, Op::Constant).map(|constant| module.operands(constant)[0]) {
        Some(word) => module.append_global(Instruction::value(Op::Constant, ty, id, [word])),
        None => {
            let site = if new.op == Op::Switch { module.block_exit(module.block_of(inst)?) } else { inst };
            let convert = if signed { Op::SConvert } else { Op::UConvert };
            module.insert_before(site, Instruction::value(convert, ty, id, [old.0]))
        }
    };
    new.operands[at] = id.0;
    if new.op == Op::Switch && width == 64 {
        let cases = new.operands[2..].chunks_exact(3).flat_map(|case| [case[0], case[2]]);
        new.operands = new.operands[..2].iter().copied().chain(cases).collect();
    }
    module.replace(inst, new);
    Some(())
}
