//! Other operations in the place of one. If a failure stays with them, it does not need that one.

use ir::{Inst, Instruction, Module, Op};
use spirv::GlslStd450Op;

use super::ingredients::{family_of, name_of};
use super::instructions_in_blocks;

/// With how many operands each takes. The verifier says which of them fit.
const PLAIN: [(Op, usize); 25] = [
    (Op::IAdd, 2),
    (Op::BitwiseXor, 2),
    (Op::IMul, 2),
    (Op::FAdd, 2),
    (Op::FMul, 2),
    (Op::FSub, 2),
    (Op::INotEqual, 2),
    (Op::IEqual, 2),
    (Op::ULessThan, 2),
    (Op::SLessThan, 2),
    (Op::FOrdLessThan, 2),
    (Op::LogicalNotEqual, 2),
    (Op::LogicalOr, 2),
    (Op::LogicalAnd, 2),
    (Op::AtomicIAdd, 4),
    (Op::AtomicOr, 4),
    (Op::AtomicXor, 4),
    (Op::Not, 1),
    (Op::FNegate, 1),
    (Op::LogicalNot, 1),
    (Op::Any, 1),
    (Op::All, 1),
    (Op::ConvertUToF, 1),
    (Op::ConvertFToU, 1),
    (Op::Bitcast, 1),
];

/// Valid modules in which every operation of this name is one of another family. They compute something else.
pub(crate) fn substitutes(words: &[u32], name: &str, is_judged: bool) -> impl Iterator<Item = Vec<u32>> {
    let module = Module::from_words(words).ok();
    let sites = module.iter().flat_map(|module| {
        instructions_in_blocks(module)
            .filter(|&inst| module.result_type(inst).is_some() && name_of(module, inst) == name)
    });
    let sites: Vec<Inst> = sites.collect();
    // An atomic is a common way to put a result where it is seen, and only another can do that.
    let is_other =
        move |op: String| family_of(&op) != family_of(name) || is_judged && family_of(name) == "atomics" && op != name;
    let others = PLAIN.into_iter().filter(move |(op, _)| is_other(op.to_string()));
    // Nothing plain makes a colour of a word.
    let unpacking = (name == "UnpackUnorm4x8").then_some(None);
    others.map(Some).chain(unpacking).filter_map(move |plain| {
        let mut module = module.clone().filter(|_| !sites.is_empty())?;
        for &site in &sites {
            let mut new = module.instruction(site);
            match plain {
                Some((op, count)) => {
                    let first = if new.op == Op::ExtInst { 2 } else { 0 };
                    let ids = module.id_operands(site).filter(|&(at, _)| at >= first).map(|(_, id)| id.0);
                    let operands = Some(Vec::from_iter(ids.take(count))).filter(|ids| ids.len() == count)?;
                    new = Instruction::value(op, new.ty, new.result, &operands[..]);
                }
                None => new.operands[1] = GlslStd450Op::UnpackSnorm4x8 as u32,
            }
            module.replace(site, new);
        }
        ir::verify::module(&module).is_ok().then(|| module.to_words())
    })
}

#[cfg(test)]
mod tests {
    use super::super::Contents;
    use super::super::ingredients::tests::shader;
    use super::*;

    #[test]
    fn only_what_fits_takes_the_place_of_an_operation() {
        let words = shader("%value = OpExtInst %int %glsl SMin %minus %zero");
        let names = substitutes(&words, "SMin", true).map(|other| Contents::of(&other).telling().to_string());
        assert_eq!(Vec::from_iter(names.take(4)), ["OpIAdd", "OpBitwiseXor", "OpIMul", "OpNot"]);
        assert_eq!(substitutes(&words, "OpSwitch", true).count(), 0);
    }
}
