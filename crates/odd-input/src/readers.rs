//! A file is read or refused. One that is read is then used as the commands would use it.

use std::fs;
use std::path::Path;

use files::Shader;
use interp::{Mode, Program};
use ir::{Id, Module, Op, binary, text};
use pipeline::{Inputs, Stage};
use tempfile::TempDir;
use transform::facts::{self, Fact, FunctionIsLivesafe, IdEquation, IdIsIrrelevant, PointeeIsIrrelevant};
use transform::{OnHazard, wire};

use crate::subjects::{self, SHADERS, fuzz, in_repository};
use crate::{Property, case, damage, damage_content, split};

pub(crate) const FUEL: u64 = 2_000;
pub(crate) const STEPS: usize = 30;

pub const BINARY: Property = Property {
    name: "binary",
    check: module,
    seeds: || modules().map(|words| binary::bytes(&words)).collect(),
    damage: damage::any,
};

pub const ASSEMBLY: Property = Property {
    name: "assembly",
    check: module,
    seeds: || modules().map(|words| text::disassemble(&words).unwrap().replace("  ", "").into()).collect(),
    damage: damage::any,
};

pub const SEQUENCE: Property =
    Property { name: "sequence", check: sequence, seeds: || for_each_shader(sequences_of), damage: damage_content };

pub const FACTS: Property =
    Property { name: "facts", check: facts, seeds: || for_each_shader(facts_of), damage: damage_content };

pub const INPUTS: Property =
    Property { name: "inputs", check: inputs, seeds: || for_each_shader(inputs_of), damage: damage_content };

pub(crate) fn folder_with(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, content)| fs::write(folder.path().join(name), content).unwrap());
    folder
}

fn module(file: &[u8]) -> bool {
    let Ok(shader) = Shader::load(&folder_with(&[("in.spv", file)]).path().join("in.spv"), None) else { return false };
    let words = shader.context.to_words();
    assert!(Module::from_words(&words).unwrap().to_words() == words, "it is not read back from its binary");
    let written = text::disassemble(&words).unwrap();
    assert!(text::assemble(&written, ir::Version::V1_0).unwrap() == words, "it is not read back from its assembly");
    // Its variants need not be valid: the verifier lets some damage through, such as an unknown opcode.
    fuzz(&shader.context, file.len() as u64, STEPS).context.words();
    run(&shader, None);
    true
}

fn sequence(case: &[u8]) -> bool {
    let (choice, file) = split(case);
    let read = |file: &[u8]| files::read_sequence(&folder_with(&[("steps", file)]).path().join("steps"));
    let Ok(steps) = read(file) else { return false };
    let (encoded, json) = (wire::encode_list(&steps), files::sequence_json(&steps));
    for written in [&encoded, &json] {
        assert!(wire::encode_list(&read(written).unwrap()) == encoded, "it is not read back as it was written");
    }
    let mut cx = subjects::shader(choice).context.clone();
    transform::replay(&mut cx, &steps, OnHazard::Apply);
    crate::replay::assert_valid(&cx);
    true
}

/// False facts change what variants compute, but leave them valid.
fn facts(case: &[u8]) -> bool {
    let (choice, file) = split(case);
    let module = binary::bytes(&subjects::shader(choice).context.words());
    let folder = folder_with(&[("in.spv", &module), ("in.facts", file)]);
    let Ok(shader) = Shader::load(&folder.path().join("in.spv"), None) else { return false };
    crate::replay::assert_valid(&fuzz(&shader.context, 2 * file.len() as u64, 3 * STEPS).context);
    run(&shader, None);
    true
}

fn inputs(case: &[u8]) -> bool {
    let (choice, file) = split(case);
    run(subjects::shader(choice), Some(&folder_with(&[("inputs", file)]).path().join("inputs")))
}

/// Whether the inputs fit.
pub(crate) fn run(shader: &Shader, inputs: Option<&Path>) -> bool {
    let Ok(mut given) = shader.given_inputs(inputs) else { return false };
    let Some(program) = program(shader, &given.inputs) else { return false };
    given.drop_contradicted_facts(program.interface());
    let Ok(inputs) = given.completed(program.interface(), 0) else { return false };
    let [strict, tracked] = [Mode::Strict, Mode::Tracked].map(|mode| program.run(&inputs, mode, FUEL).unwrap());
    tracked.judge(&strict);
    _ = tracked.results().map_or_else(|| tracked.outcome.to_string(), |results| results.to_json().to_string());
    true
}

/// The shaders, a variant of each, and the small modules that the repository keeps.
fn modules() -> impl Iterator<Item = Vec<u32>> {
    let small = files::modules_in(&["docs/bugs", "tests/hazards"].map(in_repository)).unwrap();
    let small = small.into_iter().filter_map(|path| Some(files::read_module(&path, None).ok()?.to_words()));
    let with_variant =
        |(shader, seed): (&Shader, u64)| [0, 100].map(|steps| fuzz(&shader.context, seed, steps).context.words());
    small.chain(SHADERS.iter().zip(0..).flat_map(with_variant))
}

fn for_each_shader(files_of: fn(&Shader) -> Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let cases = |(choice, shader)| files_of(shader).into_iter().map(move |file| case(choice, &file));
    SHADERS.iter().enumerate().flat_map(cases).collect()
}

fn sequences_of(shader: &Shader) -> Vec<Vec<u8>> {
    let steps = fuzz(&shader.context, shader.context.bound().into(), STEPS).steps;
    vec![wire::encode_list(&steps), files::sequence_json(&steps)]
}

fn inputs_of(shader: &Shader) -> Vec<Vec<u8>> {
    complete_inputs(shader).map(|inputs| inputs.to_json().into()).into_iter().collect()
}

fn complete_inputs(shader: &Shader) -> Option<Inputs> {
    let given = shader.given_inputs(None).ok()?;
    given.completed(program(shader, &given.inputs)?.interface(), 0).ok()
}

fn program(shader: &Shader, inputs: &Inputs) -> Option<Program> {
    Program::of(&Stage::with(&shader.context.words(), inputs.selection()).ok()?).ok()
}

/// Those that are learned, and some of each kind that is not.
fn facts_of(shader: &Shader) -> Vec<Vec<u8>> {
    let (cx, mut learned) = (&shader.context, shader.clone());
    complete_inputs(shader).inspect(|inputs| learn::add_facts(&mut learned, inputs, 1_000_000));
    let mut claimed = Vec::new();
    cx.for_each_inst(|inst| {
        let Some(id) = cx.result(inst) else { return };
        claimed.push(match cx.op(inst) {
            Op::Function => Fact::FunctionIsLivesafe(FunctionIsLivesafe { function_id: id }),
            Op::Variable => Fact::PointeeIsIrrelevant(PointeeIsIrrelevant { pointer_id: id }),
            Op::Constant | Op::Load => Fact::IdIsIrrelevant(IdIsIrrelevant { result_id: id }),
            op @ (Op::IAdd | Op::ISub | Op::SNegate | Op::LogicalNot | Op::Bitcast | Op::ConvertUToF) => {
                let rhs_id: Vec<Id> = cx.ids(inst).to_vec();
                Fact::IdEquation(IdEquation { lhs_id: id, opcode: op.into(), rhs_id })
            }
            _ => return,
        });
    });
    let claimed = claimed.into_iter().step_by(5).collect();
    [learned.facts, claimed].iter().map(|facts| facts::to_json(facts)).collect()
}
