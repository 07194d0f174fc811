//! Keeps a stage that checks text from folding constants, for one that is known to get some wrong.

use ir::grammar::Class;
use ir::{Id, Inst, Instruction, Module, Op, Place};
use spirv::StorageClass;

use super::instructions_in_blocks;

/// The same module, in which each operation on constants alone loads one of them from a variable. `None` if it has
/// no such operation.
pub(crate) fn unfoldable(words: &[u32]) -> Option<Vec<u32>> {
    let mut module = Module::from_words(words).ok()?;
    let sites: Vec<_> =
        instructions_in_blocks(&module).filter_map(|inst| Some((inst, foldable_operand(&module, inst)?))).collect();
    for &(inst, (at, constant)) in &sites {
        let [pointer, variable, loaded] = [0, 1, 2].map(|offset| Id(module.bound() + offset));
        let (ty, entry) = (module.type_of(constant)?, module.entry_block(module.function_of(inst)?)?);
        let class = StorageClass::Function as u32;
        module.append_global(Instruction::declare(Op::TypePointer, pointer, [class, ty.0]));
        module
            .insert(Place::BlockFront(entry), Instruction::value(Op::Variable, pointer, variable, [class, constant.0]));
        module.insert_before(inst, Instruction::value(Op::Load, ty, loaded, [variable.0]));
        module.edit(inst, |instruction| instruction.operands[at] = loaded.0);
    }
    (!sites.is_empty()).then(|| module.to_words())
}

fn foldable_operand(module: &Module, inst: Inst) -> Option<(usize, Id)> {
    use Class::*;
    let computes = matches!(module.op(inst).class(), Arithmetic | Bit | Composite | Conversion | RelationalAndLogical)
        || module.ext_inst(inst).is_some() && !module.is_non_semantic(inst);
    let mut values = module.id_operands(inst).filter(|&(_, id)| module.type_of(id).is_some());
    let is_constant = |(_, id)| module.op_of(id).class() == ConstantCreation;
    (computes && values.clone().all(is_constant)).then(|| values.next()).flatten()
}

#[cfg(test)]
mod tests {
    use interp::{Language, Oracle, Verdict};
    use pipeline::{Inputs, Stage};

    use super::*;

    #[test]
    fn a_module_keeps_its_result_and_has_nothing_left_to_fold() {
        let text = r#"OpCapability Shader
            %glsl = OpExtInstImport "GLSL.std.450"
            OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main "main" %colour
            OpExecutionMode %main OriginUpperLeft
            OpDecorate %colour Location 0
            %void = OpTypeVoid
            %function = OpTypeFunction %void
            %float = OpTypeFloat 32
            %vector = OpTypeVector %float 4
            %pointer = OpTypePointer Output %vector
            %colour = OpVariable %pointer Output
            %half = OpConstant %float 0.5
            %main = OpFunction %void None %function
            %entry = OpLabel
            %sign = OpExtInst %float %glsl FSign %half
            %square = OpFMul %float %half %half
            %value = OpCompositeConstruct %vector %sign %square %half %half
            OpStore %colour %value
            OpReturn
            OpFunctionEnd"#;
        let words = ir::text::assemble(text, ir::Version::V1_3).unwrap();
        let hidden = unfoldable(&words).unwrap();
        ir::verify::module(&Module::from_words(&hidden).unwrap()).unwrap();
        assert_eq!(ir::binary::instructions(&hidden).filter(|instruction| instruction.op == Op::Load).count(), 2);
        assert_eq!(unfoldable(&hidden), None);
        let inputs = Inputs::made_up(Stage::new(&words).unwrap().interface(), 0, &[]).unwrap();
        let judgement = Oracle::of_words(&words, inputs, 10_000).unwrap().judge(&hidden, Language::SpirV).unwrap();
        assert!(matches!(judgement.verdict, Verdict::Allowed { .. }));
    }
}
