//! The shaders that come with the project, against the results of a real driver.

use pipeline::Inputs;
use spirv_morph_interp::{DEFAULT_FUEL, Mode, Program, Run, Verdict};
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn shaders() -> Vec<PathBuf> {
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "spv"));
    paths.sort();
    assert!(paths.len() >= 32);
    paths
}

fn run(shader: &Path, module: &[u8], mode: Mode) -> Run {
    let inputs = Inputs::from_json(&std::fs::read(shader.with_extension("inputs.json")).unwrap()).unwrap();
    Program::new(&ir::binary::words(module).unwrap()).unwrap().run(&inputs, mode, DEFAULT_FUEL).unwrap()
}

#[test]
fn both_modes_give_the_expected_words() {
    for shader in shaders() {
        let expected = std::fs::read(shader.with_extension("expected.json")).unwrap();
        let expected: serde_json::Value = serde_json::from_slice(&expected).unwrap();
        for mode in [Mode::Strict, Mode::Tracked] {
            let run = run(&shader, &std::fs::read(&shader).unwrap(), mode);
            let results = run.results().unwrap_or_else(|| panic!("{shader:?}: {}", run.outcome));
            assert_eq!(results.outputs.to_json(), expected, "{shader:?} in {mode:?}");
            assert!(matches!(run.judge_outputs(&results.outputs), Verdict::Allowed { .. }), "{shader:?}");
        }
    }
}

#[test]
fn tracking_knows_every_word_unless_the_shader_compares_nans() {
    let unknown = |shader: &PathBuf| {
        run(shader, &std::fs::read(shader).unwrap(), Mode::Tracked).results().unwrap().tally().unknown > 0
    };
    let names: Vec<_> =
        shaders().into_iter().filter(unknown).map(|path| path.file_stem().unwrap().to_owned()).collect();
    assert_eq!(names, ["nan-compare"]);
}

#[test]
fn the_cases_of_listed_bugs_are_valid_and_give_their_expected_words() {
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/bugs")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let mut with_results = 0;
    for case in paths.filter(|path| path.extension().is_some_and(|extension| extension == "spvasm")) {
        let words = ir::text::assemble(&std::fs::read_to_string(&case).unwrap(), ir::Version::V1_3).unwrap();
        let env = ir::TargetEnv::of(&ir::Module::from_words(&words).unwrap());
        let module = crate::harness::validated(&words, &env.to_string());
        if case.with_extension("inputs.json").exists() {
            let expected = std::fs::read(case.with_extension("expected.json")).unwrap();
            let expected: serde_json::Value = serde_json::from_slice(&expected).unwrap();
            assert_eq!(run(&case, &module, Mode::Tracked).results().unwrap().allowed.to_json(), expected, "{case:?}");
            with_results += 1;
        }
    }
    assert!(with_results >= 9);
}

#[test]
fn optimised_builds_are_allowed() {
    for shader in shaders() {
        let optimised = Command::new("spirv-opt").arg("-O").arg(&shader).args(["-o", "-"]).output();
        let optimised = optimised.expect("spirv-opt is not on PATH; run scripts/test").stdout;
        let original = run(&shader, &std::fs::read(&shader).unwrap(), Mode::Tracked);
        let verdict = original.judge(&run(&shader, &optimised, Mode::Tracked));
        assert!(matches!(verdict, Verdict::Allowed { .. }), "{shader:?}: {verdict}");
    }
}
