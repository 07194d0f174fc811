//! Bad input gets one error that names the file and the cause. Untidy input reads like tidy input.

mod common;

use common::{Folder, assert_has};

/// Expects one line of error, and nothing written.
#[track_caller]
fn refuses(folder: &Folder, line: &str, file: &str, cause: &str) {
    let before = folder.names("");
    let ran = folder.morph(2, line);
    let lines: Vec<_> = ran.stderr.lines().filter(|line| !line.starts_with("note: ")).collect();
    assert!(lines.len() == 1 && lines[0].starts_with(&format!("error: {file}: ")), "{}", ran.stderr);
    assert_has(lines[0], cause);
    assert_eq!((ran.stdout, folder.names("")), (String::new(), before));
}

#[test]
fn a_bad_module_is_called_what_it_is() {
    let folder = Folder::with(&["shaders/heap-sort", "tests/hazards/copy-across-call"]);
    let (binary, text) = (folder.read("heap-sort.spv"), folder.text("copy-across-call.spvasm"));
    let cases: [(Vec<u8>, &str); 10] = [
        (binary[..1001].into(), "truncated"),
        (binary[..binary.len() - 4].into(), "truncated"),
        ([&binary[..12], &[0xff; 4], &[0; 4]].concat(), "the id bound 4294967295 is over the limit"),
        (text.replace("OpStore %41 %42", "OpStore %41 %41").into(), "invalid: `OpStore %41 %41`"),
        (text.replace("OpStore %41", "; #version 450\nOpStor %41").into(), "OpStor"),
        (Vec::new(), "empty"),
        (folder.read("heap-sort.comp"), "GLSL"),
        (folder.read("heap-sort.facts"), "JSON"),
        (folder.read("copy-across-call.transformations"), "a sequence of steps"),
        (folder.read("copy-across-call.transformations_json"), "a sequence of steps"),
    ];
    for (content, cause) in cases {
        folder.write("bad.spv", content);
        refuses(&folder, "fuzz heap-sort.spv bad.spv -o out", "bad.spv", cause);
        assert_has(&folder.compat(1, "bad.spv -o out.spv --replay=copy-across-call.transformations").stderr, cause);
    }
}

#[test]
fn other_bad_files_are_named() {
    let folder = Folder::with(&["shaders/heap-sort", "tests/hazards/mutate-shared-word"]);
    let sequence = folder.read("mutate-shared-word.transformations");
    folder.write("cut", &sequence[..sequence.len() - 1]);
    refuses(&folder, "replay heap-sort.spv cut -o out.spv", "cut", "entry 2: cut short");
    refuses(&folder, "replay heap-sort.spv heap-sort.spv -o out.spv", "heap-sort.spv", "this is a SPIR-V module");
    refuses(&folder, "fuzz heap-sort.spv -o no/out.spv --steps 1", "no/out.spv", "cannot write");
    refuses(&folder, "fuzz heap-sort.spv -o out.transformations --steps 1", "out.transformations", "the steps are");
    refuses(&folder, "fuzz heap-sort.spv -o out.spv --donors gone.spv", "gone.spv", "cannot read the donor");
    refuses(&folder, "fuzz heap-sort.spv -o out.spv --target-env vulkan1.0", "heap-sort.spv", "accepts up to 1.0");
    refuses(&folder, "run heap-sort.spv --png out.png", "heap-sort.spv", "needs a fragment shader");

    folder.write("inputs", r#"{"buffer": []}"#);
    refuses(&folder, "run heap-sort.spv --inputs inputs", "inputs", "unknown field `buffer`");
    folder.write("inputs", r#"{"buffers": [{"set": 0, "binding": 9, "words": [1]}]}"#);
    refuses(&folder, "compare heap-sort.spv heap-sort.spv --inputs inputs", "inputs", "binding 9");

    folder.write("heap-sort.facts", r#"{"fact": [{"blockIsDead": {}}]}"#);
    refuses(&folder, "fuzz heap-sort.spv -o out.spv", "heap-sort.facts", "blockIsDead");
    folder.write("heap-sort.facts", r#"{"fact": [{"blockIsDeadFact": {"blockId": 9999}}]}"#);
    let ran = folder.morph(0, "fuzz heap-sort.spv -o out.spv --steps 1");
    assert_has(&ran.stderr, "warning: heap-sort.facts: fact 1 is ignored");
}

#[test]
fn bad_flags_say_what_to_do() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    folder.write("twin/heap-sort.spv", folder.read("heap-sort.spv"));
    let cases = [
        ("--only add_dead_block,split-blocks", "did you mean split_block?"),
        ("--skip zzz", "`spirv-morph list` names them"),
        ("--only split_block --skip split_block", "in both"),
        ("--count 0", "--count"),
        ("twin", "variants of the same names"),
    ];
    for (flags, cause) in cases {
        assert_has(&folder.morph(2, &format!("fuzz -o out heap-sort.spv {flags}")).stderr, cause);
    }
}

#[test]
fn files_from_a_windows_editor_read_like_clean_ones() {
    let folder = Folder::with(&["shaders/hue-wheel", "shaders/heap-sort"]);
    folder.tool(0, "spirv-dis --raw-id hue-wheel.spv -o hue-wheel.spvasm");
    folder.write("donors", "heap-sort.spv\nhue-wheel.spvasm\n");
    folder.morph(0, "fuzz hue-wheel.spv -o steps.spv --seed 1 --steps 60");
    let results = || {
        folder.compat(0, "hue-wheel.spvasm -o fuzzed.spv --donors=donors --seed=1 --enable-all-passes");
        folder.morph(0, "replay hue-wheel.spvasm steps.transformations_json -o replayed.spv");
        (folder.read("fuzzed.spv"), folder.read("replayed.spv"), folder.morph(0, "run hue-wheel.spvasm").stdout)
    };
    let clean = results();
    for name in ["hue-wheel.spvasm", "hue-wheel.facts", "hue-wheel.inputs.json", "steps.transformations_json", "donors"]
    {
        folder.write(name, format!("\u{feff}\r\n{}", folder.text(name).replace('\n', " \t\r\n\r\n")));
    }
    assert!(results() == clean);
}
