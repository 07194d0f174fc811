//! `spirv-morph fuzz`, `replay` and `list`.

mod common;

use common::{Folder, assert_has, in_repository, morph};

#[test]
fn a_variant_is_valid_and_equivalent_and_both_sequences_replay_to_it() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    folder.morph(0, "fuzz heap-sort.spv -o out.spv --seed 1 --steps 150");
    assert_eq!(folder.steps("out").len(), 150);
    folder.tool(0, "spirv-val --target-env vulkan1.1 out.spv");
    folder.morph(0, "compare heap-sort.spv out.spv");
    for sequence in ["out.transformations", "out.transformations_json"] {
        let ran = folder.morph(0, &format!("replay heap-sort.spv {sequence} -o again.spv --strict"));
        assert_eq!((&*ran.stdout, &*ran.stderr), ("again.spv: 150 of 150 steps applied\n", ""));
        assert_eq!(folder.read("again.spv"), folder.read("out.spv"));
    }
    for (range, count) in [("20", 20), ("-20", 130), ("999", 150), ("-999", 0)] {
        folder.morph(0, &format!("replay heap-sort.spv out.transformations -o part.spv --range {range}"));
        assert_eq!(folder.steps("part"), folder.steps("out")[..count]);
    }
}

#[test]
fn a_random_seed_is_shown_and_gives_the_variant_again() {
    let folder = Folder::with(&["shaders/hue-wheel"]);
    let ran = folder.morph(0, "fuzz hue-wheel.spv -o first.spv --steps 30");
    let seed = ran.stderr.split_whitespace().last().unwrap();
    folder.morph(0, &format!("fuzz hue-wheel.spv -o second.spv --steps 30 --seed {seed}"));
    assert_eq!(folder.read("first.spv"), folder.read("second.spv"));
}

#[test]
fn many_variants_do_not_depend_on_the_threads() {
    let folder = Folder::with(&["shaders/heap-sort", "tests/hazards/copy-across-call"]);
    folder.write("heap-sort.spvasm", "The binary of this name is taken instead.");
    let elsewhere = Folder::with(&[]);
    elsewhere
        .run(0, morph().args("fuzz -o one --count 2 --seed 7 --steps 40 --jobs 1".split(' ')).arg(folder.path("")));
    folder.morph(0, "fuzz . -o many --count 2 --seed 7 --steps 40 --jobs 4");
    let stems = ["copy-across-call.7", "copy-across-call.8", "heap-sort.7", "heap-sort.8"];
    let names = stems.map(|stem| ["spv", "transformations", "transformations_json"].map(|end| format!("{stem}.{end}")));
    assert_eq!(folder.names("many"), names.as_flattened());
    for name in names.as_flattened() {
        assert_eq!(elsewhere.read(&format!("one/{name}")), folder.read(&format!("many/{name}")));
    }
    folder.morph(0, "fuzz heap-sort.spv -o alone.spv --seed 8 --steps 40");
    assert_eq!(folder.read("alone.spv"), folder.read("many/heap-sort.8.spv"));
    assert_ne!(folder.read("alone.spv"), folder.read("many/heap-sort.7.spv"));
}

#[test]
fn kinds_are_listed_and_chosen_by_name() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    let list = folder.morph(0, "list").stdout;
    assert_eq!(list.lines().count(), transform::Kind::all().count());
    assert!(list.lines().all(|line| transform::Kind::named(line.split(' ').next().unwrap()).is_some()));

    let splits = |flags: &str| {
        folder.morph(0, &format!("fuzz heap-sort.spv -o out.spv --seed 1 --steps 30 {flags}"));
        folder.steps("out").iter().filter(|step| step.get("splitBlock").is_some()).count()
    };
    assert_eq!(splits("--only split_block"), 30);
    assert!(splits("--only split_block,add_dead_block") > 0);
    let others = list.lines().map(|line| line.split(' ').next().unwrap()).filter(|&name| name != "split_block");
    assert_eq!(splits(&format!("--skip {}", others.collect::<Vec<_>>().join(","))), 30);
}

#[test]
fn donors_are_built_in_unless_some_are_named() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    let fuzz = "fuzz heap-sort.spv --only add_function --seed 1";
    folder.morph(0, &format!("{fuzz} -o built-in.spv"));
    assert!(folder.steps("built-in").iter().any(|step| step.get("addFunction").is_some()));

    let named = built_in_files().into_iter().flat_map(|path| ["--donors".into(), path]);
    folder.run(0, morph().args(fuzz.split(' ')).args(["-o", "named.spv"]).args(named));
    assert_eq!(folder.read("named.spv"), folder.read("built-in.spv"));

    let ran = folder.morph(2, &format!("{fuzz} -o out.spv --donors heap-sort.comp"));
    assert_has(&ran.stderr, "error: heap-sort.comp: bad donor: this is GLSL");
    assert!(!folder.path("out.spv").exists());
}

#[test]
fn hazards_are_applied_with_a_warning_and_skipped_when_strict() {
    let cases = [
        ("copy-across-call", "replace_load_store_with_copy_memory", "expected 1 (0x00000001), got 2"),
        ("inline-initialiser-in-loop", "inline_function", "expected 2 (0x00000002), got 3"),
        ("mutate-shared-word", "mutate_pointer", "data race"),
        ("split-volatile-copy", "replace_copy_memory_with_load_store", "volatile"),
    ];
    for (case, kind, harm) in cases {
        let folder = Folder::with(&[&format!("tests/hazards/{case}")]);
        let (steps, replay) = (folder.steps(case), format!("replay {case}.spvasm {case}.transformations"));
        let warning = format!("warning: step {} ({kind}) is a hazard", steps.len());

        assert_has(&folder.morph(0, &format!("{replay} -o lax.spv")).stderr, &warning);
        assert_eq!(folder.steps("lax"), steps);
        assert_has(&folder.morph(1, &format!("compare {case}.spvasm lax.spv")).stdout, harm);

        assert_has(&folder.morph(0, &format!("{replay} -o strict.spv --strict --explain")).stdout, "as a hazard");
        assert_eq!(folder.steps("strict"), steps[..steps.len() - 1]);
        folder.morph(0, &format!("compare {case}.spvasm strict.spv"));

        let ran = folder.compat(0, &format!("{case}.spvasm -o old.spv --replay={case}.transformations"));
        assert_has(&ran.stdout, &warning);
        assert_eq!(folder.read("old.spv"), folder.read("lax.spv"));
    }
}

#[test]
fn a_module_that_vulkan_forbids_is_judged_universally_and_kept_from_drivers() {
    let folder = Folder::with(&["tests/hazards/copy-across-call"]);
    folder.write("unbound.spvasm", folder.text("copy-across-call.spvasm").replace("OpDecorate %9 Binding 0\n", ""));
    let fuzz = "fuzz unbound.spvasm --seed 1 --steps 20";
    assert_has(&folder.morph(0, &format!("{fuzz} -o judged.spv --validator spirv-val")).stderr, "judged for spv1.3");
    folder.morph(0, &format!("{fuzz} -o unjudged.spv"));
    assert_eq!(folder.read("judged.spv"), folder.read("unjudged.spv"));

    let ran = folder.morph(2, &format!("{fuzz} -o out.spv --validator spirv-val --target-env vulkan1.1"));
    assert_has(&ran.stderr, "unbound.spvasm: the validator rejects it for vulkan1.1");
    assert_has(&folder.morph(2, "run unbound.spvasm --on vulkan --validator spirv-val").stderr, "must not be given");
}

#[cfg(unix)]
#[test]
fn the_validator_judges_the_variant_too() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    let script = "[ $1 = --version ] || cmp -s $3 heap-sort.spv || { echo 'error: changed' >&2; exit 1; }";
    folder.script("strict-val", script);
    let ran = folder.morph(2, "fuzz heap-sort.spv -o out.spv --steps 5 --validator ./strict-val");
    assert_has(&ran.stderr, "out.spv: the variant is written, but the validator rejects it for vulkan1.1: changed");
}

#[test]
fn odd_paths_work_and_the_stem_ends_in_the_last_component() {
    let folder = Folder::with(&[]);
    let input = "a.b c/шейдер 'x' $y.spv";
    folder.copy("shaders/heap-sort.spv", input);
    folder.run(0, morph().args(["fuzz", input, "--steps=5", "-o", "a.b c/変種"]));
    assert_eq!(folder.steps("a.b c/変種").len(), 5);
}

fn built_in_files() -> Vec<std::path::PathBuf> {
    let folder = in_repository("shaders");
    let all = files::modules_in(std::slice::from_ref(&folder)).unwrap();
    all.into_iter().filter(|path| path.parent() == Some(&folder)).collect()
}

#[test]
fn the_built_in_shaders_are_those_of_the_repository() {
    let paths = built_in_files();
    let built_in = files::Shader::built_in(None).unwrap();
    assert_eq!(built_in.len(), paths.len());
    for (shader, path) in built_in.iter().zip(paths) {
        let on_disk = files::Shader::load(&path, None).unwrap();
        assert_eq!(shader.context.words(), on_disk.context.words());
        assert!(shader.warnings.is_empty() && shader.facts.len() == on_disk.facts.len());
        let stage = pipeline::Stage::new(&shader.context.words()).unwrap();
        let inputs =
            |shader: &files::Shader| shader.given_inputs(None).unwrap().completed(stage.interface(), 0).unwrap();
        assert_eq!(inputs(shader), inputs(&on_disk));
    }
}
