//! Finds a planted miscompilation, shrinks the steps that show it, and cuts the module down.
//!
//! `cargo run --example find_a_bug -- [SHADER]`

use spirv_morph::{Fuzzer, Interpreter, Result, Run, Shader, Variant, disassemble};

const SEEDS: u64 = 1000;

/// Stands in for your compiler. It forgets to negate.
fn compile(words: &[u32]) -> Result<Vec<u32>> {
    let text = disassemble(words)?.replace("OpLogicalNot", "OpCopyObject");
    Ok(Shader::from_bytes(text.as_bytes())?.to_words())
}

fn is_miscompiled(words: &[u32], expected: &Run) -> bool {
    compile(words).and_then(|compiled| expected.compare(&compiled)).is_ok_and(|verdict| verdict.differs())
}

/// Each variant is run on the original's inputs, and the compiler is held to that run.
fn find_and_shrink(shader: &Shader) -> Result<Option<Variant>> {
    let (fuzzer, expected) = (Fuzzer::new().steps(200), Interpreter::new().run(shader)?);
    let test = |words: &[u32]| expected.of_variant(words).is_ok_and(|variant| is_miscompiled(words, &variant));
    let failing = (0..SEEDS).map(|seed| fuzzer.fuzz(shader, seed)).find(|variant| test(variant.words()));
    failing.map(|variant| shader.shrink(variant.sequence(), test)).transpose()
}

/// A module that is cut has results of its own, so each candidate is run first.
fn reduce(variant: &Variant) -> Result<Shader> {
    let (shader, interpreter) = (variant.to_shader()?, Interpreter::new());
    let inputs = interpreter.run(&shader)?.inputs().clone();
    shader.reduce_keeping_defined(|words| {
        let expected = Shader::from_words(words).and_then(|cut| interpreter.run(&cut.with_inputs(inputs.clone())));
        expected.is_ok_and(|expected| is_miscompiled(words, &expected))
    })
}

fn default_shader() -> Shader {
    Shader::built_in().into_iter().find(|shader| shader.path().ends_with("collatz-grid.spv")).expect("it is built in")
}

fn main() -> Result<()> {
    let shader = std::env::args_os().nth(1).map_or_else(|| Ok(default_shader()), Shader::load)?;
    let Some(variant) = find_and_shrink(&shader)? else {
        println!("None of {SEEDS} variants is miscompiled.");
        return Ok(());
    };
    println!("The bug needs these steps:");
    for step in variant.sequence().steps() {
        println!("  {}: {}", step.kind(), step.kind().summary());
    }
    println!("\nIt shows in this module:\n{}", disassemble(&reduce(&variant)?.to_words())?);
    Ok(())
}

#[test]
fn the_planted_bug_comes_down_to_a_few_steps_and_instructions() -> Result<()> {
    let variant = find_and_shrink(&default_shader())?.expect("some variant negates a condition");
    assert!((1..=4).contains(&variant.sequence().len()), "{:?}", variant.sequence());
    let text = disassemble(&reduce(&variant)?.to_words())?;
    assert!(text.contains("OpLogicalNot") && text.lines().count() < 70, "{text}");
    Ok(())
}
