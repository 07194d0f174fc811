//! Gives a fragment shader a known image, while a compiler still has to compile all of it.

use ir::{BlockPlace, Id, Inst, Instruction, Op, Operands, Type, Version};
use spirv::{Capability, ExecutionModel, StorageClass};

use crate::facts::KnownUniform;
use crate::outcome::{OrRefuse, require};
use crate::{Check, Context, Refusal};

/// Makes the first fragment entry point write red, and puts its body behind a false condition: a comparison of two
/// uniforms if the facts give suitable ones, or else the constant. A refusal leaves the module as it was.
pub fn force_render_red(cx: &mut Context) -> Check {
    require(cx.has_capability(Capability::Shader), "the module lacks the Shader capability")?;
    let entry_point = cx.entry_points().find(|entry| entry.model == Some(ExecutionModel::Fragment));
    let entry_point = entry_point.or_refuse("the module has no fragment entry point")?;
    let function = cx.defined_function(entry_point.function)?;
    let (entry_point, body) = (entry_point.inst, cx.entry_block(function).expect("the function has a body"));
    let variables = cx.globals().filter_map(|inst| cx.pointer(cx.result(inst)?));
    let outputs: Vec<_> = variables.filter(|variable| variable.class == StorageClass::Output).collect();
    let [output] = outputs[..] else { return Err(Refusal("the module must have exactly one output variable")) };
    let (float, lanes) = cx.lanes(output.pointee);
    let is_colour = lanes == 4 && cx.ty(float) == Type::Float { width: 32, encoded: false };
    require(is_colour, "the output variable must be a vector of four 32-bit floats")?;
    let indices: usize = cx.facts.uniforms().iter().map(|uniform| uniform.descriptor.index.len()).sum();
    require(cx.bound() as usize + 16 + indices < Id::MAX_BOUND as usize, "the module has no ids to spare")?;

    let [zero, one] = [0f32, 1.0].map(|value| global(cx, Op::Constant, float, value.to_bits()));
    let exit_label = Id(cx.bound());
    let exit = cx.module.add_block(BlockPlace::FunctionEnd(function), exit_label);
    cx.module.append(exit, Instruction::new(Op::Return, ()));
    let entry = cx.module.add_block(BlockPlace::Before(body), Id(exit_label.0 + 1));
    let must_lead = |&inst: &Inst| cx.op(inst) == Op::Variable || cx.must_stay_in_entry_block(inst);
    for inst in cx.body(body).filter(must_lead).collect::<Vec<_>>() {
        cx.module.move_to(inst, ir::Place::BlockEnd(entry));
    }
    let merge = cx.module.append(entry, Instruction::new(Op::SelectionMerge, (exit_label, 0)));
    let red = compute(cx, merge, Op::CompositeConstruct, output.pointee, [one, zero, zero, one]);
    cx.module.insert_before(merge, Instruction::new(Op::Store, [output.id, red]));
    list(cx, entry_point, output.id);

    let boolean = global(cx, Op::TypeBool, Id::NONE, ());
    let condition = match ordered_uniforms(cx, float) {
        Some(uniforms) => {
            let loaded = uniforms.map(|uniform| load(cx, entry_point, merge, &uniform));
            compute(cx, merge, Op::FOrdGreaterThan, boolean, loaded)
        }
        None => global(cx, Op::ConstantFalse, boolean, ()),
    };
    let branch = Instruction::new(Op::BranchConditional, [condition, cx.label(body), exit_label]);
    cx.module.append(entry, branch);
    Ok(())
}

/// The first two uniforms that hold different constants of the module, the smaller first, unless they compare equal.
fn ordered_uniforms(cx: &Context, float: Id) -> Option<[KnownUniform; 2]> {
    let is_declared =
        |uniform: &&KnownUniform| uniform.ty == float && cx.find_by_value(float, &uniform.words).is_some();
    let mut uniforms = cx.facts.uniforms().iter().filter(is_declared);
    let first = uniforms.next()?;
    let mut pair = [first, uniforms.find(|uniform| uniform.words != first.words)?];
    // A driver may flush a subnormal number to zero.
    let value =
        |uniform: &KnownUniform| Some(f32::from_bits(uniform.words[0])).filter(|it| it.is_normal()).unwrap_or(0.0);
    pair.sort_by(|a, b| value(a).total_cmp(&value(b)));
    (value(pair[0]) < value(pair[1])).then(|| pair.map(Clone::clone))
}

fn load(cx: &mut Context, entry_point: Inst, site: Inst, uniform: &KnownUniform) -> Id {
    if cx.version() >= Version::V1_4 {
        list(cx, entry_point, uniform.variable);
    }
    let int = global(cx, Op::TypeInt, Id::NONE, [32, 1]);
    let path: Vec<Id> = uniform.descriptor.index.iter().map(|&index| global(cx, Op::Constant, int, index)).collect();
    let pointer_type = global(cx, Op::TypePointer, Id::NONE, (StorageClass::Uniform, uniform.ty));
    let pointer = compute(cx, site, Op::AccessChain, pointer_type, (uniform.variable, &path));
    compute(cx, site, Op::Load, uniform.ty, pointer)
}

fn list(cx: &mut Context, entry_point: Inst, variable: Id) {
    if !cx.entry_point(entry_point).interface.contains(&variable) {
        cx.module.append_operands(entry_point, variable);
    }
}

/// Finds or declares a type or constant.
fn global(cx: &mut Context, op: Op, ty: Id, operands: impl Operands + Copy) -> Id {
    let found = cx.find_globals(op, ty, operands).next();
    found.unwrap_or_else(|| {
        let id = Id(cx.bound());
        cx.module.append_global(Instruction::value(op, ty, id, operands));
        id
    })
}

fn compute(cx: &mut Context, site: Inst, op: Op, ty: Id, operands: impl Operands) -> Id {
    let id = Id(cx.bound());
    cx.module.insert_before(site, Instruction::value(op, ty, id, operands));
    id
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const GREY: &str = "
              OpDecorate %23 Location 0
              OpDecorate %26 Block
              OpMemberDecorate %26 0 Offset 0
              OpMemberDecorate %26 1 Offset 4
              OpDecorate %28 DescriptorSet 0
              OpDecorate %28 Binding 1
        %21 = OpTypeVector %7 4
        %22 = OpTypePointer Output %21
        %23 = OpVariable %22 Output
        %24 = OpConstant %7 0.5
        %25 = OpConstantComposite %21 %24 %24 %24 %24
        %26 = OpTypeStruct %7 %7
        %27 = OpTypePointer Uniform %26
        %28 = OpVariable %27 Uniform
        %20 = OpLabel
        %29 = OpVariable %13 Function
              OpStore %23 %25
              OpReturn";

    /// Gives the opcode of the condition, having seen every pixel red with the uniforms at these values.
    fn condition(version: Version, uniforms: [f32; 2], facts: usize) -> Op {
        let mut cx = Case::with(Stage::Fragment, version, GREY).cx;
        for (index, value) in uniforms.iter().enumerate().take(facts) {
            let json = format!(
                r#"{{"fact": [{{"constantUniformFact": {{"constantWord": [{}],
                    "uniformBufferElementDescriptor": {{"binding": 1, "index": [{index}]}}}}}}]}}"#,
                value.to_bits()
            );
            cx.facts.add(&cx.module, &crate::facts::parse(json.as_bytes()).unwrap()[0]).unwrap();
        }
        assert_eq!(force_render_red(&mut cx), Ok(()));
        Case::module(version, &ir::text::disassemble(&cx.words()).unwrap());
        let pixels = assert_finishes(&cx);
        assert!(!pixels.is_empty() && pixels.iter().all(|&pixel| pixel == 0xFF00_00FF), "{pixels:x?}");
        let entry = cx.entry_block(cx.function(MAIN).unwrap()).unwrap();
        let &[condition, if_true, _] = cx.ids(cx.terminator(entry)) else { panic!("the body is behind no condition") };
        assert_eq!(if_true, Id(20));
        cx.op_of(condition)
    }

    #[test]
    fn the_condition_is_the_constant_without_two_usable_uniforms() {
        assert_eq!(condition(Version::V1_3, [1.0, 0.5], 1), Op::ConstantFalse);
        assert_eq!(condition(Version::V1_3, [0.5, 0.5], 2), Op::ConstantFalse);
        assert_eq!(condition(Version::V1_3, [0.5, 7.0], 2), Op::ConstantFalse);
    }

    #[test]
    fn the_condition_compares_two_uniforms() {
        assert_eq!(condition(Version::V1_3, [1.0, 0.5], 2), Op::FOrdGreaterThan);
        assert_eq!(condition(Version::V1_6, [0.0, 0.5], 2), Op::FOrdGreaterThan);
    }

    #[test]
    fn refuses_what_has_no_single_colour() {
        let reason = |mut case: Case| force_render_red(&mut case.cx).unwrap_err().0;
        let fragment = |text: &str| Case::with(Stage::Fragment, Version::V1_3, text);
        assert!(reason(Case::bare()).contains("no fragment"));
        assert!(reason(fragment("%20 = OpLabel\nOpReturn")).contains("exactly one"));
        assert!(reason(fragment(&GREY.replace("%7 4", "%7 3").replace("%24 %24 %24", "%24 %24"))).contains("four"));
    }
}
