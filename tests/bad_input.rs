//! Bad input gets one error that names the file and the cause. Untidy input reads like tidy input.

mod common;

use std::process::Command;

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
    let cases: [(Vec<u8>, &str); 13] = [
        (binary[..1001].into(), "truncated"),
        (binary[..binary.len() - 4].into(), "truncated"),
        ([&binary[..12], &[0xff; 4], &[0; 4]].concat(), "the id bound 4294967295 is over the limit"),
        (text.replace("OpStore %41 %42", "OpStore %41 %41").into(), "invalid: `OpStore %41 %41`"),
        (text.replace("OpStore %41", "; #version 450\nOpStor %41").into(), "OpStor"),
        (b"\r\r; Version: 1.3\rOpCapability Shader\rOpStor".into(), "line 5: unknown opcode"),
        (Vec::new(), "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n".into(), "git lfs pull"),
        (b"{}".into(), "JSON"),
        (folder.read("heap-sort.comp"), "GLSL"),
        (folder.read("heap-sort.facts"), "list of facts"),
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
fn a_file_in_the_place_of_another_is_called_what_it_is() {
    let folder = Folder::with(&["shaders/heap-sort", "tests/hazards/copy-across-call"]);
    folder.write("blank", "\u{feff} \r\n");
    folder.write("other.spv", folder.read("heap-sort.spv"));
    let (module, sequence, facts, inputs) =
        ("a SPIR-V module", "a sequence of steps", "a JSON list of facts", "a JSON file of inputs");
    let files = [
        ("heap-sort.spv", module),
        ("copy-across-call.spvasm", module),
        ("copy-across-call.transformations", sequence),
        ("copy-across-call.transformations_json", sequence),
        ("heap-sort.facts", facts),
        ("heap-sort.inputs.json", inputs),
        ("heap-sort.comp", "GLSL"),
        ("blank", "empty"),
    ];
    let places = [
        ("run given", "given", module),
        ("replay heap-sort.spv given -o out.spv", "given", sequence),
        ("run heap-sort.spv --inputs given", "given", inputs),
        ("run other.spv", "other.facts", facts),
    ];
    for (line, place, wanted) in places {
        for (file, found) in files.into_iter().filter(|&(_, found)| found != wanted) {
            folder.write(place, folder.read(file));
            refuses(&folder, line, place, &format!("is {found}"));
        }
    }
}

#[test]
fn other_bad_files_are_named() {
    let folder = Folder::with(&["shaders/heap-sort", "tests/hazards/mutate-shared-word"]);
    let sequence = folder.read("mutate-shared-word.transformations");
    folder.write("cut", &sequence[..sequence.len() - 1]);
    refuses(&folder, "replay heap-sort.spv cut -o out.spv", "cut", "entry 2: cut short");
    folder.write("commented", "// Mine.\n{}");
    refuses(&folder, "replay heap-sort.spv commented -o out.spv", "commented", "does not start with the `{` of JSON");
    folder.write("hunt/summary.json", r#"{"version": 1, "targets": {"cc": {"passed": null}}}"#);
    refuses(&folder, "report hunt", "hunt/summary.json", "targets.cc.passed: invalid type: null");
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
    let cases = [
        ("--only add_dead_block,split-blocks", "did you mean split_block?"),
        ("--skip zzz", "`spirv-morph list` names them"),
        ("--only split_block --skip split_block", "in both"),
        ("--count 0", "--count"),
    ];
    for (flags, cause) in cases {
        assert_has(&folder.morph(2, &format!("fuzz -o out heap-sort.spv {flags}")).stderr, cause);
    }
}

/// The ways in which editors, shells and web pages hand text on.
const AS_SAVED: [fn(&str) -> Vec<u8>; 4] = [
    |text| format!("\u{feff}\r\n{}", text.replace('\n', " \t\r\n\r\n")).into(),
    |text| text.replace('\n', "\r").into(),
    |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
    |text| format!("\n\n{}", text.trim_end()).into(),
];

/// Saves the files in each way in turn, and expects the same results.
fn reads_alike<T: PartialEq>(folder: &Folder, names: &[&str], results: impl Fn() -> T) {
    let (clean, texts) = (results(), names.iter().map(|name| (name, folder.text(name))).collect::<Vec<_>>());
    for (way, save) in AS_SAVED.iter().enumerate() {
        texts.iter().for_each(|(name, text)| folder.write(name, save(text)));
        assert!(results() == clean, "way {way}");
    }
}

#[test]
fn shaders_and_sequences_read_alike_however_they_are_saved() {
    let folder = Folder::with(&["shaders/hue-wheel", "shaders/heap-sort"]);
    folder.tool(0, "spirv-dis --raw-id hue-wheel.spv -o hue-wheel.spvasm");
    folder.write("donors", "heap-sort.spv\nhue-wheel.spvasm\n");
    folder.morph(0, "fuzz hue-wheel.spv -o steps.spv --seed 1 --steps 60");
    let names =
        ["hue-wheel.spvasm", "hue-wheel.facts", "hue-wheel.inputs.json", "steps.transformations_json", "donors"];
    reads_alike(&folder, &names, || {
        folder.compat(0, "hue-wheel.spvasm -o fuzzed.spv --donors=donors --seed=1 --enable-all-passes");
        folder.morph(0, "replay hue-wheel.spvasm steps.transformations_json -o replayed.spv");
        (folder.read("fuzzed.spv"), folder.read("replayed.spv"), folder.morph(0, "run hue-wheel.spvasm").stdout)
    });
}

#[test]
fn a_string_in_assembly_keeps_its_own_line_ends() {
    let folder = Folder::with(&[]);
    folder.write("steps", "");
    for (string, line_end) in [("a\nb", "\n"), ("a\r\nb", "\n"), ("a\nb", "\r\n"), ("a\r\nb", "\r\n"), ("a\nb", "\r")] {
        let text = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n%1 = OpString";
        folder.write("in", format!("{text} \"{string}\"\n").replace('\n', line_end));
        folder.morph(0, "replay in steps -o out.spvasm");
        assert_has(&folder.text("out.spvasm"), &format!("\"{string}\""));
    }
}

#[cfg(unix)]
#[test]
fn targets_known_lists_and_findings_read_alike_however_they_are_saved() {
    let folder = Folder::with(&["tests/hunt/choose"]);
    folder.script("compiler", "echo 'error: no'; exit 1");
    folder.write("cc.toml", "# Ours.\n[targets.cc]\nrun = './compiler {in}'\n");
    folder.morph(1, "hunt choose.spvasm --target cc.toml --variants 1 --jobs 1");
    let id = &folder.names("hunt/findings")[0];
    folder.write("known", format!("# Filed.\n{id}\n"));
    let names = ["cc.toml", "known", "hunt/summary.json", &format!("hunt/findings/{id}/finding.json")];
    reads_alike(&folder, &names, || {
        let printed = folder.morph(0, "recheck hunt --target cc.toml --known known").stdout;
        assert_has(&printed, "reproduces, known");
        (printed, folder.morph(0, "report hunt").stdout, folder.text("hunt/report/index.html"))
    });
}

#[cfg(unix)]
#[test]
fn every_path_may_hold_spaces_quotes_and_any_letter() {
    const ODD: &str = "it's a \"着色器\" $(touch ran) шейдер";
    let folder = Folder::with(&["tests/hunt/choose"]);
    let odd = |name: &str| format!("{ODD}/{ODD}{name}");
    folder.write(&odd(".spvasm"), folder.read("choose.spvasm"));
    folder.script("compiler", r#"spirv-dis "$1" | grep -q OpLogicalNot || exit 0; echo "error: in $1"; exit 1"#);
    folder.script("test", r#"spirv-dis "$1" | grep -q OpLogicalNot"#);
    for script in ["compiler", "test"] {
        std::fs::rename(folder.path(script), folder.path(odd(script))).unwrap();
    }
    // `@` stands for the start of an odd path, and temporary files are under one too.
    let run = |status: i32, program: &str, line: &str| {
        let words = line.split(' ').map(|word| word.replace('@', &odd("")));
        folder.run(status, Command::new(program).args(words).env("TMPDIR", folder.path(ODD)))
    };
    let (morph, compat) = (env!("CARGO_BIN_EXE_spirv-morph"), env!("CARGO_BIN_EXE_spirv-fuzz"));
    let swaps = "--only swap_conditional_branch_operands --steps 3 --seed 1";
    run(0, morph, &format!("fuzz @.spvasm -o @1.spv --donors @.spvasm {swaps}"));
    run(0, morph, "replay @.spvasm @1.transformations -o @2.spv");
    assert!(folder.read(&odd("1.spv")) == folder.read(&odd("2.spv")));
    run(0, morph, "compare @.spvasm @2.spv");
    run(0, morph, "shrink @.spvasm @1.transformations_json -o @3.spv -- @test");
    assert_eq!(folder.steps(&odd("3")).len(), 1);
    run(0, morph, "reduce @3.spv -o @4.spv -- @test");
    folder.write(&odd(".txt"), odd(".spvasm"));
    run(0, compat, "@.spvasm -o @5.spv --donors=@.txt --seed=1");
    // This command line gives the words of its test to a shell.
    run(0, compat, "@.spvasm -o @6.spv --shrink=@1.transformations --shrinker-temp-file-prefix=@ -- */*test");

    let command = format!("'./{}compiler' {{in}}", ODD.replace('\'', r"'\''"));
    folder.write(&odd(".toml"), format!("[targets.cc]\nrun = {}", serde_json::to_string(&command).unwrap()));
    run(1, morph, &format!("hunt @.spvasm --target @.toml --out @hunt --variants 2 --no-generate --jobs 1 {swaps}"));
    run(0, morph, "report @hunt --out @merged");
    run(1, morph, "recheck @merged");
    let ids = folder.names(&odd("merged/findings"));
    assert_eq!(ids.len(), 1);
    run(0, "sh", &format!("@merged/findings/{}/repro.sh", ids[0]));
    run(1, "sh", &format!("@merged/findings/{}/repro.sh @test", ids[0]));
    assert!(!folder.path("ran").exists());
}
