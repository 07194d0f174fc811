//! Targets of several stages: `then`, `{out.EXT}` and `like`.

use crate::CORRECT;
use crate::common::{Folder, assert_has};

/// A translator to assembly that applies `edit` to its text, and a stage that reads that back, after `prelude`.
fn with_translator(edit: &str, prelude: &str) -> Folder {
    let folder = Folder::with_bug(CORRECT);
    folder.script("translate", &format!(r#"case $2 in *.asm) spirv-dis --raw-id "$1" | sed '{edit}' >"$2" ;; esac"#));
    let assemble = r#"spirv-as --preserve-numeric-ids --target-env spv1.3 "$1" -o "$2""#;
    folder.script("read-back", &format!("{prelude}\n{assemble}"));
    folder.write("cc.toml", "[targets.cc]\nrun = './translate {in} {out.asm}'\nthen = ['./read-back {in} {out}']\n");
    folder
}

#[test]
fn what_the_last_stage_writes_is_judged() {
    let folder = with_translator("", "");
    folder.hunt(0, "--variants 4");
    assert_eq!(folder.json("hunt/summary.json")["targets"]["cc"]["judged"], 4);

    let folder = with_translator("s/OpLogicalNot/OpCopyObject/", "");
    folder.hunt(1, "--variants 4");
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!(finding["kind"], "wrong-result");
    // Nothing shows which of the two is at fault.
    assert!(finding["blame"]["stage"].is_null());
    assert_has(&folder.text(&format!("{path}/compiled.asm")), "OpCopyObject");
    folder.repro(0, &path);
}

#[test]
fn a_refused_text_is_kept_with_the_line_at_fault() {
    let complain = r#"grep -Hn OpNegation "$1" | sed 's/: .*/: error: no such instruction/' | grep . && exit 3"#;
    let folder = with_translator("s/OpLogicalNot/OpNegation/", complain);
    folder.hunt(1, "--variants 4");
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!((&finding["kind"], &finding["blame"]["stage"]), (&"invalid-output".into(), &0.into()));
    let line = finding["text"]["line"].as_u64().unwrap() as usize;
    assert_has(folder.text(&format!("{path}/compiled.asm")).lines().nth(line - 1).unwrap(), "OpNegation");
    let issue = folder.text(&format!("{path}/issue.md"));
    assert_has(issue.lines().find(|line| line.starts_with('>')).unwrap(), "OpNegation");
    assert_has(&issue, "translate reduced.spv out.asm\nread-back out.asm out2.spv\n");
    let page = folder.text(&format!("hunt/report/findings/{}.html", finding["id"].as_str().unwrap()));
    assert_has(&page, &format!("compiled.asm</a>, line {line}"));
    folder.repro(0, &path);
    folder.morph(1, "recheck hunt");

    // A checker that is broken cannot say that the bug is gone.
    let working = folder.text("read-back");
    folder.script("read-back", "kill -s SEGV $$");
    folder.repro(2, &path);
    folder.morph(125, "recheck hunt");
    folder.script("read-back", &working);
    folder.script("translate", r#"spirv-dis --raw-id "$1" >"$2""#);
    folder.repro(1, &path);
    folder.morph(0, "recheck hunt");
}

#[test]
fn a_checkers_own_trouble_is_no_finding_and_no_judged_pass() {
    let troubles =
        ["kill -s SEGV $$", "exit 0", "echo 'error: this is not supported'; exit 1", "echo panicked at a; exit 101"];
    for trouble in troubles {
        let folder = with_translator("", trouble);
        assert_has(&folder.hunt(0, "--variants 2").stderr, "2 not judged: the stage that checks its text gave up");
    }
}

#[test]
fn of_stages_that_each_write_a_module_the_first_wrong_one_is_blamed() {
    let chains = [("./planted", "cp", serde_json::Value::Null), ("cp", "./planted", 1.into())];
    for (first, second, blamed) in chains {
        let folder = Folder::with_bug(crate::MISCOMPILATION);
        let stages = format!("run = '{first} {{in}} {{out}}'\nthen = ['test -s {{in}}', '{second} {{in}} {{out}}']");
        folder.write("cc.toml", format!("[targets.cc]\n{stages}"));
        folder.hunt(1, "--variants 4");
        let (path, finding) = folder.only_finding("hunt");
        assert_eq!(finding["blame"]["stage"], blamed.as_u64().map_or(blamed, |_| 2.into()));
        folder.repro(0, &path);
    }
}

/// It has the command line and the messages of naga's own, and fails on a negation with this.
fn with_naga(name: &str, failure: &str) -> Folder {
    let folder = Folder::with_bug(CORRECT);
    let script = format!(
        r#"[ "$1" != --version ] || exec echo 1.2.3
        language=${{2##*.}}
        echo $language >>languages
        case $1 in *.spv) if spirv-dis "$1" | grep -q OpLogicalNot; then printf '{failure}' >&2; exit 1; fi ;; esac
        case $language in comp) language=glsl ;; metal) language=msl ;; esac
        exec {} naga $language "$1" "$2""#,
        env!("CARGO_BIN_EXE_spirv-morph")
    );
    folder.script(name, &script);
    folder
}

#[test]
fn a_build_of_naga_gets_its_languages_and_messages() {
    let invalid =
        |cause| format!(r"Function [0] main is invalid: \n\tExpression [1] is invalid\n\t{cause}\nGenerating failed\n");
    let folder = with_naga("naga", &invalid("Shader requires capability NEGATION"));
    assert_has(&folder.morph(0, &format!("{} --target ./naga --variants 8", crate::HUNT)).stderr, "./naga: 1.2.3");
    assert!(folder.json("hunt/summary.json")["targets"]["./naga"]["unsupported"].as_u64().unwrap() > 0);
    ["spv", "wgsl", "hlsl", "metal", "comp"].iter().for_each(|it| assert_has(&folder.text("languages"), it));

    let folder = with_naga("ours", &invalid("Operation Not cannot work with [7]"));
    folder.write("cc.toml", "[targets.cc]\nrun = 'sh ours'\nlike = 'naga'");
    folder.hunt(1, "--variants 8");
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!(finding["signature"], "validating what was read: Operation Not cannot work with [#]");
    folder.repro(0, &path);

    let folder = with_naga("ours", "not supported");
    folder.write("cc.toml", "[targets.cc]\nrun = './ours {in} {out.metal}'\nlike = 'naga'");
    folder.hunt(0, "--variants 8");
    assert!(folder.text("languages").lines().all(|language| language == "metal"));
}

#[test]
fn a_chain_that_cannot_work_is_an_error() {
    let folder = Folder::with_bug(CORRECT);
    let entries = [
        ("run = 'cat {in}'\nthen = ['cat {in}']", "targets.a.then: `run` has no {out}"),
        ("run = 'vulkan'\nthen = ['cat {in}']", "targets.a.then: `run` has no {out}"),
        ("run = 'cp {in} {out}'\nthen = ['cat']", "targets.a.then: \"cat\" has no {in}"),
        ("run = 'cp {in} {out}'\nthen = ['missing {in}']", "cannot find missing"),
        ("run = 'cp {in} {out.a} {out.b}'", "both .a and .b"),
        ("run = 'cp {in} {output.hlsl}'", "not {output.hlsl}"),
        ("run = 'cp {in} {out}'\nlike = 'tint'", "targets.a.like: expected one of naga, "),
        ("run = 'cp {in} {out.txt}'\nlike = 'naga'", "of a kind that naga writes"),
        ("run = 'naga'\ncompile_only = true", "targets.a.compile_only: it is for a driver"),
    ];
    for (entry, cause) in entries {
        folder.write("cc.toml", format!("[targets.a]\n{entry}"));
        assert_has(&folder.hunt(2, "").stderr, cause);
    }
}
