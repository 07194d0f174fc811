//! The sequence shrinker, on fuzzed variants of the bundled shaders.

use std::collections::HashSet;
use std::convert::Infallible;
use std::path::{Path, PathBuf};

use ir::{Id, Module, Op, TargetEnv};
use spirv_morph_reduce::{Answer, ShrinkOptions, Shrinker, Test, Variant};
use transform::steps::donation::{AddFunction, function_instructions};
use transform::{Context, OnHazard, Outcome, Settings, Step};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn context(words: &[u32]) -> Context {
    let module = Module::from_words(words).unwrap();
    let env = TargetEnv::of(&module);
    Context::new(module, env)
}

fn shader(name: &str) -> Context {
    context(&ir::binary::words(&std::fs::read(in_repository(&format!("shaders/{name}.spv"))).unwrap()).unwrap())
}

fn replayed(original: &Context, steps: &[Step]) -> (Vec<u32>, Vec<Outcome>) {
    let mut cx = original.clone();
    let outcomes = transform::replay(&mut cx, steps, OnHazard::Apply);
    (cx.words(), outcomes)
}

/// A fuzzed sequence, and a bug that needs two of the instructions that it adds, far apart.
fn case(original: &Context, seed: u64) -> (Vec<Step>, impl Fn(&[u32]) -> Answer + use<>) {
    let variant = transform::fuzz(original.clone(), &Settings { seed, steps: Some(200), ..Settings::default() });
    let cx = &variant.context;
    let made = cx.made_since(original.age()).filter(|&inst| cx.block_of(inst).is_some());
    let added: Vec<Id> = made.filter_map(|inst| cx.result(inst)).filter(|&id| original.def(id).is_none()).collect();
    let wanted: Vec<Id> =
        [added.len() / 3, added.len().saturating_sub(1)].iter().filter_map(|&at| added.get(at)).copied().collect();
    let bug = move |words: &[u32]| {
        let module = Module::from_words(words).unwrap();
        wanted.iter().all(|&id| module.def(id).is_some()).into()
    };
    (variant.steps, bug)
}

/// The original is left for the search to test, since a run of steps may happen to add no instruction.
const OPTIONS: ShrinkOptions =
    ShrinkOptions { on_hazard: OnHazard::Skip, change_parameters: true, tests_original: false };

#[test]
fn the_result_replays_and_no_single_step_can_go() {
    for (name, seed) in ["heap-sort", "hue-wheel", "callee-clobbers", "stack-machine"].into_iter().cycle().zip(0..12) {
        let original = shader(name);
        let (steps, bug) = case(&original, seed);
        let mut seen = HashSet::new();
        let mut test = |words: &[u32]| {
            ir::verify::module(&Module::from_words(words).unwrap()).unwrap();
            assert!(seen.insert(words.to_vec()), "{name} {seed}: a module is tested twice");
            bug(words)
        };
        let options = ShrinkOptions { change_parameters: seed % 2 == 0, ..OPTIONS };
        let best = Shrinker::new(&original, &steps, options).run(&mut test, None).unwrap().best;

        let (words, outcomes) = replayed(&original, &best.steps);
        assert_eq!((&words, bug(&words)), (&best.words, Answer::Interesting), "{name} {seed}");
        assert!(outcomes.iter().all(|outcome| matches!(outcome, Outcome::Applied(hazards) if hazards.is_empty())));
        for dropped in 0..best.steps.len() {
            let mut cx = original.clone();
            transform::replay(&mut cx, &[&best.steps[..dropped], &best.steps[dropped + 1..]].concat(), OnHazard::Skip);
            assert_eq!(bug(&cx.words()), Answer::Boring, "{name} {seed}: step {dropped} can go");
        }
        if !options.change_parameters {
            let given: HashSet<String> = steps.iter().map(Step::to_string).collect();
            assert!(best.steps.iter().all(|step| given.contains(&step.to_string())));
        }
    }
}

struct SideBySide<F>(usize, F);

impl<F: Fn(&[u32]) -> Answer> Test<Variant> for SideBySide<F> {
    type Error = Infallible;

    fn judge(&mut self, words: &[u32]) -> Result<Answer, Infallible> {
        Ok(self.1(words))
    }

    fn jobs(&self) -> usize {
        self.0
    }
}

#[test]
fn jobs_change_nothing_even_under_a_budget() {
    let original = shader("heap-sort");
    let (steps, bug) = case(&original, 1);
    for budget in [Some(5), None] {
        let [one, five] = [1, 5]
            .map(|jobs| Shrinker::new(&original, &steps, OPTIONS).run(&mut SideBySide(jobs, &bug), budget).unwrap());
        assert_eq!((one.best.words, one.tests, one.ending), (five.best.words, five.tests, five.ending));
    }
}

#[test]
fn a_hazard_is_applied_only_on_request() {
    let read = |extension| {
        std::fs::read(in_repository("tests/hazards/split-volatile-copy").with_extension(extension)).unwrap()
    };
    let original =
        context(&ir::text::assemble(&String::from_utf8(read("spvasm")).unwrap(), ir::Version::V1_3).unwrap());
    let steps: Vec<Step> = transform::wire::read_list("transformation", &read("transformations")).unwrap();
    let start = |on_hazard| {
        let shrinker = Shrinker::new(&original, &steps, ShrinkOptions { on_hazard, ..OPTIONS });
        shrinker.run(&mut |_: &[u32]| true, Some(0)).unwrap().best.steps.len()
    };
    assert_eq!((start(OnHazard::Apply), start(OnHazard::Skip)), (1, 0));
}

#[test]
fn the_body_of_an_added_function_is_cut() {
    let preamble = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %1 \"main\"
        OpExecutionMode %1 LocalSize 1 1 1\n%2 = OpTypeVoid\n%3 = OpTypeFunction %2\n%4 = OpTypeInt 32 0
        %5 = OpConstant %4 7\n%6 = OpTypeBool\n%1 = OpFunction %2 None %3\n%7 = OpLabel\nOpReturn\nOpFunctionEnd\n";
    let donated = "%10 = OpFunction %2 None %3\n%11 = OpLabel\n%12 = OpIAdd %4 %5 %5\n%13 = OpULessThan %6 %12 %5
        OpSelectionMerge %16 None\nOpBranchConditional %13 %14 %16\n%14 = OpLabel\n%15 = OpIMul %4 %12 %12
        OpBranch %16\n%16 = OpLabel\n%17 = OpISub %4 %12 %5\nOpReturn\nOpFunctionEnd";
    let assemble = |text: &str| context(&ir::text::assemble(text, ir::Version::V1_3).unwrap());
    let (original, donor) = (assemble(preamble), assemble(&format!("{preamble}{donated}")));
    let step = Step::new(AddFunction {
        instruction: function_instructions(&donor, donor.functions()[1]),
        ..AddFunction::default()
    });

    let mut test = |words: &[u32]| Answer::from(Module::from_words(words).unwrap().def(Id(15)).is_some());
    let best = Shrinker::new(&original, &[step], OPTIONS).run(&mut test, None).unwrap().best;
    let ops: Vec<Op> =
        best.steps[0].as_kind::<AddFunction>().unwrap().instruction.iter().map(|inst| inst.opcode.op()).collect();
    assert_eq!(ops, [Op::Function, Op::Label, Op::IMul, Op::Return, Op::FunctionEnd]);
}
