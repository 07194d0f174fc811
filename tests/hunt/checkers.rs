//! Real checkers on naga's text, with bugs planted in the text or in a checker.

use serde_json::Value;

use crate::common::{Folder, assert_has};
use crate::{CORRECT, installed, morph};

/// Hunts in a naga that applies `edit` to its text in this language, and gives the count of results judged.
fn hunt(folder: &Folder, language: &str, edit: &str, status: i32) -> Value {
    let script = format!(
        r#"[ "$1" != --version ] || exit 0
        case $2 in *.spv) language=spv ;; *) language={language} ;; esac
        {} naga $language "$1" "$2" || exit
        [ $language = spv ] || sed -i '{edit}' "$2""#,
        env!("CARGO_BIN_EXE_spirv-morph")
    );
    folder.script("naga", &script);
    let search = format!("{}:{}:{}", folder.path("bin").display(), installed("bin"), std::env::var("PATH").unwrap());
    folder.write(
        "cc.toml",
        format!("[targets.cc]\nrun = './naga'\noptions = ['{language}']\nenv = {{ PATH = '{search}' }}"),
    );
    let line = "hunt choose.spvasm --target cc.toml --steps 0 --variants 1 --jobs 1 --seed 1";
    folder.run(status, morph().args(line.split(' ')));
    folder.json("hunt/summary.json")["targets"]["cc"].clone()
}

#[test]
fn each_language_comes_back_and_is_judged() {
    for language in ["wgsl", "hlsl", "glsl"] {
        assert_eq!(hunt(&Folder::with_bug(CORRECT), language, "", 0)["judged"], 1, "{language}");
    }
}

#[test]
fn invalid_text_is_put_down_to_its_writer_with_the_evidence() {
    let cases =
        [("wgsl", "wgsl", "Tint rejects"), ("hlsl", "hlsl", "Slang and glslang"), ("glsl", "comp", "glslang rejects")];
    for (language, extension, evidence) in cases {
        let folder = Folder::with_bug(CORRECT);
        hunt(&folder, language, "s/\\b7u/seven/", 1);
        let (path, finding) = folder.only_finding("hunt");
        assert_eq!((&finding["kind"], &finding["blame"]["stage"]), (&"invalid-output".into(), &0.into()));
        assert_has(finding["blame"]["why"].as_str().unwrap(), evidence);
        let (text, line) = (folder.text(&format!("{path}/compiled.{extension}")), finding["text"]["line"].as_u64());
        assert_has(text.lines().nth(line.unwrap() as usize - 1).unwrap(), "seven");
        folder.repro(0, &path);
    }
}

#[test]
fn text_that_means_something_else_is_a_wrong_result() {
    for (language, evidence) in [("wgsl", "the text shows which"), ("hlsl", "or in Slang"), ("glsl", "reference")] {
        let folder = Folder::with_bug(CORRECT);
        hunt(&folder, language, "s/9u/8u/;s/7u/8u/", 1);
        let (path, finding) = folder.only_finding("hunt");
        assert_eq!(finding["kind"], "wrong-result");
        assert_has(finding["title"].as_str().unwrap(), &format!("{language}: "));
        assert_has(finding["blame"]["why"].as_str().unwrap(), evidence);
        folder.repro(0, &path);
    }
}

#[test]
fn a_bug_of_slangs_is_not_passed_off_as_the_translators() {
    let refuses = r#"grep -q 7u "$1" || exit 0; echo "error[E30015]: $1:3: no such name"; exit 1"#;
    // Only its direct back end for SPIR-V is wrong.
    let miscompiles = format!(
        r#"case "$*" in *via-glsl*) ;; *) sed -i 's/[79]u/8u/' "$1" ;; esac
        exec {} resident slangc {} "$@""#,
        env!("CARGO_BIN_EXE_spirv-morph"),
        installed("lib/libslang-compiler.so")
    );
    for bug in [refuses, &miscompiles] {
        let folder = Folder::with_bug(CORRECT);
        folder.write("bin/.keep", "");
        folder.script("bin/slangc", bug);
        let reasons = &hunt(&folder, "hlsl", "", 0)["not_judged"];
        assert_eq!(
            reasons["only one checker finds fault with its text, and that may be the checker's own"], 1,
            "{reasons}"
        );
    }
}
