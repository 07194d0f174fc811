//! The module reducer, on the bundled shaders.

use std::collections::HashSet;
use std::convert::Infallible;
use std::path::Path;

use interp::{DEFAULT_FUEL, Mode, Program};
use ir::{Module, Op};
use pipeline::{Inputs, Outputs};
use spirv_morph_reduce::{Answer, Ending, Reducer, StartError, Test};

fn shader(name: &str) -> (Vec<u32>, Inputs) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders").join(name);
    let read = |extension| std::fs::read(path.with_extension(extension)).unwrap();
    (ir::binary::words(&read("spv")).unwrap(), Inputs::from_json(&read("inputs.json")).unwrap())
}

fn ops(words: &[u32]) -> Vec<Op> {
    ir::binary::parse(words).unwrap().1.map(|inst| inst.unwrap().op).collect()
}

fn has(wanted: &[Op]) -> impl Fn(&[u32]) -> Answer {
    move |words| wanted.iter().all(|op| ops(words).contains(op)).into()
}

#[test]
fn a_test_that_takes_anything_leaves_an_empty_shader() {
    let report = Reducer::new(&shader("heap-sort").0, None).unwrap().run(&mut has(&[]), None).unwrap();
    let preamble = [Op::Capability, Op::MemoryModel, Op::EntryPoint, Op::ExecutionMode, Op::TypeVoid, Op::TypeFunction];
    assert_eq!(ops(&report.best), [&preamble[..], &[Op::Function, Op::Label, Op::Return, Op::FunctionEnd]].concat());
    assert_eq!((report.best[3], report.ending), (5, Ok(Ending::Minimal)), "the ids are compact");
    assert!(report.tests <= 12, "{}", report.tests);
}

/// It fails once it has no room for another result.
struct Keeper<F> {
    test: F,
    kept: Vec<Vec<u32>>,
    room: usize,
}

impl<F: FnMut(&[u32]) -> Answer> Test<Vec<u32>> for Keeper<F> {
    type Error = &'static str;

    fn judge(&mut self, words: &[u32]) -> Result<Answer, &'static str> {
        Ok((self.test)(words))
    }

    fn keep(&mut self, best: &Vec<u32>) -> Result<(), &'static str> {
        self.kept.push(best.clone());
        if self.kept.len() > self.room { Err("full") } else { Ok(()) }
    }
}

#[test]
fn only_what_is_interesting_is_kept_and_an_error_leaves_the_best_so_far() {
    let (words, _) = shader("heap-sort");
    let run = |wanted, room| {
        let mut keeper = Keeper { test: has(wanted), kept: Vec::new(), room };
        let report = Reducer::new(&words, None).unwrap().run(&mut keeper, None);
        (report.map(|report| (report.best, report.ending)), keeper.kept)
    };
    assert_eq!(run(&[Op::Kill], 9), (Ok((words.clone(), Ok(Ending::NotInteresting))), vec![]));
    assert_eq!(run(&[Op::LoopMerge], 0), (Err("full"), vec![words.clone()]));
    let (report, kept) = run(&[Op::LoopMerge], 2);
    assert_eq!((report, kept.len()), (Ok((kept[2].clone(), Err("full"))), 3));
}

#[test]
fn every_candidate_is_valid_and_new() {
    let cases: [(&str, &[Op], usize); 5] = [
        ("heap-sort", &[Op::LoopMerge], 18),
        ("stack-machine", &[Op::Switch, Op::IMul], 22),
        ("callee-clobbers", &[Op::FunctionCall], 16),
        ("checker-derivatives", &[Op::DPdx], 14),
        ("atomic-histogram", &[Op::AtomicIAdd], 26),
    ];
    for (name, wanted, most) in cases {
        let mut seen = HashSet::new();
        let test = |words: &[u32]| {
            ir::verify::module(&Module::from_words(words).unwrap()).unwrap();
            assert!(seen.insert(words.to_vec()), "{name}: a module is tested twice");
            has(wanted)(words)
        };
        let mut keeper = Keeper { test, kept: Vec::new(), room: usize::MAX };
        let report = Reducer::new(&shader(name).0, None).unwrap().run(&mut keeper, None).unwrap();
        assert_eq!((has(wanted)(&report.best), keeper.kept.last()), (Answer::Interesting, Some(&report.best)));
        assert!(ops(&report.best).len() <= most, "{name}:\n{}", ir::text::disassemble(&report.best).unwrap());
    }
}

#[test]
fn the_index_of_a_member_never_becomes_null() {
    let text = r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %function = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %null = OpConstantNull %uint
        %zero = OpConstant %uint 0
        %Data = OpTypeStruct %uint
        %to_data = OpTypePointer Private %Data
        %to_uint = OpTypePointer Private %uint
        %data = OpVariable %to_data Private
        %main = OpFunction %void None %function
        %entry = OpLabel
        %place = OpAccessChain %to_uint %data %zero
        OpStore %place %null
        OpReturn
        OpFunctionEnd"#;
    let mut test = |words: &[u32]| {
        let module = Module::from_words(words).unwrap();
        module.for_each_inst(|inst| {
            if module.op(inst) == Op::AccessChain {
                assert!(module.ids(inst)[1..].iter().all(|&index| module.op_of(index) == Op::Constant));
            }
        });
        has(&[Op::AccessChain, Op::ConstantNull])(words)
    };
    let words = ir::text::assemble(text, ir::Version::V1_3).unwrap();
    assert_eq!(Reducer::new(&words, None).unwrap().run(&mut test, None).unwrap().ending, Ok(Ending::Minimal));
}

struct SideBySide<F>(usize, F, usize);

impl<F: Fn(&[u32]) -> Answer> Test<Vec<u32>> for SideBySide<F> {
    type Error = Infallible;

    fn judge(&mut self, words: &[u32]) -> Result<Answer, Infallible> {
        Ok(self.1(words))
    }

    fn jobs(&self) -> usize {
        self.0
    }

    fn judge_together(&mut self, candidates: &[&[u32]]) -> Result<Vec<Answer>, Infallible> {
        assert!(candidates.len() <= self.0);
        self.2 += 1;
        Ok(candidates.iter().map(|words| self.1(words)).collect())
    }
}

#[test]
fn jobs_save_rounds_and_change_nothing() {
    let reducer = Reducer::new(&shader("stack-machine").0, None).unwrap();
    let [(one, rounds_of_one), (four, rounds_of_four)] = [1, 4].map(|jobs| {
        let mut test = SideBySide(jobs, has(&[Op::Switch, Op::IMul]), 0);
        (reducer.clone().run(&mut test, None).unwrap(), test.2)
    });
    assert_eq!((one.best, one.tests), (four.best, four.tests));
    assert!(2 * rounds_of_four <= rounds_of_one, "{rounds_of_four} against {rounds_of_one}");
}

#[test]
fn a_budget_or_a_stop_gives_the_best_so_far() {
    let (words, _) = shader("heap-sort");
    let reducer = Reducer::new(&words, None).unwrap();
    let limited = reducer.clone().run(&mut has(&[Op::LoopMerge]), Some(6)).unwrap();
    assert_eq!((limited.ending, limited.tests), (Ok(Ending::OutOfTests), 6));
    assert!(limited.best.len() < words.len());

    // The first call is for the start.
    let mut calls = 0;
    let mut test = |words: &[u32]| {
        calls += 1;
        if calls > 7 { Answer::Stop } else { has(&[Op::LoopMerge])(words) }
    };
    let stopped = reducer.run(&mut test, None).unwrap();
    assert_eq!((stopped.ending, stopped.best, calls), (Ok(Ending::Stopped), limited.best, 8));
}

fn outputs(words: &[u32], inputs: &Inputs) -> Option<(Outputs, u64)> {
    let run = Program::new(words).ok()?.run(inputs, Mode::Tracked, DEFAULT_FUEL / 100).ok()?;
    run.results().map(|results| (results.outputs.clone(), results.tally().unknown))
}

#[test]
fn a_wrong_result_stays_defined_and_wrong() {
    let cases = [
        ("crc-bitfields", Op::BitwiseXor, Op::BitwiseOr),
        // It reaches the output through a branch.
        ("box-overlap", Op::IEqual, Op::INotEqual),
        // Its invocations, in three dimensions, must not race.
        ("collatz-grid", Op::BitwiseAnd, Op::BitwiseOr),
        // It reaches a pixel through two loops.
        ("voronoi-cells", Op::ISub, Op::IAdd),
    ];
    for (name, right_op, wrong_op) in cases {
        let (words, inputs) = shader(name);
        let mut test = |words: &[u32]| {
            let (right, unknown) = outputs(words, &inputs).expect("every candidate finishes");
            assert_eq!(unknown, 0);
            let mut miscompiled = words.to_vec();
            for inst in ir::binary::parse(words).unwrap().1.flatten().filter(|inst| inst.op == right_op) {
                miscompiled[inst.offset] = words[inst.offset] & !0xFFFF | u32::from(wrong_op.0);
            }
            Answer::from(outputs(&miscompiled, &inputs).is_some_and(|(wrong, _)| wrong != right))
        };
        let best = Reducer::new(&words, Some(&inputs)).unwrap().run(&mut test, None).unwrap().best;
        assert_eq!(test(&best), Answer::Interesting);
        assert!(ops(&best).len() <= 40, "{}", ir::text::disassemble(&best).unwrap());
    }
}

#[test]
fn a_start_that_does_not_run_cannot_be_kept_defined() {
    let refused = Reducer::new(&shader("heap-sort").0, Some(&Inputs::default()));
    assert!(matches!(refused, Err(StartError::NotDefined(why)) if why.contains("dispatch")));
}

/// Variants have far stranger control flow and calls than any compiler makes.
#[test]
fn fuzzed_variants_are_reduced_around_the_instructions_that_must_stay() {
    for (name, seed) in ["heap-sort", "callee-clobbers", "stack-machine", "hue-wheel"].into_iter().cycle().zip(0..16) {
        let module = Module::from_words(&shader(name).0).unwrap();
        let env = ir::TargetEnv::of(&module);
        let settings = transform::Settings { seed, steps: Some(150), all_passes: true, ..Default::default() };
        let variant = transform::fuzz(transform::Context::new(module, env), &settings).context;
        let code = variant.all_blocks().flat_map(|block| variant.body(block));
        let values: Vec<_> = code.filter_map(|inst| Some((variant.result(inst)?, variant.op(inst)))).collect();
        let wanted: Vec<_> = values.iter().step_by(values.len() / 5).collect();
        let mut test = |words: &[u32]| {
            let module = Module::from_words(words).unwrap();
            ir::verify::module(&module).unwrap();
            Answer::from(wanted.iter().all(|&&(id, op)| module.op_of(id) == op))
        };
        let best = Reducer::new(&variant.words(), None).unwrap().run(&mut test, None).unwrap().best;
        assert!(ops(&best).len() <= 80, "{name} {seed}:\n{}", ir::text::disassemble(&best).unwrap());
    }
}
