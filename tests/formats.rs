//! What users have stored stays readable, and means the same. `tests/formats/README.md` describes the files.

mod common;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use common::{Folder, assert_has};
use serde_json::Value;
use spirv_morph::{Kind, Sequence};

const WRONG_RESULT: &str = "hunt/findings/naga-wrong-result-8b2d88d90d";
#[cfg(unix)]
const WRONG_RESULT_CASE: &str = "hunt/cases/naga-wrong-result-fe9acb971d";

fn stored() -> Folder {
    Folder::copy_of("tests/formats")
}

/// With `naga.toml`, which names a build of naga that has the stored hunt's three bugs, whatever naga has fixed since.
#[cfg(unix)]
fn stored_with_its_bugs() -> Folder {
    let folder = stored();
    let script = r#"[ "$1" != --version ] || exec echo 1.2.3
        refuse() { echo "error: validating what was read: $1" >&2; exit 2; }
        case $(spirv-dis "$1") in
            *'OpLogicalOr %v4bool'*) refuse IncompatibleOperands ;;
            *'OpSNegate %uint'*) refuse 'InvalidUnaryOperandType Negate' ;;
        esac
        [ "${2##*.}" = spv ] || exec echo text >"$2"
        spirv-dis --raw-id "$1" | sed s/OpShiftRightLogical/OpShiftRightArithmetic/ |
            spirv-as --preserve-numeric-ids --target-env spv1.3 -o "$2" -"#;
    folder.script("planted", script);
    folder.write("naga.toml", "[targets.naga]\nrun = './planted'\nlike = 'naga'\noptions = ['spv', 'msl']");
    folder
}

/// The names in a subfolder that have this ending, without it.
fn stems(folder: &Folder, subfolder: &str, ending: &str) -> Vec<String> {
    let stems =
        Vec::from_iter(folder.names(subfolder).iter().filter_map(|name| Some(name.strip_suffix(ending)?.into())));
    assert!(!stems.is_empty(), "{subfolder} has no {ending}");
    stems
}

/// Both forms of the sequence apply whole and without a remark, give the module, and are written again as they were.
#[track_caller]
fn assert_replays(folder: &Folder, original: &str, variant: &str) {
    for form in ["transformations", "transformations_json"] {
        let ran =
            folder.morph(0, &format!("replay {original}.spv {variant}.{form} -o again.spv --target-env vulkan1.3"));
        assert_eq!(ran.stderr, "", "{variant}.{form}");
        for ending in ["spv", "transformations", "transformations_json"] {
            let (stored, again) =
                (folder.read(&format!("{variant}.{ending}")), folder.read(&format!("again.{ending}")));
            assert!(stored == again, "{variant}.{form} no longer gives {variant}.{ending}");
        }
    }
}

#[test]
fn sequences_replay_to_the_same_bytes() {
    let folder = stored();
    for variant in stems(&folder, "variants", ".spv") {
        let (original, _) = variant.split_once('.').unwrap();
        assert_replays(&folder, &format!("shaders/{original}"), &format!("variants/{variant}"));
    }
}

#[test]
fn every_kind_of_step_is_in_a_stored_sequence() {
    let folder = stored();
    let mut missing: BTreeSet<&str> = Kind::all().map(Kind::name).collect();
    for variant in stems(&folder, "variants", ".spv") {
        for step in Sequence::load(folder.path(format!("variants/{variant}.transformations"))).unwrap().steps() {
            missing.remove(step.kind().name());
        }
    }
    assert!(missing.is_empty(), "tests/formats/README.md says how to add a sequence with {missing:?}");
}

#[test]
fn each_kind_of_fact_still_lets_its_step_apply() {
    let folder = stored();
    let all = folder.json("shaders/every-fact.facts");
    for left_out in 0..all["fact"].as_array().unwrap().len() {
        let mut fewer = all.clone();
        let fact = fewer["fact"].as_array_mut().unwrap().remove(left_out);
        folder.write("shaders/every-fact.facts", fewer.to_string());
        folder.morph(0, "replay shaders/every-fact.spv variants/every-fact.1.transformations -o out.spv --strict");
        assert!(folder.steps("out").len() < folder.steps("variants/every-fact.1").len(), "{fact}");
    }
}

#[test]
fn inputs_give_the_same_outputs() {
    let folder = stored();
    for shader in stems(&folder, "shaders", ".inputs.json") {
        let ran = folder.morph(0, &format!("run shaders/{shader}.spv"));
        assert_eq!(ran.stderr, "", "{shader}");
        let outputs: Value = serde_json::from_str(&ran.stdout).unwrap();
        for (key, expected) in folder.json(&format!("shaders/{shader}.expected.json")).as_object().unwrap() {
            assert_eq!(&outputs[key], expected, "{shader}");
        }
    }
}

#[cfg(unix)]
#[test]
fn findings_replay_and_reproduce() {
    let folder = stored_with_its_bugs();
    for id in folder.names("hunt/findings") {
        assert_replays(&folder, &format!("hunt/findings/{id}/original"), &format!("hunt/findings/{id}/variant"));
    }
    assert_has(&folder.morph(1, "recheck hunt --target naga.toml").stdout, "3 of 3 findings still there");

    // Without a target, each runs on the one that is stored with it. That is the real naga, which may have the bug or not.
    let ran = common::morph().arg("recheck").arg(folder.path("hunt")).output().unwrap();
    let printed = String::from_utf8_lossy(&ran.stdout);
    assert!(printed.contains(" of 3 findings still there") && !printed.contains("cannot tell"), "{ran:?}");
}

#[cfg(unix)]
#[test]
fn a_hunt_is_reported_merged_and_taken_up_again() {
    let folder = stored_with_its_bugs();
    let ids = folder.names("hunt/findings");
    assert_has(&folder.morph(0, "report hunt").stdout, "3 findings in 6 variants");
    let index = folder.text("hunt/report/index.html");
    ids.iter().for_each(|id| assert_has(&index, id));

    folder.morph(0, "report hunt --out merged");
    assert_eq!(folder.names("merged/findings"), ids);

    // The same bug is counted under the id that it has, and that users' lists of known findings have.
    folder.copy(&format!("tests/formats/{WRONG_RESULT}"), "copy");
    // The folder gives the seed.
    let ran = folder.morph(1, "hunt copy/original.spv --target naga.toml --variants 40 --steps 0 --no-generate -j1");
    assert_has(&ran.stderr, "going on");
    assert_has(&ran.stderr, "seed 1");
    assert_eq!(folder.names("hunt/findings"), ids);
    assert!(folder.json(&format!("{WRONG_RESULT}/finding.json"))["count"].as_u64() > Some(1));
    // Another build makes a case of its own, and the stored one stays as it was.
    assert_eq!(folder.names("hunt/cases").len(), 4);
    for name in folder.names("copy").into_iter().filter(|name| name != "finding.json") {
        assert_eq!(folder.read(&format!("copy/{name}")), folder.read(&format!("{WRONG_RESULT_CASE}/{name}")), "{name}");
    }
    assert_has(&folder.morph(1, "recheck hunt --target naga.toml").stdout, "3 of 3 findings still there");

    // The earlier merge knows it for the same hunt.
    assert_has(&folder.morph(0, "report hunt --out merged").stdout, "3 findings in 46 variants");
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_alone() {
    for file in [format!("{WRONG_RESULT}/finding.json"), "hunt/summary.json".into()] {
        let folder = stored();
        // Nothing but the version is sure to be there.
        let newer = r#"{"version": 3, "count": "of another type"}"#;
        folder.write(&file, newer);
        let refusal = format!("{}: it has format version 3", Path::new(&file).file_name().unwrap().display());
        for command in
            ["hunt --target naga --variants 1 --seed 1", "report hunt", "report hunt --out merged", "recheck hunt"]
        {
            assert_has(&folder.morph(2, command).stderr, &refusal);
        }
        assert_eq!(folder.text(&file), newer);
        assert!(!fs::exists(folder.path("hunt/report")).unwrap());
    }
}
