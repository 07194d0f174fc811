//! A short sweep, and proof that the sweep catches what it is there to catch.

mod features;

use std::path::PathBuf;
use std::process::Command;

use files::Validator;
use ir::{Id, Op};
use sweep::{Subject, Trial};
use transform::facts::{self, Fact};
use transform::steps::control_flow::SplitBlock;
use transform::wire::{Fresh, InstructionDescriptor};
use transform::{Context, OnHazard, Step};

fn in_repository(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn validator() -> Validator {
    Validator::on_path().expect("spirv-val is not on PATH: run the tests with scripts/test")
}

#[test]
fn variants_and_their_subsequences_are_sound() {
    sweep_with(&[]);
}

#[test]
fn variants_that_rest_on_learned_facts_are_sound() {
    sweep_with(&["--learn", "--seed=62"]);
}

/// It goes once round the built-in shaders and those of each feature.
fn sweep_with(flags: &[&str]) {
    let shaders = in_repository("shaders");
    let mut command = Command::new(env!("CARGO_BIN_EXE_spirv-morph-sweep"));
    command.args(flags).arg(&shaders).arg("--donors").arg(&shaders).args([
        "--variants=62",
        "--thin-every=1",
        "--counts",
        "--out",
        env!("CARGO_TARGET_TMPDIR"),
    ]);
    let output = command.output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    let judged = printed.split_once("62 variants (62 interpreted, ").and_then(|(_, rest)| rest.split_once(' '));
    let is_judged = judged.is_some_and(|(count, _)| count.parse::<u32>().unwrap() >= 58);
    assert!(output.status.success() && is_judged && !printed.contains("no word is known"), "{printed}");
}

/// A harmless step, which applies to any shader.
fn split_last_block(cx: &Context, fresh: u32) -> Step {
    let block = cx.all_blocks().last().unwrap();
    let instruction_to_split_before = InstructionDescriptor {
        base_instruction_result_id: cx.label(block),
        target_instruction_opcode: cx.op(cx.terminator(block)).into(),
        num_opcodes_to_ignore: 0,
    };
    Step::new(SplitBlock { instruction_to_split_before, fresh_id: Fresh(Id(fresh)) })
}

#[test]
fn planted_steps_are_caught_and_named() {
    let validator = validator();
    for (case, danger) in
        [("copy-across-call", "words differ"), ("mutate-shared-word", "race"), ("split-volatile-copy", "volatile")]
    {
        let path = in_repository("tests/hazards").join(case);
        let subject = Subject::load(&path.with_extension("spvasm"), &validator).unwrap();
        let planted = files::read_sequence(&path.with_extension("transformations")).unwrap();
        let harmless = |fresh| vec![split_last_block(&subject.shader.context, fresh)];
        let steps = [planted.clone(), harmless(900), harmless(901)].concat();

        assert!(Trial { subject: &subject, seed: 0, on_hazard: OnHazard::Skip }.sequence(steps.clone()).is_ok());
        let trial = Trial { subject: &subject, seed: 0, on_hazard: OnHazard::Apply };
        let failure = trial.minimise(trial.cut_at_first_bad_step(trial.sequence(steps).unwrap_err()));
        assert_eq!(failure.steps.last().unwrap().kind(), planted.last().unwrap().kind());
        assert!(failure.fault.detail.contains(danger), "{case}: {}", failure.fault);
    }
}

#[test]
fn false_facts_are_caught() {
    let validator = validator();
    let subject = Subject::load(&in_repository("shaders/heap-sort.spv"), &validator).unwrap();
    let class_of_fault = |plant: &dyn Fn(&mut Context)| {
        let mut cx = subject.shader.context.clone();
        plant(&mut cx);
        subject.judge(&cx, 0).err().map(|fault| fault.class)
    };
    let cx = &subject.shader.context;
    let entry = cx.label(cx.all_blocks().next().unwrap());
    let sum = cx.made_since(0).find(|&inst| cx.op(inst) == Op::IAdd).unwrap();
    let (total, addend) = (cx.result(sum).unwrap(), cx.ids(sum)[0]);

    assert_eq!(class_of_fault(&|_| ()), None);
    assert_eq!(class_of_fault(&|cx| cx.facts.mark_dead(&cx.module, entry)), Some("false fact"));
    assert_eq!(class_of_fault(&|cx| cx.facts.record_synonym(&cx.module, total, addend)), Some("false fact"));
    let scrambled = class_of_fault(&|cx| cx.facts.mark_irrelevant(&cx.module, total));
    assert_eq!(scrambled, Some("other result with irrelevant values scrambled"));
}

/// Each invocation puts its number in word 0, does `between`, and adds `addend` to words 0 and 1.
fn racing_atomics(between: &str, addend: u32) -> String {
    format!(
        "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %index
        OpExecutionMode %main LocalSize 4 1 1
        OpDecorate %index BuiltIn LocalInvocationIndex
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpMemberDecorate %block 1 Offset 4
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        %void = OpTypeVoid
        %function = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %one = OpConstant %uint 1
        %two = OpConstant %uint 2
        %addend = OpConstant %uint {addend}
        %block = OpTypeStruct %uint %uint
        %to_block = OpTypePointer StorageBuffer %block
        %to_uint = OpTypePointer StorageBuffer %uint
        %to_input = OpTypePointer Input %uint
        %buffer = OpVariable %to_block StorageBuffer
        %index = OpVariable %to_input Input
        %main = OpFunction %void None %function
        %entry = OpLabel
        %number = OpLoad %uint %index
        %first = OpAccessChain %to_uint %buffer %zero
        %second = OpAccessChain %to_uint %buffer %one
        %a = OpAtomicExchange %uint %first %one %zero %number
        {between}
        %b = OpAtomicIAdd %uint %first %one %zero %addend
        %c = OpAtomicIAdd %uint %second %one %zero %addend
        OpReturn
        OpFunctionEnd"
    )
}

#[test]
fn a_new_wait_excuses_only_the_words_that_depend_on_the_order_of_atomics() {
    let validator = validator();
    let load = |name: &str, text: String| {
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
        std::fs::write(&path, text).unwrap();
        Subject::load(&path, &validator).unwrap()
    };
    let subject = load("racing.spvasm", racing_atomics("", 1));
    let waiting = |addend| load("waiting.spvasm", racing_atomics("OpControlBarrier %two %two %zero", addend));
    let [(_, before), (_, after)] = [&subject, &waiting(1)].map(|subject| subject.baseline.clone().unwrap());
    assert!(matches!(before.judge(&after), interp::Verdict::Differs(_)));
    assert!(subject.judge(&waiting(1).shader.context, 0).is_ok());
    assert_eq!(subject.judge(&waiting(2).shader.context, 0).unwrap_err().class, "other result");
}

fn learned_from(name: &str, validator: &Validator) -> Vec<Fact> {
    let subject = Subject::load(&in_repository(name), validator).unwrap();
    let given = subject.shader.facts.len();
    subject.with_learned_facts().shader.facts[given..].to_vec()
}

#[test]
fn a_run_teaches_uniforms_dead_blocks_and_constant_values() {
    let expected = br#"{"fact": [
        {"constantUniformFact": {"uniformBufferElementDescriptor": {"index": [0]}, "constantWord": [7]}},
        {"constantUniformFact": {"uniformBufferElementDescriptor": {"index": [1]}, "constantWord": [1077936128]}},
        {"blockIsDeadFact": {"blockId": 51}},
        {"dataSynonymFact": {"data1": {"object": 7}, "data2": {"object": 40}}}
    ]}"#;
    assert_eq!(learned_from("tests/learning/exact.spvasm", &validator()), facts::parse(expected).unwrap());
}

#[test]
fn only_uniforms_are_learned_where_drivers_may_go_other_ways() {
    let validator = validator();
    let is_uniform = |fact: &Fact| matches!(fact, Fact::ConstantUniform(_));
    let rounded = learned_from("tests/learning/rounded.spvasm", &validator);
    assert!(rounded.len() == 2 && rounded.iter().all(is_uniform), "{rounded:?}");
    assert!(learned_from("shaders/subgroup-totals.spv", &validator).iter().all(is_uniform));
}

#[test]
fn inputs_with_a_byte_order_mark_read_like_clean_ones() {
    let (validator, clean) = (validator(), in_repository("shaders/heap-sort.spv"));
    let marked = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("marked.spv");
    let json = std::fs::read_to_string(clean.with_extension("inputs.json")).unwrap();
    std::fs::copy(&clean, &marked).unwrap();
    std::fs::copy(clean.with_extension("facts"), marked.with_extension("facts")).unwrap();
    std::fs::write(marked.with_extension("inputs.json"), format!("\u{feff}{json}")).unwrap();
    let [clean, marked] = [clean, marked].map(|path| Subject::load(&path, &validator).unwrap().baseline.unwrap().0);
    assert_eq!(marked, clean);
}
