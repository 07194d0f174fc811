//! Mutants are valid, keep the interface and the duties of their original, and mostly give another result.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use files::Validator;
use interp::Stop;
use ir::{Id, Module, Op, Version};
use pipeline::{Inputs, Stage};
use spirv_morph_generate::{Construct, Mutant, Settings, Shader, mutate};

use crate::{checks, settings};

const BUILT_IN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shaders");

fn shaders_in(folder: &Path) -> Vec<(String, Shader)> {
    let paths = BTreeSet::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    let read = |path: &Path| {
        let words = ir::binary::words(&fs::read(path).unwrap()).unwrap();
        let inputs = fs::read(path.with_extension("inputs.json")).map(|json| Inputs::from_json(&json).unwrap());
        let shader = Shader { words, inputs: inputs.unwrap_or_default(), parts: Vec::new(), constructs: Vec::new() };
        (path.display().to_string(), shader)
    };
    paths.iter().filter(|path| path.extension().is_some_and(|it| it == "spv")).map(|path| read(path)).collect()
}

/// Each shader gets `count` mutants, with another as the donor.
fn mutants<'a>(
    shaders: &'a [(String, Shader)],
    at: usize,
    count: usize,
    settings: impl Fn(u64) -> Settings + 'a,
) -> impl Iterator<Item = Option<Mutant>> + 'a {
    (at * count..(at + 1) * count).map(move |seed| {
        let other = &shaders[(7 * seed + 1) % shaders.len()].1;
        mutate(&shaders[at].1.words, Some(&other.words), &settings(seed as u64))
    })
}

fn interface(words: &[u32]) -> Option<String> {
    let stage = Stage::with(words, Default::default()).ok()?;
    let it = stage.interface();
    let built_ins = (&it.built_in_inputs, &it.built_in_outputs);
    Some(format!("{:?}", (&it.descriptors, &it.push_constants, &it.inputs, &it.outputs, built_ins, it.workgroup_size)))
}

/// Counts what becomes of the mutants of the valid built-in shaders.
fn survey(count: usize) -> BTreeMap<&'static str, usize> {
    let validator = Validator::on_path().expect("spirv-val is on PATH");
    let (shaders, mut counts) = (shaders_in(BUILT_IN.as_ref()), BTreeMap::new());
    let mut note = |what| *counts.entry(what).or_default() += 1;
    for (at, (name, shader)) in shaders.iter().enumerate() {
        if checks::validate(&shader.words, &validator).is_err() {
            continue;
        }
        let oracle = checks::run(shader).ok().filter(|oracle| oracle.results().known_written() > 0);
        for mutant in mutants(&shaders, at, count, |seed| settings(seed, "all")) {
            note("asked for");
            let Some(Mutant { words, constructs }) = mutant else { continue };
            note("made");
            assert_eq!(interface(&words), interface(&shader.words), "{name}: {constructs:?}");
            if let Err(why) = checks::validate(&words, &validator) {
                println!("{name}: {constructs:?}: {why:.300}");
                continue;
            }
            note("valid");
            let Some(oracle) = &oracle else { continue };
            note("run");
            match oracle.for_module(&words, 4 * oracle.run().fuel_used + 100_000) {
                Ok(changed) => {
                    note("finished");
                    let outputs = (&changed.results().outputs, &oracle.results().outputs);
                    let differs =
                        oracle.judge_outputs(outputs.0).differs() || changed.judge_outputs(outputs.1).differs();
                    note(if differs {
                        "finished with another result"
                    } else {
                        "finished with none that is known to differ"
                    });
                }
                Err(Stop::OutOfFuel) => note("out of fuel"),
                Err(_) => note("undefined or unsupported"),
            }
        }
    }
    counts
}

#[test]
fn most_mutants_are_valid_and_finish_with_another_result() {
    let counts = survey(4);
    assert_eq!(counts["valid"], counts["made"], "{counts:#?}");
    assert!(100 * counts["finished"] > 65 * counts["asked for"], "{counts:#?}");
    assert!(100 * counts["finished with another result"] > 50 * counts["asked for"], "{counts:#?}");
}

#[test]
fn mutants_keep_to_the_features_and_leave_out_what_is_avoided() {
    let shaders = shaders_in(BUILT_IN.as_ref());
    let capabilities = |words: &[u32]| Module::from_words(words).unwrap().capabilities().to_vec();
    let constructs = |features: &'static str, avoided: &[Construct]| {
        let mut all = BTreeSet::new();
        for (at, (name, shader)) in shaders.iter().enumerate() {
            let settings = |seed| Settings { avoided: avoided.to_vec(), ..settings(seed, features) };
            for mutant in mutants(&shaders, at, 6, settings).flatten() {
                assert!(features == "all" || capabilities(&mutant.words) == capabilities(&shader.words), "{name}");
                all.extend(mutant.constructs);
            }
        }
        all
    };
    let some = ["a changed constant", "a spliced function", "OpISub", "OpBitwiseAnd", "16-bit integers"];
    let all = constructs("all", &[]);
    assert!(some.iter().all(|name| all.contains(name)), "{all:?}");
    assert_eq!(all.iter().filter(|name| name.starts_with("a changed") || name.starts_with("a spliced")).count(), 10);
    assert!(constructs("all", &some).iter().all(|name| !some.contains(name)));
    assert!(!constructs("", &[]).is_empty());
}

#[test]
fn odd_modules_cause_no_panic() {
    let folders =
        ["../docs/bugs", "../tests/hazards", "../crates/ir/tests/modern"].map(|it| Path::new(BUILT_IN).join(it));
    let entries = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let paths = BTreeSet::from_iter(entries.map(|entry| entry.unwrap().path()));
    let texts = paths.iter().filter(|path| path.extension().is_some_and(|it| it == "spvasm"));
    let assemble = |path| ir::text::assemble(&fs::read_to_string(path).unwrap(), Version::V1_3).unwrap();
    let modules = Vec::from_iter(texts.map(assemble));
    let made = (0..12 * modules.len()).filter_map(|seed| {
        let (words, other) = (&modules[seed / 12], &modules[7 * seed % modules.len()]);
        mutate(words, Some(other), &settings(seed as u64, "all"))
    });
    assert!(made.count() > 6 * modules.len());
}

#[test]
fn a_seed_fixes_the_mutant() {
    let words = &shaders_in(BUILT_IN.as_ref())[1].1.words;
    let mutant = |seed| mutate(words, None, &settings(seed, "all")).unwrap().words;
    assert_eq!(mutant(1), mutant(1));
    assert_ne!(mutant(1), mutant(2));
}

#[test]
fn what_is_no_shader_has_no_mutant_and_gives_no_code() {
    let words = &shaders_in(BUILT_IN.as_ref())[1].1.words;
    assert!(mutate(&words[..words.len() - 3], None, &settings(0, "all")).is_none());
    assert!(mutate(words, Some(&[1, 2, 3]), &settings(0, "all")).is_some());
}

/// `%101` rests on `%100` through a variable and a call, and `%102` decides a branch. `%103` is free in any case.
fn with_duty(declarations: &str, duty: &str) -> Vec<u32> {
    let text = format!(
        "OpCapability Shader
         OpCapability GroupNonUniformBallot
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" %index %buffer %buffers
         OpExecutionMode %main LocalSize 4 1 1
         OpDecorate %index BuiltIn LocalInvocationIndex
         OpDecorate %words ArrayStride 4
         OpDecorate %Block Block
         OpMemberDecorate %Block 0 Offset 0
         OpDecorate %buffer DescriptorSet 0
         OpDecorate %buffer Binding 0
         OpDecorate %buffers DescriptorSet 0
         {declarations}
         %void = OpTypeVoid
         %bool = OpTypeBool
         %uint = OpTypeInt 32 0
         %c0 = OpConstant %uint 0
         %c2 = OpConstant %uint 2
         %c3 = OpConstant %uint 3
         %c4 = OpConstant %uint 4
         %c72 = OpConstant %uint 72
         %words = OpTypeRuntimeArray %uint
         %Block = OpTypeStruct %words
         %Blocks = OpTypeArray %Block %c4
         %to_block = OpTypePointer StorageBuffer %Block
         %to_blocks = OpTypePointer StorageBuffer %Blocks
         %to_word = OpTypePointer StorageBuffer %uint
         %to_input = OpTypePointer Input %uint
         %to_local = OpTypePointer Function %uint
         %index = OpVariable %to_input Input
         %buffer = OpVariable %to_block StorageBuffer
         %buffers = OpVariable %to_blocks StorageBuffer
         %procedure = OpTypeFunction %void
         %unary = OpTypeFunction %uint %to_local
         %main = OpFunction %void None %procedure
         %entry = OpLabel
         %local = OpVariable %to_local Function
         %id = OpLoad %uint %index
         %100 = OpUDiv %uint %id %c4
         OpStore %local %100
         %used = OpFunctionCall %uint %callee %local
         %103 = OpIMul %uint %id %c3
         %102 = OpULessThan %bool %id %c2
         OpSelectionMerge %merge None
         OpBranchConditional %102 %then %merge
         %then = OpLabel
         {duty}
         OpStore %word %103
         OpBranch %merge
         %merge = OpLabel
         OpReturn
         OpFunctionEnd
         %callee = OpFunction %uint None %unary
         %pointer = OpFunctionParameter %to_local
         %body = OpLabel
         %loaded = OpLoad %uint %pointer
         %101 = OpIAdd %uint %loaded %c2
         OpReturnValue %101
         OpFunctionEnd"
    );
    ir::text::assemble(&text, Version::V1_5).unwrap()
}

/// The opcodes of those instructions of the original that some mutant has changed.
fn changed_by_some(words: &[u32]) -> BTreeSet<Op> {
    let original = Module::from_words(words).unwrap();
    let mut changed = BTreeSet::new();
    for mutant in (0..150).filter_map(|seed| mutate(words, None, &settings(seed, "all"))) {
        let mutant = Module::from_words(&mutant.words).unwrap();
        for id in (1..original.bound()).map(Id) {
            let text = |module: &Module| module.def(id).map(|def| (module.instruction(def), module.is_decorated(id)));
            changed.extend((text(&original) != text(&mutant)).then(|| original.op_of(id)));
        }
    }
    changed
}

#[test]
fn all_that_a_duty_rests_on_stays() {
    let (apart, together) = ("OpDecorate %buffers Binding 1", "OpDecorate %buffers Binding 0");
    let word = "%word = OpAccessChain %to_word %buffer %c0 %used";
    let free = changed_by_some(&with_duty(apart, word));
    assert!(free.is_superset(&[Op::UDiv, Op::IAdd, Op::ULessThan, Op::IMul].into()), "{free:?}");

    let around_loop = "OpBranch %head\n%head = OpLabel\nOpLoopMerge %exit %head DependencyInfinite\n\
                       OpBranchConditional %102 %exit %head\n%exit = OpLabel";
    for (declarations, duty) in [
        (apart, "%word = OpAccessChain %to_word %buffers %used %c0 %c0".into()),
        (
            apart,
            "%word = OpAccessChain %to_word %buffer %c0 %c0\n%all = OpGroupNonUniformBroadcast %uint %c3 %id %used"
                .into(),
        ),
        (&format!("{apart}\nOpDecorate %101 Uniform"), word.into()),
        (together, word.into()),
        (apart, format!("{word}\nOpMemoryBarrier %c2 %c72")),
        (apart, format!("{word}\n%old = OpAtomicIIncrement %uint %word %c2 %c0")),
        (apart, format!("{word}\n{around_loop}")),
    ] {
        let duty: String = duty;
        assert_eq!(changed_by_some(&with_duty(declarations, &duty)), [Op::IMul].into(), "{declarations}\n{duty}");
    }
}
