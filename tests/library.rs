//! The library, through its public API alone.

mod common;

use std::collections::HashSet;

use common::{Folder, assert_has, in_repository};
use odd_input::capture::{Entry, FRAGMENT, VERTEX, archive, handle, stage};
use spirv_morph::{
    Answer, Ending, Error, ErrorKind, Fuzzer, Generator, Inputs, Interpreter, Kind, OnHazard, Outcome, Outputs,
    Pipeline, Replayer, Result, Run, Search, Sequence, Shader, Test, Variant, Verdict, disassemble,
};

fn load(path: &str) -> Shader {
    Shader::load(in_repository(path)).unwrap()
}

/// Gives (word + 7) * word, in buffer 0.
fn small() -> Shader {
    load("tests/formats/shaders/every-fact.spv")
}

fn edited(shader: &Shader, old: &str, new: &str) -> Shader {
    let text = disassemble(&shader.to_words()).unwrap();
    assert_has(&text, old);
    Shader::from_bytes(text.replace(old, new).as_bytes()).unwrap()
}

fn has(words: &[u32], opcode: &str) -> bool {
    disassemble(words).unwrap().contains(opcode)
}

fn kinds(variant: &Variant) -> HashSet<&'static str> {
    variant.sequence().steps().map(|step| step.kind().name()).collect()
}

fn named<const N: usize>(names: [&str; N]) -> [Kind; N] {
    names.map(|name| name.parse().unwrap())
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert_has(&error.to_string(), words);
    assert_eq!(error.kind(), kind);
}

#[test]
fn the_library_and_the_command_line_make_and_read_the_same_files() -> Result<()> {
    let folder = Folder::with(&["shaders/heap-sort"]);
    let shader = Shader::load(folder.path("heap-sort.spv"))?;
    let variant = Fuzzer::new().steps(300).fuzz(&shader, 5);
    variant.save(folder.path("ours.spv"))?;
    folder.morph(0, "fuzz heap-sort.spv -o theirs.spv --seed 5 --steps 300");
    assert_eq!([folder.read("ours.spv"), folder.read("theirs.spv")], [variant.to_bytes(), variant.to_bytes()]);
    assert_eq!(variant.sequence().to_bytes(), folder.read("theirs.transformations"));
    assert_eq!(variant.sequence().to_json(), folder.text("theirs.transformations_json"));

    let in_memory = Shader::from_bytes(&folder.read("heap-sort.spv"))?.with_facts(&folder.text("heap-sort.facts"))?;
    for sequence in [
        Sequence::load(folder.path("ours.transformations"))?,
        Sequence::from_bytes(&folder.read("ours.transformations_json"))?,
    ] {
        assert_eq!(in_memory.replay(&sequence, OnHazard::Skip).variant.words(), variant.words());
    }
    Ok(())
}

#[test]
fn threads_share_a_fuzzer_a_shader_and_a_run() -> Result<()> {
    fn is_shared<T: Send + Sync + 'static>() {}
    is_shared::<(Error, Fuzzer, Inputs, Interpreter, Kind, Outputs, Run, Sequence, Shader, Variant)>();
    is_shared::<(Generator, Pipeline, Replayer, Search)>();

    let (fuzzer, shader) = (Fuzzer::new().steps(100), small());
    let run = Interpreter::new().run(&shader)?;
    let check = |seed| assert!(matches!(run.compare(fuzzer.fuzz(&shader, seed).words()), Ok(Verdict::Allowed { .. })));
    std::thread::scope(|scope| (0..4).for_each(|seed| drop(scope.spawn(move || check(seed)))));
    Ok(())
}

#[test]
fn settings_choose_the_kinds_features_and_donors() -> Result<()> {
    let (shader, fuzzer) = (load("shaders/collatz-grid.spv"), Fuzzer::new().steps(40));
    let two = fuzzer.clone().only(named(["split_block", "swap_commutable_operands"]));
    assert_eq!(kinds(&two.fuzz(&shader, 1)), ["split_block", "swap_commutable_operands"].into());
    assert_eq!(kinds(&two.skip(named(["split_block"])).fuzz(&shader, 1)), ["swap_commutable_operands"].into());

    let version = |fuzzer: &Fuzzer, shader: &Shader| fuzzer.fuzz(shader, 1).words()[1] >> 8 & 0xff;
    let raising = fuzzer.clone().only(named(["raise_version"]));
    let (newer, free) = (small().with_target_env("vulkan1.3")?, raising.clone().features("spv1.6")?);
    assert_eq!((version(&raising, &newer), version(&free, &small())), (3, 3));
    assert!(version(&free, &newer) > 3);
    assert_eq!(free.fuzz(&newer, 1).to_shader()?.target_env(), "vulkan1.3");

    let donating = Fuzzer::new().only(named(["add_function"]));
    assert!(kinds(&donating.clone().donors([&shader]).fuzz(&small(), 1)).contains("add_function"));
    assert!(!kinds(&donating.donors([]).fuzz(&small(), 1)).contains("add_function"));
    Ok(())
}

#[test]
fn a_replay_says_what_became_of_each_step() -> Result<()> {
    let shader = load("tests/hazards/copy-across-call.spvasm");
    let sequence = Sequence::load(in_repository("tests/hazards/copy-across-call.transformations"))?;
    let run = Interpreter::new().run(&shader)?;
    let [applied, skipped] = [OnHazard::Apply, OnHazard::Skip].map(|on_hazard| shader.replay(&sequence, on_hazard));
    assert!(matches!(applied.outcomes[..], [.., Outcome::HazardApplied(_)]), "{applied:?}");
    assert!(matches!(skipped.outcomes[..], [.., Outcome::HazardSkipped(_)]), "{skipped:?}");
    assert!(run.compare(applied.variant.words())?.differs() && !run.compare(skipped.variant.words())?.differs());

    assert!(matches!(&applied.warnings[..], [only] if only.contains("is a hazard")) && skipped.warnings.is_empty());

    let misfit = small().replay(&sequence, OnHazard::Apply);
    assert!(matches!(misfit.outcomes[..], [.., Outcome::Refused(_)]), "{misfit:?}");
    Ok(())
}

#[test]
fn a_check_sees_each_module_on_the_way_and_can_end_the_run() {
    let (fuzzer, shader) = (Fuzzer::new().steps(30), small());
    let (variant, mut last) = (fuzzer.fuzz(&shader, 1), Vec::new());
    let checked = fuzzer.fuzz_checked(&shader, 1, |_, words| {
        last = words.to_vec();
        Ok::<(), ()>(())
    });
    assert_eq!([checked.unwrap().words(), &last], [variant.words(); 2]);
    assert!(fuzzer.fuzz_checked(&shader, 1, |pass, _| Err(pass.to_owned())).is_err_and(|pass| !pass.is_empty()));

    let (replayer, sequence) = (Replayer::new(OnHazard::Skip), variant.sequence());
    let third = replayer.range(3).replay(shader.clone(), sequence);
    assert_eq!((third.outcomes.len(), third.variant.sequence().len()), (3, 3));
    let until_third = |place, kind, words: &[u32]| if place < 3 { Ok(()) } else { Err((kind, words.to_vec())) };
    let ended = replayer.replay_checked(shader, sequence, until_third).unwrap_err();
    assert_eq!(ended, (sequence.steps().nth(2).unwrap().kind(), third.variant.words().to_vec()));
}

/// Wants a negation, and fails once its calls are used up.
struct Negates {
    calls_left: usize,
    kept: Vec<Variant>,
}

impl Test<Variant> for Negates {
    type Error = &'static str;

    fn judge(&mut self, words: &[u32]) -> Result<Answer, &'static str> {
        self.calls_left = self.calls_left.checked_sub(1).ok_or("the compiler is gone")?;
        Ok(has(words, "OpLogicalNot").into())
    }

    fn keep(&mut self, best: &Variant) -> Result<(), &'static str> {
        self.kept.push(best.clone());
        Ok(())
    }
}

#[test]
fn a_search_hands_out_each_result_and_keeps_the_last_when_its_test_fails() {
    let shader = small();
    let variant =
        Fuzzer::new().steps(40).only(named(["split_block", "swap_conditional_branch_operands"])).fuzz(&shader, 1);
    let shrink = |search: Search, calls_left| {
        let mut test = Negates { calls_left, kept: Vec::new() };
        let report = search.shrink(&shader, variant.sequence(), &mut test)?;
        assert!(test.kept.iter().all(|kept| has(kept.words(), "OpLogicalNot")));
        assert_eq!([test.kept[0].words(), test.kept.last().unwrap().words()], [variant.words(), report.best.words()]);
        Ok((report.ending, report.tests, report.best.sequence().len()))
    };
    assert!(matches!(shrink(Search::new(), 1000), Ok((Ok(Ending::Minimal), 2.., 1..=3))));
    assert!(matches!(shrink(Search::new().max_tests(1), 1000), Ok((Ok(Ending::OutOfTests), 1, _))));
    // The first two calls are for the start and the original.
    assert!(matches!(shrink(Search::new(), 3), Ok((Err("the compiler is gone"), 1, _))));
    assert_eq!(shrink(Search::new(), 1), Err("the compiler is gone"));
}

#[test]
fn shrinking_keeps_the_step_to_blame_and_distrusts_its_test() -> Result<()> {
    let shader = small();
    let fuzzer = Fuzzer::new().steps(40).only(named(["split_block", "swap_conditional_branch_operands"]));
    let variant = fuzzer.fuzz(&shader, 1);
    let (sequence, is_negated) = (variant.sequence(), |words: &[u32]| has(words, "OpLogicalNot"));
    let shrunk = shader.shrink(sequence, is_negated)?;
    assert!(shrunk.sequence().len() <= 3 && kinds(&shrunk).contains("swap_conditional_branch_operands"), "{shrunk:?}");
    assert_eq!(shader.replay(shrunk.sequence(), OnHazard::Skip).variant.words(), shrunk.words());

    assert_fails(shader.shrink(sequence, |_| false), ErrorKind::NotInteresting, "to begin with");
    assert_fails(shader.shrink(sequence, |_| true), ErrorKind::OriginalIsInteresting, "no step is to blame");

    let mut answers = [Answer::Interesting, Answer::Boring, Answer::Stop].into_iter();
    let stopped = shader.shrink(sequence, |_| answers.next().expect("no test follows a stop"))?;
    assert_eq!(stopped.words(), variant.words());
    Ok(())
}

#[test]
fn reducing_keeps_what_the_test_needs() -> Result<()> {
    let (shader, multiplies) = (small(), |words: &[u32]| has(words, "OpIMul"));
    let (cut, defined) = (shader.reduce(multiplies)?, shader.reduce_keeping_defined(multiplies)?);
    assert!(multiplies(&cut.to_words()) && !has(&cut.to_words(), "OpStore"));
    assert!(
        multiplies(&defined.to_words()) && has(&defined.to_words(), "OpStore") && !has(&defined.to_words(), "OpIAdd")
    );
    assert_eq!(Interpreter::new().run(&defined)?.inputs(), Interpreter::new().run(&shader)?.inputs());
    assert_fails(shader.reduce(|_| false), ErrorKind::NotInteresting, "to begin with");
    Ok(())
}

#[test]
fn a_run_judges_modules_and_outputs() -> Result<()> {
    let run = Interpreter::new().run(&small())?;
    assert_eq!((run.inputs().dispatch(), run.outputs().buffer(0, 0)), (Some([1, 1, 1]), Some(&[30][..])));
    assert_eq!(run.outputs().to_json(), r#"{"buffers":[{"binding":0,"set":0,"words":[30]}]}"#);

    let Verdict::Differs(how) = run.compare(&edited(&small(), "OpIMul", "OpIAdd").to_words())? else { panic!() };
    assert_has(&how, "expected 30");
    assert!(matches!(run.compare(&[1, 2, 3])?, Verdict::Differs(how) if how.contains("malformed")));

    let judge = |word| run.compare_outputs(&Outputs::new().with_buffer(0, 0, [word]));
    assert!(matches!(judge(30), Verdict::Allowed { compared: 1, skipped: 0, .. }) && judge(31).differs());
    assert!(matches!(run.compare_outputs(&Outputs::new()), Verdict::Inconclusive(_)));
    Ok(())
}

#[test]
fn pixels_may_round_either_way() -> Result<()> {
    let run = Interpreter::new().run(&load("tests/formats/shaders/textured.spv"))?;
    assert_eq!(run.inputs().framebuffer(), Some([4, 2]));
    let with_less_green = |index: usize| {
        let mut pixels = run.outputs().pixels().unwrap().to_vec();
        pixels[index] -= 0x100;
        run.compare_outputs(&Outputs::new().with_pixels(pixels))
    };
    // Green is 63.75 in the fourth pixel, and exactly 0 in the first.
    assert!(matches!(with_less_green(3), Verdict::Allowed { .. }) && with_less_green(0).differs());
    Ok(())
}

#[test]
fn inputs_are_given_or_made_up() -> Result<()> {
    let with = |json: &str| Interpreter::new().run(&small().with_inputs(Inputs::from_json(json)?));
    let run = with("\u{feff}{\"buffers\": [{\"set\": 0, \"binding\": 0, \"words\": [2]}]}\r\n")?;
    assert_eq!(run.outputs().buffer(0, 0), Some(&[18][..]));
    // A fact gives the uniform.
    assert_eq!(run.inputs().buffers().find(|buffer| buffer.binding == 1).unwrap().words[0], 7);
    assert_fails(with(r#"{"buffers": [{"set": 0, "binding": 1, "words": [8]}]}"#), ErrorKind::BadInput, "fact");

    let bare = Shader::from_words(&load("shaders/heap-sort.spv").to_words())?;
    let [first, second] = [1, 100].map(|seed| Interpreter::new().seed(seed).run(&bare).unwrap());
    assert_ne!(first.inputs(), second.inputs());
    assert_eq!(Interpreter::new().seed(100).inputs_for(&bare)?, *second.inputs());

    let against_a_fact = Inputs::from_json(r#"{"buffers": [{"set": 0, "binding": 1, "words": [8]}]}"#)?;
    Interpreter::new().run(&small().with_inputs(against_a_fact).without_facts())?;
    Ok(())
}

#[test]
fn only_a_clean_run_is_a_standard() {
    let divides_by_zero = edited(&small(), "OpIMul %4 %25 %23", "OpSDiv %4 %25 %13");
    assert_fails(Interpreter::new().run(&divides_by_zero), ErrorKind::UndefinedBehaviour, "division by zero");
    assert_fails(divides_by_zero.reduce_keeping_defined(|_| true), ErrorKind::UndefinedBehaviour, "division by zero");
    assert_fails(Interpreter::new().fuel(5).run(&load("shaders/heap-sort.spv")), ErrorKind::OutOfFuel, "fuel");

    let text = "OpCapability Geometry\n OpMemoryModel Logical GLSL450\n OpEntryPoint Geometry %1 \"main\"
        OpExecutionMode %1 InputPoints\n OpExecutionMode %1 OutputPoints\n OpExecutionMode %1 OutputVertices 1
        %2 = OpTypeVoid\n %3 = OpTypeFunction %2\n %1 = OpFunction %2 None %3\n %4 = OpLabel\n OpReturn\n OpFunctionEnd";
    let geometry = Shader::from_bytes(text.as_bytes()).unwrap();
    assert_fails(Interpreter::new().run(&geometry), ErrorKind::Unsupported, "Geometry");
    let verdict = Interpreter::new().run(&small()).unwrap().compare(&geometry.to_words());
    assert!(matches!(verdict, Ok(Verdict::Inconclusive(_))), "{verdict:?}");
}

#[test]
fn a_generator_gives_the_shaders_of_the_command_line_with_their_inputs() -> Result<()> {
    let folder = Folder::with(&[]);
    folder.morph(0, "generate -o . --count 6 --seed 40 --features all");
    let (generator, mut judged) = (Generator::new().features("all")?, 0);
    for seed in 40..46 {
        let shader = generator.generate(seed)?;
        let stored = Shader::load(folder.path(shader.path()))?;
        assert_eq!((shader.to_words(), shader.inputs()), (stored.to_words(), stored.inputs()));
        match Interpreter::new().run(&shader) {
            Ok(run) => {
                assert_eq!(*run.inputs(), shader.inputs());
                let verdict = run.compare(Fuzzer::new().steps(20).fuzz(&shader, seed).words())?;
                assert!(!verdict.differs(), "{verdict}");
                judged += usize::from(matches!(verdict, Verdict::Allowed { .. }));
            }
            Err(error) => assert_eq!(error.kind(), ErrorKind::Unsupported),
        }
    }
    assert!(judged >= 3, "{judged}");
    assert_ne!(generator.generate(40)?.to_words(), Generator::new().generate(40)?.to_words());
    assert_fails(Generator::new().features("Int65"), ErrorKind::BadInput, "Int65");
    Ok(())
}

fn pipelines(folder: &Folder, names: &[&str]) -> Result<Vec<Pipeline>> {
    Pipeline::open(names.iter().map(|name| folder.path(name)))?.collect()
}

/// Expects each member's variant to be allowed, and the member with `OpFMul` as `OpFAdd` to differ in the picture.
fn judge_in_place(pipeline: &Pipeline) -> Result<Vec<&str>> {
    for member in pipeline.members() {
        let shader = member.shader()?;
        let run = Interpreter::new().run(&shader)?;
        assert_has(&run.inputs().to_json(), "\"scene\"");
        let verdict = run.compare(Fuzzer::new().steps(30).fuzz(&shader, 1).words())?;
        assert!(matches!(verdict, Verdict::Allowed { .. }), "{member:?}: {verdict}");
        let verdict = run.compare(&edited(&shader, "OpFMul", "OpFAdd").to_words())?;
        assert!(verdict.differs(), "{member:?}: {verdict}");
        assert_eq!(member.script_with(&shader.to_words())?, None);
    }
    Ok(pipeline.members().map(|member| member.name()).collect())
}

#[test]
fn each_shader_of_a_script_is_judged_by_what_the_whole_script_gives() -> Result<()> {
    let folder = Folder::copy_of("tests/scripts");
    let pipeline = pipelines(&folder, &["two-passes.amber"])?.remove(0);
    let [count, triple] = Vec::from_iter(pipeline.members())[..] else { panic!("{pipeline:?}") };
    assert_eq!([count.name(), triple.name()], ["count", "triple"]);
    let shader = count.shader()?;
    let run = Interpreter::new().run(&shader)?;
    // The other shader has tripled what this one wrote.
    assert_has(&run.outputs().to_json(), "[12,18,24,30]");

    let (variant, wrong) = (Fuzzer::new().steps(30).fuzz(&shader, 1), edited(&shader, "OpIAdd", "OpISub"));
    assert!(matches!(run.compare(variant.words())?, Verdict::Allowed { .. }));
    assert!(run.compare(&wrong.to_words())?.differs());
    for (words, status) in [(variant.words(), 0), (&wrong.to_words(), 1)] {
        folder.write("changed.amber", count.script_with(words)?.unwrap());
        folder.morph(status, "run changed.amber");
    }
    Ok(())
}

#[test]
fn a_pair_of_modules_and_a_capture_of_them_are_pipelines() -> Result<()> {
    let folder = Folder::with(&["shaders/features/banner"]);
    let pair = pipelines(&folder, &["banner.frag.spv", "banner.vert.spv"])?;
    assert!(pair.len() == 1 && pair[0].name().ends_with("banner.vert.spv+banner.frag.spv"), "{pair:?}");
    assert_eq!(judge_in_place(&pair[0])?, ["vert", "frag"]);

    let module = |hash, name| Entry::module(hash, &Shader::load(folder.path(name)).unwrap().to_words());
    let state = serde_json::json!({"layout": handle(0), "stages": [stage(FRAGMENT, 2), stage(VERTEX, 1)]});
    let entries =
        [module(1, "banner.vert.spv"), module(2, "banner.frag.spv"), Entry::new("graphicsPipelines", 0xa0, state)];
    folder.write("a.foz", archive(&entries, true));
    let captured = pipelines(&folder, &["a.foz"])?;
    assert!(captured.len() == 1 && captured[0].warnings().is_empty(), "{captured:?}");
    assert_eq!(judge_in_place(&captured[0])?, ["00000000000000a0.vert", "00000000000000a0.frag"]);

    folder.write("cut.foz", [archive(&entries[1..], true), vec![0; 100]].concat());
    let cut = pipelines(&folder, &["cut.foz"])?.remove(0);
    assert!(cut.warnings().iter().any(|warning| warning.to_string().contains("cut short")), "{:?}", cut.warnings());
    let [vertex, fragment] = Vec::from_iter(cut.members())[..] else { panic!("{cut:?}") };
    assert_fails(vertex.shader(), ErrorKind::BadInput, "is not in the capture");
    fragment.shader().map(drop)
}

#[test]
fn files_that_make_no_pipeline_are_an_error() {
    let (folder, bad) = (Folder::with(&["shaders/features/banner"]), ErrorKind::BadInput);
    assert_fails(pipelines(&folder, &["banner.vert.spv"]), bad, "no modules are named as stages");
    assert_fails(pipelines(&folder, &["banner.vert", "banner.frag"]), bad, "this is GLSL");
    assert_fails(pipelines(&folder, &["missing.amber"]), bad, "missing.amber: cannot read it");
    folder.write("banner.frag.spv", folder.read("banner.vert.spv"));
    assert_fails(pipelines(&folder, &["banner.vert.spv", "banner.frag.spv"]), bad, "do not fit together");
}

#[test]
fn bad_input_is_an_error_with_its_cause() {
    let bad = ErrorKind::BadInput;
    assert_fails(Shader::load("missing.spv"), bad, "missing.spv: cannot read it");
    assert_fails(Shader::from_bytes(&small().to_bytes()[..42]), bad, "truncated");
    assert_fails(small().with_target_env("opengl"), bad, "`opengl`: expected one of vulkan1.0");
    assert_fails(small().with_target_env("vulkan1.0"), bad, "vulkan1.0 accepts up to 1.0");
    assert_fails(small().with_facts(r#"{"fact": [{"rumour": {}}]}"#), bad, "rumour");
    assert_fails(Sequence::from_bytes(br#"{"transformation": [{"dance": {}}]}"#), bad, "dance");
    assert_fails(Inputs::from_json(r#"{"bufers": []}"#), bad, "bufers");
    assert_fails(Fuzzer::new().features("Int65"), bad, "Int65");
    assert_fails("splat_block".parse::<Kind>(), bad, "splat_block");
    assert_fails(
        Fuzzer::new().steps(1).fuzz(&small(), 0).save("no/such/folder.spv"),
        ErrorKind::CannotWrite,
        "no/such",
    );

    let warnings = small().with_facts(r#"{"fact": [{"blockIsDeadFact": {"blockId": 4}}]}"#).unwrap().warnings();
    assert!(matches!(&warnings[..], [only] if only.to_string().starts_with("fact 1 is ignored")), "{warnings:?}");
}
