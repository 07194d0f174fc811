//! `shrink`, `reduce` and `spirv-fuzz --shrink`, with shell scripts as tests.

#![cfg(unix)]

mod common;

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use common::{Folder, assert_has};

/// Interesting while there is a copy, of which the original has none. Counts its calls.
const HAS_COPY: &str = "echo >> calls; spirv-dis \"$1\" | grep -q OpCopyObject";
const HAS_LOOP: &str = "echo >> calls; spirv-dis \"$1\" | grep -q OpLoopMerge";
const SHRINK: &str = "shrink heap-sort.spv big.transformations -o out.spv";
const REDUCE: &str = "reduce heap-sort.spv -o out.spv";

/// Holds `heap-sort`, its variant `big`, and the script `test`.
fn folder(test: &str) -> Folder {
    let folder = Folder::with(&["shaders/heap-sort"]);
    folder.morph(0, "fuzz heap-sort.spv -o big.spv --seed 1 --steps 200 --only add_synonym,split_block,add_dead_block");
    folder.script("test", test);
    folder
}

fn instructions(folder: &Folder, module: &str) -> usize {
    folder.tool(0, &format!("spirv-dis --no-header {module}")).stdout.lines().count()
}

fn assert_replays(folder: &Folder) {
    folder.morph(0, "replay heap-sort.spv out.transformations -o again.spv");
    assert_eq!(folder.read("again.spv"), folder.read("out.spv"));
    assert_eq!(folder.steps("again"), folder.steps("out"));
}

#[test]
fn shrink_leaves_one_step_and_shows_it() {
    let folder = folder(HAS_COPY);
    let ran = folder.morph(0, &format!("{SHRINK} -- ./test"));
    assert_eq!(folder.steps("out").len(), 1);
    assert_replays(&folder);
    assert_has(&ran.stdout, &format!("after {} tests", folder.read("calls").len()));
    assert_has(&ran.stdout, "add_synonym result_id=");
    let added: Vec<&str> = ran.stdout.lines().filter(|line| line.starts_with("+ ")).collect();
    assert!(matches!(added[..], [line] if line.contains("OpCopyObject")), "{}", ran.stdout);
    assert_has(&ran.stderr, "instructions after 2 tests");
}

#[test]
fn reduce_gives_the_test_only_valid_modules() {
    let folder = folder(&format!("spirv-val --target-env vulkan1.1 \"$1\" || touch invalid\n{HAS_LOOP}"));
    let ran = folder.morph(0, &format!("{REDUCE} -- ./test"));
    assert!(instructions(&folder, "out.spv") <= 18 && !folder.path("invalid").exists());
    assert_has(&ran.stdout, &format!("out.spv: {} instructions after", instructions(&folder, "out.spv")));
    folder.tool(0, "sh test out.spv");
}

#[test]
fn jobs_give_the_same_result() {
    for (command, test) in [(SHRINK, HAS_COPY), (REDUCE, HAS_LOOP)] {
        let folder = folder(test);
        let [one, three] = [1, 3].map(|jobs| {
            folder.morph(0, &format!("{command} --jobs {jobs} -- ./test"));
            folder.read("out.spv")
        });
        assert_eq!(one, three);
    }
}

#[test]
fn a_start_that_cannot_be_shrunk_is_explained() {
    let folder = folder("echo no such compiler >&2; exit 3");
    for command in [SHRINK, REDUCE] {
        let stderr = folder.morph(2, &format!("{command} -- ./test")).stderr;
        assert_has(&stderr, "not interesting to begin with: the test exited with status 3");
        assert_has(&stderr, "no such compiler");
        assert_has(&folder.morph(2, &format!("{command} -- ./missing")).stderr, "cannot run ./missing");
    }
    assert_has(&folder.morph(2, &format!("{SHRINK} -- true")).stderr, "the unchanged original is interesting too");
    assert!(!folder.path("out.spv").exists());
}

#[test]
fn a_flaky_test_is_shown_up() {
    for (command, test) in [(SHRINK, HAS_COPY), (REDUCE, HAS_LOOP)] {
        let folder = folder(test);
        assert!(!folder.morph(0, &format!("{command} -- ./test")).stderr.contains("flaky"));
        folder.script(
            "once",
            &format!("sum=$(cksum < \"$1\"); grep -qs \"$sum\" seen && exit 1; echo $sum >> seen\n{test}"),
        );
        assert_has(&folder.morph(0, &format!("{command} -- ./once")).stderr, "the test is flaky");
    }
}

#[test]
fn a_timeout_ends_the_test_and_its_children() {
    // The child holds the pipe open for as long as it lives, and the reader waits for the pipe to close.
    let folder =
        folder(&format!("test -e hung || test ! -e out.spv || {{ touch hung; sleep 600 > pipe & wait; }}\n{HAS_COPY}"));
    folder.tool(0, "mkfifo pipe");
    let mut reader = Command::new("cat").arg(folder.path("pipe")).spawn().unwrap();
    assert_has(&folder.morph(0, &format!("{SHRINK} --timeout 3s -- ./test")).stderr, "timed out");
    assert!(reader.wait().unwrap().success());
    folder.tool(0, "sh test out.spv");
}

#[test]
fn the_output_is_whole_and_interesting_after_a_signal() {
    for (command, test) in [(SHRINK, HAS_COPY), (REDUCE, HAS_LOOP)] {
        for signal in ["KILL", "INT"] {
            let folder = folder(test);
            folder.script(
                "fatal",
                &format!("touch calls; test $(wc -l < calls) -eq 6 && kill -{signal} $PPID && sleep 600\n{test}"),
            );
            let mut morph = common::morph();
            morph
                .args(command.split(' '))
                .args(["--", "./fatal"])
                .current_dir(folder.path(""))
                .env("TMPDIR", folder.path(""));
            let ran = morph.output().unwrap();
            if signal == "KILL" {
                assert_eq!(ran.status.signal(), Some(9));
            } else {
                assert!(ran.status.success());
                assert_has(&String::from_utf8_lossy(&ran.stderr), "interrupted");
            }
            folder.tool(0, "sh test out.spv");
            folder.tool(0, "spirv-val out.spv");
            let start = if command == SHRINK { "big.spv" } else { "heap-sort.spv" };
            assert!(instructions(&folder, "out.spv") < instructions(&folder, start));
            if command == SHRINK {
                assert_replays(&folder);
            }
        }
    }
}

#[test]
fn a_miscompiled_opcode_is_reduced_to_a_defined_module() {
    let folder = Folder::with(&["shaders/crc-bitfields"]);
    let morph = env!("CARGO_BIN_EXE_spirv-morph");
    let miscompile = "spirv-dis --raw-id \"$1\" | sed s/OpBitwiseXor/OpBitwiseOr/ > \"$1.spvasm\"";
    folder.script("test", &format!("{miscompile}\n'{morph}' compare \"$1\" \"$1.spvasm\"\ntest $? -eq 1"));
    folder.morph(0, "reduce crc-bitfields.spv -o out.spv --keep-defined -- ./test");
    assert!(instructions(&folder, "out.spv") <= 40);
    folder.tool(0, "sh test out.spv");
    for inputs in ["", "--inputs crc-bitfields.inputs.json"] {
        let json: serde_json::Value =
            serde_json::from_str(&folder.morph(0, &format!("run out.spv {inputs}")).stdout).unwrap();
        assert_eq!(json["knowledge"]["unknown"], 0);
    }
}

#[test]
fn spirv_fuzz_shrinks_with_its_own_names_and_limit() {
    let folder = folder(HAS_COPY);
    let shrink = "heap-sort.spv -o out.spv --shrink=big.transformations";
    let ran = folder.compat(0, &format!("{shrink} --shrinker-step-limit=2 --shrinker-temp-file-prefix=it's_ ./test"));
    assert_has(&ran.stdout, "warning: shrinking did not complete");
    let candidates: Vec<String> = folder.names("").into_iter().filter(|name| name.starts_with("it's_")).collect();
    assert_eq!((candidates, folder.read("calls").len()), (vec!["it's_0000.spv".into(), "it's_0001.spv".into()], 3));

    // A whole command may be one argument.
    let mut command = common::compat();
    let ran = folder.run(0, command.args(shrink.split(' ')).args(["--replay-validation", "--", "sh -e test"]));
    assert_eq!((ran.stdout + &ran.stderr, folder.steps("out").len()), (String::new(), 1));
    assert!(folder.steps("big").contains(&folder.steps("out")[0]) && folder.path("temp_0000.spv").exists());
    assert_replays(&folder);

    assert_has(&folder.compat(1, &format!("{shrink} false")).stdout, "info: the initial binary is not interesting");
    assert_has(&folder.compat(0, &format!("{shrink} true")).stdout, "the unchanged original is interesting");
    assert!(folder.steps("out").is_empty());
}
