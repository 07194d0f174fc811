//! Modules from the builder.

use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use spirv_morph_ir::build::{Builder, Emit, Shape};
use spirv_morph_ir::{Module, Op, Version, binary, verify};

fn operands_of(words: &[u32], op: Op) -> Vec<Vec<u32>> {
    binary::instructions(words).filter(|inst| inst.op == op).map(|inst| inst.operands.to_vec()).collect()
}

fn compute_shader(version: Version) -> Vec<u32> {
    let mut builder = Builder::new(version);
    let uint = builder.ty(Shape::UINT);
    let index = builder.variable(StorageClass::Input, uint);
    builder.decorate(index, Decoration::BuiltIn, BuiltIn::LocalInvocationIndex as u32);
    let array = builder.ty(Shape::Array(uint, 4));
    let holder = builder.ty(Shape::Struct(vec![uint, array]));
    let shared = builder.variable(StorageClass::Workgroup, holder);
    let double = builder.function(Shape::UINT, &[uint], |body, given| {
        let sum = body.value(Op::IAdd, uint, (given[0], given[0]));
        body.effect(Op::ReturnValue, sum);
    });
    let main = builder.function(Shape::Void, &[], |body, _| {
        let index = body.load(index);
        body.switch(index, 3, |body, case| {
            if case == 2 {
                return body.effect(Op::Return, ());
            }
            // Declared here, it must still come first in the function.
            let local = body.local(uint);
            let value = body.call(double, &[index]);
            body.store(local, value);
            let array = body.part(shared, 1);
            let element = body.element(array, index);
            body.store(element, value);
        });
    });
    builder.entry_point(ExecutionModel::GLCompute, main, "main");
    builder.mode(main, ExecutionMode::LocalSize, [4, 1, 1]);
    builder.finish()
}

#[test]
fn a_built_module_is_valid_and_lists_what_its_version_asks_for() {
    for (version, listed) in [(Version::V1_3, 1), (Version::V1_4, 2)] {
        let words = compute_shader(version);
        verify::module(&Module::from_words(&words).unwrap()).unwrap();
        // The model, the function and two words of name come first.
        assert_eq!(operands_of(&words, Op::EntryPoint)[0].len(), 4 + listed);
    }
}

#[test]
fn types_and_constants_are_shared_but_structs_are_not() {
    let mut builder = Builder::new(Version::V1_3);
    let vector = builder.vector(Shape::FLOAT, 2);
    assert_eq!(builder.vector(Shape::FLOAT, 2), vector);
    assert_eq!(builder.float(1.0), builder.float(1.0));
    assert_ne!(builder.float(0.0), builder.uint(0));
    assert_ne!(builder.ty(Shape::Struct(vec![vector])), builder.ty(Shape::Struct(vec![vector])));
}

#[test]
fn a_scalar_has_the_words_and_the_capability_of_its_width() {
    use spirv::Capability::*;
    for (shape, words, capability) in [
        (Shape::Int { width: 8, signed: true }, vec![0xFFFF_FFF0], Int8),
        (Shape::Int { width: 16, signed: false }, vec![0xDEF0], Int16),
        (Shape::Float { width: 16 }, vec![0xDEF0], Float16),
        (Shape::Float { width: 64 }, vec![0x9ABC_DEF0, 0x1234_5678], Float64),
    ] {
        let mut builder = Builder::new(Version::V1_3);
        let ty = builder.ty(shape);
        builder.scalar(ty, 0x1234_5678_9ABC_DEF0);
        let module = builder.finish();
        assert_eq!(operands_of(&module, Op::Constant), [words]);
        assert_eq!(operands_of(&module, Op::Capability), [[Shader as u32], [capability as u32]]);
    }
}
