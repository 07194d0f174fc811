//! In SPIR-V the operation says whether an integer is signed, and its type does not. In most compilers the type does.

use ir::grammar::Class;
use ir::{Id, Inst, Instruction, Module, Op, Type};

use super::ingredients::{family_of, name_of};
use super::instructions_in_blocks;

/// The operations whose types say something else than they do, each with its family and the signedness that it means.
pub(super) fn misleading(module: &Module) -> Vec<(Inst, String, bool)> {
    let site = |inst| {
        use Class::*;
        let op = module.op(inst);
        let computes = matches!(op.class(), Arithmetic | Bit | Conversion | RelationalAndLogical) && op != Op::Bitcast
            || module.ext_inst(inst).is_some() && !module.is_non_semantic(inst);
        let (result, name) = (module.result_type(inst).filter(|_| computes)?, name_of(module, inst));
        let operands = module.id_operands(inst).filter_map(|(_, id)| module.type_of(id));
        // If it says nothing, integers follow their result, and bits that come of something else are unsigned.
        let takes_integers = operands.clone().any(|ty| is_signed(module, ty).is_some());
        let signed = meant(&name).or(is_signed(module, result).filter(|_| takes_integers)).unwrap_or(false);
        let mut types = operands.chain([result]);
        types.any(|ty| is_signed(module, ty) == Some(!signed)).then(|| (inst, family_of(&name).to_owned(), signed))
    };
    instructions_in_blocks(module).filter_map(site).collect()
}

fn meant(name: &str) -> Option<bool> {
    let has = |letter: &str| {
        let mut after = name.match_indices(letter).map(|(at, _)| &name[at + 1..]);
        after.any(|rest| rest.is_empty() || rest.starts_with(char::is_uppercase))
    };
    let says = |letter, shift| has(letter) || name.ends_with(shift);
    says("S", "RightArithmetic").then_some(true).or(says("U", "RightLogical").then_some(false))
}

fn is_signed(module: &Module, ty: Id) -> Option<bool> {
    if let Type::Int { signed, .. } = module.lane_ty(ty) { Some(signed) } else { None }
}

/// Gives an operation the types that it means. A placebo makes the same casts, but casts straight back.
pub(super) fn respell(module: &mut Module, inst: Inst, signed: bool, is_placebo: bool) -> Option<()> {
    for (at, id) in Vec::from_iter(module.id_operands(inst)) {
        let Some(ty) = module.type_of(id).filter(|&ty| is_signed(module, ty) == Some(!signed)) else { continue };
        let other = flipped(module, ty)?;
        let new = match constant_as(module, id, other) {
            Some(_) if is_placebo => id,
            Some(constant) => constant,
            None => {
                let cast = cast_before(module, inst, id, other);
                if is_placebo { cast_before(module, inst, cast, ty) } else { cast }
            }
        };
        module.edit(inst, |instruction| instruction.operands[at] = new.0);
    }
    let old = module.instruction(inst);
    if is_signed(module, old.ty) == Some(!signed) {
        let (other, inner) = (flipped(module, old.ty)?, Id(module.bound()));
        module.insert_before(inst, Instruction { ty: if is_placebo { old.ty } else { other }, result: inner, ..old });
        let inner = if is_placebo { cast_before(module, inst, inner, other) } else { inner };
        module.replace(inst, Instruction::value(Op::Bitcast, old.ty, old.result, [inner.0]));
    }
    Some(())
}

/// Whether the first invalid instruction is in a function, and would be right if an operand had the other signedness.
pub(super) fn has_missigned_operand(words: &[u32]) -> bool {
    let Ok(module) = Module::from_words(words) else { return false };
    let at_fault = ir::verify::module(&module).err().and_then(|error| error.inst);
    let Some(inst) = at_fault.filter(|&inst| module.block_of(inst).is_some()) else { return false };
    let is_valid_with_another = |at: usize, id: Id, is_flipped: bool| {
        let mut module = module.clone();
        let own = module.type_of(id).filter(|&ty| is_signed(&module, ty).is_some())?;
        let ty = if is_flipped { flipped(&mut module, own)? } else { own };
        let other = Id(module.bound());
        module.append_global(Instruction::value(Op::Undef, ty, other, [0; 0]));
        module.edit(inst, |instruction| instruction.operands[at] = other.0);
        Some(ir::verify::instruction(&module, inst).is_ok())
    };
    let mut operands = module.id_operands(inst);
    operands.any(|(at, id)| [true, false].map(|it| is_valid_with_another(at, id, it)) == [Some(true), Some(false)])
}

fn cast_before(module: &mut Module, site: Inst, value: Id, ty: Id) -> Id {
    let id = Id(module.bound());
    module.insert_before(site, Instruction::value(Op::Bitcast, ty, id, [value.0]));
    id
}

fn flipped(module: &mut Module, ty: Id) -> Option<Id> {
    let (op, operands) = match module.ty(ty) {
        Type::Int { width, signed } => (Op::TypeInt, [width, (!signed).into()]),
        Type::Vector { component, count } => (Op::TypeVector, [flipped(module, component)?.0, count]),
        _ => return None,
    };
    Some(module.find_type(op, operands).unwrap_or_else(|| {
        let id = Id(module.bound());
        module.append_global(Instruction::declare(op, id, operands));
        id
    }))
}

/// A cast would keep a compiler from folding it.
fn constant_as(module: &mut Module, id: Id, ty: Id) -> Option<Id> {
    let mut new = module.instruction(module.def(id)?);
    match (new.op, module.ty(ty)) {
        // The high bits of a narrow literal follow its type.
        (Op::Constant, Type::Int { width: width @ ..32, signed }) => {
            let high = new.operands[0] << (32 - width);
            new.operands[0] = if signed { ((high as i32) >> (32 - width)) as u32 } else { high >> (32 - width) };
        }
        (Op::Constant | Op::ConstantNull, _) => {}
        (Op::ConstantComposite, Type::Vector { component, .. }) => {
            for part in &mut new.operands {
                *part = constant_as(module, Id(*part), component)?.0;
            }
        }
        _ => return None,
    }
    let result = Id(module.bound());
    module.append_global(Instruction { ty, result, ..new });
    Some(result)
}

#[cfg(test)]
mod tests {
    use super::super::ingredients::tests::shader;
    use super::*;

    #[test]
    fn a_missigned_operand_is_told_from_other_faults_whatever_uses_it() {
        let is_missigned =
            |code: &str| has_missigned_operand(&shader(&format!("%bits = OpBitcast %uint %minus\n{code}")));
        assert!(is_missigned("%value = OpCopyObject %int %bits"));
        assert!(is_missigned("%value = OpSelect %int %true %bits %zero"));
        assert!(is_missigned("%value = OpNot %uint %zero"));
        assert!(is_missigned("OpBranch %next\n%next = OpLabel\n%value = OpPhi %int %bits %entry"));

        assert!(!is_missigned("%value = OpIAdd %int %bits %zero"));
        assert!(!is_missigned("%value = OpSConvert %long %zero"));
        assert!(!is_missigned("%value = OpIAdd %int %later %zero\n%later = OpNot %int %zero"));
    }

    #[test]
    fn an_output_may_have_used_up_the_ids() {
        let mut words = shader("%value = OpNot %uint %zero");
        words[3] = 4_194_303;
        assert!(has_missigned_operand(&words));
    }
}
