//! Other ways to write a module that mean the same. SPIR-V has several where a compiler's own form has one, and a single
//! oversight there shows in many operations, with many messages.

use std::collections::BTreeSet;
use std::fmt;

use ir::{Id, Inst, Instruction, Module, Op, Type};
use serde::{Deserialize, Serialize};

use super::{instructions_in_blocks, signedness, widths};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Respelling {
    /// Of this family of operations.
    Signedness(String),
    /// The same.
    Widths(String),
    Alignments,
    Nulls,
    Pointers,
}

impl Respelling {
    /// Those that may change the module.
    pub(crate) fn candidates(words: &[u32]) -> BTreeSet<Respelling> {
        let Ok(module) = Module::from_words(words) else { return BTreeSet::new() };
        let signs = signedness::misleading(&module).into_iter().map(|(_, family, _)| Respelling::Signedness(family));
        let widths = widths::unusual(&module).into_iter().map(|(_, family, _)| Respelling::Widths(family));
        signs.chain(widths).chain([Respelling::Alignments, Respelling::Nulls, Respelling::Pointers]).collect()
    }

    /// Whether it is about one family of operations.
    pub(crate) fn is_narrow(&self) -> bool {
        matches!(self, Respelling::Signedness(_) | Respelling::Widths(_))
    }

    /// `None` if it changes nothing.
    pub(crate) fn apply(&self, words: &[u32]) -> Option<Vec<u32>> {
        self.rewrite(words, false)
    }

    /// A module that is disturbed as much, but keeps its spelling. If that passes too, the spelling is not the cause.
    pub(crate) fn placebo(&self, words: &[u32]) -> Option<Vec<u32>> {
        self.rewrite(words, true)
    }

    fn rewrite(&self, words: &[u32], is_placebo: bool) -> Option<Vec<u32>> {
        let mut module = Module::from_words(words).ok()?;
        let age = module.age();
        let is_changed = match self {
            Respelling::Signedness(family) => {
                for (inst, _, signed) in signedness::misleading(&module).into_iter().filter(|it| it.1 == *family) {
                    signedness::respell(&mut module, inst, signed, is_placebo)?;
                }
                module.age() > age
            }
            _ if is_placebo => false,
            Respelling::Widths(family) => {
                for (inst, _, at) in widths::unusual(&module).into_iter().filter(|it| it.1 == *family) {
                    widths::respell(&mut module, inst, at)?;
                }
                module.age() > age
            }
            Respelling::Alignments => drop_alignments(&mut module),
            Respelling::Pointers => sink_pointers(&mut module),
            Respelling::Nulls => {
                let nulls = Vec::from_iter(module.globals().filter(|&inst| module.op(inst) == Op::ConstantNull));
                nulls.into_iter().filter_map(|null| write_as_zero(&mut module, null)).count() > 0
            }
        };
        (is_changed && ir::verify::module(&module).is_ok()).then(|| module.to_words())
    }
}

/// Outside physical storage an alignment is only a hint.
fn drop_alignments(module: &mut Module) -> bool {
    const ALIGNED: u32 = spirv::MemoryAccess::ALIGNED.bits();
    let mut has_dropped = false;
    for inst in Vec::from_iter(instructions_in_blocks(module)) {
        let at = match (module.op(inst), module.operands(inst)) {
            (Op::Load, &[_, mask, _]) if mask & ALIGNED != 0 => 1,
            (Op::Store | Op::CopyMemory, &[_, _, mask, _]) if mask & ALIGNED != 0 => 2,
            _ => continue,
        };
        module.edit(inst, |access| {
            access.operands[at] &= !ALIGNED;
            access.operands.pop();
        });
        has_dropped = true;
    }
    has_dropped
}

/// Most languages have no pointer that one block makes and another uses.
fn sink_pointers(module: &mut Module) -> bool {
    let (age, mut users) = (module.age(), Vec::from_iter(instructions_in_blocks(module)));
    while let Some(user) = users.pop() {
        for (at, pointer) in Vec::from_iter(module.id_operands(user).filter(|_| module.op(user) != Op::Phi)) {
            let is_elsewhere = |&chain: &Inst| module.block_of(chain) != module.block_of(user);
            let Some(chain) = module.def_if(pointer, Op::AccessChain).filter(is_elsewhere) else { continue };
            let result = Id(module.bound());
            users.push(module.insert_before(user, Instruction { result, ..module.instruction(chain) }));
            module.edit(user, |instruction| instruction.operands[at] = result.0);
        }
    }
    module.age() > age
}

fn write_as_zero(module: &mut Module, null: Inst) -> Option<()> {
    let (ty, result) = module.result_type(null).zip(module.result(null))?;
    let zero = |module: &Module, ty, id| match module.ty(ty) {
        Type::Bool => Some(Instruction::value(Op::ConstantFalse, ty, id, &[0; 0][..])),
        scalar => {
            Some(Instruction::value(Op::Constant, ty, id, &[0, 0][..scalar.width()?.div_ceil(32).min(2) as usize]))
        }
    };
    let new = match module.ty(ty) {
        Type::Vector { component, count } => {
            let lane = Id(module.bound());
            module.insert_before(null, zero(module, component, lane)?);
            Instruction::value(Op::ConstantComposite, ty, result, &vec![lane.0; count as usize][..])
        }
        _ => zero(module, ty, result)?,
    };
    module.replace(null, new);
    Some(())
}

/// Follows "it goes away when".
impl fmt::Display for Respelling {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Respelling::Signedness(family) => write!(f, "the types of {family} have the signedness that is meant"),
            Respelling::Widths(family) => write!(f, "each count, index or selector of {family} has 32 bits"),
            Respelling::Alignments => f.write_str("no access states its alignment"),
            Respelling::Nulls => f.write_str("OpConstantNull is written as zeros"),
            Respelling::Pointers => f.write_str("each OpAccessChain is in the block that uses it"),
        }
    }
}

#[cfg(test)]
mod tests {
    use interp::{Language, Oracle, Verdict};
    use pipeline::{Inputs, Stage};

    use super::super::ingredients::tests::shader;
    use super::*;

    #[test]
    fn a_respelt_module_has_the_same_result_and_nothing_left_to_respell() {
        let words = shader(
            "%word = OpLoad %int %place Aligned 4\n%count = OpSConvert %long %null\n\
             %half = OpShiftRightLogical %int %word %count\n\
             %value = OpExtInst %int %glsl UMin %half %minus\nOpBranch %next\n%next = OpLabel",
        );
        let inputs = Inputs::made_up(Stage::new(&words).unwrap().interface(), 0, &[]).unwrap();
        let oracle = Oracle::of_words(&words, inputs, 10_000).unwrap();
        let all = Respelling::candidates(&words);
        assert_eq!(all.len(), 6);
        for respelling in all {
            let (respelt, placebo) = (respelling.apply(&words).unwrap(), respelling.placebo(&words));
            assert_eq!(respelling.apply(&respelt), None, "{respelling}");
            assert!(placebo.iter().all(|placebo| respelling.apply(placebo).is_some()));
            for other in [respelt].into_iter().chain(placebo) {
                assert!(matches!(oracle.judge(&other, Language::SpirV).unwrap().verdict, Verdict::Allowed { .. }));
            }
        }
    }
}
